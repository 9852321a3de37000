/* Triangle, bilinear and PLY meshes, turned so that their fronts are pbrt's. */
#include "import/pbrt/reader.h"

#include <math.h>
#include <string.h>

typedef struct mesh_arrays {
    uint32_t *triangles;
    uint32_t *faces;
    float *normals;
    float *uvs;
    uint32_t *turned_triangles;
    float *turned_normals;
} mesh_arrays;

static void free_arrays(mesh_arrays *arrays)
{
    free(arrays->triangles);
    free(arrays->faces);
    free(arrays->normals);
    free(arrays->uvs);
    free(arrays->turned_triangles);
    free(arrays->turned_normals);
}

static void read_row(scb_array array, size_t row, void *out, size_t size_bytes)
{
    size_t stride_bytes = array.stride_bytes ? array.stride_bytes : size_bytes;
    memcpy(out, (const char *)array.data + row * stride_bytes, size_bytes);
}

static void read_vector(scb_array array, uint32_t type, size_t row, double out[3])
{
    float narrow[3];
    if (type == SCB_FLOAT64) {
        read_row(array, row, out, 3 * sizeof *out);
        return;
    }
    read_row(array, row, narrow, sizeof narrow);
    for (int i = 0; i < 3; i++)
        out[i] = narrow[i];
}

/* Gives twice the triangle's area, and whether it faces away from its vertex normals. */
static double measure_triangle(const scb_mesh_input *mesh, const uint32_t corners[3], bool *opposed)
{
    double p[3][3];
    double normals[3][3] = {{0}};
    for (int i = 0; i < 3; i++) {
        if (corners[i] >= mesh->vertex_count)
            return 0; /* The builder reports it. */
        read_vector(mesh->positions, mesh->position_type, corners[i], p[i]);
        if (mesh->normals.data)
            read_vector(mesh->normals, SCB_FLOAT32, corners[i], normals[i]);
    }
    double squared = 0;
    double agreement = 0;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        double front =
            (p[1][j] - p[0][j]) * (p[2][k] - p[0][k]) - (p[1][k] - p[0][k]) * (p[2][j] - p[0][j]);
        squared += front * front;
        agreement += front * (normals[0][i] + normals[1][i] + normals[2][i]);
    }
    *opposed = agreement < 0;
    return sqrt(squared);
}

static bool turn_triangles(scb_mesh_input *mesh, bool reversed, bool follow_normals,
                           mesh_arrays *arrays, double *mean_area)
{
    arrays->turned_triangles = scb_allocate(mesh->triangle_count, 3 * sizeof(uint32_t));
    if (!arrays->turned_triangles)
        return false;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        uint32_t corners[] = {3 * i, 3 * i + 1, 3 * i + 2};
        bool opposed = false;
        if (mesh->triangles.data)
            read_row(mesh->triangles, i, corners, sizeof corners);
        if (follow_normals)
            *mean_area += measure_triangle(mesh, corners, &opposed) / 2 / mesh->triangle_count;
        uint32_t *out = arrays->turned_triangles + 3 * (size_t)i;
        out[0] = corners[0];
        out[1] = corners[opposed != reversed ? 2 : 1];
        out[2] = corners[opposed != reversed ? 1 : 2];
    }
    mesh->triangles = (scb_array){arrays->turned_triangles, 0};
    return true;
}

static bool turn_normals(scb_mesh_input *mesh, mesh_arrays *arrays)
{
    arrays->turned_normals = scb_allocate(mesh->vertex_count, 3 * sizeof(float));
    if (!arrays->turned_normals)
        return false;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        float *normal = arrays->turned_normals + 3 * i;
        read_row(mesh->normals, i, normal, 3 * sizeof *normal);
        for (int axis = 0; axis < 3; axis++)
            normal[axis] = -normal[axis];
    }
    mesh->normals = (scb_array){arrays->turned_normals, 0};
    return true;
}

/* The mesh's indices are 32-bit. */
static scb_status add_mesh(pbrt_reader *reader, scb_mesh_input mesh, bool follow_normals,
                           mesh_arrays *arrays, pbrt_shape *shape)
{
    bool reversed = reader->state.reversed;
    if ((reversed || follow_normals) &&
        !turn_triangles(&mesh, reversed, follow_normals, arrays, &shape->mean_triangle_area))
        return import_fail_memory(reader->context);
    if (reversed && mesh.normals.data && !turn_normals(&mesh, arrays))
        return import_fail_memory(reader->context);
    return scb_builder_add_mesh(reader->context->builder, &mesh, &shape->mesh,
                                reader->context->err);
}

scb_status pbrt_add_ply_mesh(pbrt_reader *reader, bool follow_normals, pbrt_shape *shape)
{
    import_file file;
    SCB_TRY(import_open_named(reader->context, reader->file,
                              pbrt_string(&reader->parameters, "filename", ""), IMPORT_PARSED,
                              &file));
    ply_mesh ply = {0};
    mesh_arrays arrays = {0};
    scb_status status = ply_load_mesh(reader->context, &file, &ply);
    if (status == SCB_OK) {
        shape->name = strdup(file.stem);
        ply.input.name = file.stem;
        ply.input.colours.data = NULL; /* pbrt ignores them. */
        status = add_mesh(reader, ply.input, follow_normals, &arrays, shape);
    }
    free_arrays(&arrays);
    ply_free_mesh(&ply);
    import_close(&file);
    return status;
}

static scb_status read_indices(pbrt_reader *reader, scb_mesh_input *mesh, mesh_arrays *arrays)
{
    /* A patch lists its corners in rows, not around its edge. */
    static const uint32_t corner_order[] = {0, 1, 3, 0, 3, 2};
    static const double lone_face[] = {0, 1, 2, 3};
    bool patches = pbrt_is_kind(&reader->parameters, "bilinearmesh");
    size_t corner_count = patches ? 4 : 3;
    const pbrt_parameter *parameter = pbrt_find(&reader->parameters, "indices");
    if (!parameter && mesh->vertex_count != corner_count)
        return PBRT_FAIL(reader, "a %s needs \"integer indices\"", reader->parameters.kind);
    const double *indices = parameter ? parameter->numbers.items : lone_face;
    size_t count = parameter ? parameter->numbers.count : mesh->vertex_count;
    if (count % corner_count != 0 || count > UINT32_MAX)
        return PBRT_FAIL(reader, "\"indices\" has %zu numbers, which is not %zu for each face",
                         count, corner_count);
    for (size_t i = 0; i < count; i++)
        if (!(indices[i] >= 0 && indices[i] < mesh->vertex_count) ||
            indices[i] != (uint32_t)indices[i])
            return PBRT_FAIL(reader, "vertex index %.10g is out of range: \"P\" has %u points",
                             indices[i], mesh->vertex_count);

    mesh->triangle_count = (uint32_t)(patches ? count / 2 : count / 3);
    arrays->triangles = scb_allocate(mesh->triangle_count, 3 * sizeof(uint32_t));
    arrays->faces = patches ? scb_allocate(mesh->triangle_count, sizeof(uint32_t)) : NULL;
    if (!arrays->triangles || (patches && !arrays->faces))
        return import_fail_memory(reader->context);
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++)
        arrays->triangles[i] = (uint32_t)indices[patches ? i / 6 * 4 + corner_order[i % 6] : i];
    for (uint32_t i = 0; patches && i < mesh->triangle_count; i++)
        arrays->faces[i] = i / 2;
    mesh->triangles.data = arrays->triangles;
    mesh->faces = arrays->faces;
    return SCB_OK;
}

/* As in pbrt, an attribute of the wrong length is dropped. */
static scb_status read_attribute(pbrt_reader *reader, const char *name, size_t count, float **out)
{
    const double *numbers = pbrt_numbers(&reader->parameters, name, count);
    if (!numbers) {
        if (pbrt_find(&reader->parameters, name))
            import_warn(reader->context, reader->directive.file,
                        "a mesh's \"%s\" is ignored: it does not match \"P\" in length", name);
        return SCB_OK;
    }
    *out = scb_allocate(count, sizeof **out);
    if (!*out)
        return import_fail_memory(reader->context);
    for (size_t i = 0; i < count; i++)
        (*out)[i] = (float)numbers[i];
    return SCB_OK;
}

static scb_status read_inline_mesh(pbrt_reader *reader, scb_mesh_input *mesh, mesh_arrays *arrays)
{
    const pbrt_parameter *points = pbrt_find(&reader->parameters, "P");
    size_t count = points ? points->numbers.count : 0;
    if (count == 0 || count % 3 != 0 || count > UINT32_MAX)
        return PBRT_FAIL(reader, "a %s needs 3 numbers for each point of \"P\", and has %zu",
                         reader->parameters.kind, count);
    mesh->vertex_count = (uint32_t)(count / 3);
    mesh->position_type = SCB_FLOAT64;
    mesh->positions.data = points->numbers.items;
    SCB_TRY(read_indices(reader, mesh, arrays));
    SCB_TRY(read_attribute(reader, "N", count, &arrays->normals));
    const char *uv_name = pbrt_find(&reader->parameters, "uv") ? "uv" : "st";
    SCB_TRY(read_attribute(reader, uv_name, count / 3 * 2, &arrays->uvs));
    for (size_t i = 0; arrays->uvs && i < count / 3; i++)
        arrays->uvs[2 * i + 1] = 1 - arrays->uvs[2 * i + 1];
    mesh->normals.data = arrays->normals;
    mesh->uvs[0].data = arrays->uvs;
    return SCB_OK;
}

scb_status pbrt_add_inline_mesh(pbrt_reader *reader, bool follow_normals, pbrt_shape *shape)
{
    scb_mesh_input mesh = {.name = reader->parameters.kind};
    mesh_arrays arrays = {0};
    scb_status status = read_inline_mesh(reader, &mesh, &arrays);
    if (status == SCB_OK)
        status = add_mesh(reader, mesh, follow_normals, &arrays, shape);
    free_arrays(&arrays);
    return status;
}

/* Triangle, bilinear and PLY meshes, turned so that their fronts are pbrt's. */
#include "import/mesh.h"
#include "import/pbrt/appearance.h"
#include "import/pbrt/geometry.h"

#include <math.h>
#include <string.h>

static void read_row(scb_array array, size_t row, void *out, size_t size_bytes)
{
    size_t stride_bytes = array.stride_bytes ? array.stride_bytes : size_bytes;
    memcpy(out, (const char *)array.data + row * stride_bytes, size_bytes);
}

/* Gives twice the triangle's area, and whether it faces away from its vertex normals. */
static double measure_triangle(const scb_mesh_input *mesh, const uint32_t corners[3], bool *opposed)
{
    double p[3][3];
    double normals[3][3] = {{0}};
    for (int i = 0; i < 3; i++) {
        mesh_read_vector(mesh->positions, mesh->position_type, corners[i], p[i]);
        if (mesh->normals.data)
            mesh_read_vector(mesh->normals, SCB_FLOAT32, corners[i], normals[i]);
    }
    double edges[2][3];
    double shading_normal[3];
    for (int i = 0; i < 3; i++) {
        edges[0][i] = p[1][i] - p[0][i];
        edges[1][i] = p[2][i] - p[0][i];
        shading_normal[i] = normals[0][i] + normals[1][i] + normals[2][i];
    }
    double front[3];
    scb_cross(edges[0], edges[1], front);
    *opposed = scb_dot(front, shading_normal) < 0;
    return sqrt(scb_dot(front, front));
}

static scb_status turn_triangles(workspace *space, scb_mesh_input *mesh, bool reversed,
                                 bool follow_normals, double *mean_area)
{
    uint32_t(*turned)[3] = NULL;
    SCB_TRY(WORKSPACE_NEW(space, turned, mesh->triangle_count));
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        uint32_t corners[3];
        bool opposed = false;
        read_row(mesh->triangles, i, corners, sizeof corners);
        if (follow_normals)
            *mean_area += measure_triangle(mesh, corners, &opposed) / 2 / mesh->triangle_count;
        uint32_t *out = turned[i];
        out[0] = corners[0];
        out[1] = corners[opposed != reversed ? 2 : 1];
        out[2] = corners[opposed != reversed ? 1 : 2];
    }
    mesh->triangles = (scb_array){turned, 0};
    return SCB_OK;
}

static scb_status turn_normals(workspace *space, scb_mesh_input *mesh)
{
    SCB_TRY(
        workspace_gather(space, &mesh->normals, 3 * sizeof(float), NULL, mesh->vertex_count, 0));
    float *copy = (float *)mesh->normals.data;
    for (size_t i = 0; i < 3 * (size_t)mesh->vertex_count; i++)
        copy[i] = -copy[i];
    return SCB_OK;
}

/* Without UVs, pbrt gives each triangle or patch the same ones, so none can share a vertex. */
static scb_status add_default_uvs(workspace *space, bool has_patches, scb_mesh_input *mesh)
{
    static const float patch[6][2] = {{0, 1}, {1, 1}, {1, 0}, {0, 1}, {1, 0}, {0, 0}};
    size_t count = 3 * (size_t)mesh->triangle_count;
    if (count >= SCB_NONE)
        return import_fail_as(space->context, SCB_ERR_LIMIT, NULL, "a mesh has too many corners");
    SCB_TRY(workspace_gather(space, &mesh->triangles, 3 * sizeof(uint32_t), NULL, count / 3, 0));
    uint32_t *corners = (uint32_t *)mesh->triangles.data;
    size_t point_bytes = 3 * (mesh->position_type == SCB_FLOAT64 ? sizeof(double) : sizeof(float));
    SCB_TRY(workspace_gather(space, &mesh->positions, point_bytes, corners, count, 0));
    if (mesh->normals.data)
        SCB_TRY(workspace_gather(space, &mesh->normals, 3 * sizeof(float), corners, count, 0));
    mesh->positions.stride_bytes = point_bytes;
    mesh->normals.stride_bytes = mesh->normals.data ? 3 * sizeof(float) : 0;
    float(*uvs)[2] = NULL;
    SCB_TRY(WORKSPACE_NEW(space, uvs, count));
    for (uint32_t i = 0; i < count; i++) {
        memcpy(uvs[i], patch[i % (has_patches ? 6 : 3)], sizeof *uvs);
        corners[i] = i;
    }
    mesh->uvs[0] = (scb_array){uvs, 0};
    mesh->vertex_count = (uint32_t)count;
    return SCB_OK;
}

/* The mesh has 32-bit indices, which are in range, and strides for its positions and normals. */
static scb_status add_mesh(pbrt_reader *reader, workspace *space, scb_mesh_input mesh,
                           bool follow_normals, pbrt_shape *shape)
{
    bool reversed = reader->state.reversed;
    if (!mesh.uvs[0].data && mesh.triangle_count > 0 && pbrt_needs_uvs(reader))
        SCB_TRY(add_default_uvs(space, pbrt_is_kind(&reader->parameters, "bilinearmesh"), &mesh));
    if (reversed || follow_normals)
        SCB_TRY(turn_triangles(space, &mesh, reversed, follow_normals, &shape->mean_triangle_area));
    if (reversed && mesh.normals.data)
        SCB_TRY(turn_normals(space, &mesh));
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
    workspace space = {.context = reader->context};
    scb_status status = ply_load_mesh(reader->context, &file, &ply);
    if (status == SCB_OK) {
        ply.input.name = shape->name = workspace_adopt(&reader->space, strdup(file.stem));
        ply.input.colours.data = NULL; /* pbrt ignores them. */
        status = shape->name ? add_mesh(reader, &space, ply.input, follow_normals, shape)
                             : import_fail_memory(reader->context);
    }
    workspace_free(&space);
    ply_free_mesh(&ply);
    import_close(&file);
    return status;
}

static scb_status read_indices(pbrt_reader *reader, workspace *space, scb_mesh_input *mesh)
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
    uint32_t *corners = NULL;
    SCB_TRY(WORKSPACE_NEW(space, corners, 3 * (size_t)mesh->triangle_count));
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++)
        corners[i] = (uint32_t)indices[patches ? i / 6 * 4 + corner_order[i % 6] : i];
    uint32_t *faces = NULL;
    if (patches)
        SCB_TRY(WORKSPACE_NEW(space, faces, mesh->triangle_count));
    for (uint32_t i = 0; faces && i < mesh->triangle_count; i++)
        faces[i] = i / 2;
    mesh->triangles.data = corners;
    mesh->faces = faces;
    return SCB_OK;
}

/* As in pbrt, an attribute of the wrong length is dropped. */
static scb_status read_attribute(pbrt_reader *reader, workspace *space, const char *name,
                                 size_t count, float **out)
{
    const double *numbers = pbrt_numbers(&reader->parameters, name, count);
    if (!numbers) {
        if (pbrt_find(&reader->parameters, name))
            import_warn(reader->context, reader->directive.file,
                        "a mesh's \"%s\" is ignored: it does not match \"P\" in length", name);
        return SCB_OK;
    }
    SCB_TRY(WORKSPACE_NEW(space, *out, count));
    for (size_t i = 0; i < count; i++)
        (*out)[i] = (float)numbers[i];
    return SCB_OK;
}

static scb_status read_inline_mesh(pbrt_reader *reader, workspace *space, scb_mesh_input *mesh)
{
    const pbrt_parameter *points = pbrt_find(&reader->parameters, "P");
    size_t count = points ? points->numbers.count : 0;
    if (count == 0 || count % 3 != 0 || count > UINT32_MAX)
        return PBRT_FAIL(reader, "a %s needs 3 numbers for each point of \"P\", and has %zu",
                         reader->parameters.kind, count);
    mesh->vertex_count = (uint32_t)(count / 3);
    mesh->position_type = SCB_FLOAT64;
    mesh->positions = (scb_array){points->numbers.items, 3 * sizeof(double)};
    float *normals = NULL;
    float *uvs = NULL;
    SCB_TRY(read_indices(reader, space, mesh));
    SCB_TRY(read_attribute(reader, space, "N", count, &normals));
    const char *uv_name = pbrt_find(&reader->parameters, "uv") ? "uv" : "st";
    SCB_TRY(read_attribute(reader, space, uv_name, count / 3 * 2, &uvs));
    for (size_t i = 0; uvs && i < count / 3; i++)
        uvs[2 * i + 1] = 1 - uvs[2 * i + 1];
    mesh->normals = (scb_array){normals, 3 * sizeof(float)};
    mesh->uvs[0].data = uvs;
    return SCB_OK;
}

/* pbrt's limit normals point against the winding, which shows only where the sides differ. */
static scb_status subdivide(pbrt_reader *reader, workspace *space, bool sides_differ,
                            scb_mesh_input *mesh)
{
    double levels = floor(pbrt_number(&reader->parameters, "levels", 3));
    if (!(levels >= 0 && levels < 16))
        return PBRT_FAIL(reader, "a loopsubdiv's \"levels\" must be from 0 to 15");
    SCB_TRY(pbrt_count_tessellated(reader, mesh->triangle_count * pow(4, levels)));
    return pbrt_subdivide(space, (uint32_t)levels, sides_differ, mesh);
}

scb_status pbrt_add_inline_mesh(pbrt_reader *reader, bool follow_normals, pbrt_shape *shape)
{
    scb_mesh_input mesh = {.name = reader->parameters.kind};
    workspace space = {.context = reader->context};
    scb_status status = read_inline_mesh(reader, &space, &mesh);
    if (status == SCB_OK && pbrt_is_kind(&reader->parameters, "loopsubdiv"))
        status = subdivide(reader, &space, follow_normals, &mesh);
    if (status == SCB_OK)
        status = add_mesh(reader, &space, mesh, follow_normals, shape);
    workspace_free(&space);
    return status;
}

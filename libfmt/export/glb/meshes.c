/* Meshes: a primitive for each material group, all on the same vertices. Arrays are borrowed from
 * the scene unless they hold a value that glTF forbids. */
#include "export/glb/rig.h"

#include <math.h>
#include <string.h>

#define UNIT_TOLERANCE 5e-4

typedef enum attribute { POSITION, NORMAL, TANGENT, UV, COLOUR, RESIDUAL } attribute;

static const uint32_t component_counts[] = {
    [POSITION] = 3, [NORMAL] = 3, [TANGENT] = 4, [UV] = 2, [COLOUR] = 4, [RESIDUAL] = 3};

static const float *positions_of(const export_job *job, const scb_mesh *mesh)
{
    return job->positions + 3 * (size_t)mesh->first_vertex;
}

static const uint32_t *corners_of(const export_job *job, const scb_mesh *mesh)
{
    return job->triangles + 3 * (size_t)mesh->first_triangle;
}

static double length_of(const float *v)
{
    return sqrt((double)v[0] * v[0] + (double)v[1] * v[1] + (double)v[2] * v[2]);
}

static bool has_direction(const float *v)
{
    return isfinite(length_of(v)) && length_of(v) > 0;
}

static bool is_allowed(attribute kind, const float *v)
{
    if (kind == NORMAL || kind == TANGENT)
        return fabs(length_of(v) - 1) <= UNIT_TOLERANCE && (kind == NORMAL || fabsf(v[3]) == 1);
    bool allowed = true;
    for (uint32_t i = 0; i < component_counts[kind]; i++)
        allowed = allowed && (kind == COLOUR ? v[i] >= 0 && v[i] <= 1 : isfinite(v[i]));
    return allowed;
}

static size_t first_where(attribute kind, const float *values, size_t count, bool allowed)
{
    size_t i = 0;
    while (i < count && is_allowed(kind, values + i * component_counts[kind]) != allowed)
        i++;
    return i;
}

/* glTF gives a normal to all vertices or none, so those without get their triangles' mean. */
static void fill_normals(const export_job *job, const scb_mesh *mesh, const float *given,
                         float *out)
{
    const uint32_t *corners = corners_of(job, mesh);
    const float *positions = positions_of(job, mesh);
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++) {
        if (has_direction(given + 3 * (size_t)corners[i]))
            continue;
        const uint32_t *triangle = corners + i / 3 * 3;
        const float *a = positions + 3 * (size_t)triangle[0];
        const float *b = positions + 3 * (size_t)triangle[1];
        const float *c = positions + 3 * (size_t)triangle[2];
        for (size_t k = 0; k < 3; k++) {
            size_t u = (k + 1) % 3;
            size_t v = (k + 2) % 3;
            out[3 * (size_t)corners[i] + k] +=
                (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u]);
        }
    }
}

static void mend(attribute kind, float *v, const float *stand_in)
{
    if (kind == POSITION) {
        memcpy(v, stand_in, 3 * sizeof *v);
    } else if (kind == UV || kind == RESIDUAL) {
        for (uint32_t i = 0; i < component_counts[kind]; i++)
            v[i] = isfinite(v[i]) ? v[i] : 0;
    } else if (kind == COLOUR) {
        for (int i = 0; i < 4; i++)
            v[i] = export_clamp(v[i]);
    } else {
        if (!has_direction(v))
            memcpy(v, (float[]){0, 0, 1}, 3 * sizeof *v);
        double length = length_of(v);
        for (int i = 0; i < 3; i++)
            v[i] = (float)(v[i] / length);
        if (kind == TANGENT)
            v[3] = v[3] < 0 ? -1 : 1;
    }
}

/* Gives `values`, or a mended copy, or NULL if memory runs out. */
static const float *make_allowed(glb_writer *glb, const scb_mesh *mesh, attribute kind,
                                 const float *values)
{
    size_t count = mesh->vertex_count;
    size_t components = component_counts[kind];
    if (first_where(kind, values, count, false) == count)
        return values;
    float *copy = glb_allocate(glb, count, components * sizeof *copy);
    if (!copy)
        return NULL;
    memcpy(copy, values, count * components * sizeof *copy);
    if (kind == NORMAL && !SCB_MESH_IS_ROUND(*mesh))
        fill_normals(glb->job, mesh, values, copy);
    size_t good = first_where(kind, values, count, true);
    static const float zeros[4] = {0};
    for (size_t i = 0; i < count; i++)
        if (!is_allowed(kind, copy + i * components))
            mend(kind, copy + i * components, good < count ? values + good * components : zeros);
    return copy;
}

static scb_status add_values(glb_writer *glb, const scb_mesh *mesh, attribute kind,
                             const float *values, uint32_t *out)
{
    glb_accessor accessor = {GLTF_FLOAT, component_counts[kind], mesh->vertex_count, 0};
    return glb_add_accessor(glb, accessor, values ? make_allowed(glb, mesh, kind, values) : NULL,
                            GLB_OF_VERTICES | (kind == POSITION ? GLB_WITH_BOUNDS : 0), out);
}

/* A `first` of SCB_NONE gives zeros. */
static scb_status add_accessor(glb_writer *glb, const scb_mesh *mesh, attribute kind,
                               uint32_t first, uint32_t *out)
{
    const export_job *job = glb->job;
    const float *tables[] = {job->positions, job->normals, job->tangents,
                             job->uvs,       job->colours, job->position_residuals};
    size_t components = component_counts[kind];
    const float *values = first == SCB_NONE
                              ? glb_allocate(glb, mesh->vertex_count, components * sizeof(float))
                              : tables[kind] + first * components;
    return add_values(glb, mesh, kind, values, out);
}

static scb_status add_attribute(glb_writer *glb, const scb_mesh *mesh, const char *name,
                                attribute kind, uint32_t first)
{
    /* Missing normals are filled in from the positions. */
    uint32_t positions = kind == NORMAL ? mesh->first_vertex : 0;
    glb_key key = {GLB_KEY_ATTRIBUTE, {kind, first, mesh->vertex_count, positions}};
    uint32_t accessor;
    if (!glb_recall(glb, key, &accessor)) {
        SCB_TRY(add_accessor(glb, mesh, kind, first, &accessor));
        SCB_TRY(glb_remember(glb, key, accessor));
    }
    json_put_integer(&glb->attributes, name, accessor);
    return SCB_OK;
}

static bool has_all_tangents(const export_job *job, const scb_mesh *mesh)
{
    if (mesh->first_tangent == SCB_NONE || mesh->first_normal == SCB_NONE)
        return false;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        if (!has_direction(job->tangents + 4 * (mesh->first_tangent + i)))
            return false;
    return true;
}

/* glTF wants the sets numbered without a gap, and each that a texture uses. */
static uint32_t count_uv_sets(glb_writer *glb, const scb_mesh *mesh, uint32_t override,
                              bool has_tangents)
{
    uint32_t count = mesh->first_uv[1] != SCB_NONE ? 2 : mesh->first_uv[0] != SCB_NONE;
    triangle_run run;
    for (uint32_t next = 0; (run = export_run(glb->job, mesh, override, &next)).count;) {
        uint32_t needed = glb_prepare_binding(glb, run.material, has_tangents);
        count = needed > count ? needed : count;
    }
    return count;
}

static bool has_residuals(const export_job *job, const scb_mesh *mesh)
{
    for (size_t i = 0; job->position_residuals && i < 3 * (size_t)mesh->vertex_count; i++)
        if (job->position_residuals[3 * (size_t)mesh->first_vertex + i] != 0)
            return true;
    return false;
}

static scb_status add_stored_pose(glb_writer *glb, const scb_mesh *mesh, bool has_tangents)
{
    SCB_TRY(add_attribute(glb, mesh, "POSITION", POSITION, mesh->first_vertex));
    if (has_residuals(glb->job, mesh))
        SCB_TRY(add_attribute(glb, mesh, GLTF_POSITION_RESIDUAL, RESIDUAL, mesh->first_vertex));
    if (mesh->first_normal != SCB_NONE)
        SCB_TRY(add_attribute(glb, mesh, "NORMAL", NORMAL, mesh->first_normal));
    return has_tangents ? add_attribute(glb, mesh, "TANGENT", TANGENT, mesh->first_tangent)
                        : SCB_OK;
}

static scb_status add_bind_pose(glb_writer *glb, const scb_mesh *mesh, uint32_t deformer,
                                bool has_tangents)
{
    static const char *const names[] = {"POSITION", "NORMAL", "TANGENT"};
    attribute last = has_tangents ? TANGENT : mesh->first_normal != SCB_NONE ? NORMAL : POSITION;
    for (attribute kind = POSITION; kind <= last; kind++) {
        glb_key key = {GLB_KEY_SHAPE, {deformer, 0, kind}};
        uint32_t accessor;
        if (!glb_recall(glb, key, &accessor)) {
            SCB_TRY(add_values(glb, mesh, kind, glb_copy_shape(glb, deformer, 0, kind), &accessor));
            SCB_TRY(glb_remember(glb, key, accessor));
        }
        json_put_integer(&glb->attributes, names[kind], accessor);
    }
    return glb_add_influences(glb, deformer);
}

/* Fills glb->attributes. `deformer` may be SCB_NONE. */
static scb_status add_attributes(glb_writer *glb, uint32_t id, uint32_t override, uint32_t deformer,
                                 bool has_tangents)
{
    const scb_mesh *mesh = &glb->job->meshes[id];
    uint32_t uv_set_count = count_uv_sets(glb, mesh, override, has_tangents);
    glb->attributes.chars.count = 0;
    SCB_TRY(deformer == SCB_NONE ? add_stored_pose(glb, mesh, has_tangents)
                                 : add_bind_pose(glb, mesh, deformer, has_tangents));
    if (uv_set_count > 0)
        SCB_TRY(add_attribute(glb, mesh, "TEXCOORD_0", UV, mesh->first_uv[0]));
    if (uv_set_count > 1)
        SCB_TRY(add_attribute(glb, mesh, "TEXCOORD_1", UV, mesh->first_uv[1]));
    if (mesh->first_colour != SCB_NONE)
        SCB_TRY(add_attribute(glb, mesh, "COLOR_0", COLOUR, mesh->first_colour));
    SCB_TRY(glb_add_vertex_tables(glb, id, &glb->attributes));
    return text_check(&glb->attributes, glb->job->err);
}

/* A triangle with a corner that is not finite is never hit. It keeps its number, as a point. */
static const uint32_t *collapse_broken_triangles(glb_writer *glb, const scb_mesh *mesh)
{
    const float *positions = positions_of(glb->job, mesh);
    const uint32_t *corners = corners_of(glb->job, mesh);
    if (first_where(POSITION, positions, mesh->vertex_count, false) == mesh->vertex_count)
        return corners;
    export_warn(glb->job, "mesh \"%s\": triangles with corners that are not finite become points",
                scb_get_name(glb->job->scene, mesh->name));
    uint32_t *copy = glb_allocate(glb, mesh->triangle_count, 3 * sizeof *copy);
    for (size_t i = 0; copy && i < 3 * (size_t)mesh->triangle_count; i += 3) {
        bool is_finite = true;
        for (size_t k = 0; k < 3; k++)
            is_finite = is_finite && is_allowed(POSITION, positions + 3 * (size_t)corners[i + k]);
        for (size_t k = 0; k < 3; k++)
            copy[i + k] = corners[is_finite ? i + k : i];
    }
    return copy;
}

static scb_status add_indices(glb_writer *glb, const scb_mesh *mesh, triangle_run run,
                              uint32_t *out)
{
    const size_t triangle_bytes = 3 * sizeof(uint32_t);
    glb_key key = {GLB_KEY_INDICES,
                   {mesh->first_triangle, mesh->triangle_count, mesh->first_vertex}};
    uint32_t view;
    if (!glb_recall(glb, key, &view)) {
        glb_view corners = {collapse_broken_triangles(glb, mesh),
                            triangle_bytes * mesh->triangle_count, .target = GLTF_INDEX_BUFFER};
        if (!corners.bytes)
            return scb_fail_memory(glb->job->err);
        SCB_TRY(glb_add_view(glb, corners, &view));
        SCB_TRY(glb_remember(glb, key, view));
    }
    export_text *json =
        glb_begin_accessor(glb, (glb_accessor){GLTF_UINT32, 1, 3 * run.count, view});
    json_put_integer(json, "byteOffset", triangle_bytes * run.first);
    return glb_end(glb, GLB_ACCESSORS, out);
}

/* An index for each point, or two for each line. *out stays SCB_NONE if the run has none. */
static scb_status add_round_indices(glb_writer *glb, const scb_mesh *mesh, triangle_run run,
                                    uint32_t *out)
{
    uint32_t corner_count = mesh->flags & SCB_MESH_SEGMENTS ? 2 : 1, count = 0, view;
    uint32_t *indices = glb_allocate(glb, run.count, corner_count * sizeof *indices);
    if (!indices)
        return scb_fail_memory(glb->job->err);
    for (uint32_t i = run.first; i < run.first + run.count; i++)
        for (uint32_t k = 0; k < corner_count && export_has_primitive(glb->job, mesh, i); k++)
            indices[count++] = i + k;
    if (count == 0)
        return SCB_OK;
    SCB_TRY(glb_add_view(
        glb, (glb_view){indices, count * sizeof *indices, .target = GLTF_INDEX_BUFFER}, &view));
    glb_begin_accessor(glb, (glb_accessor){GLTF_UINT32, 1, count, view});
    return glb_end(glb, GLB_ACCESSORS, out);
}

scb_status glb_add_mesh(glb_writer *glb, uint32_t id, uint32_t override, bool is_still,
                        uint32_t *out)
{
    const scb_mesh *mesh = &glb->job->meshes[id];
    uint32_t deformer = is_still ? SCB_NONE : glb_deformer_of(glb, id);
    glb_key key = {GLB_KEY_MESH, {id, override, deformer}};
    if (glb_recall(glb, key, out) || mesh->triangle_count == 0)
        return SCB_OK;
    bool has_tangents = has_all_tangents(glb->job, mesh);
    SCB_TRY(add_attributes(glb, id, override, deformer, has_tangents));
    export_text *json = glb_begin(glb, GLB_MESHES);
    json_open(json, "primitives", "[");
    triangle_run run;
    for (uint32_t next = 0; (run = export_run(glb->job, mesh, override, &next)).count;) {
        uint32_t indices = SCB_NONE;
        SCB_TRY(
            (SCB_MESH_IS_ROUND(*mesh) ? add_round_indices : add_indices)(glb, mesh, run, &indices));
        if (indices == SCB_NONE)
            continue;
        json_open(json, NULL, "{\"attributes\":{");
        text_append(json, glb->attributes.chars.items, glb->attributes.chars.count);
        text_put(json, "}");
        json_put_integer(json, "indices", indices);
        if (SCB_MESH_IS_ROUND(*mesh))
            json_put_integer(json, "mode",
                             mesh->flags & SCB_MESH_SPHERES ? GLTF_POINTS : GLTF_LINES);
        if (deformer != SCB_NONE)
            SCB_TRY(glb_put_targets(glb, deformer, has_tangents, json));
        glb_put_binding(glb, json, run.material);
        text_put(json, "}");
    }
    text_put(json, "]");
    glb_put_name(glb, json, mesh->name);
    export_text extras = {0};
    if (deformer != SCB_NONE)
        glb_put_weights(glb, deformer, json, &extras);
    glb_put_extras(glb, json, SCB_TABLE_MESHES, id, &extras);
    SCB_TRY(glb_end(glb, GLB_MESHES, out));
    return glb_remember(glb, key, *out);
}

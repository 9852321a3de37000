/* Meshes: a primitive for each material group, all on the same vertices. Arrays are borrowed from
 * the scene unless they hold a value that glTF forbids. */
#include "export/glb/glb.h"

#include <math.h>
#include <string.h>

#define UNIT_TOLERANCE 5e-4

typedef enum attribute { POSITION, NORMAL, TANGENT, UV, COLOUR } attribute;

static const uint32_t component_counts[] = {
    [POSITION] = 3, [NORMAL] = 3, [TANGENT] = 4, [UV] = 2, [COLOUR] = 4};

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
    } else if (kind == NORMAL || kind == TANGENT) {
        double length = has_direction(v) ? length_of(v) : 0;
        for (int i = 0; i < 3; i++)
            v[i] = length > 0 ? (float)(v[i] / length) : (float)(i == 2);
        if (kind == TANGENT)
            v[3] = v[3] < 0 ? -1 : 1;
    } else {
        for (uint32_t i = 0; i < component_counts[kind]; i++)
            v[i] = kind == COLOUR ? export_clamp(v[i]) : isfinite(v[i]) ? v[i] : 0;
    }
}

static const float *make_allowed(glb_writer *glb, const scb_mesh *mesh, attribute kind,
                                 const float *values)
{
    size_t count = mesh->vertex_count;
    size_t components = component_counts[kind];
    if (first_where(kind, values, count, false) == count)
        return values;
    float *copy = glb_allocate(glb, count, components * sizeof *copy);
    if (!copy)
        return values;
    memcpy(copy, values, count * components * sizeof *copy);
    if (kind == NORMAL)
        fill_normals(glb->job, mesh, values, copy);
    size_t good = first_where(kind, values, count, true);
    static const float zeros[4] = {0};
    for (size_t i = 0; i < count; i++)
        if (!is_allowed(kind, copy + i * components))
            mend(kind, copy + i * components, good < count ? values + good * components : zeros);
    return copy;
}

static void set_bounds(glb_writer *glb, json_t *accessor, const float *positions, size_t count)
{
    float min[3] = {INFINITY, INFINITY, INFINITY};
    float max[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (const float *p = positions; p < positions + 3 * count; p += 3) {
        for (int k = 0; k < 3; k++) {
            min[k] = p[k] < min[k] ? p[k] : min[k];
            max[k] = p[k] > max[k] ? p[k] : max[k];
        }
    }
    glb_set(glb, accessor, "min", glb_floats(min, 3));
    glb_set(glb, accessor, "max", glb_floats(max, 3));
}

/* A `first` of SCB_NONE gives zeros. */
static json_t *add_attribute(glb_writer *glb, const scb_mesh *mesh, attribute kind,
                             const float *table, uint32_t first)
{
    glb_key key = glb_make_key((char)('0' + kind), first, mesh->vertex_count,
                               kind == NORMAL ? mesh->first_vertex : 0);
    if (glb_recall(glb, key) != SCB_NONE)
        return json_integer(glb_recall(glb, key));
    uint32_t components = component_counts[kind];
    uint32_t stride_bytes = components * (uint32_t)sizeof(float);
    const float *values = first == SCB_NONE
                              ? glb_allocate(glb, mesh->vertex_count, stride_bytes)
                              : make_allowed(glb, mesh, kind, table + (size_t)first * components);
    uint32_t view =
        glb_add_view(glb, values, (size_t)mesh->vertex_count * stride_bytes, GLTF_VERTEX_BUFFER, 0);
    json_t *accessor = glb_accessor(glb, view, GLTF_FLOAT, components, mesh->vertex_count);
    if (kind == POSITION && values)
        set_bounds(glb, accessor, values, mesh->vertex_count);
    return json_integer(glb_remember(glb, key, glb_add(glb, GLB_ACCESSORS, accessor)));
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
static uint32_t count_uv_sets(const export_job *job, const scb_mesh *mesh, uint32_t override)
{
    uint32_t count = mesh->first_uv[1] != SCB_NONE ? 2 : mesh->first_uv[0] != SCB_NONE;
    triangle_run run;
    for (uint32_t next = 0; (run = export_run(job, mesh, override, &next)).count;) {
        for (int slot = 0; run.material != SCB_NONE && slot < SCB_MAP_COUNT; slot++) {
            uint32_t texture = job->materials[run.material].textures[slot];
            if (texture != SCB_NONE && job->textures[texture].uv_set >= count)
                count = job->textures[texture].uv_set + 1;
        }
    }
    return count;
}

static json_t *add_attributes(glb_writer *glb, uint32_t id, uint32_t override)
{
    const export_job *job = glb->job;
    const scb_mesh *mesh = &job->meshes[id];
    json_t *out = json_object();
    glb_set(glb, out, "POSITION",
            add_attribute(glb, mesh, POSITION, job->positions, mesh->first_vertex));
    if (mesh->first_normal != SCB_NONE)
        glb_set(glb, out, "NORMAL",
                add_attribute(glb, mesh, NORMAL, job->normals, mesh->first_normal));
    if (has_all_tangents(job, mesh))
        glb_set(glb, out, "TANGENT",
                add_attribute(glb, mesh, TANGENT, job->tangents, mesh->first_tangent));
    for (uint32_t set = 0, count = count_uv_sets(job, mesh, override); set < count && set < 2;
         set++)
        glb_set(glb, out, set ? "TEXCOORD_1" : "TEXCOORD_0",
                add_attribute(glb, mesh, UV, job->uvs, mesh->first_uv[set]));
    if (mesh->first_colour != SCB_NONE)
        glb_set(glb, out, "COLOR_0",
                add_attribute(glb, mesh, COLOUR, job->colours, mesh->first_colour));
    glb_add_vertex_tables(glb, id, out);
    return out;
}

/* A triangle with a corner that is not finite is never hit. It keeps its number, as a point. */
static const uint32_t *collapse_broken_triangles(glb_writer *glb, const scb_mesh *mesh)
{
    const float *positions = positions_of(glb->job, mesh);
    const uint32_t *corners = corners_of(glb->job, mesh);
    if (first_where(POSITION, positions, mesh->vertex_count, false) == mesh->vertex_count)
        return corners;
    cli_warning("mesh \"%s\": triangles with corners that are not finite become points",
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

static uint32_t add_indices(glb_writer *glb, const scb_mesh *mesh, triangle_run run)
{
    glb_key key = glb_make_key('v', mesh->first_triangle, mesh->triangle_count, mesh->first_vertex);
    uint32_t view = glb_recall(glb, key);
    if (view == SCB_NONE)
        view = glb_remember(glb, key,
                            glb_add_view(glb, collapse_broken_triangles(glb, mesh),
                                         12 * (size_t)mesh->triangle_count, GLTF_INDEX_BUFFER, 0));
    json_t *accessor = glb_accessor(glb, view, GLTF_UINT32, 1, 3 * run.count);
    glb_set(glb, accessor, "byteOffset", json_integer(12 * (json_int_t)run.first));
    return glb_add(glb, GLB_ACCESSORS, accessor);
}

uint32_t glb_mesh(glb_writer *glb, uint32_t id, uint32_t override)
{
    export_job *job = glb->job;
    const scb_mesh *mesh = &job->meshes[id];
    glb_key key = glb_make_key('m', id, override, 0);
    uint32_t known = glb_recall(glb, key);
    if (known != SCB_NONE || mesh->triangle_count == 0 || !export_ok(job))
        return known;
    json_t *attributes = add_attributes(glb, id, override);
    json_t *primitives = json_array();
    triangle_run run;
    for (uint32_t next = 0; (run = export_run(job, mesh, override, &next)).count;) {
        json_t *primitive = json_pack("{sO sI}", "attributes", attributes, "indices",
                                      (json_int_t)add_indices(glb, mesh, run));
        if (run.material != SCB_NONE)
            glb_set(glb, primitive, "material", json_integer(run.material));
        export_need(job, json_array_append_new(primitives, primitive) == 0);
    }
    json_decref(attributes);
    json_t *element = json_pack("{so}", "primitives", primitives);
    glb_set_name(glb, element, mesh->name);
    return glb_remember(glb, key, glb_add(glb, GLB_MESHES, element));
}

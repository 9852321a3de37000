/* Copies a mesh in. Each array is read once, and checked and hashed while it is in the cache. */
#include "builder/reduce.h"

#include <string.h>
#include <xxhash.h>

/* A mesh on its way into the tables. */
typedef struct mesh_copy {
    const scb_mesh_input *input;
    const scb_round_input *round; /* NULL for triangles. */
    scb_mesh record;
    uint32_t *corners;
    float *positions;
    float *residuals; /* NULL for float32 input. */
    uint8_t *used;
    uint64_t hash;
} mesh_copy;

static scb_status check_groups(const scb_mesh_input *input, scb_error *err)
{
    if (input->group_count && !input->groups)
        return SCB_MESH_FAIL(input, err, "%u groups are missing", input->group_count);
    for (uint32_t i = 0; i < input->group_count; i++) {
        uint32_t first = input->groups[i].first_triangle;
        bool in_order = i == 0 ? first == 0 : first >= input->groups[i - 1].first_triangle;
        if (!in_order || first > input->triangle_count)
            return SCB_MESH_FAIL(
                input, err, "group %u starts at triangle %u of %u; groups must start at 0 and rise",
                i, first, input->triangle_count);
    }
    return SCB_OK;
}

static scb_status check_input(const scb_mesh_input *input, bool is_round, scb_error *err)
{
    if (input->position_type > SCB_FLOAT64)
        return SCB_MESH_FAIL(input, err, "unknown position type %u", input->position_type);
    if (input->index_type > SCB_INDEX16)
        return SCB_MESH_FAIL(input, err, "unknown index type %u", input->index_type);
    if (input->vertex_count && !input->positions.data)
        return SCB_MESH_FAIL(input, err, "%u vertices have no positions", input->vertex_count);
    if (!is_round && !input->triangles.data && input->triangle_count > input->vertex_count / 3)
        return SCB_MESH_FAIL(input, err, "%u triangles without indices need more than %u vertices",
                             input->triangle_count, input->vertex_count);
    return check_groups(input, err);
}

static void read_corners(const scb_mesh_input *input, uint64_t first, uint64_t count, uint32_t *out)
{
    scb_array from = input->triangles;
    if (!from.data) {
        for (uint64_t i = 0; i < 3 * count; i++)
            out[i] = (uint32_t)(3 * first + i);
    } else if (input->index_type == SCB_INDEX32) {
        scb_pack_block(out, from, first, count, 12);
    } else {
        uint16_t narrow[3];
        uint64_t stride = from.stride_bytes ? from.stride_bytes : sizeof narrow;
        for (uint64_t i = 0; i < count; i++) {
            memcpy(narrow, (const char *)from.data + (first + i) * stride, sizeof narrow);
            for (uint64_t k = 0; k < 3; k++)
                out[3 * i + k] = narrow[k];
        }
    }
}

/* Marks the vertices that the triangles use. The sum is their hash. */
static scb_status copy_triangles(const void *context, uint64_t first, uint64_t end, scb_totals *out,
                                 scb_error *err)
{
    const mesh_copy *mesh = context;
    uint32_t *corners = mesh->corners + 3 * first, vertex_count = mesh->input->vertex_count;
    uint8_t *used = mesh->used;
    read_corners(mesh->input, first, end - first, corners);
    for (uint64_t i = 0; i < 3 * (end - first); i++) {
        if (corners[i] >= vertex_count)
            return SCB_MESH_FAIL(mesh->input, err,
                                 "triangle %u uses vertex %u, but there are only %u",
                                 (uint32_t)(first + i / 3), corners[i], vertex_count);
        __atomic_store_n(&used[corners[i]], 1, __ATOMIC_RELAXED);
    }
    out->sum = XXH3_64bits_withSeed(corners, 12 * (end - first), first);
    return SCB_OK;
}

static inline bool is_finite_corner(const mesh_copy *mesh, uint64_t vertex)
{
    return mesh->used[vertex] && scb_point_is_finite(mesh->positions + 3 * vertex);
}

static void read_float32(const mesh_copy *mesh, uint64_t first, uint64_t end, scb_totals *out)
{
    scb_pack_block(mesh->positions + 3 * first, mesh->input->positions, first, end - first, 12);
    scb_box box = SCB_EMPTY_BOX;
    for (uint64_t i = first; i < end; i++) {
        const float *p = mesh->positions + 3 * i;
        if (is_finite_corner(mesh, i))
            scb_box_add_point(&box, SCB_WIDEN_POINT(p));
    }
    out->box = box;
}

static void read_float64(const mesh_copy *mesh, uint64_t first, uint64_t end, scb_totals *out)
{
    scb_array from = mesh->input->positions;
    uint64_t stride = from.stride_bytes ? from.stride_bytes : sizeof(double[3]);
    scb_box box = SCB_EMPTY_BOX;
    double worst_error = 0;
    for (uint64_t i = first; i < end; i++) {
        float *rounded = mesh->positions + 3 * i;
        double point[3], error = 0;
#pragma GCC unroll 3
        for (size_t k = 0; k < 3; k++) {
            memcpy(&point[k], (const char *)from.data + i * stride + k * sizeof *point,
                   sizeof *point);
            double kept = scb_round_to_48_bits(point[k]) - mesh->record.origin[k];
            point[k] -= mesh->record.origin[k];
            double nearest = scb_nearest_float(point[k]);
            /* Close to the origin float32 is finer than 48 bits, and a residual must stay smaller
             * than a step of its number, which is all the margin that boxes have. */
            if (fabs(kept - nearest) > fabs(nearest) * 0x1p-24) {
                point[k] = kept;
                nearest = scb_nearest_float(kept);
            }
            rounded[k] = (float)nearest;
            mesh->residuals[3 * i + k] = scb_residual(kept, nearest);
            error = scb_greater(fabs(point[k] - nearest), error);
        }
        if (is_finite_corner(mesh, i)) {
            scb_box_add_point(&box, point);
            worst_error = scb_greater(error, worst_error);
        }
    }
    out->box = box;
    out->max = worst_error;
}

/* The sum is the positions' hash. The box holds the finite corners before rounding, relative to the
 * mesh's origin, and the max is the furthest that rounding moved a coordinate of theirs. */
static scb_status copy_positions(const void *context, uint64_t first, uint64_t end, scb_totals *out,
                                 scb_error *err)
{
    (void)err;
    const mesh_copy *mesh = context;
    if (mesh->input->position_type == SCB_FLOAT64)
        read_float64(mesh, first, end, out);
    else
        read_float32(mesh, first, end, out);
    out->sum = XXH3_64bits_withSeed(mesh->positions + 3 * first, 12 * (end - first), ~first);
    return SCB_OK;
}

static bool have_same_residuals(const scb_tables *tables, const scb_mesh *a, const scb_mesh *b)
{
    if (a->first_vertex >= tables->position_residuals.count)
        return true;
    for (size_t i = 0; i < a->vertex_count; i++) {
        double one[3], other[3];
        scb_exact_position(tables, a->first_vertex + i, one);
        scb_exact_position(tables, b->first_vertex + i, other);
        for (int k = 0; k < 3; k++)
            if (one[k] < other[k] || one[k] > other[k])
                return false;
    }
    return true;
}

static bool have_same_primitives(const scb_tables *tables, const scb_mesh *a, const scb_mesh *b)
{
    if (SCB_MESH_KIND(*a) != SCB_MESH_KIND(*b) || a->triangle_count != b->triangle_count)
        return false;
    /* Equal radii have been shared already. */
    if (SCB_MESH_IS_ROUND(*a))
        return a->first_triangle == b->first_triangle;
    return memcmp(tables->triangles.items + a->first_triangle,
                  tables->triangles.items + b->first_triangle, 12 * (size_t)a->triangle_count) == 0;
}

/* Drops the copied positions and triangles if an earlier mesh has the same. */
static scb_status share_geometry(scb_builder *builder, mesh_copy *mesh, scb_error *err)
{
    scb_mesh *record = &mesh->record;
    uint32_t id = scb_index_find(&builder->geometries, mesh->hash);
    if (id < SCB_COUNT_OF(builder, MESHES)) {
        const scb_mesh *earlier = &builder->tables.meshes.items[id];
        if (earlier->vertex_count == record->vertex_count &&
            memcmp((void *)(builder->tables.positions.items + earlier->first_vertex),
                   mesh->positions, 12 * (size_t)record->vertex_count) == 0 &&
            have_same_primitives(&builder->tables, earlier, record) &&
            have_same_residuals(&builder->tables, earlier, record)) {
            builder->tables.positions.count = record->first_vertex;
            if (mesh->residuals)
                builder->tables.position_residuals.count = record->first_vertex;
            builder->notes.used.count = record->first_vertex;
            if (!SCB_MESH_IS_ROUND(*record))
                builder->tables.triangles.count = record->first_triangle;
            record->first_vertex = earlier->first_vertex;
            record->first_triangle = earlier->first_triangle;
            return SCB_OK;
        }
    }
    bool stored = scb_index_store(&builder->geometries, mesh->hash, SCB_COUNT_OF(builder, MESHES));
    return stored ? SCB_OK : scb_fail_memory(err);
}

/* Stores the triangles or the radii, and marks the vertices in use. */
static scb_status copy_primitives(scb_builder *builder, mesh_copy *mesh, scb_error *err)
{
    scb_mesh *record = &mesh->record;
    memset(mesh->used, SCB_MESH_IS_ROUND(*record), record->vertex_count);
    if (SCB_MESH_IS_ROUND(*record)) {
        SCB_TRY(scb_add_radii(builder, mesh->round, record, err));
        mesh->hash = record->first_triangle;
        return SCB_OK;
    }
    scb_totals totals;
    SCB_TRY(
        scb_grow_table(builder, SCB_TABLE_TRIANGLES, record->triangle_count, &mesh->corners, err));
    SCB_TRY(scb_reduce_rows(builder, copy_triangles, mesh, record->triangle_count, &totals, err));
    mesh->hash = totals.sum;
    return SCB_OK;
}

static scb_status copy_geometry(scb_builder *builder, mesh_copy *mesh, scb_summary *summary,
                                scb_error *err)
{
    scb_mesh *record = &mesh->record;
    SCB_TRY(
        scb_grow_table(builder, SCB_TABLE_POSITIONS, record->vertex_count, &mesh->positions, err));
    if (mesh->input->position_type == SCB_FLOAT64)
        SCB_TRY(scb_grow_residuals(builder, SCB_TABLE_POSITION_RESIDUALS, record->first_vertex,
                                   record->vertex_count, &mesh->residuals, err));
    mesh->used = SCB_APPEND(&builder->notes.used, record->vertex_count);
    if (!mesh->used)
        return scb_fail_memory(err);
    SCB_TRY(copy_primitives(builder, mesh, err));
    scb_totals positions;
    SCB_TRY(scb_reduce_rows(builder, copy_positions, mesh, record->vertex_count, &positions, err));
    /* Float64 corners that happen to fit float32 still get an origin, for the rays between them. */
    if (mesh->residuals && scb_box_distance(&positions.box) >= SCB_MAP_DISTANCE)
        positions.max = INFINITY;
    summary->has_origin = scb_choose_origin(&positions.box, positions.max, record->origin);
    if (summary->has_origin)
        SCB_TRY(
            scb_reduce_rows(builder, copy_positions, mesh, record->vertex_count, &positions, err));
    mesh->hash += positions.sum;
    summary->exact_box = positions.box;
    summary->box = scb_round_box(positions.box);
    if (SCB_MESH_IS_ROUND(*record))
        scb_bound_round_mesh(builder, record, summary);
    return share_geometry(builder, mesh, err);
}

/* Keeps the groups that hold a triangle. */
static scb_status copy_groups(scb_builder *builder, mesh_copy *mesh, scb_error *err)
{
    const scb_mesh_input *input = mesh->input;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < input->group_count; i++) {
        uint32_t end = i + 1 < input->group_count ? input->groups[i + 1].first_triangle
                                                  : input->triangle_count;
        if (end > input->groups[i].first_triangle) {
            SCB_TRY(scb_store_row(builder, SCB_TABLE_GROUPS, &input->groups[i], err));
            kept++;
        }
    }
    mesh->record.group_count = kept;
    if (kept == 0)
        return SCB_OK;
    const scb_group *groups = builder->tables.groups.items;
    uint64_t hash =
        XXH3_64bits(groups + SCB_COUNT_OF(builder, GROUPS) - kept, kept * sizeof *groups);
    return scb_share_last_run(builder, SCB_TABLE_GROUPS, kept, hash, &mesh->record.first_group,
                              err);
}

static scb_status copy_attributes(scb_builder *builder, mesh_copy *mesh, scb_error *err)
{
    const scb_mesh_input *input = mesh->input;
    scb_mesh *record = &mesh->record;
    const struct {
        uint32_t table;
        scb_array from;
        uint32_t *first;
    } attributes[] = {{SCB_TABLE_NORMALS, input->normals, &record->first_normal},
                      {SCB_TABLE_TANGENTS, input->tangents, &record->first_tangent},
                      {SCB_TABLE_UVS, input->uvs[0], &record->first_uv[0]},
                      {SCB_TABLE_UVS, input->uvs[1], &record->first_uv[1]},
                      {SCB_TABLE_COLOURS, input->colours, &record->first_colour}};
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        SCB_TRY(scb_add_run(builder, attributes[i].table, attributes[i].from, input->vertex_count,
                            attributes[i].first, err));
    if (record->flags & SCB_MESH_SEGMENTS && input->vertex_count && !input->faces)
        return scb_add_curve_faces(builder, record, err);
    return scb_add_run(builder, SCB_TABLE_FACES, (scb_array){input->faces, 0},
                       input->triangle_count, &record->first_face, err);
}

static scb_status add_mesh(scb_builder *builder, const scb_mesh_input *input,
                           const scb_round_input *round, scb_error *err)
{
    if (!input)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no mesh");
    SCB_TRY(check_input(input, round != NULL, err));
    mesh_copy mesh = {.input = input,
                      .round = round,
                      .record = {.first_vertex = SCB_COUNT_OF(builder, POSITIONS),
                                 .vertex_count = input->vertex_count,
                                 .first_triangle = SCB_COUNT_OF(builder, TRIANGLES),
                                 .triangle_count = input->triangle_count,
                                 .flags = round ? round->kind : 0}};
    scb_summary *summary = SCB_APPEND(&builder->notes.meshes, 1);
    if (!summary)
        return scb_fail_memory(err);
    *summary = (scb_summary){.triangle_count = input->triangle_count};
    SCB_TRY(copy_geometry(builder, &mesh, summary, err));
    SCB_TRY(copy_groups(builder, &mesh, err));
    SCB_TRY(copy_attributes(builder, &mesh, err));
    SCB_TRY(scb_add_name(builder, input->name, &mesh.record.name, err));
    return scb_store_row(builder, SCB_TABLE_MESHES, &mesh.record, err);
}

scb_status scb_builder_add_mesh(scb_builder *builder, const scb_mesh_input *mesh, uint32_t *out_id,
                                scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    return scb_end_call(builder, &before, add_mesh(builder, mesh, NULL, err), SCB_TABLE_MESHES,
                        out_id);
}

scb_status scb_builder_add_round_mesh(scb_builder *builder, const scb_round_input *round,
                                      uint32_t *out_id, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    SCB_TRY(scb_check_round_input(round, err));
    scb_mesh_input input = round->mesh;
    input.triangle_count = input.vertex_count; /* Each vertex has a primitive's row. */
    return scb_end_call(builder, &before, add_mesh(builder, &input, round, err), SCB_TABLE_MESHES,
                        out_id);
}

static scb_status repeat_mesh(scb_builder *builder, uint32_t id, scb_mesh_input input,
                              scb_error *err)
{
    if (id >= SCB_COUNT_OF(builder, MESHES))
        return SCB_MESH_FAIL(&input, err, "there is no mesh %u to repeat", id);
    mesh_copy mesh = {.input = &input, .record = builder->tables.meshes.items[id]};
    mesh.record.first_group = 0;
    input.triangle_count = mesh.record.triangle_count;
    SCB_TRY(check_groups(&input, err));
    scb_summary summary = builder->notes.meshes.items[id];
    if (!SCB_PUSH(&builder->notes.meshes, summary))
        return scb_fail_memory(err);
    SCB_TRY(copy_groups(builder, &mesh, err));
    SCB_TRY(scb_add_name(builder, input.name, &mesh.record.name, err));
    return scb_store_row(builder, SCB_TABLE_MESHES, &mesh.record, err);
}

scb_status scb_builder_repeat_mesh(scb_builder *builder, uint32_t mesh, const char *name,
                                   const scb_group *groups, uint32_t group_count, uint32_t *out_id,
                                   scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_mesh_input input = {.name = name, .groups = groups, .group_count = group_count};
    scb_status status = repeat_mesh(builder, mesh, input, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_MESHES, out_id);
}

/* Meshes, groups and triangles (spec/scene.md). */
#include "container/round.h"
#include "verify/structure/rules.h"

#include <stdlib.h>

static scb_run triangles_of(const void *row)
{
    const scb_mesh *mesh = row;
    return (scb_run){mesh->first_triangle, SCB_MESH_IS_ROUND(*mesh) ? 0 : mesh->triangle_count,
                     mesh->vertex_count, 0};
}

/* Otherwise a small file could hold vast numbers of distinct triangles to build a BVH for. */
static scb_status check_sharing(const scb_tables *tables, const scb_runs *triangles, scb_error *err)
{
    const scb_mesh *meshes = tables->meshes.items;
    uint32_t run = 0;
    for (uint32_t i = 0; i < tables->meshes.count; i++) {
        if (triangles_of(&meshes[i]).count == 0)
            continue;
        if (run == triangles->count || triangles->runs[run].owner != i)
            run = scb_count_at_most(triangles->runs, sizeof(scb_run), triangles->count,
                                    meshes[i].first_triangle) -
                  1;
        uint32_t owner = triangles->runs[run++].owner;
        if (meshes[i].first_vertex != meshes[owner].first_vertex ||
            meshes[i].vertex_count != meshes[owner].vertex_count)
            return scb_fail_row(&(scb_row_ref){tables, SCB_TABLE_MESHES, i, err}, "MSH-4",
                                "it has the triangles of mesh %u, but other vertices", owner);
    }
    return SCB_OK;
}

static scb_run round_vertices_of(const void *row)
{
    const scb_mesh *mesh = row;
    return (scb_run){mesh->first_vertex, SCB_MESH_IS_ROUND(*mesh) ? mesh->vertex_count : 0, 0, 0};
}

static scb_status check_round_mesh(const scb_row_ref *at, const scb_runs *vertices)
{
    const scb_mesh *meshes = at->tables->meshes.items, *mesh = &meshes[at->row];
    if (SCB_MESH_KIND(*mesh) == (SCB_MESH_SPHERES | SCB_MESH_SEGMENTS) ||
        mesh->triangle_count != mesh->vertex_count)
        return scb_fail_row(at, "MSH-5",
                            "a round mesh has one kind of primitive, and one for each vertex");
    if (mesh->vertex_count == 0)
        return SCB_OK;
    uint32_t run =
        scb_count_at_most(vertices->runs, sizeof(scb_run), vertices->count, mesh->first_vertex) - 1;
    uint32_t owner = vertices->runs[run].owner;
    if (!scb_meshes_are_alike(mesh, &meshes[owner]))
        return scb_fail_row(at, "MSH-6", "it has the vertices of mesh %u, but other primitives",
                            owner);
    return SCB_OK;
}

static scb_status check_round_meshes(const scb_tables *tables, scb_error *err)
{
    scb_runs vertices = {0};
    scb_status status =
        scb_gather_runs(tables, SCB_TABLE_MESHES, round_vertices_of, true, "MSH-6", &vertices, err);
    for (uint32_t i = 0; status == SCB_OK && i < tables->meshes.count; i++)
        if (SCB_MESH_IS_ROUND(tables->meshes.items[i]))
            status = check_round_mesh(&(scb_row_ref){tables, SCB_TABLE_MESHES, i, err}, &vertices);
    free(vertices.runs);
    return status;
}

static scb_run groups_of(const void *row)
{
    const scb_mesh *mesh = row;
    return (scb_run){mesh->first_group, mesh->group_count, mesh->triangle_count, 0};
}

static scb_status check_group_order(const scb_tables *tables, const scb_run *run, scb_error *err)
{
    const scb_group *groups = &tables->groups.items[run->first];
    for (uint32_t i = 0; i < run->count; i++) {
        uint32_t first = groups[i].first_triangle;
        bool is_in_order = i == 0 ? first == 0 : first >= groups[i - 1].first_triangle;
        if (!is_in_order || first > run->limit)
            return scb_fail_row(&(scb_row_ref){tables, SCB_TABLE_GROUPS, run->first + i, err},
                                "GRP-1", "triangle %u is out of order among the %u of mesh %u",
                                first, run->limit, run->owner);
    }
    return SCB_OK;
}

scb_status scb_check_meshes(const scb_tables *tables, scb_runs *triangles, scb_error *err)
{
    SCB_TRY(scb_gather_runs(tables, SCB_TABLE_MESHES, triangles_of, true, "MSH-3", triangles, err));
    SCB_TRY(check_sharing(tables, triangles, err));
    SCB_TRY(check_round_meshes(tables, err));
    scb_runs groups = {0};
    scb_status status =
        scb_gather_runs(tables, SCB_TABLE_MESHES, groups_of, true, "MSH-3", &groups, err);
    for (uint32_t i = 0; status == SCB_OK && i < groups.count; i++)
        status = check_group_order(tables, &groups.runs[i], err);
    free(groups.runs);
    return status;
}

/* In a shape that compilers turn into several independent vectors. */
static inline __attribute__((always_inline)) uint32_t highest_by_lanes(const uint32_t *values,
                                                                       size_t count)
{
    enum { LANE_COUNT = 32 };
    uint32_t lanes[LANE_COUNT] = {0};
    size_t i = 0;
    for (; i + LANE_COUNT <= count; i += LANE_COUNT) {
#pragma GCC unroll 32
        for (size_t k = 0; k < LANE_COUNT; k++)
            lanes[k] = values[i + k] > lanes[k] ? values[i + k] : lanes[k];
    }
    uint32_t found = 0;
    for (size_t k = 0; k < LANE_COUNT; k++)
        found = lanes[k] > found ? lanes[k] : found;
    for (; i < count; i++)
        found = values[i] > found ? values[i] : found;
    return found;
}

#ifdef __x86_64__
/* The oldest x86-64 processors have no unsigned vector maximum. */
__attribute__((target("avx2"))) static uint32_t highest_with_avx2(const uint32_t *values,
                                                                  size_t count)
{
    return highest_by_lanes(values, count);
}
#endif

static uint32_t highest(const uint32_t *values, size_t count)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return highest_with_avx2(values, count);
#endif
    return highest_by_lanes(values, count);
}

scb_status scb_check_triangles(const scb_tables *tables, const scb_run *run,
                               const scb_row_batch *rows, scb_error *err)
{
    const uint32_t *corners = rows->rows;
    size_t corner_count = 3 * (size_t)rows->count;
    uint32_t vertex_count = run->limit;
    if (highest(corners, corner_count) < vertex_count)
        return SCB_OK;
    size_t i = 0;
    while (i + 1 < corner_count && corners[i] < vertex_count)
        i++;
    return scb_fail_row(&(scb_row_ref){tables, SCB_TABLE_TRIANGLES, rows->first_row + i / 3, err},
                        "TRI-1", "a corner is vertex %u, but mesh %u has %u", corners[i],
                        run->owner, vertex_count);
}

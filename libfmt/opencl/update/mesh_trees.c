/* Building and refitting the tree of a mesh that has changed (kernels/building/meshes.cl). */
#include "base/sizes.h"
#include "opencl/update/state.h"

#include <string.h>

/* A tree is built again once it costs this much more than it has at its best. */
static const float MOST_DECAY = 1.15F;

/* One group refits consecutive levels of up to this many nodes, which spares their launches. */
enum { MOST_NODES_FOR_ONE_GROUP = 128 };

/* The first two arguments of the kernels. */
typedef struct layouts {
    scb_motion_layout tree;
    scb_mesh_layout mesh;
} layouts;
#define LAYOUTS(both) SCB_CL_VALUE((both)->tree), SCB_CL_VALUE((both)->mesh)

static layouts locate(const scb_cl_scene *gpu, uint32_t id)
{
    const scb_mesh_pool *pool = &gpu->motion->pool;
    const scb_live_mesh *mesh = &pool->meshes[id];
    uint32_t first = mesh->triangles.first;
    layouts both = {
        gpu->motion->layout,
        {.positions = scb_mesh_row_address(gpu, SCB_TABLE_POSITIONS, mesh->record.first_vertex),
         .triangles = scb_mesh_row_address(gpu, SCB_TABLE_TRIANGLES, mesh->record.first_triangle),
         .leaf_corners = pool->leaf_corners_address + first * sizeof(uint32_t[4]),
         .leaf_ids = pool->leaf_ids_address + first * sizeof(uint32_t[2]),
         .triangle_count = mesh->record.triangle_count,
         .has_cutouts = mesh->has_cutouts,
         .mesh = id,
         .placement = mesh->leaf_placement,
         .kind = SCB_MESH_KIND(mesh->record)}};
    memcpy(both.mesh.level_starts, mesh->level_starts, sizeof mesh->level_starts);
    both.tree.item_count = mesh->leaf_count;
    both.tree.first_node = pool->first_node + (uint32_t)scb_nodes_for(first);
    both.tree.first_leaf = pool->first_leaf + first;
    both.tree.keeps_empty_items = true;
    return both;
}

static scb_status build(scb_steps *steps, uint32_t id, scb_error *err)
{
    scb_cl_scene *gpu = steps->chain.gpu;
    scb_live_mesh *mesh = &gpu->motion->pool.meshes[id];
    layouts both = locate(gpu, id);
    const scb_cl_argument *arguments = SCB_CL_ARGUMENTS(LAYOUTS(&both));
    const uint32_t *counters = gpu->motion->results->counters;
    SCB_TRY(scb_clear_counters(steps, err));
    SCB_TRY(scb_mesh_step(steps, "scb_pair_triangles",
                          scb_block_count(both.mesh.triangle_count, SCB_PAIRED_RUN), arguments,
                          err));
    SCB_TRY(scb_read_results(steps, 0, err));
    uint32_t count = both.tree.item_count = counters[SCB_COUNTER_ITEMS];
    both.tree.level_count = 2 * scb_fewest_levels(count);
    SCB_TRY(scb_mesh_step(steps, "scb_bound_mesh_items", count, arguments, err));
    SCB_TRY(scb_build_tree(steps, &both.tree, err));
    SCB_TRY(scb_mesh_step(steps, "scb_order_mesh_leaves", count, arguments, err));
    SCB_TRY(scb_read_results(steps, 0, err));

    uint32_t level = 1;
    mesh->level_starts[level] = 1;
    for (; counters[SCB_COUNTER_LEVELS + level - 1] > 0; level++)
        mesh->level_starts[level + 1] =
            mesh->level_starts[level] + counters[SCB_COUNTER_LEVELS + level - 1];
    mesh->level_count = level;
    mesh->leaf_count = count;
    mesh->least_cost = -1;
    /* By the triangles, so that it stays the same for each build. */
    mesh->tree.stack_size = 2 * scb_fewest_levels(both.mesh.triangle_count);
    return SCB_OK;
}

static uint32_t level_size(const scb_live_mesh *mesh, uint32_t level)
{
    return mesh->level_starts[level + 1] - mesh->level_starts[level];
}

static scb_status refit(scb_steps *steps, const scb_live_mesh *mesh, const layouts *both,
                        scb_error *err)
{
    SCB_TRY(scb_mesh_step(steps, "scb_fill_mesh_leaves", mesh->leaf_count,
                          SCB_CL_ARGUMENTS(LAYOUTS(both)), err));
    for (uint32_t end = mesh->level_count, first; end > 0; end = first) {
        first = end - 1;
        uint32_t item_count = level_size(mesh, first);
        if (item_count <= MOST_NODES_FOR_ONE_GROUP) {
            while (first > 0 && level_size(mesh, first - 1) <= MOST_NODES_FOR_ONE_GROUP)
                first--;
            item_count = 1; /* Rounded up to a group. */
        }
        SCB_TRY(scb_mesh_step(
            steps, "scb_refit_levels", item_count,
            SCB_CL_ARGUMENTS(LAYOUTS(both), SCB_CL_VALUE(first), SCB_CL_VALUE(end)), err));
    }
    return SCB_OK;
}

scb_status scb_fit_mesh(scb_steps *steps, uint32_t id, uint32_t slot, scb_error *err)
{
    scb_cl_scene *gpu = steps->chain.gpu;
    scb_live_mesh *mesh = &gpu->motion->pool.meshes[id];
    if (mesh->record.triangle_count == 0)
        return SCB_OK;
    if (mesh->leaf_count == 0)
        SCB_TRY(build(steps, id, err));
    layouts both = locate(gpu, id);
    both.mesh.cost = both.tree.counters + offsetof(scb_results, costs) + slot * sizeof(float);
    SCB_TRY(refit(steps, mesh, &both, err));
    mesh->tree.root_node =
        (uint32_t)gpu->directory.table_rows[SCB_TABLE_BVH_NODES] + both.tree.first_node;
    mesh->tree.can_be_instanced = true;
    return SCB_OK;
}

bool scb_has_decayed(scb_live_mesh *mesh, float cost)
{
    /* Leaves with no area give no cost, and a tree that was built over such has no order. */
    bool is_fresh = mesh->least_cost < 0;
    if (!isfinite(cost)) {
        mesh->least_cost = is_fresh ? 0 : mesh->least_cost;
        return false;
    }
    if (is_fresh || cost < mesh->least_cost)
        mesh->least_cost = cost;
    return cost > MOST_DECAY * mesh->least_cost;
}

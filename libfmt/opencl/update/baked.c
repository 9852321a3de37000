/* The tree of an animated scene that was never changed. The file reaches each animated mesh through
 * an instance leaf, which costs rays a quarter to a half of their speed. So loading bakes all that
 * is movable into one tree, as a static scene has it, to serve until the first change. */
#include "base/os.h"
#include "base/sizes.h"
#include "bvh/build/plan.h"
#include "bvh/bvh.h"
#include "bvh/layout/ready.h"
#include "opencl/update/state.h"
#include "opencl/update/update.h"

/* A larger tree would hold up every load for too long, also those that pose the scene at once. */
enum { MOST_BAKED_TRIANGLES = 1 << 21 };

/* The scene's own tables, but for its instances, its one scene and its BVH. */
typedef struct scb_cl_baked {
    scb_tables tables;
    uint64_t work_offset;
} scb_cl_baked;

void scb_cl_release_baked(scb_cl_scene *gpu)
{
    if (!gpu->baked)
        return;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (scb_table_is(table, SCB_BVH) || table == SCB_TABLE_INSTANCES)
            free(gpu->baked->tables.of[table].items);
    free(gpu->baked);
    gpu->baked = NULL;
}

enum { FIXED = 1, MOVING = 2 }; /* The kinds of path that lead to a list. */

/* Leaves only the meshes at or below a movable instance, and fixes them. False if that cannot be
 * done, since a list is placed both ways, or if one is round. Parents follow their children. */
static bool keep_movable(scb_tables *tables, uint32_t root_list, uint8_t *ways)
{
    ways[root_list] = FIXED;
    for (uint32_t list = root_list + 1; list--;) {
        const scb_list *record = &tables->lists.items[list];
        for (uint32_t i = 0; ways[list] && i < record->instance_count; i++) {
            scb_instance *instance = &tables->instances.items[record->first_instance + i];
            uint8_t way = instance->flags & SCB_INSTANCE_MOVABLE ? MOVING : ways[list];
            instance->flags &= ~SCB_INSTANCE_MOVABLE;
            if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST)
                ways[instance->target] |= way;
            else if (way == FIXED || instance->target == SCB_NONE)
                instance->target = SCB_NONE;
            else if (way != MOVING || SCB_MESH_IS_ROUND(tables->meshes.items[instance->target]))
                return false;
        }
    }
    return true;
}

/* SCB_ERR_LIMIT unless the builder means to merge all meshes, and they are not too many. */
static scb_status check_size(const scb_tables *tables, scb_error *err)
{
    scb_plan plan;
    scb_status status = scb_start_plan(tables, &plan, err);
    if (status == SCB_OK)
        status = scb_finish_plan(&plan, SCB_BVH_MAX_PARTS, err);
    uint64_t count = 0;
    for (size_t i = 0; status == SCB_OK && i < tables->meshes.count; i++)
        count += (uint64_t)plan.meshes[i].use_count * tables->meshes.items[i].triangle_count;
    if (status == SCB_OK && (!plan.merge_shared || count > MOST_BAKED_TRIANGLES))
        status = SCB_ERR_LIMIT;
    scb_free_plan(&plan);
    return status;
}

/* Any error but a lack of memory means only that the file's tree must do. */
static scb_status bake(const scb_cl_scene *gpu, uint32_t thread_count, scb_tables *tables)
{
    const scb_tables *file = gpu->tables;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (!scb_table_is(table, SCB_BVH) && table != SCB_TABLE_INSTANCES)
            tables->of[table] = file->of[table];
    tables->scenes.items += gpu->directory.scene;
    tables->scenes.count = 1;
    void *instances =
        scb_append(&tables->of[SCB_TABLE_INSTANCES], file->instances.count, sizeof(scb_instance));
    uint8_t *ways = instances ? calloc(file->lists.count, 1) : NULL;
    if (!ways)
        return SCB_ERR_MEMORY;
    memcpy(instances, file->instances.items, file->instances.count * sizeof(scb_instance));
    bool is_kept = keep_movable(tables, gpu->root_list, ways);
    free(ways);
    if (!is_kept || !scb_get_table(gpu->scene, SCB_TABLE_TRANSFORMS, NULL))
        return SCB_ERR_UNSUPPORTED;
    SCB_TRY(check_size(tables, NULL));
    if (!scb_get_table(gpu->scene, SCB_TABLE_POSITIONS, NULL) ||
        !scb_get_table(gpu->scene, SCB_TABLE_TRIANGLES, NULL))
        return SCB_ERR_UNSUPPORTED;
    scb_bvh_options options = {.quality = SCB_QUALITY_BALANCED,
                               .thread_count = scb_os_thread_count(thread_count)};
    SCB_TRY(scb_bvh_build(tables, &options, NULL));
    /* A mesh that baking would make coarser got a tree of its own. */
    bool is_whole = tables->bvh_trees.count == 1 && tables->bvh_position_residuals.count == 0;
    return is_whole ? SCB_OK : SCB_ERR_UNSUPPORTED;
}

static uint64_t node_bytes(const scb_tables *tables)
{
    return tables->bvh_nodes.count * SCB_BVH_NODE_BYTES;
}

static uint64_t tree_bytes(const scb_tables *tables)
{
    return node_bytes(tables) + tables->bvh_leaves.count * sizeof(scb_ready_leaf);
}

/* The tree must leave room for the caller's own buffers, and is not worth paging for. Its rows are
 * numbered on from the motion nodes and leaves, across what lies between. */
static bool fits(const scb_cl_scene *gpu, uint64_t size_bytes)
{
    const scb_cl_device *device = &gpu->device;
    uint64_t work_bytes = gpu->work_bytes + size_bytes;
    uint64_t rows = gpu->tables->bvh_nodes.count + gpu->tables->bvh_leaves.count +
                    work_bytes / SCB_BVH_NODE_BYTES;
    bool is_paged = scb_larger(gpu->image_bytes, gpu->work_bytes) > device->max_buffer_bytes;
    return rows < INT32_MAX && gpu->image_bytes + work_bytes <= device->memory_bytes / 2 &&
           (is_paged || work_bytes <= device->max_buffer_bytes);
}

scb_status scb_cl_reserve_baked(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                scb_error *err)
{
    if (options->flags & SCB_CL_LOAD_NO_BAKING || gpu->tables->clips.count == 0 ||
        gpu->directory.movable_root == SCB_NONE || gpu->is_far)
        return SCB_OK;
    scb_cl_baked *baked = gpu->baked = calloc(1, sizeof *baked);
    scb_status status = baked ? bake(gpu, options->thread_count, &baked->tables) : SCB_ERR_MEMORY;
    if (status != SCB_OK || !fits(gpu, tree_bytes(&baked->tables))) {
        scb_cl_release_baked(gpu);
        return status == SCB_ERR_MEMORY ? scb_fail_memory(err) : SCB_OK;
    }
    baked->work_offset = scb_cl_reserve(gpu, tree_bytes(&baked->tables));
    gpu->features |= SCB_FEATURE_MOTION;
    if (scb_fixed_tree_has_instance_leaves(gpu->tables, gpu->directory.scene))
        return SCB_OK;
    if (gpu->motion || options->extra_features & (SCB_FEATURE_LINKS | SCB_FEATURE_MOTION))
        gpu->skips_links = true;
    else
        gpu->features &= ~SCB_FEATURE_LINKS;
    return SCB_OK;
}

scb_status scb_cl_send_baked(scb_cl_scene *gpu, scb_error *err)
{
    if (!gpu->baked)
        return SCB_OK;
    const scb_tables *tables = &gpu->baked->tables;
    scb_directory *directory = &gpu->directory;
    uint64_t address = scb_cl_work_address(gpu, gpu->baked->work_offset);
    if (!gpu->motion)
        directory->motion_nodes_address = directory->motion_leaves_address = address;
    uint64_t first_node = gpu->tables->bvh_nodes.count +
                          (address - directory->motion_nodes_address) / SCB_BVH_NODE_BYTES;
    uint64_t first_leaf =
        gpu->tables->bvh_leaves.count +
        (address + node_bytes(tables) - directory->motion_leaves_address) / sizeof(scb_ready_leaf);
    char *rows = scb_allocate(tree_bytes(tables), 1);
    if (!rows)
        return scb_fail_memory(err);
    scb_make_tree_ready(tables, (uint32_t)first_node, (uint32_t)first_leaf, (void *)rows,
                        (void *)(rows + node_bytes(tables)));
    scb_status status = scb_cl_write(gpu, address, rows, tree_bytes(tables), err);
    free(rows);
    directory->movable_root = (uint32_t)first_node;
    scb_cl_release_baked(gpu);
    return status;
}

/* Room in the work region for changing instances and meshes, and what is put there before the first
 * change. */
#include "base/sizes.h"
#include "opencl/update/state.h"
#include "opencl/update/update.h"

enum { DEFAULT_SPARE_COUNT = 1024, ARRAY_ALIGNMENT = 128 };

static uint64_t take(uint64_t *next, uint64_t count, uint64_t row_bytes)
{
    uint64_t address = *next;
    *next += scb_round_up(count * row_bytes, ARRAY_ALIGNMENT);
    return address;
}

static void lay_out_pool(scb_mesh_pool *pool, uint64_t *next, scb_directory *directory)
{
    static const uint32_t tables[] = {SCB_TABLE_POSITIONS, SCB_TABLE_TRIANGLES, SCB_TABLE_NORMALS,
                                      SCB_TABLE_TANGENTS};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        directory->added_rows_address[tables[i] - SCB_TABLE_POSITIONS] =
            take(next,
                 tables[i] == SCB_TABLE_TRIANGLES ? pool->triangle_capacity : pool->vertex_capacity,
                 scb_table_stride(tables[i]));
    pool->records_address = take(next, pool->mesh_capacity, sizeof(scb_mesh));
    pool->leaf_corners_address = take(next, pool->triangle_capacity, sizeof(uint32_t[4]));
    pool->leaf_ids_address = take(next, pool->triangle_capacity, sizeof(uint32_t[2]));
}

static uint64_t results_bytes(const scb_cl_motion *m)
{
    return sizeof(scb_results) + m->pool.mesh_capacity * sizeof(float);
}

static uint64_t top_level_nodes(const scb_cl_motion *m, uint64_t path_count)
{
    return scb_nodes_for(path_count) + 1 +
           (m->pool.meshes ? scb_smaller(path_count, SCB_MAX_GRAFTS) : 0);
}

/* What the builder needs while it runs, for the largest tree that it may be asked for. */
static void lay_out_builder(scb_cl_motion *m, uint64_t path_count, uint64_t *next)
{
    enum { BOX_BYTES = 32, KEY_BYTES = 16 };
    uint64_t items = scb_larger(path_count, m->pool.most_triangles);
    scb_motion_layout *layout = &m->layout;
    layout->counters = take(next, 1, results_bytes(m));
    layout->boxes = take(next, items, BOX_BYTES);
    layout->keys = take(next, items, KEY_BYTES);
    layout->merged_keys = take(next, items, KEY_BYTES);
    layout->pyramid = take(next, items + items / (SCB_PYRAMID_WIDTH - 1), BOX_BYTES);
    layout->ranges =
        take(next, scb_larger(scb_nodes_for(items) + 1, top_level_nodes(m, path_count)),
             sizeof(uint32_t[2]));
    layout->pairs = take(next, m->pool.most_triangles, sizeof(uint32_t[2]));
}

/* Lays the arrays out from `start`, and returns their end. */
static uint64_t lay_out(scb_cl_motion *m, uint64_t start, scb_directory *directory)
{
    uint64_t instances = (uint64_t)m->file_instance_count + m->spare_count;
    uint64_t paths = (uint64_t)m->file_path_count + m->spare_count;
    uint64_t next = start;
    scb_mesh_pool *pool = &m->pool;
    pool->first_node = (uint32_t)top_level_nodes(m, paths);
    pool->first_leaf = (uint32_t)paths;
    m->instances_address = take(&next, instances, sizeof(scb_instance));
    m->transforms_address = take(&next, instances, sizeof(scb_transform));
    directory->motion_nodes_address =
        take(&next, pool->first_node + scb_nodes_for(pool->triangle_capacity), SCB_BVH_NODE_BYTES);
    directory->motion_leaves_address =
        take(&next, paths + pool->triangle_capacity, sizeof(scb_ready_leaf));
    directory->motion_transforms_address = take(&next, paths, sizeof(scb_transform));
    m->residuals_address = take(&next, instances, sizeof(scb_transform));
    m->layout.residuals = take(&next, paths, sizeof(scb_transform));
    directory->added_address = take(&next, m->spare_count, sizeof(scb_added_instance));
    m->layout.paths = take(&next, paths, sizeof(scb_path));
    lay_out_pool(pool, &next, directory);
    lay_out_builder(m, paths, &next);
    return next;
}

static scb_status check_counts(const scb_cl_scene *gpu, scb_error *err)
{
    const scb_cl_motion *m = gpu->motion;
    const uint64_t *rows = gpu->directory.table_rows;
    uint64_t paths = (uint64_t)m->file_path_count + m->spare_count;
    uint64_t leaves = paths + m->pool.triangle_capacity;
    if (paths > SCB_MAX_PATHS || rows[SCB_TABLE_BVH_LEAVES] + leaves >= INT32_MAX ||
        rows[SCB_TABLE_BVH_NODES] + leaves + SCB_MAX_GRAFTS >= INT32_MAX ||
        rows[SCB_TABLE_INSTANCES] + m->spare_count >= SCB_NONE)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "the movable and spare instances need more than %u paths, or too many "
                        "BVH rows; SCB_CL_LOAD_NO_MOTION loads the scene without",
                        SCB_MAX_PATHS);
    return SCB_OK;
}

scb_status scb_cl_reserve_motion(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                 const scb_cl_room *room, scb_error *err)
{
    if (options->flags & SCB_CL_LOAD_NO_MOTION)
        return SCB_OK;
    const scb_tables *tables = gpu->tables;
    scb_cl_motion *m = gpu->motion = calloc(1, sizeof *m);
    if (!m || !(m->paths_below = scb_allocate(tables->lists.count, sizeof(uint32_t))))
        return scb_fail_memory(err);
    m->tables = tables;
    m->file_instance_count = (uint32_t)tables->instances.count;
    scb_count_paths(m);
    m->file_path_count = m->paths_below[gpu->root_list];
    SCB_TRY(scb_plan_pool(m, room, err));
    gpu->has_changing_meshes = m->pool.meshes != NULL;
    if (m->file_path_count == 0 && options->spare_instances == 0 && !m->pool.meshes) {
        scb_cl_release_motion(gpu);
        return SCB_OK;
    }
    m->spare_count = options->spare_instances ? options->spare_instances : DEFAULT_SPARE_COUNT;
    SCB_TRY(check_counts(gpu, err));
    m->spare = calloc(m->spare_count, sizeof *m->spare);
    m->added = calloc(m->spare_count, sizeof *m->added);
    m->leading = scb_allocate(m->file_instance_count, sizeof *m->leading);
    m->first_leading = scb_allocate(tables->lists.count + 1, sizeof *m->first_leading);
    m->paths = scb_allocate((size_t)m->file_path_count + m->spare_count, sizeof *m->paths);
    m->is_removed = calloc(m->file_instance_count + (size_t)1, sizeof *m->is_removed);
    m->results = scb_allocate(1, results_bytes(m));
    if (!m->spare || !m->added || !m->leading || !m->first_leading || !m->paths || !m->results ||
        !m->is_removed)
        return scb_fail_memory(err);
    m->work_offset = scb_cl_reserve(gpu, lay_out(m, 0, &gpu->directory));
    gpu->features |= SCB_FEATURE_MOTION | SCB_FEATURE_LINKS | (gpu->is_far ? SCB_FEATURE_FAR : 0);
    return SCB_OK;
}

void scb_cl_place_motion(scb_cl_scene *gpu)
{
    if (gpu->motion)
        lay_out(gpu->motion, scb_cl_work_address(gpu, gpu->motion->work_offset), &gpu->directory);
}

void scb_cl_release_motion(scb_cl_scene *gpu)
{
    scb_cl_motion *m = gpu->motion;
    if (!m)
        return;
    scb_cl_release_buffer(m->staged_ids.buffer);
    scb_cl_release_buffer(m->staged_transforms.buffer);
    scb_cl_release_buffer(m->staged_residuals.buffer);
    scb_cl_release_buffer(m->staged_masks.buffer);
    scb_cl_release_buffer(m->pool.staged.buffer);
    free(m->pool.meshes);
    free(m->trees);
    free(m->paths);
    free(m->results);
    free(m->is_removed);
    free(m->leading);
    free(m->first_leading);
    free(m->spare);
    free(m->added);
    free(m->paths_below);
    free(m);
    gpu->motion = NULL;
}

static bool has_origins(const scb_tables *tables)
{
    for (size_t i = 0; i < tables->lists.count; i++)
        if (!scb_is_zero(tables->lists.items[i].origin))
            return true;
    for (size_t i = 0; i < tables->meshes.count; i++)
        if (!scb_is_zero(tables->meshes.items[i].origin))
            return true;
    return false;
}

static scb_status copy_instances(scb_cl_scene *gpu, scb_error *err)
{
    const scb_cl_motion *m = gpu->motion;
    SCB_TRY(scb_check(gpu->scene, err));
    SCB_TRY(scb_cl_write(gpu, m->transforms_address, m->tables->transforms.items,
                         m->file_instance_count * sizeof(scb_transform), err));
    uint32_t count = m->file_instance_count + m->spare_count;
    scb_instance *rows = scb_allocate(count, sizeof *rows);
    if (!rows)
        return scb_fail_memory(err);
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = *scb_motion_instance(m, i);
        rows[i].reserved = 0;
    }
    scb_status status = scb_cl_write(gpu, m->instances_address, rows, count * sizeof *rows, err);
    free(rows);
    return status;
}

scb_status scb_start_far_motion(scb_cl_scene *gpu, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    if (m->is_far)
        return SCB_OK;
    size_t count = m->layout.instance_count, stored_count = m->tables->transform_residuals.count;
    scb_transform *rows = calloc(count, sizeof *rows);
    if (!rows)
        return scb_fail_memory(err);
    if (stored_count)
        memcpy(rows, m->tables->transform_residuals.items, stored_count * sizeof *rows);
    scb_status status = scb_cl_write(gpu, m->residuals_address, rows, count * sizeof *rows, err);
    free(rows);
    SCB_TRY(status);
    gpu->directory.table_address[SCB_TABLE_TRANSFORM_RESIDUALS] = m->residuals_address;
    gpu->directory.table_rows[SCB_TABLE_TRANSFORM_RESIDUALS] = count;
    SCB_TRY(scb_cl_write_directory(gpu, err));
    m->is_far = true;
    gpu->is_far = true;
    return SCB_OK;
}

scb_status scb_start_motion(scb_cl_scene *gpu, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    if (!m->trees && !(m->trees = scb_find_target_trees(m->tables)))
        return scb_fail_memory(err);
    SCB_TRY(
        scb_cl_check(clGetCommandQueueInfo(gpu->queue, CL_QUEUE_PROPERTIES,
                                           sizeof m->queue_properties, &m->queue_properties, NULL),
                     "use the queue", err));
    m->has_origins = has_origins(m->tables);
    m->next_placement = m->tables->lists.items[gpu->root_list].placement_count;
    m->layout.instance_count = m->file_instance_count + m->spare_count;
    scb_start_pool(gpu);
    SCB_TRY(scb_send_file_paths(gpu, err));
    SCB_TRY(copy_instances(gpu, err));
    SCB_TRY(scb_cl_write(gpu, m->pool.records_address, m->tables->meshes.items,
                         m->pool.mesh_count * sizeof(scb_mesh), err));
    if (m->pool.meshes)
        gpu->directory.table_address[SCB_TABLE_MESHES] = m->pool.records_address;
    gpu->directory.table_address[SCB_TABLE_INSTANCES] = m->instances_address;
    gpu->directory.table_address[SCB_TABLE_TRANSFORMS] = m->transforms_address;
    SCB_TRY(scb_cl_write_directory(gpu, err));
    if (gpu->is_far)
        SCB_TRY(scb_start_far_motion(gpu, err));
    m->started = true;
    return SCB_OK;
}

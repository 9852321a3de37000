/* The table of paths to movable instances. It comes from the hierarchy rather than from the file's
 * movable tree, which leaves out what starts masked or flattened. */
#include "opencl/update/state.h"

uint64_t scb_paths_through(const scb_cl_motion *m, const scb_instance *instance)
{
    uint64_t below =
        SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST ? m->paths_below[instance->target] : 0;
    return below > 0 || (instance->flags & SCB_INSTANCE_MOVABLE) ? below + 1 : 0;
}

void scb_count_paths(scb_cl_motion *m)
{
    for (uint32_t i = 0; i < m->tables->lists.count; i++) {
        const scb_list *list = &m->tables->lists.items[i];
        uint64_t count = 0;
        for (uint32_t k = 0; k < list->instance_count; k++)
            count += scb_paths_through(m, scb_motion_instance(m, list->first_instance + k));
        m->paths_below[i] = count > SCB_MAX_PATHS ? SCB_MAX_PATHS + 1 : (uint32_t)count;
    }
}

static void find_leading_instances(scb_cl_motion *m)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < m->tables->lists.count; i++) {
        const scb_list *list = &m->tables->lists.items[i];
        m->first_leading[i] = count;
        for (uint32_t k = 0; k < list->instance_count; k++)
            if (scb_paths_through(m, scb_motion_instance(m, list->first_instance + k)))
                m->leading[count++] = list->first_instance + k;
    }
    m->first_leading[m->tables->lists.count] = count;
}

typedef struct path_table {
    scb_path *rows;
    uint32_t first_row; /* Of the device's whole table, where these will lie. */
    uint32_t count;
    uint32_t stack_size; /* The most that a bottom-level tree takes. */
} path_table;

/* Appends the path that continues `parent` through instance `id`, and all paths below it.
 * Recurses at most SCB_MAX_HIERARCHY_DEPTH deep. */
static scb_status append_paths(const scb_cl_motion *m, path_table *table, uint32_t id,
                               uint32_t parent, uint32_t parent_placement, scb_error *err)
{
    const scb_instance *instance = scb_motion_instance(m, id);
    int kind = SCB_TARGET_KIND(*instance);
    scb_path path = {id, parent, SCB_NONE, parent_placement + instance->first_placement};
    if (kind != SCB_TARGET_NONE && (instance->flags & SCB_INSTANCE_MOVABLE)) {
        const scb_target_tree *tree = scb_motion_tree(m, instance);
        if (!tree->can_be_instanced)
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "%s %u has no tree of its own: give it an instance with "
                            "SCB_INSTANCE_MOVABLE (convert --movable), which may be masked out",
                            kind == SCB_TARGET_LIST ? "list" : "mesh", instance->target);
        path.root = tree->root_node;
        if (tree->stack_size > table->stack_size)
            table->stack_size = tree->stack_size;
    }
    if (kind == SCB_TARGET_MESH && m->pool.meshes) {
        scb_live_mesh *mesh = &m->pool.meshes[instance->target];
        mesh->some_placement = path.placement;
        path.placement -= mesh->leaf_placement; /* It may wrap, as the traversal's sum then does. */
    }
    uint32_t row = table->first_row + table->count;
    table->rows[table->count++] = path;
    if (kind != SCB_TARGET_LIST)
        return SCB_OK;
    const uint32_t *first = &m->first_leading[instance->target];
    for (uint32_t i = first[0]; i < first[1]; i++)
        SCB_TRY(append_paths(m, table, m->leading[i], row, path.placement, err));
    return SCB_OK;
}

static scb_status send_paths(scb_cl_scene *gpu, const path_table *table, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    SCB_TRY(scb_check_depth(table->first_row + table->count, table->stack_size, err));
    SCB_TRY(scb_cl_write(gpu, m->layout.paths + table->first_row * sizeof(scb_path), table->rows,
                         table->count * sizeof(scb_path), err));
    m->layout.item_count = table->first_row + table->count;
    m->stack_size = table->stack_size;
    return SCB_OK;
}

scb_status scb_send_file_paths(scb_cl_scene *gpu, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    find_leading_instances(m);
    path_table table = {.rows = scb_allocate(m->file_path_count, sizeof(scb_path))};
    scb_status status = table.rows ? SCB_OK : scb_fail_memory(err);
    const uint32_t *first = &m->first_leading[gpu->root_list];
    for (uint32_t i = first[0]; status == SCB_OK && i < first[1]; i++)
        status = append_paths(m, &table, m->leading[i], SCB_NONE, 0, err);
    if (status == SCB_OK)
        status = send_paths(gpu, &table, err);
    m->file_stack_size = table.stack_size;
    free(table.rows);
    return status;
}

scb_status scb_send_added(scb_cl_scene *gpu, uint32_t count, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    m->has_written = true;
    path_table table = {.rows = scb_allocate(m->spare_count, sizeof(scb_path)),
                        .first_row = m->file_path_count,
                        .stack_size = m->file_stack_size};
    scb_status status = table.rows ? SCB_OK : scb_fail_memory(err);
    for (uint32_t i = 0; status == SCB_OK && i < count; i++)
        status = append_paths(m, &table, m->added[i].instance, SCB_NONE, 0, err);
    if (status == SCB_OK)
        status = send_paths(gpu, &table, err);
    free(table.rows);
    SCB_TRY(status);
    return scb_cl_write(gpu, gpu->directory.added_address, m->added, count * sizeof *m->added, err);
}

scb_status scb_resend_paths(scb_cl_scene *gpu, scb_error *err)
{
    const scb_mesh_pool *pool = &gpu->motion->pool;
    for (uint32_t id = 0; id < pool->mesh_capacity; id++)
        pool->meshes[id].sent_tree = pool->meshes[id].tree;
    SCB_TRY(scb_send_file_paths(gpu, err));
    return scb_send_added(gpu, gpu->motion->added_count, err);
}

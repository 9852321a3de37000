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

/* Appends the path that continues `parent` through instance `id`, and all paths below it.
 * Recurses at most SCB_MAX_HIERARCHY_DEPTH deep. */
static scb_status append_paths(const scb_cl_motion *m, scb_path_summary *table, uint32_t id,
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
        table->has_stored_tree |= path.root < m->tables->bvh_nodes.count;
        if (tree->stack_size > table->stack_size)
            table->stack_size = tree->stack_size;
    }
    if (kind == SCB_TARGET_MESH && m->pool.meshes) {
        scb_live_mesh *mesh = &m->pool.meshes[instance->target];
        mesh->some_placement = path.placement;
        path.placement -= mesh->leaf_placement; /* It may wrap, as the traversal's sum then does. */
    }
    uint32_t row = table->count++;
    m->paths[row] = path;
    if (kind != SCB_TARGET_LIST)
        return SCB_OK;
    const uint32_t *first = &m->first_leading[instance->target];
    for (uint32_t i = first[0]; i < first[1]; i++)
        SCB_TRY(append_paths(m, table, m->leading[i], row, path.placement, err));
    return SCB_OK;
}

static scb_status write_paths(scb_cl_scene *gpu, uint32_t first, uint32_t end, scb_error *err)
{
    const scb_cl_motion *m = gpu->motion;
    return scb_cl_write(gpu, m->layout.paths + first * sizeof(scb_path), m->paths + first,
                        (end - first) * sizeof(scb_path), err);
}

scb_status scb_send_file_paths(scb_cl_scene *gpu, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    find_leading_instances(m);
    scb_path_summary table = {0};
    const uint32_t *first = &m->first_leading[gpu->root_list];
    for (uint32_t i = first[0]; i < first[1]; i++)
        SCB_TRY(append_paths(m, &table, m->leading[i], SCB_NONE, 0, err));
    SCB_TRY(scb_check_depth(table.count, table.stack_size, err));
    m->file_paths = m->all_paths = table;
    return write_paths(gpu, 0, table.count, err);
}

scb_status scb_send_added(scb_cl_scene *gpu, uint32_t count, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    scb_path_summary table = m->file_paths;
    for (uint32_t i = 0; i < count; i++)
        SCB_TRY(append_paths(m, &table, m->added[i].instance, SCB_NONE, 0, err));
    SCB_TRY(scb_check_depth(table.count, table.stack_size, err));
    gpu->has_written = true;
    m->all_paths = table;
    SCB_TRY(write_paths(gpu, m->file_paths.count, table.count, err));
    return scb_cl_write(gpu, gpu->directory.added_address, m->added, count * sizeof *m->added, err);
}

scb_status scb_resend_paths(scb_cl_scene *gpu, scb_error *err)
{
    const scb_mesh_pool *pool = &gpu->motion->pool;
    for (uint32_t id = 0; id < pool->mesh_count; id++)
        pool->meshes[id].sent_tree = pool->meshes[id].tree;
    SCB_TRY(scb_send_file_paths(gpu, err));
    return scb_send_added(gpu, gpu->motion->added_count, err);
}

/* The table of paths to movable instances. It comes from the hierarchy rather than from the file's
 * movable tree, which leaves out what starts masked or flattened. */
#include "opencl/update/state.h"

/* The paths that go through an instance, or end at it. */
static uint64_t paths_through(const scb_cl_motion *m, const scb_instance *instance)
{
    if (instance->target == SCB_NONE)
        return (instance->flags & SCB_INSTANCE_MOVABLE) != 0;
    uint64_t below = instance->flags & SCB_INSTANCE_OF_LIST ? m->paths_below[instance->target] : 0;
    return below + (below > 0 || (instance->flags & SCB_INSTANCE_MOVABLE));
}

void scb_count_paths(scb_cl_motion *m)
{
    const scb_instance *instances = m->tables->of[SCB_TABLE_INSTANCES].items;
    for (uint32_t i = 0; i < m->tables->of[SCB_TABLE_LISTS].count; i++) {
        const scb_list *list = scb_motion_list(m, i);
        uint64_t count = 0;
        for (uint32_t k = 0; k < list->instance_count; k++)
            count += paths_through(m, &instances[list->first_instance + k]);
        m->paths_below[i] = count > SCB_MAX_PATHS ? SCB_MAX_PATHS + 1 : (uint32_t)count;
    }
}

static void find_trees(scb_plan *plan)
{
    const scb_bvh_tree *trees = plan->tables->of[SCB_TABLE_BVH_TREES].items;
    for (uint32_t i = 0; i < plan->tables->of[SCB_TABLE_BVH_TREES].count; i++)
        if (trees[i].kind == SCB_TREE_MESH)
            scb_shared_plan(plan, trees[i].owner)->tree = i;
        else if (trees[i].kind == SCB_TREE_LIST)
            plan->lists[trees[i].owner].tree = i;
}

scb_status scb_prepare_paths(scb_cl_motion *m, scb_error *err)
{
    SCB_TRY(scb_start_plan(m->tables, &m->plan, err));
    find_trees(&m->plan);
    uint32_t list_count = (uint32_t)m->tables->of[SCB_TABLE_LISTS].count;
    m->leading = scb_allocate(m->file_instance_count, sizeof *m->leading);
    m->first_leading = scb_allocate((uint64_t)list_count + 1, sizeof *m->first_leading);
    if (!m->leading || !m->first_leading)
        return scb_fail_memory(err);
    uint32_t count = 0;
    for (uint32_t i = 0; i < list_count; i++) {
        const scb_list *list = scb_motion_list(m, i);
        m->first_leading[i] = count;
        for (uint32_t k = 0; k < list->instance_count; k++)
            if (paths_through(m, scb_motion_instance(m, list->first_instance + k)))
                m->leading[count++] = list->first_instance + k;
    }
    m->first_leading[list_count] = count;
    return SCB_OK;
}

/* A target that should have a tree lacks one only if it has nothing to hit. */
static scb_status link_path(const scb_cl_motion *m, const scb_instance *instance, scb_path *path,
                            uint32_t *stack_size, scb_error *err)
{
    bool of_list = instance->flags & SCB_INSTANCE_OF_LIST;
    const scb_list_plan *list = of_list ? &m->plan.lists[instance->target] : NULL;
    const scb_mesh_plan *mesh = of_list ? NULL : scb_shared_plan(&m->plan, instance->target);
    uint32_t index = of_list ? list->tree : mesh->tree;
    if (index == SCB_NONE && !(of_list ? list->needs_tree : mesh->needs_tree))
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "%s %u has no tree of its own: give it an instance with "
                        "SCB_INSTANCE_MOVABLE (convert --movable), which may be masked out",
                        of_list ? "list" : "mesh", instance->target);
    if (index != SCB_NONE) {
        const scb_bvh_tree *trees = m->tables->of[SCB_TABLE_BVH_TREES].items;
        path->root = trees[index].first_node;
        if (trees[index].stack_size > *stack_size)
            *stack_size = trees[index].stack_size;
    }
    return SCB_OK;
}

/* Recurses at most SCB_MAX_HIERARCHY_DEPTH deep. */
static scb_status append(const scb_cl_motion *m, scb_path_table *table, scb_path path,
                         const scb_instance *instance, scb_error *err)
{
    bool has_target = instance->target != SCB_NONE;
    if (has_target && (instance->flags & SCB_INSTANCE_MOVABLE))
        SCB_TRY(link_path(m, instance, &path, &table->stack_size, err));
    uint32_t row = table->first_row + table->count;
    table->rows[table->count++] = path;
    if (!has_target || !(instance->flags & SCB_INSTANCE_OF_LIST))
        return SCB_OK;
    const uint32_t *first = &m->first_leading[instance->target];
    for (uint32_t i = first[0]; i < first[1]; i++) {
        const scb_instance *child = scb_motion_instance(m, m->leading[i]);
        scb_path longer = {m->leading[i], row, SCB_NONE, path.placement + child->first_placement};
        SCB_TRY(append(m, table, longer, child, err));
    }
    return SCB_OK;
}

scb_status scb_append_paths(const scb_cl_motion *m, scb_path_table *table, uint32_t row,
                            const scb_instance *instance, scb_error *err)
{
    scb_path path = {row, SCB_NONE, SCB_NONE, instance->first_placement};
    return append(m, table, path, instance, err);
}

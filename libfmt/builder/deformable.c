/* Marking meshes that may change after loading. */
#include "builder/state.h"

scb_status scb_builder_set_deformable(scb_builder *builder, uint32_t mesh, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    if (mesh >= SCB_COUNT_OF(builder, MESHES))
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no mesh %u", mesh);
    builder->tables.meshes.items[mesh].flags |= SCB_MESH_DEFORMABLE;
    return SCB_OK;
}

scb_status scb_builder_set_deformable_by_name(scb_builder *builder, uint32_t first_mesh,
                                              scb_name_test_fn *test, void *user, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    if (!test)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the test is NULL");
    scb_tables *tables = &builder->tables;
    for (size_t i = first_mesh; i < tables->meshes.count; i++)
        if (test(user, tables->strings.items + tables->meshes.items[i].name))
            tables->meshes.items[i].flags |= SCB_MESH_DEFORMABLE;
    for (size_t i = 0; i < tables->instances.count; i++) {
        const scb_instance *instance = &tables->instances.items[i];
        if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH && instance->target >= first_mesh &&
            test(user, tables->strings.items + instance->name))
            tables->meshes.items[instance->target].flags |= SCB_MESH_DEFORMABLE;
    }
    return SCB_OK;
}

/* Being movable keeps a mesh out of every fixed tree, also for readers of version 1.0. */
void scb_make_deformable_movable(scb_builder *builder)
{
    scb_tables *tables = &builder->tables;
    for (size_t i = 0; i < tables->instances.count; i++) {
        scb_instance *instance = &tables->instances.items[i];
        if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH &&
            tables->meshes.items[instance->target].flags & SCB_MESH_DEFORMABLE)
            instance->flags |= SCB_INSTANCE_MOVABLE;
    }
}

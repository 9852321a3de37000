/* A .sblob as an input: the builder copies it, and may keep its BVH. */
#include "import/context.h"

/* The builder has copied the scene's instances, in order, from `first` on. */
static scb_status mark_movable(import_context *context, const scb_scene *scene, uint32_t first)
{
    uint64_t count = 0;
    const scb_instance *instances = scb_get_table(scene, SCB_TABLE_INSTANCES, &count);
    for (uint32_t i = 0; i < count && context->options.movable_count > 0; i++)
        if (context_is_movable(context, scb_get_name(scene, instances[i].name)))
            SCB_TRY(scb_builder_set_movable(context->builder, first + i, context->err));
    return SCB_OK;
}

scb_status import_sblob(import_context *context, const import_file *file)
{
    /* The builder keeps the scene open, so it cannot borrow the file's bytes. */
    scb_open_options options = {.flags = file->buffer ? SCB_OPEN_COPY : 0,
                                .thread_count = context->options.thread_count};
    scb_scene *scene = NULL;
    SCB_TRY(file->buffer ? scb_open_memory(file->data, file->size, &options, &scene, context->err)
                         : scb_open(file->path, &options, &scene, context->err));
    uint64_t count = 0;
    const scb_scene_record *records = scb_get_table(scene, SCB_TABLE_SCENES, &count);
    uint32_t first_instance = scb_builder_count(context->builder, SCB_TABLE_INSTANCES);
    scb_status status = SCB_OK;
    for (uint32_t i = 0; i < count && status == SCB_OK; i++) {
        scb_units units;
        scb_get_units(scene, i, &units);
        import_set_units(context, units.metres_per_unit, units.up_axis);
        uint32_t list = 0;
        status = scb_builder_add_open_scene(context->builder, scene, i, &list, context->err);
        if (status == SCB_OK)
            status = import_add_scene(context, scb_get_name(scene, records[i].name), list,
                                      i == scb_default_scene(scene));
    }
    if (status == SCB_OK)
        status = mark_movable(context, scene, first_instance);
    scb_close(scene);
    return status;
}

/* Transforms and the weights of blend shapes that change over time, as one clip. */
#include "import/animation.h"
#include "import/usd/usd.h"

static scb_status add_track(usd_reader *reader, const usd_moving *moving)
{
    usd_property times = usd_find(reader, moving->prim, "keyTimes", USD_DOUBLES);
    usd_property matrices = usd_find(reader, moving->prim, "keyTransforms", USD_DOUBLES);
    scb_affine *keys = scb_allocate(times.count, sizeof *keys);
    if (!keys)
        return import_fail_memory(reader->context);
    for (size_t key = 0; key < times.count; key++)
        keys[key] = usd_matrix(&matrices, key);
    scb_status status =
        import_add_transform_keys(reader->context, moving->instance, SCB_KEYS_LINEAR, times.data,
                                  keys, (uint32_t)times.count);
    free(keys);
    return status;
}

static scb_status add_weights(usd_reader *reader, const usd_deformed *mesh)
{
    usd_property times = usd_find(reader, mesh->prim, "shapeTimes", USD_DOUBLES);
    usd_property keys = usd_find(reader, mesh->prim, "shapeKeys", USD_DOUBLES);
    size_t shape_count = usd_find(reader, mesh->prim, "shapes", USD_LINKS).count;
    if (times.count == 0 || shape_count == 0 || keys.count / shape_count != times.count)
        return SCB_OK;
    scb_channel_input channel = {mesh->id,
                                 SCB_CHANNEL_WEIGHTS,
                                 SCB_KEYS_LINEAR,
                                 (uint32_t)times.count,
                                 .times = times.data,
                                 .values = keys.data};
    return scb_builder_add_channel(reader->context->builder, &channel, reader->context->err);
}

scb_status usd_add_clip(usd_reader *reader)
{
    import_context *context = reader->context;
    if (reader->moving.count == 0 && reader->deformed.count == 0)
        return SCB_OK;
    SCB_TRY(scb_builder_add_clip(context->builder, reader->file->stem, NULL, context->err));
    for (size_t i = 0; i < reader->moving.count; i++)
        SCB_TRY(add_track(reader, &reader->moving.items[i]));
    for (size_t i = 0; i < reader->deformed.count; i++) {
        bool is_added = false;
        SCB_TRY(usd_add_deformer(reader, &reader->deformed.items[i], &is_added));
        if (is_added)
            SCB_TRY(add_weights(reader, &reader->deformed.items[i]));
    }
    return SCB_OK;
}

/* Transforms that change over time, as one clip. */
#include "import/animation.h"
#include "import/usd/usd.h"

#include <sceneblob/animation.h>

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

scb_status usd_add_clip(usd_reader *reader)
{
    import_context *context = reader->context;
    if (reader->moving.count > 0)
        SCB_TRY(scb_builder_add_clip(context->builder, reader->file->stem, NULL, context->err));
    for (size_t i = 0; i < reader->moving.count; i++)
        SCB_TRY(add_track(reader, &reader->moving.items[i]));
    return SCB_OK;
}

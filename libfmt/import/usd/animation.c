/* Transforms that change over time, as one clip. */
#include "base/trs.h"
#include "import/usd/usd.h"

#include <sceneblob/animation.h>

typedef struct track {
    double (*translations)[3];
    double (*rotations)[4];
    double (*scales)[3];
} track;

/* False if a key is sheared or not finite, which a clip cannot hold. */
static bool split_keys(const usd_property *matrices, const track *out)
{
    for (size_t key = 0; key < matrices->count; key++) {
        scb_affine map = usd_matrix(matrices, key);
        if (!scb_affine_fits(&map) || scb_trs_is_sheared(&map))
            return false;
        scb_trs parts, unused;
        scb_trs_split(&map, &parts, &unused);
        memcpy(out->translations[key], parts.translation, sizeof parts.translation);
        memcpy(out->rotations[key], parts.rotation, sizeof parts.rotation);
        memcpy(out->scales[key], parts.scale, sizeof parts.scale);
    }
    return true;
}

static scb_status add_track(usd_reader *reader, workspace *space, const usd_moving *moving,
                            bool *has_clip)
{
    import_context *context = reader->context;
    usd_property times = usd_find(reader, moving->prim, "keyTimes", USD_DOUBLES);
    usd_property matrices = usd_find(reader, moving->prim, "keyTransforms", USD_DOUBLES);
    track keys = {0};
    SCB_TRY(WORKSPACE_NEW(space, keys.translations, matrices.count));
    SCB_TRY(WORKSPACE_NEW(space, keys.rotations, matrices.count));
    SCB_TRY(WORKSPACE_NEW(space, keys.scales, matrices.count));
    if (times.count != matrices.count || !split_keys(&matrices, &keys)) {
        import_leave_out(context, "animated shear", 1);
        return SCB_OK;
    }
    if (!*has_clip)
        SCB_TRY(scb_builder_add_clip(context->builder, reader->file->stem, NULL, context->err));
    *has_clip = true;
    const double *values[] = {[SCB_CHANNEL_TRANSLATION] = (const double *)keys.translations,
                              [SCB_CHANNEL_ROTATION] = (const double *)keys.rotations,
                              [SCB_CHANNEL_SCALE] = (const double *)keys.scales};
    for (uint32_t property = 0; property < sizeof values / sizeof *values; property++) {
        scb_channel_input channel = {.target = moving->instance,
                                     .property = property,
                                     .key_count = (uint32_t)times.count,
                                     .times = times.data,
                                     .values = values[property]};
        SCB_TRY(scb_builder_add_channel(context->builder, &channel, context->err));
    }
    return SCB_OK;
}

scb_status usd_add_clip(usd_reader *reader)
{
    bool has_clip = false;
    for (size_t i = 0; i < reader->moving.count; i++) {
        workspace space = {.context = reader->context};
        scb_status status = add_track(reader, &space, &reader->moving.items[i], &has_clip);
        workspace_free(&space);
        SCB_TRY(status);
    }
    return SCB_OK;
}

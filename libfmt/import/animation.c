#include "import/animation.h"

#include "base/trs.h"

/* Quaternions that were rounded, or not normalised, shear by less than this. */
#define NOTICED_SHEAR 1e-3

/* Keeps the nearest rotation, from the polar decomposition, and the scale along its axes. Gives
 * whether that changes the transform noticeably. */
static bool remove_shear(scb_affine *transform)
{
    const scb_affine mirror = scb_scaling(scb_determinant(transform) < 0 ? -1 : 1, 1, 1);
    const scb_affine proper = scb_chain_affine(transform, &mirror);
    scb_trs outer, inner;
    scb_trs_split(&proper, &outer, &inner);
    scb_affine first = scb_affine_from_trs(inner.translation, inner.rotation, inner.scale);
    scb_affine turn = scb_affine_from_trs(outer.translation, outer.rotation, inner.scale);
    turn = scb_chain_affine(&turn, &first);
    bool is_noticed = false;
    for (int column = 0; column < 3; column++) {
        double scale = 0;
        for (int row = 0; row < 3; row++)
            scale += turn.rows[row][column] * transform->rows[row][column];
        for (int row = 0; row < 3; row++) {
            double *value = &transform->rows[row][column], kept = scale * turn.rows[row][column];
            is_noticed |= fabs(*value - kept) > NOTICED_SHEAR * fabs(scale);
            *value = kept;
        }
    }
    return is_noticed;
}

/* Splits off any mirror as a negative scale in x, so that neighbouring keys agree on it. */
static scb_trs split(scb_affine transform, bool *is_sheared)
{
    if (scb_trs_is_sheared(&transform))
        *is_sheared |= remove_shear(&transform);
    scb_trs parts, shear;
    if (!scb_trs_aim(&transform, &parts))
        scb_trs_split(&transform, &parts, &shear);
    return parts;
}

scb_status import_add_transform_keys(import_context *context, uint32_t instance,
                                     uint32_t interpolation, const double *times,
                                     const scb_affine *transforms, uint32_t count)
{
    double *translations = scb_allocate(count, sizeof(scb_trs));
    if (!translations)
        return import_fail_memory(context);
    double *rotations = translations + 3 * (size_t)count, *scales = rotations + 4 * (size_t)count;
    bool is_sheared = false;
    for (size_t i = 0; i < count; i++) {
        scb_trs parts = split(transforms[i], &is_sheared);
        memcpy(translations + 3 * i, parts.translation, sizeof parts.translation);
        memcpy(rotations + 4 * i, parts.rotation, sizeof parts.rotation);
        memcpy(scales + 3 * i, parts.scale, sizeof parts.scale);
    }
    import_leave_out(context, "animated shear", is_sheared);
    const double *values[] = {translations, rotations, scales};
    scb_status status = SCB_OK;
    for (uint32_t property = 0; status == SCB_OK && property <= SCB_CHANNEL_SCALE; property++) {
        scb_channel_input channel = {instance, property,       interpolation,
                                     count,    .times = times, .values = values[property]};
        status = scb_builder_add_channel(context->builder, &channel, context->err);
    }
    free(translations);
    return status;
}

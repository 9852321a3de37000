#include "import/animation.h"

#include "base/trs.h"

/* Splits off any mirror as a negative scale in x, so that neighbouring keys agree on it. */
static scb_trs split(const scb_affine *transform)
{
    scb_trs parts, shear;
    if (!scb_trs_aim(transform, &parts))
        scb_trs_split(transform, &parts, &shear);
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
        scb_trs parts = split(&transforms[i]);
        is_sheared |= scb_trs_is_sheared(&transforms[i]);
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

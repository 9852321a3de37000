/* Decodes a request's sources, and puts them together. */
#include "import/images/state.h"

#include <stdatomic.h>

const picture *recipe_largest(const image_set *set, const recipe *wanted)
{
    const picture *largest = NULL;
    for (size_t part = PART_COUNT; part-- > 0;) {
        const source *image = source_at(set, wanted->sources[part]);
        if (image &&
            (!largest || picture_texel_count(&image->header) > picture_texel_count(largest)))
            largest = &image->header;
    }
    return largest;
}

/* An absent or unreadable source gives no texels, and is no failure. */
static scb_status decode_part(const image_set *set, const recipe *wanted, size_t part, picture *out,
                              scb_error *err)
{
    source *image = source_at(set, wanted->sources[part]);
    if (!image)
        return SCB_OK;
    scb_status status = picture_decode(
        image->bytes, image->size_bytes, false,
        shrinking_of(set, part == PART_MAIN && wanted->space == IMAGE_SRGB), out, err);
    if (status == SCB_OK || status == SCB_ERR_MEMORY)
        return status;
    char *fault = strdup(err->message);
    if (!fault)
        return scb_fail_memory(err);
    free(atomic_exchange(&image->fault, fault));
    return SCB_OK;
}

static scb_status convert(const image_set *set, const recipe *wanted, const picture *size,
                          picture *made, scb_error *err)
{
    image_conversion how = {.formula = wanted->formula,
                            .is_srgb = {wanted->srgb_inputs & 1, wanted->srgb_inputs & 2}};
    memcpy(how.constants, wanted->constants, sizeof how.constants);
    picture second = {0};
    SCB_TRY(decode_part(set, wanted, PART_SECOND, &second, err));
    if (!made->texels && !second.texels)
        return SCB_OK;
    bool resized = picture_resize(made, size->width, size->height) &&
                   (!second.texels || picture_resize(&second, size->width, size->height));
    if (resized)
        picture_convert(made, &second, &how, wanted->space == IMAGE_SRGB);
    free(second.texels);
    return resized ? SCB_OK : scb_fail_memory(err);
}

/* Many files name one image for both colour and opacity. */
static bool has_channel_already(const recipe *wanted, size_t channel, const picture *made)
{
    if (!made->texels || wanted->sources[channel] != wanted->sources[PART_MAIN] ||
        wanted->inverts[channel] != 0)
        return false;
    image_result alpha = {0};
    if (channel == IMAGE_ALPHA && wanted->parts[channel] == IMAGE_OPACITY)
        picture_classify_alpha(made, &alpha);
    return wanted->parts[channel] == channel || alpha.transparent;
}

scb_status recipe_make(const image_set *set, const recipe *wanted, picture *made, scb_error *err)
{
    const picture *size = recipe_largest(set, wanted);
    if (!size)
        return SCB_OK;
    SCB_TRY(decode_part(set, wanted, PART_MAIN, made, err));
    for (size_t i = 0; i < 4; i++) {
        picture part = {0};
        if (!has_channel_already(wanted, i, made))
            SCB_TRY(decode_part(set, wanted, i, &part, err));
        if (!part.texels)
            continue;
        image_channel how = {.part = (image_part)wanted->parts[i], .invert = wanted->inverts[i]};
        bool resized = picture_resize(made, size->width, size->height);
        if (resized)
            picture_set_channel(made, i, &part, &how);
        free(part.texels);
        if (!resized)
            return scb_fail_memory(err);
    }
    if (wanted->formula)
        SCB_TRY(convert(set, wanted, size, made, err));
    if (made->texels && wanted->space == IMAGE_BUMP && !picture_bump_to_normals(made))
        return scb_fail_memory(err);
    return SCB_OK;
}

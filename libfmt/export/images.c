/* A scene's images as PNG files in memory. */
#include "export/job.h"

#include "base/colour.h"
#include "base/parallel.h"
#include "io/gltf_material.h"

#include <sceneblob/texels.h>

size_t export_png_of(const export_job *job, uint32_t texture, uint32_t slot)
{
    size_t image = job->textures[texture].image;
    return 2 * image + gltf_field_of_slot(slot)->is_srgb;
}

static uint8_t to_byte(float linear, bool as_srgb)
{
    float value = export_clamp(linear);
    return (uint8_t)lrintf(255 * (as_srgb ? (float)scb_linear_to_srgb(value) : value));
}

/* For texels that are floats, or bytes on the other curve. Alpha is always linear. Works in place.
 */
static void convert(const void *texels, uint32_t format, size_t count, bool as_srgb, uint8_t *out)
{
    if (format == SCB_TEXELS_RGBA32F) {
        for (size_t i = 0; i < 4 * count; i++)
            out[i] = to_byte(((const float *)texels)[i], as_srgb && i % 4 != 3);
        return;
    }
    uint8_t curve[256];
    for (int i = 0; i < 256; i++)
        curve[i] = to_byte((float)(as_srgb ? i / 255.0 : scb_srgb_to_linear(i / 255.0)), as_srgb);
    const uint8_t *bytes = texels;
    for (size_t i = 0; i < 4 * count; i++)
        out[i] = i % 4 == 3 ? bytes[i] : curve[bytes[i]];
}

static scb_status encode(const export_job *job, size_t png, scb_png *out, scb_error *err)
{
    const scb_image *image = &job->images[png / 2];
    bool as_srgb = png % 2;
    uint32_t plain = scb_plain_format(image->format);
    size_t count = (size_t)image->width * image->height;
    uint8_t *texels = scb_allocate(count, plain == SCB_TEXELS_RGBA32F ? 16 : 4);
    if (!texels)
        return scb_fail_memory(err);
    scb_status status =
        scb_decode_texels(image->format, image->width, image->height,
                          job->texels + image->first_word, texels, job->options.thread_count, err);
    if (status == SCB_OK && plain != (as_srgb ? SCB_TEXELS_RGBA8_SRGB : SCB_TEXELS_RGBA8_LINEAR))
        convert(texels, plain, count, as_srgb, texels);
    if (status == SCB_OK)
        status =
            scb_encode_png(&(scb_png_pixels){texels, image->width, image->height, 4}, out, err);
    free(texels);
    return status;
}

static void mark_used(const export_job *job, uint64_t slots, bool *is_used)
{
    for (uint32_t i = 0; i < job->counts[SCB_TABLE_MATERIALS]; i++) {
        export_material material = export_get_material(job, i);
        for (uint32_t slot = 0; slot < MATERIAL_SLOT_COUNT; slot++)
            if (material.textures[slot] != SCB_NONE && slots >> slot & 1)
                is_used[export_png_of(job, material.textures[slot], slot)] = true;
    }
    for (size_t i = 0; i < job->counts[SCB_TABLE_IMAGES]; i++)
        if (scb_plain_format(job->images[i].format) == SCB_TEXELS_RGBA32F &&
            (is_used[2 * i] || is_used[2 * i + 1]))
            export_warn(job, "image %s is clamped to 8 bits",
                        scb_get_name(job->scene, job->images[i].name));
}

typedef struct encoding {
    const export_job *job;
    const bool *is_used;
    scb_png *pngs;
} encoding;

static scb_status encode_block(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const encoding *work = context;
    for (uint64_t i = first; i < end; i++)
        if (work->is_used[i])
            SCB_TRY(encode(work->job, i, &work->pngs[i], err));
    return SCB_OK;
}

scb_status export_encode_pngs(const export_job *job, uint64_t slots, scb_png **out)
{
    size_t count = export_png_count(job);
    *out = calloc(count + 1, sizeof **out);
    bool *is_used = *out ? calloc(count + 1, sizeof *is_used) : NULL;
    if (!is_used)
        return scb_fail_memory(job->err);
    mark_used(job, slots, is_used);
    scb_status status = scb_parallel_for(encode_block, &(encoding){job, is_used, *out}, count, 2,
                                         job->options.thread_count, job->err);
    free(is_used);
    return status;
}

void export_free_pngs(const export_job *job, scb_png *pngs)
{
    for (size_t i = 0; pngs && i < export_png_count(job); i++)
        free(pngs[i].items);
    free(pngs);
}

/* Copies an image in, shrinks it to the size limit, and makes its mip levels. */
#include "builder/reduce.h"

#include "base/colour.h"

#include <stdlib.h>
#include <string.h>

#define MAX_IMAGE_SIDE 65536U

/* Fine enough that the darkest sRGB codes lie five steps apart. */
enum { LINEAR_STEPS = 16383 };

typedef struct scb_srgb {
    float to_linear[256];
    uint8_t from_linear[LINEAR_STEPS + 1];
} scb_srgb;

typedef float texel __attribute__((vector_size(16)));

typedef struct level {
    const uint8_t *texels;
    uint32_t format;
    uint32_t width;
    uint32_t height;
} level;

static scb_srgb *make_srgb_tables(void)
{
    scb_srgb *srgb = malloc(sizeof *srgb);
    for (int code = 0, step = 0; srgb && code < 256; code++) {
        srgb->to_linear[code] = (float)scb_srgb_to_linear(code / 255.0);
        double end = scb_srgb_to_linear((code + 0.5) / 255) * LINEAR_STEPS;
        for (; step <= LINEAR_STEPS && step < end; step++)
            srgb->from_linear[step] = (uint8_t)code;
    }
    return srgb;
}

static size_t texel_bytes(uint32_t format)
{
    return format == SCB_TEXELS_RGBA32F ? 16 : 4;
}

static uint64_t texel_count(const level *image)
{
    return (uint64_t)image->width * image->height;
}

/* Channels of 8 bits that are linear stay on their scale of 0 to 255. */
static inline texel load_texel(const scb_srgb *srgb, const level *image, uint64_t index)
{
    const uint8_t *at = image->texels + index * texel_bytes(image->format);
    if (image->format == SCB_TEXELS_RGBA8_SRGB)
        return (texel){srgb->to_linear[at[0]], srgb->to_linear[at[1]], srgb->to_linear[at[2]],
                       at[3]};
    if (image->format == SCB_TEXELS_RGBA8_LINEAR)
        return (texel){at[0], at[1], at[2], at[3]};
    texel value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void store_texel(const scb_srgb *srgb, uint32_t format, texel value, uint8_t *out)
{
    if (format == SCB_TEXELS_RGBA32F) {
        memcpy(out, &value, sizeof value);
        return;
    }
    for (int k = 0; k < 4; k++)
        out[k] = format == SCB_TEXELS_RGBA8_SRGB && k < 3
                     ? srgb->from_linear[lrintf(value[k] * LINEAR_STEPS)]
                     : (uint8_t)lrintf(value[k]);
}

static uint32_t half_side(uint32_t side)
{
    return side > 1 ? side / 2 : 1;
}

static level halved(const level *image)
{
    return (level){NULL, image->format, half_side(image->width), half_side(image->height)};
}

/* The shares of texels 2 * at and onwards in a halved texel; returns their number. An odd side
 * needs three, so that every texel counts equally. */
static inline uint32_t footprint(uint32_t side, uint32_t at, float weights[3])
{
    if (side % 2 == 0 || side == 1) {
        weights[0] = weights[1] = side == 1 ? 1 : 0.5F;
        return side == 1 ? 1 : 2;
    }
    uint32_t half = side / 2;
    weights[0] = (float)(half - at) / (float)side;
    weights[1] = (float)half / (float)side;
    weights[2] = (float)(at + 1) / (float)side;
    return 3;
}

static void halve_row(const scb_srgb *srgb, level from, uint32_t y, uint8_t *out)
{
    float down[3], across[3];
    uint32_t rows = footprint(from.height, y, down);
    uint64_t top = (uint64_t)2 * y * from.width;
    for (uint32_t x = 0; x < half_side(from.width); x++, out += texel_bytes(from.format)) {
        uint32_t columns = footprint(from.width, x, across);
        uint64_t corner = top + 2 * x;
        texel sum = {0};
        if (rows == 2 && columns == 2)
            sum = (load_texel(srgb, &from, corner) + load_texel(srgb, &from, corner + 1) +
                   (load_texel(srgb, &from, corner + from.width) +
                    load_texel(srgb, &from, corner + from.width + 1))) *
                  0.25F;
        else
            for (uint32_t j = 0; j < rows; j++)
                for (uint32_t i = 0; i < columns; i++)
                    sum +=
                        down[j] * across[i] * load_texel(srgb, &from, corner + j * from.width + i);
        store_texel(srgb, from.format, sum, out);
    }
}

typedef struct halving {
    const scb_srgb *srgb;
    level from;
    uint8_t *out;
} halving;

static scb_status halve_rows(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const halving *job = context;
    size_t row_bytes = half_side(job->from.width) * texel_bytes(job->from.format);
    for (uint64_t y = first; y < end; y++)
        halve_row(job->srgb, job->from, (uint32_t)y, job->out + y * row_bytes);
    return SCB_OK;
}

static level halve(const scb_builder *builder, const level *from, uint8_t *out)
{
    level to = halved(from);
    to.texels = out;
    scb_parallel_for(halve_rows, &(halving){builder->srgb, *from, out}, to.height,
                     SCB_BLOCK_ROWS / to.width + 1, scb_threads_for(builder, texel_count(from)),
                     NULL);
    return to;
}

/* Halves *image until it fits. The caller frees *scratch, which holds the result. */
static scb_status shrink_to_limit(const scb_builder *builder, level *image, uint8_t **scratch,
                                  scb_error *err)
{
    uint32_t limit = builder->options.max_texture_size;
    while (limit && (image->width > limit || image->height > limit)) {
        level next = halved(image);
        uint8_t *texels = scb_allocate(texel_count(&next), texel_bytes(next.format));
        if (!texels)
            return scb_fail_memory(err);
        *image = halve(builder, image, texels);
        free(*scratch);
        *scratch = texels;
    }
    return SCB_OK;
}

static level top_level(const scb_builder *builder, const scb_image *image)
{
    return (level){(const uint8_t *)&builder->tables.texels.items[image->first_word], image->format,
                   image->width, image->height};
}

/* Whether an earlier image has these texels; if so, `record` takes its place in the table. */
static bool share_texels(scb_builder *builder, uint64_t hash, scb_image *record)
{
    uint32_t id = scb_index_find(&builder->images, hash);
    if (id >= SCB_COUNT_OF(builder, IMAGES))
        return false;
    const scb_image *earlier = &builder->tables.images.items[id];
    level old = top_level(builder, earlier), new = top_level(builder, record);
    if (old.format != new.format || old.width != new.width || old.height != new.height ||
        memcmp(old.texels, new.texels, texel_count(&new) * texel_bytes(new.format)) != 0)
        return false;
    builder->tables.texels.count = record->first_word;
    record->first_word = earlier->first_word;
    return true;
}

static scb_status store_levels(scb_builder *builder, level image, scb_image *record, scb_error *err)
{
    scb_rows *table = &builder->tables.of[SCB_TABLE_TEXELS];
    size_t size = texel_bytes(image.format);
    *record = (scb_image){0, image.format, image.width, image.height, 1, 0, table->count};
    uint64_t total = 1;
    for (level next = image; texel_count(&next) > 1; next = halved(&next), record->level_count++)
        total += texel_count(&next);
    uint8_t *out = scb_append(table, total * size / 4, 4);
    if (!out)
        return scb_fail_memory(err);
    uint64_t hash =
        scb_pack_rows(builder, out, (scb_array){image.texels, 0}, texel_count(&image), size);
    hash += (uint64_t)image.width * 4 + image.format;
    if (share_texels(builder, hash, record))
        return SCB_OK;
    while (texel_count(&image) > 1) {
        out += texel_count(&image) * size;
        image = halve(builder, &image, out);
    }
    bool stored = scb_index_store(&builder->images, hash, SCB_COUNT_OF(builder, IMAGES));
    return stored ? SCB_OK : scb_fail_memory(err);
}

static scb_status add_image(scb_builder *builder, const scb_image_input *input, scb_error *err)
{
    if (!input || !input->texels || input->format > SCB_TEXELS_RGBA32F || !input->width ||
        !input->height)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "image \"%s\" needs texels, a size and a known format",
                        input ? scb_name_or_empty(input->name) : "");
    SCB_TRY(SCB_CHECK_SPARE(input, "scb_image_input", err));
    if (input->width > MAX_IMAGE_SIDE || input->height > MAX_IMAGE_SIDE)
        return scb_fail(
            err, SCB_ERR_LIMIT, "image \"%s\" is %u by %u texels; the limit is %u a side",
            scb_name_or_empty(input->name), input->width, input->height, MAX_IMAGE_SIDE);
    if (!builder->srgb)
        builder->srgb = make_srgb_tables();
    if (!builder->srgb)
        return scb_fail_memory(err);
    level image = {input->texels, input->format, input->width, input->height};
    scb_image record;
    uint8_t *scratch = NULL;
    scb_status status = shrink_to_limit(builder, &image, &scratch, err);
    if (status == SCB_OK)
        status = store_levels(builder, image, &record, err);
    free(scratch);
    SCB_TRY(status);
    SCB_TRY(scb_add_name(builder, input->name, &record.name, err));
    return scb_store_row(builder, SCB_TABLE_IMAGES, &record, err);
}

scb_status scb_builder_add_image(scb_builder *builder, const scb_image_input *image,
                                 uint32_t *out_id, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    return scb_end_call(builder, &before, add_image(builder, image, err), SCB_TABLE_IMAGES, out_id);
}

/* From the top level: the smallest one may have rounded a few bright texels away. */
void scb_image_mean(const scb_builder *builder, uint32_t image, double mean[3])
{
    level top = top_level(builder, builder->tables.images.items + image);
    double sum[3] = {0};
    for (uint64_t i = 0; i < texel_count(&top); i++) {
        texel value = load_texel(builder->srgb, &top, i);
        for (int k = 0; k < 3; k++)
            sum[k] += value[k] > 0 && isfinite(value[k]) ? value[k] : 0;
    }
    for (int k = 0; k < 3; k++)
        mean[k] =
            sum[k] / (double)texel_count(&top) / (top.format == SCB_TEXELS_RGBA8_LINEAR ? 255 : 1);
}

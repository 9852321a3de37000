/* Copies an image in: shrinks it to the size limit, chooses its format and makes its mip levels. */
#include "builder/reduce.h"

#include "base/sizes.h"
#include "texels/texels.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* The level in hand, on the way from the largest to the smallest. */
typedef struct chain {
    const scb_builder *builder;
    scb_level level;
    uint32_t given_count; /* Of the caller's levels, from this one on. */
    uint8_t *scratch;     /* Holds the level, unless that is the caller's. */
} chain;

static uint32_t threads_for(const chain *c)
{
    return scb_threads_for(c->builder, scb_texel_count(&c->level));
}

static void adopt(chain *c, scb_level level, uint8_t *texels)
{
    free(c->scratch);
    level.texels = texels;
    *c = (chain){c->builder, level, 0, texels};
}

static scb_status make_plain(chain *c, scb_error *err)
{
    const scb_level *from = &c->level;
    if (scb_is_plain_format(from->format))
        return SCB_OK;
    scb_level plain = {NULL, scb_plain_format(from->format), from->width, from->height};
    uint8_t *texels = scb_allocate(scb_words_of(&plain), 4);
    if (!texels)
        return scb_fail_memory(err);
    scb_status status = scb_decode_texels(from->format, from->width, from->height, from->texels,
                                          texels, threads_for(c), err);
    adopt(c, plain, texels);
    return status;
}

static scb_status go_down(chain *c, scb_error *err)
{
    if (c->given_count > 1) {
        const uint8_t *texels = c->level.texels + 4 * scb_words_of(&c->level);
        c->level = scb_halved(&c->level);
        c->level.texels = texels;
        c->given_count--;
        return SCB_OK;
    }
    SCB_TRY(make_plain(c, err));
    scb_level next = scb_halved(&c->level);
    uint8_t *texels = scb_allocate(scb_words_of(&next), 4);
    if (!texels)
        return scb_fail_memory(err);
    scb_halve(c->builder->srgb, &c->level, texels, threads_for(c));
    adopt(c, next, texels);
    return SCB_OK;
}

static scb_status shrink_to_limit(chain *c, scb_error *err)
{
    uint32_t limit = c->builder->options.max_texture_size;
    while (limit && (c->level.width > limit || c->level.height > limit))
        SCB_TRY(go_down(c, err));
    return SCB_OK;
}

/* A compact format is chosen before shrinking, since the means of halves are no halves. */
static scb_status shrink_and_choose(chain *c, bool may_compact, uint32_t *format, scb_error *err)
{
    uint32_t flags = c->builder->options.flags;
    *format = c->level.format;
    bool compresses = flags & SCB_BUILD_COMPRESS_TEXTURES && !scb_is_block_format(*format);
    if (flags & SCB_BUILD_PLAIN_TEXTURES)
        *format = scb_plain_format(*format);
    else if (scb_is_plain_format(*format) && (may_compact || compresses))
        *format = scb_compact_format(&c->level);
    SCB_TRY(shrink_to_limit(c, err));
    if (compresses || *format != c->level.format)
        SCB_TRY(make_plain(c, err));
    if (compresses)
        *format = scb_block_format(&c->level, *format);
    return SCB_OK;
}

static scb_status write_level(const chain *c, uint32_t format, uint32_t *out, scb_error *err)
{
    const scb_level *level = &c->level;
    if (level->format != format)
        return scb_encode_texels(format, level->width, level->height, level->texels, out,
                                 threads_for(c), err);
    scb_copy_bytes(c->builder, out, level->texels, 4 * scb_words_of(level));
    return SCB_OK;
}

static uint64_t word_count_of(const scb_image *image)
{
    uint64_t total = 0;
    scb_level level = {NULL, image->format, image->width, image->height};
    for (uint32_t i = 0; i < image->level_count; i++, level = scb_halved(&level))
        total += scb_words_of(&level);
    return total;
}

/* The earlier image whose largest level is that of `record`, or NULL. */
static const scb_image *find_twin(const scb_builder *builder, uint64_t hash,
                                  const scb_image *record)
{
    uint32_t id = scb_index_find(&builder->images, hash);
    if (id >= SCB_COUNT_OF(builder, IMAGES))
        return NULL;
    const scb_image *twin = &builder->tables.images.items[id];
    const uint32_t *words = builder->tables.texels.items;
    bool is_equal = twin->format == record->format && twin->width == record->width &&
                    twin->height == record->height &&
                    memcmp(words + twin->first_word, words + record->first_word,
                           scb_level_bytes(twin->format, twin->width, twin->height)) == 0;
    return is_equal ? twin : NULL;
}

static scb_status store_levels(scb_builder *builder, chain *c, scb_image *record, scb_error *err)
{
    scb_rows *table = &builder->tables.of[SCB_TABLE_TEXELS];
    uint64_t old_count = table->count;
    record->width = c->level.width;
    record->height = c->level.height;
    record->level_count = scb_full_level_count(record->width, record->height);
    record->first_word = scb_round_up(old_count, scb_word_alignment(record->format));
    uint64_t padding = record->first_word - old_count;
    uint32_t *out = scb_append(table, padding + word_count_of(record), 4);
    if (!out)
        return scb_fail_memory(err);
    memset(out, 0, 4 * padding);
    out += padding;
    SCB_TRY(write_level(c, record->format, out, err));
    uint64_t hash =
        XXH3_64bits_withSeed(out, scb_level_bytes(record->format, record->width, record->height),
                             (uint64_t)record->format << 32 | record->width);
    const scb_image *twin = find_twin(builder, hash, record);
    if (twin) {
        table->count = old_count;
        record->first_word = twin->first_word;
        return SCB_OK;
    }
    for (uint32_t i = 1; i < record->level_count; i++) {
        out += scb_level_words(record->format, c->level.width, c->level.height);
        SCB_TRY(go_down(c, err));
        SCB_TRY(write_level(c, record->format, out, err));
    }
    bool stored = scb_index_store(&builder->images, hash, SCB_COUNT_OF(builder, IMAGES));
    return stored ? SCB_OK : scb_fail_memory(err);
}

static scb_status check_input(const scb_image_input *input, const scb_image_options *options,
                              scb_error *err)
{
    const char *name = scb_name_or_empty(input->name);
    if (!input->texels || scb_plain_format(input->format) == SCB_NONE || !input->width ||
        !input->height)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "image \"%s\" needs texels, a size and a known format", name);
    SCB_TRY(SCB_CHECK_SPARE(options, "scb_image_options", err));
    if (options->flags & ~(uint32_t)SCB_IMAGE_COMPACT ||
        options->level_count > scb_full_level_count(input->width, input->height))
        return scb_fail(err, SCB_ERR_ARGUMENT, "image \"%s\" has unknown flags or too many levels",
                        name);
    if (input->width > SCB_MAX_IMAGE_SIDE || input->height > SCB_MAX_IMAGE_SIDE)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "image \"%s\" is %u by %u texels; the limit is %d a side", name,
                        input->width, input->height, SCB_MAX_IMAGE_SIDE);
    return SCB_OK;
}

static scb_status add_image(scb_builder *builder, const scb_image_input *given,
                            const scb_image_options *options, scb_error *err)
{
    const scb_image_input input = given ? *given : (scb_image_input){0};
    SCB_TRY(check_input(&input, options, err));
    if (!builder->srgb)
        builder->srgb = scb_make_srgb_tables();
    if (!builder->srgb)
        return scb_fail_memory(err);
    chain c = {builder,
               {input.texels, input.format, input.width, input.height},
               options->level_count,
               NULL};
    bool may_compact = options->flags & SCB_IMAGE_COMPACT;
    scb_image record = {0};
    scb_status status = shrink_and_choose(&c, may_compact, &record.format, err);
    if (status == SCB_OK)
        status = store_levels(builder, &c, &record, err);
    free(c.scratch);
    SCB_TRY(status);
    SCB_TRY(scb_add_name(builder, input.name, &record.name, err));
    return scb_store_row(builder, SCB_TABLE_IMAGES, &record, err);
}

scb_status scb_builder_add_image_with(scb_builder *builder, const scb_image_input *image,
                                      const scb_image_options *options, uint32_t *out_id,
                                      scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_status status = add_image(builder, image, options ? options : &(scb_image_options){0}, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_IMAGES, out_id);
}

scb_status scb_builder_add_image(scb_builder *builder, const scb_image_input *image,
                                 uint32_t *out_id, scb_error *err)
{
    return scb_builder_add_image_with(builder, image, NULL, out_id, err);
}

/* From the top level: the smallest one may have rounded a few bright texels away. */
scb_status scb_image_mean(const scb_tables *tables, uint32_t image, double mean[4], scb_error *err)
{
    const scb_image *row = &tables->images.items[image];
    return scb_mean_texel(row->format, row->width, row->height,
                          tables->texels.items + row->first_word, mean, err);
}

/* Levels of images on the host: their formats, and the steps between them. */
#ifndef SCB_TEXELS_TEXELS_H
#define SCB_TEXELS_TEXELS_H

#include "records/bptc.h"

#include <sceneblob/texels.h>

enum { SCB_MAX_IMAGE_SIDE = 65536, SCB_TEXELS_PER_TASK = 16384 };

typedef struct scb_level {
    const uint8_t *texels;
    uint32_t format;
    uint32_t width;
    uint32_t height;
} scb_level;

static inline uint64_t scb_texel_count(const scb_level *level)
{
    return (uint64_t)level->width * level->height;
}

static inline uint64_t scb_words_of(const scb_level *level)
{
    return scb_level_words(level->format, level->width, level->height);
}

/* The next smaller level, without its texels. */
static inline scb_level scb_halved(const scb_level *level)
{
    return (scb_level){NULL, level->format, level->width > 1 ? level->width / 2 : 1,
                       level->height > 1 ? level->height / 2 : 1};
}

/* Down to 1 x 1. Neither side is 0. */
static inline uint32_t scb_full_level_count(uint32_t width, uint32_t height)
{
    return 32 - (uint32_t)__builtin_clz(width | height);
}

/* Of an image's first word. Kernels read a block through one pointer, so it must lie in one page.
 */
static inline uint32_t scb_word_alignment(uint32_t format)
{
    return scb_is_block_format(format) ? 4 : 1;
}

/* halve.c */

/* Tables of the sRGB curve, to free(). NULL without memory. */
struct scb_srgb *scb_make_srgb_tables(void);
/* Writes the level after a plain one: each texel is the mean of its area, in linear light. */
void scb_halve(const struct scb_srgb *srgb, const scb_level *from, uint8_t *out,
               uint32_t thread_count);

/* choose.c */

/* The smallest format that holds a plain level exactly. */
uint32_t scb_compact_format(const scb_level *plain);
/* The block format that suits a plain level, given the above. If none does, gives `compact`. */
uint32_t scb_block_format(const scb_level *plain, uint32_t compact);

/* convert.c */

/* The 16 texels of a block of a plain level. Those past an edge repeat the edge. */
void scb_gather_block(const scb_level *plain, uint32_t column, uint32_t row, void *out);
void scb_decode_block(uint32_t format, scb_block block, void *out_plain);

/* encode_blocks.c */

scb_block scb_encode_block(uint32_t format, const void *plain);

#endif

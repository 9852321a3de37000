#include "container/filter.h"

#include <sceneblob/format.h>

#include <stdlib.h>
#include <string.h>

/* All but the first store byte 0 of every row, then byte 1, and so on, which puts like with like.
 * Before that, the last two replace each word or byte by its difference from the row above. */
enum { FILTER_NONE = 0, FILTER_PLANES = 1, FILTER_WORD_STEPS = 2, FILTER_BYTE_STEPS = 3 };

/* For texels of three channels, which no row's length fits: planes and steps of bytes, as if rows
 * had 3, 6 or 12 of them. */
enum { FILTER_RGB8 = 4, FILTER_RGB16 = 5, FILTER_RGB32 = 6 };

static size_t period_of(uint32_t filter)
{
    return filter < FILTER_RGB8 ? sizeof(uint32_t) : (size_t)3 << (filter - FILTER_RGB8);
}

/* The filter whose steps are smallest, in a sample of the bytes. */
static uint32_t choose_for_texels(const uint8_t *bytes, size_t size_bytes)
{
    enum { SAMPLE_STRIDE = 61 };
    uint32_t best = FILTER_BYTE_STEPS;
    uint64_t least = UINT64_MAX;
    for (uint32_t filter = FILTER_BYTE_STEPS; filter <= FILTER_RGB32; filter++) {
        uint64_t cost = 0;
        for (size_t i = period_of(FILTER_RGB32); i < size_bytes; i += SAMPLE_STRIDE) {
            uint32_t step = (uint32_t)abs(bytes[i] - bytes[i - period_of(filter)]);
            cost += (uint32_t)(32 - __builtin_clz(2 * step + 1));
        }
        best = cost < least ? filter : best;
        least = cost < least ? cost : least;
    }
    return best;
}

static void apply_byte_steps(size_t period, const uint8_t *bytes, size_t size_bytes, uint8_t *out)
{
    for (size_t plane = 0; plane < period; plane++)
        for (size_t i = plane; i < size_bytes; i += period)
            *out++ = (uint8_t)(bytes[i] - (i < period ? 0 : bytes[i - period]));
}

static void undo_byte_steps(size_t period, const uint8_t *steps, size_t size_bytes, uint8_t *out)
{
    for (size_t plane = 0; plane < period; plane++) {
        uint8_t value = 0;
#pragma GCC unroll 8
        for (size_t i = plane; i < size_bytes; i += period)
            out[i] = value += *steps++;
    }
}

uint32_t scb_choose_filter(uint32_t table, const uint8_t *bytes, size_t size_bytes, bool may_be_new)
{
    if (scb_table_stride(table) < sizeof(uint32_t))
        return FILTER_NONE;
    if (table == SCB_TABLE_TEXELS)
        return may_be_new ? choose_for_texels(bytes, size_bytes) : FILTER_BYTE_STEPS;
    /* Each node has its own grid, so its planes say nothing about the next one's. */
    return table == SCB_TABLE_BVH_NODES ? FILTER_PLANES : FILTER_WORD_STEPS;
}

bool scb_filter_fits(uint32_t filter, uint32_t stride_bytes)
{
    return filter == FILTER_NONE ||
           (filter <= FILTER_RGB32 && stride_bytes % sizeof(uint32_t) == 0);
}

#define HIGH_BITS 0x80808080U

static inline uint32_t encode(uint32_t filter, uint32_t word, uint32_t above)
{
    uint32_t step = word - above;
    if (filter == FILTER_WORD_STEPS) /* Zigzag: small steps of either sign have zero high bytes. */
        return (step << 1) ^ (0 - (step >> 31));
    if (filter == FILTER_BYTE_STEPS) /* Four subtractions, with no borrow between them. */
        return ((word | HIGH_BITS) - (above & ~HIGH_BITS)) ^ (~(word ^ above) & HIGH_BITS);
    return word;
}

static inline uint32_t decode(uint32_t filter, uint32_t code, uint32_t above)
{
    if (filter == FILTER_WORD_STEPS)
        return above + ((code >> 1) ^ (0 - (code & 1)));
    if (filter == FILTER_BYTE_STEPS)
        return ((code & ~HIGH_BITS) + (above & ~HIGH_BITS)) ^ ((code ^ above) & HIGH_BITS);
    return code;
}

void scb_apply_filter(uint32_t filter, const uint8_t *rows, uint32_t row_count,
                      uint32_t stride_bytes, uint8_t *out)
{
    if (filter == FILTER_NONE) {
        memcpy(out, rows, (size_t)row_count * stride_bytes);
        return;
    }
    if (filter >= FILTER_RGB8) {
        apply_byte_steps(period_of(filter), rows, (size_t)row_count * stride_bytes, out);
        return;
    }
    for (size_t column = 0; column < stride_bytes; column += sizeof(uint32_t)) {
        uint8_t *planes = out + column * row_count;
        uint32_t above = 0;
        for (size_t row = 0; row < row_count; row++) {
            uint32_t word;
            memcpy(&word, rows + row * stride_bytes + column, sizeof word);
            uint32_t code = encode(filter, word, above);
#pragma GCC unroll 4
            for (size_t byte = 0; byte < sizeof code; byte++)
                planes[byte * row_count + row] = (uint8_t)(code >> (8 * byte));
            above = word;
        }
    }
}

enum { BLOCK_ROWS = 64 };

/* One column of up to BLOCK_ROWS rows. `above` is the word before the first. Inlined with constant
 * `filter` and `count`, the first two loops run on vectors, and the last is an addition a word. */
static inline __attribute__((always_inline)) void undo_block(uint32_t filter, const uint8_t *planes,
                                                             size_t plane_bytes, size_t count,
                                                             uint32_t above, uint8_t *out,
                                                             size_t stride_bytes)
{
    uint32_t codes[BLOCK_ROWS];
    for (size_t row = 0; row < count; row++)
#pragma GCC unroll 4
        for (size_t byte = 0; byte < sizeof *codes; byte++)
            ((uint8_t *)codes)[row * sizeof *codes + byte] = planes[byte * plane_bytes + row];
    for (size_t row = 0; filter == FILTER_WORD_STEPS && row < count; row++)
        codes[row] = decode(filter, codes[row], 0);
#pragma GCC unroll 8
    for (size_t row = 0; row < count; row++) {
        above =
            filter == FILTER_WORD_STEPS ? above + codes[row] : decode(filter, codes[row], above);
        memcpy(out + row * stride_bytes, &above, sizeof above);
    }
}

/* Strided stores would wait for each line. So each column prefetches its share of a later block. */
static void prefetch_share(uint8_t *block, size_t column)
{
    for (size_t at = column * BLOCK_ROWS; at < (column + sizeof(uint32_t)) * BLOCK_ROWS; at += 64)
        __builtin_prefetch(block + at, 1);
}

void scb_undo_filter(uint32_t filter, const uint8_t *filtered, uint32_t row_count,
                     uint32_t stride_bytes, uint8_t *out)
{
    if (filter == FILTER_NONE) {
        memcpy(out, filtered, (size_t)row_count * stride_bytes);
        return;
    }
    if (filter >= FILTER_RGB8) {
        undo_byte_steps(period_of(filter), filtered, (size_t)row_count * stride_bytes, out);
        return;
    }
    for (size_t row = 0; row < row_count; row += BLOCK_ROWS)
        for (size_t column = 0; column < stride_bytes; column += sizeof(uint32_t)) {
            const uint8_t *planes = filtered + column * row_count + row;
            uint8_t *to = out + row * stride_bytes + column;
            uint32_t above = 0;
            if (row_count - row >= 3 * BLOCK_ROWS)
                prefetch_share(out + (row + 2 * BLOCK_ROWS) * stride_bytes, column);
            if (row > 0)
                memcpy(&above, to - stride_bytes, sizeof above);
            if (row_count - row < BLOCK_ROWS)
                undo_block(filter, planes, row_count, row_count - row, above, to, stride_bytes);
            else if (filter == FILTER_WORD_STEPS)
                undo_block(FILTER_WORD_STEPS, planes, row_count, BLOCK_ROWS, above, to,
                           stride_bytes);
            else if (filter == FILTER_BYTE_STEPS)
                undo_block(FILTER_BYTE_STEPS, planes, row_count, BLOCK_ROWS, above, to,
                           stride_bytes);
            else
                undo_block(FILTER_PLANES, planes, row_count, BLOCK_ROWS, above, to, stride_bytes);
        }
}

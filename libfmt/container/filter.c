#include "container/filter.h"

#include <sceneblob/format.h>

#include <string.h>

/* All but the first store byte 0 of every row, then byte 1, and so on, which puts like with like.
 * Before that, the last two replace each word or byte by its difference from the row above. */
enum { FILTER_NONE = 0, FILTER_PLANES = 1, FILTER_WORD_STEPS = 2, FILTER_BYTE_STEPS = 3 };

uint32_t scb_choose_filter(uint32_t table)
{
    if (scb_table_stride(table) < sizeof(uint32_t))
        return FILTER_NONE;
    if (table == SCB_TABLE_TEXELS)
        return FILTER_BYTE_STEPS;
    /* Each node has its own grid, so its planes say nothing about the next one's. */
    return table == SCB_TABLE_BVH_NODES ? FILTER_PLANES : FILTER_WORD_STEPS;
}

bool scb_filter_fits(uint32_t filter, uint32_t stride_bytes)
{
    return filter == FILTER_NONE ||
           (filter <= FILTER_BYTE_STEPS && stride_bytes % sizeof(uint32_t) == 0);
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

void scb_undo_filter(uint32_t filter, const uint8_t *filtered, uint32_t row_count,
                     uint32_t stride_bytes, uint8_t *out)
{
    if (filter == FILTER_NONE) {
        memcpy(out, filtered, (size_t)row_count * stride_bytes);
        return;
    }
    for (size_t column = 0; column < stride_bytes; column += sizeof(uint32_t)) {
        const uint8_t *planes = filtered + column * row_count;
        uint32_t word = 0;
        for (size_t row = 0; row < row_count; row++) {
            uint32_t code = 0;
#pragma GCC unroll 4
            for (size_t byte = 0; byte < sizeof code; byte++)
                code |= (uint32_t)planes[byte * row_count + row] << (8 * byte);
            word = decode(filter, code, word);
            memcpy(out + row * stride_bytes + column, &word, sizeof word);
        }
    }
}

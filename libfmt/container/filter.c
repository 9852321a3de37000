#include "container/filter.h"

#include <sceneblob/format.h>

#include <string.h>

enum { FILTER_NONE = 0, FILTER_PLANES = 1 };

uint32_t scb_choose_filter(uint32_t table)
{
    return scb_table_stride(table) > 1 ? FILTER_PLANES : FILTER_NONE;
}

bool scb_filter_fits(uint32_t filter, uint32_t stride_bytes)
{
    return filter == FILTER_NONE || (filter == FILTER_PLANES && stride_bytes % 4 == 0);
}

void scb_apply_filter(uint32_t filter, const uint8_t *rows, uint32_t row_count,
                      uint32_t stride_bytes, uint8_t *out)
{
    if (filter == FILTER_NONE) {
        memcpy(out, rows, (size_t)row_count * stride_bytes);
        return;
    }
    for (size_t byte = 0; byte < stride_bytes; byte++)
        for (size_t row = 0; row < row_count; row++)
            out[byte * row_count + row] = rows[row * stride_bytes + byte];
}

void scb_undo_filter(uint32_t filter, const uint8_t *filtered, uint32_t row_count,
                     uint32_t stride_bytes, uint8_t *out)
{
    if (filter == FILTER_NONE) {
        memcpy(out, filtered, (size_t)row_count * stride_bytes);
        return;
    }
    for (size_t byte = 0; byte < stride_bytes; byte++)
        for (size_t row = 0; row < row_count; row++)
            out[row * stride_bytes + byte] = filtered[byte * row_count + row];
}

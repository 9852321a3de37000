/* Reversible rearrangements that make rows deflate better (spec/container.md). */
#ifndef SCB_CONTAINER_FILTER_H
#define SCB_CONTAINER_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Unless `may_be_new`, it is one that version 1.0 knows. */
uint32_t scb_choose_filter(uint32_t table, const uint8_t *bytes, size_t size_bytes,
                           bool may_be_new);
/* Whether the filter is known, and defined for such rows. */
bool scb_filter_fits(uint32_t filter, uint32_t stride_bytes);

void scb_apply_filter(uint32_t filter, const uint8_t *rows, uint32_t row_count,
                      uint32_t stride_bytes, uint8_t *out);
void scb_undo_filter(uint32_t filter, const uint8_t *filtered, uint32_t row_count,
                     uint32_t stride_bytes, uint8_t *out);

#endif

/* Chunks as a compressed file stores them: filtered, then deflated. */
#ifndef SCB_CONTAINER_COMPRESS_H
#define SCB_CONTAINER_COMPRESS_H

#include "container/layout.h"

enum { SCB_MAX_PACKED_BYTES = 2 << 20 };

/* Fills all of `packed` but its offset, and gives stored bytes for the caller to free. With
 * `is_mild` the chunk shrinks at most eightfold. */
scb_status scb_deflate_chunk(const scb_chunk *chunk, const uint8_t *bytes, uint32_t file_flags,
                             bool is_mild, scb_packed_chunk *packed, uint8_t **stored,
                             scb_error *err);

/* The filter must fit the chunk. */
scb_status scb_inflate_chunk(const scb_chunk *chunk, const scb_packed_chunk *packed,
                             const uint8_t *stored, uint8_t *out, scb_error *err);

#endif

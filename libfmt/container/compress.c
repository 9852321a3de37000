#include "container/compress.h"

#include "base/error.h"
#include "base/sizes.h"
#include "container/filter.h"

#include <stdlib.h>
#include <string.h>

/* libdeflate inflates faster. zlib deflates, since it has a mode without matches. */
#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

enum { LEVEL = 4, RAW_WINDOW_BITS = -15, MEMORY_LEVEL = 8, MIN_PIECE_BYTES = 4096 };
static const double MAX_DEFLATED_SHARE = 0.55;

/* Writes deflate's blocks without compression (RFC 1951, 3.2.4), and returns their end. */
static uint8_t *put_stored_blocks(const uint8_t *bytes, uint32_t size_bytes, uint8_t *out)
{
    while (size_bytes > 0) {
        uint16_t length = (uint16_t)scb_smaller(size_bytes, UINT16_MAX);
        const uint16_t lengths[] = {length, (uint16_t)~length};
        *out++ = 0;
        memcpy(out, lengths, sizeof lengths);
        memcpy(out + sizeof lengths, bytes, length);
        out += sizeof lengths + length;
        bytes += length;
        size_bytes -= length;
    }
    return out;
}

/* Returns the stored size, or 0 if memory runs out. Inflating takes longest over what shrinks
 * least, such as the low bytes of numbers. So a piece that hardly shrinks is stored as it is. */
static uint32_t deflate_all(const uint8_t *bytes, uint32_t size_bytes, uint32_t piece_bytes,
                            bool is_mild, uint8_t *out)
{
    z_stream stream = {0};
    if (deflateInit2(&stream, LEVEL, Z_DEFLATED, RAW_WINDOW_BITS, MEMORY_LEVEL,
                     is_mild ? Z_HUFFMAN_ONLY : Z_DEFAULT_STRATEGY) != Z_OK)
        return 0;
    stream.next_out = out;
    for (uint32_t done = 0; done < size_bytes; done += piece_bytes) {
        uint32_t length = (uint32_t)scb_smaller(size_bytes - done, piece_bytes);
        uint8_t *start = stream.next_out;
        stream.next_in = bytes + done;
        stream.avail_in = length;
        stream.avail_out = SCB_MAX_PACKED_BYTES - (uint32_t)(start - out);
        deflate(&stream, Z_SYNC_FLUSH); /* Ends on a whole byte. */
        if ((double)(stream.next_out - start) > MAX_DEFLATED_SHARE * length)
            stream.next_out = put_stored_blocks(bytes + done, length, start);
    }
    stream.avail_out = SCB_MAX_PACKED_BYTES - (uint32_t)(stream.next_out - out);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return (uint32_t)(stream.next_out - out);
}

scb_status scb_deflate_chunk(const scb_chunk *chunk, const uint8_t *bytes, uint32_t file_flags,
                             bool is_mild, scb_packed_chunk *packed, uint8_t **stored,
                             scb_error *err)
{
    uint32_t size_bytes = chunk->row_count * chunk->stride_bytes;
    uint8_t *filtered = malloc((size_t)size_bytes + SCB_MAX_PACKED_BYTES);
    if (!filtered)
        return scb_fail_memory(err);
    uint8_t *deflated = filtered + size_bytes;
    packed->filter =
        scb_choose_filter(chunk->table, bytes, size_bytes, file_flags & SCB_FILE_NEW_VALUES);
    scb_apply_filter(packed->filter, bytes, chunk->row_count, chunk->stride_bytes, filtered);
    /* A filter leaves a plane of `row_count` bytes for each byte of a row. */
    bool has_planes =
        chunk->stride_bytes >= sizeof(uint32_t) && chunk->row_count >= MIN_PIECE_BYTES;
    uint32_t piece_bytes = has_planes ? chunk->row_count : size_bytes;
    packed->size_bytes = deflate_all(filtered, size_bytes, piece_bytes, is_mild, deflated);
    packed->checksum = scb_checksum(deflated, packed->size_bytes);
    *stored = packed->size_bytes ? malloc(packed->size_bytes) : NULL;
    if (*stored)
        memcpy(*stored, deflated, packed->size_bytes);
    free(filtered);
    return *stored ? SCB_OK : scb_fail_memory(err);
}

static scb_status inflate_all(const scb_packed_chunk *packed, const uint8_t *stored, uint8_t *out,
                              uint32_t size_bytes, scb_error *err)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return scb_fail_memory(err);
    size_t used_bytes = 0;
    enum libdeflate_result result = libdeflate_deflate_decompress_ex(
        decompressor, stored, packed->size_bytes, out, size_bytes, &used_bytes, NULL);
    libdeflate_free_decompressor(decompressor);
    if (result != LIBDEFLATE_SUCCESS || used_bytes != packed->size_bytes)
        return scb_fail_rule(err, "ZIP-3", packed->offset,
                             "the stored bytes are not one deflate stream of %u bytes", size_bytes);
    return SCB_OK;
}

scb_status scb_inflate_chunk(const scb_chunk *chunk, const scb_packed_chunk *packed,
                             const uint8_t *stored, uint8_t *out, scb_error *err)
{
    uint32_t size_bytes = chunk->row_count * chunk->stride_bytes;
    uint8_t *filtered = malloc(size_bytes);
    if (!filtered)
        return scb_fail_memory(err);
    scb_status status = inflate_all(packed, stored, filtered, size_bytes, err);
    if (status == SCB_OK) {
        scb_undo_filter(packed->filter, filtered, chunk->row_count, chunk->stride_bytes, out);
        memset(out + size_bytes, 0, chunk->size_bytes - size_bytes);
    }
    free(filtered);
    return status;
}

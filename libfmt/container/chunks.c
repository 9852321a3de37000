#include "base/error.h"
#include "container/compress.h"
#include "container/container.h"
#include "container/filter.h"
#include "container/head.h"

#include <inttypes.h>

scb_chunk scb_find_chunk(const scb_container *container, uint32_t number)
{
    uint32_t index = container->header->section_count - 1;
    while (container->sections[index].first_chunk > number)
        index--;
    const scb_located_section *located = &container->sections[index];
    const scb_section *section = &scb_head_sections(container->header)[index];
    uint32_t full_rows = scb_rows_per_chunk(section);
    uint64_t first_row = (uint64_t)(number - located->first_chunk) * full_rows;
    uint64_t skipped_bytes = first_row * section->stride_bytes;
    bool is_last = section->row_count - first_row <= full_rows;
    return (scb_chunk){.number = number,
                       .section = index,
                       .table = located->table,
                       .stride_bytes = section->stride_bytes,
                       .row_count =
                           (uint32_t)scb_smaller(section->row_count - first_row, full_rows),
                       .first_row = first_row,
                       .offset = section->offset + skipped_bytes,
                       .size_bytes = is_last ? located->padded_bytes - skipped_bytes
                                             : (uint64_t)full_rows * section->stride_bytes};
}

static const char *section_name(const scb_chunk *chunk)
{
    return chunk->table == SCB_NONE ? "an unknown section" : scb_table_name(chunk->table);
}

static scb_status unpack(const scb_container *container, const scb_chunk *chunk,
                         const scb_packed_chunk *packed, uint8_t *stored, void *buffer,
                         scb_error *err)
{
    SCB_TRY(scb_read_source(container, packed->offset, stored, packed->size_bytes, err));
    if (!container->is_trusted && scb_checksum(stored, packed->size_bytes) != packed->checksum)
        return scb_fail_rule(err, "ZIP-2", packed->offset,
                             "%u compressed bytes of %s are damaged: their checksum does not match",
                             packed->size_bytes, section_name(chunk));
    if (!scb_filter_fits(packed->filter, chunk->stride_bytes)) {
        scb_fail_rule(err, "ZIP-4", packed->offset, "filter %u is not defined for rows of %u bytes",
                      packed->filter, chunk->stride_bytes);
        return scb_excuse_if_newer(container->header->minor, err);
    }
    return scb_inflate_chunk(chunk, packed, stored, buffer, err);
}

scb_status scb_fetch_chunk(const scb_container *container, const scb_chunk *chunk, void *buffer,
                           scb_error *err)
{
    if (!(container->header->flags & SCB_FILE_COMPRESSED))
        return scb_read_source(container, chunk->offset, buffer, chunk->size_bytes, err);
    const scb_packed_chunk *packed = &scb_head_packed_chunks(container->header)[chunk->number];
    uint8_t *stored = scb_allocate(packed->size_bytes, 1);
    if (!stored)
        return scb_fail_memory(err);
    scb_status status = unpack(container, chunk, packed, stored, buffer, err);
    free(stored);
    return status;
}

scb_status scb_check_chunk(const scb_container *container, const scb_chunk *chunk,
                           const uint8_t *bytes, scb_error *err)
{
    uint64_t checksum = scb_head_checksums(container->header)[chunk->number];
    if (scb_checksum(bytes, chunk->size_bytes) != checksum)
        return scb_fail_rule(err, "CHK-2", chunk->offset,
                             "%" PRIu64 " bytes of %s are damaged: their checksum does not match",
                             chunk->size_bytes, section_name(chunk));
    for (size_t i = (size_t)chunk->row_count * chunk->stride_bytes; i < chunk->size_bytes; i++)
        if (bytes[i])
            return scb_fail_rule(err, "CHK-3", chunk->offset + i,
                                 "the padding after %s is not zero", section_name(chunk));
    return SCB_OK;
}

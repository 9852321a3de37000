#include "container/layout.h"

#include <xxhash.h>
#ifdef SCB_HAVE_XXH_DISPATCH
/* Redirects XXH3_64bits to the widest vectors that the processor has. */
#include <xxh_x86dispatch.h>
#endif

#if XXH_VERSION_NUMBER < 800
#error "xxHash 0.8.0 or later is needed: XXH3 gave other checksums before."
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "A file's records are used in place, so the host must be little-endian."
#endif

uint32_t scb_section_alignment(uint32_t type)
{
    return type == SCB_TABLE_USER_DATA ? SCB_USER_ALIGNMENT : SCB_SECTION_ALIGNMENT;
}

uint32_t scb_rows_per_chunk(const scb_section *section)
{
    return SCB_CHUNK_ROW_BYTES / section->stride_bytes;
}

uint64_t scb_section_chunk_count(const scb_section *section)
{
    return (section->row_count - 1) / scb_rows_per_chunk(section) + 1;
}

uint64_t scb_image_head_bytes(const scb_file_header *header)
{
    return scb_round_up(sizeof *header + header->section_count * (uint64_t)sizeof(scb_section) +
                            header->chunk_count * (uint64_t)sizeof(uint64_t),
                        SCB_SECTION_ALIGNMENT);
}

uint64_t scb_file_head_bytes(const scb_file_header *header)
{
    uint64_t packed_count = header->flags & SCB_FILE_COMPRESSED ? header->chunk_count : 0;
    return scb_image_head_bytes(header) + packed_count * sizeof(scb_packed_chunk);
}

uint64_t scb_checksum(const void *bytes, size_t size_bytes)
{
    return XXH3_64bits(bytes, size_bytes);
}

uint64_t scb_head_checksum(const scb_file_header *header)
{
    size_t skipped_bytes = offsetof(scb_file_header, major);
    return scb_checksum((const char *)header + skipped_bytes,
                        (size_t)scb_file_head_bytes(header) - skipped_bytes);
}

uint64_t scb_default_max_heap_bytes(uint64_t file_bytes)
{
    return ((uint64_t)256 << 20) + 64 * file_bytes;
}

/* The arithmetic of the file format (spec/container.md). */
#ifndef SCB_CONTAINER_LAYOUT_H
#define SCB_CONTAINER_LAYOUT_H

#include "base/sizes.h"
#include "container/tables.h"

enum {
    SCB_CHUNK_ROW_BYTES = 1 << 20,
    SCB_PAGE_BYTES = 4096,
    SCB_SECTION_ALIGNMENT = 64,
    SCB_MAX_SECTIONS = 256
};

/* Where a compressed file keeps a chunk. */
typedef struct scb_packed_chunk {
    uint64_t checksum; /* Of the stored bytes. */
    uint64_t offset;
    uint32_t size_bytes;
    uint32_t filter;
} scb_packed_chunk;
SCB_RECORD_SIZE(scb_packed_chunk, 24);

/* Rows of one section, and for its last chunk the padding after them. */
typedef struct scb_chunk {
    uint32_t number;
    uint32_t section;
    uint32_t table; /* SCB_NONE: the section is unknown. */
    uint32_t stride_bytes;
    uint32_t row_count;
    uint64_t first_row;
    uint64_t offset; /* In the image. */
    uint64_t size_bytes;
} scb_chunk;

/* What the offset of a section of this type must be a multiple of. */
uint32_t scb_section_alignment(uint32_t type);

/* The rows in each chunk of a section but its last. */
uint32_t scb_rows_per_chunk(const scb_section *section);
uint64_t scb_section_chunk_count(const scb_section *section);

/* The header, the sections and the checksums, padded: the head of a plain file. */
uint64_t scb_image_head_bytes(const scb_file_header *header);
/* The same, and for a compressed file its packed chunks. */
uint64_t scb_file_head_bytes(const scb_file_header *header);

/* The parts of the head that follows `header` in memory. */
static inline scb_section *scb_head_sections(const scb_file_header *header)
{
    return (scb_section *)(header + 1);
}

static inline uint64_t *scb_head_checksums(const scb_file_header *header)
{
    return (uint64_t *)(scb_head_sections(header) + header->section_count);
}

static inline scb_packed_chunk *scb_head_packed_chunks(const scb_file_header *header)
{
    return (scb_packed_chunk *)((const char *)header + scb_image_head_bytes(header));
}

uint64_t scb_checksum(const void *bytes, size_t size_bytes);
/* What header->checksum must be; the rest of the head follows `header` in memory. */
uint64_t scb_head_checksum(const scb_file_header *header);

/* The most that a compressed file of this size may inflate to by default. */
uint64_t scb_default_max_heap_bytes(uint64_t file_bytes);

/* One thread for so little work that waking others would cost more. */
static inline uint32_t scb_threads_for_bytes(uint32_t thread_count, uint64_t size_bytes)
{
    return size_bytes < 2 << 20 ? 1 : thread_count;
}

#endif

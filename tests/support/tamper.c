#include "support/tamper.h"

#include "container/layout.h"
#include "support/draw.h"

#include <string.h>

/* NULL unless all of the head is there. */
static scb_file_header *whole_head(uint8_t *bytes, size_t size_bytes)
{
    scb_file_header *header = (scb_file_header *)bytes;
    bool is_whole = size_bytes >= sizeof *header && scb_file_head_bytes(header) <= size_bytes;
    return is_whole ? header : NULL;
}

static void reseal_plain(scb_file_header *header)
{
    const scb_section *sections = scb_head_sections(header);
    uint32_t chunk = 0;
    for (uint32_t i = 0; i < header->section_count; i++) {
        const scb_section *section = &sections[i];
        uint64_t end = i + 1 < header->section_count ? section[1].offset : header->file_bytes;
        if (section->stride_bytes - 1 >= SCB_CHUNK_ROW_BYTES || end > header->file_bytes)
            return;
        uint64_t full_bytes = (uint64_t)scb_rows_per_chunk(section) * section->stride_bytes;
        uint64_t left = scb_section_chunk_count(section);
        for (uint64_t at = section->offset; left-- && at < end && chunk < header->chunk_count;
             at += full_bytes)
            scb_head_checksums(header)[chunk++] = scb_checksum(
                (uint8_t *)header + at, left && full_bytes < end - at ? full_bytes : end - at);
    }
}

static void reseal_compressed(scb_file_header *header)
{
    for (uint32_t i = 0; i < header->chunk_count; i++) {
        scb_packed_chunk *packed = &scb_head_packed_chunks(header)[i];
        if (packed->offset <= header->file_bytes &&
            packed->size_bytes <= header->file_bytes - packed->offset)
            packed->checksum = scb_checksum((uint8_t *)header + packed->offset, packed->size_bytes);
    }
}

void tamper_reseal(uint8_t *bytes, size_t size_bytes)
{
    scb_file_header *header = whole_head(bytes, size_bytes);
    if (!header)
        return;
    header->file_bytes = size_bytes;
    (header->flags & SCB_FILE_COMPRESSED ? reseal_compressed : reseal_plain)(header);
    header->checksum = scb_head_checksum(header);
}

static uint32_t changed_word(uint32_t word, uint64_t *seed)
{
    /* Among them the floats infinity, NaN, the largest, the most negative and -0. */
    static const uint32_t extremes[] = {
        0, 1, SCB_NONE, SCB_NONE - 1, 0x7f800000, 0x7fc00000, 0x7f7fffff, 0xff7fffff, 0x80000000};
    switch (draw_below(seed, 4)) {
    case 0:
        return extremes[draw_below(seed, sizeof extremes / sizeof *extremes)];
    case 1:
        return word ^ 1U << draw_below(seed, 32);
    case 2:
        return draw_below(seed, 16);
    default:
        return word + draw_below(seed, 5) - 2;
    }
}

void tamper_mutate(uint8_t *bytes, size_t size_bytes, uint64_t seed)
{
    scb_file_header *header = whole_head(bytes, size_bytes);
    if (!header || header->section_count == 0)
        return;
    scb_section *section = &scb_head_sections(header)[draw_below(&seed, header->section_count)];
    size_t stride = section->stride_bytes;
    if (section->offset > size_bytes || section->size_bytes > size_bytes - section->offset ||
        section->size_bytes < sizeof(uint32_t) || stride == 0 || stride > section->size_bytes)
        return;
    uint8_t *rows = bytes + section->offset;
    uint64_t row_count = section->size_bytes / stride;
    uint32_t choice = draw_below(&seed, 16);
    if (choice == 0) {
        *section = (scb_section){section->type,
                                 section->flags,
                                 section->offset,
                                 (row_count - 1) * stride,
                                 row_count - 1,
                                 (uint32_t)stride,
                                 0};
        memset(rows + (row_count - 1) * stride, 0, stride);
    } else if (choice <= 2) {
        uint8_t *to = rows + draw_below(&seed, row_count) * stride;
        memmove(to, rows + draw_below(&seed, row_count) * stride, stride);
    } else {
        uint32_t word;
        uint8_t *at = rows + draw_below(&seed, section->size_bytes / sizeof word) * sizeof word;
        memcpy(&word, at, sizeof word);
        word = changed_word(word, &seed);
        memcpy(at, &word, sizeof word);
    }
}

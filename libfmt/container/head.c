#include "container/head.h"

#include "base/error.h"
#include "container/compress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define HEADER_FIELD(field) offsetof(scb_file_header, field)

/* Turns the broken rule in `err` into a file that may be valid, but not for this version. */
static scb_status as_unsupported(scb_error *err)
{
    if (err)
        err->status = SCB_ERR_UNSUPPORTED;
    return SCB_ERR_UNSUPPORTED;
}

scb_status scb_excuse_if_newer(uint32_t minor, scb_error *err)
{
    if (minor <= SCB_FORMAT_MINOR)
        return SCB_ERR_INVALID;
    if (err) {
        size_t length = strlen(err->message);
        snprintf(err->message + length, sizeof err->message - length,
                 ": this file, of format %u.%u, needs a newer library", SCB_FORMAT_MAJOR, minor);
    }
    return as_unsupported(err);
}

static scb_status check_magic(const scb_file_header *header, uint64_t source_bytes, scb_error *err)
{
    if (source_bytes == 0)
        return scb_fail_rule(err, "HDR-1", 0, "the file is empty");
    size_t present = source_bytes < sizeof header->magic ? source_bytes : sizeof header->magic;
    if (memcmp(header->magic, SCB_MAGIC, present) != 0)
        return scb_fail_rule(err, "HDR-1", 0, "%s",
                             memcmp(header->magic + 1, &SCB_MAGIC[1], 3) == 0
                                 ? "the magic is damaged, as by a transfer in text mode"
                                 : "not a sceneblob file (`sceneblob convert` makes one)");
    if (source_bytes < sizeof *header)
        return scb_fail_rule(err, "HDR-1", source_bytes, "the file is cut short inside its header");
    return SCB_OK;
}

scb_status scb_check_header(const scb_file_header *header, uint64_t source_bytes, scb_error *err)
{
    SCB_TRY(check_magic(header, source_bytes, err));
    if (header->major != SCB_FORMAT_MAJOR) {
        scb_fail_rule(err, "HDR-2", HEADER_FIELD(major), "format %u.%u %s; this one reads %u.x",
                      header->major, header->minor,
                      header->major > SCB_FORMAT_MAJOR ? "needs a newer library"
                                                       : "is known to no library",
                      SCB_FORMAT_MAJOR);
        return as_unsupported(err);
    }
    uint32_t known_flags = SCB_FILE_COMPRESSED | (header->minor > 0 ? SCB_FILE_NEW_VALUES : 0);
    if (header->flags & ~known_flags) {
        scb_fail_rule(err, "HDR-3", HEADER_FIELD(flags), "flags 0x%x need a newer library",
                      header->flags);
        return as_unsupported(err);
    }
    if (header->file_bytes != source_bytes)
        return scb_fail_rule(err, "HDR-4", HEADER_FIELD(file_bytes),
                             "the file %s: it has %" PRIu64 " bytes and its header says %" PRIu64,
                             source_bytes < header->file_bytes ? "is cut short" : "is too long",
                             source_bytes, header->file_bytes);
    if (header->section_count > SCB_MAX_SECTIONS || scb_file_head_bytes(header) > source_bytes ||
        header->chunk_count >
            header->section_count + header->image_bytes / (SCB_CHUNK_ROW_BYTES / 2))
        return scb_fail_rule(err, "HDR-5", HEADER_FIELD(section_count),
                             "%u sections and %u chunks are too many for the file",
                             header->section_count, header->chunk_count);
    return SCB_OK;
}

uint32_t scb_section_table(const scb_file_header *header, const scb_section *section)
{
    bool is_foreign = scb_table_is(section->type, SCB_BVH) && header->bvh_layout != SCB_BVH_LAYOUT;
    return section->type < SCB_TABLE_COUNT && !is_foreign ? section->type : SCB_NONE;
}

static uint64_t offset_in_head(const scb_file_header *header, const void *field)
{
    return (uint64_t)((const char *)field - (const char *)header);
}

static scb_status check_section_kind(const scb_file_header *header, const scb_section *section,
                                     scb_error *err)
{
    uint64_t at = offset_in_head(header, section);
    for (const scb_section *other = scb_head_sections(header); other < section; other++)
        if (other->type == section->type)
            return scb_fail_rule(err, "SEC-3", at, "two sections have type %u", section->type);
    uint32_t table = scb_section_table(header, section);
    if (table == SCB_NONE && section->flags & SCB_SECTION_REQUIRED) {
        scb_fail_rule(err, "SEC-5", at, "required section type %u needs %s", section->type,
                      section->type >= SCB_FIRST_PRIVATE_SECTION ? "the program that added it"
                                                                 : "a newer library");
        return as_unsupported(err);
    }
    if (table != SCB_NONE && (section->stride_bytes != scb_table_stride(table) ||
                              (section->row_count >= SCB_NONE && !scb_table_is(table, SCB_WIDE))))
        return scb_fail_rule(err, "SEC-4", at, "%s cannot have %" PRIu64 " rows of %u bytes",
                             scb_table_name(table), section->row_count, section->stride_bytes);
    return SCB_OK;
}

/* `earliest` is where the one before ends. */
static scb_status check_section_extent(const scb_file_header *header, const scb_section *section,
                                       uint64_t earliest, scb_error *err)
{
    uint64_t at = offset_in_head(header, section);
    uint64_t product;
    if (section->stride_bytes == 0 || section->stride_bytes > SCB_CHUNK_ROW_BYTES ||
        section->row_count == 0 ||
        __builtin_mul_overflow(section->row_count, section->stride_bytes, &product) ||
        product != section->size_bytes)
        return scb_fail_rule(err, "SEC-1", at,
                             "a section of %" PRIu64 " bytes cannot hold %" PRIu64 " rows of %u",
                             section->size_bytes, section->row_count, section->stride_bytes);
    uint64_t max_gap = section == scb_head_sections(header) ? 0 : SCB_PAGE_BYTES - 1;
    /* Subtract, because offset + size can wrap. */
    if (section->offset % scb_section_alignment(section->type) != 0 || section->offset < earliest ||
        section->offset - earliest > max_gap || section->offset > header->image_bytes ||
        section->size_bytes > header->image_bytes - section->offset)
        return scb_fail_rule(err, "SEC-2", at,
                             "%" PRIu64 " bytes at offset %" PRIu64
                             " are misaligned, do not follow byte %" PRIu64
                             " or overrun the %" PRIu64 "-byte image",
                             section->size_bytes, section->offset, earliest, header->image_bytes);
    return SCB_OK;
}

static scb_status check_sections(const scb_file_header *header, scb_error *err)
{
    uint64_t end = scb_image_head_bytes(header);
    uint64_t chunk_count = 0;
    for (uint32_t i = 0; i < header->section_count; i++) {
        const scb_section *section = &scb_head_sections(header)[i];
        SCB_TRY(check_section_extent(header, section, end, err));
        SCB_TRY(check_section_kind(header, section, err));
        end = section->offset + section->size_bytes;
        chunk_count += scb_section_chunk_count(section);
    }
    if (header->image_bytes % SCB_SECTION_ALIGNMENT != 0 ||
        header->image_bytes - end >= SCB_PAGE_BYTES ||
        (!(header->flags & SCB_FILE_COMPRESSED) && header->image_bytes != header->file_bytes))
        return scb_fail_rule(err, "HDR-7", HEADER_FIELD(image_bytes),
                             "an image of %" PRIu64 " bytes does not fit this file, whose last "
                             "section ends at %" PRIu64,
                             header->image_bytes, end);
    if (chunk_count != header->chunk_count)
        return scb_fail_rule(err, "CHK-1", HEADER_FIELD(chunk_count),
                             "the sections have %" PRIu64 " chunks, not %u", chunk_count,
                             header->chunk_count);
    return SCB_OK;
}

static scb_status check_packed_chunks(const scb_file_header *header, scb_error *err)
{
    uint64_t end = scb_file_head_bytes(header);
    for (uint32_t i = 0; i < header->chunk_count; i++) {
        const scb_packed_chunk *packed = &scb_head_packed_chunks(header)[i];
        bool is_last = i + 1 == header->chunk_count;
        if (packed->offset != end || packed->size_bytes > SCB_MAX_PACKED_BYTES ||
            (is_last && end + packed->size_bytes != header->file_bytes))
            return scb_fail_rule(err, "ZIP-1", offset_in_head(header, packed),
                                 "chunk %u, of %u bytes at %" PRIu64 ", does not tile the file", i,
                                 packed->size_bytes, packed->offset);
        end += packed->size_bytes;
    }
    return SCB_OK;
}

scb_status scb_check_head(const scb_file_header *header, bool is_trusted, scb_error *err)
{
    if (!is_trusted && scb_head_checksum(header) != header->checksum)
        return scb_fail_rule(err, "HDR-6", HEADER_FIELD(checksum),
                             "the head is damaged: its checksum does not match");
    SCB_TRY(check_sections(header, err));
    return header->flags & SCB_FILE_COMPRESSED ? check_packed_chunks(header, err) : SCB_OK;
}

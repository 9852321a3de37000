#include "container/container.h"

#include "base/error.h"
#include "base/file.h"
#include "container/head.h"

#include <inttypes.h>
#include <string.h>

scb_status scb_open_source(scb_container *container, const char *path, scb_error *err)
{
    char *own_path = strdup(path);
    scb_os_error error = own_path ? scb_os_open(path, &container->file) : SCB_OS_NO_MEMORY;
    if (error) {
        free(own_path);
        return scb_os_status(error, "open", err);
    }
    container->path = own_path;
    container->source_bytes = container->file.size_bytes;
    return SCB_OK;
}

static scb_os_error read_file(const scb_container *container, uint64_t offset, void *buffer,
                              size_t size_bytes)
{
    /* Reading is faster than faulting the mapping in. Asking afterwards leaves no gap. */
    scb_os_error error = scb_os_read_at(&container->file, offset, buffer, size_bytes);
    if (container->is_guarded && !scb_os_is_guarded(&container->mapping)) {
        memcpy(buffer, container->image + offset, size_bytes);
        return 0;
    }
    /* No checksum will tell. */
    if (!error && container->is_trusted && !container->is_guarded &&
        scb_os_has_changed(&container->file))
        return SCB_OS_CHANGED;
    return error;
}

scb_status scb_read_source(const scb_container *container, uint64_t offset, void *buffer,
                           size_t size_bytes, scb_error *err)
{
    if (container->path)
        return scb_os_status(read_file(container, offset, buffer, size_bytes), "read", err);
    if (size_bytes)
        memcpy(buffer, container->borrowed + offset, size_bytes);
    return SCB_OK;
}

uint8_t *scb_allocate_image(scb_container *container, uint64_t size_bytes)
{
    /* With room for the whole last page, which a driver may pin. */
    uint8_t *block = scb_allocate(size_bytes / SCB_PAGE_BYTES + 2, SCB_PAGE_BYTES);
    if (!block)
        return NULL;
    uint8_t *image = block + (SCB_PAGE_BYTES - (uintptr_t)block % SCB_PAGE_BYTES);
    container->image_block = block;
    container->image = image;
    return image;
}

static void try_source_in_place(scb_container *container)
{
    scb_mapped_file *mapping = &container->mapping;
    if (container->path && !scb_os_map(&container->file, mapping))
        container->is_guarded = scb_os_guard(&container->file, mapping);
    if (!container->is_guarded && !container->may_map_unguarded)
        scb_unmap_file(mapping);
    container->image = container->path ? mapping->bytes : container->borrowed;
    container->is_in_place = container->image != NULL;
}

/* A source in place may change after it was verified, so an untrusted head is copied first. */
static scb_status read_rest_of_head(scb_container *container, const scb_file_header *header,
                                    scb_error *err)
{
    if (container->is_in_place && container->is_trusted) {
        container->header = (const scb_file_header *)container->image;
        return SCB_OK;
    }
    uint64_t head_bytes = scb_file_head_bytes(header);
    scb_file_header *head = scb_allocate(head_bytes, 1);
    if (!head)
        return scb_fail_memory(err);
    container->header = container->head_block = head;
    *head = *header;
    return scb_read_source(container, sizeof *head, head + 1, head_bytes - sizeof *head, err);
}

/* Makes room for the image and gives it the head of the plain file. */
static scb_status start_own_image(scb_container *container, uint64_t limit, scb_error *err)
{
    const scb_file_header *header = container->header;
    bool is_compressed = header->flags & SCB_FILE_COMPRESSED;
    if (is_compressed && header->image_bytes > limit)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "%" PRIu64 " compressed bytes would inflate to %" PRIu64
                        ", past the limit of %" PRIu64 " (max_heap_bytes)",
                        header->file_bytes, header->image_bytes, limit);
    scb_file_header *plain = (void *)scb_allocate_image(container, header->image_bytes);
    if (!plain)
        return scb_fail(err, SCB_ERR_MEMORY, "out of memory for the scene's %" PRIu64 " bytes",
                        header->image_bytes);
    memcpy(plain, header, scb_image_head_bytes(header));
    if (is_compressed) {
        plain->flags &= ~SCB_FILE_COMPRESSED;
        plain->file_bytes = header->image_bytes;
        plain->checksum = scb_head_checksum(plain);
    }
    return SCB_OK;
}

scb_status scb_read_head(scb_container *container, bool must_copy, uint64_t max_inflated_bytes,
                         scb_error *err)
{
    scb_file_header header = {0};
    SCB_TRY(scb_read_source(container, 0, &header,
                            scb_smaller(container->source_bytes, sizeof header), err));
    SCB_TRY(scb_check_header(&header, container->source_bytes, err));
    /* Only verifying its rows can tell whether such a file holds values unknown to this library. */
    if (header.minor > SCB_FORMAT_MINOR && header.flags & SCB_FILE_NEW_VALUES)
        container->is_trusted = false;
    if (!(header.flags & SCB_FILE_COMPRESSED) && !must_copy &&
        (uintptr_t)container->borrowed % SCB_PAGE_BYTES == 0)
        try_source_in_place(container);
    SCB_TRY(read_rest_of_head(container, &header, err));
    SCB_TRY(scb_check_head(container->header, container->is_trusted, err));
    scb_locate_sections(container);
    return container->is_in_place ? SCB_OK : start_own_image(container, max_inflated_bytes, err);
}

void scb_locate_sections(scb_container *container)
{
    const scb_file_header *header = container->header;
    const scb_section *sections = scb_head_sections(header);
    uint32_t first_chunk = 0;
    for (uint32_t i = 0; i < header->section_count; i++) {
        uint64_t end = i + 1 < header->section_count ? sections[i + 1].offset : header->image_bytes;
        container->sections[i] = (scb_located_section){scb_section_table(header, &sections[i]),
                                                       first_chunk, end - sections[i].offset};
        first_chunk += (uint32_t)scb_section_chunk_count(&sections[i]);
    }
}

scb_tables scb_image_tables(const scb_container *container)
{
    scb_tables tables = {.minor = container->header->minor};
    for (uint32_t i = 0; i < container->header->section_count; i++) {
        const scb_section *section = &scb_head_sections(container->header)[i];
        uint32_t table = container->sections[i].table;
        if (table == SCB_NONE)
            continue;
        tables.address[table] = section->offset;
        tables.of[table].items = (uint8_t *)container->image + section->offset;
        tables.of[table].count = section->row_count;
    }
    return tables;
}

void scb_close_container(scb_container *container)
{
    scb_unmap_file(&container->mapping);
    if (container->path)
        scb_os_close(&container->file);
    free(container->head_block);
    free(container->image_block);
    free(container->path);
}

/* Lays tables out as an image. */
#include "base/error.h"
#include "base/parallel.h"
#include "container/container.h"
#include "container/fields.h"

#include <string.h>

/* From this size on a section starts on a page. */
enum { LARGE_SECTION_BYTES = 64 << 10 };
/* Between one shrinking of a consumed table and the next. */
enum { CHUNKS_PER_THREAD = 8 };

typedef struct plan {
    scb_file_header header;
    scb_section sections[SCB_MAX_SECTIONS];
    const uint8_t *rows[SCB_MAX_SECTIONS];
} plan;

static void add_section(plan *layout, scb_section section, const void *rows)
{
    layout->rows[layout->header.section_count] = rows;
    layout->sections[layout->header.section_count++] = section;
    layout->header.chunk_count += (uint32_t)scb_section_chunk_count(&section);
}

/* Version 1.0 stored no flag for its derived tables, which are known by their types. */
static uint32_t section_flags(uint32_t table)
{
    if (scb_table_is(table, SCB_REQUIRED))
        return SCB_SECTION_REQUIRED;
    return scb_table_is_derived(table) && scb_describe_table(table)->minor ? SCB_SECTION_DERIVED
                                                                           : 0;
}

static scb_status list_sections(const scb_tables *tables, plan *layout, scb_error *err)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        const scb_rows *rows = &tables->of[table];
        if (rows->count == 0)
            continue;
        if (rows->count >= SCB_NONE && !scb_table_is(table, SCB_WIDE))
            return scb_fail(err, SCB_ERR_LIMIT, "%zu %s are past the limit of %u", rows->count,
                            scb_table_name(table), SCB_NONE - 1);
        scb_section section = {.type = table,
                               .flags = section_flags(table),
                               .size_bytes = rows->count * scb_table_stride(table),
                               .row_count = rows->count,
                               .stride_bytes = scb_table_stride(table)};
        add_section(layout, section, rows->items);
        scb_note_version(&layout->header, table, rows);
    }
    if (tables->unknown.count > SCB_MAX_SECTIONS - layout->header.section_count)
        return scb_fail(err, SCB_ERR_LIMIT, "the file would have more than %d sections",
                        SCB_MAX_SECTIONS);
    for (size_t i = 0; i < tables->unknown.count; i++)
        add_section(layout, tables->unknown.items[i].section, tables->unknown.items[i].rows);
    return SCB_OK;
}

static void place_sections(plan *layout)
{
    uint64_t end = scb_image_head_bytes(&layout->header);
    for (uint32_t i = 0; i < layout->header.section_count; i++) {
        scb_section *section = &layout->sections[i];
        bool starts_page = i > 0 && section->size_bytes >= LARGE_SECTION_BYTES;
        section->offset =
            scb_round_up(end, starts_page ? SCB_PAGE_BYTES : scb_section_alignment(section->type));
        end = section->offset + section->size_bytes;
    }
    layout->header.image_bytes = scb_round_up(end, SCB_SECTION_ALIGNMENT);
    layout->header.file_bytes = layout->header.image_bytes;
}

typedef struct filling {
    const scb_container *container;
    uint32_t first_chunk;
    const uint8_t *rows;
} filling;

static scb_status fill_chunks(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const filling *work = context;
    for (uint64_t i = first; i < end; i++) {
        scb_chunk chunk = scb_find_chunk(work->container, work->first_chunk + (uint32_t)i);
        uint8_t *bytes = (uint8_t *)work->container->image + chunk.offset;
        size_t row_bytes = (size_t)chunk.row_count * chunk.stride_bytes;
        memcpy(bytes, work->rows + chunk.first_row * chunk.stride_bytes, row_bytes);
        memset(bytes + row_bytes, 0, chunk.size_bytes - row_bytes);
        scb_head_checksums(work->container->header)[chunk.number] =
            scb_checksum(bytes, chunk.size_bytes);
    }
    return SCB_OK;
}

/* Copies from the last chunk down. A table that is `consumed` shrinks meanwhile, so that a large
 * one is never held twice. */
static scb_status fill_section(const scb_container *container, uint32_t number, const uint8_t *rows,
                               scb_rows *consumed, uint32_t thread_count, scb_error *err)
{
    const scb_located_section *located = &container->sections[number];
    thread_count = scb_threads_for_bytes(thread_count, located->padded_bytes);
    uint64_t left = scb_section_chunk_count(&scb_head_sections(container->header)[number]);
    while (left > 0) {
        uint64_t count =
            consumed ? scb_smaller(left, (uint64_t)CHUNKS_PER_THREAD * thread_count) : left;
        left -= count;
        filling work = {container, located->first_chunk + (uint32_t)left, rows};
        SCB_TRY(scb_parallel_for(fill_chunks, &work, count, 1, thread_count, err));
        scb_chunk copied = scb_find_chunk(container, work.first_chunk);
        void *rest = left ? realloc(consumed->items, copied.first_row * copied.stride_bytes) : NULL;
        if (rest)
            rows = consumed->items = rest;
    }
    if (consumed) {
        free(consumed->items);
        *consumed = (scb_rows){0};
    }
    return SCB_OK;
}

scb_status scb_assemble_image(scb_container *container, scb_file_header header, scb_tables *tables,
                              bool consume, uint32_t thread_count, scb_error *err)
{
    plan layout = {.header = {.major = SCB_FORMAT_MAJOR,
                              .minor = header.minor,
                              .default_scene = header.default_scene,
                              .bvh_layout = SCB_BVH_LAYOUT,
                              .reserved = header.reserved}};
    memcpy(layout.header.magic, SCB_MAGIC, sizeof layout.header.magic);
    SCB_TRY(list_sections(tables, &layout, err));
    place_sections(&layout);

    scb_file_header *head = (void *)scb_allocate_image(container, layout.header.image_bytes);
    if (!head)
        return scb_fail_memory(err);
    memset(head, 0, scb_image_head_bytes(&layout.header));
    *head = layout.header;
    memcpy(scb_head_sections(head), layout.sections, head->section_count * sizeof(scb_section));
    container->header = head;
    container->is_trusted = true;
    scb_locate_sections(container);

    for (uint32_t i = 0; i < head->section_count; i++) {
        uint32_t table = container->sections[i].table;
        scb_rows *consumed = consume && table != SCB_NONE ? &tables->of[table] : NULL;
        SCB_TRY(fill_section(container, i, layout.rows[i], consumed, thread_count, err));
    }
    head->checksum = scb_head_checksum(head);
    return SCB_OK;
}

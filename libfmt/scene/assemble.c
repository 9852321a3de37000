#include "scene/assemble.h"

#include "base/error.h"
#include "base/parallel.h"
#include "container/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* From this size on a section starts on a page. */
enum { LARGE_SECTION_BYTES = 64 << 10 };

typedef struct plan {
    scb_file_header header;
    scb_section sections[SCB_TABLE_COUNT];
} plan;

static scb_status list_sections(const scb_tables *tables, plan *out, scb_error *err)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        uint64_t row_count = tables->of[table].count;
        if (row_count == 0)
            continue;
        if (row_count >= SCB_NONE && !scb_table_is(table, SCB_WIDE))
            return scb_fail(err, SCB_ERR_LIMIT, "%" PRIu64 " %s are past the limit of %u",
                            row_count, scb_table_name(table), SCB_NONE - 1);
        scb_section *section = &out->sections[out->header.section_count++];
        *section = (scb_section){.type = table,
                                 .size_bytes = row_count * scb_table_stride(table),
                                 .row_count = row_count,
                                 .stride_bytes = scb_table_stride(table)};
        out->header.chunk_count += (uint32_t)scb_section_chunk_count(section);
    }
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
    const scb_scene *scene;
    const scb_open_section *section;
    const uint8_t *rows;
} filling;

static scb_status fill_chunks(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const filling *work = context;
    uint8_t *home = work->section->home;
    for (uint64_t i = first; i < end; i++) {
        scb_chunk chunk = scb_find_chunk(work->scene, work->section->first_chunk + (uint32_t)i);
        size_t at = chunk.first_row * chunk.stride_bytes;
        size_t row_bytes = (size_t)chunk.row_count * chunk.stride_bytes;
        memcpy(home + at, work->rows + at, row_bytes);
        memset(home + at + row_bytes, 0, chunk.extent.size_bytes - row_bytes);
        scb_head_checksums(work->scene->header)[chunk.number] =
            scb_checksum(home + at, chunk.extent.size_bytes);
    }
    return SCB_OK;
}

static void fill_section(const scb_scene *scene, uint32_t index, const uint8_t *rows)
{
    filling work = {scene, &scene->sections[index], rows};
    scb_parallel_for(fill_chunks, &work,
                     scb_section_chunk_count(&scb_head_sections(scene->header)[index]), 1,
                     scb_threads_for_bytes(scene->thread_count, work.section->padded_bytes), NULL);
}

/* `consumed` is `tables` or NULL. */
static scb_status assemble(const scb_tables *tables, scb_tables *consumed, uint32_t default_scene,
                           uint32_t thread_count, scb_scene **out, scb_error *err)
{
    *out = NULL;
    plan layout = {.header = {.major = SCB_FORMAT_MAJOR,
                              .minor = SCB_FORMAT_MINOR,
                              .default_scene = default_scene,
                              .bvh_layout = SCB_BVH_LAYOUT}};
    memcpy(layout.header.magic, SCB_MAGIC, sizeof layout.header.magic);
    SCB_TRY(list_sections(tables, &layout, err));
    place_sections(&layout);

    scb_scene *scene = scb_scene_create(thread_count);
    scb_file_header *header =
        scene ? (void *)scb_scene_allocate_image(scene, layout.header.image_bytes) : NULL;
    if (!header) {
        scb_close(scene);
        return scb_fail_memory(err);
    }
    memset(header, 0, scb_image_head_bytes(&layout.header));
    memcpy(header, &layout, sizeof *header + layout.header.section_count * sizeof(scb_section));
    scene->header = header;
    scene->is_unchecked = true;
    atomic_store(&scene->is_settled, true);
    scb_scene_locate_sections(scene);

    for (uint32_t table = 0, section = 0; table < SCB_TABLE_COUNT; table++) {
        if (tables->of[table].count)
            fill_section(scene, section++, tables->of[table].items);
        if (consumed) {
            free(consumed->of[table].items);
            consumed->of[table] = (scb_rows){0};
        }
    }
    header->checksum = scb_head_checksum(header);
    *out = scene;
    return SCB_OK;
}

scb_status scb_assemble(scb_tables *tables, uint32_t default_scene, uint32_t thread_count,
                        scb_scene **out, scb_error *err)
{
    return assemble(tables, tables, default_scene, thread_count, out, err);
}

scb_status scb_assemble_copy(const scb_tables *tables, uint32_t default_scene,
                             uint32_t thread_count, scb_scene **out, scb_error *err)
{
    return assemble(tables, NULL, default_scene, thread_count, out, err);
}

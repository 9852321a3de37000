/* New scenes from tables, and what a rewriter owes to sections that it does not know
 * (spec/README.md). */
#include "scene/assemble.h"

#include "base/error.h"
#include "base/file.h"
#include "bvh/bvh.h"
#include "scene/rewrite.h"
#include "scene/state.h"

#include <string.h>

enum { HEAP_BYTES_PER_PLACEMENT = 256 }; /* While a BVH is built. */

static scb_status assemble(scb_file_header header, scb_tables *tables, bool consume,
                           uint32_t thread_count, scb_scene **out, scb_error *err)
{
    *out = NULL;
    scb_scene *scene = scb_create_scene(thread_count);
    if (!scene)
        return scb_fail_memory(err);
    scb_status status =
        scb_assemble_image(&scene->container, header, tables, consume, scene->thread_count, err);
    if (status != SCB_OK) {
        scb_close(scene);
        return status;
    }
    scene->tables = scb_image_tables(&scene->container);
    atomic_store(&scene->is_ready, true);
    *out = scene;
    return SCB_OK;
}

scb_status scb_assemble(scb_tables *tables, uint32_t default_scene, uint32_t thread_count,
                        scb_scene **out, scb_error *err)
{
    scb_file_header header = {.default_scene = default_scene};
    return assemble(header, tables, true, thread_count, out, err);
}

static scb_status keep_section(const scb_unknown_section *added, scb_tables *tables, scb_error *err)
{
    for (size_t i = 0; i < tables->unknown.count; i++) {
        const scb_unknown_section *kept = &tables->unknown.items[i];
        if (kept->section.type != added->section.type)
            continue;
        scb_section moved = added->section;
        moved.offset = kept->section.offset;
        if (memcmp(&kept->section, &moved, sizeof moved) == 0 &&
            memcmp(kept->rows, added->rows, moved.size_bytes) == 0)
            return SCB_OK;
        return scb_fail(err, SCB_ERR_UNSUPPORTED,
                        "section type %u is unknown, and cannot be merged with another input's",
                        moved.type);
    }
    return SCB_PUSH(&tables->unknown, *added) ? SCB_OK : scb_fail_memory(err);
}

/* Unless `rows_change`, whatever an unknown section says of the known tables stays true. */
static scb_status keep_unknown_sections(const scb_container *source, bool rows_change,
                                        scb_tables *tables, scb_error *err)
{
    for (uint32_t i = 0; i < source->header->section_count; i++) {
        const scb_section *section = &scb_head_sections(source->header)[i];
        if (source->sections[i].table != SCB_NONE || section->flags & SCB_SECTION_DERIVED ||
            scb_table_is_derived(section->type))
            continue;
        if (rows_change && !(section->flags & SCB_SECTION_SAFE_TO_COPY))
            return scb_fail(err, SCB_ERR_UNSUPPORTED,
                            "section type %u is not flagged as safe to copy, so rewriting the "
                            "scene needs %s",
                            section->type,
                            section->type >= SCB_FIRST_PRIVATE_SECTION ? "the program that added it"
                                                                       : "a newer library");
        scb_unknown_section unknown = {*section, source->image + section->offset};
        SCB_TRY(keep_section(&unknown, tables, err));
    }
    return SCB_OK;
}

scb_status scb_carry_unknown_sections(const scb_scene *source, scb_tables *tables, scb_error *err)
{
    const scb_file_header *header = source->container.header;
    size_t old_count = tables->unknown.count;
    /* A later version may have put references into reserved fields. */
    scb_status status = header->minor > SCB_FORMAT_MINOR
                            ? scb_fail(err, SCB_ERR_UNSUPPORTED,
                                       "rewriting a scene of format %u.%u needs a newer library",
                                       header->major, header->minor)
                            : keep_unknown_sections(&source->container, true, tables, err);
    if (status != SCB_OK)
        tables->unknown.count = old_count;
    return scb_blame_file(source->container.path, status, err);
}

scb_status scb_rebuild_bvh(const scb_scene *old, uint64_t max_heap_bytes, scb_scene **out,
                           scb_error *err)
{
    const scb_file_header *header = old->container.header;
    scb_tables tables = old->tables;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (scb_table_is(table, SCB_BVH))
            tables.of[table] = (scb_rows){0};
    scb_bvh_options options = {.quality = SCB_QUALITY_BALANCED,
                               .thread_count = old->thread_count,
                               .max_placements = max_heap_bytes / HEAP_BYTES_PER_PLACEMENT + 1};
    scb_status status = keep_unknown_sections(&old->container, false, &tables, err);
    if (status == SCB_OK)
        status = scb_bvh_build(&tables, &options, err);
    if (status == SCB_OK)
        status = assemble(*header, &tables, false, old->thread_count, out, err);
    if (status == SCB_OK && header->bvh_layout != SCB_BVH_LAYOUT)
        (*out)->ignored_bvh_layout = header->bvh_layout;
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (scb_table_is(table, SCB_BVH))
            free(tables.of[table].items);
    free(tables.unknown.items);
    return status;
}

scb_status scb_copy_scene(const scb_scene *old, const scb_tables *tables, scb_scene **out,
                          scb_error *err)
{
    scb_tables borrowed = *tables;
    scb_status status = keep_unknown_sections(&old->container, false, &borrowed, err);
    if (status == SCB_OK)
        status = assemble(*old->container.header, &borrowed, false, old->thread_count, out, err);
    free(borrowed.unknown.items);
    return status;
}

void scb_overwrite_image(scb_scene *copy, uint64_t offset, const void *bytes, uint64_t size_bytes)
{
    scb_container *container = &copy->container;
    scb_file_header *head = (scb_file_header *)container->header;
    memcpy((uint8_t *)container->image + offset, bytes, size_bytes);
    for (uint32_t number = 0; number < head->chunk_count; number++) {
        scb_chunk chunk = scb_find_chunk(container, number);
        if (chunk.offset < offset + size_bytes && offset < chunk.offset + chunk.size_bytes)
            scb_head_checksums(head)[number] =
                scb_checksum(container->image + chunk.offset, chunk.size_bytes);
    }
    head->checksum = scb_head_checksum(head);
}

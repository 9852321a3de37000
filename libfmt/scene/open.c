#include "base/error.h"
#include "base/file.h"
#include "bvh/bvh.h"
#include "container/state.h"
#include "scene/assemble.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { HEAP_BYTES_A_PLACEMENT = 256 }; /* While a BVH is built. */
enum { KNOWN_FLAGS = SCB_OPEN_TRUSTED | SCB_OPEN_COPY | SCB_OPEN_CHECK_ON_USE };

static scb_status use_source_in_place(scb_scene *scene, scb_error *err)
{
    const void *image = scene->borrowed;
    if (scene->path)
        SCB_TRY(scb_os_status(scb_os_map(&scene->file, &image), "map", err));
    scene->image = image;
    scene->is_in_place = true;
    return SCB_OK;
}

static scb_status read_head(scb_scene *scene, const scb_file_header *header, scb_error *err)
{
    if (scene->is_in_place && scene->is_unchecked) {
        scene->header = (const scb_file_header *)scene->image;
        return SCB_OK;
    }
    uint64_t head_bytes = scb_file_head_bytes(header);
    scb_file_header *head = scb_allocate(head_bytes, 1);
    if (!head)
        return scb_fail_memory(err);
    scene->header = scene->head_block = head;
    *head = *header;
    return scb_read_source(scene, sizeof *head, head + 1, head_bytes - sizeof *head, err);
}

/* Makes room for the image and gives it the head of the plain file. */
static scb_status start_own_image(scb_scene *scene, scb_error *err)
{
    const scb_file_header *header = scene->header;
    scb_file_header *plain = (void *)scb_scene_allocate_image(scene, header->image_bytes);
    if (!plain)
        return scb_fail(err, SCB_ERR_MEMORY, "out of memory for the scene's %" PRIu64 " bytes",
                        header->image_bytes);
    memcpy(plain, header, scb_image_head_bytes(header));
    if (header->flags & SCB_FILE_COMPRESSED) {
        plain->flags = 0;
        plain->file_bytes = header->image_bytes;
        plain->checksum = scb_head_checksum(plain);
    }
    return SCB_OK;
}

static uint64_t heap_limit(const scb_file_header *header, const scb_open_options *options)
{
    return options->max_heap_bytes ? options->max_heap_bytes
                                   : scb_default_max_heap_bytes(header->file_bytes);
}

static scb_status check_expansion(const scb_file_header *header, uint64_t limit, scb_error *err)
{
    if (header->flags & SCB_FILE_COMPRESSED && header->image_bytes > limit)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "%" PRIu64 " compressed bytes would inflate to %" PRIu64
                        ", past the limit of %" PRIu64 " (max_heap_bytes)",
                        header->file_bytes, header->image_bytes, limit);
    return SCB_OK;
}

static scb_status open_head(scb_scene *scene, const scb_open_options *options, scb_error *err)
{
    scb_file_header header = {0};
    size_t present = scene->source_bytes < sizeof header ? scene->source_bytes : sizeof header;
    SCB_TRY(scb_read_source(scene, 0, &header, present, err));
    SCB_TRY(scb_check_header(&header, scene->source_bytes, err));
    if (!(header.flags & SCB_FILE_COMPRESSED) && !(options->flags & SCB_OPEN_COPY) &&
        (uintptr_t)scene->borrowed % SCB_PAGE_BYTES == 0)
        SCB_TRY(use_source_in_place(scene, err));
    SCB_TRY(read_head(scene, &header, err));
    SCB_TRY(scb_check_head(scene->header, scene->is_unchecked, err));
    SCB_TRY(check_expansion(&header, heap_limit(&header, options), err));
    if (!scene->is_in_place)
        SCB_TRY(start_own_image(scene, err));
    scb_scene_locate_sections(scene);
    return SCB_OK;
}

static scb_status move_small_tables_to_own_memory(scb_scene *scene, scb_error *err)
{
    uint64_t size_bytes = 0;
    for (uint32_t i = 0; i < scene->header->section_count; i++)
        if (!scb_table_is(scene->sections[i].table, SCB_BULK))
            size_bytes += scene->sections[i].padded_bytes;
    uint8_t *next = scene->tables_block = scb_allocate(size_bytes, 1);
    if (!next)
        return scb_fail_memory(err);
    for (uint32_t i = 0; i < scene->header->section_count; i++) {
        scb_open_section *section = &scene->sections[i];
        if (scb_table_is(section->table, SCB_BULK))
            continue;
        scene->tables.of[section->table].items = section->home = next;
        next += section->padded_bytes;
    }
    return SCB_OK;
}

static scb_status open_tables(scb_scene *scene, uint32_t flags, scb_error *err)
{
    if (scene->is_in_place && scene->is_unchecked) {
        atomic_store(&scene->is_settled, true);
        return SCB_OK;
    }
    scene->settled_chunks = calloc(scb_chunk_count(scene) + (size_t)1, sizeof(atomic_bool));
    if (!scene->settled_chunks)
        return scb_fail_memory(err);
    if (scene->is_in_place)
        SCB_TRY(move_small_tables_to_own_memory(scene, err));
    SCB_TRY(scb_settle_small_tables(scene, err));
    if (!scene->is_unchecked)
        SCB_TRY(scb_check_small_tables(&scene->tables, scene->header->default_scene,
                                       scene->header->bvh_layout == SCB_BVH_LAYOUT,
                                       scene->thread_count, &scene->index, err));
    bool put_off = flags & SCB_OPEN_CHECK_ON_USE && !(flags & SCB_OPEN_COPY);
    return put_off ? SCB_OK : scb_settle(scene, SCB_NONE, err);
}

static scb_status rebuild_bvh(const scb_scene *old, uint64_t max_heap_bytes, scb_scene **out,
                              scb_error *err)
{
    SCB_TRY(scb_settle(old, SCB_NONE, err));
    scb_tables tables = old->tables;
    scb_bvh_options options = {.quality = SCB_QUALITY_BALANCED,
                               .thread_count = old->thread_count,
                               .max_placements = max_heap_bytes / HEAP_BYTES_A_PLACEMENT + 1};
    scb_status status = scb_bvh_build(&tables, &options, err);
    if (status == SCB_OK)
        status = scb_assemble_copy(&tables, scb_default_scene(old), old->thread_count, out, err);
    for (uint32_t table = SCB_TABLE_BVH_ROOTS; table <= SCB_TABLE_BVH_LEAVES; table++)
        free(tables.of[table].items);
    return status;
}

/* Takes the reference to `scene`, whose source is set. */
static scb_status open_source(scb_scene *scene, const scb_open_options *options, scb_scene **out,
                              scb_error *err)
{
    scene->is_unchecked = options->flags & SCB_OPEN_TRUSTED;
    scb_status status = open_head(scene, options, err);
    if (status == SCB_OK)
        status = open_tables(scene, options->flags, err);
    if (status == SCB_OK && scene->header->bvh_layout != SCB_BVH_LAYOUT)
        status = rebuild_bvh(scene, heap_limit(scene->header, options), out, err);
    else if (status == SCB_OK)
        *out = scb_retain(scene);
    scb_close(scene);
    return status;
}

static scb_status start(const scb_open_options *given, scb_open_options *options, scb_scene **out,
                        scb_error *err)
{
    *options = given ? *given : (scb_open_options){0};
    if (options->flags & ~(uint32_t)KNOWN_FLAGS) {
        scb_fail(err, SCB_ERR_ARGUMENT, "unknown open flags 0x%x", options->flags);
        return SCB_ERR_ARGUMENT;
    }
    *out = scb_scene_create(options->thread_count);
    return *out ? SCB_OK : scb_fail_memory(err);
}

scb_status scb_open(const char *path, const scb_open_options *options, scb_scene **out,
                    scb_error *err)
{
    *out = NULL;
    if (!path)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the path to open is NULL");
    scb_open_options chosen;
    scb_scene *scene;
    SCB_TRY(start(options, &chosen, &scene, err));
    char *own_path = strdup(path);
    scb_os_error error = own_path ? scb_os_open(path, &scene->file) : SCB_OS_NO_MEMORY;
    if (error) {
        free(own_path);
        scb_close(scene);
        return scb_blame_file(path, scb_os_status(error, "open", err), err);
    }
    scene->path = own_path;
    scene->source_bytes = scene->file.size_bytes;
    return scb_blame_file(path, open_source(scene, &chosen, out, err), err);
}

scb_status scb_open_memory(const void *bytes, size_t size_bytes, const scb_open_options *options,
                           scb_scene **out, scb_error *err)
{
    *out = NULL;
    if (!bytes && size_bytes)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the bytes to open are NULL");
    scb_open_options chosen;
    scb_scene *scene;
    SCB_TRY(start(options, &chosen, &scene, err));
    scene->borrowed = bytes;
    scene->source_bytes = size_bytes;
    return open_source(scene, &chosen, out, err);
}

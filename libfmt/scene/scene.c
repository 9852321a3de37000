#include "base/file.h"
#include "container/state.h"

#include <stdlib.h>

enum { PARALLEL_THRESHOLD_BYTES = 2 << 20 };

scb_scene *scb_scene_create(uint32_t thread_count)
{
    scb_scene *scene = calloc(1, sizeof *scene);
    if (!scene)
        return NULL;
    atomic_init(&scene->references, 1);
    pthread_mutex_init(&scene->settling, NULL);
    scene->thread_count = scb_os_thread_count(thread_count);
    return scene;
}

uint8_t *scb_scene_allocate_image(scb_scene *scene, uint64_t size_bytes)
{
    /* With room for the whole last page, which a driver may pin. */
    uint8_t *block = scb_allocate(size_bytes / SCB_PAGE_BYTES + 2, SCB_PAGE_BYTES);
    if (!block)
        return NULL;
    uint8_t *image = block + (SCB_PAGE_BYTES - (uintptr_t)block % SCB_PAGE_BYTES);
    scene->image_block = block;
    scene->image = image;
    return image;
}

void scb_scene_locate_sections(scb_scene *scene)
{
    const scb_file_header *header = scene->header;
    const scb_section *sections = scb_head_sections(header);
    uint32_t first_chunk = 0;
    for (uint32_t i = 0; i < header->section_count; i++) {
        scb_open_section *opened = &scene->sections[i];
        uint64_t end = i + 1 < header->section_count ? sections[i + 1].offset : header->image_bytes;
        opened->table = scb_section_table(header, &sections[i]);
        opened->first_chunk = first_chunk;
        opened->padded_bytes = end - sections[i].offset;
        opened->home = (uint8_t *)scene->image + sections[i].offset;
        first_chunk += (uint32_t)scb_section_chunk_count(&sections[i]);
        if (opened->table == SCB_NONE)
            continue;
        scene->tables.address[opened->table] = sections[i].offset;
        scene->tables.of[opened->table] =
            (scb_rows){.items = opened->home, .count = sections[i].row_count};
    }
}

uint32_t scb_threads_for_bytes(uint32_t thread_count, uint64_t size_bytes)
{
    return size_bytes < PARALLEL_THRESHOLD_BYTES ? 1 : thread_count;
}

scb_scene *scb_retain(const scb_scene *scene)
{
    scb_scene *retained = (scb_scene *)scene;
    atomic_fetch_add(&retained->references, 1);
    return retained;
}

void scb_close(scb_scene *scene)
{
    if (!scene || atomic_fetch_sub(&scene->references, 1) != 1)
        return;
    if (scene->path && scene->is_in_place)
        scb_os_unmap(scene->image, (size_t)scene->source_bytes);
    if (scene->path)
        scb_os_close(&scene->file);
    pthread_mutex_destroy(&scene->settling);
    scb_free_check_index(&scene->index);
    free(scene->settled_chunks);
    free(scene->head_block);
    free(scene->tables_block);
    free(scene->image_block);
    free(scene->path);
    free(scene);
}

scb_status scb_check(const scb_scene *scene, scb_error *err)
{
    return scb_blame_file(scene->path, scb_settle(scene, SCB_NONE, err), err);
}

const void *scb_get_table(const scb_scene *scene, uint32_t table, uint64_t *row_count)
{
    bool usable = table < SCB_TABLE_COUNT && scb_settle(scene, table, NULL) == SCB_OK;
    if (row_count)
        *row_count = usable ? scene->tables.of[table].count : 0;
    return usable ? scene->tables.of[table].items : NULL;
}

uint32_t scb_default_scene(const scb_scene *scene)
{
    return scene->header->default_scene;
}

const char *scb_get_name(const scb_scene *scene, uint32_t name)
{
    const scb_rows *strings = &scene->tables.of[SCB_TABLE_STRINGS];
    return name < strings->count ? (const char *)strings->items + name : "";
}

const void *scb_image_bytes(const scb_scene *scene)
{
    return scene->image;
}

uint64_t scb_image_size(const scb_scene *scene)
{
    return scene->header->image_bytes;
}

bool scb_awaits_inflation(const scb_scene *scene)
{
    return (scene->header->flags & SCB_FILE_COMPRESSED) && !atomic_load(&scene->is_settled);
}

uint64_t scb_table_address(const scb_scene *scene, uint32_t table)
{
    return scene->tables.address[table];
}

uint64_t scb_table_rows(const scb_scene *scene, uint32_t table)
{
    return scene->tables.of[table].count;
}

const scb_tables *scb_scene_tables(const scb_scene *scene)
{
    return &scene->tables;
}

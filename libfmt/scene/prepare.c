/* Brings chunks from the source to where the host reads them, or to a caller's buffer, and
 * verifies them there: on opening, or on first use. */
#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "scene/state.h"

#include <string.h>

/* Where the host reads a chunk. */
static uint8_t *home_of(const scb_scene *scene, const scb_chunk *chunk)
{
    if (chunk->table == SCB_NONE)
        return (uint8_t *)scene->container.image + chunk->offset;
    return (uint8_t *)scene->tables.of[chunk->table].items + chunk->first_row * chunk->stride_bytes;
}

static bool lives_in_source(const scb_scene *scene, const scb_chunk *chunk)
{
    return scene->container.is_in_place &&
           (scene->container.is_trusted || scb_table_is(chunk->table, SCB_BULK));
}

static bool is_ready(const scb_scene *scene, const scb_chunk *chunk)
{
    return !scene->is_chunk_ready || atomic_load(&scene->is_chunk_ready[chunk->number]);
}

static scb_status verify_chunk(const scb_scene *scene, const scb_chunk *chunk, const uint8_t *bytes,
                               scb_error *err)
{
    if (scene->container.is_trusted)
        return SCB_OK;
    SCB_TRY(scb_check_chunk(&scene->container, chunk, bytes, err));
    scb_row_batch batch = {bytes, chunk->first_row, chunk->row_count};
    return scb_check_bulk_rows(&scene->tables, &scene->index, chunk->table, &batch, err);
}

scb_status scb_read_chunk(const scb_scene *scene, uint32_t chunk, void *buffer, scb_error *err)
{
    scb_chunk found = scb_find_chunk(&scene->container, chunk);
    bool in_source = lives_in_source(scene, &found);
    if (!in_source && is_ready(scene, &found)) {
        memcpy(buffer, home_of(scene, &found), found.size_bytes);
        return SCB_OK;
    }
    scb_status status = scb_fetch_chunk(&scene->container, &found, buffer, err);
    if (status == SCB_OK)
        status = verify_chunk(scene, &found, buffer, err);
    if (status == SCB_OK && in_source && scene->is_chunk_ready)
        atomic_store(&scene->is_chunk_ready[chunk], true);
    return scb_blame_file(scene->container.path, status, err);
}

typedef struct preparation {
    scb_scene *scene;
    bool is_wanted[SCB_MAX_SECTIONS];
} preparation;

static scb_status prepare_chunks(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const preparation *work = context;
    const scb_scene *scene = work->scene;
    for (uint32_t number = (uint32_t)first; number < end; number++) {
        scb_chunk chunk = scb_find_chunk(&scene->container, number);
        if (!work->is_wanted[chunk.section] || is_ready(scene, &chunk))
            continue;
        if (!lives_in_source(scene, &chunk))
            SCB_TRY(scb_fetch_chunk(&scene->container, &chunk, home_of(scene, &chunk), err));
        SCB_TRY(verify_chunk(scene, &chunk, home_of(scene, &chunk), err));
        atomic_store(&scene->is_chunk_ready[number], true);
    }
    return SCB_OK;
}

static scb_status prepare_wanted(preparation *work, scb_error *err)
{
    scb_scene *scene = work->scene;
    uint32_t section_count = scene->container.header->section_count;
    uint64_t size_bytes = 0;
    for (uint32_t i = 0; i < section_count; i++)
        size_bytes += work->is_wanted[i] ? scene->container.sections[i].padded_bytes : 0;
    if (size_bytes == 0)
        return SCB_OK;

    pthread_mutex_lock(&scene->preparing);
    scb_status status =
        scb_parallel_for(prepare_chunks, work, scb_chunk_count(scene), 1,
                         scb_threads_for_bytes(scene->thread_count, size_bytes), err);
    for (uint32_t i = 0; status == SCB_OK && i < section_count; i++)
        if (work->is_wanted[i])
            atomic_store(&scene->is_section_ready[i], true);
    pthread_mutex_unlock(&scene->preparing);
    return status;
}

scb_status scb_prepare_small_tables(scb_scene *scene, scb_error *err)
{
    const scb_container *container = &scene->container;
    const scb_file_header *header = container->header;
    preparation work = {.scene = scene};
    uint64_t size_bytes = 0;
    for (uint32_t i = 0; i < header->section_count; i++) {
        work.is_wanted[i] = !scb_table_is(container->sections[i].table, SCB_BULK);
        size_bytes += work.is_wanted[i] ? container->sections[i].padded_bytes : 0;
    }
    scene->is_chunk_ready = calloc(header->chunk_count + (size_t)1, sizeof(atomic_bool));
    uint8_t *next = scene->small_tables =
        container->is_in_place ? scb_allocate(size_bytes, 1) : NULL;
    if (!scene->is_chunk_ready || (container->is_in_place && !next))
        return scb_fail_memory(err);
    for (uint32_t i = 0; next && i < header->section_count; i++) {
        if (!work.is_wanted[i])
            continue;
        scene->tables.of[container->sections[i].table].items = next;
        next += container->sections[i].padded_bytes;
    }
    SCB_TRY(prepare_wanted(&work, err));
    if (container->is_trusted)
        return SCB_OK;
    return scb_check_small_tables(&scene->tables, header->default_scene,
                                  header->bvh_layout == SCB_BVH_LAYOUT, scene->thread_count,
                                  &scene->index, err);
}

scb_status scb_prepare(const scb_scene *scene, uint32_t table, scb_error *err)
{
    if (atomic_load(&scene->is_ready) || !scb_table_is(table, SCB_BULK))
        return SCB_OK;
    /* This changes nothing that a caller can see. */
    preparation work = {.scene = (scb_scene *)scene};
    for (uint32_t i = 0; i < scene->container.header->section_count; i++)
        work.is_wanted[i] = (table == SCB_NONE || scene->container.sections[i].table == table) &&
                            !atomic_load(&scene->is_section_ready[i]);
    SCB_TRY(prepare_wanted(&work, err));
    if (table == SCB_NONE)
        atomic_store(&work.scene->is_ready, true);
    return SCB_OK;
}

/* Brings chunks from the source to their home or to a caller's buffer, and checks them there. */
#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "container/compress.h"
#include "container/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

uint32_t scb_chunk_count(const scb_scene *scene)
{
    return scene->header->chunk_count;
}

scb_chunk scb_find_chunk(const scb_scene *scene, uint32_t number)
{
    uint32_t index = scene->header->section_count - 1;
    while (scene->sections[index].first_chunk > number)
        index--;
    const scb_section *section = &scb_head_sections(scene->header)[index];
    uint32_t full_rows = scb_rows_per_chunk(section);
    uint64_t first_row = (uint64_t)(number - scene->sections[index].first_chunk) * full_rows;
    uint64_t skipped_bytes = first_row * section->stride_bytes;
    scb_chunk chunk = {number,    index,     section->stride_bytes,
                       full_rows, first_row, {section->offset + skipped_bytes, 0}};
    if (section->row_count - first_row > full_rows) {
        chunk.extent.size_bytes = (uint64_t)full_rows * section->stride_bytes;
    } else {
        chunk.row_count = (uint32_t)(section->row_count - first_row);
        chunk.extent.size_bytes = scene->sections[index].padded_bytes - skipped_bytes;
    }
    return chunk;
}

scb_extent scb_chunk_extent(const scb_scene *scene, uint32_t chunk)
{
    return scb_find_chunk(scene, chunk).extent;
}

static uint8_t *home_of(const scb_scene *scene, const scb_chunk *chunk)
{
    return scene->sections[chunk->section].home + chunk->first_row * chunk->stride_bytes;
}

static bool is_bulk(const scb_scene *scene, uint32_t section)
{
    return scb_table_is(scene->sections[section].table, SCB_BULK);
}

/* Whether a section's home is the source, which is not ours to write and may change. */
static bool lives_in_source(const scb_scene *scene, uint32_t section)
{
    return scene->is_in_place && (scene->is_unchecked || is_bulk(scene, section));
}

static const char *section_name(const scb_scene *scene, const scb_chunk *chunk)
{
    const char *name = scb_table_name(scene->sections[chunk->section].table);
    return name ? name : "an unknown section";
}

scb_status scb_read_source(const scb_scene *scene, uint64_t offset, void *buffer, size_t size_bytes,
                           scb_error *err)
{
    if (scene->path)
        return scb_os_status(scb_os_read_at(&scene->file, offset, buffer, size_bytes), "read", err);
    if (size_bytes)
        memcpy(buffer, scene->borrowed + offset, size_bytes);
    return SCB_OK;
}

static scb_status unpack(const scb_scene *scene, const scb_chunk *chunk, void *buffer,
                         scb_error *err)
{
    const scb_packed_chunk *packed = &scb_head_packed_chunks(scene->header)[chunk->number];
    uint8_t *stored = scb_allocate(packed->size_bytes, 1);
    if (!stored)
        return scb_fail_memory(err);
    scb_status status = scb_read_source(scene, packed->offset, stored, packed->size_bytes, err);
    if (status == SCB_OK && !scene->is_unchecked &&
        scb_checksum(stored, packed->size_bytes) != packed->checksum)
        status =
            scb_fail_rule(err, "ZIP-2", packed->offset,
                          "%u compressed bytes of %s are damaged: their checksum does not match",
                          packed->size_bytes, section_name(scene, chunk));
    if (status == SCB_OK)
        status = scb_inflate_chunk(chunk, packed, stored, buffer, err);
    free(stored);
    return status;
}

static scb_status fetch(const scb_scene *scene, const scb_chunk *chunk, void *buffer,
                        scb_error *err)
{
    if (scene->header->flags & SCB_FILE_COMPRESSED)
        return unpack(scene, chunk, buffer, err);
    return scb_read_source(scene, chunk->extent.offset, buffer, chunk->extent.size_bytes, err);
}

static scb_status inspect(const scb_scene *scene, const scb_chunk *chunk, const uint8_t *bytes,
                          scb_error *err)
{
    if (scene->is_unchecked)
        return SCB_OK;
    size_t size_bytes = chunk->extent.size_bytes;
    if (scb_checksum(bytes, size_bytes) != scb_head_checksums(scene->header)[chunk->number])
        return scb_fail_rule(err, "CHK-2", chunk->extent.offset,
                             "%" PRIu64 " bytes of %s are damaged: their checksum does not match",
                             chunk->extent.size_bytes, section_name(scene, chunk));
    for (size_t i = (size_t)chunk->row_count * chunk->stride_bytes; i < size_bytes; i++)
        if (bytes[i])
            return scb_fail_rule(err, "CHK-3", chunk->extent.offset + i,
                                 "the padding after %s is not zero", section_name(scene, chunk));
    scb_row_batch batch = {bytes, chunk->first_row, chunk->row_count};
    return scb_check_bulk_rows(&scene->tables, &scene->index, scene->sections[chunk->section].table,
                               &batch, err);
}

static bool is_settled(const scb_scene *scene, const scb_chunk *chunk)
{
    return !scene->settled_chunks || atomic_load(&scene->settled_chunks[chunk->number]);
}

scb_status scb_read_chunk(const scb_scene *scene, uint32_t chunk, void *buffer, scb_error *err)
{
    scb_chunk found = scb_find_chunk(scene, chunk);
    bool in_source = lives_in_source(scene, found.section);
    if (!in_source && is_settled(scene, &found)) {
        memcpy(buffer, home_of(scene, &found), found.extent.size_bytes);
        return SCB_OK;
    }
    scb_status status = fetch(scene, &found, buffer, err);
    if (status == SCB_OK)
        status = inspect(scene, &found, buffer, err);
    if (status == SCB_OK && in_source && scene->settled_chunks)
        atomic_store(&scene->settled_chunks[chunk], true);
    return scb_blame_file(scene->path, status, err);
}

typedef struct settling {
    scb_scene *scene;
    bool is_wanted[SCB_MAX_SECTIONS];
} settling;

static scb_status settle_chunk(void *context, uint64_t number, uint64_t end, scb_error *err)
{
    (void)end;
    const settling *work = context;
    const scb_scene *scene = work->scene;
    scb_chunk chunk = scb_find_chunk(scene, (uint32_t)number);
    if (!work->is_wanted[chunk.section] || is_settled(scene, &chunk))
        return SCB_OK;
    if (!lives_in_source(scene, chunk.section))
        SCB_TRY(fetch(scene, &chunk, home_of(scene, &chunk), err));
    SCB_TRY(inspect(scene, &chunk, home_of(scene, &chunk), err));
    atomic_store(&scene->settled_chunks[number], true);
    return SCB_OK;
}

static scb_status settle_wanted(settling *work, scb_error *err)
{
    scb_scene *scene = work->scene;
    uint32_t section_count = scene->header->section_count;
    uint64_t size_bytes = 0;
    for (uint32_t i = 0; i < section_count; i++)
        size_bytes += work->is_wanted[i] ? scene->sections[i].padded_bytes : 0;

    pthread_mutex_lock(&scene->settling);
    scb_status status =
        scb_parallel_for(settle_chunk, work, scb_chunk_count(scene), 1,
                         scb_threads_for_bytes(scene->thread_count, size_bytes), err);
    for (uint32_t i = 0; status == SCB_OK && i < section_count; i++)
        if (work->is_wanted[i])
            atomic_store(&scene->sections[i].is_settled, true);
    pthread_mutex_unlock(&scene->settling);
    return status;
}

scb_status scb_settle_small_tables(scb_scene *scene, scb_error *err)
{
    settling work = {.scene = scene};
    for (uint32_t i = 0; i < scene->header->section_count; i++)
        work.is_wanted[i] = !is_bulk(scene, i);
    return settle_wanted(&work, err);
}

scb_status scb_settle(const scb_scene *scene, uint32_t table, scb_error *err)
{
    if (atomic_load(&scene->is_settled) || (table != SCB_NONE && !scb_table_is(table, SCB_BULK)))
        return SCB_OK;
    /* Settling changes nothing that a caller can see. */
    settling work = {.scene = (scb_scene *)scene};
    bool any_wanted = false;
    for (uint32_t i = 0; i < scene->header->section_count; i++) {
        work.is_wanted[i] = (table == SCB_NONE || scene->sections[i].table == table) &&
                            !atomic_load(&scene->sections[i].is_settled);
        any_wanted |= work.is_wanted[i];
    }
    if (any_wanted)
        SCB_TRY(settle_wanted(&work, err));
    if (table == SCB_NONE)
        atomic_store(&work.scene->is_settled, true);
    return SCB_OK;
}

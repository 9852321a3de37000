#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "container/compress.h"

#include <stdlib.h>
#include <string.h>

typedef struct packing {
    const scb_scene *scene;
    scb_file_header *head;
    uint8_t **stored; /* For each chunk. */
    bool is_mild;
} packing;

static scb_status pack_chunk(void *context, uint64_t number, uint64_t end, scb_error *err)
{
    (void)end;
    const packing *work = context;
    const scb_scene *scene = work->scene;
    scb_chunk chunk = scb_find_chunk(scene, (uint32_t)number);
    free(work->stored[number]);
    work->stored[number] = NULL;
    return scb_deflate_chunk(
        &chunk, scene->sections[chunk.section].table, scene->image + chunk.extent.offset,
        work->is_mild, &scb_head_packed_chunks(work->head)[number], &work->stored[number], err);
}

static scb_status pack_chunks(packing *work, uint32_t thread_count, scb_error *err)
{
    scb_file_header *head = work->head;
    SCB_TRY(scb_parallel_for(pack_chunk, work, head->chunk_count, 1,
                             scb_threads_for_bytes(thread_count, head->image_bytes), err));
    head->file_bytes = scb_file_head_bytes(head);
    for (uint32_t i = 0; i < head->chunk_count; i++) {
        scb_head_packed_chunks(head)[i].offset = head->file_bytes;
        head->file_bytes += scb_head_packed_chunks(head)[i].size_bytes;
    }
    head->checksum = scb_head_checksum(head);
    return SCB_OK;
}

static scb_status write_packed(packing *work, uint32_t thread_count, scb_output *output,
                               scb_error *err)
{
    const scb_file_header *head = work->head;
    SCB_TRY(pack_chunks(work, thread_count, err));
    /* What we write must open by default, however well it compresses. */
    work->is_mild = head->image_bytes > scb_default_max_heap_bytes(head->file_bytes);
    if (work->is_mild)
        SCB_TRY(pack_chunks(work, thread_count, err));
    SCB_TRY(scb_output_write(output, head, scb_file_head_bytes(head), err));
    for (uint32_t i = 0; i < head->chunk_count; i++)
        SCB_TRY(scb_output_write(output, work->stored[i],
                                 scb_head_packed_chunks(head)[i].size_bytes, err));
    return SCB_OK;
}

static scb_status write_compressed(const scb_scene *scene, uint32_t thread_count,
                                   scb_output *output, scb_error *err)
{
    scb_file_header header = *scene->header;
    header.flags = SCB_FILE_COMPRESSED;
    packing work = {.scene = scene,
                    .head = malloc(scb_file_head_bytes(&header)),
                    .stored = calloc(header.chunk_count, sizeof(uint8_t *))};
    scb_status status = work.head && work.stored ? SCB_OK : scb_fail_memory(err);
    if (status == SCB_OK) {
        memcpy(work.head, scene->header, scb_image_head_bytes(&header));
        *work.head = header;
        status = write_packed(&work, thread_count, output, err);
    }
    for (uint32_t i = 0; work.stored && i < header.chunk_count; i++)
        free(work.stored[i]);
    free(work.stored);
    free(work.head);
    return status;
}

scb_status scb_save(const scb_scene *scene, const char *path, const scb_save_options *options,
                    scb_error *err)
{
    scb_save_options chosen = options ? *options : (scb_save_options){0};
    if (!scene || !path || chosen.flags & ~(uint32_t)SCB_SAVE_COMPRESS)
        return scb_fail(err, SCB_ERR_ARGUMENT, "saving needs a scene, a path and known flags");
    SCB_TRY(scb_check(scene, err));
    scb_output *output;
    SCB_TRY(scb_output_create(path, &output, err));
    scb_status status =
        chosen.flags & SCB_SAVE_COMPRESS
            ? write_compressed(scene, scb_os_thread_count(chosen.thread_count), output, err)
            : scb_output_write(output, scene->image, scb_image_size(scene), err);
    if (status == SCB_OK)
        return scb_output_commit(output, err);
    scb_output_discard(output);
    return status;
}

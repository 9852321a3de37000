/* Writes an image as a plain or compressed file. */
#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "container/compress.h"
#include "container/container.h"

#include <stdlib.h>
#include <string.h>

typedef struct packing {
    const scb_container *container;
    scb_file_header *head;
    uint8_t **stored; /* For each chunk. */
    bool is_mild;
} packing;

static scb_status deflate_chunks(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const packing *work = context;
    for (uint32_t i = (uint32_t)first; i < end; i++) {
        scb_chunk chunk = scb_find_chunk(work->container, i);
        free(work->stored[i]);
        work->stored[i] = NULL;
        SCB_TRY(scb_deflate_chunk(&chunk, work->container->image + chunk.offset, work->head->flags,
                                  work->is_mild, &scb_head_packed_chunks(work->head)[i],
                                  &work->stored[i], err));
    }
    return SCB_OK;
}

static scb_status pack_chunks(packing *work, uint32_t thread_count, scb_error *err)
{
    scb_file_header *head = work->head;
    SCB_TRY(scb_parallel_for(deflate_chunks, work, head->chunk_count, 1,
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

static scb_status write_compressed(const scb_container *container, uint32_t thread_count,
                                   scb_output *output, scb_error *err)
{
    scb_file_header header = *container->header;
    header.flags |= SCB_FILE_COMPRESSED;
    packing work = {.container = container,
                    .head = malloc(scb_file_head_bytes(&header)),
                    .stored = calloc(header.chunk_count, sizeof(uint8_t *))};
    scb_status status = work.head && work.stored ? SCB_OK : scb_fail_memory(err);
    if (status == SCB_OK) {
        memcpy(work.head, container->header, scb_image_head_bytes(&header));
        *work.head = header;
        status = write_packed(&work, thread_count, output, err);
    }
    for (uint32_t i = 0; work.stored && i < header.chunk_count; i++)
        free(work.stored[i]);
    free(work.stored);
    free(work.head);
    return status;
}

scb_status scb_write_image(const scb_container *container, const char *path, bool compress,
                           uint32_t thread_count, scb_error *err)
{
    scb_output *output;
    SCB_TRY(scb_output_create(path, &output, err));
    scb_status status =
        compress ? write_compressed(container, thread_count, output, err)
                 : scb_output_write(output, container->image, container->header->image_bytes, err);
    if (status == SCB_OK)
        return scb_output_commit(output, err);
    scb_output_discard(output);
    return status;
}

#include "import/workspace.h"

void *workspace_adopt(workspace *space, void *block)
{
    if (block && SCB_PUSH(&space->blocks, block))
        return block;
    free(block);
    return NULL;
}

void *workspace_allocate(workspace *space, size_t count, size_t item_bytes)
{
    return workspace_adopt(space, scb_allocate(count, item_bytes));
}

char *workspace_text(workspace *space, const char *text, size_t length)
{
    return workspace_adopt(space, scb_to_utf8(text, length));
}

void workspace_release(workspace *space, const void *block)
{
    for (size_t i = space->blocks.count; i-- > 0;)
        if (space->blocks.items[i] == block) {
            free(space->blocks.items[i]);
            space->blocks.items[i] = space->blocks.items[--space->blocks.count];
            return;
        }
}

void workspace_free(workspace *space)
{
    for (size_t i = 0; i < space->blocks.count; i++)
        free(space->blocks.items[i]);
    free((void *)space->blocks.items);
    *space = (workspace){.context = space->context};
}

scb_status workspace_for(const workspace *space, scb_block_fn *run, void *job, uint64_t count,
                         uint64_t block_size)
{
    return scb_parallel_for(run, job, count, block_size, space->context->options.thread_count,
                            space->context->err);
}

typedef struct gather_job {
    scb_array rows;
    size_t row_bytes;
    const uint32_t *indices;
    char *packed;
    int fill;
} gather_job;

/* Copies of a known size need no call. */
static inline void copy_row(void *to, const void *from, size_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 12)
        memcpy(to, from, 12);
    else
        memcpy(to, from, bytes);
}

static scb_status gather_rows(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const gather_job job = *(gather_job *)shared;
    size_t stride = job.rows.stride_bytes ? job.rows.stride_bytes : job.row_bytes;
    for (size_t i = first; i < end; i++) {
        size_t row = job.indices ? job.indices[i] : i;
        char *to = job.packed + i * job.row_bytes;
        if (row == SCB_NONE)
            memset(to, job.fill, job.row_bytes);
        else
            copy_row(to, (const char *)job.rows.data + row * stride, job.row_bytes);
    }
    return SCB_OK;
}

scb_status workspace_gather(workspace *space, scb_array *rows, size_t row_bytes,
                            const uint32_t *indices, size_t count, int fill)
{
    gather_job job = {*rows, row_bytes, indices, NULL, fill};
    SCB_TRY(WORKSPACE_NEW_SIZED(space, job.packed, count, row_bytes));
    *rows = (scb_array){job.packed, row_bytes};
    return workspace_for(space, gather_rows, &job, count, WORKSPACE_ROWS_PER_BLOCK);
}

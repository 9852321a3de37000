/* The arrays of one job, which are freed together, and the loops that fill them. */
#ifndef SCB_IMPORT_WORKSPACE_H
#define SCB_IMPORT_WORKSPACE_H

#include "base/parallel.h"
#include "import/import.h"

/* Zero it and set `context`, which receives the errors. */
typedef struct workspace {
    import_context *context;
    SCB_ARRAY(void *) blocks;
} workspace;

/* Uninitialised, or NULL if memory runs out. */
void *workspace_allocate(workspace *space, size_t count, size_t item_bytes);
/* Takes a block from malloc. Gives it back, or NULL if it is NULL or memory runs out. */
void *workspace_adopt(workspace *space, void *block);
/* A copy in UTF-8, or NULL. */
char *workspace_text(workspace *space, const char *text, size_t length);
/* Frees a block early, if it is one of the workspace's. */
void workspace_release(workspace *space, const void *block);
void workspace_free(workspace *space);

/* workspace_allocate into `pointer`, giving a status. */
#define WORKSPACE_NEW_SIZED(space, pointer, count, item_bytes)                                     \
    (((pointer) = workspace_allocate(space, count, item_bytes))                                    \
         ? SCB_OK                                                                                  \
         : import_fail_memory((space)->context))
#define WORKSPACE_NEW(space, pointer, count)                                                       \
    WORKSPACE_NEW_SIZED(space, pointer, count, sizeof *(pointer))

/* scb_parallel_for on the import's threads. */
scb_status workspace_for(const workspace *space, scb_block_fn *run, void *job, uint64_t count,
                         uint64_t block_size);
/* A block size for rows that take a few nanoseconds each. */
#define WORKSPACE_ROWS_PER_BLOCK 32768U

/* Replaces `rows` with a packed copy of those that `indices` select, or of the first `count` if it
 * is NULL. SCB_NONE selects a row of `fill` bytes. */
scb_status workspace_gather(workspace *space, scb_array *rows, size_t row_bytes,
                            const uint32_t *indices, size_t count, int fill);

#endif

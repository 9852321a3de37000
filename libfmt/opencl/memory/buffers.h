/* Plain device buffers, and pinned memory through which several threads fill them at the speed of
 * the bus. The driver's own copy from ordinary memory uses one thread. */
#ifndef SCB_OPENCL_MEMORY_BUFFERS_H
#define SCB_OPENCL_MEMORY_BUFFERS_H

#include "opencl/core/loaded.h"

scb_status scb_cl_create_buffer(const scb_cl_scene *gpu, cl_mem_flags flags, uint64_t size_bytes,
                                const void *host_bytes, cl_mem *out, scb_error *err);
/* These two block on the scene's queue. */
scb_status scb_cl_read_buffer(const scb_cl_scene *gpu, cl_mem buffer, uint64_t offset, void *bytes,
                              uint64_t size_bytes, scb_error *err);
scb_status scb_cl_write_buffer(const scb_cl_scene *gpu, cl_mem buffer, uint64_t offset,
                               const void *bytes, uint64_t size_bytes, scb_error *err);
/* NULL is harmless. */
void scb_cl_release_buffer(cl_mem buffer);

/* An error unless a caller's buffer holds `row_count` rows; `name` says which buffer it is. */
scb_status scb_cl_check_rows(cl_mem buffer, uint64_t row_count, size_t row_bytes, const char *name,
                             scb_error *err);

typedef struct scb_cl_pinned {
    cl_mem buffer;
    char *bytes;
    size_t size_bytes;
} scb_cl_pinned;

/* At least `size_bytes` that the host may both read and write. Call scb_cl_unpin afterwards, also
 * after a failure; it leaves `pinned` empty. */
scb_status scb_cl_pin(const scb_cl_scene *gpu, size_t size_bytes, uint32_t thread_count,
                      scb_cl_pinned *out, scb_error *err);
/* Gives `status`, that of the work done with the memory, unless only unpinning fails. */
scb_status scb_cl_unpin(const scb_cl_scene *gpu, scb_cl_pinned *pinned, scb_status status,
                        scb_error *err);

#endif

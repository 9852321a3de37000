#include "opencl/host/transfer.h"

#include "base/parallel.h"
#include "base/sizes.h"
#include "records/batches.h"

enum { SLICE_BYTES = 128 << 10 }; /* What a thread converts at a time. */

/* The rows of a transfer that one slot holds. */
typedef struct chunk {
    const scb_cl_transfer *transfer;
    scb_cl_slot *slot;
    uint64_t first;
    size_t count;
} chunk;

static uint64_t chunk_rows(const scb_cl_route *route, const scb_cl_transfer *transfer)
{
    return scb_round_up(route->chunk_bytes / transfer->row_bytes, SCB_FIELD_TILE_ROWS);
}

static chunk chunk_at(const scb_cl_route *route, const scb_cl_transfer *transfer, uint64_t first,
                      uint32_t slot)
{
    return (chunk){transfer, &route->lane->slots[slot], first,
                   scb_smaller(transfer->count - first, chunk_rows(route, transfer))};
}

static chunk start_chunk(const scb_cl_route *route, const scb_cl_transfer *transfer, uint64_t first)
{
    route->lane->last_slot ^= 1;
    return chunk_at(route, transfer, first, route->lane->last_slot);
}

static scb_status convert_slice(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const chunk *c = context;
    c->transfer->convert(c->transfer->user, c->slot->memory.bytes + first * c->transfer->row_bytes,
                         c->first + first, end - first);
    return SCB_OK;
}

static scb_status convert(const scb_cl_route *route, chunk *c, scb_error *err)
{
    enum { MIN_SHARED_SLICES = 3 }; /* Fewer are done before another thread wakes. */
    uint64_t slice_rows = scb_round_up(SLICE_BYTES / c->transfer->row_bytes, SCB_FIELD_TILE_ROWS);
    uint32_t thread_count = c->count < MIN_SHARED_SLICES * slice_rows ? 1 : route->thread_count;
    return scb_parallel_for(convert_slice, c, c->count, slice_rows, thread_count, err);
}

static size_t buffer_offset(const chunk *c)
{
    return (c->transfer->first_row + c->first) * c->transfer->row_bytes;
}

scb_status scb_cl_send(const scb_cl_route *route, const scb_cl_transfer *transfer, scb_error *err)
{
    scb_cl_lane *lane = route->lane;
    SCB_TRY(scb_cl_fit_buffer(route->gpu, lane, transfer->role,
                              (transfer->first_row + transfer->count) * transfer->row_bytes, err));
    for (uint64_t first = 0; first < transfer->count; first += chunk_rows(route, transfer)) {
        chunk c = start_chunk(route, transfer, first);
        size_t size_bytes = c.count * transfer->row_bytes;
        if (first > 0)
            clFlush(lane->queue);
        SCB_TRY(scb_cl_finish_events(&c.slot->transfer, 1, SCB_OK, NULL, err));
        SCB_TRY(scb_cl_fit_slot(route->gpu, c.slot, size_bytes, route->thread_count, err));
        SCB_TRY(convert(route, &c, err));
        cl_int code = clEnqueueWriteBuffer(lane->queue, lane->buffers[transfer->role], CL_FALSE,
                                           buffer_offset(&c), size_bytes, c.slot->memory.bytes, 0,
                                           NULL, &c.slot->transfer);
        SCB_TRY(scb_cl_check(code, "write to the device", err));
    }
    return SCB_OK;
}

static scb_status request_chunk(const scb_cl_route *route, const scb_cl_transfer *transfer,
                                uint64_t first, scb_error *err)
{
    if (first >= transfer->count)
        return SCB_OK;
    const scb_cl_lane *lane = route->lane;
    chunk c = start_chunk(route, transfer, first);
    size_t size_bytes = c.count * transfer->row_bytes;
    SCB_TRY(scb_cl_fit_slot(route->gpu, c.slot, size_bytes, route->thread_count, err));
    /* The queue puts this read after any write from the same memory. */
    scb_cl_forget_transfer(c.slot);
    cl_int code =
        clEnqueueReadBuffer(lane->queue, lane->buffers[transfer->role], CL_FALSE, buffer_offset(&c),
                            size_bytes, c.slot->memory.bytes, 0, NULL, &c.slot->transfer);
    return scb_cl_check(code == CL_SUCCESS ? clFlush(lane->queue) : code, "read from the device",
                        err);
}

scb_status scb_cl_start_receiving(const scb_cl_route *route, const scb_cl_transfer *transfer,
                                  scb_error *err)
{
    return request_chunk(route, transfer, 0, err);
}

scb_status scb_cl_finish_receiving(const scb_cl_route *route, const scb_cl_transfer *transfer,
                                   scb_error *err)
{
    for (uint64_t first = 0; first < transfer->count; first += chunk_rows(route, transfer)) {
        chunk c = chunk_at(route, transfer, first, route->lane->last_slot);
        SCB_TRY(request_chunk(route, transfer, first + c.count, err));
        SCB_TRY(scb_cl_finish_events(&c.slot->transfer, 1, SCB_OK, NULL, err));
        SCB_TRY(convert(route, &c, err));
    }
    return SCB_OK;
}

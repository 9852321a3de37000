/* Copies arrays into the tables, keeping equal ones once. */
#include "builder/state.h"

#include <string.h>
#include <xxhash.h>

void scb_copy_bytes(const scb_builder *builder, void *out, const void *from, uint64_t size_bytes)
{
    const uint64_t step = 1 << 20;
#pragma omp parallel for num_threads(scb_threads_for(builder, size_bytes / 64))
    for (uint64_t at = 0; at < size_bytes; at += step)
        memcpy((char *)out + at, (const char *)from + at,
               size_bytes - at < step ? size_bytes - at : step);
}

static inline void copy_rows(char *out, uint64_t out_stride, scb_array from, uint64_t count,
                             size_t size)
{
    for (uint64_t i = 0; i < count; i++)
        memcpy(out + i * out_stride, (const char *)from.data + i * from.stride_bytes, size);
}

void scb_copy_strided(void *out, uint64_t out_stride, scb_array from, uint64_t count, size_t size)
{
    if (out_stride == size && from.stride_bytes == size) {
        memcpy(out, from.data, count * size);
        return;
    }
    /* A constant size makes each row's copy a move or two. */
    switch (size) {
    case 1:
        copy_rows(out, out_stride, from, count, 1);
        break;
    case 2:
        copy_rows(out, out_stride, from, count, 2);
        break;
    case 4:
        copy_rows(out, out_stride, from, count, 4);
        break;
    case 8:
        copy_rows(out, out_stride, from, count, 8);
        break;
    case 12:
        copy_rows(out, out_stride, from, count, 12);
        break;
    case 16:
        copy_rows(out, out_stride, from, count, 16);
        break;
    default:
        copy_rows(out, out_stride, from, count, size);
    }
}

void scb_pack_chunk(void *out, scb_array array, uint64_t first, uint64_t count, size_t size)
{
    uint64_t stride = array.stride_bytes ? array.stride_bytes : size;
    scb_copy_strided(out, size, (scb_array){(const char *)array.data + first * stride, stride},
                     count, size);
}

uint64_t scb_pack_rows(const scb_builder *builder, void *out, scb_array from, uint64_t count,
                       size_t row_size)
{
    uint64_t hash = 0;
#pragma omp parallel for num_threads(scb_threads_for(builder, count)) reduction(+ : hash)
    for (uint64_t chunk = 0; chunk < scb_chunks_in(count); chunk++) {
        uint64_t first = chunk * SCB_CHUNK_ROWS, rows = scb_chunk_end(chunk, count) - first;
        char *to = (char *)out + first * row_size;
        scb_pack_chunk(to, from, first, rows, row_size);
        hash += XXH3_64bits_withSeed(to, rows * row_size, chunk);
    }
    return hash;
}

scb_status scb_share_last_run(scb_builder *builder, uint32_t table, uint64_t count, size_t row_size,
                              uint64_t hash, uint32_t *out_first, scb_error *err)
{
    scb_rows *array = &builder->tables.of[table];
    const char *rows = array->items;
    uint64_t first = array->count - count;
    uint32_t earlier = scb_index_find(&builder->runs, hash + table);
    if (earlier != SCB_NONE && earlier + count <= first &&
        memcmp(rows + earlier * row_size, rows + first * row_size, count * row_size) == 0) {
        array->count = first;
        *out_first = earlier;
        return SCB_OK;
    }
    *out_first = (uint32_t)first;
    return scb_index_store(&builder->runs, hash + table, *out_first) ? SCB_OK
                                                                     : scb_fail_memory(err);
}

scb_status scb_add_run(scb_builder *builder, uint32_t table, scb_array from, uint64_t count,
                       size_t row_size, uint32_t *out_first, scb_error *err)
{
    *out_first = SCB_NONE;
    if (!from.data || count == 0)
        return SCB_OK;
    void *rows;
    SCB_TRY(scb_grow_table(builder, table, count, row_size, &rows, err));
    uint64_t hash = scb_pack_rows(builder, rows, from, count, row_size);
    return scb_share_last_run(builder, table, count, row_size, hash, out_first, err);
}

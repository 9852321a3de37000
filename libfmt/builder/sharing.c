/* Copies arrays into the tables, keeping equal ones once. */
#include "builder/reduce.h"

#include <string.h>
#include <xxhash.h>

/* Rows of `size` bytes to be packed into `out`. */
typedef struct row_copy {
    char *out;
    scb_array from;
    size_t size;
} row_copy;

static scb_status copy_block(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const row_copy *copy = context;
    memcpy(copy->out + first, (const char *)copy->from.data + first, end - first);
    return SCB_OK;
}

void scb_copy_bytes(const scb_builder *builder, void *out, const void *from, uint64_t size_bytes)
{
    scb_parallel_for(copy_block, &(row_copy){out, {from, 0}, 1}, size_bytes, 1 << 20,
                     scb_threads_for(builder, size_bytes / 64), NULL);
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

void scb_pack_block(void *out, scb_array array, uint64_t first, uint64_t count, size_t size)
{
    uint64_t stride = array.stride_bytes ? array.stride_bytes : size;
    scb_copy_strided(out, size, (scb_array){(const char *)array.data + first * stride, stride},
                     count, size);
}

static scb_status pack_and_hash(const void *context, uint64_t first, uint64_t end, scb_totals *out,
                                scb_error *err)
{
    (void)err;
    const row_copy *copy = context;
    char *packed = copy->out + first * copy->size;
    scb_pack_block(packed, copy->from, first, end - first, copy->size);
    out->sum = XXH3_64bits_withSeed(packed, (end - first) * copy->size, first);
    return SCB_OK;
}

uint64_t scb_pack_rows(const scb_builder *builder, void *out, scb_array from, uint64_t count,
                       size_t row_size)
{
    scb_totals totals;
    scb_reduce_rows(builder, pack_and_hash, &(row_copy){out, from, row_size}, count, &totals, NULL);
    return totals.sum;
}

scb_status scb_share_last_run(scb_builder *builder, uint32_t table, uint64_t count, uint64_t hash,
                              uint32_t *out_first, scb_error *err)
{
    scb_rows *array = &builder->tables.of[table];
    const char *rows = array->items;
    uint64_t first = array->count - count, row_size = scb_table_stride(table);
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
                       uint32_t *out_first, scb_error *err)
{
    *out_first = SCB_NONE;
    if (!from.data || count == 0)
        return SCB_OK;
    void *rows;
    SCB_TRY(scb_grow_table(builder, table, count, &rows, err));
    uint64_t hash = scb_pack_rows(builder, rows, from, count, scb_table_stride(table));
    return scb_share_last_run(builder, table, count, hash, out_first, err);
}

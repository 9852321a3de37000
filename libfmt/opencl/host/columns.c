#include "opencl/host/columns.h"

#include "base/os.h"
#include "base/parallel.h"
#include "base/sizes.h"
#include "base/stream.h"
#include "records/batches.h"

#include <sceneblob/user_records.h>

#include <string.h>

static const scb_hit_field_info hit_fields[SCB_HIT_FIELD_COUNT] = {
    [SCB_HIT_T] = {"t", SCB_TYPE_F32, 1},
    [SCB_HIT_U] = {"u", SCB_TYPE_F32, 1},
    [SCB_HIT_V] = {"v", SCB_TYPE_F32, 1},
    [SCB_HIT_TRIANGLE] = {"triangle", SCB_TYPE_U32, 1},
    [SCB_HIT_PLACEMENT] = {"placement", SCB_TYPE_U32, 1},
    [SCB_HIT_POSITION] = {"position", SCB_TYPE_F64, 3},
    [SCB_HIT_NORMAL] = {"normal", SCB_TYPE_F32, 3},
    [SCB_HIT_MATERIAL] = {"material", SCB_TYPE_U32, 1},
    [SCB_HIT_FACE] = {"face", SCB_TYPE_U32, 1},
    [SCB_HIT_USER_ID] = {"user_id", SCB_TYPE_U32, 1},
    [SCB_HIT_INSTANCE] = {"instance", SCB_TYPE_U32, 1},
    [SCB_HIT_MESH] = {"mesh", SCB_TYPE_U32, 1},
    [SCB_HIT_VERTICES] = {"vertices", SCB_TYPE_U32, 3},
    [SCB_HIT_SHADING_NORMAL] = {"shading_normal", SCB_TYPE_F32, 3},
    [SCB_HIT_COLOUR] = {"colour", SCB_TYPE_F32, 4},
    [SCB_HIT_UV] = {"uv", SCB_TYPE_F32, 2},
};

const scb_hit_field_info *scb_get_hit_field(uint32_t field)
{
    return field < SCB_HIT_FIELD_COUNT ? &hit_fields[field] : NULL;
}

/* Whether the members of scb_hit go to one array of records that start with it. */
static bool wants_records(const scb_cl_hit_outputs *outputs)
{
    const scb_cl_output *t = &outputs->fields[SCB_HIT_T];
    for (size_t field = SCB_HIT_T; field <= SCB_HIT_PLACEMENT; field++) {
        const scb_cl_output *member = &outputs->fields[field];
        if (!member->data || !member->stride_bytes || member->stride_bytes != t->stride_bytes ||
            (uintptr_t)member->data != (uintptr_t)t->data + field * sizeof(uint32_t))
            return false;
    }
    return true;
}

static scb_status find_wanted(const scb_cl_hit_outputs *outputs, uint32_t *wanted, scb_error *err)
{
    if (!outputs)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the outputs are NULL");
    *wanted = 0;
    for (uint32_t field = 0; field < sizeof outputs->fields / sizeof *outputs->fields; field++) {
        if (outputs->fields[field].data && field >= SCB_HIT_FIELD_COUNT)
            return scb_fail(err, SCB_ERR_ARGUMENT, "hits have no field %u", field);
        *wanted |= outputs->fields[field].data ? 1U << field : 0;
    }
    return SCB_OK;
}

scb_status scb_cl_plan_hit_columns(const scb_cl_hit_outputs *outputs, uint32_t record_bytes,
                                   bool has_position, scb_cl_columns *out, scb_error *err)
{
    uint32_t wanted = 0;
    SCB_TRY(find_wanted(outputs, &wanted, err));
    /* The first fields are the members of the query's own record, and need no second kernel. */
    uint32_t member_count = SCB_HIT_POSITION + has_position;
    bool is_computed = wanted >> member_count != 0;
    *out = (scb_cl_columns){.computed_fields = is_computed ? wanted : 0,
                            .has_records = wants_records(outputs),
                            .starts_with_t = wanted >> SCB_HIT_T & 1};
    uint32_t offset = 0;
    for (uint32_t field = 0; field < SCB_HIT_FIELD_COUNT; field++) {
        const scb_cl_output *output = &outputs->fields[field];
        bool is_position = field == SCB_HIT_POSITION;
        uint32_t word_bytes = hit_fields[field].component_count * (uint32_t)sizeof(uint32_t);
        uint32_t host_bytes = is_position ? 2 * word_bytes : word_bytes;
        uint32_t device_bytes = is_computed ? host_bytes : word_bytes;
        int64_t stride_bytes = output->stride_bytes ? output->stride_bytes : host_bytes;
        if (out->has_records && field > SCB_HIT_T && field <= SCB_HIT_PLACEMENT)
            out->items[0].size_bytes += device_bytes;
        else if (output->data)
            out->items[out->count++] =
                (scb_cl_column){output->data, stride_bytes, offset, device_bytes, is_position};
        offset += output->data || !is_computed ? device_bytes : 0;
    }
    out->row_bytes = is_computed ? offset : record_bytes;
    return SCB_OK;
}

scb_status scb_cl_plan_one_column(const scb_cl_output *output, uint32_t value_bytes,
                                  scb_cl_columns *out, scb_error *err)
{
    if (!output)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the output is NULL");
    *out = (scb_cl_columns){.row_bytes = value_bytes, .count = output->data != NULL};
    out->items[0] =
        (scb_cl_column){.data = output->data,
                        .stride_bytes = output->stride_bytes ? output->stride_bytes : value_bytes,
                        .size_bytes = value_bytes};
    return SCB_OK;
}

typedef struct touching {
    const scb_cl_column *columns;
    uint32_t column_count;
    uint64_t first;
    uint64_t end;
} touching;

static uint64_t rows_per_page(const scb_cl_column *column)
{
    return scb_larger(SCB_OS_HUGE_PAGE_BYTES / (uint64_t)llabs(column->stride_bytes), 1);
}

/* Item i is a page of column i % column_count. */
static scb_status touch_pages(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const touching *t = context;
    for (uint64_t i = first; i < end; i++) {
        const scb_cl_column *column = &t->columns[i % t->column_count];
        uint64_t row = t->first + i / t->column_count * rows_per_page(column);
        if (row >= t->end)
            continue;
        volatile atomic_char *byte = (void *)(column->data + (int64_t)row * column->stride_bytes);
        atomic_fetch_or(byte, 0); /* One fault, where a read and a write would take two. */
    }
    return SCB_OK;
}

void scb_cl_touch_columns(const scb_cl_column *columns, uint32_t column_count, uint64_t first,
                          uint64_t end, uint32_t thread_count)
{
    uint64_t page_count = 0;
    for (uint32_t i = 0; i < column_count; i++)
        page_count =
            scb_larger(page_count, scb_block_count(end - first, rows_per_page(&columns[i])));
    if (page_count > 1)
        scb_parallel_for(touch_pages, &(touching){columns, column_count, first, end},
                         page_count * column_count, 1, thread_count, NULL);
}

/* A column's place in a tile. */
typedef struct block {
    char *to;
    int64_t to_stride_bytes;
    const char *from;
    size_t from_stride_bytes;
    size_t count;
} block;

static inline __attribute__((always_inline)) void copy_values(block b, size_t size_bytes)
{
    for (size_t i = 0; i < b.count; i++)
        memcpy(b.to + (int64_t)i * b.to_stride_bytes, b.from + i * b.from_stride_bytes, size_bytes);
}

/* With a constant size, a copy is a move or two rather than a call. */
static void copy_column(block b, size_t size_bytes, bool is_streamed)
{
    if (b.from_stride_bytes == size_bytes && b.to_stride_bytes == (int64_t)size_bytes)
        scb_copy(b.to, b.from, b.count * size_bytes, is_streamed);
    else if (size_bytes == sizeof(float))
        copy_values(b, sizeof(float));
    else if (size_bytes == sizeof(float[3]))
        copy_values(b, sizeof(float[3]));
    else if (size_bytes == sizeof(scb_hit))
        copy_values(b, sizeof(scb_hit));
    else if (size_bytes == sizeof(double[3]))
        copy_values(b, sizeof(double[3]));
    else
        copy_values(b, size_bytes);
}

/* `offsets` are a second term for each number, or NULL. */
static void widen_positions(block b, const float *offsets, const double origin[3], bool is_streamed)
{
    enum { BLOCK_ROWS = 128 };
    const double shift[3] = {origin[0], origin[1], origin[2]};
    double sums[BLOCK_ROWS][3];
    for (size_t done = 0; done < b.count; done += BLOCK_ROWS) {
        size_t count = scb_smaller(b.count - done, BLOCK_ROWS);
        for (size_t i = 0, row = done; i < count; i++, row++) {
            const float *base = (const float *)(b.from + row * b.from_stride_bytes);
#pragma GCC unroll 3
            for (size_t axis = 0; axis < 3; axis++)
                sums[i][axis] = shift[axis] + base[axis] + (offsets ? offsets[3 * row + axis] : 0);
        }
        copy_column((block){b.to + (int64_t)done * b.to_stride_bytes, b.to_stride_bytes,
                            (const char *)sums, sizeof *sums, count},
                    sizeof *sums, is_streamed);
    }
}

static void unpack_tile(const scb_cl_columns *columns, const scb_cl_column *column,
                        const double origin[3], const char *tile, uint64_t first, size_t count)
{
    block b = {column->data + (int64_t)first * column->stride_bytes, column->stride_bytes,
               tile + column->offset, columns->row_bytes, count};
    const float *offsets = NULL;
    if (columns->computed_fields) {
        b.from = tile + column->offset * count;
        b.from_stride_bytes = column->is_position ? sizeof(float[3]) : column->size_bytes;
        offsets = (const float *)(b.from + count * b.from_stride_bytes);
    }
    if (column->is_position)
        widen_positions(b, offsets, origin, columns->is_streamed);
    else
        copy_column(b, column->size_bytes, columns->is_streamed);
}

void scb_cl_unpack_rows(const scb_cl_columns *columns, const double origin[3], const char *rows,
                        uint64_t first, size_t count)
{
    for (size_t done = 0; done < count; done += SCB_FIELD_TILE_ROWS)
        for (uint32_t i = 0; i < columns->count; i++)
            unpack_tile(columns, &columns->items[i], origin, rows + done * columns->row_bytes,
                        first + done, scb_smaller(count - done, SCB_FIELD_TILE_ROWS));
    scb_finish_streaming();
}

void scb_cl_advance_rows(const scb_cl_columns *columns, char *rows, const double *advances,
                         size_t count)
{
    size_t stride_bytes =
        columns->computed_fields ? columns->items->size_bytes : columns->row_bytes;
    for (size_t i = 0; columns->starts_with_t && i < count; i++) {
        size_t in_tile = i % SCB_FIELD_TILE_ROWS;
        float *t = (float *)(rows + (i - in_tile) * columns->row_bytes + in_tile * stride_bytes);
        *t = (float)(*t + advances[i]);
    }
}

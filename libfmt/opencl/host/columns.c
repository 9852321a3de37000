#include "opencl/host/columns.h"

#include "base/sizes.h"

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

/* Neighbours in both the device's row and the caller's record become one column. */
static void add_column(scb_cl_columns *columns, scb_cl_column added)
{
    scb_cl_column *last = columns->count ? &columns->items[columns->count - 1] : NULL;
    if (last && !last->is_position && !added.is_position &&
        last->stride_bytes == added.stride_bytes && last->data + last->size_bytes == added.data &&
        last->offset + last->size_bytes == added.offset)
        last->size_bytes += added.size_bytes;
    else
        columns->items[columns->count++] = added;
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
                            .starts_with_t = wanted >> SCB_HIT_T & 1};
    uint32_t offset = 0;
    for (uint32_t field = 0; field < SCB_HIT_FIELD_COUNT; field++) {
        const scb_cl_output *output = &outputs->fields[field];
        bool is_position = field == SCB_HIT_POSITION;
        uint32_t word_bytes = hit_fields[field].component_count * (uint32_t)sizeof(uint32_t);
        uint32_t host_bytes = is_position ? 2 * word_bytes : word_bytes;
        uint32_t device_bytes = is_computed ? host_bytes : word_bytes;
        if (output->data)
            add_column(out,
                       (scb_cl_column){output->data,
                                       output->stride_bytes ? output->stride_bytes : host_bytes,
                                       offset, device_bytes, is_position});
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

/* A column's place in a block of rows. */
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
static void copy_column(block b, size_t size_bytes)
{
    if (size_bytes == sizeof(float))
        copy_values(b, sizeof(float));
    else if (size_bytes == sizeof(float[2]))
        copy_values(b, sizeof(float[2]));
    else if (size_bytes == sizeof(float[3]))
        copy_values(b, sizeof(float[3]));
    else if (size_bytes == sizeof(float[4]))
        copy_values(b, sizeof(float[4]));
    else if (size_bytes == sizeof(scb_hit))
        copy_values(b, sizeof(scb_hit));
    else
        copy_values(b, size_bytes);
}

static void widen_positions(block b, bool has_offset, const double origin[3])
{
    const double shift[3] = {origin[0], origin[1], origin[2]};
    for (size_t i = 0; i < b.count; i++) {
        const float *terms = (const float *)(b.from + i * b.from_stride_bytes);
        char *to = b.to + (int64_t)i * b.to_stride_bytes;
#pragma GCC unroll 3
        for (size_t axis = 0; axis < 3; axis++) {
            double sum = shift[axis] + terms[axis] + (has_offset ? terms[3 + axis] : 0);
            memcpy(to + axis * sizeof sum, &sum, sizeof sum);
        }
    }
}

void scb_cl_unpack_rows(const scb_cl_columns *columns, const double origin[3], const char *rows,
                        uint64_t first, size_t count)
{
    /* So few rows that they stay in the cache from column to column. */
    enum { BLOCK_ROWS = 256 };
    const scb_cl_column *items = columns->items;
    size_t row_bytes = columns->row_bytes;
    if (items->size_bytes == row_bytes && items->stride_bytes == (int64_t)row_bytes &&
        !items->is_position) {
        memcpy(items->data + first * row_bytes, rows, count * row_bytes);
        return;
    }
    for (size_t done = 0; done < count; done += BLOCK_ROWS)
        for (const scb_cl_column *column = items; column < items + columns->count; column++) {
            block b = {column->data + (int64_t)(first + done) * column->stride_bytes,
                       column->stride_bytes, rows + done * row_bytes + column->offset, row_bytes,
                       scb_smaller(count - done, BLOCK_ROWS)};
            if (column->is_position)
                widen_positions(b, column->size_bytes > sizeof(float[3]), origin);
            else
                copy_column(b, column->size_bytes);
        }
}

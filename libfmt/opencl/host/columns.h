/* From the rows that kernels write to the caller's arrays. */
#ifndef SCB_OPENCL_HOST_COLUMNS_H
#define SCB_OPENCL_HOST_COLUMNS_H

#include "opencl/core/loaded.h"

#include <sceneblob/arrays.h>

/* Some bytes of each row, and the array that they go to. */
typedef struct scb_cl_column {
    char *data;
    int64_t stride_bytes;
    uint32_t offset;     /* The bytes that come before it in each of the device's rows. */
    uint32_t size_bytes; /* On the device. */
    bool is_position;    /* One or two float[3], whose sum with the origin goes out in double. */
} scb_cl_column;

typedef struct scb_cl_columns {
    uint32_t row_bytes;
    /* The bits for batches/fields.cl, which writes tiles. 0: it need not run, and the rows are the
     * query's own records. */
    uint32_t computed_fields;
    uint32_t has_records; /* 1: in a tile, the members of scb_hit share one array. */
    bool is_streamed;     /* The results are too many to stay in the cache. */
    bool starts_with_t;
    uint32_t count;
    scb_cl_column items[SCB_HIT_FIELD_COUNT];
} scb_cl_columns;

/* For a query that writes records of `record_bytes`: scb_hit or scb_closest. */
scb_status scb_cl_plan_hit_columns(const scb_cl_hit_outputs *outputs, uint32_t record_bytes,
                                   bool has_position, scb_cl_columns *out, scb_error *err);
/* For a query that writes one value a row. */
scb_status scb_cl_plan_one_column(const scb_cl_output *output, uint32_t value_bytes,
                                  scb_cl_columns *out, scb_error *err);

/* Has the system provide the memory of rows `first` to `end` - 1, whose values stay. It clears a
 * fresh huge page on one thread, and would hold up all the threads that unpack neighbouring rows.
 */
void scb_cl_touch_columns(const scb_cl_column *columns, uint32_t column_count, uint64_t first,
                          uint64_t end, uint32_t thread_count);

/* Adds each of `advances` to the t of its row. */
void scb_cl_advance_rows(const scb_cl_columns *columns, char *rows, const double *advances,
                         size_t count);

/* Copies `rows` to the caller's rows from `first` on. In both calls `rows` start with a tile, and
 * end with one. */
void scb_cl_unpack_rows(const scb_cl_columns *columns, const double origin[3], const char *rows,
                        uint64_t first, size_t count);

#endif

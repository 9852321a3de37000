/* From the rows that kernels write to the caller's arrays. */
#ifndef SCB_OPENCL_HOST_COLUMNS_H
#define SCB_OPENCL_HOST_COLUMNS_H

#include "opencl/core/loaded.h"

#include <sceneblob/arrays.h>

/* Some bytes of each row, and the array that they go to. */
typedef struct scb_cl_column {
    char *data;
    int64_t stride_bytes;
    uint32_t offset;     /* In the device's row. */
    uint32_t size_bytes; /* Likewise. */
    bool is_position;    /* One or two float[3], whose sum with the origin goes out in double. */
} scb_cl_column;

typedef struct scb_cl_columns {
    uint32_t row_bytes;
    uint32_t computed_fields; /* The bits for batches/fields.cl, or 0 if it need not run. */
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

/* Copies `rows` to the caller's rows from `first` on. */
void scb_cl_unpack_rows(const scb_cl_columns *columns, const double origin[3], const char *rows,
                        uint64_t first, size_t count);

#endif

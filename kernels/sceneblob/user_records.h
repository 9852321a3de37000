/* Typed tables: users' own records and their schemas. Shared by host and device. */
#ifndef SCB_USER_RECORDS_H
#define SCB_USER_RECORDS_H

#include "records.h"

enum {
    SCB_TYPE_RECORD = 0,
    SCB_TYPE_I8 = 1,
    SCB_TYPE_U8 = 2,
    SCB_TYPE_I16 = 3,
    SCB_TYPE_U16 = 4,
    SCB_TYPE_I32 = 5,
    SCB_TYPE_U32 = 6,
    SCB_TYPE_I64 = 7,
    SCB_TYPE_U64 = 8,
    SCB_TYPE_F16 = 9,
    SCB_TYPE_F32 = 10,
    SCB_TYPE_F64 = 11,
    SCB_TYPE_BOOL = 12, /* One byte. */
    SCB_TYPE_CHAR = 13, /* One byte; the last dimension is a text, padded with zeros. */
    SCB_TYPE_COUNT = 14
};

/* What a table's rows belong to. */
enum {
    SCB_ROWS_FREE = 0,
    SCB_ROWS_RAGGED = 1, /* Runs of differing length. */
    SCB_ROWS_SINGLE = 2, /* A parameter block: one row. */
    SCB_ROWS_PER_MESH = 3,
    SCB_ROWS_PER_INSTANCE = 4,
    SCB_ROWS_PER_MATERIAL = 5,
    SCB_ROWS_PER_TRIANGLE = 6, /* A run for each mesh: empty, or a row for each triangle. */
    SCB_ROWS_PER_VERTEX = 7,   /* Likewise for each vertex. */
    SCB_ROWS_KIND_COUNT = 8
};

#define SCB_MAX_USER_TABLES 4096U
#define SCB_MAX_USER_FIELDS 4096U /* In one table, nested ones counted. */
#define SCB_MAX_FIELD_DEPTH 16U
#define SCB_MAX_FIELD_RANK 4U
#define SCB_MAX_ROW_BYTES (1U << 24)
/* Rows and runs start at a multiple of this in the user data: OpenCL's widest vector. */
#define SCB_USER_ALIGNMENT 128U

/* A table's fields are listed depth first: a record is followed by all that it holds. They are
 * laid out as OpenCL C would: in order, each at the next multiple of its alignment. */
typedef struct scb_user_field {
    scb_u32 name;
    scb_u32 type;
    scb_u32 lanes;                     /* 1, or a vector's 2, 3, 4, 8 or 16. */
    scb_u32 offset;                    /* Bytes into the record that holds the field. */
    scb_u32 element_bytes;             /* A vector of 3 takes the room of 4. */
    scb_u32 nested_count;              /* Fields inside this one, at any depth. */
    scb_u32 shape[SCB_MAX_FIELD_RANK]; /* Array dimensions, outermost first, then zeros. */
} scb_user_field;
SCB_RECORD_SIZE(scb_user_field, 40);

/* Consecutive rows of a table. Each run stands alone, so any chunk of a file can be checked alone.
 */
typedef struct scb_user_run {
    scb_u64 first_row;
    scb_u64 row_count;
} scb_user_run;
SCB_RECORD_SIZE(scb_user_run, 16);

/* A row that does not exist. */
#define SCB_NO_ROW (~(scb_u64)0)

typedef struct scb_user_table {
    scb_u32 name;
    scb_u32 kind;
    scb_u32 first_field;
    scb_u32 field_count; /* Nested ones counted. */
    scb_u32 row_bytes;
    scb_u32 run_count;
    scb_u64 row_count;
    scb_u64 rows_at; /* Bytes into the user data. */
    scb_u64 runs_at; /* Likewise. */
} scb_user_table;
SCB_RECORD_SIZE(scb_user_table, 48);

#endif

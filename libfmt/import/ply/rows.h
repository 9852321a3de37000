/* Reads runs of an element's rows, in any encoding. */
#ifndef SCB_IMPORT_PLY_ROWS_H
#define SCB_IMPORT_PLY_ROWS_H

#include "import/ply/ply.h"

typedef enum row_pass {
    ROWS_MEASURE, /* Puts the length of each row's lists in starts[row + 1]. */
    ROWS_DECODE   /* Fills the columns. */
} row_pass;

/* The rows that one thread takes. */
typedef struct row_block {
    const char *at;
    size_t first_row;
    size_t row_count;
    const char *after; /* Where the rows end, once they are read. */
    bool needs_double;
} row_block;

/* Decoding met a list that is not of its property's `length`. The caller measures, and retries. */
#define PLY_RAGGED SCB_ERR_UNSUPPORTED

/* With `by_line`, a row of text must be exactly one line. */
scb_status ply_read_rows(const ply *p, const ply_element *element, row_pass pass, bool by_line,
                         row_block *block, scb_error *err);

/* The length of a binary list, or a negative number if it is no length. */
SCAN_INLINE double ply_binary_count(const char *at, uint32_t type, size_t bytes, bool swap)
{
    if (type == SCB_TYPE_U8)
        return (unsigned char)*at;
    char native[8] = {0};
    for (size_t i = 0; i < bytes; i++)
        native[i] = at[swap ? bytes - 1 - i : i];
    double count = ply_value(native, type);
    return count == floor(count) ? count : -1;
}

#endif

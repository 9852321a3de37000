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
    scan_problem problem;
    bool ragged; /* Decoding stopped at a list that is not of the property's `length`. */
    bool needs_double;
} row_block;

/* With `by_line`, a row of text must be exactly one line. Returns where the rows end, or NULL
 * after setting `problem` or `ragged`. */
const char *ply_read_rows(const ply *p, const ply_element *element, row_pass pass, bool by_line,
                          row_block *block);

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

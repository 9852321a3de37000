/* The text at the head of a .npy file, which is a Python literal, and the fields it describes. */
#ifndef SCB_TOOLS_NPY_DTYPE_H
#define SCB_TOOLS_NPY_DTYPE_H

#include "base/array.h"
#include "npy.h"

#include <stdio.h>

/* Marks a parsed field's type until its bytes have been swapped. */
#define NPY_BIG_ENDIAN 0x100U

typedef struct npy_header {
    npy_array array; /* Without data. */
    scb_field *fields;
    bool fortran_order;
    SCB_ARRAY(void *) blocks; /* The fields and names, for the caller to free. */
} npy_header;

/* Fills a zeroed header. Returns NULL, or what is wrong. */
const char *npy_parse_header(const char *text, size_t size, npy_header *out);

void npy_print_header(FILE *stream, const npy_array *array);

/* The elements of an array field; 1 for any other. */
static inline uint64_t npy_element_count(const scb_field *field)
{
    uint64_t count = 1;
    for (uint32_t i = 0; i < SCB_MAX_FIELD_RANK && field->shape[i]; i++)
        count *= field->shape[i];
    return count;
}

#endif

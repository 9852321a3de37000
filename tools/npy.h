/* Reads and writes NumPy's .npy files. */
#ifndef SCB_TOOLS_NPY_H
#define SCB_TOOLS_NPY_H

#include <sceneblob/tables.h>

enum { NPY_MAX_RANK = 8 };

/* Little-endian items in C order. A plain dtype is one field with a NULL name. */
typedef struct npy_array {
    const void *data;
    const scb_field *fields;
    uint32_t field_count;
    uint32_t item_bytes;
    uint32_t rank;
    uint64_t shape[NPY_MAX_RANK];
    struct npy_storage *storage; /* Set by npy_read. */
} npy_array;

/* Takes either byte order and either axis order. The data of a plain dtype is aligned. Errors
 * name the file. After a failure there is nothing to close. */
scb_status npy_read(const char *path, npy_array *out, scb_error *err);
void npy_close(npy_array *array);

/* The SCB_TYPE_* of a plain dtype, or SCB_TYPE_RECORD. */
uint32_t npy_type(const npy_array *array);

/* Turns an array of integers or float16 into one of float64, and leaves any other as it is. */
scb_status npy_widen(npy_array *array, scb_error *err);

/* Fields must be in the order of their offsets. The file appears whole or not at all. */
scb_status npy_write(const char *path, const npy_array *array, scb_error *err);

#endif

/* Memory for large arrays, and arrays that grow. */
#ifndef SCB_BASE_MEMORY_H
#define SCB_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Uninitialised room for count * size bytes, to be released with free(). NULL if the product
 * overflows or memory runs out, never for a count of 0. Large blocks ask for huge pages, since
 * page faults would otherwise cost more than filling them. */
void *scb_allocate(uint64_t count, size_t size);

/* Zero it to start, and free(rows) to end. */
typedef struct scb_rows {
    void *rows;
    uint64_t count;
    uint64_t capacity;
} scb_rows;

/* Adds `count` uninitialised rows and returns the first, or returns NULL and changes nothing. */
void *scb_append(scb_rows *array, uint64_t count, size_t row_size);

#endif

/* Typed arrays that grow, and memory for large ones. */
#ifndef SCB_IMPORT_ARRAY_H
#define SCB_IMPORT_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Zero it to start, and free(items) to end. The macros evaluate `array` more than once. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define ARRAY_HAS_ROOM(array, extra)                                                               \
    ((array)->items && (array)->capacity - (array)->count >= (extra))

/* Makes room for `extra` more items. False if memory runs out, which changes nothing. */
#define ARRAY_RESERVE(array, extra)                                                                \
    (ARRAY_HAS_ROOM(array, extra) ||                                                               \
     ((array)->items = (__typeof__((array)->items))array_grow(                                     \
          (void *)(array)->items, (array)->count, (extra), sizeof(__typeof__(*(array)->items)),    \
          &(array)->capacity),                                                                     \
      ARRAY_HAS_ROOM(array, extra)))

/* Appends a value. False if memory runs out. */
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, 1) && ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

/* Returns the moved items and raises *capacity, or returns `items` as they were. */
void *array_grow(void *items, size_t count, size_t extra, size_t item_size, size_t *capacity);

/* Uninitialised room for count * item_size bytes, to be released with free(). NULL if the product
 * overflows or memory runs out, never for a count of 0. Large blocks get huge pages. */
void *array_allocate(size_t count, size_t item_size);

#endif

/* Arrays that grow, and memory for large ones. */
#ifndef SCB_BASE_ARRAY_H
#define SCB_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* Uninitialised room for count * item_bytes, to be released with free(). NULL if the product
 * overflows or memory runs out, never for a count of 0. Large blocks ask for huge pages, since
 * page faults would otherwise cost more than filling them. */
void *scb_allocate(size_t count, size_t item_bytes);

/* Zero it to start, and free(items) to end. The macros evaluate `array` more than once. */
#define SCB_ARRAY(type)                                                                            \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define SCB_HAS_ROOM(array, extra) ((array)->items && (array)->capacity - (array)->count >= (extra))

#define SCB_RESERVE_SIZED(array, extra, item_bytes)                                                \
    (SCB_HAS_ROOM(array, extra) ||                                                                 \
     ((array)->items = (__typeof__((array)->items))scb_grow(                                       \
          (void *)(array)->items, (array)->count, (extra), (item_bytes), &(array)->capacity),      \
      SCB_HAS_ROOM(array, extra)))

/* Makes room for `extra` more items. False if memory runs out, which changes nothing. */
#define SCB_RESERVE(array, extra)                                                                  \
    SCB_RESERVE_SIZED(array, extra, sizeof(__typeof__(*(array)->items)))

/* Appends a value. False if memory runs out. */
#define SCB_PUSH(array, ...)                                                                       \
    (SCB_RESERVE(array, 1) && ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

/* Returns the moved items and raises *capacity, or returns `items` as they were. */
void *scb_grow(void *items, size_t count, size_t extra, size_t item_bytes, size_t *capacity);

/* For rows whose type is known only at run time. */
typedef SCB_ARRAY(void) scb_rows;

/* Adds `count` uninitialised rows and returns the first, or returns NULL and changes nothing. */
void *scb_append(scb_rows *array, size_t count, size_t row_bytes);

#endif

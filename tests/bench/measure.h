/* What the measuring programs share. Each prints one JSON object a line, or fails. */
#ifndef TESTS_BENCH_MEASURE_H
#define TESTS_BENCH_MEASURE_H

#include "base/os.h"
#include "base/parallel.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool holds, const char *message)
{
    if (!holds) {
        fprintf(stderr, "%s\n", message);
        exit(1);
    }
}

/* Runs a call that fills the local `err`. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
        scb_error err;                                                                             \
        require((call) == SCB_OK, err.message);                                                    \
    } while (0)

static inline void *must_allocate(size_t count, size_t size)
{
    void *block = calloc(count + 1, size);
    require(block, "out of memory");
    return block;
}

static inline int compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Sorts the values. */
static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

#endif

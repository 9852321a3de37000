/* Vectors that are passed by value, and ranks, for choosing views and exposures on the host. */
#ifndef SCB_RENDER_VECTOR_H
#define SCB_RENDER_VECTOR_H

#include "base/affine.h"

#include <stdlib.h>

typedef struct vector {
    double at[3];
} vector;

static inline vector vector_of(const double at[3])
{
    return (vector){{at[0], at[1], at[2]}};
}

/* a + scale * b */
static inline vector vector_add(vector a, double scale, vector b)
{
    return (vector){
        {a.at[0] + scale * b.at[0], a.at[1] + scale * b.at[1], a.at[2] + scale * b.at[2]}};
}

static inline vector vector_subtract(vector a, vector b)
{
    return vector_add(a, -1, b);
}

static inline vector vector_scale(double scale, vector v)
{
    return vector_add((vector){{0}}, scale, v);
}

static inline vector vector_cross(vector a, vector b)
{
    vector product;
    scb_cross(a.at, b.at, product.at);
    return product;
}

static inline double vector_length(vector v)
{
    return sqrt(scb_dot(v.at, v.at));
}

/* Zero stays zero. */
static inline vector vector_unit(vector v)
{
    double length = vector_length(v);
    return length > 0 ? vector_scale(1 / length, v) : v;
}

static inline vector vector_from_column(const float rows[3][4], int column)
{
    return (vector){{rows[0][column], rows[1][column], rows[2][column]}};
}

static inline int compare_floats(const void *a, const void *b)
{
    float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

/* The value that `share` of the others lie below; 0 if there are none. Sorts them. */
static inline float percentile(float *values, size_t count, double share)
{
    qsort(values, count, sizeof *values, compare_floats);
    return count > 0 ? values[(size_t)(share * (double)(count - 1))] : 0;
}

#endif

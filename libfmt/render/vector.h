/* Vectors and ranks, for choosing views and exposures on the host. */
#ifndef SCB_RENDER_VECTOR_H
#define SCB_RENDER_VECTOR_H

#include <math.h>
#include <stdlib.h>

typedef struct vector {
    double at[3];
} vector;

/* a + scale * b */
static inline vector vector_add(vector a, double scale, vector b)
{
    return (vector){
        {a.at[0] + scale * b.at[0], a.at[1] + scale * b.at[1], a.at[2] + scale * b.at[2]}};
}

static inline double vector_dot(vector a, vector b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline vector vector_cross(vector a, vector b)
{
    return (vector){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                     a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static inline double vector_length(vector v)
{
    return sqrt(vector_dot(v, v));
}

/* Zero stays zero. */
static inline vector vector_unit(vector v)
{
    double length = vector_length(v);
    return length > 0 ? vector_add((vector){{0}}, 1 / length, v) : v;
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

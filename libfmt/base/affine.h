/* Boxes and affine maps in double precision. The hot loops are unrolled, which keeps a box in
 * registers. */
#ifndef SCB_BASE_AFFINE_H
#define SCB_BASE_AFFINE_H

#include <sceneblob/records.h>

#include <math.h>
#include <stdbool.h>
#include <string.h>

typedef struct scb_box {
    double min[3];
    double max[3];
} scb_box;

typedef struct scb_affine {
    double rows[3][4];
} scb_affine;

#define SCB_EMPTY_BOX ((scb_box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})
#define SCB_IDENTITY ((scb_affine){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

/* One instruction each, which fmin and fmax are not. A NaN in `a` gives `b`. */
static inline double scb_lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double scb_greater(double a, double b)
{
    return a > b ? a : b;
}

/* The nearest float32. Without `volatile`, GCC 12.2 drops the rounding when it vectorises two. */
static inline double scb_nearest_float(double value)
{
    volatile float rounded = (float)value;
    return rounded;
}

static inline bool scb_is_zero(const double vector[3])
{
    return vector[0] == 0 && vector[1] == 0 && vector[2] == 0;
}

/* Whether every element is finite as a float32. */
static inline bool scb_vector_fits(const double vector[3])
{
    return isfinite((float)vector[0]) && isfinite((float)vector[1]) && isfinite((float)vector[2]);
}

static inline bool scb_point_is_finite(const float point[3])
{
    return isfinite(point[0]) && isfinite(point[1]) && isfinite(point[2]);
}

static inline double scb_dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* `out` must be neither `a` nor `b`. */
static inline void scb_cross(const double a[3], const double b[3], double out[3])
{
    out[0] = a[1] * b[2] - a[2] * b[1];
    out[1] = a[2] * b[0] - a[0] * b[2];
    out[2] = a[0] * b[1] - a[1] * b[0];
}

/* Three floats as the doubles that these functions take. */
#define SCB_WIDEN_POINT(point) ((const double[3]){(point)[0], (point)[1], (point)[2]})

/* A row of positions, plus the same row of `residuals` unless that is NULL. */
static inline void scb_join_position(const float (*positions)[3], const float (*residuals)[3],
                                     size_t row, double out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = positions[row][i];
    for (int i = 0; residuals && i < 3; i++)
        out[i] += residuals[row][i];
}

/* The 1-norm of the cross product of two edges: 0 for a flat triangle, and not finite if a corner
 * is not. */
static inline double scb_triangle_size(const double a[3], const double b[3], const double c[3])
{
    const double ab[3] = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    const double ac[3] = {c[0] - a[0], c[1] - a[1], c[2] - a[2]};
    double normal[3];
    scb_cross(ab, ac, normal);
    return fabs(normal[0]) + fabs(normal[1]) + fabs(normal[2]);
}

static inline bool scb_box_is_empty(const scb_box *box)
{
    return box->min[0] > box->max[0];
}

/* The largest coordinate in the box, by magnitude; 0 if it is empty. */
static inline double scb_box_distance(const scb_box *box)
{
    double distance = 0;
    for (int i = 0; i < 3; i++)
        distance = scb_greater(scb_greater(box->max[i], -box->min[i]), distance);
    return distance;
}

/* Adding zero turns -0 into 0, so that the order of merging cannot show. */
static inline void scb_merge_boxes(scb_box *box, const scb_box *other)
{
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        box->min[i] = scb_lesser(other->min[i], box->min[i]) + 0.0;
        box->max[i] = scb_greater(other->max[i], box->max[i]) + 0.0;
    }
}

static inline void scb_box_add_point(scb_box *box, const double point[3])
{
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        box->min[i] = scb_lesser(point[i], box->min[i]);
        box->max[i] = scb_greater(point[i], box->max[i]);
    }
}

static inline void scb_shift_box(scb_box *box, const double shift[3], double sign)
{
    for (int i = 0; i < 3; i++) {
        box->min[i] += sign * shift[i];
        box->max[i] += sign * shift[i];
    }
}

/* Rounding keeps order, so the rounded box is the box of the rounded points. */
static inline scb_box scb_round_box(scb_box box)
{
    for (int i = 0; i < 3; i++) {
        box.min[i] = scb_nearest_float(box.min[i]);
        box.max[i] = scb_nearest_float(box.max[i]);
    }
    return box;
}

/* The largest dot product of `direction` with a point of a box that is not empty. */
static inline double scb_box_reach(const scb_box *box, const double direction[3])
{
    double reach = 0;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        reach += scb_greater(direction[i] * box->min[i], direction[i] * box->max[i]);
    return reach;
}

/* Encloses the image of a box that is not empty. */
static inline scb_box scb_map_box(const scb_affine *map, const scb_box *box)
{
    scb_box mapped;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const double *row = map->rows[i];
        double low = 0;
        double high = 0;
#pragma GCC unroll 3
        for (int k = 0; k < 3; k++) {
            low += scb_lesser(row[k] * box->min[k], row[k] * box->max[k]);
            high += scb_greater(row[k] * box->min[k], row[k] * box->max[k]);
        }
        mapped.min[i] = row[3] + low;
        mapped.max[i] = row[3] + high;
    }
    return mapped;
}

static inline scb_affine scb_widen_transform(const scb_transform *transform)
{
    scb_affine map;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            map.rows[i][j] = transform->rows[i][j];
    return map;
}

static inline bool scb_same_transform(const scb_transform *a, const scb_transform *b)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            if (a->rows[i][j] != b->rows[i][j])
                return false;
    return true;
}

static inline scb_transform scb_round_affine(const scb_affine *map)
{
    scb_transform transform;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            transform.rows[i][j] = (float)map->rows[i][j];
    return transform;
}

/* The nearest number that a float32 and its residual hold exactly, and still hold once a nearby
 * origin is subtracted. So equal coordinates stay equal, whatever origins they are stored under. */
static inline double scb_round_to_48_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + 16) & ~(uint64_t)31;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

/* What `rounded` lacks of `value`; 0 unless both are finite. */
static inline float scb_residual(double value, double rounded)
{
    float residual = (float)(value - rounded);
    return isfinite(residual) ? residual : 0;
}

static inline scb_transform scb_affine_residual(const scb_affine *map)
{
    scb_transform residual;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            residual.rows[i][j] = scb_residual(map->rows[i][j], scb_nearest_float(map->rows[i][j]));
    return residual;
}

/* `residual` may be NULL. */
static inline scb_affine scb_join_transform(const scb_transform *transform,
                                            const scb_transform *residual)
{
    scb_affine map = scb_widen_transform(transform);
    for (int i = 0; residual && i < 3; i++)
        for (int j = 0; j < 4; j++)
            map.rows[i][j] += residual->rows[i][j];
    return map;
}

/* Whether every element is finite as a float32. */
static inline bool scb_affine_fits(const scb_affine *map)
{
    bool fits = true;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            fits &= fabs(map->rows[i][j]) <= 0x1.fffffep127;
    return fits;
}

/* `inner` first, then `outer`. */
static inline scb_affine scb_chain_affine(const scb_affine *outer, const scb_affine *inner)
{
    scb_affine map;
    for (int i = 0; i < 3; i++) {
        const double *row = outer->rows[i];
        for (int j = 0; j < 4; j++)
            map.rows[i][j] = row[0] * inner->rows[0][j] + row[1] * inner->rows[1][j] +
                             row[2] * inner->rows[2][j];
        map.rows[i][3] += row[3];
    }
    return map;
}

/* `out` may be `point`. */
static inline void scb_map_point(const scb_affine *map, const double point[3], double out[3])
{
    const double given[3] = {point[0], point[1], point[2]};
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        out[i] = scb_dot(map->rows[i], given) + map->rows[i][3];
}

static inline double scb_determinant(const scb_affine *map)
{
    double cofactors[3];
    scb_cross(map->rows[1], map->rows[2], cofactors);
    return scb_dot(map->rows[0], cofactors);
}

static inline scb_affine scb_translation(double x, double y, double z)
{
    return (scb_affine){{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}};
}

static inline scb_affine scb_scaling(double x, double y, double z)
{
    return (scb_affine){{{x, 0, 0, 0}, {0, y, 0, 0}, {0, 0, z, 0}}};
}

/* Translation * rotation * scale. The rotation is a quaternion x y z w, of any length. */
scb_affine scb_affine_from_trs(const double translation[3], const double rotation[4],
                               const double scale[3]);

/* False if it has no inverse. */
bool scb_invert_affine(const scb_affine *map, scb_affine *out);

#endif

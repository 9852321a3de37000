/* The singular value decomposition m = U S V^T by Hestenes's one-sided Jacobi method: turn pairs
 * of columns until all are perpendicular. The turns add up to V, and the columns are then U S. */
#include "base/trs.h"

#include <float.h>
#include <math.h>

#define SHEAR_COSINE 1e-6
#define MAX_SWEEPS 30

typedef struct basis {
    double columns[3][3];
} basis;

static void normalize(double v[3])
{
    double length = sqrt(scb_dot(v, v));
    for (int i = 0; i < 3; i++)
        v[i] /= length;
}

static basis basis_of(const scb_affine *m)
{
    basis out;
    for (int i = 0; i < 9; i++)
        out.columns[i / 3][i % 3] = m->rows[i % 3][i / 3];
    return out;
}

static bool is_skew(const basis *b, double cosine)
{
    for (int i = 0; i < 3; i++) {
        const double *p = b->columns[i];
        const double *q = b->columns[(i + 1) % 3];
        if (scb_dot(p, q) * scb_dot(p, q) > cosine * cosine * scb_dot(p, p) * scb_dot(q, q))
            return true;
    }
    return false;
}

bool scb_trs_is_sheared(const scb_affine *m)
{
    basis columns = basis_of(m);
    return is_skew(&columns, SHEAR_COSINE);
}

static void turn_pair(basis *b, int first, double cosine, double sine)
{
    double *p = b->columns[first];
    double *q = b->columns[(first + 1) % 3];
    for (int i = 0; i < 3; i++) {
        double turned = cosine * p[i] + sine * q[i];
        q[i] = cosine * q[i] - sine * p[i];
        p[i] = turned;
    }
}

static void straighten(basis *b, basis *turns)
{
    for (int sweep = 0; sweep < MAX_SWEEPS && is_skew(b, 1e-12); sweep++) {
        for (int i = 0; i < 3; i++) {
            const double *p = b->columns[i];
            const double *q = b->columns[(i + 1) % 3];
            double angle = scb_dot(p, q) == 0
                               ? 0
                               : atan(2 * scb_dot(p, q) / (scb_dot(p, p) - scb_dot(q, q))) / 2;
            turn_pair(b, i, cos(angle), sin(angle));
            turn_pair(turns, i, cos(angle), sin(angle));
        }
    }
}

/* A rotation whose axes follow the columns, longest first, so that zero columns do no harm. */
static basis rotation_along(const basis *b)
{
    double lengths[3];
    int first = 0;
    for (int i = 0; i < 3; i++) {
        lengths[i] = scb_dot(b->columns[i], b->columns[i]);
        first = lengths[i] > lengths[first] ? i : first;
    }
    int next = (first + 1) % 3, last = (first + 2) % 3;
    int second = lengths[last] > lengths[next] ? last : next;
    int third = second == last ? next : last;
    basis out = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (lengths[first] == 0)
        return out;
    double *axis = out.columns[first];
    for (int i = 0; i < 3; i++)
        axis[i] = b->columns[first][i];
    normalize(axis);
    double normal[3];
    scb_cross(axis, b->columns[second], normal);
    if (scb_dot(normal, normal) <= 0.25 * lengths[second])
        scb_cross(axis, fabs(axis[0]) < 0.5 ? (double[]){1, 0, 0} : (double[]){0, 1, 0}, normal);
    scb_cross(normal, axis, out.columns[second]);
    normalize(out.columns[second]);
    scb_cross(out.columns[(third + 1) % 3], out.columns[(third + 2) % 3], out.columns[third]);
    return out;
}

/* Each row of `products` is the quaternion times four times one of its components. */
static void to_quaternion(const basis *b, bool inverted, double out[4])
{
    const double(*c)[3] = b->columns;
    double xy = c[0][1] + c[1][0];
    double xz = c[0][2] + c[2][0];
    double yz = c[1][2] + c[2][1];
    double xw = c[1][2] - c[2][1];
    double yw = c[2][0] - c[0][2];
    double zw = c[0][1] - c[1][0];
    double products[4][4] = {{1 + c[0][0] - c[1][1] - c[2][2], xy, xz, xw},
                             {xy, 1 - c[0][0] + c[1][1] - c[2][2], yz, yw},
                             {xz, yz, 1 - c[0][0] - c[1][1] + c[2][2], zw},
                             {xw, yw, zw, 1 + c[0][0] + c[1][1] + c[2][2]}};
    int best = 3;
    for (int i = 0; i < 3; i++)
        best = products[i][i] > products[best][best] ? i : best;
    const double *q = products[best];
    double length = sqrt(scb_dot(q, q) + q[3] * q[3]);
    for (int i = 0; i < 4; i++)
        out[i] = (inverted && i < 3 ? -q[i] : q[i]) / length + 0.0;
}

static bool is_diagonal(const basis *b)
{
    for (int i = 0; i < 9; i++)
        if (i % 4 != 0 && b->columns[i / 3][i % 3] != 0)
            return false;
    return true;
}

void scb_trs_split(const scb_affine *m, scb_trs *outer, scb_trs *inner)
{
    const basis identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    basis columns = basis_of(m);
    *inner = (scb_trs){.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
    if (is_skew(&columns, SHEAR_COSINE)) {
        basis turns = identity;
        straighten(&columns, &turns);
        to_quaternion(&turns, true, inner->rotation);
    }
    basis rotation = is_diagonal(&columns) ? identity : rotation_along(&columns);
    to_quaternion(&rotation, false, outer->rotation);
    for (int i = 0; i < 3; i++) {
        double scale = scb_dot(rotation.columns[i], columns.columns[i]);
        outer->scale[i] = fmax(-FLT_MAX, fmin(scale, FLT_MAX));
        outer->translation[i] = m->rows[i][3];
    }
}

bool scb_trs_aim(const scb_affine *m, scb_trs *out)
{
    double determinant = scb_determinant(m);
    if (scb_trs_is_sheared(m) || !isnormal(determinant))
        return false;
    basis rotation = basis_of(m);
    for (int i = 0; i < 3; i++) {
        double *axis = rotation.columns[i];
        double scale = copysign(sqrt(scb_dot(axis, axis)), i == 0 ? determinant : 1);
        for (int k = 0; k < 3; k++)
            axis[k] /= scale;
        out->scale[i] = (float)fmax(-FLT_MAX, fmin(scale, FLT_MAX));
        out->translation[i] = m->rows[i][3];
    }
    to_quaternion(&rotation, false, out->rotation);
    return true;
}

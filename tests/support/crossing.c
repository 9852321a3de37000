#include "support/crossing.h"

#include <math.h>

static const double ROUNDINGS = 8 * 0x1p-24;

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static double least(const double values[3])
{
    return fmin(values[0], fmin(values[1], values[2]));
}

static double greatest(const double values[3])
{
    return fmax(values[0], fmax(values[1], values[2]));
}

/* A triangle as seen along a ray: x and y across it, t along it. */
typedef struct projection {
    double x[3], y[3], t[3];
    double slack;
    double t_slack;
} projection;

static projection project(const scb_ray *ray, const placed_triangle *triangle)
{
    double along[3] = {ray->direction[0], ray->direction[1], ray->direction[2]};
    double length = sqrt(dot(along, along));
    double helper[3] = {0}, right[3], up[3];
    helper[fabs(along[0]) < fabs(along[1]) ? 0 : 1] = 1;
    cross(along, helper, right);
    cross(along, right, up);
    double right_length = sqrt(dot(right, right)), reach_squared = 0;

    projection out;
    for (int i = 0; i < 3; i++) {
        const double *corner = triangle->corners[i];
        double offset[3] = {corner[0] - ray->origin[0], corner[1] - ray->origin[1],
                            corner[2] - ray->origin[2]};
        out.x[i] = dot(offset, right) / right_length;
        out.y[i] = dot(offset, up) / (right_length * length);
        out.t[i] = dot(offset, along) / (length * length);
        reach_squared += fmax(dot(offset, offset) - reach_squared, 0);
    }
    double reach = sqrt(reach_squared);
    out.slack = ROUNDINGS * (reach + triangle->amplification * (reach + triangle->magnitude));
    out.t_slack = out.slack / length;
    return out;
}

/* The edge functions weigh the corners; each is known to within its `doubt`. */
static void interpolate(const projection *p, const double weight[3], const double doubt[3],
                        crossing *out)
{
    double total = weight[0] + weight[1] + weight[2], total_doubt = doubt[0] + doubt[1] + doubt[2];
    double least_total = fabs(total) - total_doubt;
    out->t = dot(weight, p->t) / total;
    out->u = weight[1] / total;
    out->v = weight[2] / total;
    out->t_low = least(p->t) - p->t_slack;
    out->t_high = greatest(p->t) + p->t_slack;
    out->uv_error = INFINITY;
    if (least_total <= 0)
        return; /* Seen edge on, it may be hit anywhere. */
    double t_error = p->t_slack;
    for (int i = 0; i < 3; i++)
        t_error += doubt[i] * fabs(p->t[i] - out->t) / least_total;
    out->t_low = fmax(out->t_low, out->t - t_error);
    out->t_high = fmin(out->t_high, out->t + t_error);
    out->uv_error = total_doubt * (1 + fabs(out->u) + fabs(out->v)) / least_total + ROUNDINGS;
}

crossing find_crossing(const scb_ray *ray, const placed_triangle *triangle)
{
    crossing out = {0};
    projection p = project(ray, triangle);
    if (!isfinite(p.x[0] + p.x[1] + p.x[2] + p.t[0] + p.t[1] + p.t[2] + p.slack) ||
        least(p.x) > p.slack || greatest(p.x) < -p.slack || least(p.y) > p.slack ||
        greatest(p.y) < -p.slack)
        return out;

    double weight[3], doubt[3], low[3], high[3];
    for (int i = 0; i < 3; i++) {
        int a = (i + 1) % 3, b = (i + 2) % 3;
        weight[i] = p.x[a] * p.y[b] - p.y[a] * p.x[b];
        doubt[i] = p.slack * (hypot(p.x[a], p.y[a]) + hypot(p.x[b], p.y[b]) + p.slack);
        low[i] = weight[i] - doubt[i];
        high[i] = weight[i] + doubt[i];
    }
    interpolate(&p, weight, doubt, &out);
    out.exact =
        (least(weight) >= 0 || greatest(weight) <= 0) && out.t >= ray->tmin && out.t <= ray->tmax;
    out.possible = (least(high) >= 0 || greatest(low) <= 0) && out.t_high >= ray->tmin &&
                   out.t_low <= ray->tmax && ray->tmin <= ray->tmax;
    out.certain =
        (least(low) > 0 || greatest(high) < 0) && out.t_low >= ray->tmin && out.t_high <= ray->tmax;
    return out;
}

bool crossing_allows(const crossing *reference, const scb_ray *ray, const scb_hit *hit)
{
    bool is_in_triangle = hit->u >= 0 && hit->v >= 0 && hit->u + hit->v <= 1 + ROUNDINGS;
    return reference->possible && is_in_triangle && hit->t >= ray->tmin && hit->t <= ray->tmax &&
           hit->t >= reference->t_low && hit->t <= reference->t_high &&
           !(fabs(hit->u - reference->u) > reference->uv_error) &&
           !(fabs(hit->v - reference->v) > reference->uv_error);
}

placed_triangle place_triangle(const double to_world[3][4], const float *positions,
                               const uint32_t corners[3])
{
    placed_triangle out = {0};
    for (int i = 0; i < 3; i++) {
        const float *p = positions + 3 * (size_t)corners[i];
        double size[3];
        for (int axis = 0; axis < 3; axis++) {
            const double *row = to_world[axis];
            out.corners[i][axis] = row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
            size[axis] =
                fabs(row[0] * p[0]) + fabs(row[1] * p[1]) + fabs(row[2] * p[2]) + fabs(row[3]);
        }
        out.magnitude = fmax(out.magnitude, sqrt(dot(size, size)));
    }
    return out;
}

double transform_amplification(const double transform[3][4])
{
    double squares = 0, cofactor_squares = 0, cofactors[3];
    bool is_identity = true;
    for (int i = 0; i < 3; i++) {
        cross(transform[(i + 1) % 3], transform[(i + 2) % 3], cofactors);
        squares += dot(transform[i], transform[i]);
        cofactor_squares += dot(cofactors, cofactors);
        for (int j = 0; j < 4; j++)
            is_identity = is_identity && transform[i][j] == (i == j);
    }
    return is_identity ? 0
                       : sqrt(squares * cofactor_squares) / fabs(3 * dot(transform[2], cofactors));
}

/* Whether several boxes together hold a triangle: takes the box that holds a polygon's centre, and
 * asks the same of each piece that sticks out of it. */
#include "verify/geometry/proof.h"

/* Cuts in six directions leave a triangle nine corners; rounding may add some. Each cut passes the
 * centre, so pieces shrink geometrically and reach the tolerance long before MAX_DEPTH. */
enum { MAX_CORNERS = 16, MAX_DEPTH = 256 };

typedef struct polygon {
    double corners[MAX_CORNERS][3];
    int count;
} polygon;

static void add_corner(polygon *shape, const double point[3])
{
    if (shape->count == MAX_CORNERS)
        return;
    for (int i = 0; i < 3; i++)
        shape->corners[shape->count][i] = point[i];
    shape->count++;
}

/* Moves to `beyond` the part of `shape` where sign * (coordinate - plane) is positive. */
static void cut(polygon *shape, int axis, double plane, double sign, polygon *beyond)
{
    const polygon whole = *shape;
    shape->count = beyond->count = 0;
    for (int k = 0; k < whole.count; k++) {
        const double *from = whole.corners[k];
        const double *to = whole.corners[(k + 1) % whole.count];
        double from_side = sign * (from[axis] - plane);
        double to_side = sign * (to[axis] - plane);
        add_corner(from_side > 0 ? beyond : shape, from);
        if ((from_side > 0) == (to_side > 0))
            continue;
        double crossing[3];
        for (int i = 0; i < 3; i++)
            crossing[i] = from[i] + (to[i] - from[i]) * (from_side / (from_side - to_side));
        crossing[axis] = plane;
        add_corner(shape, crossing);
        add_corner(beyond, crossing);
    }
}

static void swap(scb_fragment *a, scb_fragment *b)
{
    scb_fragment held = *a;
    *a = *b;
    *b = held;
}

/* Moves the fragments that touch `bounds` to the front, and counts them. */
static size_t keep_touching(const scb_box *bounds, scb_fragment *fragments, size_t count,
                            double tolerance)
{
    size_t kept = 0;
    for (size_t k = 0; k < count; k++) {
        bool touches = true;
        for (int i = 0; i < 3; i++)
            touches &= (fragments[k].box.min[i] - tolerance <= bounds->max[i]) &
                       (fragments[k].box.max[i] + tolerance >= bounds->min[i]);
        if (touches)
            swap(&fragments[kept++], &fragments[k]);
    }
    return kept;
}

static bool covers(polygon *shape, scb_fragment *fragments, size_t count, double tolerance,
                   int depth)
{
    scb_box bounds = SCB_EMPTY_BOX;
    double centre[3] = {0, 0, 0};
    for (int k = 0; k < shape->count; k++) {
        scb_box_add_point(&bounds, shape->corners[k]);
        for (int i = 0; i < 3; i++)
            centre[i] += shape->corners[k][i] / shape->count;
    }
    count = keep_touching(&bounds, fragments, count, tolerance);
    size_t chosen = 0;
    while (chosen < count && !scb_box_holds(&fragments[chosen].box, centre, tolerance))
        chosen++;
    if (chosen == count || depth == MAX_DEPTH)
        return false;
    swap(&fragments[0], &fragments[chosen]);

    const scb_box *box = &fragments[0].box;
    for (int side = 0; side < 6; side++) {
        int axis = side / 2;
        double sign = side % 2 ? 1 : -1;
        double plane = (side % 2 ? box->max : box->min)[axis] + sign * 2 * tolerance;
        if (sign * ((side % 2 ? bounds.max : bounds.min)[axis] - plane) <= 0)
            continue;
        polygon beyond;
        cut(shape, axis, plane, sign, &beyond);
        if (beyond.count && !covers(&beyond, fragments + 1, count - 1, tolerance, depth + 1))
            return false;
    }
    return true;
}

bool scb_boxes_cover(const scb_corners *corners, scb_fragment *fragments, size_t count)
{
    polygon triangle = {.count = 3};
    double reach = 0;
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 3; i++) {
            triangle.corners[k][i] = corners->points[k][i];
            reach = scb_greater(fabs(triangle.corners[k][i]), reach);
        }
    }
    return covers(&triangle, fragments, count, SCB_PROOF_TOLERANCE * reach, 0);
}

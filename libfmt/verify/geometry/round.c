/* Whether boxes hold a sphere or a segment. */
#include "verify/geometry/proof.h"

/* No builder splits one primitive so often. It bounds the recursion. */
enum { MAX_DEPTH = 1024 };

bool scb_box_holds_round(const scb_box *box, const scb_affine *map, const scb_round *shape)
{
    bool holds = true;
    for (int end = 0; end < 2; end++)
        for (int i = 0; i < 3; i++) {
            const double *row = map->rows[i];
            double centre = scb_dot(row, shape->centres[end]) + row[3];
            double reach = shape->radii[end] * sqrt(scb_dot(row, row));
            holds &= centre - reach >= box->min[i] && centre + reach <= box->max[i];
        }
    return holds;
}

/* Narrows `range` to where a linear function, with these values at 0 and 1, is positive. */
static void keep_positive(double at_0, double at_1, double range[2])
{
    if (at_0 <= 0 && at_1 <= 0)
        range[0] = INFINITY;
    else if (at_0 <= 0)
        range[0] = scb_greater(at_0 / (at_0 - at_1), range[0]);
    else if (at_1 <= 0)
        range[1] = scb_lesser(at_0 / (at_0 - at_1), range[1]);
}

/* Whether a cube along the segment reaches further than the tolerance into the box. */
static bool reaches_into(const scb_round *shape, const scb_box *box)
{
    const double *a = shape->centres[0], *b = shape->centres[1], *radii = shape->radii;
    double range[2] = {0, 1};
    for (int i = 0; i < 3; i++) {
        double tolerance = SCB_PROOF_TOLERANCE * (fabs(a[i]) + fabs(b[i]) + radii[0] + radii[1]);
        double low = box->min[i] + tolerance, high = box->max[i] - tolerance;
        if (low >= high)
            return false;
        keep_positive(a[i] + radii[0] - low, b[i] + radii[1] - low, range);
        keep_positive(high - (a[i] - radii[0]), high - (b[i] - radii[1]), range);
    }
    return range[0] < range[1];
}

static bool overlap(const scb_box *a, const scb_box *b)
{
    for (int i = 0; i < 3; i++)
        if (!(a->min[i] < b->max[i] && b->min[i] < a->max[i]))
            return false;
    return true;
}

/* Takes the first box that overlaps `rest` out of it, and asks the same of each slab that is left.
 */
static bool covers(const scb_round *shape, scb_box rest, const scb_fragment *next,
                   const scb_fragment *end, int depth)
{
    if (!reaches_into(shape, &rest))
        return true;
    while (next < end && !overlap(&next->box, &rest))
        next++;
    if (next == end || depth == MAX_DEPTH)
        return false;
    for (int i = 0; i < 3; i++) {
        scb_box below = rest, above = rest;
        below.max[i] = rest.min[i] = scb_greater(next->box.min[i], rest.min[i]);
        above.min[i] = rest.max[i] = scb_lesser(next->box.max[i], rest.max[i]);
        if (!covers(shape, below, next + 1, end, depth + 1) ||
            !covers(shape, above, next + 1, end, depth + 1))
            return false;
    }
    return true;
}

bool scb_boxes_cover_round(const scb_round *shape, const scb_fragment *fragments, size_t count)
{
    const scb_box all = {{-0x1p200, -0x1p200, -0x1p200}, {0x1p200, 0x1p200, 0x1p200}};
    return covers(shape, all, fragments, fragments + count, 0);
}

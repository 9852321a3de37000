/* Ear clipping in the polygon's best plane. Clipping an ear affects only its two neighbours,
 * so a queue finds every ear in a linear number of tests. Only reflex corners can block
 * an ear, and clipping makes no new ones, so a tree of boxes over them keeps each test quick. */
#include "import/polygon.h"

#include "base/affine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CORNERS_PER_BOX = 8, STRICT_ROUNDS = 4 };

/* A polygon that crosses itself runs out of ears; the later rules finish it anyhow. */
typedef enum clip_rule { CLIP_EARS, CLIP_FLAT_TOO, CLIP_CONVEX, CLIP_ANY } clip_rule;

typedef struct point {
    double x;
    double y;
} point;

typedef struct corner {
    point at;
    uint32_t previous;
    uint32_t next;
    uint32_t next_queued;
    bool queued;
    bool clipped;
} corner;

typedef struct box {
    point low;
    point high;
} box;

typedef struct clipper {
    corner *corners;
    uint64_t *blockers; /* A Morton code in the high half, a corner in the low. Sorted. */
    box *boxes; /* A heap: box i has children 2i and 2i + 1, and leaves start at `first_leaf`. */
    uint32_t *triangles;
    uint32_t count;
    uint32_t blocker_count;
    uint32_t first_leaf;
    uint32_t remaining;
    uint32_t live_corner;
    uint32_t queue_head;
    uint32_t queue_tail;
    uint32_t queue_length;
} clipper;

typedef struct ear {
    point at[3];
    box bounds;
} ear;

static const box empty_box = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

static double turn(point a, point b, point c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool same(point a, point b)
{
    return a.x == b.x && a.y == b.y;
}

static box joined(box a, box b)
{
    return (box){{scb_lesser(b.low.x, a.low.x), scb_lesser(b.low.y, a.low.y)},
                 {scb_greater(b.high.x, a.high.x), scb_greater(b.high.y, a.high.y)}};
}

/* Twice the area of the triangle of corners 0, i and i + 1, as a vector along its normal. */
static inline void fan_normal(const double *points, size_t i, double out[3])
{
    const double *p = points + 3 * i;
    double first[3] = {p[0] - points[0], p[1] - points[1], p[2] - points[2]};
    double second[3] = {p[3] - points[0], p[4] - points[1], p[5] - points[2]};
    scb_cross(first, second, out);
}

/* The two axes in which the polygon is largest and winds anticlockwise. */
static void choose_axes(const double *points, size_t count, size_t axes[2])
{
    double normal[3] = {0};
    for (size_t i = 1; i + 1 < count; i++) {
        double part[3];
        fan_normal(points, i, part);
        for (size_t axis = 0; axis < 3; axis++)
            normal[axis] += part[axis];
    }
    size_t facing = fabs(normal[1]) > fabs(normal[0]) ? 1 : 0;
    if (fabs(normal[2]) > fabs(normal[facing]))
        facing = 2;
    bool flipped = normal[facing] < 0;
    axes[0] = (facing + (flipped ? 2 : 1)) % 3;
    axes[1] = (facing + (flipped ? 1 : 2)) % 3;
}

static point project(const double *points, size_t index, const size_t axes[2])
{
    return (point){points[3 * index + axes[0]], points[3 * index + axes[1]]};
}

/* A fan covers a simple polygon exactly if none of its triangles is turned over. */
static bool try_fan(const double *points, uint32_t count, const size_t axes[2], uint32_t hub,
                    uint32_t *triangles)
{
    for (uint32_t i = hub + 1; i < hub + count - 1; i++) {
        uint32_t next = i + 1 < count ? i + 1 : 0;
        if (turn(project(points, hub, axes), project(points, i, axes),
                 project(points, next, axes)) < 0)
            return false;
        *triangles++ = hub;
        *triangles++ = i;
        *triangles++ = next;
    }
    return true;
}

static bool may_overlap(const ear *e, const box *b)
{
    if (b->low.x > e->bounds.high.x || b->high.x < e->bounds.low.x || b->low.y > e->bounds.high.y ||
        b->high.y < e->bounds.low.y)
        return false;
    for (int i = 0; i < 3; i++) {
        point from = e->at[i];
        point to = e->at[(i + 1) % 3];
        point innermost = {to.y > from.y ? b->low.x : b->high.x,
                           to.x > from.x ? b->high.y : b->low.y};
        if (turn(from, to, innermost) < 0)
            return false;
    }
    return true;
}

static bool is_reflex(const clipper *c, const corner *tip)
{
    return turn(c->corners[tip->previous].at, tip->at, c->corners[tip->next].at) <= 0;
}

/* Corners that coincide with the ear's own do not block it: a hole's bridge repeats its ends. */
static bool blocks(const clipper *c, const ear *e, const corner *other)
{
    if (other->clipped)
        return false;
    for (int i = 0; i < 3; i++)
        if (same(other->at, e->at[i]) || turn(e->at[i], e->at[(i + 1) % 3], other->at) < 0)
            return false;
    return is_reflex(c, other);
}

static bool is_blocked(const clipper *c, const ear *e, uint32_t node)
{
    if (!may_overlap(e, &c->boxes[node]))
        return false;
    if (node < c->first_leaf)
        return is_blocked(c, e, 2 * node) || is_blocked(c, e, 2 * node + 1);
    uint32_t first = (node - c->first_leaf) * CORNERS_PER_BOX;
    for (uint32_t i = first; i < first + CORNERS_PER_BOX && i < c->blocker_count; i++)
        if (blocks(c, e, &c->corners[(uint32_t)c->blockers[i]]))
            return true;
    return false;
}

static bool may_clip(const clipper *c, const corner *tip, clip_rule rule)
{
    ear e = {{c->corners[tip->previous].at, tip->at, c->corners[tip->next].at}, empty_box};
    if (rule == CLIP_ANY || same(e.at[0], e.at[1]) || same(e.at[1], e.at[2]) ||
        same(e.at[2], e.at[0]))
        return true;
    double area = turn(e.at[0], e.at[1], e.at[2]);
    if (!(area > 0))
        return area == 0 && rule != CLIP_EARS;
    for (int i = 0; i < 3; i++)
        e.bounds = joined(e.bounds, (box){e.at[i], e.at[i]});
    return rule == CLIP_CONVEX || !is_blocked(c, &e, 1);
}

static void enqueue(clipper *c, uint32_t index)
{
    if (c->corners[index].queued)
        return;
    c->corners[index].queued = true;
    if (c->queue_length++ == 0)
        c->queue_head = index;
    else
        c->corners[c->queue_tail].next_queued = index;
    c->queue_tail = index;
}

static void clip(clipper *c, uint32_t index)
{
    corner *tip = &c->corners[index];
    *c->triangles++ = tip->previous;
    *c->triangles++ = index;
    *c->triangles++ = tip->next;
    tip->clipped = true;
    c->corners[tip->previous].next = tip->next;
    c->corners[tip->next].previous = tip->previous;
    c->live_corner = tip->next;
    c->remaining--;
    enqueue(c, tip->previous);
    enqueue(c, tip->next);
}

static void clip_round(clipper *c, clip_rule rule)
{
    for (uint32_t i = 0, index = c->live_corner; i < c->remaining; i++) {
        enqueue(c, index);
        index = c->corners[index].next;
    }
    bool neighbour_clipped = false;
    while (c->queue_length > 0 && c->remaining > 3) {
        uint32_t index = c->queue_head;
        corner *tip = &c->corners[index];
        c->queue_head = tip->next_queued;
        c->queue_length--;
        tip->queued = false;
        /* Clipping corners in a row would make a fan of slivers. */
        bool wait = neighbour_clipped && index == c->live_corner;
        neighbour_clipped = !wait && may_clip(c, tip, rule);
        if (wait)
            enqueue(c, index);
        else if (neighbour_clipped)
            clip(c, index);
    }
}

/* The position between `low` and `high` in 16 bits, with a zero after each. */
static uint64_t spread_bits(double value, double low, double high)
{
    double fraction = (value - low) / (high - low);
    uint64_t bits = fraction > 0 ? (uint64_t)(fraction * 0xffff) : 0;
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

static int compare_blockers(const void *a, const void *b)
{
    return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

static void link_corners(clipper *c, const double *points, const size_t axes[2])
{
    box all = empty_box;
    for (uint32_t i = 0; i < c->count; i++) {
        point at = project(points, i, axes);
        c->corners[i] = (corner){
            .at = at, .previous = (i + c->count - 1) % c->count, .next = (i + 1) % c->count};
        all = joined(all, (box){at, at});
    }
    for (uint32_t i = 0; i < c->count; i++) {
        point at = c->corners[i].at;
        if (is_reflex(c, &c->corners[i]))
            c->blockers[c->blocker_count++] = spread_bits(at.x, all.low.x, all.high.x) << 33 |
                                              spread_bits(at.y, all.low.y, all.high.y) << 32 | i;
    }
    qsort(c->blockers, c->blocker_count, sizeof *c->blockers, compare_blockers);
}

static void build_boxes(clipper *c)
{
    for (uint32_t leaf = 0; leaf < c->first_leaf; leaf++)
        c->boxes[c->first_leaf + leaf] = empty_box;
    for (uint32_t i = 0; i < c->blocker_count; i++) {
        point at = c->corners[(uint32_t)c->blockers[i]].at;
        box *leaf = &c->boxes[c->first_leaf + i / CORNERS_PER_BOX];
        *leaf = joined(*leaf, (box){at, at});
    }
    for (size_t node = c->first_leaf - 1; node >= 1; node--)
        c->boxes[node] = joined(c->boxes[2 * node], c->boxes[2 * node + 1]);
}

bool polygon_triangulate(const double *points, uint32_t corner_count, uint32_t *triangles)
{
    if (corner_count == 4 && polygon_halves_agree(points, points + 3, points + 6, points + 9)) {
        memcpy(triangles, (uint32_t[]){0, 1, 2, 0, 2, 3}, 6 * sizeof *triangles);
        return true;
    }
    size_t axes[2];
    choose_axes(points, corner_count, axes);
    if (try_fan(points, corner_count, axes, 0, triangles) ||
        try_fan(points, corner_count, axes, 1, triangles))
        return true;
    clipper c = {
        .triangles = triangles, .count = corner_count, .remaining = corner_count, .first_leaf = 1};
    while (c.first_leaf * CORNERS_PER_BOX < corner_count)
        c.first_leaf *= 2;
    c.corners = calloc(corner_count, sizeof *c.corners);
    c.boxes = calloc(2 * (size_t)c.first_leaf, sizeof *c.boxes);
    c.blockers = calloc(corner_count, sizeof *c.blockers);
    bool allocated = c.corners && c.boxes && c.blockers;
    if (allocated) {
        link_corners(&c, points, axes);
        build_boxes(&c);
        for (int round = 0; c.remaining > 3; round++)
            clip_round(&c,
                       round < STRICT_ROUNDS ? CLIP_EARS : (clip_rule)(round - STRICT_ROUNDS + 1));
        clip(&c, c.live_corner);
    }
    free(c.corners);
    free(c.boxes);
    free(c.blockers);
    return allocated;
}

/* A balanced k-d tree with no links: node n splits its points in half between 2n and 2n + 1. */
#include "builder/vertex_tree.h"

#include "base/array.h"

enum { LEAF_POINTS = 16 };

typedef struct point {
    float at[3];
} point;

typedef struct bounds {
    scb_box box;
    /* Around the tree's centre. It bounds a freely rotated mesh far better than boxes do. */
    double radius;
} bounds;

struct scb_vertex_tree {
    point *points;
    uint32_t count;
    double centre[3];
    bounds nodes[];
};

/* Hoare's selection. Any order gives a right tree, so it gives up on an input that defeats it. */
static void split_at_median(point *points, int64_t count, int axis)
{
    int64_t low = 0, high = count - 1, middle = count / 2;
    for (int round = 0; low < high && round < 16; round++) {
        float pivot = points[low + (high - low) / 2].at[axis];
        int64_t i = low, j = high;
        while (i <= j) {
            while (points[i].at[axis] < pivot)
                i++;
            while (points[j].at[axis] > pivot)
                j--;
            if (i <= j) {
                point swapped = points[i];
                points[i++] = points[j];
                points[j--] = swapped;
            }
        }
        low = j < middle ? i : low;
        high = i > middle ? j : high;
    }
}

static double radius_of(const point *points, uint32_t count, const double centre[3])
{
    double squared = 0;
    for (uint32_t i = 0; i < count; i++) {
        const float *at = points[i].at;
        const double offset[3] = {at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]};
        squared = scb_greater(scb_dot(offset, offset), squared);
    }
    return sqrt(squared);
}

static void build_node(scb_vertex_tree *tree, size_t node, point *points, uint32_t count)
{
    scb_box box = SCB_EMPTY_BOX;
    for (uint32_t i = 0; i < count; i++)
        scb_box_add_point(&box, SCB_WIDEN_POINT(points[i].at));
    for (int k = 0; node == 1 && k < 3; k++)
        tree->centre[k] = (box.min[k] + box.max[k]) / 2;
    if (count <= LEAF_POINTS) {
        tree->nodes[node] = (bounds){box, radius_of(points, count, tree->centre)};
        return;
    }
    int axis = 0;
    for (int k = 1; k < 3; k++)
        axis = box.max[k] - box.min[k] > box.max[axis] - box.min[axis] ? k : axis;
    split_at_median(points, count, axis);
    build_node(tree, 2 * node, points, count / 2);
    build_node(tree, 2 * node + 1, points + count / 2, count - count / 2);
    tree->nodes[node] =
        (bounds){box, scb_greater(tree->nodes[2 * node].radius, tree->nodes[2 * node + 1].radius)};
}

scb_vertex_tree *scb_make_vertex_tree(const float *positions, const uint8_t *used, uint32_t count)
{
    uint64_t node_count = 2;
    while (node_count / 2 * LEAF_POINTS < count)
        node_count *= 2;
    scb_vertex_tree *tree =
        scb_allocate(sizeof *tree + node_count * sizeof(bounds) + count * sizeof(point), 1);
    if (!tree)
        return NULL;
    tree->points = (point *)(tree->nodes + node_count);
    tree->count = 0;
    for (const float *p = positions; p < positions + 3 * (size_t)count; p += 3)
        if (*used++ && scb_point_is_finite(p))
            tree->points[tree->count++] = (point){{p[0], p[1], p[2]}};
    build_node(tree, 1, tree->points, tree->count);
    return tree;
}

typedef struct search {
    const bounds *nodes;
    const double *direction;
    double length; /* Of the direction. */
    double centre_reach;
    double best;
    uint64_t steps;
} search;

static inline double node_reach(const search *s, size_t node)
{
    double sphere_reach = s->centre_reach + s->length * s->nodes[node].radius;
    return sphere_reach > s->best ? scb_box_reach(&s->nodes[node].box, s->direction) : sphere_reach;
}

static void search_node(search *s, size_t node, const point *points, uint32_t count)
{
    s->steps += LEAF_POINTS / 4;
    if (count <= LEAF_POINTS) {
        double best = s->best;
        for (uint32_t i = 0; i < count; i++)
            best = scb_greater(scb_dot(SCB_WIDEN_POINT(points[i].at), s->direction), best);
        s->best = best;
        return;
    }
    double reach[2] = {node_reach(s, 2 * node), node_reach(s, 2 * node + 1)};
    /* The side that reaches further goes first, since it may rule out the other. */
    for (uint32_t turn = 0, side = reach[1] > reach[0]; turn < 2; turn++, side = 1 - side)
        if (reach[side] > s->best)
            search_node(s, 2 * node + side, points + side * (count / 2), (count + side) / 2);
}

double scb_vertex_tree_reach(const scb_vertex_tree *tree, const double direction[3], double best,
                             uint64_t *steps)
{
    search s = {tree->nodes,
                direction,
                sqrt(scb_dot(direction, direction)),
                scb_dot(direction, tree->centre),
                best,
                0};
    if (node_reach(&s, 1) > best)
        search_node(&s, 1, tree->points, tree->count);
    *steps += s.steps;
    return s.best;
}

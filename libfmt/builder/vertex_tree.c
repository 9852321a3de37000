/* A balanced k-d tree with no links: node n splits its points in half between 2n and 2n + 1. */
#include "builder/vertex_tree.h"

#include "base/memory.h"

enum { LEAF_POINTS = 16 };

typedef struct point {
    float at[3];
} point;

struct scb_vertex_tree {
    point *points;
    uint32_t count;
    /* A sphere bounds a freely rotated mesh far better than its box does. */
    double centre[3];
    double radius;
    scb_box boxes[];
};

static inline void widen(const point *narrow, double out[3])
{
    for (int k = 0; k < 3; k++)
        out[k] = narrow->at[k];
}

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

static void build_node(scb_vertex_tree *tree, size_t node, point *points, uint32_t count)
{
    scb_box box = SCB_EMPTY_BOX;
    for (uint32_t i = 0; i < count; i++) {
        double wide[3];
        widen(&points[i], wide);
        scb_box_add_point(&box, wide);
    }
    tree->boxes[node] = box;
    if (count <= LEAF_POINTS)
        return;
    int axis = 0;
    for (int k = 1; k < 3; k++)
        axis = box.max[k] - box.min[k] > box.max[axis] - box.min[axis] ? k : axis;
    split_at_median(points, count, axis);
    build_node(tree, 2 * node, points, count / 2);
    build_node(tree, 2 * node + 1, points + count / 2, count - count / 2);
}

static void fit_sphere(scb_vertex_tree *tree)
{
    for (int k = 0; k < 3; k++)
        tree->centre[k] = (tree->boxes[1].min[k] + tree->boxes[1].max[k]) / 2;
    double squared = 0;
    for (uint32_t i = 0; i < tree->count; i++) {
        double offset[3];
        for (int k = 0; k < 3; k++)
            offset[k] = tree->points[i].at[k] - tree->centre[k];
        squared = scb_greater(scb_dot(offset, offset), squared);
    }
    tree->radius = sqrt(squared);
}

scb_vertex_tree *scb_make_vertex_tree(const float *positions, const uint8_t *used, uint32_t count)
{
    uint64_t node_count = 2;
    while (node_count / 2 * LEAF_POINTS < count)
        node_count *= 2;
    scb_vertex_tree *tree =
        scb_allocate(sizeof *tree + node_count * sizeof(scb_box) + count * sizeof(point), 1);
    if (!tree)
        return NULL;
    tree->points = (point *)(tree->boxes + node_count);
    tree->count = 0;
    for (const float *p = positions; p < positions + 3 * (size_t)count; p += 3)
        if (*used++ && isfinite(p[0]) && isfinite(p[1]) && isfinite(p[2]))
            tree->points[tree->count++] = (point){{p[0], p[1], p[2]}};
    build_node(tree, 1, tree->points, tree->count);
    fit_sphere(tree);
    return tree;
}

typedef struct search {
    const scb_box *boxes;
    const double *direction;
    double best;
    uint64_t steps;
} search;

static void search_node(search *s, size_t node, const point *points, uint32_t count)
{
    s->steps += LEAF_POINTS / 4;
    if (count <= LEAF_POINTS) {
        for (uint32_t i = 0; i < count; i++) {
            double wide[3];
            widen(&points[i], wide);
            s->best = scb_greater(scb_dot(wide, s->direction), s->best);
        }
        return;
    }
    double reach[2] = {scb_box_reach(&s->boxes[2 * node], s->direction),
                       scb_box_reach(&s->boxes[2 * node + 1], s->direction)};
    for (uint32_t turn = 0, side = reach[1] > reach[0]; turn < 2; turn++, side ^= 1)
        if (reach[side] > s->best)
            search_node(s, 2 * node + side, points + side * (count / 2), (count + side) / 2);
}

double scb_vertex_tree_reach(const scb_vertex_tree *tree, const double direction[3], double best,
                             uint64_t *steps)
{
    if (scb_dot(direction, tree->centre) + sqrt(scb_dot(direction, direction)) * tree->radius <
        best)
        return best;
    search s = {tree->boxes, direction, best, 0};
    search_node(&s, 1, tree->points, tree->count);
    *steps += s.steps;
    return s.best;
}

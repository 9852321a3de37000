/* Puts spheres that lie together into leaves of four, since a cloud's own order says nothing.
 * Large sets are cut in the middle of their box, which parts what lies apart. Small ones are cut
 * at a multiple of four, which fills the leaves. */
#include "bvh/build/parallel.h"
#include "bvh/build/round.h"

#include <stdlib.h>

enum { SMALL_SET = 32, PARALLEL_SET = 1 << 14 };

typedef struct point {
    float position[3];
    uint32_t id;
} point;

typedef struct point_set {
    point *points;
    uint16_t *codes;
    uint32_t count;
} point_set;

static point_set part_of(point_set set, uint32_t first, uint32_t end)
{
    return (point_set){set.points + first, set.codes + first, end - first};
}

/* The axis on which the set is longest, and the middle on that axis. */
static int choose_plane(point_set set, float *middle)
{
    scb_aabb box = scb_empty_box();
    for (uint32_t i = 0; i < set.count; i++) {
        scb_vec position;
        __builtin_memcpy(&position, &set.points[i], sizeof position);
        box = scb_include(box, (scb_vec)((scb_ivec)position & (scb_ivec){-1, -1, -1, 0}));
    }
    scb_vec sides = box.hi - box.lo;
    int axis = sides[1] > sides[0] ? 1 : 0;
    axis = sides[2] > sides[axis] ? 2 : axis;
    *middle = box.lo[axis] / 2 + box.hi[axis] / 2;
    return axis;
}

/* Lomuto's partition, without a branch. Returns how many lie below the plane. */
static uint32_t partition(point_set set, int axis, float plane)
{
    uint32_t below = 0;
    for (uint32_t i = 0; i < set.count; i++) {
        point next = set.points[i];
        bool is_below = set.points[i].position[axis] < plane;
        set.points[i] = set.points[below];
        set.points[below] = next;
        below += is_below;
    }
    return below;
}

/* Sorts by counting the points before each, which takes no branch. */
static void sort_small(point_set set, int axis)
{
    float keys[SMALL_SET];
    point unsorted[SMALL_SET];
    for (uint32_t i = 0; i < set.count; i++) {
        unsorted[i] = set.points[i];
        keys[i] = unsorted[i].position[axis];
    }
    uint8_t ties[SMALL_SET] = {0};
    for (uint32_t i = 0; i < set.count; i++) {
        uint32_t rank = 0;
        for (uint32_t k = 0; k < set.count; k++)
            rank += keys[k] < keys[i];
        set.points[rank + ties[rank]++] = unsorted[i];
    }
}

/* Reorders the set into two parts, and returns the size of the first. */
static uint32_t split(point_set set)
{
    float middle;
    int axis = choose_plane(set, &middle);
    uint32_t below = 0;
    if (set.count > SMALL_SET)
        below = partition(set, axis, middle);
    else
        sort_small(set, axis);
    if (below > 0 && below < set.count)
        return below;
    return (set.count + SCB_SPHERES_PER_LEAF) / (2 * SCB_SPHERES_PER_LEAF) * SCB_SPHERES_PER_LEAF;
}

static void cluster(point_set set);

static void cluster_parts(void *context, uint32_t begin, uint32_t end)
{
    for (uint32_t i = begin; i < end; i++)
        cluster(((const point_set *)context)[i]);
}

/* It recurs only into the smaller part, or into two of which neither is tiny. */
static void cluster(point_set set)
{
    while (set.count > SCB_SPHERES_PER_LEAF) {
        uint32_t first_count = split(set);
        point_set parts[2] = {part_of(set, 0, first_count), part_of(set, first_count, set.count)};
        bool first_is_smaller = parts[0].count < parts[1].count;
        point_set smaller = parts[!first_is_smaller];
        if (smaller.count > PARALLEL_SET && smaller.count > set.count / 16) {
            scb_for_blocks(2, 1, cluster_parts, parts);
            return;
        }
        cluster(smaller);
        set = parts[first_is_smaller];
    }
    set.codes[0] = (uint16_t)set.count;
}

bool scb_cluster_spheres(const scb_source *source, uint32_t sphere_count, uint16_t *codes)
{
    point *points = scb_allocate(sphere_count, sizeof *points);
    if (!points)
        return false;
    uint32_t count = 0;
    for (uint32_t id = 0; id < source->primitive_count; id++) {
        const float *p = source->positions[id];
        if (codes[id] == SCB_UNDECIDED)
            points[count++] = (point){{p[0], p[1], p[2]}, id};
        codes[id] = SCB_NO_LEAF;
    }
    cluster((point_set){points, codes, count});
    for (uint32_t i = 0; i < count; i++)
        source->order[i] = points[i].id;
    free(points);
    return true;
}

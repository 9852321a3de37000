/* Choosing and making one split of a top-down build, by the surface area heuristic (SAH) over
 * bins, with the spatial splits of Stich, Friedrich and Dietrich (2009). */
#ifndef SCB_BVH_BUILD_SPLIT_H
#define SCB_BVH_BUILD_SPLIT_H

#include "bvh/build/refs.h"

/* Evenly spaced bins along each axis. */
typedef struct scb_grid {
    scb_vec start;
    scb_vec bins_per_unit; /* 0 on an axis with no extent. */
    scb_vec bin_width;
    uint32_t bin_count;
} scb_grid;

static inline scb_ivec scb_bin_of(const scb_grid *grid, scb_vec point)
{
    scb_vec bin = scb_max((point - grid->start) * grid->bins_per_unit, scb_splat(0));
    return __builtin_convertvector(scb_min(bin, scb_splat((float)(grid->bin_count - 1))), scb_ivec);
}

static inline float scb_plane_before(const scb_grid *grid, int axis, int bin)
{
    return grid->start[axis] + grid->bin_width[axis] * (float)bin;
}

/* The first and last bin that a reference reaches into on each axis; merely touching one does not
 * count. An instance is never split, so it goes by its centre. */
static inline void scb_bins_reached(const scb_grid *grid, const scb_tagged_box *ref,
                                    scb_ivec *first, scb_ivec *last)
{
    scb_aabb box = scb_box_of(ref);
    scb_vec centre = scb_centre(box);
    scb_vec inset = scb_is_instance_ref(ref) ? scb_splat(FLT_MAX) : grid->bin_width * 0x1p-10F;
    *first = scb_bin_of(grid, scb_min(box.lo + inset, centre));
    *last = scb_bin_of(grid, scb_max(box.hi - inset, centre));
}

typedef enum scb_split_kind {
    SCB_SPLIT_IN_HALF,
    SCB_SPLIT_OBJECTS,
    SCB_SPLIT_SPACE
} scb_split_kind;

typedef struct scb_split {
    scb_grid grid;
    scb_aabb sides[2]; /* As the bins estimate them. */
    uint32_t counts[2];
    scb_split_kind kind;
    int axis;
    int bin; /* The first on the right. */
    float cost;
    bool tried_space;
} scb_split;

/* References to split, which may grow to `capacity`. */
typedef struct scb_ref_range {
    scb_ref_extent extent;
    const scb_tagged_box *refs;
    uint32_t count;
    uint32_t capacity;
    bool split_in_vain; /* The last spatial split that was tried above it did not pay. */
} scb_ref_range;

/* Cuts the fragment of a shape that lies in `box` at a plane. Either side may come out empty. */
void scb_cut_fragment(const scb_primitive_kind *kind, const scb_shape *shape, scb_aabb box,
                      int axis, float plane, scb_aabb sides[2]);

scb_split scb_choose_split(const scb_primitives *primitives, const scb_effort *effort,
                           const scb_ref_range *range, float root_area);

/* Writes the left side from the start of `out` and the right side up to its end, and fills in all
 * of both `sides` but their capacity and history. `out` has the range's capacity. */
void scb_partition(const scb_primitives *primitives, const scb_ref_range *range,
                   const scb_split *split, scb_tagged_box *out, scb_ref_range sides[2]);

#endif

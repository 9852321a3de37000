/* What one tree is built over: triangles, paired where they share an edge, and links. */
#ifndef SCB_BVH_BUILD_PRIMITIVES_H
#define SCB_BVH_BUILD_PRIMITIVES_H

#include "bvh/build/box.h"
#include "bvh/build/effort.h"
#include "records/bvh.h"

#include <sceneblob/scene.h>

/* The triangle test multiplies two coordinate differences, which must not overflow. */
#define SCB_MAX_COORDINATE 1e18F

/* A mesh, as one tree sees it. */
typedef struct scb_source {
    const uint32_t (*triangles)[3];
    const float (*authored)[3];
    const float (*positions)[3]; /* The authored ones, or their baked copy. */
    uint32_t first_vertex;       /* Of `positions`, as leaves count vertices. */
    uint32_t triangle_count;
    const scb_group *groups;
    uint32_t group_count;
    bool all_cutout; /* Whatever its groups say. */
} scb_source;

typedef struct scb_primitives {
    const scb_source *sources; /* Part first_part, and those after it. */
    uint32_t source_count;
    uint32_t first_part;
    const scb_bvh_leaf *links;
    const scb_aabb *link_boxes;
    uint32_t link_count;
    const scb_material *materials; /* NULL if none has an alpha mask. */
} scb_primitives;

/* A box with two words in its spare lanes. A reference to (part of) a primitive holds a leaf's
 * `triangle`, or a link's index, and its `info`. An inner node holds its children. */
typedef struct scb_tagged_box {
    scb_ivec lo;
    scb_ivec hi;
} scb_tagged_box;

static inline scb_tagged_box scb_tag(scb_aabb box, uint32_t first, uint32_t second)
{
    scb_tagged_box tagged = {(scb_ivec)box.lo, (scb_ivec)box.hi};
    tagged.lo[3] = (int32_t)first;
    tagged.hi[3] = (int32_t)second;
    return tagged;
}

/* Clears the tags, which as floats may be denormal and slow. */
static inline scb_aabb scb_box_of(const scb_tagged_box *tagged)
{
    const scb_ivec keep = {-1, -1, -1, 0};
    return (scb_aabb){(scb_vec)(tagged->lo & keep), (scb_vec)(tagged->hi & keep)};
}

static inline uint32_t scb_first_tag(const scb_tagged_box *tagged)
{
    return (uint32_t)tagged->lo[3];
}

static inline uint32_t scb_second_tag(const scb_tagged_box *tagged)
{
    return (uint32_t)tagged->hi[3];
}

static inline bool scb_is_link(const scb_tagged_box *ref)
{
    return scb_second_tag(ref) == SCB_INSTANCE_LEAF;
}

/* Bounds of some references, and of their centres. */
typedef struct scb_extent {
    scb_aabb boxes;
    scb_aabb centres;
} scb_extent;

static inline scb_extent scb_empty_extent(void)
{
    return (scb_extent){scb_empty_box(), scb_empty_box()};
}

static inline void scb_extend(scb_extent *extent, scb_aabb box)
{
    extent->boxes = scb_union(extent->boxes, box);
    extent->centres = scb_include(extent->centres, scb_centre(box));
}

static inline scb_extent scb_join_extents(scb_extent a, scb_extent b)
{
    return (scb_extent){scb_union(a.boxes, b.boxes), scb_union(a.centres, b.centres)};
}

/* A binary tree in the making. `boxes` has 2 * capacity entries: references below `capacity`,
 * and inner nodes from there on. */
typedef struct scb_binary_tree {
    scb_tagged_box *boxes;
    uint32_t capacity;
    uint32_t ref_count;
    uint32_t root;
    scb_extent extent;
} scb_binary_tree;

/* Allocates the tree with room for the references that splits may add, and puts one
 * for each primitive that can be hit at its start. */
scb_status scb_make_refs(const scb_primitives *primitives, const scb_effort *effort,
                         scb_binary_tree *tree, scb_error *err);

/* The corners a, b, c, d of a reference to triangles. */
void scb_get_corners(const scb_primitives *primitives, const scb_tagged_box *ref,
                     scb_vec corners[4]);

/* These take a reference's two tags. */
scb_bvh_leaf scb_make_leaf(const scb_primitives *primitives, uint32_t index, uint32_t info);
void scb_prefetch_leaf(const scb_primitives *primitives, uint32_t index, uint32_t info);

#endif

/* References: the boxes that the builder sorts into a tree. Each stands for a leaf, or after a
 * spatial split for a fragment of one. */
#ifndef SCB_BVH_BUILD_REFS_H
#define SCB_BVH_BUILD_REFS_H

#include "bvh/build/primitives.h"

/* The triangle test multiplies two coordinate differences, which must not overflow. */
#define SCB_MAX_COORDINATE 1e18F

/* A box with two tags in its spare lanes. Those of an inner node are its children. Those of a
 * reference are a primitive and its label, or the index of an instance and SCB_INSTANCE_LABEL. */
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

/* A label holds a primitive's source above its code. */
#define SCB_INSTANCE_LABEL UINT32_MAX

static inline uint32_t scb_label_source(uint32_t label)
{
    return label >> SCB_CODE_BITS;
}

static inline uint32_t scb_label_code(uint32_t label)
{
    return label & ((1U << SCB_CODE_BITS) - 1);
}

static inline bool scb_is_instance_ref(const scb_tagged_box *ref)
{
    return scb_second_tag(ref) == SCB_INSTANCE_LABEL;
}

/* Gives the whole shape behind a reference that is no instance, and returns its kind. */
static inline const scb_primitive_kind *scb_get_shape(const scb_primitives *primitives,
                                                      const scb_tagged_box *ref, scb_shape *out)
{
    uint32_t label = scb_second_tag(ref);
    const scb_source *source = &primitives->sources.items[scb_label_source(label)];
    source->kind->get_shape(source, scb_first_tag(ref), scb_label_code(label), out);
    return source->kind;
}

/* Bounds of some references, and of their centres. */
typedef struct scb_ref_extent {
    scb_aabb boxes;
    scb_aabb centres;
} scb_ref_extent;

static inline scb_ref_extent scb_empty_extent(void)
{
    return (scb_ref_extent){scb_empty_box(), scb_empty_box()};
}

static inline void scb_extend(scb_ref_extent *extent, scb_aabb box)
{
    extent->boxes = scb_union(extent->boxes, box);
    extent->centres = scb_include(extent->centres, scb_centre(box));
}

static inline scb_ref_extent scb_join_extents(scb_ref_extent a, scb_ref_extent b)
{
    return (scb_ref_extent){scb_union(a.boxes, b.boxes), scb_union(a.centres, b.centres)};
}

/* A binary tree in the making. `boxes` has 2 * capacity entries: references below `capacity`,
 * and inner nodes from there on. */
typedef struct scb_binary_tree {
    scb_tagged_box *boxes;
    uint32_t capacity;
    uint32_t ref_count;
    uint32_t root;
    scb_ref_extent extent;
} scb_binary_tree;

/* Allocates the tree with room for the references that splits may add, and puts one for each
 * leaf at its start. */
scb_status scb_make_refs(const scb_primitives *primitives, const scb_effort *effort,
                         scb_binary_tree *tree, scb_error *err);

#endif

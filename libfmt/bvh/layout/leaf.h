/* The host's only encoder and decoder of a leaf. Decoding is inline, since opening a file checks
 * every leaf. */
#ifndef SCB_BVH_LAYOUT_LEAF_H
#define SCB_BVH_LAYOUT_LEAF_H

#include "bvh/build/round.h"
#include "bvh/build/triangles.h"
#include "container/round.h"
#include "records/bvh.h"

typedef struct scb_triangle_leaf {
    uint32_t vertices[4]; /* For scb_leaf_position. */
    uint32_t triangle;
    scb_pairing pairing;
    uint32_t part;
    bool is_cutout; /* A material may cut a hole in one of the triangles. */
} scb_triangle_leaf;

typedef struct scb_round_leaf {
    uint32_t primitives[SCB_SPHERES_PER_LEAF];
    uint32_t mesh;
    uint32_t mesh_kind; /* SCB_MESH_SPHERES or SCB_MESH_SEGMENTS; 0 in a damaged leaf. */
    uint32_t part;
    bool is_cutout;
    bool has_one_radius; /* Its spheres have that of the mesh's first vertex. */
} scb_round_leaf;

static inline bool scb_is_round_leaf(const scb_bvh_leaf *leaf)
{
    return SCB_IS_ROUND_INFO(leaf->info);
}

static inline scb_round_leaf scb_decode_round_leaf(const scb_bvh_leaf *leaf)
{
    uint32_t kind = SCB_LEAF_KIND(leaf->info);
    return (scb_round_leaf){
        .primitives = {leaf->words[0], leaf->words[1], leaf->words[2], leaf->words[3]},
        .mesh = leaf->triangle,
        .mesh_kind = kind == SCB_SPHERE_LEAF    ? SCB_MESH_SPHERES
                     : kind == SCB_SEGMENT_LEAF ? SCB_MESH_SEGMENTS
                                                : 0,
        .part = SCB_LEAF_PART(leaf->info),
        .is_cutout = leaf->info & SCB_LEAF_CUTOUT,
        .has_one_radius = leaf->info & SCB_LEAF_ONE_RADIUS};
}

static inline bool scb_is_instance_leaf(const scb_bvh_leaf *leaf)
{
    return leaf->info == SCB_INSTANCE_LEAF;
}

static inline scb_tree_instance scb_decode_instance_leaf(const scb_bvh_leaf *leaf)
{
    return (scb_tree_instance){.transform = leaf->words[SCB_INSTANCE_LEAF_TRANSFORM],
                               .tree = leaf->words[SCB_INSTANCE_LEAF_TREE],
                               .placement = leaf->words[SCB_INSTANCE_LEAF_PLACEMENT],
                               .mask = leaf->words[SCB_INSTANCE_LEAF_MASK]};
}

/* Its `part` and `is_cutout` hold for a round leaf too. */
static inline scb_triangle_leaf scb_decode_triangle_leaf(const scb_bvh_leaf *leaf)
{
    uint32_t info = leaf->info;
    return (scb_triangle_leaf){
        .vertices = {leaf->words[0], leaf->words[1], leaf->words[2], leaf->words[3]},
        .triangle = leaf->triangle,
        .pairing = {{SCB_LEAF_TURN0(info), SCB_LEAF_TURN1(info)}, SCB_LEAF_DELTA(info)},
        .part = SCB_LEAF_PART(info),
        .is_cutout = info & SCB_LEAF_CUTOUT};
}

/* An instance leaf has no use for its `triangle`, which must be 0. */
static inline uint32_t scb_unused_word(const scb_bvh_leaf *leaf)
{
    return leaf->triangle;
}

/* Whether either turn is 3, in one test. That is so for every other kind of leaf. */
static inline bool scb_has_bad_turn(const scb_bvh_leaf *leaf)
{
    return leaf->info & leaf->info >> 1 & 5;
}

/* Leaves count through the authored rows, and then through those that the BVH adds. */
static inline const float *scb_leaf_position(const scb_tables *tables, uint32_t vertex)
{
    size_t authored_count = tables->positions.count;
    return vertex < authored_count ? tables->positions.items[vertex]
                                   : tables->bvh_positions.items[vertex - authored_count];
}

static inline const scb_transform *scb_leaf_transform(const scb_tables *tables, uint32_t index)
{
    size_t authored_count = tables->transforms.count;
    return index < authored_count ? &tables->transforms.items[index]
                                  : &tables->bvh_transforms.items[index - authored_count];
}

/* The same two with their residuals. */
static inline void scb_exact_leaf_position(const scb_tables *tables, uint32_t vertex, double out[3])
{
    if (vertex < tables->positions.count)
        scb_exact_position(tables, vertex, out);
    else
        scb_join_position((const float(*)[3])tables->bvh_positions.items,
                          (const float(*)[3])SCB_RESIDUAL(tables->bvh_position_residuals, 0),
                          vertex - tables->positions.count, out);
}

static inline scb_affine scb_exact_leaf_transform(const scb_tables *tables, uint32_t index)
{
    if (index < tables->transforms.count)
        return scb_exact_transform(tables, index);
    size_t row = index - tables->transforms.count;
    return scb_join_transform(&tables->bvh_transforms.items[row],
                              SCB_RESIDUAL(tables->bvh_transform_residuals, row));
}

scb_bvh_leaf scb_encode_instance_leaf(const scb_tree_instance *instance);
scb_bvh_leaf scb_encode_round_leaf(const scb_round_leaf *round);
scb_bvh_leaf scb_encode_triangle_leaf(const scb_triangle_leaf *triangles);

/* These take a reference's two tags. The first source is part `first_part`. */
scb_bvh_leaf scb_make_leaf(const scb_primitives *primitives, uint32_t first_part, uint32_t index,
                           uint32_t label);
void scb_prefetch_leaf(const scb_primitives *primitives, uint32_t index, uint32_t label);

#endif

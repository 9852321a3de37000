/* The proof that one tree holds what it should, inside its boxes (spec/bvh.md, VAL rules). The
 * scene has passed its structural checks. Geometry is in double, where a node's planes are exact.
 */
#ifndef SCB_VERIFY_GEOMETRY_PROOF_H
#define SCB_VERIFY_GEOMETRY_PROOF_H

#include "bvh/layout/leaf.h"
#include "bvh/layout/node.h"
#include "verify/structure/rules.h"

/* Absorbs rounding in double, relative to the coordinates; far below float32's resolution. */
#define SCB_PROOF_TOLERANCE 0x1p-40

/* What is known before any tree is proven. */
typedef struct scb_census {
    const scb_tables *tables;
    bool *mesh_can_be_hit;
    /* For each list, the ray masks that can hit something in its tree of each kind. */
    uint32_t (*list_masks)[SCB_TREE_MOVABLE + 1];
    bool *mesh_has_cutout;    /* One of its groups has an alpha mask. */
    bool *tree_is_all_cutout; /* Every triangle leaf in or below it has the cut-out bit. */
} scb_census;

/* A mesh whose triangles lie in the tree. */
typedef struct scb_member {
    const scb_mesh *mesh; /* NULL: the tree does not use this part. */
    uint64_t first_mark;
    scb_affine to_tree;
    bool has_cutout_override;
} scb_member;

typedef struct scb_proof {
    const scb_census *census;
    const scb_tables *tables;
    const scb_bvh_tree *tree;
    scb_row_ref at; /* The tree's row. */

    scb_member *members; /* By part, from first_part. */
    uint32_t first_part;
    uint32_t member_count;
    atomic_bool *marks; /* For each triangle of each member: shown to be enclosed. */
} scb_proof;

/* The box of one of the leaves that share a triangle after spatial splits. */
typedef struct scb_fragment {
    uint64_t mark;
    uint32_t leaf;
    uint32_t half; /* Which primitive of the leaf. */
    scb_box box;
} scb_fragment;

typedef struct scb_corners {
    double points[3][3];
} scb_corners;

/* census.c. The caller frees the census, also after a failure. */
scb_status scb_take_census(const scb_tables *tables, scb_census *out, scb_error *err);
void scb_free_census(scb_census *census);
bool scb_triangle_can_be_hit(const scb_tables *tables, const scb_mesh *mesh, uint32_t triangle);
bool scb_instance_can_be_hit(const scb_tables *tables, uint32_t instance);
/* The ray masks that can hit what an instance's target has outside movable instances. */
uint32_t scb_target_mask(const scb_census *census, const scb_instance *instance);

/* members.c. Matches the tree's parts and instance leaves with the hierarchy, and fills `members`.
 */
scb_status scb_prove_members(scb_proof *proof);

/* enclosure.c. Proves the leaves and boxes, and sets `marks`. */
scb_status scb_prove_enclosure(const scb_proof *proof);

/* instances.c. Whether the box holds all geometry of an instance leaf. */
bool scb_box_holds_instance(const scb_tables *tables, const scb_box *box, const scb_bvh_leaf *leaf);

/* cover.c. Whether the union of the fragments' boxes holds the triangle. Reorders them. */
bool scb_boxes_cover(const scb_corners *corners, scb_fragment *fragments, size_t count);

/* round.c. Whether the box holds a sphere or a segment under a transform. */
bool scb_box_holds_round(const scb_box *box, const scb_affine *map, const scb_round *shape);
/* Whether the union of the fragments' boxes holds the cubes around all its spheres. */
bool scb_boxes_cover_round(const scb_round *shape, const scb_fragment *fragments, size_t count);

/* Whether `stored` is `exact` rounded to float32, plus its rounded residual if it has one. */
static inline bool scb_is_stored_as(double exact, double stored, bool has_residual)
{
    double rounded = scb_nearest_float(exact);
    return stored == rounded + (has_residual ? scb_residual(exact, rounded) : 0);
}

/* False if anything is NaN. */
static inline bool scb_box_holds(const scb_box *box, const double point[3], double tolerance)
{
    bool holds = true;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        holds &= (point[i] >= box->min[i] - tolerance) & (point[i] <= box->max[i] + tolerance);
    return holds;
}

#endif

/* Fills a scene's BVH tables, tree by tree. The calls that give a bool fail if memory runs out. */
#ifndef SCB_BVH_LAYOUT_FOREST_H
#define SCB_BVH_LAYOUT_FOREST_H

#include "bvh/build/binary.h"
#include "bvh/build/plan.h"
#include "bvh/layout/donor.h"
#include "records/bvh.h"

/* Child indices are right as they are for a scene's first tree; adding any other renumbers them.
 * No leaves: nothing can be hit. */
typedef struct scb_wide_tree {
    scb_aabb bounds;
    scb_rows nodes;
    scb_rows leaves;
} scb_wide_tree;

/* wide.c. The first source is part `first_part`. The caller frees `out`, also after a failure. */
bool scb_encode_tree(const scb_primitives *primitives, uint32_t first_part,
                     const scb_binary_tree *binary, scb_wide_tree *out);

void scb_free_wide(scb_wide_tree *tree);

/* reuse.c. Copies a donor's trees and enters them in the plan, so that nothing builds them again.
 */
scb_status scb_reuse_trees(scb_tables *tables, const scb_bvh_donor *donor, scb_plan *plan,
                           scb_error *err);

bool scb_start_forest(scb_tables *tables);

/* Makes a part of each source. */
bool scb_add_parts(scb_tables *tables, const scb_primitives *primitives);

/* Allocates and fills `instance_boxes`, from the trees added so far. */
bool scb_bound_instances(const scb_tables *tables, scb_primitives *primitives);

/* Gives the tree's row, or SCB_NONE if it is empty. The caller frees what is left of `wide`. */
scb_status scb_add_tree(scb_tables *tables, uint32_t kind, uint32_t owner, scb_wide_tree *wide,
                        uint32_t *out_tree, scb_error *err);

/* For the next scene. */
bool scb_add_roots(scb_tables *tables, uint32_t fixed_tree, uint32_t movable_tree);

#endif

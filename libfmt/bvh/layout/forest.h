/* Fills a scene's BVH tables, tree by tree. The calls that give a bool fail if memory runs out. */
#ifndef SCB_BVH_LAYOUT_FOREST_H
#define SCB_BVH_LAYOUT_FOREST_H

#include "bvh/layout/wide.h"
#include "container/tables.h"

bool scb_start_forest(scb_tables *tables);

/* Makes a part of each source. */
bool scb_add_parts(scb_tables *tables, const scb_primitives *primitives);

/* Allocates and fills `instance_boxes`, from the trees added so far. */
bool scb_bound_instances(const scb_tables *tables, scb_primitives *primitives);

/* Takes the tree's memory. Gives its row of the trees table, or SCB_NONE if it is empty. */
scb_status scb_add_tree(scb_tables *tables, uint32_t kind, uint32_t owner, scb_wide_tree *wide,
                        uint32_t *out_tree, scb_error *err);

/* For the next scene. */
bool scb_add_roots(scb_tables *tables, uint32_t fixed_tree, uint32_t movable_tree);

#endif

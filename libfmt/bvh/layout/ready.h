/* A tree in the form that it takes in a device's work region, where leaves refer to no table. */
#ifndef SCB_BVH_LAYOUT_READY_H
#define SCB_BVH_LAYOUT_READY_H

#include "container/tables.h"
#include "records/directory.h"

/* Copies the only tree of `tables`, which holds nothing but triangles without residuals. The copy
 * numbers its nodes and leaves from `first_node` and `first_leaf`. */
void scb_make_tree_ready(const scb_tables *tables, uint32_t first_node, uint32_t first_leaf,
                         struct scb_bvh_node *nodes, scb_ready_leaf *leaves);

#endif

/* Turns meshes and flattened lists into primitives: merged triangles, and links. */
#ifndef SCB_BVH_BUILD_CONTENTS_H
#define SCB_BVH_BUILD_CONTENTS_H

#include "bvh/build/items.h"
#include "bvh/layout/wide.h"

/* Marks the meshes that a list's tree will link to. */
void scb_mark_linked_meshes(scb_plan *plan, uint32_t list);

/* Only reads the tables, so meshes can be built side by side. */
scb_status scb_build_mesh_tree(const scb_plan *plan, uint32_t mesh, const scb_effort *effort,
                               scb_wide_tree *out, scb_error *err);

/* Adds the parts, transforms and baked positions that the tree needs to `tables`, the plan's. */
scb_status scb_build_list_tree(const scb_plan *plan, scb_tables *tables, uint32_t list,
                               uint32_t tree_kind, const scb_effort *effort, scb_wide_tree *out,
                               scb_error *err);

#endif

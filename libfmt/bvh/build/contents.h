/* Turns a mesh or a flattened list into the primitives and instances of its tree. */
#ifndef SCB_BVH_BUILD_CONTENTS_H
#define SCB_BVH_BUILD_CONTENTS_H

#include "bvh/build/items.h"
#include "bvh/build/primitives.h"

/* Marks the meshes that a list's tree will instance rather than merge. */
void scb_mark_instanced_meshes(scb_plan *plan, uint32_t list);

/* Both fill all of `out` but the instances' boxes, and return false if memory ran out. `out` starts
 * zeroed, and the caller frees it, also after a failure. */
bool scb_gather_mesh(const scb_plan *plan, uint32_t mesh, scb_primitives *out);
/* Adds the composed transforms and baked positions that it needs to `tables`, the plan's. */
bool scb_gather_list(const scb_plan *plan, scb_tables *tables, uint32_t list, scb_item_set set,
                     scb_primitives *out);
void scb_free_primitives(scb_primitives *primitives);

/* Gives the index by which an instance leaf names the transform, or SCB_NONE if there is no room.
 */
uint32_t scb_add_composed_transform(const scb_plan *plan, scb_tables *tables,
                                    const scb_affine *map);

#endif

/* Where a traversal enters a scene's trees. These calls read only the small tables. */
#ifndef SCB_BVH_LAYOUT_ROOTS_H
#define SCB_BVH_LAYOUT_ROOTS_H

#include "container/tables.h"
#include "records/bvh_sizes.h"

/* The root node of a scene's fixed or movable tree, or SCB_NONE. */
uint32_t scb_fixed_root_node(const scb_tables *tables, uint32_t scene_index);
uint32_t scb_movable_root_node(const scb_tables *tables, uint32_t scene_index);

bool scb_has_instance_leaves(const scb_tables *tables);
bool scb_fixed_tree_has_instance_leaves(const scb_tables *tables, uint32_t scene_index);

/* The bottom-level tree of a mesh or list. */
typedef struct scb_target_tree {
    uint32_t root_node; /* SCB_NONE if there is no tree. */
    uint32_t stack_size;
    bool can_be_instanced; /* It has a tree, or lacks one only because nothing in it can be hit. */
    bool allows_cutouts;   /* An instance may override its materials with an alpha mask. */
} scb_target_tree;

/* Gives an array for scb_tree_of_target, to free(); NULL if memory ran out. */
scb_target_tree *scb_find_target_trees(const scb_tables *tables);

/* The instance must have a target. */
static inline const scb_target_tree *scb_tree_of_target(const scb_tables *tables,
                                                        const scb_target_tree *trees,
                                                        const scb_instance *instance)
{
    bool is_list = SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST;
    return &trees[instance->target + (is_list ? tables->meshes.count : 0)];
}

#endif

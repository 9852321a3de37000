/* Flattens a list into what its trees hold. */
#ifndef SCB_BVH_BUILD_ITEMS_H
#define SCB_BVH_BUILD_ITEMS_H

#include "base/affine.h"
#include "bvh/build/plan.h"

/* A mesh, or a list with a tree of its own, as placed in a flattened list. */
typedef struct scb_item {
    uint32_t target;
    uint32_t placement;
    uint32_t mask;
    uint32_t instance; /* Whose transform is the item's, or SCB_NONE. */
    bool is_list;
    scb_affine transform;
} scb_item;

/* A list has one tree for what is at or below a movable instance, and one for the rest. */
typedef enum scb_item_set { SCB_FIXED_ITEMS, SCB_MOVABLE_ITEMS } scb_item_set;

/* Returns false to stop. */
typedef bool scb_item_fn(void *context, const scb_item *item);

/* Visits the items, but for those that no ray can hit. False if `visit` stopped it. */
bool scb_for_items(const scb_plan *plan, uint32_t list, scb_item_set set, scb_item_fn *visit,
                   void *context);

bool scb_is_untransformed(const scb_item *item);

#endif

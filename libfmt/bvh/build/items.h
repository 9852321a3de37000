/* Flattens a list into what its trees hold. */
#ifndef SCB_BVH_BUILD_ITEMS_H
#define SCB_BVH_BUILD_ITEMS_H

#include "bvh/build/plan.h"

/* A mesh, or a list that stays a link, as placed in a flattened list. */
typedef struct scb_item {
    uint32_t target;
    uint32_t placement;
    uint32_t mask;
    uint32_t instance; /* Whose transform is the item's, or SCB_NONE. */
    bool is_list;
    double transform[3][4];
} scb_item;

/* Returns false to stop the walk. */
typedef bool scb_item_fn(void *context, const scb_item *item);

/* Visits the items of a list's SCB_TREE_LIST or SCB_TREE_MOVABLE tree, but for those that no ray
 * can hit. False if `visit` stopped it. */
bool scb_for_items(const scb_plan *plan, uint32_t list, uint32_t tree_kind, scb_item_fn *visit,
                   void *context);

bool scb_is_untransformed(const scb_item *item);
scb_transform scb_rounded_transform(const scb_item *item);

#endif

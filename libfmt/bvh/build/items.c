#include "bvh/build/items.h"

typedef struct flattening {
    const scb_plan *plan;
    bool wants_movable;
    scb_item_fn *visit;
    void *context;
} flattening;

bool scb_is_untransformed(const scb_item *item)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (item->transform.rows[row][column] != (row == column))
                return false;
    return true;
}

/* What an instance gives to the set: itself as an item, the items below it, both or neither. */
typedef struct role {
    bool is_item;
    bool descends;
} role;

static role role_of(const flattening *f, const scb_instance *instance)
{
    bool movable = instance->flags & SCB_INSTANCE_MOVABLE;
    if (SCB_TARGET_KIND(*instance) != SCB_TARGET_LIST)
        return (role){instance->target != SCB_NONE && movable == f->wants_movable, false};
    const scb_list_plan *child = &f->plan->lists[instance->target];
    if (f->wants_movable)
        return (role){movable, child->has_movable};
    /* Shared lists with nothing in them would otherwise be entered once for each path. */
    if (movable || !child->item_count)
        return (role){false, false};
    return (role){child->is_instanced, !child->is_instanced};
}

static bool flatten_list(const flattening *f, const scb_item *parent)
{
    const scb_tables *tables = f->plan->tables;
    const scb_list *list = &tables->lists.items[parent->target];
    bool untransformed = scb_is_untransformed(parent);
    for (uint32_t i = list->first_instance; i - list->first_instance < list->instance_count; i++) {
        const scb_instance *instance = &tables->instances.items[i];
        role given = role_of(f, instance);
        if (!(given.is_item || given.descends) || !(parent->mask & instance->mask))
            continue;
        scb_affine local = scb_widen_transform(&tables->transforms.items[i]);
        if (!scb_affine_fits(&local) || scb_determinant(&local) == 0)
            continue;
        local = scb_exact_transform(tables, i);
        scb_item item = {.target = instance->target,
                         .placement = parent->placement + instance->first_placement,
                         .mask = parent->mask & instance->mask,
                         .instance = untransformed ? i : SCB_NONE,
                         .is_list = SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST,
                         .transform = scb_chain_affine(&parent->transform, &local)};
        if ((given.is_item && !f->visit(f->context, &item)) ||
            (given.descends && !flatten_list(f, &item)))
            return false;
    }
    return true;
}

bool scb_for_items(const scb_plan *plan, uint32_t list, scb_item_set set, scb_item_fn *visit,
                   void *context)
{
    flattening f = {plan, set == SCB_MOVABLE_ITEMS, visit, context};
    scb_item root = {.target = list, .mask = SCB_MASK_ALL, .transform = SCB_IDENTITY};
    return flatten_list(&f, &root);
}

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

static bool flatten_list(const flattening *f, const scb_item *parent)
{
    const scb_tables *tables = f->plan->tables;
    const scb_list *list = &tables->lists.items[parent->target];
    bool untransformed = scb_is_untransformed(parent);
    for (uint32_t i = list->first_instance; i - list->first_instance < list->instance_count; i++) {
        const scb_instance *instance = &tables->instances.items[i];
        scb_affine local = scb_widen_transform(&tables->transforms.items[i]);
        if (instance->target == SCB_NONE || !(parent->mask & instance->mask) ||
            !scb_affine_fits(&local) || scb_determinant(&local) == 0)
            continue;
        local = scb_exact_transform(tables, i);
        scb_item item = {.target = instance->target,
                         .placement = parent->placement + instance->first_placement,
                         .mask = parent->mask & instance->mask,
                         .instance = untransformed ? i : SCB_NONE,
                         .is_list = SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST,
                         .transform = scb_chain_affine(&parent->transform, &local)};
        const scb_list_plan *child = item.is_list ? &f->plan->lists[item.target] : NULL;
        bool movable = instance->flags & SCB_INSTANCE_MOVABLE;
        /* Shared lists with nothing in them would otherwise be entered once for each path. */
        if (child && !child->item_count && !f->wants_movable)
            continue;
        bool descends = f->wants_movable ? child && child->has_movable
                                         : child && !child->is_instanced && !movable;
        bool is_item = f->wants_movable ? movable : !movable && !descends;
        if ((is_item && !f->visit(f->context, &item)) || (descends && !flatten_list(f, &item)))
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

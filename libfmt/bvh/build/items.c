#include "bvh/build/items.h"

#include <math.h>

typedef struct walk {
    const scb_plan *plan;
    bool wants_movable;
    scb_item_fn *visit;
    void *context;
} walk;

bool scb_is_untransformed(const scb_item *item)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (item->transform[row][column] != (row == column))
                return false;
    return true;
}

scb_transform scb_rounded_transform(const scb_item *item)
{
    scb_transform rounded;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            rounded.rows[row][column] = (float)item->transform[row][column];
    return rounded;
}

static bool is_invertible(const scb_transform *transform)
{
    const float(*m)[4] = transform->rows;
    double determinant = 0;
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        int k = (i + 2) % 3;
        determinant += m[0][i] * ((double)m[1][j] * m[2][k] - (double)m[1][k] * m[2][j]);
    }
    return determinant != 0 && isfinite(determinant + m[0][3] + m[1][3] + m[2][3]);
}

static void compose(const scb_item *parent, const scb_transform *local, scb_item *child)
{
    for (int row = 0; row < 3; row++) {
        const double *p = parent->transform[row];
        for (int column = 0; column < 4; column++)
            child->transform[row][column] = p[0] * local->rows[0][column] +
                                            p[1] * local->rows[1][column] +
                                            p[2] * local->rows[2][column];
        child->transform[row][3] += p[3];
    }
}

static bool walk_list(const walk *w, const scb_item *parent)
{
    const scb_tables *tables = w->plan->tables;
    const scb_list *list = (const scb_list *)tables->of[SCB_TABLE_LISTS].items + parent->target;
    const scb_instance *instances = tables->of[SCB_TABLE_INSTANCES].items;
    const scb_transform *transforms = tables->of[SCB_TABLE_TRANSFORMS].items;
    bool untransformed = scb_is_untransformed(parent);
    for (uint32_t i = list->first_instance; i - list->first_instance < list->instance_count; i++) {
        const scb_instance *instance = &instances[i];
        scb_item item = {.target = instance->target,
                         .placement = parent->placement + instance->first_placement,
                         .mask = parent->mask & instance->mask,
                         .instance = untransformed ? i : SCB_NONE,
                         .is_list = instance->flags & SCB_INSTANCE_OF_LIST};
        if (item.target == SCB_NONE || !item.mask || !is_invertible(&transforms[i]))
            continue;
        const scb_list_plan *child = item.is_list ? &w->plan->lists[item.target] : NULL;
        bool movable = instance->flags & SCB_INSTANCE_MOVABLE;
        /* Shared lists with nothing in them would otherwise be entered once for each path. */
        if (child && !child->item_count && !w->wants_movable)
            continue;
        bool descends =
            w->wants_movable ? child && child->has_movable : child && !child->linked && !movable;
        bool is_item = w->wants_movable ? movable : !movable && !descends;
        compose(parent, &transforms[i], &item);
        if ((is_item && !w->visit(w->context, &item)) || (descends && !walk_list(w, &item)))
            return false;
    }
    return true;
}

bool scb_for_items(const scb_plan *plan, uint32_t list, uint32_t tree_kind, scb_item_fn *visit,
                   void *context)
{
    walk w = {plan, tree_kind == SCB_TREE_MOVABLE, visit, context};
    scb_item root = {.target = list,
                     .mask = SCB_MASK_ALL,
                     .transform = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    return walk_list(&w, &root);
}

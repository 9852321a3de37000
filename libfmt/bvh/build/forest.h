/* Adds finished trees to a scene's BVH tables. */
#ifndef SCB_BVH_BUILD_FOREST_H
#define SCB_BVH_BUILD_FOREST_H

#include "bvh/layout/wide.h"
#include "container/tables.h"

/* Takes the tree's memory. Gives its row of the trees table, or SCB_NONE if it is empty. */
scb_status scb_add_tree(scb_tables *tables, uint32_t kind, uint32_t owner, scb_wide_tree *wide,
                        uint32_t *out_tree, scb_error *err);

/* Adds one row to a table. Gives its index, or SCB_NONE if there is no room. */
uint32_t scb_add_bvh_row(scb_tables *tables, uint32_t table, const void *row, size_t row_size);

/* Gives the index by which a link names it, or SCB_NONE. */
uint32_t scb_add_link_transform(scb_tables *tables, const scb_transform *transform);

static inline const scb_transform *scb_link_transform(const scb_tables *tables, uint32_t index)
{
    const scb_rows *authored = &tables->of[SCB_TABLE_TRANSFORMS];
    const scb_transform *composed = tables->of[SCB_TABLE_BVH_TRANSFORMS].items;
    return index < authored->count ? (const scb_transform *)authored->items + index
                                   : composed + (index - authored->count);
}

/* Boxes around a tree's content, which under a rotation bound it more tightly than one can. */
typedef struct scb_cover {
    scb_aabb boxes[SCB_BVH_WIDTH * SCB_BVH_WIDTH];
    uint32_t count;
} scb_cover;

void scb_get_cover(const scb_tables *tables, uint32_t tree, scb_cover *out);

#endif

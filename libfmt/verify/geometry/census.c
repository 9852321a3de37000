/* What a BVH must hold. It is worked out afresh, since it judges the BVH builder's plan. */
#include "verify/geometry/proof.h"

#include <stdlib.h>

bool scb_triangle_can_be_hit(const scb_tables *tables, const scb_mesh *mesh, uint32_t triangle)
{
    if (SCB_MESH_IS_ROUND(*mesh))
        return scb_get_round(tables, mesh, triangle, &(scb_round){0});
    const uint32_t *vertices = tables->triangles.items[(size_t)mesh->first_triangle + triangle];
    double corners[3][3];
    for (int k = 0; k < 3; k++)
        scb_exact_position(tables, (size_t)mesh->first_vertex + vertices[k], corners[k]);
    double size = scb_triangle_size(corners[0], corners[1], corners[2]);
    return size > 0 && isfinite(size);
}

bool scb_instance_can_be_hit(const scb_tables *tables, uint32_t instance)
{
    scb_affine map = scb_widen_transform(&tables->transforms.items[instance]);
    return tables->instances.items[instance].target != SCB_NONE && scb_affine_fits(&map) &&
           scb_determinant(&map) != 0;
}

uint32_t scb_target_mask(const scb_census *census, const scb_instance *instance)
{
    if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST)
        return census->list_masks[instance->target][SCB_TREE_LIST];
    return census->mesh_can_be_hit[instance->target] ? SCB_MASK_ALL : 0;
}

static void count_list(scb_census *census, uint32_t index)
{
    const scb_list *list = &census->tables->lists.items[index];
    const scb_instance *instances = census->tables->instances.items;
    uint32_t *masks = census->list_masks[index];
    for (uint32_t i = list->first_instance; i < list->first_instance + list->instance_count; i++) {
        const scb_instance *instance = &instances[i];
        if (!scb_instance_can_be_hit(census->tables, i))
            continue;
        uint32_t kind = instance->flags & SCB_INSTANCE_MOVABLE ? SCB_TREE_MOVABLE : SCB_TREE_LIST;
        masks[kind] |= instance->mask & scb_target_mask(census, instance);
        if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST)
            masks[SCB_TREE_MOVABLE] |=
                instance->mask & census->list_masks[instance->target][SCB_TREE_MOVABLE];
    }
}

static void count_mesh(scb_census *census, uint32_t index)
{
    const scb_tables *tables = census->tables;
    const scb_mesh *mesh = &tables->meshes.items[index];
    for (uint32_t i = 0; i < mesh->triangle_count && !census->mesh_can_be_hit[index]; i++)
        census->mesh_can_be_hit[index] = scb_triangle_can_be_hit(tables, mesh, i);
    for (uint32_t i = 0; i < mesh->group_count; i++)
        census->mesh_has_cutout[index] |= scb_is_cutout(
            tables->materials.items, tables->groups.items[mesh->first_group + i].material);
}

static bool is_all_cutout(const scb_census *census, const scb_bvh_tree *tree)
{
    const scb_bvh_leaf *leaves = census->tables->bvh_leaves.items + tree->first_leaf;
    for (const scb_bvh_leaf *leaf = leaves; leaf < leaves + tree->leaf_count; leaf++)
        if (scb_is_instance_leaf(leaf)
                ? !census->tree_is_all_cutout[scb_decode_instance_leaf(leaf).tree]
                : !scb_decode_triangle_leaf(leaf).is_cutout)
            return false;
    return true;
}

scb_status scb_take_census(const scb_tables *tables, scb_census *out, scb_error *err)
{
    *out = (scb_census){.tables = tables,
                        .mesh_can_be_hit = calloc(tables->meshes.count + 1, sizeof(bool)),
                        .list_masks = calloc(tables->lists.count, sizeof *out->list_masks),
                        .mesh_has_cutout = calloc(tables->meshes.count + 1, sizeof(bool)),
                        .tree_is_all_cutout = calloc(tables->bvh_trees.count + 1, sizeof(bool))};
    if (!out->mesh_can_be_hit || !out->list_masks || !out->mesh_has_cutout ||
        !out->tree_is_all_cutout)
        return scb_fail_memory(err);
    for (uint32_t i = 0; i < tables->meshes.count; i++)
        count_mesh(out, i);
    for (uint32_t i = 0; i < tables->lists.count; i++)
        count_list(out, i);
    for (uint32_t i = 0; i < tables->bvh_trees.count; i++)
        out->tree_is_all_cutout[i] = is_all_cutout(out, &tables->bvh_trees.items[i]);
    return SCB_OK;
}

void scb_free_census(scb_census *census)
{
    free(census->mesh_can_be_hit);
    free(census->list_masks);
    free(census->mesh_has_cutout);
    free(census->tree_is_all_cutout);
}

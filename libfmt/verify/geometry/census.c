/* What a BVH must hold. Deliberately shares no code with the BVH builder, which it judges. */
#include "verify/geometry/proof.h"

#include <stdlib.h>

bool scb_triangle_can_be_hit(const scb_tables *tables, const scb_mesh *mesh, uint32_t triangle)
{
    const uint32_t *triangles = scb_rows_of(tables, SCB_TABLE_TRIANGLES);
    const float *positions = scb_rows_of(tables, SCB_TABLE_POSITIONS);
    const float *corners[3];
    for (size_t i = 0; i < 3; i++) {
        size_t vertex = triangles[3 * ((size_t)mesh->first_triangle + triangle) + i];
        corners[i] = positions + 3 * (mesh->first_vertex + vertex);
    }
    double edges[2][3];
    for (int edge = 0; edge < 2; edge++)
        for (int i = 0; i < 3; i++)
            edges[edge][i] = (double)corners[edge + 1][i] - corners[0][i];
    double size = 0;
    for (int i = 0; i < 3; i++)
        size += fabs(edges[0][i] * edges[1][(i + 1) % 3] - edges[0][(i + 1) % 3] * edges[1][i]);
    return size > 0 && isfinite(size);
}

bool scb_instance_can_be_hit(const scb_tables *tables, uint32_t instance)
{
    const scb_instance *instances = scb_rows_of(tables, SCB_TABLE_INSTANCES);
    const scb_transform *transforms = scb_rows_of(tables, SCB_TABLE_TRANSFORMS);
    scb_affine map = scb_widen_transform(&transforms[instance]);
    const double *y = map.rows[1];
    const double *z = map.rows[2];
    const double cross[3] = {y[1] * z[2] - y[2] * z[1], y[2] * z[0] - y[0] * z[2],
                             y[0] * z[1] - y[1] * z[0]};
    return instances[instance].target != SCB_NONE && scb_affine_fits(&map) &&
           scb_dot(map.rows[0], cross) != 0;
}

uint32_t scb_target_mask(const scb_census *census, const scb_instance *instance)
{
    if (instance->flags & SCB_INSTANCE_OF_LIST)
        return census->list_masks[instance->target][SCB_TREE_LIST];
    return census->mesh_can_be_hit[instance->target] ? SCB_MASK_ALL : 0;
}

static void count_list(scb_census *census, uint32_t index)
{
    const scb_list *list = (const scb_list *)scb_rows_of(census->tables, SCB_TABLE_LISTS) + index;
    const scb_instance *instances = scb_rows_of(census->tables, SCB_TABLE_INSTANCES);
    uint32_t *masks = census->list_masks[index];
    for (uint32_t i = list->first_instance; i < list->first_instance + list->instance_count; i++) {
        const scb_instance *instance = &instances[i];
        if (!scb_instance_can_be_hit(census->tables, i))
            continue;
        uint32_t kind = instance->flags & SCB_INSTANCE_MOVABLE ? SCB_TREE_MOVABLE : SCB_TREE_LIST;
        masks[kind] |= instance->mask & scb_target_mask(census, instance);
        if (instance->flags & SCB_INSTANCE_OF_LIST)
            masks[SCB_TREE_MOVABLE] |=
                instance->mask & census->list_masks[instance->target][SCB_TREE_MOVABLE];
    }
}

scb_status scb_take_census(const scb_tables *tables, scb_census *out, scb_error *err)
{
    uint32_t mesh_count = scb_count_of(tables, SCB_TABLE_MESHES);
    uint32_t list_count = scb_count_of(tables, SCB_TABLE_LISTS);
    *out = (scb_census){tables, calloc(mesh_count + (size_t)1, sizeof(bool)),
                        calloc(list_count, sizeof *out->list_masks)};
    if (!out->mesh_can_be_hit || !out->list_masks)
        return scb_fail_memory(err);
    const scb_mesh *meshes = scb_rows_of(tables, SCB_TABLE_MESHES);
    for (uint32_t i = 0; i < mesh_count; i++)
        for (uint32_t k = 0; k < meshes[i].triangle_count && !out->mesh_can_be_hit[i]; k++)
            out->mesh_can_be_hit[i] = scb_triangle_can_be_hit(tables, &meshes[i], k);
    for (uint32_t i = 0; i < list_count; i++)
        count_list(out, i);
    return SCB_OK;
}

void scb_free_census(scb_census *census)
{
    free(census->mesh_can_be_hit);
    free(census->list_masks);
}

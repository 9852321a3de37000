/* A far scene keeps what rounding to float32 takes from its positions and transforms, in tables of
 * residuals (spec/scene.md). Rows that such a table lacks are zero. */
#ifndef SCB_CONTAINER_RESIDUALS_H
#define SCB_CONTAINER_RESIDUALS_H

#include "base/affine.h"
#include "container/tables.h"

/* From here out, rounding to float32 moves a coordinate in metres by half a millimetre. */
#define SCB_FAR_DISTANCE 8192

/* SCB_FAR_DISTANCE in the tables' own numbers: larger if every scene states a unit under a metre.
 */
double scb_far_distance(const scb_tables *tables);

/* A row of a table of residuals, or NULL. */
#define SCB_RESIDUAL(table, row) ((row) < (table).count ? &(table).items[row] : NULL)

static inline void scb_exact_position(const scb_tables *tables, size_t vertex, double out[3])
{
    const void *residuals =
        vertex < tables->position_residuals.count ? tables->position_residuals.items : NULL;
    scb_join_position((const float(*)[3])tables->positions.items, residuals, vertex, out);
}

static inline scb_affine scb_exact_transform(const scb_tables *tables, size_t instance)
{
    return scb_join_transform(&tables->transforms.items[instance],
                              SCB_RESIDUAL(tables->transform_residuals, instance));
}

static inline bool scb_has_residuals(const scb_tables *tables)
{
    return tables->position_residuals.count || tables->transform_residuals.count ||
           tables->bvh_position_residuals.count || tables->bvh_transform_residuals.count;
}

/* Whether the BVH has baked positions or composed transforms without their residuals. */
static inline bool scb_bvh_is_rounded(const scb_tables *tables)
{
    return tables->bvh_position_residuals.count != tables->bvh_positions.count ||
           tables->bvh_transform_residuals.count != tables->bvh_transforms.count;
}

/* Whether a scene has an origin, or a mesh or list a far one. A speck in a local scene has one too,
 * for its own detail, and that does not count. */
bool scb_has_far_origins(const scb_tables *tables);

/* Whether a scene's bounds reach scb_far_distance from its origin. */
bool scb_reaches_far(const scb_tables *tables);

/* Whether float32 alone is too coarse for the scenes, or for the rays that meet them. */
static inline bool scb_is_far(const scb_tables *tables)
{
    return scb_has_residuals(tables) || scb_reaches_far(tables) || scb_has_far_origins(tables);
}

/* Lengthens a table of residuals to `count` rows, with zeros. False if memory ran out. */
bool scb_pad_residuals(scb_tables *tables, uint32_t table, size_t count);

#endif

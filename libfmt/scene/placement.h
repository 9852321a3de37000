/* Going down the hierarchy by placement number. The hierarchy must have passed its checks. */
#ifndef SCB_SCENE_PLACEMENT_H
#define SCB_SCENE_PLACEMENT_H

#include "base/affine.h"
#include "container/tables.h"

/* A point on the way from a list to one of its placements. */
typedef struct scb_descent {
    uint32_t target;    /* A list, or at the end a mesh. */
    uint32_t placement; /* Counted within the target. */
    bool is_list;
} scb_descent;

/* Moves from a list, which must have that placement, through one instance, which it returns. */
uint32_t scb_descend(const scb_tables *tables, scb_descent *descent);

/* The mesh at a placement of a list, or SCB_NONE if the list has no such placement. */
uint32_t scb_placed_mesh(const scb_tables *tables, uint32_t list, uint32_t placement);

/* What a path adds up to: start, then extend by each instance and its transform, outermost first.
 */
void scb_start_placement(scb_placement_info *info);
void scb_extend_placement(scb_placement_info *info, uint32_t index, const scb_instance *instance,
                          const scb_affine *step);

#endif

/* Finding the way through the hierarchy, which must have been verified. */
#ifndef SCB_CONTAINER_DESCENT_H
#define SCB_CONTAINER_DESCENT_H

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

/* The list that holds an instance. */
uint32_t scb_list_of(const scb_tables *tables, uint32_t instance);

/* Turns the transform of `instance`, which lies in `list`, from the source's coordinates to those
 * between the origins of its target and the list; with a `sign` of -1, the other way. */
void scb_shift_between_origins(const scb_tables *tables, uint32_t list,
                               const scb_instance *instance, double sign, scb_affine *map);

/* An instance's transform in the source's coordinates. */
scb_affine scb_source_transform(const scb_tables *tables, uint32_t instance);

#endif

/* Going down the hierarchy by placement number. The hierarchy must have been verified. */
#ifndef SCB_CONTAINER_DESCENT_H
#define SCB_CONTAINER_DESCENT_H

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

#endif

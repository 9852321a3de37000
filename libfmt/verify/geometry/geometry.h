/* The VAL rules: the BVH agrees with the geometry (spec/bvh.md). */
#ifndef SCB_VERIFY_GEOMETRY_GEOMETRY_H
#define SCB_VERIFY_GEOMETRY_GEOMETRY_H

#include "container/tables.h"

/* The structure of all the tables must have been verified. */
scb_status scb_verify_geometry(const scb_tables *tables, uint32_t thread_count, scb_error *err);

#endif

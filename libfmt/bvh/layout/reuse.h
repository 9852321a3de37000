/* Copies trees from the scenes that were added whole to this one. */
#ifndef SCB_BVH_LAYOUT_REUSE_H
#define SCB_BVH_LAYOUT_REUSE_H

#include "bvh/build/plan.h"
#include "bvh/bvh.h"

/* Enters the copies in the plan, so that nothing builds them again. */
scb_status scb_reuse_trees(scb_tables *tables, const scb_bvh_donor *donor, scb_plan *plan,
                           scb_error *err);

#endif

/* The description of the BVH's own records, in the terms of container/fields.h. */
#ifndef SCB_BVH_LAYOUT_FIELDS_H
#define SCB_BVH_LAYOUT_FIELDS_H

#include "container/fields.h"

/* Like scb_fields_of. NULL for any other table. */
const scb_field_info *scb_bvh_fields_of(uint32_t table);

#endif

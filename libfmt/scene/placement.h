/* What a path of instances adds up to. */
#ifndef SCB_SCENE_PLACEMENT_H
#define SCB_SCENE_PLACEMENT_H

#include "base/affine.h"
#include "container/descent.h"

/* Start, then extend by each instance and its transform, outermost first. */
void scb_start_placement(scb_placement_info *info);
void scb_extend_placement(scb_placement_info *info, uint32_t index, const scb_instance *instance,
                          const scb_affine *step);

#endif

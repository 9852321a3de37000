/* What an instance inherits from the path that leads to it (spec/scene.md), in C that host and
 * device both compile. */
#ifndef SCB_INHERITANCE_H
#define SCB_INHERITANCE_H

#include "records.h"

/* The outermost override wins, so that one instance can repaint a whole assembly. */
static inline scb_u32 scb_inherit_material(scb_u32 outer, const scb_instance *instance)
{
    return outer != SCB_NONE ? outer : instance->material;
}

/* The innermost id wins, since it names the smallest part. */
static inline scb_u32 scb_inherit_user_id(scb_u32 outer, const scb_instance *instance)
{
    return instance->user_id != SCB_NONE ? instance->user_id : outer;
}

#endif

/* What readers and writers of materials share. */
#ifndef SCB_IO_MATERIAL_SLOTS_H
#define SCB_IO_MATERIAL_SLOTS_H

#include <sceneblob/materials.h>

/* One numbering for all of a material's maps: the SCB_MAP_* of its record, then its parameters. */
#define MATERIAL_SLOT(parameter) (SCB_MAP_COUNT + SCB_PARAMETER_##parameter)
enum { MATERIAL_SLOT_COUNT = SCB_MAP_COUNT + SCB_PARAMETER_COUNT };

/* How a triangle with no material looks (spec/appearance.md), for where one must be named. */
static inline scb_material material_of_none(void)
{
    scb_material material;
    scb_default_material(&material);
    material.flags = SCB_MATERIAL_DOUBLE_SIDED;
    material.base_colour[0] = material.base_colour[1] = material.base_colour[2] = 0.8F;
    material.metallic = 0;
    return material;
}

#endif

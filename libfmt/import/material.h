/* A whole material, as a reader puts it together:
 *
 *     import_material material = import_default_material();
 *     material.record.roughness = 0.4F;
 *     material.parameters[SCB_PARAMETER_CLEARCOAT][0] = 1;
 *     material.maps[MATERIAL_SLOT(CLEARCOAT)] = map;
 *     import_add_material(context, images, "paint", &material, &id);
 */
#ifndef SCB_IMPORT_MATERIAL_H
#define SCB_IMPORT_MATERIAL_H

#include "import/images/images.h"
#include "io/material_slots.h"

typedef struct import_material {
    scb_material record; /* Its `textures` are ignored. */
    float parameters[SCB_PARAMETER_COUNT][3];
    image_map maps[MATERIAL_SLOT_COUNT];
} import_material;

/* glTF's defaults. */
import_material import_default_material(void);

/* A Blinn-Phong exponent n is close to a microfacet width of sqrt(2 / (n + 2)) (Walter et al.,
 * 2007), and the width is the square of the roughness. */
static inline float import_phong_roughness(float exponent)
{
    return sqrtf(sqrtf(2 / (exponent + 2)));
}

/* Makes a material show its base colour as it is, whatever the light. */
void import_make_unlit(import_material *material);

/* A map whose image could not be read is left out. `out_id` may be NULL. */
scb_status import_add_material(import_context *context, image_set *images, const char *name,
                               const import_material *material, uint32_t *out_id);

#endif

/* A whole material, as a reader puts it together:
 *
 *     import_material material = import_default_material();
 *     material.record.roughness = 0.4F;
 *     material.parameters[SCB_PARAMETER_CLEARCOAT][0] = 1;
 *     material.maps[IMPORT_MAP_OF(SCB_PARAMETER_CLEARCOAT)] = map;
 *     import_add_material(context, images, "paint", &material, &id);
 */
#ifndef SCB_IMPORT_MATERIAL_H
#define SCB_IMPORT_MATERIAL_H

#include "import/images/images.h"

/* The maps of the parameters follow those of the record, the SCB_MAP_*. */
#define IMPORT_MAP_OF(parameter) (SCB_MAP_COUNT + (parameter))
enum { IMPORT_MAP_COUNT = IMPORT_MAP_OF(SCB_PARAMETER_COUNT) };

typedef struct import_material {
    scb_material record; /* Its `textures` are ignored. */
    float parameters[SCB_PARAMETER_COUNT][3];
    image_map maps[IMPORT_MAP_COUNT];
} import_material;

/* glTF's defaults. */
import_material import_default_material(void);

/* Makes a material show its base colour as it is, whatever the light. */
void import_make_unlit(import_material *material);

/* A map whose image could not be read is left out. `out_id` may be NULL. */
scb_status import_add_material(import_context *context, image_set *images, const char *name,
                               const import_material *material, uint32_t *out_id);

#endif

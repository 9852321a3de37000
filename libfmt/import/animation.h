/* For readers whose clips are not in the form that <sceneblob/animation.h> takes. */
#ifndef SCB_IMPORT_ANIMATION_H
#define SCB_IMPORT_ANIMATION_H

#include "import/import.h"

/* Adds translation, rotation and scale channels to the latest clip, from an instance's transform at
 * `count` times. `interpolation` is linear or step. Shear is reported as left out. */
scb_status import_add_transform_keys(import_context *context, uint32_t instance,
                                     uint32_t interpolation, const double *times,
                                     const scb_affine *transforms, uint32_t count);

#endif

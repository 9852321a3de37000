/* Splits an affine transform into the translations, rotations and scales that glTF allows. */
#ifndef SCB_EXPORT_GLB_TRS_H
#define SCB_EXPORT_GLB_TRS_H

#include "base/affine.h"

typedef struct trs {
    double translation[3];
    double rotation[4]; /* A unit quaternion, x y z w. */
    double scale[3];
} trs;

/* Whether the columns are further from perpendicular than float32 rounding explains. */
bool trs_is_sheared(const scb_affine *m);
/* m = outer * inner. `inner` is a rotation, and the identity unless `m` is sheared. */
void trs_split(const scb_affine *m, trs *outer, trs *inner);
/* For a camera or light, whose scale glTF ignores: the rotation alone gives z and y their
 * directions, and a mirror is a negative scale in x. False if `m` is sheared or flat. */
bool trs_aim(const scb_affine *m, trs *out);

#endif

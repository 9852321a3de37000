/* Splits an affine transform into the translations, rotations and scales that glTF and clips use.
 */
#ifndef SCB_BASE_TRS_H
#define SCB_BASE_TRS_H

#include "base/affine.h"

typedef struct scb_trs {
    double translation[3];
    double rotation[4]; /* A unit quaternion, x y z w. */
    double scale[3];
} scb_trs;

/* Whether the columns are further from perpendicular than float32 rounding explains. */
bool scb_trs_is_sheared(const scb_affine *m);
/* m = outer * inner. `inner` is a rotation, and the identity unless `m` is sheared. */
void scb_trs_split(const scb_affine *m, scb_trs *outer, scb_trs *inner);
/* For a camera or light, whose scale glTF ignores: the rotation alone gives z and y their
 * directions, and a mirror is a negative scale in x. False if `m` is sheared or flat. */
bool scb_trs_aim(const scb_affine *m, scb_trs *out);

#endif

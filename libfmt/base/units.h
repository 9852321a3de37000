/* Going from one length unit and up axis to another. */
#ifndef SCB_BASE_UNITS_H
#define SCB_BASE_UNITS_H

#include "base/affine.h"

/* glTF's. */
#define SCB_METRES_Y_UP ((scb_units){.metres_per_unit = 1, .up_axis = SCB_AXIS_Y})

/* Makes what is no valid length or axis unstated. */
scb_units scb_known_units(scb_units units);

/* The rotation that takes an SCB_AXIS_* to +y; its second row is that axis. Unstated: none. */
scb_affine scb_turn_to_y(uint32_t up_axis);

/* Scales and turns. A length or axis that either side does not state is left alone. */
scb_affine scb_convert_units(scb_units from, scb_units to);

bool scb_is_identity(const scb_affine *map);

#endif

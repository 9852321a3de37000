/* Brings inputs to one length unit and up axis, and applies the options `scale` and `up`. */
#ifndef SCB_IMPORT_ORIENTATION_H
#define SCB_IMPORT_ORIENTATION_H

#include "import/import.h"

/* The units in which inputs are combined, given those of the inputs so far (zero at first) and the
 * next one's. They are the first that are stated, or those that the options name if any input
 * states them. */
scb_units orientation_join(const scb_import_options *options, scb_units so_far, scb_units next);

/* An instance that takes a scene to the `common` units, and then through the options. It has a
 * transform only if it needs one. No position is rounded. */
scb_instance_input orientation_place(const scb_import_options *options, const import_scene *scene,
                                     scb_units common);

/* The units of such an instance: `scale` leads to metres, and `up` to +y. */
scb_units orientation_result(const scb_import_options *options, scb_units common);

#endif

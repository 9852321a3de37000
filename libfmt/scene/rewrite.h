/* Private copies of a scene, which their one owner may change. */
#ifndef SCB_SCENE_REWRITE_H
#define SCB_SCENE_REWRITE_H

#include "container/tables.h"

/* Copies `tables`, which are those of `old` but for some that the caller has swapped, into a new
 * scene with the header and the unknown sections of `old`. Nothing is verified. */
scb_status scb_copy_scene(const scb_scene *old, const scb_tables *tables, scb_scene **out,
                          scb_error *err);

/* Overwrites bytes of such a copy's image, and mends its checksums. */
void scb_overwrite_image(scb_scene *copy, uint64_t offset, const void *bytes, uint64_t size_bytes);

#endif

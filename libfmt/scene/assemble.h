/* Turns finished tables into a scene. */
#ifndef SCB_SCENE_ASSEMBLE_H
#define SCB_SCENE_ASSEMBLE_H

#include "container/tables.h"

/* Lays the tables out as a file's image, unchecked. Frees and zeroes each table once it is
 * copied; after a failure the caller frees those that remain. */
scb_status scb_assemble(scb_tables *tables, uint32_t default_scene, uint32_t thread_count,
                        scb_scene **out, scb_error *err);

/* The same, leaving the tables as they are. */
scb_status scb_assemble_copy(const scb_tables *tables, uint32_t default_scene,
                             uint32_t thread_count, scb_scene **out, scb_error *err);

#endif

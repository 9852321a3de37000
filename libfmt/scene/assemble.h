/* Turns finished tables into a scene. */
#ifndef SCB_SCENE_ASSEMBLE_H
#define SCB_SCENE_ASSEMBLE_H

#include "container/tables.h"

/* Lays the tables out as a file's image, unverified. Frees and zeroes each table once it is
 * copied; the caller frees what remains with scb_free_tables. */
scb_status scb_assemble(scb_tables *tables, uint32_t default_scene, uint32_t thread_count,
                        scb_scene **out, scb_error *err);

/* For a rewriter that renumbers or changes the rows of `source`, which has passed scb_check. Adds
 * the unknown sections that are safe to copy to tables->unknown, or fails, changing nothing, if
 * anything would be lost. `source` must stay open until the tables are assembled. */
scb_status scb_carry_unknown_sections(const scb_scene *source, scb_tables *tables, scb_error *err);

#endif

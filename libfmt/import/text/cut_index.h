/* Tells a file that was cut within its last vertex index from one that only lacks a line end. */
#ifndef SCB_IMPORT_TEXT_CUT_INDEX_H
#define SCB_IMPORT_TEXT_CUT_INDEX_H

#include "import/mesh.h"

/* Fails if the last corner seems to have lost digits. The file calls vertex 0 `first_index`. */
scb_status check_last_index(import_context *context, const import_file *file,
                            const polygon_list *polygons, uint32_t vertex_count,
                            uint32_t first_index);

#endif

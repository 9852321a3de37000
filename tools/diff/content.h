/* A file's contents in a form that does not depend on the order of its rows. */
#ifndef SCB_TOOLS_DIFF_CONTENT_H
#define SCB_TOOLS_DIFF_CONTENT_H

#include "base/hash_index.h"
#include "dump/extents.h"

#include <jansson.h>

typedef struct content {
    const scb_scene *scene;
    range_starts starts;
    /* For each table that is_compared: its rows' labels, and the row that has each label. */
    SCB_ARRAY(char *) labels[SCB_TABLE_COUNT];
    scb_dict rows[SCB_TABLE_COUNT];
    scb_dict digested; /* From a range, which many rows may share, to its place in `digests`. */
    SCB_ARRAY(uint64_t) digests;
} content;

/* Whether a table's rows are compared one by one. The others are derived, or are compared as part
 * of the rows that refer to them. */
bool is_compared(uint32_t table);

/* A row's label is its name or, if it has none, its owner's. The second of two alike gets "#2".
 * False if memory ran out. Call content_free either way. */
bool content_read(const scb_scene *scene, content *out);
void content_free(content *c);

/* A row by field name. References are labels, and bulk data is a digest. NULL if memory ran out. */
json_t *content_describe(content *c, uint32_t table, uint32_t row);

#endif

/* A user's fields and rows on their way to the stored layout. */
#ifndef SCB_BUILDER_USER_ROWS_H
#define SCB_BUILDER_USER_ROWS_H

#include "builder/state.h"
#include "container/user_schema.h"

/* Appends the input's fields to SCB_TABLE_USER_FIELDS, laid out, and says where in `table`. */
scb_status scb_add_user_fields(scb_builder *builder, const scb_table_input *input,
                               scb_user_table *table, scb_error *err);

/* Writes the input's rows to `out` as `table` lays them out, with zeros for padding. */
void scb_lay_out_rows(const scb_builder *builder, const scb_table_input *input,
                      const scb_user_table *table, char *out);

#endif

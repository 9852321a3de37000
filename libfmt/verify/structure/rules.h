/* What the files of this folder share. */
#ifndef SCB_VERIFY_STRUCTURE_RULES_H
#define SCB_VERIFY_STRUCTURE_RULES_H

#include "base/error.h"
#include "base/sizes.h"
#include "verify/structure/check.h"

/* A row being checked, and where to report on it. */
typedef struct scb_row_ref {
    const scb_tables *tables;
    uint32_t table;
    uint64_t row;
    scb_error *err;
} scb_row_ref;

/* Fails with the row's name and offset before the message. */
scb_status scb_fail_row(const scb_row_ref *at, const char *rule, const char *format, ...)
    __attribute__((format(SCB_PRINTF, 3, 4), cold));

/* `value`, the row's field `field`, must be a row of `table`. */
scb_status scb_check_reference(const scb_row_ref *at, const char *rule, const char *field,
                               uint32_t value, uint32_t table);
/* The same, or SCB_NONE. */
scb_status scb_check_optional(const scb_row_ref *at, const char *rule, const char *field,
                              uint32_t value, uint32_t table);
/* `count` rows from `first` must lie in `table`. */
scb_status scb_check_range(const scb_row_ref *at, const char *rule, uint64_t first, uint64_t count,
                           uint32_t table);
/* An enumerated field must be at most `last`. */
scb_status scb_check_choice(const scb_row_ref *at, const char *rule, const char *field,
                            uint32_t value, uint32_t last);

/* fields.c. Checks each field that is described with a rule, in rows `first` to `end` - 1 of a
 * table that is not bulk. */
scb_status scb_check_fields(const scb_tables *tables, uint32_t table, uint64_t first, uint64_t end,
                            scb_error *err);

typedef scb_status scb_row_rule(const scb_row_ref *at, const void *row);
scb_status scb_check_each_row(const scb_tables *tables, uint32_t table, scb_row_rule *check,
                              scb_error *err);

/* Of `count` rows, ascending in the uint32_t that starts at `keys`, how many have it at most
 * `value`. */
uint32_t scb_count_at_most(const void *keys, size_t stride_bytes, uint32_t count, uint32_t value);

/* runs.c. Gathers the runs that the rows of `owners` own, which must be disjoint, or equal if
 * `may_share`. The caller frees out->runs, also after a failure. */
typedef scb_run scb_run_fn(const void *owner_row);
scb_status scb_gather_runs(const scb_tables *tables, uint32_t owners, scb_run_fn *run_of,
                           bool may_share, const char *rule, scb_runs *out, scb_error *err);
/* Calls `check` for the rows of the batch that lie in each run. */
typedef scb_status scb_run_rule(const scb_tables *tables, const scb_run *run,
                                const scb_row_batch *rows, scb_error *err);
scb_status scb_check_runs(const scb_tables *tables, const scb_runs *runs,
                          const scb_row_batch *batch, size_t stride_bytes, scb_run_rule *check,
                          scb_error *err);

scb_status scb_check_hierarchy(const scb_tables *tables, uint32_t thread_count, scb_error *err);

scb_status scb_check_meshes(const scb_tables *tables, scb_runs *triangles, scb_error *err);
scb_run_rule scb_check_triangles;

scb_status scb_check_appearance(const scb_tables *tables, scb_runs *emitters, scb_error *err);
scb_run_rule scb_check_emitters;

scb_status scb_check_animation(const scb_tables *tables, scb_error *err);

scb_status scb_check_user_tables(const scb_tables *tables, scb_error *err);
/* `bytes` are the user data from `first_byte`, a multiple of 1 MiB. */
scb_status scb_check_user_data(const scb_tables *tables, uint64_t first_byte, const void *bytes,
                               size_t size_bytes, scb_error *err);

scb_status scb_check_trees(const scb_tables *tables, scb_error *err);
scb_status scb_check_nodes(const scb_tables *tables, const scb_row_batch *batch, scb_error *err);
scb_status scb_check_leaves(const scb_tables *tables, const scb_check_index *index,
                            const scb_row_batch *batch, scb_error *err);

#endif

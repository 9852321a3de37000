/* The structural rules: what makes every index in a file safe to follow (spec/). No check
 * depends on the value of a float. */
#ifndef SCB_VERIFY_STRUCTURE_CHECK_H
#define SCB_VERIFY_STRUCTURE_CHECK_H

#include "container/tables.h"

#include <stdatomic.h>

/* Rows that belong to one owner, or to several alike. */
typedef struct scb_run {
    uint32_t first;
    uint32_t count;
    uint32_t limit; /* What values in the rows are checked against: the least of the owners'. */
    uint32_t owner;
} scb_run;

/* Ascending and disjoint. */
typedef struct scb_runs {
    scb_run *runs;
    uint32_t count;
} scb_runs;

/* What lets any chunk of a bulk table be checked alone. */
typedef struct scb_check_index {
    scb_runs triangles;
    scb_runs emitters;
    /* For each part: in the high half, 1 + the list in which it was last proven; in the low half,
     * its mesh's triangle count. */
    _Atomic uint64_t *part_proofs;
} scb_check_index;

/* Checks all tables that are not bulk, and fills `index`, which starts zeroed. */
scb_status scb_check_small_tables(const scb_tables *tables, uint32_t default_scene, bool has_bvh,
                                  uint32_t thread_count, scb_check_index *index, scb_error *err);
void scb_free_check_index(scb_check_index *index);

/* The rows of one chunk, wherever they now lie. */
typedef struct scb_row_batch {
    const void *rows;
    uint64_t first_row;
    uint32_t count;
} scb_row_batch;

/* Passes tables that are not bulk, have no structure or are unknown. Threads may share `index`. */
scb_status scb_check_bulk_rows(const scb_tables *tables, const scb_check_index *index,
                               uint32_t table, const scb_row_batch *batch, scb_error *err);

#endif

/* Owners may share rows, so rows are checked once for each distinct run, not for each owner. */
#include "verify/structure/rules.h"

#include <stdlib.h>

static int by_first_row(const void *left, const void *right)
{
    const scb_run *a = left;
    const scb_run *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return a->owner < b->owner ? -1 : 1;
}

scb_status scb_gather_runs(const scb_tables *tables, uint32_t owners, scb_run_fn *run_of,
                           bool may_share, const char *rule, scb_runs *out, scb_error *err)
{
    const char *rows = tables->of[owners].items;
    uint32_t owner_count = (uint32_t)tables->of[owners].count;
    scb_run *runs = out->runs = scb_allocate(owner_count, sizeof *runs);
    if (!runs)
        return scb_fail_memory(err);
    size_t stride_bytes = scb_table_stride(owners);
    uint32_t count = 0;
    bool is_sorted = true;
    for (uint32_t owner = 0; owner < owner_count; owner++) {
        scb_run run = run_of(rows + owner * stride_bytes);
        run.owner = owner;
        if (run.count == 0)
            continue;
        is_sorted &= count == 0 || runs[count - 1].first <= run.first;
        runs[count++] = run;
    }
    if (!is_sorted)
        qsort(runs, count, sizeof *runs, by_first_row);

    out->count = count ? 1 : 0;
    for (uint32_t i = 1; i < count; i++) {
        scb_run *last = &runs[out->count - 1];
        if (runs[i].first - last->first >= last->count)
            runs[out->count++] = runs[i];
        else if (!may_share || runs[i].first != last->first || runs[i].count != last->count)
            return scb_fail_row(&(scb_row_ref){tables, owners, runs[i].owner, err}, rule,
                                "its %u rows from %u overlap those of row %u", runs[i].count,
                                runs[i].first, last->owner);
        else if (runs[i].limit < last->limit)
            *last = runs[i];
    }
    return SCB_OK;
}

scb_status scb_check_runs(const scb_tables *tables, const scb_runs *runs,
                          const scb_row_batch *batch, size_t stride_bytes, scb_run_rule *check,
                          scb_error *err)
{
    uint32_t first = (uint32_t)batch->first_row;
    uint32_t end = first + batch->count;
    uint32_t started = scb_count_at_most(runs->runs, sizeof(scb_run), runs->count, first);
    for (uint32_t i = started ? started - 1 : 0; i < runs->count && runs->runs[i].first < end;
         i++) {
        const scb_run *run = &runs->runs[i];
        uint32_t from = run->first > first ? run->first : first;
        uint32_t to = run->first + run->count < end ? run->first + run->count : end;
        if (from >= to)
            continue;
        scb_row_batch rows = {(const char *)batch->rows + (from - first) * stride_bytes, from,
                              to - from};
        SCB_TRY(check(tables, run, &rows, err));
    }
    return SCB_OK;
}

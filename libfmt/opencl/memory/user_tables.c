#include "opencl/memory/user_tables.h"

#include "base/sizes.h"
#include "opencl/memory/regions.h"
#include "scene/image.h"

#include <sceneblob/tables.h>

#include <inttypes.h>

/* Offsets are in the work region. The listing comes before all copies. */
typedef struct scb_cl_user_tables {
    uint64_t listing_offset;
    uint64_t copy_offsets[]; /* For each table; 0 unless it is writable. */
} scb_cl_user_tables;

static uint32_t table_count(const scb_cl_scene *gpu)
{
    return (uint32_t)gpu->tables->user_tables.count;
}

static const scb_user_table *record_of(const scb_cl_scene *gpu, uint32_t table)
{
    return &gpu->tables->user_tables.items[table];
}

static uint64_t rows_address(const scb_cl_scene *gpu, uint32_t table)
{
    uint64_t copy_offset = gpu->user_tables->copy_offsets[table];
    return copy_offset ? scb_cl_work_address(gpu, copy_offset)
                       : gpu->tables->address[SCB_TABLE_USER_DATA] + record_of(gpu, table)->rows_at;
}

/* The listing is a scb_loaded_table for each table and then, from this offset, a row of zeros. */
static uint64_t zero_row_offset(const scb_cl_scene *gpu)
{
    return scb_round_up(table_count(gpu) * sizeof(scb_loaded_table), SCB_USER_ALIGNMENT);
}

static uint64_t listing_bytes(const scb_cl_scene *gpu)
{
    uint32_t longest = 0;
    for (uint32_t table = 0; table < table_count(gpu); table++)
        if (record_of(gpu, table)->row_bytes > longest)
            longest = record_of(gpu, table)->row_bytes;
    return zero_row_offset(gpu) + longest;
}

scb_status scb_cl_reserve_user_tables(scb_cl_scene *gpu, const scb_cl_load_options *options,
                                      scb_error *err)
{
    scb_cl_user_tables *state = calloc(1, sizeof *state + table_count(gpu) * sizeof(uint64_t));
    if (!state)
        return scb_fail_memory(err);
    gpu->user_tables = state;
    state->listing_offset = scb_cl_reserve(gpu, listing_bytes(gpu));
    for (const char *const *name = options->writable_tables; name && *name; name++) {
        uint32_t table = scb_find_user_table(gpu->scene, *name);
        if (table >= table_count(gpu))
            return scb_fail(err, SCB_ERR_ARGUMENT, "there is no table \"%s\" to make writable",
                            *name);
        const scb_user_table *record = record_of(gpu, table);
        if (!state->copy_offsets[table])
            state->copy_offsets[table] = scb_cl_reserve(gpu, record->row_count * record->row_bytes);
    }
    return SCB_OK;
}

static scb_status copy_writable_tables(scb_cl_scene *gpu, scb_error *err)
{
    for (uint32_t table = 0; table < table_count(gpu); table++) {
        if (!gpu->user_tables->copy_offsets[table])
            continue;
        scb_table_view view;
        SCB_TRY(scb_get_user_table(gpu->scene, table, &view, err));
        SCB_TRY(scb_cl_write_rows(gpu, table, 0, view.row_count, view.rows, err));
    }
    return SCB_OK;
}

scb_status scb_cl_fill_user_tables(scb_cl_scene *gpu, scb_error *err)
{
    uint32_t count = table_count(gpu);
    if (count == 0)
        return SCB_OK;
    scb_loaded_table *loaded = calloc(listing_bytes(gpu), 1);
    if (!loaded)
        return scb_fail_memory(err);
    uint64_t data_address = gpu->tables->address[SCB_TABLE_USER_DATA];
    for (uint32_t table = 0; table < count; table++) {
        const scb_user_table *record = record_of(gpu, table);
        loaded[table] = (scb_loaded_table){rows_address(gpu, table), record->row_count,
                                           data_address + record->runs_at, record->run_count};
    }
    uint64_t address = scb_cl_work_address(gpu, gpu->user_tables->listing_offset);
    gpu->directory.user_tables_address = address;
    gpu->directory.zero_row_address = address + zero_row_offset(gpu);
    scb_status status = scb_cl_write(gpu, address, loaded, listing_bytes(gpu), err);
    free(loaded);
    return status == SCB_OK ? copy_writable_tables(gpu, err) : status;
}

scb_status scb_cl_check_writable(const scb_cl_scene *gpu, uint64_t table, scb_error *err)
{
    if (table >= table_count(gpu))
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no table %" PRIu64, table);
    if (!gpu->user_tables->copy_offsets[table])
        return scb_fail(
            err, SCB_ERR_ARGUMENT,
            "table \"%s\" is read-only: to write it, name it in writable_tables when loading",
            scb_get_name(gpu->scene, record_of(gpu, (uint32_t)table)->name));
    return SCB_OK;
}

/* Gives where some rows lie, and their size. */
static scb_status locate_rows(const scb_cl_scene *gpu, uint32_t table, uint64_t first_row,
                              uint64_t row_count, const void *rows, scb_extent *out, scb_error *err)
{
    if (!gpu || table >= table_count(gpu) || (row_count && !rows))
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no table %u, or no place for its rows",
                        table);
    const scb_user_table *record = record_of(gpu, table);
    if (first_row > record->row_count || row_count > record->row_count - first_row)
        return scb_fail(
            err, SCB_ERR_ARGUMENT,
            "%" PRIu64 " rows from row %" PRIu64 " overrun table \"%s\", which has %" PRIu64,
            row_count, first_row, scb_get_name(gpu->scene, record->name), record->row_count);
    *out = (scb_extent){rows_address(gpu, table) + first_row * record->row_bytes,
                        row_count * record->row_bytes};
    return SCB_OK;
}

scb_status scb_cl_write_rows(scb_cl_scene *gpu, uint32_t table, uint64_t first_row,
                             uint64_t row_count, const void *rows, scb_error *err)
{
    scb_extent extent = {0};
    SCB_TRY(locate_rows(gpu, table, first_row, row_count, rows, &extent, err));
    SCB_TRY(scb_cl_check_writable(gpu, table, err));
    return scb_cl_write(gpu, extent.offset, rows, extent.size_bytes, err);
}

scb_status scb_cl_read_rows(scb_cl_scene *gpu, uint32_t table, uint64_t first_row,
                            uint64_t row_count, void *rows, scb_error *err)
{
    scb_extent extent = {0};
    SCB_TRY(locate_rows(gpu, table, first_row, row_count, rows, &extent, err));
    return scb_cl_read(gpu, extent.offset, rows, extent.size_bytes, err);
}

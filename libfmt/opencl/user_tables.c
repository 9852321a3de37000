/* Typed tables on the device: where each lies, writable copies, and whether a program fits them. */
#include "container/image.h"
#include "opencl/loaded.h"
#include "scene/user_tables/schema.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct scb_cl_user_table {
    bool writable;
    uint64_t work_offset; /* Of its writable copy. */
} scb_cl_user_table;

static uint32_t table_count(const scb_cl_scene *gpu)
{
    return (uint32_t)scb_table_rows(gpu->scene, SCB_TABLE_USER_TABLES);
}

static const scb_user_table *record_of(const scb_cl_scene *gpu, uint32_t table)
{
    return (const scb_user_table *)scb_get_table(gpu->scene, SCB_TABLE_USER_TABLES, NULL) + table;
}

static const char *name_of(const scb_cl_scene *gpu, uint32_t table)
{
    return scb_get_name(gpu->scene, record_of(gpu, table)->name);
}

static uint64_t rows_address(const scb_cl_scene *gpu, uint32_t table)
{
    return gpu->user_tables[table].writable
               ? scb_cl_work_address(gpu, gpu->user_tables[table].work_offset)
               : scb_table_address(gpu->scene, SCB_TABLE_USER_DATA) +
                     record_of(gpu, table)->rows_at;
}

/* The work region holds a scb_loaded_table for each table and then, from here, a row of zeros. */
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
    if (table_count(gpu) > 0) {
        gpu->user_tables = calloc(table_count(gpu), sizeof *gpu->user_tables);
        if (!gpu->user_tables)
            return scb_fail_memory(err);
        gpu->user_tables_offset = scb_cl_reserve(gpu, listing_bytes(gpu));
    }
    for (const char *const *name = options->writable_tables; name && *name; name++) {
        uint32_t table = scb_find_user_table(gpu->scene, *name);
        if (table >= table_count(gpu))
            return scb_fail(err, SCB_ERR_ARGUMENT, "there is no table \"%s\" to make writable",
                            *name);
        const scb_user_table *record = record_of(gpu, table);
        if (!gpu->user_tables[table].writable)
            gpu->user_tables[table] = (scb_cl_user_table){
                true, scb_cl_reserve(gpu, record->row_count * record->row_bytes)};
    }
    return SCB_OK;
}

static scb_status copy_writable_tables(scb_cl_scene *gpu, scb_error *err)
{
    for (uint32_t table = 0; table < table_count(gpu); table++) {
        if (!gpu->user_tables[table].writable)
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
    uint64_t data_address = scb_table_address(gpu->scene, SCB_TABLE_USER_DATA);
    for (uint32_t table = 0; table < count; table++) {
        const scb_user_table *record = record_of(gpu, table);
        loaded[table] = (scb_loaded_table){rows_address(gpu, table), record->row_count,
                                           data_address + record->runs_at, record->run_count};
    }
    uint64_t address = scb_cl_work_address(gpu, gpu->user_tables_offset);
    gpu->directory.user_tables_address = address;
    gpu->directory.zero_row_address = address + zero_row_offset(gpu);
    scb_status status = scb_cl_write(gpu, address, loaded, listing_bytes(gpu), err);
    free(loaded);
    return status == SCB_OK ? copy_writable_tables(gpu, err) : status;
}

static scb_status check_writable(const scb_cl_scene *gpu, uint64_t table, scb_error *err)
{
    if (table >= table_count(gpu))
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no table %" PRIu64, table);
    if (!gpu->user_tables[table].writable)
        return scb_fail(
            err, SCB_ERR_ARGUMENT,
            "table \"%s\" is read-only: to write it, name it in writable_tables when loading",
            name_of(gpu, (uint32_t)table));
    return SCB_OK;
}

scb_status scb_cl_check_user_tables(const scb_cl_scene *gpu, const char *kernel_names,
                                    scb_error *err)
{
    for (const char *at = kernel_names; (at = scb_cl_find_kernel(at, "scb_schema_"));) {
        uint64_t built_for = strtoull(at, NULL, 16), hash = scb_schema_hash(gpu->scene);
        if (built_for != hash)
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "the kernel's header (schema %016" PRIx64 ") does not fit this file's "
                            "tables (schema %016" PRIx64 "): make it again with `sceneblob header`",
                            built_for, hash);
    }
    for (const char *at = kernel_names; (at = scb_cl_find_kernel(at, "scb_writes_"));)
        SCB_TRY(check_writable(gpu, strtoull(at, NULL, 10), err));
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
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "%" PRIu64 " rows from row %" PRIu64
                        " overrun table \"%s\", which has %" PRIu64,
                        row_count, first_row, name_of(gpu, table), record->row_count);
    *out = (scb_extent){rows_address(gpu, table) + first_row * record->row_bytes,
                        row_count * record->row_bytes};
    return SCB_OK;
}

scb_status scb_cl_write_rows(scb_cl_scene *gpu, uint32_t table, uint64_t first_row,
                             uint64_t row_count, const void *rows, scb_error *err)
{
    scb_extent extent = {0};
    SCB_TRY(locate_rows(gpu, table, first_row, row_count, rows, &extent, err));
    SCB_TRY(check_writable(gpu, table, err));
    return scb_cl_write(gpu, extent.offset, rows, extent.size_bytes, err);
}

scb_status scb_cl_read_rows(scb_cl_scene *gpu, uint32_t table, uint64_t first_row,
                            uint64_t row_count, void *rows, scb_error *err)
{
    scb_extent extent = {0};
    SCB_TRY(locate_rows(gpu, table, first_row, row_count, rows, &extent, err));
    return scb_cl_read(gpu, extent.offset, rows, extent.size_bytes, err);
}

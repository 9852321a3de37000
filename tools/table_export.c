/* A typed table as a .npy file, with its fields packed as numpy packs them by default. */
#include "base/array.h"
#include "base/error.h"
#include "base/parallel.h"
#include "npy.h"
#include "npy_dtype.h"
#include "table_io.h"

#include <string.h>
#include <unistd.h>

typedef struct packer {
    const scb_scene *scene;
    scb_field *unused; /* Room for the fields that are still to be described. */
} packer;

/* Describes the record that holds `count` stored fields, nested ones counted. */
static void describe_record(packer *p, const scb_user_field *stored, uint32_t count,
                            scb_field *record)
{
    scb_field *field = p->unused;
    record->fields = field;
    for (uint32_t i = 0; i < count; i += 1 + stored[i].nested_count)
        record->field_count++;
    p->unused += record->field_count;
    for (uint32_t i = 0; i < count; i += 1 + stored[i].nested_count, field++) {
        *field = (scb_field){.name = scb_get_name(p->scene, stored[i].name),
                             .type = stored[i].type,
                             .offset = record->stride_bytes,
                             .lanes = stored[i].lanes,
                             .stride_bytes = scb_type_bytes(stored[i].type) * stored[i].lanes};
        memcpy(field->shape, stored[i].shape, sizeof field->shape);
        if (field->type == SCB_TYPE_RECORD)
            describe_record(p, &stored[i + 1], stored[i].nested_count, field);
        record->stride_bytes += (uint32_t)npy_element_count(field) * field->stride_bytes;
    }
}

static char *pack_record(const scb_field *record, const scb_user_field *stored, const char *from,
                         char *out)
{
    for (uint32_t i = 0; i < record->field_count; i++, stored += 1 + stored->nested_count) {
        const scb_field *field = &record->fields[i];
        const char *element = from + stored->offset;
        if (field->stride_bytes == stored->element_bytes) {
            out = mempcpy(out, element, npy_element_count(field) * field->stride_bytes);
            continue;
        }
        for (uint64_t left = npy_element_count(field); left > 0;
             left--, element += stored->element_bytes)
            out = field->fields ? pack_record(field, stored + 1, element, out)
                                : mempcpy(out, element, field->stride_bytes);
    }
    return out;
}

/* Whether the one file's offsets end at the other's last row, which makes the two one table. */
static bool are_one_table(const char *rows_path, const char *offsets_path)
{
    npy_array rows = {0}, offsets = {0};
    uint64_t end = 0;
    bool are_one = npy_read(rows_path, &rows, NULL) == SCB_OK && rows.rank > 0 &&
                   npy_read(offsets_path, &offsets, NULL) == SCB_OK && offsets.rank == 1 &&
                   offsets.shape[0] > 0 && npy_type(&offsets) >= SCB_TYPE_I32 &&
                   npy_type(&offsets) <= SCB_TYPE_U64;
    if (are_one)
        memcpy(&end, (const char *)offsets.data + (offsets.shape[0] - 1) * offsets.item_bytes,
               offsets.item_bytes);
    are_one = are_one && end == rows.shape[0];
    npy_close(&rows);
    npy_close(&offsets);
    return are_one;
}

/* The user named only the rows, but offsets that stayed would pass for those of the new rows. */
static scb_status check_old_offsets(const char *rows_path, const char *path, scb_error *err)
{
    if (access(path, F_OK) != 0 || are_one_table(rows_path, path))
        return SCB_OK;
    return scb_fail(err, SCB_ERR_IO,
                    "%s: refusing to overwrite a file that is not the offsets of %s", path,
                    rows_path);
}

static scb_status write_offsets(const scb_table_view *view, const char *path, scb_error *err)
{
    uint64_t *offsets = scb_allocate((size_t)view->run_count + 1, sizeof *offsets);
    scb_status status = offsets ? SCB_OK : scb_fail_memory(err);
    if (status == SCB_OK) {
        for (uint32_t i = 0; i < view->run_count; i++)
            offsets[i] = view->runs[i].first_row;
        offsets[view->run_count] = view->row_count;
        npy_array array = {offsets, &(scb_field){.type = SCB_TYPE_I64}, 1,   sizeof *offsets,
                           1,       {(uint64_t)view->run_count + 1},    NULL};
        status = npy_write(path, &array, err);
    }
    free(offsets);
    return status;
}

/* Offsets can describe only runs that tile the rows, as those of the builder do. */
static bool runs_tile(const scb_table_view *view)
{
    uint64_t end = 0;
    for (uint32_t i = 0; i < view->run_count; end += view->runs[i++].row_count)
        if (view->runs[i].first_row != end)
            return false;
    return end == view->row_count;
}

typedef struct packing {
    const scb_table_view *view;
    const scb_field *row;
    char *out;
} packing;

static scb_status pack_rows(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    packing job = *(packing *)context;
    for (uint64_t i = first; i < end; i++)
        pack_record(job.row, job.view->fields,
                    (const char *)job.view->rows + i * job.view->row_bytes,
                    job.out + i * job.row->stride_bytes);
    return SCB_OK;
}

static scb_status write_rows(const scb_table_view *view, scb_field *row, const char *path,
                             scb_error *err)
{
    char *packed = NULL;
    if (row->stride_bytes != view->row_bytes) {
        packed = scb_allocate(view->row_count, row->stride_bytes);
        if (!packed)
            return scb_fail_memory(err);
        scb_parallel_for(pack_rows, &(packing){view, row, packed}, view->row_count, 1 << 16, 0,
                         NULL);
    }
    if (row->field_count == 1 && !*row->fields->name)
        ((scb_field *)row->fields)->name = NULL;
    npy_array array = {packed ? packed : view->rows,
                       row->fields,
                       row->field_count,
                       row->stride_bytes,
                       view->kind != SCB_ROWS_SINGLE,
                       {view->row_count},
                       NULL};
    scb_status status = npy_write(path, &array, err);
    free(packed);
    return status;
}

static scb_status find_table(const scb_scene *scene, const char *name, scb_table_view *out,
                             scb_error *err)
{
    uint64_t count;
    scb_get_table(scene, SCB_TABLE_USER_TABLES, &count);
    uint32_t id = name ? scb_find_user_table(scene, name) : count == 1 ? 0 : SCB_NONE;
    if (id != SCB_NONE)
        return scb_get_user_table(scene, id, out, err);
    if (name)
        scb_fail(err, SCB_ERR_INVALID, "there is no table \"%s\"; dump lists them", name);
    else
        scb_fail(err, SCB_ERR_INVALID, "the file has %u typed tables; name one with --table",
                 (uint32_t)count);
    return SCB_ERR_INVALID;
}

scb_status table_export_npy(const scb_scene *scene, const char *name, const char *path,
                            scb_error *err)
{
    scb_table_view view;
    SCB_TRY(find_table(scene, name, &view, err));
    if (view.kind == SCB_ROWS_RAGGED && !runs_tile(&view))
        return scb_fail(err, SCB_ERR_UNSUPPORTED, "the runs of table \"%s\" overlap or leave gaps",
                        view.name);
    scb_field *fields = calloc(view.field_count, sizeof *fields), row = {0};
    char *offsets_path = table_offsets_path(path);
    scb_status status =
        fields && offsets_path ? check_old_offsets(path, offsets_path, err) : scb_fail_memory(err);
    if (status == SCB_OK) {
        describe_record(&(packer){scene, fields}, view.fields, view.field_count, &row);
        status = write_rows(&view, &row, path, err);
    }
    if (status == SCB_OK && view.kind == SCB_ROWS_RAGGED)
        status = write_offsets(&view, offsets_path, err);
    else if (status == SCB_OK && access(offsets_path, F_OK) == 0 && unlink(offsets_path) != 0)
        status =
            scb_fail(err, SCB_ERR_IO, "%s: cannot remove the old table's offsets", offsets_path);
    free(fields);
    free(offsets_path);
    return status;
}

/* convert --table: a .npy file as a typed table. */
#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "npy.h"
#include "table_io.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *table_offsets_path(const char *path)
{
    size_t stem_length = strlen(path) - (scb_ends_with(path, ".npy") ? 4 : 0);
    char *joined;
    return asprintf(&joined, "%.*s.offsets.npy", (int)stem_length, path) < 0 ? NULL : joined;
}

scb_status table_parse_source(const char *option, table_source *out, scb_error *err)
{
    *out = (table_source){.kind = SCB_NONE};
    size_t name_length = strcspn(option, ":="), head_length = strcspn(option, "=");
    if (name_length == 0 || !option[head_length] || !option[head_length + 1])
        return scb_fail(err, SCB_ERR_ARGUMENT, "--table takes NAME[:KIND]=FILE.npy, not '%s'",
                        option);
    const char *word = option + name_length + 1;
    for (uint32_t kind = 0; name_length < head_length && kind < SCB_ROWS_KIND_COUNT; kind++) {
        size_t length = strlen(scb_rows_kind_name(kind));
        if (strncmp(word, scb_rows_kind_name(kind), length) == 0 && word[length] == '=')
            out->kind = kind;
    }
    if (name_length < head_length && out->kind == SCB_NONE)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "--table '%s': the kinds are free, ragged, single, per-mesh, per-instance, "
                        "per-material, per-triangle and per-vertex",
                        option);
    out->name = strndup(option, name_length);
    out->path = strdup(option + head_length + 1);
    out->offsets_path = out->path ? table_offsets_path(out->path) : NULL;
    if (!out->name || !out->offsets_path)
        return scb_fail_memory(err);
    bool has_offsets = access(out->offsets_path, F_OK) == 0;
    if (has_offsets && out->kind == SCB_NONE)
        out->kind = SCB_ROWS_RAGGED;
    if (out->kind == SCB_ROWS_RAGGED)
        return SCB_OK;
    out->ignores_offsets = has_offsets;
    free(out->offsets_path);
    out->offsets_path = NULL;
    return SCB_OK;
}

void table_free_source(table_source *source)
{
    free(source->name);
    free(source->path);
    free(source->offsets_path);
}

/* The first dimension counts the rows; any others make each row an array, which `whole` is. */
static scb_status describe_rows(const table_source *source, const npy_array *array,
                                scb_field *whole, scb_table_input *input, scb_error *err)
{
    bool has_rows = array->rank > 0 && !(source->kind == SCB_ROWS_SINGLE && array->shape[0] != 1);
    *input = (scb_table_input){.name = source->name,
                               .kind = source->kind != SCB_NONE ? source->kind
                                       : has_rows               ? SCB_ROWS_FREE
                                                                : SCB_ROWS_SINGLE,
                               .flags = SCB_ROWS_COMPLETE,
                               .fields = array->fields,
                               .field_count = array->field_count,
                               .rows = {array->data, array->item_bytes},
                               .row_count = has_rows ? array->shape[0] : 1};
    if (array->rank == has_rows)
        return SCB_OK;
    *whole = array->fields[0];
    if (whole->name)
        *whole = (scb_field){.stride_bytes = array->item_bytes,
                             .fields = array->fields,
                             .field_count = array->field_count};
    for (uint32_t axis = array->rank; axis-- > has_rows;) {
        uint64_t size = array->shape[axis];
        if (whole->shape[SCB_MAX_FIELD_RANK - 1] || size == 0 ||
            size > SCB_MAX_ROW_BYTES / input->rows.stride_bytes)
            return scb_fail(err, SCB_ERR_LIMIT,
                            "%s: a row must have 1 byte to 16 MiB, in at most 4 dimensions",
                            source->path);
        memmove(whole->shape + 1, whole->shape, sizeof whole->shape - sizeof *whole->shape);
        whole->shape[0] = (uint32_t)size;
        input->rows.stride_bytes *= size;
    }
    input->fields = whole;
    input->field_count = 1;
    return SCB_OK;
}

/* The caller frees *out. A negative offset comes out too large, and is refused as that. */
static scb_status read_offsets(const char *path, uint64_t **out, uint32_t *run_count,
                               scb_error *err)
{
    npy_array array;
    SCB_TRY(npy_read(path, &array, err));
    uint32_t type = npy_type(&array);
    scb_status status = SCB_OK;
    if (type < SCB_TYPE_I32 || type > SCB_TYPE_U64 || array.rank != 1 ||
        array.shape[0] - 1 >= UINT32_MAX)
        status = scb_fail(err, SCB_ERR_INVALID,
                          "%s: offsets must be a row of 32- or 64-bit integers", path);
    else if (!(*out = calloc(array.shape[0], sizeof **out)))
        status = scb_fail_memory(err);
    else
        for (uint64_t i = 0; i < array.shape[0]; i++)
            memcpy(*out + i, (const char *)array.data + i * array.item_bytes, array.item_bytes);
    *run_count = (uint32_t)(array.shape[0] - 1);
    npy_close(&array);
    return status;
}

scb_status table_add_npy(scb_builder *builder, const table_source *source, scb_error *err)
{
    npy_array array;
    SCB_TRY(npy_read(source->path, &array, err));
    scb_field whole;
    scb_table_input input;
    uint64_t *offsets = NULL;
    scb_status status = describe_rows(source, &array, &whole, &input, err);
    if (status == SCB_OK && source->offsets_path)
        status = read_offsets(source->offsets_path, &offsets, &input.run_count, err);
    input.offsets = offsets;
    if (status == SCB_OK)
        status = scb_builder_add_table(builder, &input, NULL, err);
    free(offsets);
    npy_close(&array);
    return status;
}

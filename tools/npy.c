#include "npy.h"

#include "base/error.h"
#include "base/half.h"
#include "npy_dtype.h"

#include <sceneblob/file.h>

#include <inttypes.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 20, DATA_ALIGNMENT = 64 };

typedef struct npy_storage {
    scb_mapped_file file;
    npy_header header;
    char *copy; /* Of the data, if it could not be used where it lies. */
} npy_storage;

/* False if the size overflows. */
static bool data_bytes(const npy_array *array, uint64_t *out)
{
    *out = array->item_bytes;
    for (uint32_t i = 0; i < array->rank; i++)
        if (__builtin_mul_overflow(*out, array->shape[i], out))
            return false;
    return true;
}

static bool has_big_endian(const scb_field *fields, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if ((fields[i].type & NPY_BIG_ENDIAN) ||
            has_big_endian(fields[i].fields, fields[i].field_count))
            return true;
    return false;
}

static void swap_bytes(char *record, const scb_field *fields, uint32_t count)
{
    for (const scb_field *field = fields; field < fields + count; field++) {
        char *element = record + field->offset;
        uint32_t size = field->stride_bytes;
        for (uint64_t left = npy_element_count(field); left > 0; left--, element += size) {
            if (field->fields)
                swap_bytes(element, field->fields, field->field_count);
            for (uint32_t k = 0; (field->type & NPY_BIG_ENDIAN) && k < size / 2; k++) {
                char byte = element[k];
                element[k] = element[size - 1 - k];
                element[size - 1 - k] = byte;
            }
        }
    }
}

static void clear_byte_order(scb_field *fields, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        fields[i].type &= ~NPY_BIG_ENDIAN;
        clear_byte_order((scb_field *)fields[i].fields, fields[i].field_count);
    }
}

/* Copies the items along `axis` and later axes, which lie `step` bytes apart along the first. */
static char *copy_transposed(const npy_array *array, uint32_t axis, const char *from, uint64_t step,
                             char *out)
{
    if (axis == array->rank)
        return (char *)memcpy(out, from, array->item_bytes) + array->item_bytes;
    for (uint64_t i = 0; i < array->shape[axis]; i++)
        out = copy_transposed(array, axis + 1, from + i * step, step * array->shape[axis], out);
    return out;
}

static bool normalise(npy_storage *storage, uint64_t size)
{
    npy_header *header = &storage->header;
    npy_array *array = &header->array;
    bool swapped = has_big_endian(array->fields, array->field_count);
    if (size && (swapped || header->fortran_order || (uintptr_t)array->data % 8)) {
        storage->copy = scb_allocate(size, 1);
        if (!storage->copy)
            return false;
        if (header->fortran_order)
            copy_transposed(array, 0, array->data, array->item_bytes, storage->copy);
        else
            memcpy(storage->copy, array->data, size);
        for (uint64_t at = 0; swapped && at < size; at += array->item_bytes)
            swap_bytes(storage->copy + at, array->fields, array->field_count);
        array->data = storage->copy;
    }
    clear_byte_order(header->fields, array->field_count);
    return true;
}

static scb_status read_mapped(const char *path, npy_storage *storage, scb_error *err)
{
    const uint8_t *bytes = storage->file.bytes;
    size_t file_bytes = storage->file.size_bytes;
    if (file_bytes < 12 || memcmp(bytes, MAGIC, MAGIC_BYTES) != 0)
        return scb_fail(err, SCB_ERR_INVALID, "%s: not a .npy file%s", path,
                        file_bytes >= 2 && memcmp(bytes, "PK", 2) == 0
                            ? " but an archive; use numpy.save rather than savez"
                            : "");
    uint32_t version = bytes[MAGIC_BYTES], text_bytes = 0;
    if (version < 1 || version > 3)
        return scb_fail(err, SCB_ERR_UNSUPPORTED, "%s: unknown .npy version %u", path, version);
    size_t text_at = version == 1 ? 10 : 12;
    memcpy(&text_bytes, bytes + 8, text_at - 8);
    if (text_bytes > file_bytes - text_at || text_bytes > MAX_HEADER_BYTES)
        return scb_fail(err, SCB_ERR_INVALID, "%s: the header is cut short or over 1 MiB", path);
    const char *fault =
        npy_parse_header((const char *)bytes + text_at, text_bytes, &storage->header);
    if (fault)
        return scb_fail(err, SCB_ERR_INVALID, "%s: %s", path, fault);
    uint64_t needed, present = file_bytes - text_at - text_bytes;
    if (!data_bytes(&storage->header.array, &needed) || needed > present)
        return scb_fail(err, SCB_ERR_INVALID,
                        "%s: cut short: its shape needs more than the %" PRIu64 " bytes of data",
                        path, present);
    storage->header.array.data = bytes + text_at + text_bytes;
    return normalise(storage, needed) ? SCB_OK : scb_fail_memory(err);
}

scb_status npy_read(const char *path, npy_array *out, scb_error *err)
{
    npy_storage *storage = calloc(1, sizeof *storage);
    *out = (npy_array){.storage = storage};
    if (!storage)
        return scb_fail_memory(err);
    scb_status status = scb_map_file(path, &storage->file, err);
    if (status == SCB_OK)
        status = read_mapped(path, storage, err);
    *out = storage->header.array;
    out->storage = storage;
    if (status != SCB_OK)
        npy_close(out);
    return status;
}

void npy_close(npy_array *array)
{
    npy_storage *storage = array->storage;
    *array = (npy_array){0};
    if (!storage)
        return;
    for (size_t i = 0; i < storage->header.blocks.count; i++)
        free(storage->header.blocks.items[i]);
    free(storage->header.blocks.items);
    free(storage->copy);
    scb_unmap_file(&storage->file);
    free(storage);
}

uint32_t npy_type(const npy_array *array)
{
    const scb_field *field = array->fields;
    return field->name || field->shape[0] ? SCB_TYPE_RECORD : field->type;
}

static double item_as_double(const void *items, uint32_t type, uint64_t i)
{
    switch (type) {
    case SCB_TYPE_I8:
        return ((const int8_t *)items)[i];
    case SCB_TYPE_U8:
        return ((const uint8_t *)items)[i];
    case SCB_TYPE_I16:
        return ((const int16_t *)items)[i];
    case SCB_TYPE_U16:
        return ((const uint16_t *)items)[i];
    case SCB_TYPE_I32:
        return ((const int32_t *)items)[i];
    case SCB_TYPE_U32:
        return ((const uint32_t *)items)[i];
    case SCB_TYPE_I64:
        return (double)((const int64_t *)items)[i];
    case SCB_TYPE_U64:
        return (double)((const uint64_t *)items)[i];
    default:
        return scb_half_to_float(((const uint16_t *)items)[i]);
    }
}

scb_status npy_widen(npy_array *array, scb_error *err)
{
    static const scb_field float64 = {.type = SCB_TYPE_F64, .stride_bytes = sizeof(double)};
    uint32_t type = npy_type(array);
    uint64_t size;
    if (type < SCB_TYPE_I8 || type > SCB_TYPE_F16 || !data_bytes(array, &size))
        return SCB_OK;
    uint64_t count = size / array->item_bytes;
    double *values = scb_allocate(count, sizeof *values);
    if (!values)
        return scb_fail_memory(err);
    for (uint64_t i = 0; i < count; i++)
        values[i] = item_as_double(array->data, type, i);
    free(array->storage->copy);
    array->data = array->storage->copy = (char *)values;
    array->fields = &float64;
    array->item_bytes = sizeof *values;
    return SCB_OK;
}

/* Version 1 is the one that every reader knows; version 3 allows long headers and UTF-8. */
static scb_status write_head(scb_output *output, const char *text, size_t size, scb_error *err)
{
    bool plain = size < UINT16_MAX - DATA_ALIGNMENT;
    for (size_t i = 0; i < size; i++)
        plain &= (unsigned char)text[i] < 0x80;
    char lead[12] = MAGIC, padding[DATA_ALIGNMENT];
    size_t lead_bytes = plain ? 10 : 12;
    size_t padding_bytes = DATA_ALIGNMENT - (lead_bytes + size) % DATA_ALIGNMENT;
    uint32_t text_bytes = (uint32_t)(size + padding_bytes);
    lead[MAGIC_BYTES] = plain ? 1 : 3;
    memcpy(lead + 8, &text_bytes, sizeof text_bytes);
    memset(padding, ' ', sizeof padding);
    padding[padding_bytes - 1] = '\n';
    SCB_TRY(scb_output_write(output, lead, lead_bytes, err));
    SCB_TRY(scb_output_write(output, text, size, err));
    return scb_output_write(output, padding, padding_bytes, err);
}

static scb_status write_array(scb_output *output, const npy_array *array, scb_error *err)
{
    char *text = NULL;
    size_t text_bytes;
    FILE *stream = open_memstream(&text, &text_bytes);
    if (!stream)
        return scb_fail_memory(err);
    npy_print_header(stream, array);
    bool failed = ferror(stream);
    failed |= fclose(stream) != 0;
    scb_status status =
        failed || !text ? scb_fail_memory(err) : write_head(output, text, text_bytes, err);
    free(text);
    SCB_TRY(status);
    uint64_t size;
    data_bytes(array, &size);
    return scb_output_write(output, array->data, size, err);
}

scb_status npy_write(const char *path, const npy_array *array, scb_error *err)
{
    scb_output *output;
    SCB_TRY(scb_output_create(path, &output, err));
    scb_status status = write_array(output, array, err);
    if (status == SCB_OK)
        return scb_output_commit(output, err);
    scb_output_discard(output);
    return status;
}

/* The binary form. A record is: the offset of its end, the count and size of its values, its name,
 * its values, and its children up to a record of zeros. */
#include "import/fbx/document.h"

#include <libdeflate.h>

enum { HEAD_BYTES = 27, BYTE_ORDER_AT = 22, ARRAY_HEAD_BYTES = 12, MAX_DEFLATE_RATIO = 1032 };

static inline uint64_t read_bits(const fbx_document *d, const char *at, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, at, size);
    return d->is_big_endian ? __builtin_bswap64(bits) >> (64 - 8 * size) : bits;
}

/* Upper case is a single value, lower case an array of them. 0: no number. */
static inline size_t number_bytes(char code)
{
    switch (code | 0x20) {
    case 'b':
    case 'c':
    case 'z':
        return 1;
    case 'y':
        return 2;
    case 'i':
    case 'f':
        return 4;
    case 'l':
    case 'd':
        return 8;
    default:
        return 0;
    }
}

SCAN_INLINE fbx_value read_number(const fbx_document *d, const char *at, char code)
{
    fbx_value value = {0};
    switch (code | 0x20) {
    case 'd': {
        uint64_t bits = read_bits(d, at, 8);
        memcpy(&value.number, &bits, sizeof bits);
        return value;
    }
    case 'f': {
        uint32_t bits = (uint32_t)read_bits(d, at, 4);
        float narrow = 0;
        memcpy(&narrow, &bits, sizeof bits);
        value.number = narrow;
        return value;
    }
    case 'l':
        value.integer = (int64_t)read_bits(d, at, 8);
        break;
    case 'i':
        value.integer = (int32_t)read_bits(d, at, 4);
        break;
    case 'y':
        value.integer = (int16_t)read_bits(d, at, 2);
        break;
    default:
        value.integer = (uint8_t)*at;
    }
    value.number = (double)value.integer;
    return value;
}

/* Takes a number or text. False if there is none. */
SCAN_INLINE bool take_value(const fbx_document *d, text_span *rest, fbx_value *out)
{
    if (rest->at == rest->end)
        return false;
    char code = *rest->at++;
    bool is_text = code == 'S' || code == 'R';
    size_t size = is_text ? 4 : number_bytes(code);
    if (size == 0 || code >= 'a' || size > scan_length(*rest))
        return false;
    const char *at = rest->at;
    rest->at += size;
    if (!is_text) {
        *out = read_number(d, at, code);
        return true;
    }
    size = read_bits(d, at, 4);
    if (size > scan_length(*rest))
        return false;
    *out = (fbx_value){.text = {rest->at, rest->at + size}};
    rest->at += size;
    return true;
}

static scb_status fail_at(const fbx_document *d, const char *at, const char *what, scb_error *err)
{
    return scb_fail(err, SCB_ERR_INVALID, "%.600s: byte %zu: %s", d->file->path,
                    (size_t)(at - d->file->data), what);
}

static scb_status add_packed_array(fbx_document *d, text_span values, fbx_type type)
{
    fbx_array array = {.code = *values.at++, .type = type};
    if (scan_length(values) < ARRAY_HEAD_BYTES || !number_bytes(array.code) || type == FBX_BYTES)
        return fail_at(d, values.at, "damaged array", d->context->err);
    array.count = read_bits(d, values.at, 4);
    uint64_t method = read_bits(d, values.at + 4, 4);
    uint64_t stored_bytes = read_bits(d, values.at + 8, 4);
    values.at += ARRAY_HEAD_BYTES;
    if (method > 1 || stored_bytes > scan_length(values) ||
        array.count * number_bytes(array.code) > stored_bytes * (method ? MAX_DEFLATE_RATIO : 1))
        return fail_at(d, values.at, "an array's size does not match its data", d->context->err);
    array.source = (text_span){values.at, values.at + stored_bytes};
    array.encoding = method ? FBX_DEFLATED : FBX_PACKED;
    return fbx_add_array(d, array);
}

static scb_status parse_values(fbx_document *d, text_span name, text_span values, uint64_t count)
{
    if (values.at == values.end)
        return SCB_OK;
    fbx_type type = fbx_array_type(d, name);
    if (*values.at >= 'a')
        return type ? add_packed_array(d, values, type) : SCB_OK;
    if (type && (type == FBX_BYTES) != (number_bytes(*values.at) != 0))
        return fbx_add_array(d,
                             (fbx_array){.source = values, .encoding = FBX_TAGGED, .type = type});
    for (uint64_t i = 0; i < count && i < FBX_MAX_VALUES; i++) {
        fbx_value value;
        if (values.at < values.end && *values.at >= 'a')
            break;
        if (!take_value(d, &values, &value))
            return fail_at(d, values.at, "damaged value", d->context->err);
        SCB_TRY(fbx_add_value(d, value));
    }
    return SCB_OK;
}

static scb_status parse_records(fbx_document *d, text_span rest, int depth)
{
    static const char cut[] = "a record runs past the end (truncated or damaged)";
    const size_t word = d->version >= 7500 ? 8 : 4;
    const char *start = d->file->data;
    if (depth > FBX_MAX_RECORD_DEPTH)
        return fail_at(d, rest.at, "records nest too deeply", d->context->err);
    while (rest.at < rest.end || depth == 0) {
        if (scan_length(rest) <= 3 * word)
            return fail_at(d, rest.at, cut, d->context->err);
        uint64_t head[3];
        for (size_t i = 0; i < 3; i++)
            head[i] =
                word == 8 ? read_bits(d, rest.at + 8 * i, 8) : read_bits(d, rest.at + 4 * i, 4);
        uint64_t end = head[0], value_bytes = head[2];
        if (end == 0)
            break;
        const char *name = rest.at + 3 * word + 1;
        size_t values_at = (size_t)(name - start) + (uint8_t)name[-1];
        if (end > (size_t)(rest.end - start) || end < values_at || value_bytes > end - values_at)
            return fail_at(d, rest.at, cut, d->context->err);
        text_span values = {start + values_at, start + values_at + value_bytes};
        size_t index = d->records.count;
        SCB_TRY(fbx_open_record(d, (text_span){name, values.at}));
        SCB_TRY(parse_values(d, (text_span){name, values.at}, values, head[1]));
        rest.at = start + end;
        if (values.end < rest.at)
            SCB_TRY(parse_records(d, (text_span){values.end, rest.at}, depth + 1));
        fbx_close_record(d, index);
    }
    return SCB_OK;
}

scb_status fbx_parse_binary(fbx_document *d)
{
    const import_file *file = d->file;
    if (file->size < HEAD_BYTES)
        return import_fail(d->context, file, "the file ends in its header (truncated)");
    d->is_big_endian = file->data[BYTE_ORDER_AT] != 0;
    d->version = (uint32_t)read_bits(d, file->data + BYTE_ORDER_AT + 1, 4);
    return parse_records(d, (text_span){file->data + HEAD_BYTES, file->data + file->size}, 0);
}

static scb_status decode_tagged(const fbx_document *d, fbx_array *array, scb_error *err)
{
    text_span rest = array->source;
    bool is_bytes = array->type == FBX_BYTES;
    array->items =
        scb_allocate(scan_length(rest) / (is_bytes ? 1 : 2), fbx_item_bytes(array->type));
    if (!array->items)
        return scb_fail_memory(err);
    while (rest.at < rest.end) {
        fbx_value value;
        if (!take_value(d, &rest, &value))
            return fail_at(d, rest.at, "damaged value", err);
        if (!is_bytes) {
            fbx_store(array->type, array->items, array->count++,
                      scan_length(value.text) ? *value.text.at : value.number);
        } else if (value.text.at) {
            memcpy((char *)array->items + array->count, value.text.at, scan_length(value.text));
            array->count += scan_length(value.text);
        }
    }
    return SCB_OK;
}

static scb_status inflate_array(const fbx_document *d, const fbx_array *array, void *out,
                                scb_error *err)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return scb_fail_memory(err);
    enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, array->source.at, scan_length(array->source), out,
                                   array->count * number_bytes(array->code), NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS
               ? SCB_OK
               : fail_at(d, array->source.at, "damaged compressed array", err);
}

/* `from` may be the items themselves, unless these are wider. */
static void convert_items(const fbx_document *d, const char *from, fbx_array *array)
{
    static const char native_codes[] = {
        [FBX_DOUBLES] = 'd', [FBX_FLOATS] = 'f', [FBX_INTEGERS] = 'i', [FBX_BYTES] = 0};
    size_t size = number_bytes(array->code), count = array->count;
    char *items = array->items;
    bool is_native = array->code == native_codes[array->type];
    if (is_native && !d->is_big_endian) {
        if (from != items)
            memcpy(items, from, count * size);
    } else if (array->code == 'd' && array->type == FBX_FLOATS && !d->is_big_endian) {
        for (size_t i = 0; i < count; i++) {
            double wide = 0;
            memcpy(&wide, from + i * sizeof wide, sizeof wide);
            memcpy(items + i * sizeof(float), &(float){(float)wide}, sizeof(float));
        }
    } else {
        for (size_t i = 0; i < count; i++)
            fbx_store(array->type, items, i, read_number(d, from + i * size, array->code).number);
    }
}

scb_status fbx_decode_binary(const fbx_document *d, fbx_array *array, scb_error *err)
{
    if (array->encoding == FBX_TAGGED)
        return decode_tagged(d, array, err);
    size_t size = number_bytes(array->code), item_bytes = fbx_item_bytes(array->type);
    bool is_deflated = array->encoding == FBX_DEFLATED && array->count > 0;
    char *inflated = is_deflated ? scb_allocate(array->count, size) : NULL;
    array->items =
        inflated && item_bytes <= size ? inflated : scb_allocate(array->count, item_bytes);
    scb_status status = array->items && (inflated || !is_deflated) ? SCB_OK : scb_fail_memory(err);
    if (status == SCB_OK && inflated)
        status = inflate_array(d, array, inflated, err);
    if (status == SCB_OK)
        convert_items(d, inflated ? inflated : array->source.at, array);
    if (inflated != array->items)
        free(inflated);
    return status;
}

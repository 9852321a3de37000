/* URIs, buffers and buffer views. */
#include "gltf.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>
#include <unistd.h>

#define MAX_BYTE_COUNT ((uint64_t)1 << 48)

bool gltf_is_data_uri(const char *uri)
{
    return strncasecmp(uri, "data:", 5) == 0;
}

/* A percent sign without two hex digits stands for itself. Returns the length. */
static size_t decode_percents(const char *text, char *out)
{
    size_t length = 0;
    while (*text) {
        if (text[0] == '%' && isxdigit((unsigned char)text[1]) &&
            isxdigit((unsigned char)text[2])) {
            char digits[] = {text[1], text[2], 0};
            out[length++] = (char)strtol(digits, NULL, 16);
            text += 3;
        } else {
            out[length++] = *text++;
        }
    }
    out[length] = 0;
    return length;
}

/* Decodes in place, skipping padding and white space. False at any other stray character. */
static bool decode_base64(uint8_t *text, size_t *size)
{
    enum { SKIP = 64, STRAY = 65 };
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t values[256];
    memset(values, STRAY, sizeof values);
    for (uint8_t i = 0; i < 64; i++)
        values[(uint8_t)digits[i]] = i;
    values['-'] = values['+'];
    values['_'] = values['/'];
    values['='] = values[' '] = values['\t'] = values['\r'] = values['\n'] = SKIP;

    uint8_t *out = text;
    uint32_t bits = 0;
    uint32_t bit_count = 0;
    for (const uint8_t *at = text, *end = text + *size; at < end; at++) {
        uint32_t value = values[*at];
        if (value == STRAY)
            return false;
        if (value == SKIP)
            continue;
        bits = bits << 6 | value;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            *out++ = (uint8_t)(bits >> bit_count);
        }
    }
    *size = (size_t)(out - text);
    return true;
}

bool gltf_decode_data_uri(gltf_reader *reader, const char *uri, gltf_bytes *out)
{
    const char *comma = strchr(uri, ',');
    uint8_t *bytes = comma ? gltf_allocate(reader, &reader->kept, strlen(comma), 1) : NULL;
    if (!bytes)
        return false;
    size_t size = decode_percents(comma + 1, (char *)bytes);
    bool is_base64 = comma - uri >= 7 && strncasecmp(comma - 7, ";base64", 7) == 0;
    if (is_base64 && !decode_base64(bytes, &size))
        return false;
    *out = (gltf_bytes){bytes, size};
    return true;
}

static bool lies_beside(const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash - file) + 1 : 0, file, name);
    return access(path, F_OK) == 0;
}

const char *gltf_uri_to_path(gltf_reader *reader, const char *uri)
{
    char *path = gltf_allocate(reader, &reader->kept, strlen(uri) + 1, 1);
    if (!path)
        return uri;
    if (decode_percents(uri, path) != strlen(path) || strcmp(path, uri) == 0)
        return uri;
    /* Some writers do not encode, so "50%25.bin" may be the file's very name. */
    return lies_beside(reader->file->path, uri) && !lies_beside(reader->file->path, path) ? uri
                                                                                          : path;
}

static bool open_buffer_file(gltf_reader *reader, gltf_item buffer, const char *uri,
                             gltf_bytes *out)
{
    const char *path = gltf_uri_to_path(reader, uri);
    if (!ARRAY_RESERVE(&reader->files, 1))
        return gltf_check(reader, buffer, import_fail_memory(reader->context));
    import_file *file = &reader->files.items[reader->files.count];
    if (!gltf_ok(reader) ||
        !gltf_check(reader, buffer,
                    import_open_named(reader->context, reader->file, path, IMPORT_RAW, file)))
        return false;
    reader->files.count++;
    reader->input_bytes += file->size;
    *out = (gltf_bytes){(const uint8_t *)(file->size ? file->data : ""), file->size};
    return true;
}

static bool load_buffer(gltf_reader *reader, uint32_t index)
{
    gltf_item buffer = gltf_at(reader, "buffers", index);
    const char *uri = gltf_string(reader, buffer, "uri", NULL);
    gltf_bytes bytes = {0};
    if (!uri) {
        if (index != 0 || !reader->binary_chunk.data)
            return gltf_fail(reader, buffer, "it has no uri, and no BIN chunk stands for it");
        bytes = reader->binary_chunk;
    } else if (gltf_is_data_uri(uri)) {
        if (!gltf_decode_data_uri(reader, uri, &bytes))
            return gltf_fail(reader, buffer, "its data URI is not valid base64");
    } else if (!open_buffer_file(reader, buffer, uri, &bytes)) {
        return false;
    }
    uint64_t size = gltf_integer(reader, buffer, "byteLength", MAX_BYTE_COUNT, bytes.size);
    if (size > bytes.size)
        return gltf_fail(reader, buffer,
                         "truncated: byteLength is %" PRIu64 ", but %s has %zu bytes", size,
                         uri && !gltf_is_data_uri(uri) ? uri : "its data", bytes.size);
    reader->buffers[index] = (gltf_bytes){bytes.data, (size_t)size};
    return gltf_ok(reader);
}

bool gltf_get_range(gltf_reader *reader, gltf_item item, gltf_bytes *out)
{
    uint32_t index = gltf_required_index(reader, item, "buffer", "buffers");
    uint64_t offset = gltf_integer(reader, item, "byteOffset", MAX_BYTE_COUNT, 0);
    uint64_t size = gltf_integer(reader, item, "byteLength", MAX_BYTE_COUNT, 0);
    if (!gltf_ok(reader) || (!reader->buffers[index].data && !load_buffer(reader, index)))
        return false;
    gltf_bytes buffer = reader->buffers[index];
    if (offset + size > buffer.size)
        return gltf_fail(reader, item,
                         "%" PRIu64 " bytes at offset %" PRIu64 " overrun the %zu of buffers[%u]",
                         size, offset, buffer.size, index);
    *out = (gltf_bytes){buffer.data + offset, (size_t)size};
    return true;
}

bool gltf_get_view(gltf_reader *reader, gltf_item item, gltf_bytes *out)
{
    uint32_t index = gltf_required_index(reader, item, "bufferView", "bufferViews");
    if (!gltf_ok(reader))
        return false;
    gltf_bytes *view = &reader->views[index];
    if (!view->data && !gltf_get_range(reader, gltf_at(reader, "bufferViews", index), view))
        return false;
    *out = *view;
    return true;
}

/* URIs, buffers and buffer views. */
#include "import/gltf/gltf.h"
#include "import/text/base64.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool gltf_is_data_uri(const char *uri)
{
    return strncasecmp(uri, "data:", 5) == 0;
}

/* A percent sign without two hex digits stands for itself. Gives text that is closed by a
 * zero, or NULL if memory runs out. */
static gltf_bytes decode_percents(gltf_reader *reader, gltf_bytes text)
{
    uint8_t *out = gltf_allocate(&reader->kept, text.size + 1, 1);
    if (!out)
        return (gltf_bytes){0};
    size_t length = 0;
    for (const uint8_t *at = text.data, *end = at + text.size; at < end; length++) {
        bool is_code = at[0] == '%' && end - at >= 3 && isxdigit(at[1]) && isxdigit(at[2]);
        out[length] =
            is_code ? (uint8_t)strtol((char[]){(char)at[1], (char)at[2], 0}, NULL, 16) : at[0];
        at += is_code ? 3 : 1;
    }
    out[length] = 0;
    return (gltf_bytes){out, length};
}

static gltf_bytes decode_base64(gltf_bytes text, uint8_t *room)
{
    const uint8_t *end = base64_decode(text.data, text.size, room);
    return end ? (gltf_bytes){room, (size_t)(end - room)} : (gltf_bytes){0};
}

scb_status gltf_decode_data_uri(gltf_reader *reader, const char *uri, gltf_bytes *out)
{
    *out = (gltf_bytes){0};
    gltf_bytes text = {(const uint8_t *)uri, strlen(uri)};
    if (strncmp(uri, GLTF_LIFTED_URI, strlen(GLTF_LIFTED_URI)) == 0) {
        size_t index = strtoul(uri + strlen(GLTF_LIFTED_URI), NULL, 10);
        /* Taken, so that no file can have one URI decoded again and again. */
        if (index < reader->lifted_uris.count) {
            text = reader->lifted_uris.items[index];
            reader->lifted_uris.items[index].size = 0;
        }
    }
    const uint8_t *comma = memchr(text.data, ',', text.size);
    if (!comma)
        return SCB_OK;
    size_t head_size = (size_t)(comma - text.data);
    bool is_base64 = head_size >= 7 && strncasecmp((const char *)comma - 7, ";base64", 7) == 0;
    gltf_bytes bytes = {comma + 1, text.size - head_size - 1};
    if (memchr(bytes.data, '%', bytes.size))
        bytes = decode_percents(reader, bytes);
    uint8_t *room = is_base64 ? gltf_allocate(&reader->kept, bytes.size / 4 + 1, 3) : NULL;
    if (!bytes.data || (is_base64 && !room))
        return scb_fail_memory(reader->err);
    *out = is_base64 ? decode_base64(bytes, room) : bytes;
    return SCB_OK;
}

static bool lies_beside(const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash - file) + 1 : 0, file, name);
    return access(path, F_OK) == 0;
}

scb_status gltf_uri_to_path(gltf_reader *reader, const char *uri, const char **out)
{
    gltf_bytes decoded = decode_percents(reader, (gltf_bytes){(const uint8_t *)uri, strlen(uri)});
    const char *path = (const char *)decoded.data;
    if (!path)
        return scb_fail_memory(reader->err);
    /* Some writers do not encode, so "50%25.bin" may be the file's very name. */
    bool is_literal =
        decoded.size != strlen(path) || strcmp(path, uri) == 0 ||
        (lies_beside(reader->file->path, uri) && !lies_beside(reader->file->path, path));
    *out = is_literal ? uri : path;
    return SCB_OK;
}

/* Naming one file many times must not raise the expansion limit. */
static scb_status note_file(gltf_reader *reader, const char *path, bool *is_new)
{
    struct stat file = {0};
    char key[48];
    stat(path, &file);
    snprintf(key, sizeof key, "file %jx %jx", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    return gltf_note_seen(reader, key, is_new);
}

static scb_status open_buffer_file(gltf_reader *reader, gltf_item buffer, const char *uri,
                                   gltf_bytes *out)
{
    const char *path = NULL;
    SCB_TRY(gltf_uri_to_path(reader, uri, &path));
    if (!SCB_RESERVE(&reader->files, 1))
        return scb_fail_memory(reader->err);
    import_file *file = &reader->files.items[reader->files.count];
    SCB_TRY(gltf_blame(reader, buffer,
                       import_open_named(reader->context, reader->file, path, IMPORT_RAW, file)));
    reader->files.count++;
    bool is_new = false;
    SCB_TRY(note_file(reader, file->path, &is_new));
    reader->input_bytes += is_new ? file->size : 0;
    *out = (gltf_bytes){(const uint8_t *)(file->size ? file->data : ""), file->size};
    return SCB_OK;
}

static scb_status load_buffer(gltf_reader *reader, uint32_t index)
{
    gltf_item buffer = gltf_at(reader, GLTF_BUFFERS, index);
    const char *uri = gltf_string(buffer, "uri", NULL);
    gltf_bytes bytes = {0};
    if (!uri) {
        if (index != 0 || !reader->binary_chunk.data)
            return gltf_fail(reader, buffer, "it has no uri, and no BIN chunk stands for it");
        bytes = reader->binary_chunk;
    } else if (gltf_is_data_uri(uri)) {
        SCB_TRY(gltf_decode_data_uri(reader, uri, &bytes));
        if (!bytes.data)
            return gltf_fail(reader, buffer, "its data URI is not valid base64");
    } else {
        SCB_TRY(open_buffer_file(reader, buffer, uri, &bytes));
    }
    uint64_t size = gltf_integer(buffer, "byteLength", bytes.size);
    if (size > bytes.size)
        return gltf_fail(reader, buffer,
                         "truncated: byteLength is %" PRIu64 ", but %s has %zu bytes", size,
                         uri && !gltf_is_data_uri(uri) ? uri : "its data", bytes.size);
    reader->buffers[index] = (gltf_bytes){bytes.data, (size_t)size};
    return SCB_OK;
}

scb_status gltf_get_range(gltf_reader *reader, gltf_item item, gltf_bytes *out)
{
    uint32_t index = 0;
    SCB_TRY(gltf_required_index(reader, item, "buffer", &index));
    uint64_t offset = gltf_integer(item, "byteOffset", 0);
    uint64_t size = gltf_integer(item, "byteLength", 0);
    if (!reader->buffers[index].data)
        SCB_TRY(load_buffer(reader, index));
    gltf_bytes buffer = reader->buffers[index];
    if (offset + size > buffer.size)
        return gltf_fail(reader, item,
                         "%" PRIu64 " bytes at offset %" PRIu64 " overrun the %zu of buffers[%u]",
                         size, offset, buffer.size, index);
    *out = (gltf_bytes){buffer.data + offset, (size_t)size};
    return SCB_OK;
}

scb_status gltf_get_view(gltf_reader *reader, gltf_item item, gltf_bytes *out)
{
    uint32_t index = 0;
    SCB_TRY(gltf_required_index(reader, item, "bufferView", &index));
    gltf_bytes *view = &reader->views[index];
    if (!view->data)
        SCB_TRY(gltf_get_range(reader, gltf_at(reader, GLTF_VIEWS, index), view));
    *out = *view;
    return SCB_OK;
}

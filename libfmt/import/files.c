/* Brings a file into memory. */
#include "import/files.h"

#include "import/context.h"

#include <iconv.h>
#include <limits.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

/* Checked as inflating goes on, so that a bomb is refused early. */
#define GZIP_FREE_BYTES ((size_t)64 << 20)
#define GZIP_MAX_RATIO 200
#define GZIP_STEP_BYTES ((size_t)1 << 20)

typedef SCB_ARRAY(char) byte_array;

static bool starts_with(const char *data, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(data, prefix, strlen(prefix)) == 0;
}

static bool is_gzip(const char *data, size_t size)
{
    return starts_with(data, size, "\x1f\x8b\x08");
}

static scb_status inflate_members(import_context *context, const import_file *file,
                                  z_stream *stream, byte_array *out)
{
    for (size_t used = 0;;) {
        if (out->count > GZIP_FREE_BYTES + GZIP_MAX_RATIO * used)
            return import_fail_as(context, SCB_ERR_LIMIT, file,
                                  "expands more than %d times, past the limit for gzip; if you "
                                  "trust the file, gunzip it first",
                                  GZIP_MAX_RATIO);
        if (!SCB_RESERVE(out, GZIP_STEP_BYTES))
            return import_fail_memory(context);
        stream->next_in = (const Bytef *)file->data + used;
        stream->avail_in = (uInt)(file->size - used < UINT_MAX ? file->size - used : UINT_MAX);
        stream->next_out = (Bytef *)out->items + out->count;
        stream->avail_out = GZIP_STEP_BYTES;
        int result = inflate(stream, Z_NO_FLUSH);
        used = (size_t)((const char *)stream->next_in - file->data);
        out->count += GZIP_STEP_BYTES - stream->avail_out;
        if (result == Z_STREAM_END && !is_gzip(file->data + used, file->size - used))
            return SCB_OK;
        if (result == Z_STREAM_END)
            result = inflateReset(stream);
        if (result == Z_MEM_ERROR)
            return import_fail_memory(context);
        if (result == Z_BUF_ERROR)
            return import_fail(context, file, "the gzip data ends early (truncated)");
        if (result != Z_OK)
            return import_fail(context, file, "damaged gzip data near byte %zu: %s", used,
                               stream->msg ? stream->msg : "unknown cause");
    }
}

static scb_status gunzip(import_context *context, import_file *file)
{
    z_stream stream = {0};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK)
        return import_fail_memory(context);
    byte_array bytes = {0};
    scb_status status = inflate_members(context, file, &stream, &bytes);
    inflateEnd(&stream);
    scb_unmap_file(&file->mapping);
    file->data = file->buffer = bytes.items;
    file->size = bytes.count;
    return status;
}

/* Windows shells and editors save UTF-16. Binary data that only starts like it is left alone. */
static void convert_from_utf16(import_file *file)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return;
    char *in = (char *)file->data;
    size_t in_left = file->size;
    size_t out_left = file->size / 2 * 3;
    char *text = malloc(out_left);
    char *out = text;
    if (text && iconv(converter, &in, &in_left, &out, &out_left) == 0 &&
        !memchr(text, 0, (size_t)(out - text))) {
        free(file->buffer);
        file->data = file->buffer = text;
        file->size = (size_t)(out - text);
    } else {
        free(text);
    }
    iconv_close(converter);
}

static char *stem_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    size_t length = strlen(name) - (scb_ends_with(name, ".gz") ? 3 : 0);
    const char *dot = memrchr(name, '.', length);
    return scb_to_utf8(name, dot && dot != name ? (size_t)(dot - name) : length);
}

static scb_status load(import_context *context, const char *path, import_use use, import_file *file)
{
    SCB_TRY(scb_map_file(path, &file->mapping, context->err));
    file->data = file->mapping.bytes;
    file->size = file->mapping.size_bytes;
    file->path = strdup(path);
    file->stem = stem_of(path);
    if (!file->path || !file->stem)
        return import_fail_memory(context);
    context_note_file(context, path);
    if (use == IMPORT_RAW)
        return SCB_OK;
    if (starts_with(file->data, file->size, "version https://git-lfs.github.com/spec/"))
        return import_fail_as(context, SCB_ERR_IO, file,
                              "this is a Git LFS pointer, not the file; run 'git lfs pull'");
    if (is_gzip(file->data, file->size))
        SCB_TRY(gunzip(context, file));
    if (starts_with(file->data, file->size, "\xff\xfe") ||
        starts_with(file->data, file->size, "\xfe\xff"))
        convert_from_utf16(file);
    return SCB_OK;
}

scb_status files_open(import_context *context, const char *path, import_use use, import_file *out)
{
    *out = (import_file){0};
    scb_status status = load(context, path, use, out);
    if (status != SCB_OK)
        import_close(out);
    return status;
}

scb_status import_open(import_context *context, const char *path, import_file *out)
{
    return files_open(context, path, IMPORT_PARSED, out);
}

void import_close(import_file *file)
{
    scb_unmap_file(&file->mapping);
    free(file->buffer);
    free(file->path);
    free(file->stem);
    *file = (import_file){0};
}

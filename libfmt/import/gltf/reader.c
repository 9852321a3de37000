/* The reader's messages, memory and expansion limit. */
#include "import/gltf/gltf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Shared accessors, accessors without data and compression let a few bytes ask for any amount. */
#define FREE_EXPANSION_BYTES ((uint64_t)256 << 20)
#define MAX_EXPANSION_RATIO 256U

typedef struct message {
    char text[sizeof(((scb_error *)NULL)->message)];
} message;

__attribute__((format(printf, 2, 0))) static message describe(gltf_item item, const char *format,
                                                              va_list values)
{
    message out = {""};
    int length = 0;
    if (item.array)
        length = snprintf(out.text, sizeof out.text, "%s[%u]: ", item.array, item.index);
    vsnprintf(out.text + length, sizeof out.text - (size_t)length, format, values);
    return out;
}

static bool keep_failure(gltf_reader *reader, scb_status status, const char *text)
{
    if (gltf_ok(reader)) {
        import_fail_as(reader->context, status, reader->file, "%s", text);
        reader->status = status;
    }
    return false;
}

bool gltf_fail(gltf_reader *reader, gltf_item item, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    message failure = describe(item, format, values);
    va_end(values);
    return keep_failure(reader, SCB_ERR_INVALID, failure.text);
}

bool gltf_fail_as(gltf_reader *reader, scb_status status, gltf_item item, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    message failure = describe(item, format, values);
    va_end(values);
    return keep_failure(reader, status, failure.text);
}

void gltf_warn(gltf_reader *reader, gltf_item item, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    message warning = describe(item, format, values);
    va_end(values);
    if (gltf_ok(reader))
        import_warn(reader->context, reader->file, "%s", warning.text);
}

bool gltf_check(gltf_reader *reader, gltf_item item, scb_status status)
{
    if (status == SCB_OK)
        return gltf_ok(reader);
    const char *cause = reader->context->err->message;
    size_t path_length = strlen(reader->file->path);
    if (strncmp(cause, reader->file->path, path_length) == 0 &&
        strncmp(cause + path_length, ": ", 2) == 0)
        cause += path_length + 2;
    return gltf_fail_as(reader, status, item, "%s", cause);
}

bool gltf_charge(gltf_reader *reader, gltf_item item, uint64_t size_bytes)
{
    uint64_t limit = FREE_EXPANSION_BYTES + MAX_EXPANSION_RATIO * reader->input_bytes;
    if (size_bytes > limit - reader->expanded_bytes)
        return gltf_fail_as(reader, SCB_ERR_LIMIT, item,
                            "the file would expand past the limit of %u MiB plus %u times its size",
                            (unsigned)(FREE_EXPANSION_BYTES >> 20), MAX_EXPANSION_RATIO);
    reader->expanded_bytes += size_bytes;
    return gltf_ok(reader);
}

bool gltf_is_new(gltf_reader *reader, const char *key)
{
    if (json_object_get(reader->seen, key))
        return false;
    if (!reader->seen)
        reader->seen = json_object();
    return json_object_set(reader->seen, key, json_true()) == 0 ||
           keep_failure(reader, SCB_ERR_MEMORY, "out of memory");
}

void *gltf_adopt(gltf_reader *reader, gltf_pool *pool, void *block)
{
    if (block && gltf_ok(reader) && SCB_PUSH(pool, block))
        return block;
    free(block);
    keep_failure(reader, SCB_ERR_MEMORY, "out of memory");
    return NULL;
}

void *gltf_allocate(gltf_reader *reader, gltf_pool *pool, size_t count, size_t size)
{
    return gltf_ok(reader) ? gltf_adopt(reader, pool, scb_allocate(count, size)) : NULL;
}

void *gltf_keep_zeroed(gltf_reader *reader, size_t count, size_t size)
{
    return gltf_ok(reader) ? gltf_adopt(reader, &reader->kept, calloc(count + 1, size)) : NULL;
}

void gltf_drain(gltf_pool *pool)
{
    while (pool->count)
        free(pool->items[--pool->count]);
}

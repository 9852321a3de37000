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

scb_status gltf_fail_as(gltf_reader *reader, scb_status status, gltf_item item, const char *format,
                        ...)
{
    va_list values;
    va_start(values, format);
    message failure = describe(item, format, values);
    va_end(values);
    return import_fail_as(reader->context, status, reader->file, "%s", failure.text);
}

void gltf_warn(gltf_reader *reader, gltf_item item, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    message warning = describe(item, format, values);
    va_end(values);
    import_warn(reader->context, reader->file, "%s", warning.text);
}

scb_status gltf_blame(gltf_reader *reader, gltf_item item, scb_status status)
{
    if (status == SCB_OK)
        return SCB_OK;
    const char *cause = reader->err->message;
    size_t path_length = strlen(reader->file->path);
    if (strncmp(cause, reader->file->path, path_length) == 0 &&
        strncmp(cause + path_length, ": ", 2) == 0)
        cause += path_length + 2;
    return gltf_fail_as(reader, status, item, "%s", cause);
}

scb_status gltf_charge(gltf_reader *reader, gltf_item item, uint64_t size_bytes)
{
    uint64_t limit = FREE_EXPANSION_BYTES + MAX_EXPANSION_RATIO * reader->input_bytes;
    if (size_bytes > limit - reader->expanded_bytes)
        return gltf_fail_as(reader, SCB_ERR_LIMIT, item,
                            "the file would expand past the limit of %u MiB plus %u times its size",
                            (unsigned)(FREE_EXPANSION_BYTES >> 20), MAX_EXPANSION_RATIO);
    reader->expanded_bytes += size_bytes;
    return SCB_OK;
}

scb_status gltf_name(gltf_reader *reader, gltf_item item, const char *fallback, const char **out)
{
    *out = gltf_string(item, "name", fallback);
    return gltf_charge(reader, item, *out ? strlen(*out) : 0);
}

scb_status gltf_required_index(gltf_reader *reader, gltf_item item, const char *key, uint32_t *out)
{
    *out = gltf_index(item, key);
    return *out != SCB_NONE ? SCB_OK : gltf_fail(reader, item, "\"%s\" is missing", key);
}

scb_status gltf_note_seen(gltf_reader *reader, const char *key, bool *is_new)
{
    *is_new = scb_dict_get_name(&reader->seen, key) == SCB_NONE;
    return scb_dict_set_name(&reader->seen, key, 0) ? SCB_OK : scb_fail_memory(reader->err);
}

void *gltf_adopt(gltf_pool *pool, void *block)
{
    if (block && SCB_PUSH(pool, block))
        return block;
    free(block);
    return NULL;
}

void *gltf_allocate(gltf_pool *pool, size_t count, size_t size)
{
    return gltf_adopt(pool, scb_allocate(count, size));
}

void *gltf_keep_zeroed(gltf_reader *reader, size_t count, size_t size)
{
    return gltf_adopt(&reader->kept, calloc(count + 1, size));
}

void gltf_drain(gltf_pool *pool)
{
    while (pool->count)
        free(pool->items[--pool->count]);
}

/* `extras` are copied from the file's own text, which keeps every digit of their numbers. */
#include "import/gltf/gltf.h"

#include <stdlib.h>

typedef struct copier {
    gltf_reader *reader;
    SCB_ARRAY(char) text;
    bool out_of_memory;
} copier;

static void put(copier *c, const void *chars, size_t length)
{
    if (!SCB_RESERVE(&c->text, length)) {
        c->out_of_memory = true;
        return;
    }
    memcpy(c->text.items + c->text.count, chars, length);
    c->text.count += length;
}

/* From a string's opening quote to past its closing one. */
static const char *skip_string(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

/* Puts back a data URI that the parser lifted out. */
static void copy_string(copier *c, const char *at, const char *end)
{
    size_t prefix_length = strlen(GLTF_LIFTED_URI), index = SIZE_MAX;
    if (strncmp(at + 1, GLTF_LIFTED_URI, prefix_length) == 0)
        index = strtoul(at + 1 + prefix_length, NULL, 10);
    if (index >= c->reader->lifted_uris.count) {
        put(c, at, (size_t)(end - at));
        return;
    }
    gltf_bytes uri = c->reader->lifted_uris.items[index];
    c->out_of_memory |= gltf_charge(c->reader, c->reader->root, uri.size) != SCB_OK;
    put(c, "\"", 1);
    put(c, uri.data, c->out_of_memory ? 0 : uri.size);
    put(c, "\"", 1);
}

/* Copies valid JSON, less its white space, up to the end of the member in which `at` lies. */
static void copy_member(copier *c, const char *at)
{
    for (size_t depth = 0; depth > 0 || (*at != ',' && *at != '}');) {
        const char *end = *at == '"' ? skip_string(at) : at + 1;
        if (*at == '{' || *at == '[')
            depth++;
        if (*at == '}' || *at == ']')
            depth--;
        if (*at == '"')
            copy_string(c, at, end);
        else if (*at > ' ')
            put(c, at, 1);
        at = end;
    }
}

/* The opening quote of a member's key. Keys are decoded in place, so they keep their offsets. */
static const char *source_of(const gltf_reader *reader, const gltf_json *member)
{
    return reader->plain_text + (member->key - reader->decoded_text) - 1;
}

/* Leaves out the members that stand for fields of the scene, and copies nothing if no other is. */
static void copy_extras(copier *c, const gltf_json *extras)
{
    if (extras->type != GLTF_JSON_OBJECT) {
        copy_member(c, strchr(source_of(c->reader, extras), ':') + 1);
        return;
    }
    for (uint32_t i = 0; i < extras->count; i++) {
        if (strncmp(extras->items[i].key, GLTF_EXTRA_PREFIX, strlen(GLTF_EXTRA_PREFIX)) == 0)
            continue;
        put(c, c->text.count ? "," : "{", 1);
        copy_member(c, source_of(c->reader, &extras->items[i]));
    }
    if (c->text.count)
        put(c, "}", 1);
}

scb_status gltf_keep_extras(gltf_reader *reader, gltf_item item, uint32_t table, uint32_t row)
{
    const gltf_json *extras = reader->plain_text ? gltf_get(item, "extras") : NULL;
    if (!extras)
        return SCB_OK;
    copier c = {.reader = reader};
    copy_extras(&c, extras);
    put(&c, "", 1);
    scb_status status =
        c.out_of_memory ? scb_fail_memory(reader->err) : gltf_charge(reader, item, c.text.count);
    if (status == SCB_OK && c.text.count > 1)
        status =
            scb_builder_set_extras(reader->context->builder, table, row, c.text.items, reader->err);
    free(c.text.items);
    return status;
}

static uint64_t count_extras(gltf_item owner, const char *key)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < gltf_length(owner, key); i++) {
        const gltf_json *extras = gltf_get(gltf_element(owner, key, i), "extras");
        count += extras && (extras->type != GLTF_JSON_OBJECT || extras->count > 0);
    }
    return count;
}

scb_status gltf_finish_extras(gltf_reader *reader)
{
    static const char *const placeless[] = {"accessors", "buffers", "bufferViews",
                                            "samplers",  "skins",   "animations"};
    if (!reader->plain_text)
        return SCB_OK;
    uint64_t count = 0;
    for (size_t i = 0; i < sizeof placeless / sizeof *placeless; i++)
        count += count_extras(reader->root, placeless[i]);
    import_leave_out(reader->context, "accessor, buffer, sampler, skin or animation extra", count);
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_MESHES); i++)
        import_leave_out(reader->context, "primitive extra",
                         count_extras(gltf_at(reader, GLTF_MESHES, i), "primitives"));
    SCB_TRY(gltf_keep_extras(reader, reader->root, SCB_EXTRAS_OF_FILE, 0));
    return gltf_keep_extras(reader, gltf_child(reader->root, "asset"), SCB_EXTRAS_OF_ASSET, 0);
}

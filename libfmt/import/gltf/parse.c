/* JSON text to a tree. jansson reads byte by byte and allocates each value, so embedded data is
 * kept from it, and its tree goes into blocks that are freed together. */
#include "import/gltf/gltf.h"

#define BLOCK_BYTES ((size_t)4 << 20)
#define MIN_LIFTED_BYTES 1024

typedef SCB_ARRAY(char) byte_array;

/* jansson's allocator takes no context. This is set only while it parses. */
static struct {
    gltf_reader *reader;
    char *free_bytes;
    size_t free_count;
} arena;

static void *arena_allocate(size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > BLOCK_BYTES / 16)
        return gltf_allocate(arena.reader, &arena.reader->kept, size, 1);
    if (size > arena.free_count) {
        /* A small file must not pay for a huge page. */
        size_t block_bytes = arena.reader->kept.count < 4 ? BLOCK_BYTES / 16 : BLOCK_BYTES;
        arena.free_bytes = gltf_allocate(arena.reader, &arena.reader->kept, block_bytes, 1);
        arena.free_count = arena.free_bytes ? block_bytes : 0;
        if (!arena.free_bytes)
            return NULL;
    }
    arena.free_count -= size;
    arena.free_bytes += size;
    return arena.free_bytes - size;
}

static void arena_ignore(void *block)
{
    (void)block;
}

static json_t *load(gltf_reader *reader, const char *text, size_t size, json_error_t *error)
{
    json_malloc_t usual_allocate;
    json_free_t usual_free;
    json_get_alloc_funcs(&usual_allocate, &usual_free);
    json_set_alloc_funcs(arena_allocate, arena_ignore);
    arena.reader = reader;
    arena.free_count = 0;
    json_t *root = json_loadb(text, size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, error);
    arena.reader = NULL;
    json_set_alloc_funcs(usual_allocate, usual_free);
    return root;
}

static bool append(byte_array *out, const char *text, size_t size)
{
    if (!SCB_RESERVE(out, size + 1) || !out->items)
        return false;
    memcpy(out->items + out->count, text, size);
    out->count += size;
    return true;
}

/* The next string that is the value of a key "uri", from after its opening quote; or NULL. */
static const char *find_uri(const char *at, const char *end)
{
    while ((at = memmem(at, (size_t)(end - at), "\"uri\"", 5))) {
        bool has_colon = false;
        for (at += 5; at < end && (*at == ':' || (*at > 0 && *at <= ' ')); at++)
            has_colon = has_colon || *at == ':';
        if (has_colon && at < end && *at == '"')
            return at + 1;
    }
    return NULL;
}

/* Copies the text with GLTF_LIFTED_URI and a number for each long data URI that has no escapes.
 * Leaves `out` empty if there is none. */
static bool lift_data_uris(gltf_reader *reader, const char *text, const char *end, byte_array *out)
{
    const char *uri = text;
    while ((uri = find_uri(uri, end))) {
        const char *quote = memchr(uri, '"', (size_t)(end - uri));
        if (!quote)
            break;
        size_t size = (size_t)(quote - uri);
        if (size >= MIN_LIFTED_BYTES && gltf_is_data_uri(uri) && !memchr(uri, '\\', size)) {
            char stand_in[40];
            snprintf(stand_in, sizeof stand_in, GLTF_LIFTED_URI "%zu", reader->lifted_uris.count);
            if (!append(out, text, (size_t)(uri - text)) ||
                !append(out, stand_in, strlen(stand_in)) ||
                !SCB_PUSH(&reader->lifted_uris, (gltf_bytes){(const uint8_t *)uri, size}))
                return false;
            text = quote;
        }
        uri = quote;
    }
    return out->count == 0 || append(out, text, (size_t)(end - text));
}

bool gltf_parse(gltf_reader *reader, const char *text, size_t size)
{
    byte_array shortened = {0};
    json_error_t error = {0};
    if (lift_data_uris(reader, text, text + size, &shortened)) {
        text = shortened.count ? shortened.items : text;
        size = shortened.count ? shortened.count : size;
        reader->root = load(reader, text, size, &error);
    }
    if (!reader->root && error.text[0] && json_error_code(&error) == json_error_invalid_utf8) {
        char *converted = gltf_adopt(reader, &reader->scratch, scb_to_utf8(text, size));
        reader->root = converted ? load(reader, converted, strlen(converted), &error) : NULL;
    }
    free(shortened.items);
    if (!reader->root && !error.text[0])
        gltf_fail_as(reader, SCB_ERR_MEMORY, gltf_root(reader), "out of memory");
    if (!reader->root)
        gltf_fail(reader, gltf_root(reader), "line %d, column %d: bad JSON: %s", error.line,
                  error.column, error.text);
    return gltf_ok(reader);
}

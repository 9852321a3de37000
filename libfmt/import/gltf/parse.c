/* JSON text to a tree, whose values lie in blocks that are freed together. */
#include "import/gltf/gltf.h"
#include "import/text/numbers.h"

#include <stdio.h>

/* The tokenizer recurses, and a caller's thread may have a small stack. */
#define MAX_DEPTH 512
#define MAX_BLOCK_BYTES ((size_t)4 << 20)
#define MIN_LIFTED_BYTES 1024

typedef SCB_ARRAY(char) byte_array;

struct gltf_tree {
    gltf_pool *pool;
    char *free_bytes;
    size_t free_count;
    size_t block_bytes;
    SCB_ARRAY(gltf_json) stack; /* Each open array or object, followed by its items so far. */
    const char *key;
    uint32_t depth;
    const char *problem;
    bool out_of_memory;
};

static void *take_bytes(gltf_tree *tree, size_t size)
{
    if (size > tree->block_bytes / 16)
        return gltf_allocate(tree->pool, size, 1);
    if (size > tree->free_count || !tree->free_bytes) {
        /* Blocks start small, so that a small file does not pay for a huge page. */
        tree->block_bytes *= tree->block_bytes < MAX_BLOCK_BYTES ? 2 : 1;
        tree->free_bytes = gltf_allocate(tree->pool, tree->block_bytes, 1);
        tree->free_count = tree->block_bytes;
        if (!tree->free_bytes)
            return NULL;
    }
    tree->free_count -= size;
    tree->free_bytes += size;
    return tree->free_bytes - size;
}

void gltf_tree_set_key(gltf_tree *tree, const char *key)
{
    tree->key = key;
}

bool gltf_tree_add(gltf_tree *tree, gltf_json_type type, const char *text, size_t length)
{
    gltf_json value = {.key = tree->key, .type = type};
    if (type == GLTF_JSON_STRING) {
        value.string = text;
    } else if (type == GLTF_JSON_NUMBER || type == GLTF_JSON_BOOLEAN) {
        if (!parse_double(text, text + length, &value.number) || !isfinite(value.number))
            tree->problem = "A number is too large.";
    } else if (type != GLTF_JSON_NULL && ++tree->depth > MAX_DEPTH) {
        tree->problem = "Arrays and objects nest too deeply.";
    }
    tree->out_of_memory = !SCB_PUSH(&tree->stack, value);
    return !tree->problem && !tree->out_of_memory;
}

static int compare_members(const void *left, const void *right)
{
    const gltf_json *a = *(const gltf_json *const *)left, *b = *(const gltf_json *const *)right;
    int order = strcmp(a->key, b->key);
    return order ? order : (a > b) - (a < b);
}

bool gltf_tree_close(gltf_tree *tree, uint32_t item_count)
{
    tree->depth--;
    tree->stack.count -= item_count;
    gltf_json *parent = &tree->stack.items[tree->stack.count - 1];
    bool is_indexed = parent->type == GLTF_JSON_OBJECT && item_count > GLTF_JSON_MAX_UNINDEXED;
    gltf_json *items =
        take_bytes(tree, item_count * (sizeof *items + (is_indexed ? sizeof(void *) : 0)));
    tree->out_of_memory = !items;
    if (!items)
        return false;
    parent->items = memcpy(items, parent + 1, item_count * sizeof *items);
    parent->count = item_count;
    if (is_indexed) {
        const gltf_json **sorted = (const gltf_json **)(items + item_count);
        for (uint32_t i = 0; i < item_count; i++)
            sorted[i] = &items[i];
        qsort((void *)sorted, item_count, sizeof(void *), compare_members);
    }
    return true;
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

/* Embedded data may be most of a file, and the tokenizer would copy and visit each byte. So this
 * copies the text with GLTF_LIFTED_URI and a number for each long data URI that has no escapes.
 * It leaves `out` empty if there is none. */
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

static scb_status fail_at(gltf_reader *reader, const char *text, size_t offset, const char *problem)
{
    size_t line = 1, line_start = 0;
    for (size_t i = 0; i < offset; i++)
        if (text[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    return gltf_fail(reader, reader->root, "line %zu, column %zu: bad JSON: %s", line,
                     offset - line_start + 1, problem);
}

static scb_status build_tree(gltf_reader *reader, const char *text, size_t size, gltf_tree *tree)
{
    if (size > UINT32_MAX)
        return gltf_fail_as(reader, SCB_ERR_LIMIT, reader->root, "its JSON is larger than 4 GiB");
    /* The tree's strings lie in this copy. */
    char *copy = gltf_adopt(&reader->kept, scb_to_utf8(text, size));
    gltf_json *root = gltf_keep_zeroed(reader, 1, sizeof *root);
    if (!copy || !root)
        return scb_fail_memory(reader->err);
    reader->decoded_text = copy;
    if (strstr(copy, "\"extras\"") &&
        !(reader->plain_text = gltf_adopt(&reader->kept, strdup(copy))))
        return scb_fail_memory(reader->err);
    size_t offset = 0;
    const char *problem = gltf_tokenize(copy, tree, &offset);
    if (tree->out_of_memory)
        return scb_fail_memory(reader->err);
    if (problem)
        return fail_at(reader, text, offset < size ? offset : size,
                       tree->problem ? tree->problem : problem);
    *root = tree->stack.items[0];
    reader->root.json = root;
    return SCB_OK;
}

scb_status gltf_parse(gltf_reader *reader, const char *text, size_t size)
{
    byte_array shortened = {0};
    gltf_tree tree = {.pool = &reader->kept, .block_bytes = MAX_BLOCK_BYTES / 64};
    scb_status status = SCB_OK;
    if (!lift_data_uris(reader, text, text + size, &shortened))
        status = scb_fail_memory(reader->err);
    else if (shortened.count)
        status = build_tree(reader, shortened.items, shortened.count, &tree);
    else
        status = build_tree(reader, text, size, &tree);
    free(shortened.items);
    free(tree.stack.items);
    return status;
}

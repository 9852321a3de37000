/* OpenUSD's helper program: the layers that OpenUSD sees. */
#include "import/modules/helper/process.h"
#include "import/modules/usd/shim.h"

typedef struct layer {
    layer_file offered;
    const import_file *file;
} layer;

static SCB_ARRAY(layer *) layers;
static scb_dict layers_by_identifier;
static scb_dict layers_by_mention; /* From an anchor and a name, to 1 + a layer, or 0. */

/* Editors may add a byte order mark, or end lines with CR alone, which OpenUSD does not expect. */
static helper_part as_plain_text(helper_part bytes)
{
    const char *text = bytes.data;
    size_t size_bytes = bytes.size_bytes;
    if (size_bytes >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3, size_bytes -= 3;
    if (size_bytes == 0 || text[0] != '#' || memchr(text, '\n', size_bytes))
        return (helper_part){text, size_bytes};
    char *copy = helper_allocate(size_bytes, 1);
    for (size_t i = 0; i < size_bytes; i++)
        copy[i] = (char)(text[i] == '\r' ? '\n' : text[i]);
    return (helper_part){copy, size_bytes};
}

static uint32_t add_layer(const import_file *file)
{
    char *identifier = realpath(file->path, NULL);
    if (!identifier)
        identifier = file->path;
    uint32_t index = scb_dict_get_name(&layers_by_identifier, identifier);
    if (index != SCB_NONE)
        return index;
    bool is_package = file->size >= 2 && memcmp(file->data, "PK", 2) == 0;
    helper_part bytes = {file->data, file->size};
    if (scb_ends_with(file->path, ".mtlx"))
        bytes = translate_materialx(file->path, bytes);
    layer *added = helper_allocate(1, sizeof *added);
    *added =
        (layer){{identifier, file->path, is_package ? "usdz" : "usd", as_plain_text(bytes)}, file};
    index = (uint32_t)layers.count;
    helper_check(SCB_PUSH(&layers, added) &&
                 scb_dict_set_name(&layers_by_identifier, identifier, index));
    return index;
}

const layer_file *find_layer(const char *identifier)
{
    uint32_t index = scb_dict_get_name(&layers_by_identifier, identifier);
    return index == SCB_NONE ? NULL : &layers.items[index]->offered;
}

bool is_layer_name(const char *name)
{
    static const char *const endings[] = {".usd", ".usda", ".usdc", ".usdz", ".mtlx"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (scb_ends_with(name, endings[i]))
            return true;
    return false;
}

const layer_file *open_layer(const char *anchor, const char *name)
{
    uint32_t parent = scb_dict_get_name(&layers_by_identifier, anchor);
    if (parent == SCB_NONE || !is_layer_name(name))
        return NULL;
    size_t key_bytes = sizeof parent + strlen(name) + 1;
    char *key = helper_allocate(key_bytes, 1);
    memcpy(key, &parent, sizeof parent);
    memcpy(key + sizeof parent, name, key_bytes - sizeof parent);
    uint32_t found = scb_dict_get(&layers_by_mention, key, key_bytes);
    if (found == SCB_NONE) {
        const import_file *file = helper_open(layers.items[parent]->file, name);
        found = file ? 1 + add_layer(file) : 0;
        helper_check(scb_dict_set(&layers_by_mention, key, key_bytes, found));
    }
    free(key);
    return found ? &layers.items[found - 1]->offered : NULL;
}

void helper_describe(const import_file *input)
{
    uint32_t root = add_layer(input);
    if (input->size == 0)
        helper_emit_text(HELPER_FAILURE, "the file is empty");
    else if (confine_openusd(input->path))
        describe_stage(layers.items[root]->offered.identifier);
    else
        helper_emit_text(HELPER_FAILURE, "this installation of it accepts no asset resolver");
}

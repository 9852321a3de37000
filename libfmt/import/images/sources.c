/* Finds the files that requests name, and reads their headers. Under --no-textures an image only
 * gives its mean, so one that cannot be read is not worth a warning. */
#include "import/images/state.h"

#include <stdio.h>

void sources_warn(image_set *set, source *image, const char *reason)
{
    const char *input = set->context->input_path;
    if (!image->warned && !set->context->options.no_textures)
        import_warn(set->context, NULL, "%s%simage %s is left out: %s", input ? input : "",
                    input ? ": " : "", image->name, reason);
    image->warned = true;
}

/* Takes `file`, which is zeroed if the bytes are borrowed. */
static scb_status add_source(image_set *set, const image_source *given, import_file *file,
                             uint32_t *out)
{
    source image = {.file = *file,
                    .bytes = given->bytes ? given->bytes : (const void *)file->data,
                    .size_bytes = given->bytes ? given->size_bytes : file->size};
    key contents = make_key(BY_CONTENTS, image.bytes, image.size_bytes, 0);
    if (recall(set, contents, out)) {
        import_close(file);
        return SCB_OK;
    }
    image.name = scb_to_utf8(given->path, given->path ? strlen(given->path) : 0);
    scb_error fault;
    scb_status status = picture_decode(image.bytes, image.size_bytes, true,
                                       shrinking_of(set, false), &image.header, &fault);
    bool readable = status == SCB_OK;
    if (!image.name || status == SCB_ERR_MEMORY || !SCB_PUSH(&set->sources, image)) {
        free(image.name);
        import_close(file);
        return import_fail_memory(set->context);
    }
    if (!readable)
        sources_warn(set, &image, fault.message);
    *out = readable ? (uint32_t)set->sources.count : 0;
    return remember(set, contents, *out);
}

/* SCB_ERR_IO if the file is not there. */
static scb_status open_source(image_set *set, const import_file *parent, const image_source *given,
                              uint32_t *out)
{
    import_file file = {0};
    if (!given->bytes)
        SCB_TRY(import_open_named(set->context, parent, given->path, IMPORT_IMAGE, &file));
    return add_source(set, given, &file, out);
}

static scb_status add_tile_set(image_set *set, const char *name, const uint32_t tiles[UDIM_COUNT],
                               uint32_t *out)
{
    source all = {0};
    bool is_float = false;
    for (size_t i = 0; i < UDIM_COUNT; i++) {
        const source *tile = source_at(set, tiles[i]);
        if (tile && picture_texel_count(&tile->header) > picture_texel_count(&all.header))
            all.header = tile->header;
        is_float |= tile && tile->header.is_float;
    }
    all.header.is_float = is_float;
    key contents = make_key(BY_TILES, tiles, UDIM_COUNT * sizeof *tiles, 0);
    if (all.header.width == 0 || recall(set, contents, out))
        return SCB_OK;
    all.name = scb_to_utf8(name, name ? strlen(name) : 0);
    all.tiles = scb_allocate(UDIM_COUNT, sizeof *tiles);
    if (!all.name || !all.tiles || !SCB_PUSH(&set->sources, all)) {
        free(all.name);
        free(all.tiles);
        return import_fail_memory(set->context);
    }
    memcpy(all.tiles, tiles, UDIM_COUNT * sizeof *tiles);
    *out = (uint32_t)set->sources.count;
    return remember(set, contents, *out);
}

static bool name_tile(const char *pattern, uint32_t tile, import_path *out)
{
    static const char *const tokens[] = {"<UVTILE>", "<UDIM>", "%(UDIM)d"};
    for (size_t i = 0; i < sizeof tokens / sizeof *tokens; i++) {
        const char *token = strcasestr(pattern, tokens[i]);
        if (!token || strlen(pattern) >= sizeof out->text - sizeof "u10_v10")
            continue;
        char number[32];
        if (i == 0)
            snprintf(number, sizeof number, "u%u_v%u", tile % UDIM_COLUMNS + 1,
                     tile / UDIM_COLUMNS + 1);
        else
            snprintf(number, sizeof number, "%u", FIRST_UDIM + tile);
        snprintf(out->text, sizeof out->text, "%.*s%s%s", (int)(token - pattern), pattern, number,
                 token + strlen(tokens[i]));
        return true;
    }
    return false;
}

/* Most tiles are absent, and are nothing that the scene misses. */
static scb_status open_tiles(image_set *set, const import_file *parent, const char *pattern,
                             uint32_t *out)
{
    import_options *options = &set->context->options;
    scb_path_fn *file_missing = options->file_missing;
    options->file_missing = NULL;
    uint32_t tiles[UDIM_COUNT] = {0};
    scb_status status = SCB_OK;
    bool is_found = false;
    /* Downwards, so that the message that remains is about tile 1001. */
    for (uint32_t tile = UDIM_COUNT; status != SCB_ERR_MEMORY && tile-- > 0;) {
        import_path name;
        name_tile(pattern, tile, &name);
        status = open_source(set, parent, &(image_source){.path = name.text}, &tiles[tile]);
        is_found |= status == SCB_OK;
    }
    options->file_missing = file_missing;
    return is_found && status != SCB_ERR_MEMORY ? add_tile_set(set, pattern, tiles, out) : status;
}

static scb_status find_named(image_set *set, const image_source *given, uint32_t *out)
{
    if (!given->bytes && !given->path)
        return SCB_OK;
    const char *from = given->from ? given->from : set->context->input_path;
    import_file parent = {.path = (char *)(from ? from : "")};
    key place = given->bytes ? make_key(BY_ADDRESS, (const void *)&given->bytes,
                                        sizeof given->bytes, given->size_bytes)
                             : make_key(BY_PATH, given->path, strlen(given->path),
                                        XXH3_64bits(parent.path, strlen(parent.path)));
    if (recall(set, place, out))
        return SCB_OK;
    import_path first_tile;
    scb_status status = !given->bytes && name_tile(given->path, 0, &first_tile)
                            ? open_tiles(set, &parent, given->path, out)
                            : open_source(set, &parent, given, out);
    if (status == SCB_ERR_MEMORY)
        return status;
    if (status != SCB_OK && !set->context->options.no_textures)
        import_warn(set->context, NULL, "%s; the image is left out", set->context->err->message);
    return remember(set, place, *out);
}

scb_status sources_find(image_set *set, const image_source *given, uint32_t *out)
{
    *out = 0;
    if (given->tile_count == 0)
        return find_named(set, given, out);
    uint32_t tiles[UDIM_COUNT] = {0};
    for (const image_source *tile = given->tiles; tile < given->tiles + given->tile_count; tile++) {
        uint32_t number = 0;
        SCB_TRY(find_named(set, tile, &number));
        if (number && tile->udim - FIRST_UDIM < UDIM_COUNT && !source_at(set, number)->tiles)
            tiles[tile->udim - FIRST_UDIM] = number;
        else if (number)
            sources_warn(set, source_at(set, number), "it is not one of tiles 1001 to 1100");
    }
    return add_tile_set(set, given->path, tiles, out);
}

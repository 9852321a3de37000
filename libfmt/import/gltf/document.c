/* The glTF reader's entry: the GLB container, the JSON and the extensions that it asks for. */
#include "import/gltf/gltf.h"

#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MAX_NAMED_EXTENSIONS 16U

/* With those of io/gltf_material.h. */
static const char *const known_extensions[] = {"CESIUM_RTC",
                                               "EXT_mesh_gpu_instancing",
                                               "EXT_meshopt_compression",
                                               "EXT_texture_webp",
                                               "KHR_draco_mesh_compression",
                                               "KHR_lights_punctual",
                                               "KHR_materials_pbrSpecularGlossiness",
                                               "KHR_materials_unlit",
                                               GLTF_VARIANTS,
                                               "KHR_mesh_quantization",
                                               "KHR_meshopt_compression",
                                               "KHR_node_visibility",
                                               "KHR_texture_basisu",
                                               "KHR_texture_transform",
                                               "MSFT_texture_dds"};

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static scb_status split_glb(gltf_reader *reader, gltf_bytes file, gltf_bytes *text)
{
    gltf_item whole = {0};
    if (file.size < 20)
        return gltf_fail(reader, whole, "truncated: a GLB's header has 20 bytes");
    if (word_at(file.data + 4) != 2)
        return gltf_fail_as(reader, SCB_ERR_UNSUPPORTED, whole,
                            "GLB version %u is not supported, only 2", word_at(file.data + 4));
    size_t end = word_at(file.data + 8);
    if (end > file.size)
        return gltf_fail(reader, whole, "truncated: the header says %zu bytes, the file has %zu",
                         end, file.size);
    for (size_t at = 12; at + 8 <= end;) {
        gltf_bytes chunk = {file.data + at + 8, word_at(file.data + at)};
        uint32_t type = word_at(file.data + at + 4);
        if (chunk.size > end - at - 8)
            return gltf_fail(reader, whole, "truncated: the chunk at byte %zu overruns the file",
                             at);
        if (type == GLB_CHUNK_JSON && !text->data)
            *text = chunk;
        if (type == GLB_CHUNK_BIN && !reader->binary_chunk.data)
            reader->binary_chunk = chunk;
        at += 8 + chunk.size;
    }
    return text->data ? SCB_OK : gltf_fail(reader, whole, "the GLB has no JSON chunk");
}

static scb_status parse(gltf_reader *reader)
{
    gltf_bytes file = {(const uint8_t *)reader->file->data, reader->file->size};
    gltf_bytes text = {0};
    if (file.size < 4 || word_at(file.data) != GLB_MAGIC)
        text = file;
    else
        SCB_TRY(split_glb(reader, file, &text));
    if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
        text = (gltf_bytes){text.data + 3, text.size - 3};
    /* Some writers pad the chunk with zeros, where the specification says spaces. */
    while (text.size > 0 && text.data[text.size - 1] == 0)
        text.size--;
    if (text.size == 0)
        return gltf_fail(reader, reader->root, "the file is empty");

    return gltf_parse(reader, (const char *)text.data, text.size);
}

/* Any 2.x can be read as 2.0, unless the file says that it cannot. */
static scb_status check_least_version(gltf_reader *reader)
{
    const gltf_json *value = gltf_get(gltf_child(reader->root, "asset"), "minVersion");
    double least = gltf_is(value, GLTF_JSON_NUMBER) ? value->number : 0;
    if (gltf_is(value, GLTF_JSON_STRING))
        parse_double(value->string, value->string + strlen(value->string), &least);
    if (least <= 2)
        return SCB_OK;
    return gltf_fail_as(reader, SCB_ERR_UNSUPPORTED, reader->root,
                        "its minVersion asks for a reader of glTF %g; only 2.0 is supported",
                        least);
}

static scb_status check_version(gltf_reader *reader)
{
    const gltf_json *value = gltf_get(gltf_child(reader->root, "asset"), "version");
    if (!value)
        return gltf_fail(reader, reader->root, "not glTF 2.0: there is no asset.version");
    if (value->type == GLTF_JSON_NUMBER && value->number == 2)
        return SCB_OK;
    const char *version = value->type == GLTF_JSON_STRING ? value->string : "1";
    if (version[0] != '2' || (version[1] && version[1] != '.'))
        return gltf_fail_as(reader, SCB_ERR_UNSUPPORTED, reader->root,
                            "glTF version %s is not supported, only 2", version);
    return SCB_OK;
}

static bool is_known(const char *extension)
{
    for (size_t i = 0; i < COUNT_OF(known_extensions); i++)
        if (strcmp(extension, known_extensions[i]) == 0)
            return true;
    for (size_t i = 0; i < GLTF_MATERIAL_FIELD_COUNT; i++)
        if (gltf_field_is_in_extension(&gltf_material_fields[i]) &&
            strcmp(extension, gltf_material_fields[i].object) == 0)
            return true;
    return false;
}

static const char *name_at(const gltf_reader *reader, const char *array, uint32_t index)
{
    const gltf_json *name = gltf_element(reader->root, array, index).json;
    return gltf_is(name, GLTF_JSON_STRING) ? name->string : "without a name";
}

static bool is_listed(const gltf_reader *reader, const char *array, const char *name)
{
    for (uint32_t i = 0; i < gltf_length(reader->root, array); i++)
        if (strcmp(name_at(reader, array, i), name) == 0)
            return true;
    return false;
}

/* Without such an extension the geometry is still right, so it is only reported. */
static bool is_about_looks(const char *name)
{
    return strstr(name, "_materials_") || strstr(name, "_lights_") || strstr(name, "_xmp") ||
           strcmp(name, "KHR_animation_pointer") == 0;
}

static scb_status check_required_extensions(gltf_reader *reader)
{
    for (uint32_t i = 0; i < gltf_length(reader->root, "extensionsRequired"); i++) {
        const char *name = name_at(reader, "extensionsRequired", i);
        bool is_image_format = strstr(name, "_texture_") != NULL;
        if (is_known(name) || (is_image_format && reader->context->options.no_textures))
            continue;
        if (!is_about_looks(name))
            return gltf_fail_as(reader, SCB_ERR_UNSUPPORTED, reader->root,
                                "required extension %s is not supported%s", name,
                                is_image_format ? "; --no-textures reads the rest" : "");
        if (i >= MAX_NAMED_EXTENSIONS || !is_listed(reader, "extensionsUsed", name))
            import_leave_out(reader->context, "required extension", 1);
    }
    reader->has_meshopt_fallback =
        !is_listed(reader, "extensionsRequired", "KHR_meshopt_compression") &&
        !is_listed(reader, "extensionsRequired", "EXT_meshopt_compression");
    return SCB_OK;
}

static void report_omissions(gltf_reader *reader)
{
    uint32_t named = 0;
    for (uint32_t i = 0; i < gltf_length(reader->root, "extensionsUsed"); i++) {
        const char *name = name_at(reader, "extensionsUsed", i);
        if (is_known(name))
            continue;
        char what[64];
        snprintf(what, sizeof what, "%.50s extension",
                 named++ < MAX_NAMED_EXTENSIONS ? name : "other");
        import_leave_out(reader->context, what, 1);
    }
}

static scb_status allocate_rows(gltf_reader *reader)
{
    reader->buffers =
        gltf_keep_zeroed(reader, gltf_count(reader, GLTF_BUFFERS), sizeof(gltf_bytes));
    reader->views = gltf_keep_zeroed(reader, gltf_count(reader, GLTF_VIEWS), sizeof(gltf_bytes));
    reader->accessors =
        gltf_keep_zeroed(reader, gltf_count(reader, GLTF_ACCESSORS), sizeof(gltf_accessor));
    reader->meshes = gltf_keep_zeroed(reader, gltf_count(reader, GLTF_MESHES), sizeof(gltf_mesh));
    reader->nodes = gltf_keep_zeroed(reader, gltf_count(reader, GLTF_NODES), sizeof(gltf_node));
    bool has_all =
        reader->buffers && reader->views && reader->accessors && reader->meshes && reader->nodes;
    return has_all ? SCB_OK : scb_fail_memory(reader->err);
}

static void free_reader(gltf_reader *reader)
{
    for (size_t i = 0; i < reader->files.count; i++)
        import_close(&reader->files.items[i]);
    free(reader->files.items);
    gltf_drain(&reader->kept);
    gltf_drain(&reader->scratch);
    free((void *)reader->kept.items);
    free((void *)reader->scratch.items);
    free(reader->lifted_uris.items);
    free(reader->twins.items);
    free(reader->mappings.items);
    free(reader->placings.items);
    free(reader->instances.items);
    scb_dict_free(&reader->seen);
}

static scb_status read_document(gltf_reader *reader)
{
    SCB_TRY(parse(reader));
    SCB_TRY(check_version(reader));
    SCB_TRY(check_least_version(reader));
    SCB_TRY(check_required_extensions(reader));
    SCB_TRY(gltf_verify(reader));
    SCB_TRY(allocate_rows(reader));
    SCB_TRY(gltf_decode_meshopt(reader));
    /* Planning counts all that the file expands to, so a hostile one is refused before the work. */
    SCB_TRY(gltf_plan_meshes(reader));
    SCB_TRY(gltf_plan_nodes(reader));
    SCB_TRY(gltf_plan_animations(reader));
    SCB_TRY(gltf_plan_poses(reader));
    SCB_TRY(gltf_decode_draco(reader));
    SCB_TRY(gltf_add_materials(reader));
    SCB_TRY(gltf_add_meshes(reader));
    SCB_TRY(gltf_add_round_meshes(reader));
    SCB_TRY(gltf_add_scenes(reader));
    SCB_TRY(gltf_add_animations(reader));
    SCB_TRY(gltf_finish_extras(reader));
    report_omissions(reader);
    return SCB_OK;
}

scb_status import_gltf(import_context *context, const import_file *file)
{
    gltf_reader reader = {
        .context = context, .file = file, .err = context->err, .input_bytes = file->size};
    scb_status status = read_document(&reader);
    free_reader(&reader);
    return status;
}

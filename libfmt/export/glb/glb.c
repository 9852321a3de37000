/* Gathers a GLB's JSON and binary chunk, and writes them. */
#include "export/glb/rig.h"

#include <stdio.h>

#define GLB_MAX_BYTES ((uint64_t)UINT32_MAX - 3)

static scb_status check_size(const glb_writer *glb, uint64_t size_bytes)
{
    if (size_bytes <= GLB_MAX_BYTES)
        return SCB_OK;
    return scb_fail(glb->job->err, SCB_ERR_LIMIT,
                    "the scene is past GLB's limit of 4 GiB; OBJ has room for more");
}

export_text *glb_begin(glb_writer *glb, glb_array array)
{
    json_open(&glb->texts[array], NULL, "{");
    return &glb->texts[array];
}

scb_status glb_end(glb_writer *glb, glb_array array, uint32_t *index)
{
    export_text *json = &glb->texts[array];
    text_put(json, "}");
    if (index)
        *index = glb->counts[array];
    glb->counts[array]++;
    SCB_TRY(text_check(json, glb->job->err));
    return check_size(glb, json->chars.count + glb->binary_bytes);
}

void glb_put_name(const glb_writer *glb, export_text *json, uint32_t name)
{
    const char *text = scb_get_name(glb->job->scene, name);
    if (text[0])
        json_put_string(json, "name", text);
}

void glb_open_extension(glb_writer *glb, export_text *json, const char *name)
{
    char quoted[64];
    size_t length = (size_t)snprintf(quoted, sizeof quoted, "\"%s\"", name);
    export_text *used = &glb->extensions;
    if (!used->chars.items || !memmem(used->chars.items, used->chars.count, quoted, length))
        json_open(used, NULL, quoted);
    json_open(json, name, "{");
}

bool glb_recall(const glb_writer *glb, glb_key key, uint32_t *index)
{
    *index = scb_dict_get(&glb->written, &key, sizeof key);
    return *index != SCB_NONE;
}

scb_status glb_remember(glb_writer *glb, glb_key key, uint32_t index)
{
    return scb_dict_set(&glb->written, &key, sizeof key, index) ? SCB_OK
                                                                : scb_fail_memory(glb->job->err);
}

void *glb_allocate(glb_writer *glb, size_t count, size_t size)
{
    void *block = calloc(count + 1, size);
    if (block && SCB_PUSH(&glb->owned, block))
        return block;
    free(block);
    return NULL;
}

/* Chunks and views start at multiples of four. */
static size_t padding_of(uint64_t size_bytes)
{
    return (4 - size_bytes % 4) % 4;
}

scb_status glb_add_view(glb_writer *glb, glb_view view, uint32_t *index)
{
    export_text *json = glb_begin(glb, GLB_VIEWS);
    json_put_integer(json, "buffer", 0);
    json_put_integer(json, "byteOffset", glb->binary_bytes);
    json_put_integer(json, "byteLength", view.size_bytes);
    if (view.target)
        json_put_integer(json, "target", view.target);
    if (view.stride_bytes)
        json_put_integer(json, "byteStride", view.stride_bytes);
    glb->binary_bytes += view.size_bytes + padding_of(view.size_bytes);
    SCB_TRY(glb_end(glb, GLB_VIEWS, index));
    return SCB_PUSH(&glb->views, view) ? SCB_OK : scb_fail_memory(glb->job->err);
}

export_text *glb_begin_accessor(glb_writer *glb, glb_accessor accessor)
{
    static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4", [15] = "MAT4"};
    export_text *json = glb_begin(glb, GLB_ACCESSORS);
    json_put_integer(json, "componentType", accessor.component_type);
    json_put_integer(json, "count", accessor.count);
    json_put_string(json, "type", types[accessor.components - 1]);
    json_put_integer(json, "bufferView", accessor.view);
    return json;
}

static void put_bounds(export_text *accessor, const float *values, size_t count, size_t width)
{
    float min[3] = {INFINITY, INFINITY, INFINITY};
    float max[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (const float *p = values; p < values + width * count; p += width) {
        for (size_t k = 0; k < width && k < 3; k++) {
            min[k] = p[k] < min[k] ? p[k] : min[k];
            max[k] = p[k] > max[k] ? p[k] : max[k];
        }
    }
    json_put_floats(accessor, "min", min, width);
    json_put_floats(accessor, "max", max, width);
}

scb_status glb_add_accessor(glb_writer *glb, glb_accessor accessor, const void *values,
                            uint32_t flags, uint32_t *index)
{
    if (!values)
        return scb_fail_memory(glb->job->err);
    size_t number_bytes = accessor.component_type == GLTF_FLOAT ? sizeof(float) : sizeof(uint16_t);
    glb_view view = {values, number_bytes * accessor.components * accessor.count,
                     .target = flags & GLB_OF_VERTICES ? GLTF_VERTEX_BUFFER : 0};
    SCB_TRY(glb_add_view(glb, view, &accessor.view));
    export_text *json = glb_begin_accessor(glb, accessor);
    if (flags & GLB_WITH_BOUNDS)
        put_bounds(json, values, accessor.count, accessor.components);
    return glb_end(glb, GLB_ACCESSORS, index);
}

void glb_move_array(export_text *json, const char *key, export_text *elements)
{
    if (elements->chars.count == 0)
        return;
    json_open(json, key, "[");
    text_append(json, elements->chars.items, elements->chars.count);
    text_put(json, "]");
    free(elements->chars.items);
    *elements = (export_text){0};
}

static void put_root_extensions(glb_writer *glb, export_text *json)
{
    if (!glb->counts[GLB_LIGHTS] && !glb->job->counts[SCB_TABLE_VARIANTS])
        return;
    json_open(json, "extensions", "{");
    if (glb->counts[GLB_LIGHTS]) {
        glb_open_extension(glb, json, "KHR_lights_punctual");
        glb_move_array(json, "lights", &glb->texts[GLB_LIGHTS]);
        text_put(json, "}");
    }
    glb_put_variants(glb, json);
    text_put(json, "}");
}

static scb_status make_document(glb_writer *glb, export_text *json)
{
    static const char *const keys[GLB_LIGHTS] = {
        "scenes", "nodes",   "meshes", "materials",  "textures",  "samplers",
        "images", "cameras", "skins",  "animations", "accessors", "bufferViews"};
    const export_job *job = glb->job;
    text_put(json, "{\"asset\":{\"version\":\"2.0\",\"generator\":\"sceneblob " SCB_VERSION "\"");
    glb_put_extras(glb, json, SCB_EXTRAS_OF_ASSET, 0, NULL);
    text_put(json, "}");
    glb_put_extras(glb, json, SCB_EXTRAS_OF_FILE, 0, NULL);
    json_put_integer(json, "scene",
                     job->only_scene == SCB_NONE ? scb_default_scene(job->scene) : 0);
    if (glb->binary_bytes) {
        json_open(json, "buffers", "[{");
        json_put_integer(json, "byteLength", glb->binary_bytes);
        text_put(json, "}]");
    }
    put_root_extensions(glb, json);
    SCB_TRY(text_check(&glb->extensions, job->err));
    glb_move_array(json, "extensionsUsed", &glb->extensions);
    /* Ignoring any other extension changes the look, but not the geometry. */
    if (glb->has_instancing)
        json_open(json, "extensionsRequired", "[\"" GLB_INSTANCING "\"]");
    for (int i = 0; i < GLB_LIGHTS; i++)
        glb_move_array(json, keys[i], &glb->texts[i]);
    text_put(json, "}");
    text_append(json, "   ", padding_of(json->chars.count));
    return text_check(json, job->err);
}

static scb_status write_chunks(const glb_writer *glb, const export_text *json, scb_output **output)
{
    scb_error *err = glb->job->err;
    uint32_t binary_head[] = {(uint32_t)glb->binary_bytes, GLB_CHUNK_BIN};
    uint32_t head[] = {GLB_MAGIC, 2, 0, (uint32_t)json->chars.count, GLB_CHUNK_JSON};
    uint64_t size_bytes = sizeof head + json->chars.count +
                          (glb->binary_bytes ? sizeof binary_head + glb->binary_bytes : 0);
    head[2] = (uint32_t)size_bytes;
    SCB_TRY(check_size(glb, size_bytes));
    SCB_TRY(scb_output_create(glb->job->path, output, err));
    SCB_TRY(scb_output_write(*output, head, sizeof head, err));
    SCB_TRY(scb_output_write(*output, json->chars.items, json->chars.count, err));
    if (glb->binary_bytes)
        SCB_TRY(scb_output_write(*output, binary_head, sizeof binary_head, err));
    for (size_t i = 0; i < glb->views.count; i++) {
        const glb_view *view = &glb->views.items[i];
        SCB_TRY(scb_output_write(*output, view->bytes, view->size_bytes, err));
        if (padding_of(view->size_bytes))
            SCB_TRY(scb_output_write(*output, "\0\0", padding_of(view->size_bytes), err));
    }
    return SCB_OK;
}

static scb_status write_glb(glb_writer *glb, export_text *document, scb_output **output)
{
    const export_job *job = glb->job;
    glb->tables = glb_allocate(glb, job->counts[SCB_TABLE_USER_TABLES], sizeof *glb->tables);
    if (!glb->tables)
        return scb_fail_memory(job->err);
    for (uint32_t i = 0; i < job->counts[SCB_TABLE_USER_TABLES]; i++)
        SCB_TRY(scb_get_user_table(job->scene, i, &glb->tables[i].view, job->err));
    SCB_TRY(glb_plan_materials(glb));
    SCB_TRY(glb_plan_rig(glb));
    /* Meshes come first and in order, so that they keep their numbers. */
    for (uint32_t i = 0; job->only_scene == SCB_NONE && i < job->counts[SCB_TABLE_MESHES]; i++)
        SCB_TRY(glb_add_mesh(glb, i, SCB_NONE, false, &(uint32_t){0}));
    SCB_TRY(glb_add_scenes(glb));
    SCB_TRY(glb_add_skins(glb));
    SCB_TRY(glb_add_clips(glb));
    SCB_TRY(glb_add_materials(glb));
    SCB_TRY(make_document(glb, document));
    glb_report_tables(glb);
    return write_chunks(glb, document, output);
}

scb_status export_glb(const export_job *job)
{
    glb_writer glb = {.job = job};
    export_text document = {0};
    scb_output *output = NULL;
    scb_status status = write_glb(&glb, &document, &output);
    glb_free_rig(&glb);
    for (int i = 0; i < GLB_ARRAY_COUNT; i++)
        free(glb.texts[i].chars.items);
    for (size_t i = 0; i < glb.owned.count; i++)
        free(glb.owned.items[i]);
    free((void *)glb.owned.items);
    free(glb.views.items);
    free(glb.children.items);
    free(glb.members.chars.items);
    free(glb.attributes.chars.items);
    free(glb.extensions.chars.items);
    free(document.chars.items);
    scb_dict_free(&glb.written);
    export_free_pngs(job, glb.pngs);
    return export_finish(job, output, status);
}

/* Gathers a GLB's JSON and binary chunk, and writes them. */
#include "export/glb/glb.h"

#include <math.h>
#include <string.h>

#define GLB_MAX_BYTES ((uint64_t)UINT32_MAX - 3)
#define DUMP_FLAGS (JSON_COMPACT | JSON_ENCODE_ANY)

static const char *const array_names[GLB_ARRAY_COUNT] = {
    "scenes",   "nodes",  "meshes",  "materials", "textures",
    "samplers", "images", "cameras", "accessors", "bufferViews"};

static bool check_size(glb_writer *glb, uint64_t size_bytes)
{
    return size_bytes <= GLB_MAX_BYTES ||
           export_fail(glb->job, SCB_ERR_LIMIT,
                       "the scene is past GLB's limit of 4 GiB; OBJ has room for more");
}

typedef struct text_target {
    export_job *job;
    glb_text *text;
} text_target;

/* Keeps its own failure, because jansson drops one that happens in a key. */
static int append_text(const char *bytes, size_t length, void *user)
{
    const text_target *target = user;
    glb_text *text = target->text;
    if (!export_need(target->job, SCB_RESERVE(text, length + 1)))
        return -1;
    memcpy(text->items + text->count, bytes, length);
    text->count += length;
    return 0;
}

void glb_append(glb_writer *glb, glb_array array, const char *text, size_t length)
{
    append_text(text, length, &(text_target){glb->job, &glb->texts[array]});
}

static void dump(glb_writer *glb, glb_text *text, json_t *value)
{
    text_target target = {glb->job, text};
    export_need(glb->job, json_dump_callback(value, append_text, &target, DUMP_FLAGS) == 0);
    json_decref(value);
}

void glb_append_json(glb_writer *glb, glb_array array, json_t *value)
{
    dump(glb, &glb->texts[array], value);
}

uint32_t glb_begin(glb_writer *glb, glb_array array)
{
    check_size(glb, glb->texts[array].count);
    glb_append(glb, array, ",", glb->counts[array] > 0);
    return glb->counts[array]++;
}

uint32_t glb_add(glb_writer *glb, glb_array array, json_t *element)
{
    uint32_t index = glb_begin(glb, array);
    glb_append_json(glb, array, element);
    return index;
}

void glb_set(glb_writer *glb, json_t *object, const char *key, json_t *value)
{
    export_need(glb->job, json_object_set_new(object, key, value) == 0);
}

void glb_set_name(glb_writer *glb, json_t *object, uint32_t name)
{
    const char *text = scb_get_name(glb->job->scene, name);
    if (!text[0])
        return;
    char *valid = scb_to_utf8(text, strlen(text));
    glb_set(glb, object, "name", json_string(valid));
    free(valid);
}

void glb_extend(glb_writer *glb, json_t *object, const char *extension, json_t *value)
{
    if (!json_object_get(object, "extensions"))
        glb_set(glb, object, "extensions", json_object());
    glb_set(glb, json_object_get(object, "extensions"), extension, value);
    /* Ignoring any other changes the look, but not the geometry. */
    glb_set(glb, glb->extensions, extension,
            json_boolean(strcmp(extension, "EXT_mesh_gpu_instancing") == 0));
}

json_t *glb_floats(const float *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        if (json_array_append_new(array, json_real(isfinite(values[i]) ? values[i] : 0)) != 0) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

glb_key glb_make_key(char kind, uint32_t first, uint32_t second, uint32_t third)
{
    glb_key key;
    snprintf(key.text, sizeof key.text, "%c%x %x %x", kind, first, second, third);
    return key;
}

uint32_t glb_recall(const glb_writer *glb, glb_key key)
{
    json_t *value = json_object_get(glb->memo, key.text);
    return value ? (uint32_t)json_integer_value(value) : SCB_NONE;
}

uint32_t glb_remember(glb_writer *glb, glb_key key, uint32_t index)
{
    glb_set(glb, glb->memo, key.text, json_integer(index));
    return index;
}

void *glb_allocate(glb_writer *glb, size_t count, size_t size)
{
    void *block = export_ok(glb->job) ? calloc(count + 1, size) : NULL;
    if (block && SCB_PUSH(&glb->owned, block))
        return block;
    free(block);
    export_need(glb->job, false);
    return NULL;
}

static size_t padding_of(uint64_t size_bytes)
{
    return (size_t)(-size_bytes & 3);
}

uint32_t glb_add_view(glb_writer *glb, const void *bytes, size_t size_bytes, uint32_t target,
                      uint32_t stride_bytes)
{
    json_t *view = json_pack("{si sI sI}", "buffer", 0, "byteOffset", (json_int_t)glb->binary_bytes,
                             "byteLength", (json_int_t)size_bytes);
    if (target)
        glb_set(glb, view, "target", json_integer(target));
    if (stride_bytes)
        glb_set(glb, view, "byteStride", json_integer(stride_bytes));
    export_need(glb->job, SCB_PUSH(&glb->pieces, (glb_piece){bytes, size_bytes}));
    glb->binary_bytes += size_bytes + padding_of(size_bytes);
    check_size(glb, glb->binary_bytes);
    return glb_add(glb, GLB_VIEWS, view);
}

json_t *glb_accessor(glb_writer *glb, uint32_t view, uint32_t component_type, uint32_t components,
                     uint32_t count)
{
    static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4"};
    json_t *accessor = json_pack("{si sI ss}", "componentType", (int)component_type, "count",
                                 (json_int_t)count, "type", types[components - 1]);
    if (view != SCB_NONE)
        glb_set(glb, accessor, "bufferView", json_integer(view));
    return accessor;
}

static void list_extensions(glb_writer *glb, json_t *root, const char *key, bool required_only)
{
    const char *name;
    json_t *is_required;
    json_object_foreach(glb->extensions, name, is_required)
    {
        if (required_only && !json_is_true(is_required))
            continue;
        if (!json_object_get(root, key))
            glb_set(glb, root, key, json_array());
        export_need(glb->job,
                    json_array_append_new(json_object_get(root, key), json_string(name)) == 0);
    }
}

/* All of the JSON but the large arrays and the closing brace. */
static void make_head(glb_writer *glb, glb_text *head)
{
    json_t *root = json_pack("{s{ss ss+} sI}", "asset", "version", "2.0", "generator", "sceneblob ",
                             scb_version(), "scene", (json_int_t)glb->default_scene);
    if (glb->binary_bytes)
        glb_set(glb, root, "buffers",
                json_pack("[{sI}]", "byteLength", (json_int_t)glb->binary_bytes));
    if (json_array_size(glb->lights))
        glb_extend(glb, root, "KHR_lights_punctual", json_pack("{sO}", "lights", glb->lights));
    list_extensions(glb, root, "extensionsUsed", false);
    list_extensions(glb, root, "extensionsRequired", true);
    dump(glb, head, root);
    head->count -= head->count > 0;
}

typedef struct sink {
    export_job *job;
    scb_output *output; /* NULL: only count. */
    uint64_t size_bytes;
} sink;

static void put(sink *out, const void *bytes, size_t size_bytes)
{
    out->size_bytes += size_bytes;
    if (out->output && size_bytes && export_ok(out->job))
        export_check(out->job, scb_output_write(out->output, bytes, size_bytes, out->job->err));
}

static void put_json(const glb_writer *glb, const glb_text *head, sink *out)
{
    put(out, head->items, head->count);
    for (int i = 0; i < GLB_ARRAY_COUNT; i++) {
        if (glb->counts[i] == 0)
            continue;
        char opening[32];
        put(out, opening, (size_t)snprintf(opening, sizeof opening, ",\"%s\":[", array_names[i]));
        put(out, glb->texts[i].items, glb->texts[i].count);
        put(out, "]", 1);
    }
    put(out, "}", 1);
    put(out, "   ", padding_of(out->size_bytes));
}

static void write_file(glb_writer *glb, const glb_text *head)
{
    export_job *job = glb->job;
    sink json = {.job = job};
    sink out = {.job = job};
    put_json(glb, head, &json);
    uint64_t size_bytes = 20 + json.size_bytes + (glb->binary_bytes ? 8 + glb->binary_bytes : 0);
    if (!check_size(glb, size_bytes) ||
        !export_check(job, scb_output_create(job->path, &out.output, job->err)))
        return;
    put(&out,
        (uint32_t[]){GLB_MAGIC, 2, (uint32_t)size_bytes, (uint32_t)json.size_bytes, GLB_CHUNK_JSON},
        20);
    put_json(glb, head, &out);
    put(&out, (uint32_t[]){(uint32_t)glb->binary_bytes, GLB_CHUNK_BIN}, glb->binary_bytes ? 8 : 0);
    for (size_t i = 0; i < glb->pieces.count; i++) {
        put(&out, glb->pieces.items[i].bytes, glb->pieces.items[i].size_bytes);
        put(&out, "\0\0", padding_of(out.size_bytes));
    }
    if (export_ok(job))
        export_check(job, scb_output_commit(out.output, job->err));
    else
        scb_output_discard(out.output);
}

static void free_writer(glb_writer *glb)
{
    for (int i = 0; i < GLB_ARRAY_COUNT; i++)
        free(glb->texts[i].items);
    for (size_t i = 0; i < glb->owned.count; i++)
        free(glb->owned.items[i]);
    free((void *)glb->owned.items);
    free(glb->pieces.items);
    export_free_images(glb->job, glb->images);
    json_decref(glb->lights);
    json_decref(glb->extensions);
    json_decref(glb->memo);
}

void export_glb(export_job *job)
{
    glb_writer glb = {
        .job = job, .lights = json_array(), .extensions = json_object(), .memo = json_object()};
    glb_text head = {0};
    glb.table_states = glb_allocate(&glb, job->counts[SCB_TABLE_USER_TABLES], 1);
    glb.run_lengths = glb_allocate(&glb, job->counts[SCB_TABLE_INSTANCES], sizeof(uint32_t));
    /* Meshes come first and in order, so that they keep their numbers. */
    for (uint32_t i = 0; job->only_scene == SCB_NONE && i < job->counts[SCB_TABLE_MESHES]; i++)
        glb_mesh(&glb, i, SCB_NONE);
    glb_add_scenes(&glb);
    glb_add_materials(&glb);
    make_head(&glb, &head);
    if (export_ok(job))
        write_file(&glb, &head);
    if (export_ok(job))
        glb_report_tables(&glb);
    free(head.items);
    free_writer(&glb);
}

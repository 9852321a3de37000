/* Chooses the reader for a file. */
#include "import/context.h"

#include <sceneblob/format.h>

#include <stdio.h>
#include <string.h>

typedef struct format {
    const char *extension;
    const char *magic; /* For files with another name; may be NULL. */
    import_reader *read;
} format;

/* The builder has copied the scene's instances, in order, from `first` on. */
static scb_status mark_movable(import_context *context, const scb_scene *scene, uint32_t first)
{
    uint64_t count = 0;
    const scb_instance *instances = scb_get_table(scene, SCB_TABLE_INSTANCES, &count);
    for (uint32_t i = 0; i < count && context->options.movable_count > 0; i++)
        if (context_is_movable(context, scb_get_name(scene, instances[i].name)))
            SCB_TRY(scb_builder_set_movable(context->builder, first + i, context->err));
    return SCB_OK;
}

static scb_status import_sblob(import_context *context, const import_file *file)
{
    /* The builder keeps the scene open, so it cannot borrow the file's bytes. */
    scb_open_options options = {.flags = file->buffer ? SCB_OPEN_COPY : 0,
                                .thread_count = context->options.thread_count};
    scb_scene *scene = NULL;
    SCB_TRY(file->buffer ? scb_open_memory(file->data, file->size, &options, &scene, context->err)
                         : scb_open(file->path, &options, &scene, context->err));
    uint64_t count = 0;
    const scb_scene_record *records = scb_get_table(scene, SCB_TABLE_SCENES, &count);
    uint32_t first_instance = scb_builder_count(context->builder, SCB_TABLE_INSTANCES);
    scb_status status = SCB_OK;
    for (uint32_t i = 0; i < count && status == SCB_OK; i++) {
        uint32_t list = 0;
        status = scb_builder_add_open_scene(context->builder, scene, i, &list, context->err);
        if (status == SCB_OK)
            status = import_add_scene(context, scb_get_name(scene, records[i].name), list,
                                      i == scb_default_scene(scene));
    }
    if (status == SCB_OK)
        status = mark_movable(context, scene, first_instance);
    scb_close(scene);
    return status;
}

static const format formats[] = {{".sblob", SCB_MAGIC, import_sblob}, {".obj", NULL, import_obj},
                                 {".ply", "ply", import_ply},         {".stl", "solid", import_stl},
                                 {".glb", "glTF", import_gltf},       {".gltf", NULL, import_gltf},
                                 {".pbrt", NULL, import_pbrt}};

static const format *format_by_name(const char *path)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        char gzipped[16];
        snprintf(gzipped, sizeof gzipped, "%s.gz", formats[i].extension);
        if (scb_ends_with(path, formats[i].extension) || scb_ends_with(path, gzipped))
            return &formats[i];
    }
    return NULL;
}

bool import_is_source_name(const char *path)
{
    const format *named = format_by_name(path);
    return named && named->read != import_sblob;
}

static import_reader *choose_reader(const import_file *file)
{
    const format *named = format_by_name(file->path);
    if (named)
        return named->read;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const char *magic = formats[i].magic;
        if (magic && file->size >= strlen(magic) && memcmp(file->data, magic, strlen(magic)) == 0)
            return formats[i].read;
    }
    return import_assimp;
}

scb_status import_read_file(import_context *context, const import_file *file)
{
    context_reset(context);
    context->input_path = file->path;
    scb_status status = choose_reader(file)(context, file);
    context->input_path = NULL;
    if (status == SCB_OK)
        context_report(context, file);
    return status;
}

scb_status import_read(import_context *context, const char *path)
{
    import_file file;
    SCB_TRY(import_open(context, path, &file));
    scb_status status = import_read_file(context, &file);
    import_close(&file);
    return status;
}

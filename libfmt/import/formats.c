/* Chooses the reader for a file. */
#include "import/context.h"

#include <sceneblob/format.h>
#include <sceneblob/import.h>

#include <stdio.h>
#include <string.h>

/* A row has the extension, the first bytes by which a file with another name is recognised (or
 * NULL), and the reader. assimp gets all other files. */
#define FORMATS(ROW)                                                                               \
    ROW("sblob", SCB_MAGIC, import_sblob)                                                          \
    ROW("obj", NULL, import_obj)                                                                   \
    ROW("ply", "ply", import_ply)                                                                  \
    ROW("stl", "solid", import_stl)                                                                \
    ROW("off", "OFF", import_off)                                                                  \
    ROW("xyz", NULL, import_xyz)                                                                   \
    ROW("pts", NULL, import_xyz)                                                                   \
    ROW("dxf", "AutoCAD Binary DXF", import_dxf)                                                   \
    ROW("fbx", "Kaydara FBX Binary", import_fbx)                                                   \
    ROW("glb", "glTF", import_gltf)                                                                \
    ROW("gltf", NULL, import_gltf)                                                                 \
    ROW("usd", NULL, import_usd)                                                                   \
    ROW("usda", "#usda", import_usd)                                                               \
    ROW("usdc", "PXR-USDC", import_usd)                                                            \
    ROW("usdz", NULL, import_usd)                                                                  \
    ROW("3mf", NULL, import_3mf)                                                                   \
    ROW("pbrt", NULL, import_pbrt)

#define DECLARE_READER(extension, magic, reader) import_reader reader;
FORMATS(DECLARE_READER)
import_reader import_assimp;

typedef struct format {
    const char *extension;
    const char *magic;
    import_reader *read;
} format;

#define FORMAT(extension, magic, reader) {extension, magic, reader},
static const format formats[] = {FORMATS(FORMAT)};

static const format *format_by_name(const char *path)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        char plain[16], gzipped[16];
        snprintf(plain, sizeof plain, ".%s", formats[i].extension);
        snprintf(gzipped, sizeof gzipped, ".%s.gz", formats[i].extension);
        if (scb_ends_with(path, plain) || scb_ends_with(path, gzipped))
            return &formats[i];
    }
    return NULL;
}

const char *scb_import_format(const char *path)
{
    const format *named = path ? format_by_name(path) : NULL;
    return named ? named->extension : NULL;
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

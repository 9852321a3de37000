/* assimp's helper program: the files that assimp sees, and the records that come of them. */
#include "import/modules/assimp/describe.h"

#include <ctype.h>

static const import_file *scene_file;
static char *input_name; /* What assimp calls the input: without its folder and ".gz". */

void emit(const assimp_record *record)
{
    helper_record wrapped = {.kind = HELPER_FIRST_OWN_KIND};
    memcpy(wrapped.parts, record->parts, sizeof record->parts);
    wrapped.parts[ASSIMP_PART_COUNT] = (helper_part){record, sizeof *record};
    helper_emit(&wrapped);
}

/* assimp's glTF reader would copy any file that a scene names as a buffer. */
static bool is_gltf(const import_file *file)
{
    size_t i = 0;
    while (i < file->size && (isspace((unsigned char)file->data[i]) || file->data[i] & 0x80))
        i++;
    return (i < file->size && file->data[i] == '{') ||
           (file->size >= 4 && memcmp(file->data, "glTF", 4) == 0);
}

bool open_bytes(const char *name, helper_part *out)
{
    while (strncmp(name, "./", 2) == 0)
        name += 2;
    const import_file *file =
        strcmp(name, input_name) == 0 ? scene_file : helper_open(scene_file, name);
    if (!file)
        return false;
    if (is_gltf(file)) {
        scb_error err;
        scb_fail(&err, SCB_ERR_INVALID,
                 "%s: JSON and glTF are read only from a .gltf or .glb input", file->path);
        helper_emit_text(HELPER_WARNING, err.message);
        return false;
    }
    *out = (helper_part){file->data, file->size};
    return true;
}

void helper_describe(const import_file *input)
{
    const char *name = basename(input->path);
    scene_file = input;
    input_name = strndup(name, strlen(name) - (scb_ends_with(name, ".gz") ? 3 : 0));
    if (!input_name)
        helper_exit(HELPER_OUT_OF_MEMORY);
    describe_scene(input_name);
}

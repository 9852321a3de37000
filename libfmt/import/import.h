/* What a reader of a scene format gets, and what it gives back. A reader adds meshes, materials
 * and lists to the builder and names its root lists; only import.c adds scenes. Calls that take
 * a context are for the thread that called the reader. */
#ifndef SCB_IMPORT_IMPORT_H
#define SCB_IMPORT_IMPORT_H

#include "base/affine.h"
#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "import/folders.h"
#include "import/polygon.h"
#include "import/text/numbers.h"

#include <sceneblob/import.h>
#include <sceneblob/sceneblob.h>

#define IMPORT_PRINTF(format_index)                                                                \
    __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct import_options {
    uint32_t thread_count; /* At least 1. */
    uint32_t max_texture_size;
    float point_radius; /* These two are 0 unless the user gave them. See round.h. */
    float line_radius;
    bool no_textures;
    /* Read positions in text as float64, however short. Otherwise one tile might round a border
     * vertex that its neighbour keeps. */
    bool keeps_digits;
    const char *const *movable; /* Globs; see import_add_list. */
    bool *movable_matched;      /* For each glob, set once a name matches it. */
    uint32_t movable_count;
    const char *const *allowed_folders;
    uint32_t allowed_folder_count;
    scb_warning_fn *warning;
    void *user;
    scb_path_fn *file_read;
    scb_path_fn *file_missing;
    void *file_read_user;
} import_options;

typedef struct import_scene {
    char *name;
    uint32_t list;
    scb_units units;
} import_scene;

typedef struct import_omission {
    char what[64];
    uint64_t count;
} import_omission;

/* Zero it and set the first three fields. Readers use only those. */
typedef struct import_context {
    scb_builder *builder;
    import_options options;
    scb_error *err; /* Never NULL. */

    SCB_ARRAY(import_scene) scenes; /* Of the latest input. */
    uint32_t default_scene;
    scb_units units; /* Of the scenes to come. */
    SCB_ARRAY(import_omission) omissions;
    const char *input_path;
    uint64_t warning_count;
    scb_error first_warning; /* Of all inputs, as the failure that it is if strict. */
    folder_cache folders;
    scb_dict
        stand_ins; /* From a file that was found by a name's last parts, to that name's hash. */
} import_context;

/* A whole file in memory, gunzipped, and in UTF-8 if it was UTF-16. No zero follows the bytes. */
typedef struct import_file {
    const char *data;
    size_t size;
    char *path;
    char *stem; /* UTF-8: the name without folder, ".gz" and extension. */
    scb_mapped_file mapping;
    char *buffer;
} import_file;

/* Reads one input in any format, and replaces the context's scenes with that input's. */
scb_status import_read(import_context *context, const char *path);
/* The same for a file that is open. */
scb_status import_read_file(import_context *context, const import_file *file);
/* Frees what the context holds, but not the builder. */
void import_context_free(import_context *context);

/* A reader has a folder, and a row in formats.c. If it succeeds, it has named at least one scene.
 */
typedef scb_status import_reader(import_context *context, const import_file *file);

/* Results */

static inline void import_set_transform(const scb_affine *map, scb_instance_input *instance)
{
    memcpy(instance->transform, map->rows, sizeof instance->transform);
    instance->flags |= SCB_INPUT_TRANSFORM;
}

/* scb_builder_add_list, after marking the instances whose names match `movable`. */
scb_status import_add_list(import_context *context, const char *name, scb_instance_input *instances,
                           uint32_t count, uint32_t *out_list);
/* Records the length unit and up axis (an SCB_AXIS_*) that the file states, for the scenes that are
 * named afterwards. Either may be 0, and a value that makes no sense counts as that. The reader
 * leaves the coordinates as they are. */
void import_set_units(import_context *context, double metres_per_unit, uint32_t up_axis);
/* Names a root list; `name` may be NULL. Without a default, the first scene is the default. */
scb_status import_add_scene(import_context *context, const char *name, uint32_t list,
                            bool is_default);

/* Messages */

/* Each fills context->err and returns its status: SCB_ERR_INVALID unless one is passed. The
 * message starts with "PATH: ", or with "PATH: line N: " for the line that holds `at`. */
#define import_fail(context, ...) import_fail_as(context, SCB_ERR_INVALID, __VA_ARGS__)
scb_status import_fail_at(import_context *context, const import_file *file, const char *at,
                          const char *format, ...) IMPORT_PRINTF(4);
scb_status import_fail_as(import_context *context, scb_status status, const import_file *file,
                          const char *format, ...) IMPORT_PRINTF(4);

static inline scb_status import_fail_memory(import_context *context)
{
    return scb_fail_memory(context->err);
}

/* `file` may be NULL. After the first few dozen, warnings are only counted. */
void import_warn(import_context *context, const import_file *file, const char *format, ...)
    IMPORT_PRINTF(3);
/* Tells of a choice that loses nothing, and so does not fail a strict import. */
void import_note(import_context *context, const import_file *file, const char *format, ...)
    IMPORT_PRINTF(3);
/* Adds to the input's one line "left out: 3 points, 1 animation". `what` is singular; it is
 * copied, and gains an "s" where needed. A count of 0 adds nothing. */
void import_leave_out(import_context *context, const char *what, uint64_t count);

/* Files */

typedef enum import_use {
    IMPORT_PARSED, /* Material libraries, includes, meshes. */
    IMPORT_IMAGE,  /* Also looked for beside the input. */
    /* glTF buffers. Any bytes will do and reach the output, so it must look like a buffer by its
     * name. It is never gunzipped. */
    IMPORT_RAW
} import_use;

/* Opens a file that `parent` names, relative to the parent's folder: a regular file that access.c
 * allows. A name that does not exist is tried in other spellings, and by its last parts alone.
 * SCB_ERR_IO means missing, unreadable or refused; to carry on without the file, pass
 * context->err->message to import_warn. On failure *out is zeroed. */
scb_status import_open_named(import_context *context, const import_file *parent, const char *name,
                             import_use use, import_file *out);
/* Opens a file that the user named. */
scb_status import_open(import_context *context, const char *path, import_file *out);
/* Harmless on a zeroed file. Any thread may call it. */
void import_close(import_file *file);

/* A PLY file's mesh, for formats that refer to one. It may borrow the file's bytes. UVs have
 * (0, 0) at the top left; the name and groups are for the caller to set. */
typedef struct ply_mesh {
    scb_mesh_input input;
    struct ply_storage *storage;
} ply_mesh;

/* Call ply_free_mesh afterwards, also after a failure. */
scb_status ply_load_mesh(import_context *context, const import_file *file, ply_mesh *out);
void ply_free_mesh(ply_mesh *mesh);

#endif

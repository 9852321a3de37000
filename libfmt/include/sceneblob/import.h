/* Reading glTF, USD, FBX, OBJ and the other input formats, as `sceneblob convert` does.
 * Any number of threads may import at once. Callbacks run on the calling thread, in the C locale.
 */
#ifndef SCB_IMPORT_H
#define SCB_IMPORT_H

#include <sceneblob/builder.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SCB_UP_AS_STATED = 0, SCB_UP_Y = 1, SCB_UP_Z = 2, SCB_UP_X = 3 };

/* Receives a path, which is valid during the call. */
typedef void scb_path_fn(void *user, const char *path);

/* NULL and {0} select the defaults. */
typedef struct scb_import_options {
    /* Quality, origin, textures, threads, warnings and progress. For the calls that take a
     * builder it must be zero, since the builder's own options apply. */
    scb_build_options build;
    double scale; /* 0.001 turns millimetres into metres. 0: the unit stays as stated. */
    uint32_t up;  /* The input's up axis, which is turned to +y. */
    uint32_t movable_count;
    const char *const *movable; /* Globs. Instances whose names match get SCB_INSTANCE_MOVABLE. */
    const char *const *allowed_folders; /* A scene may name any file below these. */
    uint32_t allowed_folder_count;
    uint32_t deformable_count;
    scb_path_fn *file_read;    /* Called for each file that is opened, perhaps more than once. */
    void *user;                /* For `file_read` and `file_missing`. */
    scb_path_fn *file_missing; /* Called with where a file that a scene names should have been. */
    /* Globs. A mesh gets SCB_MESH_DEFORMABLE if its name matches, or that of an instance of it. */
    const char *const *deformable;
    /* For points and lines that have no width of their own, in the input's units. 0: they are left
     * out beside triangles, and otherwise get a radius from their spacing. */
    float point_radius;
    float line_radius;
    const char *variant; /* The name of the files' material variant to use, or NULL. */
    uint64_t spare[12];
} scb_import_options;

/* Reads a file and builds its BVH. On failure *out is NULL. */
SCB_API scb_status scb_import(const char *path, const scb_import_options *options, scb_scene **out,
                              scb_error *err);

/* The same for one or more files. The default scenes of several become the instances of one scene,
 * in order, each named after its file. Their other scenes stay separate. */
SCB_API scb_status scb_import_files(const char *const *paths, uint32_t path_count,
                                    const scb_import_options *options, scb_scene **out,
                                    scb_error *err);

/* If one of the next two fails, the builder may keep part of a file. */

/* Adds all that scb_import_files would build, including the scenes. */
SCB_API scb_status scb_import_into(scb_builder *builder, const char *const *paths,
                                   uint32_t path_count, const scb_import_options *options,
                                   scb_error *err);

/* Adds a file's contents but no scene, and gives its default scene as a list for you to place. */
SCB_API scb_status scb_import_list(scb_builder *builder, const char *path,
                                   const scb_import_options *options, uint32_t *out_list,
                                   scb_error *err);

/* The format that a path's extension stands for, such as "obj" for "a.OBJ.gz", or NULL. A file
 * with another name is recognised by its contents, or goes to assimp. */
SCB_API const char *scb_import_format(const char *path);

#ifdef __cplusplus
}
#endif
#endif

/* Opening, reading and saving scenes. An open scene never changes, and threads may share it. */
#ifndef SCB_SCENE_H
#define SCB_SCENE_H

#include <sceneblob/appearance_records.h>
#include <sceneblob/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct scb_scene scb_scene;

enum {
    /* Skips checksums and structure. Only for files that you wrote and nobody else can. */
    SCB_OPEN_TRUSTED = 1,
    /* Reads the file into memory, even where it could safely be mapped. */
    SCB_OPEN_COPY = 2,
    /* Checks the small tables now and the bulk on first use, so that scb_cl_load reads, checks
     * and uploads in one pass. */
    SCB_OPEN_CHECK_ON_USE = 4,
    /* Maps the file even where the library cannot guard it against being rewritten, as with another
     * user's file. You promise that nobody writes to it while it is open. */
    SCB_OPEN_MAP = 8
};

/* NULL and {0} select the defaults. */
typedef struct scb_open_options {
    uint32_t flags;
    uint32_t thread_count; /* 0: one for each core. */
    /* Bounds what a file may inflate to, or expand to if its BVH must be rebuilt.
     * 0: 256 MiB and 64 times the file's size. */
    uint64_t max_heap_bytes;
} scb_open_options;

/* On failure *out is NULL. Paths are UTF-8. */
SCB_API scb_status scb_open(const char *path, const scb_open_options *options, scb_scene **out,
                            scb_error *err);
/* Borrows the bytes, which must stay unchanged until the scene is closed and unloaded. They are
 * used in place if aligned to 4096, and otherwise copied. */
SCB_API scb_status scb_open_memory(const void *bytes, size_t size_bytes,
                                   const scb_open_options *options, scb_scene **out,
                                   scb_error *err);
SCB_API void scb_close(scb_scene *scene);

enum { SCB_SAVE_COMPRESS = 1 };

typedef struct scb_save_options {
    uint32_t flags;
    uint32_t thread_count;
} scb_save_options;

/* The file appears whole or not at all, and programs that have the old one open keep it. */
SCB_API scb_status scb_save(const scb_scene *scene, const char *path,
                            const scb_save_options *options, scb_error *err);

/* Proves what opening does not: boxes enclose their triangles, and none is missing. A built
 * or trusted scene first gets the checks of opening too. */
SCB_API scb_status scb_validate(const scb_scene *scene, scb_error *err);

/* The layout of the file's BVH if this library does not know it, and so built another on opening:
 * scb_validate has then not looked at the stored one. Otherwise 0. */
SCB_API uint32_t scb_ignored_bvh_layout(const scb_scene *scene);

/* Finishes the checks that SCB_OPEN_CHECK_ON_USE put off; otherwise does nothing. */
SCB_API scb_status scb_check(const scb_scene *scene, scb_error *err);

/* The rows of an SCB_TABLE_*, valid until scb_close; `row_count` may be NULL. Gives NULL and 0
 * for an empty table, and for one that fails a put-off check (scb_check says why). */
SCB_API const void *scb_get_table(const scb_scene *scene, uint32_t table, uint64_t *row_count);

/* Row of the scenes table. A file always has at least one scene. */
SCB_API uint32_t scb_default_scene(const scb_scene *scene);

/* A scene's length unit and up axis. What its source did not state is 0. */
SCB_API void scb_get_units(const scb_scene *scene, uint32_t scene_index, scb_units *out);

/* The text behind a record's `name`. */
SCB_API const char *scb_get_name(const scb_scene *scene, uint32_t name);

/* What a path of instances adds up to. */
typedef struct scb_placement_info {
    uint32_t mesh;
    uint32_t instance; /* The innermost. */
    uint32_t mask;
    uint32_t user_id;
    uint32_t material; /* Override, or SCB_NONE. */
    uint32_t depth;    /* Instances on the path. */
    /* From the mesh's stored positions to the source's coordinates, origins included. */
    double to_world[3][4];
} scb_placement_info;

/* Resolves a hit's placement. `path`, unless NULL, receives up to `path_capacity` instances,
 * outermost first. */
SCB_API scb_status scb_get_placement(const scb_scene *scene, uint32_t scene_index,
                                     uint32_t placement, scb_placement_info *out, uint32_t *path,
                                     uint32_t path_capacity, scb_error *err);

/* The placed triangle that a hit names. */
typedef struct scb_hit_info {
    scb_placement_info placement;
    uint32_t triangle;
    uint32_t face;     /* The polygon of the source from which the triangle was cut. */
    uint32_t material; /* The override, else the mesh's own, else SCB_NONE. */
    /* Counted from the mesh's first. A sphere has (i, i, i), and a segment (i, i + 1, i). */
    uint32_t vertices[3];
    double corners[3][3]; /* In the source's coordinates. */
} scb_hit_info;

/* A miss is an error. Only the hit's `triangle` and `placement` are read. */
SCB_API scb_status scb_resolve_hit(const scb_scene *scene, uint32_t scene_index, const scb_hit *hit,
                                   scb_hit_info *out, scb_error *err);

/* The first row from `first_row` on that has this name, or SCB_NONE, in a table of scenes, lists,
 * instances, meshes, materials, images, cameras, lights or user tables. Names may repeat. */
SCB_API uint32_t scb_find_by_name(const scb_scene *scene, uint32_t table, const char *name,
                                  uint32_t first_row);

#ifdef __cplusplus
}
#endif
#endif

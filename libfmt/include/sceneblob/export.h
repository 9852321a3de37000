/* Writing a scene as GLB or OBJ. Part of libsceneblob-io. */
#ifndef SCB_EXPORT_H
#define SCB_EXPORT_H

#include <sceneblob/scene.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    /* Write only `scene_index`. Otherwise a GLB has all scenes, and an OBJ the default one. */
    SCB_EXPORT_SCENE_INDEX = 1,
    /* After any warning, fail with SCB_ERR_INVALID and write nothing. */
    SCB_EXPORT_STRICT = 256
};

/* NULL and {0} select the defaults. */
typedef struct scb_export_options {
    uint32_t flags;
    uint32_t scene_index;
    uint32_t thread_count; /* 0: one for each core. */
    uint32_t reserved;
    scb_warning_fn *warning; /* Hears what the format cannot hold, on the calling thread. */
    void *user;
    uint64_t spare[16];
} scb_export_options;

/* The extension of `path` chooses the format. The file appears whole or not at all; an OBJ's
 * materials and images go into files beside it. Threads may export at once. */
SCB_API scb_status scb_export(const scb_scene *scene, const char *path,
                              const scb_export_options *options, scb_error *err);

/* 1 if scb_export knows the extension of `path`, else 0. */
SCB_API int scb_can_export(const char *path);

#ifdef __cplusplus
}
#endif
#endif

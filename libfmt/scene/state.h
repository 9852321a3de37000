/* The inside of an open scene. */
#ifndef SCB_SCENE_STATE_H
#define SCB_SCENE_STATE_H

#include "container/container.h"
#include "scene/image.h"
#include "verify/structure/check.h"

#include <pthread.h>
#include <stdatomic.h>

/* A chunk is ready once the place where the host reads it holds its bytes, verified unless the
 * container is trusted. */
struct scb_scene {
    atomic_uint references;
    uint32_t thread_count;
    scb_container container;
    uint32_t ignored_bvh_layout;

    scb_tables tables;
    /* A mapped file can change after it was verified, so the tables that are not bulk, on which
     * the other checks rely, are read into this block. */
    void *small_tables;
    scb_check_index index;

    atomic_bool is_ready; /* All of it. */
    atomic_bool is_section_ready[SCB_MAX_SECTIONS];
    atomic_bool *is_chunk_ready; /* NULL if all were from the start. */
    pthread_mutex_t preparing;
};

/* scene.c. NULL if memory runs out; scb_close frees the scene at any later step. */
scb_scene *scb_create_scene(uint32_t thread_count);

/* prepare.c. Makes the tables that are not bulk ready, and verifies their structure. */
scb_status scb_prepare_small_tables(scb_scene *scene, scb_error *err);
/* Makes one table ready, or with SCB_NONE every section. */
scb_status scb_prepare(const scb_scene *scene, uint32_t table, scb_error *err);

/* assemble.c. A copy of a scene whose BVH has another layout, with a BVH built anew. */
scb_status scb_rebuild_bvh(const scb_scene *old, uint64_t max_heap_bytes, scb_scene **out,
                           scb_error *err);

#endif

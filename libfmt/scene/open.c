#include "base/error.h"
#include "base/file.h"
#include "container/residuals.h"
#include "scene/state.h"

enum { KNOWN_FLAGS = SCB_OPEN_TRUSTED | SCB_OPEN_COPY | SCB_OPEN_CHECK_ON_USE | SCB_OPEN_MAP };

/* The scene's source is set. *out is a reference to this scene, or to its rebuilt copy. */
static scb_status read_scene(scb_scene *scene, const scb_open_options *options, scb_scene **out,
                             scb_error *err)
{
    scb_container *container = &scene->container;
    uint64_t max_heap_bytes = options->max_heap_bytes
                                  ? options->max_heap_bytes
                                  : scb_default_max_heap_bytes(container->source_bytes);
    bool must_copy = options->flags & SCB_OPEN_COPY;
    container->is_trusted = options->flags & SCB_OPEN_TRUSTED;
    container->may_map_unguarded = options->flags & SCB_OPEN_MAP;
    SCB_TRY(scb_read_head(container, must_copy, max_heap_bytes, err));
    scene->tables = scb_image_tables(container);
    if (container->is_in_place && container->is_trusted)
        atomic_store(&scene->is_ready, true);
    else
        SCB_TRY(scb_prepare_small_tables(scene, err));

    /* Version 1.0 rounded what it baked into the BVH, however far from the origin that lay. */
    bool must_rebuild = container->header->bvh_layout != SCB_BVH_LAYOUT ||
                        (scb_bvh_is_rounded(&scene->tables) && scb_reaches_far(&scene->tables));
    if (must_copy || must_rebuild || !(options->flags & SCB_OPEN_CHECK_ON_USE))
        SCB_TRY(scb_prepare(scene, SCB_NONE, err));
    if (must_rebuild)
        return scb_rebuild_bvh(scene, max_heap_bytes, out, err);
    *out = scb_retain(scene);
    return SCB_OK;
}

/* The source is the file at `path`, or if that is NULL the bytes. */
static scb_status open_scene(const char *path, const void *bytes, size_t size_bytes,
                             const scb_open_options *given, scb_scene **out, scb_error *err)
{
    scb_open_options options = given ? *given : (scb_open_options){0};
    if (options.flags & ~(uint32_t)KNOWN_FLAGS)
        return scb_fail(err, SCB_ERR_ARGUMENT, "unknown open flags 0x%x", options.flags);
    if (options.flags & SCB_OPEN_MAP && (options.flags & SCB_OPEN_COPY || !path))
        return scb_fail(err, SCB_ERR_ARGUMENT, "SCB_OPEN_MAP needs a file, and no SCB_OPEN_COPY");
    scb_scene *scene = scb_create_scene(options.thread_count);
    if (!scene)
        return scb_fail_memory(err);
    scene->container.borrowed = bytes;
    scene->container.source_bytes = size_bytes;
    scb_status status = path ? scb_open_source(&scene->container, path, err) : SCB_OK;
    if (status == SCB_OK)
        status = read_scene(scene, &options, out, err);
    scb_close(scene);
    return scb_blame_file(path, status, err);
}

scb_status scb_open(const char *path, const scb_open_options *options, scb_scene **out,
                    scb_error *err)
{
    *out = NULL;
    if (!path)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the path to open is NULL");
    return open_scene(path, NULL, 0, options, out, err);
}

scb_status scb_open_memory(const void *bytes, size_t size_bytes, const scb_open_options *options,
                           scb_scene **out, scb_error *err)
{
    *out = NULL;
    if (!bytes && size_bytes)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the bytes to open are NULL");
    return open_scene(NULL, bytes, size_bytes, options, out, err);
}

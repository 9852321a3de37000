#include "base/error.h"
#include "base/file.h"
#include "scene/state.h"

scb_scene *scb_create_scene(uint32_t thread_count)
{
    scb_scene *scene = calloc(1, sizeof *scene);
    if (!scene)
        return NULL;
    atomic_init(&scene->references, 1);
    pthread_mutex_init(&scene->preparing, NULL);
    scene->thread_count = scb_os_thread_count(thread_count);
    return scene;
}

scb_scene *scb_retain(const scb_scene *scene)
{
    scb_scene *retained = (scb_scene *)scene;
    atomic_fetch_add(&retained->references, 1);
    return retained;
}

void scb_close(scb_scene *scene)
{
    if (!scene || atomic_fetch_sub(&scene->references, 1) != 1)
        return;
    scb_close_container(&scene->container);
    pthread_mutex_destroy(&scene->preparing);
    scb_free_check_index(&scene->index);
    free(scene->is_chunk_ready);
    free(scene->small_tables);
    free(scene);
}

scb_status scb_check(const scb_scene *scene, scb_error *err)
{
    return scb_blame_file(scene->container.path, scb_prepare(scene, SCB_NONE, err), err);
}

scb_status scb_save(const scb_scene *scene, const char *path, const scb_save_options *options,
                    scb_error *err)
{
    scb_save_options chosen = options ? *options : (scb_save_options){0};
    if (!scene || !path || chosen.flags & ~(uint32_t)SCB_SAVE_COMPRESS)
        return scb_fail(err, SCB_ERR_ARGUMENT, "saving needs a scene, a path and known flags");
    SCB_TRY(scb_check(scene, err));
    return scb_write_image(&scene->container, path, chosen.flags & SCB_SAVE_COMPRESS,
                           chosen.thread_count, err);
}

uint32_t scb_ignored_bvh_layout(const scb_scene *scene)
{
    return scene->ignored_bvh_layout;
}

const void *scb_get_table(const scb_scene *scene, uint32_t table, uint64_t *row_count)
{
    bool usable = table < SCB_TABLE_COUNT && scb_prepare(scene, table, NULL) == SCB_OK;
    if (row_count)
        *row_count = usable ? scene->tables.of[table].count : 0;
    return usable ? scene->tables.of[table].items : NULL;
}

uint32_t scb_default_scene(const scb_scene *scene)
{
    return scene->container.header->default_scene;
}

const char *scb_get_name(const scb_scene *scene, uint32_t name)
{
    return name < scene->tables.strings.count ? scene->tables.strings.items + name : "";
}

const void *scb_image_bytes(const scb_scene *scene)
{
    return scene->container.image;
}

uint64_t scb_image_size(const scb_scene *scene)
{
    return scene->container.header->image_bytes;
}

uint32_t scb_chunk_count(const scb_scene *scene)
{
    return scene->container.header->chunk_count;
}

scb_extent scb_chunk_extent(const scb_scene *scene, uint32_t chunk)
{
    scb_chunk found = scb_find_chunk(&scene->container, chunk);
    return (scb_extent){found.offset, found.size_bytes};
}

bool scb_awaits_inflation(const scb_scene *scene)
{
    return (scene->container.header->flags & SCB_FILE_COMPRESSED) && !atomic_load(&scene->is_ready);
}

uint64_t scb_table_address(const scb_scene *scene, uint32_t table)
{
    return scene->tables.address[table];
}

uint64_t scb_table_rows(const scb_scene *scene, uint32_t table)
{
    return scene->tables.of[table].count;
}

const scb_tables *scb_scene_tables(const scb_scene *scene)
{
    return &scene->tables;
}

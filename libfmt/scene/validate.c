#include "base/error.h"
#include "base/file.h"
#include "scene/state.h"
#include "verify/geometry/geometry.h"

scb_status scb_validate(const scb_scene *scene, scb_error *err)
{
    SCB_TRY(scb_check(scene, err));
    if (!scene->container.is_trusted)
        return scb_blame_file(scene->container.path,
                              scb_verify_geometry(&scene->tables, scene->thread_count, err), err);
    /* A built or trusted scene has yet to pass what opening checks. */
    scb_scene *checked;
    scb_open_options options = {.thread_count = scene->thread_count};
    scb_status status =
        scb_open_memory(scene->container.image, scb_image_size(scene), &options, &checked, err);
    if (status == SCB_OK)
        status = scb_verify_geometry(&checked->tables, scene->thread_count, err);
    scb_close(checked);
    return scb_blame_file(scene->container.path, status, err);
}

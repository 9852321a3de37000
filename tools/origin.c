#include "origin.h"

#include "base/error.h"
#include "cli.h"

#include <sceneblob/builder.h>

static void note(void *user, const char *message)
{
    (void)user;
    cli_note("%s", message);
}

scb_status origin_bring_near(scb_scene **scene, uint32_t index, scb_error *err)
{
    scb_build_options options = {.warning = note, .progress = cli_on_progress};
    scb_scene *near;
    SCB_TRY(scb_recentre(*scene, index, &options, &near, err));
    scb_close(*scene);
    *scene = near;
    return SCB_OK;
}

#include "origin.h"

#include "base/error.h"
#include "cli.h"

#include <sceneblob/builder.h>

#include <math.h>

/* As for the builder's own origins: rounding passes half a millimetre, if units are metres, or is
 * coarse beside the scene's size, and a nearer origin would cut it eightfold. */
#define COARSE_DISTANCE 0x1p-11
#define COARSE_FRACTION 0x1p-10
#define FAR_IN_EXTENTS 4
/* About a centimetre. */
#define WARNING_DISTANCE 0x1p-7

typedef struct spread {
    double centre[3];
    double extent;   /* The longest side of the bounds. */
    double reach;    /* The largest device coordinate. */
    double rounding; /* Of a float32 that large. */
} spread;

/* All zero for a scene that is empty or does not exist. */
static spread measure(const scb_scene *scene, uint32_t index)
{
    spread s = {0};
    uint64_t count = 0;
    const scb_scene_record *records = scb_get_table(scene, SCB_TABLE_SCENES, &count);
    if (index >= count || records[index].bounds_min[0] > records[index].bounds_max[0])
        return s;
    const scb_list *lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL);
    const double *origin = lists[records[index].list].origin;
    for (int axis = 0; axis < 3; axis++) {
        double low = records[index].bounds_min[axis], high = records[index].bounds_max[axis];
        s.centre[axis] = (low + high) / 2;
        s.extent = fmax(s.extent, high - low);
        s.reach = fmax(s.reach, fmax(fabs(low - origin[axis]), fabs(high - origin[axis])));
    }
    s.rounding = s.reach * 0x1p-24;
    return s;
}

static scb_status copy_scenes(scb_builder *builder, const scb_scene *scene, scb_error *err)
{
    uint64_t count = 0;
    const scb_scene_record *records = scb_get_table(scene, SCB_TABLE_SCENES, &count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t list = 0;
        SCB_TRY(scb_builder_add_open_scene(builder, scene, i, &list, err));
        SCB_TRY(scb_builder_add_scene(builder, scb_get_name(scene, records[i].name), list,
                                      i == scb_default_scene(scene) ? SCB_SCENE_DEFAULT : 0, NULL,
                                      err));
    }
    return SCB_OK;
}

scb_status origin_bring_near(scb_scene **scene, uint32_t index, scb_error *err)
{
    spread s = measure(*scene, index);
    if (!(s.extent > 0 && s.reach > FAR_IN_EXTENTS * s.extent &&
          s.rounding > fmin(COARSE_DISTANCE, s.extent * COARSE_FRACTION)))
        return SCB_OK;
    /* A round origin leaves the differences from float32 positions exact. */
    scb_build_options options = {.flags = SCB_BUILD_PIN_ORIGIN, .progress = cli_on_progress};
    double grid = ldexp(1, ilogb(s.extent) - 3);
    for (int axis = 0; axis < 3; axis++)
        options.origin[axis] = round(s.centre[axis] / grid) * grid + 0.0;
    cli_note("rebuilding the scene around a nearer origin, for precision; to save that time, "
             "convert with --origin %.17g,%.17g,%.17g",
             options.origin[0], options.origin[1], options.origin[2]);

    scb_builder *builder = NULL;
    scb_scene *moved = NULL;
    SCB_TRY(scb_builder_create(&options, &builder, err));
    scb_status status = copy_scenes(builder, *scene, err);
    if (status == SCB_OK)
        status = scb_builder_finish(builder, &moved, err);
    scb_builder_destroy(builder);
    SCB_TRY(status);
    scb_close(*scene);
    *scene = moved;
    return SCB_OK;
}

void origin_warn_of_spread(const scb_scene *scene)
{
    spread s = measure(scene, scb_default_scene(scene));
    if (s.rounding <= WARNING_DISTANCE || s.reach > FAR_IN_EXTENTS * s.extent)
        return;
    uint64_t count = 0;
    const scb_mesh *meshes = scb_get_table(scene, SCB_TABLE_MESHES, &count);
    for (uint64_t i = 0; i < count; i++)
        if (meshes[i].origin[0] != 0 || meshes[i].origin[1] != 0 || meshes[i].origin[2] != 0) {
            cli_warning("the scene's parts lie up to %.3g apart, so float32 rounds rays by up to "
                        "%.2g; is one of them in map coordinates and another not?",
                        s.extent, s.rounding);
            return;
        }
}

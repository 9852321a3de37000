/* The one policy for float64 origins, which meshes, lists and scenes get if they lie too far out
 * for float32. */
#include "builder/state.h"

#include "scene/image.h"

/* Units are unknown, so either of two signs will do: rounding is coarse beside the contents'
 * size, or it passes half a millimetre (if they are in metres) and an origin would cut it
 * eightfold. */
#define COARSE_FRACTION 0x1p-10
#define COARSE_DISTANCE 0x1p-11
#define FAR_IN_EXTENTS 4
/* About a centimetre. */
#define WARNING_DISTANCE 0x1p-7

/* A round number near `centre`. If float32 holds it, so does the translation that places it. */
static double round_centre(double centre, double extent)
{
    double grid = extent > 0 ? ldexp(1, ilogb(extent) - 3) : 0;
    double rounded = grid > 0 ? round(centre / grid) * grid : centre;
    double narrowed = scb_nearest_float(rounded);
    return (fabs(narrowed - rounded) <= 256 * extent ? narrowed : rounded) + 0.0;
}

static double longest_side(const scb_box *box)
{
    double extent = 0;
    for (int i = 0; i < 3; i++)
        extent = scb_greater(box->max[i] - box->min[i], extent);
    return extent;
}

bool scb_choose_origin(const scb_box *box, double error, double origin[3])
{
    double extent = longest_side(box), distance = scb_box_distance(box);
    origin[0] = origin[1] = origin[2] = 0;
    error = scb_lesser(error, distance * 0x1p-24);
    bool coarse = extent > 0 && error > extent * COARSE_FRACTION;
    bool far = error > COARSE_DISTANCE && distance > FAR_IN_EXTENTS * extent;
    if (!(coarse || far) || !isfinite((float)distance))
        return false;
    for (int i = 0; i < 3; i++)
        origin[i] = round_centre((box->min[i] + box->max[i]) / 2, extent);
    return true;
}

/* Adds `shift` to an instance's translation. */
static void translate(scb_builder *builder, uint32_t instance, const double shift[3])
{
    double *translation = builder->notes.translations.items[instance];
    for (int axis = 0; axis < 3; axis++) {
        translation[axis] += shift[axis];
        builder->tables.transforms.items[instance].rows[axis][3] = (float)translation[axis];
    }
}

/* Gives a list another origin, and moves its contents the other way. */
static void move_origin(scb_builder *builder, uint32_t id, const double origin[3])
{
    scb_list *list = &builder->tables.lists.items[id];
    double back[3];
    for (int axis = 0; axis < 3; axis++) {
        back[axis] = list->origin[axis] - origin[axis];
        list->origin[axis] = origin[axis];
    }
    if (scb_is_zero(back))
        return;
    for (uint32_t i = 0; i < list->instance_count; i++)
        translate(builder, list->first_instance + i, back);
    scb_shift_box(&builder->notes.lists.items[id].box, back, 1);
}

/* Keeps an instance's contents in place when its target, a scene's root, is about to be pinned. */
static void follow_pin(scb_builder *builder, uint32_t instance, const scb_list *target)
{
    scb_affine map = scb_widen_transform(&builder->tables.transforms.items[instance]);
    double shift[3];
    for (int axis = 0; axis < 3; axis++)
        shift[axis] = builder->options.origin[axis] - target->origin[axis];
    if (!scb_is_zero(shift))
        translate(builder, instance,
                  (const double[3]){scb_dot(map.rows[0], shift), scb_dot(map.rows[1], shift),
                                    scb_dot(map.rows[2], shift)});
}

static void pin_origins(scb_builder *builder)
{
    const scb_instance *instances = builder->tables.instances.items;
    for (uint32_t i = 0; i < SCB_COUNT_OF(builder, INSTANCES); i++)
        if (scb_places_list(&instances[i]) && scb_summary_of(builder, &instances[i])->is_root)
            follow_pin(builder, i, &builder->tables.lists.items[instances[i].target]);
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++)
        if (builder->notes.lists.items[id].is_root)
            move_origin(builder, id, builder->options.origin);
}

/* Rays are rounded to float32 even where the contents lose nothing by it. */
static bool choose_origin_for_rays(const scb_box *box, double origin[3])
{
    return longest_side(box) > 0 && scb_choose_origin(box, INFINITY, origin);
}

/* Whether the list's translations, taken from `origin`, would still fit float32 exactly. */
static bool moves_exactly(const scb_builder *builder, const scb_list *list, const double origin[3])
{
    for (uint32_t i = list->first_instance; i < list->first_instance + list->instance_count; i++)
        for (int axis = 0; axis < 3; axis++) {
            double moved = builder->notes.translations.items[i][axis] - origin[axis];
            if (moved != scb_nearest_float(moved))
                return false;
        }
    return true;
}

/* Meshes and lists took the origins that their own numbers needed as they were added. What is left
 * is a scene whose numbers fit float32 though it lies far out. It gets an origin if that costs the
 * file nothing; a root that another list places would cost that list's translation. */
void scb_set_scene_origins(scb_builder *builder)
{
    if (builder->options.flags & SCB_BUILD_PIN_ORIGIN) {
        pin_origins(builder);
        return;
    }
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++) {
        const scb_list *list = &builder->tables.lists.items[id];
        const scb_summary *summary = &builder->notes.lists.items[id];
        double origin[3];
        if (summary->is_root && !summary->is_placed && scb_is_zero(list->origin) &&
            choose_origin_for_rays(&summary->box, origin) && moves_exactly(builder, list, origin))
            move_origin(builder, id, origin);
    }
}

void scb_warn_of_spread(scb_builder *builder)
{
    uint32_t root = builder->tables.scenes.items[builder->default_scene].list;
    const scb_box *box = &builder->notes.lists.items[root].box;
    double extent = longest_side(box), distance = scb_box_distance(box);
    double rounding = distance * 0x1p-24;
    if (rounding <= WARNING_DISTANCE || distance > FAR_IN_EXTENTS * extent)
        return;
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, MESHES); id++)
        if (!scb_is_zero(builder->tables.meshes.items[id].origin)) {
            scb_builder_warn(
                builder,
                "the scene's parts lie up to %.3g apart, so float32 rounds rays by up to "
                "%.2g; is one of them in map coordinates and another not?",
                extent, rounding);
            return;
        }
}

static scb_status copy_scenes(scb_builder *builder, const scb_scene *scene, scb_error *err)
{
    const scb_tables *tables = scb_scene_tables(scene);
    for (uint32_t i = 0; i < tables->scenes.count; i++) {
        uint32_t list = 0;
        SCB_TRY(scb_builder_add_open_scene(builder, scene, i, &list, err));
        SCB_TRY(scb_builder_add_scene(builder, scb_get_name(scene, tables->scenes.items[i].name),
                                      list, i == scb_default_scene(scene) ? SCB_SCENE_DEFAULT : 0,
                                      NULL, err));
        scb_units units;
        scb_get_units(scene, i, &units);
        SCB_TRY(scb_builder_set_units(builder, i, units.metres_per_unit, units.up_axis, err));
    }
    return SCB_OK;
}

/* False if the scene's own origin is near enough. */
static bool find_nearer_origin(const scb_tables *tables, uint32_t scene_index, double origin[3])
{
    const scb_scene_record *record = &tables->scenes.items[scene_index];
    const double *old = tables->lists.items[record->list].origin;
    scb_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.min[axis] = record->bounds_min[axis] - old[axis];
        box.max[axis] = record->bounds_max[axis] - old[axis];
    }
    if (!choose_origin_for_rays(&box, origin))
        return false;
    for (int axis = 0; axis < 3; axis++)
        origin[axis] = round_centre((record->bounds_min[axis] + record->bounds_max[axis]) / 2,
                                    longest_side(&box));
    return true;
}

scb_status scb_recentre(const scb_scene *scene, uint32_t scene_index,
                        const scb_build_options *options, scb_scene **out, scb_error *err)
{
    if (!scene || !out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no scene, or no place for the result");
    *out = NULL;
    if (scene_index >= scb_scene_tables(scene)->scenes.count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "there is no scene %u", scene_index);
    scb_build_options pinned = options ? *options : (scb_build_options){0};
    SCB_TRY(SCB_CHECK_SPARE(&pinned, "scb_build_options", err));
    if (pinned.flags & SCB_BUILD_PIN_ORIGIN || !scb_is_zero(pinned.origin))
        return scb_fail(err, SCB_ERR_ARGUMENT, "scb_recentre chooses the origin itself");
    if (!find_nearer_origin(scb_scene_tables(scene), scene_index, pinned.origin)) {
        *out = scb_retain(scene);
        return SCB_OK;
    }
    pinned.flags |= SCB_BUILD_PIN_ORIGIN;
    scb_builder *builder;
    SCB_TRY(scb_builder_create(&pinned, &builder, err));
    builder->is_for_tracing = true;
    scb_builder_warn(
        builder,
        "rebuilding the scene around a nearer origin, for precision; to save that time, "
        "convert with --origin %.17g,%.17g,%.17g",
        pinned.origin[0], pinned.origin[1], pinned.origin[2]);
    scb_status status = copy_scenes(builder, scene, err);
    if (status == SCB_OK)
        status = scb_builder_finish(builder, out, err);
    scb_builder_destroy(builder);
    return status;
}

/* The one policy for float64 origins, which meshes, lists and scenes get if they lie too far out
 * for float32, and for keeping residuals. */
#include "builder/state.h"

/* Units are unknown, so either of two signs will do: rounding is coarse beside the contents'
 * size, or it passes half a millimetre (if they are in metres) and an origin would cut it
 * eightfold. */
#define COARSE_FRACTION 0x1p-10
#define COARSE_DISTANCE 0x1p-11
#define FAR_IN_EXTENTS 4

/* A round number near `centre`. If float32 holds it, so does the translation that places it. */
static double round_centre(double centre, double extent)
{
    double grid = extent > 0 ? ldexp(1, ilogb(extent) - 3) : 0;
    double rounded = grid > 0 ? round(centre / grid) * grid : centre;
    double narrowed = scb_nearest_float(rounded);
    return (fabs(narrowed - rounded) <= 256 * extent ? narrowed : scb_round_to_48_bits(rounded)) +
           0.0;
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
    for (int i = 0; i < 3; i++) {
        double centre = round_centre((box->min[i] + box->max[i]) / 2, extent);
        /* Only a subtraction that leaves every coordinate smaller is sure to be exact. */
        bool shrinks = centre > 0 ? 2 * box->min[i] >= centre : 2 * box->max[i] <= centre;
        origin[i] = shrinks || distance < SCB_FAR_DISTANCE ? centre : 0;
    }
    return true;
}

/* Adds `shift` to an instance's translation. */
static void translate(scb_builder *builder, uint32_t instance, const double shift[3])
{
    scb_affine map = scb_exact_transform(&builder->tables, instance);
    for (int axis = 0; axis < 3; axis++) {
        double moved = map.rows[axis][3] + shift[axis], rounded = scb_nearest_float(moved);
        builder->tables.transforms.items[instance].rows[axis][3] = (float)rounded;
        builder->tables.transform_residuals.items[instance].rows[axis][3] =
            scb_residual(moved, rounded);
    }
}

static scb_status make_room_to_translate(scb_builder *builder, scb_error *err)
{
    scb_tables *tables = &builder->tables;
    return scb_pad_residuals(tables, SCB_TABLE_TRANSFORM_RESIDUALS, tables->transforms.count)
               ? SCB_OK
               : scb_fail_memory(err);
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
    scb_affine map = scb_exact_transform(&builder->tables, instance);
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
            double moved = scb_exact_transform(&builder->tables, i).rows[axis][3] - origin[axis];
            if (moved != scb_nearest_float(moved))
                return false;
        }
    return true;
}

/* Meshes and lists took the origins that their own numbers needed as they were added. What is left
 * is a scene whose numbers fit float32 though it lies far out. It gets an origin if that costs the
 * file nothing; a root that another list places would cost that list's translation. */
scb_status scb_set_scene_origins(scb_builder *builder, scb_error *err)
{
    if (builder->options.flags & SCB_BUILD_PIN_ORIGIN) {
        SCB_TRY(make_room_to_translate(builder, err));
        pin_origins(builder);
        return SCB_OK;
    }
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++) {
        const scb_list *list = &builder->tables.lists.items[id];
        const scb_summary *summary = &builder->notes.lists.items[id];
        double origin[3];
        if (summary->is_root && !summary->is_placed && scb_is_zero(list->origin) &&
            choose_origin_for_rays(&summary->box, origin) && moves_exactly(builder, list, origin)) {
            SCB_TRY(make_room_to_translate(builder, err));
            move_origin(builder, id, origin);
        }
    }
    return SCB_OK;
}

static bool is_far(const scb_builder *builder)
{
    const double far_distance = scb_far_distance(&builder->tables);
    const double map_distance = far_distance / SCB_FAR_DISTANCE * SCB_MAP_DISTANCE;
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++) {
        const scb_summary *summary = &builder->notes.lists.items[id];
        if (summary->largest_translation >= map_distance ||
            (summary->is_root && scb_box_distance(&summary->box) >= far_distance))
            return true;
    }
    return scb_has_far_origins(&builder->tables);
}

static scb_status settle_table(scb_tables *tables, uint32_t table, size_t count, bool is_wanted,
                               scb_error *err)
{
    scb_rows *rows = &tables->of[table];
    const float *numbers = rows->items;
    size_t number_count = is_wanted ? rows->count * scb_table_stride(table) / sizeof *numbers : 0;
    for (size_t i = 0; i < number_count; i++)
        if (numbers[i] != 0)
            return scb_pad_residuals(tables, table, count) ? SCB_OK : scb_fail_memory(err);
    free(rows->items);
    *rows = (scb_rows){0};
    return SCB_OK;
}

scb_status scb_settle_residuals(scb_builder *builder, scb_error *err)
{
    scb_tables *tables = &builder->tables;
    bool far = is_far(builder);
    SCB_TRY(settle_table(tables, SCB_TABLE_POSITION_RESIDUALS, tables->positions.count, far, err));
    SCB_TRY(
        settle_table(tables, SCB_TABLE_TRANSFORM_RESIDUALS, tables->transforms.count, far, err));
    if (tables->position_residuals.count > 0)
        for (uint32_t id = 0; id < SCB_COUNT_OF(builder, MESHES); id++)
            builder->notes.meshes.items[id].box = builder->notes.meshes.items[id].exact_box;
    return SCB_OK;
}

/* Float64 origins, for contents that lie too far out for float32. */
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
    return (fabs(narrowed - rounded) <= 256 * extent ? narrowed : rounded) + 0.0;
}

bool scb_choose_origin(const scb_box *box, double error, double origin[3])
{
    double extent = 0, distance = scb_box_distance(box);
    for (int i = 0; i < 3; i++) {
        origin[i] = 0;
        extent = scb_greater(box->max[i] - box->min[i], extent);
    }
    error = scb_lesser(error, distance * 0x1p-24);
    bool coarse = extent > 0 && error > extent * COARSE_FRACTION;
    bool far = error > COARSE_DISTANCE && distance > FAR_IN_EXTENTS * extent;
    if (!(coarse || far) || !isfinite((float)distance))
        return false;
    for (int i = 0; i < 3; i++)
        origin[i] = round_centre((box->min[i] + box->max[i]) / 2, extent);
    return true;
}

/* Moves a list's origin by `shift` and its contents the other way. */
static void move_origin(scb_builder *builder, uint32_t id, const double shift[3])
{
    const scb_list *list = (scb_list *)SCB_ROWS_OF(builder, LISTS) + id;
    scb_transform *transforms = SCB_ROWS_OF(builder, TRANSFORMS);
    double(*translations)[3] = SCB_NOTES_OF(builder, TRANSLATIONS);
    for (uint32_t i = list->first_instance; i < list->first_instance + list->instance_count; i++)
        for (int axis = 0; axis < 3; axis++) {
            translations[i][axis] -= shift[axis];
            transforms[i].rows[axis][3] = (float)translations[i][axis];
        }
    scb_shift_box(&((scb_summary *)SCB_NOTES_OF(builder, LISTS))[id].box, shift, -1);
}

/* Keeps an instance's contents in place when its target's origin moves by `shift`. */
static void follow_origin(scb_builder *builder, uint32_t instance, const double shift[3])
{
    scb_transform *transform = (scb_transform *)SCB_ROWS_OF(builder, TRANSFORMS) + instance;
    double *translation = (double *)SCB_NOTES_OF(builder, TRANSLATIONS) + 3 * (size_t)instance;
    scb_affine map = scb_widen_transform(transform);
    for (int axis = 0; axis < 3; axis++) {
        translation[axis] += scb_dot(map.rows[axis], shift);
        transform->rows[axis][3] = (float)translation[axis];
    }
}

static bool shift_to_pin(const scb_builder *builder, uint32_t id, double shift[3])
{
    const scb_list *list = (scb_list *)SCB_ROWS_OF(builder, LISTS) + id;
    for (int axis = 0; axis < 3; axis++)
        shift[axis] = builder->options.origin[axis] - list->origin[axis];
    return ((scb_summary *)SCB_NOTES_OF(builder, LISTS))[id].is_root &&
           (shift[0] != 0 || shift[1] != 0 || shift[2] != 0);
}

void scb_pin_origins(scb_builder *builder)
{
    const scb_instance *instances = SCB_ROWS_OF(builder, INSTANCES);
    scb_list *lists = SCB_ROWS_OF(builder, LISTS);
    double shift[3];
    for (uint32_t i = 0; i < SCB_COUNT_OF(builder, INSTANCES); i++)
        if ((instances[i].flags & SCB_INSTANCE_OF_LIST) &&
            shift_to_pin(builder, instances[i].target, shift))
            follow_origin(builder, i, shift);
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++)
        if (shift_to_pin(builder, id, shift)) {
            move_origin(builder, id, shift);
            for (int axis = 0; axis < 3; axis++)
                lists[id].origin[axis] = builder->options.origin[axis];
        }
}

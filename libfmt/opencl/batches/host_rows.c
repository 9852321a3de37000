/* From the caller's rows to float32 rays and points, relative to the scene's origin. */
#include "base/affine.h"
#include "opencl/batches/host_batch.h"

static double read_number(const scb_cl_host_rays *input, uint64_t index)
{
    return input->type == SCB_FLOAT64 ? ((const double *)input->rays)[index]
                                      : ((const float *)input->rays)[index];
}

static void read_ray(const scb_cl_host_rays *input, uint64_t row, double out[8])
{
    bool has_interval = !(input->flags & SCB_CL_NO_INTERVAL);
    uint64_t width = has_interval ? 8 : 6;
    out[3] = 0;
    out[7] = INFINITY;
    for (uint64_t i = 0; i < width; i++)
        out[has_interval || i < 3 ? i : i + 1] = read_number(input, row * width + i);
}

typedef struct sphere {
    double centre[3];
    double radius;
} sphere;

static sphere bounding_sphere(const scb_cl_scene *gpu)
{
    const scb_scene_record *scene = &gpu->tables->scenes.items[gpu->directory.scene];
    sphere bounds;
    double half[3];
    for (int axis = 0; axis < 3; axis++) {
        half[axis] = (scene->bounds_max[axis] - scene->bounds_min[axis]) / 2;
        bounds.centre[axis] = scene->bounds_min[axis] + half[axis] - gpu->origin[axis];
    }
    bounds.radius = sqrt(scb_dot(half, half));
    return bounds;
}

/* Rounding a distant ray to float32 would move it sideways where it meets the scene. So it is
 * first advanced, in float64, to just before the scene; this returns how far. */
static double approach_scene(const scb_cl_scene *gpu, const sphere *bounds, double ray[8])
{
    double along = 0, length_squared = 0;
    bool is_exact = true;
    for (int axis = 0; axis < 3; axis++) {
        double origin = ray[axis], direction = ray[4 + axis];
        along += (bounds->centre[axis] - origin) * direction;
        length_squared += direction * direction;
        is_exact = is_exact && scb_nearest_float(origin) == origin &&
                   scb_nearest_float(direction) == direction;
    }
    double distance = (along - 2 * bounds->radius * sqrt(length_squared)) / length_squared;
    if (is_exact || !(distance > 0 && isfinite(distance)))
        return 0;
    for (int axis = 0; axis < 3; axis++)
        ray[axis] += distance * ray[4 + axis];
    ray[3] -= distance;
    ray[7] -= distance;
    /* Nothing lies on the part that was passed, unless instances have moved there. */
    if (ray[3] < 0 && !(gpu->features & SCB_FEATURE_MOTION))
        ray[3] = 0;
    return distance;
}

scb_status scb_cl_convert_rays(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const scb_cl_part *part = context;
    sphere bounds = bounding_sphere(part->gpu);
    for (uint64_t i = first; i < end; i++) {
        double ray[8];
        read_ray(part->input, part->first + i, ray);
        for (int axis = 0; axis < 3; axis++)
            ray[axis] -= part->gpu->origin[axis];
        part->advances[i] = approach_scene(part->gpu, &bounds, ray);
        ((scb_ray *)part->converted)[i] = (scb_ray){{(float)ray[0], (float)ray[1], (float)ray[2]},
                                                    (float)ray[3],
                                                    {(float)ray[4], (float)ray[5], (float)ray[6]},
                                                    (float)ray[7]};
    }
    return SCB_OK;
}

scb_status scb_cl_convert_points(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const scb_cl_part *part = context;
    uint64_t width = part->input->flags & SCB_CL_NO_INTERVAL ? 3 : 4;
    for (uint64_t i = first; i < end; i++) {
        scb_point *point = (scb_point *)part->converted + i;
        uint64_t start = (part->first + i) * width;
        for (uint32_t axis = 0; axis < 3; axis++)
            point->position[axis] =
                (float)(read_number(part->input, start + axis) - part->gpu->origin[axis]);
        point->max_distance = width == 4 ? (float)read_number(part->input, start + 3) : INFINITY;
    }
    return SCB_OK;
}

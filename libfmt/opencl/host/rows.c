#include "opencl/host/rows.h"

#include "base/affine.h"
#include "base/sizes.h"
#include "base/stream.h"
#include "opencl/batches/batch.h"

#include <string.h>

/* Each input is gathered in turn, over so few rows that they stay in the first-level cache. */
enum { BLOCK_ROWS = 256, RAY_WIDTH = 8, POINT_WIDTH = 4 };
enum { MIN_STREAMED_ROWS = 1 << 14 };

typedef enum need { UNUSED, OPTIONAL, REQUIRED } need;

typedef struct input_rule {
    const char *name;
    scb_cl_input *input;
    need need;
    size_t component_count; /* Of numbers. 0: a record of `record_bytes`. */
    size_t record_bytes;
} input_rule;

static scb_status complete_input(const input_rule *rule, uint64_t count, scb_error *err)
{
    scb_cl_input *input = rule->input;
    if (input->data && rule->need == UNUSED)
        return scb_fail(err, SCB_ERR_ARGUMENT, "this call takes no %s", rule->name);
    if (!input->data && rule->need == REQUIRED && count > 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the %s are NULL", rule->name);
    if (input->reserved)
        return scb_fail(err, SCB_ERR_ARGUMENT, "%s: reserved must be 0", rule->name);
    if (rule->component_count == 0 && (input->type || input->component_stride_bytes))
        return scb_fail(err, SCB_ERR_ARGUMENT, "%s have no type or component stride", rule->name);
    if (input->type != SCB_FLOAT32 && input->type != SCB_FLOAT64)
        return scb_fail(err, SCB_ERR_ARGUMENT, "%s must be SCB_FLOAT32 or SCB_FLOAT64", rule->name);
    size_t number_bytes = input->type == SCB_FLOAT64 ? sizeof(double) : sizeof(float);
    if (!input->component_stride_bytes)
        input->component_stride_bytes = (int64_t)number_bytes;
    if (!input->stride_bytes)
        input->stride_bytes = (int64_t)(rule->component_count * number_bytes + rule->record_bytes);
    input->row_count = input->row_count ? input->row_count : UINT64_MAX;
    input->repeat_count = input->repeat_count ? input->repeat_count : 1;
    if (input->row_count == 1)
        input->repeat_count = UINT64_MAX;
    return SCB_OK;
}

static scb_status complete_inputs(scb_cl_row_kind kind, scb_cl_arrays *arrays, scb_error *err)
{
    static const float zero = 0, infinity = INFINITY;
    bool of_rays = kind == SCB_CL_RAYS, of_hits = kind == SCB_CL_GIVEN_HITS;
    if (!arrays->tmin.data && of_rays)
        arrays->tmin = (scb_cl_input){.data = &zero, .row_count = 1};
    if (!arrays->tmax.data && !of_hits)
        arrays->tmax = (scb_cl_input){.data = &infinity, .row_count = 1};
    const input_rule rules[] = {
        {"origins", &arrays->origins, of_hits ? UNUSED : REQUIRED, 3, 0},
        {"directions", &arrays->directions, of_rays ? REQUIRED : UNUSED, 3, 0},
        {"tmin", &arrays->tmin, of_rays ? OPTIONAL : UNUSED, 1, 0},
        {"tmax", &arrays->tmax, of_hits ? UNUSED : OPTIONAL, 1, 0},
        {"masks", &arrays->masks, of_hits ? UNUSED : OPTIONAL, 0, sizeof(uint32_t)},
        {"hits", &arrays->hits, of_hits ? REQUIRED : UNUSED, 0, sizeof(scb_hit)}};
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        SCB_TRY(complete_input(&rules[i], arrays->count, err));
    return SCB_OK;
}

scb_status scb_cl_read_arrays(const scb_cl_scene *gpu, scb_cl_row_kind kind,
                              const scb_cl_arrays *given, scb_cl_rows *out, scb_error *err)
{
    SCB_TRY(SCB_CL_CHECK_GIVEN(given, "scb_cl_arrays", err));
    bool of_hits = kind == SCB_CL_GIVEN_HITS;
    SCB_TRY(scb_cl_check_flags(given->flags, of_hits ? 0 : SCB_CL_USE_MASK, given->mask, err));
    *out = (scb_cl_rows){.gpu = gpu, .kind = kind, .arrays = *given};
    out->needs_double =
        !of_hits && (given->origins.type == SCB_FLOAT64 || given->directions.type == SCB_FLOAT64 ||
                     !scb_is_zero(gpu->origin));
    /* Float32 rays have no residuals, but only the far kernels see those of moves. */
    out->is_far =
        !of_hits && gpu->is_far && (out->needs_double || kind == SCB_CL_POINTS || gpu->motion);
    out->needs_double |= out->is_far;
    out->is_streamed = !gpu->device.shares_host_memory && given->count >= MIN_STREAMED_ROWS;
    out->row_bytes =
        of_hits ? sizeof(scb_hit)
                : scb_cl_row_bytes(kind == SCB_CL_POINTS, out->is_far ? SCB_CL_FAR_ROWS : 0);
    return complete_inputs(kind, &out->arrays, err);
}

/* Consecutive queries whose rows are evenly spaced. */
typedef struct run {
    const char *from;
    int64_t stride_bytes;
    size_t count;
} run;

static run first_run(const scb_cl_input *input, uint64_t query, size_t count)
{
    uint64_t row = query / input->repeat_count % input->row_count;
    const char *from = (const char *)input->data + (int64_t)row * input->stride_bytes;
    if (input->repeat_count == 1)
        return (run){from, input->stride_bytes, scb_smaller(count, input->row_count - row)};
    return (run){from, 0, scb_smaller(count, input->repeat_count - query % input->repeat_count)};
}

/* The gathers are inlined so that their sizes are constants. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Also prefetches a later row, which need not exist, since the processor's own prefetcher stops at
 * each page. */
SPECIALISED const char *row_of(run rows, size_t i)
{
    const char *row = rows.from + (int64_t)i * rows.stride_bytes;
    uintptr_t later = (uintptr_t)row + (uintptr_t)rows.stride_bytes * (BLOCK_ROWS / 2);
    __builtin_prefetch((const void *)later); /* NOLINT(performance-no-int-to-ptr) */
    return row;
}

SPECIALISED void gather_records(const scb_cl_input *input, uint64_t first, size_t count,
                                size_t record_bytes, char *to, size_t to_stride_bytes)
{
    for (size_t done = 0; done < count;) {
        run next = first_run(input, first + done, count - done);
        for (size_t i = 0; i < next.count; i++, done++)
            memcpy(to + done * to_stride_bytes, row_of(next, i), record_bytes);
    }
}

SPECIALISED double read_number(const char *from, bool is_double)
{
    double wide;
    float narrow;
    if (is_double) {
        memcpy(&wide, from, sizeof wide);
        return wide;
    }
    memcpy(&narrow, from, sizeof narrow);
    return narrow;
}

/* Fills `component_count` columns of rows that are RAY_WIDTH numbers wide. */
SPECIALISED void gather_doubles(const scb_cl_input *input, uint64_t first, size_t count,
                                int component_count, double *to)
{
    bool is_double = input->type == SCB_FLOAT64;
    int64_t step = input->component_stride_bytes;
    for (size_t done = 0; done < count;) {
        run next = first_run(input, first + done, count - done);
        for (size_t i = 0; i < next.count; i++, done++) {
            const char *from = row_of(next, i);
#pragma GCC unroll 3
            for (int k = 0; k < component_count; k++)
                to[done * RAY_WIDTH + (size_t)k] = read_number(from + k * step, is_double);
        }
    }
}

/* The same for rows of `width` floats. */
SPECIALISED void gather_floats(const scb_cl_input *input, uint64_t first, size_t count,
                               int component_count, float *to, size_t width)
{
    bool is_double = input->type == SCB_FLOAT64;
    int64_t step = input->component_stride_bytes;
    if (!is_double && step == sizeof(float)) {
        gather_records(input, first, count, (size_t)component_count * sizeof(float), (char *)to,
                       width * sizeof(float));
        return;
    }
    for (size_t done = 0; done < count;) {
        run next = first_run(input, first + done, count - done);
        for (size_t i = 0; i < next.count; i++, done++) {
            const char *from = row_of(next, i);
#pragma GCC unroll 3
            for (int k = 0; k < component_count; k++)
                to[done * width + (size_t)k] = (float)read_number(from + k * step, is_double);
        }
    }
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

/* A ray that starts no farther from the centre, in radii, is rounded where it is. */
enum { NEAR_RADII = 2 };

static bool is_float32(const double vector[3])
{
    return scb_nearest_float(vector[0]) == vector[0] && scb_nearest_float(vector[1]) == vector[1] &&
           scb_nearest_float(vector[2]) == vector[2];
}

/* Rounding a distant ray to float32 would move it sideways where it meets the scene. So it is
 * first advanced, in float64, to just before the scene; this returns how far. */
static double approach_scene(const scb_cl_scene *gpu, const sphere *bounds, double ray[RAY_WIDTH])
{
    const double *direction = ray + 4, margin = NEAR_RADII * bounds->radius;
    const double to_centre[3] = {bounds->centre[0] - ray[0], bounds->centre[1] - ray[1],
                                 bounds->centre[2] - ray[2]};
    if (scb_dot(to_centre, to_centre) <= margin * margin)
        return 0;
    double length_squared = scb_dot(direction, direction);
    double distance =
        (scb_dot(to_centre, direction) - margin * sqrt(length_squared)) / length_squared;
    if (!(distance > 0 && isfinite(distance)) || (is_float32(ray) && is_float32(direction)))
        return 0;
    for (int axis = 0; axis < 3; axis++)
        ray[axis] += distance * direction[axis];
    ray[3] -= distance;
    ray[7] -= distance;
    /* Nothing lies on the part that was passed, unless instances have moved there. */
    if (ray[3] < 0 && !(gpu->features & SCB_FEATURE_MOTION))
        ray[3] = 0;
    return distance;
}

/* Takes a position to the device's coordinates, rounded as a far scene's vertices were. */
static void subtract_origin(const scb_cl_rows *rows, double position[3])
{
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        position[axis] = (rows->is_far ? scb_round_to_48_bits(position[axis]) : position[axis]) -
                         rows->gpu->origin[axis];
}

/* Rounds rows of `width` numbers, and follows each with the residual of its first three. */
static void pack_far_rows(double (*numbers)[RAY_WIDTH], size_t count, size_t width, float *to)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < width; k++)
            *to++ = (float)numbers[i][k];
        for (size_t k = 0; k < 3; k++)
            *to++ = scb_residual(numbers[i][k], scb_nearest_float(numbers[i][k]));
        *to++ = 0;
    }
}

static bool pack_double_rays(const scb_cl_rows *rows, uint64_t first, size_t count, float *to,
                             double *advances)
{
    const scb_cl_arrays *arrays = &rows->arrays;
    double rays[BLOCK_ROWS][RAY_WIDTH];
    gather_doubles(&arrays->origins, first, count, 3, rays[0]);
    gather_doubles(&arrays->tmin, first, count, 1, rays[0] + 3);
    gather_doubles(&arrays->directions, first, count, 3, rays[0] + 4);
    gather_doubles(&arrays->tmax, first, count, 1, rays[0] + 7);
    sphere bounds = bounding_sphere(rows->gpu);
    bool is_unbounded = rows->is_far && rows->gpu->motion; /* Instances may be anywhere. */
    bool has_advanced = false;
    for (size_t i = 0; i < count; i++) {
        subtract_origin(rows, rays[i]);
        advances[i] = is_unbounded ? 0 : approach_scene(rows->gpu, &bounds, rays[i]);
        has_advanced |= advances[i] != 0;
    }
    if (rows->is_far) {
        pack_far_rows(rays, count, RAY_WIDTH, to);
        return has_advanced;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < RAY_WIDTH; k++)
            to[i * RAY_WIDTH + k] = (float)rays[i][k];
    return has_advanced;
}

static void pack_all_but_origins(const scb_cl_arrays *arrays, uint64_t first, size_t count,
                                 float *to)
{
    gather_floats(&arrays->tmin, first, count, 1, to + 3, RAY_WIDTH);
    gather_floats(&arrays->directions, first, count, 3, to + 4, RAY_WIDTH);
    gather_floats(&arrays->tmax, first, count, 1, to + 7, RAY_WIDTH);
}

/* Packs the origins as pack_double_rays would, unless one is distant. */
static bool pack_near_origins(const scb_cl_rows *rows, uint64_t first, size_t count, float *to)
{
    const scb_cl_input *input = &rows->arrays.origins;
    const sphere bounds = bounding_sphere(rows->gpu);
    const double margin = NEAR_RADII * bounds.radius, *origin = rows->gpu->origin;
    bool is_double = input->type == SCB_FLOAT64;
    int64_t step = input->component_stride_bytes;
    for (size_t done = 0; done < count;) {
        run next = first_run(input, first + done, count - done);
        for (size_t i = 0; i < next.count; i++, done++) {
            const char *from = row_of(next, i);
            double to_centre[3];
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++) {
                double position = read_number(from + axis * step, is_double) - origin[axis];
                to_centre[axis] = bounds.centre[axis] - position;
                to[done * RAY_WIDTH + (size_t)axis] = (float)position;
            }
            if (scb_dot(to_centre, to_centre) > margin * margin)
                return false;
        }
    }
    return true;
}

static bool pack_rays(const scb_cl_rows *rows, uint64_t first, size_t count, float *to,
                      double *advances)
{
    if (!rows->needs_double)
        gather_floats(&rows->arrays.origins, first, count, 3, to, RAY_WIDTH);
    else if (!rows->is_far && pack_near_origins(rows, first, count, to))
        memset(advances, 0, count * sizeof *advances);
    else
        return pack_double_rays(rows, first, count, to, advances);
    pack_all_but_origins(&rows->arrays, first, count, to);
    return false;
}

static void pack_points(const scb_cl_rows *rows, uint64_t first, size_t count, float *to)
{
    double points[BLOCK_ROWS][RAY_WIDTH];
    gather_doubles(&rows->arrays.origins, first, count, 3, points[0]);
    if (rows->is_far) {
        gather_doubles(&rows->arrays.tmax, first, count, 1, points[0] + 3);
        for (size_t i = 0; i < count; i++)
            subtract_origin(rows, points[i]);
        pack_far_rows(points, count, POINT_WIDTH, to);
        return;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            to[i * POINT_WIDTH + axis] = (float)(points[i][axis] - rows->gpu->origin[axis]);
    gather_floats(&rows->arrays.tmax, first, count, 1, to + 3, POINT_WIDTH);
}

static bool is_ray_member(const scb_cl_input *input, const void *rays, size_t offset)
{
    return input->data == (const char *)rays + offset && input->type == SCB_FLOAT32 &&
           input->stride_bytes == sizeof(scb_ray) &&
           input->component_stride_bytes == sizeof(float) && input->row_count == UINT64_MAX &&
           input->repeat_count == 1;
}

/* Whether the inputs are the members of one array of scb_ray. */
static bool are_packed_rays(const scb_cl_arrays *arrays)
{
    const void *rays = arrays->origins.data;
    return is_ray_member(&arrays->origins, rays, offsetof(scb_ray, origin)) &&
           is_ray_member(&arrays->tmin, rays, offsetof(scb_ray, tmin)) &&
           is_ray_member(&arrays->directions, rays, offsetof(scb_ray, direction)) &&
           is_ray_member(&arrays->tmax, rays, offsetof(scb_ray, tmax));
}

static bool pack_block(const scb_cl_rows *rows, uint64_t first, size_t count, void *to,
                       double *advances)
{
    if (rows->kind == SCB_CL_RAYS)
        return pack_rays(rows, first, count, to, advances);
    if (rows->kind == SCB_CL_POINTS)
        pack_points(rows, first, count, to);
    else
        gather_records(&rows->arrays.hits, first, count, sizeof(scb_hit), to, sizeof(scb_hit));
    return false;
}

bool scb_cl_pack_rows(const scb_cl_rows *rows, uint64_t first, size_t count, void *out,
                      double *advances)
{
    const scb_cl_arrays *arrays = &rows->arrays;
    bool may_advance = rows->kind == SCB_CL_RAYS && rows->needs_double, has_advanced = false;
    if (rows->kind == SCB_CL_RAYS && !rows->needs_double && are_packed_rays(arrays)) {
        scb_copy(out, (const char *)arrays->origins.data + first * sizeof(scb_ray),
                 count * sizeof(scb_ray), rows->is_streamed);
    } else {
        float block[BLOCK_ROWS * (sizeof(scb_far_ray) / sizeof(float))];
        for (size_t done = 0; done < count; done += BLOCK_ROWS) {
            size_t length = scb_smaller(count - done, BLOCK_ROWS);
            void *to = (char *)out + done * rows->row_bytes;
            has_advanced |= pack_block(rows, first + done, length, rows->is_streamed ? block : to,
                                       may_advance ? advances + done : NULL);
            if (rows->is_streamed)
                scb_stream_copy(to, block, length * rows->row_bytes);
        }
    }
    scb_finish_streaming();
    return has_advanced;
}

void scb_cl_pack_masks(const scb_cl_rows *rows, uint64_t first, size_t count, void *out)
{
    gather_records(&rows->arrays.masks, first, count, sizeof(uint32_t), out, sizeof(uint32_t));
}

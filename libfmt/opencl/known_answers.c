/* The scene is a stack of right triangles over the unit square, with a large one as its lid. A ray
 * through the empty half of the square passes the box of every triangle, and hits only the lid. */
#include "opencl/known_answers.h"

#include "opencl/load.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Mesa's llvmpipe silently leaves all loops after 65535 iterations in total. */
enum { LID = 70000, TRIANGLE_COUNT = LID + 1, LID_SIDE = 4 };
static const double SPACING = 1.0 / 1024, TOLERANCE = 1e-3;

/* The first rays are the long ones. Any later ray hits a triangle next to its origin. */
enum { RAY_TO_LID, RAY_FROM_LID, LONG_RAY_COUNT, FEW_RAYS = 256 };
/* With this many, a batch takes the kernel with persistent warps. */
enum { RAYS_PER_UNIT = 2048 };

typedef struct known_ray {
    double origin[3];
    double direction[3];
} known_ray;

static scb_status build_stack(scb_scene **out, scb_error *err)
{
    float(*corners)[3][3] = calloc(TRIANGLE_COUNT, sizeof *corners);
    if (!corners)
        return scb_fail_memory(err);
    for (uint32_t i = 0; i < TRIANGLE_COUNT; i++) {
        corners[i][1][0] = corners[i][2][1] = i == LID ? LID_SIDE : 1;
        corners[i][0][2] = corners[i][1][2] = corners[i][2][2] = (float)(i * SPACING);
    }
    /* The better qualities might split the boxes, and shorten the traversals. */
    const scb_build_options options = {.flags = SCB_BUILD_PIN_ORIGIN, .quality = SCB_QUALITY_FAST};
    const scb_mesh_input mesh = {.vertex_count = 3 * TRIANGLE_COUNT,
                                 .triangle_count = TRIANGLE_COUNT,
                                 .positions = {.data = corners}};
    scb_builder *builder = NULL;
    scb_status status = scb_builder_create(&options, &builder, err);
    if (status == SCB_OK)
        status = scb_builder_add_mesh(builder, &mesh, NULL, err);
    if (status == SCB_OK)
        status = scb_builder_finish(builder, out, err);
    scb_builder_destroy(builder);
    free((void *)corners);
    return status;
}

static known_ray make_ray(uint32_t number, scb_hit *expected)
{
    if (number == RAY_TO_LID) {
        *expected =
            (scb_hit){(float)(1 + LID * SPACING), 0.75F / LID_SIDE, 0.5F / LID_SIDE, LID, 0};
        return (known_ray){{0.75, 0.5, -1}, {0, 0, 1}};
    }
    if (number == RAY_FROM_LID) {
        *expected = (scb_hit){.t = INFINITY, .triangle = SCB_NONE};
        return (known_ray){{0.75, 0.5, (LID - 0.5) * SPACING}, {0, 0, -1}};
    }
    /* Moduli with no common factor vary the target, and the direction through all octants. */
    uint32_t triangle = number % LID * 271 % LID;
    double u = (number % 7 + 1) / 16.0, v = (number % 5 + 1) / 16.0, t = SPACING / 2;
    known_ray ray = {{u, v, triangle * SPACING},
                     {number % 11 / 2.0 - 2.5, number % 13 / 2.0 - 3, number % 2 ? 1 : -1}};
    for (int axis = 0; axis < 3; axis++)
        ray.origin[axis] -= t * ray.direction[axis];
    *expected = (scb_hit){(float)t, (float)u, (float)v, triangle, 0};
    return ray;
}

static bool is_near(float found, float expected)
{
    return fabs((double)found - expected) <= TOLERANCE * expected;
}

static bool is_same_hit(const scb_hit *found, const scb_hit *expected)
{
    if (expected->triangle == SCB_NONE)
        return found->triangle == SCB_NONE;
    return found->triangle == expected->triangle && found->placement == expected->placement &&
           is_near(found->t, expected->t) && is_near(found->u, expected->u) &&
           is_near(found->v, expected->v);
}

static const char *name_fault(uint32_t number, const scb_hit *found)
{
    if (number < LONG_RAY_COUNT)
        return "a long traversal gives a wrong result, as when a driver limits loop iterations";
    return found->triangle == SCB_NONE ? "a ray misses its triangle" : "a ray gets a wrong hit";
}

static scb_status trace(scb_cl_scene *gpu, uint32_t first, uint32_t count, char *fault,
                        scb_error *err)
{
    known_ray *rays = calloc(count, sizeof *rays);
    scb_hit *hits = calloc(count, sizeof *hits), expected;
    scb_status status = rays && hits ? SCB_OK : scb_fail_memory(err);
    for (uint32_t i = 0; status == SCB_OK && i < count; i++)
        rays[i] = make_ray(first + i, &expected);
    const scb_cl_host_rays batch = {
        .rays = rays, .count = count, .type = SCB_FLOAT64, .flags = SCB_CL_NO_INTERVAL};
    if (status == SCB_OK)
        status = scb_cl_intersect_host(gpu, &batch, hits, err);
    for (uint32_t i = 0; status == SCB_OK && i < count && !*fault; i++) {
        make_ray(first + i, &expected);
        if (!is_same_hit(&hits[i], &expected))
            snprintf(fault, SCB_CL_FAULT_BYTES, "%s", name_fault(first + i, &hits[i]));
    }
    free(rays);
    free(hits);
    return status;
}

static scb_status load_and_trace(const scb_scene *stack, cl_command_queue queue, char *fault,
                                 scb_error *err)
{
    scb_cl_scene *gpu;
    SCB_TRY(scb_cl_load_unchecked(stack, queue, &gpu, err));
    scb_status status = trace(gpu, 0, FEW_RAYS, fault, err);
    /* The portable warps rest on a driver's sub-groups or barriers. */
    if (status == SCB_OK && !*fault && gpu->arch == SCB_CL_PORTABLE)
        status = trace(gpu, FEW_RAYS, RAYS_PER_UNIT * gpu->device.compute_units, fault, err);
    scb_cl_unload(gpu);
    return status;
}

scb_status scb_cl_trace_known_answers(cl_device_id device, char fault[SCB_CL_FAULT_BYTES],
                                      scb_error *err)
{
    *fault = '\0';
    scb_scene *stack = NULL;
    SCB_TRY(build_stack(&stack, err));
    /* The caller's queue may be waiting for something that comes only after the load. */
    cl_context context;
    cl_command_queue queue;
    scb_status status = scb_cl_create_queue(device, &context, &queue, err);
    if (status == SCB_OK) {
        status = load_and_trace(stack, queue, fault, err);
        clReleaseCommandQueue(queue);
        clReleaseContext(context);
    }
    scb_close(stack);
    return status;
}

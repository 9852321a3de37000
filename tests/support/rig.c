#include "support/rig.h"

#include "opencl/programs/programs.h"
#include "support/brute_force.h"
#include "support/per_ray.h"
#include "support/testing.h"

const char *const route_names[ROUTE_COUNT] = {"batch", "per ray with fast-math",
                                              "per ray, paged, with the leaf cache"};

int rig_set_up(void **state)
{
    rig *r = allocate_for_test(1, sizeof *r);
    *state = r;
    assert_ok(device_open(NULL, &r->session, &err));
    print_message("On %s\n", r->session.device.name);
    return 0;
}

int rig_tear_down(void **state)
{
    rig *r = *state;
    for (uint32_t features = 0; features <= SCB_FEATURE_ALL; features++)
        if (r->per_ray[features])
            clReleaseProgram(r->per_ray[features]);
    device_close(&r->session);
    free(r);
    return 0;
}

scb_cl_scene *rig_load(const rig *r, const scb_scene *scene, route way)
{
    static const scb_cl_load_options routes[ROUTE_COUNT] = {
        [ROUTE_FAST_MATH] = {.leaf_cache = SCB_LEAF_CACHE_OFF},
        [ROUTE_PAGED] = {.flags = SCB_CL_LOAD_STREAM,
                         .leaf_cache = SCB_LEAF_CACHE_ON,
                         .extra_features = SCB_FEATURE_MOTION | SCB_FEATURE_PAGES,
                         .max_buffer_bytes = 4096}};
    scb_cl_load_options options = routes[way];
    scb_cl_scene *gpu;
    scb_error err;
    while (scb_cl_load(scene, r->session.queue, &options, &gpu, &err) != SCB_OK) {
        if (err.status != SCB_ERR_LIMIT || options.max_buffer_bytes == 0)
            fail_now("%s", err.message);
        options.max_buffer_bytes *= 2;
    }
    if (getenv("SCENEBLOB_TEST_PORTABLE"))
        scb_cl_set_arch(gpu, SCB_CL_PORTABLE);
    return gpu;
}

cl_mem rig_buffer(const rig *r, const void *bytes, size_t size_bytes)
{
    void *filler = bytes ? NULL : memset(allocate_for_test(size_bytes, 1), 0x55, size_bytes);
    cl_int code;
    cl_mem buffer = clCreateBuffer(r->session.context, CL_MEM_COPY_HOST_PTR, size_bytes,
                                   bytes ? (void *)bytes : filler, &code);
    free(filler);
    assert_int_equal(code, CL_SUCCESS);
    return buffer;
}

void rig_take(const rig *r, cl_mem buffer, void *bytes, size_t size_bytes)
{
    assert_int_equal(
        clEnqueueReadBuffer(r->session.queue, buffer, CL_TRUE, 0, size_bytes, bytes, 0, NULL, NULL),
        CL_SUCCESS);
    clReleaseMemObject(buffer);
}

static void enqueue(rig *r, scb_cl_scene *gpu, route way, bool any, const scb_cl_batch *batch)
{
    if (way == ROUTE_BATCH) {
        assert_ok((any ? scb_cl_occluded : scb_cl_intersect)(gpu, batch, NULL, &err));
        return;
    }
    scb_cl_info info;
    scb_cl_get_info(gpu, &info);
    cl_program *program = &r->per_ray[info.features];
    const char *options = way == ROUTE_PAGED ? "-DWITH_MASK -cl-fast-relaxed-math -DSCB_PORTABLE"
                                             : "-DWITH_MASK -cl-fast-relaxed-math";
    if (!*program)
        assert_ok(per_ray_build(gpu, options, program, &err));
    assert_ok(per_ray_enqueue(gpu, *program, any, batch, NULL, &err));
}

static void trace_once(rig *r, scb_cl_scene *gpu, route way, const scb_ray *rays, uint32_t count,
                       uint32_t mask, scb_hit *hits, uint8_t *occluded)
{
    scb_cl_batch batch = {.rays = rig_buffer(r, rays, count * sizeof *rays),
                          .count = count,
                          .flags = SCB_CL_USE_MASK,
                          .mask = mask};
    for (int any = 0; any < 2; any++) {
        size_t size_bytes = count * (any ? sizeof *occluded : sizeof *hits);
        batch.results = rig_buffer(r, NULL, size_bytes);
        enqueue(r, gpu, way, any, &batch);
        assert_int_equal(clFinish(scb_cl_get_queue(gpu)),
                         CL_SUCCESS); /* It may not be the rig's. */
        rig_take(r, batch.results, any ? (void *)occluded : hits, size_bytes);
    }
    clReleaseMemObject(batch.rays);
}

/* Traces copies of the rays, each `run` times in a row, as a batch that is long enough for
 * persistent warps. They must find the very same hits. */
static void check_long_batch(rig *r, scb_cl_scene *gpu, const scb_ray *rays, uint32_t count,
                             uint32_t run, uint32_t mask, const scb_hit *hits,
                             const uint8_t *occluded)
{
    uint32_t length = 4096 * r->session.device.compute_units + 5;
    scb_ray *copies = allocate_for_test(length, sizeof *copies);
    scb_hit *their_hits = allocate_for_test(length, sizeof *their_hits);
    uint8_t *their_occluded = allocate_for_test(length, sizeof *their_occluded);
    for (uint32_t i = 0; i < length; i++)
        copies[i] = rays[i / run % count];
    trace_once(r, gpu, ROUTE_BATCH, copies, length, mask, their_hits, their_occluded);
    for (uint32_t i = 0; i < length; i++)
        if (their_hits[i].t != hits[i / run % count].t ||
            their_occluded[i] != occluded[i / run % count])
            fail_on_ray("long batch", "a short batch differs", &copies[i], &their_hits[i]);
    free(copies);
    free(their_hits);
    free(their_occluded);
}

void rig_trace(rig *r, scb_cl_scene *gpu, route way, const scb_ray *rays, uint32_t count,
               uint32_t mask, scb_hit *hits, uint8_t *occluded)
{
    enum { WIDEST_WARP = 64 };
    trace_once(r, gpu, way, rays, count, mask, hits, occluded);
    /* The few rays of the slowest scenes are spared. */
    if (way != ROUTE_BATCH || gpu->arch == SCB_CL_CPU || count < 16)
        return;
    check_long_batch(r, gpu, rays, count, 1, mask, hits, occluded);
    check_long_batch(r, gpu, rays, count, WIDEST_WARP, mask, hits, occluded); /* As packets. */
}

void rig_run(const rig *r, scb_cl_scene *gpu, cl_program program, const char *kernel_name,
             const cl_mem *buffers, uint32_t buffer_count, size_t item_count)
{
    cl_kernel kernel = clCreateKernel(program, kernel_name, NULL);
    assert_non_null(kernel);
    for (uint32_t i = 0; i < buffer_count; i++)
        assert_int_equal(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), CL_SUCCESS);
    assert_ok(scb_cl_set_scene_args(gpu, kernel, buffer_count, &err));
    const size_t group_size = 1; /* PoCL compiles a kernel anew for each size. */
    assert_int_equal(clEnqueueNDRangeKernel(r->session.queue, kernel, 1, NULL, &item_count,
                                            &group_size, 0, NULL, NULL),
                     CL_SUCCESS);
    assert_int_equal(clFinish(r->session.queue), CL_SUCCESS);
    clReleaseKernel(kernel);
}

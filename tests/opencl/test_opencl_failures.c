/* Each OpenCL call and allocation fails in turn: an error, no leak, and a scene that still works.
 * The linker puts the wrappers below in place of the real functions (mk/test.mk). */
#include "base/error.h"
#include "opencl/memory/regions.h"
#include "support/rig.h"
#include "support/specimen.h"
#include "support/testing.h"

#include <sceneblob/editing.h>
#include <sceneblob/meshes.h>
#include <sceneblob/queries.h>

#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static atomic_long calls_until_failure; /* Not positive: none fails. */
static atomic_long live_blocks, live_objects;

static const char *_Atomic failed_wrapper;

static bool fails_in(const char *wrapper)
{
    if (atomic_fetch_sub(&calls_until_failure, 1) != 1)
        return false;
    failed_wrapper = wrapper;
    return true;
}
#define should_fail() fails_in(__func__)

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void __real_free(void *);

static void *count_block(void *block)
{
    live_blocks += block != NULL;
    return block;
}

void *__wrap_malloc(size_t size)
{
    return should_fail() ? NULL : count_block(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return should_fail() ? NULL : count_block(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (!block)
        return __wrap_malloc(size);
    return should_fail() ? NULL : __real_realloc(block, size);
}

void __wrap_free(void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists. */
#define WRAP(type, name, parameters)                                                               \
    __typeof__(name) __real_##name;                                                                \
    type __wrap_##name parameters

/* A call that gives a status, and on success `made` objects to release. */
#define STATUS(name, parameters, arguments, made)                                                  \
    WRAP(cl_int, name, parameters)                                                                 \
    {                                                                                              \
        cl_int code = should_fail() ? CL_OUT_OF_RESOURCES : __real_##name arguments;               \
        live_objects += code == CL_SUCCESS ? (made) : 0;                                           \
        return code;                                                                               \
    }

/* A call whose last parameter is `code`, and whose result has to be released. */
#define CREATE(type, name, parameters, arguments)                                                  \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        if (code)                                                                                  \
            *code = CL_OUT_OF_RESOURCES;                                                           \
        type object = should_fail() ? NULL : __real_##name arguments;                              \
        live_objects += object != NULL;                                                            \
        return object;                                                                             \
    }

#define RELEASE(type, name)                                                                        \
    WRAP(cl_int, name, (type object))                                                              \
    {                                                                                              \
        live_objects--;                                                                            \
        return __real_##name(object);                                                              \
    }

#define INFO(name, type)                                                                           \
    STATUS(name, (type a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e), 0)
#define DEVICE_INFO(name, type)                                                                    \
    STATUS(name, (type a, cl_device_id b, cl_uint c, size_t d, void *e, size_t *f),                \
           (a, b, c, d, e, f), 0)
/* NOLINTEND(bugprone-macro-parentheses) */

#define EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *done
#define PASS_EVENTS wait_count, wait_list, done
typedef void CL_CALLBACK program_callback(cl_program, void *);
typedef void CL_CALLBACK context_callback(const char *, const void *, size_t, void *);
typedef void CL_CALLBACK memory_callback(cl_mem, void *);

/* clang-format off */
INFO(clGetCommandQueueInfo, cl_command_queue)
INFO(clGetDeviceInfo, cl_device_id)
INFO(clGetEventProfilingInfo, cl_event)
INFO(clGetKernelInfo, cl_kernel)
INFO(clGetMemObjectInfo, cl_mem)
INFO(clGetPlatformInfo, cl_platform_id)
INFO(clGetProgramInfo, cl_program)
DEVICE_INFO(clGetKernelWorkGroupInfo, cl_kernel)
DEVICE_INFO(clGetProgramBuildInfo, cl_program)
RELEASE(cl_command_queue, clReleaseCommandQueue)
RELEASE(cl_context, clReleaseContext)
RELEASE(cl_event, clReleaseEvent)
RELEASE(cl_kernel, clReleaseKernel)
RELEASE(cl_mem, clReleaseMemObject)
RELEASE(cl_program, clReleaseProgram)
STATUS(clRetainCommandQueue, (cl_command_queue a), (a), 1)
STATUS(clRetainContext, (cl_context a), (a), 1)
STATUS(clRetainEvent, (cl_event a), (a), 1)
STATUS(clRetainProgram, (cl_program a), (a), 1)
STATUS(clFinish, (cl_command_queue a), (a), 0)
STATUS(clFlush, (cl_command_queue a), (a), 0)
STATUS(clWaitForEvents, (cl_uint a, const cl_event *b), (a, b), 0)
STATUS(clGetPlatformIDs, (cl_uint a, cl_platform_id *b, cl_uint *c), (a, b, c), 0)
STATUS(clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e),
       (a, b, c, d, e), 0)
STATUS(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d), 0)
STATUS(clSetMemObjectDestructorCallback, (cl_mem a, memory_callback *b, void *c), (a, b, c), 0)
STATUS(clCompileProgram, (cl_program a, cl_uint b, const cl_device_id *c, const char *d, cl_uint e,
       const cl_program *f, const char **g, program_callback *h, void *i),
       (a, b, c, d, e, f, g, h, i), 0)
STATUS(clEnqueueMarkerWithWaitList, (cl_command_queue a, EVENTS), (a, PASS_EVENTS), done != NULL)
STATUS(clEnqueueUnmapMemObject, (cl_command_queue a, cl_mem b, void *c, EVENTS),
       (a, b, c, PASS_EVENTS), done != NULL)
STATUS(clEnqueueReadBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f,
       EVENTS), (a, b, c, d, e, f, PASS_EVENTS), done != NULL)
STATUS(clEnqueueWriteBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e,
       const void *f, EVENTS), (a, b, c, d, e, f, PASS_EVENTS), done != NULL)
STATUS(clEnqueueFillBuffer, (cl_command_queue a, cl_mem b, const void *c, size_t d, size_t e,
       size_t f, EVENTS), (a, b, c, d, e, f, PASS_EVENTS), done != NULL)
STATUS(clEnqueueNDRangeKernel, (cl_command_queue a, cl_kernel b, cl_uint c, const size_t *d,
       const size_t *e, const size_t *f, EVENTS), (a, b, c, d, e, f, PASS_EVENTS), done != NULL)
CREATE(cl_context, clCreateContext, (const cl_context_properties *a, cl_uint b,
       const cl_device_id *c, context_callback *d, void *e, cl_int *code), (a, b, c, d, e, code))
CREATE(cl_command_queue, clCreateCommandQueue, (cl_context a, cl_device_id b,
       cl_command_queue_properties c, cl_int *code), (a, b, c, code))
CREATE(cl_program, clLinkProgram, (cl_context a, cl_uint b, const cl_device_id *c, const char *d,
       cl_uint e, const cl_program *f, program_callback *g, void *h, cl_int *code),
       (a, b, c, d, e, f, g, h, code))
WRAP(void *, clEnqueueMapBuffer, (cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d, size_t e,
     size_t f, EVENTS, cl_int *code))
/* clang-format on */
{
    *code = CL_MAP_FAILURE;
    return should_fail() ? NULL : __real_clEnqueueMapBuffer(a, b, c, d, e, f, PASS_EVENTS, code);
}

static cl_mem_flags refused_flags; /* As by a driver that cannot use the scene's memory. */

WRAP(cl_mem, clCreateBuffer, (cl_context a, cl_mem_flags flags, size_t c, void *d, cl_int *code))
{
    if ((flags & CL_MEM_USE_HOST_PTR) && (flags & CL_MEM_READ_ONLY))
        assert_true(flags & CL_MEM_HOST_READ_ONLY);
    if (code)
        *code = CL_OUT_OF_RESOURCES;
    bool fails = should_fail() || (flags & refused_flags);
    cl_mem buffer = fails ? NULL : __real_clCreateBuffer(a, flags, c, d, code);
    live_objects += buffer != NULL;
    return buffer;
}

/* This code must not be taken to mean that the program has no need of the kernel. */
WRAP(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *code))
{
    *code = CL_INVALID_KERNEL_NAME;
    cl_kernel kernel = should_fail() ? NULL : __real_clCreateKernel(a, b, code);
    live_objects += kernel != NULL;
    return kernel;
}

/* Unless NULL, stands in for every program: a build is slow even when the driver has it cached. */
static cl_program prebuilt;

WRAP(cl_program, clCreateProgramWithSource,
     (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *code))
{
    *code = CL_OUT_OF_RESOURCES;
    if (should_fail())
        return NULL;
    live_objects++;
    if (!prebuilt)
        return __real_clCreateProgramWithSource(a, b, c, d, code);
    *code = __real_clRetainProgram(prebuilt);
    return prebuilt;
}

WRAP(cl_int, clBuildProgram,
     (cl_program a, cl_uint b, const cl_device_id *c, const char *d, program_callback *e, void *f))
{
    if (should_fail())
        return CL_OUT_OF_RESOURCES;
    return prebuilt ? CL_SUCCESS : __real_clBuildProgram(a, b, c, d, e, f);
}

/* What a step works on. It is made anew, with no failure, for each attempt. */
typedef struct stage {
    const rig *rig;
    scb_scene *scene;
    scb_cl_scene *gpu; /* NULL unless the sweep has load options. */
    const void *user;
} stage;

typedef scb_status step_fn(const stage *on, scb_error *err);

/* Gives whether the step got as far as its call number `failing_call`. */
static bool attempt(stage *on, const scb_cl_load_options *load, step_fn *step, long failing_call)
{
    if (load)
        assert_ok(scb_cl_load(on->scene, on->rig->session.queue, load, &on->gpu, &err));
    scb_error failure = {0};
    calls_until_failure = failing_call;
    scb_status status = step(on, &failure);
    bool was_reached = atomic_exchange(&calls_until_failure, 0) <= 0;
    if (status != SCB_OK && (!was_reached || failure.status != status || !failure.message[0]))
        fail_now("call %ld: status %d, \"%s\"", failing_call, status, failure.message);
    if (status != SCB_OK && load)
        assert_ok(step(on, &err));
    scb_cl_unload(on->gpu);
    return was_reached;
}

static void assert_no_leak(const rig *r, long call, long blocks, long objects)
{
    /* The driver may let go of the scene a moment later, on a thread of its own. */
    clFinish(r->session.queue);
    for (int i = 0; i < 5000 && live_blocks != blocks; i++)
        usleep(1000);
    if (live_blocks != blocks || live_objects != objects)
        fail_now("call %ld: %ld blocks and %ld objects leak", call, live_blocks - blocks,
                 live_objects - objects);
}

static void sweep_specimen(const rig *r, specimen_size size, const scb_cl_load_options *load,
                           step_fn *step, const void *user)
{
    scb_scene *specimen;
    size_t size_bytes;
    assert_ok(specimen_build(size, &specimen, &err));
    uint8_t *image = specimen_copy_image(specimen, &size_bytes);
    scb_close(specimen);
    long call = 1;
    for (bool was_reached = true; was_reached; call++) {
        long blocks = live_blocks, objects = live_objects;
        stage on = {.rig = r, .user = user};
        scb_open_options options = {.flags = SCB_OPEN_CHECK_ON_USE};
        assert_ok(scb_open_memory(image, size_bytes, &options, &on.scene, &err));
        was_reached = attempt(&on, load, step, call);
        scb_close(on.scene);
        assert_no_leak(r, call, blocks, objects);
    }
    assert_true(call > 5);
    free(image);
}

static void sweep(const rig *r, const scb_cl_load_options *load, step_fn *step, const void *user)
{
    sweep_specimen(r, SPECIMEN_TINY, load, step, user);
}

static scb_status open_device(const stage *on, scb_error *err)
{
    (void)on;
    device_session session;
    scb_status status = device_open(NULL, &session, err);
    device_close(&session);
    return status;
}

static void choosing_a_device_may_fail(void **state)
{
    sweep(*state, NULL, open_device, NULL);
}

static scb_status load(const stage *on, scb_error *err)
{
    scb_cl_scene *gpu;
    scb_status status = scb_cl_load(on->scene, on->rig->session.queue, on->user, &gpu, err);
    assert_true((status == SCB_OK) == (gpu != NULL));
    scb_cl_unload(gpu);
    return status;
}

static void loading_may_fail(void **state)
{
    static const scb_cl_load_options ways[] = {
        {.max_buffer_bytes = 8192},
        {.flags = SCB_CL_LOAD_EDITABLE_TEXELS},
        {.flags = SCB_CL_LOAD_STREAM, .leaf_cache = SCB_LEAF_CACHE_ON, .thread_count = 1},
        {.flags = SCB_CL_LOAD_STREAM, .max_buffer_bytes = 8192, .thread_count = 3}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        sweep(*state, NULL, load, &ways[i]);
    sweep_specimen(*state, SPECIMEN_LIVELY, NULL, load, NULL);
}

/* The second source takes the way for includes of the user's own. */
static scb_status build(const stage *on, scb_error *err)
{
    cl_program program;
    char *log;
    stage loaded = *on;
    scb_status status = scb_cl_load(on->scene, on->rig->session.queue, NULL, &loaded.gpu, err);
    if (status != SCB_OK)
        return status;
    status = scb_cl_build_program(loaded.gpu, on->user, &(scb_cl_build_options){.log = &log},
                                  &program, err);
    assert_true((status == SCB_OK) == (program != NULL));
    if (program)
        clReleaseProgram(program);
    scb_cl_free_text(log);
    scb_cl_unload(loaded.gpu);
    return status;
}

static void building_may_fail(void **state)
{
    sweep(*state, NULL, build, "#include <sceneblob/records.h>\n");
    sweep(*state, NULL, build, "#if 0\n#include \"mine.h\"\n#endif\nkernel void k(int x) {}\n");
}

static const scb_cl_load_options CACHED = {.leaf_cache = SCB_LEAF_CACHE_ON};

static scb_status trace(const stage *on, scb_error *err)
{
    const double ray[6] = {3.1, 50, 2.3, 0, -1, 0};
    const uint32_t mask = SCB_MASK_ALL;
    double seconds;
    scb_cl_host_rays rays = {
        ray, &mask, 1, SCB_FLOAT64, SCB_CL_NO_INTERVAL, .device_seconds = &seconds};
    scb_hit hit;
    scb_status status = scb_cl_intersect_host(on->gpu, &rays, &hit, err);
    assert_true(status != SCB_OK || isfinite(hit.t));
    return status;
}

static void sweep_prebuilt(const rig *r, const scb_cl_load_options *load, const char *source,
                           step_fn *step)
{
    scb_scene *scene;
    scb_cl_scene *gpu;
    cl_program program;
    assert_ok(specimen_build(SPECIMEN_TINY, &scene, &err));
    assert_ok(scb_cl_load(scene, r->session.queue, load, &gpu, &err));
    assert_ok(scb_cl_build_program(gpu, source, NULL, &program, &err));
    scb_cl_unload(gpu);
    scb_close(scene);
    prebuilt = program;
    sweep(r, load, step, NULL);
    prebuilt = NULL;
    clReleaseProgram(program);
}

/* This builds the batch kernels, fills the leaf cache and binds them. */
static void the_first_batch_may_fail(void **state)
{
    sweep_prebuilt(*state, &CACHED, "#include \"sceneblob/private/batches/rays.cl\"\n", trace);
}

static void a_scene_that_cannot_be_wrapped_is_streamed(void **state)
{
    stage on = {.rig = *state};
    assert_ok(specimen_build(SPECIMEN_TINY, &on.scene, &err));
    refused_flags = CL_MEM_HOST_READ_ONLY;
    assert_ok(scb_cl_load(on.scene, on.rig->session.queue, &CACHED, &on.gpu, &err));
    refused_flags = 0;
    scb_cl_info info;
    scb_cl_get_info(on.gpu, &info);
    assert_false(info.in_place);
    assert_ok(trace(&on, &err));
    scb_cl_unload(on.gpu);
    scb_close(on.scene);
}

static scb_status ask_queries(const stage *on, scb_error *err)
{
    enum { POINT_COUNT = 1 << 14 }; /* Enough to be put in order. */
    static const scb_point points[POINT_COUNT];
    static scb_cl_closest found[POINT_COUNT];
    const scb_ray ray = {{3.1F, 50, 2.3F}, 0, {0, -1, 0}, INFINITY};
    scb_cl_hit_lists lists;
    SCB_TRY(scb_cl_all_hits_host(on->gpu, &(scb_cl_host_rays){&ray, .count = 1}, &lists, err));
    assert_true(lists.offsets[1] > 0);
    scb_cl_free_hit_lists(&lists);
    return scb_cl_closest_point_host(on->gpu, &(scb_cl_host_rays){points, .count = POINT_COUNT},
                                     found, err);
}

static void queries_may_fail(void **state)
{
    sweep_prebuilt(*state, &CACHED,
                   "#include \"sceneblob/private/batches/queries.cl\"\n"
                   "#include \"sceneblob/private/batches/all_hits.cl\"\n",
                   ask_queries);
}

/* ---- Changes ---- */

enum { POLES = 3, SKINNED = 4, WHEEL = 0, GLOWING = 1, SIDE = 16 };

/* What a caller can see of a scene. */
typedef struct sight {
    scb_hit hits[SIDE * SIDE];
    scb_light lights[2];
    scb_material materials[2];
    scb_material_parameter coat;
    uint32_t mesh_count;
} sight;

static scb_status look(scb_cl_scene *gpu, sight *out, scb_error *err)
{
    scb_ray rays[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) {
        int row = i / SIDE, column = i % SIDE;
        rays[i] = (scb_ray){
            {0.31F * (float)row - 2.4F, 9, 0.31F * (float)column - 2.3F}, 0, {0, -1, 0}, INFINITY};
    }
    memset(out, 0, sizeof *out);
    SCB_TRY(scb_cl_intersect_host(gpu, &(scb_cl_host_rays){rays, .count = (uint64_t)SIDE * SIDE},
                                  out->hits, err));
    for (scb_mesh mesh; scb_cl_get_mesh(gpu, out->mesh_count, &mesh, NULL) == SCB_OK;)
        out->mesh_count++;
    const uint64_t *address = gpu->directory.table_address;
    SCB_TRY(scb_cl_read(gpu, address[SCB_TABLE_LIGHTS], out->lights, sizeof out->lights, err));
    SCB_TRY(
        scb_cl_read(gpu, address[SCB_TABLE_MATERIALS], out->materials, sizeof out->materials, err));
    return scb_cl_read(gpu, address[SCB_TABLE_MATERIAL_PARAMETERS], &out->coat, sizeof out->coat,
                       err);
}

static bool looks_like(scb_cl_scene *gpu, const sight *expected)
{
    sight now;
    assert_ok(look(gpu, &now, &err));
    return memcmp((const char *)&now, (const char *)expected, sizeof now) == 0;
}

typedef scb_status change_fn(scb_cl_scene *gpu, scb_error *err);

static void assert_refuses_all(scb_cl_scene *gpu, change_fn *change)
{
    static const char why[] = "load it again";
    sight now;
    scb_scene *snapshot;
    scb_placement_info placement;
    scb_instance instance;
    scb_camera camera;
    scb_mesh mesh;
    assert_fails(look(gpu, &now, &err), SCB_ERR_OPENCL, why);
    assert_fails(change(gpu, &err), SCB_ERR_OPENCL, why);
    assert_fails(scb_cl_snapshot(gpu, NULL, &snapshot, &err), SCB_ERR_OPENCL, why);
    assert_fails(scb_cl_get_placement(gpu, 0, &placement, NULL, 0, &err), SCB_ERR_OPENCL, why);
    assert_fails(scb_cl_get_instance(gpu, 0, &instance, NULL, &err), SCB_ERR_OPENCL, why);
    assert_fails(scb_cl_get_camera(gpu, 0, &camera, &err), SCB_ERR_OPENCL, why);
    assert_fails(scb_cl_get_mesh(gpu, 0, &mesh, &err), SCB_ERR_OPENCL, why);
}

/* Any other call takes memory, compiles or inspects, which a change does before it writes. */
static bool drives_the_device(const char *wrapper)
{
    static const char calls[] =
        "__wrap_clGetKernelWorkGroupInfo __wrap_clSetKernelArg __wrap_clEnqueueNDRangeKernel "
        "__wrap_clEnqueueWriteBuffer __wrap_clEnqueueReadBuffer __wrap_clWaitForEvents "
        "__wrap_clFinish";
    return strstr(calls, wrapper);
}

static scb_cl_scene *load_to_change(const rig *r, const scb_scene *scene)
{
    scb_cl_scene *gpu;
    scb_cl_load_options options = {.flags = SCB_CL_LOAD_EDITABLE, .spare_instances = 8};
    scb_cl_room room = {.spare_vertices = 9, .spare_triangles = 3};
    assert_ok(scb_cl_load_with(scene, r->session.queue, &options, &room, &gpu, &err));
    return gpu;
}

/* Gives how many of the failures left the scene half changed. With `warm_up`, the change is not the
 * first. */
static int sweep_change(const rig *r, const scb_scene *scene, change_fn *warm_up, change_fn *change)
{
    sight before, after;
    int half_changed_count = 0;
    bool was_reached = true;
    for (long call = 0; was_reached; call++) {
        long blocks = live_blocks, objects = live_objects;
        scb_cl_scene *gpu = load_to_change(r, scene);
        assert_ok(warm_up ? warm_up(gpu, &err) : SCB_OK);
        if (call == 0)
            assert_ok(look(gpu, &before, &err));
        calls_until_failure = call;
        scb_status status = change(gpu, NULL);
        was_reached = atomic_exchange(&calls_until_failure, 0) <= 0;
        if (call == 0) {
            assert_false(looks_like(gpu, &before));
            assert_ok(look(gpu, &after, &err));
        } else if (gpu->is_half_changed) {
            if (status == SCB_OK || !drives_the_device(failed_wrapper))
                fail_now("call %ld: %s left the scene half changed", call, failed_wrapper);
            assert_refuses_all(gpu, change);
            half_changed_count++;
        } else {
            if (status != SCB_OK && !looks_like(gpu, &before))
                fail_now("call %ld: %s failed, and the scene changed", call, failed_wrapper);
            assert_ok(status == SCB_OK ? SCB_OK : change(gpu, &err));
            assert_true(looks_like(gpu, &after));
        }
        scb_cl_unload(gpu);
        assert_no_leak(r, call, blocks, objects);
    }
    return half_changed_count;
}

static const float CORNERS[6][3] = {{0, 6, 0}, {0, 6, 2},  {2, 6, 0},
                                    {0, 7, 0}, {0, 7, -2}, {-2, 7, 0}};
static const scb_mesh_input TRIANGLE = {.vertex_count = 3,
                                        .triangle_count = 1,
                                        .positions = {CORNERS, 0},
                                        .triangles = {(const uint32_t[]){0, 1, 2}, 0}};

static scb_status pose(scb_cl_scene *gpu, scb_error *err)
{
    return scb_cl_pose(gpu, &(scb_pose){.time = 0.7}, err);
}

static scb_status move(scb_cl_scene *gpu, scb_error *err)
{
    const double raised[3][4] = {{2, 0, 0, 0}, {0, 2, 0, 4}, {0, 0, 2, 0}};
    scb_cl_host_moves moves = {
        .transforms = raised, .first_instance = WHEEL, .count = 1, .type = SCB_FLOAT64};
    return scb_cl_move_instances_host(gpu, &moves, err);
}

static scb_status add_instance(scb_cl_scene *gpu, scb_error *err)
{
    const scb_instance_input copy = {.target = SKINNED,
                                     .flags = SCB_INPUT_TRANSFORM,
                                     .transform = {{1, 0, 0, 0}, {0, 1, 0, 2}, {0, 0, 1, 0}}};
    return scb_cl_add_instances_host(gpu, &copy, 1, NULL, err);
}

static scb_status remove_instance(scb_cl_scene *gpu, scb_error *err)
{
    return scb_cl_remove_instances_host(gpu, &(uint32_t){(uint32_t)gpu->tables->instances.count}, 1,
                                        err);
}

static scb_status deform(scb_cl_scene *gpu, scb_error *err)
{
    const scb_cl_host_deformation both[] = {{POLES, 6, .positions = {CORNERS, 0}},
                                            {SKINNED, 3, .positions = {CORNERS + 3, 0}}};
    return scb_cl_deform_meshes_host(gpu, both, 2, NULL, err);
}

static scb_status replace_mesh(scb_cl_scene *gpu, scb_error *err)
{
    return scb_cl_replace_mesh_host(gpu, POLES, &TRIANGLE, NULL, err);
}

static scb_status add_mesh(scb_cl_scene *gpu, scb_error *err)
{
    return scb_cl_add_mesh_host(gpu, &TRIANGLE, NULL, NULL, err);
}

static scb_status edit(scb_cl_scene *gpu, scb_error *err)
{
    const scb_parameter two_tables[] = {{"clearcoat", 1, {0.25}}, {"roughness", 1, {0.25}}};
    return scb_cl_set_parameters(gpu, SCB_TABLE_MATERIALS, GLOWING,
                                 &(scb_parameters){.items = two_tables, .count = 2}, err);
}

static void a_failed_change_leaves_the_scene_as_it_was_or_out_of_use(void **state)
{
    const rig *r = *state;
    scb_scene *scene;
    cl_program program;
    assert_ok(specimen_build(SPECIMEN_LIVELY, &scene, &err));
    scb_cl_scene *gpu = load_to_change(r, scene);
    assert_ok(scb_cl_build_program(gpu,
                                   "#include \"sceneblob/private/batches/rays.cl\"\n"
                                   "#include \"sceneblob/private/building/motion.cl\"\n"
                                   "#include \"sceneblob/private/building/meshes.cl\"\n"
                                   "#include \"sceneblob/private/building/skinning.cl\"\n",
                                   NULL, &program, &err));
    scb_cl_unload(gpu);
    prebuilt = program;
    assert_true(sweep_change(r, scene, NULL, pose) > 0);
    assert_true(sweep_change(r, scene, add_instance, move) > 0);
    assert_true(sweep_change(r, scene, NULL, add_instance) > 0);
    assert_true(sweep_change(r, scene, add_instance, remove_instance) > 0);
    assert_true(sweep_change(r, scene, add_mesh, deform) > 0);
    assert_true(sweep_change(r, scene, add_mesh, replace_mesh) > 0);
    assert_true(sweep_change(r, scene, NULL, edit) > 0);
    assert_int_equal(sweep_change(r, scene, add_mesh, add_mesh), 0);
    prebuilt = NULL;
    clReleaseProgram(program);
    scb_close(scene);
}

static scb_status take_snapshot(const stage *on, scb_error *err)
{
    scb_scene *snapshot;
    scb_status status = scb_cl_snapshot(on->gpu, NULL, &snapshot, err);
    scb_close(snapshot);
    return status;
}

static void a_snapshot_may_fail(void **state)
{
    sweep(*state, &(scb_cl_load_options){.flags = SCB_CL_LOAD_EDITABLE}, take_snapshot, NULL);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(choosing_a_device_may_fail),
        cmocka_unit_test(loading_may_fail),
        cmocka_unit_test(building_may_fail),
        cmocka_unit_test(the_first_batch_may_fail),
        cmocka_unit_test(queries_may_fail),
        cmocka_unit_test(a_failed_change_leaves_the_scene_as_it_was_or_out_of_use),
        cmocka_unit_test(a_snapshot_may_fail),
        cmocka_unit_test(a_scene_that_cannot_be_wrapped_is_streamed),
    };
    return cmocka_run_group_tests(tests, rig_set_up, rig_tear_down);
}

/* The known-answer test, on a driver that the linker's wrappers make faulty (mk/test.mk). */
#include "support/specimen.h"
#include "support/testing.h"

#include <sceneblob/opencl.h>

#include <ftw.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *program_path;
static char home[] = "/tmp/sceneblob-XXXXXX";

/* A version that no test has used makes the driver a new one. */
static const char *driver_version;
static bool has_fake_gpu, is_out_of_memory;
static int spoilt_batches, batch_count;

/* Stands for a GPU. Calls on it go to the real device. */
static char gpu_stand_in;
static cl_device_id real_device;
#define FAKE_GPU ((cl_device_id)&gpu_stand_in)

__typeof__(clGetDeviceIDs) __real_clGetDeviceIDs;
__typeof__(clGetDeviceInfo) __real_clGetDeviceInfo;
__typeof__(clCreateContext) __real_clCreateContext;
__typeof__(clCreateCommandQueue) __real_clCreateCommandQueue;
__typeof__(scb_cl_intersect_host) __real_scb_cl_intersect_host;

static cl_device_id real(cl_device_id device)
{
    return device == FAKE_GPU ? real_device : device;
}

cl_int __wrap_clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                             cl_device_id *ids, cl_uint *count)
{
    cl_int code = __real_clGetDeviceIDs(platform, type, room, ids, count);
    if (code == CL_SUCCESS && has_fake_gpu && ids[0] == real_device)
        ids[(*count)++] = FAKE_GPU;
    return code;
}

cl_int __wrap_clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t room, void *value,
                              size_t *size_bytes)
{
    cl_int code = __real_clGetDeviceInfo(real(device), key, room, value, size_bytes);
    if (key == CL_DRIVER_VERSION)
        snprintf(value, room, "%s%s", driver_version, device == FAKE_GPU ? " for GPUs" : "");
    if (key == CL_DEVICE_TYPE && device == FAKE_GPU)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (key == CL_DEVICE_MAX_COMPUTE_UNITS && device == FAKE_GPU)
        *(cl_uint *)value *= 2;
    if (key == CL_DEVICE_HOST_UNIFIED_MEMORY && device == FAKE_GPU)
        *(cl_bool *)value = CL_FALSE;
    return code;
}

cl_context __wrap_clCreateContext(
    const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
    void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *user, cl_int *code)
{
    *code = CL_OUT_OF_HOST_MEMORY;
    cl_device_id device = real(devices[0]);
    return is_out_of_memory
               ? NULL
               : __real_clCreateContext(properties, count, &device, notify, user, code);
}

cl_command_queue __wrap_clCreateCommandQueue(cl_context context, cl_device_id device,
                                             cl_command_queue_properties properties, cl_int *code)
{
    return __real_clCreateCommandQueue(context, real(device), properties, code);
}

/* A spoilt batch loses the hit of its first ray, as when a driver ends a long loop early. */
scb_status __wrap_scb_cl_intersect_host(scb_cl_scene *gpu, const scb_cl_host_rays *rays,
                                        scb_hit *hits, scb_error *err)
{
    batch_count++;
    scb_status status = __real_scb_cl_intersect_host(gpu, rays, hits, err);
    if (spoilt_batches > 0) {
        spoilt_batches--;
        hits[0].triangle = SCB_NONE;
    }
    return status;
}

static int set_up(void **state)
{
    (void)state;
    scb_cl_device device;
    uint32_t count;
    driver_version = "first";
    if (scb_cl_list_devices(&device, 1, &count, NULL) != SCB_OK)
        return 1;
    real_device = device.id;
    return 0;
}

static int install_driver(void **state)
{
    driver_version = *state;
    has_fake_gpu = is_out_of_memory = false;
    spoilt_batches = batch_count = 0;
    return unsetenv("SCENEBLOB_DEVICE_TEST") || setenv("SCENEBLOB_CACHE", "off", 1);
}

static scb_status load_specimen(scb_error *failure)
{
    scb_scene *scene;
    scb_cl_scene *gpu;
    cl_context context;
    cl_command_queue queue;
    assert_ok(specimen_build(SPECIMEN_TINY, &scene, &err));
    assert_ok(scb_cl_create_queue(real_device, &context, &queue, &err));
    scb_status status = scb_cl_load(scene, queue, NULL, &gpu, failure);
    scb_cl_unload(gpu);
    scb_close(scene);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return status;
}

static void a_passing_failure_refuses_nothing_and_a_pass_is_remembered(void **state)
{
    (void)state;
    is_out_of_memory = true;
    assert_fails(scb_cl_check_device(real_device, &err), SCB_ERR_OPENCL, "CL_OUT_OF_HOST_MEMORY");
    is_out_of_memory = false;
    spoilt_batches = 1;
    assert_ok(load_specimen(&err));
    assert_true(batch_count >= 2);
    batch_count = 0;
    assert_ok(load_specimen(&err));
    assert_int_equal(batch_count, 0);
}

static void a_wrong_device_is_refused_unless_the_test_is_off(void **state)
{
    (void)state;
    spoilt_batches = 2;
    assert_fails(load_specimen(&err), SCB_ERR_UNSUPPORTED, "is refused: a long traversal");
    assert_fails(load_specimen(&err), SCB_ERR_UNSUPPORTED, "is refused");
    assert_int_equal(batch_count, 2);
    setenv("SCENEBLOB_DEVICE_TEST", "off", 1);
    assert_ok(load_specimen(&err));
}

static void the_choice_passes_over_a_refused_device_only(void **state)
{
    (void)state;
    scb_cl_device chosen;
    has_fake_gpu = is_out_of_memory = true;
    assert_ok(scb_cl_choose_device(NULL, &chosen, &err));
    assert_ptr_equal(chosen.id, FAKE_GPU);
    is_out_of_memory = false;
    spoilt_batches = 2;
    assert_ok(scb_cl_choose_device(NULL, &chosen, &err));
    assert_ptr_not_equal(chosen.id, FAKE_GPU);
    if (!(chosen.type & CL_DEVICE_TYPE_GPU))
        assert_fails(scb_cl_choose_device("gpu", &chosen, &err), SCB_ERR_OPENCL, "is refused");
}

/* Its status is that of the verdict. It cannot test the device itself. */
static int check_as_new_process(void)
{
    if (set_up(NULL) != 0)
        return SCB_ERR_ARGUMENT;
    driver_version = getenv("DRIVER_VERSION");
    is_out_of_memory = true;
    return scb_cl_check_device(real_device, NULL);
}

static int verdict_in_new_process(void)
{
    setenv("DRIVER_VERSION", driver_version, 1);
    pid_t child = fork();
    if (child == 0)
        _exit(execl(program_path, program_path, "child", NULL));
    int status = -1;
    assert_true(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void verdicts_outlast_the_process_but_not_the_driver(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(home));
    unsetenv("SCENEBLOB_CACHE");
    setenv("XDG_CACHE_HOME", home, 1);
    spoilt_batches = 2;
    assert_int_equal(scb_cl_check_device(real_device, NULL), SCB_ERR_UNSUPPORTED);
    assert_int_equal(verdict_in_new_process(), SCB_ERR_UNSUPPORTED);
    driver_version = "mended";
    assert_int_equal(verdict_in_new_process(), SCB_ERR_OPENCL);
    assert_ok(scb_cl_check_device(real_device, &err));
    assert_int_equal(verdict_in_new_process(), SCB_OK);
    assert_int_equal(nftw(home, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

#define TEST(name) cmocka_unit_test_prestate_setup_teardown(name, install_driver, NULL, #name)

int main(int argc, char **argv)
{
    if (argc > 1)
        _exit(check_as_new_process());
    program_path = argv[0];
    const struct CMUnitTest tests[] = {
        TEST(a_passing_failure_refuses_nothing_and_a_pass_is_remembered),
        TEST(a_wrong_device_is_refused_unless_the_test_is_off),
        TEST(the_choice_passes_over_a_refused_device_only),
        TEST(verdicts_outlast_the_process_but_not_the_driver),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}

/* Loads a scene, traces it from a kernel of its own, and prints it as seen from +z: depth FILE */
#include <sceneblob/opencl.h>

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 64, HEIGHT = 32 };

static const char source[] =
    "#include \"sceneblob.cl\"\n"
    "kernel void depth(float3 low, float3 high, global char *picture, SCB_SCENE_ARGS)\n"
    "{\n"
    "    size_t x = get_global_id(0), y = get_global_id(1);\n"
    "    float3 size = high - low;\n"
    "    scb_ray ray = {{low.x + size.x * (x + 0.5f) / get_global_size(0),\n"
    "                    high.y - size.y * (y + 0.5f) / get_global_size(1), high.z + 1},\n"
    "                   0, {0, 0, -1}, INFINITY};\n"
    "    scb_hit hit;\n"
    "    char shade = ' ';\n"
    "    if (scb_intersect(SCB_SCENE, ray, &hit))\n"
    "        shade = \"@#*+=-:.\"[clamp(convert_int_sat(8 * (hit.t - 1) / size.z), 0, 7)];\n"
    "    picture[y * get_global_size(0) + x] = shade;\n"
    "}\n";

static scb_error err;

static void check(int status)
{
    if (status != 0) {
        fprintf(stderr, "depth: %s\n", err.status ? err.message : "an OpenCL call failed");
        exit(1);
    }
}

int main(int argc, char **argv)
{
    scb_cl_device device;
    cl_context context;
    cl_command_queue queue;
    check(scb_cl_choose_device(NULL, &device, &err));
    check(scb_cl_create_queue(device.id, &context, &queue, &err));

    scb_scene *scene;
    scb_cl_scene *gpu;
    cl_program program;
    check(scb_open(argc > 1 ? argv[1] : "scene.sblob", NULL, &scene, &err));
    check(scb_cl_load(scene, queue, NULL, &gpu, &err));
    check(scb_cl_build_program(gpu, source, NULL, &program, &err));
    cl_kernel kernel = clCreateKernel(program, "depth", NULL);
    check(scb_cl_set_scene_args(gpu, kernel, 3, &err));

    /* The bounds are in the source's coordinates; a kernel's are relative to the origin. */
    scb_cl_info info;
    scb_cl_get_info(gpu, &info);
    const scb_scene_record *scenes = scb_get_table(scene, SCB_TABLE_SCENES, NULL);
    cl_float3 low = {0}, high = {0};
    for (int axis = 0; axis < 3; axis++) {
        low.s[axis] = (float)(scenes[info.scene_index].bounds_min[axis] - info.origin[axis]);
        high.s[axis] = (float)(scenes[info.scene_index].bounds_max[axis] - info.origin[axis]);
    }
    char picture[HEIGHT][WIDTH];
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof picture, NULL, NULL);
    check(clSetKernelArg(kernel, 0, sizeof low, &low));
    check(clSetKernelArg(kernel, 1, sizeof high, &high));
    check(clSetKernelArg(kernel, 2, sizeof(cl_mem), &buffer));
    const size_t size[2] = {WIDTH, HEIGHT};
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof picture, picture, 0, NULL, NULL));
    for (int y = 0; y < HEIGHT; y++)
        printf("%.*s\n", WIDTH, picture[y]);

    scb_cl_unload(gpu);
    scb_close(scene);
    return clReleaseMemObject(buffer) || clReleaseKernel(kernel) || clReleaseProgram(program) ||
           clReleaseCommandQueue(queue) || clReleaseContext(context);
}

/* Opens a scene in any format, and finds its height above a point: height FILE X Z */
#include <sceneblob/io.h>
#include <sceneblob/opencl.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("Usage: height FILE X Z\n", stderr);
        return 2;
    }
    const double top = 1000;
    /* Origin, least t, direction, greatest t. */
    double ray[8] = {strtod(argv[2], NULL), top, strtod(argv[3], NULL), 0, 0, -1, 0, 2 * top};
    scb_cl_host_rays rays = {.rays = ray, .count = 1, .type = SCB_FLOAT64};
    scb_scene *scene;
    scb_cl_device device;
    cl_context context;
    cl_command_queue queue;
    scb_cl_scene *gpu;
    scb_hit hit;
    scb_error err;
    if (scb_import(argv[1], NULL, &scene, &err) || scb_cl_choose_device(NULL, &device, &err) ||
        scb_cl_create_queue(device.id, &context, &queue, &err) ||
        scb_cl_load(scene, queue, NULL, &gpu, &err) ||
        scb_cl_intersect_host(gpu, &rays, &hit, &err)) {
        fprintf(stderr, "height: %s\n", err.message);
        return 1;
    }
    if (hit.triangle == SCB_NONE)
        puts("nothing");
    else
        printf("%.3f\n", top - hit.t);
    scb_cl_unload(gpu);
    scb_close(scene);
    return clReleaseCommandQueue(queue) || clReleaseContext(context);
}

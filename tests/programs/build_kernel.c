/* Builds an OpenCL file against the device library: build_kernel SCENE.sblob SOURCE.cl */
#include <sceneblob/file.h>
#include <sceneblob/opencl.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static scb_error err;

static void check(scb_status status)
{
    if (status != SCB_OK) {
        fprintf(stderr, "%s\n", err.message);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    scb_mapped_file file;
    check(scb_map_file(argv[2], &file, &err));
    char *source = calloc(file.size_bytes + 1, 1);
    if (!source)
        return 1;
    memcpy(source, file.bytes, file.size_bytes);

    scb_scene *scene = NULL;
    scb_cl_device device;
    cl_context context = NULL;
    cl_command_queue queue = NULL;
    scb_cl_scene *gpu = NULL;
    cl_program program = NULL;
    check(scb_open(argv[1], NULL, &scene, &err));
    check(scb_cl_choose_device(getenv("SCENEBLOB_DEVICE"), &device, &err));
    check(scb_cl_create_queue(device.id, &context, &queue, &err));
    check(scb_cl_load(scene, queue, NULL, &gpu, &err));
    check(scb_cl_build_program(gpu, source, NULL, &program, &err));
    free(source);
    return 0;
}

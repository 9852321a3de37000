/* Moves, adds and removes instances of a loaded scene, and measures the range along a road. */
#include <sceneblob/motion.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static scb_error err;

static void check(scb_status status)
{
    if (status != SCB_OK) {
        fprintf(stderr, "traffic: %s\n", err.message);
        exit(1);
    }
}

/* One movable instance of mesh 0, a triangle that stands across the x axis. */
static scb_scene *build_scene(void)
{
    const float corners[3][3] = {{0, -1, -1}, {0, 2, -1}, {0, -1, 2}};
    const scb_mesh_input mesh = {.vertex_count = 3, .triangle_count = 1, .positions = {corners, 0}};
    const scb_instance_input car = {.name = "car", .target = 0, .flags = SCB_INSTANCE_MOVABLE};
    scb_builder *builder;
    scb_scene *scene;
    uint32_t road;
    check(scb_builder_create(NULL, &builder, &err));
    check(scb_builder_add_mesh(builder, &mesh, NULL, &err));
    check(scb_builder_add_list(builder, "road", &car, 1, &road, &err));
    check(scb_builder_add_scene(builder, "town", road, 0, NULL, &err));
    check(scb_builder_finish(builder, &scene, &err));
    scb_builder_destroy(builder);
    return scene;
}

static void print_range(scb_cl_scene *gpu, const char *event)
{
    const scb_ray ray = {{0, 0, 0}, 0, {1, 0, 0}, INFINITY};
    scb_hit hit;
    check(scb_cl_intersect_host(gpu, &(scb_cl_host_rays){.rays = &ray, .count = 1}, &hit, &err));
    printf("%s: range %.3f\n", event, hit.t);
}

int main(void)
{
    scb_cl_device device;
    cl_context context;
    cl_command_queue queue;
    scb_cl_scene *gpu;
    scb_scene *scene = build_scene();
    check(scb_cl_choose_device(getenv("SCENEBLOB_DEVICE"), &device, &err));
    check(scb_cl_create_queue(device.id, &context, &queue, &err));
    check(scb_cl_load(scene, queue, NULL, &gpu, &err));

    uint32_t car;
    check(scb_find_movable(scene, "car", 0, &car, &err));
    for (int x = 40; x > 0; x -= 10) {
        const float transform[3][4] = {{1, 0, 0, (float)x}, {0, 1, 0, 0}, {0, 0, 1, 0}};
        scb_cl_host_moves moves = {.instances = &car, .transforms = transform, .count = 1};
        check(scb_cl_move_instances_host(gpu, &moves, &err));
        print_range(gpu, "the car moves");
    }

    const scb_instance_input van = {.target = 0,
                                    .flags = SCB_INPUT_TRANSFORM,
                                    .transform = {{1, 0, 0, 5}, {0, 2, 0, 0}, {0, 0, 2, 0}}};
    scb_added_instance added;
    check(scb_cl_add_instances_host(gpu, &van, 1, &added, &err));
    print_range(gpu, "a van cuts in");
    check(scb_cl_remove_instances_host(gpu, (uint32_t[]){car, added.instance}, 2, &err));
    print_range(gpu, "both leave");

    scb_cl_unload(gpu);
    scb_close(scene);
    return clReleaseCommandQueue(queue) || clReleaseContext(context);
}

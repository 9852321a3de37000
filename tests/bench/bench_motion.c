/* Times updates of movable instances, and the tracing that follows beside a fresh conversion's.
 *     bench_motion all SCENE REPEAT RAYS.npy    gives every movable instance its own transform
 *     bench_motion cars SCENE REPEAT RAYS.npy   drives 1,000 cars through the scene */
#include "bench/updating.h"
#include "opencl/memory/buffers.h"

#include <sceneblob/motion.h>

#include <string.h>

enum { CAR_COUNT = 1000, FRAME_COUNT = 1000, FRAMES_PER_CHECK = 250, CAR_SIDES = 16 };

static void time_updates(const rig *r, scb_cl_scene *gpu, const scb_cl_host_moves *host)
{
    scb_cl_moves moves = {.count = host->count};
    const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
    MUST(scb_cl_create_buffer(gpu, flags, host->count * sizeof(uint32_t), host->instances,
                              &moves.instances, &err));
    MUST(scb_cl_create_buffer(gpu, flags, host->count * sizeof(scb_transform), host->transforms,
                              &moves.transforms, &err));
    double *calls = r->seconds + r->repeat_count + 1, medians[2];
    for (int from_host = 0; from_host < 2; from_host++) {
        for (size_t i = 0; i <= r->repeat_count; i++) {
            moves.device_seconds = &r->seconds[i];
            double start = scb_os_seconds();
            MUST(from_host ? scb_cl_move_instances_host(gpu, host, &err)
                           : scb_cl_move_instances(gpu, &moves, &err));
            calls[i] = scb_os_seconds() - start;
        }
        medians[from_host] = median(calls + 1, r->repeat_count);
    }
    printf("{\"count\": %u, \"kernels\": %g, \"call\": %g, \"host_call\": %g}\n", host->count,
           median(r->seconds + 1, r->repeat_count), medians[0], medians[1]);
    scb_cl_release_buffer(moves.instances);
    scb_cl_release_buffer(moves.transforms);
}

/* An update builds the tree afresh, so giving the file's own transforms is the whole work, and
 * leaves the file as the fresh conversion to compare with. */
static void move_all(const rig *r)
{
    uint64_t count;
    const scb_instance *instances = scb_get_table(r->scene, SCB_TABLE_INSTANCES, &count);
    const scb_transform *stored = scb_get_table(r->scene, SCB_TABLE_TRANSFORMS, NULL);
    uint32_t *rows = must_allocate(count, sizeof *rows);
    scb_transform *transforms = must_allocate(count, sizeof *transforms);
    scb_cl_host_moves moves = {.instances = rows, .transforms = transforms};
    for (uint32_t i = 0; i < count; i++)
        if (instances[i].flags & SCB_INSTANCE_MOVABLE) {
            rows[moves.count] = i;
            transforms[moves.count++] = stored[i];
        }
    scb_cl_scene *gpu = load(r, r->scene);
    time_updates(r, gpu, &moves);
    compare_with_file(r, gpu, r->scene);
    scb_cl_unload(gpu);
    free(rows);
    free(transforms);
}

/* Each car crosses the scene once, on a line of its own near the ground, at its own phase. */
static void place_cars(const scb_scene_record *town, uint32_t frame, double (*transforms)[3][4])
{
    const double *low = town->bounds_min, *high = town->bounds_max;
    double length = (high[0] - low[0] + high[2] - low[2]) / 500;
    for (uint32_t car = 0; car < CAR_COUNT; car++) {
        double turn = car * 2.39996, c = cos(turn), s = sin(turn);
        double way = (double)frame / FRAME_COUNT;
        double x = fmod(2 + car * 0.754878 + c * way, 1), z = fmod(2 + car * 0.569840 + s * way, 1);
        const double rows[3][4] = {
            {c * length, 0, -s * length / 2, low[0] + x * (high[0] - low[0])},
            {0, length / 3, 0, low[1] + (high[1] - low[1]) / 8},
            {s * length, 0, c * length / 2, low[2] + z * (high[2] - low[2])}};
        memcpy(transforms[car], rows, sizeof rows);
    }
}

static uint32_t add_car_mesh(scb_builder *builder)
{
    float corners[CAR_SIDES * CAR_SIDES][6][3];
    const uint32_t steps[6][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    for (uint32_t cell = 0; cell < CAR_SIDES * CAR_SIDES; cell++)
        for (int i = 0; i < 6; i++) {
            uint32_t ring = cell / CAR_SIDES + steps[i][0], side = cell + steps[i][1];
            float along = (float)ring * 3.14159265F / CAR_SIDES;
            float around = (float)(side % CAR_SIDES) * 6.2831853F / CAR_SIDES;
            corners[cell][i][0] = cosf(along);
            corners[cell][i][1] = sinf(along) * cosf(around);
            corners[cell][i][2] = sinf(along) * sinf(around);
        }
    scb_mesh_input mesh = {.vertex_count = 6 * CAR_SIDES * CAR_SIDES,
                           .triangle_count = 2 * CAR_SIDES * CAR_SIDES,
                           .positions = {corners, 0}};
    uint32_t id;
    MUST(scb_builder_add_mesh(builder, &mesh, &id, &err));
    return id;
}

/* The cars are the last instances. */
static scb_scene *convert_with_cars(const rig *r, double (*transforms)[3][4])
{
    scb_builder *builder;
    scb_instance_input *inputs = must_allocate(1 + CAR_COUNT, sizeof *inputs);
    MUST(scb_builder_create(NULL, &builder, &err));
    inputs[0].flags = SCB_INSTANCE_OF_LIST;
    MUST(scb_builder_add_open_scene(builder, r->scene, 0, &inputs[0].target, &err));
    uint32_t mesh = add_car_mesh(builder), root;
    for (uint32_t car = 0; car < CAR_COUNT; car++) {
        inputs[1 + car].target = mesh;
        inputs[1 + car].flags = SCB_INSTANCE_MOVABLE | SCB_INPUT_TRANSFORM;
        memcpy(inputs[1 + car].transform, transforms[car], sizeof *transforms);
    }
    scb_scene *scene;
    MUST(scb_builder_add_list(builder, NULL, inputs, 1 + CAR_COUNT, &root, &err));
    MUST(scb_builder_add_scene(builder, NULL, root, 0, NULL, &err));
    MUST(scb_builder_finish(builder, &scene, &err));
    scb_builder_destroy(builder);
    free(inputs);
    return scene;
}

static void drive_cars(const rig *r)
{
    static double transforms[CAR_COUNT][3][4], calls[FRAME_COUNT], kernels[FRAME_COUNT];
    const scb_scene_record *town = scb_get_table(r->scene, SCB_TABLE_SCENES, NULL);
    place_cars(town, 0, transforms);
    scb_scene *first = convert_with_cars(r, transforms);
    scb_cl_scene *gpu = load(r, first);
    uint64_t instance_count;
    scb_get_table(first, SCB_TABLE_INSTANCES, &instance_count);
    scb_cl_host_moves moves = {.transforms = transforms,
                               .first_instance = (uint32_t)instance_count - CAR_COUNT,
                               .count = CAR_COUNT,
                               .type = SCB_FLOAT64};
    for (uint32_t frame = 1; frame <= FRAME_COUNT; frame++) {
        place_cars(town, frame, transforms);
        moves.device_seconds = &kernels[frame - 1];
        double start = scb_os_seconds();
        MUST(scb_cl_move_instances_host(gpu, &moves, &err));
        calls[frame - 1] = scb_os_seconds() - start;
        if (frame % FRAMES_PER_CHECK == 0) {
            scb_scene *fresh = convert_with_cars(r, transforms);
            compare_with_file(r, gpu, fresh);
            scb_close(fresh);
        }
    }
    printf("{\"kernels\": %g, \"host_call\": %g}\n", median(kernels, FRAME_COUNT),
           median(calls, FRAME_COUNT));
    scb_cl_unload(gpu);
    scb_close(first);
}

int main(int argc, char **argv)
{
    require(argc == 5, "usage: bench_motion all|cars SCENE REPEAT RAYS.npy");
    rig r = open_rig(argv + 2);
    (strcmp(argv[1], "all") == 0 ? move_all : drive_cars)(&r);
    close_rig(&r);
    return 0;
}

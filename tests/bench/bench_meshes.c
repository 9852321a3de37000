/* Times changes to meshes, and the tracing that follows.
 *     bench_meshes build SCENE REPEAT RAYS.npy   builds and refits the scene's one mesh from
 * buffers bench_meshes sheet SCENE FRAMES RAYS.npy   waves a sheet of 20,000 triangles in the scene
 */
#include "bench/updating.h"
#include "opencl/memory/buffers.h"

#include <sceneblob/meshes.h>

#include <string.h>

enum { SHEET_CELLS = 100, SHEET_SIDE = SHEET_CELLS + 1, CHECK_COUNT = 8, CHECK_REPEATS = 5 };
enum { SHEET_VERTICES = SHEET_SIDE * SHEET_SIDE, SHEET_TRIANGLES = 2 * SHEET_CELLS * SHEET_CELLS };

static cl_mem send(scb_cl_scene *gpu, const void *bytes, size_t size_bytes)
{
    cl_mem buffer;
    MUST(scb_cl_create_buffer(gpu, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size_bytes, bytes,
                              &buffer, &err));
    return buffer;
}

/* Prints the medians of replacing the mesh, or if `geometry` is NULL of deforming it. */
static void time_changes(const rig *r, scb_cl_scene *gpu, const scb_cl_deformation *deformation,
                         const scb_cl_geometry *geometry)
{
    double *calls = r->seconds + r->repeat_count + 1;
    for (size_t i = 0; i <= r->repeat_count; i++) {
        uint32_t build_count;
        scb_cl_update_options options = {.device_seconds = &r->seconds[i],
                                         .build_count = &build_count};
        double start = scb_os_seconds();
        MUST(geometry ? scb_cl_replace_mesh(gpu, deformation->mesh, geometry, &options, &err)
                      : scb_cl_deform_meshes(gpu, deformation, 1, &options, &err));
        calls[i] = scb_os_seconds() - start;
        require(build_count == (geometry != NULL), "a refit became a build");
    }
    printf("{\"kernels\": %g, \"call\": %g}\n", median(r->seconds + 1, r->repeat_count),
           median(calls + 1, r->repeat_count));
}

/* The mesh goes into an empty scene, and the file stands for a conversion to compare with. */
static void build_and_refit(const rig *r)
{
    const scb_mesh *mesh = scb_get_table(r->scene, SCB_TABLE_MESHES, NULL);
    scb_builder *builder;
    scb_scene *empty;
    MUST(scb_builder_create(NULL, &builder, &err));
    MUST(scb_builder_finish(builder, &empty, &err));
    scb_builder_destroy(builder);
    scb_cl_scene *gpu;
    scb_cl_room room = {.spare_vertices = mesh->vertex_count,
                        .spare_triangles = mesh->triangle_count};
    MUST(scb_cl_load_with(empty, r->session.queue, NULL, &room, &gpu, &err));
    scb_cl_geometry geometry = {
        .vertex_count = mesh->vertex_count,
        .triangle_count = mesh->triangle_count,
        .positions.buffer = send(gpu, scb_get_table(r->scene, SCB_TABLE_POSITIONS, NULL),
                                 mesh->vertex_count * sizeof(float[3])),
        .triangles.buffer = send(gpu, scb_get_table(r->scene, SCB_TABLE_TRIANGLES, NULL),
                                 mesh->triangle_count * sizeof(uint32_t[3]))};
    scb_cl_deformation deformation = {.positions = geometry.positions};
    MUST(scb_cl_add_mesh(gpu, &geometry, NULL, &deformation.mesh, &err));
    MUST(scb_cl_add_instances_host(gpu, &(scb_instance_input){.target = deformation.mesh}, 1, NULL,
                                   &err));
    time_changes(r, gpu, &deformation, &geometry);
    time_changes(r, gpu, &deformation, NULL);
    compare_with_file(r, gpu, r->scene);
    scb_cl_release_buffer(geometry.positions.buffer);
    scb_cl_release_buffer(geometry.triangles.buffer);
    scb_cl_unload(gpu);
    scb_close(empty);
}

typedef struct sheet {
    float positions[SHEET_VERTICES][3];
    uint32_t triangles[SHEET_TRIANGLES][3];
} sheet;

/* It starts flat across the room. Waves grow in it, while it twists and turns about the middle. */
static void wave(const scb_scene_record *room, double time, sheet *s)
{
    for (uint32_t i = 0; i < SHEET_VERTICES; i++) {
        uint32_t row = i / SHEET_SIDE, column = i % SHEET_SIDE;
        double u = (double)column / SHEET_CELLS - 0.5, v = (double)row / SHEET_CELLS - 0.5;
        double turn = time * (6 + 8 * v);
        double lift = 0.15 * fmin(4 * time, 1) * sin(14 * u + 60 * time) * cos(9 * v - 35 * time);
        double at[3] = {u * cos(turn) - lift * sin(turn), u * sin(turn) + lift * cos(turn), v};
        for (int k = 0; k < 3; k++)
            s->positions[i][k] =
                (float)(room->bounds_min[k] +
                        (0.5 + 0.8 * at[k]) * (room->bounds_max[k] - room->bounds_min[k]));
    }
}

static scb_mesh_input describe_sheet(sheet *s)
{
    for (size_t cell = 0; cell < SHEET_TRIANGLES / 2; cell++) {
        uint32_t a = (uint32_t)(cell + cell / SHEET_CELLS), c = a + SHEET_SIDE + 1;
        memcpy(s->triangles[2 * cell], (uint32_t[3]){a, a + 1, c}, sizeof *s->triangles);
        memcpy(s->triangles[2 * cell + 1], (uint32_t[3]){a, c, c - 1}, sizeof *s->triangles);
    }
    return (scb_mesh_input){.vertex_count = SHEET_VERTICES,
                            .triangle_count = SHEET_TRIANGLES,
                            .positions = {s->positions, 0},
                            .triangles = {s->triangles, 0}};
}

/* Bit 1 of a ray's mask sees only the sheet. */
static scb_scene *hang_in_room(const rig *r, const scb_mesh_input *mesh, uint32_t *id)
{
    scb_builder *builder;
    scb_scene *scene;
    scb_instance_input both[2] = {{.flags = SCB_INSTANCE_OF_LIST, .mask = 1}};
    MUST(scb_builder_create(NULL, &builder, &err));
    MUST(scb_builder_add_open_scene(builder, r->scene, 0, &both[0].target, &err));
    MUST(scb_builder_add_mesh(builder, mesh, id, &err));
    MUST(scb_builder_set_deformable(builder, *id, &err));
    both[1].target = *id;
    MUST(scb_builder_add_list(builder, NULL, both, 2, NULL, &err));
    MUST(scb_builder_finish(builder, &scene, &err));
    scb_builder_destroy(builder);
    return scene;
}

/* The room is hidden while the two are compared, so that it does not mask a slow sheet. */
static void wave_sheet(rig *r)
{
    static sheet s;
    const scb_scene_record *room = scb_get_table(r->scene, SCB_TABLE_SCENES, NULL);
    scb_mesh_input mesh = describe_sheet(&s);
    scb_cl_deformation deformation = {0};
    wave(room, 0, &s);
    scb_scene *scene = hang_in_room(r, &mesh, &deformation.mesh);
    scb_cl_scene *gpu = load(r, scene), *fresh = load(r, scene);
    deformation.positions.buffer = send(gpu, s.positions, sizeof s.positions);
    size_t frame_count = r->repeat_count;
    double *calls = must_allocate(frame_count, sizeof *calls), total = 0;
    uint32_t built, build_count = 0;
    MUST(scb_cl_deform_meshes(gpu, &deformation, 1, NULL, &err));
    r->repeat_count = frame_count < CHECK_REPEATS ? frame_count : CHECK_REPEATS;
    r->mask = 2;
    for (size_t frame = 1; frame <= frame_count; frame++) {
        wave(room, (double)frame / (double)frame_count, &s);
        MUST(scb_cl_write_buffer(gpu, deformation.positions.buffer, 0, s.positions,
                                 sizeof s.positions, &err));
        double start = scb_os_seconds();
        MUST(scb_cl_deform_meshes(gpu, &deformation, 1,
                                  &(scb_cl_update_options){.build_count = &built}, &err));
        total += calls[frame - 1] = scb_os_seconds() - start;
        build_count += built;
        if (frame * CHECK_COUNT % frame_count < CHECK_COUNT) {
            MUST(scb_cl_replace_mesh_host(fresh, deformation.mesh, &mesh, NULL, &err));
            compare(r, gpu, fresh);
        }
    }
    printf("{\"call\": %g, \"mean_call\": %g, \"builds\": %u}\n", median(calls, frame_count),
           total / (double)frame_count, build_count);
    scb_cl_release_buffer(deformation.positions.buffer);
    scb_cl_unload(gpu);
    scb_cl_unload(fresh);
    scb_close(scene);
    free(calls);
}

int main(int argc, char **argv)
{
    require(argc == 5, "usage: bench_meshes build|sheet SCENE REPEAT RAYS.npy");
    rig r = open_rig(argv + 2);
    if (strcmp(argv[1], "build") == 0)
        build_and_refit(&r);
    else
        wave_sheet(&r);
    close_rig(&r);
    return 0;
}

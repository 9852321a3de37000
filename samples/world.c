/* One world from many files: places each file twice, in a row of plots, and looks down on all the
 * plots from one kernel. The files' BVHs are reused. world A.sblob B.sblob C.sblob */
#include "sample.h"

enum { FILE_COUNT = 3, PLOT_COUNT = 2 * FILE_COUNT };

static const char source[] = "#include \"sceneblob.cl\"\n"
                             "kernel void look_down(SCB_SCENE_ARGS)\n"
                             "{\n"
                             "    size_t plot = get_global_id(0);\n"
                             "    scb_ray ray = {{2 * plot, 10, 0}, 0, {0, -1, 0}, INFINITY};\n"
                             "    scb_hit hit;\n"
                             "    scb_intersect(SCB_SCENE, ray, &hit);\n"
                             "    hits_set(SCB_SCENE, plot, (hits_row){hit.t, hit.placement});\n"
                             "}\n";

typedef struct sighting {
    float t;
    uint32_t placement;
} sighting;

/* Gives the file's default scene two plots, at sizes 1 and 0.5. Each file
 * keeps its source's coordinates, however far out, and the builder reconciles them. */
static void place_twice(scb_builder *builder, const char *path, int first_plot,
                        scb_instance_input *plots)
{
    scb_scene *part;
    uint32_t list;
    check(scb_open(path, NULL, &part, &err));
    check(scb_builder_add_open_scene(builder, part, scb_default_scene(part), &list, &err));
    const scb_scene_record *scenes = scb_get_table(part, SCB_TABLE_SCENES, NULL);
    const double *low = scenes[scb_default_scene(part)].bounds_min;
    const double *high = scenes[scb_default_scene(part)].bounds_max;
    double size = 0;
    for (int axis = 0; axis < 3; axis++)
        size = high[axis] - low[axis] > size ? high[axis] - low[axis] : size;

    for (int plot = first_plot; plot < first_plot + 2; plot++) {
        double scale = (plot == first_plot ? 1 : 0.5) / size;
        plots[plot] = (scb_instance_input){
            .name = path, .target = list, .flags = SCB_INSTANCE_OF_LIST | SCB_INPUT_TRANSFORM};
        for (int axis = 0; axis < 3; axis++) {
            plots[plot].transform[axis][axis] = scale;
            plots[plot].transform[axis][3] = -scale * (low[axis] + high[axis]) / 2;
        }
        plots[plot].transform[0][3] += 2 * plot;
    }
    scb_close(part);
}

int main(int argc, char **argv)
{
    if (argc != 1 + FILE_COUNT) {
        fputs("usage: world A.sblob B.sblob C.sblob\n", stderr);
        return 2;
    }
    /* With the origin pinned at zero, the kernel's coordinates are the world's. */
    scb_builder *builder;
    check(scb_builder_create(&(scb_build_options){.flags = SCB_BUILD_PIN_ORIGIN}, &builder, &err));
    const scb_field fields[] = {
        {"t", SCB_TYPE_F32, .offset = offsetof(sighting, t)},
        {"placement", SCB_TYPE_U32, .offset = offsetof(sighting, placement)}};
    scb_table_input table = {
        .name = "hits", .fields = fields, .field_count = 2, .row_count = PLOT_COUNT};
    uint32_t hits_id, root;
    check(scb_builder_add_table(builder, &table, &hits_id, &err));

    scb_instance_input plots[PLOT_COUNT];
    for (int i = 0; i < FILE_COUNT; i++)
        place_twice(builder, argv[1 + i], 2 * i, plots);
    check(scb_builder_add_list(builder, "plots", plots, PLOT_COUNT, &root, &err));
    check(scb_builder_add_scene(builder, "world", root, 0, NULL, &err));
    scb_scene *world = finish(builder);

    session s = start(world, (const char *[]){"hits", NULL}, source, "-DSCB_WRITE_hits");
    run(&s, "look_down", PLOT_COUNT);
    sighting hits[PLOT_COUNT];
    check(scb_cl_read_rows(s.gpu, hits_id, 0, PLOT_COUNT, hits, &err));
    const scb_instance *instances = scb_get_table(world, SCB_TABLE_INSTANCES, NULL);
    for (int plot = 0; plot < PLOT_COUNT; plot++) {
        scb_placement_info info;
        uint32_t outermost;
        if (scb_get_placement(world, 0, hits[plot].placement, &info, &outermost, 1, NULL) == SCB_OK)
            printf("plot %d: height %.4f in %s\n", plot, 10 - hits[plot].t,
                   scb_get_name(world, instances[outermost].name));
        else
            printf("plot %d: nothing\n", plot);
    }
    stop(&s);
    scb_close(world);
    return 0;
}

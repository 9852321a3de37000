/* A ragged table and a parameter block: one step of gravity within galaxies of differing size.
 * Prints each star's galaxy, mass, position and velocity, before the step and after it. */
#include "sample.h"

typedef struct star {
    cl_float3 position;
    cl_float3 velocity;
    float mass;
} star;

typedef struct physics {
    float gravity, softening, seconds;
} physics;

static const scb_field star_fields[] = {
    {"position", SCB_TYPE_F32, offsetof(star, position), .lanes = 3},
    {"velocity", SCB_TYPE_F32, offsetof(star, velocity), .lanes = 3},
    {"mass", SCB_TYPE_F32, .offset = offsetof(star, mass)}};
static const scb_field physics_fields[] = {
    {"gravity", SCB_TYPE_F32, .offset = offsetof(physics, gravity)},
    {"softening", SCB_TYPE_F32, .offset = offsetof(physics, softening)},
    {"seconds", SCB_TYPE_F32, .offset = offsetof(physics, seconds)}};

static const char source[] =
    "#define STAR(row, member) SCB_FIELD(SCB_SCENE, stars, row, member)\n"
    "kernel void pull(SCB_SCENE_ARGS)\n"
    "{\n"
    "    physics_row physics = physics_get(SCB_SCENE, 0);\n"
    "    scb_user_run galaxy = stars_run(SCB_SCENE, get_global_id(0));\n"
    "    ulong end = galaxy.first_row + galaxy.row_count;\n"
    "    for (ulong i = galaxy.first_row; i < end; i++) {\n"
    "        float3 sum = 0;\n"
    "        for (ulong j = galaxy.first_row; j < end; j++) {\n"
    "            float3 way = STAR(j, position) - STAR(i, position);\n"
    "            float gap = hypot(length(way), physics.softening);\n"
    "            sum += STAR(j, mass) * way / (gap * gap * gap);\n"
    "        }\n"
    "        STAR(i, velocity) += physics.gravity * physics.seconds * sum;\n"
    "    }\n"
    "}\n"
    "kernel void drift(SCB_SCENE_ARGS)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    STAR(i, position) += physics_get(SCB_SCENE, 0).seconds * STAR(i, velocity);\n"
    "}\n";

enum { GALAXY_COUNT = 4, STAR_COUNT = 12 };
static const uint64_t offsets[GALAXY_COUNT + 1] = {0, 2, 9, 9, STAR_COUNT};

static void print_stars(const star *stars)
{
    for (int galaxy = 0; galaxy < GALAXY_COUNT; galaxy++)
        for (const star *s = stars + offsets[galaxy]; s < stars + offsets[galaxy + 1]; s++)
            printf("%d %g  %f %f %f  %f %f %f\n", galaxy, s->mass, s->position.s[0],
                   s->position.s[1], s->position.s[2], s->velocity.s[0], s->velocity.s[1],
                   s->velocity.s[2]);
}

int main(void)
{
    const physics constants = {.gravity = 2, .softening = 0.25F, .seconds = 0.5F};
    star stars[STAR_COUNT];
    for (int i = 0; i < STAR_COUNT; i++)
        stars[i] = (star){.position = {{(float)(i % 3), (float)(i % 4), (float)(i % 5)}},
                          .velocity = {{0, 0, 1}},
                          .mass = (float)(1 + i)};
    print_stars(stars);

    scb_builder *builder;
    uint32_t stars_id;
    check(scb_builder_create(NULL, &builder, &err));
    scb_table_input block = {.name = "physics",
                             .kind = SCB_ROWS_SINGLE,
                             .fields = physics_fields,
                             .field_count = 3,
                             .rows = {&constants, 0},
                             .row_count = 1};
    scb_table_input ragged = {.name = "stars",
                              .kind = SCB_ROWS_RAGGED,
                              .fields = star_fields,
                              .field_count = 3,
                              .rows = {stars, sizeof *stars},
                              .row_count = STAR_COUNT,
                              .offsets = offsets,
                              .run_count = GALAXY_COUNT};
    check(scb_builder_add_table(builder, &block, NULL, &err));
    check(scb_builder_add_table(builder, &ragged, &stars_id, &err));
    scb_scene *scene = finish(builder);

    session s = start(scene, (const char *[]){"stars", NULL}, source, "-DSCB_WRITE_stars");
    run(&s, "pull", GALAXY_COUNT);
    run(&s, "drift", STAR_COUNT);
    check(scb_cl_read_rows(s.gpu, stars_id, 0, STAR_COUNT, stars, &err));
    print_stars(stars);
    stop(&s);
    scb_close(scene);
    return 0;
}

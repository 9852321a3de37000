#include "support/furnished.h"

#include "support/draw.h"
#include "support/model.h"
#include "support/testing.h"

#include <sceneblob/tables.h>

enum { IMAGE_SIDE = 32, NOISE_COUNT = 2048, BALL_COUNT = 12 };

static void add_material(scb_builder *builder, uint64_t *seed)
{
    uint32_t texels[IMAGE_SIDE * IMAGE_SIDE];
    for (int i = 0; i < IMAGE_SIDE * IMAGE_SIDE; i++)
        texels[i] = (uint32_t)draw_bits(seed);
    scb_image_input image = {"noise", SCB_TEXELS_RGBA8_SRGB, IMAGE_SIDE, IMAGE_SIDE, texels};
    scb_texture texture;
    scb_material material;
    scb_default_texture(0, &texture);
    scb_default_material(&material);
    material.alpha_mode = SCB_ALPHA_MASK;
    material.alpha_cutoff = 0.4F;
    material.emission[0] = 1;
    material.textures[SCB_MAP_BASE_COLOUR] = material.textures[SCB_MAP_NORMAL] = 0;
    assert_ok(scb_builder_add_image(builder, &image, NULL, &err));
    assert_ok(scb_builder_add_texture(builder, &texture, NULL, &err));
    assert_ok(scb_builder_add_material(builder, "holed", &material, NULL, &err));
}

static scb_instance_input add_ball(scb_builder *builder, uint64_t *seed, const float *noise)
{
    shape ball = shape_ball(seed, 8, 12, 0.01);
    uint32_t *faces = allocate_for_test(ball.triangle_count, sizeof *faces);
    for (uint32_t i = 0; i < ball.triangle_count; i++)
        faces[i] = i / 2;
    scb_mesh_input mesh = {.name = "ball",
                           .vertex_count = ball.vertex_count,
                           .triangle_count = ball.triangle_count,
                           .positions = {ball.positions, 0},
                           .triangles = {ball.triangles, 0},
                           .normals = {ball.positions, 0},
                           .tangents = {noise, 0},
                           .uvs = {{noise + 1, 0}, {noise + 2, 0}},
                           .colours = {noise + 3, 0},
                           .faces = faces,
                           .groups = (scb_group[]){{0, 0}, {ball.triangle_count / 2, SCB_NONE}},
                           .group_count = 2};
    scb_instance_input instance = {.name = "ball"};
    assert_ok(scb_builder_add_mesh(builder, &mesh, &instance.target, &err));
    free(faces);
    shape_free(&ball);
    return instance;
}

static scb_instance_input add_list(scb_builder *builder, const scb_instance_input *instances,
                                   uint32_t count)
{
    scb_instance_input list = {.flags = SCB_INSTANCE_OF_LIST};
    assert_ok(scb_builder_add_list(builder, "list", instances, count, &list.target, &err));
    return list;
}

/* Parts to bake, and a shared ball below a list that is placed once, whose links get composed. */
static void add_scenes(scb_builder *builder, uint64_t *seed, const float *noise)
{
    static const double one[3] = {1, 1, 1};
    scb_instance_input shared = add_ball(builder, seed, noise), copies[BALL_COUNT];
    for (uint32_t i = 0; i < BALL_COUNT; i++)
        copies[i] = model_place(shared, seed, one, (double[]){3.0 * i, 0, 0});
    copies[0].flags |= SCB_INSTANCE_MOVABLE;
    scb_instance_input parts[] = {
        add_ball(builder, seed, noise),
        model_place(add_ball(builder, seed, noise), seed, one, (double[]){1.5, 0, 0}),
        model_place(add_list(builder, copies, BALL_COUNT), NULL, one, (double[]){-3, 3, 0})};
    uint32_t root = add_list(builder, parts, 3).target;
    scb_camera camera = {.height = 1};
    scb_light light = {.colour = {1, 1, 1}, .intensity = 1, .image = SCB_NONE};
    assert_ok(scb_builder_add_camera(builder, root, "camera", &camera, NULL, &err));
    assert_ok(scb_builder_add_light(builder, root, "light", &light, NULL, &err));
    assert_ok(scb_builder_add_scene(builder, "balls", root, 0, NULL, &err));
    scb_instance_input alone = model_place(shared, NULL, one, (double[]){0, 0, 10});
    assert_ok(scb_builder_add_scene(builder, "alone", add_list(builder, &alone, 1).target, 0, NULL,
                                    &err));
}

scb_scene *furnished_scene(void)
{
    uint64_t seed = 1;
    float noise[NOISE_COUNT];
    for (int i = 0; i < NOISE_COUNT; i++)
        noise[i] = (float)draw_between(&seed, 0.5, 1);
    scb_builder *builder;
    scb_scene *scene;
    assert_ok(scb_builder_create(NULL, &builder, &err));
    add_material(builder, &seed);
    add_scenes(builder, &seed, noise);
    scb_table_input table = {.name = "weights",
                             .fields = &(scb_field){.type = SCB_TYPE_F32},
                             .field_count = 1,
                             .rows = {noise, 0},
                             .row_count = NOISE_COUNT};
    assert_ok(scb_builder_add_table(builder, &table, NULL, &err));
    assert_ok(scb_builder_finish(builder, &scene, &err));
    scb_builder_destroy(builder);
    return scene;
}

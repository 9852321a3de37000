#include "support/specimen.h"

#include "base/error.h"
#include "container/layout.h"
#include "scene/image.h"

#include <sceneblob/materials.h>

#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof *(array)))

enum { GROUND, SPIKE, TWIN, POLES, SKINNED };
enum { CART, ARM, ROW, WORLD };
enum { PAINTED, GLOWING };
enum { MAX_CROWD_SIDE = 64 };

typedef struct vertex {
    float position[3];
    float normal[3];
    float tangent[4];
    float uv[2];
    float colour[4];
} vertex;

/* `vertices` has room for the indices and faces too. */
static scb_status add_ground(scb_builder *builder, uint32_t side, vertex *vertices, scb_error *err)
{
    uint32_t vertex_count = (side + 1) * (side + 1);
    uint32_t *indices = (uint32_t *)(vertices + vertex_count);
    uint32_t *faces = indices + (size_t)6 * side * side;
    for (uint32_t i = 0; i < vertex_count; i++) {
        uint32_t column = i % (side + 1);
        uint32_t row = i / (side + 1);
        float u = (float)column / (float)side;
        float v = (float)row / (float)side;
        float height = (float)(i * 7 % 5) / 8 / (float)side;
        vertices[i] =
            (vertex){{8 * u - 4, height, 8 * v - 4}, {0, 1, 0}, {1, 0, 0, 1}, {u, v}, {u, v, 1, 1}};
    }
    for (size_t quad = 0; quad < (size_t)side * side; quad++) {
        uint32_t a = (uint32_t)(quad + quad / side);
        const uint32_t corners[] = {a, a + side + 1, a + 1, a + side + 1, a + side + 2, a + 1};
        memcpy(&indices[6 * quad], corners, sizeof corners);
        faces[2 * quad] = faces[2 * quad + 1] = (uint32_t)quad;
    }
    const scb_group groups[] = {{0, GLOWING}, {3, PAINTED}};
    scb_mesh_input mesh = {.name = "ground",
                           .vertex_count = vertex_count,
                           .triangle_count = 2 * side * side,
                           .positions = {vertices->position, sizeof *vertices},
                           .triangles = {indices, 0},
                           .normals = {vertices->normal, sizeof *vertices},
                           .tangents = {vertices->tangent, sizeof *vertices},
                           .uvs = {{vertices->uv, sizeof *vertices}},
                           .colours = {vertices->colour, sizeof *vertices},
                           .faces = faces,
                           .groups = groups,
                           .group_count = COUNT(groups)};
    return scb_builder_add_mesh(builder, &mesh, NULL, err);
}

static scb_status add_meshes(scb_builder *builder, uint32_t ground_side, scb_error *err)
{
    size_t cell_count = (size_t)(ground_side + 1) * (ground_side + 1);
    vertex *room = malloc(cell_count * (sizeof *room + 8 * sizeof(uint32_t)));
    scb_status status = room ? add_ground(builder, ground_side, room, err) : scb_fail_memory(err);
    free(room);
    SCB_TRY(status);

    static const float tips[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    static const uint32_t sides[][3] = {{0, 2, 1}, {0, 1, 3}, {1, 1, 2}, {0, 3, 2}, {1, 2, 3}};
    scb_mesh_input spike = {.name = "spike",
                            .vertex_count = COUNT(tips),
                            .triangle_count = COUNT(sides),
                            .positions = {tips, 0},
                            .triangles = {sides, 0}};
    SCB_TRY(scb_builder_add_mesh(builder, &spike, NULL, err));
    spike.name = "twin";
    SCB_TRY(scb_builder_add_mesh(builder, &spike, NULL, err));

    /* Long and slanted, to invite spatial splits. */
    static const float poles[][3] = {{-4, 0, -4}, {4, 3, 4},  {4, 3.5F, 4},
                                     {4, 0, -4},  {-4, 3, 4}, {-4, 3.5F, 4}};
    return scb_builder_add_mesh(
        builder,
        &(scb_mesh_input){
            .name = "poles", .vertex_count = 6, .triangle_count = 2, .positions = {poles, 0}},
        NULL, err);
}

/* Their bytes are arbitrary. */
static scb_status add_newer_images(scb_builder *builder, scb_error *err)
{
    static const uint32_t formats[] = {SCB_TEXELS_BC7_SRGB, SCB_TEXELS_RGB8_SRGB,
                                       SCB_TEXELS_GREY16F, SCB_TEXELS_BC1_LINEAR};
    static const char bytes[32] = "0123456789:;<=>?@ABCDEFGHIJKLMN";
    for (uint32_t i = 0; i < COUNT(formats); i++) {
        scb_image_input image = {.format = formats[i], .width = 5, .height = 2, .texels = bytes};
        SCB_TRY(scb_builder_add_image(builder, &image, NULL, err));
    }
    return SCB_OK;
}

static scb_status add_materials(scb_builder *builder, scb_error *err)
{
    static const uint32_t paint[] = {0xff0000ff, 0xff00ff00, 0xffff0000, 0xffffffff};
    static const float sky[][4] = {{1, 2, 3, 1}, {0.5F, 0.25F, 0, 1}};
    const scb_image_input images[] = {
        {.name = "paint",
         .format = SCB_TEXELS_RGBA8_SRGB,
         .width = 2,
         .height = 2,
         .texels = paint},
        {.name = "sky", .format = SCB_TEXELS_RGBA32F, .width = 2, .height = 1, .texels = sky}};
    for (uint32_t i = 0; i < COUNT(images); i++)
        SCB_TRY(scb_builder_add_image(builder, &images[i], NULL, err));
    scb_texture texture;
    scb_default_texture(0, &texture);
    scb_material material;
    scb_default_material(&material);
    SCB_TRY(
        scb_builder_add_texture(builder, &texture, &material.textures[SCB_MAP_BASE_COLOUR], err));
    material.alpha_mode = SCB_ALPHA_MASK;
    SCB_TRY(scb_builder_add_material(builder, "painted", &material, NULL, err));
    scb_default_material(&material);
    material.emission[0] = 1;
    const scb_parameter coat[] = {{"clearcoat", 1, {0.5}}, {"clearcoat_texture", 1, {0}}};
    SCB_TRY(scb_builder_add_material_with(builder, "glowing", &material,
                                          &(scb_parameters){.items = coat, .count = COUNT(coat)},
                                          NULL, err));
    SCB_TRY(scb_builder_set_extras(builder, SCB_TABLE_MATERIALS, GLOWING, "{\"watts\":40}", err));
    return scb_builder_add_variant(builder, "dark", &(scb_replacement){GLOWING, PAINTED}, 1, NULL,
                                   err);
}

/* Turned about y, and scaled. */
static scb_instance_input place(const char *name, uint32_t target, uint32_t flags, double scale,
                                double x, double y, double z)
{
    return (scb_instance_input){.name = name,
                                .target = target,
                                .flags = flags | SCB_INPUT_TRANSFORM,
                                .transform = {{0.8 * scale, 0, 0.6 * scale, x},
                                              {0, scale, 0, y},
                                              {-0.6 * scale, 0, 0.8 * scale, z}}};
}

static scb_status add_lists(scb_builder *builder, specimen_size size, scb_error *err)
{
    const uint32_t crowd_side = size.crowd_side;
    const uint32_t of_list = SCB_INSTANCE_OF_LIST;
    const scb_instance_input cart[] = {place("wheel", SPIKE, SCB_INSTANCE_MOVABLE, 0.5, 1, 0, 0),
                                       place("body", TWIN, 0, 1, 0, 0, 0)};
    SCB_TRY(scb_builder_add_list(builder, "cart", cart, COUNT(cart), NULL, err));
    const scb_instance_input hand = place("hand", SPIKE, 0, -1, 0, 1, 0);
    SCB_TRY(scb_builder_add_list(builder, "arm", &hand, 1, NULL, err));

    scb_instance_input row[MAX_CROWD_SIDE];
    for (uint32_t i = 0; i < crowd_side; i++)
        row[i] = place(NULL, SPIKE, 0, 0.15, 0.2 * i - 3, 0, 0);
    SCB_TRY(scb_builder_add_list(builder, "row", row, crowd_side, NULL, err));

    enum { NAMED_COUNT = 7 };
    scb_instance_input world[NAMED_COUNT + MAX_CROWD_SIDE + 1] = {
        {.name = "ground", .target = GROUND},
        place("poles", POLES, 0, 0.75, 0, 0.5, 0),
        place("cart", CART, of_list | SCB_INSTANCE_MOVABLE, 1.5, -2, 1, 1),
        {.name = "empty", .target = SCB_NONE},
        place("flat", SPIKE, 0, 0, 0, 0, 0),
        place("arm", ARM, of_list | SCB_INPUT_USER_ID, 1.25, 2, 1, -2),
        place("ghost", TWIN, SCB_INPUT_MASK | SCB_INPUT_MATERIAL, 1, 2, 1, 2)};
    world[5].user_id = 7;
    world[6].mask = 2;
    world[6].material = GLOWING;
    for (uint32_t i = 0; i < crowd_side; i++)
        world[NAMED_COUNT + i] = place(NULL, ROW, of_list, 1, 0, 0.5, 0.2 * i - 3);
    world[NAMED_COUNT + crowd_side] = (scb_instance_input){.name = "skinned", .target = SKINNED};
    return scb_builder_add_list(builder, "world", world, NAMED_COUNT + crowd_side + size.is_lively,
                                NULL, err);
}

static scb_status add_fixtures(scb_builder *builder, scb_error *err)
{
    const double above[] = {1, 0, 0, 0, 0, 1, 0, 2, 0, 0, 1, 9};
    const scb_light lamp = {.colour = {1, 1, 1}, .intensity = 20, .image = SCB_NONE};
    const scb_light sky = {
        .kind = SCB_LIGHT_ENVIRONMENT, .colour = {1, 1, 1}, .intensity = 1, .image = 1};
    const scb_parameters focus = {.items = &(scb_parameter){"focus_distance", 1, {9}}, .count = 1};
    SCB_TRY(scb_builder_add_camera_with(builder, WORLD, "eye", &(scb_camera){.height = 1}, &focus,
                                        above, err));
    SCB_TRY(scb_builder_add_light(builder, WORLD, "lamp", &lamp, above, err));
    SCB_TRY(scb_builder_add_light(builder, WORLD, "sky", &sky, NULL, err));
    SCB_TRY(scb_builder_add_scene(builder, "cart", CART, 0, NULL, err));
    return scb_builder_add_scene(builder, "world", WORLD, SCB_SCENE_DEFAULT, NULL, err);
}

static scb_status add_tables(scb_builder *builder, scb_error *err)
{
    static const struct {
        float mass;
        uint16_t tags[2];
    } stones[] = {{1.5F, {1, 2}}, {2.5F, {3, 4}}, {4, {5, 6}}};
    const scb_field fields[] = {{.name = "mass", .type = SCB_TYPE_F32},
                                {.name = "tags", .type = SCB_TYPE_U16, .offset = 4, .shape = {2}}};
    const scb_table_input heaps = {.name = "heaps",
                                   .kind = SCB_ROWS_RAGGED,
                                   .fields = fields,
                                   .field_count = COUNT(fields),
                                   .rows = {stones, sizeof *stones},
                                   .row_count = COUNT(stones),
                                   .offsets = (const uint64_t[]){0, 1, 3},
                                   .run_count = 2};
    SCB_TRY(scb_builder_add_table(builder, &heaps, NULL, err));
    const scb_table_input hardness = {.name = "hardness",
                                      .kind = SCB_ROWS_PER_TRIANGLE,
                                      .fields = &(scb_field){.type = SCB_TYPE_U8},
                                      .field_count = 1,
                                      .first_owner = SPIKE,
                                      .rows = {(const uint8_t[]){9, 8, 7, 6, 5}, 1},
                                      .row_count = 5};
    return scb_builder_add_table(builder, &hardness, NULL, err);
}

/* The cart, which carries the sky light, and its wheel are the joints of a mesh. */
static scb_status add_animation(scb_builder *builder, uint32_t mesh, uint32_t crowd_side,
                                scb_error *err)
{
    enum { WHEEL = 0 };
    const uint32_t cart = 5 + crowd_side; /* In the world, whose instances follow the row's. */
    static const float lift[3][3] = {{0, 1, 0}};
    const scb_deformer_input deformer = {
        .mesh = mesh,
        .targets = &(scb_morph_target_input){.name = "lift", .positions = {lift, 0}},
        .target_count = 1,
        .joint_count = 2,
        .joints = (const uint32_t[]){WHEEL, cart},
        .influences = (const scb_influence[]){{0, 1}, {1, 1}, {1, 0.5F}},
        .influences_per_vertex = 1,
        .instance = cart};
    SCB_TRY(scb_builder_add_deformer(builder, &deformer, err));
    SCB_TRY(scb_builder_add_clip(builder, "roll", NULL, err));
    const double times[] = {0, 2}, turns[] = {0, 0, 0, 1, 0, 0, 1, 0}, rise[] = {0, 0, 1, 0, 1, 0};
    const scb_channel_input channels[] = {
        {WHEEL, SCB_CHANNEL_ROTATION, SCB_KEYS_LINEAR, 2, .times = times, .values = turns},
        {mesh, SCB_CHANNEL_WEIGHTS, SCB_KEYS_CUBIC, 2, .times = times, .values = rise}};
    for (uint32_t i = 0; i < COUNT(channels); i++)
        SCB_TRY(scb_builder_add_channel(builder, &channels[i], err));
    return scb_builder_attach(builder, cart, err);
}

/* Two meshes, in the small scene "beads", so that the others hold only triangles. */
static scb_status add_round_scene(scb_builder *builder, scb_error *err)
{
    static const float points[][3] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 1}, {2, 2, 2}};
    scb_round_input mesh = {.mesh = {.vertex_count = COUNT(points), .positions = {points, 0}},
                            .kind = SCB_MESH_SPHERES,
                            .radius = 0.25F};
    scb_instance_input placed[2] = {{.name = "beads"}, place("string", 0, 0, 2, 0, 1, 0)};
    SCB_TRY(scb_builder_add_round_mesh(builder, &mesh, &placed[0].target, err));
    mesh.kind = SCB_MESH_SEGMENTS;
    mesh.curve_count = 2;
    mesh.curve_sizes = (const uint32_t[]){3, 2};
    SCB_TRY(scb_builder_add_round_mesh(builder, &mesh, &placed[1].target, err));
    uint32_t list;
    SCB_TRY(scb_builder_add_list(builder, "beads", placed, COUNT(placed), &list, err));
    return scb_builder_add_scene(builder, "beads", list, 0, NULL, err);
}

static scb_status add_skinned_mesh(scb_builder *builder, bool is_lively, scb_error *err)
{
    static const double speck[3][3] = {{0.1, 0, 0}, {0, 0.1, 0}, {0, 0, 0.1}};
    static const double sail[3][3] = {{-1.1, 4, -1}, {-1, 4, 2.1}, {2, 4.1, -1}};
    static const float frames[3][4] = {{0, 1, 0, 1}, {0, 1, 0, 1}, {1, 0, 0, -1}};
    scb_mesh_input mesh = {.vertex_count = 3,
                           .triangle_count = 1,
                           .position_type = SCB_FLOAT64,
                           .positions = {speck, 0}};
    if (is_lively) {
        mesh.positions.data = sail;
        mesh.normals = mesh.tangents = (scb_array){frames, sizeof *frames};
        SCB_TRY(scb_builder_set_deformable(builder, POLES, err));
    }
    return scb_builder_add_mesh(builder, &mesh, NULL, err);
}

/* A scene of the skinned mesh alone. */
static scb_status add_stage(scb_builder *builder, scb_error *err)
{
    uint32_t list;
    SCB_TRY(scb_builder_add_list(builder, "stage", &(scb_instance_input){.target = SKINNED}, 1,
                                 &list, err));
    return scb_builder_add_scene(builder, "stage", list, 0, NULL, err);
}

static scb_status fill(scb_builder *builder, specimen_size size, scb_scene **out, scb_error *err)
{
    bool has_all = size.origin != 0 || size.is_lively;
    SCB_TRY(add_materials(builder, err));
    SCB_TRY(add_meshes(builder, size.ground_side, err));
    if (has_all) {
        SCB_TRY(add_newer_images(builder, err));
        SCB_TRY(add_skinned_mesh(builder, size.is_lively, err));
    }
    SCB_TRY(add_lists(builder, size, err));
    SCB_TRY(add_fixtures(builder, err));
    SCB_TRY(add_tables(builder, err));
    if (has_all) {
        SCB_TRY(add_animation(builder, SKINNED, size.crowd_side, err));
        SCB_TRY(add_round_scene(builder, err));
    }
    if (size.is_lively)
        SCB_TRY(add_stage(builder, err));
    SCB_TRY(scb_builder_set_units(builder, 0, 0.01, SCB_AXIS_Z, err));
    return scb_builder_finish(builder, out, err);
}

scb_status specimen_build(specimen_size size, scb_scene **out, scb_error *err)
{
    *out = NULL;
    scb_builder *builder;
    scb_build_options options = {.origin = {size.origin, size.origin, size.origin}};
    SCB_TRY(scb_builder_create(&options, &builder, err));
    scb_status status = fill(builder, size, out, err);
    scb_builder_destroy(builder);
    return status;
}

uint8_t *specimen_copy_image(const scb_scene *scene, size_t *size_bytes)
{
    void *copy;
    *size_bytes = scb_image_size(scene);
    if (posix_memalign(&copy, SCB_PAGE_BYTES, *size_bytes) != 0)
        abort();
    return memcpy(copy, scb_image_bytes(scene), *size_bytes);
}

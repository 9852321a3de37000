/* Arrays of structs that hold arrays of structs: finds the group of colours that comes closest to
 * each car's paint. The file has tables and no geometry. */
#include "sample.h"

typedef struct colour {
    uint8_t rgb[3];
    float gloss;
} colour;

typedef struct group {
    char name[10];
    uint16_t count;
    colour colours[3];
} group;

typedef struct car {
    char model[12];
    colour paint;
    uint32_t group;
} car;

static const scb_field colour_fields[] = {
    {"rgb", SCB_TYPE_U8, offsetof(colour, rgb), .shape = {3}},
    {"gloss", SCB_TYPE_F32, .offset = offsetof(colour, gloss)}};
static const scb_field group_fields[] = {
    {"name", SCB_TYPE_CHAR, offsetof(group, name), .shape = {10}},
    {"count", SCB_TYPE_U16, .offset = offsetof(group, count)},
    {"colours", SCB_TYPE_RECORD, offsetof(group, colours), .shape = {3},
     .stride_bytes = sizeof(colour), .fields = colour_fields, .field_count = 2}};
static const scb_field car_fields[] = {
    {"model", SCB_TYPE_CHAR, offsetof(car, model), .shape = {12}},
    {"paint", SCB_TYPE_RECORD, offsetof(car, paint), .fields = colour_fields, .field_count = 2},
    {"group", SCB_TYPE_U32, .offset = offsetof(car, group)}};

static const char source[] =
    "#define LOOK(c) (float4)((c).rgb[0], (c).rgb[1], (c).rgb[2], 255 * (c).gloss)\n"
    "kernel void match(SCB_SCENE_ARGS)\n"
    "{\n"
    "    cars_row car = cars_get(SCB_SCENE, get_global_id(0));\n"
    "    float nearest = INFINITY;\n"
    "    for (uint g = 0; g < groups_count(SCB_SCENE); g++) {\n"
    "        groups_row group = groups_get(SCB_SCENE, g);\n"
    "        for (uint c = 0; c < group.count; c++) {\n"
    "            float gap = distance(LOOK(car.paint), LOOK(group.colours[c]));\n"
    "            car.group = gap < nearest ? g : car.group;\n"
    "            nearest = fmin(gap, nearest);\n"
    "        }\n"
    "    }\n"
    "    cars_set(SCB_SCENE, get_global_id(0), car);\n"
    "}\n";

int main(void)
{
    enum { GROUP_COUNT = 3, CAR_COUNT = 4 };
    const group groups[GROUP_COUNT] = {
        {"warm", 3, {{{220, 30, 30}, 1}, {{250, 140, 0}, 1}, {{240, 220, 40}, 0.5F}}},
        {"cool", 2, {{{20, 60, 200}, 1}, {{30, 160, 150}, 0.5F}}},
        {"neutral", 2, {{{15, 15, 15}, 0}, {{235, 235, 235}, 1}}}};
    car cars[CAR_COUNT] = {{"roadster", {{200, 20, 40}, 0.9F}, SCB_NONE},
                           {"van", {{250, 250, 245}, 0.8F}, SCB_NONE},
                           {"estate", {{40, 140, 160}, 0.4F}, SCB_NONE},
                           {"taxi", {{250, 210, 20}, 0.6F}, SCB_NONE}};

    scb_builder *builder;
    uint32_t cars_id;
    check(scb_builder_create(NULL, &builder, &err));
    scb_table_input group_table = {.name = "groups",
                                   .fields = group_fields,
                                   .field_count = 3,
                                   .rows = {groups, sizeof *groups},
                                   .row_count = GROUP_COUNT};
    scb_table_input car_table = {.name = "cars",
                                 .fields = car_fields,
                                 .field_count = 3,
                                 .rows = {cars, sizeof *cars},
                                 .row_count = CAR_COUNT};
    check(scb_builder_add_table(builder, &group_table, NULL, &err));
    check(scb_builder_add_table(builder, &car_table, &cars_id, &err));
    scb_scene *scene = finish(builder);

    session s = start(scene, (const char *[]){"cars", NULL}, source, "-DSCB_WRITE_cars");
    run(&s, "match", CAR_COUNT);
    /* A plain C struct of scalars and arrays has the stored layout. */
    check(scb_cl_read_rows(s.gpu, cars_id, 0, CAR_COUNT, cars, &err));
    for (int i = 0; i < CAR_COUNT; i++)
        printf("%s: %s\n", cars[i].model, groups[cars[i].group].name);
    stop(&s);
    scb_close(scene);
    return 0;
}

#include "support/building.h"

#include "scene/image.h"

#include <sceneblob/format.h>

#include <stdio.h>
#include <unistd.h>

scb_builder *new_builder(const scb_build_options *options)
{
    scb_builder *builder;
    assert_ok(scb_builder_create(options, &builder, &err));
    return builder;
}

uint32_t add_square(scb_builder *builder, const double corner[3], double side, uint32_t material)
{
    double x = corner[0], y = corner[1], z = corner[2];
    const double positions[] = {x, y, z, x + side, y, z, x + side, y + side, z, x, y + side, z};
    scb_mesh_input mesh = {.name = "square",
                           .vertex_count = 4,
                           .triangle_count = 2,
                           .position_type = SCB_FLOAT64,
                           .positions = {positions, 0},
                           .triangles = {(const uint32_t[]){0, 1, 2, 0, 2, 3}, 0},
                           .groups = &(scb_group){0, material},
                           .group_count = material != SCB_NONE};
    uint32_t id;
    assert_ok(scb_builder_add_mesh(builder, &mesh, &id, &err));
    return id;
}

scb_instance_input moved(uint32_t target, uint32_t flags, double x, double y, double z)
{
    return (scb_instance_input){.target = target,
                                .flags = flags | SCB_INPUT_TRANSFORM,
                                .transform = {{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}};
}

uint32_t add_list(scb_builder *builder, const scb_instance_input *instances, uint32_t count)
{
    uint32_t id;
    assert_ok(scb_builder_add_list(builder, NULL, instances, count, &id, &err));
    return id;
}

scb_scene *finish_checked(scb_builder *builder, uint32_t root)
{
    scb_scene *built, *opened;
    if (root != SCB_NONE)
        assert_ok(scb_builder_add_scene(builder, NULL, root, 0, NULL, &err));
    assert_ok(scb_builder_finish(builder, &built, &err));
    scb_builder_destroy(builder);
    char path[] = "/tmp/sceneblob-test-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    assert_ok(scb_save(built, path, NULL, &err));
    scb_close(built);
    assert_ok(scb_open(path, NULL, &opened, &err));
    remove(path);
    assert_ok(scb_validate(opened, &err));
    return opened;
}

uint64_t count_rows(const scb_scene *scene, uint32_t table)
{
    return scb_table_rows(scene, table);
}

const scb_scene_record *first_scene(const scb_scene *scene)
{
    return scb_get_table(scene, SCB_TABLE_SCENES, NULL);
}

const double *scene_origin(const scb_scene *scene)
{
    const scb_list *lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL);
    return lists[first_scene(scene)->list].origin;
}

void assert_same_tables(const scb_scene *first, const scb_scene *second, uint32_t end_table)
{
    for (uint32_t table = 0; table < end_table; table++) {
        uint64_t count = count_rows(first, table);
        if (count != count_rows(second, table) ||
            (count && memcmp(scb_get_table(first, table, NULL), scb_get_table(second, table, NULL),
                             count * scb_table_stride(table)) != 0))
            fail_msg("the %s differ", scb_table_name(table));
    }
}

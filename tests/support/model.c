#include "support/model.h"

#include "support/draw.h"
#include "support/testing.h"

#include <sceneblob/animation.h>

#include <math.h>

scb_instance_input model_add_mesh(model *m, shape mesh)
{
    assert_true(m->mesh_count < MODEL_MAX_MESHES);
    m->meshes[m->mesh_count] = mesh;
    return (scb_instance_input){.target = m->mesh_count++};
}

static uint32_t placements_below(const model *m, const scb_instance_input *instance)
{
    return instance->target == SCB_NONE             ? 0
           : instance->flags & SCB_INSTANCE_OF_LIST ? m->lists[instance->target].placement_count
                                                    : 1;
}

scb_instance_input model_add_list(model *m, const scb_instance_input *instances, uint32_t count)
{
    assert_true(m->list_count < MODEL_MAX_LISTS);
    model_list *list = &m->lists[m->list_count];
    *list = (model_list){allocate_for_test(count, sizeof *instances), count, 0};
    for (uint32_t i = 0; i < count; i++) {
        list->instances[i] = instances[i];
        list->placement_count += placements_below(m, &instances[i]);
    }
    return (scb_instance_input){.target = m->list_count++, .flags = SCB_INSTANCE_OF_LIST};
}

model model_of_mesh(shape mesh)
{
    model m = {0};
    scb_instance_input instance = model_add_mesh(&m, mesh);
    model_add_list(&m, &instance, 1);
    return m;
}

void model_free(model *m)
{
    for (uint32_t i = 0; i < m->mesh_count; i++)
        shape_free(&m->meshes[i]);
    for (uint32_t i = 0; i < m->list_count; i++)
        free(m->lists[i].instances);
}

scb_instance_input model_place(scb_instance_input instance, uint64_t *seed, const double scale[3],
                               const double shift[3])
{
    double(*rows)[4] = instance.transform;
    memset(rows, 0, sizeof instance.transform);
    for (int axis = 0; axis < 3; axis++) {
        rows[axis][axis] = scale[axis];
        rows[axis][3] = shift[axis];
    }
    for (int a = 0; seed && a < 3; a++) {
        int b = (a + 1) % 3;
        double angle = draw_between(seed, 0, 2 * M_PI);
        for (int column = 0; column < 3; column++) {
            double first = rows[a][column], second = rows[b][column];
            rows[a][column] = cos(angle) * first - sin(angle) * second;
            rows[b][column] = sin(angle) * first + cos(angle) * second;
        }
    }
    instance.flags |= SCB_INPUT_TRANSFORM;
    return instance;
}

scb_scene *model_build(const model *m, const scb_build_options *options)
{
    scb_builder *builder;
    scb_scene *scene;
    assert_ok(scb_builder_create(options, &builder, &err));
    for (uint32_t i = 0; i < m->mesh_count; i++) {
        const shape *mesh = &m->meshes[i];
        scb_mesh_input input = {.vertex_count = mesh->vertex_count,
                                .triangle_count = mesh->triangle_count,
                                .positions = {mesh->positions, 0},
                                .triangles = {mesh->triangles, 0}};
        assert_ok(scb_builder_add_mesh(builder, &input, NULL, &err));
        if (m->deformable >> i & 1)
            assert_ok(scb_builder_set_deformable(builder, i, &err));
    }
    for (uint32_t i = 0; i < m->list_count; i++)
        assert_ok(scb_builder_add_list(builder, NULL, m->lists[i].instances, m->lists[i].count,
                                       NULL, &err));
    if (m->list_count > 0)
        assert_ok(scb_builder_add_scene(builder, NULL, m->list_count - 1, 0, NULL, &err));
    if (m->has_clip)
        assert_ok(scb_builder_add_clip(builder, NULL, NULL, &err));
    assert_ok(scb_builder_finish(builder, &scene, &err));
    scb_builder_destroy(builder);
    assert_ok(scb_validate(scene, &err));
    return scene;
}

uint32_t model_placement_count(const model *m)
{
    return m->list_count ? m->lists[m->list_count - 1].placement_count : 0;
}

static void descend(model_placement *path, const scb_instance_input *instance, double *condition)
{
    path->mask &= instance->flags & SCB_INPUT_MASK ? instance->mask : SCB_MASK_ALL;
    double own =
        instance->flags & SCB_INPUT_TRANSFORM ? transform_amplification(instance->transform) : 0;
    if (own == 0)
        return;
    double product[3][4];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++) {
            product[i][j] = j == 3 ? path->to_world[i][3] : 0;
            for (int k = 0; k < 3; k++)
                product[i][j] += path->to_world[i][k] * instance->transform[k][j];
        }
    memcpy(path->to_world, product, sizeof product);
    *condition *= own;
    path->amplification += *condition;
    path->magnitude =
        fmax(path->magnitude, hypot(product[0][3], hypot(product[1][3], product[2][3])));
}

model_placement model_get_placement(const model *m, uint32_t placement, const double origin[3])
{
    model_placement out = {
        .to_world = {{1, 0, 0, -origin[0]}, {0, 1, 0, -origin[1]}, {0, 0, 1, -origin[2]}},
        .amplification = origin[0] != 0 || origin[1] != 0 || origin[2] != 0,
        .mask = SCB_MASK_ALL};
    double condition = 1;
    assert_true(placement < model_placement_count(m));
    for (const model_list *list = &m->lists[m->list_count - 1]; !out.mesh;) {
        const scb_instance_input *instance = list->instances;
        for (; placement >= placements_below(m, instance); instance++)
            placement -= placements_below(m, instance);
        descend(&out, instance, &condition);
        if (instance->flags & SCB_INSTANCE_OF_LIST)
            list = &m->lists[instance->target];
        else
            out.mesh = &m->meshes[instance->target];
    }
    return out;
}

bool model_get_triangle(const model_placement *placement, uint32_t triangle, placed_triangle *out)
{
    const shape *mesh = placement->mesh;
    assert_true(triangle < mesh->triangle_count);
    const uint32_t *corners = mesh->triangles[triangle];
    *out = place_triangle(placement->to_world, mesh->positions[0], corners);
    out->amplification = placement->amplification;
    out->magnitude = fmax(out->magnitude, placement->magnitude);

    const float *a = mesh->positions[corners[0]], *b = mesh->positions[corners[1]],
                *c = mesh->positions[corners[2]];
    double area = 0;
    for (int i = 0, j = 1; i < 3; i++, j = (i + 1) % 3)
        area += fabs(((double)b[i] - a[i]) * ((double)c[j] - a[j]) -
                     ((double)b[j] - a[j]) * ((double)c[i] - a[i]));
    return area > 0 && isfinite(area) && isfinite(placement->amplification);
}

void model_place_point(const model_placement *placement, const double point[3], double out[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const double *row = placement->to_world[axis];
        out[axis] = row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
    }
}

/* Cameras and lights: given within a list, and stored once for each place where it appears. */
#include "builder/state.h"

#include <stdlib.h>
#include <string.h>

#define MAX_PLACED_FIXTURES 0x1p22
#define MAX_WALK_STEPS 0x1p28

static scb_status add_fixture(scb_builder *builder, scb_fixture *fixture, uint32_t *name_field,
                              const char *name, const double *transform, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    const char *what = fixture->table == SCB_TABLE_CAMERAS ? "camera" : "light";
    if (fixture->list >= SCB_COUNT_OF(builder, LISTS))
        return scb_fail(err, SCB_ERR_ARGUMENT, "%s \"%s\": there is no list %u", what,
                        scb_name_or_empty(name), fixture->list);
    fixture->to_list = SCB_IDENTITY;
    if (transform)
        memcpy(&fixture->to_list, transform, sizeof fixture->to_list);
    if (!scb_affine_fits(&fixture->to_list))
        return scb_fail(err, SCB_ERR_ARGUMENT, "%s \"%s\": the transform is not finite in float32",
                        what, scb_name_or_empty(name));
    scb_status status = scb_add_name(builder, name, name_field, err);
    if (status == SCB_OK) {
        scb_fixture *place = scb_append(&builder->notes[SCB_NOTE_FIXTURES], 1, sizeof *place);
        if (place)
            *place = *fixture;
        else
            status = scb_fail_memory(err);
    }
    return scb_end_call(builder, &before, status, fixture->table, NULL);
}

scb_status scb_builder_add_camera(scb_builder *builder, uint32_t list, const char *name,
                                  const scb_camera *camera, const double *transform, scb_error *err)
{
    if (!camera || camera->kind > SCB_CAMERA_ORTHOGRAPHIC ||
        !scb_floats_are_finite(camera, offsetof(scb_camera, height),
                               offsetof(scb_camera, to_scene)))
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "camera \"%s\" needs a known kind and finite numbers",
                        scb_name_or_empty(name));
    scb_fixture fixture = {.list = list, .table = SCB_TABLE_CAMERAS, .record.camera = *camera};
    return add_fixture(builder, &fixture, &fixture.record.camera.name, name, transform, err);
}

scb_status scb_builder_add_light(scb_builder *builder, uint32_t list, const char *name,
                                 const scb_light *light, const double *transform, scb_error *err)
{
    if (!light || light->kind > SCB_LIGHT_ENVIRONMENT ||
        !scb_floats_are_finite(light, offsetof(scb_light, colour), offsetof(scb_light, image)))
        return scb_fail(err, SCB_ERR_ARGUMENT, "light \"%s\" needs a known kind and finite numbers",
                        scb_name_or_empty(name));
    scb_fixture fixture = {.list = list, .table = SCB_TABLE_LIGHTS, .record.light = *light};
    if (light->kind != SCB_LIGHT_ENVIRONMENT)
        fixture.record.light.image = SCB_NONE;
    else if (light->image != SCB_NONE &&
             light->image >= scb_builder_count(builder, SCB_TABLE_IMAGES))
        return scb_fail(err, SCB_ERR_ARGUMENT, "light \"%s\": there is no image %u",
                        scb_name_or_empty(name), light->image);
    return add_fixture(builder, &fixture, &fixture.record.light.name, name, transform, err);
}

/* Counts are doubles, which cannot wrap however often a list is placed. */
typedef struct list_fixtures {
    uint32_t first; /* Of a chain through fixture_walk.next. */
    double placed_count;
    double walk_steps;
} list_fixtures;

typedef struct fixture_walk {
    scb_builder *builder;
    list_fixtures *lists;
    uint32_t *next;
} fixture_walk;

static uint32_t instances_to_visit(const scb_builder *builder, uint32_t id)
{
    const scb_summary *summaries = SCB_NOTES_OF(builder, LISTS);
    const scb_list *lists = SCB_ROWS_OF(builder, LISTS);
    return summaries[id].fixtures_whole ? 0 : lists[id].instance_count;
}

static bool leads_to_fixtures(const fixture_walk *walk, const scb_instance *instance)
{
    return (instance->flags & SCB_INSTANCE_OF_LIST) &&
           walk->lists[instance->target].placed_count > 0;
}

static void count_fixtures(const fixture_walk *walk)
{
    const scb_builder *builder = walk->builder;
    const scb_fixture *fixtures = SCB_NOTES_OF(builder, FIXTURES);
    const scb_list *lists = SCB_ROWS_OF(builder, LISTS);
    const scb_instance *instances = SCB_ROWS_OF(builder, INSTANCES);
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++)
        walk->lists[id] = (list_fixtures){SCB_NONE, 0, instances_to_visit(builder, id)};
    for (uint32_t i = (uint32_t)builder->notes[SCB_NOTE_FIXTURES].count; i-- > 0;) {
        list_fixtures *holder = &walk->lists[fixtures[i].list];
        walk->next[i] = holder->first;
        holder->first = i;
        holder->placed_count++;
    }
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++)
        for (uint32_t i = 0; i < instances_to_visit(builder, id); i++) {
            const scb_instance *instance = &instances[lists[id].first_instance + i];
            if (!leads_to_fixtures(walk, instance))
                continue;
            walk->lists[id].placed_count += walk->lists[instance->target].placed_count;
            walk->lists[id].walk_steps += walk->lists[instance->target].walk_steps;
        }
}

static scb_status place_fixture(scb_builder *builder, const scb_fixture *source,
                                const scb_affine *list_to_scene, scb_error *err)
{
    scb_fixture fixture = *source;
    const scb_list *list = (scb_list *)SCB_ROWS_OF(builder, LISTS) + fixture.list;
    for (int k = 0; k < 3; k++)
        fixture.to_list.rows[k][3] -= list->origin[k];
    scb_affine map = scb_chain_affine(list_to_scene, &fixture.to_list);
    if (!scb_affine_fits(&map))
        return scb_fail(err, SCB_ERR_LIMIT, "a camera or light is placed beyond float32's range");
    bool is_camera = fixture.table == SCB_TABLE_CAMERAS;
    *(is_camera ? &fixture.record.camera.to_scene : &fixture.record.light.to_scene) =
        scb_round_affine(&map);
    return scb_store_row(builder, fixture.table, &fixture.record,
                         is_camera ? sizeof(scb_camera) : sizeof(scb_light), err);
}

static scb_status place_list(const fixture_walk *walk, uint32_t id, const scb_affine *to_scene,
                             scb_error *err)
{
    scb_builder *builder = walk->builder;
    const scb_fixture *fixtures = SCB_NOTES_OF(builder, FIXTURES);
    const scb_instance *instances = SCB_ROWS_OF(builder, INSTANCES);
    const scb_transform *transforms = SCB_ROWS_OF(builder, TRANSFORMS);
    const double *translations = SCB_NOTES_OF(builder, TRANSLATIONS);
    for (uint32_t i = walk->lists[id].first; i != SCB_NONE; i = walk->next[i])
        SCB_TRY(place_fixture(builder, &fixtures[i], to_scene, err));
    size_t first = ((scb_list *)SCB_ROWS_OF(builder, LISTS))[id].first_instance;
    for (size_t i = first; i < first + instances_to_visit(builder, id); i++) {
        if (!leads_to_fixtures(walk, &instances[i]))
            continue;
        scb_affine map = scb_widen_transform(&transforms[i]);
        for (size_t k = 0; k < 3; k++)
            map.rows[k][3] = translations[3 * i + k];
        map = scb_chain_affine(to_scene, &map);
        SCB_TRY(place_list(walk, instances[i].target, &map, err));
    }
    return SCB_OK;
}

static scb_status place_in_scenes(const fixture_walk *walk, scb_error *err)
{
    scb_builder *builder = walk->builder;
    scb_scene_record *scenes = SCB_ROWS_OF(builder, SCENES);
    count_fixtures(walk);
    double placed_count = 0, walk_steps = 0;
    for (uint32_t i = 0; i < SCB_COUNT_OF(builder, SCENES); i++) {
        placed_count += walk->lists[scenes[i].list].placed_count;
        walk_steps += walk->lists[scenes[i].list].walk_steps;
    }
    if (placed_count > MAX_PLACED_FIXTURES || walk_steps > MAX_WALK_STEPS)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "shared lists expand to %.3g cameras and lights among %.3g instances; the "
                        "limits are %.0f and %.0f",
                        placed_count, walk_steps, MAX_PLACED_FIXTURES, MAX_WALK_STEPS);
    for (scb_scene_record *scene = scenes; scene < scenes + SCB_COUNT_OF(builder, SCENES);
         scene++) {
        scene->first_camera = SCB_COUNT_OF(builder, CAMERAS);
        scene->first_light = SCB_COUNT_OF(builder, LIGHTS);
        SCB_TRY(place_list(walk, scene->list, &SCB_IDENTITY, err));
        scene->camera_count = SCB_COUNT_OF(builder, CAMERAS) - scene->first_camera;
        scene->light_count = SCB_COUNT_OF(builder, LIGHTS) - scene->first_light;
    }
    return SCB_OK;
}

scb_status scb_place_fixtures(scb_builder *builder, scb_error *err)
{
    uint64_t count = builder->notes[SCB_NOTE_FIXTURES].count;
    if (count == 0)
        return SCB_OK;
    fixture_walk walk = {builder, calloc(SCB_COUNT_OF(builder, LISTS), sizeof *walk.lists),
                         scb_allocate(count, sizeof *walk.next)};
    scb_status status =
        walk.lists && walk.next ? place_in_scenes(&walk, err) : scb_fail_memory(err);
    free(walk.lists);
    free(walk.next);
    return status;
}

/* Copies an open scene into the builder: each table goes after ours, and its ids move up. */
#include "builder/state.h"

#include "bvh/bvh.h"
#include "container/image.h"

#include <sceneblob/format.h>

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct copier {
    scb_builder *builder;
    const scb_copied_scene *source;
    const scb_rows *theirs;
    scb_error *err;
} copier;

static bool is_dropped(const copier *c, uint32_t table)
{
    return (c->builder->options.flags & SCB_BUILD_DROP_TEXTURES) &&
           (table == SCB_TABLE_TEXTURES || table == SCB_TABLE_IMAGES);
}

static void shift_id(const copier *c, uint32_t *id, uint32_t table)
{
    if (is_dropped(c, table))
        *id = SCB_NONE;
    else if (*id != SCB_NONE)
        *id += c->source->first[table];
}

static void shift_mesh(const copier *c, scb_mesh *mesh)
{
    shift_id(c, &mesh->first_vertex, SCB_TABLE_POSITIONS);
    shift_id(c, &mesh->first_triangle, SCB_TABLE_TRIANGLES);
    if (mesh->group_count)
        shift_id(c, &mesh->first_group, SCB_TABLE_GROUPS);
    shift_id(c, &mesh->first_face, SCB_TABLE_FACES);
    shift_id(c, &mesh->first_normal, SCB_TABLE_NORMALS);
    shift_id(c, &mesh->first_tangent, SCB_TABLE_TANGENTS);
    shift_id(c, &mesh->first_uv[0], SCB_TABLE_UVS);
    shift_id(c, &mesh->first_uv[1], SCB_TABLE_UVS);
    shift_id(c, &mesh->first_colour, SCB_TABLE_COLOURS);
}

static void shift_row(const copier *c, uint32_t table, void *row)
{
    if (table == SCB_TABLE_INSTANCES) {
        scb_instance *instance = row;
        if (instance->target == SCB_NONE)
            instance->flags &= ~SCB_INSTANCE_OF_LIST;
        shift_id(c, &instance->target,
                 instance->flags & SCB_INSTANCE_OF_LIST ? SCB_TABLE_LISTS : SCB_TABLE_MESHES);
        shift_id(c, &instance->material, SCB_TABLE_MATERIALS);
    } else if (table == SCB_TABLE_MESHES) {
        shift_mesh(c, row);
    } else if (table == SCB_TABLE_LISTS) {
        shift_id(c, &((scb_list *)row)->first_instance, SCB_TABLE_INSTANCES);
    } else if (table == SCB_TABLE_GROUPS) {
        shift_id(c, &((scb_group *)row)->material, SCB_TABLE_MATERIALS);
    } else if (table == SCB_TABLE_TEXTURES) {
        shift_id(c, &((scb_texture *)row)->image, SCB_TABLE_IMAGES);
    } else {
        for (int i = 0; i < SCB_MAP_COUNT; i++)
            shift_id(c, &((scb_material *)row)->textures[i], SCB_TABLE_TEXTURES);
    }
}

static scb_status copy_tables(const copier *c)
{
    static const struct {
        uint32_t table;
        bool has_ids;
        bool has_name; /* As its first field. */
    } plan[] = {{SCB_TABLE_MATERIALS, true, true},    {SCB_TABLE_MESHES, true, true},
                {SCB_TABLE_INSTANCES, true, true},    {SCB_TABLE_LISTS, true, true},
                {SCB_TABLE_GROUPS, true, false},      {SCB_TABLE_TEXTURES, true, false},
                {SCB_TABLE_TRANSFORMS, false, false}, {SCB_TABLE_POSITIONS, false, false},
                {SCB_TABLE_TRIANGLES, false, false},  {SCB_TABLE_FACES, false, false},
                {SCB_TABLE_NORMALS, false, false},    {SCB_TABLE_TANGENTS, false, false},
                {SCB_TABLE_UVS, false, false},        {SCB_TABLE_COLOURS, false, false}};
    for (size_t i = 0; i < sizeof plan / sizeof *plan; i++) {
        uint32_t table = plan[i].table;
        if (is_dropped(c, table))
            continue;
        uint64_t count = c->theirs[table].count, size = scb_table_stride(table);
        char *rows;
        SCB_TRY(scb_grow_table(c->builder, table, count, size, &rows, c->err));
        scb_copy_bytes(c->builder, rows, c->theirs[table].items, count * size);
        for (char *row = rows; plan[i].has_ids && row < rows + count * size; row += size) {
            shift_row(c, table, row);
            if (plan[i].has_name)
                *(uint32_t *)row = scb_copied_name(c->builder, *(uint32_t *)row);
        }
    }
    return SCB_OK;
}

/* Images go through the front door, to be shrunk and shared like any other. `seen` leads from
 * texels to the first of their images that has them. */
static scb_status copy_images(const copier *c, scb_hash_index *seen)
{
    const scb_image *images = c->theirs[SCB_TABLE_IMAGES].items;
    const uint32_t *texels = c->theirs[SCB_TABLE_TEXELS].items;
    uint64_t texels_left = c->theirs[SCB_TABLE_TEXELS].count;
    for (uint32_t id = 0; id < c->theirs[SCB_TABLE_IMAGES].count; id++) {
        const scb_image *image = &images[id];
        size_t size = sizeof *image - offsetof(scb_image, format);
        uint64_t hash = XXH3_64bits(&image->format, size);
        uint32_t twin = scb_index_find(seen, hash);
        if (twin != SCB_NONE && memcmp(&images[twin].format, &image->format, size) == 0) {
            scb_image record = ((scb_image *)SCB_ROWS_OF(
                c->builder, IMAGES))[c->source->first[SCB_TABLE_IMAGES] + twin];
            record.name = scb_copied_name(c->builder, image->name);
            SCB_TRY(scb_store_row(c->builder, SCB_TABLE_IMAGES, &record, sizeof record, c->err));
            continue;
        }
        if (__builtin_sub_overflow(texels_left, (uint64_t)image->width * image->height,
                                   &texels_left))
            return scb_fail(c->err, SCB_ERR_UNSUPPORTED,
                            "differing images overlap in the texel table");
        scb_image_input input = {.name = NULL,
                                 .format = image->format,
                                 .width = image->width,
                                 .height = image->height,
                                 .texels = texels + image->first_word};
        SCB_TRY(scb_builder_add_image(c->builder, &input, NULL, c->err));
        scb_image *ours = SCB_ROWS_OF(c->builder, IMAGES);
        ours[SCB_COUNT_OF(c->builder, IMAGES) - 1].name = scb_copied_name(c->builder, image->name);
        if (!scb_index_store(seen, hash, id))
            return scb_fail_memory(c->err);
    }
    return SCB_OK;
}

static scb_affine add_origin(const scb_transform *to_scene, const scb_list *root)
{
    scb_affine map = scb_widen_transform(to_scene);
    for (int k = 0; k < 3; k++)
        map.rows[k][3] += root->origin[k];
    return map;
}

static scb_fixture *last_fixture(const scb_builder *builder)
{
    return (scb_fixture *)SCB_NOTES_OF(builder, FIXTURES) +
           builder->notes[SCB_NOTE_FIXTURES].count - 1;
}

/* A file has its cameras and lights scene by scene, so each root takes those of its scene. */
static scb_status copy_fixtures(const copier *c, const scb_scene_record *scene)
{
    uint32_t id = c->source->first[SCB_TABLE_LISTS] + scene->list;
    const scb_list *root = (scb_list *)SCB_ROWS_OF(c->builder, LISTS) + id;
    scb_summary *summary = (scb_summary *)SCB_NOTES_OF(c->builder, LISTS) + id;
    if (summary->fixtures_whole)
        return SCB_OK;
    summary->fixtures_whole = true;
    for (uint32_t i = 0; i < scene->camera_count; i++) {
        const scb_camera *camera =
            (scb_camera *)c->theirs[SCB_TABLE_CAMERAS].items + scene->first_camera + i;
        scb_affine map = add_origin(&camera->to_scene, root);
        SCB_TRY(scb_builder_add_camera(c->builder, id, NULL, camera, (const double *)&map, c->err));
        last_fixture(c->builder)->record.camera.name = scb_copied_name(c->builder, camera->name);
    }
    for (uint32_t i = 0; i < scene->light_count; i++) {
        scb_light light = ((scb_light *)c->theirs[SCB_TABLE_LIGHTS].items)[scene->first_light + i];
        scb_affine map = add_origin(&light.to_scene, root);
        shift_id(c, &light.image, SCB_TABLE_IMAGES);
        SCB_TRY(scb_builder_add_light(c->builder, id, NULL, &light, (const double *)&map, c->err));
        last_fixture(c->builder)->record.light.name = scb_copied_name(c->builder, light.name);
    }
    return SCB_OK;
}

static scb_status copy_source(scb_builder *builder, scb_copied_scene *source, scb_error *err)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        source->first[table] = scb_builder_count(builder, table);
    copier c = {builder, source, scb_scene_tables(source->scene)->of, err};
    SCB_TRY(scb_copy_names(builder, source->scene, err));
    scb_hash_index seen_images = {0};
    scb_status status = is_dropped(&c, SCB_TABLE_IMAGES) ? SCB_OK : copy_images(&c, &seen_images);
    free(seen_images.slots);
    SCB_TRY(status);
    SCB_TRY(copy_tables(&c));
    SCB_TRY(scb_summarise_source(builder, source, err));
    const scb_scene_record *scenes = c.theirs[SCB_TABLE_SCENES].items;
    for (uint64_t i = 0; i < c.theirs[SCB_TABLE_SCENES].count; i++)
        SCB_TRY(copy_fixtures(&c, &scenes[i]));
    return scb_copy_user_tables(builder, source, err);
}

static scb_status find_source(scb_builder *builder, const scb_scene *scene,
                              const scb_copied_scene **out, scb_error *err)
{
    scb_rows *sources = &builder->notes[SCB_NOTE_SOURCES];
    for (uint64_t i = 0; i < sources->count; i++) {
        *out = (scb_copied_scene *)sources->items + i;
        if ((*out)->scene == scene)
            return SCB_OK;
    }
    SCB_TRY(scb_check(scene, err));
    scb_copied_scene *source = scb_append(sources, 1, sizeof *source);
    if (!source)
        return scb_fail_memory(err);
    source->scene = scb_retain(scene);
    *out = source;
    scb_status status = copy_source(builder, source, err);
    if (status != SCB_OK)
        scb_close(source->scene);
    return status;
}

scb_status scb_builder_add_open_scene(scb_builder *builder, const scb_scene *scene,
                                      uint32_t scene_index, uint32_t *out_list, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    if (!scene || scene_index >= scb_table_rows(scene, SCB_TABLE_SCENES))
        return scb_fail(err, SCB_ERR_ARGUMENT, "the open file has no scene %u", scene_index);
    const scb_copied_scene *source = NULL;
    scb_status status = find_source(builder, scene, &source, err);
    const scb_scene_record *scenes = scb_get_table(scene, SCB_TABLE_SCENES, NULL);
    if (status == SCB_OK && out_list)
        *out_list = source->first[SCB_TABLE_LISTS] + scenes[scene_index].list;
    return scb_end_call(builder, &before, status, SCB_TABLE_LISTS, NULL);
}

/* False once a pinned origin or a new movable flag has made the source's trees stale. */
static bool is_unchanged(const scb_builder *builder, const scb_copied_scene *source)
{
    const scb_rows *theirs = scb_scene_tables(source->scene)->of;
    const scb_instance *instances = theirs[SCB_TABLE_INSTANCES].items;
    const scb_transform *transforms = theirs[SCB_TABLE_TRANSFORMS].items;
    const scb_instance *our_instances = SCB_ROWS_OF(builder, INSTANCES);
    const scb_transform *our_transforms = SCB_ROWS_OF(builder, TRANSFORMS);
    size_t first = source->first[SCB_TABLE_INSTANCES], count = theirs[SCB_TABLE_INSTANCES].count;
    for (size_t i = 0; i < count; i++)
        if ((instances[i].flags ^ our_instances[first + i].flags) & SCB_INSTANCE_MOVABLE)
            return false;
    return count == 0 || memcmp((const char *)transforms, (const char *)(our_transforms + first),
                                count * sizeof *transforms) == 0;
}

scb_status scb_build_with_donors(scb_builder *builder, scb_error *err)
{
    const scb_copied_scene *sources = SCB_NOTES_OF(builder, SOURCES);
    uint64_t count =
        builder->options.flags & SCB_BUILD_FRESH_BVH ? 0 : builder->notes[SCB_NOTE_SOURCES].count;
    scb_bvh_donor *donors = scb_allocate(count, sizeof *donors);
    if (!donors)
        return scb_fail_memory(err);
    scb_bvh_options options = {.quality = builder->options.quality,
                               .thread_count = builder->options.thread_count,
                               .donors = donors,
                               .progress = builder->options.progress,
                               .user = builder->options.user};
    for (uint64_t i = 0; i < count; i++)
        if (is_unchanged(builder, &sources[i]))
            donors[options.donor_count++] = (scb_bvh_donor){
                scb_scene_tables(sources[i].scene), sources[i].first[SCB_TABLE_MESHES],
                sources[i].first[SCB_TABLE_LISTS], sources[i].first[SCB_TABLE_INSTANCES]};
    scb_status status = scb_bvh_build(&builder->tables, &options, err);
    free(donors);
    return status;
}

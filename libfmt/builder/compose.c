/* Copies an open scene into the builder: each table goes after ours, and its ids move up. */
#include "builder/state.h"

#include "bvh/bvh.h"
#include "container/fields.h"
#include "records/texels.h"
#include "scene/assemble.h"
#include "scene/image.h"
#include "scene/pose.h"

#include <string.h>

typedef struct copier {
    scb_builder *builder;
    const scb_scene *scene;
    const scb_tables *theirs;
    scb_id_map ids;
    scb_dict attachments; /* From a camera and a light, one of them SCB_NONE. */
    scb_error *err;
} copier;

static uint32_t copied_name(const void *builder, uint32_t theirs)
{
    return scb_copied_name(builder, theirs);
}

/* False for a table that is copied in a way of its own, or made anew. A table that the format
 * gains needs no code here. */
static bool is_appended(uint32_t table)
{
    switch (table) {
    case SCB_TABLE_SCENES:
    case SCB_TABLE_UNITS:
    case SCB_TABLE_STRINGS:
    case SCB_TABLE_IMAGES:
    case SCB_TABLE_TEXELS:
    case SCB_TABLE_CAMERAS:
    case SCB_TABLE_LENSES:
    case SCB_TABLE_ATTACHMENTS:
    case SCB_TABLE_EXTRAS:
    case SCB_TABLE_LIGHTS:
    case SCB_TABLE_EMITTERS:
    case SCB_TABLE_USER_TABLES:
    case SCB_TABLE_USER_FIELDS:
    case SCB_TABLE_USER_DATA:
        return false;
    default:
        return !scb_table_is_derived(table);
    }
}

static scb_status append_table(const copier *c, uint32_t table)
{
    uint64_t count = c->theirs->of[table].count, size = scb_table_stride(table);
    void *rows;
    SCB_TRY(scb_grow_table(c->builder, table, count, &rows, c->err));
    scb_copy_bytes(c->builder, rows, c->theirs->of[table].items, count * size);
    scb_shift_ids(table, rows, count, &c->ids);
    return SCB_OK;
}

/* Images are added as a caller's are, to be shrunk and shared. `seen` leads from the place of some
 * texels in their table to our first image that has them. */
static scb_status copy_images(const copier *c, scb_dict *seen)
{
    scb_tables *ours = &c->builder->tables;
    uint64_t texels_left = c->theirs->texels.count;
    for (uint32_t id = 0; id < c->theirs->images.count; id++) {
        scb_image key = c->theirs->images.items[id];
        uint32_t name = scb_copied_name(c->builder, key.name);
        key.name = 0;
        uint32_t twin = scb_dict_get(seen, &key, sizeof key);
        if (twin != SCB_NONE) {
            scb_image record = ours->images.items[twin];
            SCB_TRY(scb_store_row(c->builder, SCB_TABLE_IMAGES, &record, c->err));
        } else {
            if (__builtin_sub_overflow(
                    texels_left, scb_level_words(key.format, key.width, key.height), &texels_left))
                return scb_fail(c->err, SCB_ERR_UNSUPPORTED,
                                "differing images overlap in the texel table");
            scb_image_input input = {.format = key.format,
                                     .width = key.width,
                                     .height = key.height,
                                     .texels = &c->theirs->texels.items[key.first_word]};
            scb_image_options levels = {.level_count = key.level_count};
            SCB_TRY(scb_builder_add_image_with(c->builder, &input, &levels, &twin, c->err));
            if (!scb_dict_set(seen, &key, sizeof key, twin))
                return scb_fail_memory(c->err);
        }
        ours->images.items[ours->images.count - 1].name = name;
    }
    return SCB_OK;
}

static void copy_attachment(const copier *c, uint32_t id, scb_camera_or_light *item)
{
    bool is_camera = item->table == SCB_TABLE_CAMERAS;
    const uint32_t key[] = {is_camera ? id : SCB_NONE, is_camera ? SCB_NONE : id};
    uint32_t row = scb_dict_get(&c->attachments, key, sizeof key);
    if (row == SCB_NONE)
        return;
    const scb_attachment *attachment = &c->theirs->attachments.items[row];
    if (c->builder->pose)
        *scb_to_scene_of(item) = scb_pose_attachment(c->builder->pose, attachment);
    item->carrier =
        c->ids.first[SCB_TABLE_INSTANCES] + c->theirs->rig_nodes.items[attachment->node].instance;
    memcpy(&item->to_carrier, attachment->to_node, sizeof item->to_carrier);
}

/* Gives `count` of their cameras or lights to our list `root`. */
static scb_status copy_placed(const copier *c, uint32_t table, uint32_t first, uint32_t count,
                              uint32_t root)
{
    size_t size = scb_table_stride(table);
    for (size_t id = first; id < (size_t)first + count; id++) {
        scb_camera_or_light item = {.list = root, .table = table, .carrier = SCB_NONE};
        memcpy(&item.record, (const char *)c->theirs->of[table].items + id * size, size);
        if (table == SCB_TABLE_LIGHTS && c->ids.first[SCB_TABLE_IMAGES] == SCB_NONE)
            SCB_TRY(scb_leave_light_mean(c->theirs, &item.record.light, c->err));
        scb_shift_ids(table, &item.record, 1, &c->ids);
        item.extras = scb_copied_extras(c->builder, c->scene, table, (uint32_t)id);
        if (table == SCB_TABLE_CAMERAS)
            SCB_TRY(scb_get_lens(c->scene, (uint32_t)id, &item.lens, c->err));
        copy_attachment(c, (uint32_t)id, &item);
        item.to_list = scb_widen_transform(scb_to_scene_of(&item));
        for (int k = 0; k < 3; k++)
            item.to_list.rows[k][3] += c->builder->tables.lists.items[root].origin[k];
        if (!SCB_PUSH(&c->builder->notes.cameras_and_lights, item))
            return scb_fail_memory(c->err);
    }
    return SCB_OK;
}

/* A file has its cameras and lights scene by scene, so each root takes those of its scene. */
static scb_status copy_cameras_and_lights(const copier *c, const scb_scene_record *scene)
{
    uint32_t root = c->ids.first[SCB_TABLE_LISTS] + scene->list;
    scb_summary *summary = &c->builder->notes.lists.items[root];
    if (summary->is_flattened)
        return SCB_OK;
    summary->is_flattened = true;
    SCB_TRY(copy_placed(c, SCB_TABLE_CAMERAS, scene->first_camera, scene->camera_count, root));
    return copy_placed(c, SCB_TABLE_LIGHTS, scene->first_light, scene->light_count, root);
}

static scb_status copy_all_cameras_and_lights(copier *c)
{
    for (uint32_t i = 0; i < c->theirs->attachments.count; i++) {
        const scb_attachment *attachment = &c->theirs->attachments.items[i];
        const uint32_t key[] = {attachment->camera, attachment->light};
        if (!scb_dict_set(&c->attachments, key, sizeof key, i))
            return scb_fail_memory(c->err);
    }
    for (uint64_t i = 0; i < c->theirs->scenes.count; i++)
        SCB_TRY(copy_cameras_and_lights(c, &c->theirs->scenes.items[i]));
    return SCB_OK;
}

static scb_status copy_source(scb_builder *builder, scb_copied_scene *source, scb_error *err)
{
    const scb_tables *theirs = scb_scene_tables(source->scene);
    scb_tables *ours = &builder->tables;
    if ((theirs->position_residuals.count &&
         !scb_pad_residuals(ours, SCB_TABLE_POSITION_RESIDUALS, ours->positions.count)) ||
        (theirs->transform_residuals.count &&
         !scb_pad_residuals(ours, SCB_TABLE_TRANSFORM_RESIDUALS, ours->transforms.count)))
        return scb_fail_memory(err);
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        source->first[table] = scb_builder_count(builder, table);
    bool drops_textures = builder->options.flags & SCB_BUILD_DROP_TEXTURES;
    if (drops_textures)
        source->first[SCB_TABLE_TEXTURES] = source->first[SCB_TABLE_IMAGES] = SCB_NONE;
    copier c = {builder, source->scene, theirs, {source->first, copied_name, builder}, .err = err};
    SCB_TRY(scb_copy_names(builder, source->scene, err));
    scb_dict seen_images = {0};
    scb_status status = drops_textures ? SCB_OK : copy_images(&c, &seen_images);
    scb_dict_free(&seen_images);
    SCB_TRY(status);
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (is_appended(table) && source->first[table] != SCB_NONE)
            SCB_TRY(append_table(&c, table));
    if (builder->pose)
        SCB_TRY(scb_freeze_pose(builder, err));
    SCB_TRY(scb_summarise_source(builder, source, err));
    status = copy_all_cameras_and_lights(&c);
    scb_dict_free(&c.attachments);
    SCB_TRY(status);
    if (drops_textures)
        SCB_TRY(scb_leave_means(builder, source, err));
    SCB_TRY(scb_copy_extras(builder, source, err));
    SCB_TRY(scb_copy_user_tables(builder, source, err));
    return scb_carry_unknown_sections(source->scene, ours, err);
}

static scb_status find_source(scb_builder *builder, const scb_scene *scene,
                              const scb_copied_scene **out, scb_error *err)
{
    for (uint64_t i = 0; i < builder->notes.sources.count; i++) {
        *out = &builder->notes.sources.items[i];
        if ((*out)->scene == scene)
            return SCB_OK;
    }
    SCB_TRY(scb_check(scene, err));
    scb_copied_scene *source = SCB_APPEND(&builder->notes.sources, 1);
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

static scb_status add_open_scenes(scb_builder *builder, const scb_scene *scene, scb_error *err)
{
    uint64_t count;
    const scb_scene_record *scenes = scb_get_table(scene, SCB_TABLE_SCENES, &count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t list = 0, id = 0;
        scb_units units;
        scb_get_units(scene, i, &units);
        SCB_TRY(scb_builder_add_open_scene(builder, scene, i, &list, err));
        SCB_TRY(
            scb_builder_add_scene(builder, scb_get_name(scene, scenes[i].name), list, 0, &id, err));
        SCB_TRY(scb_builder_set_units(builder, id, units.metres_per_unit, units.up_axis, err));
    }
    return SCB_OK;
}

scb_status scb_builder_add_open_scenes(scb_builder *builder, const scb_scene *scene, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    if (!scene)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no open file");
    uint32_t first_scene = SCB_COUNT_OF(builder, SCENES);
    size_t source_count = builder->notes.sources.count;
    scb_status status = add_open_scenes(builder, scene, err);
    if (status == SCB_OK)
        builder->default_scene = first_scene + scb_default_scene(scene);
    else if (builder->notes.sources.count > source_count)
        scb_close(builder->notes.sources.items[source_count].scene);
    return scb_end_call(builder, &before, status, SCB_TABLE_SCENES, NULL);
}

/* False once a new origin or a new movable flag has made the source's trees stale. */
static bool is_unchanged(const scb_builder *builder, const scb_copied_scene *source)
{
    const scb_tables *theirs = scb_scene_tables(source->scene), *ours = &builder->tables;
    size_t first = source->first[SCB_TABLE_INSTANCES], count = theirs->instances.count;
    for (size_t i = 0; i < count; i++) {
        scb_affine old = scb_exact_transform(theirs, i), now = scb_exact_transform(ours, first + i);
        if (theirs->instances.items[i].flags != ours->instances.items[first + i].flags ||
            memcmp((const char *)&old, (const char *)&now, sizeof old) != 0)
            return false;
    }
    return theirs->position_residuals.count == 0 || ours->position_residuals.count > 0;
}

scb_status scb_build_with_donors(scb_builder *builder, scb_error *err)
{
    const scb_copied_scene *sources = builder->notes.sources.items;
    uint64_t count =
        builder->options.flags & SCB_BUILD_FRESH_BVH ? 0 : builder->notes.sources.count;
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

/* A builder's life: creation, the frame around each call, scenes, and the finish. */
#include "builder/state.h"

#include "base/os.h"
#include "scene/assemble.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static scb_status check_options(const scb_build_options *options, scb_error *err)
{
    if (options->flags &
        ~(uint32_t)(SCB_BUILD_PIN_ORIGIN | SCB_BUILD_FRESH_BVH | SCB_BUILD_DROP_TEXTURES |
                    SCB_BUILD_COMPRESS_TEXTURES | SCB_BUILD_PLAIN_TEXTURES | SCB_BUILD_STRICT))
        return scb_fail(err, SCB_ERR_ARGUMENT, "unknown build flags 0x%x", options->flags);
    if (options->flags & SCB_BUILD_COMPRESS_TEXTURES && options->flags & SCB_BUILD_PLAIN_TEXTURES)
        return scb_fail(err, SCB_ERR_ARGUMENT, "textures cannot be both compressed and plain");
    if (options->quality > SCB_QUALITY_BEST)
        return scb_fail(err, SCB_ERR_ARGUMENT, "unknown quality %u", options->quality);
    if (!scb_vector_fits(options->origin))
        return scb_fail(err, SCB_ERR_ARGUMENT, "the pinned origin is not a finite float32");
    return SCB_OK;
}

scb_status scb_builder_create(const scb_build_options *options, scb_builder **out, scb_error *err)
{
    if (!out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no place for the builder");
    *out = NULL;
    scb_build_options given = options ? *options : (scb_build_options){0};
    SCB_TRY(check_options(&given, err));
    scb_builder *builder = calloc(1, sizeof *builder);
    if (!builder)
        return scb_fail_memory(err);
    builder->options = given;
    builder->options.thread_count = scb_os_thread_count(builder->options.thread_count);
    if (!scb_is_zero(builder->options.origin))
        builder->options.flags |= SCB_BUILD_PIN_ORIGIN;
    scb_status status = scb_store_row(builder, SCB_TABLE_STRINGS, "", err);
    if (status == SCB_OK)
        *out = builder;
    else
        scb_builder_destroy(builder);
    return status;
}

/* All but the sources, which the BVH builder needs. */
static void release_notes(scb_builder *builder)
{
    for (int i = 0; i < SCB_NOTE_COUNT - 1; i++) {
        free(builder->note_arrays[i].items);
        builder->note_arrays[i] = (scb_rows){0};
    }
}

void scb_builder_destroy(scb_builder *builder)
{
    if (!builder)
        return;
    scb_free_tables(&builder->tables);
    release_notes(builder);
    scb_copied_scene *sources = builder->notes.sources.items;
    for (uint64_t i = 0; i < builder->notes.sources.count; i++)
        scb_close(sources[i].scene);
    free(sources);
    free(builder->runs.slots);
    free(builder->geometries.slots);
    free(builder->images.slots);
    free(builder->user_tables.slots);
    scb_free_rig_index(&builder->rig);
    free(builder->srgb);
    free(builder);
}

scb_status scb_begin_call(const scb_builder *builder, scb_checkpoint *out, scb_error *err)
{
    if (!builder || builder->finished) {
        scb_fail(err, SCB_ERR_ARGUMENT, builder ? "the builder has finished" : "no builder");
        return SCB_ERR_ARGUMENT;
    }
    for (int i = 0; i < SCB_TABLE_COUNT; i++)
        out->tables[i] = builder->tables.of[i].count;
    for (int i = 0; i < SCB_NOTE_COUNT; i++)
        out->notes[i] = builder->note_arrays[i].count;
    return SCB_OK;
}

scb_status scb_end_call(scb_builder *builder, const scb_checkpoint *before, scb_status status,
                        uint32_t table, uint32_t *out_id)
{
    if (status == SCB_OK) {
        if (out_id)
            *out_id = (uint32_t)before->tables[table];
        return SCB_OK;
    }
    for (int i = 0; i < SCB_TABLE_COUNT; i++)
        builder->tables.of[i].count = before->tables[i];
    for (int i = 0; i < SCB_NOTE_COUNT; i++)
        builder->note_arrays[i].count = before->notes[i];
    return status;
}

scb_status scb_grow_table(scb_builder *builder, uint32_t table, uint64_t count, void *out,
                          scb_error *err)
{
    scb_rows *array = &builder->tables.of[table];
    if (count >= SCB_NONE - array->count) {
        scb_fail(err, SCB_ERR_LIMIT,
                 "a file holds at most %u vertices, triangles, instances or bytes of names",
                 SCB_NONE - 1);
        return SCB_ERR_LIMIT;
    }
    void *rows = scb_append(array, count, scb_table_stride(table));
    if (!rows)
        return scb_fail_memory(err);
    memcpy(out, &rows, sizeof rows);
    return SCB_OK;
}

scb_status scb_grow_residuals(scb_builder *builder, uint32_t table, uint64_t first, uint64_t count,
                              void *out, scb_error *err)
{
    if (!scb_pad_residuals(&builder->tables, table, first))
        return scb_fail_memory(err);
    return scb_grow_table(builder, table, count, out, err);
}

scb_status scb_store_row(scb_builder *builder, uint32_t table, const void *row, scb_error *err)
{
    void *place;
    SCB_TRY(scb_grow_table(builder, table, 1, &place, err));
    memcpy(place, row, scb_table_stride(table));
    return SCB_OK;
}

void scb_builder_warn(scb_builder *builder, const char *format, ...)
{
    char message[sizeof builder->latest_warning];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    memcpy(builder->latest_warning, message, sizeof message);
    if (builder->options.warning)
        builder->options.warning(builder->options.user, message);
}

const scb_build_options *scb_builder_options(const scb_builder *builder)
{
    return builder ? &builder->options : NULL;
}

uint32_t scb_builder_count(const scb_builder *builder, uint32_t table)
{
    return builder && table < SCB_TABLE_COUNT ? (uint32_t)builder->tables.of[table].count : 0;
}

static scb_status add_scene(scb_builder *builder, const char *name, uint32_t list, uint32_t flags,
                            scb_error *err)
{
    if (list >= SCB_COUNT_OF(builder, LISTS))
        return scb_fail(err, SCB_ERR_ARGUMENT, "scene \"%s\": there is no list %u",
                        scb_name_or_empty(name), list);
    if (flags & ~(uint32_t)SCB_SCENE_DEFAULT)
        return scb_fail(err, SCB_ERR_ARGUMENT, "unknown scene flags 0x%x", flags);
    scb_summary *lists = builder->notes.lists.items;
    scb_scene_record scene = {.list = list, .triangle_count = lists[list].triangle_count};
    SCB_TRY(scb_add_name(builder, name, &scene.name, err));
    SCB_TRY(scb_store_row(builder, SCB_TABLE_SCENES, &scene, err));
    lists[list].is_root = true;
    if (flags & SCB_SCENE_DEFAULT)
        builder->default_scene = SCB_COUNT_OF(builder, SCENES) - 1;
    return SCB_OK;
}

scb_status scb_builder_add_scene(scb_builder *builder, const char *name, uint32_t list,
                                 uint32_t flags, uint32_t *out_id, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_status status = add_scene(builder, name, list, flags, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_SCENES, out_id);
}

/* Marks the lists that are placed, and returns how many are not. *last is one of those. */
static uint32_t find_unplaced_lists(scb_builder *builder, uint32_t *last)
{
    const scb_instance *instances = builder->tables.instances.items;
    for (uint32_t i = 0; i < SCB_COUNT_OF(builder, INSTANCES); i++)
        if (scb_places_list(&instances[i]))
            scb_summary_of(builder, &instances[i])->is_placed = true;
    uint32_t count = 0;
    for (uint32_t id = 0; id < SCB_COUNT_OF(builder, LISTS); id++)
        if (!builder->notes.lists.items[id].is_placed) {
            *last = id;
            count++;
        }
    return count;
}

static scb_status place_each_mesh(scb_builder *builder, scb_error *err)
{
    uint32_t count = SCB_COUNT_OF(builder, MESHES);
    scb_instance_input *instances = scb_allocate(count, sizeof *instances);
    if (!instances)
        return scb_fail_memory(err);
    for (uint32_t id = 0; id < count; id++)
        instances[id] = (scb_instance_input){.target = id};
    scb_status status = scb_builder_add_list(builder, NULL, instances, count, NULL, err);
    free(instances);
    return status;
}

static scb_status ensure_scene(scb_builder *builder, scb_error *err)
{
    if (SCB_COUNT_OF(builder, LISTS) == 0)
        SCB_TRY(place_each_mesh(builder, err));
    uint32_t root = 0, candidates = find_unplaced_lists(builder, &root);
    if (SCB_COUNT_OF(builder, SCENES) > 0)
        return SCB_OK;
    if (candidates > 1)
        return scb_fail(
            err, SCB_ERR_ARGUMENT,
            "no scene was added, and %u lists could be its root; choose with scb_builder_add_scene",
            candidates);
    return add_scene(builder, NULL, root, 0, err);
}

scb_status scb_builder_finish(scb_builder *builder, scb_scene **out, scb_error *err)
{
    if (!out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no place for the scene");
    *out = NULL;
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    SCB_TRY(ensure_scene(builder, err));
    builder->finished = true;
    SCB_TRY(scb_check_references(builder, err));
    scb_make_deformable_movable(builder);
    SCB_TRY(scb_set_scene_origins(builder, err));
    SCB_TRY(scb_place_cameras_and_lights(builder, err));
    SCB_TRY(scb_sort_extras(builder, err));
    SCB_TRY(scb_settle_residuals(builder, err));
    SCB_TRY(scb_find_scene_bounds(builder, err));
    SCB_TRY(scb_list_emitters(builder, err));
    SCB_TRY(scb_gather_user_tables(builder, err));
    release_notes(builder);
    SCB_TRY(scb_build_with_donors(builder, err));
    if (builder->options.flags & SCB_BUILD_STRICT && builder->latest_warning[0])
        return scb_fail_strictly(builder->latest_warning, err);
    return scb_assemble(&builder->tables, builder->default_scene, builder->options.thread_count,
                        out, err);
}

/* A new scene from a loaded one. The file's rows are read back into a draft, which the builder
 * takes in like any open scene, along with what was added. So bounds, emitters and the BVH are made
 * anew. */
#include "base/hash_index.h"
#include "opencl/memory/user_tables.h"
#include "opencl/update/state.h"
#include "scene/pose.h"
#include "scene/rewrite.h"

#include <sceneblob/editing.h>
#include <sceneblob/tables.h>

#include <stddef.h>
#include <string.h>

typedef struct draft {
    scb_cl_scene *gpu;
    scb_tables tables; /* Borrowed from the scene, but for those in `is_own`. */
    bool is_own[SCB_TABLE_COUNT];
    scb_error *err;
} draft;

/* Swaps a table for an empty one of the draft's own. */
static scb_rows *restart_table(draft *d, uint32_t table)
{
    d->is_own[table] = true;
    d->tables.of[table] = (scb_rows){0};
    return &d->tables.of[table];
}

static scb_status append_from_device(const draft *d, scb_rows *rows, uint32_t table,
                                     uint64_t address, uint64_t count)
{
    void *added = scb_append(rows, count, scb_table_stride(table));
    return added ? scb_cl_read(d->gpu, address, added, count * scb_table_stride(table), d->err)
                 : scb_fail_memory(d->err);
}

static scb_status read_table(draft *d, uint32_t table, uint64_t count)
{
    return append_from_device(d, restart_table(d, table), table,
                              d->gpu->directory.table_address[table], count);
}

/* A file cannot hold a transform that is not finite. Rays miss such an instance, as a hidden one.
 */
static void hide_if_unplaced(scb_affine *map, uint32_t *mask)
{
    if (!scb_affine_fits(map)) {
        *map = SCB_IDENTITY;
        *mask = 0;
    }
}

static scb_status read_instances(draft *d)
{
    const scb_cl_motion *m = d->gpu->motion;
    scb_tables *tables = &d->tables;
    SCB_TRY(read_table(d, SCB_TABLE_INSTANCES, m->file_instance_count));
    SCB_TRY(read_table(d, SCB_TABLE_TRANSFORMS, m->file_instance_count));
    if (m->is_far)
        SCB_TRY(read_table(d, SCB_TABLE_TRANSFORM_RESIDUALS, m->file_instance_count));
    for (uint32_t i = 0; i < m->file_instance_count; i++) {
        scb_instance *instance = &tables->instances.items[i];
        instance->flags = m->tables->instances.items[i].flags;
        instance->reserved = 0;
        scb_affine map = scb_exact_transform(tables, i);
        if (scb_affine_fits(&map))
            continue;
        hide_if_unplaced(&map, &instance->mask);
        tables->transforms.items[i] = scb_round_affine(&map);
        if (m->is_far)
            tables->transform_residuals.items[i] = (scb_transform){0};
    }
    return SCB_OK;
}

static scb_status read_pose(draft *d)
{
    static const uint32_t changed[] = {SCB_TABLE_TRANSFORMS, SCB_TABLE_TRANSFORM_RESIDUALS,
                                       SCB_TABLE_RIG_NODES, SCB_TABLE_MORPH_TARGETS};
    for (size_t i = 0; i < sizeof changed / sizeof *changed; i++)
        if (!d->is_own[changed[i]] && d->tables.of[changed[i]].count > 0)
            SCB_TRY(read_table(d, changed[i], d->tables.of[changed[i]].count));
    scb_posed_rig stored = {0};
    scb_status status = d->gpu->pose ? SCB_OK : scb_pose_rig(d->gpu->scene, NULL, &stored, d->err);
    if (status == SCB_OK)
        scb_adopt_pose(d->gpu->pose ? d->gpu->pose : &stored, &d->tables);
    scb_free_posed_rig(&stored);
    return status;
}

static scb_status read_written_tables(draft *d)
{
    const scb_tables *old = d->gpu->tables;
    for (uint32_t id = 0; id < old->user_tables.count; id++) {
        if (scb_cl_check_writable(d->gpu, id, NULL) != SCB_OK)
            continue;
        if (!d->is_own[SCB_TABLE_USER_DATA])
            SCB_TRY(read_table(d, SCB_TABLE_USER_DATA, old->user_data.count));
        const scb_user_table *record = &old->user_tables.items[id];
        SCB_TRY(scb_cl_read_rows(d->gpu, id, 0, record->row_count,
                                 d->tables.user_data.items + record->rows_at, d->err));
    }
    return SCB_OK;
}

/* ---- Meshes ---- */

typedef struct mesh_field {
    uint32_t table;
    size_t first_offset;
    size_t count_offset;
} mesh_field;

static const mesh_field mesh_fields[] = {
    {SCB_TABLE_POSITIONS, offsetof(scb_mesh, first_vertex), offsetof(scb_mesh, vertex_count)},
    {SCB_TABLE_TRIANGLES, offsetof(scb_mesh, first_triangle), offsetof(scb_mesh, triangle_count)},
    {SCB_TABLE_NORMALS, offsetof(scb_mesh, first_normal), offsetof(scb_mesh, vertex_count)},
    {SCB_TABLE_TANGENTS, offsetof(scb_mesh, first_tangent), offsetof(scb_mesh, vertex_count)}};
enum { MESH_FIELD_COUNT = sizeof mesh_fields / sizeof *mesh_fields };

static uint32_t *word_at(scb_mesh *mesh, size_t offset)
{
    return (uint32_t *)((char *)mesh + offset);
}

static scb_status append_mesh_rows(draft *d, uint32_t table, scb_row_range range)
{
    const scb_tables *old = d->gpu->tables;
    scb_tables *tables = &d->tables;
    SCB_TRY(append_from_device(d, &tables->of[table], table,
                               scb_mesh_row_address(d->gpu, table, range.first), range.count));
    if (table != SCB_TABLE_POSITIONS || old->position_residuals.count == 0)
        return SCB_OK;
    if (!scb_pad_residuals(tables, SCB_TABLE_POSITION_RESIDUALS, tables->positions.count))
        return scb_fail_memory(d->err);
    if (range.count && range.first < old->position_residuals.count)
        memcpy(tables->position_residuals.items[tables->positions.count - range.count],
               old->position_residuals.items[range.first], range.count * sizeof(float[3]));
    return SCB_OK;
}

/* Fills a table with the rows that the meshes now use, and no others. Shared rows stay shared. */
static scb_status gather_mesh_rows(draft *d, const mesh_field *field, scb_dict *seen)
{
    const scb_rows *rows = restart_table(d, field->table);
    for (size_t i = 0; i < d->tables.meshes.count; i++) {
        scb_mesh *mesh = &d->tables.meshes.items[i];
        uint32_t *first = word_at(mesh, field->first_offset);
        scb_row_range range = {*first, *word_at(mesh, field->count_offset)};
        if (range.first == SCB_NONE ||
            (field->table == SCB_TABLE_TRIANGLES && SCB_MESH_IS_ROUND(*mesh)))
            continue;
        *first = scb_dict_get(seen, &range, sizeof range);
        if (*first != SCB_NONE)
            continue;
        *first = (uint32_t)rows->count;
        SCB_TRY(append_mesh_rows(d, field->table, range));
        if (!scb_dict_set(seen, &range, sizeof range, *first))
            return scb_fail_memory(d->err);
    }
    return SCB_OK;
}

/* A mesh has the attributes of its deformer's shapes, whatever it was last given. Zeros are none.
 */
static scb_status match_deformer(draft *d, bool is_needed, uint32_t table, uint32_t count,
                                 uint32_t *first)
{
    if (!is_needed || *first != SCB_NONE) {
        *first = is_needed ? *first : SCB_NONE;
        return SCB_OK;
    }
    *first = (uint32_t)d->tables.of[table].count;
    void *added = scb_append(&d->tables.of[table], count, scb_table_stride(table));
    if (!added)
        return scb_fail_memory(d->err);
    memset(added, 0, (size_t)count * scb_table_stride(table));
    return SCB_OK;
}

static scb_status match_deformers(draft *d)
{
    for (size_t i = 0; i < d->tables.deformers.count; i++) {
        const scb_deformer *deformer = &d->tables.deformers.items[i];
        scb_mesh *mesh = &d->tables.meshes.items[deformer->mesh];
        SCB_TRY(match_deformer(d, deformer->flags & SCB_SHAPE_NORMALS, SCB_TABLE_NORMALS,
                               mesh->vertex_count, &mesh->first_normal));
        SCB_TRY(match_deformer(d, deformer->flags & SCB_SHAPE_TANGENTS, SCB_TABLE_TANGENTS,
                               mesh->vertex_count, &mesh->first_tangent));
    }
    return SCB_OK;
}

static bool has_changed_a_mesh(const scb_cl_motion *m)
{
    for (size_t i = 0; m->pool.meshes && i < m->tables->meshes.count; i++)
        if (m->pool.meshes[i].record.first_vertex != m->tables->meshes.items[i].first_vertex)
            return true;
    return false;
}

static scb_status read_meshes(draft *d)
{
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (scb_table_is(table, SCB_BVH) || table == SCB_TABLE_POSITION_RESIDUALS)
            restart_table(d, table);
    SCB_TRY(read_table(d, SCB_TABLE_MESHES, d->tables.meshes.count));
    scb_status status = SCB_OK;
    for (size_t i = 0; status == SCB_OK && i < MESH_FIELD_COUNT; i++) {
        scb_dict seen = {0};
        status = gather_mesh_rows(d, &mesh_fields[i], &seen);
        scb_dict_free(&seen);
    }
    return status == SCB_OK ? match_deformers(d) : status;
}

/* ---- What was added ---- */

static scb_status add_mesh(const draft *d, scb_builder *builder, scb_mesh record)
{
    scb_rows rows[MESH_FIELD_COUNT] = {0};
    scb_status status = SCB_OK;
    for (size_t i = 0; status == SCB_OK && i < MESH_FIELD_COUNT; i++) {
        const mesh_field *field = &mesh_fields[i];
        uint32_t first = *word_at(&record, field->first_offset);
        if (first != SCB_NONE)
            status = append_from_device(d, &rows[i], field->table,
                                        scb_mesh_row_address(d->gpu, field->table, first),
                                        *word_at(&record, field->count_offset));
    }
    scb_mesh_input input = {.vertex_count = record.vertex_count,
                            .triangle_count = record.triangle_count,
                            .positions.data = rows[0].items,
                            .triangles.data = rows[1].items,
                            .normals.data = rows[2].items,
                            .tangents.data = rows[3].items};
    uint32_t id;
    if (status == SCB_OK)
        status = scb_builder_add_mesh(builder, &input, &id, d->err);
    if (status == SCB_OK)
        status = scb_builder_set_deformable(builder, id, d->err);
    for (size_t i = 0; i < MESH_FIELD_COUNT; i++)
        free(rows[i].items);
    return status;
}

static scb_status describe_added(const draft *d, uint32_t row, scb_instance_input *out)
{
    scb_instance instance;
    scb_affine map;
    SCB_TRY(scb_cl_get_instance(d->gpu, row, &instance, map.rows[0], d->err));
    hide_if_unplaced(&map, &instance.mask);
    *out = (scb_instance_input){.target = instance.target,
                                .flags = instance.flags | SCB_INPUT_TRANSFORM | SCB_INPUT_MASK |
                                         SCB_INPUT_USER_ID | SCB_INPUT_MATERIAL,
                                .mask = instance.mask,
                                .user_id = instance.user_id,
                                .material = instance.material};
    memcpy(out->transform, map.rows, sizeof map.rows);
    return SCB_OK;
}

/* Lists cannot grow, so a new root holds the old one, and then the added instances. */
static scb_status add_new_root(const draft *d, scb_builder *builder, uint32_t *root)
{
    const scb_cl_motion *m = d->gpu->motion;
    scb_instance_input *inputs = calloc(1 + (size_t)m->added_count, sizeof *inputs);
    if (!inputs)
        return scb_fail_memory(d->err);
    inputs[0] = (scb_instance_input){.target = *root, .flags = SCB_INSTANCE_OF_LIST};
    scb_status status = SCB_OK;
    for (uint32_t i = 0; status == SCB_OK && i < m->added_count; i++)
        status = describe_added(d, m->added[i].instance, &inputs[1 + i]);
    if (status == SCB_OK)
        status = scb_builder_add_list(builder, NULL, inputs, 1 + m->added_count, root, d->err);
    free(inputs);
    return status;
}

static scb_status fill_builder(const draft *d, const scb_scene *scene, scb_builder *builder)
{
    const scb_cl_motion *m = d->gpu->motion;
    uint32_t root;
    SCB_TRY(scb_builder_add_open_scene(builder, scene, 0, &root, d->err));
    for (size_t id = d->tables.meshes.count; m && id < m->pool.mesh_count; id++)
        SCB_TRY(add_mesh(d, builder, m->pool.meshes[id].record));
    for (uint32_t i = 0; i < d->tables.scenes.count; i++) {
        const scb_scene_record *record = &d->tables.scenes.items[i];
        bool is_loaded = i == d->gpu->directory.scene;
        root = record->list;
        if (is_loaded && m && m->added_count > 0)
            SCB_TRY(add_new_root(d, builder, &root));
        SCB_TRY(scb_builder_add_scene(builder, scb_get_name(scene, record->name), root,
                                      is_loaded ? SCB_SCENE_DEFAULT : 0, NULL, d->err));
        scb_units units;
        scb_get_units(scene, i, &units);
        if (units.metres_per_unit > 0 || units.up_axis != SCB_AXIS_UNSTATED)
            SCB_TRY(
                scb_builder_set_units(builder, i, units.metres_per_unit, units.up_axis, d->err));
    }
    return SCB_OK;
}

static scb_status make_draft(draft *d, scb_scene **out)
{
    const scb_cl_motion *m = d->gpu->motion;
    SCB_TRY(scb_check(d->gpu->scene, d->err));
    if (m && m->started)
        SCB_TRY(read_instances(d));
    if (d->tables.channels.count > 0)
        SCB_TRY(read_pose(d));
    if (m && has_changed_a_mesh(m))
        SCB_TRY(read_meshes(d));
    SCB_TRY(read_table(d, SCB_TABLE_CAMERAS, d->tables.cameras.count));
    SCB_TRY(read_table(d, SCB_TABLE_LIGHTS, d->tables.lights.count));
    SCB_TRY(read_written_tables(d));
    return scb_copy_scene(d->gpu->scene, &d->tables, out, d->err);
}

scb_status scb_cl_snapshot(scb_cl_scene *gpu, const scb_build_options *options, scb_scene **out,
                           scb_error *err)
{
    *out = NULL;
    SCB_TRY(scb_pause_scene(gpu, err));
    draft d = {.gpu = gpu, .tables = *gpu->tables, .err = err};
    scb_scene *scene = NULL;
    scb_builder *builder = NULL;
    scb_status status = make_draft(&d, &scene);
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++)
        if (d.is_own[table])
            free(d.tables.of[table].items);
    d.tables = *gpu->tables;
    if (status == SCB_OK)
        status = scb_builder_create(options, &builder, err);
    if (status == SCB_OK)
        status = fill_builder(&d, scene, builder);
    scb_close(scene);
    if (scb_resume_scene(gpu, status) == SCB_OK)
        status = scb_builder_finish(builder, out, err);
    scb_builder_destroy(builder);
    return status;
}

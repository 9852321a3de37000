/* Deforming, replacing and adding meshes from device buffers. Whatever can be refused is checked
 * before the first row is stored. */
#include "base/sizes.h"
#include "container/user_schema.h"
#include "opencl/update/state.h"

#include <sceneblob/tables.h>

#include <inttypes.h>
#include <string.h>

/* One call's work. */
typedef struct update {
    scb_steps steps;
    scb_mesh_pool *pool;
    uint32_t build_count;
    bool has_moved_a_tree;
    bool adds_mesh; /* No kernel sees that before it has an instance, so nothing is at stake. */
} update;

static scb_status check_array(const scb_cl_scene *gpu, const scb_cl_array *array, uint32_t table,
                              uint32_t count, scb_error *err)
{
    const char *name = scb_describe_table(table)->name;
    uint64_t row_bytes = scb_table_stride(table);
    uint64_t stride = array->stride_bytes ? array->stride_bytes : row_bytes;
    if (array->reserved || stride < row_bytes || (stride | array->offset_bytes) % 4 != 0)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "the %s need an offset and a stride that are multiples of 4, a stride of "
                        "at least %" PRIu64 " bytes, and a zero in `reserved`",
                        name, row_bytes);
    if (count == 0 || (!array->buffer && table != SCB_TABLE_POSITIONS))
        return SCB_OK;
    if (!array->buffer)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the buffer of positions is NULL");
    size_t size_bytes = 0;
    cl_int code =
        clGetMemObjectInfo(array->buffer, CL_MEM_SIZE, sizeof size_bytes, &size_bytes, NULL);
    SCB_TRY(scb_cl_check(code, "inspect a buffer", err));
    SCB_TRY(scb_check_context(gpu, array->buffer, name, err));
    if (array->offset_bytes > size_bytes ||
        size_bytes - array->offset_bytes < (count - 1) * stride + row_bytes)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "the buffer of %s has %zu bytes, too few for %u rows of %" PRIu64
                        " from byte %" PRIu64,
                        name, size_bytes, count, stride, array->offset_bytes);
    return SCB_OK;
}

static scb_status check_vertices(const scb_cl_scene *gpu, const scb_cl_deformation *given,
                                 uint32_t count, scb_error *err)
{
    SCB_TRY(check_array(gpu, &given->positions, SCB_TABLE_POSITIONS, count, err));
    SCB_TRY(check_array(gpu, &given->normals, SCB_TABLE_NORMALS, count, err));
    return check_array(gpu, &given->tangents, SCB_TABLE_TANGENTS, count, err);
}

static scb_status start_update(scb_cl_scene *gpu, const scb_cl_update_options *options, update *u,
                               scb_error *err)
{
    *u = (update){.steps.chain.gpu = gpu, .pool = &gpu->motion->pool};
    gpu->motion->layout.stamp = gpu->motion->layout.stamp % UINT32_MAX + 1;
    if (!options)
        return scb_start_steps(gpu, true, NULL, &u->steps, err);
    SCB_TRY(SCB_CL_CHECK_GIVEN(options, "scb_cl_update_options", err));
    if (options->wait_count && !options->wait_list)
        return scb_fail(err, SCB_ERR_ARGUMENT, "wait_count needs a wait_list");
    if (options->wait_count)
        SCB_TRY(scb_cl_check(clWaitForEvents(options->wait_count, options->wait_list),
                             "finish a device's work", err));
    return scb_start_steps(gpu, true, options->device_seconds, &u->steps, err);
}

static scb_status end_update(update *u, const scb_cl_update_options *options, scb_status status,
                             scb_error *err)
{
    if (options && options->build_count)
        *options->build_count = u->build_count;
    return scb_finish_steps(&u->steps, status, err);
}

static scb_row_copy describe_copy(const scb_cl_scene *gpu, const scb_cl_array *array,
                                  uint32_t table, scb_row_range rows)
{
    uint64_t first_row = gpu->directory.table_rows[table] + rows.first;
    uint32_t stride = array->stride_bytes ? array->stride_bytes : scb_table_stride(table);
    return (scb_row_copy){.address = scb_mesh_row_address(gpu, table, first_row),
                          .first_word = array->offset_bytes / 4,
                          .stride_words = stride / 4,
                          .count = rows.count,
                          .table = table};
}

/* Gives the row at which the array will start in its table, or SCB_NONE if it is absent. */
static scb_status store_array(update *u, const scb_cl_array *array, uint32_t table,
                              scb_row_range rows, uint32_t *first_row, scb_error *err)
{
    scb_cl_scene *gpu = u->steps.chain.gpu;
    *first_row = SCB_NONE;
    if (!array->buffer && table != SCB_TABLE_POSITIONS)
        return SCB_OK;
    *first_row = (uint32_t)gpu->directory.table_rows[table] + rows.first;
    scb_row_copy copy = describe_copy(gpu, array, table, rows);
    SCB_TRY(scb_mesh_step(&u->steps, "scb_store_vertices", rows.count,
                          SCB_CL_ARGUMENTS(SCB_CL_VALUE(copy), SCB_CL_BUFFER(array->buffer)), err));
    gpu->has_written = !u->adds_mesh;
    return SCB_OK;
}

/* Sends the mesh's record too, if that changes it. */
static scb_status store_vertices(update *u, const scb_cl_deformation *given, scb_error *err)
{
    scb_live_mesh *mesh = &u->pool->meshes[given->mesh];
    scb_row_range rows = mesh->vertices;
    scb_mesh record = mesh->record;
    SCB_TRY(
        store_array(u, &given->positions, SCB_TABLE_POSITIONS, rows, &record.first_vertex, err));
    SCB_TRY(store_array(u, &given->normals, SCB_TABLE_NORMALS, rows, &record.first_normal, err));
    SCB_TRY(store_array(u, &given->tangents, SCB_TABLE_TANGENTS, rows, &record.first_tangent, err));
    if (memcmp((const char *)&record, (const char *)&mesh->record, sizeof record) == 0)
        return SCB_OK;
    mesh->record = record;
    return scb_send_mesh(u->steps.chain.gpu, given->mesh, err);
}

static scb_status fit(update *u, uint32_t id, uint32_t slot, scb_error *err)
{
    scb_live_mesh *mesh = &u->pool->meshes[id];
    u->has_moved_a_tree |= mesh->leaf_placement != mesh->some_placement;
    mesh->leaf_placement = mesh->some_placement;
    u->build_count += mesh->leaf_count == 0 && mesh->record.triangle_count > 0;
    SCB_TRY(scb_fit_mesh(&u->steps, id, slot, err));
    u->has_moved_a_tree |= mesh->tree.root_node != mesh->sent_tree.root_node ||
                           mesh->tree.stack_size != mesh->sent_tree.stack_size;
    return SCB_OK;
}

/* Also reads the costs of the call's `count` meshes. */
static scb_status build_top_level(update *u, uint32_t count, scb_error *err)
{
    if (u->adds_mesh)
        return scb_read_results(&u->steps, count, err);
    if (u->has_moved_a_tree)
        SCB_TRY(scb_resend_paths(u->steps.chain.gpu, err));
    u->has_moved_a_tree = false;
    return scb_build_top_level(&u->steps, count, err);
}

/* Takes the leaves from each tree that has decayed, and says whether there was one. */
static bool drop_decayed_trees(const update *u, const scb_cl_deformation *given, uint32_t count)
{
    const float *costs = u->steps.chain.gpu->motion->results->costs;
    bool any_decayed = false;
    for (uint32_t i = 0; i < count; i++) {
        scb_live_mesh *mesh = &u->pool->meshes[given[i].mesh];
        if (mesh->leaf_count > 0 && scb_has_decayed(mesh, costs[i])) {
            mesh->leaf_count = 0;
            any_decayed = true;
        }
    }
    return any_decayed;
}

/* The top level goes ahead before the costs are known, so the usual update waits only once. A tree
 * that was just built never counts as decayed, so there are at most two rounds. */
static scb_status fit_all(update *u, const scb_cl_deformation *given, uint32_t count,
                          scb_error *err)
{
    bool is_first = true;
    do {
        for (uint32_t i = 0; i < count; i++)
            if (is_first || u->pool->meshes[given[i].mesh].leaf_count == 0)
                SCB_TRY(fit(u, given[i].mesh, i, err));
        SCB_TRY(build_top_level(u, count, err));
        is_first = false;
    } while (drop_decayed_trees(u, given, count));
    return SCB_OK;
}

/* ---- Deforming ---- */

static scb_status check_deformations(scb_cl_scene *gpu, const scb_cl_deformation *given,
                                     uint32_t count, scb_error *err)
{
    scb_cl_motion *m = gpu->motion;
    for (uint32_t i = 0; i < count; i++) {
        SCB_TRY(SCB_CL_CHECK_GIVEN(given ? &given[i] : given, "scb_cl_deformation", err));
        SCB_TRY(scb_check_can_change(gpu, given[i].mesh, err));
        scb_live_mesh *mesh = &m->pool.meshes[given[i].mesh];
        if (mesh->stamp == m->layout.stamp)
            return scb_fail(err, SCB_ERR_ARGUMENT, "mesh %u is named twice in one call",
                            given[i].mesh);
        mesh->stamp = m->layout.stamp;
        SCB_TRY(check_vertices(gpu, &given[i], mesh->record.vertex_count, err));
    }
    return SCB_OK;
}

static scb_status deform(update *u, const scb_cl_deformation *given, uint32_t count,
                         const scb_moves *moves, scb_error *err)
{
    SCB_TRY(check_deformations(u->steps.chain.gpu, given, count, err));
    if (count == 0 && !moves)
        return SCB_OK;
    /* These come first, since the device may still refuse them. */
    if (moves)
        SCB_TRY(scb_store_moves(&u->steps, moves, err));
    for (uint32_t i = 0; i < count; i++)
        SCB_TRY(store_vertices(u, &given[i], err));
    return fit_all(u, given, count, err);
}

scb_status scb_deform(scb_cl_scene *gpu, const scb_cl_deformation *deformations, uint32_t count,
                      const scb_moves *moves, const scb_cl_update_options *options, scb_error *err)
{
    update u;
    SCB_TRY(start_update(gpu, options, &u, err));
    return end_update(&u, options, deform(&u, deformations, count, moves, err), err);
}

scb_status scb_cl_deform_meshes(scb_cl_scene *gpu, const scb_cl_deformation *deformations,
                                uint32_t count, const scb_cl_update_options *options,
                                scb_error *err)
{
    SCB_TRY(scb_begin_change(gpu, err));
    return scb_resume_scene(gpu, scb_deform(gpu, deformations, count, NULL, options, err));
}

/* ---- New geometry ---- */

static scb_status check_triangles(update *u, const scb_cl_geometry *geometry, scb_error *err)
{
    scb_cl_scene *gpu = u->steps.chain.gpu;
    uint32_t count = geometry->triangle_count;
    SCB_TRY(check_array(gpu, &geometry->triangles, SCB_TABLE_TRIANGLES, count, err));
    if (!geometry->triangles.buffer && count > geometry->vertex_count / 3)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "%u triangles without indices need more than %u vertices", count,
                        geometry->vertex_count);
    if (!geometry->triangles.buffer)
        return SCB_OK;
    scb_row_copy copy =
        describe_copy(gpu, &geometry->triangles, SCB_TABLE_TRIANGLES, (scb_row_range){0, count});
    const uint32_t *counters = gpu->motion->results->counters;
    SCB_TRY(scb_clear_counters(&u->steps, err));
    SCB_TRY(scb_mesh_step(&u->steps, "scb_check_triangles", count,
                          SCB_CL_ARGUMENTS(SCB_CL_VALUE(gpu->motion->layout), SCB_CL_VALUE(copy),
                                           SCB_CL_BUFFER(geometry->triangles.buffer),
                                           SCB_CL_VALUE(geometry->vertex_count)),
                          err));
    SCB_TRY(scb_read_results(&u->steps, 0, err));
    if (counters[SCB_COUNTER_BAD_ROW] == 0)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT, "triangle %u uses a vertex past the %u that there are",
                    ~counters[SCB_COUNTER_BAD_ROW], geometry->vertex_count);
}

/* Rows that go with the file's vertices or triangles would not fit others. */
static scb_status check_can_replace(const scb_cl_scene *gpu, uint32_t id, scb_error *err)
{
    const scb_tables *tables = gpu->tables;
    for (size_t i = 0; i < tables->deformers.count; i++)
        if (tables->deformers.items[i].mesh == id)
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "mesh %u has a skin or morph targets, so it cannot be replaced", id);
    for (uint32_t i = 0; id < tables->meshes.count && i < tables->user_tables.count; i++) {
        scb_table_view view;
        SCB_TRY(scb_get_user_table(gpu->scene, i, &view, err));
        if (scb_has_run_per_mesh(view.kind) && view.runs[id].row_count > 0)
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "mesh %u has rows in table \"%s\", so it cannot be replaced", id,
                            view.name);
    }
    return SCB_OK;
}

/* What a mesh keeps when it gets new geometry. */
static scb_live_mesh emptied(const scb_cl_scene *gpu, uint32_t id)
{
    const scb_mesh_pool *pool = &gpu->motion->pool;
    scb_live_mesh mesh = pool->meshes[id];
    if (id == pool->mesh_count) {
        bool has_cutouts = gpu->features & SCB_FEATURE_CUTOUTS;
        mesh = (scb_live_mesh){.record.flags = SCB_MESH_DEFORMABLE,
                               .tree.allows_cutouts = has_cutouts,
                               .can_change = true,
                               .has_cutouts = has_cutouts};
    }
    scb_mesh *record = &mesh.record;
    record->flags &= ~SCB_MESH_KIND(*record);
    mesh.leaf_count = 0;
    record->group_count = record->group_count > 0;
    record->first_face = record->first_colour = record->first_uv[0] = record->first_uv[1] =
        SCB_NONE;
    record->first_vertex = SCB_NONE; /* So that storing the vertices sends the record. */
    mesh.tree.root_node = SCB_NONE;
    mesh.tree.can_be_instanced = true;
    return mesh;
}

static scb_status set_geometry(update *u, uint32_t id, const scb_cl_geometry *geometry,
                               scb_error *err)
{
    scb_cl_scene *gpu = u->steps.chain.gpu;
    scb_cl_deformation vertices = {.mesh = id,
                                   .positions = geometry->positions,
                                   .normals = geometry->normals,
                                   .tangents = geometry->tangents};
    scb_live_mesh mesh = emptied(gpu, id);
    SCB_TRY(check_can_replace(gpu, id, err));
    SCB_TRY(check_vertices(gpu, &vertices, geometry->vertex_count, err));
    SCB_TRY(
        scb_find_room(u->pool, id, geometry->vertex_count, geometry->triangle_count, &mesh, err));
    SCB_TRY(check_triangles(u, geometry, err));

    scb_row_range rows = {mesh.triangles.first, geometry->triangle_count};
    scb_row_copy copy = describe_copy(gpu, &geometry->triangles, SCB_TABLE_TRIANGLES, rows);
    SCB_TRY(scb_mesh_step(
        &u->steps, "scb_store_triangles", rows.count,
        SCB_CL_ARGUMENTS(SCB_CL_VALUE(copy), SCB_CL_BUFFER(geometry->triangles.buffer)), err));
    gpu->has_written = !u->adds_mesh;
    mesh.record.vertex_count = geometry->vertex_count;
    mesh.record.triangle_count = rows.count;
    mesh.record.first_triangle = (uint32_t)gpu->tables->triangles.count + rows.first;
    u->pool->meshes[id] = mesh;
    SCB_TRY(store_vertices(u, &vertices, err));
    return fit_all(u, &vertices, 1, err);
}

scb_status scb_set_geometry(scb_cl_scene *gpu, uint32_t *mesh, const scb_cl_geometry *geometry,
                            const scb_cl_update_options *options, scb_error *err)
{
    update u;
    SCB_TRY(SCB_CL_CHECK_GIVEN(geometry, "scb_cl_geometry", err));
    SCB_TRY(start_update(gpu, options, &u, err));
    bool adds = u.adds_mesh = *mesh == SCB_NONE;
    if (adds && u.pool->mesh_count == u.pool->mesh_capacity)
        return scb_fail(err, SCB_ERR_LIMIT,
                        "there is no room for another mesh: load the scene with spare_vertices, "
                        "spare_triangles and enough spare_meshes");
    uint32_t id = adds ? u.pool->mesh_count : *mesh;
    SCB_TRY(end_update(&u, options, set_geometry(&u, id, geometry, err), err));
    u.pool->mesh_count += adds;
    *mesh = id;
    return SCB_OK;
}

scb_status scb_cl_replace_mesh(scb_cl_scene *gpu, uint32_t mesh, const scb_cl_geometry *geometry,
                               const scb_cl_update_options *options, scb_error *err)
{
    SCB_TRY(scb_begin_change(gpu, err));
    scb_status status = scb_check_can_change(gpu, mesh, err);
    if (status == SCB_OK)
        status = scb_set_geometry(gpu, &mesh, geometry, options, err);
    return scb_resume_scene(gpu, status);
}

scb_status scb_cl_add_mesh(scb_cl_scene *gpu, const scb_cl_geometry *geometry,
                           const scb_cl_update_options *options, uint32_t *out_mesh, scb_error *err)
{
    uint32_t mesh = SCB_NONE;
    SCB_TRY(scb_begin_change(gpu, err));
    SCB_TRY(scb_resume_scene(gpu, scb_set_geometry(gpu, &mesh, geometry, options, err)));
    if (out_mesh)
        *out_mesh = mesh;
    return SCB_OK;
}

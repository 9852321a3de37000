/* Works out, for meshes and lists copied from an open scene, what mesh.c and list.c note in
 * passing. */
#include "builder/reduce.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static bool is_nonzero(const double origin[3])
{
    return origin[0] != 0 || origin[1] != 0 || origin[2] != 0;
}

static bool fits_float(const double origin[3])
{
    return isfinite((float)origin[0]) && isfinite((float)origin[1]) && isfinite((float)origin[2]);
}

typedef struct mesh_view {
    const uint32_t *corners;
    const float *positions;
    uint8_t *used;
} mesh_view;

/* Marks corners as used. The box holds the finite ones. */
static scb_status visit_corners(const void *context, uint64_t first, uint64_t end, scb_totals *out,
                                scb_error *err)
{
    (void)err;
    mesh_view mesh = *(const mesh_view *)context;
    scb_box box = SCB_EMPTY_BOX;
    for (uint64_t i = 3 * first; i < 3 * end; i++) {
        const float *p = mesh.positions + 3 * (size_t)mesh.corners[i];
        __atomic_store_n(&mesh.used[mesh.corners[i]], 1, __ATOMIC_RELAXED);
        if (scb_point_is_finite(p))
            scb_box_add_point(&box, (const double[3]){p[0], p[1], p[2]});
    }
    out->box = box;
    return SCB_OK;
}

/* `seen` leads from a geometry to the first mesh that has it. */
static scb_status summarise_mesh(scb_builder *builder, uint32_t id, scb_hash_index *seen,
                                 scb_error *err)
{
    const scb_mesh *meshes = SCB_ROWS_OF(builder, MESHES), *mesh = &meshes[id];
    scb_summary *summaries = SCB_NOTES_OF(builder, MESHES);
    if (!fits_float(mesh->origin))
        return scb_fail(err, SCB_ERR_INVALID, "a mesh's origin is not finite in float32");
    summaries[id] = (scb_summary){.triangle_count = mesh->triangle_count,
                                  .has_origin = is_nonzero(mesh->origin)};
    uint64_t hash = XXH3_64bits(&mesh->first_vertex, 4 * sizeof(uint32_t));
    uint32_t twin = scb_index_find(seen, hash);
    if (twin != SCB_NONE &&
        memcmp(&meshes[twin].first_vertex, &mesh->first_vertex, 4 * sizeof(uint32_t)) == 0) {
        summaries[id].box = summaries[twin].box;
        return SCB_OK;
    }
    mesh_view view = {(uint32_t *)SCB_ROWS_OF(builder, TRIANGLES) +
                          3 * (size_t)mesh->first_triangle,
                      (float *)SCB_ROWS_OF(builder, POSITIONS) + 3 * (size_t)mesh->first_vertex,
                      (uint8_t *)SCB_NOTES_OF(builder, USED) + mesh->first_vertex};
    scb_totals totals;
    SCB_TRY(scb_reduce_rows(builder, visit_corners, &view, mesh->triangle_count, &totals, err));
    summaries[id].box = totals.box;
    return scb_index_store(seen, hash, id) ? SCB_OK : scb_fail_memory(err);
}

static scb_status summarise_list(scb_builder *builder, uint32_t id, scb_error *err)
{
    const scb_list *list = (scb_list *)SCB_ROWS_OF(builder, LISTS) + id;
    const scb_instance *instances = SCB_ROWS_OF(builder, INSTANCES);
    const scb_transform *transforms = SCB_ROWS_OF(builder, TRANSFORMS);
    double(*translations)[3] = SCB_NOTES_OF(builder, TRANSLATIONS);
    scb_summary summary = {
        .box = SCB_EMPTY_BOX, .depth = 1, .has_origin = is_nonzero(list->origin)};
    bool finite = fits_float(list->origin);
    for (uint32_t i = list->first_instance; i < list->first_instance + list->instance_count; i++) {
        scb_affine map = scb_widen_transform(&transforms[i]);
        finite &= scb_affine_fits(&map);
        for (int k = 0; k < 3; k++)
            translations[i][k] = map.rows[k][3];
        if (instances[i].target == SCB_NONE)
            continue;
        const scb_summary *target = scb_summary_of(builder, &instances[i]);
        scb_summary_add(&summary, target);
        if (!scb_box_is_empty(&target->box)) {
            scb_box box = scb_map_box(&map, &target->box);
            scb_merge_boxes(&summary.box, &box);
        }
    }
    ((scb_summary *)SCB_NOTES_OF(builder, LISTS))[id] = summary;
    return finite ? SCB_OK
                  : scb_fail(err, SCB_ERR_INVALID,
                             "a list's origin or transform is not finite in float32");
}

/* Lengthens a note to match its table, and returns the first new row. */
static void *catch_up(scb_builder *builder, int note, uint32_t table, size_t row_size)
{
    scb_rows *rows = &builder->notes[note];
    return scb_append(rows, builder->tables.of[table].count - rows->count, row_size);
}

scb_status scb_summarise_source(scb_builder *builder, const scb_copied_scene *source,
                                scb_error *err)
{
    uint8_t *used = catch_up(builder, SCB_NOTE_USED, SCB_TABLE_POSITIONS, 1);
    if (!used || !catch_up(builder, SCB_NOTE_MESHES, SCB_TABLE_MESHES, sizeof(scb_summary)) ||
        !catch_up(builder, SCB_NOTE_LISTS, SCB_TABLE_LISTS, sizeof(scb_summary)) ||
        !catch_up(builder, SCB_NOTE_TRANSLATIONS, SCB_TABLE_INSTANCES, sizeof(double[3])))
        return scb_fail_memory(err);
    memset(used, 0, SCB_COUNT_OF(builder, POSITIONS) - source->first[SCB_TABLE_POSITIONS]);
    scb_hash_index seen = {0};
    scb_status status = SCB_OK;
    for (uint32_t id = source->first[SCB_TABLE_MESHES];
         status == SCB_OK && id < SCB_COUNT_OF(builder, MESHES); id++)
        status = summarise_mesh(builder, id, &seen, err);
    free(seen.slots);
    for (uint32_t id = source->first[SCB_TABLE_LISTS];
         status == SCB_OK && id < SCB_COUNT_OF(builder, LISTS); id++)
        status = summarise_list(builder, id, err);
    return status;
}

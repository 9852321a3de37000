/* Works out, for meshes and lists copied from an open scene, what mesh.c and list.c note in
 * passing. */
#include "builder/reduce.h"

#include <string.h>

typedef struct mesh_view {
    const uint32_t *corners;
    const scb_tables *tables;
    size_t first_vertex;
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
        double point[3];
        scb_exact_position(mesh.tables, mesh.first_vertex + mesh.corners[i], point);
        __atomic_store_n(&mesh.used[mesh.corners[i]], 1, __ATOMIC_RELAXED);
        if (scb_vector_fits(point))
            scb_box_add_point(&box, point);
    }
    out->box = box;
    return SCB_OK;
}

/* `seen` leads from a geometry to the first mesh that has it. */
static scb_status summarise_mesh(scb_builder *builder, uint32_t id, scb_dict *seen, scb_error *err)
{
    const scb_mesh *mesh = &builder->tables.meshes.items[id];
    scb_summary *summaries = builder->notes.meshes.items;
    if (!scb_vector_fits(mesh->origin))
        return scb_fail(err, SCB_ERR_INVALID, "a mesh's origin is not finite in float32");
    summaries[id] = (scb_summary){.triangle_count = mesh->triangle_count,
                                  .has_origin = !scb_is_zero(mesh->origin)};
    const uint32_t geometry[] = {mesh->first_vertex, mesh->vertex_count, mesh->first_triangle,
                                 mesh->triangle_count, SCB_MESH_KIND(*mesh)};
    uint32_t twin = scb_dict_get(seen, geometry, sizeof geometry);
    if (twin != SCB_NONE) {
        summaries[id].exact_box = summaries[id].box = summaries[twin].box;
        return SCB_OK;
    }
    uint8_t *used = builder->notes.used.items + mesh->first_vertex;
    if (SCB_MESH_IS_ROUND(*mesh)) {
        memset(used, 1, mesh->vertex_count);
        scb_bound_round_mesh(builder, mesh, &summaries[id]);
    } else {
        mesh_view view = {(void *)&builder->tables.triangles.items[mesh->first_triangle],
                          &builder->tables, mesh->first_vertex, used};
        scb_totals totals;
        SCB_TRY(scb_reduce_rows(builder, visit_corners, &view, mesh->triangle_count, &totals, err));
        summaries[id].exact_box = totals.box;
    }
    summaries[id].box = summaries[id].exact_box;
    return scb_dict_set(seen, geometry, sizeof geometry, id) ? SCB_OK : scb_fail_memory(err);
}

static scb_status summarise_list(scb_builder *builder, uint32_t id, scb_error *err)
{
    const scb_list *list = &builder->tables.lists.items[id];
    const scb_instance *instances = builder->tables.instances.items;
    scb_summary summary = {
        .box = SCB_EMPTY_BOX, .depth = 1, .has_origin = !scb_is_zero(list->origin)};
    bool finite = scb_vector_fits(list->origin);
    for (uint32_t i = list->first_instance; i < list->first_instance + list->instance_count; i++) {
        scb_affine map = scb_exact_transform(&builder->tables, i);
        finite &= scb_affine_fits(&map);
        for (int k = 0; k < 3; k++)
            summary.largest_translation =
                scb_greater(fabs(map.rows[k][3]), summary.largest_translation);
        if (instances[i].target == SCB_NONE)
            continue;
        const scb_summary *target = scb_summary_of(builder, &instances[i]);
        scb_summary_add(&summary, target);
        if (!scb_box_is_empty(&target->box)) {
            scb_box box = scb_map_box(&map, &target->box);
            scb_merge_boxes(&summary.box, &box);
        }
    }
    builder->notes.lists.items[id] = summary;
    return finite ? SCB_OK
                  : scb_fail(err, SCB_ERR_INVALID,
                             "a list's origin or transform is not finite in float32");
}

scb_status scb_summarise_source(scb_builder *builder, const scb_copied_scene *source,
                                scb_error *err)
{
    const scb_tables *tables = &builder->tables;
    scb_notes *notes = &builder->notes;
    size_t vertex_count = tables->positions.count - notes->used.count;
    size_t mesh_count = tables->meshes.count - notes->meshes.count;
    size_t list_count = tables->lists.count - notes->lists.count;
    uint8_t *used = SCB_APPEND(&notes->used, vertex_count);
    if (!used || !SCB_APPEND(&notes->meshes, mesh_count) || !SCB_APPEND(&notes->lists, list_count))
        return scb_fail_memory(err);
    memset(used, 0, vertex_count);
    scb_dict seen = {0};
    scb_status status = SCB_OK;
    for (uint32_t id = source->first[SCB_TABLE_MESHES];
         status == SCB_OK && id < SCB_COUNT_OF(builder, MESHES); id++)
        status = summarise_mesh(builder, id, &seen, err);
    scb_dict_free(&seen);
    for (uint32_t id = source->first[SCB_TABLE_LISTS];
         status == SCB_OK && id < SCB_COUNT_OF(builder, LISTS); id++)
        status = summarise_list(builder, id, err);
    return status;
}

/* Points and lines. Each primitive becomes a mesh, which nodes place beside their triangles. */
#include "import/round.h"
#include "import/gltf/gltf.h"

/* Of a vertex with every slot, and its index. */
enum { VERTEX_BYTES = 128 };

static uint32_t count_elements(gltf_reader *reader, gltf_item item, uint64_t mode)
{
    uint32_t accessor = gltf_index(item, "indices");
    if (accessor == SCB_NONE)
        accessor = gltf_index(gltf_child(item, "attributes"), "POSITION");
    uint32_t count = (uint32_t)gltf_integer(gltf_at(reader, GLTF_ACCESSORS, accessor), "count", 0);
    if (mode == GLTF_POINTS || count < 2)
        return mode == GLTF_POINTS ? count : 0;
    return mode == GLTF_LINES ? count / 2 : count - (mode == GLTF_LINE_STRIP);
}

static scb_status list_vertices(gltf_reader *reader, const gltf_primitive *primitive,
                                uint32_t count, indexed_set *set)
{
    uint32_t row_count = primitive->attributes[0].accessor.count, mode = primitive->mode;
    for (size_t i = 0; i < count; i++) {
        size_t first = mode == GLTF_LINES ? 2 * i : i, second = first + (mode != GLTF_POINTS);
        size_t ends[2] = {first, mode == GLTF_LINE_LOOP ? second % count : second};
        for (int k = 0; k < 2; k++) {
            ends[k] =
                primitive->indices.data ? gltf_read_index(&primitive->indices, ends[k]) : ends[k];
            if (ends[k] >= row_count)
                return gltf_fail(reader, primitive->item,
                                 "index %zu is out of range for %u vertices", ends[k], row_count);
        }
        if (!(mode == GLTF_POINTS ? SCB_PUSH(&set->vertices, (uint32_t)ends[0])
                                  : indexed_add_line(set, (uint32_t)ends[0], (uint32_t)ends[1])))
            return scb_fail_memory(reader->err);
    }
    return SCB_OK;
}

static scb_status add_mesh(gltf_reader *reader, uint32_t index, gltf_primitive *primitive,
                           const indexed_set *set)
{
    gltf_item item = gltf_at(reader, GLTF_MESHES, index);
    primitive->gathers = true;
    primitive->rows = set->vertices.items;
    primitive->vertex_count = (uint32_t)set->vertices.count;
    const gltf_mesh own = {.primitives = primitive, .primitive_count = 1};
    scb_group group = {
        0, primitive->material == SCB_NONE ? SCB_NONE : reader->material_ids[primitive->material]};
    scb_round_input input = {.mesh = {.vertex_count = primitive->vertex_count,
                                      .groups = &group,
                                      .group_count = group.material != SCB_NONE},
                             .kind = set->kind,
                             .curve_count = (uint32_t)set->sizes.count,
                             .curve_sizes = set->sizes.items};
    SCB_TRY(gltf_name(reader, item, NULL, &input.mesh.name));
    SCB_TRY(gltf_read_vertices(reader, &own, &input.mesh));
    input.mesh.tangents.data = NULL;
    uint32_t id = 0;
    SCB_TRY(
        gltf_blame(reader, item, import_add_round_mesh(reader->context, reader->file, input, &id)));
    SCB_TRY(gltf_add_vertex_tables(reader, index, &own, id, input.mesh.vertex_count));
    if (gltf_length(primitive->item, "targets") || gltf_find_attribute(primitive, "JOINTS_0"))
        import_leave_out(reader->context, "point or line deformer", 1);
    reader->meshes[index].round_count++;
    gltf_drain(&reader->scratch);
    return SCB_OK;
}

static scb_status add_primitive(gltf_reader *reader, uint32_t index, gltf_item item,
                                bool has_triangles)
{
    uint64_t mode = gltf_integer(item, "mode", GLTF_TRIANGLES);
    if (mode >= GLTF_TRIANGLES ||
        gltf_index(gltf_child(item, "attributes"), "POSITION") == SCB_NONE)
        return SCB_OK;
    uint32_t count = count_elements(reader, item, mode);
    bool is_points = mode == GLTF_POINTS;
    if (count == 0 ||
        !(is_points ? import_takes_points : import_takes_lines)(reader->context, has_triangles) ||
        gltf_extension(item, "KHR_draco_mesh_compression").json) {
        import_leave_out(reader->context, is_points ? "point" : "line", count);
        return SCB_OK;
    }
    gltf_primitive primitive;
    SCB_TRY(gltf_describe_primitive(reader, item, &primitive));
    SCB_TRY(gltf_charge(reader, item, (uint64_t)count * VERTEX_BYTES));
    indexed_set set = {.kind = is_points ? SCB_MESH_SPHERES : SCB_MESH_SEGMENTS};
    scb_status status = list_vertices(reader, &primitive, count, &set);
    if (status == SCB_OK)
        status = add_mesh(reader, index, &primitive, &set);
    indexed_free(&set);
    return status;
}

scb_status gltf_add_round_meshes(gltf_reader *reader)
{
    uint32_t mesh_count = gltf_count(reader, GLTF_MESHES);
    bool has_triangles = false;
    for (uint32_t i = 0; i < mesh_count; i++)
        has_triangles |= reader->meshes[i].primitive_count > 0;
    for (uint32_t i = 0; i < mesh_count; i++) {
        gltf_item mesh = gltf_at(reader, GLTF_MESHES, i);
        reader->meshes[i].first_round =
            scb_builder_count(reader->context->builder, SCB_TABLE_MESHES);
        for (uint32_t k = 0; k < gltf_length(mesh, "primitives"); k++)
            SCB_TRY(add_primitive(reader, i, gltf_element(mesh, "primitives", k), has_triangles));
    }
    return SCB_OK;
}

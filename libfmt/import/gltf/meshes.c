/* Joins a mesh's primitives into one mesh of the builder. Where the file's layout is one that the
 * builder takes, it gets the file's own bytes. */
#include "import/gltf/gltf.h"

typedef struct assembly {
    gltf_reader *reader;
    gltf_item item;
    const gltf_mesh *mesh;
    scb_mesh_input input;
    float *slots[GLTF_SLOT_COUNT]; /* Those that were copied. */
} assembly;

typedef struct triangle_job {
    const gltf_primitive *primitive;
    uint32_t *out;
} triangle_job;

/* Strips and fans are wound as the specification says. */
static scb_status read_triangles(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const triangle_job *job = context;
    gltf_accessor indices = job->primitive->indices;
    uint32_t mode = job->primitive->mode, base = job->primitive->first_vertex;
    uint32_t *out = job->out;
    uint32_t largest = 0;
    for (size_t i = first; i < end; i++) {
        for (size_t k = 0; k < 3; k++) {
            size_t corner = 3 * i + k;
            if (mode == GLTF_TRIANGLE_STRIP)
                corner = i + (i % 2 && k ? 3 - k : k);
            else if (mode == GLTF_TRIANGLE_FAN)
                corner = k == 2 ? 0 : i + k + 1;
            uint32_t index = indices.data ? gltf_read_index(&indices, corner) : (uint32_t)corner;
            largest = index > largest ? index : largest;
            out[3 * i + k] = base + index;
        }
    }
    uint32_t row_count = job->primitive->attributes[0].accessor.count;
    if (largest >= row_count)
        return scb_fail(err, SCB_ERR_INVALID, "index %u is out of range for %u vertices", largest,
                        row_count);
    return SCB_OK;
}

/* Numbers the vertices in the order of their first use. */
static scb_status gather(gltf_reader *reader, gltf_primitive *primitive, uint32_t *corners,
                         size_t count)
{
    primitive->rows = gltf_allocate(&reader->scratch, count, sizeof(uint32_t));
    if (!primitive->rows)
        return scb_fail_memory(reader->err);
    uint32_t *map = reader->vertex_map;
    primitive->vertex_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = corners[i] - primitive->first_vertex;
        if (!map[row]) {
            primitive->rows[primitive->vertex_count] = row;
            map[row] = ++primitive->vertex_count;
        }
        corners[i] = primitive->first_vertex + map[row] - 1;
    }
    for (uint32_t i = 0; i < primitive->vertex_count; i++)
        map[primitive->rows[i]] = 0;
    return SCB_OK;
}

static scb_status append_triangles(assembly *mesh, gltf_primitive *primitive, uint32_t *out)
{
    uint32_t count = gltf_triangle_count(primitive);
    uint32_t row_count = primitive->attributes[0].accessor.count;
    primitive->first_vertex =
        primitive->owner == primitive ? mesh->input.vertex_count : primitive->owner->first_vertex;
    primitive->vertex_count = primitive->owner == primitive ? row_count : 0;
    triangle_job job = {primitive, out};
    SCB_TRY(gltf_blame(mesh->reader, mesh->item,
                       gltf_for_elements(mesh->reader, read_triangles, &job, count)));
    if (primitive->gathers)
        SCB_TRY(gather(mesh->reader, primitive, out, 3 * (size_t)count));
    if (primitive->vertex_count >= SCB_NONE - mesh->input.vertex_count)
        return gltf_fail_as(mesh->reader, SCB_ERR_LIMIT, mesh->item, "it has too many vertices");
    mesh->input.vertex_count += primitive->vertex_count;
    return SCB_OK;
}

static bool lend_triangles(assembly *mesh)
{
    gltf_primitive *only = mesh->mesh->primitives;
    if (mesh->mesh->primitive_count != 1 || only->mode != GLTF_TRIANGLES || only->gathers)
        return false;
    const gltf_accessor *indices = &only->indices;
    if (indices->data && (indices->component_type == GLTF_UINT8 ||
                          indices->stride_bytes != gltf_component_bytes(indices->component_type)))
        return false;
    mesh->input.triangles.data = indices->data;
    mesh->input.index_type = indices->component_type == GLTF_UINT16 ? SCB_INDEX16 : SCB_INDEX32;
    mesh->input.vertex_count = only->vertex_count = only->attributes[0].accessor.count;
    return true;
}

static scb_status join_triangles(assembly *mesh)
{
    uint32_t *out =
        gltf_allocate(&mesh->reader->scratch, mesh->input.triangle_count, 3 * sizeof *out);
    if (!out)
        return scb_fail_memory(mesh->reader->err);
    mesh->input.triangles.data = out;
    for (uint32_t i = 0; i < mesh->mesh->primitive_count; i++) {
        SCB_TRY(append_triangles(mesh, &mesh->mesh->primitives[i], out));
        out += 3 * (size_t)gltf_triangle_count(&mesh->mesh->primitives[i]);
    }
    return SCB_OK;
}

static scb_status make_groups(assembly *mesh)
{
    gltf_reader *reader = mesh->reader;
    scb_group *groups =
        gltf_allocate(&reader->scratch, mesh->mesh->primitive_count, sizeof *groups);
    if (!groups)
        return scb_fail_memory(reader->err);
    uint32_t count = 0;
    for (uint32_t i = 0; i < mesh->mesh->primitive_count; i++) {
        const gltf_primitive *primitive = &mesh->mesh->primitives[i];
        uint32_t triangle_count = gltf_triangle_count(primitive);
        uint32_t material =
            primitive->material == SCB_NONE ? SCB_NONE : reader->material_ids[primitive->material];
        if (triangle_count >= SCB_NONE - mesh->input.triangle_count)
            return gltf_fail_as(reader, SCB_ERR_LIMIT, mesh->item, "it has too many triangles");
        if (triangle_count > 0 && (count == 0 || groups[count - 1].material != material))
            groups[count++] = (scb_group){mesh->input.triangle_count, material};
        mesh->input.triangle_count += triangle_count;
    }
    mesh->input.groups = groups;
    mesh->input.group_count = count == 1 && groups[0].material == SCB_NONE ? 0 : count;
    return SCB_OK;
}

static void copy_attribute(const gltf_reader *reader, const gltf_primitive *primitive,
                           gltf_slot slot, float *out)
{
    static const float last_one[4] = {0, 0, 0, 1};
    const gltf_slot_info *info = &gltf_slots[slot];
    const gltf_accessor *accessor = gltf_find_attribute(primitive, info->name);
    out += (size_t)primitive->first_vertex * info->components;
    if (!accessor || accessor->rows < info->components)
        for (size_t i = 0; i < primitive->vertex_count; i++)
            memcpy(out + i * info->components, accessor ? last_one : info->absent,
                   info->components * sizeof(float));
    if (accessor)
        gltf_read_floats(reader, accessor, primitive->rows, primitive->vertex_count, out,
                         info->components);
}

static scb_status join_attribute(assembly *mesh, gltf_slot slot, bool posed, scb_array *array)
{
    const gltf_slot_info *info = &gltf_slots[slot];
    const gltf_primitive *first = mesh->mesh->primitives;
    const gltf_accessor *accessor = NULL;
    bool may_lend = !posed;
    for (uint32_t i = 0; i < mesh->mesh->primitive_count; i++) {
        accessor = accessor ? accessor : gltf_find_attribute(&first[i], info->name);
        may_lend = may_lend && first[i].owner == first && !first->gathers;
    }
    if (!accessor)
        return SCB_OK;
    if (may_lend && accessor->component_type == GLTF_FLOAT && accessor->rows == info->components) {
        *array = (scb_array){accessor->data, accessor->stride_bytes};
        return SCB_OK;
    }

    float *out = gltf_allocate(&mesh->reader->scratch, mesh->input.vertex_count,
                               info->components * sizeof *out);
    if (!out)
        return scb_fail_memory(mesh->reader->err);
    for (uint32_t i = 0; i < mesh->mesh->primitive_count; i++)
        copy_attribute(mesh->reader, &first[i], slot, out);
    array->data = mesh->slots[slot] = out;
    return SCB_OK;
}

static const gltf_accessor *find_residuals(const gltf_primitive *primitive)
{
    const gltf_accessor *accessor = gltf_find_attribute(primitive, GLTF_POSITION_RESIDUAL);
    return accessor && accessor->rows == 3 && accessor->columns == 1 ? accessor : NULL;
}

/* Makes the positions float64, if some have residuals. */
static scb_status add_residuals(assembly *mesh)
{
    const gltf_primitive *first = mesh->mesh->primitives,
                         *end = first + mesh->mesh->primitive_count;
    bool has_residuals = false;
    for (const gltf_primitive *primitive = first; primitive < end; primitive++)
        has_residuals |= find_residuals(primitive) != NULL;
    if (!has_residuals)
        return SCB_OK;
    double(*sums)[3] =
        gltf_allocate(&mesh->reader->scratch, mesh->input.vertex_count, sizeof *sums);
    if (!sums)
        return scb_fail_memory(mesh->reader->err);
    scb_array rounded = mesh->input.positions;
    size_t stride_bytes = rounded.stride_bytes ? rounded.stride_bytes : sizeof(float[3]);
    for (const gltf_primitive *primitive = first; primitive < end; primitive++) {
        const gltf_accessor *residuals = find_residuals(primitive);
        for (size_t i = 0; i < primitive->vertex_count; i++) {
            size_t vertex = primitive->first_vertex + i;
            float position[3], residual[16] = {0};
            memcpy(position, (const char *)rounded.data + vertex * stride_bytes, sizeof position);
            if (residuals)
                gltf_read_element(residuals, primitive->rows ? primitive->rows[i] : i, residual);
            for (int k = 0; k < 3; k++)
                sums[vertex][k] = (double)position[k] + residual[k];
        }
    }
    mesh->input.positions = (scb_array){sums, 0};
    mesh->input.position_type = SCB_FLOAT64;
    return SCB_OK;
}

static scb_status join_attributes(assembly *mesh, bool posed)
{
    scb_mesh_input *input = &mesh->input;
    scb_array *arrays[GLTF_SLOT_COUNT] = {&input->positions, &input->normals, &input->tangents,
                                          &input->uvs[0],    &input->uvs[1],  &input->colours};
    for (gltf_slot slot = GLTF_POSITION; slot < GLTF_SLOT_COUNT; slot++)
        SCB_TRY(join_attribute(mesh, slot, posed, arrays[slot]));
    return SCB_OK;
}

scb_status gltf_read_vertices(gltf_reader *reader, const gltf_mesh *mesh, scb_mesh_input *input)
{
    assembly joined = {.reader = reader, .mesh = mesh, .input = *input};
    SCB_TRY(join_attributes(&joined, false));
    SCB_TRY(add_residuals(&joined));
    *input = joined.input;
    return SCB_OK;
}

static scb_status add_mesh(gltf_reader *reader, uint32_t index, uint32_t node, uint32_t *out_id)
{
    assembly mesh = {.reader = reader,
                     .item = gltf_at(reader, GLTF_MESHES, index),
                     .mesh = &reader->meshes[index]};
    scb_mesh_input *input = &mesh.input;
    SCB_TRY(gltf_name(reader, mesh.item, NULL, &input->name));
    SCB_TRY(make_groups(&mesh));
    const gltf_mesh *twin = mesh.mesh->twin;
    if (twin && node == SCB_NONE && twin->posing_node == SCB_NONE) {
        SCB_TRY(scb_builder_repeat_mesh(reader->context->builder, twin->id, input->name,
                                        input->groups, input->group_count, out_id, reader->err));
        return gltf_keep_extras(reader, mesh.item, SCB_TABLE_MESHES, *out_id);
    }
    if (twin) /* Its cost was waived. */
        SCB_TRY(gltf_charge(reader, mesh.item, mesh.mesh->cost_bytes));
    if (!lend_triangles(&mesh))
        SCB_TRY(join_triangles(&mesh));
    bool posed = gltf_is_posed(reader, index, node);
    SCB_TRY(join_attributes(&mesh, posed));
    if (posed)
        SCB_TRY(gltf_apply_pose(reader, index, node, mesh.slots));
    else
        SCB_TRY(add_residuals(&mesh));
    SCB_TRY(gltf_blame(reader, mesh.item,
                       scb_builder_add_mesh(reader->context->builder, input, out_id, reader->err)));
    SCB_TRY(gltf_keep_extras(reader, mesh.item, SCB_TABLE_MESHES, *out_id));
    SCB_TRY(gltf_add_vertex_tables(reader, index, mesh.mesh, *out_id, input->vertex_count));
    gltf_drain(&reader->scratch);
    return SCB_OK;
}

scb_status gltf_read_bind_pose(gltf_reader *reader, uint32_t index, scb_mesh_input *out)
{
    assembly mesh = {.reader = reader,
                     .item = gltf_at(reader, GLTF_MESHES, index),
                     .mesh = &reader->meshes[index]};
    SCB_TRY(gltf_charge(reader, mesh.item, mesh.mesh->cost_bytes));
    SCB_TRY(make_groups(&mesh));
    if (!lend_triangles(&mesh))
        SCB_TRY(join_triangles(&mesh));
    SCB_TRY(join_attribute(&mesh, GLTF_POSITION, true, &mesh.input.positions));
    SCB_TRY(join_attribute(&mesh, GLTF_NORMAL, true, &mesh.input.normals));
    SCB_TRY(join_attribute(&mesh, GLTF_TANGENT, true, &mesh.input.tangents));
    *out = mesh.input;
    return SCB_OK;
}

/* A mesh keeps its number. It shows its own weights if any node does, else its first node's pose;
 * other poses become further meshes. */
scb_status gltf_plan_poses(gltf_reader *reader)
{
    uint32_t node_count = gltf_count(reader, GLTF_NODES);
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_MESHES); i++)
        reader->meshes[i].posing_node = SCB_NONE;
    for (uint32_t i = node_count; i-- > 0;)
        if (reader->nodes[i].posed)
            reader->meshes[reader->nodes[i].mesh].posing_node = i;
    for (uint32_t i = 0; i < node_count; i++)
        if (reader->nodes[i].mesh != SCB_NONE && !reader->nodes[i].posed)
            reader->meshes[reader->nodes[i].mesh].posing_node = SCB_NONE;
    for (uint32_t i = 0; i < node_count; i++) {
        const gltf_node *node = &reader->nodes[i];
        if (!node->posed)
            continue;
        gltf_item item = gltf_at(reader, GLTF_NODES, i);
        gltf_item skin = gltf_at(reader, GLTF_SKINS, gltf_index(item, "skin"));
        const gltf_mesh *mesh = &reader->meshes[node->mesh];
        SCB_TRY(gltf_charge(reader, item,
                            (mesh->posing_node == i ? 0 : mesh->cost_bytes) +
                                mesh->primitive_count * sizeof(gltf_primitive) +
                                gltf_length(skin, "joints") * sizeof(scb_affine)));
    }
    return SCB_OK;
}

scb_status gltf_add_meshes(gltf_reader *reader)
{
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_MESHES); i++)
        SCB_TRY(add_mesh(reader, i, reader->meshes[i].posing_node, &reader->meshes[i].id));
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_NODES); i++) {
        gltf_node *node = &reader->nodes[i];
        if (node->posed && reader->meshes[node->mesh].posing_node != i)
            SCB_TRY(add_mesh(reader, node->mesh, i, &node->mesh_id));
        else if (node->mesh != SCB_NONE)
            node->mesh_id = reader->meshes[node->mesh].id;
    }
    return SCB_OK;
}

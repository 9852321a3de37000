/* Finds each mesh's triangle primitives, their accessors and the vertices that they share. */
#include "import/gltf/gltf.h"

/* Primitives that use one POSITION accessor come in few combinations of other attributes. */
#define MAX_SHARING_SEARCH 8U

const gltf_slot_info gltf_slots[GLTF_SLOT_COUNT] = {
    {"POSITION", 3, 3, {0}},   {"NORMAL", 3, 3, {0}},     {"TANGENT", 3, 4, {0}},
    {"TEXCOORD_0", 2, 2, {0}}, {"TEXCOORD_1", 2, 2, {0}}, {"COLOR_0", 3, 4, {1, 1, 1, 1}}};

typedef SCB_ARRAY(uint64_t) gltf_key;

/* Who uses an accessor as POSITION. */
typedef struct position_use {
    uint32_t mesh_count;
    const gltf_mesh *mesh; /* The latest; the fields below are about it. */
    uint64_t index_count;
    gltf_primitive *owners[MAX_SHARING_SEARCH];
    uint32_t owner_count;
} position_use;

const gltf_accessor *gltf_find_attribute(const gltf_primitive *primitive, const char *name)
{
    for (uint32_t i = 0; i < primitive->attribute_count; i++)
        if (strcmp(primitive->attributes[i].name, name) == 0)
            return &primitive->attributes[i].accessor;
    return NULL;
}

static uint32_t corner_count(const gltf_primitive *primitive)
{
    return primitive->indices.rows ? primitive->indices.count
                                   : primitive->attributes[0].accessor.count;
}

uint32_t gltf_triangle_count(const gltf_primitive *primitive)
{
    uint32_t count = corner_count(primitive);
    if (primitive->mode == GLTF_TRIANGLES)
        return count / 3;
    return count < 3 ? 0 : count - 2;
}

static const gltf_slot_info *find_slot(const char *name)
{
    for (int slot = 0; slot < GLTF_SLOT_COUNT; slot++)
        if (strcmp(name, gltf_slots[slot].name) == 0)
            return &gltf_slots[slot];
    return NULL;
}

static bool is_for_skin(const char *name)
{
    return strncmp(name, "JOINTS_", 7) == 0 || strncmp(name, "WEIGHTS_", 8) == 0;
}

scb_status gltf_check_primitive(gltf_reader *reader, const gltf_primitive *primitive)
{
    uint32_t vertex_count = primitive->attributes[0].accessor.count;
    for (uint32_t i = 0; i < primitive->attribute_count; i++) {
        const char *name = primitive->attributes[i].name;
        const gltf_accessor *accessor = &primitive->attributes[i].accessor;
        const gltf_slot_info *slot = find_slot(name);
        uint32_t min = slot ? slot->min_components : 1;
        uint32_t max = slot ? slot->components : 4;
        if (name[0] != '_' &&
            (accessor->columns > 1 || accessor->rows < min || accessor->rows > max))
            return gltf_fail(reader, primitive->item, "%s has %u components, not %u", name,
                             accessor->rows * accessor->columns, max);
        if (accessor->count < vertex_count)
            return gltf_fail(reader, primitive->item, "%s has %u elements, but POSITION has %u",
                             name, accessor->count, vertex_count);
    }
    if (primitive->indices.rows && !gltf_holds_indices(&primitive->indices))
        return gltf_fail(reader, primitive->item, "the indices are not unsigned integers");
    return SCB_OK;
}

static scb_status add_attribute(gltf_reader *reader, gltf_primitive *primitive, const char *name)
{
    gltf_item draco = gltf_extension(primitive->item, "KHR_draco_mesh_compression");
    uint32_t index = gltf_index(gltf_child(primitive->item, "attributes"), name);
    gltf_attribute *attribute = &primitive->attributes[primitive->attribute_count++];
    attribute->name = name;
    if (primitive->draco.data && gltf_get(gltf_child(draco, "attributes"), name))
        return gltf_describe_accessor(reader, index, &attribute->accessor);
    return gltf_get_accessor(reader, index, &attribute->accessor);
}

static scb_status add_attributes(gltf_reader *reader, gltf_primitive *primitive,
                                 gltf_item attributes)
{
    if (attributes.json->count > GLTF_MAX_ATTRIBUTES)
        return gltf_fail_as(reader, SCB_ERR_LIMIT, primitive->item,
                            "a primitive has more than the limit of %u attributes",
                            GLTF_MAX_ATTRIBUTES);
    primitive->attributes =
        gltf_keep_zeroed(reader, attributes.json->count, sizeof(gltf_attribute));
    if (!primitive->attributes)
        return scb_fail_memory(reader->err);
    SCB_TRY(add_attribute(reader, primitive, "POSITION"));
    uint32_t position = 0;
    for (const char *name; (name = gltf_next_key(attributes, &position));) {
        if (name[0] != '_' && !find_slot(name) && !is_for_skin(name))
            import_leave_out(reader->context, "further UV or colour set", 1);
        else if (strcmp(name, "POSITION") != 0)
            SCB_TRY(add_attribute(reader, primitive, name));
    }
    return SCB_OK;
}

scb_status gltf_describe_primitive(gltf_reader *reader, gltf_item item, gltf_primitive *out)
{
    gltf_item attributes = gltf_child(item, "attributes");
    uint32_t indices = gltf_index(item, "indices");
    *out = (gltf_primitive){.item = item,
                            .mode = (uint32_t)gltf_integer(item, "mode", GLTF_TRIANGLES),
                            .material = gltf_index(item, "material"),
                            .position_index = gltf_index(attributes, "POSITION"),
                            .owner = out};
    gltf_item draco = gltf_extension(item, "KHR_draco_mesh_compression");
    bool has_plain_copy =
        gltf_get(gltf_at(reader, GLTF_ACCESSORS, out->position_index), "bufferView");
    if (draco.json && !has_plain_copy)
        SCB_TRY(gltf_get_view(reader, draco, &out->draco));
    if (indices != SCB_NONE)
        SCB_TRY(out->draco.data ? gltf_describe_accessor(reader, indices, &out->indices)
                                : gltf_get_accessor(reader, indices, &out->indices));
    SCB_TRY(add_attributes(reader, out, attributes));
    return gltf_check_primitive(reader, out);
}

/* Adds nothing for a primitive that has no triangles to give. */
static scb_status add_primitive(gltf_reader *reader, gltf_item item, gltf_mesh *mesh)
{
    if (gltf_index(gltf_child(item, "attributes"), "POSITION") == SCB_NONE) {
        import_leave_out(reader->context, "positionless primitive", 1);
        return SCB_OK;
    }
    if (gltf_integer(item, "mode", GLTF_TRIANGLES) < GLTF_TRIANGLES)
        return SCB_OK;
    gltf_primitive *out = &mesh->primitives[mesh->primitive_count];
    SCB_TRY(gltf_describe_primitive(reader, item, out));
    mesh->primitive_count++;
    if (out->mode == GLTF_TRIANGLES && corner_count(out) % 3 != 0)
        import_leave_out(reader->context, "incomplete triangle", 1);
    return SCB_OK;
}

static bool same_value(gltf_item a, gltf_item b, const char *key)
{
    return gltf_is_equal(gltf_get(a, key), gltf_get(b, key));
}

static void share_vertices(gltf_primitive *primitive, position_use *use)
{
    for (uint32_t i = 0; i < use->owner_count; i++) {
        if (same_value(use->owners[i]->item, primitive->item, "attributes") &&
            same_value(use->owners[i]->item, primitive->item, "targets")) {
            primitive->owner = use->owners[i];
            return;
        }
    }
    if (use->owner_count < MAX_SHARING_SEARCH)
        use->owners[use->owner_count++] = primitive;
}

static void count_uses(const gltf_mesh *mesh, position_use *uses)
{
    for (uint32_t i = 0; i < mesh->primitive_count; i++) {
        position_use *use = &uses[mesh->primitives[i].position_index];
        if (use->mesh != mesh)
            *use = (position_use){.mesh_count = use->mesh_count + 1, .mesh = mesh};
        use->index_count += corner_count(&mesh->primitives[i]);
    }
}

static scb_status describe_mesh(gltf_reader *reader, gltf_item item, gltf_mesh *mesh)
{
    uint32_t count = gltf_length(item, "primitives");
    mesh->primitives = gltf_keep_zeroed(reader, count, sizeof(gltf_primitive));
    if (!mesh->primitives)
        return scb_fail_memory(reader->err);
    for (uint32_t i = 0; i < count; i++)
        SCB_TRY(add_primitive(reader, gltf_element(item, "primitives", i), mesh));
    return SCB_OK;
}

static uint64_t vertex_bytes(const gltf_primitive *primitive)
{
    uint64_t floats = 3 * (uint64_t)gltf_length(primitive->item, "targets");
    for (uint32_t i = 0; i < primitive->attribute_count; i++)
        floats += (uint64_t)primitive->attributes[i].accessor.rows *
                  primitive->attributes[i].accessor.columns;
    return floats * sizeof(float);
}

/* Some writers put the vertices of all meshes in one accessor. A copy of it for each mesh would
 * cost the square of the scene, so there a primitive gathers its own. */
static scb_status plan_vertices(gltf_reader *reader, gltf_mesh *mesh, position_use *uses,
                                const bool *is_shared, uint32_t *largest_gathered)
{
    count_uses(mesh, uses);
    for (uint32_t i = 0; i < mesh->primitive_count; i++) {
        gltf_primitive *primitive = &mesh->primitives[i];
        position_use *use = &uses[primitive->position_index];
        uint32_t vertex_count = primitive->attributes[0].accessor.count;
        primitive->gathers = !primitive->draco.data && is_shared[primitive->position_index] &&
                             use->index_count < vertex_count;
        if (primitive->gathers && vertex_count > *largest_gathered)
            *largest_gathered = vertex_count;
        if (primitive->gathers)
            vertex_count = corner_count(primitive);
        else if (!primitive->draco.data)
            share_vertices(primitive, use);
        uint64_t cost =
            12 * (uint64_t)gltf_triangle_count(primitive) +
            GLTF_PACKED_RATIO * primitive->draco.size +
            (primitive->owner == primitive ? vertex_count * vertex_bytes(primitive) : 0);
        SCB_TRY(gltf_charge(reader, primitive->item, mesh->twin ? 0 : cost));
        mesh->cost_bytes += cost;
    }
    return SCB_OK;
}

static bool push_accessor(gltf_key *key, const gltf_accessor *accessor)
{
    const uint64_t words[] = {(uintptr_t)accessor->data, accessor->count, accessor->stride_bytes,
                              accessor->component_type,  accessor->rows,  accessor->normalized};
    bool pushed = true;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        pushed = pushed && SCB_PUSH(key, words[i]);
    return pushed;
}

/* All that decides a mesh's vertices and triangles. False if a pose, compression or a custom
 * attribute has a say too, or memory runs out. */
static bool describe_geometry(const gltf_mesh *mesh, gltf_key *key)
{
    key->count = 0;
    for (uint32_t i = 0; i < mesh->primitive_count; i++) {
        const gltf_primitive *primitive = &mesh->primitives[i];
        if (primitive->draco.data || gltf_get(primitive->item, "targets") ||
            !SCB_PUSH(key, primitive->mode) || !SCB_PUSH(key, primitive->attribute_count) ||
            !push_accessor(key, &primitive->indices))
            return false;
        for (uint32_t k = 0; k < primitive->attribute_count; k++) {
            const gltf_slot_info *slot = find_slot(primitive->attributes[k].name);
            if (!slot || !SCB_PUSH(key, (uintptr_t)slot) ||
                !push_accessor(key, &primitive->attributes[k].accessor))
                return false;
        }
    }
    return key->count > 0;
}

/* glTF has no material override, so a mesh in many colours is written as many meshes. */
static scb_status find_twins(gltf_reader *reader)
{
    scb_dict seen = {0};
    gltf_key key = {0};
    bool stored = true;
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_MESHES) && stored; i++) {
        if (!describe_geometry(&reader->meshes[i], &key))
            continue;
        uint32_t first = scb_dict_get(&seen, key.items, key.count * sizeof *key.items);
        if (first != SCB_NONE)
            reader->meshes[i].twin = &reader->meshes[first];
        else
            stored = scb_dict_set(&seen, key.items, key.count * sizeof *key.items, i);
    }
    scb_dict_free(&seen);
    free(key.items);
    return stored ? SCB_OK : scb_fail_memory(reader->err);
}

scb_status gltf_plan_meshes(gltf_reader *reader)
{
    uint32_t mesh_count = gltf_count(reader, GLTF_MESHES);
    uint32_t accessor_count = gltf_count(reader, GLTF_ACCESSORS);
    position_use *uses = gltf_keep_zeroed(reader, accessor_count, sizeof *uses);
    bool *is_shared = gltf_keep_zeroed(reader, accessor_count, sizeof *is_shared);
    if (!uses || !is_shared)
        return scb_fail_memory(reader->err);
    for (uint32_t i = 0; i < mesh_count; i++) {
        SCB_TRY(describe_mesh(reader, gltf_at(reader, GLTF_MESHES, i), &reader->meshes[i]));
        count_uses(&reader->meshes[i], uses);
    }
    for (uint32_t i = 0; i < accessor_count; i++) {
        is_shared[i] = uses[i].mesh_count > 1;
        uses[i].mesh = NULL;
    }
    SCB_TRY(find_twins(reader));
    uint32_t map_size = 0;
    for (uint32_t i = 0; i < mesh_count; i++)
        SCB_TRY(plan_vertices(reader, &reader->meshes[i], uses, is_shared, &map_size));
    reader->vertex_map = gltf_keep_zeroed(reader, map_size, sizeof(uint32_t));
    return reader->vertex_map ? SCB_OK : scb_fail_memory(reader->err);
}

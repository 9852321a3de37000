/* Finds each mesh's triangle primitives, their accessors and the vertices that they share. */
#include "import/gltf/gltf.h"

/* Primitives that use one POSITION accessor come in few combinations of other attributes. */
#define MAX_SHARING_SEARCH 8U

const gltf_slot_info gltf_slots[GLTF_SLOT_COUNT] = {
    {"POSITION", 3, 3, {0}},   {"NORMAL", 3, 3, {0}},     {"TANGENT", 3, 4, {0}},
    {"TEXCOORD_0", 2, 2, {0}}, {"TEXCOORD_1", 2, 2, {0}}, {"COLOR_0", 3, 4, {1, 1, 1, 1}}};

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

bool gltf_check_primitive(gltf_reader *reader, const gltf_primitive *primitive)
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
    return true;
}

static bool add_attribute(gltf_reader *reader, gltf_primitive *primitive, const char *name)
{
    gltf_item attributes = gltf_child(reader, primitive->item, "attributes");
    gltf_item draco = gltf_extension(reader, primitive->item, "KHR_draco_mesh_compression");
    uint32_t index = gltf_required_index(reader, attributes, name, "accessors");
    gltf_attribute *attribute = &primitive->attributes[primitive->attribute_count++];
    attribute->name = name;
    if (primitive->draco.data &&
        json_object_get(gltf_child(reader, draco, "attributes").json, name))
        return gltf_ok(reader) && gltf_describe_accessor(reader, index, &attribute->accessor);
    return gltf_get_accessor(reader, index, &attribute->accessor);
}

static bool add_attributes(gltf_reader *reader, gltf_primitive *primitive, json_t *attributes)
{
    if (json_object_size(attributes) > GLTF_MAX_ATTRIBUTES)
        return gltf_fail_as(reader, SCB_ERR_LIMIT, primitive->item,
                            "a primitive has more than the limit of %u attributes",
                            GLTF_MAX_ATTRIBUTES);
    primitive->attributes =
        gltf_keep_zeroed(reader, json_object_size(attributes), sizeof(gltf_attribute));
    if (!primitive->attributes || !add_attribute(reader, primitive, "POSITION"))
        return false;
    for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at)) {
        const char *name = json_object_iter_key(at);
        if (name[0] != '_' && !find_slot(name) && !is_for_skin(name))
            import_leave_out(reader->context, "further UV or colour set", 1);
        else if (strcmp(name, "POSITION") != 0 && !add_attribute(reader, primitive, name))
            return false;
    }
    return true;
}

static void leave_out_points_or_lines(gltf_reader *reader, uint32_t mode, uint32_t accessor)
{
    uint64_t count =
        gltf_integer(reader, gltf_at(reader, "accessors", accessor), "count", UINT32_MAX, 0);
    if (mode == GLTF_LINES)
        count /= 2;
    if (mode == GLTF_LINE_STRIP && count > 0)
        count--;
    import_leave_out(reader->context, mode == GLTF_POINTS ? "point" : "line", count);
}

/* False also for a primitive that has no triangles to give. */
static bool describe_primitive(gltf_reader *reader, gltf_item item, gltf_primitive *out)
{
    gltf_item attributes = gltf_child(reader, item, "attributes");
    uint32_t indices = gltf_index(reader, item, "indices", "accessors");
    *out = (gltf_primitive){
        .item = item,
        .mode = (uint32_t)gltf_integer(reader, item, "mode", GLTF_TRIANGLE_FAN, GLTF_TRIANGLES),
        .material = gltf_index(reader, item, "material", "materials"),
        .position_index = gltf_index(reader, attributes, "POSITION", "accessors"),
        .owner = out};
    if (out->position_index == SCB_NONE) {
        import_leave_out(reader->context, "positionless primitive", 1);
        return false;
    }
    if (out->mode < GLTF_TRIANGLES) {
        leave_out_points_or_lines(reader, out->mode,
                                  indices == SCB_NONE ? out->position_index : indices);
        return false;
    }
    gltf_item draco = gltf_extension(reader, item, "KHR_draco_mesh_compression");
    bool has_plain_copy =
        json_object_get(gltf_at(reader, "accessors", out->position_index).json, "bufferView");
    if (draco.json && !has_plain_copy && !gltf_get_view(reader, draco, &out->draco))
        return false;
    if (indices != SCB_NONE && !(out->draco.data ? gltf_describe_accessor : gltf_get_accessor)(
                                   reader, indices, &out->indices))
        return false;
    if (!add_attributes(reader, out, attributes.json) || !gltf_check_primitive(reader, out))
        return false;
    if (out->mode == GLTF_TRIANGLES && corner_count(out) % 3 != 0)
        import_leave_out(reader->context, "incomplete triangle", 1);
    return true;
}

static bool same_value(gltf_item a, gltf_item b, const char *key)
{
    json_t *first = json_object_get(a.json, key);
    json_t *second = json_object_get(b.json, key);
    return first == second || json_equal(first, second);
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

static bool describe_mesh(gltf_reader *reader, gltf_item item, gltf_mesh *mesh)
{
    uint32_t count = gltf_length(reader, item, "primitives");
    mesh->primitives = gltf_keep_zeroed(reader, count, sizeof(gltf_primitive));
    for (uint32_t i = 0; gltf_ok(reader) && i < count; i++)
        mesh->primitive_count +=
            describe_primitive(reader, gltf_element(reader, item, "primitives", i),
                               &mesh->primitives[mesh->primitive_count]);
    return gltf_ok(reader);
}

static uint64_t vertex_bytes(const gltf_primitive *primitive)
{
    uint64_t floats =
        3 * (uint64_t)json_array_size(json_object_get(primitive->item.json, "targets"));
    for (uint32_t i = 0; i < primitive->attribute_count; i++)
        floats += (uint64_t)primitive->attributes[i].accessor.rows *
                  primitive->attributes[i].accessor.columns;
    return floats * sizeof(float);
}

/* Some writers put the vertices of all meshes in one accessor. A copy of it for each mesh would
 * cost the square of the scene, so there a primitive gathers its own. */
static uint32_t plan_vertices(gltf_reader *reader, gltf_mesh *mesh, position_use *uses,
                              const bool *is_shared)
{
    uint32_t largest_gathered = 0;
    count_uses(mesh, uses);
    for (uint32_t i = 0; gltf_ok(reader) && i < mesh->primitive_count; i++) {
        gltf_primitive *primitive = &mesh->primitives[i];
        position_use *use = &uses[primitive->position_index];
        uint32_t vertex_count = primitive->attributes[0].accessor.count;
        primitive->gathers = !primitive->draco.data && is_shared[primitive->position_index] &&
                             use->index_count < vertex_count;
        if (primitive->gathers && vertex_count > largest_gathered)
            largest_gathered = vertex_count;
        if (primitive->gathers)
            vertex_count = corner_count(primitive);
        else if (!primitive->draco.data)
            share_vertices(primitive, use);
        uint64_t cost =
            12 * (uint64_t)gltf_triangle_count(primitive) +
            GLTF_PACKED_RATIO * primitive->draco.size +
            (primitive->owner == primitive ? vertex_count * vertex_bytes(primitive) : 0);
        if (gltf_charge(reader, primitive->item, cost))
            mesh->cost_bytes += cost;
    }
    return largest_gathered;
}

bool gltf_plan_meshes(gltf_reader *reader)
{
    uint32_t mesh_count = gltf_count(reader, "meshes");
    uint32_t accessor_count = gltf_count(reader, "accessors");
    position_use *uses = gltf_keep_zeroed(reader, accessor_count, sizeof *uses);
    bool *is_shared = gltf_keep_zeroed(reader, accessor_count, sizeof *is_shared);
    for (uint32_t i = 0; gltf_ok(reader) && i < mesh_count; i++)
        if (describe_mesh(reader, gltf_at(reader, "meshes", i), &reader->meshes[i]))
            count_uses(&reader->meshes[i], uses);
    for (uint32_t i = 0; gltf_ok(reader) && i < accessor_count; i++) {
        is_shared[i] = uses[i].mesh_count > 1;
        uses[i].mesh = NULL;
    }
    uint32_t map_size = 0;
    for (uint32_t i = 0; gltf_ok(reader) && i < mesh_count; i++) {
        uint32_t gathered = plan_vertices(reader, &reader->meshes[i], uses, is_shared);
        map_size = gathered > map_size ? gathered : map_size;
    }
    reader->vertex_map = gltf_keep_zeroed(reader, map_size, sizeof(uint32_t));
    return gltf_ok(reader);
}

/* Nodes and scenes. A node becomes an instance of its mesh or, if it has children or places its
 * mesh many times, of a list: first the mesh's copies, unnamed, then the children. */
#include "import/gltf/gltf.h"

#define VISITING SCB_NONE

static scb_affine local_matrix(gltf_reader *reader, gltf_item node)
{
    double columns[16] = {0};
    if (gltf_doubles(reader, node, "matrix", 16, columns)) {
        scb_affine out;
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 4; column++)
                out.rows[row][column] = columns[4 * column + row];
        return out;
    }
    double translation[3] = {0, 0, 0};
    double rotation[4] = {0, 0, 0, 1};
    double scale[3] = {1, 1, 1};
    gltf_doubles(reader, node, "translation", 3, translation);
    gltf_doubles(reader, node, "rotation", 4, rotation);
    gltf_doubles(reader, node, "scale", 3, scale);
    return scb_affine_from_trs(translation, rotation, scale);
}

const scb_affine *gltf_world_matrix(gltf_reader *reader, uint32_t node)
{
    gltf_node *row = &reader->nodes[node];
    if (!row->has_world) {
        scb_affine local = local_matrix(reader, gltf_at(reader, "nodes", node));
        row->world = row->parent == SCB_NONE
                         ? local
                         : scb_chain_affine(gltf_world_matrix(reader, row->parent), &local);
        row->has_world = true;
    }
    return &row->world;
}

static bool fail_too_deep(gltf_reader *reader, gltf_item node)
{
    return gltf_fail_as(reader, SCB_ERR_LIMIT, node, "nodes nest deeper than the limit of %u",
                        SCB_MAX_HIERARCHY_DEPTH);
}

static bool measure_height(gltf_reader *reader, uint32_t index, uint32_t depth)
{
    gltf_node *node = &reader->nodes[index];
    gltf_item item = gltf_at(reader, "nodes", index);
    if (node->height == VISITING)
        return gltf_fail(reader, item, "cycle in the node hierarchy: it is its own ancestor");
    if (node->height)
        return true;
    if (depth > SCB_MAX_HIERARCHY_DEPTH)
        return fail_too_deep(reader, item);
    node->height = VISITING;
    uint32_t below = 0;
    for (uint32_t i = 0, count = gltf_length(reader, item, "children"); i < count; i++) {
        uint32_t child = gltf_index_at(reader, item, "children", i, "nodes");
        if (child == SCB_NONE || !measure_height(reader, child, depth + 1))
            return false;
        reader->nodes[child].parent = index;
        below = reader->nodes[child].height > below ? reader->nodes[child].height : below;
    }
    node->height = below + 1;
    return node->height <= SCB_MAX_HIERARCHY_DEPTH || fail_too_deep(reader, item);
}

bool gltf_plan_nodes(gltf_reader *reader)
{
    uint32_t count = gltf_count(reader, "nodes");
    uint64_t instance_count = count;
    uint32_t table_count = 0;
    for (uint32_t i = 0; gltf_ok(reader) && i < count; i++) {
        gltf_item item = gltf_at(reader, "nodes", i);
        gltf_node *node = &reader->nodes[i];
        node->parent = node->list = node->mesh_id = SCB_NONE;
        node->mesh = gltf_index(reader, item, "mesh", "meshes");
        if (node->mesh == SCB_NONE)
            continue;
        node->posed = gltf_index(reader, item, "skin", "skins") != SCB_NONE ||
                      gltf_length(reader, item, "weights") > 0;
        uint32_t copy_count = gltf_copy_count(reader, item);
        gltf_charge(reader, item, copy_count * sizeof(scb_instance_input));
        instance_count += copy_count;
        table_count += gltf_count_new_tables(reader, item);
    }
    /* A per-instance table has a row for every instance of the file. */
    for (uint32_t i = 0; gltf_ok(reader) && i < table_count; i++)
        gltf_charge(reader, gltf_root(reader), instance_count * sizeof(float[4]));
    for (uint32_t i = 0; gltf_ok(reader) && i < count; i++)
        measure_height(reader, i, 1);
    return gltf_ok(reader);
}

static void read_extras(gltf_reader *reader, gltf_item node, scb_instance_input *out)
{
    gltf_item extras = node;
    extras.json = json_object_get(node.json, "extras");
    out->flags |= SCB_INPUT_MASK | SCB_INPUT_USER_ID;
    out->mask = (uint32_t)gltf_integer(reader, extras, GLTF_EXTRA_MASK, UINT32_MAX, SCB_MASK_ALL);
    out->user_id = (uint32_t)gltf_integer(reader, extras, GLTF_EXTRA_USER_ID, UINT32_MAX, SCB_NONE);
    if (gltf_flag(reader, extras, GLTF_EXTRA_MOVABLE, false))
        out->flags |= SCB_INSTANCE_MOVABLE;
    if (!gltf_flag(reader, gltf_extension(reader, node, "KHR_node_visibility"), "visible", true))
        out->mask = 0;
}

static void make_instance(gltf_reader *reader, uint32_t index, scb_instance_input *out)
{
    const gltf_node *node = &reader->nodes[index];
    gltf_item item = gltf_at(reader, "nodes", index);
    bool has_list = node->list != SCB_NONE;
    *out = (scb_instance_input){.name = gltf_name(reader, item, NULL),
                                .target = has_list ? node->list : node->mesh_id,
                                .flags = has_list ? SCB_INSTANCE_OF_LIST : 0};
    scb_affine local = local_matrix(reader, item);
    import_set_transform(&local, out);
    read_extras(reader, item, out);
}

static bool add_node_list(gltf_reader *reader, uint32_t index);

/* The list of a node or scene: the copies of its mesh, if any, and the nodes under `key`. */
static bool add_list(gltf_reader *reader, gltf_item owner, const char *key, uint32_t mesh_id,
                     uint32_t *out_list)
{
    uint32_t child_count = gltf_length(reader, owner, key);
    for (uint32_t i = 0; i < child_count; i++) {
        uint32_t child = gltf_index_at(reader, owner, key, i, "nodes");
        if (child == SCB_NONE || !add_node_list(reader, child))
            return false;
    }
    uint32_t copy_count = mesh_id == SCB_NONE ? 0 : gltf_copy_count(reader, owner);
    if (child_count >= SCB_NONE - copy_count)
        return gltf_fail_as(reader, SCB_ERR_LIMIT, owner, "it has too many instances");
    if (!SCB_RESERVE(&reader->instances, (size_t)copy_count + child_count + 1))
        return gltf_check(reader, owner, import_fail_memory(reader->context));
    scb_instance_input *instances = reader->instances.items;
    if (copy_count && !gltf_place_copies(reader, owner, mesh_id, copy_count, instances))
        return false;
    scb_instance_input *children = instances + copy_count;
    for (uint32_t i = 0; i < child_count; i++)
        make_instance(reader, gltf_index_at(reader, owner, key, i, "nodes"), &children[i]);
    const char *name = gltf_name(reader, owner, NULL);
    uint32_t first = scb_builder_count(reader->context->builder, SCB_TABLE_INSTANCES);
    if (gltf_ok(reader))
        gltf_check(
            reader, owner,
            import_add_list(reader->context, name, instances, copy_count + child_count, out_list));
    if (copy_count)
        gltf_add_instance_tables(reader, gltf_copy_attributes(reader, owner), first);
    for (uint32_t i = 0; gltf_ok(reader) && i < child_count; i++)
        gltf_add_camera_and_light(
            reader, gltf_at(reader, "nodes", gltf_index_at(reader, owner, key, i, "nodes")),
            *out_list, &children[i].transform[0][0]);
    gltf_drain(&reader->scratch);
    return gltf_ok(reader);
}

static bool add_node_list(gltf_reader *reader, uint32_t index)
{
    gltf_node *node = &reader->nodes[index];
    gltf_item item = gltf_at(reader, "nodes", index);
    bool has_copies =
        node->mesh != SCB_NONE && gltf_extension(reader, item, "EXT_mesh_gpu_instancing").json;
    if (node->list != SCB_NONE || (node->height == 1 && !has_copies))
        return gltf_ok(reader);
    return add_list(reader, item, "children", node->mesh_id, &node->list);
}

static bool add_scene(gltf_reader *reader, gltf_item scene, bool is_default)
{
    uint32_t list = SCB_NONE;
    const char *name = gltf_name(reader, scene, NULL);
    return add_list(reader, scene, "nodes", SCB_NONE, &list) &&
           gltf_check(reader, scene, import_add_scene(reader->context, name, list, is_default));
}

/* A file without scenes shows the nodes that have no parent. */
static bool add_implied_scene(gltf_reader *reader)
{
    gltf_item scene = {.json = json_pack("{s[]}", "nodes")};
    json_t *roots = json_object_get(scene.json, "nodes");
    bool made = roots != NULL;
    for (uint32_t i = 0; made && i < gltf_count(reader, "nodes"); i++)
        made =
            reader->nodes[i].parent != SCB_NONE || json_array_append_new(roots, json_real(i)) == 0;
    if (made)
        add_scene(reader, scene, true);
    else
        gltf_check(reader, scene, import_fail_memory(reader->context));
    json_decref(scene.json);
    return gltf_ok(reader);
}

bool gltf_add_scenes(gltf_reader *reader)
{
    uint32_t count = gltf_count(reader, "scenes");
    if (gltf_count(reader, "nodes") == 0 && gltf_count(reader, "meshes") > 0)
        gltf_warn(reader, gltf_root(reader), "no node places its meshes, so the scene is empty");
    if (count == 0)
        return add_implied_scene(reader);
    uint32_t default_scene = gltf_index(reader, gltf_root(reader), "scene", "scenes");
    for (uint32_t i = 0; gltf_ok(reader) && i < count; i++)
        add_scene(reader, gltf_at(reader, "scenes", i), i == default_scene);
    return gltf_ok(reader);
}

/* Nodes and scenes. A node becomes an instance of its mesh or, if it has children or places its
 * mesh many times, of a list: first the mesh's copies, unnamed, then the children. */
#include "import/gltf/gltf.h"

#define VISITING SCB_NONE

scb_trs gltf_read_trs(gltf_item node)
{
    scb_trs out = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
    gltf_doubles(node, "translation", out.translation);
    gltf_doubles(node, "rotation", out.rotation);
    gltf_doubles(node, "scale", out.scale);
    return out;
}

static scb_affine local_matrix(gltf_item node)
{
    double columns[16] = {0};
    if (gltf_doubles(node, "matrix", columns)) {
        scb_affine out;
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 4; column++)
                out.rows[row][column] = columns[4 * column + row];
        return out;
    }
    scb_trs parts = gltf_read_trs(node);
    return scb_affine_from_trs(parts.translation, parts.rotation, parts.scale);
}

const scb_affine *gltf_world_matrix(gltf_reader *reader, uint32_t node)
{
    gltf_node *row = &reader->nodes[node];
    if (!row->has_world) {
        scb_affine local = local_matrix(gltf_at(reader, GLTF_NODES, node));
        row->world = row->parent == SCB_NONE
                         ? local
                         : scb_chain_affine(gltf_world_matrix(reader, row->parent), &local);
        row->has_world = true;
    }
    return &row->world;
}

static scb_status fail_too_deep(gltf_reader *reader, gltf_item node)
{
    return gltf_fail_as(reader, SCB_ERR_LIMIT, node, "nodes nest deeper than the limit of %u",
                        SCB_MAX_HIERARCHY_DEPTH);
}

static scb_status measure_height(gltf_reader *reader, uint32_t index, uint32_t depth)
{
    gltf_node *node = &reader->nodes[index];
    gltf_item item = gltf_at(reader, GLTF_NODES, index);
    if (node->height == VISITING)
        return gltf_fail(reader, item, "cycle in the node hierarchy: it is its own ancestor");
    if (node->height)
        return SCB_OK;
    if (depth > SCB_MAX_HIERARCHY_DEPTH)
        return fail_too_deep(reader, item);
    node->height = VISITING;
    uint32_t below = 0;
    for (uint32_t i = 0, count = gltf_length(item, "children"); i < count; i++) {
        uint32_t child = gltf_index_at(item, "children", i);
        SCB_TRY(measure_height(reader, child, depth + 1));
        reader->nodes[child].parent = index;
        below = reader->nodes[child].height > below ? reader->nodes[child].height : below;
    }
    node->height = below + 1;
    return node->height <= SCB_MAX_HIERARCHY_DEPTH ? SCB_OK : fail_too_deep(reader, item);
}

scb_status gltf_plan_nodes(gltf_reader *reader)
{
    uint32_t count = gltf_count(reader, GLTF_NODES);
    uint64_t instance_count = count;
    uint32_t table_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        gltf_item item = gltf_at(reader, GLTF_NODES, i);
        gltf_node *node = &reader->nodes[i];
        node->parent = node->list = node->mesh_id = node->first_placing = SCB_NONE;
        node->mesh = gltf_index(item, "mesh");
        if (node->mesh == SCB_NONE)
            continue;
        node->posed = gltf_index(item, "skin") != SCB_NONE || gltf_length(item, "weights") > 0;
        SCB_TRY(gltf_plan_copies(reader, item, &node->copy_count, &table_count));
        SCB_TRY(gltf_charge(reader, item, node->copy_count * sizeof(scb_instance_input)));
        instance_count += node->copy_count;
    }
    /* A per-instance table has a row for every instance of the file. */
    for (uint32_t i = 0; i < table_count; i++)
        SCB_TRY(gltf_charge(reader, reader->root, instance_count * sizeof(float[4])));
    for (uint32_t i = 0; i < count; i++)
        SCB_TRY(measure_height(reader, i, 1));
    return SCB_OK;
}

static void read_extras(gltf_item node, scb_instance_input *out)
{
    gltf_item extras = gltf_child(node, "extras");
    out->flags |= SCB_INPUT_MASK | SCB_INPUT_USER_ID;
    out->mask = (uint32_t)gltf_integer(extras, GLTF_EXTRA_MASK, SCB_MASK_ALL);
    out->user_id = (uint32_t)gltf_integer(extras, GLTF_EXTRA_USER_ID, SCB_NONE);
    if (gltf_flag(extras, GLTF_EXTRA_MOVABLE, false))
        out->flags |= SCB_INSTANCE_MOVABLE;
    if (!gltf_flag(gltf_extension(node, "KHR_node_visibility"), "visible", true))
        out->mask = 0;
}

static scb_status make_instance(gltf_reader *reader, uint32_t index, bool is_root,
                                scb_instance_input *out)
{
    const gltf_node *node = &reader->nodes[index];
    gltf_item item = gltf_at(reader, GLTF_NODES, index);
    bool has_list = node->list != SCB_NONE;
    *out = (scb_instance_input){.target = has_list ? node->list : node->mesh_id,
                                .flags = has_list ? SCB_INSTANCE_OF_LIST : 0};
    scb_affine local = local_matrix(item);
    double centre[3];
    if (is_root && gltf_doubles(gltf_extension(reader->root, "CESIUM_RTC"), "center", centre))
        for (int k = 0; k < 3; k++)
            local.rows[k][3] += centre[k];
    import_set_transform(&local, out);
    read_extras(item, out);
    return gltf_name(reader, item, NULL, &out->name);
}

static scb_status note_placing(gltf_reader *reader, gltf_node *node, gltf_placing placing)
{
    if (gltf_count(reader, GLTF_ANIMATIONS) == 0)
        return SCB_OK;
    uint32_t id = (uint32_t)reader->placings.count;
    if (!SCB_PUSH(&reader->placings, placing))
        return scb_fail_memory(reader->err);
    if (node->first_placing == SCB_NONE)
        node->first_placing = id;
    else
        reader->placings.items[node->last_placing].next = id;
    node->last_placing = id;
    return SCB_OK;
}

static scb_status add_node_list(gltf_reader *reader, uint32_t index);

/* The meshes of points and lines that a node places. A scene has none. */
static gltf_mesh round_meshes_of(const gltf_reader *reader, gltf_item owner, uint32_t copy_count)
{
    return copy_count ? reader->meshes[gltf_index(owner, "mesh")] : (gltf_mesh){0};
}

/* The list of a node or scene: the copies of its mesh, if any, the nodes under `key`, and the
 * copies again for each mesh of points or lines. */
static scb_status add_list(gltf_reader *reader, gltf_item owner, const char *key, uint32_t mesh_id,
                           uint32_t copy_count, uint32_t *out_list)
{
    uint32_t child_count = gltf_length(owner, key);
    for (uint32_t i = 0; i < child_count; i++)
        SCB_TRY(add_node_list(reader, gltf_index_at(owner, key, i)));
    gltf_mesh round = round_meshes_of(reader, owner, copy_count);
    uint64_t round_count = (uint64_t)round.round_count * copy_count,
             count = round_count + copy_count + child_count;
    SCB_TRY(gltf_charge(reader, owner, round_count * sizeof(scb_instance_input)));
    if (count >= SCB_NONE)
        return gltf_fail_as(reader, SCB_ERR_LIMIT, owner, "it has too many instances");
    if (!SCB_RESERVE(&reader->instances, count + 1))
        return scb_fail_memory(reader->err);
    scb_instance_input *instances = reader->instances.items;
    if (copy_count)
        SCB_TRY(gltf_place_copies(reader, owner, mesh_id, copy_count, instances));
    bool is_scene = strcmp(key, "nodes") == 0;
    scb_instance_input *children = instances + copy_count;
    for (uint32_t i = 0; i < child_count; i++)
        SCB_TRY(make_instance(reader, gltf_index_at(owner, key, i), is_scene, &children[i]));
    for (uint32_t i = 0; i < round_count; i++) {
        children[child_count + i] = instances[i % copy_count];
        children[child_count + i].target = round.first_round + i / copy_count;
    }
    const char *name = NULL;
    SCB_TRY(gltf_name(reader, owner, NULL, &name));
    uint32_t first = scb_builder_count(reader->context->builder, SCB_TABLE_INSTANCES);
    SCB_TRY(
        gltf_blame(reader, owner,
                   import_add_list(reader->context, name, instances, (uint32_t)count, out_list)));
    if (copy_count)
        SCB_TRY(gltf_add_instance_tables(reader, gltf_copy_attributes(owner), first));
    for (uint32_t i = 0; i < child_count; i++) {
        gltf_item child = gltf_at(reader, GLTF_NODES, gltf_index_at(owner, key, i));
        uint32_t instance = first + copy_count + i;
        SCB_TRY(gltf_keep_extras(reader, child, SCB_TABLE_INSTANCES, instance));
        SCB_TRY(gltf_add_camera_and_light(reader, child, *out_list, instance, &children[i]));
        SCB_TRY(note_placing(reader, &reader->nodes[child.index],
                             (gltf_placing){instance, SCB_NONE, is_scene}));
    }
    gltf_drain(&reader->scratch);
    return SCB_OK;
}

static scb_status add_node_list(gltf_reader *reader, uint32_t index)
{
    gltf_node *node = &reader->nodes[index];
    gltf_item item = gltf_at(reader, GLTF_NODES, index);
    bool has_copies =
        node->mesh != SCB_NONE && (gltf_extension(item, "EXT_mesh_gpu_instancing").json ||
                                   reader->meshes[node->mesh].round_count > 0);
    if (node->list != SCB_NONE || (node->height == 1 && !has_copies))
        return SCB_OK;
    return add_list(reader, item, "children", node->mesh_id, node->copy_count, &node->list);
}

static scb_status add_scene(gltf_reader *reader, gltf_item scene, bool is_default)
{
    uint32_t list = SCB_NONE;
    const char *name = NULL;
    SCB_TRY(gltf_name(reader, scene, NULL, &name));
    SCB_TRY(add_list(reader, scene, "nodes", SCB_NONE, 0, &list));
    SCB_TRY(gltf_keep_extras(reader, scene, SCB_TABLE_LISTS, list));
    return import_add_scene(reader->context, name, list, is_default);
}

/* A file without scenes shows the nodes that have no parent. */
static scb_status add_implied_scene(gltf_reader *reader)
{
    gltf_json *roots = gltf_keep_zeroed(reader, gltf_count(reader, GLTF_NODES), sizeof *roots);
    if (!roots)
        return scb_fail_memory(reader->err);
    gltf_json nodes = {.key = "nodes", .type = GLTF_JSON_ARRAY, .items = roots};
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_NODES); i++)
        if (reader->nodes[i].parent == SCB_NONE)
            roots[nodes.count++] = (gltf_json){.type = GLTF_JSON_NUMBER, .number = i};
    gltf_json scene = {.type = GLTF_JSON_OBJECT, .count = 1, .items = &nodes};
    return add_scene(reader, (gltf_item){.json = &scene}, true);
}

scb_status gltf_add_scenes(gltf_reader *reader)
{
    uint32_t count = gltf_count(reader, GLTF_SCENES);
    if (gltf_count(reader, GLTF_NODES) == 0 && gltf_count(reader, GLTF_MESHES) > 0)
        gltf_warn(reader, reader->root, "no node places its meshes, so the scene is empty");
    import_set_units(reader->context, 1, SCB_AXIS_Y);
    if (count == 0)
        return add_implied_scene(reader);
    uint32_t default_scene = gltf_index(reader->root, "scene");
    for (uint32_t i = 0; i < count; i++)
        SCB_TRY(add_scene(reader, gltf_at(reader, GLTF_SCENES, i), i == default_scene));
    return SCB_OK;
}

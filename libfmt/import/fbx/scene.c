/* A model becomes an instance of its mesh or, if it has children or a geometric transform, of a
 * list: first its meshes, unnamed, then the children. */
#include "base/units.h"
#include "import/fbx/fbx.h"

typedef SCB_ARRAY(scb_instance_input) instance_list;

static bool needs_list(const fbx_node *node)
{
    const fbx_link *mesh = fbx_seek(node->model->first_in, FBX_MESH);
    return node->child_count > 0 ||
           (mesh && (fbx_seek(mesh->next_in, FBX_MESH) || !scb_is_identity(&node->geometric)));
}

static scb_status push(fbx_reader *r, instance_list *list, scb_instance_input instance,
                       const scb_affine *map, bool is_shown)
{
    import_set_transform(map, &instance);
    instance.flags |= SCB_INPUT_MASK;
    instance.mask = is_shown ? SCB_MASK_ALL : 0;
    return SCB_PUSH(list, instance) ? SCB_OK : import_fail_memory(r->context);
}

static scb_status push_child(fbx_reader *r, instance_list *list, fbx_node *node)
{
    scb_instance_input instance = {.name = fbx_text(&r->graph, node->model->name),
                                   .target = node->list};
    const fbx_object *mesh = fbx_source(node->model, FBX_MESH);
    if (!instance.name)
        return import_fail_memory(r->context);
    if (node->list != SCB_NONE)
        instance.flags = SCB_INSTANCE_OF_LIST;
    else if (mesh)
        SCB_TRY(fbx_dress_mesh(r, node->model, &r->meshes.items[mesh->row], &instance.target));
    for (const fbx_link *link = node->model->first_in; link; link = link->next_in) {
        if (link->source->kind == FBX_NURBS || link->source->kind == FBX_LINE)
            import_leave_out(r->context, link->source->kind == FBX_LINE ? "curve" : "NURBS surface",
                             1);
    }
    scb_affine outer = node->pose.local, inner = outer;
    if (node->is_split) {
        fbx_split_transform(node->pose.cancelled_scale, &outer, &inner);
        scb_instance_input held = {.target = instance.target, .flags = instance.flags};
        import_set_transform(&inner, &held);
        node->instance = scb_builder_count(r->context->builder, SCB_TABLE_INSTANCES);
        instance.flags = SCB_INSTANCE_OF_LIST;
        SCB_TRY(import_add_list(r->context, NULL, &held, 1, &instance.target));
    }
    return push(r, list, instance, &outer, node->shows_something);
}

static void note_instance(fbx_reader *r, const fbx_node *node, const fbx_object *mesh, uint32_t id)
{
    if (mesh && &r->nodes.items[r->meshes.items[mesh->row].first_node] == node)
        r->meshes.items[mesh->row].instance = id;
}

/* `first` is the id of the first instance of the node's list. */
static void note_instances(fbx_reader *r, const fbx_node *node, uint32_t first)
{
    FBX_EACH_LINK (link, node->model, FBX_MESH)
        note_instance(r, node, link->source, first++);
    for (uint32_t i = 0; i < node->child_count; i++) {
        fbx_node *child = &r->nodes.items[node->first_child + i];
        *(child->is_split ? &child->outer_instance : &child->instance) = first + i;
        if (child->list == SCB_NONE)
            note_instance(r, child, fbx_source(child->model, FBX_MESH), child->instance);
    }
}

static scb_status add_list(fbx_reader *r, instance_list *list, fbx_node *node)
{
    bool is_root = node->parent == SCB_NONE;
    list->count = 0;
    FBX_EACH_LINK (link, node->model, FBX_MESH) {
        scb_instance_input instance = {0};
        SCB_TRY(
            fbx_dress_mesh(r, node->model, &r->meshes.items[link->source->row], &instance.target));
        SCB_TRY(push(r, list, instance, &node->geometric, !node->is_hidden));
    }
    fbx_node *children = r->nodes.items + node->first_child;
    for (uint32_t i = 0; i < node->child_count; i++)
        SCB_TRY(push_child(r, list, &children[i]));
    const char *name = is_root ? NULL : fbx_text(&r->graph, node->model->name);
    note_instances(r, node, scb_builder_count(r->context->builder, SCB_TABLE_INSTANCES));
    SCB_TRY(import_add_list(r->context, name, list->items, (uint32_t)list->count, &node->list));
    for (uint32_t i = 0; i < node->child_count; i++)
        SCB_TRY(fbx_add_cameras_and_lights(r, &children[i], node->list));
    return SCB_OK;
}

scb_status fbx_add_scene(fbx_reader *r)
{
    instance_list list = {0};
    scb_status status = SCB_OK;
    for (size_t row = r->nodes.count; row-- > 0 && status == SCB_OK;)
        if (row == 0 || needs_list(&r->nodes.items[row]))
            status = add_list(r, &list, &r->nodes.items[row]);
    free(list.items);
    SCB_TRY(status);
    return import_add_scene(r->context, r->file->stem, r->nodes.items[0].list, true);
}

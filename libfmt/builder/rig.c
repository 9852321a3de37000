/* Rig nodes, which are made as channels and skins ask for them. */
#include "builder/state.h"

#include "base/trs.h"
#include "container/descent.h"

uint32_t scb_find_rig_node(const scb_builder *builder, uint32_t instance)
{
    /* A failed call may have left an entry behind. */
    uint32_t id = scb_dict_get(&builder->rig.nodes, &instance, sizeof instance);
    return id < SCB_COUNT_OF(builder, RIG_NODES) &&
                   builder->tables.rig_nodes.items[id].instance == instance
               ? id
               : SCB_NONE;
}

uint32_t scb_find_deformer(const scb_builder *builder, uint32_t mesh)
{
    uint32_t id = scb_dict_get(&builder->rig.deformers, &mesh, sizeof mesh);
    return id < SCB_COUNT_OF(builder, DEFORMERS) && builder->tables.deformers.items[id].mesh == mesh
               ? id
               : SCB_NONE;
}

static bool note(scb_dict *dict, uint32_t key, uint32_t value)
{
    return scb_dict_set(dict, &key, sizeof key, value);
}

scb_status scb_index_rig(scb_builder *builder, scb_error *err)
{
    scb_rig_index *rig = &builder->rig;
    const scb_tables *tables = &builder->tables;
    for (; rig->instance_count < tables->instances.count; rig->instance_count++) {
        const scb_instance *instance = &tables->instances.items[rig->instance_count];
        if (scb_places_list(instance) &&
            scb_dict_get(&rig->placers, &instance->target, sizeof(uint32_t)) == SCB_NONE &&
            !note(&rig->placers, instance->target, rig->instance_count))
            return scb_fail_memory(err);
    }
    for (; rig->node_count < tables->rig_nodes.count; rig->node_count++)
        if (!note(&rig->nodes, tables->rig_nodes.items[rig->node_count].instance, rig->node_count))
            return scb_fail_memory(err);
    for (; rig->deformer_count < tables->deformers.count; rig->deformer_count++)
        if (!note(&rig->deformers, tables->deformers.items[rig->deformer_count].mesh,
                  rig->deformer_count))
            return scb_fail_memory(err);
    return SCB_OK;
}

void scb_free_rig_index(scb_rig_index *rig)
{
    scb_dict_free(&rig->placers);
    scb_dict_free(&rig->nodes);
    scb_dict_free(&rig->deformers);
}

static void set_rest_pose(scb_rig_node *node, const double *translation, const double *rotation,
                          const double *scale)
{
    memcpy(node->translation, translation, sizeof node->translation);
    memcpy(node->rotation, rotation, sizeof node->rotation);
    memcpy(node->scale, scale, sizeof node->scale);
}

scb_status scb_need_rig_node(scb_builder *builder, uint32_t instance, uint32_t *out, scb_error *err)
{
    if (instance >= SCB_COUNT_OF(builder, INSTANCES))
        return scb_fail(err, SCB_ERR_ARGUMENT, "animation: there is no instance %u", instance);
    *out = scb_find_rig_node(builder, instance);
    if (*out != SCB_NONE)
        return SCB_OK;
    scb_rig_node node = {.instance = instance, .parent = SCB_NONE};
    uint32_t list = scb_list_of(&builder->tables, instance);
    uint32_t placer = scb_dict_get(&builder->rig.placers, &list, sizeof list);
    if (placer != SCB_NONE)
        SCB_TRY(scb_need_rig_node(builder, placer, &node.parent, err));
    scb_affine map = scb_source_transform(&builder->tables, instance);
    scb_trs rest, shear;
    scb_trs_split(&map, &rest, &shear);
    set_rest_pose(&node, rest.translation, rest.rotation, rest.scale);
    *out = SCB_COUNT_OF(builder, RIG_NODES);
    SCB_TRY(scb_store_row(builder, SCB_TABLE_RIG_NODES, &node, err));
    return note(&builder->rig.nodes, instance, *out) ? SCB_OK : scb_fail_memory(err);
}

scb_status scb_builder_set_rest_pose(scb_builder *builder, uint32_t instance,
                                     const double *translation, const double *rotation,
                                     const double *scale, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    if (!translation || !rotation || !scale || !scb_vector_fits(translation) ||
        !scb_vector_fits(rotation) || !isfinite(rotation[3]) || !scb_vector_fits(scale))
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "the rest pose of instance %u is missing or not finite", instance);
    SCB_TRY(scb_index_rig(builder, err));
    uint32_t id = 0;
    scb_status status = scb_need_rig_node(builder, instance, &id, err);
    if (status == SCB_OK)
        set_rest_pose(&builder->tables.rig_nodes.items[id], translation, rotation, scale);
    return scb_end_call(builder, &before, status, SCB_TABLE_RIG_NODES, NULL);
}

scb_status scb_builder_attach(scb_builder *builder, uint32_t instance, scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    size_t count = builder->notes.cameras_and_lights.count;
    scb_camera_or_light *item = count ? &builder->notes.cameras_and_lights.items[count - 1] : NULL;
    if (!item || instance >= SCB_COUNT_OF(builder, INSTANCES) ||
        scb_list_of(&builder->tables, instance) != item->list)
        return scb_fail(err, SCB_ERR_ARGUMENT,
                        "instance %u is not in the list of the latest camera or light", instance);
    scb_affine to_list = scb_source_transform(&builder->tables, instance), from_list;
    item->carrier = instance;
    item->to_carrier = scb_invert_affine(&to_list, &from_list)
                           ? scb_chain_affine(&from_list, &item->to_list)
                           : SCB_IDENTITY;
    return SCB_OK;
}

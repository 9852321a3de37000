/* Clips, rig nodes and deformers (spec/animation.md). No two owners share rows, other than keys, so
 * a pose takes time in proportion to the file. */
#include "container/descent.h"
#include "container/keys.h"
#include "verify/structure/rules.h"

static scb_status check_clip(const scb_row_ref *at, const void *row)
{
    const scb_clip *clip = row;
    uint64_t end = (uint64_t)clip->first_channel + clip->channel_count;
    bool is_last = at->row + 1 == at->tables->clips.count;
    if (end != (is_last ? at->tables->channels.count : clip[1].first_channel))
        return scb_fail_row(at, "CLP-1", "its %u channels from %u do not tile the table",
                            clip->channel_count, clip->first_channel);
    return SCB_OK;
}

static scb_status check_channel(const scb_row_ref *at, const void *row)
{
    const scb_channel *channel = row;
    bool of_weights = channel->property == SCB_CHANNEL_WEIGHTS;
    if ((channel->deformer != SCB_NONE) != of_weights || (channel->node == SCB_NONE) != of_weights)
        return scb_fail_row(at, "CHN-1", "it must name a %s, and nothing else",
                            of_weights ? "deformer" : "node");
    if (channel->value_count == 0 ||
        channel->value_count != scb_channel_value_count(at->tables, channel))
        return scb_fail_row(at, "CHN-3", "%u values do not fit its %u keys", channel->value_count,
                            channel->key_count);
    return SCB_OK;
}

static scb_status check_node(const scb_row_ref *at, const void *row)
{
    const scb_rig_node *node = row;
    const scb_tables *tables = at->tables;
    if (node->parent == SCB_NONE)
        return SCB_OK;
    const scb_instance *placer =
        &tables->instances.items[tables->rig_nodes.items[node->parent].instance];
    if (node->parent >= at->row || SCB_TARGET_KIND(*placer) != SCB_TARGET_LIST ||
        placer->target != scb_list_of(tables, node->instance))
        return scb_fail_row(at, "RIG-2", "node %u is not an earlier one that places its list",
                            node->parent);
    return SCB_OK;
}

/* Where a deformer's rows end in the tables of joints, morph targets, influences and shapes. */
static void find_ends(const scb_tables *tables, const scb_deformer *deformer, uint64_t out[4])
{
    uint64_t vertex_count = tables->meshes.items[deformer->mesh].vertex_count;
    uint64_t row_count = scb_smaller(vertex_count * (deformer->target_count + 1ULL), 1ULL << 32);
    out[0] = (uint64_t)deformer->first_joint + deformer->joint_count;
    out[1] = (uint64_t)deformer->first_target + deformer->target_count;
    out[2] = deformer->first_influence + vertex_count * deformer->influences_per_vertex;
    out[3] = deformer->first_shape_row + row_count * SCB_SHAPE_ARRAY_COUNT(deformer->flags);
}

static scb_status check_deformer(const scb_row_ref *at, const void *row)
{
    static const uint32_t owned[] = {SCB_TABLE_JOINTS, SCB_TABLE_MORPH_TARGETS,
                                     SCB_TABLE_INFLUENCES, SCB_TABLE_SHAPES};
    const scb_deformer *deformer = row;
    const scb_mesh *mesh = &at->tables->meshes.items[deformer->mesh];
    if (((deformer->flags & SCB_SHAPE_NORMALS) != 0) != (mesh->first_normal != SCB_NONE) ||
        ((deformer->flags & SCB_SHAPE_TANGENTS) != 0) != (mesh->first_tangent != SCB_NONE))
        return scb_fail_row(at, "DEF-2", "its shapes do not have the attributes of its mesh");
    bool has_skin = deformer->node != SCB_NONE;
    if ((deformer->joint_count > 0) != has_skin ||
        (deformer->influences_per_vertex > 0) != has_skin)
        return scb_fail_row(at, "DEF-3", "a skin needs a node, joints and influences");
    uint64_t ends[4], earlier_ends[4] = {0};
    const uint32_t starts[] = {deformer->first_joint, deformer->first_target,
                               deformer->first_influence, deformer->first_shape_row};
    find_ends(at->tables, deformer, ends);
    if (at->row > 0)
        find_ends(at->tables, deformer - 1, earlier_ends);
    for (int i = 0; i < 4; i++) {
        SCB_TRY(scb_check_range(at, "DEF-4", starts[i], ends[i] - starts[i], owned[i]));
        if (starts[i] < earlier_ends[i])
            return scb_fail_row(at, "DEF-4", "its %s do not follow those of the previous row",
                                scb_table_name(owned[i]));
    }
    return SCB_OK;
}

static scb_status check_attachment(const scb_row_ref *at, const void *row)
{
    const scb_attachment *attachment = row;
    if ((attachment->camera == SCB_NONE) == (attachment->light == SCB_NONE))
        return scb_fail_row(at, "ATT-1", "it must name either a camera or a light");
    return SCB_OK;
}

scb_status scb_check_animation(const scb_tables *tables, scb_error *err)
{
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_CLIPS, check_clip, err));
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_CHANNELS, check_channel, err));
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_RIG_NODES, check_node, err));
    SCB_TRY(scb_check_each_row(tables, SCB_TABLE_DEFORMERS, check_deformer, err));
    return scb_check_each_row(tables, SCB_TABLE_ATTACHMENTS, check_attachment, err);
}

#include "scene/pose.h"

#include "base/error.h"
#include "base/trs.h"
#include "container/descent.h"
#include "container/residuals.h"
#include "scene/image.h"
#include "scene/keys.h"

#include <stdio.h>

static const char *name_of(const scb_tables *tables, uint32_t clip)
{
    return tables->strings.items + tables->clips.items[clip].name;
}

static scb_status fail_unknown(const scb_tables *tables, const char *wanted, scb_error *err)
{
    char names[256] = "none";
    size_t length = 0;
    for (uint32_t i = 0; i < tables->clips.count && length < sizeof names; i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%u \"%s\"",
                                   i ? ", " : "", i, name_of(tables, i));
    return scb_fail(err, SCB_ERR_ARGUMENT, "there is no animation \"%s\"; the scene has %s%s",
                    wanted, names, length < sizeof names ? "" : "...");
}

/* The clips that play: those with a name or, if that is NULL, the one at a position. */
typedef struct selection {
    const char *name;
    uint32_t position;
} selection;

static scb_status select_clips(const scb_tables *tables, const char *wanted, selection *out,
                               scb_error *err)
{
    *out = (selection){NULL, 0};
    if (!wanted)
        return SCB_OK;
    for (uint32_t i = 0; *wanted && i < tables->clips.count; i++)
        if (strcmp(name_of(tables, i), wanted) == 0) {
            out->name = wanted;
            return SCB_OK;
        }
    char *end;
    unsigned long long position = strtoull(wanted, &end, 10);
    out->position = (uint32_t)position;
    bool is_position = *wanted >= '0' && *wanted <= '9' && !*end && position < tables->clips.count;
    return is_position ? SCB_OK : fail_unknown(tables, wanted, err);
}

static bool plays(const scb_tables *tables, selection chosen, uint32_t clip)
{
    return chosen.name ? strcmp(name_of(tables, clip), chosen.name) == 0 : clip == chosen.position;
}

scb_status scb_get_animation_span(const scb_scene *scene, const char *animation, double *out_start,
                                  double *out_end, scb_error *err)
{
    if (!scene || !out_start || !out_end)
        return scb_fail(err, SCB_ERR_ARGUMENT, "the scene, or a place for a time, is NULL");
    const scb_tables *tables = scb_scene_tables(scene);
    selection chosen;
    SCB_TRY(select_clips(tables, animation, &chosen, err));
    double start = INFINITY, end = -INFINITY;
    for (uint32_t i = 0; i < tables->clips.count; i++)
        if (plays(tables, chosen, i) && tables->clips.items[i].channel_count > 0) {
            start = scb_lesser(tables->clips.items[i].start, start);
            end = scb_greater(tables->clips.items[i].end, end);
        }
    bool is_sound = start <= end && isfinite(end - start);
    *out_start = is_sound ? start : 0;
    *out_end = is_sound ? end : 0;
    return SCB_OK;
}

/* Finds the one channel that counts for each property. `morphing` has a row for each deformer. */
static void assign_channels(const scb_posed_rig *rig, selection chosen, uint32_t *morphing)
{
    const scb_tables *tables = rig->tables;
    for (size_t i = 0; i < tables->rig_nodes.count; i++)
        rig->nodes[i] = (scb_posed_node){.channels = {SCB_NONE, SCB_NONE, SCB_NONE}};
    for (size_t i = 0; i < tables->deformers.count; i++)
        morphing[i] = SCB_NONE;
    for (uint32_t id = 0; id < tables->clips.count; id++) {
        const scb_clip *clip = &tables->clips.items[id];
        bool is_playing = plays(tables, chosen, id);
        for (uint32_t i = clip->first_channel; i < clip->first_channel + clip->channel_count; i++) {
            const scb_channel *channel = &tables->channels.items[i];
            if (channel->node != SCB_NONE)
                rig->nodes[channel->node].is_animated = true;
            if (is_playing && channel->node != SCB_NONE)
                rig->nodes[channel->node].channels[channel->property] = i;
            else if (is_playing)
                morphing[channel->deformer] = i;
        }
    }
}

/* Its parent has been posed. */
static void pose_node(const scb_posed_rig *rig, size_t id, double time)
{
    const scb_tables *tables = rig->tables;
    scb_posed_node *node = &rig->nodes[id];
    scb_rig_node parts = tables->rig_nodes.items[id];
    double *values[] = {parts.translation, parts.rotation, parts.scale};
    bool is_driven = false;
    for (int property = 0; property < 3; property++)
        if (node->channels[property] != SCB_NONE) {
            scb_sample_channel(tables, &tables->channels.items[node->channels[property]], time,
                               values[property]);
            is_driven = true;
        }
    node->parts = parts;
    node->stored_world = scb_source_transform(tables, parts.instance);
    node->world = node->local =
        is_driven ? scb_affine_from_trs(parts.translation, parts.rotation, parts.scale)
                  : node->stored_world;
    if (parts.parent == SCB_NONE)
        return;
    const scb_posed_node *parent = &rig->nodes[parts.parent];
    node->world = scb_chain_affine(&parent->world, &node->local);
    node->stored_world = scb_chain_affine(&parent->stored_world, &node->stored_world);
}

static void pose_joints(const scb_posed_rig *rig, const scb_deformer *deformer)
{
    const double *inner = deformer->origin,
                 *outer = rig->tables->meshes.items[deformer->mesh].origin;
    scb_affine to_bind = scb_translation(inner[0], inner[1], inner[2]), to_mesh;
    /* A mesh that is scaled to nothing is not seen, wherever its vertices are. */
    if (!scb_invert_affine(&rig->nodes[deformer->node].world, &to_mesh))
        to_mesh = SCB_IDENTITY;
    for (int k = 0; k < 3; k++)
        to_mesh.rows[k][3] -= outer[k];
    for (size_t i = 0; i < deformer->joint_count; i++) {
        const scb_joint *joint = &rig->tables->joints.items[deformer->first_joint + i];
        scb_affine map;
        memcpy(&map, joint->inverse_bind, sizeof map);
        map = scb_chain_affine(&map, &to_bind);
        map = scb_chain_affine(&rig->nodes[joint->node].world, &map);
        map = scb_chain_affine(&to_mesh, &map);
        rig->joints[deformer->first_joint + i] = scb_round_affine(&map);
    }
}

/* `sampled` has room for all morph targets. */
static void pose_weights(const scb_posed_rig *rig, const scb_deformer *deformer, uint32_t channel,
                         double time, double *sampled)
{
    const scb_tables *tables = rig->tables;
    if (channel != SCB_NONE)
        scb_sample_channel(tables, &tables->channels.items[channel], time, sampled);
    for (size_t i = 0; i < deformer->target_count; i++) {
        size_t target = deformer->first_target + i;
        rig->weights[target] =
            channel != SCB_NONE ? (float)sampled[i] : tables->morph_targets.items[target].weight;
    }
}

static scb_status check_pose(const scb_tables *tables, const scb_pose *pose, selection *out,
                             scb_error *err)
{
    *out = (selection){NULL, SCB_NONE};
    if (!pose)
        return SCB_OK;
    SCB_TRY(SCB_CHECK_SPARE(pose, "scb_pose", err));
    if (!isfinite(pose->time))
        return scb_fail(err, SCB_ERR_ARGUMENT, "the time of a pose must be finite");
    return select_clips(tables, pose->animation, out, err);
}

scb_status scb_pose_rig(const scb_scene *scene, const scb_pose *pose, scb_posed_rig *out,
                        scb_error *err)
{
    const scb_tables *tables = scb_scene_tables(scene);
    *out = (scb_posed_rig){.tables = tables};
    selection chosen;
    SCB_TRY(check_pose(tables, pose, &chosen, err));
    SCB_TRY(scb_check(scene, err));
    out->nodes = scb_allocate(tables->rig_nodes.count, sizeof *out->nodes);
    out->joints = calloc(tables->joints.count + 1, sizeof *out->joints);
    out->weights = calloc(tables->morph_targets.count + 1, sizeof *out->weights);
    uint32_t *morphing = scb_allocate(tables->deformers.count, sizeof *morphing);
    double *sampled = scb_allocate(tables->morph_targets.count, sizeof *sampled);
    bool has_room = out->nodes && out->joints && out->weights && morphing && sampled;
    if (has_room) {
        double time = pose ? pose->time : 0;
        assign_channels(out, chosen, morphing);
        for (size_t i = 0; i < tables->rig_nodes.count; i++)
            pose_node(out, i, time);
        for (size_t i = 0; i < tables->deformers.count; i++) {
            pose_weights(out, &tables->deformers.items[i], morphing[i], time, sampled);
            if (tables->deformers.items[i].node != SCB_NONE)
                pose_joints(out, &tables->deformers.items[i]);
        }
    }
    free(morphing);
    free(sampled);
    return has_room ? SCB_OK : scb_fail_memory(err);
}

void scb_free_posed_rig(scb_posed_rig *rig)
{
    free(rig->nodes);
    free(rig->joints);
    free(rig->weights);
}

scb_transform scb_pose_attachment(const scb_posed_rig *rig, const scb_attachment *attachment)
{
    const scb_transform *stored = attachment->camera != SCB_NONE
                                      ? &rig->tables->cameras.items[attachment->camera].to_scene
                                      : &rig->tables->lights.items[attachment->light].to_scene;
    const scb_posed_node *node = &rig->nodes[attachment->node];
    scb_affine to_node, undo, map = scb_widen_transform(stored);
    memcpy(&to_node, attachment->to_node, sizeof to_node);
    scb_affine before = scb_chain_affine(&node->stored_world, &to_node);
    scb_affine after = scb_chain_affine(&node->world, &to_node);
    if (!scb_invert_affine(&before, &undo))
        return *stored;
    scb_affine change = scb_chain_affine(&undo, &after);
    map = scb_chain_affine(&map, &change);
    return scb_affine_fits(&map) ? scb_round_affine(&map) : *stored;
}

static void adopt_node(const scb_posed_node *node, scb_tables *copy, scb_rig_node *row)
{
    uint32_t id = row->instance;
    const scb_instance *instance = &copy->instances.items[id];
    scb_affine map = node->local;
    scb_shift_between_origins(copy, scb_list_of(copy, id), instance, 1, &map);
    scb_transform posed = scb_round_affine(&map);
    /* A pose moves no instance that has nothing to hit, but its cameras and lights have followed.
     */
    if (!(instance->flags & SCB_INSTANCE_MOVABLE) && scb_affine_fits(&map)) {
        copy->transforms.items[id] = posed;
        if (id < copy->transform_residuals.count)
            copy->transform_residuals.items[id] = scb_affine_residual(&map);
    }
    if (scb_same_transform(&posed, &copy->transforms.items[id])) {
        *row = node->parts;
        return;
    }
    scb_trs moved, shear;
    map = scb_source_transform(copy, id);
    scb_trs_split(&map, &moved, &shear);
    memcpy(row->translation, moved.translation, sizeof row->translation);
    memcpy(row->rotation, moved.rotation, sizeof row->rotation);
    memcpy(row->scale, moved.scale, sizeof row->scale);
}

void scb_adopt_pose(const scb_posed_rig *rig, scb_tables *copy)
{
    for (size_t i = 0; i < copy->rig_nodes.count; i++)
        if (rig->nodes[i].is_animated)
            adopt_node(&rig->nodes[i], copy, &copy->rig_nodes.items[i]);
    for (size_t i = 0; i < copy->morph_targets.count; i++)
        copy->morph_targets.items[i].weight = rig->weights[i];
}

scb_skinning_job scb_plan_skinning(const scb_tables *tables, uint32_t deformer)
{
    scb_skinning_job job = {.deformer = tables->deformers.items[deformer]};
    const scb_mesh *mesh = &tables->meshes.items[job.deformer.mesh];
    job.vertex_count = mesh->vertex_count;
    job.first_tangent = mesh->first_tangent;
    for (int k = 0; k < 3; k++)
        job.shift[k] = (float)(job.deformer.origin[k] - mesh->origin[k]);
    return job;
}

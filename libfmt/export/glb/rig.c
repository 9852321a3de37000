/* Indexes the scene's rig for the writers of nodes, skins and clips. */
#include "export/glb/rig.h"

const double *glb_target_origin(const export_job *job, uint32_t instance)
{
    static const double zero[3] = {0};
    const scb_instance *row = &job->instances[instance];
    if (SCB_TARGET_KIND(*row) == SCB_TARGET_NONE)
        return zero;
    return SCB_TARGET_KIND(*row) == SCB_TARGET_LIST ? job->lists[row->target].origin
                                                    : job->meshes[row->target].origin;
}

scb_joint glb_joint(const glb_rig *rig, uint32_t deformer, uint32_t index)
{
    const scb_deformer *record = &rig->deformer_records[deformer];
    if (index < record->joint_count)
        return rig->joints[record->first_joint + index];
    return (scb_joint){record->node, .inverse_bind = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
}

static void index_nodes(const export_job *job, glb_rig *rig)
{
    for (uint32_t i = 0; i < job->counts[SCB_TABLE_RIG_NODES]; i++) {
        uint32_t parent = rig->records[i].parent;
        rig->node_of_instance[rig->records[i].instance] = i;
        rig->nodes[i].root = parent == SCB_NONE ? i : rig->nodes[parent].root;
        rig->nodes[i].items = GLB_NO_ITEMS;
    }
    for (uint32_t id = 0; id < job->counts[SCB_TABLE_LISTS]; id++)
        for (uint32_t i = 0; i < job->lists[id].instance_count; i++) {
            uint32_t node = rig->node_of_instance[job->lists[id].first_instance + i];
            if (node != SCB_NONE)
                rig->nodes[node].list = id;
        }
    const scb_channel *channels = scb_get_table(job->scene, SCB_TABLE_CHANNELS, NULL);
    for (uint32_t i = 0; i < job->counts[SCB_TABLE_CHANNELS]; i++)
        if (channels[i].node != SCB_NONE)
            rig->nodes[channels[i].node].is_animated = true;
    for (uint32_t i = 0; i < job->counts[SCB_TABLE_ATTACHMENTS]; i++) {
        const scb_attachment *row = &rig->attachments[i];
        size_t first_light = job->counts[SCB_TABLE_CAMERAS];
        rig->attachment_of_item[row->camera != SCB_NONE ? row->camera : first_light + row->light] =
            i;
    }
}

static bool has_loose_vertices(const export_job *job, const scb_deformer *deformer)
{
    const scb_influence *next = scb_get_table(job->scene, SCB_TABLE_INFLUENCES, NULL);
    for (size_t vertex = 0; vertex < job->meshes[deformer->mesh].vertex_count; vertex++) {
        size_t first = deformer->first_influence + vertex * deformer->influences_per_vertex;
        bool is_held = false;
        for (size_t i = first; i < first + deformer->influences_per_vertex; i++)
            is_held |= glb_influence_counts(deformer, next[i]);
        if (!is_held)
            return true;
    }
    return false;
}

static void index_skin(const export_job *job, glb_rig *rig, uint32_t id)
{
    rig->deformers[id].has_loose_vertices = has_loose_vertices(job, &rig->deformer_records[id]);
    uint32_t count = glb_joint_count(rig, id), root = rig->nodes[glb_joint(rig, id, 0).node].root;
    for (uint32_t i = 0; i < count; i++)
        rig->nodes[glb_joint(rig, id, i).node].uses = 0;
    for (uint32_t i = 0; i < count; i++) {
        glb_rig_node *node = &rig->nodes[glb_joint(rig, id, i).node];
        node->double_count = node->uses > node->double_count ? node->uses : node->double_count;
        node->uses++;
        rig->needs_one_root |= node->root != root;
    }
}

static uint32_t *allocate_ids(glb_writer *glb, size_t count)
{
    uint32_t *ids = glb_allocate(glb, count, sizeof *ids);
    return ids ? memset(ids, 0xff, count * sizeof *ids) : NULL;
}

scb_status glb_plan_rig(glb_writer *glb)
{
    const export_job *job = glb->job;
    const uint32_t *counts = job->counts;
    if (counts[SCB_TABLE_RIG_NODES] == 0 && counts[SCB_TABLE_DEFORMERS] == 0)
        return SCB_OK;
    glb_rig *rig = glb_allocate(glb, 1, sizeof *rig);
    if (!rig)
        return scb_fail_memory(job->err);
    *rig = (glb_rig){
        .records = scb_get_table(job->scene, SCB_TABLE_RIG_NODES, NULL),
        .deformer_records = scb_get_table(job->scene, SCB_TABLE_DEFORMERS, NULL),
        .joints = scb_get_table(job->scene, SCB_TABLE_JOINTS, NULL),
        .attachments = scb_get_table(job->scene, SCB_TABLE_ATTACHMENTS, NULL),
        .nodes = glb_allocate(glb, counts[SCB_TABLE_RIG_NODES], sizeof *rig->nodes),
        .deformers = glb_allocate(glb, counts[SCB_TABLE_DEFORMERS], sizeof *rig->deformers),
        .node_of_instance = allocate_ids(glb, counts[SCB_TABLE_INSTANCES]),
        .deformer_of_mesh = allocate_ids(glb, counts[SCB_TABLE_MESHES]),
        .attachment_of_item =
            allocate_ids(glb, (size_t)counts[SCB_TABLE_CAMERAS] + counts[SCB_TABLE_LIGHTS]),
        .list_uses = glb_allocate(glb, counts[SCB_TABLE_LISTS], 1),
        .list_to_scene = glb_allocate(glb, counts[SCB_TABLE_LISTS], sizeof(scb_affine))};
    if (!rig->nodes || !rig->deformers || !rig->node_of_instance || !rig->deformer_of_mesh ||
        !rig->attachment_of_item || !rig->list_uses || !rig->list_to_scene)
        return scb_fail_memory(job->err);
    glb->rig = rig;
    index_nodes(job, rig);
    for (uint32_t i = 0; i < counts[SCB_TABLE_DEFORMERS]; i++) {
        rig->deformer_of_mesh[rig->deformer_records[i].mesh] = i;
        if (rig->deformer_records[i].node != SCB_NONE)
            index_skin(job, rig, i);
    }
    return SCB_OK;
}

void glb_free_rig(glb_writer *glb)
{
    if (!glb->rig)
        return;
    for (uint32_t i = 0; i < glb->job->counts[SCB_TABLE_RIG_NODES]; i++) {
        free(glb->rig->nodes[i].copies.items);
        free(glb->rig->nodes[i].animated.items);
    }
    for (uint32_t i = 0; i < glb->job->counts[SCB_TABLE_DEFORMERS]; i++)
        free(glb->rig->deformers[i].nodes.items);
    free(glb->rig->skins.items);
}

void glb_follow_lists(const glb_writer *glb, uint32_t root_list)
{
    const export_job *job = glb->job;
    if (job->counts[SCB_TABLE_ATTACHMENTS] == 0)
        return;
    uint8_t *uses = memset(glb->rig->list_uses, 0, root_list);
    scb_affine *to_scene = glb->rig->list_to_scene;
    uses[root_list] = 1;
    to_scene[root_list] = SCB_IDENTITY;
    for (uint32_t id = root_list + 1; id-- > 0;)
        for (uint32_t i = 0; uses[id] && i < job->lists[id].instance_count; i++) {
            const scb_instance *instance = &job->instances[job->lists[id].first_instance + i];
            if (SCB_TARGET_KIND(*instance) != SCB_TARGET_LIST)
                continue;
            uses[instance->target] = uses[instance->target] ? 2 : uses[id];
            scb_affine step = export_transform(job, job->lists[id].first_instance + i);
            to_scene[instance->target] = scb_chain_affine(&to_scene[id], &step);
        }
}

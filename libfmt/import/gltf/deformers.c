/* The skin and the morph targets of a node that clips can deform. */
#include "import/gltf/gltf.h"

typedef struct deformer_job {
    gltf_reader *reader;
    uint32_t node;
    gltf_item item; /* The node's. */
    const gltf_mesh *mesh;
    uint32_t vertex_count;
    scb_deformer_input input;
} deformer_job;

/* Zeroed and charged scratch memory. */
static scb_status allocate(const deformer_job *job, uint64_t count, size_t size, void *out)
{
    SCB_TRY(gltf_charge(job->reader, job->item, count * size));
    void *block = gltf_adopt(&job->reader->scratch, calloc(count + 1, size));
    memcpy(out, &block, sizeof block);
    return block ? SCB_OK : scb_fail_memory(job->reader->err);
}

static scb_status read_offsets(const deformer_job *job, uint32_t target, gltf_slot slot,
                               scb_array *out)
{
    float *offsets;
    *out = (scb_array){0, gltf_slots[slot].components * sizeof *offsets};
    SCB_TRY(allocate(job, job->vertex_count, out->stride_bytes, &offsets));
    out->data = offsets;
    for (uint32_t i = 0; i < job->mesh->primitive_count; i++) {
        const gltf_primitive *primitive = &job->mesh->primitives[i];
        SCB_TRY(gltf_add_target(job->reader, primitive,
                                gltf_element(primitive->item, "targets", target), 1, slot,
                                offsets));
    }
    return SCB_OK;
}

static void report_other_offsets(const deformer_job *job, uint32_t target)
{
    gltf_item item = gltf_element(job->mesh->primitives[0].item, "targets", target);
    for (gltf_slot slot = GLTF_UV0; slot < GLTF_SLOT_COUNT; slot++)
        import_leave_out(job->reader->context, "animated UV or colour offset",
                         gltf_get(item, gltf_slots[slot].name) != NULL);
}

/* The names are where Blender and most viewers have them. */
static scb_status name_target(const deformer_job *job, uint32_t target, const char **out)
{
    gltf_item mesh = gltf_at(job->reader, GLTF_MESHES, job->reader->nodes[job->node].mesh);
    const gltf_json *names = gltf_get(gltf_child(mesh, "extras"), "targetNames");
    if (!gltf_is(names, GLTF_JSON_ARRAY) || target >= names->count ||
        names->items[target].type != GLTF_JSON_STRING)
        return SCB_OK;
    *out = names->items[target].string;
    return gltf_charge(job->reader, mesh, strlen(*out));
}

static scb_status read_targets(deformer_job *job)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < job->mesh->primitive_count; i++) {
        uint32_t own = gltf_length(job->mesh->primitives[i].item, "targets");
        count = own > count ? own : count;
    }
    scb_morph_target_input *targets;
    SCB_TRY(gltf_charge(job->reader, job->item,
                        (uint64_t)count * job->mesh->primitive_count * sizeof(gltf_accessor)));
    SCB_TRY(allocate(job, count, sizeof *targets, &targets));
    for (uint32_t i = 0; i < count; i++) {
        targets[i].weight =
            gltf_default_weight(job->reader, job->reader->nodes[job->node].mesh, job->node, i);
        SCB_TRY(name_target(job, i, &targets[i].name));
        SCB_TRY(read_offsets(job, i, GLTF_POSITION, &targets[i].positions));
        if (job->input.normals.data)
            SCB_TRY(read_offsets(job, i, GLTF_NORMAL, &targets[i].normals));
        if (job->input.tangents.data)
            SCB_TRY(read_offsets(job, i, GLTF_TANGENT, &targets[i].tangents));
        report_other_offsets(job, i);
    }
    job->input.targets = targets;
    job->input.target_count = count;
    return SCB_OK;
}

static scb_status read_influences(deformer_job *job)
{
    size_t width = 0;
    for (uint32_t i = 0; i < job->mesh->primitive_count; i++) {
        size_t own = 4 * (size_t)gltf_find_joint_sets(&job->mesh->primitives[i]).count;
        width = own > width ? own : width;
    }
    scb_influence *influences;
    SCB_TRY(allocate(job, job->vertex_count * width, sizeof *influences, &influences));
    for (uint32_t i = 0; i < job->mesh->primitive_count; i++) {
        const gltf_primitive *primitive = &job->mesh->primitives[i];
        gltf_joint_sets sets = gltf_find_joint_sets(primitive);
        for (size_t vertex = 0; vertex < primitive->vertex_count; vertex++)
            gltf_read_influences(&sets, primitive, vertex,
                                 influences + (primitive->first_vertex + vertex) * width);
    }
    job->input.influences = width ? influences : NULL;
    job->input.influences_per_vertex = (uint32_t)width;
    return SCB_OK;
}

/* A node in several scenes has an instance in each, and all of them move alike. */
static uint32_t instance_of(const gltf_reader *reader, uint32_t node)
{
    uint32_t placing = reader->nodes[node].first_placing;
    return placing == SCB_NONE ? SCB_NONE : reader->placings.items[placing].instance;
}

static scb_status read_joints(deformer_job *job, gltf_item skin)
{
    gltf_reader *reader = job->reader;
    uint32_t count = gltf_length(skin, "joints"), *joints;
    scb_affine *inverse_binds;
    gltf_accessor matrices;
    SCB_TRY(gltf_get_inverse_binds(reader, skin, &matrices));
    SCB_TRY(allocate(job, count, sizeof *joints, &joints));
    SCB_TRY(allocate(job, count, sizeof *inverse_binds, &inverse_binds));
    for (uint32_t i = 0; i < count; i++) {
        joints[i] = instance_of(reader, gltf_index_at(skin, "joints", i));
        if (joints[i] == SCB_NONE)
            return gltf_fail(reader, skin, "joint %u is in no scene", i);
        inverse_binds[i] = gltf_read_inverse_bind(&matrices, i);
    }
    job->input.instance = instance_of(reader, job->node);
    job->input.joint_count = count;
    job->input.joints = joints;
    job->input.inverse_binds = inverse_binds->rows[0];
    return SCB_OK;
}

scb_status gltf_add_deformer(gltf_reader *reader, uint32_t index)
{
    gltf_node *node = &reader->nodes[index];
    gltf_item item = gltf_at(reader, GLTF_NODES, index);
    scb_mesh_input bind_pose;
    SCB_TRY(gltf_read_bind_pose(reader, node->mesh, &bind_pose));
    if (bind_pose.triangle_count == 0)
        return SCB_OK;
    deformer_job job = {reader,
                        index,
                        item,
                        &reader->meshes[node->mesh],
                        bind_pose.vertex_count,
                        {.mesh = node->mesh_id,
                         .positions = bind_pose.positions,
                         .normals = bind_pose.normals,
                         .tangents = bind_pose.tangents}};
    job.input.tangents.stride_bytes = sizeof(float[4]);
    SCB_TRY(read_targets(&job));
    gltf_item skin = gltf_at(reader, GLTF_SKINS, gltf_index(item, "skin"));
    if (gltf_length(skin, "joints") > 0)
        SCB_TRY(read_influences(&job));
    if (job.input.influences)
        SCB_TRY(read_joints(&job, skin));
    SCB_TRY(gltf_blame(
        reader, item, scb_builder_add_deformer(reader->context->builder, &job.input, reader->err)));
    node->target_count = job.input.target_count;
    return SCB_OK;
}

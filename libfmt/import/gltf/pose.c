/* Morph targets at their default weights, and skins with their joints where the nodes lie. */
#include "import/gltf/gltf.h"

#include <math.h>
#include <stdio.h>

/* Joints that only undo their inverse bind matrices, to float32 rounding, move nothing. */
#define BIND_POSE_TOLERANCE 1e-6

static const gltf_json *morph_weights(gltf_reader *reader, uint32_t mesh, uint32_t node)
{
    gltf_item item = gltf_at(reader, GLTF_NODES, node);
    if (gltf_length(item, "weights") == 0)
        item = gltf_at(reader, GLTF_MESHES, mesh);
    return gltf_get(item, "weights");
}

static double weight_at(const gltf_json *weights, uint32_t target)
{
    bool has_weight =
        weights && target < weights->count && weights->items[target].type == GLTF_JSON_NUMBER;
    return has_weight ? weights->items[target].number : 0;
}

double gltf_default_weight(gltf_reader *reader, uint32_t mesh, uint32_t node, uint32_t target)
{
    return weight_at(morph_weights(reader, mesh, node), target);
}

static uint32_t skin_of(gltf_reader *reader, uint32_t node)
{
    return gltf_index(gltf_at(reader, GLTF_NODES, node), "skin");
}

bool gltf_is_posed(gltf_reader *reader, uint32_t mesh, uint32_t node)
{
    const gltf_json *weights = morph_weights(reader, mesh, node);
    if (skin_of(reader, node) != SCB_NONE)
        return true;
    for (uint32_t i = 0; weights && i < weights->count; i++)
        if (weight_at(weights, i) != 0)
            return true;
    return false;
}

static size_t row_of(const gltf_primitive *primitive, size_t vertex)
{
    return primitive->rows ? primitive->rows[vertex] : vertex;
}

scb_status gltf_add_target(gltf_reader *reader, const gltf_primitive *primitive, gltf_item target,
                           float weight, gltf_slot slot, float *values)
{
    const gltf_slot_info *info = &gltf_slots[slot];
    gltf_accessor deltas;
    if (!gltf_find_attribute(primitive, info->name) || !gltf_get(target, info->name))
        return SCB_OK;
    SCB_TRY(gltf_get_vectors(reader, target, info->name, info->min_components, info->components,
                             &deltas));
    if (deltas.count < primitive->attributes[0].accessor.count)
        return gltf_fail(reader, target, "a morph target's %s has too few elements", info->name);
    values += (size_t)primitive->first_vertex * info->components;
    for (size_t i = 0; i < primitive->vertex_count; i++) {
        float delta[4] = {0};
        gltf_read_element(&deltas, row_of(primitive, i), delta);
        for (size_t k = 0; k < deltas.rows; k++)
            values[i * info->components + k] += weight * delta[k];
    }
    return SCB_OK;
}

static scb_status morph(gltf_reader *reader, const gltf_primitive *primitive,
                        const gltf_json *weights, float *const slots[GLTF_SLOT_COUNT])
{
    uint32_t count = gltf_length(primitive->item, "targets");
    for (uint32_t i = 0; i < count; i++) {
        float weight = (float)weight_at(weights, i);
        gltf_item target = gltf_element(primitive->item, "targets", i);
        for (gltf_slot slot = GLTF_POSITION; weight != 0 && slot < GLTF_SLOT_COUNT; slot++)
            SCB_TRY(gltf_add_target(reader, primitive, target, weight, slot, slots[slot]));
    }
    return SCB_OK;
}

typedef struct skeleton {
    scb_affine *joints; /* From the mesh as stored to the mesh as posed. */
    uint32_t joint_count;
    bool moves;
} skeleton;

static bool is_near_identity(const scb_affine *m)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            if (!(fabs(m->rows[row][column] - (row == column)) <=
                  (column < 3 ? BIND_POSE_TOLERANCE : 0)))
                return false;
    return true;
}

scb_status gltf_get_inverse_binds(gltf_reader *reader, gltf_item skin, gltf_accessor *out)
{
    SCB_TRY(gltf_get_vectors(reader, skin, "inverseBindMatrices", 16, 16, out));
    if (out->data && out->count < gltf_length(skin, "joints"))
        return gltf_fail(reader, skin, "it has %u joints but %u inverse bind matrices",
                         gltf_length(skin, "joints"), out->count);
    return SCB_OK;
}

scb_affine gltf_read_inverse_bind(const gltf_accessor *matrices, uint32_t joint)
{
    scb_affine out = SCB_IDENTITY;
    if (!matrices->data)
        return out;
    float columns[16] = {0};
    gltf_read_element(matrices, joint, columns);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            out.rows[row][column] = columns[4 * column + row];
    return out;
}

/* glTF ignores a skinned node's own transform. The instance keeps it, so the joints undo it. */
static scb_status load_skeleton(gltf_reader *reader, uint32_t node, skeleton *out)
{
    gltf_item skin = gltf_at(reader, GLTF_SKINS, skin_of(reader, node));
    gltf_accessor inverse_binds;
    scb_affine to_node;
    if (!skin.json)
        return SCB_OK;
    SCB_TRY(gltf_get_inverse_binds(reader, skin, &inverse_binds));
    if (!scb_invert_affine(gltf_world_matrix(reader, node), &to_node)) {
        import_leave_out(reader->context, "zero-scale node's skin", 1);
        return SCB_OK;
    }
    out->joint_count = gltf_length(skin, "joints");
    out->joints = gltf_allocate(&reader->scratch, out->joint_count, sizeof(scb_affine));
    if (!out->joints)
        return scb_fail_memory(reader->err);
    for (uint32_t i = 0; i < out->joint_count; i++) {
        uint32_t joint = gltf_index_at(skin, "joints", i);
        scb_affine inverse_bind = gltf_read_inverse_bind(&inverse_binds, i);
        scb_affine in_node = scb_chain_affine(&to_node, gltf_world_matrix(reader, joint));
        out->joints[i] = scb_chain_affine(&in_node, &inverse_bind);
        out->moves = out->moves || !is_near_identity(&out->joints[i]);
    }
    return SCB_OK;
}

gltf_joint_sets gltf_find_joint_sets(const gltf_primitive *primitive)
{
    gltf_joint_sets out = {0};
    for (; out.count < GLTF_MAX_JOINT_SETS; out.count++) {
        char name[24];
        snprintf(name, sizeof name, "JOINTS_%d", out.count);
        out.joints[out.count] = gltf_find_attribute(primitive, name);
        snprintf(name, sizeof name, "WEIGHTS_%d", out.count);
        out.weights[out.count] = gltf_find_attribute(primitive, name);
        if (!out.joints[out.count] || !out.weights[out.count])
            break;
    }
    return out;
}

void gltf_read_influences(const gltf_joint_sets *sets, const gltf_primitive *primitive,
                          size_t vertex, scb_influence *out)
{
    for (int set = 0; set < sets->count; set++) {
        float joints[4] = {0};
        float weights[4] = {0};
        gltf_read_element(sets->joints[set], row_of(primitive, vertex), joints);
        gltf_read_element(sets->weights[set], row_of(primitive, vertex), weights);
        for (int i = 0; i < 4; i++) {
            bool is_index = joints[i] >= 0 && joints[i] < 0x1p32F;
            *out++ = (scb_influence){is_index ? (uint32_t)joints[i] : SCB_NONE, weights[i]};
        }
    }
}

/* False if a joint that has weight does not exist. */
static bool blend_joints(const skeleton *bones, const scb_influence *influences, int count,
                         scb_affine *out)
{
    double sum[12] = {0};
    double total = 0;
    for (const scb_influence *next = influences; next < influences + count; next++) {
        if (!(next->weight > 0))
            continue;
        if (next->joint >= bones->joint_count)
            return false;
        for (int k = 0; k < 12; k++)
            sum[k] += next->weight * bones->joints[next->joint].rows[k / 4][k % 4];
        total += next->weight;
    }
    *out = SCB_IDENTITY;
    for (int k = 0; total > 0 && k < 12; k++)
        out->rows[k / 4][k % 4] = sum[k] / total;
    return true;
}

static void turn_direction(const scb_affine *m, bool transposed, float *direction)
{
    double turned[3] = {0};
    for (int i = 0; i < 3; i++)
        for (int k = 0; k < 3; k++)
            turned[i] += (transposed ? m->rows[k][i] : m->rows[i][k]) * direction[k];
    double length = sqrt(turned[0] * turned[0] + turned[1] * turned[1] + turned[2] * turned[2]);
    for (int i = 0; length > 0 && i < 3; i++)
        direction[i] = (float)(turned[i] / length);
}

static void move_vertex(const scb_affine *m, float *const slots[GLTF_SLOT_COUNT], size_t vertex)
{
    float *position = slots[GLTF_POSITION] + 3 * vertex;
    double moved[3];
    scb_map_point(m, (double[]){position[0], position[1], position[2]}, moved);
    for (int i = 0; i < 3; i++)
        position[i] = (float)moved[i];
    scb_affine inverse;
    if (slots[GLTF_NORMAL] && scb_invert_affine(m, &inverse))
        turn_direction(&inverse, true, slots[GLTF_NORMAL] + 3 * vertex);
    if (slots[GLTF_TANGENT])
        turn_direction(m, false, slots[GLTF_TANGENT] + 4 * vertex);
}

typedef struct skin_job {
    const gltf_primitive *primitive;
    const skeleton *bones;
    float *const *slots;
    gltf_joint_sets sets;
} skin_job;

static scb_status skin_block(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    const skin_job *job = context;
    for (size_t i = first; i < end && job->sets.count > 0; i++) {
        scb_affine blended;
        scb_influence influences[4 * GLTF_MAX_JOINT_SETS];
        gltf_read_influences(&job->sets, job->primitive, i, influences);
        if (!blend_joints(job->bones, influences, 4 * job->sets.count, &blended))
            return scb_fail(err, SCB_ERR_INVALID, "a vertex uses a joint beyond its skin's %u",
                            job->bones->joint_count);
        move_vertex(&blended, job->slots, job->primitive->first_vertex + i);
    }
    return SCB_OK;
}

scb_status gltf_apply_pose(gltf_reader *reader, uint32_t mesh, uint32_t node,
                           float *const slots[GLTF_SLOT_COUNT])
{
    skeleton bones = {0};
    SCB_TRY(load_skeleton(reader, node, &bones));
    for (uint32_t i = 0; i < reader->meshes[mesh].primitive_count; i++) {
        const gltf_primitive *primitive = &reader->meshes[mesh].primitives[i];
        if (primitive->vertex_count == 0)
            continue;
        SCB_TRY(morph(reader, primitive, morph_weights(reader, mesh, node), slots));
        if (!bones.moves)
            continue;
        skin_job job = {primitive, &bones, slots, gltf_find_joint_sets(primitive)};
        SCB_TRY(gltf_blame(reader, primitive->item,
                           gltf_for_elements(reader, skin_block, &job, primitive->vertex_count)));
    }
    return SCB_OK;
}

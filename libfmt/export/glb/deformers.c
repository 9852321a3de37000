/* Skins and morph targets. */
#include "export/glb/rig.h"

enum { MAX_JOINTS = 1 << 16 };

float *glb_copy_shape(glb_writer *glb, uint32_t deformer, uint32_t shape, uint32_t array)
{
    const export_job *job = glb->job;
    const scb_deformer *record = &glb->rig->deformer_records[deformer];
    const scb_mesh *mesh = &job->meshes[record->mesh];
    const float(*rows)[3] = scb_get_table(job->scene, SCB_TABLE_SHAPES, NULL);
    size_t count = mesh->vertex_count, width = shape == 0 && array == 2 ? 4 : 3;
    rows += record->first_shape_row +
            ((size_t)shape * SCB_SHAPE_ARRAY_COUNT(record->flags) + array) * count;
    /* A skin's inverse bind matrices take care of the origins. */
    bool is_shifted = shape == 0 && array == 0 && record->node == SCB_NONE;
    float *copy = glb_allocate(glb, count, width * sizeof *copy);
    for (size_t i = 0; copy && i < count; i++) {
        for (size_t k = 0; k < 3; k++) {
            float value =
                rows[i][k] + (is_shifted ? (float)(record->origin[k] - mesh->origin[k]) : 0);
            copy[i * width + k] = shape == 0 || isfinite(value) ? value : 0;
        }
        if (width == 4)
            copy[i * width + 3] = job->tangents[4 * (mesh->first_tangent + i) + 3];
    }
    return copy;
}

/* Sets of four joints and four weights for each vertex, one whole set after another. */
typedef struct influence_sets {
    uint16_t *joints;
    float *weights;
    double *sums; /* For each joint; zero between vertices. */
} influence_sets;

/* glTF wants each joint once, and weights that add up to 1. */
static void pack_vertex(const scb_deformer *deformer, const scb_influence *given, size_t vertex,
                        size_t vertex_count, const influence_sets *out)
{
    double total = 0;
    for (size_t i = 0; i < deformer->influences_per_vertex; i++)
        if (glb_influence_counts(deformer, given[i])) {
            out->sums[given[i].joint] += given[i].weight;
            total += given[i].weight;
        }
    out->joints[4 * vertex] = (uint16_t)deformer->joint_count;
    out->weights[4 * vertex] = 1;
    for (size_t i = 0, used = 0; i < deformer->influences_per_vertex; i++) {
        if (!glb_influence_counts(deformer, given[i]))
            continue;
        float weight = (float)(out->sums[given[i].joint] / total);
        out->sums[given[i].joint] = 0;
        if (weight == 0)
            continue;
        size_t slot = 4 * (used / 4 * vertex_count + vertex) + used % 4;
        out->joints[slot] = (uint16_t)given[i].joint;
        out->weights[slot] = weight;
        used++;
    }
}

/* Adds an accessor of joints and one of weights for each set. */
static scb_status add_sets(glb_writer *glb, uint32_t id, size_t set_count)
{
    const scb_deformer *deformer = &glb->rig->deformer_records[id];
    const scb_influence *given = scb_get_table(glb->job->scene, SCB_TABLE_INFLUENCES, NULL);
    uint32_t count = glb->job->meshes[deformer->mesh].vertex_count;
    if (glb_joint_count(glb->rig, id) > MAX_JOINTS)
        return scb_fail(glb->job->err, SCB_ERR_LIMIT, "a skin is past glTF's limit of %d joints",
                        MAX_JOINTS);
    influence_sets sets = {glb_allocate(glb, set_count * count, sizeof(uint16_t[4])),
                           glb_allocate(glb, set_count * count, sizeof(float[4])),
                           glb_allocate(glb, deformer->joint_count, sizeof(double))};
    if (!sets.joints || !sets.weights || !sets.sums)
        return scb_fail_memory(glb->job->err);
    for (size_t i = 0; i < count; i++)
        pack_vertex(deformer,
                    given + deformer->first_influence + i * deformer->influences_per_vertex, i,
                    count, &sets);
    for (size_t set = 0; set < set_count; set++) {
        SCB_TRY(glb_add_accessor(glb, (glb_accessor){GLTF_UINT16, 4, count, 0},
                                 sets.joints + 4 * set * count, GLB_OF_VERTICES, NULL));
        SCB_TRY(glb_add_accessor(glb, (glb_accessor){GLTF_FLOAT, 4, count, 0},
                                 sets.weights + 4 * set * count, GLB_OF_VERTICES, NULL));
    }
    return SCB_OK;
}

scb_status glb_add_influences(glb_writer *glb, uint32_t deformer)
{
    size_t set_count = (glb->rig->deformer_records[deformer].influences_per_vertex + 3ULL) / 4;
    glb_key key = {GLB_KEY_INFLUENCES, {deformer}};
    uint32_t first;
    if (set_count > 0 && !glb_recall(glb, key, &first)) {
        first = glb->counts[GLB_ACCESSORS];
        SCB_TRY(add_sets(glb, deformer, set_count));
        SCB_TRY(glb_remember(glb, key, first));
    }
    for (size_t set = 0; set < set_count; set++)
        text_print(&glb->attributes, ",\"JOINTS_%zu\":%zu,\"WEIGHTS_%zu\":%zu", set,
                   first + 2 * set, set, first + 2 * set + 1);
    return SCB_OK;
}

static scb_status add_offsets(glb_writer *glb, uint32_t deformer, uint32_t shape, uint32_t array,
                              uint32_t *out)
{
    glb_key key = {GLB_KEY_SHAPE, {deformer, shape, array}};
    if (glb_recall(glb, key, out))
        return SCB_OK;
    uint32_t count = glb->job->meshes[glb->rig->deformer_records[deformer].mesh].vertex_count;
    SCB_TRY(glb_add_accessor(glb, (glb_accessor){GLTF_FLOAT, 3, count, 0},
                             glb_copy_shape(glb, deformer, shape, array),
                             GLB_OF_VERTICES | (array == 0 ? GLB_WITH_BOUNDS : 0), out));
    return glb_remember(glb, key, *out);
}

scb_status glb_put_targets(glb_writer *glb, uint32_t deformer, bool has_tangents,
                           export_text *primitive)
{
    static const char *const names[] = {"POSITION", "NORMAL", "TANGENT"};
    const scb_deformer *record = &glb->rig->deformer_records[deformer];
    uint32_t array_count = has_tangents ? 3 : record->flags & SCB_SHAPE_NORMALS ? 2 : 1;
    if (record->target_count == 0)
        return SCB_OK;
    json_open(primitive, "targets", "[");
    for (uint32_t target = 0; target < record->target_count; target++) {
        json_open(primitive, NULL, "{");
        for (uint32_t array = 0; array < array_count; array++) {
            uint32_t accessor;
            SCB_TRY(add_offsets(glb, deformer, target + 1, array, &accessor));
            json_put_integer(primitive, names[array], accessor);
        }
        text_put(primitive, "}");
    }
    text_put(primitive, "]");
    return SCB_OK;
}

void glb_put_weights(const glb_writer *glb, uint32_t deformer, export_text *mesh,
                     export_text *extras)
{
    const scb_scene *scene = glb->job->scene;
    const scb_deformer *record = &glb->rig->deformer_records[deformer];
    if (record->target_count == 0)
        return;
    const scb_morph_target *targets = scb_get_table(scene, SCB_TABLE_MORPH_TARGETS, NULL);
    targets += record->first_target;
    bool has_names = false;
    json_open(mesh, "weights", "[");
    for (uint32_t i = 0; i < record->target_count; i++) {
        json_put_real(mesh, NULL, targets[i].weight);
        has_names |= targets[i].name != 0;
    }
    text_put(mesh, "]");
    /* Extras that came from glTF have the names already. */
    if (!has_names || scb_get_extras(scene, SCB_TABLE_MESHES, record->mesh))
        return;
    json_open(extras, "targetNames", "[");
    for (uint32_t i = 0; i < record->target_count; i++)
        json_put_string(extras, NULL, scb_get_name(scene, targets[i].name));
    text_put(extras, "]");
}

static scb_status add_inverse_binds(glb_writer *glb, uint32_t deformer, uint32_t *out)
{
    glb_key key = {GLB_KEY_INVERSE_BINDS, {deformer}};
    if (glb_recall(glb, key, out))
        return SCB_OK;
    const glb_rig *rig = glb->rig;
    const double *origin = rig->deformer_records[deformer].origin;
    uint32_t count = glb_joint_count(rig, deformer);
    float(*matrices)[4][4] = glb_allocate(glb, count, sizeof *matrices);
    for (uint32_t i = 0; matrices && i < count; i++) {
        scb_joint joint = glb_joint(rig, deformer, i);
        const double *outer = glb_target_origin(glb->job, rig->records[joint.node].instance);
        for (int row = 0; row < 3; row++) {
            joint.inverse_bind[row][3] += scb_dot(joint.inverse_bind[row], origin) - outer[row];
            for (int column = 0; column < 4; column++)
                matrices[i][column][row] = export_finite(joint.inverse_bind[row][column]);
        }
        matrices[i][3][3] = 1;
    }
    SCB_TRY(glb_add_accessor(glb, (glb_accessor){GLTF_FLOAT, 16, count, 0}, matrices, 0, out));
    return glb_remember(glb, key, *out);
}

static scb_status add_skin(glb_writer *glb, glb_skin skin)
{
    const glb_rig *rig = glb->rig;
    uint32_t count = glb_joint_count(rig, skin.deformer), inverse_binds;
    SCB_TRY(add_inverse_binds(glb, skin.deformer, &inverse_binds));
    export_text *json = glb_begin(glb, GLB_SKINS);
    json_put_integer(json, "inverseBindMatrices", inverse_binds);
    json_open(json, "joints", "[");
    for (uint32_t i = 0; i < count; i++)
        rig->nodes[glb_joint(rig, skin.deformer, i).node].uses = 0;
    for (uint32_t i = 0; i < count; i++) {
        glb_rig_node *node = &rig->nodes[glb_joint(rig, skin.deformer, i).node];
        if (node->copies.count == 0)
            return scb_fail(glb->job->err, SCB_ERR_UNSUPPORTED,
                            "a skin has joints outside the scenes that are written; export all "
                            "scenes, or one pose with --time");
        glb_rig_copy copy = node->copies.items[skin.copy < node->copies.count ? skin.copy : 0];
        json_put_integer(json, NULL,
                         node->uses ? copy.first_double + node->uses - 1 : copy.contents);
        node->uses++;
    }
    text_put(json, "]");
    return glb_end(glb, GLB_SKINS, NULL);
}

scb_status glb_add_skins(glb_writer *glb)
{
    for (size_t i = 0; glb->rig && i < glb->rig->skins.count; i++)
        SCB_TRY(add_skin(glb, glb->rig->skins.items[i]));
    return SCB_OK;
}

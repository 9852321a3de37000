/* Linear blend skinning, and dual quaternion skinning (Kavan et al., 2008). */
#include "base/trs.h"
#include "import/fbx/deform.h"

/* A cluster holds one joint's weights. */
typedef struct cluster {
    const uint32_t *vertices;
    const double *weights;
    size_t count;
} cluster;

static bool read_matrix(const fbx_document *d, const fbx_object *owner, const char *name,
                        scb_affine *out)
{
    fbx_array columns = fbx_child_array(d, owner->record, name);
    for (size_t i = 0; i < 12 && columns.count >= 16; i++)
        out->rows[i % 3][i / 3] = ((const double *)columns.items)[i / 3 * 4 + i % 3];
    return columns.count >= 16;
}

/* Without a bind matrix, the saved pose is the bound one. */
static fbx_joint read_joint(const fbx_reader *r, const fbx_node *owner, const fbx_object *object,
                            uint32_t bone)
{
    fbx_joint joint = {bone, SCB_IDENTITY};
    if (!read_matrix(&r->graph.document, object, "Transform", &joint.inverse_bind)) {
        scb_affine bound = r->nodes.items[bone].pose.world;
        read_matrix(&r->graph.document, object, "TransformLink", &bound);
        if (scb_invert_affine(&bound, &bound))
            joint.inverse_bind = scb_chain_affine(&bound, &owner->pose.world);
    }
    joint.inverse_bind = scb_chain_affine(&joint.inverse_bind, &owner->geometric);
    return joint;
}

/* Maya moves such a mesh by its joints, and once more by its own model. */
static bool moves_after_binding(const fbx_reader *r, const fbx_node *owner,
                                const fbx_object *object)
{
    for (const fbx_node *at = owner; at->parent != SCB_NONE; at = &r->nodes.items[at->parent])
        if (at->is_moved)
            return true;
    scb_affine to_bone, to_world;
    if (!read_matrix(&r->graph.document, object, "Transform", &to_bone) ||
        !read_matrix(&r->graph.document, object, "TransformLink", &to_world))
        return false;
    scb_affine bound = scb_chain_affine(&to_world, &to_bone);
    for (int i = 0; i < 12; i++) {
        double then = bound.rows[i / 4][i % 4], now = owner->pose.world.rows[i / 4][i % 4];
        if (fabs(now - then) > 1e-3 * fmax(fabs(then), 1))
            return true;
    }
    return false;
}

static cluster read_weights(const fbx_document *d, const fbx_object *object, const char *name)
{
    fbx_array vertices = fbx_child_array(d, object->record, "Indexes");
    fbx_array weights = fbx_child_array(d, object->record, name);
    return (cluster){vertices.items, weights.items,
                     vertices.count < weights.count ? vertices.count : weights.count};
}

static inline bool has_effect(const cluster *c, size_t i, uint32_t vertex_count)
{
    return c->vertices[i] < vertex_count && c->weights[i] > 0 && isfinite(c->weights[i]);
}

static scb_status sort_by_vertex(fbx_mesh *mesh, const cluster *clusters, fbx_skin *skin)
{
    const uint32_t count = mesh->source_vertex_count;
    size_t *starts = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, starts, (size_t)count + 2));
    skin->starts = memset(starts, 0, ((size_t)count + 2) * sizeof *starts);
    for (const cluster *c = clusters; c < clusters + skin->joint_count; c++)
        for (size_t i = 0; i < c->count; i++)
            if (has_effect(c, i, count))
                starts[c->vertices[i] + 2]++;
    for (uint32_t vertex = 0; vertex < count; vertex++)
        starts[vertex + 2] += starts[vertex + 1];
    SCB_TRY(WORKSPACE_NEW(&mesh->space, skin->influences, starts[count + 1]));
    for (const cluster *c = clusters; c < clusters + skin->joint_count; c++)
        for (size_t i = 0; i < c->count; i++)
            if (has_effect(c, i, count))
                skin->influences[starts[c->vertices[i] + 1]++] =
                    (fbx_influence){(uint32_t)(c - clusters), c->weights[i]};
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        double sum = 0;
        for (size_t i = starts[vertex]; i < starts[vertex + 1]; i++)
            sum += skin->influences[i].weight;
        for (size_t i = starts[vertex]; i < starts[vertex + 1]; i++)
            skin->influences[i].weight /= sum;
    }
    return SCB_OK;
}

static scb_status read_dual_shares(fbx_reader *r, fbx_mesh *mesh, const fbx_object *deformer,
                                   fbx_skin *skin)
{
    const fbx_document *d = &r->graph.document;
    text_span method = fbx_child_value(d, deformer->record, "SkinningType").text;
    bool is_blend = fbx_is(method, "Blend");
    if (!is_blend && !fbx_is(method, "DualQuaternion"))
        return SCB_OK;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, skin->dual_shares, mesh->source_vertex_count));
    for (uint32_t vertex = 0; vertex < mesh->source_vertex_count; vertex++)
        skin->dual_shares[vertex] = !is_blend;
    cluster shares = is_blend ? read_weights(d, deformer, "BlendWeights") : (cluster){0};
    for (size_t i = 0; i < shares.count; i++)
        if (has_effect(&shares, i, mesh->source_vertex_count))
            skin->dual_shares[shares.vertices[i]] = fmin(shares.weights[i], 1);
    return fbx_charge(r, shares.count);
}

scb_status fbx_read_skin(fbx_reader *r, fbx_mesh *mesh, fbx_skin *out)
{
    *out = (fbx_skin){0};
    const fbx_link *first = fbx_seek(mesh->object->first_in, FBX_SKIN);
    if (!first)
        return SCB_OK;
    mesh->losses[FBX_LOST_DEFORMER] += fbx_seek(first->next_in, FBX_SKIN) != NULL;
    size_t count = 0;
    FBX_EACH_LINK (link, first->source, FBX_CLUSTER)
        count++;
    cluster *clusters = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, clusters, count));
    SCB_TRY(WORKSPACE_NEW(&mesh->space, out->joints, count));
    FBX_EACH_LINK (link, first->source, FBX_CLUSTER) {
        const fbx_object *bone = fbx_source(link->source, FBX_MODEL);
        cluster weights = read_weights(&r->graph.document, link->source, "Weights");
        SCB_TRY(fbx_charge(r, 1 + weights.count));
        if (weights.count == 0)
            continue;
        if (!bone || bone->row == SCB_NONE) {
            mesh->losses[FBX_LOST_DEFORMER]++;
            continue;
        }
        const fbx_node *owner = &r->nodes.items[mesh->first_node];
        mesh->losses[FBX_LOST_DOUBLE_TRANSFORM] |=
            r->is_by_maya && moves_after_binding(r, owner, link->source);
        clusters[out->joint_count] = weights;
        out->joints[out->joint_count++] = read_joint(r, owner, link->source, bone->row);
    }
    SCB_TRY(sort_by_vertex(mesh, clusters, out));
    return read_dual_shares(r, mesh, first->source, out);
}

/* From the mesh's space at rest to the world. */
typedef struct joint_pose {
    scb_affine map;
    double real[4], dual[4], scale[3];
} joint_pose;

static void make_dual_quaternion(joint_pose *joint)
{
    scb_trs parts, shear;
    scb_trs_split(&joint->map, &parts, &shear);
    const double *q = parts.rotation, *t = parts.translation;
    scb_cross(t, q, joint->dual);
    for (int i = 0; i < 3; i++)
        joint->dual[i] = (joint->dual[i] + q[3] * t[i]) / 2;
    joint->dual[3] = -scb_dot(t, q) / 2;
    memcpy(joint->real, q, sizeof joint->real);
    memcpy(joint->scale, parts.scale, sizeof joint->scale);
}

static scb_affine blend_dual_quaternions(const joint_pose *joints, const fbx_influence *first,
                                         const fbx_influence *end)
{
    double real[4] = {0}, dual[4] = {0}, scale[3] = {0}, shift[3];
    const double *pivot = joints[first->joint].real;
    for (const fbx_influence *at = first; at < end; at++) {
        const joint_pose *joint = &joints[at->joint];
        double weight =
            copysign(at->weight, scb_dot(pivot, joint->real) + pivot[3] * joint->real[3]);
        for (int i = 0; i < 4; i++) {
            real[i] += weight * joint->real[i];
            dual[i] += weight * joint->dual[i];
        }
        for (int i = 0; i < 3; i++)
            scale[i] += at->weight * joint->scale[i];
    }
    scb_cross(real, dual, shift);
    for (int i = 0; i < 3; i++)
        shift[i] = 2 * (shift[i] + real[3] * dual[i] - dual[3] * real[i]) /
                   (scb_dot(real, real) + real[3] * real[3]);
    return scb_affine_from_trs(shift, real, scale);
}

static inline void add_scaled(scb_affine *sum, const scb_affine *term, double weight)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            sum->rows[row][column] += weight * term->rows[row][column];
}

static void move_vertex(const scb_mesh_input *mesh, uint32_t vertex, const scb_affine *map)
{
    double *position = fbx_row(mesh->positions, vertex), moved[3];
    scb_map_point(map, position, position);
    double side = scb_determinant(map) < 0 ? -1 : 1;
    if (mesh->normals.data) {
        float *normal = fbx_row(mesh->normals, vertex);
        for (int i = 0; i < 3; i++) {
            double cofactors[3];
            scb_cross(map->rows[(i + 1) % 3], map->rows[(i + 2) % 3], cofactors);
            moved[i] = side * scb_dot(cofactors, SCB_WIDEN_POINT(normal));
        }
        fbx_store_direction(moved, normal);
    }
    if (mesh->tangents.data) {
        float *tangent = fbx_row(mesh->tangents, vertex);
        for (int i = 0; i < 3; i++)
            moved[i] = scb_dot(map->rows[i], SCB_WIDEN_POINT(tangent));
        fbx_store_direction(moved, tangent);
        tangent[3] *= (float)side;
    }
}

typedef struct skin_job {
    const fbx_mesh *mesh;
    const fbx_skin *skin;
    joint_pose *joints;
    scb_affine from_world;
} skin_job;

static scb_status skin_vertices(void *shared, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const skin_job *job = shared;
    const fbx_skin *skin = job->skin;
    for (uint32_t vertex = (uint32_t)first; vertex < end; vertex++) {
        uint32_t source = fbx_source_vertex(job->mesh, vertex);
        const fbx_influence *from = skin->influences + skin->starts[source];
        const fbx_influence *to = skin->influences + skin->starts[source + 1];
        if (from == to)
            continue;
        double share = skin->dual_shares ? skin->dual_shares[source] : 0;
        scb_affine map = {0};
        for (const fbx_influence *at = from; at < to; at++)
            add_scaled(&map, &job->joints[at->joint].map, (1 - share) * at->weight);
        if (share > 0) {
            scb_affine dual = blend_dual_quaternions(job->joints, from, to);
            add_scaled(&map, &dual, share);
        }
        map = scb_chain_affine(&job->from_world, &map);
        move_vertex(&job->mesh->input, vertex, &map);
    }
    return SCB_OK;
}

/* The result is in the space of the mesh's first node, so that other nodes place copies of it. */
scb_status fbx_apply_skin(fbx_reader *r, fbx_mesh *mesh, const fbx_skin *skin)
{
    if (skin->joint_count == 0)
        return SCB_OK;
    const fbx_node *owner = &r->nodes.items[mesh->first_node];
    scb_affine to_world = scb_chain_affine(&owner->pose.world, &owner->geometric);
    skin_job job = {.mesh = mesh, .skin = skin};
    if (!scb_invert_affine(&to_world, &job.from_world)) {
        mesh->losses[FBX_LOST_DEFORMER]++;
        return SCB_OK;
    }
    SCB_TRY(WORKSPACE_NEW(&mesh->space, job.joints, skin->joint_count));
    for (uint32_t i = 0; i < skin->joint_count; i++) {
        job.joints[i].map = scb_chain_affine(&r->nodes.items[skin->joints[i].node].pose.world,
                                             &skin->joints[i].inverse_bind);
        if (skin->dual_shares)
            make_dual_quaternion(&job.joints[i]);
    }
    uint64_t work = 0;
    for (uint32_t vertex = 0; vertex < mesh->input.vertex_count; vertex++) {
        const size_t *start = &skin->starts[fbx_source_vertex(mesh, vertex)];
        work += start[1] - start[0];
    }
    SCB_TRY(fbx_charge(r, work));
    return workspace_for(&mesh->space, skin_vertices, &job, mesh->input.vertex_count, 4096);
}

/* A skin and its clusters. */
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
static scb_affine read_inverse_bind(const fbx_reader *r, const fbx_node *owner,
                                    const fbx_object *object, uint32_t bone)
{
    scb_affine to_bone = SCB_IDENTITY;
    if (!read_matrix(&r->graph.document, object, "Transform", &to_bone)) {
        scb_affine bound = r->nodes.items[bone].pose.world;
        read_matrix(&r->graph.document, object, "TransformLink", &bound);
        if (scb_invert_affine(&bound, &bound))
            to_bone = scb_chain_affine(&bound, &owner->pose.world);
    }
    return scb_chain_affine(&to_bone, &owner->geometric);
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

static scb_status sort_by_vertex(fbx_mesh *mesh, const cluster *clusters)
{
    mesh_skin *skin = &mesh->body.skin;
    const uint32_t count = mesh->body.source_vertex_count;
    size_t *starts = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, starts, (size_t)count + 2));
    skin->starts = memset(starts, 0, ((size_t)count + 2) * sizeof *starts);
    for (const cluster *c = clusters; c < clusters + skin->joint_count; c++)
        for (size_t i = 0; i < c->count; i++)
            if (has_effect(c, i, count))
                starts[c->vertices[i] + 2]++;
    for (uint32_t vertex = 0; vertex < count; vertex++)
        starts[vertex + 2] += starts[vertex + 1];
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, skin->influences, starts[count + 1]));
    for (const cluster *c = clusters; c < clusters + skin->joint_count; c++)
        for (size_t i = 0; i < c->count; i++)
            if (has_effect(c, i, count))
                skin->influences[starts[c->vertices[i] + 1]++] =
                    (skin_influence){(uint32_t)(c - clusters), c->weights[i]};
    deform_normalise_weights(&mesh->body);
    return SCB_OK;
}

static scb_status read_dual_shares(fbx_reader *r, fbx_mesh *mesh, const fbx_object *deformer)
{
    mesh_skin *skin = &mesh->body.skin;
    const fbx_document *d = &r->graph.document;
    text_span method = fbx_child_value(d, deformer->record, "SkinningType").text;
    bool is_blend = fbx_is(method, "Blend");
    if (!is_blend && !fbx_is(method, "DualQuaternion"))
        return SCB_OK;
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, skin->dual_shares, mesh->body.source_vertex_count));
    for (uint32_t vertex = 0; vertex < mesh->body.source_vertex_count; vertex++)
        skin->dual_shares[vertex] = !is_blend;
    cluster shares = is_blend ? read_weights(d, deformer, "BlendWeights") : (cluster){0};
    for (size_t i = 0; i < shares.count; i++)
        if (has_effect(&shares, i, mesh->body.source_vertex_count))
            skin->dual_shares[shares.vertices[i]] = fmin(shares.weights[i], 1);
    return fbx_charge(r, shares.count);
}

scb_status fbx_read_skin(fbx_reader *r, fbx_mesh *mesh)
{
    mesh_skin *skin = &mesh->body.skin;
    const fbx_link *first = fbx_seek(mesh->object->first_in, FBX_SKIN);
    if (!first)
        return SCB_OK;
    mesh->losses[FBX_LOST_DEFORMER] += fbx_seek(first->next_in, FBX_SKIN) != NULL;
    size_t count = 0;
    FBX_EACH_LINK (link, first->source, FBX_CLUSTER)
        count++;
    cluster *clusters = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, clusters, count));
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, mesh->joints, count));
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, skin->inverse_binds, count));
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
        clusters[skin->joint_count] = weights;
        mesh->joints[skin->joint_count] = bone->row;
        skin->inverse_binds[skin->joint_count++] =
            read_inverse_bind(r, owner, link->source, bone->row);
    }
    SCB_TRY(sort_by_vertex(mesh, clusters));
    return read_dual_shares(r, mesh, first->source);
}

/* The result is in the space of the mesh's first node, so that other nodes place copies of it. */
scb_status fbx_apply_skin(fbx_reader *r, fbx_mesh *mesh)
{
    const mesh_skin *skin = &mesh->body.skin;
    if (skin->joint_count == 0)
        return SCB_OK;
    const fbx_node *owner = &r->nodes.items[mesh->first_node];
    scb_affine to_world = scb_chain_affine(&owner->pose.world, &owner->geometric), from_world;
    if (!scb_invert_affine(&to_world, &from_world)) {
        mesh->losses[FBX_LOST_DEFORMER]++;
        return SCB_OK;
    }
    scb_affine *maps = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, maps, skin->joint_count));
    for (uint32_t i = 0; i < skin->joint_count; i++)
        maps[i] =
            scb_chain_affine(&r->nodes.items[mesh->joints[i]].pose.world, &skin->inverse_binds[i]);
    SCB_TRY(fbx_charge(r, deform_most_influences(&mesh->body) * mesh->body.input.vertex_count));
    return deform_apply_skin(&mesh->body, maps, &from_world);
}

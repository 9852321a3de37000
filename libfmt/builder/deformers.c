/* Skins and morph targets. */
#include "builder/state.h"

typedef struct deformer_copy {
    scb_builder *builder;
    const scb_deformer_input *input;
    const scb_mesh *mesh;
    scb_deformer record;
    scb_error *err;
} deformer_copy;

#define DEFORMER_FAIL(c, format, ...)                                                              \
    scb_fail((c)->err, SCB_ERR_ARGUMENT, "mesh \"%s\": " format,                                   \
             scb_stored_name((c)->builder, (c)->mesh->name), __VA_ARGS__)

static size_t source_of(const deformer_copy *c, size_t vertex)
{
    return c->input->vertex_sources ? c->input->vertex_sources[vertex] : vertex;
}

static scb_status check_input(const deformer_copy *c)
{
    const scb_deformer_input *input = c->input;
    SCB_TRY(SCB_CHECK_SPARE(input, "scb_deformer_input", c->err));
    if (scb_find_deformer(c->builder, input->mesh) != SCB_NONE)
        return DEFORMER_FAIL(c, "%s", "it already has a deformer");
    if (SCB_MESH_IS_ROUND(*c->mesh))
        return DEFORMER_FAIL(c, "%s", "spheres and segments cannot have a skin or morph targets");
    if (input->position_type > SCB_FLOAT64)
        return DEFORMER_FAIL(c, "unknown position type %u", input->position_type);
    if (input->target_count && !input->targets)
        return DEFORMER_FAIL(c, "%u morph targets are missing", input->target_count);
    if (input->joint_count && !(input->joints && input->influences && input->influences_per_vertex))
        return DEFORMER_FAIL(c, "%s", "a skin needs joints and influences");
    if (!input->joint_count && (input->joints || input->inverse_binds || input->influences ||
                                input->influences_per_vertex || input->instance))
        return DEFORMER_FAIL(c, "%s", "it has parts of a skin, but joint_count is 0");
    return SCB_OK;
}

static scb_status copy_joints(deformer_copy *c)
{
    const scb_deformer_input *input = c->input;
    SCB_TRY(scb_need_rig_node(c->builder, input->instance, &c->record.node, c->err));
    for (size_t i = 0; i < input->joint_count; i++) {
        scb_affine inverse_bind = SCB_IDENTITY;
        if (input->inverse_binds)
            memcpy(&inverse_bind, input->inverse_binds + 12 * i, sizeof inverse_bind);
        if (!scb_affine_fits(&inverse_bind))
            return DEFORMER_FAIL(c, "inverse bind matrix %u is not finite", (uint32_t)i);
        scb_joint joint = {0};
        memcpy(joint.inverse_bind, &inverse_bind, sizeof inverse_bind);
        SCB_TRY(scb_need_rig_node(c->builder, input->joints[i], &joint.node, c->err));
        SCB_TRY(scb_store_row(c->builder, SCB_TABLE_JOINTS, &joint, c->err));
    }
    return SCB_OK;
}

static scb_status copy_influences(const deformer_copy *c)
{
    size_t width = c->input->influences_per_vertex;
    scb_influence *out;
    SCB_TRY(scb_grow_table(c->builder, SCB_TABLE_INFLUENCES,
                           (uint64_t)c->mesh->vertex_count * width, &out, c->err));
    for (uint32_t vertex = 0; vertex < c->mesh->vertex_count; vertex++)
        for (size_t i = 0; i < width; i++) {
            scb_influence influence = c->input->influences[source_of(c, vertex) * width + i];
            if (influence.weight > 0 && influence.joint >= c->input->joint_count)
                return DEFORMER_FAIL(c, "vertex %u uses joint %u, but there are only %u", vertex,
                                     influence.joint, c->input->joint_count);
            *out++ = influence.weight > 0 ? influence : (scb_influence){0};
        }
    return SCB_OK;
}

/* `own` is the mesh's array, which stands in if none is given. Without either, the rows are zero.
 */
static scb_status copy_vectors(const deformer_copy *c, scb_array given, scb_array own)
{
    float(*out)[3];
    SCB_TRY(scb_grow_table(c->builder, SCB_TABLE_SHAPES, c->mesh->vertex_count, &out, c->err));
    scb_array from = given.data ? given : own;
    size_t stride_bytes = from.stride_bytes ? from.stride_bytes : sizeof *out;
    for (size_t i = 0; i < c->mesh->vertex_count; i++) {
        size_t row = given.data ? source_of(c, i) : i;
        if (from.data)
            memcpy(out[i], (const char *)from.data + row * stride_bytes, sizeof *out);
        else
            memset(out[i], 0, sizeof *out);
    }
    return SCB_OK;
}

/* Float64 positions share the mesh's origin, unless they lie nearer to zero. */
static scb_status copy_wide_positions(deformer_copy *c)
{
    float(*out)[3];
    SCB_TRY(scb_grow_table(c->builder, SCB_TABLE_SHAPES, c->mesh->vertex_count, &out, c->err));
    scb_array from = c->input->positions;
    size_t stride_bytes = from.stride_bytes ? from.stride_bytes : sizeof(double[3]);
    for (size_t i = 0; i < c->mesh->vertex_count; i++) {
        double point[3];
        memcpy(point, (const char *)from.data + source_of(c, i) * stride_bytes, sizeof point);
        for (int k = 0; k < 3; k++) {
            if (i == 0 && fabs(point[k] - c->mesh->origin[k]) < fabs(point[k]))
                c->record.origin[k] = c->mesh->origin[k];
            out[i][k] = (float)(point[k] - c->record.origin[k]);
        }
    }
    return SCB_OK;
}

static scb_status copy_bind_pose(deformer_copy *c)
{
    const scb_deformer_input *input = c->input;
    const scb_tables *tables = &c->builder->tables;
    const scb_mesh *mesh = c->mesh;
    if (!input->positions.data)
        memcpy(c->record.origin, mesh->origin, sizeof mesh->origin);
    if (input->positions.data && input->position_type == SCB_FLOAT64)
        SCB_TRY(copy_wide_positions(c));
    else
        SCB_TRY(copy_vectors(c, input->positions,
                             (scb_array){tables->positions.items + mesh->first_vertex, 0}));
    if (c->record.flags & SCB_SHAPE_NORMALS)
        SCB_TRY(copy_vectors(c, input->normals,
                             (scb_array){tables->normals.items + mesh->first_normal, 0}));
    if (c->record.flags & SCB_SHAPE_TANGENTS)
        SCB_TRY(copy_vectors(
            c, input->tangents,
            (scb_array){tables->tangents.items + mesh->first_tangent, sizeof(float[4])}));
    return SCB_OK;
}

static scb_status copy_target(const deformer_copy *c, const scb_morph_target_input *input)
{
    SCB_TRY(SCB_CHECK_SPARE(input, "scb_morph_target_input", c->err));
    scb_morph_target target = {.weight = (float)input->weight};
    if (!isfinite(target.weight))
        return DEFORMER_FAIL(c, "the weight of morph target \"%s\" is not finite",
                             scb_name_or_empty(input->name));
    SCB_TRY(scb_add_name(c->builder, input->name, &target.name, c->err));
    SCB_TRY(scb_store_row(c->builder, SCB_TABLE_MORPH_TARGETS, &target, c->err));
    SCB_TRY(copy_vectors(c, input->positions, (scb_array){0}));
    if (c->record.flags & SCB_SHAPE_NORMALS)
        SCB_TRY(copy_vectors(c, input->normals, (scb_array){0}));
    if (c->record.flags & SCB_SHAPE_TANGENTS)
        SCB_TRY(copy_vectors(c, input->tangents, (scb_array){0}));
    return SCB_OK;
}

static scb_status add_deformer(scb_builder *builder, const scb_deformer_input *input,
                               scb_error *err)
{
    if (!input || input->mesh >= SCB_COUNT_OF(builder, MESHES))
        return scb_fail(err, SCB_ERR_ARGUMENT, "a deformer needs a mesh that was added");
    scb_mesh *mesh = &builder->tables.meshes.items[input->mesh];
    deformer_copy c = {builder, input, mesh, {.mesh = input->mesh, .node = SCB_NONE}, err};
    SCB_TRY(scb_index_rig(builder, err));
    SCB_TRY(check_input(&c));
    c.record.flags = (mesh->first_normal != SCB_NONE ? SCB_SHAPE_NORMALS : 0) |
                     (mesh->first_tangent != SCB_NONE ? SCB_SHAPE_TANGENTS : 0);
    c.record.first_joint = SCB_COUNT_OF(builder, JOINTS);
    c.record.joint_count = input->joint_count;
    c.record.first_target = SCB_COUNT_OF(builder, MORPH_TARGETS);
    c.record.target_count = input->target_count;
    c.record.first_influence = SCB_COUNT_OF(builder, INFLUENCES);
    c.record.influences_per_vertex = input->influences_per_vertex;
    c.record.first_shape_row = SCB_COUNT_OF(builder, SHAPES);
    if (input->joint_count) {
        SCB_TRY(copy_joints(&c));
        SCB_TRY(copy_influences(&c));
    }
    SCB_TRY(copy_bind_pose(&c));
    for (uint32_t i = 0; i < input->target_count; i++)
        SCB_TRY(copy_target(&c, &input->targets[i]));
    SCB_TRY(scb_store_row(builder, SCB_TABLE_DEFORMERS, &c.record, err));
    return scb_builder_set_deformable(builder, input->mesh, err);
}

scb_status scb_builder_add_deformer(scb_builder *builder, const scb_deformer_input *deformer,
                                    scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    return scb_end_call(builder, &before, add_deformer(builder, deformer, err), SCB_TABLE_DEFORMERS,
                        NULL);
}

/* UsdSkel's skins and blend shapes. */
#include "import/usd/usd.h"

static bool has_moving_shapes(const usd_reader *reader, const usd_prim *prim)
{
    return usd_find(reader, prim, "shapeTimes", USD_DOUBLES).count > 0;
}

/* A file may give a shape for one point, or many joints to one point, but every vertex gets rows
 * for them. */
static scb_status charge(usd_reader *reader, const usd_prim *prim, uint64_t count, uint64_t each)
{
    uint64_t work;
    if (__builtin_mul_overflow(count, each, &work) || work > reader->deformer_work_left)
        return import_fail_as(reader->context, SCB_ERR_LIMIT, reader->file,
                              "%s: skins and blend shapes expand past the limit of %d items plus "
                              "%d for each byte of the stage's data",
                              prim->name, USD_FREE_WORK, USD_WORK_PER_BYTE);
    reader->deformer_work_left -= work;
    return SCB_OK;
}

/* The transcript's arrays are read-only, and mostly float32. */
static scb_status make_writable(deformable_mesh *mesh)
{
    scb_mesh_input *input = &mesh->input;
    double(*points)[3] = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, points, input->vertex_count));
    for (uint32_t i = 0; i < input->vertex_count; i++)
        mesh_read_vector(input->positions, input->position_type, i, points[i]);
    input->positions = (scb_array){points, sizeof *points};
    input->position_type = SCB_FLOAT64;
    if (!input->normals.data)
        return SCB_OK;
    return workspace_gather(&mesh->space, &input->normals, 3 * sizeof(float), NULL,
                            input->vertex_count, 0);
}

static double weight_of(const usd_reader *reader, const usd_prim *prim, size_t shape)
{
    usd_property weights = usd_find(reader, prim, "shapeWeights", USD_DOUBLES);
    double weight = shape < weights.count ? ((const double *)weights.data)[shape] : 0;
    return isfinite((float)weight) ? weight : 0;
}

/* Without indices, a shape has an offset for each point. */
static void add_shape(const usd_reader *reader, const usd_prim *shape, double weight,
                      const deformable_mesh *mesh, double (*sums)[3])
{
    if (!shape)
        return;
    usd_property offsets = usd_find(reader, shape, "offsets", USD_FLOATS);
    usd_property points = usd_find(reader, shape, "pointIndices", USD_INTEGERS);
    size_t count = points.count > 0 ? points.count : mesh->source_vertex_count;
    bool is_sound = offsets.width == 3 && offsets.count == count;
    for (size_t i = 0; is_sound && i < count; i++) {
        size_t point = points.count > 0 ? ((const uint32_t *)points.data)[i] : i;
        is_sound = point < mesh->source_vertex_count;
        for (size_t k = 0; is_sound && k < 3; k++)
            sums[point][k] += weight * ((const float *)offsets.data)[3 * i + k];
    }
    import_leave_out(reader->context, "damaged blend shape", !is_sound);
}

static scb_status apply_shapes(const usd_reader *reader, const usd_prim *prim,
                               deformable_mesh *mesh)
{
    usd_property shapes = usd_find(reader, prim, "shapes", USD_LINKS);
    double(*offsets)[3] = NULL;
    for (size_t i = 0; i < shapes.count; i++) {
        double weight = weight_of(reader, prim, i);
        if (weight == 0)
            continue;
        if (!offsets)
            SCB_TRY(deform_new_offsets(mesh, &offsets));
        add_shape(reader, usd_target(reader, &shapes, i), weight, mesh, offsets);
    }
    return offsets ? deform_apply_offsets(mesh, offsets) : SCB_OK;
}

static scb_status read_matrices(const usd_reader *reader, const usd_prim *prim, const char *name,
                                deformable_mesh *mesh, scb_affine **out)
{
    usd_property matrices = usd_find(reader, prim, name, USD_DOUBLES);
    SCB_TRY(WORKSPACE_NEW(&mesh->space, *out, mesh->skin.joint_count));
    for (size_t i = 0; i < mesh->skin.joint_count; i++)
        (*out)[i] = usd_matrix(&matrices, i);
    return SCB_OK;
}

static scb_status read_influences(const usd_reader *reader, const usd_prim *prim,
                                  deformable_mesh *mesh)
{
    usd_property joints = usd_find(reader, prim, "jointIndices", USD_INTEGERS);
    usd_property weights = usd_find(reader, prim, "jointWeights", USD_FLOATS);
    const size_t count = mesh->source_vertex_count, width = joints.width;
    mesh_skin *skin = &mesh->skin;
    bool fits = joints.count == count && weights.count == count && weights.width == width,
         is_sound = fits;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, skin->starts, count + 1));
    SCB_TRY(WORKSPACE_NEW(&mesh->space, skin->influences, fits ? count * width : 0));
    size_t used = skin->starts[0] = 0;
    for (size_t point = 0; point < count; skin->starts[++point] = used)
        for (size_t i = point * width; fits && i < (point + 1) * width; i++) {
            skin_influence given = {((const uint32_t *)joints.data)[i],
                                    ((const float *)weights.data)[i]};
            bool counts =
                given.weight > 0 && isfinite(given.weight) && given.joint < skin->joint_count;
            is_sound &= counts || given.weight == 0;
            if (counts)
                skin->influences[used++] = given;
        }
    import_leave_out(reader->context, "damaged skin", !is_sound);
    deform_normalise_weights(mesh);
    if (!usd_says(reader, prim, "skinningMethod", "dualQuaternion"))
        return SCB_OK;
    SCB_TRY(WORKSPACE_NEW(&mesh->space, skin->dual_shares, count));
    for (size_t point = 0; point < count; point++)
        skin->dual_shares[point] = 1;
    return SCB_OK;
}

/* False if the mesh's transform flattens it. */
static bool find_from_world(const usd_reader *reader, const usd_prim *prim, scb_affine *out)
{
    usd_property matrix = usd_find(reader, prim, "toWorld", USD_DOUBLES);
    scb_affine to_world = usd_matrix(&matrix, 0);
    return scb_invert_affine(&to_world, out);
}

/* Shapes that the clip does not move become part of the bind pose. */
static scb_status pose(usd_reader *reader, const usd_prim *prim, deformable_mesh *mesh)
{
    SCB_TRY(make_writable(mesh));
    bool shapes_move = has_moving_shapes(reader, prim);
    if (shapes_move)
        SCB_TRY(deform_keep_bind_pose(mesh));
    SCB_TRY(apply_shapes(reader, prim, mesh));
    size_t joint_count = usd_find(reader, prim, "joints", USD_LINKS).count;
    scb_affine from_world, *maps = NULL;
    if (joint_count == 0 || !find_from_world(reader, prim, &from_world)) {
        import_leave_out(reader->context, "damaged skin", joint_count > 0);
        return SCB_OK;
    }
    if (!shapes_move && reader->has_keys)
        SCB_TRY(deform_keep_bind_pose(mesh));
    mesh->skin.joint_count = (uint32_t)joint_count;
    SCB_TRY(read_influences(reader, prim, mesh));
    SCB_TRY(charge(reader, prim, deform_most_influences(mesh), mesh->input.vertex_count));
    SCB_TRY(read_matrices(reader, prim, "inverseBinds", mesh, &mesh->skin.inverse_binds));
    SCB_TRY(read_matrices(reader, prim, "jointMaps", mesh, &maps));
    return deform_apply_skin(mesh, maps, &from_world);
}

scb_status usd_add_posed_mesh(usd_reader *reader, const usd_prim *prim, workspace *space,
                              const polygon_mesh *source, const scb_mesh_input *mesh,
                              uint32_t *out_mesh)
{
    import_context *context = reader->context;
    if (!usd_find(reader, prim, "joints", USD_LINKS).count &&
        !usd_find(reader, prim, "shapes", USD_LINKS).count)
        return scb_builder_add_mesh(context->builder, mesh, out_mesh, context->err);
    usd_deformed posed = {prim, .body = {*space, *mesh, source->vertex_count,
                                         .vertex_sources = source->vertex_sources}};
    scb_status status = pose(reader, prim, &posed.body);
    *space = posed.body.space;
    SCB_TRY(status);
    SCB_TRY(scb_builder_add_mesh(context->builder, &posed.body.input, out_mesh, context->err));
    if (!posed.body.bind_pose[0].data)
        return SCB_OK;
    posed.id = *out_mesh;
    if (!SCB_PUSH(&reader->deformed, posed))
        return import_fail_memory(context);
    *space = (workspace){.context = context};
    return SCB_OK;
}

/* False unless a list has the mesh and each joint. A point instancer's prototype itself is in none.
 */
static bool find_instances(const usd_reader *reader, const usd_deformed *mesh, uint32_t *out)
{
    usd_property joints = usd_find(reader, mesh->prim, "joints", USD_LINKS);
    for (uint32_t i = 0; i < mesh->body.skin.joint_count; i++) {
        const usd_prim *joint = usd_target(reader, &joints, i);
        out[i] = joint ? joint->instance : SCB_NONE;
        if (out[i] == SCB_NONE || mesh->prim->instance == SCB_NONE)
            return false;
    }
    return true;
}

static scb_status describe_targets(usd_reader *reader, usd_deformed *mesh, scb_deformer_input *out)
{
    usd_property shapes = usd_find(reader, mesh->prim, "shapes", USD_LINKS);
    const deformable_mesh *body = &mesh->body;
    SCB_TRY(charge(reader, mesh->prim, shapes.count,
                   (uint64_t)body->source_vertex_count + body->input.vertex_count +
                       body->input.triangle_count));
    scb_morph_target_input *targets = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, targets, shapes.count));
    for (size_t i = 0; i < shapes.count; i++) {
        const usd_prim *shape = usd_target(reader, &shapes, i);
        double(*offsets)[3] = NULL;
        SCB_TRY(deform_new_offsets(&mesh->body, &offsets));
        add_shape(reader, shape, 1, &mesh->body, offsets);
        targets[i] = (scb_morph_target_input){.name = shape ? shape->name : NULL,
                                              .weight = weight_of(reader, mesh->prim, i)};
        SCB_TRY(deform_describe_target(&mesh->body, offsets, &targets[i]));
    }
    out->targets = targets;
    out->target_count = (uint32_t)shapes.count;
    return SCB_OK;
}

scb_status usd_add_deformer(usd_reader *reader, usd_deformed *mesh, bool *is_added)
{
    uint32_t *joints = NULL;
    SCB_TRY(WORKSPACE_NEW(&mesh->body.space, joints, mesh->body.skin.joint_count));
    *is_added = find_instances(reader, mesh, joints);
    if (!*is_added) {
        import_leave_out(reader->context, "skin motion", 1);
        return SCB_OK;
    }
    scb_deformer_input deformer;
    SCB_TRY(deform_describe(&mesh->body, joints, mesh->prim->instance, &deformer));
    if (has_moving_shapes(reader, mesh->prim))
        SCB_TRY(describe_targets(reader, mesh, &deformer));
    deformer.mesh = mesh->id;
    return scb_builder_add_deformer(reader->context->builder, &deformer, reader->context->err);
}

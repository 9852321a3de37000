/* The tree of models: their transforms and visibility. */
#include "import/fbx/fbx.h"

/* Exact for right angles, which exporters use to change axes. */
static void sine_and_cosine(double degrees, double *sine, double *cosine)
{
    static const double sines[] = {0, 1, 0, -1, 0};
    double quarters = degrees / 90;
    if (quarters == floor(quarters) && fabs(quarters) < INT32_MAX) {
        uint32_t quarter = (uint32_t)(int32_t)quarters & 3;
        *sine = sines[quarter];
        *cosine = sines[quarter + 1];
    } else {
        *sine = sin(degrees * (M_PI / 180));
        *cosine = cos(degrees * (M_PI / 180));
    }
}

/* First applied first. */
static const char *axes_of(uint32_t order)
{
    static const char orders[][4] = {"xyz", "xzy", "yzx", "yxz", "zxy", "zyx"};
    return orders[order < 6 ? order : 0];
}

void fbx_euler_angles(const scb_affine *rotation, uint32_t order, double degrees[3])
{
    const double(*m)[4] = rotation->rows;
    int i = axes_of(order)[0] - 'x', j = axes_of(order)[1] - 'x', k = 3 - i - j;
    double sign = j == (i + 1) % 3 ? 1 : -1, cosine = hypot(m[i][i], m[j][i]);
    bool is_locked = cosine < 1e-9;
    degrees[i] = is_locked ? 0 : atan2(sign * m[k][j], m[k][k]);
    degrees[j] = atan2(-sign * m[k][i], cosine);
    degrees[k] = is_locked ? atan2(-sign * m[i][j], m[j][j]) : atan2(sign * m[j][i], m[i][i]);
    for (int axis = 0; axis < 3; axis++)
        degrees[axis] *= 180 / M_PI;
}

scb_affine fbx_rotation(const double degrees[3], uint32_t order)
{
    scb_affine map = SCB_IDENTITY;
    for (const char *letter = axes_of(order); *letter; letter++) {
        int axis = *letter - 'x';
        double *from = map.rows[(axis + 1) % 3], *to = map.rows[(axis + 2) % 3];
        double sine = 0, cosine = 1;
        sine_and_cosine(degrees[axis], &sine, &cosine);
        for (int column = 0; column < 3; column++) {
            double was = from[column];
            from[column] = cosine * was - sine * to[column];
            to[column] = sine * was + cosine * to[column];
        }
    }
    return map;
}

static void scale_columns(scb_affine *map, const double scale[3])
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            map->rows[row][column] *= scale[column];
}

fbx_pose fbx_pose_node(const fbx_node *node, const fbx_motion *motion, const fbx_pose *parent)
{
    scb_affine turn = fbx_rotation(motion->rotation, node->rotation_order);
    turn = scb_chain_affine(&node->before, &turn);
    turn = scb_chain_affine(&turn, &node->between);
    scale_columns(&turn, motion->scale);
    fbx_pose pose = {.local = scb_chain_affine(&turn, &node->after)};
    bool is_plain = node->inheritance == FBX_SCALE_WHOLE;
    const double *inherited =
        node->inheritance == FBX_SCALE_OWN_AXES ? parent->scale : parent->inherited_scale;
    for (int i = 0; i < 3; i++) {
        pose.local.rows[i][3] += motion->translation[i];
        pose.inherited_scale[i] = is_plain ? 1 : inherited[i];
        pose.scale[i] = motion->scale[i] * pose.inherited_scale[i];
        /* The parent's scale is taken out, and what is inherited follows the rotation. A scale of
         * zero cannot be taken out, and flattens the node too. */
        pose.cancelled_scale[i] = is_plain || parent->scale[i] == 0 ? 1 : parent->scale[i];
        for (int column = 0; column < 3 && !is_plain; column++)
            pose.local.rows[i][column] *= inherited[column] / pose.cancelled_scale[i];
    }
    pose.world = scb_chain_affine(&parent->world, &pose.local);
    return pose;
}

void fbx_split_transform(const double cancelled_scale[3], scb_affine *outer, scb_affine *inner)
{
    *outer = SCB_IDENTITY;
    for (int row = 0; row < 3; row++) {
        outer->rows[row][row] /= cancelled_scale[row];
        outer->rows[row][3] = inner->rows[row][3];
        inner->rows[row][3] = 0;
        for (int column = 0; column < 3; column++)
            inner->rows[row][column] *= cancelled_scale[row];
    }
}

static scb_affine read_rotation(const fbx_graph *g, const fbx_object *model, const char *name)
{
    double degrees[3] = {0};
    fbx_vector(g, model, name, degrees);
    return fbx_rotation(degrees, 0);
}

static void read_pivots(const fbx_graph *g, fbx_node *node)
{
    const fbx_object *model = node->model;
    node->before = node->between = node->after = SCB_IDENTITY;
    if (fbx_number(g, model, "RotationActive", 1) != 0 &&
        fbx_number(g, model, "RotationSpaceForLimitOnly", 0) == 0) {
        node->rotation_order = (uint32_t)fbx_to_integer(fbx_number(g, model, "RotationOrder", 0));
        node->before = read_rotation(g, model, "PreRotation");
        scb_affine post = read_rotation(g, model, "PostRotation");
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++)
                node->between.rows[row][column] = post.rows[column][row];
    }
    double turn_offset[3] = {0}, turn_pivot[3] = {0}, scale_offset[3] = {0}, scale_pivot[3] = {0};
    fbx_vector(g, model, "RotationOffset", turn_offset);
    fbx_vector(g, model, "RotationPivot", turn_pivot);
    fbx_vector(g, model, "ScalingOffset", scale_offset);
    fbx_vector(g, model, "ScalingPivot", scale_pivot);
    scb_affine shift = SCB_IDENTITY;
    for (int i = 0; i < 3; i++) {
        node->before.rows[i][3] = turn_offset[i] + turn_pivot[i];
        shift.rows[i][3] = scale_offset[i] + scale_pivot[i] - turn_pivot[i];
        node->after.rows[i][3] = -scale_pivot[i];
    }
    node->between = scb_chain_affine(&node->between, &shift);
}

static void read_transform(const fbx_graph *g, fbx_node *node)
{
    const fbx_object *model = node->model;
    double inheritance = fbx_number(g, model, "InheritType", FBX_SCALE_WHOLE);
    node->inheritance = inheritance == FBX_SCALE_OWN_AXES || inheritance == FBX_SKIP_SCALE
                            ? (fbx_inheritance)inheritance
                            : FBX_SCALE_WHOLE;
    node->motion = (fbx_motion){.scale = {1, 1, 1}};
    fbx_vector(g, model, "Lcl Translation", node->motion.translation);
    fbx_vector(g, model, "Lcl Rotation", node->motion.rotation);
    fbx_vector(g, model, "Lcl Scaling", node->motion.scale);
    read_pivots(g, node);

    double shift[3] = {0}, scale[3] = {1, 1, 1};
    fbx_vector(g, model, "GeometricTranslation", shift);
    fbx_vector(g, model, "GeometricScaling", scale);
    node->geometric = read_rotation(g, model, "GeometricRotation");
    scale_columns(&node->geometric, scale);
    for (int i = 0; i < 3; i++)
        node->geometric.rows[i][3] = shift[i];
}

static bool is_hidden(const fbx_reader *r, const fbx_object *model, const fbx_node *parent)
{
    const fbx_graph *g = &r->graph;
    /* In Blender and 3ds Max, hiding an object leaves its children. */
    if (parent->is_hidden && r->writer == FBX_BY_OTHER &&
        fbx_number(g, model, "Visibility Inheritance", 1) != 0)
        return true;
    for (const fbx_link *link = model->first_out; link; link = link->next_out)
        if (link->target->kind == FBX_DISPLAY_LAYER && fbx_number(g, link->target, "Show", 1) == 0)
            return true;
    return fbx_number(g, model, "Visibility", 1) == 0 || fbx_number(g, model, "Show", 1) == 0;
}

static scb_status add_node(fbx_reader *r, fbx_object *model, uint32_t parent_row, bool is_detail)
{
    fbx_node *parent = &r->nodes.items[parent_row];
    fbx_node node = {
        .model = model, .parent = parent_row, .depth = parent->depth + 1, .list = SCB_NONE};
    if (node.depth >= SCB_MAX_HIERARCHY_DEPTH)
        return import_fail_as(r->context, SCB_ERR_LIMIT, r->file,
                              "models nest deeper than the limit of %u", SCB_MAX_HIERARCHY_DEPTH);
    read_transform(&r->graph, &node);
    node.pose = fbx_pose_node(&node, &node.motion, &parent->pose);
    if (!scb_affine_fits(&node.pose.local) || !scb_affine_fits(&node.geometric))
        return import_fail(r->context, r->file, "the transform of model '%.*s' is not finite",
                           (int)scan_length(model->name), model->name.at ? model->name.at : "");
    node.is_hidden = is_detail || is_hidden(r, model, parent);
    if (node.inheritance == FBX_SKIP_SCALE && scb_determinant(&parent->pose.local) == 0)
        import_leave_out(r->context, "scale compensation", 1);
    parent->child_count++;
    model->row = (uint32_t)r->nodes.count;
    return SCB_PUSH(&r->nodes, node) ? SCB_OK : import_fail_memory(r->context);
}

static bool has_parent(const fbx_object *model)
{
    for (const fbx_link *link = model->first_out; link; link = link->next_out)
        if (!link->property.at &&
            (link->target->kind == FBX_MODEL || link->target->kind == FBX_ROOT))
            return true;
    return false;
}

/* A model with no parent goes under the root, but for the viewports' cameras of version 6. */
static scb_status adopt_orphans(fbx_graph *g)
{
    for (size_t i = 1; i < g->objects.count; i++) {
        fbx_object *model = g->objects.items[i];
        if (model->kind == FBX_MODEL && !has_parent(model) &&
            !fbx_starts_with(model->name, "Producer ") && !fbx_is(model->name, "Camera Switcher"))
            SCB_TRY(fbx_add_link(g, model, g->objects.items[0], (text_span){0}));
    }
    return SCB_OK;
}

/* Of the children of a group of levels of detail, the first and finest is shown. */
static scb_status add_children(fbx_reader *r, uint32_t row)
{
    const fbx_object *model = r->nodes.items[row].model;
    bool has_levels = fbx_source(model, FBX_LOD_GROUP) != NULL;
    r->nodes.items[row].first_child = (uint32_t)r->nodes.count;
    FBX_EACH_LINK (link, model, FBX_MODEL) {
        if (link->property.at)
            continue;
        if (link->source->row == SCB_NONE)
            SCB_TRY(add_node(r, link->source, row, has_levels && r->nodes.items[row].child_count));
        else if (r->nodes.items[link->source->row].parent != row)
            import_leave_out(r->context, "second parent", 1);
    }
    return SCB_OK;
}

scb_status fbx_read_nodes(fbx_reader *r)
{
    fbx_graph *g = &r->graph;
    fbx_node root = {.model = g->objects.items[0],
                     .parent = SCB_NONE,
                     .geometric = SCB_IDENTITY,
                     .pose = {SCB_IDENTITY, SCB_IDENTITY, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}}};
    if (!SCB_PUSH(&r->nodes, root))
        return import_fail_memory(r->context);
    SCB_TRY(adopt_orphans(g));
    for (uint32_t row = 0; row < r->nodes.count; row++)
        SCB_TRY(add_children(r, row));
    for (size_t i = 0; i < g->objects.count; i++) {
        const fbx_object *model = g->objects.items[i];
        if (model->kind == FBX_MODEL && model->row == SCB_NONE && has_parent(model))
            return import_fail(r->context, r->file, "cycle in the hierarchy above model '%.*s'",
                               (int)scan_length(model->name), model->name.at ? model->name.at : "");
    }
    for (fbx_node *node = r->nodes.items + r->nodes.count - 1; node > r->nodes.items; node--) {
        node->shows_something |= !node->is_hidden;
        r->nodes.items[node->parent].shows_something |= node->shows_something;
    }
    return SCB_OK;
}

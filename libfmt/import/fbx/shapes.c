/* Blend shapes. A channel has one percentage and a run of shapes, each complete at its own. */
#include "import/fbx/deform.h"

/* Blender's FullWeights are each vertex's share of its one shape. */
static double full_percent(const fbx_reader *r, fbx_array percents, size_t shape)
{
    return shape < percents.count && r->writer != FBX_BY_BLENDER
               ? ((const double *)percents.items)[shape]
               : 100;
}

/* The weight of one of a channel's shapes. The rest shape lies among them, at 0, and the outermost
 * pair is extended. */
static double shape_weight(const fbx_reader *r, const fbx_object *channel, size_t shape,
                           size_t shape_count, double percent)
{
    fbx_array percents = fbx_child_array(&r->graph.document, channel->record, "FullWeights");
    double own = full_percent(r, percents, shape);
    if (own == 0 || (shape_count > 1 && (own < 0) != (percent < 0) &&
                     full_percent(r, percents, 0) * full_percent(r, percents, shape_count - 1) < 0))
        return 0;
    /* From here on, positive is away from the rest shape. */
    size_t inward = own > 0 ? shape - 1 : shape + 1, outward = own > 0 ? shape + 1 : shape - 1;
    double side = copysign(1, own), at = side * percent;
    double inner = inward < shape_count ? fmax(side * full_percent(r, percents, inward), 0) : 0;
    own *= side;
    if (at <= own || outward >= shape_count)
        return own > inner && (at > inner || inner == 0) ? (at - inner) / (own - inner) : 0;
    double outer = side * full_percent(r, percents, outward);
    bool is_last_pair = (side > 0 ? outward + 1 : outward - 1) >= shape_count;
    return outer > own && (at < outer || is_last_pair) ? (outer - at) / (outer - own) : 0;
}

/* Version 6 keeps the percentage in the model, under the shape's name. */
static double saved_percent(const fbx_graph *g, const fbx_object *channel)
{
    double percent = fbx_child_value(&g->document, channel->record, "DeformPercent").number;
    text_span name = channel->record ? fbx_span("DeformPercent") : channel->name;
    fbx_property_numbers(g, fbx_property(g, channel, name), &percent, 1);
    return percent;
}

static scb_status add_shape(fbx_reader *r, const fbx_mesh *mesh, const fbx_link *link,
                            double weight, double (*offsets)[3])
{
    const fbx_document *d = &r->graph.document;
    fbx_array vertices = fbx_child_array(d, link->source->record, "Indexes");
    fbx_array deltas = fbx_child_array(d, link->source->record, "Vertices");
    fbx_array shares = fbx_child_array(d, link->target->record, "FullWeights");
    bool has_shares = r->writer == FBX_BY_BLENDER && shares.count == vertices.count;
    for (size_t i = 0; i < vertices.count && i < deltas.count / 3; i++) {
        uint32_t vertex = ((const uint32_t *)vertices.items)[i];
        double share = has_shares ? ((const double *)shares.items)[i] / 100 : 1;
        for (size_t axis = 0; axis < 3 && vertex < mesh->source_vertex_count; axis++)
            offsets[vertex][axis] += weight * share * ((const double *)deltas.items)[3 * i + axis];
    }
    return fbx_charge(r, vertices.count);
}

static scb_status new_vectors(fbx_mesh *mesh, size_t count, double (**out)[3])
{
    SCB_TRY(WORKSPACE_NEW(&mesh->space, *out, count));
    memset(*out, 0, count * sizeof **out);
    return SCB_OK;
}

/* Allocates the offsets once a shape has a weight. */
static scb_status add_channel(fbx_reader *r, fbx_mesh *mesh, const fbx_object *channel,
                              double (**offsets)[3])
{
    size_t count = 0, shape = 0;
    FBX_EACH_LINK (link, channel, FBX_SHAPE)
        count++;
    double percent = saved_percent(&r->graph, channel);
    FBX_EACH_LINK (link, channel, FBX_SHAPE) {
        double weight = shape_weight(r, channel, shape++, count, percent);
        if (weight == 0 || !isfinite(weight))
            continue;
        if (!*offsets)
            SCB_TRY(new_vectors(mesh, mesh->source_vertex_count, offsets));
        SCB_TRY(add_shape(r, mesh, link, weight, *offsets));
    }
    return fbx_charge(r, 1 + count);
}

/* Adds `sign` times each vertex's unit normal, as its triangles give it, to `turns`. */
static scb_status add_surface_normals(fbx_mesh *mesh, double sign, double (*turns)[3])
{
    const scb_mesh_input *input = &mesh->input;
    double(*sums)[3] = NULL;
    SCB_TRY(new_vectors(mesh, input->vertex_count, &sums));
    const uint32_t *corners = input->triangles.data;
    for (uint32_t triangle = 0; triangle < input->triangle_count; triangle++, corners += 3) {
        const double *first = fbx_row(input->positions, corners[0]);
        double edges[2][3], normal[3];
        for (int i = 0; i < 6; i++)
            edges[i / 3][i % 3] =
                ((double *)fbx_row(input->positions, corners[1 + i / 3]))[i % 3] - first[i % 3];
        scb_cross(edges[0], edges[1], normal);
        for (int i = 0; i < 9; i++)
            sums[corners[i / 3]][i % 3] += normal[i % 3];
    }
    for (uint32_t vertex = 0; vertex < input->vertex_count; vertex++) {
        double length = sqrt(scb_dot(sums[vertex], sums[vertex]));
        for (int axis = 0; axis < 3 && isnormal(length); axis++)
            turns[vertex][axis] += sign * sums[vertex][axis] / length;
    }
    workspace_release(&mesh->space, sums);
    return SCB_OK;
}

/* Most exporters leave a shape's normals zero, so the mesh's follow the change in its surface. */
scb_status fbx_apply_shapes(fbx_reader *r, fbx_mesh *mesh)
{
    const scb_mesh_input *input = &mesh->input;
    double(*offsets)[3] = NULL, (*turns)[3] = NULL;
    FBX_EACH_LINK (deformer, mesh->object, FBX_BLEND_SHAPE)
        FBX_EACH_LINK (channel, deformer->source, FBX_BLEND_CHANNEL)
            SCB_TRY(add_channel(r, mesh, channel->source, &offsets));
    if (!offsets)
        return SCB_OK;
    SCB_TRY(new_vectors(mesh, input->vertex_count, &turns));
    SCB_TRY(add_surface_normals(mesh, -1, turns));
    for (uint32_t vertex = 0; vertex < input->vertex_count; vertex++)
        for (int axis = 0; axis < 3; axis++)
            ((double *)fbx_row(input->positions, vertex))[axis] +=
                offsets[fbx_source_vertex(mesh, vertex)][axis];
    SCB_TRY(add_surface_normals(mesh, 1, turns));
    for (uint32_t vertex = 0; input->normals.data && vertex < input->vertex_count; vertex++) {
        float *normal = fbx_row(input->normals, vertex);
        for (int axis = 0; axis < 3; axis++)
            turns[vertex][axis] += normal[axis];
        fbx_store_direction(turns[vertex], normal);
    }
    return SCB_OK;
}

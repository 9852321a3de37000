/* Blend shapes. A channel has one percentage and a run of shapes, each complete at its own. */
#include "import/fbx/deform.h"

#define MAX_PERCENT 1e9

/* Blender's FullWeights are each vertex's share of its one shape. */
static double full_percent(const fbx_reader *r, fbx_array percents, size_t shape)
{
    return shape < percents.count && r->writer != FBX_BY_BLENDER
               ? ((const double *)percents.items)[shape]
               : 100;
}

/* The rest shape lies among a channel's shapes, at 0, and the outermost pair is extended. */
double fbx_target_weight(const fbx_reader *r, const fbx_target *target, double percent)
{
    const fbx_object *channel = target->channel;
    const size_t shape = target->place, shape_count = target->shape_count;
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

static scb_status list_channel(fbx_reader *r, fbx_mesh *mesh, const fbx_object *channel)
{
    fbx_target target = {.channel = channel, .percent = saved_percent(&r->graph, channel)};
    target.percent = fabs(target.percent) < MAX_PERCENT ? target.percent : 0;
    FBX_EACH_LINK (link, channel, FBX_SHAPE)
        target.shape_count++;
    SCB_TRY(fbx_charge(r, FBX_WORK_PER_KEY * (1 + target.shape_count)));
    FBX_EACH_LINK (link, channel, FBX_SHAPE) {
        target.shape = link->source;
        if (!SCB_PUSH(&mesh->targets, target))
            return import_fail_memory(r->context);
        target.place++;
    }
    return SCB_OK;
}

scb_status fbx_list_targets(fbx_reader *r, fbx_mesh *mesh)
{
    FBX_EACH_LINK (deformer, mesh->object, FBX_BLEND_SHAPE)
        FBX_EACH_LINK (channel, deformer->source, FBX_BLEND_CHANNEL)
            SCB_TRY(list_channel(r, mesh, channel->source));
    return SCB_OK;
}

static scb_status add_shape(fbx_reader *r, const fbx_mesh *mesh, const fbx_target *target,
                            double weight, double (*offsets)[3])
{
    const fbx_document *d = &r->graph.document;
    fbx_array vertices = fbx_child_array(d, target->shape->record, "Indexes");
    fbx_array deltas = fbx_child_array(d, target->shape->record, "Vertices");
    fbx_array shares = fbx_child_array(d, target->channel->record, "FullWeights");
    bool has_shares = r->writer == FBX_BY_BLENDER && shares.count == vertices.count;
    for (size_t i = 0; i < vertices.count && i < deltas.count / 3; i++) {
        uint32_t vertex = ((const uint32_t *)vertices.items)[i];
        double share = has_shares ? ((const double *)shares.items)[i] / 100 : 1;
        for (size_t axis = 0; axis < 3 && vertex < mesh->body.source_vertex_count; axis++)
            offsets[vertex][axis] += weight * share * ((const double *)deltas.items)[3 * i + axis];
    }
    return fbx_charge(r, vertices.count);
}

scb_status fbx_apply_shapes(fbx_reader *r, fbx_mesh *mesh)
{
    double(*offsets)[3] = NULL;
    for (size_t i = 0; i < mesh->targets.count; i++) {
        const fbx_target *target = &mesh->targets.items[i];
        double weight = fbx_target_weight(r, target, target->percent);
        if (weight == 0 || !isfinite(weight))
            continue;
        if (!offsets)
            SCB_TRY(deform_new_offsets(&mesh->body, &offsets));
        SCB_TRY(add_shape(r, mesh, target, weight, offsets));
    }
    return offsets ? deform_apply_offsets(&mesh->body, offsets) : SCB_OK;
}

scb_status fbx_spread_target(fbx_reader *r, fbx_mesh *mesh, const fbx_target *target,
                             scb_morph_target_input *out)
{
    double(*offsets)[3] = NULL;
    SCB_TRY(
        fbx_charge(r, (uint64_t)mesh->body.input.vertex_count + mesh->body.input.triangle_count));
    SCB_TRY(deform_new_offsets(&mesh->body, &offsets));
    SCB_TRY(add_shape(r, mesh, target, 1, offsets));
    return deform_describe_target(&mesh->body, offsets, out);
}

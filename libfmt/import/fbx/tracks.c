#include "import/fbx/tracks.h"

#include "base/trs.h"

/* Version 6 */

static scb_status add_part(fbx_graph *g, fbx_kind kind, const fbx_record *record, fbx_object *whole,
                           text_span property, fbx_object **out)
{
    SCB_TRY(fbx_add_object(g, kind, record, out));
    return fbx_add_link(g, *out, whole, property);
}

/* A channel is one curve, or holds one for each axis. */
static scb_status link_channel(fbx_graph *g, fbx_object *layer, fbx_object *target,
                               const fbx_record *channel, text_span property)
{
    fbx_object *node = NULL, *curve = NULL;
    SCB_TRY(add_part(g, FBX_CURVE_NODE, NULL, layer, (text_span){0}, &node));
    SCB_TRY(fbx_add_link(g, node, target, property));
    if (!fbx_child(channel, "Channel"))
        return add_part(g, FBX_CURVE, channel, node, fbx_span("X"), &curve);
    FBX_EACH_CHILD (axis, channel)
        if (fbx_is(axis->name, "Channel"))
            SCB_TRY(add_part(g, FBX_CURVE, axis, node, fbx_value_at(&g->document, axis, 0).text,
                             &curve));
    return SCB_OK;
}

static scb_status link_property(fbx_graph *g, fbx_object *layer, fbx_object *target,
                                const fbx_record *channel)
{
    static const char *const transform[][2] = {
        {"T", "Lcl Translation"}, {"R", "Lcl Rotation"}, {"S", "Lcl Scaling"}};
    text_span name = fbx_value_at(&g->document, channel, 0).text;
    if (fbx_is(name, "Transform")) {
        FBX_EACH_CHILD (part, channel)
            for (size_t i = 0; i < 3; i++)
                if (fbx_is(fbx_value_at(&g->document, part, 0).text, transform[i][0]))
                    SCB_TRY(link_channel(g, layer, target, part, fbx_span(transform[i][1])));
        return SCB_OK;
    }
    fbx_object *shape = fbx_find_channel(g, target->embedded, name);
    return link_channel(g, layer, shape ? shape : target, channel,
                        shape ? fbx_span("DeformPercent") : name);
}

scb_status fbx_link_takes(fbx_graph *g)
{
    const fbx_document *d = &g->document;
    const fbx_record *takes = fbx_child(d->records.items, "Takes");
    FBX_EACH_CHILD (take, takes) {
        fbx_object *stack = NULL, *layer = NULL;
        FBX_EACH_CHILD (record, take) {
            fbx_value id = fbx_value_at(d, record, 0);
            fbx_object *target = id.text.at && record->size > 1 ? fbx_find_object(g, id) : NULL;
            if (target && !stack) {
                SCB_TRY(fbx_add_object(g, FBX_STACK, take, &stack));
                SCB_TRY(add_part(g, FBX_LAYER, NULL, stack, (text_span){0}, &layer));
                stack->name = fbx_value_at(d, take, 0).text;
            }
            FBX_EACH_CHILD (channel, record)
                if (target && fbx_is(channel->name, "Channel"))
                    SCB_TRY(link_property(g, layer, target, channel));
        }
    }
    return SCB_OK;
}

/* Reading */

static fbx_animated property_of(const fbx_link *link)
{
    static const char *const names[] = {"Lcl Translation", "Lcl Rotation", "Lcl Scaling"};
    fbx_kind kind = link->target->kind;
    for (fbx_animated i = 0; kind == FBX_MODEL && i <= FBX_SCALE; i++)
        if (fbx_is(link->property, names[i]))
            return i;
    return (kind == FBX_BLEND_CHANNEL && fbx_is(link->property, "DeformPercent")) ||
                   (kind == FBX_LAYER && fbx_is(link->property, "Weight"))
               ? FBX_PERCENT
               : FBX_UNSUPPORTED;
}

static scb_status read_curves(fbx_reader *r, const fbx_object *node, fbx_track *track)
{
    static const char *const axes[] = {"d|X", "d|Y", "d|Z"};
    fbx_graph *g = &r->graph;
    for (int axis = 0; axis < 3; axis++)
        track->values[axis] = fbx_number(g, node, axes[axis], NAN);
    track->values[0] = fbx_number(g, node, "d|DeformPercent", track->values[0]);
    FBX_EACH_LINK (link, node, FBX_CURVE) {
        const fbx_record *record = link->source->record;
        int axis = scan_length(link->property) ? link->property.end[-1] - 'X' : 0;
        axis = axis == 1 || axis == 2 ? axis : 0;
        const fbx_curve *curve = NULL;
        SCB_TRY(fbx_read_curve(g, record, r->ticks_per_second, &curve));
        SCB_TRY(fbx_charge(r, record->size + FBX_WORK_PER_KEY * (curve ? curve->count : 0)));
        if (!curve)
            import_leave_out(r->context, "damaged animation curve", 1);
        else if (curve->count > 0)
            track->curves[axis] = curve;
        else if (!node->record && fbx_child(record, "Default"))
            track->values[axis] = fbx_child_value(&g->document, record, "Default").number;
    }
    return SCB_OK;
}

/* Version 7 repeats a channel's curve on the mesh, for older readers. */
static bool is_lost(const fbx_track *track, const fbx_object *target)
{
    bool moves = false;
    for (int axis = 0; axis < 3; axis++)
        moves |= track->curves[axis] && !track->curves[axis]->is_constant;
    return moves && target->kind != FBX_MESH;
}

static scb_status add_tracks(fbx_reader *r, const fbx_layer *layer, const fbx_object *node)
{
    fbx_track track = {.layer = layer};
    SCB_TRY(read_curves(r, node, &track));
    for (const fbx_link *link = node->first_out; link; link = link->next_out) {
        SCB_TRY(fbx_charge(r, FBX_WORK_PER_KEY));
        if (!link->property.at)
            continue;
        track.property = property_of(link);
        if (track.property == FBX_UNSUPPORTED) {
            import_leave_out(r->context, "animated setting", is_lost(&track, link->target));
            continue;
        }
        fbx_track *kept = fbx_keep(&r->graph, sizeof *kept);
        if (!kept)
            return import_fail_memory(r->context);
        *kept = track;
        fbx_object *target = link->target;
        *(target->first_track ? &target->last_track->next : &target->first_track) = kept;
        target->last_track = kept;
    }
    return SCB_OK;
}

scb_status fbx_read_tracks(fbx_reader *r, const fbx_object *stack)
{
    fbx_graph *g = &r->graph;
    SCB_TRY(fbx_charge(r, g->objects.count));
    for (size_t i = 0; i < g->objects.count; i++)
        g->objects.items[i]->first_track = NULL;
    FBX_EACH_LINK (link, stack, FBX_LAYER) {
        const fbx_object *object = link->source;
        fbx_layer *layer = fbx_keep(g, sizeof *layer);
        if (!layer)
            return import_fail_memory(r->context);
        double mode = fbx_number(g, object, "BlendMode", 0);
        *layer = (fbx_layer){object, link == fbx_seek(stack->first_in, FBX_LAYER), mode == 0,
                             mode == 1, .percent = fbx_number(g, object, "Weight", 100)};
        layer->composes[FBX_ROTATION] = fbx_number(g, object, "RotationAccumulationMode", 0) == 0;
        layer->composes[FBX_SCALE] = fbx_number(g, object, "ScaleAccumulationMode", 0) == 0;
        if (fbx_number(g, object, "Mute", 0) == 0)
            FBX_EACH_LINK (node, object, FBX_CURVE_NODE)
                SCB_TRY(add_tracks(r, layer, node->source));
    }
    return SCB_OK;
}

/* Evaluating */

static void sample(const fbx_track *track, double time, const double below[3], double out[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double value = isnan(track->values[axis]) ? below[axis] : track->values[axis];
        out[axis] = track->curves[axis] ? fbx_evaluate_curve(track->curves[axis], time) : value;
    }
}

/* A share of a rotation, about its own axis and the short way. */
static scb_affine partial_rotation(const scb_affine *rotation, double share)
{
    scb_trs parts, shear;
    scb_trs_split(rotation, &parts, &shear);
    double *q = parts.rotation, sine = sqrt(scb_dot(q, q));
    double half_angle = share * copysign(atan2(sine, fabs(q[3])), q[3]);
    for (int i = 0; i < 3 && sine > 0; i++)
        q[i] *= sin(half_angle) / sine;
    q[3] = cos(half_angle);
    return scb_affine_from_trs(parts.translation, q, parts.scale);
}

static void compose_rotations(bool adds, double weight, uint32_t order, const double above[3],
                              double degrees[3])
{
    scb_affine below = fbx_rotation(degrees, order), step = fbx_rotation(above, order), undo;
    if (!adds && scb_invert_affine(&below, &undo))
        step = scb_chain_affine(&undo, &step);
    step = partial_rotation(&step, weight);
    step = scb_chain_affine(&below, &step);
    fbx_euler_angles(&step, order, degrees);
}

static double signed_power(double base, double exponent)
{
    return exponent > 0 ? copysign(pow(fabs(base), exponent), base) : 1;
}

static void apply_track(const fbx_track *track, double time, uint32_t order, double value[3])
{
    const fbx_layer *layer = track->layer;
    double above[3], percent[3] = {layer->percent};
    bool composes = layer->composes[track->property];
    /* An axis that the track does not give must change nothing. */
    double neutral = composes && track->property == FBX_SCALE;
    sample(track, time,
           layer->adds && !layer->is_base ? (double[]){neutral, neutral, neutral} : value, above);
    if (layer->is_base || layer->replaces) {
        memcpy(value, above, sizeof above);
        return;
    }
    if (layer->object->first_track)
        sample(layer->object->first_track, time, percent, percent);
    double weight = fmin(fmax(percent[0] / 100, 0), 1), kept = layer->adds ? 1 : 1 - weight;
    if (composes && track->property == FBX_ROTATION) {
        compose_rotations(layer->adds, weight, order, above, value);
        return;
    }
    for (int i = 0; i < 3; i++)
        value[i] = composes ? signed_power(value[i], kept) * signed_power(above[i], weight)
                            : kept * value[i] + weight * above[i];
}

fbx_motion fbx_motion_at(const fbx_node *node, double time)
{
    fbx_motion motion = node->motion;
    double *values[] = {motion.translation, motion.rotation, motion.scale};
    for (const fbx_track *track = node->model->first_track; track; track = track->next)
        apply_track(track, time, node->rotation_order, values[track->property]);
    return motion;
}

double fbx_percent_at(const fbx_object *object, double saved, double time)
{
    double value[3] = {saved};
    for (const fbx_track *track = object->first_track; track; track = track->next)
        apply_track(track, time, 0, value);
    return value[0];
}

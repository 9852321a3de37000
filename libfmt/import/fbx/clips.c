/* Curves, layers, pivots and inherit types have no counterpart in a scene's clips, so each stack is
 * sampled: at every frame, and at every key. */
#include "base/trs.h"
#include "import/animation.h"
#include "import/fbx/deform.h"
#include "import/fbx/tracks.h"

#include <sceneblob/animation.h>

#include <float.h>

enum { MAX_FRAMES = 1000000, CUSTOM_TIME_MODE = 14 };
#define STEP_SECONDS 1e-6 /* How long a jump takes. */
#define STILLNESS 1e-7    /* A smaller change is the rounding of a key to float32. */

typedef struct sampler {
    fbx_reader *r;
    double frame_rate;
    double start, end; /* Of the stack; NaN if it does not say. */
    /* Of what is being sampled: */
    SCB_ARRAY(double) times;
    double low, high; /* Between these it changes. */
    size_t track_count;
} sampler;

static void read_time_settings(sampler *s)
{
    static const double rates[] = {30,         120,        100,        60, 50, 48,         30, 30,
                                   30 / 1.001, 30 / 1.001, 25,         24, 30, 24 / 1.001, 30, 96,
                                   72,         60 / 1.001, 120 / 1.001};
    const fbx_graph *g = &s->r->graph;
    uint32_t mode = (uint32_t)fbx_to_integer(fbx_number(g, g->objects.items[0], "TimeMode", 0));
    double custom = fbx_number(g, g->objects.items[0], "CustomFrameRate", 0);
    s->frame_rate = rates[mode < sizeof rates / sizeof *rates ? mode : 0];
    if (mode == CUSTOM_TIME_MODE && custom >= 1 && custom <= 1000)
        s->frame_rate = custom;
    /* Newer writers may count coarser ticks; 127 stands for the old ones. */
    const fbx_document *d = &g->document;
    const fbx_record *header = fbx_child(d->records.items, "FBXHeaderExtension");
    const fbx_record *code = fbx_child(fbx_child(header, "OtherFlags"), "TCDefinition");
    bool is_new = code && fbx_value_at(d, code, 0).number != 127 &&
                  fbx_child_value(d, header, "FBXHeaderVersion").number >= 1004;
    s->r->ticks_per_second = is_new ? 141120000 : 46186158000;
}

static void read_range(sampler *s, const fbx_object *stack)
{
    const fbx_graph *g = &s->r->graph;
    const fbx_record *range = fbx_child(stack->record, "LocalTime");
    s->start = fbx_number(g, stack, "LocalStart", fbx_value_at(&g->document, range, 0).number) /
               s->r->ticks_per_second;
    s->end = fbx_number(g, stack, "LocalStop", fbx_value_at(&g->document, range, 1).number) /
             s->r->ticks_per_second;
    if (!(s->start < s->end) || !isfinite(s->end - s->start))
        s->start = s->end = NAN;
}

static scb_status add_time(sampler *s, double time)
{
    return time < s->start || time > s->end || SCB_PUSH(&s->times, time)
               ? SCB_OK
               : import_fail_memory(s->r->context);
}

static scb_status add_key_times(sampler *s, const fbx_curve *curve)
{
    const fbx_key *last = curve->keys + curve->count - 1;
    SCB_TRY(fbx_charge(s->r, curve->count));
    for (const fbx_key *key = curve->keys; key <= last; key++) {
        SCB_TRY(add_time(s, key->time));
        if (key < last && key->segment >= FBX_HOLD && key->value != key[1].value)
            SCB_TRY(add_time(s, key->segment == FBX_HOLD ? key[1].time - STEP_SECONDS
                                                         : key->time + STEP_SECONDS));
    }
    s->low = fmin(s->low, fmin(curve->keys->time, fbx_extends(curve->before) ? s->start : NAN));
    s->high = fmax(s->high, fmax(last->time, fbx_extends(curve->after) ? s->end : NAN));
    return SCB_OK;
}

static scb_status add_track_times(sampler *s, const fbx_object *object)
{
    for (const fbx_track *track = object->first_track; track; track = track->next) {
        const fbx_track *weight = track->layer->object->first_track;
        const fbx_curve *curves[] = {track->curves[0], track->curves[1], track->curves[2],
                                     weight ? weight->curves[0] : NULL};
        s->track_count++;
        for (size_t i = 0; i < 4; i++)
            if (curves[i] && !curves[i]->is_constant)
                SCB_TRY(add_key_times(s, curves[i]));
    }
    return SCB_OK;
}

static void clear_times(sampler *s)
{
    s->times.count = s->track_count = 0;
    s->low = s->high = NAN;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Adds the frames and the stack's ends. `width` is the work for each time. */
static scb_status finish_times(sampler *s, uint64_t width)
{
    double first = ceil(fmax(s->low, s->start) * s->frame_rate);
    double frame_count = fmin(s->high, s->end) * s->frame_rate - first;
    if (frame_count > MAX_FRAMES)
        import_leave_out(s->r->context, "overlong curve's shape", 1);
    for (int i = 0; !isnan(s->low) && i <= frame_count && frame_count <= MAX_FRAMES; i++)
        SCB_TRY(add_time(s, (first + i) / s->frame_rate));
    SCB_TRY(add_time(s, isnan(s->start) ? (isnan(s->low) ? 0 : s->low) : s->start));
    if (!isnan(s->end))
        SCB_TRY(add_time(s, s->end));
    double *times = s->times.items;
    qsort(times, s->times.count, sizeof *times, compare_times);
    size_t kept = 1;
    for (size_t i = 1; i < s->times.count; i++)
        if (times[i] - times[kept - 1] > STEP_SECONDS / 2)
            times[kept++] = times[i];
    s->times.count = kept;
    return fbx_charge(s->r, kept * (FBX_WORK_PER_KEY + width + s->track_count));
}

static bool differ(const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fabs(a[i] - b[i]) > STILLNESS * fmax(fabs(a[i]), 1))
            return true;
    return false;
}

/* Keeps samples unless all are the rest pose, whose row follows them. A sample that equals both of
 * its neighbours is dropped. */
static scb_status keep_samples(sampler *s, fbx_samples samples)
{
    const size_t count = s->times.count, width = samples.width, bytes = width * sizeof(double);
    double *rows = samples.values;
    bool moves = false, fits = true;
    for (size_t i = 0; i < count * width; i++)
        fits &= fabs(rows[i]) <= FLT_MAX;
    for (size_t i = 0; i < count && !moves; i++)
        moves = differ(rows + i * width, rows + count * width, width);
    import_leave_out(s->r->context, "damaged animation curve", !fits);
    if (!moves || !fits) {
        workspace_release(&s->r->graph.space, rows);
        return SCB_OK;
    }
    if (samples.node != SCB_NONE)
        s->r->nodes.items[samples.node].is_moved = true;
    SCB_TRY(WORKSPACE_NEW(&s->r->graph.space, samples.times, count));
    for (size_t i = 0; i < count; i++) {
        const double *row = rows + i * width;
        if (i > 0 && i + 1 < count && memcmp(row, row + width, bytes) == 0 &&
            memcmp(row, rows + (samples.count - 1) * width, bytes) == 0)
            continue;
        memmove(rows + samples.count * width, row, bytes);
        samples.times[samples.count++] = s->times.items[i];
    }
    return SCB_PUSH(&s->r->samples, samples) ? SCB_OK : import_fail_memory(s->r->context);
}

/* Only a node that treats its parent's scale specially depends on the parent. `world` is not set.
 */
static fbx_pose pose_at(const fbx_reader *r, const fbx_node *node, double time)
{
    fbx_pose parent = r->nodes.items[0].pose;
    if (node->inheritance != FBX_SCALE_WHOLE && node->parent != 0)
        parent = pose_at(r, &r->nodes.items[node->parent], time);
    fbx_motion motion = fbx_motion_at(node, time);
    return fbx_pose_node(node, &motion, &parent);
}

static fbx_pose whole_pose_at(const fbx_reader *r, const fbx_node *node, double time)
{
    if (node->parent == SCB_NONE)
        return node->pose;
    fbx_pose parent = whole_pose_at(r, &r->nodes.items[node->parent], time);
    fbx_motion motion = fbx_motion_at(node, time);
    return fbx_pose_node(node, &motion, &parent);
}

/* Turns the node's saved transform as its aim has turned since, for its camera or light to follow.
 */
static void follow_aim(const fbx_reader *r, const fbx_node *const nodes[FBX_AIM_COUNT], double time,
                       scb_affine *local)
{
    scb_affine worlds[FBX_AIM_COUNT], now, saved, undo;
    for (int i = 0; i < FBX_AIM_COUNT; i++)
        worlds[i] = nodes[i] ? whole_pose_at(r, nodes[i], time).world : SCB_IDENTITY;
    if (!fbx_aim(r, nodes, worlds, &now) || !fbx_aim(r, nodes, NULL, &saved) ||
        !scb_invert_affine(&saved, &undo))
        return;
    scb_affine change = scb_chain_affine(&now, &undo);
    *local = scb_chain_affine(&change, &nodes[FBX_AIM_OWN]->pose.local);
}

/* Adds to *depth how many nodes a sample must pose. */
static scb_status add_aim_times(sampler *s, const fbx_node *const nodes[FBX_AIM_COUNT],
                                size_t *depth)
{
    for (int i = 0; i < FBX_AIM_COUNT; i++)
        for (const fbx_node *at = nodes[i]; at && at->parent != SCB_NONE;
             at = &s->r->nodes.items[at->parent], ++*depth)
            SCB_TRY(add_track_times(s, at->model));
    return SCB_OK;
}

/* A row of a node's samples. */
typedef struct node_sample {
    scb_affine local;
    double cancelled_scale[3];
} node_sample;

static node_sample sample_of(const fbx_pose *pose)
{
    const double *scale = pose->cancelled_scale;
    return (node_sample){pose->local, {scale[0], scale[1], scale[2]}};
}

static scb_status sample_node(sampler *s, const fbx_object *stack, uint32_t row)
{
    fbx_reader *r = s->r;
    fbx_node *node = &r->nodes.items[row];
    size_t depth = 1;
    clear_times(s);
    SCB_TRY(add_track_times(s, node->model));
    for (const fbx_node *at = node; at->inheritance != FBX_SCALE_WHOLE && at->parent != 0;
         depth++) {
        at = &r->nodes.items[at->parent];
        for (const fbx_track *track = at->model->first_track; track; track = track->next)
            if (track->property == FBX_SCALE) {
                SCB_TRY(add_track_times(s, at->model));
                break;
            }
    }
    const fbx_node *aim[FBX_AIM_COUNT];
    bool is_aimed = fbx_find_aim(r, node, aim);
    if (is_aimed)
        SCB_TRY(add_aim_times(s, aim, &depth));
    SCB_TRY(fbx_charge(r, depth));
    if (s->track_count == 0)
        return SCB_OK;
    SCB_TRY(finish_times(s, depth));
    node_sample *rows = NULL;
    SCB_TRY(WORKSPACE_NEW(&r->graph.space, rows, s->times.count + 1));
    bool can_split = !fbx_source(node->model, FBX_CAMERA) && !fbx_source(node->model, FBX_LIGHT);
    for (size_t i = 0; i < s->times.count; i++) {
        fbx_pose pose = pose_at(r, node, s->times.items[i]);
        if (is_aimed)
            follow_aim(r, aim, s->times.items[i], &pose.local);
        rows[i] = sample_of(&pose);
        node->is_split |= can_split && scb_trs_is_sheared(&pose.local);
    }
    rows[s->times.count] = sample_of(&node->pose);
    return keep_samples(s, (fbx_samples){stack, row, SCB_NONE, sizeof *rows / sizeof(double),
                                         .values = (double *)rows});
}

static scb_status sample_shapes(sampler *s, const fbx_object *stack, uint32_t row)
{
    fbx_reader *r = s->r;
    fbx_mesh *mesh = &r->meshes.items[row];
    const fbx_target *targets = mesh->targets.items;
    const size_t width = mesh->targets.count;
    clear_times(s);
    SCB_TRY(fbx_charge(r, 1 + width));
    for (size_t i = 0; i < width; i++)
        if (targets[i].place == 0)
            SCB_TRY(add_track_times(s, targets[i].channel));
    if (s->track_count == 0)
        return SCB_OK;
    SCB_TRY(finish_times(s, width));
    double *rows = NULL, percent = 0;
    SCB_TRY(WORKSPACE_NEW(&r->graph.space, rows, (s->times.count + 1) * width));
    for (size_t key = 0; key <= s->times.count; key++)
        for (size_t i = 0; i < width; i++) {
            if (targets[i].place == 0)
                percent = key == s->times.count
                              ? targets[i].percent
                              : fbx_percent_at(targets[i].channel, targets[i].percent,
                                               s->times.items[key]);
            rows[key * width + i] = fbx_target_weight(r, &targets[i], percent);
        }
    size_t count = r->samples.count;
    SCB_TRY(keep_samples(s, (fbx_samples){stack, SCB_NONE, row, width, .values = rows}));
    mesh->has_moving_shapes |= r->samples.count > count;
    return SCB_OK;
}

static scb_status sample_stacks(sampler *s)
{
    fbx_reader *r = s->r;
    read_time_settings(s);
    SCB_TRY(fbx_link_takes(&r->graph));
    for (size_t i = 0; i < r->graph.objects.count; i++) {
        const fbx_object *stack = r->graph.objects.items[i];
        if (stack->kind != FBX_STACK)
            continue;
        read_range(s, stack);
        SCB_TRY(fbx_read_tracks(r, stack));
        for (uint32_t row = 1; row < r->nodes.count; row++)
            SCB_TRY(sample_node(s, stack, row));
        for (uint32_t row = 0; row < r->meshes.count; row++)
            SCB_TRY(sample_shapes(s, stack, row));
    }
    return SCB_OK;
}

scb_status fbx_sample_clips(fbx_reader *r)
{
    sampler s = {.r = r};
    scb_status status = sample_stacks(&s);
    free(s.times.items);
    return status;
}

static scb_status add_node_channels(fbx_reader *r, const fbx_samples *samples)
{
    const fbx_node *node = &r->nodes.items[samples->node];
    const node_sample *rows = (const node_sample *)samples->values;
    scb_affine *outer = NULL;
    SCB_TRY(WORKSPACE_NEW(&r->graph.space, outer, 2 * samples->count));
    scb_affine *inner = outer + samples->count;
    for (size_t i = 0; i < samples->count; i++) {
        inner[i] = rows[i].local;
        if (node->is_split)
            fbx_split_transform(rows[i].cancelled_scale, &outer[i], &inner[i]);
    }
    if (node->is_split)
        SCB_TRY(import_add_transform_keys(r->context, node->outer_instance, SCB_KEYS_LINEAR,
                                          samples->times, outer, (uint32_t)samples->count));
    SCB_TRY(import_add_transform_keys(r->context, node->instance, SCB_KEYS_LINEAR, samples->times,
                                      inner, (uint32_t)samples->count));
    workspace_release(&r->graph.space, outer);
    return SCB_OK;
}

static scb_status add_weight_channels(fbx_reader *r, const fbx_samples *samples)
{
    const fbx_mesh *mesh = &r->meshes.items[samples->mesh];
    for (size_t i = 0; i < mesh->ids.count; i++) {
        scb_channel_input channel = {mesh->ids.items[i],      SCB_CHANNEL_WEIGHTS,
                                     SCB_KEYS_LINEAR,         (uint32_t)samples->count,
                                     .times = samples->times, .values = samples->values};
        SCB_TRY(fbx_charge(r, samples->count * samples->width));
        SCB_TRY(scb_builder_add_channel(r->context->builder, &channel, r->context->err));
    }
    return SCB_OK;
}

scb_status fbx_add_clips(fbx_reader *r)
{
    for (size_t i = 0; i < r->meshes.count && r->samples.count > 0; i++)
        SCB_TRY(fbx_add_deformers(r, &r->meshes.items[i]));
    for (size_t i = 0; i < r->samples.count; i++) {
        const fbx_samples *samples = &r->samples.items[i];
        if (i == 0 || samples->stack != samples[-1].stack)
            SCB_TRY(scb_builder_add_clip(r->context->builder,
                                         fbx_text(&r->graph, samples->stack->name), NULL,
                                         r->context->err));
        SCB_TRY(samples->node != SCB_NONE ? add_node_channels(r, samples)
                                          : add_weight_channels(r, samples));
    }
    return SCB_OK;
}

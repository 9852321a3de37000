/* Clips, brought into glTF's ranges. */
#include "export/glb/rig.h"

#include <float.h>

typedef struct clip_writer {
    glb_writer *glb;
    uint32_t id;
    const scb_channel *channels;
    const double *keys;
    double delay; /* Added to all times, since glTF has none before 0. */
    export_text samplers;
    export_text targets; /* The elements of "channels". */
    uint32_t sampler_count;
} clip_writer;

/* glTF's times rise strictly, so keys at one time are moved a float32 step apart. */
static scb_status add_times(const clip_writer *clip, const scb_channel *channel, uint32_t *out)
{
    glb_key key = {GLB_KEY_TIMES, {clip->id, channel->first_time, channel->key_count}};
    if (glb_recall(clip->glb, key, out))
        return SCB_OK;
    float *times = glb_allocate(clip->glb, channel->key_count, sizeof *times);
    for (size_t i = 0; times && i < channel->key_count; i++)
        times[i] = fmaxf(export_finite(clip->keys[channel->first_time + i] + clip->delay),
                         i > 0 ? nextafterf(times[i - 1], FLT_MAX) : 0);
    SCB_TRY(glb_add_accessor(clip->glb, (glb_accessor){GLTF_FLOAT, 1, channel->key_count, 0}, times,
                             GLB_WITH_BOUNDS, out));
    return glb_remember(clip->glb, key, *out);
}

void glb_normalise_rotation(double rotation[4])
{
    double length = sqrt(scb_dot(rotation, rotation) + rotation[3] * rotation[3]);
    for (int k = 0; k < 4; k++)
        rotation[k] = isnormal(length) ? rotation[k] / length : k == 3;
}

static scb_status add_values(const clip_writer *clip, const scb_channel *channel, uint32_t *out)
{
    static const uint32_t widths[] = {3, 4, 3, 1};
    glb_writer *glb = clip->glb;
    size_t width = widths[channel->property], count = channel->value_count / width;
    float *values = glb_allocate(glb, channel->value_count, sizeof *values);
    for (size_t i = 0; values && i < count; i++) {
        double value[4];
        memcpy(value, clip->keys + channel->first_value + i * width, width * sizeof *value);
        bool is_tangent = channel->interpolation == SCB_KEYS_CUBIC && i % 3 != 1;
        if (!is_tangent && channel->property == SCB_CHANNEL_ROTATION)
            glb_normalise_rotation(value);
        for (size_t k = 0; k < width; k++) {
            if (!is_tangent && channel->property == SCB_CHANNEL_TRANSLATION)
                value[k] -= glb->job->lists[glb->rig->nodes[channel->node].list].origin[k];
            values[i * width + k] = export_finite(value[k]);
        }
    }
    glb_accessor accessor = {GLTF_FLOAT, (uint32_t)width, (uint32_t)count, 0};
    return glb_add_accessor(glb, accessor, values, 0, out);
}

static scb_status add_sampler(clip_writer *clip, scb_channel channel)
{
    static const char *const interpolations[] = {GLTF_INTERPOLATIONS};
    if (channel.interpolation == SCB_KEYS_CUBIC && channel.key_count == 1) {
        channel.interpolation = SCB_KEYS_STEP;
        channel.value_count /= 3;
        channel.first_value += channel.value_count;
    }
    uint32_t input, output;
    SCB_TRY(add_times(clip, &channel, &input));
    SCB_TRY(add_values(clip, &channel, &output));
    json_open(&clip->samplers, NULL, "{");
    json_put_integer(&clip->samplers, "input", input);
    json_put_integer(&clip->samplers, "output", output);
    json_put_string(&clip->samplers, "interpolation", interpolations[channel.interpolation]);
    text_put(&clip->samplers, "}");
    return SCB_OK;
}

static glb_key key_of(const clip_writer *clip, const scb_channel *channel)
{
    return (glb_key){GLB_KEY_CHANNEL,
                     {clip->id, channel->node, channel->deformer, channel->property}};
}

static scb_status add_channel(clip_writer *clip, const scb_channel *channel)
{
    static const char *const paths[] = {GLTF_CHANNEL_PATHS};
    const glb_rig *rig = clip->glb->rig;
    bool of_weights = channel->property == SCB_CHANNEL_WEIGHTS;
    size_t count = of_weights ? rig->deformers[channel->deformer].nodes.count
                              : rig->nodes[channel->node].animated.count;
    if (count == 0)
        return SCB_OK;
    SCB_TRY(add_sampler(clip, *channel));
    for (size_t i = 0; i < count; i++) {
        json_open(&clip->targets, NULL, "{");
        json_put_integer(&clip->targets, "sampler", clip->sampler_count);
        json_open(&clip->targets, "target", "{");
        json_put_integer(&clip->targets, "node",
                         of_weights ? rig->deformers[channel->deformer].nodes.items[i]
                                    : rig->nodes[channel->node].animated.items[i]);
        json_put_string(&clip->targets, "path", paths[channel->property]);
        text_put(&clip->targets, "}}");
    }
    clip->sampler_count++;
    return text_check(&clip->targets, clip->glb->job->err);
}

static scb_status add_clip(clip_writer *clip, const scb_clip *record)
{
    glb_writer *glb = clip->glb;
    uint32_t end = record->first_channel + record->channel_count;
    if (clip->delay > 0)
        export_warn(glb->job, "clip \"%s\" is delayed by %g s, since glTF has no negative times",
                    scb_get_name(glb->job->scene, record->name), clip->delay);
    /* Of several channels for one property, the last counts. */
    for (uint32_t i = record->first_channel; i < end; i++)
        SCB_TRY(glb_remember(glb, key_of(clip, &clip->channels[i]), i));
    for (uint32_t i = record->first_channel, last; i < end; i++)
        if (glb_recall(glb, key_of(clip, &clip->channels[i]), &last) && last == i)
            SCB_TRY(add_channel(clip, &clip->channels[i]));
    if (clip->sampler_count == 0)
        return SCB_OK;
    SCB_TRY(text_check(&clip->samplers, glb->job->err));
    export_text *json = glb_begin(glb, GLB_ANIMATIONS);
    glb_put_name(glb, json, record->name);
    glb_move_array(json, "samplers", &clip->samplers);
    glb_move_array(json, "channels", &clip->targets);
    return glb_end(glb, GLB_ANIMATIONS, NULL);
}

scb_status glb_add_clips(glb_writer *glb)
{
    const scb_scene *scene = glb->job->scene;
    const scb_clip *clips = scb_get_table(scene, SCB_TABLE_CLIPS, NULL);
    scb_status status = SCB_OK;
    for (uint32_t i = 0; status == SCB_OK && i < glb->job->counts[SCB_TABLE_CLIPS]; i++) {
        clip_writer clip = {.glb = glb,
                            .id = i,
                            .channels = scb_get_table(scene, SCB_TABLE_CHANNELS, NULL),
                            .keys = scb_get_table(scene, SCB_TABLE_KEYS, NULL),
                            .delay = fmax(-clips[i].start, 0)};
        status = add_clip(&clip, &clips[i]);
        free(clip.samplers.chars.items);
        free(clip.targets.chars.items);
    }
    return status;
}

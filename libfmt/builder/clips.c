/* Clips and their channels. */
#include "builder/state.h"

#include "container/keys.h"

scb_status scb_builder_add_clip(scb_builder *builder, const char *name, uint32_t *out_id,
                                scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    scb_clip clip = {.first_channel = SCB_COUNT_OF(builder, CHANNELS)};
    scb_status status = scb_add_name(builder, name, &clip.name, err);
    if (status == SCB_OK)
        status = scb_store_row(builder, SCB_TABLE_CLIPS, &clip, err);
    return scb_end_call(builder, &before, status, SCB_TABLE_CLIPS, out_id);
}

static scb_status check_channel(const scb_builder *builder, const scb_channel_input *input,
                                scb_error *err)
{
    if (!input || SCB_COUNT_OF(builder, CLIPS) == 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, input ? "add a clip first" : "no channel");
    SCB_TRY(SCB_CHECK_SPARE(input, "scb_channel_input", err));
    if (input->property > SCB_CHANNEL_WEIGHTS || input->interpolation > SCB_KEYS_CUBIC)
        return scb_fail(err, SCB_ERR_ARGUMENT, "a channel's property or interpolation is unknown");
    if (input->key_count == 0 || !input->times || !input->values)
        return scb_fail(err, SCB_ERR_ARGUMENT, "a channel has no keys");
    for (uint32_t i = 0; i < input->key_count; i++)
        if (!isfinite(input->times[i]) || (i > 0 && input->times[i] < input->times[i - 1]))
            return scb_fail(err, SCB_ERR_ARGUMENT,
                            "the time of key %u is not finite, or before that of the previous key",
                            i);
    return SCB_OK;
}

static scb_status find_target(scb_builder *builder, uint32_t target, scb_channel *channel,
                              scb_error *err)
{
    SCB_TRY(scb_index_rig(builder, err));
    if (channel->property != SCB_CHANNEL_WEIGHTS)
        return scb_need_rig_node(builder, target, &channel->node, err);
    channel->deformer = scb_find_deformer(builder, target);
    if (channel->deformer == SCB_NONE || scb_channel_width(&builder->tables, channel) == 0)
        return scb_fail(err, SCB_ERR_ARGUMENT, "mesh %u has no morph targets to animate", target);
    return SCB_OK;
}

static scb_status add_keys(scb_builder *builder, const scb_channel_input *input,
                           scb_channel *channel, scb_error *err)
{
    uint64_t count = scb_channel_value_count(&builder->tables, channel);
    if (count >= SCB_NONE)
        return scb_fail(err, SCB_ERR_LIMIT, "a channel has too many values");
    channel->value_count = (uint32_t)count;
    for (uint32_t i = 0; i < count; i++)
        if (!isfinite((float)input->values[i]))
            return scb_fail(err, SCB_ERR_ARGUMENT, "a value of key %u is not finite in float32",
                            i / (channel->value_count / channel->key_count));
    SCB_TRY(scb_add_run(builder, SCB_TABLE_KEYS, (scb_array){input->times, 0}, input->key_count,
                        &channel->first_time, err));
    return scb_add_run(builder, SCB_TABLE_KEYS, (scb_array){input->values, 0}, count,
                       &channel->first_value, err);
}

/* A skeleton's bones move no mesh of their own, so they need no place in the top-level BVH. */
static void make_movable(scb_builder *builder, uint32_t id)
{
    scb_instance *instance = &builder->tables.instances.items[id];
    if (scb_places_list(instance)
            ? builder->tables.lists.items[instance->target].placement_count > 0
            : instance->target != SCB_NONE)
        instance->flags |= SCB_INSTANCE_MOVABLE;
}

static scb_status add_channel(scb_builder *builder, const scb_channel_input *input, scb_error *err)
{
    SCB_TRY(check_channel(builder, input, err));
    scb_channel channel = {.node = SCB_NONE,
                           .deformer = SCB_NONE,
                           .property = input->property,
                           .interpolation = input->interpolation,
                           .key_count = input->key_count};
    SCB_TRY(find_target(builder, input->target, &channel, err));
    SCB_TRY(add_keys(builder, input, &channel, err));
    SCB_TRY(scb_store_row(builder, SCB_TABLE_CHANNELS, &channel, err));
    scb_clip *clip = &builder->tables.clips.items[builder->tables.clips.count - 1];
    double start = input->times[0], end = input->times[input->key_count - 1];
    clip->start = clip->channel_count ? scb_lesser(start, clip->start) : start;
    clip->end = clip->channel_count ? scb_greater(end, clip->end) : end;
    clip->channel_count++;
    if (channel.node != SCB_NONE)
        make_movable(builder, input->target);
    return SCB_OK;
}

scb_status scb_builder_add_channel(scb_builder *builder, const scb_channel_input *channel,
                                   scb_error *err)
{
    scb_checkpoint before;
    SCB_TRY(scb_begin_call(builder, &before, err));
    return scb_end_call(builder, &before, add_channel(builder, channel, err), SCB_TABLE_CHANNELS,
                        NULL);
}

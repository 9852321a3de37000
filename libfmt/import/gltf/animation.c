/* Clips. One that is broken is left out with a warning, since the scene is whole without it. */
#include "import/gltf/gltf.h"

static const char *const paths[] = {GLTF_CHANNEL_PATHS};
static const char *const interpolations[] = {GLTF_INTERPOLATIONS};

/* The position of a word in a list, or SCB_NONE. */
static uint32_t position_of(const char *word, const char *const *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(word, words[i]) == 0)
            return i;
    return SCB_NONE;
}

static uint32_t property_of(gltf_item channel)
{
    const char *path = gltf_string(gltf_child(channel, "target"), "path", "");
    return position_of(path, paths, sizeof paths / sizeof *paths);
}

/* NULL unless the channel animates a property of a node that is known here. */
static gltf_node *node_of(const gltf_reader *reader, gltf_item channel)
{
    uint32_t index = gltf_index(gltf_child(channel, "target"), "node");
    return index == SCB_NONE || property_of(channel) == SCB_NONE ? NULL : &reader->nodes[index];
}

static scb_status forgive(gltf_reader *reader, scb_status status, const char *what)
{
    if (status != SCB_ERR_INVALID && status != SCB_ERR_ARGUMENT && status != SCB_ERR_IO)
        return status;
    import_warn(reader->context, NULL, "%s; %s is left out", reader->err->message, what);
    return SCB_OK;
}

scb_status gltf_plan_animations(gltf_reader *reader)
{
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_ANIMATIONS); i++) {
        scb_status status = gltf_verify_element(reader, GLTF_ANIMATIONS, i);
        SCB_TRY(forgive(reader, status, "the animation"));
        gltf_item animation = gltf_at(reader, GLTF_ANIMATIONS, i);
        for (uint32_t k = 0; status == SCB_OK && k < gltf_length(animation, "channels"); k++) {
            gltf_item channel = gltf_element(animation, "channels", k);
            gltf_node *node = node_of(reader, channel);
            bool of_weights = property_of(channel) == SCB_CHANNEL_WEIGHTS;
            if (node && of_weights && node->mesh != SCB_NONE)
                node->posed = node->morphs = true;
            reader->moves_nodes |= node && !of_weights;
        }
    }
    return SCB_OK;
}

/* All numbers of the accessor under `key`. It is charged once for each instance of the node. */
static scb_status read_numbers(gltf_reader *reader, gltf_item sampler, const char *key,
                               uint32_t components, uint32_t *out_count, double **out)
{
    gltf_accessor accessor;
    SCB_TRY(gltf_required_index(reader, sampler, key, &(uint32_t){0}));
    SCB_TRY(gltf_get_vectors(reader, sampler, key, components, components, &accessor));
    SCB_TRY(gltf_charge(reader, sampler, sizeof(double) * components * accessor.count));
    *out_count = accessor.count;
    *out = gltf_allocate(&reader->scratch, accessor.count, components * sizeof(double));
    if (!*out)
        return scb_fail_memory(reader->err);
    for (size_t i = 0; i < accessor.count; i++) {
        float element[4] = {0};
        gltf_read_element(&accessor, i, element);
        for (size_t k = 0; k < components; k++)
            (*out)[i * components + k] = element[k];
    }
    return SCB_OK;
}

/* Fills all of `out` but its target. `width` is how many elements of the output a value has. */
static scb_status read_sampler(gltf_reader *reader, gltf_item sampler, uint32_t width,
                               scb_channel_input *out, double **out_values)
{
    static const uint32_t components[] = {3, 4, 3, 1};
    out->interpolation =
        position_of(gltf_string(sampler, "interpolation", "LINEAR"), interpolations,
                    sizeof interpolations / sizeof *interpolations);
    if (out->interpolation == SCB_NONE)
        return gltf_fail(reader, sampler, "a sampler's interpolation is unknown");
    double *times = NULL;
    uint32_t count = 0;
    SCB_TRY(read_numbers(reader, sampler, "input", 1, &out->key_count, &times));
    SCB_TRY(read_numbers(reader, sampler, "output", components[out->property], &count, out_values));
    uint64_t wanted = (uint64_t)out->key_count * width;
    if (wanted > count || count != wanted * (out->interpolation == SCB_KEYS_CUBIC ? 3 : 1))
        return gltf_fail(reader, sampler, "a sampler's %u outputs do not fit its %u times", count,
                         out->key_count);
    out->times = times;
    out->values = *out_values;
    return SCB_OK;
}

/* Animates one instance of a node, as nodes.c placed it. */
static scb_status move_instance(gltf_reader *reader, gltf_item node, gltf_item sampler,
                                uint32_t property, const gltf_placing *placing)
{
    scb_channel_input input = {.target = placing->instance, .property = property};
    double *values = NULL, centre[3] = {0};
    SCB_TRY(read_sampler(reader, sampler, 1, &input, &values));
    if (placing->is_root)
        gltf_doubles(gltf_extension(reader->root, "CESIUM_RTC"), "center", centre);
    bool is_cubic = input.interpolation == SCB_KEYS_CUBIC;
    for (size_t i = 0; property == SCB_CHANNEL_TRANSLATION && i < input.key_count; i++)
        for (size_t k = 0; k < 3; k++)
            values[(is_cubic ? 9 * i + 3 : 3 * i) + k] += centre[k];
    scb_builder *builder = reader->context->builder;
    SCB_TRY(gltf_blame(reader, sampler, scb_builder_add_channel(builder, &input, reader->err)));
    if (gltf_get(node, "matrix"))
        return SCB_OK;
    scb_trs rest = gltf_read_trs(node);
    for (int k = 0; k < 3; k++)
        rest.translation[k] += centre[k];
    return scb_builder_set_rest_pose(builder, placing->instance, rest.translation, rest.rotation,
                                     rest.scale, reader->err);
}

static scb_status add_channel(gltf_reader *reader, gltf_item animation, gltf_item channel)
{
    const gltf_node *node = node_of(reader, channel);
    if (!node) {
        import_leave_out(reader->context, "animated property", 1);
        return SCB_OK;
    }
    gltf_item sampler = gltf_element(animation, "samplers", gltf_index(channel, "sampler"));
    if (!sampler.json)
        return gltf_fail(reader, animation, "a channel's sampler does not exist");
    uint32_t property = property_of(channel);
    if (property != SCB_CHANNEL_WEIGHTS) {
        gltf_item item = gltf_at(reader, GLTF_NODES, (uint32_t)(node - reader->nodes));
        for (uint32_t i = node->first_placing; i != SCB_NONE; i = reader->placings.items[i].next)
            SCB_TRY(move_instance(reader, item, sampler, property, &reader->placings.items[i]));
        return SCB_OK;
    }
    if (node->target_count == 0)
        return SCB_OK;
    scb_channel_input input = {.target = node->mesh_id, .property = property};
    SCB_TRY(read_sampler(reader, sampler, node->target_count, &input, &(double *){NULL}));
    return gltf_blame(reader, sampler,
                      scb_builder_add_channel(reader->context->builder, &input, reader->err));
}

static scb_status add_clip(gltf_reader *reader, gltf_item animation)
{
    const char *name = NULL;
    SCB_TRY(gltf_name(reader, animation, NULL, &name));
    SCB_TRY(scb_builder_add_clip(reader->context->builder, name, NULL, reader->err));
    for (uint32_t i = 0; i < gltf_length(animation, "channels"); i++) {
        scb_status status = add_channel(reader, animation, gltf_element(animation, "channels", i));
        gltf_drain(&reader->scratch);
        SCB_TRY(forgive(reader, status, "the channel"));
    }
    return SCB_OK;
}

scb_status gltf_add_animations(gltf_reader *reader)
{
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_NODES); i++) {
        const gltf_node *node = &reader->nodes[i];
        bool has_skin = gltf_get(gltf_at(reader, GLTF_NODES, i), "skin") != NULL;
        bool deforms = node->morphs || (node->posed && has_skin && reader->moves_nodes);
        if (!deforms || node->first_placing == SCB_NONE)
            continue;
        scb_status status = gltf_add_deformer(reader, i);
        gltf_drain(&reader->scratch);
        SCB_TRY(forgive(reader, status, "the mesh's animation"));
    }
    for (uint32_t i = 0; i < gltf_count(reader, GLTF_ANIMATIONS); i++)
        if (reader->arrays[GLTF_ANIMATIONS].is_verified[i])
            SCB_TRY(add_clip(reader, gltf_at(reader, GLTF_ANIMATIONS, i)));
    return SCB_OK;
}

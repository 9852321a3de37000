/* Writing one node. */
#include "export/glb/node.h"

static void put_vector(export_text *json, const char *key, const double *values,
                       const double *defaults, size_t count)
{
    bool is_default = true;
    for (size_t i = 0; i < count; i++)
        is_default = is_default && values[i] == defaults[i];
    if (is_default)
        return;
    char text[5 * DECIMAL_MAX_BYTES] = "[";
    char *at = text + 1;
    for (size_t i = 0; i < count; i++) {
        at = decimal_write_exact(at, isfinite(values[i]) ? values[i] : 0);
        *at++ = i + 1 < count ? ',' : ']';
    }
    *at = 0;
    json_open(json, key, text);
}

/* In a far scene, rounding a rotation to float32 would move what lies below it by centimetres. */
static void put_transform(const export_job *job, export_text *json, scb_trs parts)
{
    if (!export_has_residuals(job)) {
        for (int i = 0; i < 4; i++)
            parts.rotation[i] = scb_nearest_float(parts.rotation[i]) + 0.0;
        for (int i = 0; i < 3; i++)
            parts.scale[i] = scb_nearest_float(parts.scale[i]);
    }
    put_vector(json, "translation", parts.translation, (double[3]){0}, 3);
    put_vector(json, "rotation", parts.rotation, (double[]){0, 0, 0, 1}, 4);
    put_vector(json, "scale", parts.scale, (double[]){1, 1, 1}, 3);
}

void glb_pop_children(glb_writer *glb, export_text *json, const char *key, size_t first)
{
    if (first == glb->children.count)
        return;
    json_open(json, key, "[");
    for (size_t i = first; i < glb->children.count; i++)
        json_put_integer(json, NULL, glb->children.items[i]);
    text_put(json, "]");
    glb->children.count = first;
}

static void pop_members(glb_writer *glb, export_text *json, size_t first)
{
    if (first == glb->members.chars.count)
        return;
    /* A comma parts them from any that lie below. */
    size_t start = first > 0 ? first + 1 : 0;
    json_open(json, NULL, "");
    text_append(json, glb->members.chars.items + start, glb->members.chars.count - start);
    glb->members.chars.count = first;
}

bool glb_has_extras(const export_job *job, const scb_instance *instance)
{
    return instance->mask != SCB_MASK_ALL || instance->user_id != SCB_NONE ||
           (instance->flags & SCB_INSTANCE_MOVABLE) ||
           (job->counts[SCB_TABLE_EXTRAS] &&
            scb_get_extras(job->scene, SCB_TABLE_INSTANCES, (uint32_t)(instance - job->instances)));
}

static void put_extras(glb_writer *glb, export_text *json, const scb_instance *instance)
{
    export_text own = {0};
    if (instance->mask != SCB_MASK_ALL)
        json_put_integer(&own, GLTF_EXTRA_MASK, instance->mask);
    if (instance->user_id != SCB_NONE)
        json_put_integer(&own, GLTF_EXTRA_USER_ID, instance->user_id);
    if (instance->flags & SCB_INSTANCE_MOVABLE)
        json_open(&own, GLTF_EXTRA_MOVABLE, "true");
    glb_put_extras(glb, json, SCB_TABLE_INSTANCES, (uint32_t)(instance - glb->job->instances),
                   &own);
}

static void put_hidden(glb_writer *glb, export_text *json)
{
    json_open(json, "extensions", "{");
    glb_open_extension(glb, json, "KHR_node_visibility");
    json_open(json, "visible", "false");
    text_put(json, "}}");
}

/* Notes the node that is being written as one that holds a deformed mesh. */
static scb_status put_deformer(glb_writer *glb, export_text *json, uint32_t id)
{
    glb_rig *rig = glb->rig;
    glb_skin skin = {id, (uint32_t)rig->deformers[id].nodes.count};
    if (rig->deformer_records[id].node != SCB_NONE) {
        json_put_integer(json, "skin", rig->skins.count);
        if (!SCB_PUSH(&rig->skins, skin))
            return scb_fail_memory(glb->job->err);
    }
    return SCB_PUSH(&rig->deformers[id].nodes, glb->counts[GLB_NODES])
               ? SCB_OK
               : scb_fail_memory(glb->job->err);
}

/* Writes the node, which takes its children's place on the stack. */
static scb_status push_node(glb_writer *glb, const glb_node *made, const scb_trs *transform)
{
    SCB_TRY(text_check(&glb->members, glb->job->err));
    export_text *json = glb_begin(glb, GLB_NODES);
    glb_put_name(glb, json, made->name);
    put_transform(glb->job, json, *transform);
    if (made->mesh != SCB_NONE)
        json_put_integer(json, "mesh", made->mesh);
    if (made->mesh != SCB_NONE && made->deformer != SCB_NONE)
        SCB_TRY(put_deformer(glb, json, made->deformer));
    glb_pop_children(glb, json, "children", made->first_child);
    if (made->instance && glb_has_extras(glb->job, made->instance))
        put_extras(glb, json, made->instance);
    if (made->instance && made->instance->mask == 0)
        put_hidden(glb, json);
    pop_members(glb, json, made->first_member);
    if (!SCB_PUSH(&glb->children, glb->counts[GLB_NODES]))
        return scb_fail_memory(glb->job->err);
    return glb_end(glb, GLB_NODES, NULL);
}

scb_status glb_push_nodes(glb_writer *glb, glb_node made, const scb_trs *outer,
                          const scb_trs *inner)
{
    if (inner) {
        glb_node contents = made;
        contents.name = 0;
        contents.instance = NULL;
        SCB_TRY(push_node(glb, &contents, inner));
        made.mesh = SCB_NONE;
    }
    return push_node(glb, &made, outer);
}

scb_status glb_add_node(glb_writer *glb, glb_node made)
{
    scb_trs outer;
    scb_trs inner;
    scb_trs_split(&made.transform, &outer, &inner);
    return glb_push_nodes(glb, made, &outer, scb_trs_is_sheared(&made.transform) ? &inner : NULL);
}

scb_status glb_add_aimed_node(glb_writer *glb, glb_node made)
{
    scb_trs aimed;
    return scb_trs_aim(&made.transform, &aimed) ? push_node(glb, &made, &aimed)
                                                : glb_add_node(glb, made);
}

glb_node glb_start_node(const glb_writer *glb, uint32_t name, scb_affine transform,
                        const scb_affine *outer)
{
    glb_node made = {.name = name,
                     .transform = transform,
                     .mesh = SCB_NONE,
                     .deformer = SCB_NONE,
                     .first_child = glb->children.count,
                     .first_member = glb->members.chars.count};
    if (outer)
        made.transform = scb_chain_affine(outer, &made.transform);
    return made;
}

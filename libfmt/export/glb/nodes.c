/* Scenes and nodes. A glTF node has one parent, so a shared list is written once for each place.
 * Children are written before their parent, which then knows their indices. */
#include "export/glb/node.h"

#include "base/parallel.h"
#include "base/units.h"

#include <string.h>

/* Shorter runs stay nodes, which every program reads. */
#define MIN_INSTANCED_RUN 1024U

/* Whether the instance is nothing but a mesh and a transform. */
static bool is_bare(const glb_writer *glb, const scb_instance *instance)
{
    const export_job *job = glb->job;
    return instance->name == 0 &&
           glb_rig_node_of(glb, (uint32_t)(instance - job->instances)) == SCB_NONE &&
           !glb_has_extras(job, instance) && SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH &&
           job->meshes[instance->target].triangle_count > 0;
}

/* Whether the float32 of EXT_mesh_gpu_instancing would move the instance by half a millimetre. */
static bool needs_float64(const export_job *job, uint32_t instance)
{
    for (int k = 0; job->transform_residuals && k < 3; k++)
        if (fabsf(job->transform_residuals[instance].rows[k][3]) > 0x1p-11F)
            return true;
    return false;
}

static uint32_t measure_run(const glb_writer *glb, uint32_t first, uint32_t end)
{
    const export_job *job = glb->job;
    const scb_instance *leader = &job->instances[first];
    uint32_t i = first;
    for (; i < end; i++) {
        const scb_instance *instance = &job->instances[i];
        scb_affine transform = scb_widen_transform(&job->transforms[i]);
        if (instance->target != leader->target || instance->material != leader->material ||
            !is_bare(glb, instance) || scb_trs_is_sheared(&transform) || needs_float64(job, i))
            break;
    }
    return i - first;
}

/* Finds the instanced runs, and counts each list's nodes, in doubles, which cannot wrap. */
static void plan_lists(glb_writer *glb, double *node_counts)
{
    const export_job *job = glb->job;
    uint32_t min_run = glb_has_instance_tables(glb) ? 2 : MIN_INSTANCED_RUN;
    for (uint32_t id = 0; id < job->counts[SCB_TABLE_LISTS]; id++) {
        uint32_t end = job->lists[id].first_instance + job->lists[id].instance_count;
        for (uint32_t i = job->lists[id].first_instance; i < end;) {
            const scb_instance *instance = &job->instances[i];
            uint32_t length = measure_run(glb, i, end);
            glb->run_lengths[i] = length >= min_run ? length : 0;
            node_counts[id] += length >= min_run || length == 0 ? 1 : length;
            if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST)
                node_counts[id] += node_counts[instance->target];
            i += length ? length : 1;
        }
    }
}

typedef struct instanced_run {
    const scb_transform *transforms;
    float *parts[3]; /* Translations, rotations and scales. */
} instanced_run;

static scb_status split_transforms(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    const instanced_run run = *(const instanced_run *)context;
    for (size_t i = first; i < end; i++) {
        scb_affine transform = scb_widen_transform(&run.transforms[i]);
        scb_trs outer;
        scb_trs inner;
        scb_trs_split(&transform, &outer, &inner);
        for (size_t k = 0; k < 3; k++) {
            run.parts[0][3 * i + k] = (float)outer.translation[k];
            run.parts[2][3 * i + k] = (float)outer.scale[k];
        }
        for (size_t k = 0; k < 4; k++)
            run.parts[1][4 * i + k] = (float)outer.rotation[k] + 0.0F;
    }
    return SCB_OK;
}

/* Adds the accessors of translation, rotation and scale, one after another. */
static scb_status add_run_transforms(glb_writer *glb, uint32_t first, uint32_t count)
{
    const export_job *job = glb->job;
    float *floats = glb_allocate(glb, count, 10 * sizeof(float));
    if (!floats)
        return scb_fail_memory(job->err);
    instanced_run run = {job->transforms + first,
                         {floats, floats + 3 * (size_t)count, floats + 7 * (size_t)count}};
    SCB_TRY(
        scb_parallel_for(split_transforms, &run, count, 8192, job->options.thread_count, job->err));
    for (size_t i = 0; i < 3; i++) {
        glb_accessor accessor = {GLTF_FLOAT, i == 1 ? 4 : 3, count, .view = SCB_NONE};
        SCB_TRY(glb_add_accessor(glb, accessor, run.parts[i], 0, NULL));
    }
    return SCB_OK;
}

static scb_status push_instancing(glb_writer *glb, uint32_t first)
{
    uint32_t count = glb->run_lengths[first];
    glb_key key = {GLB_KEY_RUN, {first}};
    uint32_t accessor;
    if (!glb_recall(glb, key, &accessor)) {
        accessor = glb->counts[GLB_ACCESSORS];
        SCB_TRY(add_run_transforms(glb, first, count));
        SCB_TRY(glb_remember(glb, key, accessor));
    }
    export_text *json = &glb->members;
    json_open(json, "extensions", "{");
    glb_open_extension(glb, json, GLB_INSTANCING);
    json_open(json, "attributes", "{");
    json_put_integer(json, "TRANSLATION", accessor);
    json_put_integer(json, "ROTATION", accessor + 1);
    json_put_integer(json, "SCALE", accessor + 2);
    SCB_TRY(glb_add_instance_tables(glb, first, count, json));
    text_put(json, "}}}");
    glb->has_instancing = true;
    return SCB_OK;
}

/* How many instances from this one on become a single node. */
static uint32_t instances_in_node(const glb_writer *glb, uint32_t first)
{
    return glb->run_lengths[first] ? glb->run_lengths[first] : 1;
}

/* glTF puts a skinned mesh where its joints are, so only the deformer's own node can show it. */
static bool can_deform(const glb_writer *glb, uint32_t deformer, uint32_t instance)
{
    const export_job *job = glb->job;
    uint32_t rig_node = glb->rig->deformer_records[deformer].node;
    if (rig_node == SCB_NONE || glb->rig->records[rig_node].instance == instance)
        return true;
    const scb_instance *owner = &job->instances[glb->rig->records[rig_node].instance];
    return SCB_TARGET_KIND(*owner) == SCB_TARGET_LIST &&
           instance - job->lists[owner->target].first_instance <
               job->lists[owner->target].instance_count;
}

/* Gives the node the mesh of an instance, or of the run that starts there. */
static scb_status hold_mesh(glb_writer *glb, uint32_t first, uint32_t override, glb_node *holder)
{
    const scb_instance *instance = &glb->job->instances[first];
    uint32_t material = SCB_INHERIT_MATERIAL(override, *instance);
    holder->deformer = glb_deformer_of(glb, instance->target);
    bool is_still = holder->deformer != SCB_NONE && !can_deform(glb, holder->deformer, first);
    if (is_still) {
        export_warn(glb->job, "left out: the animation of a further instance of a skinned mesh");
        holder->deformer = SCB_NONE;
    }
    SCB_TRY(glb_add_mesh(glb, instance->target, material, is_still, &holder->mesh));
    return glb->run_lengths[first] ? push_instancing(glb, first) : SCB_OK;
}

/* The importer makes such a list of a node that has both a mesh and children or copies. */
static bool starts_with_own_mesh(const glb_writer *glb, const scb_list *list)
{
    if (list->instance_count < 2)
        return false;
    uint32_t first = list->first_instance;
    scb_affine transform = scb_widen_transform(&glb->job->transforms[first]);
    return glb->run_lengths[first] ||
           (scb_is_identity(&transform) && is_bare(glb, &glb->job->instances[first]));
}

/* Pushes the nodes of a list's instances, but for the first `skipped`. A scene's origin and units
 * go into its root nodes, as `outer`; the lists below stay relative to their own origins.
 * `items`, unless NULL, are the cameras and lights that will be siblings of these nodes. */
static scb_status add_instances(glb_writer *glb, const scb_list *list, uint32_t skipped,
                                uint32_t override, const scb_affine *outer, glb_items *items)
{
    const export_job *job = glb->job;
    uint32_t end = list->first_instance + list->instance_count;
    for (uint32_t i = list->first_instance + skipped; i < end; i += instances_in_node(glb, i)) {
        const scb_instance *instance = &job->instances[i];
        glb_node made =
            glb_start_node(glb, instance->name,
                           glb->run_lengths[i] ? SCB_IDENTITY : export_transform(job, i), outer);
        made.instance = instance;
        uint32_t rig_node = glb_rig_node_of(glb, i);
        glb_items *carried =
            glb->rig && rig_node != SCB_NONE ? &glb->rig->nodes[rig_node].items : NULL;
        if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST) {
            const scb_list *inner = &job->lists[instance->target];
            uint32_t material = SCB_INHERIT_MATERIAL(override, *instance);
            uint32_t held = 0;
            /* A node has one "extensions" member, which a hidden one needs for itself. */
            if (instance->mask != 0 && starts_with_own_mesh(glb, inner)) {
                held = instances_in_node(glb, inner->first_instance);
                SCB_TRY(hold_mesh(glb, inner->first_instance, material, &made));
            }
            SCB_TRY(add_instances(glb, inner, held, material, NULL, carried));
        } else if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH) {
            SCB_TRY(hold_mesh(glb, i, override, &made));
        }
        if (rig_node != SCB_NONE)
            SCB_TRY(glb_add_rig_node(glb, rig_node, made));
        else if (SCB_TARGET_KIND(*instance) == SCB_TARGET_NONE)
            SCB_TRY(glb_add_empty_node(glb, made, items));
        else
            SCB_TRY(glb_add_node(glb, made));
    }
    return SCB_OK;
}

/* A clip replaces a node's whole transform, so a scene with a rig has `to_gltf` in a new root. */
static scb_status add_roots(glb_writer *glb, const scb_affine *to_gltf)
{
    const scb_list *root = &glb->job->lists[glb->scene->list];
    if (!glb->rig)
        return add_instances(glb, root, 0, SCB_NONE, to_gltf, &glb->root_items);
    glb_node made = glb_start_node(glb, 0, *to_gltf, NULL);
    SCB_TRY(add_instances(glb, root, 0, SCB_NONE, NULL, &glb->root_items));
    return scb_is_identity(to_gltf) && !glb->rig->needs_one_root ? SCB_OK : glb_add_node(glb, made);
}

static scb_status add_scene(glb_writer *glb, uint32_t index)
{
    const scb_scene_record *scene = glb->scene = &glb->job->scenes[index];
    const scb_list *root = &glb->job->lists[scene->list];
    scb_units units;
    scb_get_units(glb->job->scene, index, &units);
    glb->metres_per_unit = units.metres_per_unit > 0 ? units.metres_per_unit : 1;
    scb_affine turn = scb_convert_units(units, SCB_METRES_Y_UP);
    scb_affine shift = scb_translation(root->origin[0], root->origin[1], root->origin[2]);
    scb_affine to_gltf = scb_chain_affine(&turn, &shift);
    glb_plan_items(glb);
    SCB_TRY(add_roots(glb, &to_gltf));
    SCB_TRY(glb_add_root_items(glb, &to_gltf));
    export_text *json = glb_begin(glb, GLB_SCENES);
    glb_put_name(glb, json, scene->name);
    glb_put_extras(glb, json, SCB_TABLE_LISTS, scene->list, NULL);
    glb_pop_children(glb, json, "nodes", 0);
    return glb_end(glb, GLB_SCENES, NULL);
}

scb_status glb_add_scenes(glb_writer *glb)
{
    const export_job *job = glb->job;
    double *node_counts = glb_allocate(glb, job->counts[SCB_TABLE_LISTS], sizeof *node_counts);
    glb->run_lengths = glb_allocate(glb, job->counts[SCB_TABLE_INSTANCES], sizeof(uint32_t));
    glb->next_item =
        glb_allocate(glb, (size_t)job->counts[SCB_TABLE_CAMERAS] + job->counts[SCB_TABLE_LIGHTS],
                     sizeof(uint32_t));
    if (!node_counts || !glb->run_lengths || !glb->next_item)
        return scb_fail_memory(job->err);
    plan_lists(glb, node_counts);
    bool takes_all = job->only_scene == SCB_NONE;
    uint32_t first = takes_all ? 0 : job->only_scene;
    uint32_t end = takes_all ? job->counts[SCB_TABLE_SCENES] : first + 1;
    double node_count = 0;
    for (uint32_t i = first; i < end; i++)
        node_count += node_counts[job->scenes[i].list];
    if (node_count > GLB_MAX_NODES)
        return scb_fail(job->err, SCB_ERR_LIMIT,
                        "shared lists would expand to %.0f nodes, past the limit of %.0f for GLB",
                        node_count, GLB_MAX_NODES);
    for (uint32_t i = first; i < end; i++)
        SCB_TRY(add_scene(glb, i));
    return SCB_OK;
}

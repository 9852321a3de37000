/* Scenes and nodes. A glTF node has one parent, so a shared list is written once for each place.
 * Children are written before their parent, which then knows their indices. */
#include "export/glb/glb.h"

#include <math.h>
#include <string.h>

#define MAX_NODES 0x1p24
/* Shorter runs stay nodes, which every program reads. */
#define MIN_INSTANCED_RUN 1024U

typedef struct node {
    uint32_t name;
    scb_affine transform;
    uint32_t mesh;
    size_t first_child; /* Its children are the stack from here up. */
    const scb_instance *instance;
    json_t *more; /* Further members, owned; or NULL. */
} node;

typedef struct node_writer {
    glb_writer *glb;
    export_job *job;
    SCB_ARRAY(uint32_t) stack;
} node_writer;

static void put(const node_writer *out, glb_array array, const char *text)
{
    glb_append(out->glb, array, text, strlen(text));
}

static char *write_numbers(char *at, const char *key, const double *values, const double *defaults,
                           size_t count)
{
    bool is_default = true;
    for (size_t i = 0; i < count; i++)
        is_default = is_default && values[i] == defaults[i];
    if (is_default)
        return at;
    at = stpcpy(at, key);
    for (size_t i = 0; i < count; i++) {
        at = decimal_write_exact(at, isfinite(values[i]) ? values[i] : 0);
        *at++ = i + 1 < count ? ',' : ']';
    }
    return stpcpy(at, ",");
}

static void put_transform(const node_writer *out, const trs *parts)
{
    const float *q = parts->rotation;
    const float *s = parts->scale;
    char text[16 * DECIMAL_MAX_BYTES];
    char *at = write_numbers(text, "\"translation\":[", parts->translation, (double[3]){0}, 3);
    at = write_numbers(at, "\"rotation\":[", (double[]){q[0], q[1], q[2], q[3]},
                       (double[]){0, 0, 0, 1}, 4);
    at = write_numbers(at, "\"scale\":[", (double[]){s[0], s[1], s[2]}, (double[]){1, 1, 1}, 3);
    glb_append(out->glb, GLB_NODES, text, (size_t)(at - text));
}

static void put_integer(const node_writer *out, glb_array array, const char *before, uint32_t value,
                        const char *after)
{
    char text[4 * DECIMAL_MAX_BYTES];
    stpcpy(decimal_write_integer(stpcpy(text, before), value), after);
    put(out, array, text);
}

/* Takes them off the stack. */
static void put_children(node_writer *out, glb_array array, const char *key, size_t first)
{
    for (size_t i = first; i < out->stack.count; i++)
        put_integer(out, array, i == first ? key : "", out->stack.items[i],
                    i + 1 < out->stack.count ? "," : "],");
    out->stack.count = first;
}

static void put_members(const node_writer *out, glb_array array, json_t *members)
{
    const char *key;
    json_t *value;
    json_object_foreach(members, key, value)
    {
        put(out, array, "\"");
        put(out, array, key);
        put(out, array, "\":");
        glb_append_json(out->glb, array, json_incref(value));
        put(out, array, ",");
    }
    json_decref(members);
}

static void put_name(const node_writer *out, glb_array array, uint32_t name)
{
    if (name == 0)
        return;
    json_t *members = json_object();
    glb_set_name(out->glb, members, name);
    put_members(out, array, members);
}

/* Every member ends in a comma, and the last must not. */
static void close_object(const node_writer *out, glb_array array, const char *closing)
{
    glb_text *text = &out->glb->texts[array];
    text->count -= text->count > 0 && text->items[text->count - 1] == ',';
    put(out, array, closing);
}

static bool has_extras(const scb_instance *instance)
{
    return instance->mask != SCB_MASK_ALL || instance->user_id != SCB_NONE ||
           (instance->flags & SCB_INSTANCE_MOVABLE);
}

static void put_extras(const node_writer *out, const scb_instance *instance)
{
    put(out, GLB_NODES, "\"extras\":{");
    if (instance->mask != SCB_MASK_ALL)
        put_integer(out, GLB_NODES, "\"" GLTF_EXTRA_MASK "\":", instance->mask, ",");
    if (instance->user_id != SCB_NONE)
        put_integer(out, GLB_NODES, "\"" GLTF_EXTRA_USER_ID "\":", instance->user_id, ",");
    if (instance->flags & SCB_INSTANCE_MOVABLE)
        put(out, GLB_NODES, "\"" GLTF_EXTRA_MOVABLE "\":true");
    close_object(out, GLB_NODES, "},");
}

static void push_node(node_writer *out, const node *made, const trs *transform)
{
    uint32_t index = glb_begin(out->glb, GLB_NODES);
    put(out, GLB_NODES, "{");
    put_name(out, GLB_NODES, made->name);
    put_transform(out, transform);
    if (made->mesh != SCB_NONE)
        put_integer(out, GLB_NODES, "\"mesh\":", made->mesh, ",");
    put_children(out, GLB_NODES, "\"children\":[", made->first_child);
    if (made->instance && has_extras(made->instance))
        put_extras(out, made->instance);
    put_members(out, GLB_NODES, made->more);
    close_object(out, GLB_NODES, "}");
    export_need(out->job, SCB_PUSH(&out->stack, index));
}

/* Under shear, the contents go into an inner node. */
static void add_node(node_writer *out, node made)
{
    trs outer;
    trs inner;
    trs_split(&made.transform, &outer, &inner);
    if (trs_is_sheared(&made.transform)) {
        push_node(out,
                  &(node){.mesh = made.mesh, .first_child = made.first_child, .more = made.more},
                  &inner);
        made.mesh = SCB_NONE;
        made.more = NULL;
    }
    push_node(out, &made, &outer);
}

static node start_node(const node_writer *out, uint32_t name, const scb_transform *transform,
                       const double origin[3])
{
    node made = {.name = name,
                 .transform = transform ? scb_widen_transform(transform) : SCB_IDENTITY,
                 .mesh = SCB_NONE,
                 .first_child = out->stack.count};
    for (int i = 0; origin && i < 3; i++)
        made.transform.rows[i][3] += origin[i];
    return made;
}

/* Whether it is nothing but a mesh and a transform. */
static bool is_bare(const export_job *job, const scb_instance *instance)
{
    return instance->name == 0 && !has_extras(instance) && instance->target != SCB_NONE &&
           !(instance->flags & SCB_INSTANCE_OF_LIST) &&
           job->meshes[instance->target].triangle_count > 0;
}

static uint32_t measure_run(const export_job *job, uint32_t first, uint32_t end)
{
    const scb_instance *leader = &job->instances[first];
    uint32_t i = first;
    for (; i < end; i++) {
        const scb_instance *instance = &job->instances[i];
        scb_affine transform = scb_widen_transform(&job->transforms[i]);
        if (instance->target != leader->target || instance->material != leader->material ||
            !is_bare(job, instance) || trs_is_sheared(&transform))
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
            uint32_t length = measure_run(job, i, end);
            glb->run_lengths[i] = length >= min_run ? length : 0;
            node_counts[id] += length >= min_run || length == 0 ? 1 : length;
            if ((instance->flags & SCB_INSTANCE_OF_LIST) && instance->target != SCB_NONE)
                node_counts[id] += node_counts[instance->target];
            i += length ? length : 1;
        }
    }
}

/* Adds the accessors of translation, rotation and scale, one after another. */
static uint32_t add_run_transforms(glb_writer *glb, uint32_t first, uint32_t count)
{
    float *translations = glb_allocate(glb, count, 10 * sizeof(float));
    if (!translations)
        return 0;
    float *parts[] = {translations, translations + 3 * (size_t)count,
                      translations + 7 * (size_t)count};
#pragma omp parallel for num_threads(glb->job->thread_count) if (count > 16384)
    for (size_t i = 0; i < count; i++) {
        scb_affine transform = scb_widen_transform(&glb->job->transforms[first + i]);
        trs outer;
        trs inner;
        trs_split(&transform, &outer, &inner);
        for (size_t k = 0; k < 3; k++)
            parts[0][3 * i + k] = (float)outer.translation[k];
        memcpy(parts[1] + 4 * i, outer.rotation, sizeof outer.rotation);
        memcpy(parts[2] + 3 * i, outer.scale, sizeof outer.scale);
    }
    uint32_t first_accessor = glb->counts[GLB_ACCESSORS];
    for (size_t i = 0; i < 3; i++) {
        uint32_t components = i == 1 ? 4 : 3;
        uint32_t view = glb_add_view(glb, parts[i], sizeof(float) * components * count, 0, 0);
        glb_add(glb, GLB_ACCESSORS, glb_accessor(glb, view, GLTF_FLOAT, components, count));
    }
    return first_accessor;
}

static json_t *make_instancing(glb_writer *glb, uint32_t first)
{
    uint32_t count = glb->run_lengths[first];
    glb_key key = glb_make_key('r', first, 0, 0);
    json_int_t accessor = glb_recall(glb, key);
    if (accessor == SCB_NONE)
        accessor = glb_remember(glb, key, add_run_transforms(glb, first, count));
    json_t *attributes = json_pack("{sI sI sI}", "TRANSLATION", accessor, "ROTATION", accessor + 1,
                                   "SCALE", accessor + 2);
    glb_add_instance_tables(glb, first, count, attributes);
    json_t *members = json_object();
    glb_extend(glb, members, "EXT_mesh_gpu_instancing",
               json_pack("{so}", "attributes", attributes));
    return members;
}

static uint32_t material_under(uint32_t override, const scb_instance *instance)
{
    return override != SCB_NONE ? override : instance->material;
}

/* Gives the node the mesh of this instance or of the run from it, and says how many that took. */
static uint32_t hold_mesh(const node_writer *out, uint32_t first, uint32_t override, node *holder)
{
    const scb_instance *instance = &out->job->instances[first];
    holder->mesh = glb_mesh(out->glb, instance->target, material_under(override, instance));
    if (out->glb->run_lengths[first] == 0)
        return 1;
    holder->more = make_instancing(out->glb, first);
    return out->glb->run_lengths[first];
}

/* The reader makes such a list of a node that has both a mesh and children or copies. */
static bool starts_with_own_mesh(const node_writer *out, const scb_list *list)
{
    if (list->instance_count < 2)
        return false;
    uint32_t first = list->first_instance;
    bool is_identity = true;
    for (int i = 0; i < 12; i++)
        is_identity =
            is_identity && out->job->transforms[first].rows[i / 4][i % 4] == (float)(i % 5 == 0);
    return out->glb->run_lengths[first] ||
           (is_identity && is_bare(out->job, &out->job->instances[first]));
}

/* Pushes the nodes of a list's instances, but for the first `skipped`. A scene's origin goes into
 * the translations of its root nodes; the lists below stay relative to theirs. */
static void add_instances(node_writer *out, const scb_list *list, uint32_t skipped,
                          uint32_t override, const double *origin)
{
    const export_job *job = out->job;
    uint32_t end = list->first_instance + list->instance_count;
    for (uint32_t i = list->first_instance + skipped; i < end && export_ok(job);) {
        const scb_instance *instance = &job->instances[i];
        node made = start_node(out, instance->name,
                               out->glb->run_lengths[i] ? NULL : &job->transforms[i], origin);
        made.instance = instance;
        uint32_t taken = 1;
        if (instance->target != SCB_NONE && (instance->flags & SCB_INSTANCE_OF_LIST)) {
            const scb_list *inner = &job->lists[instance->target];
            uint32_t material = material_under(override, instance);
            uint32_t held = starts_with_own_mesh(out, inner)
                                ? hold_mesh(out, inner->first_instance, material, &made)
                                : 0;
            add_instances(out, inner, held, material, NULL);
        } else if (instance->target != SCB_NONE) {
            taken = hold_mesh(out, i, override, &made);
        }
        add_node(out, made);
        i += taken;
    }
}

static void add_holder(node_writer *out, uint32_t name, const scb_transform *transform,
                       const double origin[3], json_t *held)
{
    node made = start_node(out, name, transform, origin);
    made.more = held;
    export_need(out->job, held != NULL);
    add_node(out, made);
}

static void add_scene(node_writer *out, const scb_scene_record *scene)
{
    const export_job *job = out->job;
    const scb_list *root = &job->lists[scene->list];
    add_instances(out, root, 0, SCB_NONE, root->origin);
    for (uint32_t i = 0; i < scene->camera_count; i++) {
        const scb_camera *camera = &job->cameras[scene->first_camera + i];
        add_holder(out, camera->name, &camera->to_scene, root->origin,
                   glb_add_camera(out->glb, scene, camera));
    }
    for (uint32_t i = 0; i < scene->light_count; i++) {
        const scb_light *light = &job->lights[scene->first_light + i];
        if (light->kind == SCB_LIGHT_ENVIRONMENT)
            cli_warning("left out: an environment light, which glTF cannot hold");
        else
            add_holder(out, light->name, &light->to_scene, root->origin,
                       glb_add_light(out->glb, light));
    }
    glb_begin(out->glb, GLB_SCENES);
    put(out, GLB_SCENES, "{");
    put_name(out, GLB_SCENES, scene->name);
    put_children(out, GLB_SCENES, "\"nodes\":[", 0);
    close_object(out, GLB_SCENES, "}");
}

void glb_add_scenes(glb_writer *glb)
{
    export_job *job = glb->job;
    double *node_counts = glb_allocate(glb, job->counts[SCB_TABLE_LISTS], sizeof *node_counts);
    if (!node_counts)
        return;
    plan_lists(glb, node_counts);
    bool takes_all = job->only_scene == SCB_NONE;
    uint32_t first = takes_all ? 0 : job->only_scene;
    uint32_t end = takes_all ? job->counts[SCB_TABLE_SCENES] : first + 1;
    glb->default_scene = takes_all ? scb_default_scene(job->scene) : 0;
    double node_count = 0;
    for (uint32_t i = first; i < end; i++)
        node_count += node_counts[job->scenes[i].list];
    if (node_count > MAX_NODES)
        export_fail(job, SCB_ERR_LIMIT,
                    "shared lists would expand to %.4g nodes, past the limit of %.0f for GLB",
                    node_count, MAX_NODES);
    node_writer out = {.glb = glb, .job = job};
    for (uint32_t i = first; i < end && export_ok(job); i++)
        add_scene(&out, &job->scenes[i]);
    free(out.stack.items);
}

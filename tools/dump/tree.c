/* The hierarchy as authored. A shared list is shown once, so the output never explodes. */
#include "dump/dump.h"

#include <stdlib.h>

typedef struct hierarchy {
    const scb_scene *scene;
    const scb_list *lists;
    const scb_instance *instances;
    const scb_transform *transforms; /* NULL if damaged. */
    const scb_mesh *meshes;
    uint64_t list_count;
    uint64_t limit;
    bool *is_shown;
} hierarchy;

static hierarchy read_hierarchy(const scb_scene *scene, uint64_t limit)
{
    hierarchy h = {.scene = scene, .limit = limit};
    h.lists = scb_get_table(scene, SCB_TABLE_LISTS, &h.list_count);
    h.instances = scb_get_table(scene, SCB_TABLE_INSTANCES, NULL);
    h.transforms = scb_get_table(scene, SCB_TABLE_TRANSFORMS, NULL);
    h.meshes = scb_get_table(scene, SCB_TABLE_MESHES, NULL);
    return h;
}

static json_t *add_transform(json_t *object, const scb_transform *transform)
{
    bool is_translation = true;
    float translation[3];
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            is_translation &= transform->rows[i][j] == (float)(i == j);
        translation[i] = transform->rows[i][3];
    }
    if (!is_translation)
        return dump_set(object, "transform", dump_numbers(SCB_TYPE_F32, transform, 12));
    if (translation[0] != 0 || translation[1] != 0 || translation[2] != 0)
        return dump_set(object, "translation", dump_numbers(SCB_TYPE_F32, translation, 3));
    return object;
}

/* Leaves out what has its default value. */
static json_t *describe_instance(const hierarchy *h, uint32_t row)
{
    const scb_instance *instance = &h->instances[row];
    json_t *object = json_pack("{so}", "instance", dump_count(row));
    if (instance->name)
        object = dump_set(object, "name", dump_name(h->scene, instance->name));
    if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST) {
        object = dump_set(object, "list", dump_count(instance->target));
    } else if (SCB_TARGET_KIND(*instance) == SCB_TARGET_MESH) {
        const scb_mesh *mesh = &h->meshes[instance->target];
        object = dump_set(object, "mesh", dump_count(instance->target));
        if (mesh->name)
            object = dump_set(object, "mesh_name", dump_name(h->scene, mesh->name));
        object = dump_set(object, dump_primitive_name(mesh),
                          dump_count(dump_count_primitives(h->scene, mesh)));
    }
    if (instance->flags & SCB_INSTANCE_MOVABLE)
        object = dump_set(object, "movable", json_true());
    if (instance->mask != SCB_MASK_ALL)
        object = dump_set(object, "mask", dump_count(instance->mask));
    if (instance->user_id != SCB_NONE)
        object = dump_set(object, "user_id", dump_count(instance->user_id));
    if (instance->material != SCB_NONE)
        object = dump_set(object, "material", dump_count(instance->material));
    return h->transforms ? add_transform(object, &h->transforms[row]) : object;
}

json_t *dump_lists(const dump_file *file, uint64_t limit)
{
    hierarchy h = read_hierarchy(file->scene, limit);
    json_t *lists = json_array();
    for (uint64_t i = 0; lists && i < h.list_count; i++) {
        const scb_list *list = &h.lists[i];
        json_t *instances = json_array();
        for (uint32_t k = 0; instances && k < list->instance_count && k < limit; k++)
            instances =
                table_json_append(instances, describe_instance(&h, list->first_instance + k));
        lists = table_json_append(
            lists, json_pack("{so so so so}", "name", dump_name(h.scene, list->name), "placements",
                             dump_count(list->placement_count), "instance_count",
                             dump_count(list->instance_count), "instances", instances));
    }
    const scb_scene_record *scenes = scb_get_table(h.scene, SCB_TABLE_SCENES, NULL);
    return json_pack("{so so}", "root", dump_count(scenes[file->scene_index].list), "lists", lists);
}

static bool print_list(const hierarchy *h, uint32_t index, int indent)
{
    const scb_list *list = &h->lists[index];
    if (h->is_shown[index]) {
        printf("%*s(as list %u above)\n", indent, "", index);
        return true;
    }
    h->is_shown[index] = true;
    for (uint32_t k = 0; k < list->instance_count; k++) {
        if (k == h->limit) {
            printf("%*s", indent, "");
            dump_print_more(list->instance_count - k);
            break;
        }
        json_t *line = describe_instance(h, list->first_instance + k);
        if (!line)
            return false;
        printf("%*s", indent, "");
        dump_print_value(line);
        putchar('\n');
        json_decref(line);
        const scb_instance *instance = &h->instances[list->first_instance + k];
        if (SCB_TARGET_KIND(*instance) == SCB_TARGET_LIST &&
            !print_list(h, instance->target, indent + 2))
            return false;
    }
    return true;
}

bool dump_print_tree(const dump_file *file, uint64_t limit)
{
    hierarchy h = read_hierarchy(file->scene, limit);
    const scb_scene_record *scenes = scb_get_table(h.scene, SCB_TABLE_SCENES, NULL);
    uint32_t root = scenes[file->scene_index].list;
    printf("scene=%u list=%u\n", file->scene_index, root);
    h.is_shown = calloc(h.list_count, sizeof *h.is_shown);
    bool printed = h.is_shown && print_list(&h, root, 2);
    free(h.is_shown);
    return printed;
}

/* The hierarchy as it was authored, and the path of instances behind each placement.
 * A row given to scb_get_* must exist, as any that comes from another record does. */
#ifndef SCB_SCENE_HIERARCHY_CL
#define SCB_SCENE_HIERARCHY_CL

#include "scene/precise.cl"

#define SCB_DEFINE_GETTER(name, record, table)                                                     \
    SCB_INLINE record name(scb_scene scene, uint row)                                              \
    {                                                                                              \
        record copy;                                                                               \
        SCB_READ_ROW(scene, table, row, &copy);                                                    \
        return copy;                                                                               \
    }

/* Binary search. Raises `low` to the last `i` up to `high` for which `holds` is true. */
#define SCB_FIND_LAST(i, low, high, holds)                                                         \
    while (low < high) {                                                                           \
        uint i = high - (high - low) / 2;                                                          \
        if (holds)                                                                                 \
            low = i;                                                                               \
        else                                                                                       \
            high = i - 1;                                                                          \
    }

SCB_DEFINE_GETTER(scb_get_list, scb_list, SCB_TABLE_LISTS)
SCB_DEFINE_GETTER(scb_get_mesh, scb_mesh, SCB_TABLE_MESHES)
SCB_DEFINE_GETTER(scb_get_group, scb_group, SCB_TABLE_GROUPS)
SCB_DEFINE_GETTER(scb_get_instance, scb_instance, SCB_TABLE_INSTANCES)
SCB_DEFINE_GETTER(scb_get_transform, scb_transform, SCB_TABLE_TRANSFORMS)

/* The scene that was loaded. Its `list` is the root. */
SCB_INLINE scb_scene_record scb_get_scene(scb_scene scene)
{
    scb_scene_record record;
    SCB_READ_ROW(scene, SCB_TABLE_SCENES, scene->directory->scene, &record);
    return record;
}

/* A byte of the UTF-8 text behind a record's `name`. Read no further than its closing zero. */
SCB_INLINE uchar scb_name_byte(scb_scene scene, uint name, uint index)
{
    return *scb_in_image(scene, scene->directory->table_address[SCB_TABLE_STRINGS],
                         (ulong)name + index);
}

SCB_INLINE bool scb_name_equals(scb_scene scene, uint name, constant char *text)
{
    for (uint i = 0; scb_name_byte(scene, name, i) == (uchar)text[i]; i++)
        if (text[i] == 0)
            return true;
    return false;
}

/* The instance that holds a list's placement: the last one that does not start after it. */
SCB_INLINE uint scb_find_instance(scb_scene scene, const scb_list *list, uint placement)
{
#define SCB_START(i) scb_get_instance(scene, list->first_instance + (i)).first_placement
    uint low = 0, high = list->instance_count - 1;
    /* The instances of a long list mostly hold equal shares, which makes this guess right. */
    uint share = max(list->placement_count / list->instance_count, 1U);
    uint guess = min(placement / share, high);
    if (SCB_START(guess) > placement)
        high = guess - 1;
    else if (guess < high && SCB_START(guess + 1) <= placement)
        low = guess + 1;
    else
        low = high = guess;
    SCB_FIND_LAST(i, low, high, SCB_START(i) <= placement);
    return list->first_instance + low;
#undef SCB_START
}

/* The instance that was added after loading and holds the placement, or SCB_NONE. */
SCB_INLINE uint scb_find_added_instance(scb_scene scene, uint placement)
{
    for (uint low = 0, high = SCB_HAS(MOTION) ? scene->directory->added_count : 0; low < high;) {
        uint middle = low + (high - low) / 2;
        scb_added_instance added;
        SCB_READ(scene, scene->directory->added_address + (ulong)middle * sizeof added, &added);
        if (placement < added.first_placement)
            high = middle;
        else if (placement - added.first_placement >= added.placement_count)
            low = middle + 1;
        else
            return added.instance;
    }
    return SCB_NONE;
}

/* The combined effect of a path of instances. */
typedef struct scb_placement_info {
    uint mesh;
    uint instance; /* The innermost. */
    uint mask;
    uint user_id;
    uint material;                   /* Override, or SCB_NONE. */
    uint depth;                      /* Instances on the path. */
    scb_transform to_scene;          /* Relative to the origin, whatever the anchor. */
    scb_transform to_scene_residual; /* Zero unless SCB_IS_FAR. */
    /* For error bounds, since the steps of a path may cancel while their errors do not: the
     * product of the steps' largest stretches, and the sum of their translations' sizes. */
    float stretch;
    float3 travel;
} scb_placement_info;

SCB_INLINE void scb_append_to_path(scb_scene scene, uint row, const scb_instance *instance,
                                   scb_placement_info *info)
{
    scb_transform to_parent = scb_get_transform(scene, row);
    info->stretch *= scb_largest_stretch(&to_parent);
    info->travel += scb_transform_bound(&info->to_scene, fabs(scb_column(&to_parent, 3)));
    if (SCB_IS_FAR) {
        scb_precise_transform path = scb_get_precise_transform(scene, row);
        scb_precise_transform outer = {info->to_scene, info->to_scene_residual};
        if (info->depth > 0)
            path = scb_precise_compose(scene, &outer, &path);
        info->to_scene = path.rounded;
        info->to_scene_residual = path.residual;
    } else {
        info->to_scene = info->depth == 0 ? to_parent : scb_compose(&info->to_scene, &to_parent);
    }
    info->mesh = instance->target;
    info->instance = row;
    info->mask &= instance->mask;
    info->user_id = SCB_INHERIT_USER_ID(info->user_id, *instance);
    info->material = SCB_INHERIT_MATERIAL(info->material, *instance);
    info->depth++;
}

/* Resolves a placement, and writes up to `path_capacity` instances to `path`, outermost first.
 * False if the scene has no such placement, as for a miss. Unused fields cost nothing. */
SCB_INLINE bool scb_get_placement(scb_scene scene, uint placement, scb_placement_info *info,
                                  uint *path, uint path_capacity)
{
    info->mesh = info->instance = info->user_id = info->material = SCB_NONE;
    info->mask = SCB_MASK_ALL;
    info->depth = 0;
    info->to_scene = scb_identity();
    info->to_scene_residual = (scb_transform){{{0}}};
    info->stretch = 1;
    info->travel = 0;
    scb_list list = scb_get_list(scene, scb_get_scene(scene).list);
    uint added = SCB_NONE;
    if (placement >= list.placement_count) {
        added = scb_find_added_instance(scene, placement);
        if (added == SCB_NONE)
            return false;
    }
    /* Ends, because a list refers only to earlier lists. */
    for (;; added = SCB_NONE) {
        uint row = added != SCB_NONE ? added : scb_find_instance(scene, &list, placement);
        scb_instance instance = scb_get_instance(scene, row);
        if (info->depth < path_capacity)
            path[info->depth] = row;
        scb_append_to_path(scene, row, &instance, info);
        if (SCB_TARGET_KIND(instance) != SCB_TARGET_LIST)
            return true;
        placement -= instance.first_placement;
        list = scb_get_list(scene, instance.target);
    }
}

#endif

#include "render/extent.h"

enum { PLACEMENT_SAMPLES = 1024, POINT_SAMPLES = 4096 };

/* The share of the triangles that may lie beyond each side of the busy extent. */
#define STRAY_SHARE 0.02

/* A corner, which stands for `weight` triangles. */
typedef struct corner_sample {
    float key; /* First, for compare_floats. */
    float weight;
    float position[3];
} corner_sample;

static box box_between(vector low, vector high)
{
    vector radii = vector_add((vector){{0}}, 0.5, vector_add(high, -1, low));
    return (box){vector_add(low, 1, radii), radii};
}

box whole_extent(const tracer *t)
{
    vector low, high;
    for (int axis = 0; axis < 3; axis++) {
        low.at[axis] = t->record->bounds_min[axis] - t->info.origin[axis];
        high.at[axis] = t->record->bounds_max[axis] - t->info.origin[axis];
    }
    box whole = box_between(low, high);
    bool is_solid = whole.radii.at[0] >= 0 && isnormal(vector_length(whole.radii));
    return is_solid ? whole : (box){{{0}}, {{1, 1, 1}}};
}

/* Takes up to `wanted` corners of a placement, and returns their number. */
static size_t sample_placement(const tracer *t, uint32_t placement, uint32_t wanted,
                               corner_sample *out)
{
    const scb_mesh *meshes = scb_get_table(t->scene, SCB_TABLE_MESHES, NULL);
    scb_placement_info info;
    if (scb_get_placement(t->scene, t->info.scene_index, placement, &info, NULL, 0, NULL) != SCB_OK)
        return 0;
    uint32_t triangle_count = meshes[info.mesh].triangle_count;
    size_t count = 0;
    for (uint64_t i = 0; i < wanted; i++) {
        scb_hit hit = {.triangle = (uint32_t)(i * triangle_count / wanted), .placement = placement};
        scb_hit_info found;
        if (scb_resolve_hit(t->scene, t->info.scene_index, &hit, &found, NULL) != SCB_OK)
            break;
        corner_sample *sample = &out[count];
        sample->weight = (float)triangle_count;
        for (int axis = 0; axis < 3; axis++)
            sample->position[axis] = (float)(found.corners[i % 3][axis] - t->info.origin[axis]);
        count += isfinite(sample->position[0] + sample->position[1] + sample->position[2]) != 0;
    }
    return count;
}

/* Sorts the samples along an axis and finds the two ends, strays aside. */
static void find_ends(corner_sample *samples, size_t count, int axis, double *low, double *high)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        samples[i].key = samples[i].position[axis];
        total += samples[i].weight;
    }
    qsort(samples, count, sizeof *samples, compare_floats);
    double below = 0;
    for (size_t i = 0; i < count && below <= (1 - STRAY_SHARE) * total; i++) {
        if (below <= STRAY_SHARE * total)
            *low = samples[i].key;
        *high = samples[i].key;
        below += samples[i].weight;
    }
}

box busy_extent(const tracer *t)
{
    const scb_list *lists = scb_get_table(t->scene, SCB_TABLE_LISTS, NULL);
    uint64_t placement_count = lists[t->record->list].placement_count;
    uint32_t visits =
        placement_count < PLACEMENT_SAMPLES ? (uint32_t)placement_count : PLACEMENT_SAMPLES;
    corner_sample samples[POINT_SAMPLES];
    size_t count = 0;
    for (uint32_t i = 0; i < visits; i++)
        count += sample_placement(t, (uint32_t)(i * placement_count / visits),
                                  POINT_SAMPLES / visits, samples + count);
    vector low = {{0}}, high = {{0}};
    for (int axis = 0; axis < 3; axis++)
        find_ends(samples, count, axis, &low.at[axis], &high.at[axis]);
    box busy = box_between(low, high);
    return vector_length(busy.radii) > 0 ? busy : whole_extent(t);
}

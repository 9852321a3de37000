/* Where a scene lies. */
#include "base/sizes.h"
#include "render/stages.h"

#include <sceneblob/motion.h>

#include <string.h>

enum { PLACEMENT_SAMPLES = 1024, POINT_SAMPLES = 4096 };

/* The share of the triangles that may lie beyond each side of the busy extent. */
#define STRAY_SHARE 0.02

/* A corner, which stands for `weight` triangles. */
typedef struct corner_sample {
    float key; /* First, for compare_floats. */
    float weight;
    float position[3];
} corner_sample;

typedef struct sampling {
    corner_sample corners[POINT_SAMPLES];
    size_t count;
    bool has_moved; /* So the file's bounds no longer hold. */
} sampling;

/* Gives `fallback` for a box that is empty or a point. */
static box centre_box(const scb_box *bounds, box fallback)
{
    vector low = vector_of(bounds->min);
    vector radii = vector_scale(0.5, vector_subtract(vector_of(bounds->max), low));
    if (scb_box_is_empty(bounds) || !isnormal(vector_length(radii)))
        return fallback;
    return (box){vector_add(low, 1, radii), radii};
}

/* Where the device now has a placement of the file. False if it was removed. */
static bool find_placement(const tracer *t, uint32_t placement, scb_placement_info *out,
                           bool *has_moved)
{
    if (scb_get_placement(t->scene, t->info.scene_index, placement, out, NULL, 0, NULL))
        return false;
    if (!(t->info.features & SCB_FEATURE_MOTION))
        return true;
    scb_placement_info stored = *out;
    bool exists = scb_cl_get_placement(t->gpu, placement, out, NULL, 0, NULL) == SCB_OK;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            *has_moved |= !exists || out->to_world[i][j] != stored.to_world[i][j];
    return exists;
}

/* Takes up to `wanted` corners of a placement. */
static void sample_placement(const tracer *t, uint32_t placement, uint32_t wanted, sampling *out)
{
    const scb_mesh *meshes = scb_get_table(t->scene, SCB_TABLE_MESHES, NULL);
    const uint32_t *triangles = scb_get_table(t->scene, SCB_TABLE_TRIANGLES, NULL);
    const float *positions = scb_get_table(t->scene, SCB_TABLE_POSITIONS, NULL);
    const float *radii = scb_get_table(t->scene, SCB_TABLE_RADII, NULL);
    scb_placement_info info;
    if (!find_placement(t, placement, &info, &out->has_moved))
        return;
    const scb_mesh *mesh = &meshes[info.mesh];
    scb_affine to_world;
    memcpy(to_world.rows, info.to_world, sizeof to_world.rows);
    for (uint64_t i = 0; mesh->triangle_count > 0 && i < wanted; i++) {
        uint64_t primitive = i * mesh->triangle_count / wanted,
                 row = mesh->first_triangle + primitive;
        size_t vertex = SCB_MESH_IS_ROUND(*mesh) ? primitive : triangles[3 * row + i % 3];
        const float *stored = positions + 3 * (mesh->first_vertex + vertex);
        double point[3] = {stored[0], stored[1], stored[2]};
        if (SCB_MESH_IS_ROUND(*mesh))
            point[i % 3] += i % 2 ? radii[row] : -radii[row];
        scb_map_point(&to_world, point, point);
        corner_sample *sample = &out->corners[out->count];
        sample->weight = (float)mesh->triangle_count;
        for (int axis = 0; axis < 3; axis++)
            sample->position[axis] = (float)(point[axis] - t->info.origin[axis]);
        if (isfinite(sample->position[0] + sample->position[1] + sample->position[2]))
            out->count++;
    }
}

/* The bounds of the samples, but for `stray_share` of their weight beyond each side. */
static scb_box bound_samples(corner_sample *samples, size_t count, double stray_share)
{
    scb_box bounds = SCB_EMPTY_BOX;
    for (int axis = 0; axis < 3; axis++) {
        double total = 0;
        for (size_t i = 0; i < count; i++) {
            samples[i].key = samples[i].position[axis];
            total += samples[i].weight;
        }
        qsort(samples, count, sizeof *samples, compare_floats);
        double below = 0;
        for (size_t i = 0; i < count && below <= (1 - stray_share) * total; i++) {
            if (below <= stray_share * total)
                bounds.min[axis] = samples[i].key;
            bounds.max[axis] = samples[i].key;
            below += samples[i].weight;
        }
    }
    return bounds;
}

scb_status find_extents(const tracer *t, box *whole, box *busy)
{
    sampling *found = calloc(1, sizeof *found);
    if (!found)
        return scb_fail_memory(t->err);
    const scb_list *lists = scb_get_table(t->scene, SCB_TABLE_LISTS, NULL);
    uint64_t placement_count = lists[t->record->list].placement_count;
    uint32_t visits = (uint32_t)scb_smaller(placement_count, PLACEMENT_SAMPLES);
    for (uint32_t i = 0; i < visits; i++)
        sample_placement(t, (uint32_t)(i * placement_count / visits), POINT_SAMPLES / visits,
                         found);

    scb_box bounds;
    memcpy(bounds.min, t->record->bounds_min, sizeof bounds.min);
    memcpy(bounds.max, t->record->bounds_max, sizeof bounds.max);
    scb_shift_box(&bounds, t->info.origin, -1);
    if (found->has_moved)
        bounds = bound_samples(found->corners, found->count, 0);
    *whole = centre_box(&bounds, (box){{{0}}, {{1, 1, 1}}});
    bounds = bound_samples(found->corners, found->count, STRAY_SHARE);
    *busy = centre_box(&bounds, *whole);
    free(found);
    return SCB_OK;
}

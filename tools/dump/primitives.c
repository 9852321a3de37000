/* Counts triangles, spheres and segments apart, which a scene's record does not. */
#include "dump/dump.h"

#include <math.h>
#include <stdlib.h>

enum { TRIANGLES, SPHERES, SEGMENTS, KIND_COUNT };
static const char *const names[KIND_COUNT] = {"triangles", "spheres", "segments"};

static int kind_of(const scb_mesh *mesh)
{
    return mesh->flags & SCB_MESH_SPHERES    ? SPHERES
           : mesh->flags & SCB_MESH_SEGMENTS ? SEGMENTS
                                             : TRIANGLES;
}

const char *dump_primitive_name(const scb_mesh *mesh)
{
    return names[kind_of(mesh)];
}

uint64_t dump_count_primitives(const scb_scene *scene, const scb_mesh *mesh)
{
    /* With damaged radii, the ends of the curves are not known. */
    const float *radii = scb_get_table(scene, SCB_TABLE_RADII, NULL);
    if (kind_of(mesh) != SEGMENTS || !radii)
        return mesh->triangle_count;
    uint64_t count = 0;
    for (size_t i = 0; i + 1 < mesh->vertex_count; i++)
        count += !signbit(radii[mesh->first_triangle + i]);
    return count;
}

json_t *dump_add_mesh_primitives(json_t *row, const scb_scene *scene, const scb_mesh *mesh)
{
    uint64_t radius_count;
    scb_get_table(scene, SCB_TABLE_RADII, &radius_count);
    for (int kind = 0; kind < (radius_count ? KIND_COUNT : 1); kind++)
        row = dump_set(row, names[kind],
                       dump_count(kind == kind_of(mesh) ? dump_count_primitives(scene, mesh) : 0));
    return row;
}

/* `counts` has a row for each list up to the root, and then one for each mesh. */
static void count_below(const scb_scene *scene, uint32_t root, uint64_t mesh_count,
                        uint64_t (*counts)[KIND_COUNT])
{
    const scb_list *lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL);
    const scb_instance *instances = scb_get_table(scene, SCB_TABLE_INSTANCES, NULL);
    const scb_mesh *meshes = scb_get_table(scene, SCB_TABLE_MESHES, NULL);
    size_t first_mesh = (size_t)root + 1;
    for (size_t i = 0; i < mesh_count; i++)
        counts[first_mesh + i][kind_of(&meshes[i])] = dump_count_primitives(scene, &meshes[i]);
    for (size_t list = 0; list <= root; list++)
        for (uint32_t i = 0; i < lists[list].instance_count; i++) {
            scb_instance instance = instances[lists[list].first_instance + i];
            size_t first = SCB_TARGET_KIND(instance) == SCB_TARGET_MESH ? first_mesh : 0;
            for (int kind = 0; instance.target != SCB_NONE && kind < KIND_COUNT; kind++)
                counts[list][kind] += counts[first + instance.target][kind];
        }
}

json_t *dump_add_primitives(json_t *report, const scb_scene *scene, const scb_scene_record *record)
{
    uint64_t radius_count, mesh_count;
    scb_get_table(scene, SCB_TABLE_RADII, &radius_count);
    scb_get_table(scene, SCB_TABLE_MESHES, &mesh_count);
    if (radius_count == 0)
        return dump_set(report, names[TRIANGLES], dump_count(record->triangle_count));
    uint64_t(*counts)[KIND_COUNT] = calloc(mesh_count + record->list + 1, sizeof *counts);
    if (counts)
        count_below(scene, record->list, mesh_count, counts);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        report =
            dump_set(report, names[kind], counts ? dump_count(counts[record->list][kind]) : NULL);
    free(counts);
    return report;
}

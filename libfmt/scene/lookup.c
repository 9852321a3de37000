/* Finding things in an open scene: what a hit names, fields, and rows by name. */
#include "base/error.h"
#include "base/units.h"
#include "bvh/layout/fields.h"
#include "container/round.h"
#include "scene/image.h"

#include <string.h>

static uint32_t material_of(const scb_group *groups, const scb_mesh *mesh, uint32_t triangle)
{
    if (mesh->group_count == 0)
        return SCB_NONE;
    uint32_t low = mesh->first_group, high = low + mesh->group_count - 1;
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (groups[middle].first_triangle <= triangle)
            low = middle;
        else
            high = middle - 1;
    }
    return groups[low].material;
}

scb_status scb_resolve_hit(const scb_scene *scene, uint32_t scene_index, const scb_hit *hit,
                           scb_hit_info *out, scb_error *err)
{
    if (!scene || !hit || !out)
        return scb_fail(err, SCB_ERR_ARGUMENT, "no scene, hit or place for the result");
    SCB_TRY(scb_check(scene, err));
    SCB_TRY(scb_get_placement(scene, scene_index, hit->placement, &out->placement, NULL, 0, err));
    const scb_tables *tables = scb_scene_tables(scene);
    const scb_mesh *mesh = &tables->meshes.items[out->placement.mesh];
    if (hit->triangle >= mesh->triangle_count)
        return scb_fail(err, SCB_ERR_ARGUMENT, "mesh %u has no triangle %u", out->placement.mesh,
                        hit->triangle);
    size_t triangle = out->triangle = hit->triangle;
    out->face = mesh->first_face == SCB_NONE ? hit->triangle
                                             : tables->faces.items[mesh->first_face + triangle];
    out->material = out->placement.material != SCB_NONE
                        ? out->placement.material
                        : material_of(tables->groups.items, mesh, hit->triangle);
    scb_primitive_vertices(tables, mesh, hit->triangle, out->vertices);
    for (size_t corner = 0; corner < 3; corner++) {
        size_t vertex = out->vertices[corner];
        double point[3];
        scb_exact_position(tables, mesh->first_vertex + vertex, point);
        for (int axis = 0; axis < 3; axis++) {
            const double *row = out->placement.to_world[axis];
            out->corners[corner][axis] = scb_dot(row, point) + row[3];
        }
    }
    return SCB_OK;
}

void scb_get_units(const scb_scene *scene, uint32_t scene_index, scb_units *out)
{
    uint64_t count = 0;
    const scb_units *rows = scb_get_table(scene, SCB_TABLE_UNITS, &count);
    if (out)
        *out = scene_index < count ? scb_known_units(rows[scene_index]) : (scb_units){0};
}

const scb_field_info *scb_table_field(uint32_t table, uint32_t index)
{
    const scb_field_info *field = scb_fields_of(table);
    if (!field)
        field = scb_bvh_fields_of(table);
    for (; field && field->name; field++)
        if (index-- == 0)
            return field;
    return NULL;
}

uint32_t scb_find_by_name(const scb_scene *scene, uint32_t table, const char *name,
                          uint32_t first_row)
{
    const scb_field_info *first_field = scb_table_field(table, 0);
    if (!scene || !name || !first_field || first_field->role != SCB_FIELD_NAME)
        return SCB_NONE;
    uint64_t count;
    const uint32_t *words = scb_get_table(scene, table, &count);
    const char *strings = scb_get_name(scene, 0);
    size_t stride = scb_table_stride(table) / sizeof *words;
    for (uint32_t row = first_row; row < count; row++)
        if (strcmp(strings + words[row * stride], name) == 0)
            return row;
    return SCB_NONE;
}

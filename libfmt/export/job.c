/* The scene's tables, failures and small conversions. */
#include "export/export.h"

#include <math.h>
#include <stdarg.h>

export_job export_start(const scb_scene *scene, scb_error *err)
{
    export_job job = {.scene = scene,
                      .err = err,
                      .scenes = scb_get_table(scene, SCB_TABLE_SCENES, NULL),
                      .lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL),
                      .instances = scb_get_table(scene, SCB_TABLE_INSTANCES, NULL),
                      .transforms = scb_get_table(scene, SCB_TABLE_TRANSFORMS, NULL),
                      .meshes = scb_get_table(scene, SCB_TABLE_MESHES, NULL),
                      .groups = scb_get_table(scene, SCB_TABLE_GROUPS, NULL),
                      .positions = scb_get_table(scene, SCB_TABLE_POSITIONS, NULL),
                      .triangles = scb_get_table(scene, SCB_TABLE_TRIANGLES, NULL),
                      .normals = scb_get_table(scene, SCB_TABLE_NORMALS, NULL),
                      .tangents = scb_get_table(scene, SCB_TABLE_TANGENTS, NULL),
                      .uvs = scb_get_table(scene, SCB_TABLE_UVS, NULL),
                      .colours = scb_get_table(scene, SCB_TABLE_COLOURS, NULL),
                      .materials = scb_get_table(scene, SCB_TABLE_MATERIALS, NULL),
                      .textures = scb_get_table(scene, SCB_TABLE_TEXTURES, NULL),
                      .images = scb_get_table(scene, SCB_TABLE_IMAGES, NULL),
                      .texels = scb_get_table(scene, SCB_TABLE_TEXELS, NULL),
                      .cameras = scb_get_table(scene, SCB_TABLE_CAMERAS, NULL),
                      .lights = scb_get_table(scene, SCB_TABLE_LIGHTS, NULL)};
    for (uint32_t table = 0; table < SCB_TABLE_COUNT; table++) {
        uint64_t count = 0;
        scb_get_table(scene, table, &count);
        job.counts[table] = (uint32_t)count;
    }
    return job;
}

bool export_fail(export_job *job, scb_status status, const char *format, ...)
{
    if (!export_ok(job))
        return false;
    job->status = status;
    *job->err = (scb_error){.status = status, .offset = SCB_NO_OFFSET};
    va_list values;
    va_start(values, format);
    vsnprintf(job->err->message, sizeof job->err->message, format, values);
    va_end(values);
    return false;
}

bool export_check(export_job *job, scb_status status)
{
    if (export_ok(job))
        job->status = status;
    return export_ok(job);
}

triangle_run export_run(const export_job *job, const scb_mesh *mesh, uint32_t override,
                        uint32_t *next)
{
    if (override != SCB_NONE || mesh->group_count == 0)
        return (triangle_run){0, (*next)++ == 0 ? mesh->triangle_count : 0, override};
    while (*next < mesh->group_count) {
        const scb_group *group = &job->groups[mesh->first_group + (*next)++];
        uint32_t end = *next < mesh->group_count ? group[1].first_triangle : mesh->triangle_count;
        if (end > group->first_triangle)
            return (triangle_run){group->first_triangle, end - group->first_triangle,
                                  group->material};
    }
    return (triangle_run){0};
}

float export_clamp(float value)
{
    return value > 0 ? fminf(value, 1) : 0;
}

float export_linear_to_srgb(float value)
{
    return (float)(value <= 0.0031308F ? 12.92 * value : 1.055 * pow(value, 1 / 2.4) - 0.055);
}

#include "export/job.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void export_warn(const export_job *job, const char *format, ...)
{
    char message[sizeof job->err->message];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    /* A name may hold a line break, or have been cut within a character. */
    for (size_t at = 0, length = strlen(message); at < length;) {
        size_t size = scb_utf8_length(message + at, length - at);
        if (size == 0 || (unsigned char)message[at] < ' ')
            message[at] = '?';
        else
            at += size;
    }
    if (job->options.flags & SCB_EXPORT_STRICT && job->refusal->status == SCB_OK)
        scb_fail_strictly(message, job->refusal);
    if (job->options.warning)
        job->options.warning(job->options.user, message);
}

scb_status export_check_strict(const export_job *job)
{
    if (job->refusal->status != SCB_OK && job->err)
        *job->err = *job->refusal;
    return job->refusal->status;
}

scb_status export_finish(const export_job *job, scb_output *output, scb_status status)
{
    if (status == SCB_OK)
        status = export_check_strict(job);
    if (status == SCB_OK)
        return scb_output_commit(output, job->err);
    scb_output_discard(output);
    return status;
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

export_material export_get_material(const export_job *job, uint32_t id)
{
    export_material out = {.record = id == SCB_NONE ? material_of_none() : job->materials[id]};
    for (size_t slot = 0; slot < SCB_MAP_COUNT; slot++)
        out.textures[slot] = out.record.textures[slot];
    for (uint32_t i = 0; i < SCB_PARAMETER_COUNT; i++) {
        scb_material_parameter row;
        scb_get_material_parameter(job->scene, id, i, &row, NULL);
        for (size_t k = 0; k < 3; k++)
            out.parameters[i][k] = row.value[k];
        out.textures[SCB_MAP_COUNT + i] =
            scb_describe_parameter(i)->channels[0] ? row.texture : SCB_NONE;
    }
    return out;
}

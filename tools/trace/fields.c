/* The records of hits that the command writes, with the fields that --fields adds. */
#include "trace/trace.h"

#include <string.h>
#include <strings.h>

/* What "all" has always stood for, and so what programs that read the records expect. */
static const uint32_t ALL =
    1U << SCB_HIT_NORMAL | 1U << SCB_HIT_MATERIAL | 1U << SCB_HIT_FACE | 1U << SCB_HIT_USER_ID;

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

bool trace_parse_fields(const char *list, uint32_t *chosen)
{
    *chosen = 0;
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        size_t length = strcspn(list, ", ");
        uint32_t named = is_word(list, length, "all") ? ALL : 0;
        for (uint32_t field = SCB_HIT_POSITION; field < SCB_HIT_FIELD_COUNT; field++)
            named |= is_word(list, length, scb_get_hit_field(field)->name) ? 1U << field : 0;
        if (!named)
            return false;
        *chosen |= named;
        list += length;
    }
    return *chosen != 0;
}

static void add_field(trace_job *job, const scb_hit_field_info *info)
{
    npy_array *output = &job->output;
    uint32_t number_bytes = scb_type_bytes(info->type);
    uint32_t offset = (output->item_bytes + number_bytes - 1) / number_bytes * number_bytes;
    job->fields[output->field_count++] =
        (scb_field){.name = info->name,
                    .type = info->type,
                    .offset = offset,
                    .shape = {info->component_count > 1 ? info->component_count : 0}};
    output->item_bytes = offset + number_bytes * info->component_count;
}

void trace_describe_records(trace_job *job)
{
    const trace_settings *s = job->settings;
    job->output.fields = job->fields;
    job->output.field_count = job->output.item_bytes = 0;
    for (uint32_t field = SCB_HIT_T; field <= SCB_HIT_PLACEMENT; field++)
        add_field(job, scb_get_hit_field(field));
    if (s->all)
        add_field(job, &(scb_hit_field_info){"ray", SCB_TYPE_U32, 1});
    uint32_t chosen = s->fields | (s->closest_point ? 1U << SCB_HIT_POSITION : 0);
    for (uint32_t field = SCB_HIT_POSITION; field < SCB_HIT_FIELD_COUNT; field++)
        if (chosen >> field & 1)
            add_field(job, scb_get_hit_field(field));
}

scb_cl_hit_outputs trace_hit_outputs(const trace_job *job)
{
    const npy_array *output = &job->output;
    scb_cl_hit_outputs outputs = {0};
    for (uint32_t field = 0; field < SCB_HIT_FIELD_COUNT; field++)
        for (uint32_t i = 0; i < output->field_count; i++)
            if (strcmp(output->fields[i].name, scb_get_hit_field(field)->name) == 0)
                outputs.fields[field] = (scb_cl_output){
                    (char *)output->data + output->fields[i].offset, output->item_bytes};
    return outputs;
}

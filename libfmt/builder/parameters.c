/* Sets and checks the fields of a material, texture, camera or light, from their description. */
#include "builder/state.h"

#include "builder/input.h"
#include "container/fields.h"

#include <string.h>

/* A record on its way into a table. Each of its elements is a float or a uint32_t. */
typedef struct draft {
    const scb_tables *tables;
    uint32_t table;
    const char *what;
    const char *name;
    char *record;
    void *side;
} draft;

static scb_status refuse(const draft *d, scb_status status, const char *field, const char *fault,
                         scb_error *err)
{
    return scb_fail(err, status, "%s \"%s\": `%s` %s", d->what, scb_name_or_empty(d->name), field,
                    fault);
}

static const scb_field_info *find_field(uint32_t table, const char *name)
{
    const scb_field_info *field = scb_fields_of(table);
    while (field->name && (field->role == SCB_FIELD_NAME || strcmp(field->name, name) != 0))
        field++;
    return field->name ? field : NULL;
}

/* Finds the row that a name of the material's side table stands for, and describes its field. */
static char *find_in_material(const draft *d, const char *name, scb_field_info *out)
{
    for (uint32_t id = 0; id < SCB_PARAMETER_COUNT; id++) {
        const scb_parameter_info *info = scb_describe_parameter(id);
        bool is_value = strcmp(name, info->name) == 0;
        if (!is_value && !(info->channels[0] && strcmp(name, info->texture_name) == 0))
            continue;
        *out = *find_field(SCB_TABLE_MATERIAL_PARAMETERS, is_value ? "value" : "texture");
        out->size_bytes = is_value ? 4 * info->count : 4;
        return (char *)((scb_material_parameter *)d->side + id);
    }
    return NULL;
}

/* The record or side row that has a field of this name, or NULL. */
static char *find_holder(const draft *d, const char *name, scb_field_info *out)
{
    const scb_field_info *field = find_field(d->table, name);
    char *holder = d->record;
    if (!field && d->table == SCB_TABLE_MATERIALS)
        return find_in_material(d, name, out);
    if (!field && d->table == SCB_TABLE_CAMERAS && strcmp(name, "camera") != 0) {
        field = find_field(SCB_TABLE_LENSES, name);
        holder = d->side;
    }
    if (!field)
        return NULL;
    *out = *field;
    return holder;
}

/* Returns what is wrong with one element of a field, or NULL. */
static const char *fault_of(const draft *d, const scb_field_info *field, const char *element)
{
    float real;
    uint32_t value;
    memcpy(&real, element, sizeof real);
    memcpy(&value, element, sizeof value);
    if (field->type == SCB_TYPE_F32)
        return isfinite(real) ? NULL : "is not finite";
    switch (field->role) {
    case SCB_FIELD_NAME:
        return value == 0 || d->name ? NULL : "cannot be read from the record; pass it as text";
    case SCB_FIELD_ENUM:
        return scb_enum_has(field, value) ? NULL : "has an unknown value";
    case SCB_FIELD_FLAGS:
        for (uint32_t i = 0; i < field->value_count; i++)
            value &= ~field->values[i].value;
        return value == 0 ? NULL : "has an unknown flag";
    case SCB_FIELD_ROW:
        if (value < d->tables->of[field->table].count ||
            (value == SCB_NONE && field->flags & SCB_FIELD_OPTIONAL))
            return NULL;
        return strcmp(field->name, "textures") == 0
                   ? "has one that was not added (start from scb_default_material)"
                   : "has not been added";
    default:
        return value == 0 || strcmp(field->name, "reserved") != 0 ? NULL : "is not zero";
    }
}

static scb_status set_parameter(const draft *d, const scb_parameter *parameter, scb_error *err)
{
    const char *name = scb_name_or_empty(parameter->name);
    scb_field_info field;
    char *holder = find_holder(d, name, &field);
    if (!holder)
        return refuse(d, SCB_ERR_UNSUPPORTED, name, "is not a parameter in version " SCB_VERSION,
                      err);
    if (parameter->count == 0 || parameter->count > field.size_bytes / 4)
        return refuse(d, SCB_ERR_ARGUMENT, name, "is given no value, or too many", err);
    for (size_t i = 0; i < parameter->count; i++) {
        double value = parameter->values[i];
        char *element = holder + field.offset + 4 * i;
        if (field.type == SCB_TYPE_F32)
            memcpy(element, &(float){(float)value}, 4);
        else if (value >= 0 && value <= UINT32_MAX && value == floor(value))
            memcpy(element, &(uint32_t){(uint32_t)value}, 4);
        else
            return refuse(d, SCB_ERR_ARGUMENT, name, "takes whole numbers", err);
        const char *fault = fault_of(d, &field, element);
        if (fault)
            return refuse(d, SCB_ERR_ARGUMENT, name, fault, err);
    }
    return SCB_OK;
}

static scb_status set_parameters(const draft *d, const scb_parameters *parameters, scb_error *err)
{
    SCB_TRY(SCB_CHECK_SPARE(parameters, "scb_parameters", err));
    if (parameters->count && !parameters->items)
        return refuse(d, SCB_ERR_ARGUMENT, "parameters", "has a count but no items", err);
    for (uint64_t i = 0; i < parameters->count; i++)
        SCB_TRY(set_parameter(d, &parameters->items[i], err));
    return SCB_OK;
}

/* What is wrong between the fields of a camera or light, or NULL. */
static const char *find_conflict(const draft *d)
{
    const scb_light *light = d->table == SCB_TABLE_LIGHTS ? (const void *)d->record : NULL;
    const scb_lens *lens = d->table == SCB_TABLE_CAMERAS ? d->side : NULL;
    if (light && light->kind != SCB_LIGHT_ENVIRONMENT && light->image != SCB_NONE)
        return "only an environment has an image";
    if (lens && (lens->lens_radius < 0 || lens->focus_distance < 0))
        return "`lens_radius` and `focus_distance` cannot be negative";
    if (lens && lens->lens_radius > 0 && lens->focus_distance == 0)
        return "`lens_radius` needs a `focus_distance`";
    return NULL;
}

scb_status scb_check_record(const scb_tables *tables, uint32_t table, const char *what,
                            const char *name, const scb_parameters *parameters, void *record,
                            void *side, scb_error *err)
{
    draft d = {tables, table, what, name, record, side};
    if (parameters)
        SCB_TRY(set_parameters(&d, parameters, err));
    for (const scb_field_info *field = scb_fields_of(table); field->name; field++)
        for (size_t at = field->offset; at < field->offset + field->size_bytes; at += 4) {
            const char *fault = fault_of(&d, field, d.record + at);
            if (fault)
                return refuse(&d, SCB_ERR_ARGUMENT, field->name, fault, err);
        }
    const char *conflict = find_conflict(&d);
    if (!conflict)
        return SCB_OK;
    return scb_fail(err, SCB_ERR_ARGUMENT, "%s \"%s\": %s", what, scb_name_or_empty(name),
                    conflict);
}

scb_status scb_complete_record(scb_builder *builder, uint32_t table, const char *what,
                               const char *name, const scb_parameters *parameters, void *record,
                               void *side, scb_error *err)
{
    SCB_TRY(scb_check_record(&builder->tables, table, what, name, parameters, record, side, err));
    for (const scb_field_info *field = scb_fields_of(table); field->name; field++)
        if (field->role == SCB_FIELD_NAME)
            SCB_TRY(scb_add_name(builder, name, (uint32_t *)((char *)record + field->offset), err));
    return SCB_OK;
}

/* A row of a typed table as JSON. */
#include "table_io.h"

#include "base/half.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static json_t *real_json(double value)
{
    return isfinite(value) ? json_real(value)
                           : json_string(isnan(value) ? "nan"
                                         : value > 0  ? "inf"
                                                      : "-inf");
}

json_t *table_scalar_json(uint32_t type, const char *bytes)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {0};
    uint32_t size = scb_type_bytes(type), unused_bits = 64 - 8 * size;
    memcpy(&value, bytes, size);
    switch (type) {
    case SCB_TYPE_BOOL:
        return json_boolean(value.bits);
    case SCB_TYPE_F16:
        return real_json(scb_half_to_float((uint16_t)value.bits));
    case SCB_TYPE_F32:
        return real_json(value.narrow);
    case SCB_TYPE_F64:
        return real_json(value.wide);
    case SCB_TYPE_I8:
    case SCB_TYPE_I16:
    case SCB_TYPE_I32:
    case SCB_TYPE_I64:
        return json_integer((int64_t)(value.bits << unused_bits) >> unused_bits);
    default:
        return value.bits <= INT64_MAX ? json_integer((int64_t)value.bits)
                                       : json_sprintf("%" PRIu64, value.bits);
    }
}

json_t *table_json_append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

json_t *table_text_json(const char *bytes, size_t size)
{
    size = strnlen(bytes, size);
    json_t *text = json_stringn(bytes, size);
    if (text)
        return text;
    json_t *list = json_array();
    for (size_t i = 0; list && i < size; i++)
        list = table_json_append(list, table_scalar_json(SCB_TYPE_U8, bytes + i));
    return list;
}

static json_t *record_json(const scb_scene *scene, const scb_user_field *fields, uint32_t count,
                           const char *bytes);

/* The part of a field from dimension `axis` inwards, which has `size` bytes. */
static json_t *field_json(const scb_scene *scene, const scb_user_field *field, uint32_t axis,
                          const char *bytes, uint32_t size)
{
    bool is_array = axis < SCB_MAX_FIELD_RANK && field->shape[axis];
    if (field->type == SCB_TYPE_CHAR && (axis + 1 >= SCB_MAX_FIELD_RANK || !field->shape[axis + 1]))
        return table_text_json(bytes, size);
    if (!is_array && field->type == SCB_TYPE_RECORD)
        return record_json(scene, field + 1, field->nested_count, bytes);
    if (!is_array && field->lanes == 1)
        return table_scalar_json(field->type, bytes);
    uint32_t count = is_array ? field->shape[axis] : field->lanes;
    uint32_t step = is_array ? size / count : scb_type_bytes(field->type);
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < count; i++, bytes += step)
        list = table_json_append(list, is_array ? field_json(scene, field, axis + 1, bytes, step)
                                                : table_scalar_json(field->type, bytes));
    return list;
}

static json_t *member_json(const scb_scene *scene, const scb_user_field *field, const char *record)
{
    uint32_t size = field->element_bytes;
    for (uint32_t i = 0; i < SCB_MAX_FIELD_RANK && field->shape[i]; i++)
        size *= field->shape[i];
    return field_json(scene, field, 0, record + field->offset, size);
}

static json_t *record_json(const scb_scene *scene, const scb_user_field *fields, uint32_t count,
                           const char *bytes)
{
    json_t *object = json_object();
    for (uint32_t i = 0; i < count; i += 1 + fields[i].nested_count)
        if (json_object_set_new(object, scb_get_name(scene, fields[i].name),
                                member_json(scene, &fields[i], bytes)) != 0) {
            json_decref(object);
            return NULL;
        }
    return object;
}

json_t *table_row_json(const scb_scene *scene, const scb_table_view *view, uint64_t row)
{
    const char *bytes = (const char *)view->rows + row * view->row_bytes;
    bool is_plain = view->fields->nested_count + 1 == view->field_count &&
                    !*scb_get_name(scene, view->fields->name);
    return is_plain ? member_json(scene, view->fields, bytes)
                    : record_json(scene, view->fields, view->field_count, bytes);
}

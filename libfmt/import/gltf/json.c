/* Typed values from the JSON. Every number was parsed as a double, so "1.0" is an index too. */
#include "import/gltf/gltf.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static json_t *lookup(gltf_item item, const char *key)
{
    json_t *value = json_object_get(item.json, key);
    return json_is_null(value) ? NULL : value;
}

static json_t *typed(gltf_reader *reader, gltf_item item, const char *key, json_type type,
                     const char *type_name)
{
    json_t *value = lookup(item, key);
    if (!value || json_typeof(value) == type)
        return value;
    gltf_fail(reader, item, "\"%s\" is not %s", key, type_name);
    return NULL;
}

static json_t *array_of(gltf_reader *reader, gltf_item item, const char *key)
{
    return typed(reader, item, key, JSON_ARRAY, "an array");
}

gltf_item gltf_root(const gltf_reader *reader)
{
    return (gltf_item){.json = reader->root};
}

uint32_t gltf_length(gltf_reader *reader, gltf_item item, const char *key)
{
    return (uint32_t)json_array_size(array_of(reader, item, key));
}

uint32_t gltf_count(gltf_reader *reader, const char *array)
{
    return gltf_length(reader, gltf_root(reader), array);
}

gltf_item gltf_element(gltf_reader *reader, gltf_item item, const char *key, uint32_t index)
{
    gltf_item element = item.array ? item : (gltf_item){NULL, key, index};
    element.json = json_array_get(array_of(reader, item, key), index);
    if (element.json && !json_is_object(element.json)) {
        gltf_fail(reader, item, "%s[%u] is not an object", key, index);
        element.json = NULL;
    }
    return element;
}

gltf_item gltf_at(gltf_reader *reader, const char *array, uint32_t index)
{
    return gltf_element(reader, gltf_root(reader), array, index);
}

gltf_item gltf_child(gltf_reader *reader, gltf_item item, const char *key)
{
    item.json = typed(reader, item, key, JSON_OBJECT, "an object");
    return item;
}

gltf_item gltf_extension(gltf_reader *reader, gltf_item item, const char *name)
{
    return gltf_child(reader, gltf_child(reader, item, "extensions"), name);
}

const char *gltf_string(gltf_reader *reader, gltf_item item, const char *key, const char *fallback)
{
    json_t *value = typed(reader, item, key, JSON_STRING, "a string");
    return value ? json_string_value(value) : fallback;
}

const char *gltf_name(gltf_reader *reader, gltf_item item, const char *fallback)
{
    const char *name = gltf_string(reader, item, "name", fallback);
    return name && gltf_ok(reader) && gltf_charge(reader, item, strlen(name)) ? name : NULL;
}

bool gltf_flag(gltf_reader *reader, gltf_item item, const char *key, bool fallback)
{
    json_t *value = lookup(item, key);
    if (!value)
        return fallback;
    if (!json_is_boolean(value) && !json_is_number(value))
        return gltf_fail(reader, item, "\"%s\" is neither true nor false", key);
    return json_is_true(value) || json_number_value(value) != 0;
}

static float narrow(double value)
{
    return (float)fmax(-FLT_MAX, fmin(value, FLT_MAX));
}

float gltf_float(gltf_reader *reader, gltf_item item, const char *key, float fallback)
{
    json_t *value = typed(reader, item, key, JSON_REAL, "a number");
    return value ? narrow(json_real_value(value)) : fallback;
}

static bool is_whole(const json_t *value, uint64_t max)
{
    double number = json_real_value(value);
    return json_is_real(value) && number >= 0 && number <= (double)max && number == floor(number);
}

uint64_t gltf_integer(gltf_reader *reader, gltf_item item, const char *key, uint64_t max,
                      uint64_t fallback)
{
    json_t *value = lookup(item, key);
    if (is_whole(value, max))
        return (uint64_t)json_real_value(value);
    if (value)
        gltf_fail(reader, item, "\"%s\" is not a whole number from 0 to %" PRIu64, key, max);
    return fallback;
}

bool gltf_doubles(gltf_reader *reader, gltf_item item, const char *key, uint32_t count, double *out)
{
    json_t *array = array_of(reader, item, key);
    if (!array)
        return false;
    bool fits = json_array_size(array) == count;
    for (uint32_t i = 0; fits && i < count; i++)
        fits = json_is_real(json_array_get(array, i));
    if (!fits)
        return gltf_fail(reader, item, "\"%s\" is not an array of %u numbers", key, count);
    for (uint32_t i = 0; i < count; i++)
        out[i] = json_real_value(json_array_get(array, i));
    return true;
}

void gltf_floats(gltf_reader *reader, gltf_item item, const char *key, uint32_t count, float *out)
{
    double values[4] = {0};
    if (gltf_doubles(reader, item, key, count, values))
        for (uint32_t i = 0; i < count; i++)
            out[i] = narrow(values[i]);
}

static uint32_t to_index(gltf_reader *reader, gltf_item item, const char *key, const json_t *value,
                         const char *array)
{
    uint32_t count = gltf_count(reader, array);
    if (count > 0 && is_whole(value, count - 1))
        return (uint32_t)json_real_value(value);
    if (json_is_real(value))
        gltf_fail(reader, item, "\"%s\" refers to %s[%.17g], but the file has %u", key, array,
                  json_real_value(value), count);
    else
        gltf_fail(reader, item, "\"%s\" %s", key, value ? "is not an index" : "is missing");
    return SCB_NONE;
}

uint32_t gltf_index(gltf_reader *reader, gltf_item item, const char *key, const char *array)
{
    json_t *value = lookup(item, key);
    return value ? to_index(reader, item, key, value, array) : SCB_NONE;
}

uint32_t gltf_required_index(gltf_reader *reader, gltf_item item, const char *key,
                             const char *array)
{
    return to_index(reader, item, key, lookup(item, key), array);
}

uint32_t gltf_index_at(gltf_reader *reader, gltf_item item, const char *key, uint32_t position,
                       const char *array)
{
    return to_index(reader, item, key, json_array_get(lookup(item, key), position), array);
}

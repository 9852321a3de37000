/* Typed values from the JSON. None of these can fail, since schema.c has verified the types. */
#include "import/gltf/gltf.h"

#include <float.h>
#include <math.h>

/* Where a key repeats, the last member counts. */
static const gltf_json *find_member(const gltf_json *object, const char *key)
{
    if (object->count <= GLTF_JSON_MAX_UNINDEXED) {
        for (uint32_t i = object->count; i-- > 0;)
            if (object->items[i].key[0] == key[0] && strcmp(object->items[i].key, key) == 0)
                return &object->items[i];
        return NULL;
    }
    const gltf_json *const *sorted = (const gltf_json *const *)(object->items + object->count);
    uint32_t low = 0, high = object->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(sorted[middle]->key, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && strcmp(sorted[low - 1]->key, key) == 0 ? sorted[low - 1] : NULL;
}

const gltf_json *gltf_get(gltf_item item, const char *key)
{
    const gltf_json *value =
        gltf_is(item.json, GLTF_JSON_OBJECT) ? find_member(item.json, key) : NULL;
    return gltf_is(value, GLTF_JSON_NULL) ? NULL : value;
}

const char *gltf_next_key(gltf_item item, uint32_t *position)
{
    while (gltf_is(item.json, GLTF_JSON_OBJECT) && *position < item.json->count) {
        const gltf_json *member = &item.json->items[(*position)++];
        if (gltf_get(item, member->key) == member)
            return member->key;
    }
    return NULL;
}

bool gltf_is_equal(const gltf_json *a, const gltf_json *b)
{
    if (!a || !b)
        return a == b;
    if (a->type != b->type || a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        const gltf_json *item = &a->items[i];
        const gltf_json *other =
            a->type == GLTF_JSON_ARRAY ? &b->items[i] : find_member(b, item->key);
        /* With a repeated key, equal counts do not mean equal keys. */
        bool b_has_more = a->type == GLTF_JSON_OBJECT && !find_member(a, b->items[i].key);
        if (b_has_more || !gltf_is_equal(item, other))
            return false;
    }
    if (a->type == GLTF_JSON_STRING)
        return strcmp(a->string, b->string) == 0;
    return (a->type != GLTF_JSON_NUMBER && a->type != GLTF_JSON_BOOLEAN) || a->number == b->number;
}

gltf_item gltf_child(gltf_item item, const char *key)
{
    item.json = gltf_get(item, key);
    return item;
}

gltf_item gltf_extension(gltf_item item, const char *name)
{
    return gltf_child(gltf_child(item, "extensions"), name);
}

uint32_t gltf_length(gltf_item item, const char *key)
{
    const gltf_json *array = gltf_get(item, key);
    return array ? array->count : 0;
}

gltf_item gltf_element(gltf_item item, const char *key, uint32_t index)
{
    const gltf_json *array = gltf_get(item, key);
    gltf_item element = item.array ? item : (gltf_item){NULL, key, index};
    element.json = array && index < array->count ? &array->items[index] : NULL;
    return element;
}

const char *gltf_string(gltf_item item, const char *key, const char *fallback)
{
    const gltf_json *value = gltf_get(item, key);
    return value ? value->string : fallback;
}

bool gltf_flag(gltf_item item, const char *key, bool fallback)
{
    const gltf_json *value = gltf_get(item, key);
    return value ? value->number != 0 : fallback;
}

uint64_t gltf_integer(gltf_item item, const char *key, uint64_t fallback)
{
    const gltf_json *value = gltf_get(item, key);
    return value ? (uint64_t)value->number : fallback;
}

static float narrow(double value)
{
    return (float)fmax(-FLT_MAX, fmin(value, FLT_MAX));
}

float gltf_float(gltf_item item, const char *key, float fallback)
{
    const gltf_json *value = gltf_get(item, key);
    return value ? narrow(value->number) : fallback;
}

bool gltf_doubles(gltf_item item, const char *key, double *out)
{
    const gltf_json *array = gltf_get(item, key);
    for (uint32_t i = 0; array && i < array->count; i++)
        out[i] = array->items[i].number;
    return array != NULL;
}

void gltf_floats(gltf_item item, const char *key, float *out)
{
    const gltf_json *array = gltf_get(item, key);
    for (uint32_t i = 0; array && i < array->count; i++)
        out[i] = narrow(array->items[i].number);
}

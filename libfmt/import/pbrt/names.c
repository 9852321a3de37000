#include "import/pbrt/names.h"

#include <sceneblob/types.h>

#include <jansson.h>
#include <string.h>
#include <xxhash.h>

uint32_t pbrt_names_get(const pbrt_names *names, const char *name)
{
    const json_t *index = json_object_get(names->table, name);
    return index ? (uint32_t)json_integer_value(index) : SCB_NONE;
}

bool pbrt_names_set(pbrt_names *names, const char *name, size_t index)
{
    if (!names->table)
        names->table = json_object();
    return json_object_set_new_nocheck(names->table, name, json_integer((json_int_t)index)) == 0;
}

void pbrt_names_free(pbrt_names *names)
{
    json_decref(names->table);
}

void pbrt_key_add(pbrt_key *key, const void *bytes, size_t size_bytes)
{
    XXH128_hash_t chain[] = {XXH3_128bits(key, sizeof *key), XXH3_128bits(bytes, size_bytes)};
    XXH128_hash_t hash = XXH3_128bits(chain, sizeof chain);
    /* Six bits a character, so that none is zero. */
    for (unsigned i = 0; i < 11; i++) {
        key->text[i] = (char)('0' + (hash.low64 >> 6 * i & 63));
        key->text[11 + i] = (char)('0' + (hash.high64 >> 6 * i & 63));
    }
}

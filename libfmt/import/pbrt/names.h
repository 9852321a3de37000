/* Finds an array's items by name, or by the bytes that describe them. */
#ifndef SCB_IMPORT_PBRT_NAMES_H
#define SCB_IMPORT_PBRT_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero it to start. */
typedef struct pbrt_names {
    struct json_t *table;
} pbrt_names;

/* SCB_NONE if the name is unknown. */
uint32_t pbrt_names_get(const pbrt_names *names, const char *name);
/* False if memory runs out. */
bool pbrt_names_set(pbrt_names *names, const char *name, size_t index);
void pbrt_names_free(pbrt_names *names);

/* A name made from a hash of bytes. Zero it, then add them. */
typedef struct pbrt_key {
    char text[24];
} pbrt_key;

void pbrt_key_add(pbrt_key *key, const void *bytes, size_t size_bytes);

#endif

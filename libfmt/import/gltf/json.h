/* A JSON document as a tree. Every number is a double, so "1.0" is an index too. */
#ifndef SCB_IMPORT_GLTF_JSON_H
#define SCB_IMPORT_GLTF_JSON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum gltf_json_type {
    GLTF_JSON_NULL,
    GLTF_JSON_BOOLEAN,
    GLTF_JSON_NUMBER,
    GLTF_JSON_STRING,
    GLTF_JSON_ARRAY,
    GLTF_JSON_OBJECT
} gltf_json_type;

/* An object with more members than this is searched through an index, which follows its items:
 * pointers to them, sorted by key and then by address. */
#define GLTF_JSON_MAX_UNINDEXED 16U

typedef struct gltf_json {
    const char *key; /* Of a member of an object. */
    gltf_json_type type;
    uint32_t count; /* Of an array's or object's items; otherwise 0. */
    union {
        double number; /* A boolean is 0 or 1. */
        const char *string;
        const struct gltf_json *items;
    };
} gltf_json;

/* tokenizer.cpp. Decodes `text` in place, up to its closing zero, and makes the calls below until
 * one gives false. Returns NULL, or what is wrong at *out_offset. */
typedef struct gltf_tree gltf_tree;
const char *gltf_tokenize(char *text, gltf_tree *tree, size_t *out_offset);

/* parse.c */
void gltf_tree_set_key(gltf_tree *tree, const char *key);
/* An array or object stays open until gltf_tree_close. */
bool gltf_tree_add(gltf_tree *tree, gltf_json_type type, const char *text, size_t length);
bool gltf_tree_close(gltf_tree *tree, uint32_t item_count);

#ifdef __cplusplus
}
#endif
#endif

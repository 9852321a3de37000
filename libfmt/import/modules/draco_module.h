/* The decoder behind KHR_draco_mesh_compression. */
#ifndef SCB_IMPORT_MODULES_DRACO_MODULE_H
#define SCB_IMPORT_MODULES_DRACO_MODULE_H

#include <stddef.h>
#include <stdint.h>

typedef struct draco_attribute {
    uint32_t id;             /* Set by the caller; UINT32_MAX: not wanted. */
    uint32_t component_type; /* glTF's. */
    uint32_t components;
    void *values; /* Packed, an element for each vertex. */
} draco_attribute;

/* The caller frees `triangles` and each `values`, also after a failure. */
typedef struct draco_mesh {
    draco_attribute *attributes;
    uint32_t attribute_count;
    uint32_t vertex_count;
    uint32_t triangle_count;
    uint32_t *triangles;
    char error[100]; /* Empty on success. */
} draco_mesh;

typedef struct draco_functions {
    void (*decode)(const void *bytes, size_t size_bytes, draco_mesh *mesh);
} draco_functions;

#endif

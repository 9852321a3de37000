/* What the helper program (modules/assimp) writes, and assimp.c replays into the builder. Each
 * travels as a helper_record: its parts, and then itself as one more part. */
#ifndef SCB_IMPORT_ASSIMP_RECORDS_H
#define SCB_IMPORT_ASSIMP_RECORDS_H

#include "import/helper/records.h"

#include <sceneblob/builder.h>

#include <stdbool.h>

typedef enum assimp_record_kind {
    ASSIMP_IMAGE, /* An embedded image file. */
    ASSIMP_MAP,   /* Of the next material; the name is a path. */
    ASSIMP_MATERIAL,
    ASSIMP_MESH,
    ASSIMP_INSTANCE, /* Of a mesh, of nothing, or of the latest list. */
    ASSIMP_LIST,     /* Takes the latest `count` instances. The last one is the root. */
    ASSIMP_CAMERA,
    ASSIMP_LIGHT,
    ASSIMP_UNITS
} assimp_record_kind;

enum { ASSIMP_NAME, ASSIMP_DATA, ASSIMP_TRIANGLES, ASSIMP_FACES, ASSIMP_PART_COUNT };

typedef enum assimp_map_use {
    ASSIMP_COLOUR_MAP,
    ASSIMP_OPACITY_MAP,
    ASSIMP_ROUGHNESS_MAP,
    ASSIMP_METAL_MAP,
    ASSIMP_NORMAL_MAP,
    ASSIMP_EMISSION_MAP,
    ASSIMP_OCCLUSION_MAP,
    ASSIMP_MAP_COUNT
} assimp_map_use;

typedef struct assimp_map {
    assimp_map_use use;
    scb_texture texture; /* Its image is an embedded one, or SCB_NONE. */
} assimp_map;

/* The data is interleaved floats, starting with the position. Offsets of 0 mean absent. */
typedef struct assimp_mesh {
    uint32_t material;
    uint32_t floats_per_vertex;
    uint32_t normal_offset;
    uint32_t tangent_offset;
    uint32_t uv_offsets[2];
    uint32_t colour_offset;
} assimp_mesh;

/* Meshes, materials and images are numbered from 0, in the order of their records. */
typedef struct assimp_record {
    assimp_record_kind kind;
    helper_part parts[ASSIMP_PART_COUNT]; /* A name has no closing zero. */
    double transform[3][4];               /* Of an instance, camera or light. */
    union {
        uint64_t count;
        assimp_map map;
        scb_material material;
        assimp_mesh mesh;
        struct {
            uint32_t mesh;
            bool of_list;
        } instance;
        scb_camera camera;
        scb_light light;
        scb_units units;
    };
} assimp_record;

#endif

/* What the helper program (modules/assimp) writes, and assimp.c replays into the builder. A
 * transcript is an outcome and then records, each followed by its parts and their padding. */
#ifndef SCB_IMPORT_ASSIMP_RECORDS_H
#define SCB_IMPORT_ASSIMP_RECORDS_H

#include <sceneblob/builder.h>

#include <stdbool.h>

enum { ASSIMP_TRANSCRIPT_DESCRIPTOR = 3, ASSIMP_PART_ALIGNMENT = 8 };

/* A helper that crashes leaves ASSIMP_RUNNING. */
typedef uint64_t assimp_outcome;
enum { ASSIMP_RUNNING, ASSIMP_FINISHED, ASSIMP_OUT_OF_MEMORY, ASSIMP_OUT_OF_TIME };

typedef enum assimp_record_kind {
    ASSIMP_FAILURE,    /* The name is the reason. */
    ASSIMP_DEPENDENCY, /* The name is a path, here and in the next. */
    ASSIMP_ABSENT_DEPENDENCY,
    ASSIMP_MISSING,  /* The name says which file could not be opened. */
    ASSIMP_OMISSION, /* `count` of what the name says. */
    ASSIMP_IMAGE,    /* An embedded image file. */
    ASSIMP_MAP,      /* Of the next material; the name is a path. */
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

typedef struct assimp_part {
    const void *data;
    size_t size_bytes;
} assimp_part;

/* Meshes, materials and images are numbered from 0, in the order of their records. */
typedef struct assimp_record {
    assimp_record_kind kind;
    assimp_part parts[ASSIMP_PART_COUNT]; /* A name has no closing zero. */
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

/* At least one byte, so that a zero follows every part. */
static inline size_t assimp_padding(size_t size_bytes)
{
    return ASSIMP_PART_ALIGNMENT - size_bytes % ASSIMP_PART_ALIGNMENT;
}

#endif

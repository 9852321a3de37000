/* MTL material libraries. */
#ifndef SCB_IMPORT_OBJ_MTL_H
#define SCB_IMPORT_OBJ_MTL_H

#include "base/hash_index.h"
#include "import/text/scan.h"
#include "import/workspace.h"

enum {
    MTL_KD,
    MTL_KS,
    MTL_KE,
    MTL_TF,
    MTL_NS,
    MTL_NI,
    MTL_D,
    MTL_TR,
    MTL_PR,
    MTL_PM,
    MTL_PC,
    MTL_PCR,
    MTL_PS,
    MTL_PT,
    MTL_ANISO,
    MTL_ANISOR,
    MTL_ILLUM,
    MTL_VALUE_COUNT
};

enum {
    MTL_MAP_KD,
    MTL_MAP_D,
    MTL_MAP_KE,
    MTL_MAP_PR,
    MTL_MAP_PM,
    MTL_MAP_KS,
    MTL_MAP_PS,
    MTL_MAP_PC,
    MTL_MAP_PCR,
    MTL_MAP_NORM,
    MTL_MAP_BUMP,
    MTL_MAP_COUNT
};

typedef struct mtl_map {
    char *path; /* NULL: absent. */
    float offset[3];
    float scale[3];
    float bump_scale;
    char channel; /* The letter of -imfchan, or 0. */
    bool clamp;
} mtl_map;

/* As the file states it. */
typedef struct mtl_material {
    char *name;
    const char *library; /* The path of the file that defines it, or NULL. */
    mtl_map *maps;       /* MTL_MAP_COUNT, or NULL. */
    float values[MTL_VALUE_COUNT][3];
    bool has[MTL_VALUE_COUNT];
    bool used;
} mtl_material;

/* Zero it to start. */
typedef struct mtl_set {
    SCB_ARRAY(mtl_material) materials;
    scb_dict by_name;
    workspace space;        /* For names, paths and maps. */
    scb_dict library_names; /* As `mtllib` gave them, found or not. */
    uint32_t library_name_count;
    uint64_t library_bytes;
    bool lost_library;
} mtl_set;

/* Reads the libraries that follow `mtllib` in `file`. A missing one is a warning. */
scb_status mtl_read_named(import_context *context, const import_file *file, text_span names,
                          mtl_set *set);
/* Reads the library that is named as the OBJ is, if there is one: the two were renamed together. */
scb_status mtl_read_namesake(import_context *context, const import_file *file, mtl_set *set);
/* Adds a library's materials. Of equal names, the first counts. */
scb_status mtl_read(import_context *context, const import_file *file, mtl_set *set);
/* The material's number; a new name gets an undefined material. SCB_NONE if memory runs out. */
uint32_t mtl_find(mtl_set *set, text_span name);
/* Adds them all to the builder, in order. Only those in use get their images. */
scb_status mtl_add_materials(import_context *context, const mtl_set *set);
void mtl_free(mtl_set *set);

#endif

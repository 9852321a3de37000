/* The parts of an aiScene, as records. */
#ifndef SCB_IMPORT_MODULES_ASSIMP_DESCRIBE_H
#define SCB_IMPORT_MODULES_ASSIMP_DESCRIBE_H

#include "import/assimp/records.h"

#include <assimp/scene.h>

#include <string.h>

_Static_assert(sizeof(ai_real) == sizeof(float), "assimp must be built for single precision");

/* main.c */

void emit(const assimp_record *record);
void emit_text(assimp_record_kind kind, const char *text);
/* Uninitialised. It ends the process instead of failing. */
void *allocate(size_t count, size_t item_bytes);
/* The bytes stay valid. False if the file is missing or refused. */
bool open_bytes(const char *name, assimp_part *out);

static inline assimp_record named_record(assimp_record_kind kind, const char *name)
{
    return (assimp_record){.kind = kind, .parts = {{name, strlen(name)}}};
}

static inline void leave_out(const char *what, uint64_t count)
{
    assimp_record record = named_record(ASSIMP_OMISSION, what);
    record.count = count;
    if (count > 0)
        emit(&record);
}

/* A value of the scene's metadata, or NULL. */
const void *find_fact(const struct aiScene *scene, const char *key, aiMetadataType type);
/* Whether the name of the importer that read the scene starts so. */
bool is_from(const struct aiScene *scene, const char *importer);

/* These leave what they allocate to the end of the process. */
void describe_scene(const char *name);
/* It also undoes assimp's own change of axes and units, so it comes before the nodes. */
void describe_units(const struct aiScene *scene);
void describe_materials(const struct aiScene *scene);
void describe_mesh(const struct aiMesh *mesh);
void describe_nodes(const struct aiScene *scene);
/* Cameras and lights. */
void describe_viewpoints(const struct aiScene *scene);

#endif

/* The parts of an aiScene, as records. */
#ifndef SCB_IMPORT_MODULES_ASSIMP_DESCRIBE_H
#define SCB_IMPORT_MODULES_ASSIMP_DESCRIBE_H

#include "import/assimp/records.h"
#include "import/modules/helper/process.h"

#include <assimp/scene.h>

#include <string.h>

_Static_assert(sizeof(ai_real) == sizeof(float), "assimp must be built for single precision");

/* main.c */

void emit(const assimp_record *record);
/* The bytes stay valid. False if the file is missing or refused. */
bool open_bytes(const char *name, helper_part *out);

static inline assimp_record named_record(assimp_record_kind kind, const char *name)
{
    return (assimp_record){.kind = kind, .parts = {{name, strlen(name)}}};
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
/* Cameras and lights. `by_id` is NULL, or the same scene with ids for names. */
void describe_viewpoints(const struct aiScene *scene, const struct aiScene *by_id);
/* Whether a camera or light has the name of several nodes. */
bool has_namesakes(const struct aiScene *scene);

/* collada.c */

/* A member is 0 if the file does not give it. */
typedef struct flat_lens {
    float half_width;
    float half_height;
    float aspect_ratio;
} flat_lens;

void survey_collada(helper_part file);
/* The orthographic lens of the camera at a node, given its name or id, or NULL. */
const flat_lens *find_flat_lens(const char *node, bool is_id);

#endif

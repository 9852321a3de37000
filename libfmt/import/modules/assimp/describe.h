/* The parts of an aiScene, as records. */
#ifndef SCB_IMPORT_MODULES_ASSIMP_DESCRIBE_H
#define SCB_IMPORT_MODULES_ASSIMP_DESCRIBE_H

#include "import/modules/assimp_module.h"

#include <assimp/scene.h>

#include <string.h>

_Static_assert(sizeof(ai_real) == sizeof(float), "assimp must be built for single precision");

static inline assimp_record named_record(assimp_record_kind kind, const char *name)
{
    return (assimp_record){.kind = kind, .parts = {{name, strlen(name)}}};
}

static inline void leave_out(assimp_host *host, const char *what, uint64_t count)
{
    assimp_record record = named_record(ASSIMP_OMISSION, what);
    record.count = count;
    if (count > 0)
        host->emit(host, &record);
}

/* Whether the name of the importer that read the scene starts so. */
bool is_from(const struct aiScene *scene, const char *importer);

void describe_materials(assimp_host *host, const struct aiScene *scene);
void describe_mesh(assimp_host *host, const struct aiMesh *mesh);
void describe_nodes(assimp_host *host, const struct aiScene *scene);
/* Cameras and lights. */
void describe_viewpoints(assimp_host *host, const struct aiScene *scene);

#endif

/* Times assimp's reader, with no post-processing: peer_assimp FILE */
#include "bench/measure.h"

#include <assimp/cimport.h>
#include <assimp/scene.h>

int main(int argc, char **argv)
{
    require(argc == 2, "usage: peer_assimp FILE");
    double start = scb_os_seconds();
    const struct aiScene *scene = aiImportFile(argv[1], 0);
    double seconds = scb_os_seconds() - start;
    require(scene, aiGetErrorString());
    size_t triangle_count = 0;
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        triangle_count += scene->mMeshes[i]->mNumFaces;
    printf("{\"seconds\": %g, \"triangles\": %zu}\n", seconds, triangle_count);
    aiReleaseImport(scene);
    return 0;
}

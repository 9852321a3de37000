/* Has assimp read a scene, from files that only main.c opens. */
#include "import/modules/assimp/describe.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/commonMetaData.h>
#include <assimp/config.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct memory_file {
    struct aiFile interface;
    helper_part bytes;
    size_t position;
} memory_file;

static size_t read_items(struct aiFile *handle, char *out, size_t item_size, size_t count)
{
    memory_file *file = (memory_file *)handle;
    size_t left = file->bytes.size_bytes - file->position;
    if (item_size == 0 || left == 0)
        return 0;
    size_t size_bytes = count <= left / item_size ? count * item_size : left;
    memcpy(out, (const char *)file->bytes.data + file->position, size_bytes);
    file->position += size_bytes;
    return size_bytes / item_size;
}

static size_t tell(struct aiFile *handle)
{
    return ((memory_file *)handle)->position;
}

static size_t file_size(struct aiFile *handle)
{
    return ((memory_file *)handle)->bytes.size_bytes;
}

/* A backward offset arrives wrapped around, and the sum wraps back. */
static enum aiReturn seek(struct aiFile *handle, size_t offset, enum aiOrigin origin)
{
    memory_file *file = (memory_file *)handle;
    if (origin != aiOrigin_SET)
        offset += origin == aiOrigin_CUR ? file->position : file->bytes.size_bytes;
    if (offset > file->bytes.size_bytes)
        return aiReturn_FAILURE;
    file->position = offset;
    return aiReturn_SUCCESS;
}

static struct aiFile *open_file(struct aiFileIO *files, const char *name, const char *mode)
{
    (void)files;
    helper_part bytes;
    if (mode[0] != 'r' || !open_bytes(name, &bytes))
        return NULL;
    memory_file *file = helper_allocate(1, sizeof *file);
    *file = (memory_file){
        {.ReadProc = read_items, .TellProc = tell, .FileSizeProc = file_size, .SeekProc = seek},
        bytes,
        0};
    return &file->interface;
}

static void close_file(struct aiFileIO *files, struct aiFile *file)
{
    (void)files;
    free(file);
}

const void *find_fact(const struct aiScene *scene, const char *key, aiMetadataType type)
{
    const struct aiMetadata *facts = scene->mMetaData;
    for (unsigned i = 0; facts && i < facts->mNumProperties; i++)
        if (facts->mValues[i].mType == type && strcmp(facts->mKeys[i].data, key) == 0)
            return facts->mValues[i].mData;
    return NULL;
}

bool is_from(const struct aiScene *scene, const char *importer)
{
    const struct aiString *name = find_fact(scene, AI_METADATA_SOURCE_FORMAT, AI_AISTRING);
    return name && strncmp(name->data, importer, strlen(importer)) == 0;
}

void describe_scene(const char *name)
{
    struct aiFileIO files = {open_file, close_file, NULL};
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_MD5_NO_ANIM_AUTOLOAD, 1);
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_SMD_LOAD_ANIMATION_LIST, 0);
    /* Some importers need a slash to find a file's neighbours. */
    char *path = helper_allocate(strlen(name) + sizeof "./", 1);
    sprintf(path, "./%s", name);
    /* No post-processing: assimp's merges vertices that are merely close. */
    const struct aiScene *scene = aiImportFileExWithProperties(path, 0, &files, settings);
    if (!scene || !scene->mRootNode) {
        helper_emit_text(HELPER_FAILURE, aiGetErrorString());
        return;
    }
    describe_units(scene);
    describe_materials(scene);
    for (unsigned i = 0; i < scene->mNumMeshes; i++)
        describe_mesh(scene->mMeshes[i]);
    describe_nodes(scene);
    const struct aiScene *by_id = NULL;
    helper_part bytes;
    if (is_from(scene, "Collada") && open_bytes(name, &bytes))
        survey_collada(bytes);
    if (is_from(scene, "Collada") && has_namesakes(scene)) {
        aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, 0);
        by_id = aiImportFileExWithProperties(path, 0, &files, settings);
        if (by_id)
            by_id->mRootNode->mTransformation = scene->mRootNode->mTransformation;
    }
    describe_viewpoints(scene, by_id);
    helper_leave_out("animation", scene->mNumAnimations);
}

/* Fuzzes opening, with the checksums recomputed so that inputs reach the structural rules. A file
 * that opens is then used in every way that the host can use one. */
#include "container/layout.h"
#include "scene/image.h"
#include "support/tamper.h"

#include <sceneblob/sceneblob.h>

#include <stdlib.h>
#include <string.h>

enum { MAX_PROBES = 24, MAX_REBUILT_PLACEMENTS = 64, MAX_HEAP_BYTES = 4 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Inserting or removing bytes nearly always breaks the section table, so it is done rarely. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (seed % 4 == 0 || size == 0)
        return LLVMFuzzerMutate(data, size, seed % 32 && size ? size : max_size);
    tamper_mutate(data, size, seed);
    return size;
}

/* Any hit that a kernel could report must resolve. */
static void resolve_hits(const scb_scene *scene, uint32_t index, uint32_t placement_count)
{
    const scb_mesh *meshes = scb_get_table(scene, SCB_TABLE_MESHES, NULL);
    for (uint32_t i = 0; i < placement_count && i < MAX_PROBES; i++) {
        scb_hit hit = {.placement = i % 2 ? placement_count - 1 - i / 2 : i / 2};
        scb_hit_info info;
        require(!scb_get_placement(scene, index, hit.placement, &info.placement, NULL, 0, NULL));
        const scb_mesh *mesh = &meshes[info.placement.mesh];
        require(strlen(scb_get_name(scene, mesh->name)) < scb_image_size(scene));
        if (mesh->triangle_count == 0)
            continue;
        hit.triangle = mesh->triangle_count - 1;
        require(scb_resolve_hit(scene, index, &hit, &info, NULL) == SCB_OK);
        scb_table_view view;
        for (uint32_t table = 0; scb_get_user_table(scene, table, &view, NULL) == SCB_OK; table++) {
            uint64_t row = scb_find_user_row(&view, &info, 2);
            require(row == SCB_NO_ROW || row < view.row_count);
        }
    }
}

/* What the builder makes of an open file must open too, and be valid if that file was. */
static void convert(const scb_scene *scene, bool is_valid)
{
    scb_builder *builder;
    require(!scb_builder_create(&(scb_build_options){.thread_count = 1}, &builder, NULL));
    uint32_t list;
    scb_scene *converted = NULL;
    if (!scb_builder_add_open_scene(builder, scene, scb_default_scene(scene), &list, NULL) &&
        !scb_builder_add_scene(builder, NULL, list, 0, NULL, NULL) &&
        !scb_builder_finish(builder, &converted, NULL)) {
        scb_error err;
        require(!scb_validate(converted, &err) || (!is_valid && !strncmp(err.rule, "VAL", 3)));
    }
    scb_close(converted);
    scb_builder_destroy(builder);
}

static void pose(const scb_scene *scene, bool is_valid)
{
    scb_scene *posed = NULL;
    scb_error err;
    if (!scb_pose_scene(scene, &(scb_pose){.time = 0.75}, &(scb_build_options){.thread_count = 1},
                        &posed, NULL))
        require(!scb_validate(posed, &err) || (!is_valid && !strncmp(err.rule, "VAL", 3)));
    scb_close(posed);
}

static void use(const scb_scene *scene)
{
    uint64_t scene_count;
    const scb_scene_record *scenes = scb_get_table(scene, SCB_TABLE_SCENES, &scene_count);
    const scb_list *lists = scb_get_table(scene, SCB_TABLE_LISTS, NULL);
    for (uint32_t i = 0; i < scene_count; i++)
        resolve_hits(scene, i, lists[scenes[i].list].placement_count);
    char *header = NULL;
    scb_make_header(scene, &header, NULL);
    scb_free_header(header);
    bool is_valid = scb_validate(scene, NULL) == SCB_OK;
    if (lists[scenes[scb_default_scene(scene)].list].placement_count <= MAX_REBUILT_PLACEMENTS)
        convert(scene, is_valid);
    bool is_small = true;
    for (uint32_t i = 0; i < scene_count; i++)
        is_small &= lists[scenes[i].list].placement_count <= MAX_REBUILT_PLACEMENTS;
    if (is_small && scb_get_table(scene, SCB_TABLE_CLIPS, NULL))
        pose(scene, is_valid);
}

/* As an upload does it. */
static scb_status open_chunk_by_chunk(const uint8_t *bytes, size_t size)
{
    static _Alignas(64) uint8_t buffer[SCB_MAX_CHUNK_BYTES];
    scb_open_options options = {
        .flags = SCB_OPEN_CHECK_ON_USE, .thread_count = 1, .max_heap_bytes = MAX_HEAP_BYTES};
    scb_scene *scene;
    scb_status status = scb_open_memory(bytes, size, &options, &scene, NULL);
    for (uint32_t left = scene ? scb_chunk_count(scene) : 0; status == SCB_OK && left--;)
        status = scb_read_chunk(scene, left, buffer, NULL);
    scb_close(scene);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    void *bytes;
    require(posix_memalign(&bytes, SCB_PAGE_BYTES, size) == 0);
    memcpy(bytes, data, size);
    tamper_reseal(bytes, size);
    scb_scene *scene;
    scb_status status = scb_open_memory(
        bytes, size, &(scb_open_options){.thread_count = 1, .max_heap_bytes = MAX_HEAP_BYTES},
        &scene, NULL);
    require((status == SCB_OK) == (open_chunk_by_chunk(bytes, size) == SCB_OK));
    if (scene)
        use(scene);
    scb_close(scene);
    free(bytes);
    return 0;
}

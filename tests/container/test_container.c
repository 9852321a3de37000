/* Opening and saving: every way in gives the same scene, and no damage gets through. */
#include "container/layout.h"
#include "scene/image.h"
#include "support/specimen.h"
#include "support/tamper.h"
#include "support/testing.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define WITH(open_flags) (&(scb_open_options){.flags = (open_flags)})

static char folder[] = "/tmp/sceneblob-XXXXXX";
static scb_scene *tiny;
static scb_scene *large;
static _Alignas(64) uint8_t chunk_buffer[SCB_MAX_CHUNK_BYTES];

static void save_as(const scb_scene *scene, const char *path, uint32_t flags, uint32_t threads)
{
    assert_ok(
        scb_save(scene, path, &(scb_save_options){.flags = flags, .thread_count = threads}, &err));
}

static int set_up(void **state)
{
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) || specimen_build(SPECIMEN_TINY, &tiny, NULL) ||
        specimen_build(SPECIMEN_LARGE, &large, NULL))
        return 1;
    save_as(tiny, "tiny", 0, 0);
    save_as(tiny, "tiny.z", SCB_SAVE_COMPRESS, 0);
    save_as(large, "large", 0, 0);
    save_as(large, "large.z", SCB_SAVE_COMPRESS, 3);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    scb_close(tiny);
    scb_close(large);
    return unlink("tiny") || unlink("tiny.z") || unlink("large") || unlink("large.z") ||
           unlink("scratch") || chdir("/") || rmdir(folder);
}

/* Exactly `size_bytes` of a file, so that a sanitizer sees any read past them. */
static uint8_t *read_start(const char *path, size_t size_bytes)
{
    scb_mapped_file file;
    void *bytes;
    assert_ok(scb_map_file(path, &file, &err));
    assert_int_equal(posix_memalign(&bytes, SCB_PAGE_BYTES, size_bytes), 0);
    memcpy(bytes, file.bytes, size_bytes);
    scb_unmap_file(&file);
    return bytes;
}

static size_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (size_t)status.st_size;
}

static void assert_same_files(const char *path, const char *other)
{
    size_t size_bytes = size_of(path);
    assert_int_equal(size_bytes, size_of(other));
    uint8_t *first = read_start(path, size_bytes);
    uint8_t *second = read_start(other, size_bytes);
    assert_int_equal(memcmp(first, second, size_bytes), 0);
    free(first);
    free(second);
}

static bool has_same_tables(const scb_scene *scene, const scb_scene *expected, uint32_t first_table)
{
    bool same = true;
    for (uint32_t i = 0; i < SCB_TABLE_COUNT; i++) {
        uint32_t table = (first_table + i) % SCB_TABLE_COUNT;
        uint64_t count;
        const void *rows = scb_get_table(scene, table, &count);
        same &= count == scb_table_rows(expected, table) &&
                (count == 0 || !memcmp(rows, scb_get_table(expected, table, NULL),
                                       count * scb_table_stride(table)));
    }
    return same;
}

/* Also that the chunks tile the image. */
static bool has_same_chunks(const scb_scene *scene, const scb_scene *expected, uint8_t *buffer)
{
    const uint8_t *image = scb_image_bytes(expected);
    uint64_t end = scb_table_address(expected, SCB_TABLE_SCENES);
    for (uint32_t i = 0; i < scb_chunk_count(scene); i++) {
        scb_extent extent = scb_chunk_extent(scene, i);
        if (extent.offset != end || extent.size_bytes > SCB_MAX_CHUNK_BYTES ||
            scb_read_chunk(scene, i, buffer, NULL) ||
            memcmp(buffer, image + end, extent.size_bytes) != 0)
            return false;
        end += extent.size_bytes;
    }
    return end == scb_image_size(expected);
}

static void every_way_of_opening_gives_the_scene_back(void **state)
{
    (void)state;
    const char *paths[] = {"tiny", "tiny.z", "large", "large.z"};
    for (uint32_t way = 0; way < 4 * 8; way++) {
        const scb_scene *expected = way / 8 < 2 ? tiny : large;
        scb_scene *scene;
        assert_ok(scb_open(paths[way / 8], WITH(way % 8), &scene, &err));
        assert_true(has_same_chunks(scene, expected, chunk_buffer));
        assert_true(has_same_tables(scene, expected, 0));
        assert_int_equal((uintptr_t)scb_image_bytes(scene) % SCB_PAGE_BYTES, 0);
        save_as(scene, "scratch", 0, 0);
        assert_same_files("scratch", paths[way / 16 * 2]);
        scb_close(scene);
    }
    assert_true(scb_chunk_count(large) >= scb_chunk_count(tiny) + 4);
    assert_ok(scb_validate(large, &err));
}

static void aligned_memory_is_borrowed_and_other_memory_copied(void **state)
{
    (void)state;
    size_t size_bytes;
    uint8_t *bytes = specimen_copy_image(tiny, &size_bytes);
    scb_scene *scene;
    assert_ok(scb_open_memory(bytes, size_bytes, NULL, &scene, &err));
    assert_ptr_equal(scb_image_bytes(scene), bytes);
    scb_close(scene);
    memcpy(chunk_buffer + 1, bytes, size_bytes);
    assert_ok(scb_open_memory(chunk_buffer + 1, size_bytes, NULL, &scene, &err));
    assert_true(has_same_tables(scene, tiny, 0));
    scb_close(scene);
    free(bytes);
}

static void compression_does_not_depend_on_the_threads(void **state)
{
    (void)state;
    save_as(large, "scratch", SCB_SAVE_COMPRESS, 1);
    assert_same_files("scratch", "large.z");
}

static void inflating_is_bounded(void **state)
{
    (void)state;
    scb_scene *scene;
    scb_open_options options = {.max_heap_bytes = scb_image_size(tiny) - 1};
    assert_int_equal(scb_open("tiny.z", &options, &scene, NULL), SCB_ERR_LIMIT);
    options.max_heap_bytes++;
    assert_ok(scb_open("tiny.z", &options, &scene, &err));
    scb_close(scene);
}

static void a_file_that_deflates_too_well_still_opens(void **state)
{
    (void)state;
    const scb_table_input zeros = {.name = "zeros",
                                   .fields = &(scb_field){.type = SCB_TYPE_U64},
                                   .field_count = 1,
                                   .row_count = 36 << 20};
    scb_builder *builder;
    scb_scene *scene;
    assert_ok(scb_builder_create(NULL, &builder, &err));
    assert_ok(scb_builder_add_table(builder, &zeros, NULL, &err));
    assert_ok(scb_builder_finish(builder, &scene, &err));
    scb_builder_destroy(builder);
    save_as(scene, "scratch", SCB_SAVE_COMPRESS, 0);
    scb_close(scene);
    assert_ok(scb_open("scratch", WITH(SCB_OPEN_CHECK_ON_USE), &scene, &err));
    assert_true(scb_image_size(scene) > scb_default_max_heap_bytes(0));
    assert_true(size_of("scratch") < scb_image_size(scene) / 7);
    assert_ok(scb_read_chunk(scene, scb_chunk_count(scene) - 1, chunk_buffer, &err));
    scb_close(scene);
}

static void assert_refused(const uint8_t *bytes, size_t size_bytes, uint32_t flags)
{
    scb_scene *scene;
    scb_error err = {0};
    scb_status status = scb_open_memory(bytes, size_bytes, WITH(flags), &scene, &err);
    assert_true(status == SCB_OK ? flags == SCB_OPEN_CHECK_ON_USE : !scene);
    for (uint32_t i = 0; status == SCB_OK && i < scb_chunk_count(scene); i++)
        status = scb_read_chunk(scene, i, chunk_buffer, &err);
    scb_close(scene);
    assert_true(status == SCB_ERR_INVALID || status == SCB_ERR_UNSUPPORTED);
    assert_true(err.rule[0] && err.status == status);
}

static void truncation_at_every_length_is_caught(void **state)
{
    const char *path = *state;
    for (size_t size_bytes = 0; size_bytes < size_of(path); size_bytes++) {
        uint8_t *bytes = read_start(path, size_bytes);
        assert_refused(bytes, size_bytes, 0);
        assert_refused(bytes, size_bytes, SCB_OPEN_TRUSTED);
        tamper_reseal(bytes, size_bytes);
        assert_refused(bytes, size_bytes, 0);
        free(bytes);
    }
}

static void every_flipped_byte_is_caught(void **state)
{
    size_t size_bytes = size_of(*state);
    uint8_t *bytes = read_start(*state, size_bytes);
    for (size_t i = 0; i < size_bytes; i++) {
        const uint8_t flips[] = {0xff, (uint8_t)(1 << i % 8), 0x80};
        const uint32_t flags[] = {0, SCB_OPEN_CHECK_ON_USE, SCB_OPEN_COPY};
        for (size_t way = 0; way < 3; way++) {
            bytes[i] ^= flips[way];
            assert_refused(bytes, size_bytes, flags[way]);
            bytes[i] ^= flips[way];
        }
    }
    free(bytes);
}

static void a_bad_index_in_any_chunk_is_found(void **state)
{
    (void)state;
    const uint32_t tables[] = {SCB_TABLE_TRIANGLES, SCB_TABLE_BVH_NODES, SCB_TABLE_BVH_LEAVES};
    const size_t words[] = {2, 3, 0};
    size_t size_bytes;
    for (size_t i = 0; i < 3; i++) {
        uint64_t stride = scb_table_stride(tables[i]);
        uint64_t chunk_rows = SCB_CHUNK_ROW_BYTES / stride;
        const uint64_t rows[] = {chunk_rows - 1, chunk_rows, scb_table_rows(large, tables[i]) - 1};
        assert_true(rows[2] > chunk_rows);
        for (size_t k = 0; k < 3; k++) {
            uint8_t *bytes = specimen_copy_image(large, &size_bytes);
            uint64_t offset = scb_table_address(large, tables[i]) + rows[k] * stride;
            memset(bytes + offset + 4 * words[i], 0xff, 4);
            tamper_reseal(bytes, size_bytes);
            scb_scene *scene;
            scb_error err;
            assert_int_equal(scb_open_memory(bytes, size_bytes, NULL, &scene, &err),
                             SCB_ERR_INVALID);
            assert_int_equal(err.offset, offset);
            free(bytes);
        }
    }
}

/* Changes "scratch" in place, with checksums that match. */
static void rewrite(uint32_t table)
{
    size_t size_bytes;
    uint8_t *bytes = specimen_copy_image(tiny, &size_bytes);
    memset(bytes + scb_table_address(tiny, table), 0x7f, scb_table_stride(table));
    tamper_reseal(bytes, size_bytes);
    FILE *file = fopen("scratch", "r+b");
    assert_true(file && fwrite(bytes, 1, size_bytes, file) == size_bytes && fclose(file) == 0);
    free(bytes);
}

#ifndef _WIN32 /* Which lets nobody truncate a mapped file. */
static void a_rewritten_file_cannot_reach_an_upload(void **state)
{
    (void)state;
    scb_scene *mapped;
    scb_scene *copied;
    save_as(tiny, "scratch", 0, 0);
    FILE *writer = fopen("scratch", "r+"); /* So that the mapping cannot be guarded. */
    assert_ok(scb_open("scratch", WITH(SCB_OPEN_MAP), &mapped, &err));
    assert_true(writer && fclose(writer) == 0);
    assert_ok(scb_open("scratch", WITH(SCB_OPEN_COPY | SCB_OPEN_CHECK_ON_USE), &copied, &err));
    rewrite(SCB_TABLE_MESHES);
    assert_true(has_same_chunks(mapped, tiny, chunk_buffer) && has_same_tables(mapped, tiny, 0));
    rewrite(SCB_TABLE_TRIANGLES);
    scb_error err;
    assert_int_equal(scb_read_chunk(mapped, SCB_TABLE_TRIANGLES, chunk_buffer, &err),
                     SCB_ERR_INVALID);
    assert_int_equal(truncate("scratch", 0), 0);
    assert_int_equal(scb_read_chunk(mapped, SCB_TABLE_POSITIONS, chunk_buffer, &err), SCB_ERR_IO);
    assert_true(has_same_chunks(copied, tiny, chunk_buffer) && has_same_tables(copied, tiny, 0));
    scb_close(mapped);
    scb_close(copied);
}
#endif

static void a_put_off_check_guards_the_table(void **state)
{
    (void)state;
    save_as(tiny, "scratch", 0, 0);
    rewrite(SCB_TABLE_TRIANGLES);
    scb_scene *scene;
    scb_error err;
    uint64_t count = 1;
    assert_ok(scb_open("scratch", WITH(SCB_OPEN_CHECK_ON_USE), &scene, &err));
    assert_non_null(scb_get_table(scene, SCB_TABLE_POSITIONS, NULL));
    assert_null(scb_get_table(scene, SCB_TABLE_TRIANGLES, &count));
    assert_int_equal(count, 0);
    assert_int_equal(scb_save(scene, "never", NULL, &err), SCB_ERR_INVALID);
    assert_string_equal(err.rule, "TRI-1");
    assert_non_null(strstr(err.message, "scratch: triangles[0]"));
    scb_close(scene);
    assert_ok(scb_open("scratch", WITH(SCB_OPEN_TRUSTED), &scene, &err));
    assert_int_equal(scb_validate(scene, &err), SCB_ERR_INVALID);
    scb_close(scene);
}

static void saving_leaves_an_open_file_undisturbed(void **state)
{
    (void)state;
    scb_scene *scene;
    save_as(large, "scratch", 0, 0);
    assert_ok(scb_open("scratch", WITH(SCB_OPEN_CHECK_ON_USE), &scene, &err));
    save_as(tiny, "scratch", 0, 0);
    assert_true(has_same_chunks(scene, large, chunk_buffer) && has_same_tables(scene, large, 0));
    scb_close(scene);
}

typedef struct sharer {
    pthread_t thread;
    scb_scene *scene; /* A reference of its own. */
    uint32_t number;
    bool agrees;
} sharer;

static void *share(void *context)
{
    sharer *s = context;
    uint8_t *buffer = aligned_alloc(64, SCB_MAX_CHUNK_BYTES);
    scb_placement_info info;
    s->agrees = (s->number % 2 || has_same_chunks(s->scene, large, buffer)) &&
                !scb_get_placement(s->scene, 1, 5, &info, NULL, 0, NULL) && info.user_id == 7 &&
                has_same_tables(s->scene, large, 5 * s->number) && !scb_check(s->scene, NULL);
    scb_close(s->scene);
    free(buffer);
    return NULL;
}

static void threads_share_a_scene_that_is_checked_on_use(void **state)
{
    enum { THREAD_COUNT = 6 };
    sharer sharers[THREAD_COUNT];
    scb_scene *scene;
    assert_ok(scb_open(*state, WITH(SCB_OPEN_CHECK_ON_USE), &scene, &err));
    for (uint32_t i = 0; i < THREAD_COUNT; i++) {
        sharers[i] = (sharer){.scene = scb_retain(scene), .number = i};
        assert_int_equal(pthread_create(&sharers[i].thread, NULL, share, &sharers[i]), 0);
    }
    scb_close(scene);
    for (uint32_t i = 0; i < THREAD_COUNT; i++) {
        pthread_join(sharers[i].thread, NULL);
        assert_true(sharers[i].agrees);
    }
}

static void placements_are_numbered_depth_first(void **state)
{
    (void)state;
    enum { CROWD_SIDE = 33, NAMED_PLACEMENTS = 7, FIRST_IN_ROW = 3, FIRST_ROW = 43 };
    scb_placement_info info;
    uint32_t path[2];
    for (uint32_t i = 0; i < CROWD_SIDE * CROWD_SIDE; i++) {
        assert_ok(scb_get_placement(large, 1, NAMED_PLACEMENTS + i, &info, path, 2, &err));
        assert_int_equal(path[0], FIRST_ROW + i / CROWD_SIDE);
        assert_int_equal(path[1], FIRST_IN_ROW + i % CROWD_SIDE);
        assert_true(fabs(info.to_world[0][3] - 0.8 * (0.2 * (i % CROWD_SIDE) - 3)) < 1e-6);
    }
    assert_ok(scb_get_placement(large, 1, 6, &info, NULL, 0, &err));
    assert_true(info.mask == 2 && info.material == 1 && info.mesh == 2 && info.depth == 1);
    assert_int_equal(scb_get_placement(large, 1, NAMED_PLACEMENTS + CROWD_SIDE * CROWD_SIDE, &info,
                                       NULL, 0, NULL),
                     SCB_ERR_ARGUMENT);
    assert_int_equal(scb_get_placement(large, 2, 0, &info, NULL, 0, NULL), SCB_ERR_ARGUMENT);
}

#ifndef _WIN32 /* Which has no FIFOs, and other words for the rest. */
static void only_regular_files_open(void **state)
{
    (void)state;
    const char *cases[][2] = {{"absent", "No such file"}, {".", "directory"}, {"pipe", "regular"}};
    assert_int_equal(mkfifo("pipe", 0600), 0);
    for (size_t i = 0; i < 3; i++) {
        scb_scene *scene;
        scb_error err;
        assert_int_equal(scb_open(cases[i][0], NULL, &scene, &err), SCB_ERR_IO);
        assert_ptr_equal(strstr(err.message, cases[i][0]), err.message);
        assert_non_null(strstr(err.message, cases[i][1]));
    }
    unlink("pipe");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_opening_gives_the_scene_back),
        cmocka_unit_test(aligned_memory_is_borrowed_and_other_memory_copied),
        cmocka_unit_test(compression_does_not_depend_on_the_threads),
        cmocka_unit_test(inflating_is_bounded),
        cmocka_unit_test(a_file_that_deflates_too_well_still_opens),
        cmocka_unit_test_prestate(truncation_at_every_length_is_caught, "tiny"),
        cmocka_unit_test_prestate(truncation_at_every_length_is_caught, "tiny.z"),
        cmocka_unit_test_prestate(every_flipped_byte_is_caught, "tiny"),
        cmocka_unit_test_prestate(every_flipped_byte_is_caught, "tiny.z"),
        cmocka_unit_test(a_bad_index_in_any_chunk_is_found),
#ifndef _WIN32
        cmocka_unit_test(a_rewritten_file_cannot_reach_an_upload),
#endif
        cmocka_unit_test(a_put_off_check_guards_the_table),
        cmocka_unit_test(saving_leaves_an_open_file_undisturbed),
        cmocka_unit_test_prestate(threads_share_a_scene_that_is_checked_on_use, "large"),
        cmocka_unit_test_prestate(threads_share_a_scene_that_is_checked_on_use, "large.z"),
        cmocka_unit_test(placements_are_numbered_depth_first),
#ifndef _WIN32
        cmocka_unit_test(only_regular_files_open),
#endif
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

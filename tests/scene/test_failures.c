/* Fails each allocation and system call of a job in turn. Every run must give an error or the right
 * result, and leave no memory, descriptor or file behind. The linker sends the calls here. */
#include "base/error.h"
#include "container/layout.h"
#include "scene/image.h"
#include "support/specimen.h"
#include "support/tamper.h"
#include "support/testing.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

static atomic_long calls_until_failure = -1;
static atomic_long live_blocks;

static bool fails_now(int reason)
{
    if (atomic_fetch_sub(&calls_until_failure, 1) != 0)
        return false;
    errno = reason;
    return true;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

#define WRAP(type, name, parameters, result)                                                       \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return result;                                                                             \
    }

/* clang-format off */
WRAP(void *, malloc, (size_t size), fails_now(ENOMEM) ? NULL : counted(__real_malloc(size)))
WRAP(void *, calloc, (size_t count, size_t size),
     fails_now(ENOMEM) ? NULL : counted(__real_calloc(count, size)))
WRAP(void *, realloc, (void *block, size_t size),
     fails_now(ENOMEM) ? NULL
     : block ? __real_realloc(block, size) : counted(__real_realloc(block, size)))
WRAP(char *, strdup, (const char *text), fails_now(ENOMEM) ? NULL : counted(__real_strdup(text)))
WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
     fails_now(ENOMEM) ? MAP_FAILED : counted(__real_mmap(at, size, access, flags, file, offset)))
WRAP(int, munmap, (void *at, size_t size), (atomic_fetch_sub(&live_blocks, 1), __real_munmap(at, size)))
/* These two also stop half way, as they may. */
WRAP(ssize_t, write, (int file, const void *bytes, size_t size),
     fails_now(ENOSPC) ? -1 : __real_write(file, bytes, size > 1000 ? size / 2 : size))
WRAP(ssize_t, pread, (int file, void *bytes, size_t size, off_t offset),
     fails_now(EIO) ? -1 : __real_pread(file, bytes, size > 1000 ? size / 2 : size, offset))
WRAP(int, linkat, (int from_folder, const char *from, int to_folder, const char *to, int flags),
     fails_now(ENOSPC) ? -1 : __real_linkat(from_folder, from, to_folder, to, flags))
WRAP(int, rename, (const char *from, const char *to),
     fails_now(EIO) ? -1 : __real_rename(from, to))
WRAP(struct libdeflate_decompressor *, libdeflate_alloc_decompressor, (void),
     fails_now(ENOMEM) ? NULL : __real_libdeflate_alloc_decompressor())
WRAP(int, deflateInit2_, (z_streamp stream, int level, int method, int bits, int memory,
                          int strategy, const char *version, int size),
     fails_now(ENOMEM) ? Z_MEM_ERROR
     : __real_deflateInit2_(stream, level, method, bits, memory, strategy, version, size))
/* clang-format on */

void __real_free(void *block);
void __wrap_free(void *block);

void __wrap_free(void *block)
{
    live_blocks -= block != NULL;
    __real_free(block);
}

static char folder[] = "/tmp/sceneblob-XXXXXX";
static scb_scene *specimen;

/* Gives a checksum of what it made. */
typedef scb_status job_fn(uint64_t *result, scb_error *err);

static int lowest_free_descriptor(void)
{
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

static uint64_t checksum_of_file(const char *path)
{
    scb_mapped_file file;
    assert_ok(scb_map_file(path, &file, &err));
    uint64_t checksum = scb_checksum(file.bytes, file.size_bytes);
    scb_unmap_file(&file);
    return checksum;
}

static void fail_each_call(void **state)
{
    job_fn *job = *(job_fn **)*state;
    uint64_t expected = 0;
    assert_ok(job(&expected, &err));
    uint64_t saved = checksum_of_file("out");
    long error_count = 0;
    for (long call = 0;; call++) {
        assert_ok(scb_write_file("out", "old", 3, &err));
        long blocks = live_blocks;
        int descriptor = lowest_free_descriptor();
        uint64_t result = 0;
        scb_error err = {0};
        calls_until_failure = call;
        scb_status status = job(&result, &err);
        bool ran_clean = atomic_exchange(&calls_until_failure, -1) >= 0;
        assert_int_equal(live_blocks, blocks);
        assert_int_equal(lowest_free_descriptor(), descriptor);
        if (status == SCB_OK) {
            assert_int_equal(result, expected);
            assert_true(expected || checksum_of_file("out") == saved);
        } else {
            assert_true(!ran_clean && (status == SCB_ERR_MEMORY || status == SCB_ERR_IO));
            assert_true(err.status == status && err.message[0]);
            assert_int_equal(checksum_of_file("out"), scb_checksum("old", 3));
            error_count++;
        }
        if (ran_clean)
            break;
    }
    assert_true(error_count > 3);
}

static scb_status sum_and_close(scb_scene *scene, scb_status status, uint64_t *result)
{
    if (status == SCB_OK)
        *result = scb_checksum(scb_image_bytes(scene), scb_image_size(scene));
    scb_close(scene);
    return status;
}

static scb_status build(uint64_t *result, scb_error *err)
{
    scb_scene *scene;
    SCB_TRY(specimen_build(SPECIMEN_NESTED, &scene, err));
    return sum_and_close(scene, SCB_OK, result);
}

static scb_status compose_with(const scb_build_options *options, uint64_t *result, scb_error *err)
{
    scb_builder *builder;
    SCB_TRY(scb_builder_create(options, &builder, err));
    scb_scene *scene = NULL;
    uint32_t list;
    scb_status status = scb_builder_add_open_scene(builder, specimen, 1, &list, err);
    if (status == SCB_OK)
        status = scb_builder_add_scene(builder, "again", list, 0, NULL, err);
    if (status == SCB_OK)
        status = scb_builder_finish(builder, &scene, err);
    scb_builder_destroy(builder);
    return sum_and_close(scene, status, result);
}

static scb_status compose(uint64_t *result, scb_error *err)
{
    return compose_with(NULL, result, err);
}

static scb_status build_best(uint64_t *result, scb_error *err)
{
    scb_build_options options = {
        .flags = SCB_BUILD_FRESH_BVH, .quality = SCB_QUALITY_BEST, .max_texture_size = 1};
    return compose_with(&options, result, err);
}

static scb_status save_plain(uint64_t *result, scb_error *err)
{
    *result = 0;
    return scb_save(specimen, "out", NULL, err);
}

static scb_status save_compressed(uint64_t *result, scb_error *err)
{
    *result = 0;
    return scb_save(specimen, "out", &(scb_save_options){.flags = SCB_SAVE_COMPRESS}, err);
}

static scb_status open_and_validate(const char *path, uint32_t flags, uint64_t *result,
                                    scb_error *err)
{
    scb_scene *scene;
    SCB_TRY(scb_open(path, &(scb_open_options){.flags = flags}, &scene, err));
    return sum_and_close(scene, scb_validate(scene, err), result);
}

static scb_status open_mapped(uint64_t *result, scb_error *err)
{
    return open_and_validate("plain", 0, result, err);
}

static scb_status open_trusted_copy(uint64_t *result, scb_error *err)
{
    return open_and_validate("plain", SCB_OPEN_TRUSTED | SCB_OPEN_COPY, result, err);
}

static scb_status open_compressed(uint64_t *result, scb_error *err)
{
    return open_and_validate("compressed", SCB_OPEN_CHECK_ON_USE, result, err);
}

static scb_status open_foreign_bvh(uint64_t *result, scb_error *err)
{
    return open_and_validate("foreign", 0, result, err);
}

static scb_status make_header(uint64_t *result, scb_error *err)
{
    char *header;
    SCB_TRY(scb_make_header(specimen, &header, err));
    *result = scb_checksum(header, strlen(header));
    scb_free_header(header);
    return SCB_OK;
}

static int set_up(void **state)
{
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) || specimen_build(SPECIMEN_NESTED, &specimen, NULL))
        return 1;
    size_t size_bytes;
    uint8_t *foreign = specimen_copy_image(specimen, &size_bytes);
    ((scb_file_header *)foreign)->bvh_layout = SCB_BVH_LAYOUT + 1;
    tamper_reseal(foreign, size_bytes);
    scb_status status = scb_write_file("foreign", foreign, size_bytes, NULL);
    free(foreign);
    return status || scb_write_file("out", "old", 3, NULL) ||
           scb_save(specimen, "plain", NULL, NULL) ||
           scb_save(specimen, "compressed", &(scb_save_options){.flags = SCB_SAVE_COMPRESS}, NULL);
}

static void no_stray_file_is_left(void **state)
{
    (void)state;
    scb_close(specimen);
    assert_false(unlink("out") || unlink("plain") || unlink("compressed") || unlink("foreign"));
    assert_int_equal(rmdir(folder), 0);
}

#define TEST(job)                                                                                  \
    {                                                                                              \
#job, fail_each_call, NULL, NULL, &(job_fn *)                                              \
        {                                                                                          \
            job                                                                                    \
        }                                                                                          \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(build),
        TEST(compose),
        TEST(build_best),
        TEST(save_plain),
        TEST(save_compressed),
        TEST(open_mapped),
        TEST(open_trusted_copy),
        TEST(open_compressed),
        TEST(open_foreign_bvh),
        TEST(make_header),
        cmocka_unit_test(no_stray_file_is_left),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}

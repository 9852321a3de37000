/* What files promise on every system, Windows included. It runs in the checkout's root. */
#include "base/os/folders.h"
#include "support/specimen.h"
#include "support/testing.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

static char root[SCB_OS_PATH_BYTES];
static char folder[] = "/tmp/sceneblob-XXXXXX";
static scb_scene *tiny, *nested;

/* Beyond any one Windows code page. */
static const char NAME[] = "stra\xc3\x9f"
                           "e \xe6\x9d\x90\xe6\x96\x99.sblob";

static int set_up(void **state)
{
    (void)state;
    return !getcwd(root, sizeof root) || !mkdtemp(folder) || chdir(folder) ||
           specimen_build(SPECIMEN_TINY, &tiny, NULL) ||
           specimen_build(SPECIMEN_NESTED, &nested, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    scb_close(tiny);
    scb_close(nested);
    scb_os_remove(NAME);
    return chdir(root) || rmdir(folder);
}

static void count_file(void *count, const char *name, uint64_t size_bytes, uint64_t modified)
{
    (void)size_bytes, (void)modified;
    assert_string_equal(name, NAME);
    ++*(int *)count;
}

static void assert_no_other_file(void)
{
    int count = 0;
    scb_os_list_files(".", count_file, &count);
    assert_int_equal(count, 1);
}

static void assert_same_geometry(const scb_scene *scene, const scb_scene *expected)
{
    assert_ok(scb_validate(scene, &err));
    const uint32_t tables[] = {SCB_TABLE_POSITIONS, SCB_TABLE_TRIANGLES, SCB_TABLE_INSTANCES};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        uint64_t count, expected_count;
        const void *rows = scb_get_table(scene, tables[i], &count);
        const void *expected_rows = scb_get_table(expected, tables[i], &expected_count);
        assert_true(count > 0 && count == expected_count);
        assert_memory_equal(rows, expected_rows, count * scb_table_stride(tables[i]));
    }
}

static void assert_file_holds(const char *path, const scb_scene *expected)
{
    scb_scene *scene;
    assert_ok(scb_open(path, NULL, &scene, &err));
    assert_same_geometry(scene, expected);
    scb_close(scene);
}

static const uint32_t OPEN_FLAGS[] = {0, SCB_OPEN_CHECK_ON_USE, SCB_OPEN_MAP, SCB_OPEN_COPY};

static void a_file_is_saved_over_while_scenes_have_it_open(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * sizeof OPEN_FLAGS / sizeof *OPEN_FLAGS; i++) {
        const scb_open_options open = {.flags = OPEN_FLAGS[i / 2]};
        const scb_save_options save = {.flags = i % 2 ? SCB_SAVE_COMPRESS : 0};
        scb_scene *first, *second;
        assert_ok(scb_save(nested, NAME, &save, &err));
        assert_ok(scb_open(NAME, &open, &first, &err));
        assert_ok(scb_save(tiny, NAME, &save, &err));
        assert_ok(scb_open(NAME, &open, &second, &err));
        assert_ok(scb_save(first, NAME, &save, &err));
        assert_same_geometry(first, nested);
        assert_same_geometry(second, tiny);
        assert_file_holds(NAME, nested);
        scb_close(first);
        scb_close(second);
        assert_no_other_file();
    }
}

/* Windows refuses the writer, and Linux gives the scene a copy. */
static void a_writer_cannot_change_an_open_scene(void **state)
{
    (void)state;
    scb_scene *scene;
    assert_ok(scb_save(nested, "plain", NULL, &err));
    assert_ok(scb_open("plain", NULL, &scene, &err));
    FILE *writer = fopen("plain", "r+b");
    if (writer) {
        static const char zeros[1 << 16];
        assert_int_equal(fwrite(zeros, 1, sizeof zeros, writer), sizeof zeros);
        assert_int_equal(fclose(writer), 0);
    }
    assert_same_geometry(scene, nested);
    scb_close(scene);
    writer = fopen("plain", "wb");
    assert_true(writer && fclose(writer) == 0 && remove("plain") == 0);
}

static void an_output_appears_whole_or_not_at_all(void **state)
{
    (void)state;
    scb_output *output;
    assert_ok(scb_save(tiny, NAME, NULL, &err));
    assert_ok(scb_output_create(NAME, &output, &err));
    assert_ok(scb_output_write(output, "half", 4, &err));
    assert_file_holds(NAME, tiny);
    scb_output_discard(output);
    assert_file_holds(NAME, tiny);
    assert_fails(scb_save(tiny, "absent/out", NULL, &err), SCB_ERR_IO, "absent/out");
    assert_fails(scb_save(tiny, folder, NULL, &err), SCB_ERR_IO, folder);
    assert_no_other_file();
}

static void check_release(const char *release)
{
    char path[2 * SCB_OS_PATH_BYTES];
    scb_scene *plain;
    snprintf(path, sizeof path, "%s/tests/golden/%s/plain.sblob", root, release);
    assert_ok(scb_open(path, NULL, &plain, &err));
    const char *names[] = {"plain", "compressed", "unknown-bvh", "no-bvh"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        snprintf(path, sizeof path, "%s/tests/golden/%s/%s.sblob", root, release, names[i]);
        assert_file_holds(path, plain);
    }
    scb_close(plain);
}

static void the_files_of_every_release_open(void **state)
{
    (void)state;
    char path[2 * SCB_OS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/tests/golden", root);
    DIR *releases = opendir(path);
    if (!releases)
        fail_now("%s is absent", path);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(releases));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9') {
            check_release(entry->d_name);
            count++;
        }
    closedir(releases);
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_saved_over_while_scenes_have_it_open),
        cmocka_unit_test(a_writer_cannot_change_an_open_scene),
        cmocka_unit_test(an_output_appears_whole_or_not_at_all),
        cmocka_unit_test(the_files_of_every_release_open),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

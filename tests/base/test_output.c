/* An output appears whole or not at all. */
#include "support/testing.h"

#include <sceneblob/file.h>

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[32];
static bool hides_nameless_files;

int __real_access(const char *path, int mode);
int __wrap_access(const char *path, int mode);

/* Makes the library do as it must on a system without them. */
int __wrap_access(const char *path, int mode)
{
    return hides_nameless_files && strncmp(path, "/proc", 5) == 0 ? -1 : __real_access(path, mode);
}

static int set_up(void **state)
{
    hides_nameless_files = *state;
    return !mkdtemp(memcpy(folder, "/tmp/sceneblob-XXXXXX", 22)) || chdir(folder) ||
           scb_write_file("out", "old", 3, NULL);
}

/* Fails if anything else was left in the folder. */
static int tear_down(void **state)
{
    (void)state;
    return unlink("out") || chdir("/") || rmdir(folder);
}

static void assert_holds(const char *path, const char *text)
{
    scb_mapped_file file;
    assert_ok(scb_map_file(path, &file, &err));
    assert_int_equal(file.size_bytes, strlen(text));
    assert_memory_equal(file.bytes, text, file.size_bytes);
    scb_unmap_file(&file);
}

static void the_old_file_stays_until_the_commit(void **state)
{
    (void)state;
    scb_output *kept;
    scb_output *dropped;
    assert_int_equal(chmod("out", 0640), 0);
    assert_ok(scb_output_create("out", &kept, &err));
    assert_ok(scb_output_create("out", &dropped, &err));
    assert_ok(scb_output_write(kept, "ne", 2, &err));
    assert_ok(scb_output_write(dropped, "other", 5, &err));
    assert_ok(scb_output_write(kept, "w", 1, &err));
    assert_holds("out", "old");
    assert_ok(scb_output_commit(kept, &err));
    scb_output_discard(dropped);
    assert_holds("out", "new");
    struct stat status;
    assert_true(stat("out", &status) == 0 && (status.st_mode & 0777) == 0640);
}

static void running_out_of_room_leaves_the_old_file(void **state)
{
    (void)state;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    scb_error err;
    scb_status status = scb_write_file("out", "too long", 8, &err);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(status, SCB_ERR_IO);
    assert_non_null(strstr(err.message, "out: cannot write: "));
    assert_holds("out", "old");
}

static void a_signal_leaves_the_old_file_and_no_other(void **state)
{
    (void)state;
    int nameless = open(".", O_TMPFILE | O_WRONLY, 0600);
    if (nameless < 0)
        skip();
    close(nameless);
    const int signals[] = {SIGINT, SIGTERM, SIGKILL};
    for (size_t i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0) {
            scb_output *output;
            signal(signals[i], SIG_DFL);
            if (!scb_output_create("out", &output, NULL) && !scb_output_write(output, "n", 1, NULL))
                raise(signals[i]);
            _exit(1);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == signals[i]);
        assert_holds("out", "old");
    }
}

static void links_and_pipes_are_written_through(void **state)
{
    (void)state;
    assert_true(mkdir("below", 0700) == 0 && symlink("../out", "below/link") == 0);
    assert_ok(scb_write_file("below/link", "new", 3, &err));
    assert_holds("out", "new");
    assert_true(unlink("out") == 0 && scb_write_file("below/link", "", 0, NULL) == SCB_OK);
    assert_holds("out", "");

    assert_int_equal(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    char got[8];
    assert_ok(scb_write_file("pipe", "flow", 4, &err));
    assert_int_equal(read(reader, got, sizeof got), 4);
    assert_false(close(reader) || unlink("pipe") || unlink("below/link") || rmdir("below"));
}

static void a_redirected_stream_is_appended_to(void **state)
{
    (void)state;
    int stream = open("out", O_WRONLY | O_APPEND);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", stream);
    assert_ok(scb_write_file(path, "er", 2, &err));
    snprintf(path, sizeof path, "/proc/self/fd/%d", stream);
    assert_ok(scb_write_file(path, " yet", 4, &err));
    close(stream);
    assert_holds("out", "older yet");
}

static void a_bad_path_is_named(void **state)
{
    (void)state;
    const char *paths[] = {"absent/out", "out/below", ".", ""};
    for (size_t i = 0; i < 4; i++) {
        scb_error err;
        assert_int_equal(scb_write_file(paths[i], "x", 1, &err), SCB_ERR_IO);
        assert_ptr_equal(strstr(err.message, paths[i]), err.message);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
#define TEST_WITH_NAMED_DRAFT(name)                                                                \
    cmocka_unit_test_prestate_setup_teardown(name, set_up, tear_down, folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_old_file_stays_until_the_commit),
        TEST_WITH_NAMED_DRAFT(the_old_file_stays_until_the_commit),
        TEST(running_out_of_room_leaves_the_old_file),
        TEST_WITH_NAMED_DRAFT(running_out_of_room_leaves_the_old_file),
        TEST(a_signal_leaves_the_old_file_and_no_other),
        TEST(links_and_pipes_are_written_through),
        TEST(a_redirected_stream_is_appended_to),
        TEST(a_bad_path_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

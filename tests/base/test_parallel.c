/* The parallel loop: every item once, nested, failing, forked and short of threads. */
#include "base/error.h"
#include "base/parallel.h"
#include "support/testing.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>
#ifndef SCB_EMULATED
#include <sys/wait.h>
#endif

enum { ITEM_COUNT = 10007, THREAD_LIMIT = 3 };

static atomic_bool refuses_threads;

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    return refuses_threads ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

static scb_status mark(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)err;
    for (uint64_t i = first; i < end; i++)
        ((uint8_t *)context)[i]++;
    return SCB_OK;
}

static bool marks_each_item_once(uint64_t block_size, uint32_t thread_count)
{
    uint8_t marks[ITEM_COUNT + 1] = {0};
    bool is_right = !scb_parallel_for(mark, marks, ITEM_COUNT, block_size, thread_count, NULL);
    for (int i = 0; i <= ITEM_COUNT; i++)
        is_right &= marks[i] == (i < ITEM_COUNT);
    return is_right;
}

static void each_item_is_done_once(void **state)
{
    (void)state;
    for (uint32_t thread_count = 0; thread_count < 9; thread_count++)
        for (uint64_t block_size = 1; block_size < 4 * ITEM_COUNT; block_size *= 7)
            assert_true(marks_each_item_once(block_size, thread_count));
    assert_int_equal(scb_parallel_for(mark, NULL, 0, 1, 4, NULL), SCB_OK);
}

static scb_status fail_late_blocks(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)context, (void)end;
    if (first == 50)
        usleep(2000);
    return first < 50 ? SCB_OK : scb_fail(err, SCB_ERR_INVALID, "%d", (int)first);
}

static void the_lowest_failure_is_reported(void **state)
{
    (void)state;
    for (uint32_t thread_count = 1; thread_count < 9; thread_count++) {
        scb_error err;
        assert_int_equal(scb_parallel_for(fail_late_blocks, NULL, 999, 10, thread_count, &err),
                         SCB_ERR_INVALID);
        assert_string_equal(err.message, "50");
    }
}

static atomic_int busy_count, leaf_count;

static scb_status recurse(void *context, uint64_t first, uint64_t end, scb_error *err)
{
    (void)first, (void)end;
    int depth = *(int *)context - 1;
    if (depth > 0)
        return scb_parallel_for(recurse, &depth, 2, 1, 2 * THREAD_LIMIT, err);
    bool is_crowded = ++busy_count > THREAD_LIMIT;
    usleep(50);
    busy_count--;
    leaf_count++;
    return is_crowded ? SCB_ERR_LIMIT : SCB_OK;
}

static void nested_loops_share_the_outermost_threads(void **state)
{
    (void)state;
    int depth = 9;
    assert_int_equal(scb_parallel_for(recurse, &depth, 2, 1, THREAD_LIMIT, NULL), SCB_OK);
    assert_int_equal(leaf_count, 1 << depth);
}

static void one_block_or_one_thread_still_binds_nested_loops(void **state)
{
    (void)state;
    int depth = 6;
    assert_int_equal(scb_parallel_for(recurse, &depth, 1, 1, THREAD_LIMIT, NULL), SCB_OK);
    busy_count = THREAD_LIMIT - 1;
    assert_int_equal(scb_parallel_for(recurse, &depth, 2, 1, 1, NULL), SCB_OK);
    busy_count = 0;
}

/* Windows cannot fork, and qemu 7.2 aborts when a forked child starts a thread. */
#ifndef SCB_EMULATED
static void a_forked_child_runs_loops_with_or_without_threads(void **state)
{
    (void)state;
    for (int refuses = 0; refuses < 2; refuses++) {
        assert_true(marks_each_item_once(16, 4));
        pid_t child = fork();
        if (child == 0) {
            refuses_threads = refuses;
            alarm(60);
            _exit(!marks_each_item_once(16, 4));
        }
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_is_done_once),
        cmocka_unit_test(the_lowest_failure_is_reported),
        cmocka_unit_test(nested_loops_share_the_outermost_threads),
        cmocka_unit_test(one_block_or_one_thread_still_binds_nested_loops),
#ifndef SCB_EMULATED
        cmocka_unit_test(a_forked_child_runs_loops_with_or_without_threads),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

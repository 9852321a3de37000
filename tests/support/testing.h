/* cmocka, and assertions on the library's calls. */
#ifndef TESTS_SUPPORT_TESTING_H
#define TESTS_SUPPORT_TESTING_H

#include <sceneblob/status.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Unlike cmocka's own, this is known not to return. */
#define fail_now(...)                                                                              \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        abort();                                                                                   \
    } while (0)

/* These two declare the `err` that the call fills. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        scb_error err;                                                                             \
        if ((call) != SCB_OK)                                                                      \
            fail_now("%s", err.message);                                                           \
    } while (0)

#define assert_fails(call, expected_status, words)                                                 \
    do {                                                                                           \
        scb_error err = {0};                                                                       \
        if ((call) != (expected_status) || !strstr(err.message, words))                            \
            fail_now("expected \"%s\", but got status %d: %s", words, err.status, err.message);    \
    } while (0)

/* Zeroed, and never NULL. */
static inline void *allocate_for_test(size_t count, size_t size)
{
    void *block = calloc(count + 1, size);
    if (!block)
        abort();
    return block;
}

#endif

/* Filling scb_error. */
#ifndef SCB_BASE_ERROR_H
#define SCB_BASE_ERROR_H

#include <sceneblob/status.h>

/* To MinGW "printf" means Microsoft's dialect, though the build uses MinGW's own C99 one. */
#ifdef __MINGW32__
#define SCB_PRINTF gnu_printf
#else
#define SCB_PRINTF printf
#endif

/* Fills `err` unless it is NULL, and returns `status`. */
scb_status scb_fail(scb_error *err, scb_status status, const char *format, ...)
    __attribute__((format(SCB_PRINTF, 3, 4)));

/* The same for a broken rule of the specification; returns SCB_ERR_INVALID. */
scb_status scb_fail_rule(scb_error *err, const char *rule, uint64_t offset, const char *format, ...)
    __attribute__((format(SCB_PRINTF, 4, 5)));

static inline scb_status scb_fail_memory(scb_error *err)
{
    scb_fail(err, SCB_ERR_MEMORY, "out of memory");
    return SCB_ERR_MEMORY;
}

/* An error unless the `spare` of a public struct is zero; `name` is the struct's. */
#define SCB_CHECK_SPARE(given, name, err)                                                          \
    scb_check_spare((given)->spare, sizeof(given)->spare / sizeof(uint64_t), name, err)
scb_status scb_check_spare(const uint64_t *spare, size_t count, const char *name, scb_error *err);

/* Returns from the caller with the status of a failed call. */
#define SCB_TRY(call)                                                                              \
    do {                                                                                           \
        scb_status tried_ = (call);                                                                \
        if (tried_ != SCB_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)

/* A warning as the failure that SCB_BUILD_STRICT makes it. */
static inline scb_status scb_fail_strictly(const char *warning, scb_error *err)
{
    scb_fail(err, SCB_ERR_INVALID, "--strict allows no warning: %s", warning);
    return SCB_ERR_INVALID;
}

#endif

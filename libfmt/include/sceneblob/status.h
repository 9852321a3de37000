/* Results, errors and messages.
 *
 * Start each struct of options or inputs from {0}, which selects the defaults. A struct's size
 * never changes. Later versions take new fields from its `spare`, if it has one, so a call refuses
 * a `spare` that is not zero. */
#ifndef SCB_STATUS_H
#define SCB_STATUS_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(SCB_BUILDING_LIBRARY)
#define SCB_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define SCB_API __attribute__((visibility("default")))
#else
#define SCB_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t scb_status;
enum {
    SCB_OK = 0,
    SCB_ERR_ARGUMENT = 1,    /* The call is wrong. */
    SCB_ERR_IO = 2,          /* A file could not be read or written. */
    SCB_ERR_INVALID = 3,     /* The data breaks a rule of its format. */
    SCB_ERR_UNSUPPORTED = 4, /* Valid, but beyond this version or build. */
    SCB_ERR_LIMIT = 5,       /* Past a documented limit, or the device's. */
    SCB_ERR_MEMORY = 6,
    SCB_ERR_OPENCL = 7,
    SCB_ERR_INTERRUPTED = 8 /* Your callback asked for it. */
};

#define SCB_NO_OFFSET UINT64_MAX

/* Calls that can fail fill one of these, unless given NULL. */
typedef struct scb_error {
    scb_status status;
    char rule[12];      /* The broken rule of the specification, or empty. */
    uint64_t offset;    /* Its byte offset in the file, or SCB_NO_OFFSET. */
    char message[1000]; /* UTF-8, one line. */
} scb_error;

/* Receives a warning: one line of UTF-8, valid during the call. */
typedef void scb_warning_fn(void *user, const char *message);
/* Receives the fraction done, 0 to 1, of a named stage, on the calling thread. */
typedef void scb_progress_fn(void *user, const char *stage, float fraction);
/* Receives the fraction done, on the calling thread. Unless it returns 0, the call ends with
 * SCB_ERR_INTERRUPTED. */
typedef int scb_interrupt_fn(void *user, float fraction);

/* The library's version, such as "1.1.0". */
SCB_API const char *scb_version(void);

#ifdef __cplusplus
}
#endif
#endif

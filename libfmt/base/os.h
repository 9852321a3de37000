/* Every call to the operating system. Paths are UTF-8. */
#ifndef SCB_BASE_OS_H
#define SCB_BASE_OS_H

#include <sceneblob/file.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* 0 on success, else the system's own code or one of these. */
typedef int scb_os_error;
enum { SCB_OS_NOT_REGULAR = -1, SCB_OS_CHANGED = -2, SCB_OS_NO_MEMORY = -3 };

/* The system's words for one of its own codes. */
void scb_os_describe(scb_os_error error, char *text, size_t capacity);

/* `requested`, or for 0 the number of cores that this process may use. At most 1024. */
uint32_t scb_os_thread_count(uint32_t requested);
/* Starts a detached thread, which receives none of the program's signals. */
bool scb_os_start_thread(void *(*run)(void *), void *argument);
void scb_os_call_in_forked_child(void (*handler)(void));
/* Makes this thread read and write numbers and letter case as the C locale does, whatever the
 * program has set. The second call takes what the first returned. */
void *scb_os_enter_c_locale(void);
void scb_os_restore_locale(void *previous);
/* Eases a loop that spins. */
void scb_os_pause(void);
/* A clock that never steps back. */
double scb_os_seconds(void);

/* A hint; it cannot fail. */
void scb_os_prefer_huge_pages(void *block, size_t size_bytes);
/* malloc, for a block that starts on a huge page where the system has such. */
void *scb_os_allocate_huge_pages(size_t size_bytes);

/* Whole pages for a device to read and write, or NULL. They are huge if the system allows it, and a
 * forked child gets none of them: copy on write could part the parent from the pinned pages. */
enum { SCB_OS_HUGE_PAGE_BYTES = 2 << 20 };
void *scb_os_allocate_pinnable(size_t size_bytes);
void scb_os_free_pinnable(void *block, size_t size_bytes);

typedef struct scb_os_file {
    intptr_t handle;
    uint64_t size_bytes;
    uint64_t modified; /* In the system's own unit. */
} scb_os_file;

/* Opens a regular file for reading. */
scb_os_error scb_os_open(const char *path, scb_os_file *out);
void scb_os_close(const scb_os_file *file);
/* Threads may read one file at once. */
scb_os_error scb_os_read_at(const scb_os_file *file, uint64_t offset, void *buffer,
                            size_t size_bytes);
/* Whether its size or time of modification differs from when it was opened. */
bool scb_os_has_changed(const scb_os_file *file);

/* These two bring in all of a file that is not empty. The result outlives scb_os_close. */
scb_os_error scb_os_map(const scb_os_file *file, scb_mapped_file *out);
scb_os_error scb_os_copy(const scb_os_file *file, scb_mapped_file *out);
/* Keeps the bytes from scb_os_map as they are, whatever is done to the file. False if the system
 * cannot promise that. */
bool scb_os_guard(const scb_os_file *file, const scb_mapped_file *mapping);
/* Whether the file is still known to match the mapping, which a guard may replace by a copy. */
bool scb_os_is_guarded(const scb_mapped_file *mapping);
void scb_os_unmap(const scb_mapped_file *mapping);

/* A file being written, which the system deletes if the process dies. */
typedef struct scb_os_draft {
    intptr_t handle;
    char *target;    /* What it will replace; NULL for a device or pipe, written directly. */
    char *temporary; /* Room for its passing name; empty while it has none. */
} scb_os_draft;

scb_os_error scb_os_draft_create(const char *path, scb_os_draft *out);
scb_os_error scb_os_draft_write(scb_os_draft *draft, const void *bytes, size_t size_bytes);
/* Each of these two ends the draft. */
scb_os_error scb_os_draft_commit(scb_os_draft *draft);
void scb_os_draft_discard(scb_os_draft *draft);

#endif

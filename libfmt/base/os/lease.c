/* A lease makes whoever opens the file for writing, or truncates it, wait. Meanwhile a watching
 * thread moves a private copy over the mapping, in one step that readers on other threads cannot
 * notice, and then lets the writer go on.
 *
 * The kernel's signal is addressed to the watcher alone, which blocks it, so the program's handlers
 * and masks play no part. A lease is ended only by closing its descriptor: one that a forked child
 * has inherited then lasts until the child has taken its own. */
#include "base/os/lease.h"

#ifdef __linux__

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Nothing else sends this one, so waiting for it takes no signal from the program. */
#define LEASE_SIGNAL SIGSTKFLT

/* Each lease costs one of the program's descriptors. */
enum { MAX_LEASES = 256, WATCHER_IDLE_SECONDS = 2 };

typedef struct scb_lease {
    const void *bytes; /* NULL in a free slot. */
    size_t size_bytes;
    int descriptor;
    uint64_t inode;
} scb_lease;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static scb_lease leases[MAX_LEASES];
static pid_t watcher; /* 0 while there is none. */

static void lock_leases(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_leases(void)
{
    pthread_mutex_unlock(&lock);
}

static uint64_t inode_of(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

/* A daemon closes every descriptor, and the number may since have gone to another file. */
static bool has_lost_descriptor(const scb_lease *lease)
{
    return inode_of(lease->descriptor) != lease->inode;
}

static void release(scb_lease *lease)
{
    if (!has_lost_descriptor(lease))
        close(lease->descriptor);
    *lease = (scb_lease){0};
}

/* If memory is short the lease stays, and the watcher tries again. */
static void replace_by_copy(scb_lease *lease)
{
    scb_mapped_file copy;
    if (scb_os_copy(&(scb_os_file){lease->descriptor, lease->size_bytes, 0}, &copy))
        return;
    if (mremap((void *)copy.bytes, copy.size_bytes, copy.size_bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
               lease->bytes) == MAP_FAILED) {
        munmap((void *)copy.bytes, copy.size_bytes);
        return;
    }
    release(lease);
}

/* Returns whether any lease is left. */
static bool yield_to_writers(void)
{
    bool is_any_held = false;
    for (scb_lease *lease = leases; lease < leases + MAX_LEASES; lease++) {
        if (lease->bytes && has_lost_descriptor(lease))
            release(lease);
        if (lease->bytes && fcntl(lease->descriptor, F_GETLEASE) != F_RDLCK)
            replace_by_copy(lease);
        is_any_held = is_any_held || lease->bytes;
    }
    return is_any_held;
}

static void *watch(void *started)
{
    watcher = gettid(); /* The starter holds the lock for us. */
    sem_post(started);
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, LEASE_SIGNAL);
    for (bool is_needed = true; is_needed;) {
        sigtimedwait(&awaited, NULL, &(struct timespec){.tv_sec = WATCHER_IDLE_SECONDS});
        lock_leases();
        is_needed = yield_to_writers();
        if (!is_needed)
            watcher = 0;
        unlock_leases();
    }
    return NULL;
}

static bool start_watcher(void)
{
    static sem_t started;
    if (watcher)
        return true;
    if (sem_init(&started, 0, 0) != 0 || !scb_os_start_thread(watch, &started))
        return false;
    while (sem_wait(&started) != 0)
        continue;
    return true;
}

/* Opens the file anew, since a duplicate would share its lease. Returns -1 on failure. */
static int open_leased(int file)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    int leased = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (leased < 0)
        return -1;
    if (start_watcher() && fcntl(leased, F_SETSIG, LEASE_SIGNAL) == 0 &&
        fcntl(leased, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, watcher}) == 0 &&
        fcntl(leased, F_SETLEASE, F_RDLCK) == 0)
        return leased;
    close(leased);
    return -1;
}

static void renew_in_child(void)
{
    watcher = 0;
    for (scb_lease *lease = leases; lease < leases + MAX_LEASES; lease++) {
        if (lease->bytes && has_lost_descriptor(lease))
            release(lease);
        if (!lease->bytes)
            continue;
        int own = open_leased(lease->descriptor);
        if (own < 0) {
            replace_by_copy(lease);
        } else {
            close(lease->descriptor);
            lease->descriptor = own;
        }
    }
    unlock_leases();
}

static void prepare_for_forks(void)
{
    pthread_atfork(lock_leases, unlock_leases, renew_in_child);
}

/* Finds a free slot for NULL. */
static scb_lease *lock_and_find(const void *bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    lock_leases();
    for (scb_lease *lease = leases; lease < leases + MAX_LEASES; lease++)
        if (lease->bytes == bytes)
            return lease;
    return NULL;
}

/* These may grant a lease that writers on other machines know nothing of. */
static bool may_change_unseen(int file)
{
    struct statfs system;
    return fstatfs(file, &system) != 0 || system.f_type == FUSE_SUPER_MAGIC ||
           system.f_type == V9FS_MAGIC || system.f_type == CEPH_SUPER_MAGIC;
}

bool scb_take_lease(const scb_os_file *file, const scb_mapped_file *mapping)
{
    if (may_change_unseen((int)file->handle))
        return false;
    scb_lease *lease = lock_and_find(NULL);
    int descriptor = lease ? open_leased((int)file->handle) : -1;
    if (descriptor >= 0)
        *lease = (scb_lease){mapping->bytes, mapping->size_bytes, descriptor, inode_of(descriptor)};
    unlock_leases();
    return descriptor >= 0;
}

bool scb_holds_lease(const scb_mapped_file *mapping)
{
    bool is_held = lock_and_find(mapping->bytes) != NULL;
    unlock_leases();
    return is_held;
}

void scb_end_lease(const scb_mapped_file *mapping)
{
    scb_lease *lease = lock_and_find(mapping->bytes);
    if (lease)
        release(lease);
    unlock_leases();
}

#else

bool scb_take_lease(const scb_os_file *file, const scb_mapped_file *mapping)
{
    (void)file;
    (void)mapping;
    return false;
}

bool scb_holds_lease(const scb_mapped_file *mapping)
{
    (void)mapping;
    return false;
}

void scb_end_lease(const scb_mapped_file *mapping)
{
    (void)mapping;
}

#endif

/* Writing a file that appears whole or not at all. */
#include "base/os/shared.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINK_HOPS = 40 };

/* Such a file is the shell's, which may be appending to it. */
static bool names_a_descriptor(const char *path)
{
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ||
           strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0;
}

/* The path that a chain of symbolic links ends at, which need not exist. */
static char *follow_links(const char *path)
{
    char *current = strdup(path);
    for (int hop = 0; current && hop < MAX_LINK_HOPS; hop++) {
        char link[PATH_MAX];
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0)
            break;
        int kept = link[0] == '/' ? 0 : folder_length(current);
        size_t capacity = (size_t)(kept + length) + 1;
        char *next = malloc(capacity);
        if (next)
            snprintf(next, capacity, "%.*s%.*s", kept, current, (int)length, link);
        free(current);
        current = next;
    }
    return current;
}

/* A file with no name, where the system has them and can name them later. */
static int open_nameless(scb_os_draft *draft)
{
    int file = -1;
#ifdef O_TMPFILE
    snprintf(draft->temporary, strlen(draft->target) + TEMPORARY_NAME_BYTES, "%.*s.",
             folder_length(draft->target), draft->target);
    if (access("/proc/self/fd", X_OK) == 0)
        file = open(draft->temporary, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
#endif
    draft->temporary[0] = 0;
    return file;
}

static int link_nameless(const scb_os_draft *draft, const char *name)
{
    char source[TEMPORARY_NAME_BYTES];
    snprintf(source, sizeof source, "/proc/self/fd/%d", (int)draft->handle);
    return linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

/* Gives the draft an unused name, creating its file if it has none. */
static scb_os_error take_temporary_name(scb_os_draft *draft)
{
    for (unsigned attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        choose_temporary_name(draft, (unsigned long)getpid(), attempt);
        if (draft->handle < 0) {
            draft->handle = open(draft->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
            if (draft->handle >= 0)
                return 0;
        } else if (link_nameless(draft, draft->temporary) == 0) {
            return 0;
        }
        if (errno != EEXIST)
            break;
    }
    draft->temporary[0] = 0;
    return errno;
}

/* Only root may keep the owner, and only a member the group. What the old group was allowed must
 * not pass to another. */
static void inherit_access(int file, const struct stat *old)
{
    mode_t mode = old->st_mode & 0777;
    if (fchown(file, old->st_uid, old->st_gid) != 0 && fchown(file, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    fchmod(file, mode);
}

scb_os_error scb_os_draft_create(const char *path, scb_os_draft *out)
{
    *out = (scb_os_draft){.handle = -1};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !path[0]))
        return errno;
    if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path))) {
        out->handle = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
        return out->handle < 0 ? errno : 0;
    }
    /* A rename would ignore that the old file is protected. */
    if (exists && access(path, W_OK) != 0)
        return errno;
    scb_os_error error = set_target(out, follow_links(path));
    if (!error)
        out->handle = open_nameless(out);
    if (!error && out->handle < 0)
        error = take_temporary_name(out);
    if (error)
        scb_os_draft_discard(out);
    else if (exists)
        inherit_access((int)out->handle, &old);
    return error;
}

scb_os_error scb_os_draft_write(scb_os_draft *draft, const void *bytes, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t put =
            write((int)draft->handle, (const char *)bytes + done, transfer_size(size_bytes - done));
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static scb_os_error put_in_place(scb_os_draft *draft)
{
    /* Closing any descriptor reports the writes that a network file system put off. */
    int duplicate = fcntl((int)draft->handle, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0 || close(duplicate) != 0)
        return errno;
    if (!draft->temporary[0]) {
        if (link_nameless(draft, draft->target) == 0)
            return 0;
        scb_os_error error = take_temporary_name(draft);
        if (error)
            return error;
    }
    if (rename(draft->temporary, draft->target) != 0)
        return errno;
    draft->temporary[0] = 0;
    return 0;
}

scb_os_error scb_os_draft_commit(scb_os_draft *draft)
{
    /* A signal between naming the file and renaming it would strand the name. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    scb_os_error error = draft->target ? put_in_place(draft) : 0;
    scb_os_draft_discard(draft);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void scb_os_draft_discard(scb_os_draft *draft)
{
    if (draft->handle >= 0)
        close((int)draft->handle);
    if (draft->temporary && draft->temporary[0])
        unlink(draft->temporary);
    free(draft->temporary);
    free(draft->target);
}

#endif

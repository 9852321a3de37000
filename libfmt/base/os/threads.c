/* The threads and the clock of os.h. */
#include "base/os.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#ifndef _WIN32

#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

static long count_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return sysconf(_SC_NPROCESSORS_ONLN);
}

static int create_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    /* The program's signals belong to its own threads. A blocked fault would end the process. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void scb_os_call_in_forked_child(void (*handler)(void))
{
    pthread_atfork(NULL, NULL, handler);
}

void *scb_os_enter_c_locale(void)
{
    /* The C locale is built in, so asking for it allocates nothing and cannot fail. */
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void scb_os_restore_locale(void *previous)
{
    uselocale(previous);
}

#else

static long count_cores(void)
{
    return pthread_num_processors_np();
}

static int create_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    return pthread_create(thread, NULL, run, argument);
}

void scb_os_call_in_forked_child(void (*handler)(void))
{
    (void)handler;
}

/* Only libsceneblob-io depends on the locale, and it is not built for Windows. */
void *scb_os_enter_c_locale(void)
{
    return NULL;
}

void scb_os_restore_locale(void *previous)
{
    (void)previous;
}

#endif

uint32_t scb_os_thread_count(uint32_t requested)
{
    enum { MAX_THREADS = 1024 };
    /* Schedulers and process pools set this to keep numerical libraries to their share. */
    const char *setting = requested ? NULL : getenv("OMP_NUM_THREADS");
    int64_t count = setting ? strtol(setting, NULL, 10) : (int64_t)requested;
    if (count < 1)
        count = count_cores();
    if (count > MAX_THREADS)
        return MAX_THREADS;
    return count < 1 ? 1 : (uint32_t)count;
}

bool scb_os_start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    return create_thread(&thread, run, argument) == 0 && pthread_detach(thread) == 0;
}

void scb_os_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
}

double scb_os_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

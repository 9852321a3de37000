/* OpenMP would be shorter, but GCC's runtime hangs in a forked child and ends the process when a
 * thread fails to start. */
#include "base/parallel.h"

#include "base/os.h"
#include "base/sizes.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

/* Loops tend to come in quick succession, and waking a sleeper takes longer than many of them. */
#define SPIN_SECONDS 200e-6
enum { WORKER_IDLE_SECONDS = 2 };

typedef struct loop {
    scb_block_fn *run;
    void *context;
    uint64_t count;
    uint64_t block_size;
    _Atomic uint64_t next_block;
    _Atomic uint64_t end_block; /* Lowered to the block that failed. */

    /* The pool's lock guards the rest. */
    scb_status status;
    scb_error *err;
    struct loop *parent;
    struct loop *outermost;
    struct loop *next_open;
    uint32_t helper_count; /* Threads in this loop, beside its caller. */

    /* Of an outermost loop. A thread count of 0 is resolved when threads are first wanted. */
    uint32_t thread_count;
    uint32_t worker_count;
} loop;

/* Something that threads wait for. It has a cache line to itself, since they spin on it. */
typedef struct news {
    _Alignas(64) atomic_uint count;
    pthread_cond_t condition;
} news;

/* No result depends on this shared state. */
typedef struct thread_pool {
    news for_workers; /* A loop has opened. */
    news for_callers; /* The same, or a loop's last helper has left. */
    pthread_mutex_t lock;
    atomic_bool
        seems_locked; /* Waiting threads read this, since trying the lock slows its owner. */
    uint32_t idle_count;
    loop *open_loops; /* Newest first. */
} thread_pool;

#define EMPTY_POOL                                                                                 \
    {                                                                                              \
        .for_workers.condition = PTHREAD_COND_INITIALIZER,                                         \
        .for_callers.condition = PTHREAD_COND_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER       \
    }

static thread_pool pool = EMPTY_POOL;

static _Thread_local loop *current_loop;

static void lock_pool(void)
{
    enum { TRIES_BEFORE_SLEEPING = 400 };
    bool has_lock = false;
    for (int i = 0; i < TRIES_BEFORE_SLEEPING && !has_lock; i++) {
        has_lock = !atomic_load(&pool.seems_locked) && pthread_mutex_trylock(&pool.lock) == 0;
        if (!has_lock)
            scb_os_pause();
    }
    if (!has_lock)
        pthread_mutex_lock(&pool.lock);
    atomic_store_explicit(&pool.seems_locked, true, memory_order_relaxed);
}

static void unlock_pool(void)
{
    atomic_store_explicit(&pool.seems_locked, false, memory_order_relaxed);
    pthread_mutex_unlock(&pool.lock);
}

static void announce(news *changed)
{
    atomic_fetch_add(&changed->count, 1);
    pthread_cond_broadcast(&changed->condition);
}

/* Gives up the lock while it waits. False if nothing came for a long time. */
static bool wait_for(news *awaited)
{
    unsigned seen = atomic_load(&awaited->count);
    unlock_pool();
    double spin_end = scb_os_seconds() + SPIN_SECONDS;
    while (atomic_load(&awaited->count) == seen && scb_os_seconds() < spin_end)
        sched_yield();
    lock_pool();
    struct timespec deadline = {.tv_sec = time(NULL) + WORKER_IDLE_SECONDS};
    while (atomic_load(&awaited->count) == seen) {
        atomic_store(&pool.seems_locked, false);
        if (pthread_cond_timedwait(&awaited->condition, &pool.lock, &deadline) != 0)
            return false;
    }
    return true;
}

static scb_status run_block(const loop *work, uint64_t block, scb_error *err)
{
    uint64_t first = block * work->block_size;
    return work->run(work->context, first,
                     first + scb_smaller(work->block_size, work->count - first), err);
}

/* The loop is current here too, so that its thread count binds the loops within it. */
static scb_status run_alone(loop *work, uint64_t block_count)
{
    scb_status status = SCB_OK;
    current_loop = work;
    for (uint64_t block = 0; block < block_count && status == SCB_OK; block++)
        status = run_block(work, block, work->err);
    current_loop = work->parent;
    return status;
}

static void run_blocks(loop *work)
{
    loop *interrupted = current_loop;
    current_loop = work;
    uint64_t block;
    while ((block = atomic_fetch_add(&work->next_block, 1)) < atomic_load(&work->end_block)) {
        scb_error err;
        scb_status status = run_block(work, block, &err);
        if (status == SCB_OK)
            continue;
        lock_pool();
        if (block < atomic_load(&work->end_block)) {
            atomic_store(&work->end_block, block);
            work->status = status;
            *work->err = err;
        }
        unlock_pool();
    }
    current_loop = interrupted;
}

/* Gives up the lock while it works. */
static void help(loop *work)
{
    work->helper_count++;
    unlock_pool();
    run_blocks(work);
    lock_pool();
    if (--work->helper_count == 0)
        announce(&pool.for_callers);
}

static uint32_t free_seats(const loop *work)
{
    return work->outermost->thread_count - 1 - work->outermost->worker_count;
}

static bool lies_within(const loop *inner, const loop *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

/* The oldest loop with blocks left, whose blocks are likely the largest. A thread that waits for
 * `awaited` helps only within it, so it cannot meet a lock that it holds. */
static loop *find_work(const loop *awaited)
{
    loop *found = NULL;
    for (loop *open = pool.open_loops; open; open = open->next_open)
        if (atomic_load(&open->next_block) < atomic_load(&open->end_block) &&
            (awaited ? lies_within(open, awaited) : free_seats(open) > 0))
            found = open;
    return found;
}

static void *serve(void *unused)
{
    scb_os_enter_c_locale();
    lock_pool();
    for (bool may_wait = true;;) {
        loop *work = find_work(NULL);
        if (work) {
            pool.idle_count--;
            work->outermost->worker_count++;
            help(work);
            work->outermost->worker_count--;
            pool.idle_count++;
        } else if (!may_wait) {
            break;
        }
        may_wait = work || wait_for(&pool.for_workers);
    }
    pool.idle_count--;
    unlock_pool();
    return unused;
}

static void forget_workers(void)
{
    pool = (thread_pool)EMPTY_POOL;
}

static void prepare_for_fork(void)
{
    scb_os_call_in_forked_child(forget_workers);
}

static void open_loop(loop *work)
{
    static pthread_once_t prepared = PTHREAD_ONCE_INIT;
    pthread_once(&prepared, prepare_for_fork);
    lock_pool();
    work->next_open = pool.open_loops;
    pool.open_loops = work;
    uint64_t wanted = scb_smaller(free_seats(work), atomic_load(&work->end_block) - 1);
    uint64_t missing = wanted > pool.idle_count ? wanted - pool.idle_count : 0;
    pool.idle_count += (uint32_t)missing;
    announce(&pool.for_workers);
    announce(&pool.for_callers);
    unlock_pool();

    while (missing > 0 && scb_os_start_thread(serve, NULL))
        missing--;
    if (missing > 0) {
        lock_pool();
        pool.idle_count -= (uint32_t)missing;
        unlock_pool();
    }
}

static void close_loop(loop *work)
{
    lock_pool();
    while (work->helper_count > 0) {
        loop *inner = find_work(work);
        if (inner)
            help(inner);
        else
            wait_for(&pool.for_callers);
    }
    loop **link = &pool.open_loops;
    while (*link != work)
        link = &(*link)->next_open;
    *link = work->next_open;
    unlock_pool();
}

scb_status scb_parallel_for(scb_block_fn *run, void *context, uint64_t count, uint64_t block_size,
                            uint32_t thread_count, scb_error *err)
{
    scb_error unread;
    uint64_t block_count = scb_block_count(count, block_size);
    loop work = {.run = run,
                 .context = context,
                 .count = count,
                 .block_size = block_size,
                 .end_block = block_count,
                 .err = err ? err : &unread,
                 .parent = current_loop,
                 .outermost = current_loop ? current_loop->outermost : &work};
    loop *outermost = work.outermost;
    if (outermost == &work && thread_count)
        work.thread_count = scb_os_thread_count(thread_count);
    bool wants_threads = block_count > 1 && thread_count != 1;
    if (wants_threads && !outermost->thread_count)
        outermost->thread_count = scb_os_thread_count(0);
    if (!wants_threads || outermost->thread_count == 1)
        return run_alone(&work, block_count);
    open_loop(&work);
    run_blocks(&work);
    close_loop(&work);
    return work.status;
}

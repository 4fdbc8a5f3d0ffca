// Each thread starts on a share of its own, so that launch after launch it meets the data that its
// cache holds, and then helps with the others'. The caller waits only for threads that have joined
// in: one that is asleep, or has no core, delays nothing.
#include "cpu/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpuc.h"

enum {
    LINE_BYTES = 128, // that cores pass between them
    STACK_BYTES = 8 << 20,
    // Waking a thread takes longer than a small launch, so it watches for the next one this long.
    WATCH_NANOSECONDS = 200000,
    SPINS_BEFORE_YIELDING = 256,
};

typedef struct {
    alignas(LINE_BYTES) atomic_uint next;
    uint32_t end;
    Pool *pool;
    pthread_t handle;
} Share;

struct Pool {
    // Odd while a job is open. A thread counts itself as joined before it looks.
    alignas(LINE_BYTES) atomic_uint era;
    atomic_bool is_closing;
    PoolTask *task;
    void *context;
    uint32_t threads;
    alignas(LINE_BYTES) atomic_uint joined;
    atomic_uint sleepers;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    uint32_t started; // the caller included
    pid_t process;    // a child of fork has none of the threads
    Share shares[];
};

static void relax(unsigned spins)
{
    if (spins % SPINS_BEFORE_YIELDING == 0)
        sched_yield();
#if defined __x86_64__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("yield");
#endif
}

static void work(Pool *pool, uint32_t thread)
{
    for (uint32_t k = 0; k < pool->threads; k++) {
        Share *share = &pool->shares[(thread + k) % pool->threads];
        while (atomic_load_explicit(&share->next, memory_order_relaxed) < share->end) {
            uint32_t number = atomic_fetch_add_explicit(&share->next, 1, memory_order_relaxed);
            if (number < share->end)
                pool->task(pool->context, thread, number);
        }
    }
}

// ---- The threads -------------------------------------------------------------------------------

static void await_change(Pool *pool, unsigned seen)
{
    double deadline = gpuc_clock() + WATCH_NANOSECONDS;
    for (unsigned spins = 1; spins % SPINS_BEFORE_YIELDING != 0 || gpuc_clock() < deadline;
         spins++) {
        if (pool->era != seen)
            return;
        relax(spins);
    }
    pthread_mutex_lock(&pool->lock);
    pool->sleepers++;
    while (pool->era == seen)
        pthread_cond_wait(&pool->wake, &pool->lock);
    pool->sleepers--;
    pthread_mutex_unlock(&pool->lock);
}

static void *serve(void *context)
{
    Share *own = context;
    Pool *pool = own->pool;
    for (unsigned era = pool->era; !pool->is_closing; era = pool->era) {
        if (era % 2 == 1) {
            pool->joined++;
            if (pool->era == era)
                work(pool, (uint32_t)(own - pool->shares));
            pool->joined--;
        }
        await_change(pool, era);
    }
    return NULL;
}

// Signals stay with the program's own threads.
static void start_threads(Pool *pool)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; pool->started < pool->threads; pool->started++) {
        Share *share = &pool->shares[pool->started];
        share->pool = pool;
        if (pthread_create(&share->handle, &attributes, serve, share) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

static void advance_era(Pool *pool, unsigned step)
{
    pool->era += step;
    if (pool->sleepers == 0 || pool->process != getpid())
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
}

// ---- The pool ----------------------------------------------------------------------------------

Pool *pool_create(uint32_t threads)
{
    size_t bytes = sizeof(Pool) + threads * sizeof(Share);
    Pool *pool = aligned_alloc(LINE_BYTES, bytes);
    if (!pool)
        return NULL;
    memset(pool, 0, bytes);
    pool->threads = threads;
    pool->started = 1;
    pool->process = getpid();
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->wake, NULL);
    start_threads(pool);
    return pool;
}

void pool_destroy(Pool *pool)
{
    if (pool && pool->process == getpid()) {
        pool->is_closing = true;
        advance_era(pool, 2);
        for (uint32_t k = 1; k < pool->started; k++)
            pthread_join(pool->shares[k].handle, NULL);
        pthread_cond_destroy(&pool->wake);
        pthread_mutex_destroy(&pool->lock);
    }
    free(pool);
}

void pool_run(Pool *pool, uint32_t count, PoolTask *task, void *context)
{
    pool->task = task;
    pool->context = context;
    for (uint64_t k = 0; k < pool->threads; k++) {
        atomic_store_explicit(&pool->shares[k].next, (uint32_t)(k * count / pool->threads),
                              memory_order_relaxed);
        pool->shares[k].end = (uint32_t)((k + 1) * count / pool->threads);
    }
    advance_era(pool, 1);
    work(pool, 0);
    pool->era++;
    for (unsigned spins = 1; pool->joined > 0; spins++) {
        relax(spins);
        if (spins % SPINS_BEFORE_YIELDING == 0 && pool->process != getpid())
            return;
    }
}

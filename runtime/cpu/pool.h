// Threads that last from one launch to the next, and share out numbered tasks with their caller.
#ifndef CPU_POOL_H
#define CPU_POOL_H

#include <stdint.h>

typedef struct Pool Pool;

// `thread` is below the pool's count, and 0 for the caller's. No two tasks have it at once.
typedef void PoolTask(void *context, uint32_t thread, uint32_t number);

// `threads` includes the caller. Those that cannot be started only cost time. Null without memory.
Pool *pool_create(uint32_t threads);
void pool_destroy(Pool *pool);

// Returns when every task below `count` has run.
void pool_run(Pool *pool, uint32_t count, PoolTask *task, void *context);

#endif

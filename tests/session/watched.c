#include <malloc.h>
#include <signal.h>
#include <stdlib.h>

#include "fixture.h"

_Thread_local Watched watched;

void *watched_malloc(size_t size);
void *watched_calloc(size_t count, size_t size);
void *watched_realloc(void *memory, size_t size);
int watched_sigaction(int number, const struct sigaction *action, struct sigaction *before);

// Null in a program without AddressSanitizer.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer chooses this name.
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

size_t live_bytes(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static bool may_allocate(size_t size)
{
    watched.requested_bytes += size;
    return ++watched.allocations != watched.failing_allocation;
}

void *watched_malloc(size_t size)
{
    return may_allocate(size) ? malloc(size) : NULL;
}

void *watched_calloc(size_t count, size_t size)
{
    return may_allocate(count * size) ? calloc(count, size) : NULL;
}

void *watched_realloc(void *memory, size_t size)
{
    return may_allocate(size) ? realloc(memory, size) : NULL;
}

int watched_sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    watched.signal_changes++;
    return sigaction(number, action, before);
}

// What lets the compiler live in somebody else's process. All of its code runs inside guard_run,
// and may therefore assume three things:
// - An allocation succeeds. One that cannot ends the run, and the scratch arenas made during the
//   run are freed.
// - The stack is deep enough for any one limit of base/limits.h. Where recursion multiplies two
//   of them, it asks guard_is_too_deep.
// - The locale is "C", so that strtod, printf and <ctype.h> mean what the language means.
//
// A guard and its arenas are for one thread at a time. Guards share nothing.
#ifndef BASE_GUARD_H
#define BASE_GUARD_H

#include <locale.h>
#include <stddef.h>
#include <stdint.h>

#include "base/stack.h"

typedef enum {
    GUARD_OK,
    GUARD_OUT_OF_MEMORY,
    GUARD_PAST_LIMIT, // an arena would have grown past its `limit`
} GuardStatus;

typedef void GuardFunction(void *context);
typedef struct GuardRun GuardRun;
typedef struct GuardBlock GuardBlock;

// Ready for use when zeroed. Arenas point to it, so it must not be moved.
typedef struct {
    GuardRun *run; // the innermost
    uint64_t runs_begun;
    GuardBlock *blocks;
    Stack *stack; // made by the first run, and kept for the next
    locale_t c_locale;
    locale_t caller_locale;

    // For tests.
    size_t live_bytes;
    uint64_t allocations;
    // The allocation that takes `allocations` to this number fails. Unless it is 0, arenas make one
    // for every request, so that a test can fail each of them in turn.
    uint64_t failing_allocation;
} Guard;

// Calls the function. Runs nest, and a failure ends the innermost. Arenas from before a failed run
// stay valid, but data that the function was changing may be half changed.
//
// Without a guard, as in a test of one part, it is a plain call and a failure aborts.
GuardStatus guard_run(Guard *guard, GuardFunction *function, void *context);

// Ends the innermost run with this status.
_Noreturn void guard_fail(Guard *guard, GuardStatus status);

// Calls code that is not ours, such as a callback, on the stack and in the locale of the caller of
// guard_run. To use an arena, that code must begin a run of its own.
void guard_call_out(Guard *guard, GuardFunction *function, void *context);

static inline bool guard_is_too_deep(const Guard *guard)
{
    return guard && guard->run && stack_is_nearly_full(guard->stack);
}

// Its arenas are destroyed first, by their owners.
void guard_destroy(Guard *guard);

// ---- What is not in an arena -------------------------------------------------------------------

// Releases an object, such as an open file, whether or not the run fails while it is held:
//
//     Cleanup cleanup = {close_file, .object = file};
//     guard_defer(guard, &cleanup);
//     ...
//     guard_release(guard, &cleanup);
typedef struct Cleanup {
    GuardFunction *release; // must not fail
    void *object;
    struct Cleanup *earlier;
} Cleanup;

void guard_defer(Guard *guard, Cleanup *cleanup);
// Releases the object now. It must be the last that was deferred.
void guard_release(Guard *guard, Cleanup *cleanup);

// Fails the run unless this much could be allocated now. It comes before a call to a library that
// would abort if it ran out of memory.
void guard_require(Guard *guard, size_t bytes);

// ---- For arenas --------------------------------------------------------------------------------

// Zeroed memory for an arena that was made when `runs_begun` was `birth`. It is freed by the
// failure of a run that had begun by then.
void *guard_allocate(Guard *guard, size_t bytes, uint64_t birth) __attribute__((returns_nonnull));
void guard_free(Guard *guard, void *memory);

#endif

#include "base/guard.h"

#include <assert.h>
#include <setjmp.h>
#include <stdlib.h>

struct GuardRun {
    Guard *guard;
    GuardFunction *function;
    void *context;
    uint64_t number; // among the guard's runs, from 1
    Cleanup *cleanups;
    GuardStatus status;
    jmp_buf on_failure;
};

// The header of an allocation.
struct GuardBlock {
    GuardBlock *next;
    GuardBlock **link; // the pointer to this block
    size_t bytes;
    uint64_t birth;
};

// ---- Runs --------------------------------------------------------------------------------------

static void run_here(void *context)
{
    GuardRun *run = context;
    if (setjmp(run->on_failure) == 0)
        run->function(run->context);
}

static void run_from_outside(GuardRun *run)
{
    Guard *guard = run->guard;
    locale_t outer_locale = guard->caller_locale;
    guard->caller_locale = uselocale(guard->c_locale);
    stack_cross(guard->stack, run_here, run);
    uselocale(guard->caller_locale);
    guard->caller_locale = outer_locale;
}

GuardStatus guard_run(Guard *guard, GuardFunction *function, void *context)
{
    if (!guard) {
        function(context);
        return GUARD_OK;
    }
    if (!guard->stack)
        guard->stack = stack_create();
    if (!guard->c_locale)
        guard->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!guard->stack || !guard->c_locale)
        return GUARD_OUT_OF_MEMORY;

    GuardRun *outer = guard->run;
    GuardRun run = {guard, function, context, .number = ++guard->runs_begun};
    guard->run = &run;
    if (stack_is_current(guard->stack))
        run_here(&run);
    else
        run_from_outside(&run);
    assert(!run.cleanups);
    guard->run = outer;
    return run.status;
}

void guard_fail(Guard *guard, GuardStatus status)
{
    if (!guard || !guard->run || !stack_is_current(guard->stack))
        abort(); // a bug of ours: an arena was used outside a run
    GuardRun *run = guard->run;
    while (run->cleanups)
        guard_release(guard, run->cleanups);
    for (GuardBlock *block = guard->blocks, *next; block; block = next) {
        next = block->next;
        if (block->birth >= run->number)
            guard_free(guard, block + 1);
    }
    run->status = status;
    longjmp(run->on_failure, 1);
}

void guard_call_out(Guard *guard, GuardFunction *function, void *context)
{
    if (!guard || !guard->run || !stack_is_current(guard->stack)) {
        function(context);
        return;
    }
    uselocale(guard->caller_locale);
    stack_cross(guard->stack, function, context);
    guard->caller_locale = uselocale(guard->c_locale);
}

void guard_destroy(Guard *guard)
{
    stack_destroy(guard->stack);
    if (guard->c_locale)
        freelocale(guard->c_locale);
}

// ---- Resources ---------------------------------------------------------------------------------

void guard_defer(Guard *guard, Cleanup *cleanup)
{
    if (guard && guard->run) {
        cleanup->earlier = guard->run->cleanups;
        guard->run->cleanups = cleanup;
    }
}

void guard_release(Guard *guard, Cleanup *cleanup)
{
    if (guard && guard->run) {
        assert(guard->run->cleanups == cleanup);
        guard->run->cleanups = cleanup->earlier;
    }
    cleanup->release(cleanup->object);
}

static bool is_made_to_fail(Guard *guard)
{
    return guard && ++guard->allocations == guard->failing_allocation;
}

void guard_require(Guard *guard, size_t bytes)
{
    // Volatile, since a compiler may take an allocation that is not used to succeed.
    void *volatile room = is_made_to_fail(guard) ? NULL : malloc(bytes);
    if (!room)
        guard_fail(guard, GUARD_OUT_OF_MEMORY);
    free(room);
}

void *guard_allocate(Guard *guard, size_t bytes, uint64_t birth)
{
    GuardBlock *block = is_made_to_fail(guard) ? NULL : calloc(1, sizeof(GuardBlock) + bytes);
    if (!block)
        guard_fail(guard, GUARD_OUT_OF_MEMORY);
    if (guard) {
        *block = (GuardBlock){guard->blocks, &guard->blocks, bytes, birth};
        if (block->next)
            block->next->link = &block->next;
        guard->blocks = block;
        guard->live_bytes += bytes;
    }
    return block + 1;
}

void guard_free(Guard *guard, void *memory)
{
    GuardBlock *block = (GuardBlock *)memory - 1;
    if (guard) {
        *block->link = block->next;
        if (block->next)
            block->next->link = block->link;
        guard->live_bytes -= block->bytes;
    }
    free(block);
}

// The two stacks are coroutines. The side that waits for a call to end also makes the calls that
// come back across, so each stack grows and shrinks in the ordinary way.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the C library's switch for MAP_ANONYMOUS.
#define _DEFAULT_SOURCE
#include "base/stack.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

enum {
    LARGEST_STACK = 256 << 20,
    SMALLEST_STACK = 8 << 20,
    FENCE_BYTES = 1 << 20, // unusable, at the end towards which it grows; larger than any frame
};

typedef struct {
    void (*function)(void *context); // null says that the last call has returned
    void *context;
} StackCall;

struct Stack {
    char *bottom;
    size_t size;
    bool is_current;
    ucontext_t *waiting; // where the other side goes on; null while this stack is empty
    StackCall call;      // for the side that is being resumed
    const void *other_bottom;
    size_t other_size;
};

// AddressSanitizer must be told of each switch. These are null in a program without it.
// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer chooses these names.
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **saved, const void *bottom,
                                                          size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *saved, const void **old_bottom,
                                                           size_t *old_size);
// NOLINTEND(bugprone-reserved-identifier)

// Under a limit on address space, most of it is left for the heap and the driver.
static bool is_affordable(size_t size)
{
    struct rlimit limit;
    return size == SMALLEST_STACK || getrlimit(RLIMIT_AS, &limit) != 0 ||
           size <= limit.rlim_cur / 8;
}

static char *map_fenced(size_t size)
{
    char *bottom = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (bottom == MAP_FAILED)
        return NULL;
    if (mprotect(bottom, FENCE_BYTES, PROT_NONE) == 0)
        return bottom;
    munmap(bottom, size);
    return NULL;
}

Stack *stack_create(void)
{
    Stack *stack = calloc(1, sizeof(Stack));
    for (size_t size = LARGEST_STACK; stack && size >= SMALLEST_STACK; size /= 2) {
        stack->size = size;
        stack->bottom = is_affordable(size) ? map_fenced(size) : NULL;
        if (stack->bottom)
            return stack;
    }
    free(stack);
    return NULL;
}

void stack_destroy(Stack *stack)
{
    if (stack)
        munmap(stack->bottom, stack->size);
    free(stack);
}

bool stack_is_current(const Stack *stack)
{
    return stack->is_current;
}

bool stack_is_nearly_full(const Stack *stack)
{
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack->bottom;
    return stack->is_current && left < FENCE_BYTES + stack->size / 64;
}

// Leaves for the other side, which is to resume this one at `here`, or never if that is null.
static void depart(Stack *stack, StackCall call, ucontext_t *here, void **saved)
{
    const ucontext_t *there = stack->waiting;
    stack->waiting = here;
    stack->call = call;
    stack->is_current = !stack->is_current;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(saved, stack->other_bottom, stack->other_size);
    setcontext(there);
}

static StackCall arrive(Stack *stack, void *saved)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(saved, &stack->other_bottom, &stack->other_size);
    return stack->call;
}

// Hands a call to the other side, and gives what that hands back. It does without swapcontext,
// about which AddressSanitizer prints a warning.
static StackCall exchange(Stack *stack, StackCall call)
{
    ucontext_t here;
    void *saved = NULL;
    volatile bool has_left = false;
    getcontext(&here);
    if (!has_left) {
        has_left = true;
        depart(stack, call, &here, &saved);
    }
    return arrive(stack, saved);
}

// The first frame on the stack. makecontext passes only ints, so the pointer comes in halves.
static void begin(unsigned high, unsigned low)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    Stack *stack = (Stack *)(uintptr_t)((uint64_t)high << 32 | low);
    StackCall call = arrive(stack, NULL);
    call.function(call.context);
    depart(stack, (StackCall){0}, NULL, NULL);
}

static void prepare_to_begin(Stack *stack, ucontext_t *start)
{
    getcontext(start);
    start->uc_stack = (stack_t){.ss_sp = stack->bottom, .ss_size = stack->size};
    start->uc_link = NULL;
    uint64_t address = (uintptr_t)stack;
    makecontext(start, (void (*)(void))begin, 2, (unsigned)(address >> 32), (unsigned)address);
    stack->waiting = start;
    stack->other_bottom = stack->bottom;
    stack->other_size = stack->size;
}

void stack_cross(Stack *stack, void (*function)(void *context), void *context)
{
    ucontext_t start;
    if (!stack->waiting)
        prepare_to_begin(stack, &start);
    StackCall call = exchange(stack, (StackCall){function, context});
    while (call.function) {
        call.function(call.context);
        call = exchange(stack, (StackCall){0});
    }
}

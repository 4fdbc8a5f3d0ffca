// A second stack for the calling thread. The compiler recurses over trees as deep as base/limits.h
// allows, which takes far more than the 8 MB of an ordinary thread.
#ifndef BASE_STACK_H
#define BASE_STACK_H

#include <stdbool.h>

typedef struct Stack Stack;

// Null if memory has run out. Only the pages that get touched take memory.
Stack *stack_create(void);
void stack_destroy(Stack *stack);

// Whether the thread is on this stack now, and not on its own.
bool stack_is_current(const Stack *stack);

// Whether the thread is on this stack, and has used all but a sixty-fourth of it.
bool stack_is_nearly_full(const Stack *stack);

// Calls the function on whichever of the two stacks the thread is not on. The function may cross
// back in the same way, to any depth. It must return: no longjmp may lead from one to the other.
void stack_cross(Stack *stack, void (*function)(void *context), void *context);

#endif

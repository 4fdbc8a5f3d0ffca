// Random `forall` loops for the tests of the analyses, each as IR and as a tree that is run
// directly.
#ifndef TESTS_RANDOM_LOOP_H
#define TESTS_RANDOM_LOOP_H

#include "ir/ir.h"

enum {
    LOOP_SIZES = 3, // run-time sizes, the parameters of the function around the loop
    LOOP_STATEMENTS = 2,
};

typedef enum {
    STYLE_AFFINE,   // constant ranges and coefficients
    STYLE_RUN_TIME, // ranges, strides and lengths from the sizes
    STYLE_WILD,     // any operator, and constants that wrap
} LoopStyle;

typedef struct RandomExpr RandomExpr;

// [for (k = start; k < end; k += step)] [if guard] buffer[indices] is read or written. With a
// negative step the test is k > end.
typedef struct {
    const RandomExpr *start; // null without a loop
    const RandomExpr *end;
    int32_t step;
    const RandomExpr *guard; // may be null
    const RandomExpr *indices[2];
    bool writes;
    IrInst *access;
    IrInst *loop;
} Statement;

typedef struct {
    size_t axes;
    const RandomExpr *starts[MAX_FORALL_AXES];
    const RandomExpr *ends[MAX_FORALL_AXES];
    size_t buffer_axes;
    const RandomExpr *lengths[2];
    Statement statements[LOOP_STATEMENTS];
    size_t statement_count;
    IrFunc *func;
    IrInst *forall;
} RandomLoop;

// Adds the loop to the module, in a host function of its own.
RandomLoop *random_loop(IrModule *module, uint64_t *seed, LoopStyle style);

int32_t random_between(uint64_t *seed, int32_t low, int32_t high);

// One run of a statement's access.
typedef struct {
    size_t statement;
    int32_t variables[MAX_FORALL_AXES];
    int32_t indices[2];
    bool inside[2];
    uint64_t trip; // of the statement's loop, from 1
} Event;

typedef struct {
    VEC(Event) events;
    bool divides_by_zero;
    bool is_cut_short; // an inner loop is too long to run
} LoopRun;

// Whether the sizes give an array that can exist, and ranges that are short enough to run.
bool random_loop_can_launch(const RandomLoop *loop, const int32_t sizes[LOOP_SIZES]);

// Runs every iteration into `run`, reusing its storage.
void random_loop_run(Arena *arena, const RandomLoop *loop, const int32_t sizes[LOOP_SIZES],
                     LoopRun *run);

#endif

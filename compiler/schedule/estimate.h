// What a kernel's launches are likely to be. It guides choices of speed, and nothing rests on it.
#ifndef SCHEDULE_ESTIMATE_H
#define SCHEDULE_ESTIMATE_H

#include "legalize/shader.h"

// Of the launch in EmitOptions, or of every launch, or else of a large one.
uint64_t forecast_count(const Shader *s, uint32_t axis);
uint64_t forecast_iterations(const Shader *s);

// A loop that goes on while `counter < end`, and only then, adding `step` each round.
typedef struct {
    size_t position; // of the counter among the carried values
    IrValue *end;    // computed before the loop
    int64_t step;    // positive
    bool inclusive;  // the test is `<=`
} CountedLoop;

bool forecast_is_counted(const IrInst *loop, CountedLoop *counted);

// The same, but the loop may also end sooner.
bool forecast_has_bound(const IrInst *loop, CountedLoop *bound);

// Whether the counter runs between constants, and so passes its test exactly `*trips` times.
bool forecast_constant_trips(const IrInst *loop, const CountedLoop *counted, uint64_t *trips);

// The most rounds that the loop is likely to make, or 0 if that depends on data.
uint64_t forecast_trips(Shader *s, const IrInst *loop);

// A measure of what a driver must compile for the instruction and its regions. Arithmetic is 1.
uint64_t forecast_code(const IrInst *inst);

// The time that SwiftShader takes to compile a loop doubles with each branch in it, so no step
// multiplies them past this.
enum {
    MAX_LOOP_BRANCHES = 16
};

// Sets Shader.is_heavy, or else says in the forecast when the kernel will have become so.
void forecast_weigh(Shader *s);

#endif

#include "schedule/estimate.h"

#include "analysis/cost.h"
#include "analysis/loops.h"

enum {
    UNSEEN_ITERATIONS_LOG2 = 22,
    // A kernel is compiled again for a launch that is more than this many times as large.
    ITERATIONS_HEADROOM = 4,
    PARAMETER_HEADROOM = 2,
    MAX_DEPTH = 8, // of the expression for a loop's bound
};

static uint64_t magnitude(int64_t value)
{
    return cost_product(value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

// ---- The launch --------------------------------------------------------------------------------

static uint64_t count_of(const gpuc_launch_desc *launch, uint32_t axis)
{
    bool is_empty = launch->end[axis] <= launch->start[axis];
    return is_empty ? 1
                    : cost_product((uint64_t)launch->end[axis] - (uint64_t)launch->start[axis], 1);
}

// A `gpu fn`'s threads count as its iterations.
static uint64_t threads_of(const gpuc_launch_desc *launch)
{
    uint64_t threads = 1;
    for (size_t k = 0; k < MAX_FORALL_AXES; k++)
        threads = cost_product(cost_product(threads, magnitude(launch->grid[k])),
                               magnitude(launch->block[k]));
    return threads > 0 ? threads : 1;
}

LaunchEstimate estimate_launch(const Shader *s, const gpuc_launch_desc *launch)
{
    const IrKernel *kernel = s->kernel;
    LaunchEstimate estimate = {{1, 1, 1},
                               1,
                               (launch ? launch->start : kernel->start)[s->written_axis[0]],
                               .parameters =
                                   arena_array(s->kept, uint64_t, s->desc.parameter_count)};
    for (uint32_t k = 0; k < kernel->axes; k++) {
        estimate.counts[k] = kernel->extent[k] != 0 ? kernel->extent[k]
                             : launch               ? count_of(launch, s->written_axis[k])
                                      : (uint64_t)1 << (UNSEEN_ITERATIONS_LOG2 / kernel->axes);
        estimate.iterations = cost_product(estimate.iterations, estimate.counts[k]);
    }
    if (kernel->axes == 0)
        estimate.iterations = launch                      ? threads_of(launch)
                              : kernel->most_threads != 0 ? kernel->most_threads
                                                          : (uint64_t)1 << UNSEEN_ITERATIONS_LOG2;
    return estimate;
}

bool estimate_is_outgrown(const LaunchEstimate *estimate, const gpuc_kernel_desc *desc,
                          const gpuc_launch_desc *launch)
{
    for (uint32_t k = 0; k < desc->parameter_count; k++) {
        uint64_t most = estimate->parameters[k];
        if (most != 0 && magnitude(launch->parameters[k].i) > most)
            return true;
    }
    uint64_t iterations = desc->axes == 0 ? threads_of(launch) : 1;
    for (uint32_t k = 0; k < desc->axes; k++)
        iterations = cost_product(iterations, count_of(launch, k));
    return iterations > ITERATIONS_HEADROOM * estimate->iterations;
}

// ---- Loops -------------------------------------------------------------------------------------

typedef struct {
    LaunchEstimate *estimate;
    const Shader *shader;
    const gpuc_launch_desc *launch;
} Estimator;

static uint64_t parameter_magnitude(const Estimator *e, const IrValue *parameter)
{
    const Shader *s = e->shader;
    if (!e->launch)
        return COST_LIMIT;
    size_t axis = parameter->position;
    if (axis < s->kernel->axes)
        return magnitude(e->launch->start[s->written_axis[axis]]) +
               ITERATIONS_HEADROOM * e->estimate->iterations;
    size_t header = s->block.count - s->desc.parameter_count;
    for (size_t k = 0; k < s->desc.parameter_count; k++) {
        if (s->block.items[header + k].value == parameter)
            return e->estimate->parameters[k] =
                       PARAMETER_HEADROOM * magnitude(e->launch->parameters[k].i) + 1;
    }
    return COST_LIMIT;
}

static uint64_t likely_magnitude(const Estimator *e, const IrValue *value, int depth)
{
    if (!scalar_is_integer(value->type) || depth == MAX_DEPTH)
        return COST_LIMIT;
    if (value->is_constant)
        return magnitude(value->constant.i);
    if (value->region == e->shader->func->body)
        return parameter_magnitude(e, value);
    LoopCounter outer;
    if (value->region && loop_counter(value->region->owner, &outer) && outer.value == value)
        return likely_magnitude(e, outer.step > 0 ? outer.end : outer.first, depth + 1);
    const IrInst *inst = value->inst;
    if (!inst || !(ir_is_arith(inst->op) || inst->op == IR_CAST))
        return COST_LIMIT;
    uint64_t left = likely_magnitude(e, ir_operand(inst, 0), depth + 1);
    if (inst->operands.count == 1 || inst->op == IR_DIV || inst->op == IR_SHR)
        return left;
    uint64_t right = likely_magnitude(e, ir_operand(inst, 1), depth + 1);
    if (inst->op == IR_MIN || inst->op == IR_REM || inst->op == IR_AND)
        return left < right ? left : right;
    return inst->op == IR_MUL   ? cost_product(left, right)
           : inst->op == IR_SHL ? COST_LIMIT
                                : cost_product(left + right, 1);
}

uint64_t estimate_trips(LaunchEstimate *estimate, const Shader *s, const gpuc_launch_desc *launch,
                        const IrInst *loop)
{
    const Estimator e = {estimate, s, launch};
    LoopCounter counter;
    uint64_t trips = COST_LIMIT;
    if (loop_counter(loop, &counter) && !loop_constant_trips(&counter, &trips)) {
        uint64_t distance =
            likely_magnitude(&e, counter.end, 0) + likely_magnitude(&e, counter.first, 0);
        trips = distance < COST_LIMIT ? distance / magnitude(counter.step) + 1 : COST_LIMIT;
    }
    if (loop->max_trips != 0 && loop->max_trips < trips)
        trips = loop->max_trips;
    // A bound that comes only from the width of the counter says nothing.
    return trips < INT32_MAX / 4 ? trips : 0;
}

#include "schedule/estimate.h"

enum {
    UNSEEN_ITERATIONS_LOG2 = 22,
    // A kernel is compiled again for a launch that is more than this many times as large.
    ITERATIONS_HEADROOM = 4,
    PARAMETER_HEADROOM = 2,
    CODE_FOR_MIN_WORK = 32,
    MAX_TUNED_INSTRUCTIONS = 10000,
    UNKNOWN_TRIPS = 64,
    MAX_STEP = 1 << 16,
    MAX_DEPTH = 8, // of the expression for a loop's bound
};

#define VAST ((uint64_t)1 << 40) // estimates stop here, so that their products do not overflow

static uint64_t product(uint64_t a, uint64_t b)
{
    return b != 0 && a > VAST / b ? VAST : a * b;
}

// ---- The launch --------------------------------------------------------------------------------

static uint64_t count_of(const gpuc_launch_desc *launch, uint32_t axis)
{
    bool is_empty = launch->end[axis] <= launch->start[axis];
    return is_empty ? 1 : (uint64_t)launch->end[axis] - (uint64_t)launch->start[axis];
}

static uint64_t iterations_of(const gpuc_launch_desc *launch, uint32_t axes)
{
    uint64_t iterations = 1;
    for (uint32_t k = 0; k < axes; k++)
        iterations = product(iterations, count_of(launch, k));
    return iterations;
}

static uint64_t magnitude(int64_t value)
{
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return size < VAST ? size : VAST;
}

uint64_t forecast_count(const Shader *s, uint32_t axis)
{
    if (axis >= s->kernel->axes)
        return 1;
    if (s->kernel->extent[axis] != 0)
        return s->kernel->extent[axis];
    if (s->options->launch)
        return product(count_of(s->options->launch, axis), 1);
    return (uint64_t)1 << (UNSEEN_ITERATIONS_LOG2 / s->kernel->axes);
}

uint64_t forecast_iterations(const Shader *s)
{
    return product(product(forecast_count(s, 0), forecast_count(s, 1)), forecast_count(s, 2));
}

bool emit_is_outgrown(const EmittedKernel *kernel, const gpuc_launch_desc *launch)
{
    const EmitForecast *forecast = &kernel->forecast;
    for (uint32_t k = 0; k < kernel->desc.parameter_count; k++) {
        uint64_t most = forecast->parameters[k];
        if (most != 0 && magnitude(launch->parameters[k].i) > most)
            return true;
    }
    return iterations_of(launch, kernel->desc.axes) > ITERATIONS_HEADROOM * forecast->iterations;
}

// ---- Loops -------------------------------------------------------------------------------------

static bool is_invariant(const IrValue *value, const IrInst *loop)
{
    return !ir_defined_within(value, loop->regions[IR_HEADER]);
}

// Whether `test` holds only while a carried value that rises steadily is below an invariant.
static bool bounds_a_counter(const IrInst *loop, const IrInst *test, CountedLoop *counted)
{
    if (!test || (test->op != IR_LT && test->op != IR_LE))
        return false;
    const IrValue *counter = ir_operand(test, 0);
    if (counter->region != loop->regions[IR_HEADER] || !scalar_is_integer(counter->type) ||
        scalar_bits(counter->type) < 32 || !is_invariant(ir_operand(test, 1), loop))
        return false;
    const IrInst *next =
        ir_defined_by(ir_yielded(loop->regions[IR_BODY], 1 + counter->position), IR_ADD);
    if (!next || ir_operand(next, 0) != counter || !ir_operand(next, 1)->is_constant)
        return false;
    *counted = (CountedLoop){counter->position, ir_operand(test, 1),
                             ir_operand(next, 1)->constant.i, test->op == IR_LE};
    return counted->step > 0 && counted->step <= MAX_STEP;
}

bool forecast_is_counted(const IrInst *loop, CountedLoop *counted)
{
    return ir_is_integer(ir_yielded(loop->regions[IR_BODY], 0), true) &&
           bounds_a_counter(loop, ir_yielded(loop->regions[IR_HEADER], 0)->inst, counted);
}

static bool find_bound(const IrInst *loop, const IrValue *condition, int depth, CountedLoop *bound)
{
    const IrInst *both = ir_defined_by(condition, IR_AND);
    if (!both || depth == MAX_DEPTH)
        return bounds_a_counter(loop, condition->inst, bound);
    return find_bound(loop, ir_operand(both, 0), depth + 1, bound) ||
           find_bound(loop, ir_operand(both, 1), depth + 1, bound);
}

bool forecast_has_bound(const IrInst *loop, CountedLoop *bound)
{
    return find_bound(loop, ir_yielded(loop->regions[IR_HEADER], 0), 0, bound);
}

static bool is_modest_constant(const IrValue *value)
{
    int64_t least = scalar_is_signed(value->type) ? INT32_MIN : 0;
    return value->is_constant && value->constant.i >= least &&
           value->constant.i < INT32_MAX - MAX_STEP;
}

bool forecast_constant_trips(const IrInst *loop, const CountedLoop *counted, uint64_t *trips)
{
    const IrValue *start = ir_operand(loop, counted->position);
    if (!is_modest_constant(start) || !is_modest_constant(counted->end))
        return false;
    int64_t distance = counted->end->constant.i + counted->inclusive - start->constant.i;
    *trips = distance > 0 ? (uint64_t)((distance + counted->step - 1) / counted->step) : 0;
    return true;
}

// Asking about a parameter makes the kernel depend on it: see emit_is_outgrown.
static uint64_t parameter_magnitude(Shader *s, const IrValue *parameter)
{
    const gpuc_launch_desc *launch = s->options->launch;
    if (!launch)
        return VAST;
    size_t axis = parameter->position;
    if (axis < s->kernel->axes)
        return magnitude(launch->start[axis]) + ITERATIONS_HEADROOM * forecast_iterations(s);
    size_t header = s->block.count - s->desc.parameter_count;
    for (size_t k = 0; k < s->desc.parameter_count; k++) {
        if (s->block.items[header + k].value == parameter)
            return s->forecast.parameters[k] =
                       PARAMETER_HEADROOM * magnitude(launch->parameters[k].i) + 1;
    }
    return VAST;
}

static uint64_t likely_magnitude(Shader *s, const IrValue *value, int depth)
{
    if (!scalar_is_integer(value->type) || depth == MAX_DEPTH)
        return VAST;
    if (value->is_constant)
        return magnitude(value->constant.i);
    if (value->region == s->func->body)
        return parameter_magnitude(s, value);
    CountedLoop outer;
    if (value->region && value->region->owner && forecast_is_counted(value->region->owner, &outer))
        return outer.position == value->position ? likely_magnitude(s, outer.end, depth + 1) : VAST;
    const IrInst *inst = value->inst;
    if (!inst || !(ir_is_arith(inst->op) || inst->op == IR_CAST))
        return VAST;
    uint64_t left = likely_magnitude(s, ir_operand(inst, 0), depth + 1);
    if (inst->operands.count == 1 || inst->op == IR_DIV || inst->op == IR_SHR)
        return left;
    uint64_t right = likely_magnitude(s, ir_operand(inst, 1), depth + 1);
    if (inst->op == IR_MIN || inst->op == IR_REM || inst->op == IR_AND)
        return left < right ? left : right;
    return inst->op == IR_MUL   ? product(left, right)
           : inst->op == IR_SHL ? VAST
                                : product(left + right, 1);
}

uint64_t forecast_trips(Shader *s, const IrInst *loop)
{
    CountedLoop bound;
    uint64_t trips = VAST;
    if (forecast_has_bound(loop, &bound) && !forecast_constant_trips(loop, &bound, &trips)) {
        uint64_t distance = likely_magnitude(s, bound.end, 0) +
                            likely_magnitude(s, ir_operand(loop, bound.position), 0);
        trips = distance < VAST ? distance / (uint64_t)bound.step + 1 : VAST;
    }
    if (loop->max_trips != 0 && loop->max_trips < trips)
        trips = loop->max_trips;
    // A bound that comes only from the width of the counter says nothing.
    return trips < INT32_MAX / 4 ? trips : 0;
}

// ---- Code --------------------------------------------------------------------------------------

// A driver on the CPU makes an access for each thread in turn, and expands library functions.
static uint64_t own_code(const IrInst *inst)
{
    enum {
        ACCESS = 4,
        FOLD = 4,
        FUNCTION = 8
    };
    if (inst->op == IR_STORAGE)
        return ir_result(inst)->array->capacity;
    if (inst->op == IR_CLEAR || inst->op == IR_COPY)
        return ir_operand(inst, 0)->array->capacity;
    if (ir_is_access(inst->op))
        return (uint64_t)(ir_access_index(inst, 0)->is_constant ? 1 : ACCESS) *
               (inst->op == IR_ACCUMULATE ? FOLD : 1);
    if (ir_is_arith(inst->op) && arith_is_transcendental((ArithOp)inst->op))
        return FUNCTION;
    return inst->op != IR_YIELD && inst->op != IR_CAST;
}

uint64_t forecast_code(const IrInst *inst)
{
    uint64_t code = own_code(inst);
    for (size_t k = 0; k < inst->region_count; k++) {
        IR_FOR_EACH (nested, inst->regions[k])
            code += own_code(nested);
    }
    return code;
}

static uint64_t work_of(Shader *s, const IrRegion *region)
{
    uint64_t work = 0;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        uint64_t own = own_code(inst);
        for (size_t k = 0; k < inst->region_count; k++)
            own += work_of(s, inst->regions[k]);
        uint64_t trips = inst->op == IR_LOOP ? forecast_trips(s, inst) : 1;
        work = product(work + product(own, trips > 0 ? trips : UNKNOWN_TRIPS), 1);
    }
    return work;
}

// New code would change the order of a float reduction in the middle of a run.
static bool may_change_code(const Shader *s)
{
    for (uint32_t k = 0; k < s->desc.reduction_count; k++) {
        if (scalar_is_float((ScalarType)s->desc.reductions[k].type))
            return false;
    }
    return true;
}

// A driver's time to compile grows with the code, so a launch gets code in proportion to its work.
// Once the launches together have done the work that earns the most, the kernel gets that.
void forecast_weigh(Shader *s)
{
    uint64_t code = 0;
    IR_FOR_EACH (inst, s->func->body)
        code++;
    // A `gpu fn` is mapped by its author, and traces are kept in order by each thread.
    if (s->kernel->axes == 0 || ir_contains(s->func->body, IR_TRACE) ||
        code > MAX_TUNED_INSTRUCTIONS)
        return;
    Tuning *tuning = &s->tuning;
    uint64_t work = product(work_of(s, s->func->body), s->forecast.iterations) + 1;
    s->is_heavy = work > tuning->min_work || s->options->is_frequent;
    uint64_t price = tuning->min_work / CODE_FOR_MIN_WORK, full_price = price * tuning->max_code;
    if (work >= full_price || s->options->is_frequent || !s->options->launch)
        return;
    tuning->max_code = (uint32_t)(work / price);
    if (may_change_code(s) && s->forecast.iterations > tuning->min_threads)
        s->forecast.launches = full_price / work + 1;
}

#include "prove/trial.h"

enum {
    MAX_HOST_DEPTH = 64
};

static const TrialValue UNKNOWN = {.is_known = false};

static TrialValue known(Scalar value)
{
    return (TrialValue){value, .is_known = true, .is_example = true};
}

static TrialValue get(const Trial *trial, const IrValue *value)
{
    return value->is_constant ? known(value->constant) : trial->values[value->id];
}

// One of two values, by a condition that is not known.
static TrialValue merged(TrialValue condition, TrialValue then, TrialValue otherwise)
{
    if (then.is_known && otherwise.is_known && then.value.u == otherwise.value.u)
        return then;
    TrialValue picked = condition.value.u ? then : otherwise;
    return (TrialValue){picked.value, .is_example = condition.is_example && picked.is_example};
}

void trial_begin(Trial *trial, unsigned guess, int64_t fuel)
{
    if (!trial->values)
        trial->values = arena_array(trial->arena, TrialValue, trial->module->value_count);
    trial->epoch++;
    trial->guess = guess;
    trial->fuel = fuel;
    trial->one_trip = trial->trusts_examples = false;
    trial->most_trips = 0;
    trial->wanted = (IrValues){0};
}

void trial_assign(Trial *trial, const IrValue *value, TrialValue to)
{
    to.epoch = trial->epoch;
    trial->values[value->id] = to;
}

void trial_set(Trial *trial, const IrValue *value, int64_t integer)
{
    trial_assign(trial, value, known(scalar_normalize(value->type, (Scalar){.i = integer})));
}

void trial_place_thread(Trial *trial)
{
    TrialValue(*threads)[MAX_FORALL_AXES] = trial->threads;
    uint64_t flat = 0;
    for (size_t axis = MAX_FORALL_AXES; axis-- > 0;) {
        uint64_t size = threads[THREAD_BLOCK_DIM][axis].value.u;
        uint64_t within = threads[THREAD_THREAD_IDX][axis].value.u;
        TrialValue *global = &threads[THREAD_GLOBAL_IDX][axis];
        *global = threads[THREAD_BLOCK_IDX][axis];
        global->value.u = global->value.u * size + within;
        flat = flat * size + within;
    }
    threads[THREAD_LANE_ID][0] = known((Scalar){.u = flat % threads[THREAD_WARP_SIZE][0].value.u});
}

// ---- Operations --------------------------------------------------------------------------------

static bool is_whole(const IrValue *value)
{
    return !value->array && (value->type == SCALAR_BOOL || scalar_is_integer(value->type));
}

static bool is_number(const IrValue *value)
{
    return is_whole(value) || scalar_is_float(value->type);
}

static TrialValue arithmetic(const Trial *trial, const IrInst *inst)
{
    const IrValue *first = ir_operand(inst, 0);
    TrialValue a = get(trial, first);
    TrialValue b = get(trial, vec_last(&inst->operands));
    if (first->type == SCALAR_BOOL && (inst->op == IR_AND || inst->op == IR_OR)) {
        uint64_t decisive = inst->op == IR_OR;
        if ((a.is_known && a.value.u == decisive) || (b.is_known && b.value.u == decisive))
            return known((Scalar){.u = decisive});
    }
    if (!a.is_example || !b.is_example || inst->operands.count > 2 ||
        ((inst->op == IR_DIV || inst->op == IR_REM) && !b.value.u))
        return UNKNOWN;
    return (TrialValue){scalar_arith((ArithOp)inst->op, first->type, a.value, b.value),
                        a.is_known && b.is_known && is_whole(first), .is_example = true};
}

static TrialValue conversion(const Trial *trial, const IrInst *inst)
{
    const IrValue *from = ir_operand(inst, 0), *to = ir_result(inst);
    TrialValue result = get(trial, from);
    if (!result.is_example)
        return UNKNOWN;
    if (is_whole(from) && is_whole(to))
        result.value = scalar_normalize(to->type, result.value);
    else if (inst->op == IR_BITCAST)
        result.value = scalar_bitcast(to->type, from->type, result.value);
    else
        result.value = scalar_cast(to->type, from->type, result.value, SIDE_DEVICE);
    result.is_known &= is_whole(from) && is_whole(to);
    return result;
}

static TrialValue compute(const Trial *trial, const IrInst *inst)
{
    if (inst->op == IR_THREAD)
        return trial->threads[inst->thread.value][inst->thread.axis];
    if (!is_number(ir_result(inst)) || !is_number(ir_operand(inst, 0)))
        return UNKNOWN;
    if (ir_is_arith(inst->op))
        return arithmetic(trial, inst);
    if (inst->op != IR_SELECT)
        return conversion(trial, inst);
    TrialValue condition = get(trial, ir_operand(inst, 0));
    if (condition.is_known)
        return get(trial, ir_operand(inst, condition.value.u ? 1 : 2));
    return merged(condition, get(trial, ir_operand(inst, 1)), get(trial, ir_operand(inst, 2)));
}

static void set_result(Trial *trial, const IrValue *result, TrialValue to)
{
    to.is_known |= to.is_example && trial->trusts_examples;
    to.epoch = 0;
    trial->values[result->id] = to;
}

// ---- Host values -------------------------------------------------------------------------------

// All equal, ascending and descending, with no common factors in the last two.
static TrialValue guess_for(Trial *trial, IrValue *value)
{
    static const uint8_t GUESSES[GUESS_COUNT][4] = {
        {16, 16, 16, 16}, {17, 19, 23, 29}, {31, 29, 23, 19}};
    size_t place = trial->wanted.count % COUNT_OF(GUESSES[0]);
    vec_push(trial->arena, &trial->wanted, value);
    if (trial->guess == 0)
        return UNKNOWN;
    if (value->type == SCALAR_BOOL)
        return known((Scalar){.u = 1});
    Interval range = facts_range(&trial->ranges->facts, ranges_exact(trial->ranges, value));
    Wide guess = wide_max(range.low, wide_min(GUESSES[trial->guess - 1][place], range.high));
    return known(scalar_normalize(value->type, (Scalar){.u = (uint64_t)guess}));
}

static bool is_computed_from_integers(const IrValue *value)
{
    const IrInst *inst = value->inst;
    bool is = inst && ir_op_effect(inst->op) == EFFECT_NONE;
    for (size_t i = 0; is && i < inst->operands.count; i++)
        is = is_whole(ir_operand(inst, i));
    return is;
}

static void work_out(Trial *trial, IrValue *value, unsigned depth)
{
    if (value->is_constant || trial->values[value->id].epoch == trial->epoch)
        return;
    TrialValue result = UNKNOWN;
    if (is_whole(value) && !is_computed_from_integers(value)) {
        result = guess_for(trial, value);
    } else if (is_whole(value) && depth < MAX_HOST_DEPTH) {
        for (size_t i = 0; i < value->inst->operands.count; i++)
            work_out(trial, ir_operand(value->inst, i), depth + 1);
        result = compute(trial, value->inst);
    }
    result.epoch = trial->epoch;
    trial->values[value->id] = result;
}

TrialValue trial_host_value(Trial *trial, IrValue *value)
{
    work_out(trial, value, 0);
    return get(trial, value);
}

// ---- Control flow ------------------------------------------------------------------------------

static void run_region(Trial *trial, const IrRegion *region, bool certain);

static void forget(Trial *trial, const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++)
        trial->values[values->items[i]->id] = UNKNOWN;
}

uint32_t trial_first_phase(Trial *trial, uint32_t phase)
{
    uint32_t *joined = trial->joined.items;
    while (phase < trial->joined.count && joined[phase] != phase)
        phase = joined[phase] = joined[joined[phase]];
    return phase;
}

// The barriers since the phase `before` may have been skipped.
static void join_phases(Trial *trial, uint32_t before)
{
    if (before == trial->phase)
        return;
    while (trial->joined.count <= trial->phase)
        vec_push(trial->arena, &trial->joined, (uint32_t)trial->joined.count);
    uint32_t a = trial_first_phase(trial, before), b = trial_first_phase(trial, trial->phase);
    trial->joined.items[a < b ? b : a] = a < b ? a : b;
}

static void run_maybe(Trial *trial, const IrRegion *region)
{
    uint32_t before = trial->phase;
    run_region(trial, region, false);
    join_phases(trial, before);
}

static void run_if(Trial *trial, const IrInst *branch, bool certain)
{
    TrialValue condition = get(trial, ir_operand(branch, 0));
    const IrRegion *taken = branch->regions[condition.value.u ? IR_THEN : IR_ELSE];
    if (condition.is_known) {
        run_region(trial, taken, certain);
    } else {
        run_maybe(trial, branch->regions[IR_THEN]);
        run_maybe(trial, branch->regions[IR_ELSE]);
    }
    for (size_t i = 0; i < branch->results.count; i++)
        set_result(trial, branch->results.items[i],
                   condition.is_known
                       ? get(trial, ir_yielded(taken, i))
                       : merged(condition, get(trial, ir_yielded(branch->regions[IR_THEN], i)),
                                get(trial, ir_yielded(branch->regions[IR_ELSE], i))));
}

// The results hold the values on their way, since one carried value may be made from another.
static void carry(Trial *trial, const IrInst *loop, IrValue *const *values)
{
    IrValue *const *results = loop->results.items;
    IrValue *const *carried = loop->regions[IR_HEADER]->parameters.items;
    for (size_t i = 0; i < loop->results.count; i++)
        trial->values[results[i]->id] = get(trial, values[i]);
    for (size_t i = 0; i < loop->results.count; i++)
        trial->values[carried[i]->id] = trial->values[results[i]->id];
    trial->fuel -= (int64_t)loop->results.count;
}

static void run_loop(Trial *trial, const IrInst *loop, bool certain)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    carry(trial, loop, loop->operands.items);
    TrialValue go;
    uint32_t trips = 0;
    do {
        run_region(trial, header, certain);
        go = get(trial, ir_yielded(header, 0));
        if (go.is_known && !go.value.u)
            return;
        if (!go.is_known && !trial->one_trip)
            break;
        run_region(trial, body, certain && go.is_known);
        carry(trial, loop, body->last->operands.items + 1);
        go = get(trial, ir_yielded(body, 0));
        go.is_known &= ++trips != trial->most_trips || !go.value.u;
    } while (go.is_known && go.value.u && !trial->one_trip && trial->fuel > 0);

    if (go.is_known && !trial->one_trip)
        return;
    forget(trial, &loop->results);
    if (trial->one_trip)
        return;
    // With nothing known of what it carries, one trip stands for all the rest.
    forget(trial, &header->parameters);
    run_maybe(trial, header);
    run_maybe(trial, body);
}

static TrialValue digest_stored(const Trial *trial, const IrInst *store)
{
    TrialValue digest = trial_known(0);
    for (size_t i = ir_access_values(store); i < store->operands.count; i++) {
        TrialValue field = get(trial, ir_operand(store, i));
        digest.value.u = trial_digest(digest.value.u, field.value.u);
        digest.is_known &= field.is_known;
        digest.is_example &= field.is_example;
    }
    return digest;
}

static void touch(Trial *trial, const IrInst *access, bool certain)
{
    Touch touch = {access, .is_known = true, .is_example = true, .is_certain = certain,
                   .phase = trial->phase};
    for (size_t axis = 0; axis < access->access.axes; axis++) {
        TrialValue index = get(trial, ir_access_index(access, axis));
        TrialValue size = get(trial, ir_access_size(access, axis));
        uint64_t end = size.is_known ? size.value.u : INT32_MAX;
        touch.is_outside |= index.is_known && index.value.u >= end;
        touch.is_known &= index.is_known && (axis == 0 || size.is_known);
        touch.is_example &= index.is_example && (axis == 0 || size.is_example);
        touch.is_certain &= size.is_known;
        touch.indices[axis] = index.value.i;
        touch.element = (int64_t)((uint64_t)touch.element * size.value.u + index.value.u);
    }
    if (access->op == IR_STORE)
        touch.stored = digest_stored(trial, access);
    TrialValue read = trial->on_touch(trial->context, &touch);
    for (size_t i = 0; i < access->results.count; i++) {
        const IrValue *result = access->results.items[i];
        TrialValue field = read;
        if (read.is_example)
            field.value = scalar_cast(result->type, SCALAR_I64, read.value, SIDE_DEVICE);
        set_result(trial, result, field);
    }
}

static void read_table(Trial *trial, const IrInst *load)
{
    const IrArrayType *table = ir_access_array(load)->array;
    TrialValue element = trial_known(0);
    for (size_t axis = 0; axis < load->access.axes; axis++) {
        TrialValue index = get(trial, ir_access_index(load, axis));
        TrialValue size = get(trial, ir_access_size(load, axis));
        element.is_example &= index.is_example && size.is_known && index.value.u < size.value.u;
        element.is_known &= index.is_known && element.is_example;
        element.value.u = element.value.u * size.value.u + index.value.u;
    }
    for (size_t i = 0; i < load->results.count; i++) {
        TrialValue entry = UNKNOWN;
        if (element.is_example && element.value.u < table->capacity) {
            size_t first = element.value.u * table->field_count + load->access.first_field;
            entry = (TrialValue){table->contents[first + i],
                                 element.is_known && is_whole(load->results.items[i]),
                                 .is_example = true};
        }
        set_result(trial, load->results.items[i], entry);
    }
}

static bool is_seen_by_others(const IrInst *inst)
{
    return ir_accesses_buffer(inst) ||
           (ir_is_access(inst->op) && ir_access_array(inst)->array->space == SPACE_SHARED);
}

static void run_region(Trial *trial, const IrRegion *region, bool certain)
{
    for (const IrInst *inst = region->first; inst && trial->fuel-- > 0; inst = inst->next) {
        if (inst->op == IR_CAPTURE)
            work_out(trial, ir_operand(inst, 0), 0);
        trial->phase += inst->op == IR_BARRIER;

        if (is_seen_by_others(inst))
            touch(trial, inst, certain);
        else if (inst->op == IR_LOAD && ir_access_array(inst)->array->contents)
            read_table(trial, inst);
        else if (inst->op == IR_IF)
            run_if(trial, inst, certain);
        else if (inst->op == IR_LOOP)
            run_loop(trial, inst, certain);
        else if (ir_op_effect(inst->op) == EFFECT_NONE)
            set_result(trial, ir_result(inst), compute(trial, inst));
    }
}

bool trial_run(Trial *trial, const IrRegion *body)
{
    trial->phase = 0;
    run_region(trial, body, true);
    return trial->fuel > 0;
}

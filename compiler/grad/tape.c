// Gives the backward sweep the values that the function computed on its way forward.
//
// The backward sweep *mirrors* the function: a branch for each branch, and for each loop one that
// takes the iterations from last to first. Outside loops a value is still at hand, once the
// branches around it have been made to yield it. In a loop, what follows from other values is
// computed again, counters included. The rest goes on the loop's *tape*, which has a record for
// each iteration.
#include "analysis/loops.h"
#include "grad/grad.h"

// A region whose mirror is being written. A loop's header and body share one.
struct TapeFrame {
    TapeFrame *outer;
    const IrRegion *region;
    IrRegion *mirror;
    IrInst *nested; // the branch or loop in the mirror that is being written, if any
    Tape *tape;     // of the innermost loop; null outside all
};

// One value in each record.
typedef struct {
    IrValue *value; // visible at the end of the loop's body
    IrArrayType *type;
    IrInst *load;
} Column;

// A nested loop runs many times, and each run stacks its records on those of the one before.
struct Tape {
    Tape *outer;
    TapeFrame *frame;
    IrInst *loop;
    IrValue *iteration; // the forward loop's count from zero
    IrValue *trips;     // and where it ended
    IrValue *mirror_iteration;
    IrValue *mirror_trips;
    IrValue *mirror_record; // null while there are no columns
    IrValue *height;        // for a nested loop, a counter of its records
    uint64_t most_records;
    VEC(Column) columns;
};

enum {
    MOST_UNROLLED_RECORDS = 8
};

// Counts of records saturate here, so that a product of two cannot overflow.
#define UNBOUNDED ((uint64_t)1 << 31)

// ---- Storage -----------------------------------------------------------------------------------

IrBuilder tapes_prologue(const Tapes *t)
{
    IrBuilder b = ir_builder_before(t->g->module, t->func->body->first, t->func->side);
    b.span = t->func->span;
    return b;
}

static IrValue *add_storage(Tapes *t, IrBuilder *b, ScalarType type, const char *name)
{
    bool on_host = b->side == SIDE_HOST;
    const IrArrayType *array =
        ir_array_of(b->module, on_host ? SPACE_HOST : SPACE_PRIVATE, type, !on_host);
    IrValue *handle = ir_storage(b, array, name);
    if (on_host)
        vec_push(t->g->arena, &t->cells, handle);
    return handle;
}

IrValue *tapes_counter(Tapes *t, int64_t first)
{
    IrBuilder b = tapes_prologue(t);
    IrValue *counter = add_storage(t, &b, grad_int(&b, 0)->type, "counter");
    if (b.side == SIDE_HOST)
        ir_emit(&b, IR_ALLOCATE, counter, grad_int(&b, 1));
    counter_set(&b, counter, grad_int(&b, first));
    return counter;
}

IrValue *counter_get(IrBuilder *b, IrValue *counter)
{
    return grad_load(b, counter, grad_int(b, 0), grad_int(b, 1), 0);
}

void counter_set(IrBuilder *b, IrValue *counter, IrValue *value)
{
    grad_store(b, counter, grad_int(b, 0), grad_int(b, 1), 0, value);
}

// ---- Recalling ---------------------------------------------------------------------------------

static TapeFrame *home_of(const Tapes *t, const IrValue *value)
{
    const IrRegion *region = value->inst ? value->inst->parent : value->region;
    if (region->owner && region->owner->op == IR_LOOP)
        region = region->owner->regions[IR_BODY];
    TapeFrame *frame = t->frame;
    while (frame->region != region)
        frame = frame->outer;
    return frame;
}

// What is put here is visible to all of the mirror that is still to be written.
static IrBuilder builder_in(const Tapes *t, const TapeFrame *frame)
{
    IrBuilder b = t->chain.b;
    b.region = frame->mirror;
    b.before = frame->nested;
    return b;
}

// The value, or zero if its arm was not taken, outside every branch within the nearest loop.
static IrValue *out_of_branches(IrModule *module, IrValue *value)
{
    while (value->inst && value->inst->parent->owner && value->inst->parent->owner->op == IR_IF) {
        const IrRegion *arm = value->inst->parent;
        IrInst *branch = arm->owner;
        for (size_t i = 0; i < branch->region_count; i++)
            ir_add_operand(module, branch->regions[i]->last,
                           branch->regions[i] == arm ? value : ir_integer(module, value->type, 0));
        value = ir_add_result(module, branch, value->type, NULL);
    }
    return value;
}

static IrValue *find_record(Tapes *t, Tape *tape)
{
    if (!tape->outer)
        return tape->mirror_iteration;
    tape->height = tapes_counter(t, 0);
    IrBuilder b = builder_in(t, tape->frame->outer);
    IrValue *base = ir_binary(&b, IR_SUB, counter_get(&b, tape->height), tape->mirror_trips);
    counter_set(&b, tape->height, base);
    b = builder_in(t, tape->frame);
    return ir_binary(&b, IR_ADD, base, tape->mirror_iteration);
}

// The array's size is left for tapes_finish to set.
static IrValue *read_from_tape(Tapes *t, const TapeFrame *home, IrValue *value)
{
    Tape *tape = home->tape;
    if (!tape->mirror_record)
        tape->mirror_record = find_record(t, tape);
    IrBuilder b = tapes_prologue(t);
    IrValue *array = add_storage(t, &b, value->type, "tape");
    b = builder_in(t, home);
    IrValue *read = grad_load(&b, array, tape->mirror_record, grad_int(&b, 0), 0);
    Column column = {out_of_branches(b.module, value), (IrArrayType *)array->array, read->inst};
    vec_push(t->g->arena, &tape->columns, column);
    return read;
}

static IrValue *recall_carried(Tapes *t, const TapeFrame *home, IrValue *carried)
{
    const Tape *tape = home->tape;
    LoopStep step = loop_step(tape->loop, carried->position);
    if (!step_is_linear(step))
        return read_from_tape(t, home, carried);
    IrValue *first = tapes_recall(t, ir_operand(tape->loop, carried->position));
    IrValue *amount = tapes_recall(t, step.amount);
    IrBuilder b = builder_in(t, home);
    IrValue *iterations = ir_cast(&b, carried->type, tape->mirror_iteration);
    return ir_binary(&b, step.kind == STEP_ADD ? IR_ADD : IR_SUB, first,
                     ir_binary(&b, IR_MUL, iterations, amount));
}

// Whether the array still holds, in the backward sweep, what every iteration found there. An
// instruction's `scratch` is its place in program order.
static bool is_unchanged(const Tapes *t, const IrValue *array, const Tape *tape)
{
    while (tape->outer)
        tape = tape->outer;
    const IrInst *write = map_get(&t->last_writes, &array->id, sizeof array->id);
    return array->region || (write && write->scratch < tape->loop->scratch);
}

// Strings stay off the tape: what is computed from one is recorded instead.
static bool can_repeat(const Tapes *t, const IrInst *inst, const Tape *tape)
{
    if (inst->op == IR_LOAD)
        return is_unchanged(t, ir_access_array(inst), tape);
    return ir_op_effect(inst->op) == EFFECT_NONE &&
           (inst->operands.count == 0 || vec_last(&inst->operands)->type != SCALAR_STRING);
}

static IrValue *recalled(const Tapes *t, IrValue *value)
{
    if (value->is_constant || value->array)
        return value;
    return map_get(&t->recalled, &value->id, sizeof value->id);
}

// Null if operands must be recalled first, which are then wanted.
static IrValue *repeat(Tapes *t, const TapeFrame *home, const IrValue *value)
{
    const IrInst *inst = value->inst;
    size_t wanted = t->wanted.count;
    for (size_t i = 0; i < inst->operands.count; i++) {
        if (!recalled(t, ir_operand(inst, i)))
            vec_push(t->g->arena, &t->wanted, ir_operand(inst, i));
    }
    if (t->wanted.count > wanted)
        return NULL;
    IrBuilder b = builder_in(t, home);
    IrInst *twin = ir_clone_operation(&b, inst);
    for (size_t i = 0; i < inst->operands.count; i++)
        twin->operands.items[i] = recalled(t, ir_operand(inst, i));
    return twin->results.items[value->position];
}

static IrValue *try_to_recall(Tapes *t, IrValue *value)
{
    const TapeFrame *home = home_of(t, value);
    if (!home->tape)
        return out_of_branches(t->g->module, value);
    if (!value->inst)
        return recall_carried(t, home, value);
    return can_repeat(t, value->inst, home->tape) ? repeat(t, home, value)
                                                  : read_from_tape(t, home, value);
}

// A chain of operands may be as long as the function, so it is followed without recursion.
IrValue *tapes_recall(Tapes *t, IrValue *value)
{
    if (!t)
        return value;
    size_t outer = t->wanted.count;
    vec_push(t->g->arena, &t->wanted, value);
    while (t->wanted.count > outer) {
        IrValue *next = vec_last(&t->wanted);
        IrValue *found = recalled(t, next);
        if (!found && !(found = try_to_recall(t, next)))
            continue;
        *map_slot(t->g->arena, &t->recalled, &next->id, sizeof next->id) = found;
        t->wanted.count--;
    }
    return recalled(t, value);
}

// ---- Frames ------------------------------------------------------------------------------------

void tapes_enter(Tapes *t, const IrRegion *region, IrRegion *mirror)
{
    TapeFrame *outer = t->frame;
    t->frame = arena_new(t->g->arena, TapeFrame);
    *t->frame = (TapeFrame){outer, region, mirror, .tape = outer ? outer->tape : NULL};
    if (outer)
        outer->nested = mirror->owner;
    ir_enter(&t->chain.b, mirror);
}

void tapes_leave(Tapes *t)
{
    t->frame = t->frame->outer;
    t->frame->nested = NULL;
    ir_enter(&t->chain.b, t->frame->mirror);
}

static void count_iterations(const Tapes *t, Tape *tape, TripCount trips)
{
    IrInst *yield = tape->loop->regions[IR_BODY]->last;
    IrBuilder b = ir_builder_before(t->g->module, yield, t->func->side);
    tape->iteration = ir_carry(b.module, tape->loop, grad_int(&b, 0));
    ir_add_operand(b.module, yield, ir_binary_int(&b, IR_ADD, tape->iteration, 1));
    tape->trips =
        trips.is_exact ? grad_int(&b, (int64_t)trips.most) : vec_last(&tape->loop->results);

    uint64_t records = trips.is_bounded && trips.most < UNBOUNDED ? trips.most : UNBOUNDED;
    records *= tape->outer ? tape->outer->most_records : 1;
    tape->most_records = records < UNBOUNDED ? records : UNBOUNDED;
}

IrInst *tapes_enter_loop(Tapes *t, IrInst *loop)
{
    IrBuilder *b = &t->chain.b;
    TripCount trips = loop_trip_count(loop);
    Tape *tape = arena_new(t->g->arena, Tape);
    *tape = (Tape){.outer = t->frame->tape, .loop = loop};
    vec_push(t->g->arena, &t->tapes, tape);
    count_iterations(t, tape, trips);

    tape->mirror_trips = tapes_recall(t, tape->trips);
    IrValue *last = ir_binary_int(b, IR_SUB, tape->mirror_trips, 1);
    IrValue *done;
    IrInst *mirror = ir_begin_count(b, grad_int(b, 0), tape->mirror_trips, &done);
    mirror->max_trips = trips.most;
    tapes_enter(t, loop->regions[IR_BODY], mirror->regions[IR_BODY]);
    t->frame->tape = tape;
    tape->frame = t->frame;
    tape->mirror_iteration = ir_binary(b, IR_SUB, last, done);
    return mirror;
}

void tapes_leave_loop(Tapes *t)
{
    ir_end_count(&t->chain.b, t->frame->mirror->owner, grad_int(&t->chain.b, 1));
    tapes_leave(t);
}

// Storage moves to the start, where the backward sweep sees it too.
void tapes_begin(Tapes *t, const Gradient *g, IrFunc *func)
{
    *t = (Tapes){.chain = {.tapes = t, .g = g}, .g = g, .func = func};
    uint32_t place = 0;
    for (IrInst *inst = func->body->first, *next; inst; inst = next) {
        next = ir_next(func->body, inst);
        inst->scratch = place++;
        for (size_t i = 0; ir_op_effect(inst->op) == EFFECT_WRITE && i < inst->operands.count;
             i++) {
            const IrValue *array = ir_operand(inst, i);
            if (array->array && (inst->op != IR_COPY || i == 0))
                *map_slot(g->arena, &t->last_writes, &array->id, sizeof array->id) = inst;
        }
        IrBuilder start = tapes_prologue(t);
        if (inst->op == IR_STORAGE && inst != start.before)
            ir_move(&start, inst);
    }
    t->chain.b = ir_builder_before(g->module, func->body->last, func->side);
    t->sweep = ir_begin_if(&t->chain.b, ir_bool(g->module, true));
    tapes_enter(t, func->body, t->sweep->regions[IR_THEN]);
}

// ---- Recording ---------------------------------------------------------------------------------

static uint64_t capacity_of(const Tape *tape, uint64_t limit)
{
    return tape->most_records == 0 ? 1 : tape->most_records < limit ? tape->most_records : limit;
}

// A driver gives a narrow value a whole word.
static uint64_t bytes_of_tapes(const Tapes *t, uint64_t limit)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < t->tapes.count; i++) {
        const Tape *tape = t->tapes.items[i];
        for (size_t k = 0; k < tape->columns.count; k++)
            bytes += capacity_of(tape, limit) * (tape->columns.items[k].type->stride == 8 ? 8 : 4);
    }
    return bytes;
}

static uint64_t room_for_tapes(const Gradient *g)
{
    if (g->input_count <= GRAD_MANY_INPUTS)
        return GRAD_MEMORY_BYTES;
    uint64_t bytes = (uint64_t)g->input_count * GRAD_TAPE_BYTES_FOR_INPUT;
    return bytes < MAX_PRIVATE_ARRAY_BYTES ? bytes : MAX_PRIVATE_ARRAY_BYTES;
}

// The most records that a tape may have, or 0 if reverse mode is not worth a try.
static uint64_t choose_limit(const Tapes *t)
{
    uint64_t room = room_for_tapes(t->g);
    if (t->func->side == SIDE_HOST || bytes_of_tapes(t, UNBOUNDED) <= room)
        return UNBOUNDED;
    uint64_t limit = 0;
    for (uint64_t step = MAX_PRIVATE_ARRAY_BYTES; step > 0; step /= 2) {
        if (bytes_of_tapes(t, limit + step) <= room)
            limit += step;
    }
    for (size_t i = 0; i < t->tapes.count; i++) {
        const Tape *tape = t->tapes.items[i];
        if (tape->columns.count > 0 && tape->most_records > limit &&
            tape->mirror_trips->is_constant && tape->most_records < UNBOUNDED)
            return 0;
    }
    return limit;
}

// On the host a tape grows. On the device one that is full keeps overwriting its last record, and
// its height stops just past its capacity. Gives whether every record has been kept.
static IrValue *record(const Tapes *t, const Tape *tape, uint64_t limit)
{
    IrBuilder b = ir_builder_before(t->g->module, tape->loop, t->func->side);
    bool grows = b.side == SIDE_HOST;
    bool may_overflow = tape->most_records > limit;
    int64_t capacity = grows ? 0 : (int64_t)capacity_of(tape, limit);
    IrValue *base = tape->height ? counter_get(&b, tape->height) : grad_int(&b, 0);
    if (tape->height) {
        ir_continue_after(&b, tape->loop);
        IrValue *top = ir_binary(&b, IR_ADD, base, tape->trips);
        counter_set(&b, tape->height,
                    may_overflow ? ir_binary_int(&b, IR_MIN, top, capacity + 1) : top);
    }
    IrBuilder end = ir_builder_before(b.module, t->sweep, b.side);
    IrValue *total = tape->height ? counter_get(&end, tape->height) : tape->mirror_trips;

    // Mesa unrolls a loop that goes through a whole local array, however large its body.
    if (!grows && capacity > MOST_UNROLLED_RECORDS)
        tape->loop->facts |= FACT_STAYS_ROLLED;

    b = ir_builder_before(b.module, tape->loop->regions[IR_BODY]->last, b.side);
    IrValue *index = ir_binary(&b, IR_ADD, base, tape->iteration);
    if (may_overflow)
        index = ir_binary_int(&b, IR_MIN, index, capacity - 1);
    IrValue *size = grows ? ir_binary_int(&b, IR_ADD, index, 1) : grad_int(&b, capacity);
    for (size_t i = 0; i < tape->columns.count; i++) {
        const Column *column = &tape->columns.items[i];
        IrValue *array = ir_access_array(column->load);
        if (grows)
            ir_emit(&b, IR_RESIZE, array, size);
        grad_store(&b, array, index, size, 0, column->value);
        column->type->capacity = (uint32_t)capacity;
        vec_last(&column->load->operands) = grows ? total : size;
    }
    return may_overflow ? ir_binary_int(&end, IR_LE, total, capacity) : ir_bool(b.module, true);
}

bool tapes_finish(Tapes *t, IrRegion **on_overflow)
{
    uint64_t limit = choose_limit(t);
    if (limit == 0)
        return false;
    IrBuilder *b = &t->chain.b;
    ir_end_if(b, t->sweep);
    for (size_t i = 0; i < t->cells.count; i++)
        ir_emit(b, IR_FREE, t->cells.items[i]);

    b->before = t->sweep;
    IrValue **is_whole = &t->sweep->operands.items[0];
    for (size_t i = 0; i < t->tapes.count; i++) {
        if (t->tapes.items[i]->columns.count > 0)
            *is_whole = ir_binary(b, IR_AND, *is_whole, record(t, t->tapes.items[i], limit));
    }
    *on_overflow = ir_is_integer(*is_whole, 1) ? NULL : t->sweep->regions[IR_ELSE];
    return true;
}

// Has a team of threads run one iteration of a `forall`. Each member takes every n-th trip of the
// loops that are split, and then the members combine their accumulators through shared memory. That
// needs nothing of the device's subgroups, and its order is fixed.
//
// All members repeat the code between those loops, and the first makes its stores. Barriers cut the
// iteration into phases, which a team beyond the last iteration skips.
#include "analysis/array_uses.h"
#include "passes/loop_body.h"
#include "schedule/mapping.h"
#include "schedule/splitting.h"

enum {
    RADIX = 8 // partial results that a member folds between two barriers
};

// An accumulator, while the members each have a part of it.
typedef struct {
    IrValue *result; // of the loop
    IrOp op;
    IrValue *slots; // one for each thread of the group
} Partial;

typedef VEC(Partial) Partials;

typedef struct {
    Shader *shader;
    const Schedule *schedule;
    const ArrayUse *uses;
    TeamPlace place;
    IrValue *is_leader;
    IrValue *exists; // whether the team has an iteration

    // Code from here to the builder is yet to be put in a phase.
    IrInst *last_settled;
    bool may_conflict; // a buffer that is written has been touched since the last barrier
    Map renamed;       // by IrValue.id: what later phases know a value as
} TeamWriter;

TeamPlace team_place(const Schedule *schedule, IrBuilder *b)
{
    uint32_t members = schedule->team.members, teams = schedule->group[0] / members;
    bool is_row = schedule->team.lies_along_loops;
    IrValue *thread = ir_as_unsigned(b, ir_thread(b, THREAD_THREAD_IDX, 0));
    IrValue *group = ir_as_unsigned(b, ir_thread(b, THREAD_BLOCK_IDX, 0));
    uint32_t width = is_row ? members : teams;
    IrValue *column = ir_binary_int(b, IR_AND, thread, width - 1);
    IrValue *row = ir_binary_int(b, IR_SHR, thread, __builtin_ctz(width));
    IrValue *team = teams == 1 ? ir_u32(b, 0) : is_row ? row : column;
    return (TeamPlace){thread, is_row ? column : row,
                       ir_binary(b, IR_ADD, ir_binary_int(b, IR_MUL, group, teams), team),
                       is_row ? 1 : teams};
}

// ---- Phases ------------------------------------------------------------------------------------

static IrValue *name_of(const TeamWriter *t, IrValue *value)
{
    IrValue *renamed = map_get(&t->renamed, &value->id, sizeof value->id);
    return renamed ? renamed : value;
}

static void rename_value(TeamWriter *t, const IrValue *value, IrValue *to)
{
    *map_slot(t->shader->arena, &t->renamed, &value->id, sizeof value->id) = to;
}

// Has the code that is not yet in a phase run only if `condition` holds.
static void end_phase(TeamWriter *t, IrBuilder *b, IrValue *condition)
{
    IrInst *phase = ir_begin_if(b, condition);
    for (IrInst *inst = t->last_settled->next, *next; inst != phase; inst = next) {
        next = inst->next;
        if (inst->op != IR_STORAGE)
            ir_move(b, inst);
    }
    ir_end_if(b, phase);
    t->last_settled = phase;

    const IrRegion *code = phase->regions[IR_THEN];
    IR_FOR_EACH (inst, code) {
        for (size_t k = 0; k < inst->operands.count; k++)
            inst->operands.items[k] = name_of(t, ir_operand(inst, k));
    }
    for (const IrInst *inst = code->first; inst; inst = inst->next) {
        for (size_t k = 0; k < inst->results.count; k++) {
            IrValue *value = inst->results.items[k];
            if (value->successor)
                continue;
            ir_add_operand(b->module, code->last, value);
            ir_add_operand(b->module, phase->regions[IR_ELSE]->last,
                           ir_integer(b->module, value->type, 0));
            rename_value(t, value, ir_add_result(b->module, phase, value->type, NULL));
        }
    }
}

static void emit_barrier(TeamWriter *t, IrBuilder *b)
{
    t->last_settled = ir_emit_list(b, IR_BARRIER, NULL, 0);
    t->may_conflict = false;
}

// The code from `first` up to `end` is shared out in another way than what came before, so a member
// may be about to touch what another has touched.
static void order_accesses(TeamWriter *t, IrInst *first, const IrInst *end)
{
    bool may_conflict = false;
    for (const IrInst *inst = first; inst != end; inst = ir_next(end->parent, inst))
        may_conflict |=
            ir_accesses_buffer(inst) && t->uses[ir_access_array(inst)->position].written;
    if (may_conflict && t->may_conflict) {
        IrBuilder b = ir_builder_before(t->shader->module, first, SIDE_DEVICE);
        end_phase(t, &b, t->exists);
        emit_barrier(t, &b);
    }
    t->may_conflict |= may_conflict;
}

static void leave_stores_to_leader(const TeamWriter *t, IrInst *first, const IrInst *end)
{
    for (IrInst *inst = first, *next; inst != end; inst = next) {
        next = ir_next(end->parent, inst);
        if (inst->op != IR_STORE || !ir_accesses_buffer(inst))
            continue;
        IrBuilder b = ir_builder_before(t->shader->module, inst, SIDE_DEVICE);
        IrInst *guard = ir_begin_if(&b, t->is_leader);
        ir_move(&b, inst);
        ir_end_if(&b, guard);
    }
}

// ---- Splitting a loop --------------------------------------------------------------------------

// The trips that fall to this member: a constant, if they fall evenly.
static IrValue *share_trips(const TeamWriter *t, IrBuilder *b, IrValue *trips)
{
    uint32_t members = t->schedule->team.members;
    IrValue *each = ir_binary_int(b, IR_SHR, trips, __builtin_ctz(members));
    IrValue *rest = ir_binary_int(b, IR_AND, trips, members - 1);
    if (ir_is_integer(rest, 0))
        return each;
    return ir_select(b, ir_binary(b, IR_LT, t->place.member, rest),
                     ir_binary_int(b, IR_ADD, each, 1), each);
}

// Gives what the loop would have left in the variable.
static IrValue *split_induction(const TeamWriter *t, IrBuilder *b, IrInst *loop, size_t position,
                                IrValue *trips)
{
    LoopStep step = loop_step(loop, position);
    IrValue *first = ir_operand(loop, position);
    if (step.kind == STEP_NONE)
        return first;
    loop->operands.items[position] = induction_advance(b, first, step, t->place.member);
    IrInst *yield = loop->regions[IR_BODY]->last;
    IrBuilder inside = ir_builder_before(b->module, yield, SIDE_DEVICE);
    yield->operands.items[1 + position] =
        induction_advance(&inside, loop->regions[IR_HEADER]->parameters.items[position], step,
                          ir_u32(b, t->schedule->team.members));
    return induction_advance(b, first, step, trips);
}

// The value from before the loop must count once, unless folding it in again changes nothing.
static IrValue *first_partial(const TeamWriter *t, IrBuilder *b, IrValue *first, IrOp op)
{
    if (op != IR_ADD && op != IR_XOR)
        return first;
    IrValue *nothing =
        scalar_is_float(first->type) ? ir_float_like(b, first, -0.0) : ir_integer_like(b, first, 0);
    return ir_select(b, t->is_leader, first, nothing);
}

// The loop comes to count the member's own trips, which cannot wrap as its counter might.
static void count_own_trips(const TeamWriter *t, IrBuilder *b, IrInst *loop, IrValue *trips)
{
    IrValue *own = share_trips(t, b, trips), *done = ir_carry(b->module, loop, ir_u32(b, 0));
    IrInst *test = loop->regions[IR_HEADER]->last, *yield = loop->regions[IR_BODY]->last;
    IrBuilder inside = ir_builder_before(b->module, test, SIDE_DEVICE);
    test->operands.items[0] = ir_binary(&inside, IR_LT, done, own);
    inside = ir_builder_before(b->module, yield, SIDE_DEVICE);
    ir_add_operand(b->module, yield, ir_binary_int(&inside, IR_ADD, done, 1));
    uint32_t members = t->schedule->team.members;
    loop->max_trips = (loop->max_trips + members - 1) / members;
}

// The results of its induction variables get successors.
static Partials split_loop(const TeamWriter *t, IrInst *loop)
{
    IrBuilder b = ir_builder_before(t->shader->module, loop, SIDE_DEVICE);
    LoopCounter counter;
    loop_counter(loop, &counter);
    IrValue *trips = loop_count_trips(&b, &counter);
    Partials partials = {0};
    for (size_t k = 0; k < loop->results.count; k++) {
        Partial partial = {.result = loop->results.items[k]};
        if (splitting_classify(loop, k, &partial.op) == CARRIED_INDUCTION) {
            partial.result->successor = split_induction(t, &b, loop, k, trips);
        } else {
            loop->operands.items[k] = first_partial(t, &b, ir_operand(loop, k), partial.op);
            vec_push(t->shader->arena, &partials, partial);
        }
    }
    count_own_trips(t, &b, loop, trips);
    return partials;
}

// ---- Combining ---------------------------------------------------------------------------------

// Folds the slots of `count` members in pairs, from the one at `first` on and `apart` members
// apart.
static IrValue *fold_slots(const TeamWriter *t, IrBuilder *b, const Partial *partial,
                           IrValue *first, uint32_t count, uint32_t apart)
{
    IrValue *values[RADIX];
    for (uint32_t k = 0; k < count; k++) {
        IrValue *slot = ir_binary_int(b, IR_ADD, first, (int64_t)k * apart * t->place.stride);
        values[k] = ir_flat_load(b, partial->slots, slot, 0);
    }
    for (; count > 1; count /= 2) {
        for (size_t k = 0; k < count / 2; k++)
            values[k] = ir_binary(b, partial->op, values[2 * k], values[2 * k + 1]);
    }
    return values[0];
}

// Afterwards every member has the totals.
static void combine(TeamWriter *t, IrBuilder *b, const Partials *partials)
{
    IrValue *own = t->place.thread;
    for (Partial *p = partials->items; p < partials->items + partials->count; p++) {
        p->slots = ir_storage(
            b, ir_array_of(b->module, SPACE_SHARED, p->result->type, t->schedule->group[0]),
            "partials");
        ir_flat_store(b, p->slots, own, 0, name_of(t, p->result));
    }
    emit_barrier(t, b);
    uint32_t left = t->schedule->team.members;
    for (; left > RADIX; left /= RADIX) {
        IrInst *folds = ir_begin_if(b, ir_binary_int(b, IR_LT, t->place.member, left / RADIX));
        for (const Partial *p = partials->items; p < partials->items + partials->count; p++)
            ir_flat_store(b, p->slots, own, 0, fold_slots(t, b, p, own, RADIX, left / RADIX));
        ir_end_if(b, folds);
        emit_barrier(t, b);
    }
    IrValue *leaders =
        ir_binary(b, IR_SUB, own, ir_binary_int(b, IR_MUL, t->place.member, t->place.stride));
    for (const Partial *p = partials->items; p < partials->items + partials->count; p++)
        rename_value(t, p->result, fold_slots(t, b, p, leaders, left, 1));
    t->last_settled = b->before->previous;
}

// ---- The iteration -----------------------------------------------------------------------------

static TeamWriter begin(Shader *s, const Schedule *schedule)
{
    IrBuilder b = shader_start(s);
    TeamWriter t = {s, schedule, array_uses_find(s->arena, s->func),
                    .place = team_place(schedule, &b)};
    t.is_leader = ir_binary_int(&b, IR_EQ, t.place.member, 0);
    bool all_exist =
        schedule->count_divisor[0] % (schedule->group[0] / schedule->team.members) == 0;
    t.exists = all_exist ? ir_bool(s->module, true)
                         : ir_binary(&b, IR_LT, t.place.iteration, s->header.count[0]);
    t.last_settled = b.before->previous;
    return t;
}

// `first` is the instruction after the previous split loop.
static void write_through_loop(TeamWriter *t, IrInst *first, IrInst *loop)
{
    IrInst *next = loop->next;
    order_accesses(t, first, loop);
    leave_stores_to_leader(t, first, loop);
    order_accesses(t, loop, next);
    Partials partials = split_loop(t, loop);
    ir_resolve_region(t->shader->func->body);
    if (partials.count == 0)
        return;
    IrBuilder b = ir_builder_before(t->shader->module, next, SIDE_DEVICE);
    b.span = loop->span;
    end_phase(t, &b, t->exists);
    combine(t, &b, &partials);
}

void schedule_form_teams(Shader *s, const Schedule *schedule)
{
    if (schedule->mapping != MAPPING_TEAMS)
        return;
    IrInsts split = {0};
    const LoopSchedule *choice = schedule->loops.items;
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_LOOP && choice++->is_split)
            vec_push(s->arena, &split, inst);
    }
    IrInst *first = s->func->body->first;
    TeamWriter t = begin(s, schedule);
    for (size_t k = 0; k < split.count; k++) {
        IrInst *next = split.items[k]->next;
        write_through_loop(&t, first, split.items[k]);
        first = next;
    }
    order_accesses(&t, first, s->func->body->last);
    IrBuilder b = ir_builder_before(s->module, first, SIDE_DEVICE);
    end_phase(&t, &b, t.exists);
    IrValue *finishes = ir_binary(&b, IR_AND, t.exists, t.is_leader);
    t.last_settled = first->previous;
    b = shader_end(s);
    end_phase(&t, &b, finishes);
}

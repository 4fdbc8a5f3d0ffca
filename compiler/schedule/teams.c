// Has a team of threads run one iteration of a `forall`. Each member takes every n-th trip of the
// loops that are split, and then the members combine their accumulators through shared memory.
//
// All members repeat the code between those loops, and the first makes its stores. Barriers cut the
// iteration into phases, which a team skips if it is beyond the last iteration or has failed a
// guard.
#include "analysis/accumulators.h"
#include "analysis/array_uses.h"
#include "passes/loop_body.h"
#include "schedule/combine.h"
#include "schedule/guards.h"
#include "schedule/mapping.h"
#include "schedule/splitting.h"

typedef struct {
    Shader *shader;
    const Schedule *schedule;
    const ArrayUse *uses;
    TeamPlace place;
    IrValue *is_leader;
    IrValue *exists; // whether the team has an iteration, which has passed its guards so far

    // Code from here to the builder is yet to be put in a phase.
    IrInst *last_settled;
    bool may_conflict; // a buffer that is written has been touched since the last barrier
    bool has_touched;  // or at any time
    Map renamed;       // by IrValue.id: what later phases know a value as
} TeamWriter;

TeamPlace team_place(const Schedule *schedule, IrBuilder *b)
{
    uint32_t members = schedule->team.members, teams = schedule->group[0] / members;
    bool is_row = schedule->team.lies_along_loops;
    IrValue *thread = ir_as_unsigned(b, ir_thread(b, THREAD_THREAD_IDX, 0));
    if (schedule->reductions.count > 0)
        thread = ir_binary(
            b, IR_ADD, thread,
            ir_binary_int(b, IR_MUL, ir_as_unsigned(b, ir_thread(b, THREAD_THREAD_IDX, 1)), teams));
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
    t->shader->teams_share_buffers |= may_conflict && t->has_touched;
    t->has_touched |= may_conflict;
    t->may_conflict |= may_conflict;
}

static void leave_stores_to_leader(const TeamWriter *t, IrInst *first, const IrInst *end)
{
    for (IrInst *inst = first, *next; inst != end; inst = next) {
        next = ir_next(end->parent, inst);
        if (inst->op != IR_ACCUMULATE && (inst->op != IR_STORE || !ir_accesses_buffer(inst)))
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

// The loop comes to count the member's own trips, which cannot wrap as its counter might. Gives
// that count.
static IrValue *count_own_trips(const TeamWriter *t, IrBuilder *b, IrInst *loop, IrValue *trips)
{
    IrValue *own = share_trips(t, b, trips), *done = loop_add_trip_counter(b->module, loop);
    IrInst *test = loop->regions[IR_HEADER]->last;
    IrBuilder inside = ir_builder_before(b->module, test, SIDE_DEVICE);
    test->operands.items[0] = ir_binary(&inside, IR_LT, done, own);
    uint32_t members = t->schedule->team.members;
    loop->max_trips = (loop->max_trips + members - 1) / members;
    return done;
}

// Has the loop keep the trip that won, counted from 1 over the whole team, and gives that result.
static IrValue *keep_winning_trip(const TeamWriter *t, IrInst *loop, IrValue *done, IrValue *wins)
{
    IrInst *yield = loop->regions[IR_BODY]->last;
    IrBuilder b = ir_builder_before(t->shader->module, yield, SIDE_DEVICE);
    IrValue *before = ir_carry(b.module, loop, ir_u32(&b, 0));
    IrValue *trip =
        ir_binary(&b, IR_ADD, ir_binary_int(&b, IR_MUL, done, t->schedule->team.members),
                  ir_binary_int(&b, IR_ADD, t->place.member, 1));
    ir_add_operand(b.module, yield, ir_select(&b, wins, trip, before));
    return vec_last(&loop->results);
}

// The results of its induction variables get successors.
static Partials split_loop(const TeamWriter *t, IrInst *loop)
{
    IrBuilder b = ir_builder_before(t->shader->module, loop, SIDE_DEVICE);
    LoopCounter counter;
    loop_counter(loop, &counter);
    IrValue *trips = loop_count_trips(&b, &counter);
    ExtremeSearch search = {0};
    Partials partials = {0};
    if (loop_finds_extreme(loop, &search))
        partials.test = search.test;
    for (size_t k = 0; k < loop->results.count; k++) {
        Partial partial = {loop->results.items[k], .op = IR_SELECT};
        IrOp op;
        CarriedKind kind = splitting_classify(loop, k, &op);
        if (kind == CARRIED_INDUCTION) {
            partial.value->successor = split_induction(t, &b, loop, k, trips);
            continue;
        }
        if (kind == CARRIED_ACCUMULATOR) {
            partial.op = op;
            loop->operands.items[k] = first_partial(t, &b, ir_operand(loop, k), op);
        } else if (k == search.key) {
            partials.key = partials.all.count;
            partials.key_operand =
                ir_operand(search.test, 1) == loop->regions[IR_HEADER]->parameters.items[k];
        }
        vec_push(t->shader->arena, &partials.all, partial);
    }
    IrValue *done = count_own_trips(t, &b, loop, trips);
    if (partials.test)
        vec_push(t->shader->arena, &partials.all,
                 (Partial){keep_winning_trip(t, loop, done, ir_result(partials.test)), IR_SELECT});
    return partials;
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

static void combine(TeamWriter *t, IrBuilder *b, const Partials *partials)
{
    size_t count = partials->all.count;
    IrValue **values = arena_array(t->shader->arena, IrValue *, count);
    for (size_t k = 0; k < count; k++)
        values[k] = name_of(t, partials->all.items[k].value);
    combine_partials(partials, t->schedule, &t->place, b, values);
    for (size_t k = 0; k < count; k++)
        rename_value(t, partials->all.items[k].value, values[k]);
    t->last_settled = b->before->previous;
    t->may_conflict = false;
}

// Gives the first instruction that it held.
static IrInst *write_through_guard(TeamWriter *t, IrInst *first, IrInst *guard)
{
    IrInst *inside = guard_region(guard)->first;
    order_accesses(t, first, guard);
    leave_stores_to_leader(t, first, guard);
    IrBuilder b = ir_builder_before(t->shader->module, guard, SIDE_DEVICE);
    end_phase(t, &b, t->exists);
    IrValue *passes = guard_dissolve(b.module, guard, name_of(t, ir_operand(guard, 0)));
    b = ir_builder_before(b.module, inside, SIDE_DEVICE);
    t->exists = ir_binary(&b, IR_AND, t->exists, passes);
    t->last_settled = inside->previous;
    return inside;
}

// `first` is the instruction after the previous split loop. Gives the one after this.
static IrInst *write_through_loop(TeamWriter *t, IrInst *first, IrInst *loop)
{
    while (loop->parent->owner)
        first = write_through_guard(t, first, guard_outermost(loop));
    IrInst *next = loop->next;
    order_accesses(t, first, loop);
    leave_stores_to_leader(t, first, loop);
    order_accesses(t, loop, next);
    Partials partials = split_loop(t, loop);
    ir_resolve_region(t->shader->func->body);
    if (partials.all.count == 0)
        return next;
    IrBuilder b = ir_builder_before(t->shader->module, next, SIDE_DEVICE);
    b.span = loop->span;
    end_phase(t, &b, t->exists);
    combine(t, &b, &partials);
    return next;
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
    for (size_t k = 0; k < split.count; k++)
        first = write_through_loop(&t, first, split.items[k]);
    order_accesses(&t, first, s->func->body->last);
    IrBuilder b = ir_builder_before(s->module, first, SIDE_DEVICE);
    end_phase(&t, &b, t.exists);
    IrValue *finishes = ir_binary(&b, IR_AND, t.exists, t.is_leader);
    t.last_settled = first->previous;
    b = shader_end(s);
    end_phase(&t, &b, finishes);
}

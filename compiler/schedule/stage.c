// Has a group load through shared memory what its iterations need. The result is still the code of
// one iteration. What the threads do together depends on no variable, so a tile does it once.
//
// Every thread must come to the barriers, so an iteration beyond the end of the dispatch runs too,
// without its effects.
#include "passes/loop_body.h"
#include "schedule/guards.h"
#include "schedule/slabs.h"

// ---- The loop ----------------------------------------------------------------------------------

typedef struct {
    const Slabs *slabs;
    IrBuilder *b;
    const IrRegion *iteration;
    size_t count;      // of the values that it carries, of which the last is the slab's row
    IrValue **carried; // those, then the first trip of the slab, then what has been fetched of it
} StagedLoop;

// With the staged loads gone, the others do not change. A driver would not move them past a
// barrier.
static void hoist_invariants(IrBuilder *b, const IrInst *loop, IrValue *exists)
{
    const IrRegion *body = loop->regions[IR_BODY];
    for (IrInst *inst = body->first, *next; inst != body->last; inst = next) {
        next = inst->next;
        bool is_invariant = ir_is_pure(inst) || ir_accesses_buffer(inst);
        for (size_t k = 0; k < inst->operands.count; k++)
            is_invariant &= loop_is_invariant(loop, ir_operand(inst, k));
        if (!is_invariant)
            continue;
        ir_move(b, inst);
        guard_each(b->module, inst, inst->next, exists);
    }
}

static IrInst *begin_loop(const StagedLoop *l, size_t count, uint64_t max_trips)
{
    IrInst *loop = ir_begin_loop(l->b, l->carried, count);
    loop->facts = FACT_IS_UNROLLED;
    loop->max_trips = max_trips;
    return loop;
}

// Goes through the slab's first `rows`, a multiple of `factor`.
static void run_rows(const StagedLoop *l, IrValue *rows, uint32_t factor)
{
    IrValue **row = &l->carried[l->count - 1];
    *row = ir_u32(l->b, 0);
    IrInst *loop = NULL;
    if (!ir_is_integer(rows, factor)) {
        loop = begin_loop(l, l->count, l->slabs->schedule->staging.depth / factor);
        ir_loop_while(l->b, loop, ir_binary(l->b, IR_LT, *row, rows));
    }
    for (uint32_t k = 0; k < factor; k++)
        iteration_run(l->b, l->iteration, l->carried);
    if (loop)
        ir_end_loop(l->b, loop, ir_bool(l->b->module, true), l->carried);
}

static void fetch_next(const StagedLoop *l)
{
    IrValues fetched = slabs_fetch(l->slabs, l->b, l->carried[l->count]);
    for (size_t k = 0; k < fetched.count; k++)
        l->carried[l->count + 1 + k] = fetched.items[k];
}

// Each slab is fetched into registers while the one before is in use. So the last fetch is of what
// is left after the whole slabs.
static void run_slabs(const StagedLoop *l, uint64_t max_trips)
{
    IrBuilder *b = l->b;
    const Staging *staging = &l->slabs->schedule->staging;
    IrValue **trip = &l->carried[l->count];
    *trip = ir_u32(b, 0);
    fetch_next(l);
    IrValue *rest = ir_binary_int(b, IR_AND, l->slabs->trips, staging->depth - 1);
    IrValue *end = ir_binary(b, IR_SUB, l->slabs->trips, rest);

    IrInst *loop = begin_loop(l, l->count + 1 + slabs_count_fetched(l->slabs),
                              (max_trips + staging->depth - 1) / staging->depth);
    ir_loop_while(b, loop, ir_binary(b, IR_LT, *trip, end));
    slabs_publish(l->slabs, b, trip + 1);
    *trip = ir_binary_int(b, IR_ADD, *trip, staging->depth);
    fetch_next(l);
    run_rows(l, ir_u32(b, staging->depth), staging->factor);
    ir_emit_list(b, IR_BARRIER, NULL, 0);
    ir_end_loop(b, loop, ir_bool(b->module, true), l->carried);
    if (ir_is_integer(rest, 0))
        return;
    slabs_publish(l->slabs, b, trip + 1);
    run_rows(l, rest, 1);
}

// Turns the loop's body into an iteration that reads the slabs.
static StagedLoop prepare(const Slabs *slabs, IrBuilder *b, IrInst *loop, IrValue *exists)
{
    const IrRegion *body = loop->regions[IR_BODY];
    slabs_replace_loads(slabs, loop_add_trip_counter(b->module, loop));
    ir_resolve_region(body);
    hoist_invariants(b, loop, exists);
    guard_each(b->module, body->first, body->last, exists);

    size_t count = loop->results.count;
    IrValue **carried =
        arena_array(b->module->arena, IrValue *, count + 1 + slabs_count_fetched(slabs));
    for (size_t k = 0; k < count; k++)
        carried[k] = ir_operand(loop, k);
    return (StagedLoop){slabs, b, loop_take_iteration(b, loop, false), count, carried};
}

// A loop that makes no trip has no load that is known to be in range. Unless `is_needed`, no
// iteration of the group exists.
static void stage_loop(const Shader *s, const Schedule *schedule, IrInst *loop, IrValue *exists,
                       IrValue *is_needed)
{
    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    LoopCounter counter;
    loop_counter(loop, &counter);
    IrValue *trips = loop_count_trips(&b, &counter);
    const Slabs slabs = slabs_declare(s, schedule, &b, loop, trips);
    IrInst *branch =
        ir_emit(&b, IR_IF, ir_binary(&b, IR_AND, is_needed, ir_binary_int(&b, IR_NE, trips, 0)));
    ir_enter(&b, branch->regions[IR_THEN]);
    StagedLoop staged = prepare(&slabs, &b, loop, exists);
    run_slabs(&staged, loop->max_trips);
    ir_emit_list(&b, IR_YIELD, staged.carried, staged.count);
    ir_enter(&b, branch->regions[IR_ELSE]);
    ir_emit_list(&b, IR_YIELD, loop->operands.items, staged.count);
    for (size_t k = 0; k < staged.count; k++)
        ir_add_result(s->module, branch, staged.carried[k]->type, NULL);
    loop_replace(loop, branch->results.items);
}

// ---- The step ----------------------------------------------------------------------------------

void schedule_speculate(Shader *s, const Schedule *schedule)
{
    const Staging *staging = &schedule->staging;
    if (staging->loads.count == 0 || staging->kind != STAGED_LOOP ||
        slabs_find_loop(s, staging)->parent == s->func->body)
        return;
    for (size_t k = 0; k < staging->loads.count; k++)
        slabs_find_load(s, &staging->loads.items[k])->facts |= FACT_IS_SPECULATED;
}

// A group that lies wholly outside the triangle skips the loop.
static void stage_guarded_loop(const Shader *s, const Schedule *schedule, IrInst *first,
                               IrInst *loop, IrValue *exists)
{
    IrInst *guard = loop->parent->owner, *inside = loop->parent->first;
    Triangle triangle;
    guard_is_triangular(s, guard, &triangle);
    guard_the_rest(s, guard->next, exists);
    IrInst *after = guard->next;
    guard_each(s->module, first, guard, exists);
    IrValue *passes = guard_dissolve(s->module, guard, ir_operand(guard, 0));

    IrBuilder b = ir_builder_before(s->module, inside, SIDE_DEVICE);
    IrValue *low = slabs_group_first(s, schedule, &b, triangle.low);
    IrValue *is_needed =
        ir_binary(&b, IR_LE, low, slabs_group_last(s, schedule, &b, triangle.high));
    exists = ir_binary(&b, IR_AND, exists, passes);
    guard_all(s->module, loop->next, after, exists);
    guard_each(s->module, inside, loop, exists);
    stage_loop(s, schedule, loop, exists, is_needed);
}

static void stage_transpose(const Shader *s, const Schedule *schedule, IrInst *first,
                            IrValue *exists)
{
    IrBuilder b = ir_builder_before(s->module, first, SIDE_DEVICE);
    const Slabs slabs = slabs_declare(s, schedule, &b, NULL, NULL);
    slabs_publish(&slabs, &b, slabs_fetch(&slabs, &b, NULL).items);
    const IrInst *barrier = first->previous;
    slabs_replace_loads(&slabs, NULL);
    guard_the_rest(s, barrier->next, exists);
}

void schedule_stage(Shader *s, const Schedule *schedule)
{
    const Staging *staging = &schedule->staging;
    if (schedule->mapping != MAPPING_STAGED_TILES || staging->kind == STAGED_WINDOW)
        return;
    IrInst *first = s->func->body->first;
    IrInst *loop = staging->kind == STAGED_LOOP ? slabs_find_loop(s, staging) : NULL;
    IrBuilder b = shader_start(s);
    IrValue *exists = guard_test_existence(s, schedule, &b);
    if (!loop) {
        stage_transpose(s, schedule, first, exists);
    } else if (loop->parent->owner) {
        stage_guarded_loop(s, schedule, first, loop, exists);
    } else {
        guard_the_rest(s, loop->next, exists);
        guard_each(s->module, first, loop, exists);
        stage_loop(s, schedule, loop, exists, ir_bool(s->module, true));
    }
    ir_resolve_region(s->func->body);
}

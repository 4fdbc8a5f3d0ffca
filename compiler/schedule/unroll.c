// Puts several iterations of a loop between two of its tests. No loop makes more trips than it did.
#include <assert.h>

#include "analysis/loops.h"
#include "passes/loop_body.h"
#include "passes/passes.h"
#include "schedule/predicate.h"
#include "schedule/schedule.h"

// Runs `factor` iterations at a time while the counter is below `limit`.
static void run_batches(IrBuilder *b, const IrInst *loop, const IrRegion *iteration, size_t counter,
                        IrValue *limit, uint32_t factor, IrValue **carried)
{
    IrInst *batches = ir_begin_loop(b, carried, loop->results.count);
    batches->max_trips = (loop->max_trips + factor - 1) / factor;
    ir_loop_while(b, batches, ir_binary(b, IR_LT, carried[counter], limit));
    for (uint32_t k = 0; k < factor; k++)
        iteration_run(b, iteration, carried);
    ir_end_loop(b, batches, ir_bool(b->module, true), carried);
}

static void unroll_constant(Shader *s, IrInst *loop, const LoopCounter *counter, uint64_t trips,
                            uint32_t factor)
{
    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    const IrRegion *iteration = loop_take_iteration(&b, loop, false);
    IrValue **carried = loop_first_values(s->arena, loop, 0);
    uint64_t rest = trips <= factor ? trips : trips % factor;
    if (rest < trips) {
        IrValue *limit = ir_binary_int(&b, IR_ADD, carried[counter->value->position],
                                       (int64_t)(trips - rest) * counter->step);
        run_batches(&b, loop, iteration, counter->value->position, limit, factor, carried);
        carried[counter->value->position] = limit;
    }
    for (uint64_t k = 0; k < rest; k++)
        iteration_run(&b, iteration, carried);
    loop_replace(loop, carried);
}

// The iterations that are left over are branches, since a second loop would draw on the budget.
static void unroll_counted(Shader *s, IrInst *loop, const LoopCounter *counter, uint32_t factor)
{
    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    const IrRegion *iteration = loop_take_iteration(&b, loop, false);
    IrValue **carried = loop_first_values(s->arena, loop, 0);
    IrValue *end = counter->end;
    int64_t reach = (factor - 1) * counter->step;
    IrValue *limit = ir_binary_int(&b, IR_MAX, end, scalar_lowest(end->type).i + reach);
    limit = ir_binary_int(&b, IR_SUB, limit, reach);
    run_batches(&b, loop, iteration, counter->value->position, limit, factor, carried);
    for (uint32_t k = 1; k < factor; k++)
        iteration_run_if(&b, ir_binary(&b, IR_LT, carried[counter->value->position], end),
                         iteration, carried);
    loop_replace(loop, carried);
}

static void unroll_guarded(Shader *s, IrInst *loop, uint32_t factor)
{
    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    const IrRegion *iteration = loop_take_iteration(&b, loop, true);
    IrValue **carried = loop_first_values(s->arena, loop, 0);
    IrInst *batches = ir_begin_loop(&b, carried, loop->results.count);
    batches->facts = loop->facts & FACT_MAY_NOT_END;
    batches->max_trips = loop->max_trips == 0 ? 0 : loop->max_trips / factor + 1;
    IrValue *again = ir_bool(s->module, true);
    ir_loop_while(&b, batches, again);
    for (uint32_t k = 0; k < factor; k++)
        again = iteration_run_if(&b, again, iteration, carried);
    ir_end_loop(&b, batches, again, carried);
    loop_replace(loop, carried);
}

static void unroll(Shader *s, IrInst *loop, const LoopSchedule *choice)
{
    LoopCounter counter;
    uint64_t trips;
    bool counts = choice->kind != UNROLL_NONE && loop_counter(loop, &counter);
    bool is_constant = counts && loop_constant_trips(&counter, &trips);
    switch (choice->kind) {
    case UNROLL_NONE:
        break;
    case UNROLL_FULLY:
    case UNROLL_CONSTANT:
        assert(is_constant);
        unroll_constant(s, loop, &counter, trips, choice->factor);
        break;
    case UNROLL_COUNTED:
        assert(counts);
        unroll_counted(s, loop, &counter, choice->factor);
        break;
    case UNROLL_PREDICATED:
        predicate_loop(s, loop, choice->factor);
        break;
    case UNROLL_GUARDED:
        unroll_guarded(s, loop, choice->factor);
        break;
    }
}

// Inner loops go first. `*next` is the schedule of the region's first loop, and moves on.
static void unroll_region(Shader *s, const IrRegion *region, const LoopSchedule **next)
{
    for (IrInst *inst = region->first, *following; inst; inst = following) {
        following = inst->next;
        ir_resolve_operands(inst);
        bool is_listed = inst->op == IR_LOOP && !(inst->facts & FACT_IS_UNROLLED);
        const LoopSchedule *choice = is_listed ? (*next)++ : NULL;
        for (size_t k = 0; k < inst->region_count; k++)
            unroll_region(s, inst->regions[k], next);
        if (choice)
            unroll(s, inst, choice);
    }
}

// What the author left invariant has been hoisted already. What unrolling makes invariant would
// take a register for each copy, all through a loop whose barriers cost more than computing it.
static void spare_registers(const Shader *s)
{
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_LOOP && ir_contains(inst->regions[IR_BODY], IR_BARRIER))
            inst->facts |= FACT_KEEPS_ITS_CODE;
    }
}

void schedule_unroll(Shader *s, const Schedule *schedule)
{
    const LoopSchedule *next = schedule->loops.items;
    unroll_region(s, s->func->body, &next);
    pass_remove_dead(s->module, s->func);
    if (schedule->mapping == MAPPING_AS_LAUNCHED)
        spare_registers(s);
}

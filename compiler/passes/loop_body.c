#include "passes/loop_body.h"

#include <stdlib.h>
#include <string.h>

#include "ir/shorthand.h"

// All iterations share the cells that the loop declares.
static void move_storage_out(IrBuilder *b, const IrRegion *region)
{
    for (IrInst *inst = region->first, *next; inst; inst = next) {
        next = ir_next(region, inst);
        if (inst->op == IR_STORAGE)
            ir_move(b, inst);
    }
}

static void add_operands(IrModule *module, IrInst *inst, IrValue *const *values, size_t count)
{
    for (size_t k = 0; k < count; k++)
        ir_add_operand(module, inst, values[k]);
}

// Ends the `then` arm, whose yield is there. The other gives false and `carried` as it is.
static IrValues skip_otherwise(IrBuilder *b, IrInst *branch, IrValue *const *carried, size_t count)
{
    ir_enter(b, branch->regions[IR_ELSE]);
    add_operands(b->module, ir_emit(b, IR_YIELD, ir_bool(b->module, false)), carried, count);
    ir_continue_after(b, branch);
    for (size_t k = 0; k <= count; k++)
        ir_add_result(b->module, branch, ir_yielded(branch->regions[IR_ELSE], k)->type, NULL);
    return branch->results;
}

IrRegion *loop_take_iteration(IrBuilder *b, IrInst *loop, bool guarded)
{
    IrRegion *iteration = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    move_storage_out(b, iteration);
    move_storage_out(b, body);
    IrBuilder inside = ir_builder_before(b->module, iteration->last, b->side);
    IrValues outcome = body->last->operands;
    if (guarded) {
        IrInst *branch = ir_emit(&inside, IR_IF, ir_yielded(iteration, ITERATION_RUNS));
        ir_enter(&inside, branch->regions[IR_THEN]);
        ir_move_code(&inside, body);
        ir_move(&inside, body->last);
        outcome = skip_otherwise(&inside, branch, iteration->parameters.items, loop->results.count);
    } else {
        ir_move_code(&inside, body);
    }
    add_operands(b->module, iteration->last, outcome.items, outcome.count);
    return iteration;
}

void iteration_run(IrBuilder *b, const IrRegion *iteration, IrValue **carried)
{
    IrValues yielded = ir_clone_into(b, iteration, carried);
    memcpy(carried, yielded.items + ITERATION_NEXT,
           iteration->parameters.count * sizeof(IrValue *));
}

IrValue *iteration_run_if(IrBuilder *b, IrValue *condition, const IrRegion *iteration,
                          IrValue **carried)
{
    size_t count = iteration->parameters.count;
    IrInst *branch = ir_emit(b, IR_IF, condition);
    ir_enter(b, branch->regions[IR_THEN]);
    ir_emit_list(b, IR_YIELD, ir_clone_into(b, iteration, carried).items + ITERATION_AGAIN,
                 1 + count);
    IrValues outcome = skip_otherwise(b, branch, carried, count);
    memcpy(carried, outcome.items + 1, count * sizeof(IrValue *));
    return outcome.items[0];
}

IrValue **loop_first_values(Arena *arena, const IrInst *loop, size_t extra)
{
    IrValue **values = arena_array(arena, IrValue *, extra + loop->operands.count);
    for (size_t k = 0; k < loop->operands.count; k++)
        values[extra + k] = ir_operand(loop, k);
    return values;
}

void loop_replace(IrInst *loop, IrValue *const *results)
{
    for (size_t k = 0; k < loop->results.count; k++)
        loop->results.items[k]->successor = results[k];
    ir_remove(loop);
}

IrValue *loop_count_trips(IrBuilder *b, const LoopCounter *counter)
{
    IrValue *low = counter->step > 0 ? counter->first : counter->end;
    IrValue *high = counter->step > 0 ? counter->end : counter->first;
    IrValue *reach = ir_binary(b, IR_SUB, ir_as_unsigned(b, high), ir_as_unsigned(b, low));
    reach = ir_binary_int(b, IR_SUB, reach, !counter->includes_end);
    IrValue *further = ir_binary_int(b, IR_DIV, reach, llabs(counter->step));
    return ir_select(b, ir_binary(b, counter->includes_end ? IR_LE : IR_LT, low, high),
                     ir_binary_int(b, IR_ADD, further, 1), ir_u32(b, 0));
}

IrValue *loop_add_trip_counter(IrModule *module, IrInst *loop)
{
    IrInst *yield = loop->regions[IR_BODY]->last;
    IrBuilder b = ir_builder_before(module, yield, SIDE_DEVICE);
    IrValue *made = ir_carry(module, loop, ir_u32(&b, 0));
    ir_add_operand(module, yield, ir_binary_int(&b, IR_ADD, made, 1));
    return made;
}

IrValue *induction_advance(IrBuilder *b, IrValue *value, LoopStep step, IrValue *trips)
{
    IrValue *distance = ir_binary(b, IR_MUL, ir_cast(b, value->type, trips), step.amount);
    return ir_binary(b, step.kind == STEP_ADD ? IR_ADD : IR_SUB, value, distance);
}

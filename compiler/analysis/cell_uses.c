#include "analysis/cell_uses.h"

#include "analysis/array_uses.h"

enum {
    MAX_SEARCHED_CALLS = 32,
    ANY_CELL_USE = CELL_READ | CELL_WRITTEN | CELL_REPLACED | CELL_GIVEN_UP,
};

typedef struct {
    Arena *arena;
    unsigned calls; // that have been searched
} CellSearch;

static unsigned uses_in(CellSearch *search, const IrInst *inst, const IrValue *cell);

static unsigned uses_by_callee(CellSearch *search, const IrFunc *callee, size_t position)
{
    if (++search->calls > MAX_SEARCHED_CALLS)
        return ANY_CELL_USE;
    unsigned uses = CELL_READ;
    IR_FOR_EACH (inst, callee->body)
        uses |= uses_in(search, inst, callee->body->parameters.items[position]);
    return uses;
}

static unsigned uses_by_kernel(CellSearch *search, const IrInst *launch, size_t position)
{
    const IrKernel *kernel = launch->kernel;
    size_t parameter = position - ir_launch_arguments(launch) + kernel->axes;
    bool is_written = ir_operand(launch, position)->array->space != SPACE_BUFFER ||
                      array_uses_find(search->arena, kernel->func)[parameter].written;
    return is_written ? CELL_READ | CELL_WRITTEN : CELL_READ;
}

static unsigned uses_of_operand(CellSearch *search, const IrInst *inst, size_t position)
{
    IrOp op = inst->op;
    if (op == IR_CALL)
        return uses_by_callee(search, inst->callee, position);
    if (op == IR_LAUNCH)
        return uses_by_kernel(search, inst, position);
    if (op == IR_UPLOAD || op == IR_READBACK)
        return position == 0 ? CELL_REPLACED
                             : CELL_READ | (inst->transfer.may_move ? CELL_GIVEN_UP : 0);
    if (op == IR_COPY)
        return position == 0 ? CELL_REPLACED : CELL_READ;
    if (op == IR_ALLOCATE || op == IR_FREE || op == IR_INPUT)
        return CELL_REPLACED;
    if (op == IR_LOAD || op == IR_OUTPUT || op == IR_SAVE || op == IR_FRAME_SHOW)
        return CELL_READ;
    return op == IR_STORE ? CELL_READ | CELL_WRITTEN : ANY_CELL_USE;
}

static unsigned uses_in(CellSearch *search, const IrInst *inst, const IrValue *cell)
{
    unsigned uses = 0;
    for (size_t k = 0; k < inst->operands.count; k++)
        uses |= ir_operand(inst, k) == cell ? uses_of_operand(search, inst, k) : 0;
    return uses;
}

unsigned cell_uses(Arena *arena, const IrInst *inst, const IrValue *cell)
{
    return uses_in(&(CellSearch){arena, 0}, inst, cell);
}

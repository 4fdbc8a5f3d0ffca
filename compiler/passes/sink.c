// Moves integer arithmetic at a kernel's top level down to its first use. A tile's variables and
// their tests would otherwise hold registers all through a loop that does not need them.
#include "ir/build.h"
#include "passes/passes.h"

static bool can_sink(const IrInst *inst)
{
    if (!ir_is_pure(inst) || inst->region_count > 0 || inst->results.count != 1)
        return false;
    for (size_t k = 0; k < inst->operands.count; k++) {
        if (scalar_is_float(ir_operand(inst, k)->type))
            return false;
    }
    return true;
}

// The `scratch` of a value says that it is still to be placed.
static void place_operands(IrBuilder *b, const IrInst *user)
{
    for (size_t k = 0; k < user->operands.count; k++) {
        IrValue *value = ir_operand(user, k);
        if (!value->inst || value->inst->parent != b->region || !value->scratch)
            continue;
        value->scratch = false;
        place_operands(b, value->inst);
        ir_move(b, value->inst);
    }
}

void pass_sink_arithmetic(IrModule *module, IrFunc *func)
{
    for (IrInst *top = func->body->first; top; top = top->next) {
        bool sinks = can_sink(top);
        for (size_t k = 0; k < top->results.count; k++)
            top->results.items[k]->scratch = sinks;
        IrBuilder b = ir_builder_before(module, top, SIDE_DEVICE);
        for (const IrInst *inst = top; !sinks && inst != top->next;
             inst = ir_next(func->body, inst))
            place_operands(&b, inst);
    }
}

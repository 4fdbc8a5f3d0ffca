#include "analysis/array_uses.h"

const ArrayUse *array_uses_find(Arena *arena, const IrFunc *func)
{
    ArrayUse *uses = arena_array(arena, ArrayUse, func->body->parameters.count);
    IR_FOR_EACH (inst, func->body) {
        if (!ir_is_access(inst->op) || ir_access_array(inst)->region != func->body)
            continue;
        ArrayUse *use = &uses[ir_access_array(inst)->position];
        use->loaded |= inst->op == IR_LOAD;
        use->stored |= inst->op == IR_STORE;
        use->atomic |= inst->op == IR_ATOMIC;
        use->reduced |= inst->op == IR_ACCUMULATE;
        use->written |= inst->op != IR_LOAD;
        if (inst->op == IR_ACCUMULATE)
            use->reduction = inst->access.reduction;
    }
    return uses;
}

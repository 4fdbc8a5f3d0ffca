#include "analysis/array_uses.h"

// An access that ir_flat_access made has the largest size, whatever the array.
static uint64_t constant_length(const IrInst *access)
{
    uint64_t length = 1;
    for (uint32_t k = 0; k < access->access.axes; k++) {
        const IrValue *size = ir_access_size(access, k);
        length *= size->is_constant && !ir_is_integer(size, INT32_MAX) ? size->constant.u : 0;
    }
    return length;
}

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
        use->length = constant_length(inst);
        if (inst->op == IR_ACCUMULATE)
            use->reduction = inst->access.reduction;
    }
    return uses;
}

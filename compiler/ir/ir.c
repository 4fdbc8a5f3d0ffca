#include "ir/ir.h"

IrInst *ir_next_beyond(const IrRegion *root, const IrInst *inst)
{
    while (!inst->next && inst->parent != root) {
        const IrInst *owner = inst->parent->owner;
        if (owner->region_count == 2 && inst->parent == owner->regions[0])
            return owner->regions[1]->first;
        inst = owner;
    }
    return inst->next;
}

bool ir_region_holds(const IrRegion *region, const IrRegion *inner)
{
    while (inner && inner != region)
        inner = inner->owner ? inner->owner->parent : NULL;
    return inner != NULL;
}

bool ir_defined_within(const IrValue *value, const IrRegion *region)
{
    return ir_region_holds(region, value->inst ? value->inst->parent : value->region);
}

bool ir_contains(const IrRegion *region, IrOp op)
{
    IR_FOR_EACH (inst, region) {
        if (inst->op == op)
            return true;
    }
    return false;
}

bool ir_values_hold(const IrValues *values, const IrValue *value)
{
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i] == value)
            return true;
    }
    return false;
}

gpuc_site ir_check_site(const IrInst *inst, uint32_t axis)
{
    if (inst->facts & FACT_CHECKS_OVERFLOW)
        return (gpuc_site){.kind = GPUC_SITE_OVERFLOW, .axis = -1};
    if (inst->op == IR_ASSERT)
        return (gpuc_site){.kind = GPUC_SITE_ASSERT, .text = inst->message, .axis = -1};
    if (!ir_is_access(inst->op))
        return (gpuc_site){.kind = inst->op == IR_DIV ? GPUC_SITE_DIVISION : GPUC_SITE_REMAINDER,
                           .axis = -1};
    return (gpuc_site){
        .kind = GPUC_SITE_INDEX,
        .text = ir_access_array(inst)->name,
        .axis = inst->access.axes > 1 ? (int)axis : -1,
        .index_unsigned = scalar_is_unsigned(ir_access_index(inst, axis)->type),
    };
}

bool ir_constant_element(const IrInst *access, uint32_t *element)
{
    uint64_t flat = 0;
    for (size_t axis = 0; axis < access->access.axes; axis++) {
        const IrValue *index = ir_access_index(access, axis), *size = ir_access_size(access, axis);
        if (!index->is_constant || !size->is_constant || index->constant.u >= size->constant.u)
            return false;
        flat = flat * size->constant.u + index->constant.u;
    }
    *element = (uint32_t)flat;
    return flat < ir_access_array(access)->array->capacity;
}

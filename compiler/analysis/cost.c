#include "analysis/cost.h"

static uint64_t trips_of(const IrInst *inst)
{
    if (inst->op == IR_CLEAR || inst->op == IR_COPY)
        return ir_operand(inst, 0)->array->capacity;
    if (inst->op == IR_LOOP && (inst->max_trips == 0 || inst->max_trips > LIGHT_TRIPS))
        return LIGHT_TRIPS + 1;
    uint64_t inner = 0;
    for (size_t k = 0; k < inst->region_count; k++)
        inner += trips_count(inst->regions[k]);
    return inst->op == IR_LOOP ? inst->max_trips * (1 + inner) : inner;
}

uint64_t trips_count(const IrRegion *region)
{
    uint64_t trips = 0;
    for (const IrInst *inst = region->first; inst && trips <= LIGHT_TRIPS; inst = inst->next)
        trips += trips_of(inst);
    return trips <= LIGHT_TRIPS ? trips : LIGHT_TRIPS + 1;
}

#include "analysis/cost.h"

#include "analysis/loops.h"

uint64_t cost_of(const CostModel *model, const IrInst *inst)
{
    uint64_t cost = model->weight(inst);
    for (size_t k = 0; k < inst->region_count; k++)
        cost += cost_of_region(model, inst->regions[k]);
    return inst->op == IR_LOOP ? cost_product(cost, model->trips(model->context, inst)) : cost;
}

uint64_t cost_of_region(const CostModel *model, const IrRegion *region)
{
    uint64_t cost = 0;
    for (const IrInst *inst = region->first; inst; inst = inst->next)
        cost += cost_of(model, inst);
    return cost < COST_LIMIT ? cost : COST_LIMIT;
}

static bool is_transcendental(const IrInst *inst)
{
    return ir_is_arith(inst->op) && arith_is_transcendental((ArithOp)inst->op);
}

static uint64_t elements_filled(const IrInst *inst)
{
    return inst->op == IR_CLEAR || inst->op == IR_COPY ? ir_operand(inst, 0)->array->capacity : 0;
}

// ---- Size --------------------------------------------------------------------------------------

// A driver on the CPU makes an access for each thread in turn.
enum {
    SIZE_OF_ACCESS = 4,    // at an index that is not a constant
    SIZE_OF_FOLD = 4,      // a reduction's access counts so many times
    SIZE_OF_MUL_ADD = 2,   // some drivers split it
    SIZE_OF_FUNCTION = 40, // the common path of a typical one in stdlib/math/
};

uint64_t cost_size(const IrInst *inst)
{
    if (inst->op == IR_STORAGE)
        return ir_result(inst)->array->contents ? 0 : ir_result(inst)->array->capacity;
    if (inst->op == IR_CLEAR || inst->op == IR_COPY)
        return elements_filled(inst);
    if (ir_is_access(inst->op))
        return (uint64_t)(ir_access_index(inst, 0)->is_constant ? 1 : SIZE_OF_ACCESS) *
               (inst->op == IR_ACCUMULATE ? SIZE_OF_FOLD : 1);
    if (inst->op == IR_MUL_ADD)
        return SIZE_OF_MUL_ADD;
    return is_transcendental(inst) ? SIZE_OF_FUNCTION : inst->op != IR_YIELD && inst->op != IR_CAST;
}

// ---- Time --------------------------------------------------------------------------------------

enum {
    TIME_OF_DIVISION = 4, // or of a root
    TIME_OF_ACCESS = 12,  // at an index that is not a constant
};

uint64_t cost_own_time(const IrInst *inst)
{
    if (ir_is_access(inst->op) && !ir_access_index(inst, 0)->is_constant)
        return TIME_OF_ACCESS;
    if (inst->op == IR_DIV || inst->op == IR_SQRT)
        return TIME_OF_DIVISION;
    if (is_transcendental(inst))
        return SIZE_OF_FUNCTION;
    return inst->op != IR_YIELD && inst->op != IR_LOOP;
}

static uint64_t typical_trips(void *context, const IrInst *loop)
{
    (void)context;
    TripCount trips = loop_trip_count(loop);
    return trips.is_bounded ? trips.most : TYPICAL_TRIPS;
}

uint64_t cost_time(const IrRegion *region)
{
    return cost_of_region(&(CostModel){cost_own_time, typical_trips, NULL}, region);
}

// ---- Trips -------------------------------------------------------------------------------------

static uint64_t own_trips(const IrInst *inst)
{
    return inst->op == IR_LOOP ? 1 : elements_filled(inst);
}

static uint64_t most_trips(void *context, const IrInst *loop)
{
    (void)context;
    return loop->max_trips > 0 ? loop->max_trips : COST_LIMIT;
}

uint64_t cost_trips(const IrRegion *region)
{
    return cost_of_region(&(CostModel){own_trips, most_trips, NULL}, region);
}

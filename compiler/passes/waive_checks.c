// Leaves the results of the range analysis on the instructions, for the back ends.
#include "passes/passes.h"

// The indices of the library's promised kernels come from counts, of which ranges know nothing. A
// user's function that is inlined there can index only arrays of its own.
static bool is_trusted(const IrKernel *kernel, const IrInst *access)
{
    Space space = ir_access_array(access)->array->space;
    return kernel && kernel->in_library && kernel->promised &&
           (space == SPACE_BUFFER || space == SPACE_SHARED);
}

static void waive_bounds(Ranges *ranges, IrInst *access)
{
    if (is_trusted(ranges->kernel, access)) {
        access->waived = access->checks;
        return;
    }
    for (unsigned axis = 0; axis < access->access.axes; axis++) {
        Poly index;
        if ((access->checks >> axis & 1) && ranges_index_is_inside(ranges, access, axis, &index))
            access->waived |= (uint8_t)(1U << axis);
    }
}

static void annotate_division(Ranges *ranges, IrInst *division)
{
    Facts *facts = &ranges->facts;
    Poly divisor = ranges_exact(ranges, ir_operand(division, 1));
    bool is_positive = facts_prove(facts, poly_shift(facts->scratch, divisor, -1));
    if (is_positive || facts_refute(facts, divisor))
        division->waived = division->checks;
    if (facts_prove(facts, divisor) &&
        facts_prove(facts, ranges_exact(ranges, ir_operand(division, 0))))
        division->facts |= FACT_NOT_NEGATIVE;
}

static void annotate(void *module, Ranges *ranges, IrInst *inst)
{
    if (inst->op == IR_EXACT)
        overflow_resolve(module, ranges, inst);
    else if (ir_is_access(inst->op))
        waive_bounds(ranges, inst);
    else if ((inst->op == IR_DIV || inst->op == IR_REM) && scalar_is_integer(ir_result(inst)->type))
        annotate_division(ranges, inst);
    else if (inst->op == IR_LOOP && inst->max_trips == 0)
        inst->max_trips = ranges->frame->max_trips;
}

// Ranges account for wrap-around, so a check that cannot fail by them cannot fail on any device.
void pass_waive_checks(IrModule *module, bool is_whole_program)
{
    (is_whole_program ? ranges_walk_whole_program : ranges_walk)(module, annotate, module);
}

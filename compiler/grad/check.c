// Refuses what has no derivative that could be worked out, and warns where the result may jump.
#include "grad/grad.h"
#include "passes/passes.h"

static bool changes_active_array(const IrInst *call)
{
    for (size_t i = 0; i < call->operands.count; i++) {
        const IrValue *operand = ir_operand(call, i);
        if (operand->array && operand->inst && is_active(operand))
            return true;
    }
    return false;
}

// Null if there is nothing against the instruction.
static const char *objection(const Gradient *g, const IrInst *inst)
{
    IrOp op = inst->op;
    if (op == IR_ATOMIC || op == IR_BARRIER || op == IR_WARP)
        return "code that works together with other threads";
    if (op == IR_CALL && (any_active(&inst->results) || changes_active_array(inst)))
        return arena_printf(g->arena, "`%s`, which is recursive or uses the device from the host",
                            inst->callee->name);
    if ((op == IR_CAST || op == IR_BITCAST) && !scalar_is_float(ir_operand(inst, 0)->type) &&
        has_marks(ir_result(inst), MARK_FROM_BITS | MARK_USEFUL))
        return "a float that is made from the bits of another";
    return NULL;
}

static void note_use(const Gradient *g, Diagnostic *diagnostic, const IrFunc *func)
{
    if (diagnostic->span.start != func->span.start)
        diag_note(g->diags, diagnostic, func->span, "differentiated here");
}

IrFunc *grad_silent_copy(IrModule *module, const IrFunc *func)
{
    IrFunc *copy = ir_clone_func(module, func);
    IR_FOR_EACH (inst, copy->body) {
        IrOp op = inst->op;
        if (op == IR_TRACE || op == IR_ASSERT || op == IR_APPEND || op == IR_PRINT ||
            op == IR_SAVE || op == IR_FAULT || (op == IR_EXACT && inst->results.count == 0))
            ir_remove(inst);
        inst->facts &= ~(uint32_t)FACT_MAY_NOT_END;
    }
    pass_remove_dead(module, copy);
    return copy;
}

static bool is_jump(const IrInst *inst)
{
    if (inst->op == IR_LOOP)
        return has_marks(ir_yielded(inst->regions[IR_HEADER], 0), MARK_DEPENDENT) ||
               has_marks(ir_yielded(inst->regions[IR_BODY], 0), MARK_DEPENDENT);
    return (inst->op == IR_IF || inst->op == IR_CAST) && ir_operand(inst, 0)->type == SCALAR_BOOL &&
           has_marks(ir_operand(inst, 0), MARK_DEPENDENT);
}

// Nothing has been folded yet, so each branch is one of the source's, and the flags of early exits
// depend on no input. `a and b` in a condition is a branch of its own: one warning serves the line.
static void warn_of_jumps(const Gradient *g, const IrFunc *func)
{
    IrFunc *silent = grad_silent_copy(g->module, func);
    grad_mark(g, silent, 0, g->input_count);
    Position warned = {0};
    IR_FOR_EACH (inst, silent->body) {
        if (!is_jump(inst))
            continue;
        Position here = sources_position(g->diags->sources, inst->span.start);
        if (here.file == warned.file && here.line == warned.line)
            continue;
        warned = here;
        Diagnostic *warning =
            diag_report(g->diags, DIAG_BRANCH_ON_INPUT, inst->span,
                        "this branch depends on a differentiated input, and `grad` cannot see a "
                        "jump where it switches");
        note_use(g, warning, func);
        diag_fix(g->diags, warning,
                 "write a kink with `min`, `max`, `abs` or `clamp`; smooth a jump with `sigmoid`");
    }
}

bool grad_check(const Gradient *g, IrFunc *func)
{
    grad_mark(g, func, 0, g->input_count);
    IR_FOR_EACH (inst, func->body) {
        const char *what = objection(g, inst);
        if (!what)
            continue;
        note_use(g,
                 diag_report(g->diags, DIAG_NOT_DIFFERENTIABLE, inst->span,
                             "`grad` cannot differentiate %s", what),
                 func);
        return false;
    }
    warn_of_jumps(g, func);
    return true;
}

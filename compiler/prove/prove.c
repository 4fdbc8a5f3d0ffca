#include "ir/shorthand.h"
#include "prove/checks.h"

// A witness may take milliseconds to find, which a file full of races cannot afford.
enum {
    MAX_REFUSALS = 20
};

typedef struct {
    IrModule *module;
    Diagnostics *diags;
    Independence independence;
} Prover;

// An empty range stays empty.
static void run_once(IrModule *module, IrInst *forall)
{
    IrBuilder b = ir_builder_before(module, forall, SIDE_HOST);
    for (size_t axis = 0; axis < forall->kernel->axes; axis++) {
        IrValue *start = ir_operand(forall, 2 * axis);
        IrValue **end = &forall->operands.items[2 * axis + 1];
        IrValue *next = ir_binary_int(&b, IR_ADD, start, 1);
        *end = ir_select(&b, ir_binary(&b, IR_LT, start, *end), next, *end);
    }
}

// A promise also stands in for the checks of run-time sizes, which may refuse a launch that is
// safe.
static void judge_forall(Prover *prover, Ranges *ranges, IrInst *forall)
{
    if (prover->diags->error_count >= MAX_REFUSALS) {
        independence_forget(&prover->independence);
        return;
    }
    if (independence_once_is_enough(ranges, forall)) {
        independence_forget(&prover->independence);
        run_once(prover->module, forall);
        return;
    }
    Verdicts verdicts = independence_judge(&prover->independence, ranges);
    for (size_t i = 0; i < verdicts.count; i++) {
        const Verdict *verdict = &verdicts.items[i];
        races_report(prover->diags, forall, verdict);
        if (verdict->cases.count > 0 && !forall->kernel->promised)
            size_checks_insert(prover->module, &ranges->facts, forall, verdict);
    }
}

static void visit(void *context, Ranges *ranges, IrInst *inst)
{
    Prover *prover = context;
    const IrKernel *kernel = ranges->kernel;
    if (inst->op == IR_FORALL)
        judge_forall(prover, ranges, inst);
    if (inst->op == IR_EXACT)
        overflow_warn(ranges, prover->diags, inst);
    if (!ir_is_access(inst->op))
        return;
    if (!kernel || !kernel->in_library)
        overrun_check(ranges, prover->diags, inst);
    if (kernel && kernel->axes > 0)
        independence_note(&prover->independence, ranges, inst);
}

void pass_prove(IrModule *module, Diagnostics *diags)
{
    Arena arena = arena_scratch(module->arena);
    Prover prover = {module, diags, {.trial = {.arena = &arena, .module = module}}};
    ranges_walk(module, visit, &prover);

    Arena scratch = arena_scratch(&arena);
    for (size_t i = 0; i < module->kernels.count; i++) {
        const IrKernel *kernel = module->kernels.items[i];
        if (!kernel->func)
            continue;
        barriers_check(&scratch, diags, kernel);
        thread_writes_check(&scratch, diags, &prover.independence.trial, kernel);
        arena_clear(&scratch);
    }
    arena_destroy(&scratch);
    arena_destroy(&arena);
}

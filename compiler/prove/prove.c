#include "ir/shorthand.h"
#include "prove/checks.h"

typedef struct {
    IrModule *module;
    Diagnostics *diags;
    Independence independence;
    Launches *launches; // of each `gpu fn`, by its id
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
        size_t errors = prover->diags->error_count;
        races_report(prover->diags, forall, verdict);
        const IrInst *storage = ir_defined_by(verdict->array, IR_STORAGE);
        if (prover->diags->error_count > errors && storage && storage->stands_for_host)
            vec_push(prover->module->arena, &prover->module->raced_uploads, storage->span);
        if (verdict->hazards.count > 0 && !forall->kernel->promised)
            size_checks_insert(prover->module, &ranges->facts, forall, NULL, verdict);
    }
}

// The library's kernels are the same for every program, and its tests look for races.
static bool is_taken_on_trust(const IrKernel *kernel)
{
    return kernel->in_library && kernel->promised;
}

static void visit(void *context, Ranges *ranges, IrInst *inst)
{
    Prover *prover = context;
    const IrKernel *kernel = ranges->kernel;
    if (inst->op == IR_FORALL && !is_taken_on_trust(inst->kernel))
        judge_forall(prover, ranges, inst);
    if (inst->op == IR_EXACT)
        overflow_warn(ranges, prover->diags, inst);
    if (inst->op == IR_LAUNCH && !ranges->facts.impossible)
        vec_push(prover->independence.trial.arena, &prover->launches[inst->kernel->id], inst);
    if (!ir_is_access(inst->op))
        return;
    if (!(inst->facts & FACT_IS_IN_LIBRARY) && (!kernel || !kernel->in_library))
        overrun_check(ranges, prover->diags, inst);
    if (kernel && kernel->axes > 0 && !is_taken_on_trust(kernel))
        independence_note(&prover->independence, ranges, inst);
}

void pass_prove(IrModule *module, Diagnostics *diags)
{
    Arena arena = arena_scratch(module->arena);
    Prover prover = {module,
                     diags,
                     {.trial = {.arena = &arena, .module = module}},
                     arena_array(&arena, Launches, module->kernels.count)};
    ranges_walk(module, visit, &prover);
    launches_check(module, diags, prover.launches);
    arena_destroy(&arena);
}

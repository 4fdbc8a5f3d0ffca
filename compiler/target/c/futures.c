// The operations on futures, and the kernels that a launch needs to take them on the device.
#include "schedule/tuning.h"
#include "target/c/writer.h"

void c_reach_twin(CWriter *w, const IrInst *launch)
{
    const IrKernel *kernel = launch->kernel;
    if (!ir_passes_futures(launch) || w->twin_names[kernel->id])
        return;
    if (!w->evaluator_name)
        w->evaluator_name = names_claim(&w->globals, "kernel_evaluate_futures");
    w->twin_names[kernel->id] = names_claim(&w->globals, c_printf(w, "twin_%s", kernel->name));
    vec_push(w->module->arena, &w->twinned, kernel);
}

const char *c_forwarding(CWriter *w, const IrInst *launch)
{
    uint32_t patience = tuning_patience(&w->options->profile, w->options->tuning);
    const char *kernels = ir_passes_futures(launch)
                              ? c_printf(w, ", .twin = %s, .evaluator = %s",
                                         w->twin_names[launch->kernel->id], w->evaluator_name)
                              : "";
    return c_printf(w, "(gpuc_forwarding){.patience = %u%s}", patience, kernels);
}

static const char *type_name(CWriter *w, ScalarType type)
{
    return c_type_enumerator(w->listing.arena, (gpuc_type)type);
}

static Phrase defer(CWriter *w, const IrInst *inst)
{
    static const char *const PADDING[] = {[1] = ", 0, 0", [2] = ", 0", [3] = ""};
    Listing *l = &w->listing;
    const IrDeferred *deferred = &inst->deferred;
    return phrase_simple(
        l, "gpuc_defer(host, %s, %s, %s, %s, %s%s)", c_place(w, inst->span),
        c_enumerator(l->arena, "FUTURE_", ir_op_name(ir_deferred_op(deferred->op))),
        type_name(w, deferred->type), type_name(w, deferred->operand_type),
        listing_arguments(l, inst), PADDING[inst->operands.count]);
}

static Phrase defer_check(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const gpuc_complaint *complaint = inst->complaint;
    return phrase_simple(
        l, "gpuc_defer_check(host, %s, %s%s, (gpuc_complaint){\"%s\", %s, %s, %s})",
        c_place(w, inst->span), listing_arguments(l, inst), complaint->after ? "" : ", 0",
        complaint->code, c_string(l->arena, complaint->before),
        c_string(l->arena, complaint->after), c_type_enumerator(l->arena, complaint->type));
}

Phrase c_future(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    if (inst->op == IR_DEFER)
        return defer(w, inst);
    if (inst->op == IR_DEFER_CHECK)
        return defer_check(w, inst);
    const char *operand = listing_arguments(l, inst);
    if (inst->op == IR_PASS_FUTURE)
        return phrase_simple(l, "gpuc_pass_future(host, %u, %s)", inst->argument, operand);
    if (inst->op == IR_DEFER_TOTAL)
        return phrase_simple(l, "gpuc_defer_total(host, %s)", operand);
    if (inst->op == IR_READY)
        return phrase_simple(l, "gpuc_ready(host, (gpuc_value){.%s = %s})",
                             c_value_member(ir_operand(inst, 0)->type), operand);
    ScalarType type = ir_result(inst)->type;
    return phrase_simple(l, "(%s)gpuc_await(host, %s).%s", c_type(type), operand,
                         c_value_member(type));
}

// Barrier uniformity: all the threads of a group reach a barrier, or none does.
#include "analysis/uniformity.h"
#include "prove/checks.h"

static const char *describe(const IrInst *source)
{
    static const char *const THREAD_NAMES[] = {
#define X(name, text) "`" text "`",
        THREAD_VALUES(X)
#undef X
    };
    if (source->op == IR_THREAD)
        return THREAD_NAMES[source->thread.value];
    return source->op == IR_ATOMIC ? "the result of an atomic call" : "the result of a warp call";
}

static void report(Diagnostics *diags, const IrInst *barrier, const IrInst *source)
{
    Diagnostic *diagnostic =
        diag_report(diags, DIAG_DIVERGENT_BARRIER, barrier->span,
                    "only some threads of a group may reach this barrier: a condition, `return`, "
                    "`break` or `continue` on the way depends on %s",
                    describe(source));
    diag_note(diags, diagnostic, source->span, "this differs between threads");
    diag_fix(diags, diagnostic,
             "put the work under the condition and the barrier outside it, where every thread "
             "passes");
}

// The barriers under one divergent branch or loop are one mistake.
static bool check_region(Diagnostics *diags, const Uniformity *uniformity, const IrRegion *region)
{
    const IrInst *source = uniformity_source(uniformity, region);
    if (source) {
        IR_FOR_EACH (inst, region) {
            if (inst->op == IR_BARRIER) {
                report(diags, inst, source);
                return false;
            }
        }
        return true;
    }
    bool is_uniform = true;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        for (size_t i = 0; i < inst->region_count; i++)
            is_uniform &= check_region(diags, uniformity, inst->regions[i]);
    }
    return is_uniform;
}

bool barriers_check(Arena *scratch, Diagnostics *diags, const IrKernel *kernel)
{
    const IrRegion *body = kernel->func->body;
    if (!ir_contains(body, IR_BARRIER))
        return true;
    Uniformity uniformity = uniformity_find(scratch, body, AMONG_THREADS, 0);
    return check_region(diags, &uniformity, body);
}

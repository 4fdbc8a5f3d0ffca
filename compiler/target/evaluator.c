// Compiles the kernel of stdlib/futures/evaluator.mi, which no program names.
#include "lower/lower.h"
#include "passes/passes.h"
#include "target/emit.h"

enum {
    EVALUATOR_THREADS = 128 // its THREADS
};

static const char *first_error(Arena *arena, const Diagnostics *diags)
{
    const Diagnostic *first = diags->list.items[0];
    Position place = sources_position(diags->sources, first->span.start);
    return arena_printf(arena, "%s:%u: %s", place.file ? place.file->path : "the evaluator",
                        place.line, first->message);
}

static EmittedKernel emit_alone(IrModule *alone, const Sources *sources, const EmitOptions *options)
{
    IrKernel *kernel = alone->kernels.items[0];
    *kernel = (IrKernel){"evaluate_futures", .span = kernel->span, .func = kernel->func,
                         .extent = {EVALUATOR_THREADS, 1, 1}};
    pass_tidy(alone, kernel->func);
    pass_waive_checks(alone, false);
    pass_contract(alone, kernel->func, true);
    pass_tidy(alone, kernel->func);
    // Its loops are within any driver's cap, and are short whatever the input.
    EmitOptions own = {options->profile, .strict_math = true, .unchecked = true};
    own.profile.loop_cap = 0;
    EmittedKernel emitted = emit_kernel(alone, sources, kernel, &own);
    emitted.desc.light = true;
    return emitted;
}

EmittedKernel emit_evaluator(const IrModule *module, const EmitOptions *options)
{
    Arena *arena = module->arena;
    Sources *sources = arena_copy(arena, &(Sources){.arena = arena}, sizeof(Sources));
    Diagnostics diags = {.arena = arena, .sources = sources};
    const Program *program = check_library_program(arena, &diags, "futures/evaluator");
    IrModule *alone = program ? lower_program(arena, &diags, program) : NULL;
    if (alone)
        pass_inline(alone, &diags);
    if (!alone || diags.error_count > 0)
        return (EmittedKernel){.error = first_error(arena, &diags)};
    alone->watch = module->watch;
    return emit_alone(alone, sources, options);
}

// Words the races of a `gpu fn`, and the warning where there is neither a proof nor a race.
#include <inttypes.h>
#include <string.h>

#include "prove/checks.h"

// `5` along one axis, and `(5, 2)` along more.
static const char *position_text(Arena *arena, const int64_t *position, const int64_t *other)
{
    size_t axes = MAX_FORALL_AXES;
    while (axes > 1 && position[axes - 1] == 0 && other[axes - 1] == 0)
        axes--;
    Text text = {0};
    for (size_t axis = 0; axis < axes; axis++)
        text_add_item(arena, &text, "%" PRId64, position[axis]);
    return arena_printf(arena, axes > 1 ? "(%s)" : "%s", text_string(&text));
}

static const char *thread_text(Arena *arena, const Witness *witness, size_t which)
{
    static const int64_t FIRST[MAX_FORALL_AXES] = {0};
    const Iteration *own = &witness->iterations[which], *other = &witness->iterations[!which];
    const char *thread = position_text(arena, own->variables, other->variables);
    if (memcmp(own->block, FIRST, sizeof FIRST) == 0 &&
        memcmp(other->block, FIRST, sizeof FIRST) == 0)
        return arena_printf(arena, "thread %s", thread);
    return arena_printf(arena, "thread %s of block %s", thread,
                        position_text(arena, own->block, other->block));
}

static const char *deed(const IrInst *access)
{
    return ir_only_reads(access)    ? "reads"
           : access->op == IR_STORE ? "writes"
                                    : "atomically updates";
}

static const char *clash_text(Arena *arena, const Verdict *verdict)
{
    const Witness *witness = &verdict->witness;
    const IrInst *first = witness->accesses[0], *second = witness->accesses[1];
    const char *element = element_text(arena, first, witness->indices);
    const char *a = thread_text(arena, witness, 0), *b = thread_text(arena, witness, 1);
    if (second->op == IR_STORE)
        return arena_printf(arena, "%s and %s write %s to %s", a, b,
                            verdict->outcome == OUTCOME_DISPROVED ? "different values"
                                                                  : "values that can differ",
                            element);
    return arena_printf(arena, "%s %s %s, which %s %s%s", a, deed(first), element, b, deed(second),
                        verdict->rivalry == RIVAL_THREADS ? " with no barrier between" : "");
}

static const char *remedy(const Verdict *verdict, const IrInst *const accesses[2])
{
    const IrInst *first = accesses[0], *second = accesses[1];
    bool in_buffer = ir_accesses_buffer(first);
    if (accesses_are_an_update(first, second))
        return "make the array `Atomic` and update it with an atomic call such as `atomic_add`, or "
               "give each thread an element of its own";
    if (second->op == IR_STORE && (first == second || verdict->rivalry == RIVAL_BLOCKS))
        return verdict->rivalry == RIVAL_BLOCKS
                   ? "give each block elements of its own, by `kernel.block_idx` or "
                     "`kernel.global_idx`, or combine the values with an atomic call"
                   : "give each thread an element of its own, let one thread store under an `if`, "
                     "or combine the values with an atomic call";
    if (verdict->rivalry == RIVAL_BLOCKS)
        return "no barrier orders different blocks: write to a second array, or read in a later "
               "launch";
    return in_buffer ? "write to a second array, or put `kernel.barrier()` between the two"
                     : "put `kernel.barrier()` between the two, where every thread passes it";
}

static void add_places(Diagnostics *diags, Diagnostic *diagnostic, const IrInst *launch,
                       const Verdict *verdict)
{
    const Witness *witness = &verdict->witness;
    const IrInst *other = witness->accesses[1];
    diag_note(diags, diagnostic, other->span, "%s %s it here",
              thread_text(diags->arena, witness, 1), deed(other));
    if (launch)
        diag_note(diags, diagnostic, launch->span, "in this launch");
}

static void report_race(Diagnostics *diags, const IrInst *launch, const Verdict *verdict)
{
    Arena *arena = diags->arena;
    const Witness *witness = &verdict->witness;
    Diagnostic *diagnostic = diag_report(
        diags, DIAG_BAD_PARALLEL, witness->accesses[0]->span, "%s%s", clash_text(arena, verdict),
        verdict->needs_data ? ", for example when the data is the same for both"
                            : guesses_text(arena, witness));
    add_places(diags, diagnostic, launch, verdict);
    diag_fix(diags, diagnostic, "%s%s", remedy(verdict, witness->accesses),
             verdict->needs_data ? "; or, if the data never brings two threads together, promise "
                                   "so with `@independent` on the line above the `gpu fn`"
                                 : "");
}

static const char *obstacle_text(Arena *arena, const ThreadSurvey *survey, const Verdict *verdict)
{
    if (verdict->depends_on_warps && verdict->outcome == OUTCOME_UNKNOWN)
        return "that depends on the size of a warp, which no test before the launch knows";
    if (verdict->depends_on_warps)
        return arena_printf(arena, "on a device with warps of %" PRIu32 ", %s", verdict->warp_size,
                            clash_text(arena, verdict));
    if (verdict->outcome == OUTCOME_SUSPECTED)
        return arena_printf(arena, "depending on run-time values, %s", clash_text(arena, verdict));
    if (verdict->outcome == OUTCOME_TOO_LARGE)
        return "it has too many different accesses to compare";
    for (size_t i = 0; i < 2; i++) {
        const IrInst *source = uniformity_index_source(&survey->inputs, verdict->accesses[i]);
        if (source)
            return scatter_text(arena, source);
    }
    if (verdict->lacks_block_size)
        return "no condition on the launch tells, and without a constant block the threads cannot "
               "be tried";
    return "no condition on the launch tells, and the threads cannot all be tried";
}

static void warn(Diagnostics *diags, const ThreadSurvey *survey, const IrInst *launch,
                 const Verdict *verdict)
{
    bool has_witness = verdict->outcome == OUTCOME_SUSPECTED;
    const IrInst *const *accesses = has_witness ? verdict->witness.accesses : verdict->accesses;
    Diagnostic *diagnostic =
        diag_report(diags, DIAG_RACE_UNDECIDED, accesses[0]->span,
                    "cannot prove that threads do not race on `%s`: %s", array_name(verdict->array),
                    obstacle_text(diags->arena, survey, verdict));
    if (has_witness)
        add_places(diags, diagnostic, launch, verdict);
    else if (accesses[1]->span.start != accesses[0]->span.start)
        diag_note(diags, diagnostic, accesses[1]->span, "another may use the same element here");
    diag_fix(diags, diagnostic,
             "if they never do, promise so with `@independent` on the line above the `gpu fn`, "
             "which `--device reference` verifies; otherwise %s",
             remedy(verdict, accesses));
}

// Gives whether there was any.
static bool report_scatters(Diagnostics *diags, const ThreadSurvey *survey, const IrKernel *kernel,
                            const Verdict *verdict)
{
    bool found = false;
    IR_FOR_EACH (inst, kernel->func->body) {
        const IrInst *source = survey_scatter_source(survey, inst);
        if (!source || ir_access_array(inst) != verdict->array ||
            (verdict->outcome != OUTCOME_TOO_LARGE &&
             !map_get(&verdict->doubted, (const void *)&inst, sizeof inst)))
            continue;
        races_report_scatter(diags, (const IrInst *[]){inst, inst}, source, "threads");
        found = true;
    }
    return found;
}

void thread_races_report(Diagnostics *diags, const ThreadSurvey *survey, const IrKernel *kernel,
                         const IrInst *launch, const Verdict *verdict)
{
    if (verdict->outcome == OUTCOME_DISPROVED || (verdict->needs_data && !kernel->promised)) {
        report_race(diags, launch, verdict);
        return;
    }
    bool is_proved = verdict_is_proof(verdict);
    bool may_collide = !is_proved;
    for (size_t i = 0; i < verdict->hazards.count; i++)
        may_collide |= verdict->hazards.items[i].kind != HAZARD_FAILURE;
    if (kernel->promised || !may_collide || report_scatters(diags, survey, kernel, verdict))
        return;
    if (!is_proved)
        warn(diags, survey, launch, verdict);
}

// Words the refusals of the independence proof.
#include <inttypes.h>

#include "analysis/uniformity.h"
#include "prove/checks.h"

const char *element_text(Arena *arena, const IrInst *access, const int64_t *indices)
{
    Text list = {0};
    for (size_t axis = 0; axis < access->access.axes; axis++)
        text_add_item(arena, &list, "%" PRId64, indices[axis]);
    return arena_printf(arena, "%s[%s]", array_name(ir_access_array(access)), text_string(&list));
}

static const char *iteration_text(Arena *arena, const IrInst *forall, Iteration iteration)
{
    const IrValues *variables = &forall->regions[0]->parameters;
    Text text = {0};
    for (size_t axis = 0; axis < variables->count; axis++) {
        const char *name = variables->items[axis]->name;
        text_add_item(arena, &text, "%s = %" PRId64, name ? name : "_", iteration.variables[axis]);
    }
    return arena_printf(arena, variables->count > 1 ? "(%s)" : "%s", text_string(&text));
}

const char *guesses_text(Arena *arena, const Witness *witness)
{
    Text text = {0};
    for (size_t i = 0; i < witness->guesses.count; i++) {
        const Guess *guess = &witness->guesses.items[i];
        if (!guess->value->name)
            continue;
        bool is_bool = guess->value->type == SCALAR_BOOL;
        text_printf(arena, &text, "%s %s = %s", text.count > 0 ? "," : ", for example when",
                    guess->value->name,
                    is_bool ? (guess->guess.u ? "true" : "false")
                            : arena_printf(arena, "%" PRId64, guess->guess.i));
    }
    return text_string(&text);
}

static const char *verb(const IrInst *access)
{
    return ir_only_reads(access) ? "read" : "write";
}

void races_suggest(Diagnostics *diags, Diagnostic *diagnostic, bool is_certain)
{
    diag_fix(diags, diagnostic,
             "use an `Atomic` array with atomic calls, a reduction, or a second buffer for the "
             "results%s",
             is_certain ? ""
                        : "; or, if the elements really differ, promise so with `@independent` on "
                          "the line above");
}

static void report_witness(Diagnostics *diags, const IrInst *forall, const Verdict *verdict)
{
    Arena *arena = diags->arena;
    const Witness *witness = &verdict->witness;
    const IrInst *other = witness->accesses[1];
    const char *element = element_text(arena, witness->accesses[0], witness->indices);
    const char *first = iteration_text(arena, forall, witness->iterations[0]);
    const char *second = iteration_text(arena, forall, witness->iterations[1]);
    bool is_certain = verdict->outcome == OUTCOME_DISPROVED;

    const char *clash =
        ir_only_reads(other)
            ? arena_printf(arena, "iteration %s %s %s, which iteration %s reads", first,
                           is_certain ? "writes" : "may write", element, second)
            : arena_printf(arena, "iterations %s and %s %sboth write %s", first, second,
                           is_certain ? "" : "may ", element);
    Diagnostic *diagnostic = diag_report(
        diags, DIAG_BAD_PARALLEL, witness->accesses[0]->span, "%s%s%s",
        is_certain ? ""
                   : "cannot prove that the iterations are independent: depending on run-time "
                     "values, ",
        clash, guesses_text(arena, witness));
    diag_note(diags, diagnostic, other->span, "iteration %s %ss it here%s", second, verb(other),
              other->op == IR_ATOMIC ? ", atomically" : "");
    races_suggest(diags, diagnostic, is_certain);
}

static void report_unknown(Diagnostics *diags, const IrInst *const accesses[2], const char *who,
                           const char *why)
{
    Diagnostic *diagnostic = diag_report(diags, DIAG_BAD_PARALLEL, accesses[0]->span,
                                         "cannot prove that %s use different elements of `%s`: %s",
                                         who, array_name(ir_access_array(accesses[0])), why);
    if (accesses[1]->span.start != accesses[0]->span.start)
        diag_note(diags, diagnostic, accesses[1]->span, "another may %s the same element here",
                  verb(accesses[1]));
    races_suggest(diags, diagnostic, false);
}

const char *scatter_text(Arena *arena, const IrInst *source)
{
    if (source->op == IR_ATOMIC)
        return "an index depends on what an atomic call returns";
    return arena_printf(arena, "an index depends on what `%s` holds",
                        array_name(ir_access_array(source)));
}

void races_report_scatter(Diagnostics *diags, const IrInst *const accesses[2], const IrInst *source,
                          const char *who)
{
    report_unknown(diags, accesses, who, scatter_text(diags->arena, source));
}

static void explain_unknown(Diagnostics *diags, const IrInst *forall, const Verdict *verdict)
{
    Arena scratch = arena_scratch(diags->arena);
    Uniformity uniformity = uniformity_find(&scratch, forall->regions[0], AMONG_INPUTS, 0);
    const IrInst *source = uniformity_index_source(&uniformity, verdict->accesses[0]);
    if (!source)
        source = uniformity_index_source(&uniformity, verdict->accesses[1]);
    arena_destroy(&scratch);

    if (source)
        races_report_scatter(diags, verdict->accesses, source, "iterations");
    else
        report_unknown(diags, verdict->accesses, "iterations",
                       "the indices are not sums of loop variables and counters whose strides "
                       "keep them apart");
}

void races_report(Diagnostics *diags, const IrInst *forall, const Verdict *verdict)
{
    if (forall->kernel->promised && verdict->outcome != OUTCOME_DISPROVED)
        return;
    switch (verdict->outcome) {
    case OUTCOME_PROVED:
    case OUTCOME_EXHAUSTED:
        break;
    case OUTCOME_DISPROVED:
    case OUTCOME_SUSPECTED:
        report_witness(diags, forall, verdict);
        break;
    case OUTCOME_UNKNOWN:
        explain_unknown(diags, forall, verdict);
        break;
    case OUTCOME_TOO_LARGE:
        report_unknown(diags, verdict->accesses, "iterations",
                       "it has too many different accesses to compare");
        break;
    }
}

// Words what the reference device finds.
#include <inttypes.h>

#include "base/text.h"
#include "reference/grid.h"

const char *grid_thread_name(Grid *grid, ThreadId id)
{
    if (grid->order.count > 0 && grid->kernel->axes > 0)
        return arena_printf(&grid->arena, "thread %" PRIu32 " of group %" PRIu64, id.number,
                            grid->order.items[id.group]);
    int64_t iteration[3];
    grid_iteration(grid, id, iteration);
    char *name = arena_array(&grid->arena, char, ITERATION_TEXT_SIZE);
    Writer out = writer_start(name, ITERATION_TEXT_SIZE);
    fault_write_iteration(&out, grid->simulation->kernel->desc, iteration);
    return name;
}

bool report_failed_check(Grid *grid, const Thread *thread)
{
    Fault where = {.kernel = grid->simulation->kernel->desc};
    grid_iteration(grid, grid_id_of(grid, thread), where.iteration);
    FailedCheck check = describe_failed_check(&grid->arena, thread->step, where);
    diag_report(grid->diags, diag_code_named(check.code), thread->step.at->source->span, "%s",
                check.message)
        ->fix = check.fix;
    return false;
}

// With as many indices as the access has.
static const char *element_name(Arena *arena, VmStep step, const IrValue *handle, size_t flat_index)
{
    const IrInst *inst = step.at->source;
    Text name = {0};
    text_printf(arena, &name, "%s[", handle->name ? handle->name : "_");
    if (!ir_is_access(inst->op))
        text_printf(arena, &name, "%zu", flat_index);
    for (size_t axis = 0; ir_is_access(inst->op) && axis < inst->access.axes; axis++)
        text_printf(arena, &name, "%s%" PRId64, axis > 0 ? ", " : "",
                    step_operand(step, 1 + 2 * axis).i);
    text_printf(arena, &name, "]");
    return text_string(&name);
}

static const char *describe_use(Grid *grid, ThreadId id, MemoryUse use, Span span)
{
    static const char *const VERBS[USE_COUNT] = {
        [USE_READ] = "reads it",
        [USE_WRITE] = "writes it",
        [USE_ATOMIC] = "updates it atomically",
        [USE_ATOMIC_READ] = "reads it atomically",
    };
    Position position = sources_position(grid->diags->sources, span.start);
    return arena_printf(&grid->arena, "%s %s on line %" PRIu32, grid_thread_name(grid, id),
                        VERBS[use], position.line);
}

static const char *race_fix(const Grid *grid, bool in_one_group)
{
    if (grid->kernel->axes > 0)
        return "give each iteration its own element, or use an `Atomic`, a reduction or a second "
               "buffer";
    return in_one_group ? "put `kernel.barrier()` between the two, or give each thread its own "
                          "element"
                        : "nothing orders threads of different groups: use an `Atomic`, a second "
                          "buffer or a second launch";
}

Race race_at(Grid *grid, const Thread *thread, const IrValue *handle, size_t index, MemoryUse use,
             Rival rival)
{
    return (Race){element_name(&grid->arena, thread->step, handle, index),
                  handle->array->space,
                  grid_id_of(grid, thread),
                  thread->step.at->source->span,
                  use,
                  rival};
}

static const char *describe_rival(Grid *grid, Rival rival)
{
    return describe_use(grid, grid_mark_thread(grid, rival.mark), rival.use,
                        grid_mark_source(grid, rival.mark)->span);
}

const char *race_describe(Grid *grid, const Race *race)
{
    return arena_printf(&grid->arena, "`%s`: %s, and %s", race->element,
                        describe_rival(grid, race->rival),
                        describe_use(grid, race->thread, race->use, race->span));
}

bool report_race(Grid *grid, const Race *race)
{
    Diagnostics *diags = grid->diags;
    Diagnostic *diagnostic = diag_report(
        diags, DIAG_DATA_RACE, race->span, "%s%s",
        grid->kernel->promised ? "the `@independent` promise is broken by a race on " : "race on ",
        race_describe(grid, race));
    Span rival_span = grid_mark_source(grid, race->rival.mark)->span;
    if (rival_span.start != race->span.start)
        diag_note(diags, diagnostic, rival_span, "%s", describe_rival(grid, race->rival));
    bool in_one_group = grid_mark_thread(grid, race->rival.mark).group == race->thread.group;
    diag_fix(diags, diagnostic, "%s", race_fix(grid, in_one_group));
    return false;
}

bool report_divergence(Grid *grid, const Thread *waiting, const Thread *absent)
{
    diag_report(grid->diags, DIAG_DIVERGENT_BARRIER, waiting->step.at->source->span,
                "%s waits at this barrier, and %s of the same group does not come to it",
                grid_thread_name(grid, grid_id_of(grid, waiting)),
                grid_thread_name(grid, grid_id_of(grid, absent)));
    return false;
}

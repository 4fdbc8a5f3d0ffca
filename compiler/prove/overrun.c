// Finds accesses that are certain to leave their array, and `int` arithmetic that is certain to
// overflow: as if its result, less the lowest `int`, indexed an array with a place for each `int`.
//
// Going outwards from the access, each loop variable is replaced by the end of its range that does
// the most harm. Every condition passed on the way must then be certain to hold.
#include <inttypes.h>

#include "core/spelling.h"
#include "passes/passes.h"
#include "prove/checks.h"

enum {
    MAX_FRAMES = 12,
    MAX_NEEDS = 16,
};

// An iteration in which the index goes one way as far as it can.
typedef struct {
    Ranges *ranges;
    Poly index;
    Poly size;
    int direction;
    Poly needs[MAX_NEEDS]; // not negative if the access runs in that iteration
    size_t need_count;
    AtomId outermost; // the last variable replaced; zero before the first
} Corner;

static Poly excess(const Corner *corner)
{
    Arena *scratch = &corner->ranges->scratch;
    return corner->direction > 0 ? poly_subtract(scratch, corner->index, corner->size)
                                 : poly_complement(scratch, corner->index);
}

// Atoms from inside a loop have other values in the chosen iteration than the facts suppose.
static bool is_certain(const Corner *corner, Poly poly)
{
    return (!corner->outermost || poly_top(poly) < corner->outermost) &&
           facts_prove(&corner->ranges->facts, poly);
}

static bool fails(const Corner *corner)
{
    bool certain = is_certain(corner, excess(corner));
    for (size_t i = 0; certain && corner->outermost && i < corner->need_count; i++)
        certain = is_certain(corner, corner->needs[i]);
    return certain;
}

static bool add_need(Corner *corner, Poly need)
{
    if (corner->need_count == MAX_NEEDS)
        return false;
    corner->needs[corner->need_count++] = need;
    return true;
}

static bool pass_branch(Corner *corner, const Frame *frame)
{
    for (const Fact *guard = frame->guards; guard != frame->end; guard = guard->older) {
        if (guard->relation != IS_NOT_NEGATIVE || !add_need(corner, guard->poly))
            return false;
    }
    return frame->guards_are_complete;
}

static bool pass_sweep(Corner *corner, const Sweep *sweep)
{
    Arena *scratch = &corner->ranges->scratch;
    AtomId atom = sweep->atom->id;
    Poly slope = poly_slope(scratch, excess(corner), atom);
    bool rises = slope.count > 0 && facts_sign(&corner->ranges->facts, slope) > 0;
    Poly end = rises ? sweep->last : sweep->first;
    corner->index = poly_substitute(scratch, corner->index, atom, end);
    for (size_t i = 0; i < corner->need_count; i++)
        corner->needs[i] = poly_substitute(scratch, corner->needs[i], atom, end);
    corner->outermost = atom;
    return add_need(corner, poly_subtract(scratch, sweep->last, sweep->first));
}

static bool pass_frame(Corner *corner, const Frame *frame)
{
    if (frame->owner->op == IR_IF)
        return pass_branch(corner, frame);
    bool passed = frame->sweep_count > 0;
    for (size_t i = frame->sweep_count; passed && i-- > 0;)
        passed = pass_sweep(corner, &frame->sweeps[i]);
    return passed;
}

static bool find_failure(Corner *corner)
{
    const Frame *frame = corner->ranges->frame;
    for (size_t passed = 0; !fails(corner); passed++, frame = frame->outer) {
        if (!frame || passed == MAX_FRAMES || !pass_frame(corner, frame))
            return false;
    }
    return true;
}

static void warn(Diagnostics *diags, const IrInst *access, size_t axis, const Corner *corner)
{
    Arena *arena = diags->arena;
    const char *name = array_name(ir_access_array(access));
    const char *place = access->access.axes > 1
                            ? arena_printf(arena, "axis %zu of `%s`", axis, name)
                            : arena_printf(arena, "`%s`", name);
    Interval index = facts_range(&corner->ranges->facts, corner->index);
    const char *reach = index.low == index.high
                            ? arena_printf(arena, "reaches %" PRId64 ",", (int64_t)index.low)
                            : "goes";
    const char *length =
        corner->direction > 0 && poly_is_constant(corner->size)
            ? arena_printf(arena, ", whose length is %" PRId64, poly_offset(corner->size))
            : "";
    Diagnostic *diagnostic =
        diag_report(diags, DIAG_PROVABLE_OVERRUN, access->span, "this index %s %s of %s%s", reach,
                    corner->direction > 0 ? "past the end" : "before the start", place, length);
    diag_fix(diags, diagnostic, "shorten the range, or guard the access with `if`");
}

void overrun_check(Ranges *ranges, Diagnostics *diags, const IrInst *access)
{
    for (size_t axis = 0; axis < access->access.axes; axis++) {
        Poly index;
        if (!(access->checks >> axis & 1) || ranges_index_is_inside(ranges, access, axis, &index))
            continue;
        Poly size = ranges_exact(ranges, ir_access_size(access, axis));
        for (int direction = -1; direction <= 1; direction += 2) {
            Corner corner = {ranges, index, size, .direction = direction};
            if (find_failure(&corner))
                warn(diags, access, axis, &corner);
        }
    }
}

void overflow_warn(Ranges *ranges, Diagnostics *diags, const IrInst *check)
{
    Interval allowed;
    Poly subject = overflow_subject(ranges, check, &allowed);
    if (ranges->facts.impossible || subject.lost ||
        interval_contains(allowed, facts_range(&ranges->facts, subject)))
        return;
    Poly index = poly_shift(&ranges->scratch, subject, (int64_t)-allowed.low);
    Poly size = poly_constant(&ranges->scratch, (int64_t)(allowed.high - allowed.low + 1));
    for (int direction = -1; direction <= 1; direction += 2) {
        if (!find_failure(&(Corner){ranges, index, size, .direction = direction}))
            continue;
        Diagnostic *warning =
            diag_report(diags, DIAG_CERTAIN_OVERFLOW, check->span,
                        "this is sure to overflow the 32 bits of an `int` on the device");
        diag_fix(diags, warning, "%s", abi_site_fix(GPUC_SITE_OVERFLOW));
    }
}

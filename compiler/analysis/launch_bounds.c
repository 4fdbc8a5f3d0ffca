// What all launches of a `gpu fn` have in common, where the program's own host code makes them all.
// The host's functions are walked first, so this is complete when the kernel's turn comes.
#include "analysis/values.h"

// That `groups * divisor <= argument + slack` along an axis, as when the grid is a size over a
// tile, rounded down or up. There is no such tie if the divisor is 0.
typedef struct {
    int64_t divisor;
    int64_t slack;
} GridTie;

struct LaunchBounds {
    Interval *operands; // in a LAUNCH's order; only those of integers mean anything
    GridTie *ties;      // by argument, and then by axis
};

// ---- At a launch -------------------------------------------------------------------------------

static Interval range_of(Ranges *r, IrValue *value)
{
    Interval any = interval_of_type(value->type);
    Poly poly = ranges_peek(r, value);
    return poly.lost ? any : interval_meet(any, facts_range(&r->facts, poly));
}

static Poly room_left(Ranges *r, GridTie tie, Poly groups, Poly argument)
{
    return poly_subtract(&r->scratch, poly_shift(&r->scratch, argument, tie.slack),
                         poly_scale(&r->scratch, groups, tie.divisor));
}

// The constant that the value is a quotient by, or 1.
static int64_t divisor_of(const IrValue *value)
{
    while (ir_defined_by(value, IR_CAST))
        value = ir_operand(value->inst, 0);
    const IrInst *inst = value->inst;
    if (!inst || (inst->op != IR_DIV && inst->op != IR_SHR) || !ir_operand(inst, 1)->is_constant)
        return 1;
    int64_t by = ir_operand(inst, 1)->constant.i;
    if (inst->op == IR_SHR)
        return by >= 0 && by < 31 ? (int64_t)1 << by : 1;
    return by > 0 && by <= INT32_MAX ? by : 1;
}

static GridTie find_tie(Ranges *r, IrValue *grid, IrValue *argument)
{
    Poly groups = ranges_peek(r, grid), size = ranges_peek(r, argument);
    if (groups.lost || size.lost || argument->is_constant)
        return (GridTie){0};
    int64_t divisor = divisor_of(grid);
    const GridTie candidates[] = {{divisor, 0}, {divisor, divisor - 1}};
    for (size_t k = 0; k < COUNT_OF(candidates); k++) {
        if (facts_prove(&r->facts, room_left(r, candidates[k], groups, size)))
            return candidates[k];
    }
    return (GridTie){0};
}

static GridTie weaker_tie(GridTie a, GridTie b)
{
    return (GridTie){a.divisor < b.divisor ? a.divisor : b.divisor,
                     a.slack > b.slack ? a.slack : b.slack};
}

// A launch without groups runs no code. A quotient that is positive has been rounded down.
static void assume_some_groups(Ranges *r, IrValue *grid)
{
    Poly groups = ranges_peek(r, grid);
    if (groups.lost)
        return;
    facts_assume(&r->facts, poly_shift(&r->scratch, groups, -1), IS_NOT_NEGATIVE);
    const IrInst *division = ir_defined_by(grid, IR_DIV);
    if (division && divisor_of(grid) > 1)
        facts_assume(&r->facts,
                     room_left(r, (GridTie){divisor_of(grid), 0}, groups,
                               ranges_peek(r, ir_operand(division, 0))),
                     IS_NOT_NEGATIVE);
}

// The size of a buffer fits 32 bits, so the host may narrow it with no test.
static void assume_sizes_fit(Ranges *r, const IrInst *launch)
{
    const IrRegion *body = launch->kernel->func->body;
    IR_FOR_EACH (inst, body) {
        for (size_t axis = 0; ir_accesses_buffer(inst) && axis < inst->access.axes; axis++) {
            const IrValue *size = ir_access_size(inst, axis);
            const IrInst *cast =
                size->region != body
                    ? NULL
                    : ir_defined_by(ir_operand(launch, LAUNCH_ARGUMENTS + size->position), IR_CAST);
            Poly wide = cast ? ranges_peek(r, ir_operand(cast, 0)) : POLY_LOST;
            facts_assume(&r->facts, wide, IS_NOT_NEGATIVE);
            facts_assume(&r->facts,
                         poly_shift(&r->scratch, poly_scale(&r->scratch, wide, -1), INT32_MAX),
                         IS_NOT_NEGATIVE);
        }
    }
}

void launch_bounds_widen(Ranges *r, const IrInst *launch)
{
    LaunchBounds **bounds = &r->launch_bounds[launch->kernel->id];
    size_t count = launch->operands.count;
    bool is_first = !*bounds;
    if (is_first) {
        *bounds = arena_new(&r->arena, LaunchBounds);
        **bounds = (LaunchBounds){arena_array(&r->arena, Interval, count),
                                  arena_array(&r->arena, GridTie, count * MAX_FORALL_AXES)};
    }
    FactsMark start = facts_mark(&r->facts);
    assume_sizes_fit(r, launch);
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++)
        assume_some_groups(r, ir_operand(launch, LAUNCH_GRID + axis));
    if (r->facts.impossible)
        facts_undo(&r->facts, start);
    for (size_t k = 0; k < count; k++) {
        IrValue *operand = ir_operand(launch, k);
        if (!value_is_integer(operand))
            continue;
        Interval *range = &(*bounds)->operands[k];
        *range = is_first ? range_of(r, operand) : interval_hull(*range, range_of(r, operand));
        for (size_t axis = 0; k >= LAUNCH_ARGUMENTS && axis < MAX_FORALL_AXES; axis++) {
            GridTie *tie = &(*bounds)->ties[(k - LAUNCH_ARGUMENTS) * MAX_FORALL_AXES + axis];
            GridTie found = find_tie(r, ir_operand(launch, LAUNCH_GRID + axis), operand);
            *tie = is_first ? found : weaker_tie(*tie, found);
        }
    }
    facts_undo(&r->facts, start);
}

// ---- In the kernel -----------------------------------------------------------------------------

static const LaunchBounds *bounds_of_kernel(const Ranges *r)
{
    return r->launch_bounds ? r->launch_bounds[r->kernel->id] : NULL;
}

Interval launch_bounds_of_count(const Ranges *r, size_t operand, Wide most)
{
    const LaunchBounds *bounds = bounds_of_kernel(r);
    Interval any = {1, most}, known = bounds ? interval_meet(any, bounds->operands[operand]) : any;
    return known.low <= known.high ? known : any;
}

void launch_bounds_assume(Ranges *r)
{
    const LaunchBounds *bounds = bounds_of_kernel(r);
    const IrValues *parameters = &r->kernel->func->body->parameters;
    for (size_t k = 0; bounds && k < parameters->count; k++) {
        IrValue *parameter = parameters->items[k];
        Interval range = bounds->operands[LAUNCH_ARGUMENTS + k];
        if (!value_is_integer(parameter) || range.low > range.high)
            continue;
        if (range.low == range.high && interval_contains((Interval){INT32_MIN, INT32_MAX}, range))
            value_set(r, parameter, poly_constant(&r->scratch, (int64_t)range.low));
        else
            value_set_atom(r, parameter, range);
        for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
            GridTie tie = bounds->ties[k * MAX_FORALL_AXES + axis];
            if (tie.divisor == 0)
                continue;
            Poly groups = r->threads[THREAD_GRID_DIM][axis];
            facts_assume(&r->facts, room_left(r, tie, groups, ranges_exact(r, parameter)),
                         IS_NOT_NEGATIVE);
        }
    }
}

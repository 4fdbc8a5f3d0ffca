// Collapsing: in `forall i` over `for j`, where the trips are independent too, `j` becomes an axis.
// Several loops over one range can go together, and from inside other loops, as in
//
//     for j in 0..n: c[i, j] = 0.0
//     for k in 0..n
//         for j in 0..n: c[i, j] += a[i, k] * b[k, j]
//
// Each is replaced by its body. That keeps the order of all that is done for one `j`, so it is
// right if no two values of `j` share an element that is written, and nothing else has an effect.
#include <stdlib.h>

#include "analysis/affine.h"
#include "analysis/array_uses.h"
#include "analysis/cost.h"
#include "analysis/loops.h"
#include "passes/axes.h"
#include "passes/passes.h"

enum {
    MAX_RANGES_TRIED = 4,
    MAX_REPEATED_SIZE = 64, // of the code outside the loops, which each `j` comes to repeat
    // A longer body has little to gain, and its trips may share work, as random numbers do.
    MAX_BODY_SIZE = 96,
};

// Where the loops touch one buffer that is written.
typedef struct {
    const IrInst *first; // null if nowhere
    const IrValue *first_counter;
    unsigned telling_axes; // those whose index tells `j`, alike in every access
} Claim;

typedef struct {
    Arena *arena;
    const IrRegion *body;
    const ArrayUse *uses;
    Affine affine;
    LoopCounter range;
    TripCount trips;
    IrInsts loops;
    uint64_t repeated_size;
} Collapser;

// ---- The loops ---------------------------------------------------------------------------------

// Whether it carries nothing but a counter that rises by ones.
static bool only_counts(const IrInst *inst, LoopCounter *counter)
{
    return inst->op == IR_LOOP && inst->results.count == 1 && loop_is_plain_count(inst, counter) &&
           counter->step == 1 && !counter->includes_end && counter->value->type == SCALAR_I32;
}

static bool is_written(const Collapser *c, const IrInst *inst)
{
    return ir_accesses_buffer(inst) && c->uses[ir_access_array(inst)->position].written;
}

// ---- Whether their trips are independent -------------------------------------------------------

// The index with the counter taken out, or lost unless it differs for every `j` and depends on
// nothing else that an iteration may change.
static Poly without_counter(Collapser *c, const IrValue *index, const IrValue *counter,
                            int64_t *slope)
{
    Poly form = affine_of(&c->affine, index);
    AtomId moving = poly_top(affine_of(&c->affine, counter));
    Poly factor = poly_slope(c->arena, form, moving);
    *slope = poly_is_constant(factor) ? poly_offset(factor) : 0;
    bool cannot_wrap = llabs(*slope) == 1 || (c->trips.is_exact && llabs(*slope) <= INT32_MAX &&
                                              (uint64_t)llabs(*slope) * c->trips.most <= INT32_MAX);
    Poly rest = poly_substitute(c->arena, form, moving, (Poly){0});
    POLY_FOR_EACH_ATOM (atom, rest) {
        if (affine_value(&c->affine, atom)->region != c->body)
            return POLY_LOST;
    }
    return *slope != 0 && cannot_wrap ? rest : POLY_LOST;
}

static bool agree_on_axis(Collapser *c, const Claim *claim, const IrInst *access,
                          const IrValue *counter, uint32_t axis)
{
    int64_t slopes[2];
    Poly first =
        without_counter(c, ir_access_index(claim->first, axis), claim->first_counter, &slopes[0]);
    Poly own = without_counter(c, ir_access_index(access, axis), counter, &slopes[1]);
    return !own.lost && !first.lost && poly_equal(first, own) && slopes[0] == slopes[1];
}

static bool keeps_to_its_trip(Collapser *c, Claim *claim, const IrInst *access,
                              const IrValue *counter)
{
    if (!claim->first)
        *claim = (Claim){access, counter, (1U << access->access.axes) - 1};
    if (access->access.axes != claim->first->access.axes)
        return false;
    for (uint32_t k = 0; k < access->access.axes; k++) {
        const IrValue *size = ir_access_size(access, k);
        if (size != ir_access_size(claim->first, k) ||
            !(size->is_constant || size->region == c->body))
            return false;
        if (!agree_on_axis(c, claim, access, counter, k))
            claim->telling_axes &= ~(1U << k);
    }
    return claim->telling_axes != 0;
}

// `claims` has a place for each of the kernel's parameters, and gains those of this loop.
static bool has_independent_trips(Collapser *c, Claim *claims, const IrInst *loop)
{
    const IrRegion *body = loop->regions[IR_BODY];
    const IrValue *counter = loop->regions[IR_HEADER]->parameters.items[0];
    IR_FOR_EACH (inst, body) {
        if (is_written(c, inst) &&
            !keeps_to_its_trip(c, &claims[ir_access_array(inst)->position], inst, counter))
            return false;
        bool writes_an_array = inst->op == IR_STORE || inst->op == IR_CLEAR;
        if (inst->op == IR_COPY || (writes_an_array && !ir_accesses_buffer(inst) &&
                                    !ir_defined_within(ir_operand(inst, 0), body)))
            return false;
    }
    return true;
}

static Claim *no_claims(const Collapser *c)
{
    return arena_array(c->arena, Claim, c->body->parameters.count);
}

// ---- Finding them ------------------------------------------------------------------------------

static uint64_t one_trip(void *context, const IrInst *loop)
{
    (void)context, (void)loop;
    return 1;
}

static bool can_go(Collapser *c, const IrInst *inst)
{
    LoopCounter counter;
    return only_counts(inst, &counter) && counter.first == c->range.first &&
           counter.end == c->range.end &&
           cost_of(&(CostModel){cost_size, one_trip, NULL}, inst) <= MAX_BODY_SIZE &&
           has_independent_trips(c, no_claims(c), inst);
}

// Whether few iterations may come to what the instruction holds, while all would pay for its range.
// Under a loop that stores, as in a sparse product, the output is as large as both ranges anyway.
static bool may_seldom_run(const IrInst *inst)
{
    return inst->op == IR_IF ||
           (!loop_trip_count(inst).is_exact && !ir_contains(inst->regions[IR_BODY], IR_STORE));
}

// Lists the region's loops that can go. Gives whether the rest of it can be repeated.
static bool gather_loops(Collapser *c, const IrRegion *region)
{
    for (IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        if (can_go(c, inst)) {
            vec_push(c->arena, &c->loops, inst);
            continue;
        }
        size_t before = c->loops.count;
        for (size_t k = 0; k < inst->region_count; k++) {
            if (!gather_loops(c, inst->regions[k]))
                return false;
        }
        c->repeated_size += cost_size(inst);
        if (ir_op_effect(inst->op) == EFFECT_WRITE || ir_live_checks(inst) || is_written(c, inst) ||
            (c->loops.count > before && may_seldom_run(inst)) ||
            (inst->op == IR_LOOP && (c->loops.count == before || !loop_is_sure_to_end(inst))))
            return false;
    }
    return c->repeated_size <= MAX_REPEATED_SIZE;
}

static bool find_loops(Collapser *c)
{
    c->loops.count = c->repeated_size = 0;
    bool can = gather_loops(c, c->body) && c->loops.count > 0;
    Claim *claims = no_claims(c);
    for (size_t k = 0; can && k < c->loops.count; k++)
        can = has_independent_trips(c, claims, c->loops.items[k]);
    return can;
}

static bool find_range(Collapser *c, const IrInst *launch)
{
    unsigned tries = 0;
    IR_FOR_EACH (inst, c->body) {
        if (!only_counts(inst, &c->range) || !axes_host_knows(launch, c->range.first) ||
            !axes_host_knows(launch, c->range.end))
            continue;
        c->trips = loop_trip_count(inst);
        if (c->trips.is_bounded && c->trips.most < MIN_AXIS_LENGTH)
            continue;
        if (tries++ == MAX_RANGES_TRIED)
            return false;
        if (find_loops(c))
            return true;
    }
    return false;
}

// ---- Collapsing --------------------------------------------------------------------------------

static void collapse(IrModule *module, IrInst *launch, const Collapser *c)
{
    IrValue *start = axes_on_host(module, launch, c->range.first);
    IrValue *variable = axes_add(module, launch, start, axes_on_host(module, launch, c->range.end));
    for (size_t k = 0; k < c->loops.count; k++) {
        IrInst *loop = c->loops.items[k];
        IrValue *counter = loop->regions[IR_HEADER]->parameters.items[0];
        variable->name = variable->name ? variable->name : counter->name;
        counter->successor = variable;
        ir_result(loop)->successor = c->range.end;
        IrBuilder b = ir_builder_before(module, loop, SIDE_DEVICE);
        ir_move_code(&b, loop->regions[IR_HEADER]);
        ir_move_code(&b, loop->regions[IR_BODY]);
        ir_remove(loop);
    }
    ir_resolve_region(c->body);
    pass_tidy(module, launch->kernel->func);
}

bool axes_collapse(IrModule *module, IrInst *launch)
{
    const IrFunc *func = launch->kernel->func;
    Arena scratch = arena_scratch(module->arena);
    Collapser c = {&scratch, func->body, array_uses_find(&scratch, func),
                   .affine = affine_create(&scratch, SIDE_DEVICE)};
    bool collapses = find_range(&c, launch);
    if (collapses)
        collapse(module, launch, &c);
    arena_destroy(&scratch);
    return collapses;
}

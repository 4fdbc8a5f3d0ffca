// What the branches around two accesses tell, beyond the facts of the range analysis: the
// conditions that hold in one of several ways, and those that depend on what an array holds.
//
// A lattice's bounce-back needs both. A cell writes to its neighbour unless that is solid or beyond
// the edge, and otherwise to the place that the neighbour would have written, had it not been
// solid.
#include "analysis/conditions.h"
#include "prove/splits.h"

enum {
    MAX_GUARD_DEPTH = 16, // branches around an access, innermost first
    MAX_STEPS = 256,      // into the operands of one condition, or of two
    MAX_TWINS = 32,
};

// ---- Values ------------------------------------------------------------------------------------

static bool is_integer(const IrValue *value)
{
    return !value->array && scalar_is_integer(value->type);
}

// Equal polynomials make equal values, even if they wrap.
static Poly congruent(const Problem *p, const IrValue *value, AtomId which)
{
    return value->is_constant ? poly_constant(p->arena, value->constant.i)
                              : problem_in_iteration(p, p->ranges->values[value->id].poly, which);
}

// Lost if no polynomial is known to equal it.
static Poly exact(const Problem *p, const IrValue *value, AtomId which)
{
    if (facts_prove_within(p->facts, congruent(p, value, 0), interval_of_type(value->type)))
        return congruent(p, value, which);
    const Atom *wrapped = value->is_constant ? NULL : p->ranges->values[value->id].wrapped;
    return wrapped ? problem_in_iteration(p, facts_poly(p->facts, wrapped), which) : POLY_LOST;
}

static bool reads_fixed_contents(const Problem *p, const IrInst *inst)
{
    return inst && inst->op == IR_LOAD &&
           (ir_access_array(inst)->array->contents ||
            (ir_accesses_buffer(inst) && !ranges_kernel_writes(p->ranges, ir_access_array(inst))));
}

// Whether rows can say nothing of it.
static bool is_opaque(const Problem *p, const IrValue *value)
{
    return !is_integer(value) || poly_has_varying_product(congruent(p, value, 0));
}

// ---- Assuming ----------------------------------------------------------------------------------

static const BranchClaim *prepend(const Problem *p, BranchClaim claim, const BranchClaim *older)
{
    claim.older = older;
    return arena_copy(p->arena, &claim, sizeof claim);
}

static void assume_comparison(Subcase *split, BranchClaim claim)
{
    Problem *p = &split->problem;
    const IrInst *test = claim.condition->inst;
    const IrValue *left = ir_operand(test, 0), *right = ir_operand(test, 1);
    if (is_opaque(p, left) || is_opaque(p, right)) {
        split->opaque = prepend(p, claim, split->opaque);
        return;
    }
    Poly gap = poly_subtract(p->arena, exact(p, right, claim.which), exact(p, left, claim.which));
    if (test->op == IR_EQ || test->op == IR_NE) {
        problem_assume(p, gap, (test->op == IR_EQ) == claim.truth ? IS_ZERO : IS_NOT_ZERO);
        return;
    }
    gap = poly_shift(p->arena, gap, test->op == IR_LT ? -1 : 0);
    problem_assume(p, claim.truth ? gap : poly_complement(p->arena, gap), IS_NOT_NEGATIVE);
}

void claims_assume(Subcase *split, IrValue *condition, bool truth, AtomId which)
{
    Literals literals;
    condition_implies(condition, truth, &literals);
    for (size_t i = 0; i < literals.count; i++) {
        BranchClaim claim = {literals.items[i].value, literals.items[i].truth, .which = which};
        const IrInst *inst = claim.condition->inst;
        if (claim.condition->is_constant)
            split->problem.system.refuted = true;
        else if (!inst || !literals.items[i].is_leaf)
            continue;
        else if (ir_is_arith(inst->op) && arith_is_comparison((ArithOp)inst->op))
            assume_comparison(split, claim);
        else if (inst->op == IR_AND || inst->op == IR_OR || inst->op == IR_SELECT ||
                 inst->op == IR_IF)
            split->alternatives = prepend(&split->problem, claim, split->alternatives);
    }
}

// Brings in the atoms of what a condition is made of, so that their premises can be granted once
// for all cases. What only an arm computes has to wait, since its definition may not hold outside.
static void mention_operands(Problem *p, const IrValue *value, AtomId which, unsigned *steps)
{
    const IrInst *inst = value->inst;
    if (!inst || value->array || ++*steps > MAX_STEPS)
        return;
    if (!is_opaque(p, value) && ir_region_holds(inst->parent, p->rivals->accesses[which]->region)) {
        problem_mention(p, congruent(p, value, which));
        problem_mention(p, exact(p, value, which));
    }
    Pick pick;
    if (value->type == SCALAR_BOOL && value_is_pick(value, &pick)) {
        mention_operands(p, pick.arms[IR_THEN], which, steps);
        mention_operands(p, pick.arms[IR_ELSE], which, steps);
    }
    bool is_transparent = inst->op != IR_LOOP && inst->op != IR_CAPTURE &&
                          (is_opaque(p, value) || inst->op == IR_LOAD || inst->op == IR_CAST ||
                           !ir_region_holds(inst->parent, p->rivals->accesses[which]->region));
    for (size_t i = 0; is_transparent && i < inst->operands.count; i++)
        mention_operands(p, ir_operand(inst, i), which, steps);
}

void claims_gather(Subcase *split)
{
    for (AtomId which = 0; which < 2; which++) {
        const IrRegion *region = split->problem.rivals->accesses[which]->region;
        for (unsigned depth = 0;
             region->owner && region->owner->op != IR_FORALL && depth < MAX_GUARD_DEPTH;
             region = region->owner->parent, depth++) {
            if (region->owner->op != IR_IF)
                continue;
            IrValue *condition = ir_operand(region->owner, 0);
            mention_operands(&split->problem, condition, which, &(unsigned){0});
            claims_assume(split, condition, region == region->owner->regions[IR_THEN], which);
        }
    }
}

// The first operand either settles an AND or an OR, or leaves it to the second.
bool claims_split(const Subcase *split, Subcases *arms)
{
    const BranchClaim *claim = split->alternatives;
    if (!claim)
        return false;
    const IrInst *inst = claim->condition->inst;
    Pick pick = {ir_operand(inst, 0), {NULL, NULL}};
    if (!value_is_pick(claim->condition, &pick))
        pick.arms[inst->op == IR_AND ? IR_THEN : IR_ELSE] = ir_operand(inst, 1);
    for (size_t side = IR_THEN; side <= IR_ELSE; side++) {
        Subcase *arm = split_add_arm(split, arms);
        arm->alternatives = claim->older;
        claims_assume(arm, pick.condition, side == IR_THEN, claim->which);
        if (pick.arms[side])
            claims_assume(arm, pick.arms[side], claim->truth, claim->which);
    }
    return true;
}

// ---- Twins -------------------------------------------------------------------------------------

typedef struct {
    const Problem *problem;
    Polys gaps;
    unsigned steps;
} Matcher;

static bool match(Matcher *m, const IrValue *first, const IrValue *second);

// Arithmetic on floats may be rounded in one way here and in another there.
static bool are_one_function(const Problem *p, const IrValue *first, const IrValue *second)
{
    const IrInst *a = first->inst, *b = second->inst;
    if (!a || !b || a->op != b->op || a->operands.count != b->operands.count)
        return false;
    if (a->op == IR_LOAD)
        return reads_fixed_contents(p, a) &&
               a->access.first_field + first->position == b->access.first_field + second->position;
    return (ir_is_arith(a->op) || a->op == IR_CAST) && !scalar_is_float(first->type) &&
           !scalar_is_float(ir_operand(a, 0)->type);
}

static bool match_operands(Matcher *m, const IrInst *first, const IrInst *second)
{
    size_t count = m->gaps.count;
    for (size_t i = 0; i < first->operands.count; i++) {
        if (!match(m, ir_operand(first, i), ir_operand(second, i))) {
            m->gaps.count = count;
            return false;
        }
    }
    return true;
}

// Whether the values, one in each iteration, are equal once the gaps that it adds are zero.
static bool match(Matcher *m, const IrValue *first, const IrValue *second)
{
    const Problem *p = m->problem;
    if (first->array || second->array)
        return first == second;
    if (first->type != second->type || ++m->steps > MAX_STEPS)
        return false;
    if (first == second &&
        (first->is_constant || p->ranges->values[first->id].invariance != VARYING))
        return true;
    if ((is_opaque(p, first) || reads_fixed_contents(p, first->inst)) &&
        are_one_function(p, first, second) && match_operands(m, first->inst, second->inst))
        return true;
    Poly gap = is_integer(first) ? poly_subtract(p->arena, congruent(p, first, 0),
                                                 congruent(p, second, ATOM_SECOND))
                                 : POLY_LOST;
    if (!gap.lost && gap.count > 0)
        vec_push(p->arena, &m->gaps, gap);
    return !gap.lost;
}

// As EQ, LT, or LE of floats, for which that is not the opposite of an LT.
typedef struct {
    IrOp op;
    const IrValue *operands[2];
    bool truth;
} PlainTest;

static PlainTest plain_test(const BranchClaim *claim)
{
    const IrInst *test = claim->condition->inst;
    const IrValue *left = ir_operand(test, 0), *right = ir_operand(test, 1);
    if (test->op == IR_NE)
        return (PlainTest){IR_EQ, {left, right}, !claim->truth};
    if (test->op == IR_LE && is_integer(left))
        return (PlainTest){IR_LT, {right, left}, !claim->truth};
    return (PlainTest){test->op, {left, right}, claim->truth};
}

static void find_opposite_tests(const Subcase *split, TwinsList *list)
{
    for (const BranchClaim *first = split->opaque; first; first = first->older) {
        for (const BranchClaim *second = split->opaque; second && !first->which;
             second = second->older) {
            PlainTest a = plain_test(first), b = plain_test(second);
            Matcher m = {.problem = &split->problem};
            if (second->which && a.op == b.op && a.truth != b.truth && list->count < MAX_TWINS &&
                match(&m, a.operands[0], b.operands[0]) && match(&m, a.operands[1], b.operands[1]))
                vec_push(m.problem->arena, list, (Twins){m.gaps, POLY_LOST});
        }
    }
}

// Null unless the atom is what an array with fixed contents holds, in the iteration of `which`.
static const IrValue *read_value(const Problem *p, AtomId id, AtomId which)
{
    const Atom *atom = facts_atom(p->facts, id);
    bool is_read = (id & ATOM_SECOND) == which && atom->value && atom->wrap_bits == 0 &&
                   reads_fixed_contents(p, atom->value->inst);
    return is_read ? atom->value : NULL;
}

static void find_equal_reads(const Problem *p, TwinsList *list)
{
    for (size_t i = 0; i < p->atom_count; i++) {
        const IrValue *first = read_value(p, p->atoms[i], 0);
        for (size_t k = 0; first && k < p->atom_count && list->count < MAX_TWINS; k++) {
            const IrValue *second = read_value(p, p->atoms[k], ATOM_SECOND);
            Matcher m = {.problem = p};
            if (second && are_one_function(p, first, second) &&
                match_operands(&m, first->inst, second->inst))
                vec_push(p->arena, list,
                         (Twins){m.gaps, poly_subtract(p->arena, poly_atom(p->arena, p->atoms[i]),
                                                       poly_atom(p->arena, p->atoms[k]))});
        }
    }
}

TwinsList claims_find_twins(const Subcase *split)
{
    TwinsList list = {0};
    find_opposite_tests(split, &list);
    find_equal_reads(&split->problem, &list);
    return list;
}

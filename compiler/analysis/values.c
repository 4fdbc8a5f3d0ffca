// What each integer operation means as a polynomial, or as an atom with facts about it.
#include "analysis/values.h"

#include "analysis/conditions.h"

enum {
    MAX_VALUE_TERMS = 12,
    MAX_HOST_COST = 64,
    MAX_WRAP_CHAIN = 4,
};

// ---- Values and their polynomials --------------------------------------------------------------

static Atom *new_atom(Ranges *r, IrValue *value, Interval range)
{
    Invariance invariance = value_info(r, value)->invariance;
    Atom *atom = facts_new_atom(&r->facts, interval_meet(range, interval_of_type(value->type)),
                                invariance == VARYING);
    atom->value = value;
    atom->on_host = invariance == KNOWN_TO_HOST;
    return atom;
}

Atom *value_set_atom(Ranges *r, IrValue *value, Interval range)
{
    Atom *atom = new_atom(r, value, range);
    value_info(r, value)->poly = poly_atom(&r->arena, atom->id);
    return atom;
}

Atom *value_set_unknown(Ranges *r, IrValue *value)
{
    return value_set_atom(r, value, interval_of_type(value->type));
}

void value_set(Ranges *r, IrValue *value, Poly poly)
{
    Interval range = facts_range(&r->facts, poly);
    bool fits = interval_contains(interval_of_type(value->type), range);
    if (!fits && scalar_bits(value->type) <= 32)
        poly = poly_wrap_32(&r->scratch, poly);
    if (!poly.lost && poly.count <= MAX_VALUE_TERMS)
        value_info(r, value)->poly = poly_copy(&r->arena, poly);
    else
        value_set_atom(r, value, fits ? range : interval_of_type(value->type));
}

// Once a value has needed an atom, guards speak of that atom, so later values build on it too.
Poly value_congruent(Ranges *r, const IrValue *value)
{
    const ValueInfo *info = value_info(r, value);
    if (info->wrapped && !info->wrapped->now.did_not_wrap)
        return facts_poly(&r->facts, info->wrapped);
    return value->is_constant ? poly_constant(&r->scratch, value->constant.i) : info->poly;
}

// Two congruent numbers that are less than the modulus apart are equal.
static bool cannot_have_wrapped(Ranges *r, const Atom *atom)
{
    Wide reach = ((Wide)1 << atom->wrap_bits) - 1;
    Interval near = {atom->now.range.high - reach, atom->now.range.low + reach};
    return facts_prove_within(&r->facts, atom->unwrapped, near);
}

static bool try_unwrap(Ranges *r, Atom *atom, unsigned depth)
{
    if (atom->now.did_not_wrap)
        return true;
    if (atom->wrap_bits == 0 || depth == MAX_WRAP_CHAIN || !cannot_have_wrapped(r, atom))
        return false;
    facts_change(&r->facts, atom)->did_not_wrap = true;
    Poly difference = poly_subtract(&r->scratch, facts_poly(&r->facts, atom), atom->unwrapped);
    facts_assume(&r->facts, difference, IS_ZERO);
    POLY_FOR_EACH_ATOM (inner, atom->unwrapped)
        try_unwrap(r, facts_atom(&r->facts, inner), depth + 1);
    return true;
}

static Atom *new_wrapped(Ranges *r, IrValue *value, Poly poly)
{
    Interval type = interval_of_type(value->type);
    Atom *atom = new_atom(r, value, type);
    atom->wrap_bits = (uint8_t)scalar_bits(value->type);
    atom->unwrapped = poly_copy(&r->arena, poly);
    if (atom->wrap_bits > 32)
        return atom;
    Arena *scratch = &r->scratch;
    Poly above_low = poly_shift(scratch, poly, (int64_t)-type.low);
    Poly below_high = poly_subtract(scratch, poly_constant(scratch, (int64_t)type.high), poly);
    facts_record(&r->facts, &atom->premises, above_low, IS_NOT_NEGATIVE);
    facts_record(&r->facts, &atom->premises, below_high, IS_NOT_NEGATIVE);
    facts_record(&r->facts, &atom->consequences,
                 poly_subtract(scratch, facts_poly(&r->facts, atom), poly), IS_ZERO);
    return atom;
}

// Moves the polynomial by whole turns of the type, so that its lowest value is inside.
static Poly turn_into_type(Ranges *r, Poly poly, ScalarType type)
{
    Interval range = facts_range(&r->facts, poly);
    Interval inside = interval_of_type(type);
    Wide turn = inside.high - inside.low + 1;
    Wide shift = -turn * wide_floor_divide(range.low - inside.low, turn);
    if (shift == 0 || range.high + shift > inside.high || shift > INT64_MAX || shift < -INT64_MAX)
        return poly;
    return poly_shift(&r->scratch, poly, (int64_t)shift);
}

Poly ranges_peek(Ranges *r, IrValue *value)
{
    Atom *wrapped = value_info(r, value)->wrapped;
    if (wrapped)
        return try_unwrap(r, wrapped, 0) ? wrapped->unwrapped : facts_poly(&r->facts, wrapped);
    Poly poly = value_congruent(r, value);
    if (interval_contains(interval_of_type(value->type), facts_range(&r->facts, poly)))
        return poly;
    Poly turned = turn_into_type(r, poly, value->type);
    return facts_prove_within(&r->facts, turned, interval_of_type(value->type)) ? turned
                                                                                : POLY_LOST;
}

Poly ranges_exact(Ranges *r, IrValue *value)
{
    Poly poly = ranges_peek(r, value);
    if (!poly.lost)
        return poly;
    ValueInfo *info = value_info(r, value);
    info->wrapped = new_wrapped(r, value, value_congruent(r, value));
    return facts_poly(&r->facts, info->wrapped);
}

static bool is_inside(Ranges *r, Poly index, Poly size)
{
    return facts_prove(&r->facts, index) &&
           facts_refute(&r->facts, poly_subtract(&r->scratch, index, size));
}

bool ranges_index_is_inside(Ranges *r, const IrInst *access, size_t axis, Poly *index)
{
    IrValue *value = ir_access_index(access, axis);
    Poly size = ranges_exact(r, ir_access_size(access, axis));

    // An index is at least as wide as a size, so a polynomial below the size has not wrapped.
    Poly congruent = *index = value_congruent(r, value);
    if (is_inside(r, congruent, size))
        return true;
    *index = ranges_exact(r, value);
    return !poly_equal(*index, congruent) && is_inside(r, *index, size);
}

// ---- Conditions and choices --------------------------------------------------------------------

// The claim that a comparison of integers has this outcome. False for any other value.
static bool read_comparison(Ranges *r, const IrValue *condition, bool truth, Fact *claim)
{
    const IrInst *inst = condition->inst;
    if (!inst || !ir_is_arith(inst->op) || !arith_is_comparison((ArithOp)inst->op) ||
        !value_is_integer(ir_operand(inst, 0)))
        return false;
    Poly left = ranges_exact(r, ir_operand(inst, 0));
    Poly gap = poly_subtract(&r->scratch, ranges_exact(r, ir_operand(inst, 1)), left);
    if (inst->op == IR_EQ || inst->op == IR_NE) {
        *claim = (Fact){gap, .relation = (inst->op == IR_EQ) == truth ? IS_ZERO : IS_NOT_ZERO};
        return true;
    }
    if (inst->op == IR_LT)
        gap = poly_shift(&r->scratch, gap, -1);
    *claim = (Fact){truth ? gap : poly_complement(&r->scratch, gap), .relation = IS_NOT_NEGATIVE};
    return true;
}

// A flag that all iterations share tells that two branches on it never both run.
static void assume_flag(Ranges *r, IrValue *flag, bool truth)
{
    ValueInfo *info = value_info(r, flag);
    if (info->invariance == VARYING || !r->kernel)
        return;
    if (!flag->is_constant && info->poly.count == 0)
        value_set_unknown(r, flag);
    facts_assume(&r->facts, poly_shift(&r->scratch, value_congruent(r, flag), -truth), IS_ZERO);
}

// Of a choice between conditions, the second if the facts rule out the first, as they do a negative
// divisor in `mod`. Otherwise null.
static IrValue *settled_arm(Ranges *r, const IrValue *condition)
{
    Pick pick;
    Fact claim;
    if (!ir_defined_by(condition, IR_SELECT) || !value_is_pick(condition, &pick) ||
        !read_comparison(r, pick.condition, true, &claim) || claim.relation != IS_NOT_NEGATIVE)
        return NULL;
    return facts_refute(&r->facts, claim.poly) ? pick.arms[IR_ELSE] : NULL;
}

bool value_assume(Ranges *r, IrValue *condition, bool truth)
{
    Literals literals;
    condition_implies(condition, truth, &literals);
    bool is_complete = literals.count < MAX_LITERALS;
    for (size_t i = 0; i < literals.count; i++) {
        const Literal *literal = &literals.items[i];
        Fact claim;
        if (read_comparison(r, literal->value, literal->truth, &claim)) {
            facts_assume(&r->facts, claim.poly, claim.relation);
            is_complete &= !claim.poly.lost;
        } else if (literal->is_leaf) {
            IrValue *arm = settled_arm(r, literal->value);
            if (arm && !arm->is_constant)
                value_assume(r, arm, literal->truth);
            assume_flag(r, literal->value, literal->truth);
            is_complete = false;
        }
    }
    return is_complete;
}

void choices_add(Ranges *r, Choices *choices, Poly value, FactsMark start)
{
    if (r->facts.impossible)
        return;
    Interval range = facts_range(&r->facts, value);
    choices->range = choices->count > 0 ? interval_hull(choices->range, range) : range;
    choices->choices[choices->count++] =
        (Choice){poly_copy(&r->arena, value), r->facts.path, start.path};
}

Atom *value_set_choices(Ranges *r, IrValue *value, const Choices *choices)
{
    Atom *atom = value_set_atom(r, value, choices->range);
    atom->choice_count = choices->count;
    atom->choices = arena_copy(&r->arena, choices->choices, choices->count * sizeof(Choice));
    return atom;
}

static void evaluate_select(Ranges *r, IrInst *inst)
{
    Choices choices = {0};
    for (size_t arm = IR_THEN; arm <= IR_ELSE; arm++) {
        FactsMark start = facts_mark(&r->facts);
        value_assume(r, ir_operand(inst, 0), arm == IR_THEN);
        choices_add(r, &choices, ranges_exact(r, ir_operand(inst, 1 + arm)), start);
        facts_undo(&r->facts, start);
    }
    value_set_choices(r, ir_result(inst), &choices);
}

void value_define_bound(Ranges *r, Atom *atom, Poly bound, int direction)
{
    Poly gap = poly_combine(&r->scratch, facts_poly(&r->facts, atom), direction, bound, -direction);
    if (facts_range(&r->facts, gap).low < 0)
        facts_record(&r->facts, &atom->definition, gap, IS_NOT_NEGATIVE);
}

// The greater of two for direction 1, the lesser for -1.
static void set_extreme(Ranges *r, IrValue *value, Poly a, Poly b, int direction)
{
    Poly lead = poly_combine(&r->scratch, a, direction, b, -direction);
    Choices choices = {0};
    for (int pick_a = 0; pick_a <= 1; pick_a++) {
        FactsMark start = facts_mark(&r->facts);
        facts_assume(&r->facts, pick_a ? lead : poly_complement(&r->scratch, lead),
                     IS_NOT_NEGATIVE);
        choices_add(r, &choices, pick_a ? a : b, start);
        facts_undo(&r->facts, start);
    }
    if (choices.count == 1) {
        value_set(r, value, choices.choices[0].value);
        return;
    }
    Interval of_a = facts_range(&r->facts, a);
    Interval of_b = facts_range(&r->facts, b);
    if (direction > 0)
        choices.range.low = wide_max(choices.range.low, wide_max(of_a.low, of_b.low));
    else
        choices.range.high = wide_min(choices.range.high, wide_min(of_a.high, of_b.high));
    Atom *atom = value_set_choices(r, value, &choices);
    value_define_bound(r, atom, a, direction);
    value_define_bound(r, atom, b, direction);
}

// The lowest value of a signed type is its own absolute value.
static void evaluate_abs(Ranges *r, IrValue *value, Poly operand)
{
    Poly negated = poly_scale(&r->scratch, operand, -1);
    if (scalar_is_unsigned(value->type))
        value_set(r, value, operand);
    else if (facts_prove_within(&r->facts, negated, interval_of_type(value->type)))
        set_extreme(r, value, operand, negated, 1);
    else
        value_set_unknown(r, value);
}

// ---- Division ----------------------------------------------------------------------------------

// Dividing by a positive number gives the same in every type. `doubtful` is the type if the divisor
// may not be one, else bool.
typedef struct {
    ScalarType doubtful;
    uint32_t floors;
} DivisionKind;

// A number below `h * divisor` has a quotient below `h`. The prover finds that when it is asked,
// but not as a step in a question about `quotient * divisor`.
static void bound_quotient(Ranges *r, const Fact **list, const Atom *quotient, Poly dividend,
                           Poly divisor)
{
    Facts *facts = &r->facts;
    Arena *scratch = &r->scratch;
    if (poly_is_constant(divisor) || divisor.lost || !poly_varies(dividend))
        return;
    const Atom *variable = facts_atom(facts, poly_top(dividend));
    for (const Fact *bound = variable->definition; bound; bound = bound->older) {
        Poly end = poly_shift(scratch, poly_add(scratch, bound->poly, dividend), 1);
        Poly rows = poly_divide(scratch, end, divisor);
        if (bound->relation == IS_NOT_NEGATIVE && !poly_varies(end) &&
            poly_equal(poly_multiply(scratch, rows, divisor), end))
            facts_record(
                facts, list,
                poly_shift(scratch, poly_subtract(scratch, rows, facts_poly(facts, quotient)), -1),
                IS_NOT_NEGATIVE);
    }
}

// As i * (i + 1) is, even if it has wrapped. Modulo 2, a power of an atom is that atom.
static bool is_always_even(Ranges *r, Poly poly)
{
    const Atom *top = poly_top(poly) ? facts_atom(&r->facts, poly_top(poly)) : NULL;
    if (top && top->wrap_bits > 0 && poly_equal(poly, facts_poly(&r->facts, top)))
        poly = top->unwrapped;
    Poly sum = poly.lost ? POLY_LOST : (Poly){0};
    for (uint32_t i = 0; i < poly.count; i++) {
        const AtomId *atoms = poly.terms[i].atoms;
        Poly product = poly_constant(&r->scratch, poly.terms[i].coefficient % 2);
        for (size_t k = 0; k < MAX_DEGREE && atoms[k]; k++) {
            if (k == 0 || atoms[k] != atoms[k - 1])
                product = poly_multiply(&r->scratch, product, poly_atom(&r->scratch, atoms[k]));
        }
        sum = poly_add(&r->scratch, sum, product);
    }
    return !sum.lost && poly_content(sum) % 2 == 0;
}

static void define_division(Ranges *r, Division *division, Poly dividend, Poly divisor,
                            DivisionKind kind)
{
    Facts *facts = &r->facts;
    Arena *scratch = &r->scratch;
    bool is_positive = kind.doubtful == SCALAR_BOOL;
    bool is_natural = facts_prove(facts, dividend);
    Interval top = facts_range(facts, dividend);
    Interval bottom = facts_range(facts, divisor);
    Interval rest = interval_of_type(kind.doubtful);
    Interval times = rest;
    if (is_positive) {
        top.low = is_natural ? wide_max(top.low, 0) : top.low;
        bottom = (Interval){wide_max(bottom.low, 1), wide_max(bottom.high, 1)};
        rest = (Interval){is_natural || kind.floors ? 0 : 1 - bottom.high, bottom.high - 1};
        times.low = wide_floor_divide(top.low, top.low < 0 ? bottom.low : bottom.high);
        times.high = top.high < 0 ? 0 : top.high / bottom.low;
        if (top.low == -WIDE_INFINITY || top.high == WIDE_INFINITY)
            times = interval_hull(times, top);
        if (poly_is_constant(divisor) && poly_offset(divisor) == 2 && is_always_even(r, dividend))
            rest = (Interval){0, 0};
    }
    bool varies = poly_varies(dividend) || poly_varies(divisor);
    Atom *remainder = division->remainder = facts_new_atom(facts, rest, varies);
    Atom *quotient = division->quotient = facts_new_atom(facts, times, varies);
    Poly left = facts_poly(facts, remainder);
    Poly whole = poly_multiply(scratch, facts_poly(facts, quotient), divisor);
    Poly below_divisor = poly_shift(scratch, divisor, -1);

    // A zero divisor is a fault, so only a negative one need be ruled out by a premise.
    const Fact *list = NULL;
    facts_record(facts, &list, poly_subtract(scratch, poly_add(scratch, whole, left), dividend),
                 IS_ZERO);
    facts_record(facts, &list, poly_subtract(scratch, below_divisor, left), IS_NOT_NEGATIVE);
    facts_record(facts, &list,
                 is_natural || kind.floors ? left : poly_add(scratch, left, below_divisor),
                 IS_NOT_NEGATIVE);
    if (!is_natural && !kind.floors)
        remainder->dividend = poly_copy(&r->arena, dividend);
    if (is_natural) {
        facts_record(facts, &list, facts_poly(facts, quotient), IS_NOT_NEGATIVE);
        facts_record(facts, &list, poly_subtract(scratch, dividend, left), IS_NOT_NEGATIVE);
        bound_quotient(r, &list, quotient, dividend, divisor);
    }
    if (is_positive) {
        quotient->definition = remainder->definition = list;
        return;
    }
    facts_record(facts, &remainder->premises, divisor, IS_NOT_NEGATIVE);
    quotient->premises = remainder->premises;
    quotient->consequences = remainder->consequences = list;
}

static const Division *divide(Ranges *r, Poly dividend, Poly divisor, DivisionKind kind)
{
    Text key = {0};
    text_append(&r->scratch, &key, (const char *)&kind, sizeof kind);
    poly_append_key(&r->scratch, &key, dividend);
    poly_append_key(&r->scratch, &key, divisor);
    void **slot = map_slot(&r->arena, &r->divisions, key.items, key.count);
    Division *division = *slot;
    if (!division || !division->quotient->now.defined || dividend.lost) {
        *slot = division = arena_new(&r->arena, Division);
        define_division(r, division, dividend, divisor, kind);
        facts_change(&r->facts, division->quotient)->defined = true;
    }
    return division;
}

const Division *value_split(Ranges *r, Poly number, Poly modulus)
{
    DivisionKind kind = {SCALAR_BOOL, .floors = !facts_prove(&r->facts, number)};
    return divide(r, number, modulus, kind);
}

void value_set_part(Ranges *r, IrValue *value, Atom *part)
{
    if (!part->now.in_scope) {
        part->value = value;
        part->on_host = value_info(r, value)->invariance == KNOWN_TO_HOST;
        facts_change(&r->facts, part)->in_scope = true;
    }
    value_set(r, value, facts_poly(&r->facts, part));
}

bool value_set_whole_quotient(Ranges *r, IrValue *value, Poly dividend, Poly divisor)
{
    bool is_whole = poly_is_constant(divisor) && poly_offset(divisor) > 0 && !dividend.lost &&
                    poly_content(dividend) % poly_offset(divisor) == 0;
    if (is_whole)
        value_set(r, value, poly_divide(&r->scratch, dividend, divisor));
    return is_whole;
}

static void evaluate_division(Ranges *r, IrInst *inst)
{
    Poly dividend = ranges_exact(r, ir_operand(inst, 0));
    Poly divisor = ranges_exact(r, ir_operand(inst, 1));
    if (inst->op == IR_DIV && value_set_whole_quotient(r, ir_result(inst), dividend, divisor))
        return;
    bool is_positive = facts_prove(&r->facts, poly_shift(&r->scratch, divisor, -1));
    DivisionKind kind = {.doubtful = is_positive ? SCALAR_BOOL : ir_result(inst)->type};
    const Division *division = divide(r, dividend, divisor, kind);
    value_set_part(r, ir_result(inst),
                   inst->op == IR_DIV ? division->quotient : division->remainder);
}

// ---- Instructions ------------------------------------------------------------------------------

static void evaluate_ring(Ranges *r, IrInst *inst)
{
    Arena *scratch = &r->scratch;
    Poly a = value_congruent(r, ir_operand(inst, 0));
    Poly b = value_congruent(r, vec_last(&inst->operands));
    value_set(r, ir_result(inst),
              inst->op == IR_ADD   ? poly_add(scratch, a, b)
              : inst->op == IR_SUB ? poly_subtract(scratch, a, b)
              : inst->op == IR_MUL ? poly_multiply(scratch, a, b)
              : inst->op == IR_NEG ? poly_scale(scratch, a, -1)
                                   : poly_complement(scratch, a));
}

static void evaluate_cast(Ranges *r, IrInst *inst)
{
    IrValue *from = ir_operand(inst, 0);
    IrValue *to = ir_result(inst);
    if (!value_is_integer(from))
        value_set_unknown(r, to);
    else if (inst->op == IR_CAPTURE || scalar_bits(to->type) > scalar_bits(from->type))
        value_set(r, to, ranges_exact(r, from));
    else
        value_set(r, to, value_congruent(r, from));
}

// A launch's constants reach operations that the simplifier could not fold.
static bool fold(Ranges *r, IrInst *inst)
{
    if (!r->shape || !ir_is_arith(inst->op))
        return false;
    IrValue *value = ir_result(inst);
    Poly a = value_congruent(r, ir_operand(inst, 0));
    Poly b = value_congruent(r, vec_last(&inst->operands));
    if (!poly_is_constant(a) || !poly_is_constant(b))
        return false;
    Scalar left = scalar_normalize(value->type, (Scalar){.i = poly_offset(a)});
    Scalar right = scalar_normalize(value->type, (Scalar){.i = poly_offset(b)});
    if ((inst->op == IR_DIV || inst->op == IR_REM) && right.i == 0)
        return false;
    Scalar result = scalar_arith((ArithOp)inst->op, value->type, left, right);
    value_set(r, value, poly_constant(&r->scratch, result.i));
    return true;
}

static void evaluate_integer(Ranges *r, IrInst *inst)
{
    IrValue *value = ir_result(inst);
    IrOp op = inst->op;
    if (fold(r, inst))
        return;
    if (op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_NEG || op == IR_NOT) {
        evaluate_ring(r, inst);
    } else if (op == IR_CAST || op == IR_BITCAST || op == IR_CAPTURE) {
        evaluate_cast(r, inst);
    } else if (op == IR_DIV || op == IR_REM) {
        evaluate_division(r, inst);
    } else if (op == IR_MIN || op == IR_MAX) {
        Poly a = ranges_exact(r, ir_operand(inst, 0));
        set_extreme(r, value, a, ranges_exact(r, ir_operand(inst, 1)), op == IR_MAX ? 1 : -1);
    } else if (op == IR_ABS) {
        evaluate_abs(r, value, ranges_exact(r, ir_operand(inst, 0)));
    } else if (op == IR_SELECT) {
        evaluate_select(r, inst);
    } else if (op == IR_SHL || op == IR_SHR || op == IR_AND || op == IR_OR || op == IR_XOR) {
        bits_evaluate(r, inst);
    } else if (op == IR_POPCOUNT || op == IR_LEADING_ZEROS || op == IR_TRAILING_ZEROS) {
        value_set_atom(r, value, (Interval){0, scalar_bits(value->type)});
    } else if (op == IR_THREAD) {
        value_set(r, value, r->threads[inst->thread.value][inst->thread.axis]);
    } else if (op == IR_STRING_LENGTH) {
        value_set_atom(r, value, (Interval){0, WIDE_INFINITY});
    } else {
        value_set_unknown(r, value);
    }
}

static bool reads_only(const Ranges *r, const IrInst *inst)
{
    if (inst->op != IR_LOAD)
        return inst->op == IR_STORAGE && ir_result(inst)->array->contents;
    const IrValue *array = ir_access_array(inst);
    return array->array->contents ||
           (array->array->space == SPACE_BUFFER && !ranges_kernel_writes(r, array));
}

// The host does not round floats as a driver does, and cannot read a buffer.
static ValueInfo device_invariance(const Ranges *r, const IrInst *inst)
{
    ValueInfo info = {.invariance = KNOWN_TO_HOST, .host_cost = 1};
    if (inst->op == IR_THREAD)
        return (ValueInfo){.invariance = threads_invariance(inst->thread.value)};
    if (ir_op_effect(inst->op) != EFFECT_NONE && !reads_only(r, inst))
        return (ValueInfo){.invariance = VARYING};
    for (size_t i = 0; i < inst->operands.count; i++) {
        const IrValue *operand = ir_operand(inst, i);
        const ValueInfo *of_operand = value_info(r, operand);
        Invariance invariance = of_operand->invariance;
        if (invariance == KNOWN_TO_HOST && (operand->array || scalar_is_float(operand->type)))
            invariance = SAME_EVERYWHERE;
        info.invariance = invariance > info.invariance ? invariance : info.invariance;
        info.host_cost += of_operand->invariance == KNOWN_TO_HOST ? of_operand->host_cost : 0;
    }
    if (info.invariance == KNOWN_TO_HOST && info.host_cost > MAX_HOST_COST)
        info.invariance = SAME_EVERYWHERE;
    return info;
}

void values_evaluate(Ranges *r, IrInst *inst)
{
    for (size_t i = 0; i < inst->results.count; i++) {
        IrValue *value = inst->results.items[i];
        if (r->kernel)
            *value_info(r, value) = device_invariance(r, inst);
        if (value_is_integer(value) && ir_op_effect(inst->op) == EFFECT_NONE)
            evaluate_integer(r, inst);
        else if (value_is_integer(value) && inst->op == IR_LOAD &&
                 ir_access_array(inst)->array->contents)
            table_read_evaluate(r, inst, value);
        else if (value_is_integer(value))
            value_set_unknown(r, value);
    }
}

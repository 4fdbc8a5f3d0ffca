// What shifts and masks mean as arithmetic: products, quotients and remainders by powers of two.
//
// A power is a constant, or has atoms among its factors: two to a shift's count, or a counter that
// doubles or halves.
#include "analysis/values.h"

enum {
    MAX_SHIFT = 60
};

// ---- Powers of two -----------------------------------------------------------------------------

static bool term_is_power(const Ranges *r, Term term)
{
    bool is = term.coefficient > 0 && (term.coefficient & (term.coefficient - 1)) == 0 &&
              term.coefficient <= (int64_t)1 << MAX_SHIFT;
    for (size_t k = 0; is && k < MAX_DEGREE && term.atoms[k]; k++) {
        const Atom *atom = facts_atom(&r->facts, term.atoms[k]);
        is = atom->is_power && atom->now.range.low > 0;
    }
    return is;
}

bool bits_is_power(Ranges *r, Poly poly)
{
    return poly.count == 1 && term_is_power(r, poly.terms[0]);
}

// One atom serves every shift by the same exponent, which runs from zero to `highest`.
static Poly power_atom(Ranges *r, Poly exponent, int highest)
{
    Text key = {0};
    poly_append_key(&r->scratch, &key, exponent);
    void **slot = map_slot(&r->arena, &r->powers, key.items, key.count);
    Atom *atom = *slot;
    if (!atom || !atom->now.defined) {
        Interval range = {1, (Wide)1 << highest};
        *slot = atom = facts_new_atom(&r->facts, range, poly_varies(exponent));
        atom->is_power = atom->on_host = true;
        atom->exponent = poly_copy(&r->arena, exponent);
        POLY_FOR_EACH_ATOM (id, exponent)
            atom->on_host &= facts_atom(&r->facts, id)->on_host;
        facts_change(&r->facts, atom)->defined = true;
    }
    return facts_poly(&r->facts, atom);
}

// Two to the shift's count. Lost if that is huge, or if a count that varies may reach the sign.
static Poly shift_factor(Ranges *r, const IrInst *shift)
{
    IrValue *count = ir_operand(shift, 1);
    unsigned width = scalar_bits(count->type);
    if (count->is_constant) {
        uint64_t bits = count->constant.u & (width - 1);
        return bits <= MAX_SHIFT ? poly_constant(&r->scratch, (int64_t)1 << bits) : POLY_LOST;
    }
    Poly exponent = ranges_exact(r, count);
    Interval range = facts_range(&r->facts, exponent);
    if (range.low > range.high ||
        !interval_contains((Interval){0, wide_min(width - 2, MAX_SHIFT)}, range))
        return POLY_LOST;
    if (poly_is_constant(exponent))
        return poly_constant(&r->scratch, (int64_t)1 << (int)range.low);
    Poly power = power_atom(r, poly_shift(&r->scratch, exponent, (int64_t)-range.low),
                            (int)(range.high - range.low));
    return poly_scale(&r->scratch, power, (int64_t)1 << (int)range.low);
}

// ---- Shifts ------------------------------------------------------------------------------------

static void evaluate_shift_left(Ranges *r, IrInst *inst)
{
    IrValue *value = ir_result(inst);
    Poly factor = shift_factor(r, inst);
    if (!factor.lost) {
        Poly number = value_congruent(r, ir_operand(inst, 0));
        value_set(r, value, poly_multiply(&r->scratch, number, factor));
        return;
    }
    Interval count = facts_range(&r->facts, ranges_exact(r, ir_operand(inst, 1)));
    Interval range = interval_of_type(value->type);
    if (count.low <= count.high &&
        interval_contains((Interval){0, scalar_bits(value->type) - 1}, count)) {
        Interval shifted =
            interval_multiply(facts_range(&r->facts, ranges_exact(r, ir_operand(inst, 0))),
                              (Interval){(Wide)1 << (int)count.low, (Wide)1 << (int)count.high});
        range = interval_contains(range, shifted) ? shifted : range;
    }
    value_set_atom(r, value, range);
}

// For a value that lies between zero and each of these numbers that is not negative.
static Atom *set_reduced(Ranges *r, IrValue *value, const Poly *numbers, size_t count)
{
    Atom *atom = value_set_unknown(r, value);
    for (size_t i = 0; i < count; i++) {
        if (!facts_prove(&r->facts, numbers[i]))
            continue;
        Interval below = {0, facts_range(&r->facts, numbers[i]).high};
        atom->range = atom->now.range = interval_meet(atom->range, below);
        value_define_bound(r, atom, numbers[i], -1);
    }
    return atom;
}

static void evaluate_shift_right(Ranges *r, IrInst *inst)
{
    Poly number = ranges_exact(r, ir_operand(inst, 0));
    Poly factor = shift_factor(r, inst);
    if (factor.lost)
        set_reduced(r, ir_result(inst), &number, 1);
    else if (!value_set_whole_quotient(r, ir_result(inst), number, factor))
        value_set_part(r, ir_result(inst), value_split(r, number, factor)->quotient);
}

// ---- Masks -------------------------------------------------------------------------------------

// A mask of the form high - low, both powers: one run of bits. `high` is zero if the run reaches
// the sign, and `low` is lost for any other mask.
typedef struct {
    Poly low;
    Poly high;
} BitRun;

static BitRun run_of(Ranges *r, Poly mask)
{
    Arena *scratch = &r->scratch;
    BitRun run = {POLY_LOST, {0}};
    if (mask.count == 0)
        return run;
    Term last = mask.terms[mask.count - 1];
    if (mask.count == 1)
        last.coefficient &= -last.coefficient;
    else
        last.coefficient = -last.coefficient;
    Poly low = poly_copy(scratch, (Poly){&last, 1, false});
    Poly high = poly_add(scratch, mask, low);
    if (bits_is_power(r, low) && !high.lost &&
        (high.count == 0 || (bits_is_power(r, high) && facts_prove(&r->facts, mask))))
        run = (BitRun){low, high};
    return run;
}

// `number & mask`, if the mask is one run of bits.
static Poly masked(Ranges *r, Poly number, Poly mask)
{
    BitRun run = run_of(r, mask);
    if (run.low.lost)
        return POLY_LOST;
    Facts *facts = &r->facts;
    Poly kept = run.high.count > 0 ? facts_poly(facts, value_split(r, number, run.high)->remainder)
                                   : number;
    if (poly_offset(run.low) == 1)
        return kept;
    Poly steps = facts_poly(facts, value_split(r, kept, run.low)->quotient);
    return poly_multiply(&r->scratch, steps, run.low);
}

static void define_equal(Ranges *r, Atom *atom, Poly poly)
{
    if (!poly.lost)
        facts_record(&r->facts, &atom->definition,
                     poly_subtract(&r->scratch, facts_poly(&r->facts, atom), poly), IS_ZERO);
}

// 0 for what all share, 2 for what tells iterations or threads apart, and 1 for the rest.
static int variety(const Ranges *r, Poly poly)
{
    POLY_FOR_EACH_ATOM (id, poly) {
        if (facts_atom(&r->facts, id)->is_position)
            return 2;
    }
    return poly_varies(poly);
}

static void note_mask(Ranges *r, Atom *atom, IrOp op, Poly a, Poly b)
{
    int lead = variety(r, a) - variety(r, b);
    if (lead == 0)
        return;
    atom->is_bitwise = true;
    atom->op = op;
    atom->operand = poly_copy(&r->arena, lead > 0 ? a : b);
    atom->mask = poly_copy(&r->arena, lead > 0 ? b : a);
}

// The lowest bits of a number are the same whether or not it has wrapped.
static void evaluate_and(Ranges *r, IrInst *inst)
{
    Poly mask = ranges_exact(r, ir_operand(inst, 1));
    Poly modulus = poly_shift(&r->scratch, mask, 1);
    if (bits_is_power(r, modulus)) {
        Poly number = value_congruent(r, ir_operand(inst, 0));
        value_set_part(r, ir_result(inst), value_split(r, number, modulus)->remainder);
        return;
    }
    Poly operands[] = {ranges_exact(r, ir_operand(inst, 0)), mask};
    Poly same = masked(r, operands[0], mask);
    Atom *atom = set_reduced(r, ir_result(inst), operands, 2);
    define_equal(r, atom, same);
    note_mask(r, atom, IR_AND, operands[0], mask);
}

// A power that divides every term.
static Poly common_power(Ranges *r, Poly poly)
{
    int64_t content = poly_content(poly);
    Poly power = poly_constant(&r->scratch, content & -content);
    POLY_FOR_EACH_ATOM (id, ((Poly){poly.terms, poly.count > 0, false})) {
        Poly atom = poly_atom(&r->scratch, id);
        if (bits_is_power(r, atom) && poly_slope(&r->scratch, poly, id).count == poly.count)
            return poly_multiply(&r->scratch, atom, power);
    }
    return power;
}

// Whether `a` has only zeros wherever `b` can have a one.
static bool share_no_bits(Ranges *r, Poly a, Poly b)
{
    return facts_refute(&r->facts, poly_subtract(&r->scratch, b, common_power(r, a))) &&
           facts_prove(&r->facts, b);
}

// a | b is a + b - (a & b), and a ^ b is a + b - 2 (a & b).
static void evaluate_or_xor(Ranges *r, IrInst *inst)
{
    IrValue *value = ir_result(inst);
    Poly a = ranges_exact(r, ir_operand(inst, 0));
    Poly b = ranges_exact(r, ir_operand(inst, 1));
    Poly sum = poly_add(&r->scratch, a, b);
    if (share_no_bits(r, a, b) || share_no_bits(r, b, a)) {
        value_set(r, value, sum);
        return;
    }
    Poly both = masked(r, a, b);
    Interval operands = interval_hull(facts_range(&r->facts, a), facts_range(&r->facts, b));
    Wide ones = 0;
    while (ones < operands.high)
        ones = 2 * ones + 1;
    Atom *atom = value_set_atom(
        r, value, operands.low >= 0 ? (Interval){0, ones} : interval_of_type(value->type));
    define_equal(r, atom, poly_combine(&r->scratch, sum, 1, both, inst->op == IR_OR ? -1 : -2));
    note_mask(r, atom, inst->op, a, b);
}

void bits_evaluate(Ranges *r, IrInst *inst)
{
    if (inst->op == IR_SHL)
        evaluate_shift_left(r, inst);
    else if (inst->op == IR_SHR)
        evaluate_shift_right(r, inst);
    else if (inst->op == IR_AND)
        evaluate_and(r, inst);
    else
        evaluate_or_xor(r, inst);
}

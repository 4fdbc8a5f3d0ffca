#include "analysis/affine.h"

#include "analysis/loops.h"

enum {
    TRACKED_BITS = 8,
    MAX_DEPTH = 256,    // of the operations behind a value; what lies deeper is an atom
    STRIDE_FUEL = 1000, // the atoms that one stride may look at
};

typedef struct {
    const IrValue *value;
    LowBits low_bits;
} AffineAtom;

static Poly form_of(Affine *a, const IrValue *value, unsigned depth);

Affine affine_create(Arena *arena, Side side)
{
    return (Affine){arena, side, .numbering.arena = arena};
}

static const AffineAtom *atom_of(const Affine *a, AtomId id)
{
    return map_get(&a->atoms, &id, sizeof id);
}

// Narrower arithmetic wraps so often that its polynomials would say little.
static bool has_polynomial(const IrValue *value)
{
    return !value->array && scalar_is_integer(value->type) && scalar_bits(value->type) >= 32;
}

// ---- Alignment ---------------------------------------------------------------------------------

static uint32_t least(uint32_t x, uint32_t y)
{
    return x < y ? x : y;
}

// What is unknown of each factor is shifted up by the other's zeros.
static LowBits low_bits_product(LowBits x, LowBits y)
{
    uint32_t count = least(x.count + low_bits_zeros(y), y.count + low_bits_zeros(x));
    uint32_t x_bits = x.bits & ((1U << x.count) - 1), y_bits = y.bits & ((1U << y.count) - 1);
    return (LowBits){least(count, TRACKED_BITS), x_bits * y_bits};
}

LowBits affine_low_bits(const Affine *a, Poly p)
{
    LowBits sum = {p.lost ? 0 : TRACKED_BITS, 0};
    for (uint32_t i = 0; i < p.count; i++) {
        const Term *term = &p.terms[i];
        LowBits product = {TRACKED_BITS, (uint32_t)term->coefficient};
        for (size_t k = 0; k < MAX_DEGREE && term->atoms[k]; k++)
            product = low_bits_product(product, atom_of(a, term->atoms[k])->low_bits);
        sum = (LowBits){least(sum.count, product.count), sum.bits + product.bits};
    }
    return sum;
}

static const IrInst *carrier_of(const IrValue *value)
{
    const IrInst *owner = value->region ? value->region->owner : NULL;
    return owner && owner->op == IR_LOOP ? owner : NULL;
}

// A mask clears low bits, and a counter keeps those that its step does not reach.
static LowBits low_bits_of_atom(Affine *a, const IrValue *value, unsigned depth)
{
    if (!has_polynomial(value) || depth == MAX_DEPTH)
        return (LowBits){0};
    if (ir_defined_by(value, IR_AND)) {
        Poly mask = form_of(a, ir_operand(value->inst, 1), depth + 1);
        return (LowBits){low_bits_zeros(affine_low_bits(a, mask)), 0};
    }
    const IrInst *loop = carrier_of(value);
    const IrValue *amount = loop ? loop_step(loop, value->position).amount : NULL;
    if (!amount)
        return (LowBits){0};
    LowBits first = affine_low_bits(a, form_of(a, ir_operand(loop, value->position), depth + 1));
    LowBits step = affine_low_bits(a, form_of(a, amount, depth + 1));
    return (LowBits){least(first.count, low_bits_zeros(step)), first.bits};
}

// ---- Polynomials -------------------------------------------------------------------------------

static Poly remember(Affine *a, const IrValue *value, Poly form)
{
    *map_slot(a->arena, &a->forms, &value->id, sizeof value->id) =
        arena_copy(a->arena, &form, sizeof form);
    return form;
}

static Poly as_atom(Affine *a, const IrValue *value, AtomId id, unsigned depth)
{
    if (!atom_of(a, id)) {
        AffineAtom atom = {value, low_bits_of_atom(a, value, depth)};
        *map_slot(a->arena, &a->atoms, &id, sizeof id) = arena_copy(a->arena, &atom, sizeof atom);
    }
    return remember(a, value, poly_atom(a->arena, id));
}

static Number number_of(Affine *a, Poly p)
{
    struct {
        uint64_t kind;
        Term terms[MAX_TERMS];
    } key;
    key.kind = KEY_POLYNOMIAL;
    for (uint32_t i = 0; i < p.count; i++)
        key.terms[i] = p.terms[i];
    return numbering_of_key(&a->numbering, &key, sizeof key.kind + p.count * sizeof(Term));
}

// The operation as a polynomial of its first and last operands; lost if it is none.
static Poly combine(Arena *arena, const IrInst *inst, Poly x, Poly y)
{
    unsigned bits = scalar_bits(ir_result(inst)->type);
    const IrValue *first = ir_operand(inst, 0);
    if (!has_polynomial(ir_result(inst)) || !has_polynomial(first) ||
        scalar_bits(first->type) != bits)
        return POLY_LOST;
    unsigned shift = (unsigned)poly_offset(y) % bits;
    // The operands may be constants only as polynomials, as `i + 16 - i` is.
    if (poly_is_constant(x) && poly_is_constant(y) && poly_offset(x) >= 0 &&
        (inst->op == IR_SHR || inst->op == IR_AND))
        return poly_constant(arena, inst->op == IR_SHR ? poly_offset(x) >> shift
                                                       : poly_offset(x) & poly_offset(y));
    Poly result = inst->op == IR_CAST  ? x
                  : inst->op == IR_ADD ? poly_add(arena, x, y)
                  : inst->op == IR_SUB ? poly_subtract(arena, x, y)
                  : inst->op == IR_MUL ? poly_multiply(arena, x, y)
                  : inst->op == IR_NEG ? poly_scale(arena, x, -1)
                  : inst->op == IR_SHL && poly_is_constant(y) && shift < 63
                      ? poly_scale(arena, x, (int64_t)1 << shift)
                      : POLY_LOST;
    return bits == 32 ? poly_wrap_32(arena, result) : result;
}

static Poly form_of_operation(Affine *a, const IrInst *inst, unsigned depth)
{
    OperationKey key = numbering_operation_key(inst, a->side);
    Poly operands[COUNT_OF(key.operands)] = {0};
    size_t count = inst->operands.count;
    for (size_t i = 0; i < count; i++)
        operands[i] = form_of(a, ir_operand(inst, i), depth + 1);
    Poly form = count > 0 ? combine(a->arena, inst, operands[0], operands[count - 1]) : POLY_LOST;
    if (!form.lost)
        return remember(a, ir_result(inst), form);
    for (size_t i = 0; i < count; i++)
        key.operands[i] = number_of(a, operands[i]);
    return as_atom(a, ir_result(inst), numbering_of_key(&a->numbering, &key, sizeof key), depth);
}

static Poly form_of(Affine *a, const IrValue *value, unsigned depth)
{
    if (value->is_constant && has_polynomial(value) && value->constant.i != INT64_MIN) {
        bool is_word = scalar_bits(value->type) == 32;
        return poly_constant(a->arena, is_word ? (int32_t)value->constant.i : value->constant.i);
    }
    const Poly *known = map_get(&a->forms, &value->id, sizeof value->id);
    if (known)
        return *known;
    if (value->inst && ir_op_effect(value->inst->op) == EFFECT_NONE && depth < MAX_DEPTH)
        return form_of_operation(a, value->inst, depth);
    return as_atom(a, value, ++a->numbering.last, depth);
}

Poly affine_of(Affine *a, const IrValue *value)
{
    return form_of(a, value, 0);
}

AtomId affine_declare(Affine *a, const IrValue *value)
{
    return poly_top(form_of(a, value, MAX_DEPTH));
}

const IrValue *affine_value(const Affine *a, AtomId atom)
{
    return atom_of(a, atom)->value;
}

Poly affine_index(Affine *a, const IrInst *access)
{
    Poly index = affine_of(a, ir_access_index(access, 0));
    for (size_t axis = 1; axis < access->access.axes; axis++) {
        index = poly_multiply(a->arena, index, affine_of(a, ir_access_size(access, axis)));
        index = poly_add(a->arena, index, affine_of(a, ir_access_index(access, axis)));
    }
    return index;
}

// ---- Strides -----------------------------------------------------------------------------------

// A step of a `forall`'s variable, or one iteration of a loop.
typedef struct {
    Affine *affine;
    const IrValue *variable;
    Poly step;
    const IrInst *loop;
    unsigned fuel;
} Move;

static Poly stride_of(Move *m, Poly p);

static bool is_zero(Poly p)
{
    return !p.lost && p.count == 0;
}

static Poly stride_of_value(Move *m, const IrValue *value)
{
    return stride_of(m, affine_of(m->affine, value));
}

// A counter of another loop moves as its first value does.
static Poly stride_of_carried(Move *m, const IrInst *loop, size_t position)
{
    LoopStep step = loop_step(loop, position);
    if (!step.amount || step.fewest != step.most)
        return POLY_LOST;
    if (loop == m->loop)
        return poly_scale(m->affine->arena, affine_of(m->affine, step.amount),
                          step.kind == STEP_ADD ? step.most : -step.most);
    return is_zero(stride_of_value(m, step.amount)) ? stride_of_value(m, ir_operand(loop, position))
                                                    : POLY_LOST;
}

// What a division, a shift or a mask divides by, if that does not move. Otherwise zero.
static Poly divisor_of(Move *m, const IrInst *inst)
{
    if (!ir_is_arith(inst->op) || !has_polynomial(ir_result(inst)))
        return (Poly){0};
    Poly by = affine_of(m->affine, vec_last(&inst->operands));
    if (inst->op == IR_DIV || inst->op == IR_REM)
        return is_zero(stride_of(m, by)) ? by : (Poly){0};
    int64_t constant = poly_is_constant(by) && poly_offset(by) < INT32_MAX ? poly_offset(by) : 0;
    if (inst->op == IR_SHR && constant > 0 && constant < 32)
        return poly_constant(m->affine->arena, (int64_t)1 << constant);
    bool keeps_low_bits = inst->op == IR_AND && constant > 0 && (constant & (constant + 1)) == 0;
    return poly_constant(m->affine->arena, keeps_low_bits ? constant + 1 : 0);
}

// The whole divisors in the dividend's stride move the quotient, and the rest moves the remainder.
static Poly stride_of_division(Move *m, const IrInst *inst, Poly divisor)
{
    Arena *arena = m->affine->arena;
    Poly stride = stride_of_value(m, ir_operand(inst, 0));
    int64_t by = poly_is_constant(stride) && poly_is_constant(divisor) ? poly_offset(divisor) : 0;
    Poly whole = by != 0 ? poly_constant(arena, poly_offset(stride) / by)
                         : poly_divide(arena, stride, divisor);
    bool is_quotient = inst->op == IR_DIV || inst->op == IR_SHR;
    return is_quotient ? whole : poly_subtract(arena, stride, poly_multiply(arena, whole, divisor));
}

// Of two values that are chosen between, one that stands still is taken to be an edge.
static Poly stride_of_choice(Move *m, const IrValue *condition, IrValue *const arms[2])
{
    Poly x = stride_of_value(m, arms[0]), y = stride_of_value(m, arms[1]);
    if (is_zero(x) && is_zero(y))
        return condition ? stride_of_value(m, condition) : x;
    return is_zero(x) ? y : is_zero(y) || poly_equal(x, y) ? x : POLY_LOST;
}

static Poly stride_of_result(Move *m, const IrValue *value)
{
    const IrInst *inst = value->inst;
    Pick pick;
    if (has_polynomial(value) && value_is_pick(value, &pick))
        return stride_of_choice(m, pick.condition, pick.arms);
    if (has_polynomial(value) && (inst->op == IR_MIN || inst->op == IR_MAX))
        return stride_of_choice(m, NULL, inst->operands.items);
    if (has_polynomial(value) && inst->op == IR_CAST && has_polynomial(ir_operand(inst, 0)))
        return stride_of_value(m, ir_operand(inst, 0));
    Poly divisor = divisor_of(m, inst);
    if (divisor.count > 0)
        return stride_of_division(m, inst, divisor);

    bool stands_still =
        ir_op_effect(inst->op) == EFFECT_NONE ||
        (inst->op == IR_LOAD && ir_access_array(inst)->array->space == SPACE_BUFFER);
    for (size_t i = 0; stands_still && i < inst->operands.count; i++)
        stands_still = is_zero(stride_of_value(m, ir_operand(inst, i)));
    return stands_still ? (Poly){0} : POLY_LOST;
}

static Poly stride_of_atom(Move *m, const IrValue *value)
{
    if (value == m->variable)
        return m->step;
    if (m->loop && loop_is_invariant(m->loop, value))
        return (Poly){0};
    if (m->fuel == 0)
        return POLY_LOST;
    m->fuel--;
    if (value->inst)
        return stride_of_result(m, value);
    return carrier_of(value) ? stride_of_carried(m, carrier_of(value), value->position) : (Poly){0};
}

// A product of two atoms that both move has no one stride.
static Poly stride_of(Move *m, Poly p)
{
    Arena *arena = m->affine->arena;
    Poly stride = {.lost = p.lost};
    for (uint32_t i = 0; i < p.count && !stride.lost; i++) {
        const Term *term = &p.terms[i];
        size_t moving = 0;
        for (size_t k = 0; k < MAX_DEGREE && term->atoms[k]; k++) {
            Poly of_atom = stride_of_atom(m, atom_of(m->affine, term->atoms[k])->value);
            if (is_zero(of_atom))
                continue;
            Poly slope = moving++ > 0 ? POLY_LOST
                                      : poly_slope(arena, (Poly){term, 1, false}, term->atoms[k]);
            stride = poly_add(arena, stride, poly_multiply(arena, slope, of_atom));
        }
    }
    return stride;
}

Poly affine_stride(Affine *a, Poly index, const IrValue *variable, Poly step)
{
    return stride_of(&(Move){a, variable, step, .fuel = STRIDE_FUEL}, index);
}

Poly affine_loop_stride(Affine *a, Poly index, const IrInst *loop)
{
    return stride_of(&(Move){a, .loop = loop, .fuel = STRIDE_FUEL}, index);
}

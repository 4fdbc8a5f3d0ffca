// Contraction: a sum takes in a product that it was written with, and the two are rounded once.
//
// Lowering marks such products. Until this pass they are ordinary arithmetic, so the proofs and
// `grad` need no rule for MUL_ADD, and no option changes what they accept.
#include "ir/build.h"
#include "passes/passes.h"

static bool is_derivative(const IrInst *inst)
{
    return (inst->facts & FACT_HAS_NO_WRITTEN_ORDER) && !(inst->facts & FACT_ROUNDED_AS_WRITTEN);
}

// A term of a sum, with the sign that the sum gives it.
typedef struct {
    IrValue *value;
    bool is_negated;
} SignedTerm;

static SignedTerm term_of(const IrInst *sum, size_t position)
{
    SignedTerm term = {ir_operand(sum, position), position == 1 && sum->op == IR_SUB};
    const IrInst *negation = ir_defined_by(term.value, IR_NEG);
    return negation ? (SignedTerm){ir_operand(negation, 0), !term.is_negated} : term;
}

static bool may_take_in(const IrInst *sum, SignedTerm term)
{
    const IrInst *product = ir_defined_by(term.value, IR_MUL);
    return product && ((product->facts & FACT_MAY_STAY_UNROUNDED) ||
                       (is_derivative(product) && is_derivative(sum)));
}

static IrValue *with_sign(IrBuilder *b, IrValue *value, bool is_negated)
{
    return is_negated ? ir_unary(b, IR_NEG, value) : value;
}

// Of two products the left one is taken, as Clang does.
static void contract_sum(IrModule *module, IrInst *sum)
{
    size_t position = may_take_in(sum, term_of(sum, 0)) ? 0 : 1;
    SignedTerm term = term_of(sum, position), addend = term_of(sum, 1 - position);
    if (!may_take_in(sum, term))
        return;
    IrBuilder b = ir_builder_before(module, sum, SIDE_DEVICE);
    const IrInst *product = term.value->inst;
    // A constant factor is on the right, where it takes the sign at no cost.
    IrValue *factor = with_sign(&b, ir_operand(product, 1), term.is_negated);
    IrValue *rest = with_sign(&b, addend.value, addend.is_negated);
    sum->op = IR_MUL_ADD;
    sum->operands.items[0] = ir_operand(product, 0);
    sum->operands.items[1] = factor;
    ir_add_operand(module, sum, rest);
}

void pass_contract(IrModule *module, IrFunc *func, bool is_strict)
{
    IR_FOR_EACH (inst, func->body) {
        ir_resolve_operands(inst);
        if (!is_strict && (inst->op == IR_ADD || inst->op == IR_SUB) &&
            ir_has_mul_add(ir_result(inst)->type))
            contract_sum(module, inst);
    }
    // Later steps must not fuse what they bring together, or bits would depend on the schedule.
    IR_FOR_EACH (inst, func->body)
        inst->facts &= ~(uint32_t)FACT_MAY_STAY_UNROUNDED;
}

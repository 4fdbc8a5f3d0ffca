#include "analysis/conditions.h"

bool value_is_pick(const IrValue *value, Pick *pick)
{
    const IrInst *inst = value->inst;
    if (!inst || (inst->op != IR_SELECT && inst->op != IR_IF))
        return false;
    pick->condition = ir_operand(inst, 0);
    for (size_t arm = IR_THEN; arm <= IR_ELSE; arm++) {
        pick->arms[arm] = inst->op == IR_SELECT ? ir_operand(inst, 1 + arm)
                                                : ir_yielded(inst->regions[arm], value->position);
    }
    return true;
}

static void add_literal(Literals *literals, IrValue *value, bool truth);

static void add_parts(Literals *literals, const IrValue *value, bool truth)
{
    const IrInst *inst = value->inst;
    Pick pick;
    if (ir_defined_by(value, IR_NOT)) {
        add_literal(literals, ir_operand(inst, 0), !truth);
    } else if (ir_defined_by(value, truth ? IR_AND : IR_OR)) {
        add_literal(literals, ir_operand(inst, 0), truth);
        add_literal(literals, ir_operand(inst, 1), truth);
    } else if (value_is_pick(value, &pick)) {
        bool not_else = ir_is_integer(pick.arms[IR_ELSE], !truth);
        if (not_else || ir_is_integer(pick.arms[IR_THEN], !truth)) {
            add_literal(literals, pick.condition, not_else);
            add_literal(literals, pick.arms[not_else ? IR_THEN : IR_ELSE], truth);
        }
    }
}

static void add_literal(Literals *literals, IrValue *value, bool truth)
{
    if (ir_is_integer(value, truth) || literals->count == MAX_LITERALS)
        return;
    size_t place = literals->count++;
    add_parts(literals, value, truth);
    literals->items[place] = (Literal){value, truth, literals->count == place + 1};
}

void condition_implies(IrValue *condition, bool truth, Literals *literals)
{
    literals->count = 0;
    add_literal(literals, condition, truth);
}

static bool is_opposite(const IrValue *a, const IrValue *b)
{
    const IrInst *test = a->inst;
    if (!test || !b->inst)
        return false;
    if (test->op == IR_NOT)
        return ir_operand(test, 0) == b;
    bool is_order = (test->op == IR_LT || test->op == IR_LE);
    if (!is_order && test->op != IR_EQ && test->op != IR_NE)
        return false;
    IrOp opposite = is_order ? IR_LT + IR_LE - test->op : IR_EQ + IR_NE - test->op;
    return b->inst->op == opposite && scalar_is_integer(ir_operand(test, 0)->type) &&
           ir_operand(b->inst, is_order) == ir_operand(test, 0) &&
           ir_operand(b->inst, !is_order) == ir_operand(test, 1);
}

bool condition_follows(const Literals *literals, const IrValue *condition, bool *truth)
{
    for (size_t i = 0; i < literals->count; i++) {
        const Literal *literal = &literals->items[i];
        if (literal->value == condition || is_opposite(condition, literal->value)) {
            *truth = literal->truth == (literal->value == condition);
            return true;
        }
    }
    return false;
}

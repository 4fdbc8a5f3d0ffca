// Follows the carried value forwards. Each value that comes from it is a *subtotal*: itself, with
// some terms folded in. Any use that does not give another subtotal looks at it.
#include "analysis/accumulators.h"

enum {
    MAX_SUBTOTALS = 64
};

typedef struct {
    const IrValue *subtotals[MAX_SUBTOTALS];
    size_t count;
    bool has_op;
    IrOp op;
} Chain;

static bool is_subtotal(const Chain *chain, const IrValue *value)
{
    for (size_t k = 0; k < chain->count; k++) {
        if (chain->subtotals[k] == value)
            return true;
    }
    return false;
}

static bool extend(Chain *chain, const IrValue *value)
{
    if (chain->count == MAX_SUBTOTALS)
        return false;
    chain->subtotals[chain->count++] = value;
    return true;
}

static bool fold(Chain *chain, const IrInst *inst, IrOp op)
{
    bool is_same = !chain->has_op || chain->op == op;
    chain->has_op = true;
    chain->op = op;
    return is_same && extend(chain, ir_result(inst));
}

// For an instruction without regions.
static bool follow_operation(Chain *chain, const IrInst *inst)
{
    size_t uses = 0, last = 0;
    for (size_t k = 0; k < inst->operands.count; k++) {
        if (is_subtotal(chain, ir_operand(inst, k))) {
            uses++;
            last = k;
        }
    }
    if (uses == 0)
        return true;
    if (inst->op == IR_SELECT)
        return uses == 2 && !is_subtotal(chain, ir_operand(inst, 0)) &&
               extend(chain, ir_result(inst));
    if (uses > 1 || (inst->facts & FACT_ROUNDED_AS_WRITTEN))
        return false;
    if (inst->op == IR_SUB || inst->op == IR_MUL_ADD)
        return last == (inst->op == IR_SUB ? 0 : 2) && fold(chain, inst, IR_ADD);
    bool commutes = inst->op == IR_ADD || inst->op == IR_MIN || inst->op == IR_MAX ||
                    inst->op == IR_AND || inst->op == IR_OR || inst->op == IR_XOR;
    return commutes && fold(chain, inst, inst->op);
}

static bool follow_region(Chain *chain, const IrRegion *region);

static bool follow_branch(Chain *chain, const IrInst *branch)
{
    const IrRegion *then = branch->regions[IR_THEN], *otherwise = branch->regions[IR_ELSE];
    if (is_subtotal(chain, ir_operand(branch, 0)) || !follow_region(chain, then) ||
        !follow_region(chain, otherwise))
        return false;
    for (size_t k = 0; k < branch->results.count; k++) {
        bool is_one = is_subtotal(chain, ir_yielded(then, k));
        if (is_one != is_subtotal(chain, ir_yielded(otherwise, k)) ||
            (is_one && !extend(chain, branch->results.items[k])))
            return false;
    }
    return true;
}

// The carried values that are subtotals at the start must be so, and the only ones, at the end.
static bool follow_iteration(Chain *chain, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER], *body = loop->regions[IR_BODY];
    if (!follow_region(chain, header) || is_subtotal(chain, ir_yielded(header, 0)) ||
        !follow_region(chain, body) || is_subtotal(chain, ir_yielded(body, 0)))
        return false;
    for (size_t k = 0; k < header->parameters.count; k++) {
        if (is_subtotal(chain, header->parameters.items[k]) !=
            is_subtotal(chain, ir_yielded(body, 1 + k)))
            return false;
    }
    return true;
}

static bool follow_inner_loop(Chain *chain, const IrInst *loop)
{
    for (size_t k = 0; k < loop->operands.count; k++) {
        if (is_subtotal(chain, ir_operand(loop, k)) &&
            !(extend(chain, loop->regions[IR_HEADER]->parameters.items[k]) &&
              extend(chain, loop->results.items[k])))
            return false;
    }
    return follow_iteration(chain, loop);
}

// Leaves the yield to the region's owner.
static bool follow_region(Chain *chain, const IrRegion *region)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        bool is_plain = inst->op == IR_IF     ? follow_branch(chain, inst)
                        : inst->op == IR_LOOP ? follow_inner_loop(chain, inst)
                                              : follow_operation(chain, inst);
        if (!is_plain)
            return false;
    }
    return true;
}

bool loop_accumulates(const IrInst *loop, size_t position, IrOp *op)
{
    Chain chain = {{loop->regions[IR_HEADER]->parameters.items[position]}, .count = 1};
    bool is_plain = follow_iteration(&chain, loop) && chain.has_op;
    *op = chain.op;
    return is_plain;
}

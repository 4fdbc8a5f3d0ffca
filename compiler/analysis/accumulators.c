// Follows the carried value forwards. Each value that comes from it is a *subtotal*: itself, with
// some terms folded in. Any use that does not give another subtotal looks at it.
#include "analysis/accumulators.h"

#include "analysis/loops.h"

enum {
    MAX_SUBTOTALS = 64
};

typedef struct {
    const IrValue *values[MAX_SUBTOTALS];
    size_t count;
    bool has_op;
    IrOp op;
} Subtotals;

static bool is_subtotal(const Subtotals *subtotals, const IrValue *value)
{
    for (size_t k = 0; k < subtotals->count; k++) {
        if (subtotals->values[k] == value)
            return true;
    }
    return false;
}

static bool extend(Subtotals *subtotals, const IrValue *value)
{
    if (subtotals->count == MAX_SUBTOTALS)
        return false;
    subtotals->values[subtotals->count++] = value;
    return true;
}

static bool fold(Subtotals *subtotals, const IrInst *inst, IrOp op)
{
    bool is_same = !subtotals->has_op || subtotals->op == op;
    subtotals->has_op = true;
    subtotals->op = op;
    return is_same && extend(subtotals, ir_result(inst));
}

// For an instruction without regions.
static bool follow_operation(Subtotals *subtotals, const IrInst *inst)
{
    size_t uses = 0, last = 0;
    for (size_t k = 0; k < inst->operands.count; k++) {
        if (is_subtotal(subtotals, ir_operand(inst, k))) {
            uses++;
            last = k;
        }
    }
    if (uses == 0)
        return true;
    if (inst->op == IR_SELECT)
        return uses == 2 && !is_subtotal(subtotals, ir_operand(inst, 0)) &&
               extend(subtotals, ir_result(inst));
    if (uses > 1 || (inst->facts & FACT_ROUNDED_AS_WRITTEN))
        return false;
    if (inst->op == IR_SUB || inst->op == IR_MUL_ADD)
        return last == (inst->op == IR_SUB ? 0 : 2) && fold(subtotals, inst, IR_ADD);
    bool commutes = inst->op == IR_ADD || inst->op == IR_MIN || inst->op == IR_MAX ||
                    inst->op == IR_AND || inst->op == IR_OR || inst->op == IR_XOR;
    return commutes && fold(subtotals, inst, inst->op);
}

static bool follow_region(Subtotals *subtotals, const IrRegion *region);

static bool follow_branch(Subtotals *subtotals, const IrInst *branch)
{
    const IrRegion *then = branch->regions[IR_THEN], *otherwise = branch->regions[IR_ELSE];
    if (is_subtotal(subtotals, ir_operand(branch, 0)) || !follow_region(subtotals, then) ||
        !follow_region(subtotals, otherwise))
        return false;
    for (size_t k = 0; k < branch->results.count; k++) {
        bool is_one = is_subtotal(subtotals, ir_yielded(then, k));
        if (is_one != is_subtotal(subtotals, ir_yielded(otherwise, k)) ||
            (is_one && !extend(subtotals, branch->results.items[k])))
            return false;
    }
    return true;
}

// The carried values that are subtotals at the start must be so, and the only ones, at the end.
static bool follow_iteration(Subtotals *subtotals, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER], *body = loop->regions[IR_BODY];
    if (!follow_region(subtotals, header) || is_subtotal(subtotals, ir_yielded(header, 0)) ||
        !follow_region(subtotals, body) || is_subtotal(subtotals, ir_yielded(body, 0)))
        return false;
    for (size_t k = 0; k < header->parameters.count; k++) {
        if (is_subtotal(subtotals, header->parameters.items[k]) !=
            is_subtotal(subtotals, ir_yielded(body, 1 + k)))
            return false;
    }
    return true;
}

static bool follow_inner_loop(Subtotals *subtotals, const IrInst *loop)
{
    for (size_t k = 0; k < loop->operands.count; k++) {
        if (is_subtotal(subtotals, ir_operand(loop, k)) &&
            !(extend(subtotals, loop->regions[IR_HEADER]->parameters.items[k]) &&
              extend(subtotals, loop->results.items[k])))
            return false;
    }
    return follow_iteration(subtotals, loop);
}

// Leaves the yield to the region's owner.
static bool follow_region(Subtotals *subtotals, const IrRegion *region)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        bool is_plain = inst->op == IR_IF     ? follow_branch(subtotals, inst)
                        : inst->op == IR_LOOP ? follow_inner_loop(subtotals, inst)
                                              : follow_operation(subtotals, inst);
        if (!is_plain)
            return false;
    }
    return true;
}

bool loop_accumulates(const IrInst *loop, size_t position, IrOp *op)
{
    Subtotals subtotals = {{loop->regions[IR_HEADER]->parameters.items[position]}, .count = 1};
    bool is_plain = follow_iteration(&subtotals, loop) && subtotals.has_op;
    *op = subtotals.op;
    return is_plain;
}

// ---- Running totals ----------------------------------------------------------------------------

static bool is_associative(IrOp op)
{
    return op == IR_ADD || op == IR_MUL || op == IR_MIN || op == IR_MAX || op == IR_AND ||
           op == IR_OR || op == IR_XOR;
}

const IrInst *loop_running_total(const IrInst *loop, size_t position)
{
    const IrRegion *header = loop->regions[IR_HEADER], *body = loop->regions[IR_BODY];
    const IrValue *total = header->parameters.items[position];
    const IrInst *step = ir_yielded(body, 1 + position)->inst;
    if (!step || step->parent != body || !is_associative(step->op) ||
        !ir_values_hold(&step->operands, total))
        return NULL;
    IR_FOR_EACH (inst, header) {
        if (ir_values_hold(&inst->operands, total))
            return NULL;
    }
    const IrInst *term = ir_operand(step, ir_operand(step, 0) == total)->inst;
    if (!term || term->parent != body)
        return NULL;
    // Nor may the term come of another total.
    for (const IrInst *inst = body->first, *end = term->next; inst != end;
         inst = ir_next(body, inst)) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            const IrValue *used = ir_operand(inst, k);
            if (used->region == header && !step_is_linear(loop_step(loop, used->position)))
                return NULL;
        }
    }
    return step;
}

// ---- Searches ----------------------------------------------------------------------------------

// The select that gives the carried value its next one, or else leaves it; null if there is none.
static const IrInst *find_update(const IrInst *loop, size_t position)
{
    const IrInst *select =
        ir_defined_by(ir_yielded(loop->regions[IR_BODY], 1 + position), IR_SELECT);
    const IrValue *carried = loop->regions[IR_HEADER]->parameters.items[position];
    return select && ir_operand(select, 2) == carried && select->parent == loop->regions[IR_BODY]
               ? select
               : NULL;
}

static size_t count_uses(const IrInst *loop, const IrValue *value)
{
    size_t uses = 0;
    for (size_t region = IR_HEADER; region <= IR_BODY; region++) {
        IR_FOR_EACH (inst, loop->regions[region]) {
            for (size_t k = 0; k < inst->operands.count; k++)
                uses += ir_operand(inst, k) == value;
        }
    }
    return uses;
}

static bool is_key(const IrInst *loop, size_t position)
{
    const IrInst *update = find_update(loop, position);
    const IrInst *test = update ? ir_operand(update, 0)->inst : NULL;
    return test && (test->op == IR_LT || test->op == IR_LE) &&
           ir_values_hold(&test->operands, ir_operand(update, 1)) &&
           ir_values_hold(&test->operands, ir_operand(update, 2));
}

bool loop_finds_extreme(const IrInst *loop, ExtremeSearch *search)
{
    size_t key = 0, count = loop->results.count, updates = 0;
    while (key < count && !is_key(loop, key))
        key++;
    if (key == count)
        return false;
    const IrValue *wins = ir_operand(find_update(loop, key), 0);
    *search = (ExtremeSearch){wins->inst, key, 0};
    for (size_t k = 0; k < count; k++) {
        const IrInst *update = find_update(loop, k);
        if (!update || ir_operand(update, 0) != wins)
            continue;
        if (count_uses(loop, ir_operand(update, 2)) != (k == key ? 2 : 1) ||
            count_uses(loop, ir_result(update)) != 1)
            return false;
        search->kept |= 1U << k;
        updates++;
    }
    return count_uses(loop, wins) == updates;
}

// The slots that hold the variables' current values, and their merging after a branch.
#include "lower/lowering.h"

void slot_set(Lowerer *l, size_t slot, IrValue *value)
{
    IrValue **held = &l->slots.items[slot].value;
    if (*held != value) {
        vec_push(l->arena, &l->trail, (Change){slot, *held});
        *held = value;
    }
}

Value slots_read(Lowerer *l, size_t first, const Type *type)
{
    Value value = value_create(l, type);
    for (size_t i = 0; i < type->leaves.count; i++)
        value.leaves[i] = l->slots.items[first + i].value;
    return value;
}

void slots_write(Lowerer *l, size_t first, Value value)
{
    for (size_t i = 0; i < value.type->leaves.count; i++)
        slot_set(l, first + i, value.leaves[i]);
}

size_t slots_add(Lowerer *l, Value value)
{
    size_t first = l->slots.count;
    for (size_t i = 0; i < value.type->leaves.count; i++)
        vec_push(l->arena, &l->slots, (LeafSlot){0});
    slots_write(l, first, value);
    return first;
}

void slots_undo(Lowerer *l, size_t mark)
{
    while (l->trail.count > mark) {
        Change change = vec_pop(&l->trail);
        l->slots.items[change.slot].value = change.value;
    }
}

// ---- Branches ----------------------------------------------------------------------------------

Branch branch_begin(Lowerer *l, IrValue *condition)
{
    Branch branch = {ir_emit(&l->b, IR_IF, condition), .mark = l->trail.count};
    ir_enter(&l->b, branch.inst->regions[IR_THEN]);
    l->depth++;
    return branch;
}

// Keeps what the arm left in the slots that it changed, and takes its changes back.
static void end_arm(Lowerer *l, Branch *branch, size_t arm)
{
    for (size_t i = branch->mark; i < l->trail.count; i++) {
        Change before = l->trail.items[i];
        if (before.value)
            vec_push(l->arena, &branch->in_arm[arm],
                     (Change){before.slot, l->slots.items[before.slot].value});
    }
    slots_undo(l, branch->mark);
    ir_emit_list(&l->b, IR_YIELD, NULL, 0);
}

void branch_else(Lowerer *l, Branch *branch)
{
    end_arm(l, branch, IR_THEN);
    ir_enter(&l->b, branch->inst->regions[IR_ELSE]);
}

static void merge_slot(Lowerer *l, IrInst *branch, size_t position)
{
    LeafSlot *slot = &l->slots.items[position];
    IrValue *then = slot->in_arm[IR_THEN] ? slot->in_arm[IR_THEN] : slot->value;
    IrValue *otherwise = slot->in_arm[IR_ELSE] ? slot->in_arm[IR_ELSE] : slot->value;
    slot->in_arm[IR_THEN] = slot->in_arm[IR_ELSE] = NULL;
    // A slot that is empty here belongs to a variable of one arm.
    if (!slot->value)
        return;
    if (then != otherwise) {
        ir_add_operand(l->module, branch->regions[IR_THEN]->last, then);
        ir_add_operand(l->module, branch->regions[IR_ELSE]->last, otherwise);
        then = ir_add_result(l->module, branch, then->type, NULL);
        then->name = slot->value->name;
    }
    slot_set(l, position, then);
}

void branch_end(Lowerer *l, Branch *branch)
{
    end_arm(l, branch, IR_ELSE);
    ir_continue_after(&l->b, branch->inst);
    l->depth--;
    for (size_t arm = 0; arm < 2; arm++) {
        for (size_t i = 0; i < branch->in_arm[arm].count; i++) {
            Change change = branch->in_arm[arm].items[i];
            l->slots.items[change.slot].in_arm[arm] = change.value;
        }
    }
    for (size_t arm = 0; arm < 2; arm++) {
        for (size_t i = 0; i < branch->in_arm[arm].count; i++)
            merge_slot(l, branch->inst, branch->in_arm[arm].items[i].slot);
    }
}

// Where both arms of a branch end by storing to one place, the branch gives the value and one store
// follows it. That store needs no mask, and can be merged with its neighbours.
#include "ir/build.h"
#include "passes/passes.h"

// A check would have to name the line of either arm.
static IrInst *final_store(const IrRegion *arm)
{
    IrInst *store = arm->last->previous;
    return store && store->op == IR_STORE && ir_accesses_buffer(store) && !ir_live_checks(store)
               ? store
               : NULL;
}

static bool have_one_place(const IrInst *a, const IrInst *b)
{
    if (a->operands.count != b->operands.count || a->access.axes != b->access.axes ||
        a->access.first_field != b->access.first_field)
        return false;
    for (size_t k = 0; k < ir_access_values(a); k++) {
        if (ir_operand(a, k) != ir_operand(b, k))
            return false;
    }
    return true;
}

static void join(IrModule *module, IrInst *branch)
{
    IrRegion *then = branch->regions[IR_THEN], *otherwise = branch->regions[IR_ELSE];
    IrInst *kept = final_store(then), *other = final_store(otherwise);
    if (!kept || !other || !have_one_place(kept, other))
        return;
    for (size_t k = ir_access_values(kept); k < kept->operands.count; k++) {
        ir_add_operand(module, then->last, ir_operand(kept, k));
        ir_add_operand(module, otherwise->last, ir_operand(other, k));
        kept->operands.items[k] = ir_add_result(module, branch, ir_operand(kept, k)->type, NULL);
    }
    ir_remove(other);
    IrBuilder b = ir_builder_before(module, branch->next, SIDE_DEVICE);
    ir_move(&b, kept);
}

// Inner branches go first, since their store may then be the last of an outer arm.
static void join_in_region(IrModule *module, const IrRegion *region)
{
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        for (size_t k = 0; k < inst->region_count; k++)
            join_in_region(module, inst->regions[k]);
        if (inst->op == IR_IF)
            join(module, inst);
    }
}

void pass_join_stores(IrModule *module, IrFunc *func)
{
    join_in_region(module, func->body);
}

#include "schedule/guards.h"

#include "analysis/loops.h"

static const IrRegion *only_arm(const IrInst *branch)
{
    const IrRegion *then = branch->regions[IR_THEN], *otherwise = branch->regions[IR_ELSE];
    return otherwise->first == otherwise->last ? then
           : then->first == then->last         ? otherwise
                                               : NULL;
}

const IrRegion *guard_region(const IrInst *inst)
{
    bool is_last = inst->next == inst->parent->last;
    return inst->op == IR_IF && is_last && inst->results.count == 0 ? only_arm(inst) : NULL;
}

bool guard_is_triangular(const Shader *s, const IrInst *guard, Triangle *triangle)
{
    IrValue *const *variables = s->func->body->parameters.items;
    Literal passes = {ir_operand(guard, 0), .truth = only_arm(guard) == guard->regions[IR_THEN]};
    LoopTest test;
    if (s->kernel->axes < 2 || !loop_read_test(passes, variables[0], &test))
        return false;
    *triangle = test.direction > 0 ? (Triangle){0, 1} : (Triangle){1, 0};
    return test.limit == variables[1];
}

IrInst *guard_outermost(IrInst *inst)
{
    while (inst->parent->owner)
        inst = inst->parent->owner;
    return inst;
}

IrValue *guard_dissolve(IrModule *module, IrInst *guard, IrValue *condition)
{
    const IrRegion *arm = only_arm(guard);
    IrBuilder b = ir_builder_before(module, guard, SIDE_DEVICE);
    IrValue *runs = arm == guard->regions[IR_THEN] ? condition : ir_unary(&b, IR_NOT, condition);
    ir_move_code(&b, arm);
    ir_remove(guard);
    return runs;
}

IrValue *guard_test_existence(const Shader *s, const Schedule *schedule, IrBuilder *b)
{
    IrValue *exists = ir_bool(s->module, true);
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        if (schedule_fills_groups(schedule, k))
            continue;
        IrValue *offset =
            ir_binary(b, IR_SUB, s->func->body->parameters.items[k], s->header.first[k]);
        exists = ir_binary(b, IR_AND, exists,
                           ir_binary(b, IR_LT, ir_as_unsigned(b, offset), s->header.count[k]));
    }
    return exists;
}

static bool is_harmless(const IrInst *inst)
{
    if (ir_is_access(inst->op) && !ir_accesses_buffer(inst))
        return ir_access_array(inst)->array->space == SPACE_SHARED ||
               ir_access_index(inst, 0)->is_constant;
    return ir_is_pure(inst) || inst->op == IR_STORAGE || inst->op == IR_CLEAR;
}

// The branch takes over the instruction's results, so that their uses need no change.
void guard_one(IrModule *module, IrInst *inst, IrValue *condition)
{
    IrBuilder b = ir_builder_before(module, inst, SIDE_DEVICE);
    IrInst *branch = ir_begin_if(&b, condition);
    ir_move(&b, inst);
    ir_end_if(&b, branch);
    branch->results = inst->results;
    inst->results = (IrValues){0};
    for (size_t k = 0; k < branch->results.count; k++) {
        IrValue *result = branch->results.items[k];
        result->inst = branch;
        ir_add_operand(module, branch->regions[IR_THEN]->last,
                       ir_add_result(module, inst, result->type, NULL));
        ir_add_operand(module, branch->regions[IR_ELSE]->last, ir_integer(module, result->type, 0));
    }
}

void guard_each(IrModule *module, IrInst *first, const IrInst *end, IrValue *condition)
{
    for (IrInst *inst = first, *next; inst != end && !condition->is_constant; inst = next) {
        next = inst->next;
        if (!is_harmless(inst))
            guard_one(module, inst, condition);
    }
}

void guard_all(IrModule *module, IrInst *first, IrInst *end, IrValue *condition)
{
    if (first == end)
        return;
    // A tile shares the test of each axis. A condition for each of its iterations would spill.
    const IrInst *both = ir_defined_by(condition, IR_AND);
    IrBuilder b = ir_builder_before(module, end, SIDE_DEVICE);
    IrInst *branch = ir_begin_if(&b, both ? ir_operand(both, 0) : condition);
    for (IrInst *inst = first, *next; inst != branch; inst = next) {
        next = inst->next;
        if (inst->op != IR_STORAGE)
            ir_move(&b, inst);
    }
    ir_end_if(&b, branch);
    if (both)
        guard_all(module, branch, end, ir_operand(both, 1));
}

void guard_the_rest(const Shader *s, IrInst *first, IrValue *condition)
{
    guard_all(s->module, first, s->func->body->last, condition);
}

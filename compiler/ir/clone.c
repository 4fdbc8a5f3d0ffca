// Copies regions. While a copy is being made, each original value's `successor` is its copy.
#include "ir/build.h"

static void clone_region(IrBuilder *b, const IrRegion *original, IrRegion *copy);

// The copy has no results yet, and empty regions.
static IrInst *emit_like(IrBuilder *b, const IrInst *original)
{
    IrInst *copy =
        ir_emit_list(b, original->op, original->operands.items, original->operands.count);
    IrInst placed = *copy;
    *copy = *original;
    copy->operands = placed.operands;
    copy->results = placed.results;
    copy->parent = placed.parent;
    copy->previous = placed.previous;
    copy->next = placed.next;
    for (size_t i = 0; i < original->region_count; i++)
        copy->regions[i] = placed.regions[i];
    return copy;
}

IrInst *ir_clone_operation(IrBuilder *b, const IrInst *original)
{
    IrInst *copy = emit_like(b, original);
    for (size_t i = 0; i < original->results.count; i++) {
        const IrValue *result = original->results.items[i];
        ir_add_result(b->module, copy, result->type, result->array);
    }
    return copy;
}

static void clone_inst(IrBuilder *b, const IrInst *original)
{
    IrInst *copy = emit_like(b, original);
    ir_resolve_operands(copy);
    for (size_t i = 0; i < original->region_count; i++)
        clone_region(b, original->regions[i], copy->regions[i]);
    for (size_t i = 0; i < original->results.count; i++) {
        IrValue *result = original->results.items[i];
        result->successor = ir_add_result(b->module, copy, result->type, result->array);
        result->successor->name = result->name;
    }
}

static void clone_region(IrBuilder *b, const IrRegion *original, IrRegion *copy)
{
    for (size_t i = 0; i < original->parameters.count; i++) {
        IrValue *parameter = original->parameters.items[i];
        parameter->successor = ir_add_parameter(b->module, copy, parameter->type, parameter->array);
        parameter->successor->name = parameter->name;
    }
    IrBuilder inside = *b;
    ir_enter(&inside, copy);
    for (const IrInst *inst = original->first; inst; inst = inst->next)
        clone_inst(&inside, inst);
}

static void forget_values(const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++)
        values->items[i]->successor = NULL;
}

static void forget_copies(const IrRegion *region)
{
    forget_values(&region->parameters);
    IR_FOR_EACH (inst, region) {
        forget_values(&inst->results);
        for (size_t i = 0; i < inst->region_count; i++)
            forget_values(&inst->regions[i]->parameters);
    }
}

IrValues ir_clone_into(IrBuilder *b, const IrRegion *region, IrValue *const *arguments)
{
    for (size_t i = 0; i < region->parameters.count; i++)
        region->parameters.items[i]->successor = arguments[i];
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next)
        clone_inst(b, inst);

    IrValues yielded = {0};
    for (size_t i = 0; i < region->last->operands.count; i++)
        vec_push(b->module->arena, &yielded, ir_resolve(ir_yielded(region, i)));
    forget_copies(region);
    return yielded;
}

IrInst *ir_inline_call(IrModule *module, IrInst *call, Side side)
{
    IrBuilder b = ir_builder_before(module, call->next, side);
    IrValues results = ir_clone_into(&b, call->callee->body, call->operands.items);
    for (IrInst *copy = call->next; call->callee->in_library && copy != b.before;
         copy = ir_next(call->parent, copy))
        copy->span = call->span;
    for (size_t i = 0; i < results.count; i++)
        call->results.items[i]->successor = results.items[i];
    ir_remove(call);
    return call->next;
}

IrFunc *ir_clone_func(IrModule *module, const IrFunc *func)
{
    IrFunc *copy = ir_func_create(module, func->name, func->span, func->side);
    IrBuilder b = {.module = module, .side = func->side};
    clone_region(&b, func->body, copy->body);
    forget_copies(func->body);
    return copy;
}

IrModule *ir_isolate_kernel(Arena *arena, const IrModule *module, const IrKernel *kernel)
{
    IrModule *alone = arena_new(arena, IrModule);
    *alone = (IrModule){.arena = arena, .library = module->library, .watch = module->watch};
    IrKernel *copy = arena_copy(arena, kernel, sizeof *kernel);
    copy->id = 0;
    copy->func = ir_clone_func(alone, kernel->func);
    vec_push(arena, &alone->kernels, copy);
    IR_FOR_EACH (inst, copy->func->body) {
        for (size_t i = 0; i < inst->operands.count; i++) {
            const IrValue *operand = ir_operand(inst, i);
            if (operand->is_constant)
                inst->operands.items[i] = ir_constant(alone, operand->type, operand->constant);
        }
    }
    return alone;
}

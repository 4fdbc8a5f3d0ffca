#include "passes/math_library.h"

#include <stdio.h>

#include "lower/lower.h"
#include "passes/passes.h"

bool math_library_uses(const IrFunc *func, size_t parameter)
{
    IR_FOR_EACH (inst, func->body) {
        if (ir_values_hold(&inst->operands, func->body->parameters.items[parameter]))
            return true;
    }
    return false;
}

// Constants are interned, so each module needs its own.
static void adopt_constants(IrModule *module, const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++) {
        const IrValue *value = values->items[i];
        if (value->is_constant)
            values->items[i] = ir_constant(module, value->type, value->constant);
    }
}

// The copy's own constants may meet those among the arguments.
static void fold(const IrBuilder *outer, IrInst *inst)
{
    if (ir_op_effect(inst->op) != EFFECT_NONE)
        return;
    IrBuilder b = ir_builder_before(outer->module, inst, outer->side);
    ir_result(inst)->successor = ir_fold(&b, inst->op, ir_result(inst)->type, inst->operands.items);
    if (ir_result(inst)->successor)
        ir_remove(inst);
}

IrValues math_library_inline(IrBuilder *b, const IrFunc *func, IrValue *const *arguments)
{
    const IrInst *previous = b->before ? b->before->previous : b->region->last;
    IrValues results = ir_clone_into(b, func->body, arguments);
    for (IrInst *inst = previous ? previous->next : b->region->first, *next; inst != b->before;
         inst = next) {
        next = ir_next(b->region, inst);
        inst->span = b->span;
        ir_resolve_operands(inst);
        adopt_constants(b->module, &inst->operands);
        fold(b, inst);
    }
    for (size_t i = 0; i < results.count; i++)
        results.items[i] = ir_resolve(results.items[i]);
    adopt_constants(b->module, &results);
    return results;
}

// A copy that refers to nothing outside `arena`.
static const IrFunc *copy_into(Arena *arena, const IrFunc *original)
{
    IrModule module = {.arena = arena};
    IrFunc *func = ir_clone_func(&module, original);
    func->name = arena_printf(arena, "%s", func->name);
    IR_FOR_EACH (inst, func->body) {
        adopt_constants(&module, &inst->operands);
        for (size_t i = 0; i < inst->results.count; i++) {
            IrValue *result = inst->results.items[i];
            result->name = result->name ? arena_printf(arena, "%s", result->name) : NULL;
        }
    }
    return func;
}

static const IrFunc *compile_function(IrModule *module, const char *path, const char *name,
                                      ScalarType type, bool is_native)
{
    Arena scratch = arena_scratch(module->arena);
    Sources sources = {.arena = &scratch};
    Diagnostics diags = {.arena = &scratch, .sources = &sources};
    const Program *program = check_library_function(&scratch, &diags, path, name, type, is_native);
    IrModule *alone = program ? lower_program(&scratch, &diags, program) : NULL;
    const IrFunc *func = NULL;
    if (alone && inline_calls(alone, &diags, alone->entry, NULL)) {
        pass_tidy(alone, alone->entry);
        func = copy_into(module->library->arena, alone->entry);
    } else if (diags.error_count > 0) {
        const Diagnostic *first = diags.list.items[0];
        Position place = sources_position(&sources, first->span.start);
        const char *file = place.file ? place.file->path : path;
        module->violation =
            arena_printf(module->arena, "%s:%u: %s", file, place.line, first->message);
    }
    arena_destroy(&scratch);
    return func;
}

static const char *module_of(IrOp op)
{
    return op == IR_FMA ? "math/fused" : op == IR_DIV ? "math/arithmetic" : ARITH_INFO[op].library;
}

static const IrFunc *find(IrModule *module, IrOp op, const char *role, ScalarType type,
                          bool is_native)
{
    char name[64];
    size_t length = (size_t)snprintf(name, sizeof name, "%s_%s", ir_op_name(op), role);
    length += is_native; // so that the terminator tells the two keys apart
    IrLibrary *library = module->library;
    Map *known = &library->functions[type];
    const IrFunc *const *found = map_get(known, name, length);
    if (found)
        return *found;

    const IrFunc *func = compile_function(module, module_of(op), name, type, is_native);
    if (!module->violation) {
        void *entry = arena_copy(library->arena, (const void *)&func, sizeof(const IrFunc *));
        *map_slot(library->arena, known, name, length) = entry;
    }
    return func;
}

const IrFunc *math_library_find(IrModule *module, IrOp op, const char *role, ScalarType type)
{
    return find(module, op, role, type, false);
}

const IrFunc *math_library_find_native(IrModule *module, IrOp op, const char *role, ScalarType type)
{
    return find(module, op, role, type, true);
}

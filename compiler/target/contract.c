#include "target/contract.h"

// The values that stand for a kernel's scalar parameters, in order: its own, or its launch's.
typedef VEC(const IrValue *) Scalars;

static const gpuc_formula UNKNOWN = {0};

// The host has checked that an integer is the same in the device's width.
static const IrValue *before_narrowing(const IrValue *value)
{
    const IrInst *cast = ir_defined_by(value, IR_CAST);
    bool narrows = cast && value->type == SCALAR_I32 && ir_operand(cast, 0)->type == SCALAR_I64;
    return narrows ? ir_operand(cast, 0) : value;
}

static gpuc_formula constant(int64_t value)
{
    return (gpuc_formula){.known = true, .scale = value};
}

static gpuc_formula sum(gpuc_formula a, gpuc_formula b)
{
    if (a.factor_count == 0 && b.factor_count > 0)
        return sum(b, a);
    int64_t *part = a.factor_count > 0 ? &a.offset : &a.scale;
    bool fits =
        a.known && b.known && b.factor_count == 0 && !__builtin_add_overflow(*part, b.scale, part);
    return fits ? a : UNKNOWN;
}

static gpuc_formula product(gpuc_formula a, gpuc_formula b)
{
    if (a.factor_count == 0 && b.factor_count > 0)
        return product(b, a);
    if (!a.known || !b.known || (b.factor_count > 0 && (a.offset || b.offset)) ||
        a.factor_count + b.factor_count > GPUC_MAX_FACTORS ||
        __builtin_mul_overflow(a.scale, b.scale, &a.scale) ||
        __builtin_mul_overflow(a.offset, b.scale, &a.offset))
        return UNKNOWN;
    for (uint32_t k = 0; k < b.factor_count; k++)
        a.factors[a.factor_count++] = b.factors[k];
    return a;
}

static gpuc_formula formula_of(const Scalars *scalars, const IrValue *value, int depth)
{
    if (!scalar_is_signed(value->type))
        return UNKNOWN;
    if (value->is_constant)
        return constant(value->constant.i);
    for (uint32_t k = 0; k < scalars->count; k++) {
        if (scalars->items[k] == value)
            return (gpuc_formula){.known = true, .scale = 1, .factor_count = 1, .factors = {k}};
    }
    const IrInst *inst = value->inst;
    if (!inst || depth > GPUC_MAX_FACTORS ||
        (inst->op != IR_ADD && inst->op != IR_SUB && inst->op != IR_MUL))
        return UNKNOWN;
    gpuc_formula a = formula_of(scalars, ir_operand(inst, 0), depth + 1);
    gpuc_formula b = formula_of(scalars, ir_operand(inst, 1), depth + 1);
    if (inst->op == IR_MUL)
        return product(a, b);
    return sum(a, inst->op == IR_ADD ? b : product(b, constant(-1)));
}

static Scalars scalars_among(Arena *arena, const IrValues *values, size_t first)
{
    Scalars scalars = {0};
    for (size_t k = first; k < values->count; k++) {
        if (!values->items[k]->array)
            vec_push(arena, &scalars, before_narrowing(values->items[k]));
    }
    return scalars;
}

// Every access of a buffer states its sizes, so the first that can be read will do.
static const gpuc_formula *find_lengths(Arena *arena, const IrKernel *kernel)
{
    const IrRegion *body = kernel->func->body;
    Scalars scalars = scalars_among(arena, &body->parameters, kernel->axes);
    gpuc_formula *lengths = arena_array(arena, gpuc_formula, body->parameters.count);
    IR_FOR_EACH (inst, body) {
        const IrValue *array = ir_is_access(inst->op) ? ir_access_array(inst) : NULL;
        if (!array || array->region != body || lengths[array->position].known)
            continue;
        gpuc_formula length = constant(1);
        for (uint32_t axis = 0; axis < inst->access.axes; axis++)
            length = product(length, formula_of(&scalars, ir_access_size(inst, axis), 0));
        lengths[array->position] = length;
    }
    size_t buffers = 0;
    for (size_t k = 0; k < body->parameters.count; k++) {
        const IrArrayType *array = body->parameters.items[k]->array;
        if (array && array->space == SPACE_BUFFER)
            lengths[buffers++] = lengths[k];
    }
    return lengths;
}

static void find_ranges(Arena *arena, const IrInst *launch, gpuc_contract *contract)
{
    Scalars scalars = scalars_among(arena, &launch->operands, ir_launch_arguments(launch));
    for (size_t axis = 0; axis < launch->kernel->axes; axis++) {
        contract->starts[axis] = formula_of(&scalars, ir_operand(launch, 2 * axis), 0);
        contract->ends[axis] = formula_of(&scalars, ir_operand(launch, 2 * axis + 1), 0);
    }
}

const gpuc_contract *contracts_find(const IrModule *module)
{
    Arena *arena = module->arena;
    gpuc_contract *contracts = arena_array(arena, gpuc_contract, module->kernels.count);
    for (size_t k = 0; k < module->kernels.count; k++)
        contracts[k].lengths = find_lengths(arena, module->kernels.items[k]);
    for (size_t k = 0; k < module->host_funcs.count; k++) {
        IR_FOR_EACH (inst, module->host_funcs.items[k]->body) {
            if (inst->op == IR_LAUNCH)
                find_ranges(arena, inst, &contracts[inst->kernel->id]);
        }
    }
    return contracts;
}

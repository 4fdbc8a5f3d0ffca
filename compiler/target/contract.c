// Finds what a kernel's proofs assumed about its launch, as far as a foreign host can check it.
#include "analysis/affine.h"
#include "target/back_end.h"

// The values that stand for a kernel's scalar parameters, in order: its own, or its launch's.
typedef struct {
    Affine affine;
    VEC(AtomId) atoms; // 0 for one that no formula may name
} Scalars;

// The host has checked that an integer is the same in the device's width.
static const IrValue *before_narrowing(const IrValue *value)
{
    const IrInst *cast = ir_defined_by(value, IR_CAST);
    bool narrows = cast && value->type == SCALAR_I32 && ir_operand(cast, 0)->type == SCALAR_I64;
    return narrows ? ir_operand(cast, 0) : value;
}

static Scalars scalars_among(Arena *arena, const IrValues *values, size_t first, Side side)
{
    Scalars scalars = {.affine = affine_create(arena, side)};
    for (size_t k = first; k < values->count; k++) {
        const IrValue *value = before_narrowing(values->items[k]);
        if (!value->array)
            vec_push(arena, &scalars.atoms,
                     scalar_is_signed(value->type) ? affine_declare(&scalars.affine, value) : 0);
    }
    return scalars;
}

// A formula is one product of parameters, and an offset.
static gpuc_formula formula_of(const Scalars *scalars, Poly p)
{
    Poly product = poly_without_offset(p);
    if (p.lost || product.count != 1)
        return (gpuc_formula){.known = poly_is_constant(p), .scale = poly_offset(p)};
    gpuc_formula formula = {
        .known = true, .scale = p.terms[0].coefficient, .offset = poly_offset(p)};
    for (size_t factor = MAX_DEGREE; factor-- > 0;) {
        AtomId atom = p.terms[0].atoms[factor];
        uint32_t k = 0;
        while (atom && k < scalars->atoms.count && scalars->atoms.items[k] != atom)
            k++;
        if (k == scalars->atoms.count)
            return (gpuc_formula){0};
        if (atom)
            formula.factors[formula.factor_count++] = k;
    }
    return formula;
}

_Static_assert(MAX_DEGREE <= GPUC_MAX_FACTORS, "a formula holds any term");

// Every access of a buffer states its sizes, so the first that can be read will do.
static const gpuc_formula *find_lengths(Arena *arena, const IrKernel *kernel)
{
    const IrRegion *body = kernel->func->body;
    Scalars scalars = scalars_among(arena, &body->parameters, kernel->axes, SIDE_DEVICE);
    gpuc_formula *lengths = arena_array(arena, gpuc_formula, body->parameters.count);
    IR_FOR_EACH (inst, body) {
        const IrValue *array = ir_is_access(inst->op) ? ir_access_array(inst) : NULL;
        if (!array || array->region != body || array->array->holds_marks ||
            lengths[array->position].known)
            continue;
        Poly length = poly_constant(arena, 1);
        for (uint32_t axis = 0; axis < inst->access.axes; axis++)
            length = poly_multiply(arena, length,
                                   affine_of(&scalars.affine, ir_access_size(inst, axis)));
        lengths[array->position] = formula_of(&scalars, length);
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
    Scalars scalars =
        scalars_among(arena, &launch->operands, ir_launch_arguments(launch), SIDE_HOST);
    for (size_t axis = 0; axis < launch->kernel->axes; axis++) {
        contract->starts[axis] =
            formula_of(&scalars, affine_of(&scalars.affine, ir_operand(launch, 2 * axis)));
        contract->ends[axis] =
            formula_of(&scalars, affine_of(&scalars.affine, ir_operand(launch, 2 * axis + 1)));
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

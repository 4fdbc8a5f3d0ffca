// Replaces the math functions and division by their code in stdlib/math/. Vulkan promises little of
// a driver's own, and has none but the root for f64.
//
// This comes late, so that the proofs, `grad` and the schedule see one pure operation, and cannot
// turn the branch to a rare path into code that always runs.
#include <math.h>
#include <stdlib.h>

#include "analysis/cost.h"
#include "analysis/float_bounds.h"
#include "legalize/shader.h"
#include "passes/math_library.h"
#include "passes/passes.h"

enum {
    // Up to this exponent, repeated multiplication stays within 3 ulp.
    MAX_MULTIPLIED_POWER = 4,
    SIZE_OF_DRIVER_FUNCTION = 8,
};

// An f16 has so few digits that an f32 with any driver's error rounds to the right one.
static ScalarType working_type(const IrInst *inst)
{
    return ir_result(inst)->type == SCALAR_F16 ? SCALAR_F32 : ir_result(inst)->type;
}

static bool is_math(const IrInst *inst)
{
    if (inst->op == IR_FMA)
        return true;
    return ir_is_arith(inst->op) && scalar_is_float(ir_result(inst)->type) &&
           (inst->op == IR_DIV || arith_is_function((ArithOp)inst->op));
}

// ---- Products ----------------------------------------------------------------------------------

static bool has_normal_reciprocal(const IrValue *divisor)
{
    int exponent;
    return fabs(frexp(divisor->constant.f, &exponent)) == 0.5 &&
           abs(exponent - 1) <= scalar_normal_reach(divisor->type);
}

// Whether it divides by a power of two, or raises to a small whole power.
static bool is_product(const IrInst *inst)
{
    const IrValue *last = vec_last(&inst->operands);
    if (!last->is_constant)
        return false;
    double y = last->constant.f;
    if (inst->op == IR_POW)
        return y >= 1 && y <= MAX_MULTIPLIED_POWER && y == floor(y);
    return inst->op == IR_DIV && has_normal_reciprocal(last);
}

static IrValue *raise_to(IrBuilder *b, IrValue *x, unsigned exponent)
{
    if (exponent == 1)
        return x;
    IrValue *half = raise_to(b, x, exponent / 2);
    IrValue *square = ir_binary(b, IR_MUL, half, half);
    return exponent % 2 ? ir_binary(b, IR_MUL, square, x) : square;
}

static IrValue *as_product(IrBuilder *b, const IrInst *inst)
{
    IrValue *x = ir_cast(b, working_type(inst), ir_operand(inst, 0));
    double y = ir_operand(inst, 1)->constant.f;
    return inst->op == IR_POW ? raise_to(b, x, (unsigned)y) : ir_binary_float(b, IR_MUL, x, 1 / y);
}

// ---- The library -------------------------------------------------------------------------------

// Whether the driver's operation will do, with at most a few cases set apart.
static bool is_left_to_driver(const Shader *s, const IrInst *inst)
{
    const ShaderOptions *options = s->options;
    if (inst->op == IR_FMA)
        return options->profile.fuses_mul_add;
    const ArithInfo *info = &ARITH_INFO[inst->op];
    ScalarType type = ir_result(inst)->type;
    if (inst->op == IR_DIV || inst->op == IR_SQRT)
        return options->fast_math || options->profile.divides_exactly || type == SCALAR_F16;
    if (shader_is_native(s))
        return info->kind == ARITH_TO_WHOLE;
    return options->fast_math && type != SCALAR_F64 && *info->in_wgsl != '\0';
}

// Null if the operation stays as it is.
static const IrFunc *replacement(const Shader *s, const IrInst *inst)
{
    bool is_drivers = is_left_to_driver(s, inst);
    if (is_drivers && !ir_is_transcendental(inst->op))
        return NULL;
    if (shader_is_native(s))
        return math_library_find_native(s->module, inst->op, "accurate", working_type(inst));
    return math_library_find(s->module, inst->op, is_drivers ? "fast" : "accurate",
                             working_type(inst));
}

// The library's differences are exact only as they are written. WGSL has no other way to say so
// than to hide each result, so products are marked only if the driver would be free with them.
static void keep_rounding(const Shader *s, const IrInst *previous, const IrInst *end)
{
    const IrRegion *region = end->parent;
    for (IrInst *inst = previous ? previous->next : region->first; inst != end;
         inst = ir_next(region, inst)) {
        bool is_marked = inst->op == IR_ADD || inst->op == IR_SUB ||
                         (s->options->fast_math && (inst->op == IR_MUL || inst->op == IR_DIV));
        if (is_marked && scalar_is_float(ir_result(inst)->type))
            inst->facts |= FACT_ROUNDED_AS_WRITTEN;
    }
}

static IrValues expand(IrBuilder *b, const IrInst *inst, const IrFunc *func)
{
    ScalarType type = working_type(inst);
    IrValue *arguments[5];
    size_t count = inst->operands.count;
    for (size_t i = 0; i < count; i++)
        arguments[i] = ir_cast(b, type, ir_operand(inst, i));
    // A function may go on to take bounds on its first operand, and leave out what they exclude.
    FloatBounds bounds = float_bounds(ir_operand(inst, 0));
    arguments[count] = ir_constant(b->module, type, (Scalar){.f = bounds.least});
    arguments[count + 1] = ir_constant(b->module, type, (Scalar){.f = bounds.most});

    return math_library_inline(b, func, arguments);
}

// ---- The walk ----------------------------------------------------------------------------------

typedef struct {
    const Shader *shader;
    // The sine and the cosine share most of their work, which simplifying cannot merge, since it
    // has a branch. So the function for either gives the other too, and that waits here.
    Map spare;
    bool has_expanded;
    const IrInst *nest; // the outermost loop around the latest expansion
    size_t branches;    // in that loop
} MathLowering;

static void **spare_slot(MathLowering *m, IrOp op, const IrValue *operand)
{
    uint32_t key[] = {op, operand->id};
    return map_slot(m->shader->arena, &m->spare, key, sizeof key);
}

// For a value that comes earlier in program order.
static bool is_visible_at(const IrValue *value, const IrInst *inst)
{
    while (inst && value->inst && inst->parent != value->inst->parent)
        inst = inst->parent->owner;
    return inst;
}

static const IrInst *outermost_loop(const IrInst *inst)
{
    const IrInst *loop = NULL;
    for (; inst; inst = inst->parent->owner)
        loop = inst->op == IR_LOOP ? inst : loop;
    return loop;
}

static void enter_nest(MathLowering *m, const IrInst *inst)
{
    const IrInst *nest = outermost_loop(inst);
    if (nest == m->nest)
        return;
    m->nest = nest;
    m->branches = 0;
    for (size_t k = 0; nest && k < nest->region_count; k++) {
        IR_FOR_EACH (inner, nest->regions[k])
            m->branches += inner->op == IR_IF;
    }
}

// Marks the rare paths of an expansion. Past MAX_LOOP_BRANCHES they always run, if the driver may
// be SwiftShader.
static void settle_branches(MathLowering *m, const IrInst *previous, const IrInst *end)
{
    const gpuc_profile *profile = &m->shader->options->profile;
    bool is_known_hardware = !profile->software && profile->subgroup_size != 0;
    bool is_limited = m->nest && !is_known_hardware && !shader_is_native(m->shader);
    for (IrInst *inst = previous ? previous->next : end->parent->first, *next; inst != end;
         inst = next) {
        next = inst->next;
        ir_resolve_operands(inst);
        if (inst->op != IR_IF || ir_operand(inst, 0)->is_constant)
            continue;
        inst->facts |= FACT_IS_RARE;
        if (is_limited && ++m->branches > MAX_LOOP_BRANCHES)
            ir_flatten_branch(m->shader->module, inst);
    }
}

// Like a product in a sum, a root that has no name may stay unrounded in `1 / sqrt(x)`. That takes
// a quarter of the instructions. Gives the root, or null.
static const IrInst *reciprocal_root(const Shader *s, const IrInst *inst)
{
    if (inst->op != IR_DIV || ir_result(inst)->type != SCALAR_F32 || s->options->strict_math ||
        (is_left_to_driver(s, inst) && !shader_is_native(s)))
        return NULL;
    const IrValue *dividend = ir_operand(inst, 0), *divisor = ir_operand(inst, 1);
    return dividend->is_constant && dividend->constant.f == 1 && !divisor->name
               ? ir_defined_by(divisor, IR_SQRT)
               : NULL;
}

// In the working type. Null if the operation stays as it is.
static IrValue *lower_operation(MathLowering *m, IrBuilder *b, const IrInst *inst,
                                const IrInst *root)
{
    if (is_product(inst))
        return as_product(b, inst);
    if (root && shader_is_native(m->shader))
        return ir_add_result(b->module,
                             ir_emit(b, IR_INVERSE_ROOT, ir_resolve(ir_operand(root, 0))),
                             SCALAR_F32, NULL);
    const IrFunc *func = root ? math_library_find(b->module, IR_SQRT, "reciprocal", SCALAR_F32)
                              : replacement(m->shader, inst);
    if (!func)
        return NULL;
    IrValue *spare = *spare_slot(m, inst->op, ir_operand(inst, 0));
    if (spare && is_visible_at(spare, inst))
        return spare;
    m->has_expanded = true;
    enter_nest(m, inst);
    const IrInst *previous = inst->previous;
    IrValues results = expand(b, root ? root : inst, func);
    if (!is_left_to_driver(m->shader, inst))
        keep_rounding(m->shader, previous, inst);
    settle_branches(m, previous, inst);
    if (results.count > 1)
        *spare_slot(m, inst->op == IR_SIN ? IR_COS : IR_SIN, ir_operand(inst, 0)) =
            ir_resolve(results.items[1]);
    return ir_resolve(results.items[0]);
}

void legalize_math(Shader *s)
{
    MathLowering m = {.shader = s};
    for (IrInst *inst = s->func->body->first, *next; inst; inst = next) {
        next = ir_next(s->func->body, inst);
        const IrInst *root = reciprocal_root(s, inst); // before its expansion hides it
        ir_resolve_operands(inst);
        IrBuilder b = ir_builder_before(s->module, inst, SIDE_DEVICE);
        IrValue *result = is_math(inst) ? lower_operation(&m, &b, inst, root) : NULL;
        if (result)
            shader_replace(inst, ir_cast(&b, ir_result(inst)->type, result));
    }
    if (!m.has_expanded)
        return;
    pass_contract(s->module, s->func, s->options->strict_math);
    pass_tidy(s->module, s->func);
}

uint64_t legalize_size(const Shader *s, const IrInst *inst)
{
    if (!is_math(inst))
        return cost_size(inst);
    if (is_product(inst))
        return 1;
    const IrFunc *func = replacement(s, inst);
    if (!func)
        return ir_is_transcendental(inst->op) ? SIZE_OF_DRIVER_FUNCTION : 1;
    uint64_t size = 0;
    IR_FOR_EACH (step, func->body)
        size += step->op != IR_YIELD && step->op != IR_CAST && step->op != IR_BITCAST;
    return size;
}

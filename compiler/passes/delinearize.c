// Delinearisation: a `forall` over `0..h * w` that takes its variable apart by `/ w` and `% w` gets
// a variable for each part. The scheduler can then tile it as if it had been written so.
//
// The flat variable would be missed in a message, so a kernel that may fault keeps it.
#include <stdlib.h>

#include "analysis/affine.h"
#include "ir/shorthand.h"
#include "passes/axes.h"
#include "passes/passes.h"

typedef struct {
    IrModule *module;
    IrInst *launch;
    IrRegion *body;
    uint32_t axis;
    IrValue *flat;
    Affine affine;
    IrValue *width; // a constant or a parameter
} Splitter;

// ---- The width ---------------------------------------------------------------------------------

// What the instruction divides the flat variable by, or null. Neither is negative.
static IrValue *divisor_of(const Splitter *s, const IrInst *inst)
{
    if (inst->operands.count != 2 || ir_operand(inst, 0) != s->flat)
        return NULL;
    IrValue *by = ir_operand(inst, 1);
    int64_t constant = by->is_constant && by->constant.i < INT32_MAX ? by->constant.i : 0;
    if (inst->op == IR_DIV || inst->op == IR_REM)
        return constant > 0 || (inst->facts & FACT_NOT_NEGATIVE) ? by : NULL;
    if (inst->op == IR_SHR && constant > 0 && constant < 31)
        return ir_integer(s->module, SCALAR_I32, (int64_t)1 << constant);
    bool keeps_low_bits = inst->op == IR_AND && constant > 0 && (constant & (constant + 1)) == 0;
    return keeps_low_bits ? ir_integer(s->module, SCALAR_I32, constant + 1) : NULL;
}

static bool is_remainder(const IrInst *division)
{
    return division->op == IR_REM || division->op == IR_AND;
}

// The i64 that the host has for a constant or a parameter of the kernel; null for anything else.
static IrValue *on_host(const Splitter *s, const IrValue *value)
{
    if (value->is_constant)
        return ir_integer(s->module, SCALAR_I64, value->constant.i);
    uint32_t axes = s->launch->kernel->axes;
    if (value->region != s->body || value->position < axes)
        return NULL;
    const IrInst *narrowing = ir_defined_by(
        ir_operand(s->launch, ir_launch_arguments(s->launch) + value->position - axes), IR_CAST);
    return narrowing && ir_operand(narrowing, 0)->type == SCALAR_I64 ? ir_operand(narrowing, 0)
                                                                     : NULL;
}

// Whether the range is a whole number of rows of this width.
static bool tiles_the_range(const Splitter *s, const IrValue *width)
{
    const IrValue *host_width = on_host(s, width);
    if (!host_width || (width->is_constant && width->constant.i < MIN_AXIS_LENGTH) ||
        !ir_is_integer(ir_operand(s->launch, 2 * (size_t)s->axis), 0))
        return false;
    Arena *arena = s->affine.arena;
    Affine host = affine_create(arena, SIDE_HOST);
    Poly end = affine_of(&host, ir_operand(s->launch, 2 * (size_t)s->axis + 1));
    Poly row = affine_of(&host, host_width);
    return poly_equal(poly_multiply(arena, poly_divide(arena, end, row), row), end);
}

// Of several divisors the least goes first, and the others then divide the quotient.
static IrValue *find_width(const Splitter *s)
{
    IrValue *width = NULL;
    IR_FOR_EACH (inst, s->body) {
        IrValue *by = divisor_of(s, inst);
        bool is_better = by && (!width || (by->is_constant && width->is_constant &&
                                           by->constant.i < width->constant.i));
        if (is_better && tiles_the_range(s, by))
            width = by;
    }
    return width;
}

// ---- Whether it pays ---------------------------------------------------------------------------

static bool may_name_its_iteration(const Splitter *s)
{
    IR_FOR_EACH (inst, s->body) {
        if (inst->op == IR_ASSERT || (ir_live_checks(inst) && divisor_of(s, inst) != s->width))
            return true;
    }
    return false;
}

// A stream is best left flat, since its rows may be short or odd.
static bool gains_by_axes(Splitter *s)
{
    Poly one = poly_constant(s->affine.arena, 1);
    IR_FOR_EACH (inst, s->body) {
        if (!ir_accesses_buffer(inst))
            continue;
        Poly stride = affine_stride(&s->affine, affine_index(&s->affine, inst), s->flat, one);
        const IrInst *around = inst->parent->owner;
        if ((around && around->op == IR_LOOP) ||
            (!stride.lost &&
             (!poly_is_constant(stride) || llabs(poly_offset(stride)) >= MIN_AXIS_LENGTH)))
            return true;
    }
    return false;
}

// ---- Splitting ---------------------------------------------------------------------------------

// The flat variable's axis comes to count columns, and a new last one rows. Gives its variable. The
// width may be negative in a launch that never divides by it.
static IrValue *add_axis(const Splitter *s)
{
    IrBuilder host = ir_builder_before(s->module, s->launch, SIDE_HOST);
    IrValue *width = ir_unary(&host, IR_ABS, on_host(s, s->width));
    IrValue **end = &s->launch->operands.items[2 * s->axis + 1];
    IrValue *rows = ir_binary(&host, IR_DIV, *end, ir_binary_int(&host, IR_MAX, width, 1));
    *end = width;
    return axes_add(s->module, s->launch, ir_integer(s->module, SCALAR_I64, 0), rows);
}

// What stands for the instruction once the flat variable is `row * width + column`, or null.
static IrValue *simplify(Splitter *s, IrBuilder *b, const IrInst *inst, IrValue *row,
                         IrValue *column)
{
    IrValue *by = divisor_of(s, inst);
    if (by == s->width)
        return is_remainder(inst) ? column : row;
    if (inst->op == IR_SUB && ir_operand(inst, 0) == s->flat) {
        const IrInst *product = ir_defined_by(ir_operand(inst, 1), IR_MUL);
        bool is_column = product && ir_values_hold(&product->operands, row) &&
                         ir_values_hold(&product->operands, s->width);
        return is_column ? column : NULL;
    }
    if (!by || is_remainder(inst) || !by->is_constant || !s->width->is_constant ||
        by->constant.i % s->width->constant.i != 0)
        return NULL;
    IrValue *planes = ir_binary_int(b, IR_DIV, row, by->constant.i / s->width->constant.i);
    if (planes->inst)
        planes->inst->facts |= FACT_NOT_NEGATIVE;
    return planes;
}

static void split(Splitter *s)
{
    IrValue *row = add_axis(s);
    IrValue *column = ir_add_parameter(s->module, s->body, SCALAR_I32, NULL);
    s->body->parameters.items[s->axis] = vec_pop(&s->body->parameters);
    column->position = s->axis;
    row->name = "row";
    column->name = "column";
    for (IrInst *inst = s->body->first, *next; inst; inst = next) {
        next = ir_next(s->body, inst);
        ir_resolve_operands(inst);
        IrBuilder b = ir_builder_before(s->module, inst, SIDE_DEVICE);
        IrValue *part = simplify(s, &b, inst, row, column);
        if (part) {
            part->name = ir_result(inst)->name ? ir_result(inst)->name : part->name;
            ir_result(inst)->successor = part;
            ir_remove(inst);
        }
    }
    IrBuilder b = ir_builder_before(s->module, s->body->first, SIDE_DEVICE);
    IrValue *start = ir_binary(&b, IR_MUL, row, ir_unary(&b, IR_ABS, s->width));
    s->flat->successor = ir_binary(&b, IR_ADD, start, column);
    ir_resolve_region(s->body);
    pass_tidy(s->module, s->launch->kernel->func);
}

bool axes_delinearize(IrModule *module, IrInst *launch, uint32_t axis)
{
    IrRegion *body = launch->kernel->func->body;
    Arena scratch = arena_scratch(module->arena);
    Splitter s = {module,
                  launch,
                  body,
                  axis,
                  body->parameters.items[axis],
                  .affine = affine_create(&scratch, SIDE_DEVICE)};
    s.width = find_width(&s);
    bool splits = s.width && !ir_contains(body, IR_ACCUMULATE) && !may_name_its_iteration(&s) &&
                  gains_by_axes(&s);
    if (splits)
        split(&s);
    arena_destroy(&scratch);
    return splits;
}

#include "ir/shorthand.h"

IrValue *ir_i32(const IrBuilder *b, int64_t value)
{
    return ir_integer(b->module, SCALAR_I32, value);
}

IrValue *ir_u32(const IrBuilder *b, uint32_t value)
{
    return ir_integer(b->module, SCALAR_U32, value);
}

IrValue *ir_integer_like(const IrBuilder *b, const IrValue *like, int64_t value)
{
    return ir_integer(b->module, like->type, value);
}

IrValue *ir_float_like(const IrBuilder *b, const IrValue *like, double value)
{
    return ir_constant(b->module, like->type, (Scalar){.f = value});
}

IrValue *ir_binary_int(IrBuilder *b, IrOp op, IrValue *left, int64_t constant)
{
    return ir_binary(b, op, left, ir_integer_like(b, left, constant));
}

IrValue *ir_binary_float(IrBuilder *b, IrOp op, IrValue *left, double constant)
{
    return ir_binary(b, op, left, ir_float_like(b, left, constant));
}

IrValue *ir_as_unsigned(IrBuilder *b, IrValue *integer)
{
    return ir_cast(b, scalar_integer(scalar_bits(integer->type), false), integer);
}

IrValue *ir_test_nan(IrBuilder *b, IrValue *value)
{
    return ir_binary(b, IR_NE, value, value);
}

IrValue *ir_warp(IrBuilder *b, WarpOp op, IrValue *value, IrValue *lane)
{
    IrInst *inst = ir_emit_list(b, IR_WARP, (IrValue *[]){value, lane}, lane ? 2 : 1);
    inst->warp = op;
    return ir_add_result(b->module, inst, value->type, NULL);
}

IrValue *ir_exact(IrBuilder *b, IrOp op, IrValue *left, IrValue *right)
{
    IrValue *last = right ? right : left;
    if (left->is_constant && last->is_constant) {
        Scalar on_host =
            op == IR_CAST ? left->constant
                          : scalar_arith((ArithOp)op, SCALAR_I64, left->constant, last->constant);
        if (scalar_fits(SCALAR_I32, SCALAR_I64, on_host))
            return ir_i32(b, on_host.i);
    }
    IrInst *inst = ir_emit_list(b, IR_EXACT, (IrValue *[]){left, right}, right ? 2 : 1);
    inst->exact = op;
    return ir_add_result(b->module, inst, SCALAR_I32, NULL);
}

void ir_assert_no_overflow(IrBuilder *b, IrValue *fits)
{
    ir_emit(b, IR_ASSERT, fits)->facts = FACT_CHECKS_OVERFLOW;
}

IrWords ir_split_words(IrBuilder *b, IrValue *value)
{
    if (value->type == SCALAR_BOOL)
        value = ir_select(b, value, ir_u32(b, 1), ir_u32(b, 0));
    else if (value->type == SCALAR_F64)
        value = ir_bitcast(b, SCALAR_U64, value);
    else if (scalar_is_float(value->type))
        value = ir_bitcast(b, SCALAR_U32, ir_cast(b, SCALAR_F32, value));

    IrValue *low = ir_cast(b, SCALAR_U32, value);
    if (scalar_bits(value->type) < 64)
        return (IrWords){1, {low}};
    return (IrWords){2, {low, ir_cast(b, SCALAR_U32, ir_binary_int(b, IR_SHR, value, 32))}};
}

// The integer that ir_split_words took the two words from, or null.
static IrValue *whole_of(IrWords words)
{
    const IrInst *low = ir_defined_by(words.at[0], IR_CAST),
                 *high = ir_defined_by(words.at[1], IR_CAST);
    const IrInst *shift = low && high ? ir_defined_by(ir_operand(high, 0), IR_SHR) : NULL;
    return shift && ir_operand(shift, 0) == ir_operand(low, 0) &&
                   ir_operand(low, 0)->type == SCALAR_U64 && ir_is_integer(ir_operand(shift, 1), 32)
               ? ir_operand(low, 0)
               : NULL;
}

IrValue *ir_join_words(IrBuilder *b, ScalarType type, IrWords words)
{
    IrValue *bits = words.at[0];
    if (words.count == 2 && whole_of(words)) {
        bits = whole_of(words);
    } else if (words.count == 2) {
        IrValue *high = ir_binary_int(b, IR_SHL, ir_cast(b, SCALAR_U64, words.at[1]), 32);
        bits = ir_binary(b, IR_OR, high, ir_cast(b, SCALAR_U64, bits));
    }
    return scalar_is_float(type) ? ir_bitcast(b, type, bits) : ir_cast(b, type, bits);
}

IrInst *ir_flat_access(IrBuilder *b, IrOp op, IrValue *array, IrValue *index)
{
    // The size of a lone axis matters only to its check.
    IrValue *size = ir_i32(b, INT32_MAX);
    IrInst *access = ir_access(b, op, array, 1, &index, &size);
    access->checks = 0;
    return access;
}

IrValue *ir_flat_load(IrBuilder *b, IrValue *array, IrValue *index, uint32_t field)
{
    IrInst *load = ir_flat_access(b, IR_LOAD, array, index);
    load->access.first_field = field;
    return ir_add_result(b->module, load, array->array->fields[field].type, NULL);
}

void ir_flat_store(IrBuilder *b, IrValue *array, IrValue *index, uint32_t field, IrValue *value)
{
    IrInst *store = ir_flat_access(b, IR_STORE, array, index);
    store->access.first_field = field;
    ir_add_operand(b->module, store, value);
}

IrValue *ir_flat_atomic(IrBuilder *b, AtomicOp op, IrValue *array, IrValue *index, IrValue *value)
{
    IrInst *atomic = ir_flat_access(b, IR_ATOMIC, array, index);
    atomic->access.atomic = op;
    ir_add_operand(b->module, atomic, value);
    return ir_add_result(b->module, atomic, value->type, NULL);
}

IrValue *ir_flat_compare_exchange(IrBuilder *b, IrValue *array, IrValue *index, uint32_t field,
                                  IrValue *expected, IrValue *value)
{
    IrValue *held = ir_flat_atomic(b, ATOMIC_COMPARE_EXCHANGE, array, index, expected);
    held->inst->access.first_field = field;
    ir_add_operand(b->module, held->inst, value);
    return held;
}

IrInst *ir_begin_loop(IrBuilder *b, IrValue **carried, size_t count)
{
    IrInst *loop = ir_emit_list(b, IR_LOOP, carried, count);
    for (size_t k = 0; k < count; k++)
        carried[k] = ir_add_parameter(b->module, loop->regions[IR_HEADER], carried[k]->type, NULL);
    ir_enter(b, loop->regions[IR_HEADER]);
    return loop;
}

void ir_loop_while(IrBuilder *b, IrInst *loop, IrValue *condition)
{
    ir_emit(b, IR_YIELD, condition);
    ir_enter(b, loop->regions[IR_BODY]);
}

void ir_end_loop(IrBuilder *b, IrInst *loop, IrValue *again, IrValue **carried)
{
    IrInst *yield = ir_emit(b, IR_YIELD, again);
    for (size_t k = 0; k < loop->operands.count; k++) {
        ir_add_operand(b->module, yield, carried[k]);
        carried[k] = ir_add_result(b->module, loop, carried[k]->type, NULL);
    }
    ir_continue_after(b, loop);
}

void ir_flatten_branch(IrModule *module, IrInst *branch)
{
    IrBuilder b = ir_builder_before(module, branch, SIDE_DEVICE);
    const IrRegion *then = branch->regions[IR_THEN], *otherwise = branch->regions[IR_ELSE];
    ir_move_code(&b, then);
    ir_move_code(&b, otherwise);
    for (size_t k = 0; k < branch->results.count; k++)
        branch->results.items[k]->successor =
            ir_select(&b, ir_operand(branch, 0), ir_yielded(then, k), ir_yielded(otherwise, k));
    ir_remove(branch);
}

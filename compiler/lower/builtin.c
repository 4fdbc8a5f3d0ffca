// Lowers the built-in functions and methods.
#include <math.h>

#include "lower/lowering.h"

static IrValue *scalar_operand(Lowerer *l, const Expr *expr, size_t position)
{
    IrValue *value = lower_scalar(l, expr_operand(expr, position));
    lower_at(l, expr->span);
    return value;
}

// ---- Messages ----------------------------------------------------------------------------------

static void lower_assert(Lowerer *l, const Expr *expr)
{
    IrValue *condition = scalar_operand(l, expr, 0);
    const Expr *message = expr->operands.count > 1 ? expr_operand(expr, 1) : NULL;
    if (l->b.side == SIDE_DEVICE) {
        const Expr *text = message ? expr_operand(message, 0) : NULL;
        require_on_device(l, condition,
                          text ? arena_copy(l->arena, text->text.bytes, text->text.length) : NULL);
        return;
    }
    Branch branch = branch_begin(l, condition);
    branch_else(l, &branch);
    size_t cells = l->cells.count;
    if (message)
        lower_text(l, IR_APPEND, "assertion failed: ", message);
    else
        ir_append(&l->b, "assertion failed", NULL);
    ir_emit_list(&l->b, IR_FAULT, NULL, 0)->fault = DIAG_ASSERTION_FAILED;
    cells_release(l, cells, NULL);
    branch_end(l, &branch);
}

// ---- Numbers -----------------------------------------------------------------------------------

// On bits alone, since a device may flush denormals when it compares floats.
static IrValue *float_sort_key(Lowerer *l, IrValue *value, ScalarType key_type)
{
    IrBuilder *b = &l->b;
    ScalarType float_type = key_type == SCALAR_U64 ? SCALAR_F64 : SCALAR_F32;
    IrValue *bits = ir_bitcast(b, key_type, ir_cast(b, float_type, value));
    IrValue *sign =
        ir_bitcast(b, key_type, ir_constant(l->module, float_type, (Scalar){.f = -0.0}));
    IrValue *infinity =
        ir_bitcast(b, key_type, ir_constant(l->module, float_type, (Scalar){.f = INFINITY}));
    IrValue *magnitude = ir_binary(b, IR_AND, bits, ir_unary(b, IR_NOT, sign));
    IrValue *below = ir_binary(b, IR_SUB, sign, magnitude);
    IrValue *above = ir_binary(b, IR_ADD, sign, magnitude);
    IrValue *key = ir_select(b, ir_binary(b, IR_LE, sign, bits), below, above);
    return ir_select(b, ir_binary(b, IR_LT, infinity, magnitude),
                     ir_integer(l->module, key_type, -1), key);
}

static IrValue *lower_sort_key(Lowerer *l, const Expr *expr)
{
    IrValue *value = scalar_operand(l, expr, 0);
    ScalarType key_type = width_of(l, expr->type);
    if (scalar_is_float(value->type))
        return float_sort_key(l, value, key_type);
    IrValue *lowest = ir_constant(l->module, key_type, scalar_lowest(value->type));
    return ir_binary(&l->b, IR_SUB, ir_cast(&l->b, key_type, value), lowest);
}

// Of the floats that share a key, it gives the positive zero and one of the NaNs.
static IrValue *lower_from_sort_key(Lowerer *l, const Expr *expr)
{
    IrBuilder *b = &l->b;
    IrValue *key = scalar_operand(l, expr, 0);
    ScalarType type = width_of(l, expr->type);
    if (!scalar_is_float(type)) {
        IrValue *lowest = ir_constant(l->module, key->type, scalar_lowest(type));
        return ir_cast(b, type, ir_binary(b, IR_ADD, key, lowest));
    }
    ScalarType float_type = key->type == SCALAR_U64 ? SCALAR_F64 : SCALAR_F32;
    IrValue *sign =
        ir_bitcast(b, key->type, ir_constant(l->module, float_type, (Scalar){.f = -0.0}));
    IrValue *negative = ir_unary(b, IR_NEG, key), *positive = ir_binary(b, IR_SUB, key, sign);
    IrValue *bits = ir_select(b, ir_binary(b, IR_LT, key, sign), negative, positive);
    return ir_cast(b, type, ir_bitcast(b, float_type, bits));
}

static IrValue *lower_is_twin(Lowerer *l, const Expr *expr)
{
    IrBuilder *b = &l->b;
    IrValue *value = scalar_operand(l, expr, 0);
    if (!scalar_is_float(value->type))
        return ir_bool(l->module, false);
    ScalarType float_type = value->type == SCALAR_F64 ? SCALAR_F64 : SCALAR_F32;
    ScalarType bits_type = scalar_integer(scalar_bits(float_type), false);
    value = ir_cast(b, float_type, value);
    IrValue *sign =
        ir_bitcast(b, bits_type, ir_constant(l->module, float_type, (Scalar){.f = -0.0}));
    IrValue *is_negative_zero = ir_binary(b, IR_EQ, ir_bitcast(b, bits_type, value), sign);
    return ir_binary(b, IR_OR, is_negative_zero, ir_binary(b, IR_NE, value, value));
}

static Value ask_for_form(Lowerer *l, MethodForm form, const Type *type)
{
    IrInst *question = ir_emit_list(&l->b, IR_TAKES_FORM, NULL, 0);
    question->form = form;
    return access_results(l, question, type);
}

// A narrower integer is not widened first, which would ask the device for 64-bit arithmetic.
static IrValue *lower_high_word(Lowerer *l, const Expr *expr)
{
    IrBuilder *b = &l->b;
    IrValue *value = scalar_operand(l, expr, 0);
    bool is_wide = scalar_bits(value->type) == 64;
    if (!is_wide && !scalar_is_signed(value->type))
        return ir_integer(l->module, SCALAR_U32, 0);
    return ir_cast(b, SCALAR_U32,
                   ir_binary_int(b, IR_SHR, value, is_wide ? 32 : scalar_bits(value->type) - 1));
}

static IrValue *lower_float_word(Lowerer *l, const Expr *expr)
{
    IrValue *value = scalar_operand(l, expr, 0);
    return lower_word_of_float(l, value, scalar_operand(l, expr, 1)->constant.u);
}

static IrValue *lower_from_words(Lowerer *l, const Expr *expr)
{
    IrValue *high = scalar_operand(l, expr, 0);
    IrValue *low = scalar_operand(l, expr, 1);
    if (width_of(l, expr->type) == SCALAR_F32)
        return ir_bitcast(&l->b, SCALAR_F32, high);
    return ir_add_result(l->module, ir_emit(&l->b, IR_FROM_WORDS, low, high), SCALAR_F64, NULL);
}

static IrValue *lower_scale(Lowerer *l, const Expr *expr)
{
    IrValue *factor = scalar_operand(l, expr, 0);
    IrValue *exponent = scalar_operand(l, expr, 1);
    return ir_add_result(l->module, ir_emit(&l->b, IR_SCALE, factor, exponent), factor->type, NULL);
}

static Value lower_select(Lowerer *l, const Expr *expr)
{
    IrValue *condition = scalar_operand(l, expr, 0);
    Value then = lower_expr(l, expr_operand(expr, 1));
    Value otherwise = lower_expr(l, expr_operand(expr, 2));
    Value chosen = value_create(l, expr->type);
    for (size_t i = 0; i < expr->type->leaves.count; i++)
        chosen.leaves[i] = ir_select(&l->b, condition, then.leaves[i], otherwise.leaves[i]);
    return chosen;
}

static IrValue *lower_component_sum(Lowerer *l, const Expr *expr)
{
    Value vector = lower_expr(l, expr_operand(expr, 0));
    lower_mark_products(l, expr_operand(expr, 0), vector);
    IrValue *sum = vector.leaves[0];
    for (size_t i = 1; i < vector.type->leaves.count; i++)
        sum = ir_binary(&l->b, IR_ADD, sum, vector.leaves[i]);
    return sum;
}

// ---- Arrays and lists --------------------------------------------------------------------------

static void lower_swap(Lowerer *l, const Expr *expr)
{
    Lvalue places[] = {lower_place(l, expr_operand(expr, 0)),
                       lower_place(l, expr_operand(expr, 1))};
    Value a = place_load(l, &places[0]);
    Value b = place_load(l, &places[1]);
    if (l->b.side == SIDE_DEVICE) {
        Value kept = value_own(l, a, SPACE_PRIVATE);
        place_store(l, &places[0], b);
        place_store(l, &places[1], kept);
        return;
    }
    bool keeps_sizes = a.type->kind == TYPE_ARRAY && !a.type->shape.is_list;
    for (size_t axis = 0; keeps_sizes && axis < a.type->shape.axes; axis++)
        require_size(l, array_size(l, b, axis), array_size(l, a, axis), "the second array");
    for (size_t i = 0; i < (keeps_sizes ? 1 : a.type->leaves.count); i++) {
        if (!is_handle(a.type->leaves.items[i])) {
            slot_set(l, places[0].first + i, b.leaves[i]);
            slot_set(l, places[1].first + i, a.leaves[i]);
        } else if (a.leaves[i] != b.leaves[i]) {
            ir_emit(&l->b, IR_SWAP, a.leaves[i], b.leaves[i]);
        }
    }
}

static Value lower_slice(Lowerer *l, const Expr *expr)
{
    IrBuilder *b = &l->b;
    Value buffer = lower_expr(l, expr_operand(expr, 0));
    IrValue *start = scalar_operand(l, expr, 1);
    IrValue *end = scalar_operand(l, expr, 2);
    IrValue *length = array_size(l, buffer, WHOLE_LENGTH);
    IrValue *outside = ir_binary(b, IR_LT, start, int_constant(l, 0));
    outside = ir_binary(b, IR_OR, outside, ir_binary(b, IR_LT, end, start));
    outside = ir_binary(b, IR_OR, outside, ir_binary(b, IR_LT, length, end));
    ir_fault_if(b, outside, DIAG_INDEX_OUT_OF_RANGE,
                "the slice {}..{} is out of range for a length of {}",
                (IrValue *[]){start, end, length});

    Value list = value_blank(l, expr->type, SPACE_HOST);
    IrValue *count = ir_binary(b, IR_SUB, end, start);
    array_set_size(list, 0, count);
    ir_emit(b, IR_READBACK, list.leaves[0], buffer.leaves[0], start, count);
    return list;
}

static void resize_list(Lowerer *l, const Lvalue *place, Value list, IrValue *length)
{
    ir_emit(&l->b, IR_RESIZE, list.leaves[0], length);
    array_set_size(list, 0, length);
    slots_write(l, place->first, list);
}

static void lower_push(Lowerer *l, const Expr *expr)
{
    Value element = lower_expr(l, expr_operand(expr, 1));
    lower_at(l, expr->span);
    Lvalue place = lower_place(l, expr_operand(expr, 0));
    Value list = place_load(l, &place);
    IrValue *end = array_size(l, list, 0);
    resize_list(l, &place, list, ir_binary(&l->b, IR_ADD, end, int_constant(l, 1)));
    access_operands(l, array_access(l, IR_STORE, list, &end, 1), element);
}

static Value lower_pop(Lowerer *l, const Expr *expr)
{
    Lvalue place = lower_place(l, expr_operand(expr, 0));
    Value list = place_load(l, &place);
    IrValue *last = ir_binary(&l->b, IR_SUB, array_size(l, list, 0), int_constant(l, 1));
    ir_fault_if(&l->b, ir_binary(&l->b, IR_LT, last, int_constant(l, 0)), DIAG_INDEX_OUT_OF_RANGE,
                "cannot pop from an empty list", NULL);
    Value element = access_results(l, array_access(l, IR_LOAD, list, &last, 1), expr->type);
    resize_list(l, &place, list, last);
    return element;
}

// ---- Threads -----------------------------------------------------------------------------------

static Value lower_thread(Lowerer *l, const Expr *expr)
{
    Value value = value_create(l, expr->type);
    for (uint32_t axis = 0; axis < expr->type->leaves.count; axis++)
        value.leaves[axis] = ir_thread(&l->b, expr->builtin.thread, axis);
    return value;
}

static Value lower_warp(Lowerer *l, const Expr *expr)
{
    Value value = lower_expr(l, expr_operand(expr, 0));
    IrValue *lane = expr->operands.count > 1 ? scalar_operand(l, expr, 1) : NULL;
    lower_at(l, expr->span);
    Value result = value_create(l, expr->type);
    WarpOp op = expr->builtin.warp;
    for (size_t i = 0; i < expr->type->leaves.count; i++)
        result.leaves[i] = op == WARP_SUM ? lower_warp_sum(l, expr->type, value.leaves[i])
                                          : ir_warp(&l->b, op, value.leaves[i], lane);
    return result;
}

static Value lower_atomic(Lowerer *l, const Expr *expr)
{
    const Type *type = expr_operand(expr, 0)->type;
    Lvalue place = lower_place(l, expr_operand(expr, 0));
    IrValues values = {0};
    for (size_t i = 1; i < expr->operands.count; i++)
        vec_push(l->arena, &values, scalar_operand(l, expr, i));
    IrInst *atomic = place_access(l, IR_ATOMIC, &place);
    atomic->access.atomic = expr->builtin.atomic;
    for (size_t i = 0; i < values.count; i++)
        access_operands(l, atomic, value_of(l, type, values.items[i]));
    Value old = access_results(l, atomic, type);
    lower_at(l, expr->span);
    lower_atomic_check(l, type, atomic);
    return expr->type == type ? old : (Value){.type = expr->type};
}

// ---- The host's state --------------------------------------------------------------------------

static Value lower_counter(Lowerer *l, const Expr *expr)
{
    IrInst *counter = ir_emit_list(&l->b, IR_COUNTER, NULL, 0);
    counter->counter = expr->builtin.counter;
    return access_results(l, counter, expr->type);
}

static void lower_count_readback(Lowerer *l, const Expr *expr)
{
    IrValue *amount = scalar_operand(l, expr, 0);
    ir_emit(&l->b, IR_COUNT, amount)->counter = GPUC_COUNTER_READBACKS;
    ir_emit(&l->b, IR_COUNT, amount)->counter = GPUC_COUNTER_FENCES;
}

static void lower_save(Lowerer *l, const Expr *expr)
{
    IrValue *path = scalar_operand(l, expr, 0);
    Value array = lower_expr(l, expr_operand(expr, 1));
    lower_at(l, expr->span);
    IrInst *save = ir_emit(&l->b, IR_SAVE, path, array.leaves[0]);
    for (size_t axis = 0; axis < array.type->shape.axes; axis++)
        ir_add_operand(l->module, save, array_size(l, array, axis));
    save->field_names = lower_field_names(l->arena, array.type);
}

Value lower_builtin(Lowerer *l, const Expr *expr)
{
    const Type *type = expr->type;
    switch (expr->builtin.kind) {
    case BUILTIN_PRINT:
    case BUILTIN_PRINT_ERROR:
        lower_text(l, IR_APPEND, "", expr_operand(expr, 0));
        ir_emit_list(&l->b, IR_PRINT, NULL, 0)->to_stderr =
            expr->builtin.kind == BUILTIN_PRINT_ERROR;
        break;
    case BUILTIN_PANIC:
        lower_text(l, IR_APPEND, "panic: ", expr_operand(expr, 0));
        ir_emit_list(&l->b, IR_FAULT, NULL, 0)->fault = DIAG_PANIC;
        break;
    case BUILTIN_ASSERT:
        lower_assert(l, expr);
        break;
    case BUILTIN_TRACE:
        lower_text(l, IR_TRACE, "", expr_operand(expr, 0));
        break;
    case BUILTIN_STRING_LENGTH:
        return access_results(l, ir_emit(&l->b, IR_STRING_LENGTH, scalar_operand(l, expr, 0)),
                              type);
    case BUILTIN_BITCAST:
        return value_of(l, type, ir_bitcast(&l->b, width_of(l, type), scalar_operand(l, expr, 0)));
    case BUILTIN_FMA:
        return lower_fma(l, expr);
    case BUILTIN_IS_NAN:
    case BUILTIN_IS_INFINITE:
        return value_of(l, type, lower_classify(l, expr));
    case BUILTIN_IS_NEAR:
        return value_of(l, type, lower_is_near(l, expr));
    case BUILTIN_SORT_KEY:
        return value_of(l, type, lower_sort_key(l, expr));
    case BUILTIN_FROM_SORT_KEY:
        return value_of(l, type, lower_from_sort_key(l, expr));
    case BUILTIN_IS_TWIN:
        return value_of(l, type, lower_is_twin(l, expr));
    case BUILTIN_FIT:
        return lower_fit(l, expr);
    case BUILTIN_COMPONENT_SUM:
        return value_of(l, type, lower_component_sum(l, expr));
    case BUILTIN_HIGH_WORD:
        return value_of(l, type, lower_high_word(l, expr));
    case BUILTIN_FLOAT_WORD:
        return value_of(l, type, lower_float_word(l, expr));
    case BUILTIN_FROM_WORDS:
        return value_of(l, type, lower_from_words(l, expr));
    case BUILTIN_SCALE:
        return value_of(l, type, lower_scale(l, expr));
    case BUILTIN_SELECT:
        return lower_select(l, expr);
    case BUILTIN_GRAD:
        return lower_grad(l, expr);
    case BUILTIN_SWAP:
        lower_swap(l, expr);
        break;
    case BUILTIN_SLICE:
        return lower_slice(l, expr);
    case BUILTIN_PUSH:
        lower_push(l, expr);
        break;
    case BUILTIN_POP:
        return lower_pop(l, expr);
    case BUILTIN_LAUNCH:
        lower_launch(l, expr);
        break;
    case BUILTIN_THREAD:
        return lower_thread(l, expr);
    case BUILTIN_BARRIER:
        ir_emit_list(&l->b, IR_BARRIER, NULL, 0);
        break;
    case BUILTIN_WARP:
        return lower_warp(l, expr);
    case BUILTIN_ATOMIC:
        return lower_atomic(l, expr);
    case BUILTIN_FRAME:
        return lower_frame_inputs(l, expr);
    case BUILTIN_FRAME_NEXT:
        return access_results(l, ir_emit_list(&l->b, IR_FRAME_NEXT, NULL, 0), type);
    case BUILTIN_FRAME_SWAPS:
        return lower_frame_swaps(l, expr);
    case BUILTIN_FRAME_BEGIN:
        ir_emit(&l->b, IR_FRAME_BEGIN, lower_scalar(l, expr_operand(expr, 0)));
        break;
    case BUILTIN_FRAME_END:
        ir_emit_list(&l->b, IR_FRAME_END, NULL, 0);
        break;
    case BUILTIN_FRAME_SHOW:
        lower_frame_show(l, expr);
        break;
    case BUILTIN_COUNTER:
        return lower_counter(l, expr);
    case BUILTIN_COUNT_READBACK:
        lower_count_readback(l, expr);
        break;
    case BUILTIN_RESET_COUNTERS:
        ir_emit_list(&l->b, IR_RESET_COUNTERS, NULL, 0);
        break;
    case BUILTIN_ARGUMENT_GIVEN:
    case BUILTIN_ARGUMENT:
    case BUILTIN_OUTPUT:
        return lower_main_argument(l, expr);
    case BUILTIN_SAVE:
        lower_save(l, expr);
        break;
    case BUILTIN_WORKS_BY_GROUP:
        return ask_for_form(l, METHODS_BY_GROUP, type);
    case BUILTIN_WORKS_BY_CORE:
        return ask_for_form(l, METHODS_BY_CORE, type);
    case BUILTIN_TAKES_A_CORE:
        l->forall_inst->kernel->has_tasks = true;
        break;
    case BUILTIN_GPU_AVAILABLE:
        return access_results(l, ir_emit_list(&l->b, IR_GPU_AVAILABLE, NULL, 0), type);
    }
    return value_create(l, type);
}

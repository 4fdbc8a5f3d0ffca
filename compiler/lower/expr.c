// Lowers expressions and places. Operands are evaluated from left to right.
#include <assert.h>
#include <math.h>

#include "lower/lowering.h"

// ---- Places ------------------------------------------------------------------------------------

const Expr *under_fields(const Expr *expr)
{
    while (expr->kind == EXPR_FIELD)
        expr = expr_operand(expr, 0);
    return expr;
}

Lvalue lower_place(Lowerer *l, const Expr *expr)
{
    if (expr_is_part(under_fields(expr)))
        return lower_picked(l, expr);
    Lvalue place = {.type = expr->type};
    for (; expr->kind == EXPR_FIELD; expr = expr_operand(expr, 0))
        place.first += expr->field->first_leaf;
    if (expr->kind == EXPR_VARIABLE) {
        place.first += expr->variable->first_leaf;
        return place;
    }
    // A variable's sizes are read at the access itself: what runs before that may resize it.
    place.element = expr;
    if (under_fields(expr_operand(expr, 0))->kind != EXPR_VARIABLE)
        place.array = lower_expr(l, expr_operand(expr, 0));
    for (size_t i = 1; i < expr->operands.count; i++)
        place.indices[i - 1] = array_index(l, lower_scalar(l, expr_operand(expr, i)));
    return place;
}

IrInst *place_access(Lowerer *l, IrOp op, const Lvalue *place)
{
    const Expr *element = place->element;
    Value array = place->array.type ? place->array : lower_expr(l, expr_operand(element, 0));
    lower_at(l, element->span);
    IrInst *access = array_access(l, op, array, place->indices, element->operands.count - 1);
    access->access.first_field = (uint32_t)place->first;
    return access;
}

Value place_load(Lowerer *l, const Lvalue *place)
{
    if (place->choices.count > 0)
        return picked_load(l, place);
    if (!place->element)
        return slots_read(l, place->first, place->type);
    return access_results(l, place_access(l, IR_LOAD, place), place->type);
}

void place_store(Lowerer *l, const Lvalue *place, Value value)
{
    if (place->choices.count > 0)
        picked_store(l, place, value);
    else if (place->element)
        access_operands(l, place_access(l, IR_STORE, place), value);
    else
        slots_write(l, place->first, value_store(l, place_load(l, place), value));
}

// Only the fields that are wanted are loaded, since another iteration may be writing the rest.
static Value lower_part(Lowerer *l, const Expr *expr)
{
    const Expr *base = under_fields(expr);
    if (base->kind != EXPR_VARIABLE && base->kind != EXPR_ELEMENT && !expr_is_part(base))
        return value_field(lower_expr(l, expr_operand(expr, 0)), expr->field);
    Lvalue place = lower_place(l, expr);
    return place_load(l, &place);
}

// ---- Operations --------------------------------------------------------------------------------

// Only here is it settled whether a `float` in device code has 32 bits.
static void refuse_if_made_infinite(Lowerer *l, const Expr *constant, ScalarType type)
{
    const Constant *value = &constant->constant;
    if (!value->exceeds_f32 || type == SCALAR_F64 || isfinite(value->narrow.f) ||
        l->b.side != SIDE_DEVICE)
        return;
    Diagnostic *error =
        diag_report(l->shared->diags, DIAG_WIDE_GPU_ELEMENT, constant->span,
                    "this constant does not fit an `%s` on the device", scalar_name(type));
    diag_fix(l->shared->diags, error, "write `1e38` for a large number, or `INF` from system.math");
}

static Value lower_constant(Lowerer *l, const Expr *expr)
{
    ScalarType type = width_of(l, expr->type);
    refuse_if_made_infinite(l, expr, type);
    Scalar value = scalar_bits(type) == 64 ? expr->constant.wide : expr->constant.narrow;
    return value_of(l, expr->type, ir_constant(l->module, type, value));
}

static Value lower_map(Lowerer *l, const Expr *expr)
{
    size_t count = expr->operands.count;
    Value *arguments = arena_array(l->arena, Value, count);
    IrValue **components = arena_array(l->arena, IrValue *, count);
    for (size_t i = 0; i < count; i++)
        arguments[i] = lower_expr(l, expr_operand(expr, i));
    lower_at(l, expr->span);
    Value result = value_create(l, expr->type);
    for (size_t component = 0; component < expr->type->leaves.count; component++) {
        for (size_t i = 0; i < count; i++)
            components[i] = value_component(arguments[i], component);
        IrInst *call = ir_emit_list(&l->b, IR_CALL, components, count);
        call->callee = func_of(l->shared, expr->callee);
        result.leaves[component] = access_results(l, call, expr->callee->result).leaves[0];
    }
    return result;
}

static void lower_arm(Lowerer *l, const Expr *arm, const Lvalue *result)
{
    size_t cells = l->cells.count;
    place_store(l, result, lower_expr(l, arm));
    cells_release(l, cells, NULL);
}

static Value lower_conditional(Lowerer *l, const Expr *expr)
{
    IrValue *condition = lower_scalar(l, expr_operand(expr, 0));
    lower_at(l, expr->span);
    Lvalue result = {.type = expr->type,
                     .first = slots_add(l, value_blank(l, expr->type, expr->space))};
    Branch branch = branch_begin(l, condition);
    lower_arm(l, expr_operand(expr, 1), &result);
    branch_else(l, &branch);
    lower_arm(l, expr_operand(expr, 2), &result);
    branch_end(l, &branch);
    Value value = place_load(l, &result);
    value.owned = true;
    return value;
}

static Value lower_record(Lowerer *l, const Expr *expr)
{
    Value record = value_create(l, expr->type);
    record.owned = expr->type->kind != TYPE_FUNCTION;
    Value *fields = arena_array(l->arena, Value, expr->operands.count);
    for (size_t i = 0, filled = 0; i < expr->operands.count; i++) {
        fields[i] = lower_expr(l, expr_operand(expr, i));
        if (record.owned)
            fields[i] = value_own(l, fields[i], expr->space);
        for (size_t leaf = 0; leaf < fields[i].type->leaves.count; leaf++)
            record.leaves[filled++] = fields[i].leaves[leaf];
    }
    lower_at(l, expr->span);
    for (size_t i = 0; expr->size_rules && i < expr->size_rules->count; i++) {
        const SizeRule *rule = &expr->size_rules->items[i];
        require_size_rule(l, rule, fields,
                          arena_printf(l->arena, "the field `%s`",
                                       expr->type->fields.items[rule->parameter].name));
    }
    return record;
}

static Value lower_string(Lowerer *l, const Expr *expr)
{
    lower_text(l, IR_APPEND, "", expr);
    return access_results(l, ir_emit_list(&l->b, IR_TAKE_TEXT, NULL, 0), expr->type);
}

static Value lower_move(Lowerer *l, const Expr *expr)
{
    Value value = slots_read(l, expr->variable->first_leaf, expr->type);
    value.owned = true;
    return value;
}

Value lower_expr(Lowerer *l, const Expr *expr)
{
    lower_at(l, expr->span);
    switch (expr->kind) {
    case EXPR_CONSTANT:
        return lower_constant(l, expr);
    case EXPR_FORMAT:
        return lower_string(l, expr);
    case EXPR_VARIABLE:
    case EXPR_FIELD:
    case EXPR_SWIZZLE:
    case EXPR_COMPONENT:
    case EXPR_ELEMENT:
        return lower_part(l, expr);
    case EXPR_MOVE:
        return lower_move(l, expr);
    case EXPR_CURRENT:
        return l->current;
    case EXPR_SIZE:
        return value_of(l, expr->type,
                        array_size(l, lower_expr(l, expr_operand(expr, 0)), expr->size.axis));
    case EXPR_PARAMETER_SIZE:
        return value_of(l, expr->type,
                        array_size(l, l->arguments[expr->size.parameter], expr->size.axis));
    case EXPR_ARITH:
        return lower_arith(l, expr);
    case EXPR_CONVERT:
        return lower_convert(l, expr);
    case EXPR_CONDITIONAL:
        return lower_conditional(l, expr);
    case EXPR_RECORD:
        return lower_record(l, expr);
    case EXPR_ARRAY:
        return lower_array_literal(l, expr);
    case EXPR_NEW_ARRAY:
        return lower_new_array(l, expr);
    case EXPR_RESHAPE:
        return lower_reshape(l, expr);
    case EXPR_COPY:
        return value_own(l, lower_expr(l, expr_operand(expr, 0)), expr->space);
    case EXPR_CALL:
        return lower_call(l, expr);
    case EXPR_MAP:
        return lower_map(l, expr);
    case EXPR_BUILTIN:
        return lower_builtin(l, expr);
    case EXPR_LET:
        slots_write(l, expr->variable->first_leaf, lower_expr(l, expr_operand(expr, 0)));
        return lower_expr(l, expr_operand(expr, 1));
    case EXPR_ERROR:
    case EXPR_FORMULA:
    case EXPR_TEXT:
    case EXPR_HOLE:
        break;
    }
    assert(false && "the checker leaves no such expression on its own");
    return value_blank(l, expr->type, expr->space);
}

IrValue *lower_scalar(Lowerer *l, const Expr *expr)
{
    return lower_expr(l, expr).leaves[0];
}

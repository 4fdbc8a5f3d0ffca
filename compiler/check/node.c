// Builds the nodes of the checked tree.
#include "check/values.h"

Expr *expr_create(Checker *c, ExprKind kind, const Type *type, Span span)
{
    Expr *expr = arena_new(c->arena, Expr);
    expr->kind = kind;
    expr->type = type;
    expr->space = local_space(c);
    expr->span = span;
    return expr;
}

Expr *expr_add(Checker *c, Expr *expr, Expr *operand)
{
    vec_push(c->arena, &expr->operands, operand);
    expr->mutates |= operand->mutates;
    if (is_error(operand))
        expr->type = c->types.error;
    return expr;
}

Expr *expr_wrap(Checker *c, ExprKind kind, const Type *type, Expr *operand)
{
    Expr *expr = expr_create(c, kind, type, operand->span);
    expr->space = operand->space;
    return expr_add(c, expr, operand);
}

Expr *expr_builtin(Checker *c, Builtin kind, const Type *type, Span span)
{
    Expr *expr = expr_create(c, EXPR_BUILTIN, type, span);
    expr->builtin.kind = kind;
    return expr;
}

Expr *expr_builtin_of(Checker *c, Builtin kind, const Type *type, Span span, Expr *operand)
{
    return expr_add(c, expr_builtin(c, kind, type, span), operand);
}

Expr *expr_conditional(Checker *c, Span span, Expr *condition, Expr *then, Expr *otherwise)
{
    Expr *expr = expr_add(c, expr_create(c, EXPR_CONDITIONAL, then->type, span), condition);
    return expr_add(c, expr_add(c, expr, then), otherwise);
}

Expr *expr_variable(Checker *c, const Local *local, Span span)
{
    Expr *expr = expr_create(c, EXPR_VARIABLE, local->variable.type, span);
    expr->space = local->variable.space;
    expr->variable = &local->variable;
    return expr;
}

Expr *expr_move(Checker *c, const Local *local, Span span)
{
    Expr *move = expr_variable(c, local, span);
    move->kind = EXPR_MOVE;
    return move;
}

Expr *expr_field(Checker *c, Expr *record, const Field *field, Span span)
{
    Expr *expr = expr_wrap(c, EXPR_FIELD, field->type, record);
    expr->span = span;
    expr->field = field;
    return expr;
}

Expr *expr_size(Checker *c, Expr *array, size_t axis, Span span)
{
    Expr *expr = expr_wrap(c, EXPR_SIZE, c->types.integer, array);
    expr->span = span;
    expr->size.axis = axis;
    return expr;
}

Expr *expr_copy(Checker *c, Expr *value, Space space)
{
    Expr *copy = expr_wrap(c, EXPR_COPY, value->type, value);
    copy->space = space;
    return copy;
}

Expr *expr_text(Checker *c, const char *bytes, size_t length, Span span)
{
    const Type *string = c->types.sized[SCALAR_STRING];
    Expr *text = expr_create(c, EXPR_TEXT, string, span);
    text->text.bytes = bytes;
    text->text.length = length;
    return expr_wrap(c, EXPR_FORMAT, string, text);
}

Expr *expr_zero(Checker *c, const Type *type, Span span)
{
    if (type->kind == TYPE_SCALAR)
        return constant_sized(c, type, (Scalar){0}, span);
    if (type->kind == TYPE_ARRAY)
        return new_array(c, type, &(Sizes){0}, span);
    Expr *record = expr_create(c, EXPR_RECORD, type, span);
    for (size_t i = 0; i < type->fields.count; i++)
        expr_add(c, record, expr_zero(c, type->fields.items[i].type, span));
    return record;
}

Exprs exprs_of(Checker *c, Expr *first, Expr *second)
{
    Exprs list = {0};
    Expr *given[] = {first, second};
    vec_append(c->arena, &list, given, second ? 2U : 1U);
    return list;
}

Local *expr_root(const Expr *expr)
{
    while (expr_is_part(expr) || expr->kind == EXPR_ELEMENT || expr->kind == EXPR_RESHAPE)
        expr = expr_operand(expr, 0);
    return expr->kind == EXPR_VARIABLE ? local_of(expr->variable) : NULL;
}

// An element stands for its array.
static size_t first_leaf_of(const Expr **place)
{
    size_t first = 0;
    for (const Expr *part = *place; part->kind != EXPR_VARIABLE; part = expr_operand(part, 0)) {
        first = part->kind == EXPR_FIELD ? first + part->field->first_leaf : 0;
        if (part->kind != EXPR_FIELD)
            *place = expr_operand(part, 0);
    }
    return first;
}

bool places_overlap(const Expr *a, const Expr *b)
{
    if (!expr_root(a) || expr_root(a) != expr_root(b))
        return false;
    size_t a_first = first_leaf_of(&a), b_first = first_leaf_of(&b);
    return a_first < b_first + b->type->leaves.count && b_first < a_first + a->type->leaves.count;
}

void expr_protect_operands(Checker *c, Expr *expr)
{
    bool later_mutates = false;
    for (size_t i = expr->operands.count; i-- > 0;) {
        Expr **operand = &expr->operands.items[i];
        bool mutates = (*operand)->mutates;
        if ((*operand)->kind == EXPR_HOLE)
            operand = &(*operand)->operands.items[0];
        bool is_out = expr->kind == EXPR_CALL && expr->callee->parameters.items[i]->is_out;
        if (later_mutates && !is_out && type_holds_array((*operand)->type) && expr_root(*operand) &&
            (!on_device(c) || (*operand)->space == SPACE_PRIVATE))
            *operand = expr_copy(c, *operand, (*operand)->space);
        later_mutates |= mutates;
    }
}

Block *block_enter(Checker *c, Block *block)
{
    Block *outer = c->body->block;
    c->body->block = block;
    return outer;
}

Stmt *stmt_add(Checker *c, StmtKind kind, Span span)
{
    Stmt *stmt = arena_new(c->arena, Stmt);
    stmt->kind = kind;
    stmt->span = span;
    vec_push(c->arena, c->body->block, stmt);
    return stmt;
}

void stmt_add_evaluate(Checker *c, Expr *value)
{
    stmt_add(c, STMT_EVALUATE, value->span)->value = value;
}

void stmt_add_declare(Checker *c, const Local *local, Expr *value)
{
    Stmt *stmt = stmt_add(c, STMT_DECLARE, local->variable.span);
    stmt->declare.variable = &local->variable;
    stmt->declare.value = value;
}

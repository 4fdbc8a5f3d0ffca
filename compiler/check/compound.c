// The names of vectors, complex numbers and matrices, as types and as constructors.
#include <string.h>

#include "check/values.h"

enum {
    MAX_COMPOUND_LEAVES = 16
};

// ---- Types -------------------------------------------------------------------------------------

static const struct CompoundName {
    const char *name;
    TypeKind kind;
    size_t size;
} NAMES[] = {
    {"Vec2", TYPE_VECTOR, 2},     {"Vec3", TYPE_VECTOR, 3}, {"Vec4", TYPE_VECTOR, 4},
    {"Mat2", TYPE_MATRIX, 2},     {"Mat3", TYPE_MATRIX, 3}, {"Mat4", TYPE_MATRIX, 4},
    {"Complex", TYPE_COMPLEX, 2},
};

bool is_compound_name(const char *name)
{
    return table_find(NAMES, name);
}

const Type *compound_type(Checker *c, const char *name, const Type *number, Span span)
{
    const struct CompoundName *compound = table_find(NAMES, name);
    if (compound->kind == TYPE_VECTOR)
        return type_is_number(number) ? type_vector(&c->types, number, compound->size)
                                      : report(c, DIAG_TYPE_MISMATCH, span,
                                               "a vector holds numbers, not %s", number->name)
                                            ->type;
    if (!type_is_float(number))
        return report(c, DIAG_TYPE_MISMATCH, span, "a `%s` holds floats, not %s", name,
                      number->name)
            ->type;
    return compound->kind == TYPE_MATRIX ? type_matrix(&c->types, number, compound->size)
                                         : type_complex(&c->types, number);
}

bool compounds_match(const Type *a, const Type *b)
{
    return type_is_compound(a) && a->kind == b->kind && a->fields.count == b->fields.count;
}

// ---- From one value ----------------------------------------------------------------------------

Expr *complex_of(Checker *c, Expr *real)
{
    if (!type_is_float(real->type))
        return real;
    Expr *complex = expr_create(c, EXPR_RECORD, type_complex(&c->types, real->type), real->span);
    return expr_add(c, expr_add(c, complex, real), expr_zero(c, real->type, real->span));
}

// The leaves of `value`, and then a zero and a one, for a swizzle to pick from.
static Expr *with_zero_and_one(Checker *c, Expr *value)
{
    const Type *number = type_component(value->type);
    Type *type = type_create(&c->types, TYPE_STRUCT, value->type->name);
    Expr *parts[] = {value, expr_zero(c, number, value->span),
                     constant_sized(c, number, (Scalar){.f = 1}, value->span)};
    Expr *record = expr_create(c, EXPR_RECORD, type, value->span);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        type_add_field(&c->types, type, "", parts[i]->type);
        expr_add(c, record, parts[i]);
    }
    return record;
}

// A number or a vector goes on the diagonal. A matrix is cut down, or set into the identity.
static Expr *matrix_of(Checker *c, const Type *type, Expr *value, Span span)
{
    size_t size = type->fields.count, given = value->type->fields.count;
    size_t zero = value->type->leaves.count, one = zero + 1;
    size_t picks[MAX_COMPOUND_LEAVES] = {0};
    for (size_t column = 0; column < size; column++) {
        for (size_t row = 0; row < size; row++) {
            size_t *pick = &picks[column * size + row];
            if (value->type->kind != TYPE_MATRIX)
                *pick = row != column ? zero : given > 0 ? row : 0;
            else if (row < given && column < given)
                *pick = column * given + row;
            else
                *pick = row == column ? one : zero;
        }
    }
    return expr_swizzle(c, with_zero_and_one(c, value), type, picks, span);
}

// Null unless the value stands for more than its own leaves.
static Expr *spread(Checker *c, const Type *type, Expr *value, Span span)
{
    const Type *given = value->type;
    if (type->kind == TYPE_MATRIX)
        return given->kind != TYPE_VECTOR || given->fields.count == type->fields.count
                   ? matrix_of(c, type, value, span)
                   : NULL;
    if (given->kind != TYPE_SCALAR)
        return NULL;
    return type->kind == TYPE_COMPLEX
               ? complex_of(c, value)
               : expr_swizzle(c, value, type, (size_t[MAX_COMPOUND_LEAVES]){0}, span);
}

// ---- Constructors ------------------------------------------------------------------------------

// `Vec3(x, y, z)` takes its number's type from the first argument that is no literal, or else
// from a float.
static const Type *infer_type(Checker *c, const AstExpr *call, const Exprs *parts)
{
    const Expr *model = NULL;
    for (size_t i = 0; i < parts->count; i++) {
        const Expr *part = parts->items[i];
        if (!model || (is_adaptable(model) && !is_adaptable(part)) ||
            (is_integer_literal(model) && type_is_float(part->type)))
            model = part;
    }
    const char *name = ast_operand(call, 0)->name.text;
    if (!model)
        return report(c, DIAG_ARGUMENT_COUNT, call->span, "`%s` needs its numbers", name)->type;
    if (is_error(model))
        return model->type;
    return compound_type(c, name, type_component(model->type), model->span);
}

// Vectors go into vectors and matrices. Any other compound only stands alone, for its own kind.
static Expr *fit_part(Checker *c, const Type *type, Expr *part, bool is_alone)
{
    if (is_integer_literal(part) && type_is_float(type->element))
        return convert(c, part, type->element);
    TypeKind kind = part->type->kind;
    bool stays_whole =
        kind == TYPE_VECTOR ? type->kind != TYPE_COMPLEX : is_alone && kind == type->kind;
    return coerce(c, part,
                  stays_whole ? type_like(&c->types, part->type, type->element) : type->element);
}

static Expr *report_count(Checker *c, const Type *type, size_t given, Span span)
{
    report(c, DIAG_ARGUMENT_COUNT, span, "%s takes %zu numbers, not %zu", type->name,
           type->leaves.count, given);
    if (type->kind == TYPE_MATRIX)
        return report_fix(c, "give its columns, its numbers column by column, or its diagonal");
    return type->kind == TYPE_VECTOR
               ? report_fix(c, "give numbers and vectors that fill it, or one number for all")
               : c->error;
}

Expr *construct_compound(Checker *c, const AstExpr *call, const Type *type)
{
    Exprs parts = {0};
    const Type *hint = type ? type->fields.items[0].type : NULL;
    for (size_t i = 1; i < call->operands.count; i++)
        vec_push(c->arena, &parts, check_value(c, ast_operand(call, i), hint));
    type = type ? type : infer_type(c, call, &parts);
    if (type_is_error(type))
        return c->error;

    Expr *compound = expr_create(c, EXPR_RECORD, type, call->span);
    size_t numbers = 0;
    for (size_t i = 0; i < parts.count; i++) {
        Expr *part = fit_part(c, type, parts.items[i], parts.count == 1);
        numbers += part->type->leaves.count;
        expr_add(c, compound, part);
    }
    if (is_error(compound) || numbers == type->leaves.count)
        return compound;
    Expr *whole = parts.count == 1 ? spread(c, type, expr_operand(compound, 0), call->span) : NULL;
    return whole ? whole : report_count(c, type, numbers, call->span);
}

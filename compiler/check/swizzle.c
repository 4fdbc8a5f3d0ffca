// The parts of a vector or a matrix: `v.zyx`, `v[i]` and `m[i]`.
#include <string.h>

#include "check/values.h"

enum {
    MAX_PICKS = 4
};

Expr *expr_swizzle(Checker *c, Expr *value, const Type *type, const size_t *picks, Span span)
{
    Expr *swizzle = expr_wrap(c, EXPR_SWIZZLE, type, value);
    swizzle->span = span;
    swizzle->picks = arena_copy(c->arena, picks, type->leaves.count * sizeof *picks);
    return swizzle;
}

// The type of the components that `name` spells, or null if it is no swizzle of `vector`.
static const Type *spell(Checker *c, const Type *vector, const char *name, size_t picks[MAX_PICKS])
{
    size_t count = strlen(name);
    const char *letters = strspn(name, "rgba") == count ? "rgba" : "xyzw";
    if (vector->kind != TYPE_VECTOR || count > MAX_PICKS)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const char *letter = memchr(letters, name[i], vector->fields.count);
        if (!letter)
            return NULL;
        picks[i] = (size_t)(letter - letters);
    }
    return count > 1 ? type_vector(&c->types, vector->element, count) : vector->element;
}

// A field, or components that lie side by side. Null for any other name.
static const Field *member_field(Checker *c, const Type *type, const char *name)
{
    size_t picks[MAX_PICKS] = {0};
    const Type *part = spell(c, type, name, picks);
    if (!part)
        return type_field(type, name);
    for (size_t i = 1; i < part->leaves.count; i++) {
        if (picks[i] != picks[0] + i)
            return NULL;
    }
    return arena_copy(c->arena, &(Field){name, part, picks[0]}, sizeof(Field));
}

const Field *written_field(Checker *c, const Type *type, const AstExpr *node)
{
    if (node->kind == AST_MEMBER)
        return member_field(c, type, node->name.text);
    const AstExpr *index = node->operands.count == 2 ? ast_operand(node, 1) : NULL;
    bool is_inside = (type->kind == TYPE_VECTOR || type->kind == TYPE_MATRIX) && index &&
                     index->kind == AST_INTEGER && (uint64_t)index->integer < type->fields.count;
    return is_inside ? &type->fields.items[index->integer] : NULL;
}

Expr *member_of(Checker *c, Expr *value, const char *name, Span span)
{
    const Field *field = member_field(c, value->type, name);
    if (field)
        return expr_field(c, value, field, span);
    size_t picks[MAX_PICKS];
    const Type *type = spell(c, value->type, name, picks);
    return type ? expr_swizzle(c, value, type, picks, span) : NULL;
}

Expr *component_at(Checker *c, Expr *value, Expr *index, Span span)
{
    const Field *fields = value->type->fields.items;
    if (is_constant(index))
        return expr_field(c, value, &fields[index->constant.wide.i], span);
    Expr *component = expr_wrap(c, EXPR_COMPONENT, fields[0].type, value);
    component->span = span;
    return expr_add(c, component, index);
}

bool repeats_a_component(const Expr *place)
{
    for (; expr_is_part(place); place = expr_operand(place, 0)) {
        unsigned seen = 0;
        for (size_t i = 0; place->kind == EXPR_SWIZZLE && i < place->type->leaves.count; i++) {
            if (seen & 1U << place->picks[i])
                return true;
            seen |= 1U << place->picks[i];
        }
    }
    return false;
}

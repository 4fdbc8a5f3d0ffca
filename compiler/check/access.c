// Fields and elements.
#include <inttypes.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

Expr *report_host_access(Checker *c, const Expr *array, Span span, const char *action)
{
    const char *name = excerpt(c, array->span);
    report(c, DIAG_RESIDENCY, span, "`%s` is on the device, so host code cannot %s", name, action);
    return report_fix(c, "read it back with `let copy = %s`, or use it in a `forall`", name);
}

bool check_same_side(Checker *c, const Expr *a, const Expr *b, Span span)
{
    if (on_device(c) || a->space == b->space)
        return true;
    const Expr *host = a->space == SPACE_HOST ? a : b;
    report(c, DIAG_RESIDENCY, span, "`%s` is on the host, and `%s` on the device",
           excerpt(c, host->span), excerpt(c, (host == a ? b : a)->span));
    return reject_fix(c, "copy one across first, with `gpu let` or `let`");
}

// A variable that a `gpu` region has uploaded, or a field of one. Null for anything else.
static Expr *region_place(Checker *c, const AstExpr *node)
{
    if (node->kind == AST_MEMBER) {
        Expr *record = region_place(c, ast_operand(node, 0));
        const Field *field = record ? type_field(record->type, node->name.text) : NULL;
        return field ? expr_field(c, record, field, node->span) : NULL;
    }
    Local *local = node->kind == AST_NAME ? scope_find(c, node->name.text) : NULL;
    return local && local->in_region ? local_use(c, local, node->span) : NULL;
}

Expr *check_array_name(Checker *c, const AstExpr *node)
{
    Expr *place = region_place(c, node);
    return place ? place : check_value(c, node, NULL);
}

static Expr *apply_member(Checker *c, const FormulaStep *step, Exprs operands, Span span)
{
    const AstName *name = step->function;
    Expr *member = member_of(c, operands.items[0], name->text, span);
    return member ? member : report_unknown_member(c, operands.items[0]->type, *name, "field");
}

// `zs.re` is the array of each element's `re`.
static bool is_member_of_elements(Checker *c, const Type *type, const char *name)
{
    return type->kind == TYPE_ARRAY && type_is_compound(type->element) &&
           member_of(c, expr_create(c, EXPR_CURRENT, type->element, (Span){0}), name, (Span){0});
}

Expr *check_member(Checker *c, const AstExpr *node)
{
    const AstExpr *base = ast_operand(node, 0);
    if (is_kernel_object(c, base))
        return check_kernel_member(c, node);
    const Symbol *module = symbol_of(c, base);
    if (module && module->kind == SYMBOL_MODULE &&
        unparsed_may_export(module->module, node->name.text))
        return c->error;
    if (module && module->kind == SYMBOL_MODULE)
        return report(c, DIAG_NO_SUCH_MEMBER, node->name.span, "the module `%s` has no `%s`",
                      base->name.text, node->name.text);

    Expr *in_region = c->body->in_region ? region_place(c, node) : NULL;
    if (in_region && !type_holds_array(in_region->type))
        return in_region;

    Expr *record = check_operand(c, base, NULL);
    if (is_error(record))
        return record;
    FormulaStep step = {apply_member, .function = &node->name};
    Exprs operands = exprs_of(c, record, NULL);
    return is_member_of_elements(c, record->type, node->name.text)
               ? formula_apply(c, step, operands, node->span)
               : apply_member(c, &step, operands, node->span);
}

// In a generic function, an index that is outside one argument may be guarded by its size.
static bool has_generic_size(const Checker *c, const Expr *array)
{
    return c->body->generics.count > 0 && array->type->kind == TYPE_ARRAY && expr_root(array);
}

static Expr *check_one_index(Checker *c, const AstExpr *node, const Expr *array, int64_t size)
{
    Expr *index = check_value(c, node, NULL);
    if (is_error(index))
        return index;
    if (!type_is_integer(index->type)) {
        report(c, DIAG_BAD_INDEX, node->span, "an index is an integer, not %s", index->type->name);
        return type_is_float(index->type) ? report_cast(c, "convert it", node->span, "int")
                                          : c->error;
    }
    if (!is_constant(index))
        return index;
    int64_t at = index->constant.wide.i;
    if (at >= 0 && (size == RUN_TIME_SIZE || at < size || has_generic_size(c, array)))
        return index;
    index->constant.too_wide = false;
    return report(c, DIAG_BAD_INDEX, node->span, "index %" PRId64 " is outside `%s`, of type %s",
                  at, excerpt(c, array->span), array->type->name);
}

static Expr *index_compound(Checker *c, Expr *value, AstExpr *const *indices, size_t count,
                            Span span)
{
    const Type *type = value->type;
    if (count != 1) {
        report(c, DIAG_BAD_INDEX, span, "%s takes one index, not %zu", type->name, count);
        return type->kind == TYPE_MATRIX ? report_fix(c, "write `m[column][row]`") : c->error;
    }
    Expr *index = check_one_index(c, indices[0], value, (int64_t)type->fields.count);
    return is_error(index) ? index : component_at(c, value, index, span);
}

Expr *element_of(Checker *c, Expr *array, AstExpr *const *indices, size_t count, Span span)
{
    if (is_error(array))
        return array;
    const Type *type = array->type;
    if (type->kind == TYPE_VECTOR || type->kind == TYPE_MATRIX)
        return index_compound(c, array, indices, count, span);
    if (type->kind != TYPE_ARRAY) {
        report(c, DIAG_BAD_INDEX, array->span, "%s cannot be indexed", type->name);
        if (array->kind == EXPR_ELEMENT && expr_operand(array, 0)->type->shape.axes > 1)
            return report_fix(c, "give all the indices together, as in `a[y, x]`");
        return type->kind == TYPE_COMPLEX ? report_fix(c, "name a part: `.re` or `.im`") : c->error;
    }
    if (is_gpu_array(array) && !on_device(c))
        return report_host_access(c, array, span, "index it");
    if (count != 1 && count != type->shape.axes)
        return report(c, DIAG_BAD_INDEX, span, "%s takes one index%s, not %zu", type->name,
                      type->shape.axes > 1 ? " or one for each axis" : "", count);

    Expr *element = expr_wrap(c, EXPR_ELEMENT, type_element_value(type), array);
    element->span = span;
    for (size_t axis = 0; axis < count; axis++) {
        int64_t size = count == 1 ? type_length(type) : type->shape.sizes[axis];
        expr_add(c, element, check_one_index(c, indices[axis], array, size));
    }
    return element;
}

Expr *check_index(Checker *c, const AstExpr *node)
{
    Expr *array = check_value(c, ast_operand(node, 0), NULL);
    return element_of(c, array, node->operands.items + 1, node->operands.count - 1, node->span);
}

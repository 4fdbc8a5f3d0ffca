// The `axis:` of an array method. Any array is seen as having three axes, with the chosen one in
// the middle, so stdlib/arrays/along.mi needs one loop for each method.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

// A negative axis counts from the last. False after a report.
static bool check_axis(Checker *c, const AstExpr *call, const Type *array, size_t *axis)
{
    AstParameter parameter = {.name.text = "axis"};
    const AstExpr **written = match_arguments(c, call, ast_operand(call, 0)->name.text,
                                              &(AstParameters){&parameter, 1, 1});
    const Expr *value = written ? check_as(c, written[0], c->types.integer) : c->error;
    if (is_error(value))
        return false;
    int64_t axes = (int64_t)array->shape.axes, given = value->constant.wide.i;
    if (!is_constant(value) || given < -axes || given >= axes)
        return reject(c, DIAG_BAD_INDEX, value->span, "an axis of %s is a constant from %d to %d",
                      array->name, (int)-axes, (int)axes - 1);
    *axis = (size_t)(given < 0 ? given + axes : given);
    return true;
}

// The product of the sizes from axis `first` up to `end`.
static Expr *size_of_axes(Checker *c, Expr *array, size_t first, size_t end)
{
    Span span = array->span;
    Expr *product = NULL;
    for (size_t axis = first; axis < end; axis++) {
        int64_t known = array->type->shape.sizes[axis];
        Expr *size = known == RUN_TIME_SIZE ? expr_size(c, array, axis, span)
                                            : constant_integer(c, known, span);
        product = product ? expr_arith(c, ARITH_MUL, product, size, span) : size;
    }
    return product ? product : constant_integer(c, 1, span);
}

static Expr *view_as(Checker *c, Expr *array, const Exprs *sizes)
{
    Shape shape = {.axes = sizes->count};
    for (size_t axis = 0; axis < shape.axes; axis++) {
        const Expr *size = sizes->items[axis];
        shape.sizes[axis] = is_constant(size) ? size->constant.wide.i : RUN_TIME_SIZE;
    }
    Expr *view =
        expr_wrap(c, EXPR_RESHAPE, type_array(&c->types, array->type->element, shape), array);
    view->is_view = true;
    for (size_t axis = 0; axis < shape.axes; axis++)
        expr_add(c, view, sizes->items[axis]);
    return view;
}

bool axis_view_open(Checker *c, const AstExpr *call, Expr *array, AxisView *view)
{
    size_t axes = array->type->shape.axes;
    if (!check_axis(c, call, array->type, &view->axis))
        return false;
    if (axes == 1)
        return true;
    view->source = array;
    if (!expr_root(array) && type_length(array->type) == RUN_TIME_SIZE) {
        if (!c->body->function)
            return reject(c, DIAG_SIZE_NOT_CONSTANT, array->span,
                          "here, `axis:` needs an array whose sizes are constants");
        Local *local = local_create(c, (AstName){NULL, array->span}, LOCAL_LET, array->type);
        local->variable.space = array->space;
        view->held = array;
        view->source = expr_variable(c, local, array->span);
    }
    Exprs sizes = {0};
    const size_t bounds[] = {0, view->axis, view->axis + 1, axes};
    for (size_t i = 0; i + 1 < COUNT_OF(bounds); i++)
        vec_push(c->arena, &sizes, size_of_axes(c, view->source, bounds[i], bounds[i + 1]));
    view->array = view_as(c, view->source, &sizes);
    return true;
}

Expr *axis_view_close(Checker *c, const AxisView *view, Expr *result)
{
    if (is_error(result))
        return result;
    Exprs sizes = {0};
    for (size_t axis = 0; axis < view->source->type->shape.axes; axis++) {
        if (axis != view->axis)
            vec_push(c->arena, &sizes, size_of_axes(c, view->source, axis, axis + 1));
    }
    result = view_as(c, result, &sizes);
    if (!view->held)
        return result;
    Expr *let = expr_add(c, expr_wrap(c, EXPR_LET, result->type, view->held), result);
    let->variable = view->source->variable;
    let->space = result->space;
    let->span = result->span;
    return let;
}

// Whole-array arithmetic. An operation with an array among its operands gives a formula, which the
// operations around it extend. Where its value is needed, the formula becomes one loop of
// stdlib/arrays/formula.mi that computes it for each element, so no part of it is ever stored. The
// arrays and the variable numbers in it are that function's further parameters.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

typedef struct Formula {
    Expr *root;
    const Type *array; // of the result
    Space space;
    const Expr *target; // the array that is written in place, and is the first parameter; or null
    Exprs operands;     // each place once, and without the target
} Formula;

static bool is_array(const Expr *expr)
{
    return expr->type->kind == TYPE_ARRAY;
}

static const Expr *first_array(const Exprs *operands)
{
    for (size_t i = 0; i < operands->count; i++) {
        if (is_array(operands->items[i]))
            return operands->items[i];
    }
    return NULL;
}

// ---- Building one ------------------------------------------------------------------------------

// Adds what `array` knows of the sizes to `shape`.
static bool join_arrays(Checker *c, const Expr *first, const Expr *array, Shape *shape, Span span)
{
    if (!shapes_may_agree(*shape, array->type->shape)) {
        report(c, DIAG_TYPE_MISMATCH, span, "%s and %s have different shapes", first->type->name,
               array->type->name);
        return reject_fix(c, "arrays combine element by element; to repeat one along an axis, "
                             "write a `forall`");
    }
    if (!check_same_side(c, first, array, span))
        return false;
    shape->is_list &= array->type->shape.is_list;
    for (size_t axis = 0; axis < shape->axes; axis++) {
        if (shape->sizes[axis] == RUN_TIME_SIZE)
            shape->sizes[axis] = array->type->shape.sizes[axis];
    }
    return true;
}

// Each check of the loop gets a constant of its own, since a conversion changes it.
static Expr *fresh_constant(Checker *c, const Expr *constant)
{
    Expr *fresh = constant_reuse(c, constant, constant->span);
    fresh->constant.literal = constant->constant.literal;
    fresh->constant.exceeds_f32 = constant->constant.exceeds_f32;
    return is_adaptable(constant) ? fresh : constant_convert(c, fresh, constant->type);
}

// The type that the step gives for one element, on the side where the loop will run.
static const Type *type_of_step(Checker *c, const FormulaStep *step, const Exprs *operands,
                                Span span)
{
    Body *body = c->body;
    Body trial = *body;
    trial.wide_constants = (Exprs){0};
    if (!on_device(c) && first_array(operands)->space == SPACE_BUFFER) {
        trial.context = IN_FORALL;
        trial.widths = WIDTHS_OF_DEVICE;
    }
    c->body = &trial;
    Checkpoint start = checkpoint_here(c);
    Exprs elements = {0};
    for (size_t i = 0; i < operands->count; i++) {
        const Expr *operand = operands->items[i];
        const Type *type = is_array(operand) ? type_element_value(operand->type) : operand->type;
        vec_push(c->arena, &elements,
                 is_constant(operand) ? fresh_constant(c, operand)
                                      : expr_create(c, EXPR_CURRENT, type, operand->span));
    }
    const Type *type = step->apply(c, step, elements, span)->type;
    if (!type_is_error(type))
        checkpoint_rewind(c, start);
    c->body = body;
    return type;
}

static unsigned bits_on_host(const Type *number)
{
    return scalar_bits(number->widths[WIDTHS_OF_HOST]);
}

// A single float does not narrow the elements, even if it stands on the left. A single `int` beside
// i64 elements converts first, while it has the host's 64 bits.
static Expr *widened(Checker *c, Expr *operand, const Type *number)
{
    bool is_narrower = type_is_float(operand->type) && type_is_float(number) &&
                       !is_adaptable(operand) && bits_on_host(operand->type) < bits_on_host(number);
    bool is_beside_i64 = operand->type == c->types.integer && number == c->types.sized[SCALAR_I64];
    return is_narrower || is_beside_i64 ? convert(c, operand, number) : operand;
}

// An `int` or a `float` takes the type of the elements, so `2.0 * a` is an array like `a`. Narrow
// integers stay promoted, as they do in the loop.
static const Type *like_elements(Checker *c, const Type *result, const Type *number)
{
    const Type *own = type_component(result);
    bool adapts = type_is_number(own) && type_is_number(number) && type_is_unsized(own) &&
                  type_is_float(own) == type_is_float(number) &&
                  (type_is_float(number) || bits_on_host(number) >= 32);
    return adapts || types_agree_in_buffers(own, number) ? type_like(&c->types, result, number)
                                                         : result;
}

Expr *formula_apply(Checker *c, FormulaStep step, Exprs operands, Span span)
{
    for (size_t i = 0; i < operands.count; i++) {
        if (is_error(operands.items[i]))
            return c->error;
    }
    const Expr *first = first_array(&operands);
    if (!first)
        return step.apply(c, &step, operands, span);

    const Type *number = type_component(type_element_value(first->type));
    Shape shape = first->type->shape;
    for (size_t i = 0; i < operands.count; i++) {
        operands.items[i] = widened(c, operands.items[i], number);
        if (is_array(operands.items[i]) && !join_arrays(c, first, operands.items[i], &shape, span))
            return c->error;
    }
    const Type *element = type_of_step(c, &step, &operands, span);
    if (type_is_error(element))
        return c->error;
    element = step.cast ? element : like_elements(c, element, number);
    Expr *formula = expr_create(c, EXPR_FORMULA, type_array(&c->types, element, shape), span);
    formula->space = on_device(c) ? SPACE_PRIVATE : first->space;
    formula->step = arena_copy(c->arena, &step, sizeof step);
    for (size_t i = 0; i < operands.count; i++)
        expr_add(c, formula, operands.items[i]);
    return formula;
}

// ---- Calling the loop --------------------------------------------------------------------------

static bool is_same_array(const Expr *a, const Expr *b)
{
    return a == b || (b && is_array(a) && a->type == b->type && places_overlap(a, b));
}

// The operand's place among the function's parameters; their number if it has none yet.
static size_t parameter_for(const Formula *formula, const Expr *operand)
{
    if (is_same_array(operand, formula->target))
        return 0;
    size_t position = 0;
    for (; position < formula->operands.count; position++) {
        // An operand between two mentions of an array may change it.
        const Expr *earlier = formula->operands.items[position];
        if (formula->root->mutates ? operand == earlier : is_same_array(operand, earlier))
            break;
    }
    return position + (formula->target != NULL);
}

static void collect_operands(Checker *c, Formula *formula, Expr *part)
{
    if (part->kind == EXPR_FORMULA) {
        for (size_t i = 0; i < part->operands.count; i++)
            collect_operands(c, formula, expr_operand(part, i));
    } else if (is_constant(part)) {
        part->constant.too_wide = false; // its copy in the loop is the one that has to fit
    } else if (parameter_for(formula, part) ==
               formula->operands.count + (formula->target != NULL)) {
        vec_push(c->arena, &formula->operands, part);
    }
}

// Reports and profiles show these names.
static const char *operand_name(Checker *c, const Expr *operand, size_t position)
{
    if (operand->kind == EXPR_FIELD)
        return arena_printf(c->arena, "%s.%s", operand_name(c, expr_operand(operand, 0), position),
                            operand->field->name);
    bool is_named = operand->kind == EXPR_VARIABLE && operand->variable->name;
    return is_named ? operand->variable->name : arena_printf(c->arena, "operand%zu", position + 1);
}

static Expr *call_loop(Checker *c, Formula *formula, Expr *target, Span span)
{
    formula->target = target;
    collect_operands(c, formula, formula->root);
    Module *module = module_library(c, "arrays/formula");
    Callable callable = callable_of(module_own_symbol(module, target ? "assign" : "evaluate"));
    callable.formula = arena_copy(c->arena, formula, sizeof *formula);
    vec_push(c->arena, &callable.given,
             (Generic){callable.function->type_parameters.items[0], .type = formula->array});

    Exprs arguments = {0};
    Type *captures = type_create(&c->types, TYPE_FUNCTION, "a formula");
    if (target)
        vec_push(c->arena, &arguments, target);
    for (size_t i = 0; i < formula->operands.count; i++) {
        Expr *operand = formula->operands.items[i];
        type_add_field(&c->types, captures, operand_name(c, operand, i), operand->type);
        vec_push(c->arena, &arguments, operand);
    }
    callable.captures = captures;
    return call_with(c, &callable, arguments, span);
}

static bool has_elements_for(const Checker *c, const Expr *formula, const Type *array)
{
    return array && array->kind == TYPE_ARRAY &&
           shapes_may_agree(formula->type->shape, array->shape) &&
           type_converts(c, formula->type->element, type_element_value(array));
}

Expr *formula_evaluate(Checker *c, Expr *value, const Type *hint)
{
    if (value->kind != EXPR_FORMULA)
        return value;
    Formula formula = {value, value->type, value->space, .target = NULL};
    if (has_elements_for(c, value, hint)) {
        Shape shape = value->type->shape;
        shape.is_list &= hint->shape.is_list;
        formula.array = type_array(&c->types, type_element_value(hint), shape);
    }
    if (!check_storable(c, formula.array, formula.space, value->span))
        return c->error;
    return call_loop(c, &formula, NULL, value->span);
}

static bool mentions(const Expr *part, const Expr *array)
{
    for (size_t i = 0; part->kind == EXPR_FORMULA && i < part->operands.count; i++) {
        if (mentions(expr_operand(part, i), array))
            return true;
    }
    return is_same_array(part, array);
}

// Not if the array may have to take another size, or an operand may change it first.
static bool can_store(const Checker *c, const Expr *array, const Expr *formula)
{
    bool has_its_size = type_length(array->type) != RUN_TIME_SIZE || keeps_its_size(array) ||
                        mentions(formula, array);
    return has_elements_for(c, formula, array->type) && array->space == formula->space &&
           has_its_size && !formula->mutates;
}

Expr *formula_store(Checker *c, Expr *array, Expr *value, Span span)
{
    if (value->kind == EXPR_FORMULA && !can_store(c, array, value))
        return NULL;
    return call_loop(c, &(Formula){value, array->type, array->space, .target = NULL}, array, span);
}

// ---- Inside the loop ---------------------------------------------------------------------------

static size_t first_array_parameter(const Instance *instance)
{
    size_t position = 0;
    while (instance->parameters.items[position]->type->kind != TYPE_ARRAY)
        position++;
    return position;
}

// A size is that of the first array, or the constant that any of them has.
static Expr *wanted_size(Checker *c, const Instance *instance, size_t axis)
{
    for (size_t i = 0; i < instance->parameters.count; i++) {
        const Type *type = instance->parameters.items[i]->type;
        if (type->kind == TYPE_ARRAY && type->shape.sizes[axis] != RUN_TIME_SIZE)
            return constant_integer(c, type->shape.sizes[axis], instance->library_call);
    }
    Expr *size = expr_create(c, EXPR_PARAMETER_SIZE, c->types.integer, instance->library_call);
    size->size.parameter = first_array_parameter(instance);
    size->size.axis = axis;
    return size;
}

void formula_add_size_rules(Checker *c, const Formula *formula, Instance *instance)
{
    for (size_t axis = 0; axis < formula->array->shape.axes; axis++) {
        Expr *size = wanted_size(c, instance, axis);
        for (size_t i = 0; i < instance->parameters.count; i++) {
            const Type *type = instance->parameters.items[i]->type;
            if (type->kind == TYPE_ARRAY && type->shape.sizes[axis] == RUN_TIME_SIZE &&
                !is_own_size(size, i, axis))
                vec_push(c->arena, &instance->size_rules, (SizeRule){i, axis, size});
        }
    }
}

static Expr *use_parameter(Checker *c, size_t position, Span span)
{
    return local_use(c, local_of(c->body->function->instance.parameters.items[position]), span);
}

Expr *formula_new_array(Checker *c, Span span)
{
    const Formula *formula = c->body->function->callable.formula;
    Expr *model = use_parameter(c, first_array_parameter(&c->body->function->instance), span);
    Sizes sizes = {0};
    for (size_t axis = 0; axis < formula->array->shape.axes; axis++)
        sizes.of_axis[axis] = expr_size(c, model, axis, span);
    Expr *array = new_array(c, formula->array, &sizes, span);
    array->space = formula->space;
    array->keeps_side = true;
    return array;
}

static Expr *element_of_part(Checker *c, const Formula *formula, const Expr *part, Expr *index)
{
    if (is_constant(part))
        return fresh_constant(c, part);
    if (part->kind != EXPR_FORMULA) {
        Expr *operand = use_parameter(c, parameter_for(formula, part), part->span);
        if (!is_array(operand))
            return operand;
        return expr_add(c, expr_wrap(c, EXPR_ELEMENT, type_element_value(operand->type), operand),
                        index);
    }
    Exprs operands = {0};
    for (size_t i = 0; i < part->operands.count; i++) {
        vec_push(c->arena, &operands, element_of_part(c, formula, expr_operand(part, i), index));
        if (is_error(vec_last(&operands)))
            return c->error;
    }
    c->body->uses_f64 |= type_holds(part->type, SCALAR_F64);
    return convert_implicitly(c, part->step->apply(c, part->step, operands, part->span),
                              part->type->element);
}

Expr *formula_element(Checker *c, Expr *index)
{
    const Formula *formula = c->body->function->callable.formula;
    for (size_t i = 0; i < formula->operands.count; i++)
        c->body->uses_f64 |= type_holds(formula->operands.items[i]->type, SCALAR_F64);
    return element_of_part(c, formula, formula->root, index);
}

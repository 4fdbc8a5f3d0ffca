// Top-level constants and structs. Each is checked when it is first needed, so they may be written
// in any order.
#include <string.h>

#include "check/lookup.h"
#include "check/values.h"

Body *enter_module(Checker *c, Body *body, Module *module, Context context)
{
    Body *outer = c->body;
    *body = (Body){.module = module,
                   .context = context,
                   .widths = context == IN_HOST ? WIDTHS_OF_HOST : WIDTHS_OF_DEVICE};
    c->body = body;
    return outer;
}

Expr *check_in_module(Checker *c, Module *module, const AstExpr *node, const Type *hint)
{
    Body body;
    Body *outer = enter_module(c, &body, module, c->body->context);
    body.widths = outer->widths;
    body.narrow_literals = outer->narrow_literals;
    body.wide_constants = outer->wide_constants;
    Expr *value = check_value(c, node, hint);
    outer->wide_constants = body.wide_constants;
    c->body = outer;
    return value;
}

// ---- Constants ---------------------------------------------------------------------------------

static bool is_made_of_constants(const Expr *expr)
{
    if (expr->kind == EXPR_CONSTANT || expr->kind == EXPR_TEXT)
        return true;
    if (expr->kind == EXPR_HOLE)
        return is_constant(expr_operand(expr, 0));
    if (expr->kind != EXPR_FORMAT && expr->kind != EXPR_RECORD && expr->kind != EXPR_ARRAY)
        return false;
    for (size_t i = 0; i < expr->operands.count; i++) {
        if (!is_made_of_constants(expr_operand(expr, i)))
            return false;
    }
    return true;
}

// One leaf of a constant compound, or the number that serves for each.
static Expr *component_of(Expr *value, size_t component)
{
    for (size_t i = 0; value->kind == EXPR_RECORD && i < value->operands.count; i++) {
        Expr *part = expr_operand(value, i);
        if (component < part->type->leaves.count)
            return component_of(part, component);
        component -= part->type->leaves.count;
    }
    return value;
}

static Expr *fold_component(Checker *c, const Expr *expr, size_t component)
{
    Expr *first = expr_operand(expr, 0);
    if (expr->kind == EXPR_FIELD)
        return component_of(first, expr->field->first_leaf + component);
    if (expr->kind == EXPR_SWIZZLE)
        return component_of(first, expr->picks[component]);
    Expr *left = component_of(first, component);
    if (expr->kind == EXPR_CONVERT)
        return convert(c, left, type_component(expr->type));
    if (expr->operands.count == 1)
        return expr_arith(c, expr->op, left, NULL, expr->span);
    Expr *right = component_of(expr_operand(expr, 1), component);
    if (expr->op == ARITH_DIV || expr->op == ARITH_REM)
        return arithmetic(c, expr->op, left, right, expr->span); // refuses a zero
    return expr_arith(c, expr->op, left, right, expr->span);
}

// Works out what only a `const` needs as a constant: fields, and arithmetic on compounds.
static Expr *fold_records(Checker *c, Expr *expr)
{
    bool has_constant_operands = true;
    for (size_t i = 0; i < expr->operands.count; i++) {
        Expr *operand = expr->operands.items[i] = fold_records(c, expr_operand(expr, i));
        if (is_error(operand))
            return operand;
        has_constant_operands &= is_made_of_constants(operand);
    }
    if (!has_constant_operands || expr->operands.count == 0)
        return expr;
    Expr *first = expr_operand(expr, 0);
    if (expr->kind == EXPR_FIELD && first->type->kind == TYPE_STRUCT)
        return expr_operand(first, (size_t)(expr->field - first->type->fields.items));
    bool folds = expr_is_part(expr) ? expr->kind != EXPR_COMPONENT
                                    : expr->kind == EXPR_CONVERT || expr->kind == EXPR_ARITH;
    bool compares_compounds =
        expr->kind == EXPR_ARITH && arith_is_comparison(expr->op) && type_is_compound(first->type);
    if (!folds || compares_compounds || first->kind == EXPR_FORMAT)
        return expr;
    if (!type_is_compound(expr->type))
        return fold_component(c, expr, 0);
    Expr *compound = expr_create(c, EXPR_RECORD, expr->type, expr->span);
    for (size_t i = 0; i < expr->type->leaves.count && !is_error(compound); i++)
        expr_add(c, compound, fold_component(c, expr, i));
    return compound;
}

static const AstExpr *override_of(Checker *c, const Symbol *symbol)
{
    const AstExpr *value = NULL;
    for (size_t i = 0; symbol->module == c->main && i < c->options.override_count; i++) {
        if (strcmp(c->options.overrides[i].name, symbol->name.text) == 0)
            value = c->options.overrides[i].value;
    }
    return value;
}

// An override takes the type of the value that it replaces, so `-D RATE=2` suits `RATE = 0.5`.
static Expr *check_override(Checker *c, const AstExpr *override, const Type *type)
{
    Expr *value = check_value(c, override, type);
    if (is_integer_literal(value) && type_is_float(type))
        return convert(c, value, type);
    return type->kind == TYPE_SCALAR ? coerce(c, value, type) : value;
}

static Expr *check_const(Checker *c, const Symbol *symbol)
{
    const AstBinding *binding = symbol->binding;
    const Type *type = binding->type ? resolve_type(c, binding->type, NULL) : NULL;
    Expr *value = type ? check_as(c, binding->value, type) : check_value(c, binding->value, NULL);
    const AstExpr *override = override_of(c, symbol);
    if (override && !is_error(value))
        value = check_override(c, override, value->type);
    if (!is_error(value))
        value = fold_records(c, value);
    if (is_error(value))
        return value;

    if (!is_made_of_constants(value)) {
        report(c, DIAG_NOT_CONSTANT, value->span, "the value of `%s` is not a constant",
               symbol->name.text);
        if (type_has_algebra(value->type))
            return report_fix(c,
                              "write out its numbers, or use `let`: products and functions of %s "
                              "are left to the run",
                              value->type->name);
        return report_fix(c, "build it from literals, other constants and operators, or use `let`");
    }
    if (is_constant(value) && value->constant.overflowed)
        return report(c, DIAG_CONSTANT_ARITHMETIC, value->span, "`%s` overflows 64 bits",
                      symbol->name.text);
    return value;
}

// A constant that is no single number is built anew at each use, on that side and in its space.
static Expr *rebuild(Checker *c, const Expr *value, Span span)
{
    if (is_constant(value))
        return convert(c, constant_reuse(c, value, span), value->type);
    Expr *copy = expr_create(c, value->kind, value->type, span);
    for (size_t i = 0; i < value->operands.count; i++) {
        Expr *operand = expr_operand(value, i);
        expr_add(c, copy, value->kind == EXPR_FORMAT ? operand : rebuild(c, operand, span));
    }
    return copy;
}

Expr *const_use(Checker *c, Symbol *symbol, Span span)
{
    global_check(c, symbol);
    Expr *value = symbol->value;
    if (!value || is_error(value))
        return c->error;
    if (is_constant(value))
        return constant_reuse(c, value, span);
    return check_storable(c, value->type, local_space(c), span) ? rebuild(c, value, span)
                                                                : c->error;
}

// ---- Structs -----------------------------------------------------------------------------------

static bool claims_accelerable(Checker *c, const AstStruct *structure)
{
    bool claims = false;
    for (size_t i = 0; i < structure->traits.count; i++) {
        AstName trait = structure->traits.items[i];
        if (strcmp(trait.text, "Accelerable") == 0) {
            claims = true;
        } else {
            report(c, DIAG_UNKNOWN_TYPE, trait.span, "`%s` is not a trait", trait.text);
            report_fix(c, "the only trait is the marker `Accelerable`");
        }
    }
    return claims;
}

// As in a signature, a name that is no constant stands for the size of the first field that has it.
static const Type *resolve_field(Checker *c, const AstExpr *node, size_t field, SizeRules *rules)
{
    for (size_t i = 1; node->kind == AST_GENERIC && i < node->operands.count; i++) {
        const AstExpr *size = ast_operand(node, i);
        if (size->kind == AST_NAME && !generic_find(&c->body->generics, size->name.text) &&
            !module_lookup(c, c->body->module, size->name))
            vec_push(c->arena, &c->body->generics,
                     (Generic){size->name, NULL, RUN_TIME_SIZE, field, i - 1});
    }
    Sizes sizes = {0};
    const Type *type = resolve_type(c, node, &sizes);
    for (size_t axis = 0; type->kind == TYPE_ARRAY && axis < type->shape.axes; axis++) {
        Expr *size = sizes.of_axis[axis];
        if (size && type->shape.sizes[axis] == RUN_TIME_SIZE && !is_own_size(size, field, axis))
            vec_push(c->arena, rules, (SizeRule){field, axis, size});
    }
    return type;
}

static bool add_field(Checker *c, Type *record, const AstParameter *field, SizeRules *rules)
{
    const Type *type = resolve_field(c, field->type, record->fields.count, rules);
    if (type_is_error(type))
        return false;
    if (type_field(record, field->name.text))
        return reject(c, DIAG_DUPLICATE_DEFINITION, field->name.span,
                      "`%s` has two fields named `%s`", record->name, field->name.text);
    if (record->leaves.count + type->leaves.count > MAX_RECORD_SCALARS)
        return reject(c, DIAG_LIMIT_EXCEEDED, field->name.span, "`%s` holds more than %d numbers",
                      record->name, MAX_RECORD_SCALARS);
    if (record->accelerable && type_gpu_obstacle(type)) {
        report(c, DIAG_NOT_GPU_RESIDENT, field->type->span,
               "`%s` claims `Accelerable`, but %s cannot live on the device", record->name,
               type_gpu_obstacle(type)->name);
    }
    type_add_field(&c->types, record, field->name.text, type);
    return true;
}

static const Type *check_struct(Checker *c, Symbol *symbol)
{
    const AstStruct *structure = symbol->structure;
    Type *record = type_create(&c->types, TYPE_STRUCT, structure->name.text);
    record->accelerable = claims_accelerable(c, structure);
    for (size_t i = 0; i < structure->fields.count; i++) {
        if (!add_field(c, record, &structure->fields.items[i], &symbol->size_rules))
            return c->types.error;
    }
    symbol->size_names = c->body->generics;
    return record;
}

const Type *struct_type(Checker *c, Symbol *symbol)
{
    global_check(c, symbol);
    return symbol->type ? symbol->type : c->types.error;
}

// ---- Either ------------------------------------------------------------------------------------

// A definition that needs itself, or a very long chain, is refused and stays without a result.
void global_check(Checker *c, Symbol *symbol)
{
    if (symbol->progress == CHECKING) {
        report(c, symbol->kind == SYMBOL_CONST ? DIAG_NOT_CONSTANT : DIAG_BAD_SIGNATURE,
               symbol->name.span, "`%s` is defined in terms of itself", symbol->name.text);
    } else if (symbol->progress == UNCHECKED && c->const_depth == MAX_CALL_CHAIN) {
        report(c, DIAG_LIMIT_EXCEEDED, symbol->name.span,
               "more than %d definitions each wait for a later one", MAX_CALL_CHAIN);
    } else if (symbol->progress == UNCHECKED) {
        Body body;
        Body *outer = enter_module(c, &body, symbol->module, IN_HOST);
        symbol->progress = CHECKING;
        c->const_depth++;
        if (symbol->kind == SYMBOL_CONST)
            symbol->value = check_const(c, symbol);
        else
            symbol->type = check_struct(c, symbol);
        c->const_depth--;
        symbol->progress = CHECKED;
        c->body = outer;
    }
}

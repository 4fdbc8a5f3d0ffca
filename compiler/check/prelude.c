// The functions of stdlib/prelude/ that programs call without an import. They are looked for last,
// so a program's own names win.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

typedef struct PreludeFunction PreludeFunction;

struct PreludeFunction {
    const char *name;
    const char *path;
    // Whether the arguments suit the function, with a report if not. It may convert them, and give
    // the function its type arguments.
    bool (*admit)(Checker *c, const PreludeFunction *entry, Exprs *arguments, Generics *given);
    size_t vectors;     // the arguments that are
    size_t vector_size; // 0 for any
};

static bool suggest_linalg(Checker *c, const PreludeFunction *entry, const Type *given)
{
    if (given->kind == TYPE_ARRAY &&
        module_own_symbol(module_library(c, "system/linalg"), entry->name))
        report_fix(c, "for arrays, add the line `use system.linalg`");
    return false;
}

static bool admit_vectors(Checker *c, const PreludeFunction *entry, Exprs *arguments,
                          Generics *given)
{
    size_t size = entry->vector_size;
    for (size_t i = 0; i < entry->vectors; i++) {
        const Type *type = arguments->items[i]->type;
        if (type->kind != TYPE_VECTOR || !type_is_float(type->element) ||
            (size > 0 && type->fields.count != size)) {
            report(c, DIAG_BAD_VECTOR_BUILTIN, arguments->items[i]->span,
                   "`%s` takes %s of floats here, not %s", entry->name,
                   size > 0 ? arena_printf(c->arena, "a Vec%zu", size) : "a vector", type->name);
            return suggest_linalg(c, entry, type);
        }
        size = type->fields.count;
    }
    const Type *vector = arguments->items[0]->type;
    vec_push(c->arena, given, (Generic){.name.text = "V", .type = vector});
    vec_push(c->arena, given, (Generic){.name.text = "T", .type = vector->element});
    return true;
}

static bool admit_complex(Checker *c, const PreludeFunction *entry, Exprs *arguments,
                          Generics *given)
{
    (void)given;
    const Expr *z = arguments->items[0] = complex_of(c, arguments->items[0]);
    return z->type->kind == TYPE_COMPLEX ||
           reject(c, DIAG_TYPE_MISMATCH, z->span, "`%s` takes a complex number, not %s",
                  entry->name, z->type->name);
}

static bool admit_matrix(Checker *c, const PreludeFunction *entry, Exprs *arguments,
                         Generics *given)
{
    (void)given;
    const Expr *m = arguments->items[0];
    if (m->type->kind == TYPE_MATRIX)
        return true;
    report(c, DIAG_TYPE_MISMATCH, m->span, "`%s` takes a Mat2, a Mat3 or a Mat4, not %s",
           entry->name, m->type->name);
    return suggest_linalg(c, entry, m->type);
}

static bool admit_image(Checker *c, const PreludeFunction *entry, Exprs *arguments, Generics *given)
{
    const Expr *image = arguments->items[0];
    const Type *type = image->type;
    if (type->kind != TYPE_ARRAY || type->shape.axes != 2 ||
        !type_is_float(type_component(type->element)))
        return reject(c, DIAG_TYPE_MISMATCH, image->span,
                      "`%s` takes an array of floats or of their vectors with two axes, not %s",
                      entry->name, type->name);
    if (is_gpu_array(image) && !on_device(c)) {
        report_host_access(c, image, image->span, "sample it");
        return false;
    }
    // An f16 could not tell the pixels of a large image apart.
    const Type *number = type_component(type->element);
    const Type *coordinate = type_is(number, SCALAR_F64) ? number : c->types.real;
    vec_push(c->arena, given, (Generic){.name.text = "X", .type = coordinate});
    return true;
}

static const PreludeFunction FUNCTIONS[] = {
    {"dot", "prelude/vector", admit_vectors, 2, 0},
    {"length", "prelude/vector", admit_vectors, 1, 0},
    {"distance", "prelude/vector", admit_vectors, 2, 0},
    {"normalize", "prelude/vector", admit_vectors, 1, 0},
    {"reflect", "prelude/vector", admit_vectors, 2, 0},
    {"refract", "prelude/vector", admit_vectors, 2, 0},
    {"cross", "prelude/vector", admit_vectors, 2, 3},
    {"conj", "prelude/complex", .admit = admit_complex},
    {"arg", "prelude/complex", .admit = admit_complex},
    {"transpose", "prelude/matrix", .admit = admit_matrix},
    {"determinant", "prelude/matrix", .admit = admit_matrix},
    {"inverse", "prelude/matrix", .admit = admit_matrix},
    {"sample", "prelude/sampling", .admit = admit_image},
};

Symbol *prelude_symbol(Checker *c, const char *name)
{
    const PreludeFunction *entry = table_find(FUNCTIONS, name);
    return entry ? module_own_symbol(module_library(c, entry->path), name) : NULL;
}

bool is_prelude_function(Checker *c, const Symbol *function)
{
    return function->module->is_library && function == prelude_symbol(c, function->name.text);
}

static Expr *apply_prelude(Checker *c, const FormulaStep *step, Exprs arguments, Span span)
{
    const Symbol *function = step->function;
    const PreludeFunction *entry = table_find(FUNCTIONS, function->name.text);
    Callable callable = callable_of(function);
    for (size_t i = 0; i < arguments.count; i++) {
        if (is_error(arguments.items[i]))
            return c->error;
    }
    if (!entry->admit(c, entry, &arguments, &callable.given))
        return c->error;
    return callable.given.count > 0 ? call_with(c, &callable, arguments, span)
                                    : call_form(c, function, arguments, span);
}

// Those of a complex number take whole arrays too, as the math functions do.
Expr *prelude_call_with(Checker *c, const Symbol *function, Exprs arguments, Span span)
{
    const PreludeFunction *entry = table_find(FUNCTIONS, function->name.text);
    FormulaStep step = {apply_prelude, .function = function};
    return entry->admit == admit_complex ? formula_apply(c, step, arguments, span)
                                         : apply_prelude(c, &step, arguments, span);
}

Expr *check_prelude_call(Checker *c, const AstExpr *call, const char *name)
{
    const Symbol *function = prelude_symbol(c, name);
    if (!function)
        return NULL;
    Callable callable = callable_of(function);
    Exprs arguments = {0};
    return check_arguments(c, call, &callable, &arguments)
               ? prelude_call_with(c, function, arguments, call->span)
               : c->error;
}

Expr *prelude_call_instead(Checker *c, const Symbol *function, Exprs arguments, Span span)
{
    if (!function->module->is_library || arguments.count == 0 ||
        !type_is_compound(arguments.items[0]->type))
        return NULL;
    const Symbol *namesake = prelude_symbol(c, function->name.text);
    return namesake && namesake != function ? prelude_call_with(c, namesake, arguments, span)
                                            : NULL;
}

void prelude_spellings(Checker *c, Spellings *spellings)
{
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        vec_push(c->arena, spellings, FUNCTIONS[i].name);
}

// Functions marked `@test`, and `assert_near`, whose work stdlib/prelude/testing.mi does.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

// What an f32 keeps of a short computation. A `float` may have come from one.
#define DEFAULT_NEARNESS 1e-5

// ---- Tests -------------------------------------------------------------------------------------

static bool check_test_signature(Checker *c, const AstFunction *test)
{
    const char *obstacle = test->gpu                         ? "be a `gpu fn`"
                           : test->type_parameters.count > 0 ? "be generic"
                           : test->parameters.count > 0      ? "have parameters"
                           : test->result                    ? "have a result"
                                                             : NULL;
    if (!obstacle)
        return true;
    report(c, DIAG_BAD_SIGNATURE, test->name.span, "a test cannot %s", obstacle);
    return reject_fix(c,
                      "put `@test` above a function such as `fn it_works()`, which uses this one");
}

void tests_check(Checker *c, Program *program, TestHandling handling)
{
    Checkpoint before = checkpoint_here(c);
    Exports tests = {0};
    for (size_t i = 0; i < c->main->file->functions.count; i++) {
        const AstFunction *test = c->main->file->functions.items[i];
        if (!test->is_test || !check_test_signature(c, test))
            continue;
        const Specialization *used =
            check_as_used(c, test, (FunctionUsage){IN_HOST, .arrays = SPACE_HOST});
        if (used)
            vec_push(c->arena, &tests, (Export){test->name, .instance = &used->instance});
    }
    if (handling == TESTS_EXPORTED)
        program->exports = tests;
    before.diagnostics = checkpoint_here(c).diagnostics;
    if (handling == TESTS_DROPPED)
        checkpoint_rewind(c, before);
}

// ---- assert_near -------------------------------------------------------------------------------

enum {
    ACTUAL,
    EXPECTED,
    ABSOLUTE,
    RELATIVE
};

static const Type *compared_type(const Expr *value)
{
    return value->type->kind == TYPE_ARRAY ? type_element_value(value->type) : value->type;
}

static bool are_comparable(const Expr *actual, const Expr *expected)
{
    const Type *a = compared_type(actual), *b = compared_type(expected);
    bool has_shape = expected->type->kind != TYPE_ARRAY ||
                     (actual->type->kind == TYPE_ARRAY &&
                      shapes_may_agree(actual->type->shape, expected->type->shape));
    return has_shape &&
           (type_is_number(b) || (a->kind == b->kind && a->leaves.count == b->leaves.count));
}

static bool check_comparable(Checker *c, const Expr *actual, const Expr *expected)
{
    const Expr *both[] = {actual, expected};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const Type *type = both[i]->type;
        if (!type_is_number(type_component(compared_type(both[i]))) || type_holds(type, SCALAR_F16))
            return reject(c, DIAG_TYPE_MISMATCH, both[i]->span,
                          "`assert_near` takes numbers, vectors and arrays of them that can be "
                          "printed, not %s",
                          type->name);
    }
    if (on_device(c) && actual->type->kind == TYPE_ARRAY) {
        report(c, DIAG_BAD_KERNEL_VALUE, actual->span, "device code cannot compare whole arrays");
        return reject_fix(c, "compare their elements, or call `assert_near` after the loop");
    }
    return are_comparable(actual, expected) ||
           reject(c, DIAG_TYPE_MISMATCH, expected->span, "`assert_near` cannot compare %s with %s",
                  actual->type->name, expected->type->name);
}

// A literal is read as the type that it is compared with, so that 0.1 can equal an f32.
static Expr *check_expected(Checker *c, const AstExpr *node, const Expr *actual)
{
    const Type *number = type_component(compared_type(actual));
    bool takes_hint =
        node->kind == AST_ARRAY && (actual->type->kind == TYPE_ARRAY || is_error(actual));
    Expr *expected = check_value(c, node, takes_hint ? actual->type : NULL);
    return is_adaptable(expected) && type_is_float(number) ? convert(c, expected, number)
                                                           : expected;
}

static Expr *check_tolerance(Checker *c, const AstExpr *node, double fallback, Span call)
{
    if (!node)
        return constant_real(c, fallback, call);
    Expr *tolerance = check_value(c, node, NULL);
    if (type_is_number(tolerance->type) || is_error(tolerance))
        return convert(c, tolerance, c->types.real);
    return report(c, DIAG_TYPE_MISMATCH, tolerance->span, "a tolerance is a number, not %s",
                  tolerance->type->name);
}

static Expr *on_this_side(Checker *c, Expr *value)
{
    return !on_device(c) && is_gpu_array(value) ? expr_copy(c, value, SPACE_HOST) : value;
}

// Whoever gives one tolerance gets that one alone. Integers get none unless they ask.
Expr *check_assert_near(Checker *c, const AstExpr *call)
{
    Module *module = module_library(c, "prelude/testing");
    const AstFunction *model = module_own_symbol(module, "values")->function;
    const AstExpr **written = match_arguments(c, call, "assert_near", &model->parameters);
    if (!written)
        return c->error;
    Expr *actual = check_array_name(c, written[ACTUAL]);
    Expr *expected = check_expected(c, written[EXPECTED], actual);
    if (is_error(actual) || is_error(expected) || !check_comparable(c, actual, expected))
        return c->error;
    bool has_floats = type_is_float(type_component(compared_type(actual))) ||
                      type_is_float(type_component(compared_type(expected)));
    double fallback = has_floats && !written[ABSOLUTE] && !written[RELATIVE] ? DEFAULT_NEARNESS : 0;

    Exprs arguments = {0};
    vec_push(c->arena, &arguments, on_this_side(c, actual));
    vec_push(c->arena, &arguments, on_this_side(c, expected));
    vec_push(c->arena, &arguments, check_tolerance(c, written[ABSOLUTE], fallback, call->span));
    vec_push(c->arena, &arguments, check_tolerance(c, written[RELATIVE], fallback, call->span));
    const char *name = on_device(c)                         ? "values_on_device"
                       : expected->type->kind == TYPE_ARRAY ? "arrays"
                       : actual->type->kind == TYPE_ARRAY   ? "array_and_value"
                                                            : "values";
    Callable callable = callable_of(module_own_symbol(module, name));
    return call_with(c, &callable, arguments, call->span);
}

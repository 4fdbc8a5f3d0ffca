// Checks types as they are written, constants, conversions, and expressions other than calls.
#ifndef CHECK_VALUES_H
#define CHECK_VALUES_H

#include "check/checker.h"

// ---- resolve.c: types as written ---------------------------------------------------------------

// The sizes of an array type as expressions; null for one that nothing fixes.
typedef struct {
    Expr *of_axis[MAX_AXES];
} Sizes;

// With `sizes` null, every size must be a constant.
const Type *resolve_type(Checker *c, const AstExpr *node, Sizes *sizes);

// Whether `name`, with arguments, is a built-in type.
bool is_generic_type_name(const char *name);
const Generic *generic_find(const Generics *generics, const char *name);

// Whether an array may hold `element`, with a report if not.
bool check_element_type(Checker *c, const Type *element, Span span);

// Whether the current side may have a value of `type` in `space`, with a report if not.
bool check_storable(Checker *c, const Type *type, Space space, Span span);

// ---- constant.c --------------------------------------------------------------------------------

Expr *constant_integer(Checker *c, int64_t value, Span span);
Expr *constant_real(Checker *c, double value, Span span);
Expr *constant_sized(Checker *c, const Type *type, Scalar value, Span span);

// A use of a named constant, which adapts as a literal does if it is an `int` or a `float`.
Expr *constant_reuse(Checker *c, const Expr *constant, Span span);
Expr *constant_convert(Checker *c, Expr *constant, const Type *type);
Expr *constant_arith(Checker *c, ArithOp op, Expr *left, Expr *right, Span span);
Expr *constant_mixed_arith(Checker *c, ArithOp op, Expr *left, Expr *right, const Type *type,
                           Span span);

// Refuses those of Body.wide_constants, from `first` on, that met no type wide enough for them.
void constants_settle(Checker *c, size_t first);

static inline bool is_constant(const Expr *expr)
{
    return expr->kind == EXPR_CONSTANT;
}

static inline bool is_adaptable(const Expr *expr)
{
    return is_constant(expr) && expr->constant.adaptable;
}

static inline bool is_integer_literal(const Expr *expr)
{
    return is_adaptable(expr) && expr->constant.literal && type_is_integer(expr->type);
}

// ---- convert.c ---------------------------------------------------------------------------------

// Equal, or differing only as `float` does from `f32`: in a buffer, and in the code at hand.
bool types_agree_in_buffers(const Type *a, const Type *b);
bool types_agree(const Checker *c, const Type *a, const Type *b);
bool type_converts(const Checker *c, const Type *from, const Type *to);
bool expr_converts(const Checker *c, const Expr *expr, const Type *to);

// Sizes that are known only at run time are checked then.
bool shapes_may_agree(Shape a, Shape b);

// Any number to any other, or a vector's components.
Expr *convert(Checker *c, Expr *expr, const Type *type);

// Between integers: a value that would change is an error or a fault.
Expr *convert_if_it_fits(Checker *c, Expr *integer, const Type *type);

// As the language does where there is no `as`. The types must convert.
Expr *convert_implicitly(Checker *c, Expr *expr, const Type *type);

// An implicit conversion, or a report.
Expr *coerce(Checker *c, Expr *expr, const Type *type);
Expr *check_as(Checker *c, const AstExpr *node, const Type *type);
Expr *report_mismatch(Checker *c, const Expr *found, const Type *wanted);

// Whether the array can be passed for a parameter of that type.
bool array_fits(const Checker *c, const Type *array, const Type *declared);

// The array as a `type`, with a run-time check of each size in `sizes`.
Expr *reshape(Checker *c, Expr *array, const Type *type, const Sizes *sizes);

// The value with the run-time sizes of `model`, an array variable of the same type.
Expr *reshape_like(Checker *c, Expr *value, Expr *model);

// ---- integer.c ---------------------------------------------------------------------------------

// An 8- or 16-bit integer, or a vector of them, as `int`. Anything else stays as it is.
Expr *promote(Checker *c, Expr *expr);

// Whether its type, or the way in which it is written, shows that every value fits.
bool integer_always_fits(const Expr *expr, ScalarType type);

// The second gives null if the operands' types do not combine.
Expr *integer_comparison(Checker *c, ArithOp op, Expr *left, Expr *right, Span span);
Expr *integer_modulo(Checker *c, Expr *left, Expr *right, Span span);
Expr *integer_arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span);

// ---- expr.c, operator.c, access.c, construct.c, format.c ---------------------------------------

// `hint` is the type that the context wants, or null. Only literals take notice of it.
Expr *check_expr(Checker *c, const AstExpr *node, const Type *hint);

// The same, and a report if it gives no value that could be stored.
Expr *check_value(Checker *c, const AstExpr *node, const Type *hint);
// As check_value, but it may give an EXPR_FORMULA.
Expr *check_operand(Checker *c, const AstExpr *node, const Type *hint);
Expr *check_condition(Checker *c, const AstExpr *node);

Expr *check_unary(Checker *c, const AstExpr *node);
Expr *check_binary(Checker *c, const AstExpr *node);
Expr *binary_operation(Checker *c, AstOperator op, Expr *left, Expr *right, Span span);
Expr *arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span);
bool check_divisor(Checker *c, ArithOp op, const Expr *divisor); // false for a constant zero
bool operator_arith(AstOperator op, ArithOp *arith);

// Operands of one type, `right` null for a unary operation; folded if they are constant.
Expr *expr_arith(Checker *c, ArithOp op, Expr *left, Expr *right, Span span);

Expr *check_member(Checker *c, const AstExpr *node);
Expr *check_index(Checker *c, const AstExpr *node);
Expr *element_of(Checker *c, Expr *array, AstExpr *const *indices, size_t count, Span span);

// Reports that host code cannot do `action` to a gpu array.
Expr *report_host_access(Checker *c, const Expr *array, Span span, const char *action);

// Whether host code may use the two arrays in one loop, with a report if not.
bool check_same_side(Checker *c, const Expr *a, const Expr *b, Span span);

// As check_value, but an array of a `gpu` region may be named.
Expr *check_array_name(Checker *c, const AstExpr *node);

Expr *check_array_literal(Checker *c, const AstExpr *node, const Type *hint);
Expr *check_construction(Checker *c, const AstExpr *call, Symbol *structure, const Type *hint);
Expr *new_array(Checker *c, const Type *type, const Sizes *sizes, Span span);

Expr *check_format(Checker *c, const AstExpr *node);
Expr *concatenate(Checker *c, Expr *left, Expr *right, Span span);
Expr *report_string_on_device(Checker *c, Span span);

// ---- compound.c, swizzle.c, algebra.c, prelude.c: vectors, complex numbers and matrices --------

bool is_compound_name(const char *name);

// The type `name<number>`, or the error type after a report.
const Type *compound_type(Checker *c, const char *name, const Type *number, Span span);

// Whether both are compounds, and differ at most in the type of their numbers.
bool compounds_match(const Type *a, const Type *b);

// A call of a compound's name without named arguments. `type` is null if they must tell it.
Expr *construct_compound(Checker *c, const AstExpr *call, const Type *type);

// A float as a complex number of the same type. Anything else stays as it is.
Expr *complex_of(Checker *c, Expr *real);

// `picks` has one entry for each leaf of `type`, and is copied.
Expr *expr_swizzle(Checker *c, Expr *value, const Type *type, const size_t *picks, Span span);

// The neighbouring leaves of a `type` that an AST_MEMBER or an AST_INDEX names, as `.yz` and `[1]`
// do. Null if its spelling does not show any.
const Field *written_field(Checker *c, const Type *type, const AstExpr *node);

// `value.name`, which may be a swizzle. Null if it has no such member.
Expr *member_of(Checker *c, Expr *value, const char *name, Span span);

// `value[index]`, of a vector or a matrix. A constant index is inside it.
Expr *component_at(Checker *c, Expr *value, Expr *index, Span span);
bool repeats_a_component(const Expr *place);

// For floats, where an operand is a complex number or a matrix. Null if the two do not combine.
Expr *algebra_arithmetic(Checker *c, ArithOp op, Expr *left, Expr *right, Span span);

// The term of a reduction into `target`, in the form in which it is folded component by component.
// An error after a report, if it has none.
Expr *algebra_term(Checker *c, ArithOp op, const Type *target, Expr *term);

// A function of system.math, if an argument is a complex number or a matrix. Otherwise null.
Expr *algebra_function(Checker *c, const char *name, Exprs arguments, Span span);

// These two give null if `name` is not a function of stdlib/prelude/ that programs may call.
Expr *check_prelude_call(Checker *c, const AstExpr *call, const char *name);
Symbol *prelude_symbol(Checker *c, const char *name);

bool is_prelude_function(Checker *c, const Symbol *function);
Expr *prelude_call_with(Checker *c, const Symbol *function, Exprs arguments, Span span);
void prelude_spellings(Checker *c, Spellings *spellings);

// A module of `system` may have a function for arrays with the name of one in the prelude. If a
// program gives it a compound, this calls the prelude's. Otherwise it gives null.
Expr *prelude_call_instead(Checker *c, const Symbol *function, Exprs arguments, Span span);

// ---- formula.c: whole-array arithmetic ---------------------------------------------------------

// An operation on single values, which a formula applies to each element.
typedef struct FormulaStep {
    Expr *(*apply)(Checker *c, const struct FormulaStep *step, Exprs operands, Span span);
    AstOperator op;
    const Type *cast;
    const void *function;
} FormulaStep;

// Applies the step if no operand is an array, and otherwise gives an EXPR_FORMULA.
Expr *formula_apply(Checker *c, FormulaStep step, Exprs operands, Span span);

// The array that a formula gives, with the elements of `hint` if they convert. Any other
// expression stays as it is.
Expr *formula_evaluate(Checker *c, Expr *value, const Type *hint);

// A call that writes the formula, or else the single value, into each element of the array. Null
// if the array cannot be written in place.
Expr *formula_store(Checker *c, Expr *array, Expr *value, Span span);

// For signature.c, and for stdlib/arrays/formula.mi.
void formula_add_size_rules(Checker *c, const struct Formula *formula, Instance *instance);
Expr *formula_new_array(Checker *c, Span span);
Expr *formula_element(Checker *c, Expr *index);

#endif

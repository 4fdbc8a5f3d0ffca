// Checks functions and calls of them: a program's own, the built-in ones, and methods.
#ifndef CHECK_CALLS_H
#define CHECK_CALLS_H

#include "check/checker.h"

// ---- call.c, forms.c, signature.c, function.c --------------------------------------------------

Expr *check_call(Checker *c, const AstExpr *node, const Type *hint);

// Whether the call has between `least` and `most` arguments, none named, with a report if not.
bool check_argument_count(Checker *c, const AstExpr *call, size_t least, size_t most);

// The argument written for each parameter, null where it has a default. Null after a report.
const AstExpr **match_arguments(Checker *c, const AstExpr *call, const char *callee,
                                const AstParameters *parameters);

// A call with one checked argument for each parameter.
Expr *call_with(Checker *c, const Callable *callable, Exprs arguments, Span span);

// The same for the first form of `function` that suits the arguments.
Expr *call_form(Checker *c, const Symbol *function, Exprs arguments, Span span);

// The same for a function of stdlib/. Arguments that are null are left out.
Expr *call_library(Checker *c, const char *path, const char *name, Span span, Expr *first,
                   Expr *second, Expr *third);

// One for each parameter. False after a report.
bool check_arguments(Checker *c, const AstExpr *call, const Callable *callable, Exprs *arguments);

// Works out the generics and the parameters' types from the arguments, converts the arguments, and
// finds or makes the instance. With `arguments` null, arrays are in `space`. Null after a report.
Specialization *specialize(Checker *c, const Callable *callable, Context context, Exprs *arguments,
                           Space space, Span call);

// The type of a parameter if it does not depend on the arguments, else null.
const Type *parameter_hint(Checker *c, const Callable *callable, const AstParameter *parameter);

// Null if the function has type parameters, or after a report.
const FunctionType *function_type_of(Checker *c, const Callable *callable);

Specialization *specialization_create(Checker *c, const Callable *callable, Context context);

// Checks the body now if the caller depends on it, and otherwise leaves it to functions_finish.
// False after a report.
bool function_require(Checker *c, Specialization *function, Span call);
void functions_finish(Checker *c);

// For code that may have to be checked again in another way. Rewinding takes back its diagnostics
// and the instances that it made.
typedef struct {
    size_t diagnostics;
    size_t specializations;
} Checkpoint;

Checkpoint checkpoint_here(const Checker *c);
void checkpoint_rewind(Checker *c, Checkpoint checkpoint);

void check_script(Checker *c);
const Symbol *main_symbol(const Checker *c); // null unless the program has a `fn main`

// ---- closure.c: functions as arguments ---------------------------------------------------------

// Whether its instances depend on more than the sizes and the sides of its arguments.
bool is_generic_function(const AstFunction *function);

// Its value holds what it captures, and its type says which function it is.
Expr *check_lambda(Checker *c, const AstExpr *node);
Expr *check_closure(Checker *c, const AstExpr *node, size_t parameters);
Expr *operator_closure(Checker *c, ArithOp op, Span span);

// `let f = fn(...) ...` keeps no closure. Each use makes it afresh, from the numbers as they were
// then and the arrays as they are now.
Expr *closure_remake(Checker *c, const Expr *closure, Span span);

// The closure as a function of that type, or a report.
Expr *closure_declare(Checker *c, Expr *closure, const FunctionType *declared);
Expr *check_closure_call(Checker *c, const AstExpr *call, Local *local);

// ---- axis.c: methods along one axis ------------------------------------------------------------

typedef struct {
    Expr *array;  // with three axes: all those before the chosen one, itself, and all those after
    Expr *source; // can be named any number of times
    Expr *held;   // what `source` stands for, if that is no place
    size_t axis;
} AxisView;

// For the `axis` argument of a method's call. An array of one axis gets no view. False after a
// report.
bool axis_view_open(Checker *c, const AstExpr *call, Expr *array, AxisView *view);

// Gives `result`, which has the first and last axes of the view, the array's own other axes.
Expr *axis_view_close(Checker *c, const AxisView *view, Expr *result);

// ---- parameters.c, parameter_range.c -----------------------------------------------------------

// The call with which the program starts.
Expr *main_call(Checker *c, const AstFunction *function);

// Gives the block for the rest of the body.
Block *main_declare_parameters(Checker *c);

// At the start of a frame, reads each parameter with a range again, since a page may change it.
void main_follow_sliders(Checker *c);

// Its text is null if there is none, or after a report.
gpuc_range check_parameter_range(Checker *c, const AstParameter *written, const Type *type);

// What to write for a size name that only outputs have; null if `name` is not one.
const char *main_open_size_fix(const Checker *c, const char *name);

// ---- testing.c ---------------------------------------------------------------------------------

// Comes last, so that the rest of the program is the same whatever becomes of its tests.
void tests_check(Checker *c, Program *program, TestHandling handling);
Expr *check_assert_near(Checker *c, const AstExpr *call);

// ---- composite.c -------------------------------------------------------------------------------

// Floats have been converted to one type, or to a vector of it. Integers come as they are.
typedef Expr *CompositeCheck(Checker *c, const MathComposite *entry, Exprs arguments, Span span);

struct MathComposite {
    const char *name;
    const char *parameters; // their names, with a space between
    CompositeCheck *of_floats;
    CompositeCheck *of_integers;
    ArithOp op;
    Builtin builtin;
};

extern const MathComposite MATH_COMPOSITES[]; // up to one without a name

// ---- builtin.c, math.c, kernel.c, atomic.c, method.c, algorithm.c, grad.c ----------------------

// Each gives null if `name` is not one of its own.
Expr *check_builtin_call(Checker *c, const AstExpr *call, const char *name);
Expr *check_atomic_call(Checker *c, const AstExpr *call, const char *name);
Expr *check_algorithm(Checker *c, const AstExpr *call, Expr *array, const char *name);

void builtin_spellings(Checker *c, Spellings *spellings);
void math_declare(Checker *c, Module *math);
bool is_math_function(const Checker *c, const Symbol *symbol);
Expr *check_math_call(Checker *c, const AstExpr *call, const Symbol *symbol);
AstParameters math_parameters(Checker *c, const Symbol *symbol);
size_t math_parameter_count(Checker *c, const Symbol *symbol);
Expr *math_call_with(Checker *c, const Symbol *symbol, Exprs arguments, Span span);

// The values that the operation takes are for the caller to add.
Expr *expr_atomic(Checker *c, AtomicOp op, Expr *element);
void atomic_spellings(Checker *c, Spellings *spellings);

// Whether `node` is `kernel` or `kernel.warp`, and not a local of that name.
bool is_kernel_object(const Checker *c, const AstExpr *node);
Expr *check_kernel_member(Checker *c, const AstExpr *node);
Expr *check_kernel_call(Checker *c, const AstExpr *call);
Expr *check_launch(Checker *c, const AstExpr *call, Expr *kernel);

Expr *check_grad(Checker *c, const AstExpr *node);
Expr *check_method_call(Checker *c, const AstExpr *call);

// Whether calling `callee` with two values is `op` of them, as min(a, b) is.
bool callee_operator(Checker *c, const AstExpr *callee, ArithOp *op);

// ---- check.c and exports.c: functions that nothing calls ----------------------------------------

// A way in which a function could be called.
typedef struct {
    Context context;
    Space arrays;
    Generics types; // for its type parameters
} FunctionUsage;

// Null after a report.
Specialization *check_as_used(Checker *c, const AstFunction *function, FunctionUsage usage);

// The errors that the function would have if it were used this way. If there are any, the attempt
// leaves no trace.
size_t try_usage(Checker *c, const AstFunction *function, FunctionUsage usage);

// Whether the main file is a library.
bool exports_wanted(const Checker *c);
Exports exports_check(Checker *c);

#endif

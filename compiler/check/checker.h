// The checker's state, and what its files share. Nothing outside check/ includes this.
//
// A mistake is reported once, and leaves an expression of the error type, which silences whatever
// would follow from it.
#ifndef CHECK_CHECKER_H
#define CHECK_CHECKER_H

#include "base/text.h"
#include "check/tree.h"

typedef struct Module Module;
typedef struct Body Body;
typedef struct EntryPoint EntryPoint;
typedef struct MathComposite MathComposite;

// ---- Top-level names ---------------------------------------------------------------------------

// What a type parameter or a size name stands for.
typedef struct {
    AstName name;
    const Type *type; // null for a size
    int64_t size;
    size_t parameter; // where a run-time size is first found
    size_t axis;
} Generic;

typedef VEC(Generic) Generics;

typedef enum {
    SYMBOL_CONST,
    SYMBOL_FUNCTION,
    SYMBOL_STRUCT,
    SYMBOL_MODULE,
    SYMBOL_MATH,     // a function of system.math that is one operation, or a composite
    SYMBOL_UNPARSED, // its declaration has a syntax error, so nothing is known of it
} SymbolKind;

typedef enum {
    UNCHECKED,
    CHECKING,
    CHECKED
} CheckState;

typedef struct Symbol {
    SymbolKind kind;
    AstName name;
    Module *module; // where it is declared; for SYMBOL_MODULE, the one that it names
    CheckState progress;
    const AstBinding *binding;
    const AstFunction *function;
    const AstStruct *structure;
    ArithOp op;
    const MathComposite *composite;
    Expr *value;              // of a checked const
    const Type *type;         // of a checked struct
    Generics size_names;      // of a checked struct
    SizeRules size_rules;     // of a checked struct, between its fields
    const Type *closure_type; // of a function that has been an argument
    struct Symbol *next_form; // of a library function; see forms.c
} Symbol;

typedef struct {
    const AstUse *use;
    Module *module;
} Import;

struct Module {
    const AstFile *file;
    bool is_library;
    bool is_for_host;      // device code cannot call its functions
    bool shares_instances; // none of its functions can fault, so one instance serves all calls
    Map by_name;
    VEC(Symbol *) symbols;
    VEC(Import) imports;
    Map missing_uses; // by the library's path, the first name that needed it
};

// ---- Functions ---------------------------------------------------------------------------------

// What a parameter's type says of the function that it takes.
typedef struct {
    const AstFunction *written;
    VEC(const Type *) parameters;
    const Type *result;
} FunctionType;

struct Callable {
    const AstFunction *function; // null for an operator or a math function
    Module *module;
    Generics given;       // type arguments as written, or those of the function around a lambda
    const Type *captures; // for a lambda, the fields that its body may name
    bool is_operator;     // it does nothing but `op` to its two parameters
    ArithOp op;
    const Symbol *math;            // of system.math or the prelude: it takes its arguments' type
    const struct Formula *formula; // whose operands are its captures
    const FunctionType *declared;  // by the parameter that it was passed for, if that says
};

typedef enum {
    IN_HOST,
    IN_FORALL, // a device `forall`, or a helper called from one
    IN_KERNEL, // a `gpu fn`, or a helper called from one
} Context;

// An instance, with what it takes to check it.
typedef struct Specialization {
    Instance instance;
    Callable callable;
    Context context;
    Generics generics;
    const struct Specialization *caller;
    Span call;
    size_t chain;    // callers whose checking or generic arguments led here
    bool is_special; // whether a mistake in it may be the call's fault
    bool has_result_space;
    bool uses_f64;
    bool takes_command_line; // it is `main`, and has its parameters from there
    bool discarded;
    CheckState progress;
} Specialization;

// ---- Local names -------------------------------------------------------------------------------

typedef enum {
    LOCAL_LET,
    LOCAL_VAR,
    LOCAL_CONST,
    LOCAL_PARAMETER,
    LOCAL_COUNTER,
} LocalKind;

// Every Variable is the first member of one of these.
typedef struct Local {
    Variable variable;
    LocalKind kind;
    size_t serial; // counts declarations, so it tells which are outside a loop or a scope
    bool gpu;
    bool in_region; // stands for a host array inside a `gpu` region
    bool written;   // for such a one: it must be copied back
    bool is_used;   // so far
    bool unread;    // a gpu scalar that a reduction gave, and that counts as read back when used
    const AstStmt *declaration; // null unless it is a binding
    Span moved_at;              // nowhere if it has not been moved
    Expr *known; // the value of a `const` or of a size name, or the call or closure that it names
    struct Local *hidden;
} Local;

static inline Local *local_of(const Variable *variable)
{
    return (Local *)variable;
}

// A local as one instance of its function has it.
typedef struct {
    const Specialization *function;
    const Local *local;
} Sighting;

typedef VEC(Sighting) Sightings;

// A loop being checked. `stmt` is a STMT_LOOP or, at the edge of device code, a STMT_FORALL.
typedef struct EnclosingLoop {
    struct EnclosingLoop *outer;
    Stmt *stmt;
    size_t first_serial;
    bool forbids_break;
    bool has_continue;
    bool runs_frames;
} EnclosingLoop;

typedef struct AtomicTotals AtomicTotals;

// A `forall` being checked, on either side.
typedef struct Forall {
    struct Forall *outer;
    DeviceLoop *loop; // a host loop uses only `reductions`
    bool on_device;
    size_t first_serial;
    Map first_uses;             // of the variables from outside, as Span by Local
    VEC(AtomicTotals *) totals; // see large_targets.c
} Forall;

// The function being checked.
struct Body {
    Specialization *function; // null while a constant or a default value is checked
    Span signature_call;      // while a library function's signature is checked, the user's call
    Module *module;
    Generics generics;
    Context context;
    Widths widths;
    bool uses_f64;        // so a kernel needs WIDTHS_WITH_F64
    bool narrow_literals; // a float literal is an f32
    bool in_gpu_initializer;
    bool in_region;
    bool has_unparsed; // among the statements so far
    Map by_name;
    VEC(Local *) visible;
    size_t scope_serial; // of the first local in the innermost scope
    size_t next_serial;
    EnclosingLoop *loop;
    Forall *forall;
    EntryPoint *entry; // in a `main` that has parameters
    Block *block;      // where statements go
    VEC(Local *) moves;
    Exprs wide_constants; // in device code, to be refused unless they meet a type that holds them
};

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    Diagnostic *latest;
    Types types;
    Expr *error;
    Module *main;
    Module *math; // null until it is loaded
    bool has_missing_module;
    bool has_syntax_errors;
    bool checks_uncalled; // the functions that nothing calls
    bool is_native;       // what stdlib/math/ is told
    Map by_path;
    VEC(Module *) modules;
    CheckOptions options;
    size_t const_depth;
    Map by_signature;
    Map closure_types; // as parameters declare them
    VEC(Specialization *) specializations;
    size_t next_unchecked;
    MainSignature signature;
    Map sightings;   // for a NameIndex: Sightings, by the span of a local's name
    Map value_types; // likewise: Type, by AstExpr
    Body *body;
} Checker;

static inline Side checker_side(const Checker *c)
{
    return c->body->context == IN_HOST ? SIDE_HOST : SIDE_DEVICE;
}

// What a number's type is on the side being checked.
static inline ScalarType width_here(const Checker *c, const Type *number)
{
    return number->widths[c->body->widths];
}

static inline bool on_device(const Checker *c)
{
    return c->body->context != IN_HOST;
}

// Where new arrays live.
static inline Space local_space(const Checker *c)
{
    return on_device(c) ? SPACE_PRIVATE : SPACE_HOST;
}

static inline bool is_error(const Expr *expr)
{
    return type_is_error(expr->type);
}

static inline bool is_gpu_array(const Expr *expr)
{
    return expr->type->kind == TYPE_ARRAY && expr->space == SPACE_BUFFER;
}

static inline bool holds_gpu_array(const Expr *expr)
{
    return expr->space == SPACE_BUFFER && type_holds_array(expr->type);
}

// Whether device code would only refer to its arrays, which are not one thread's own.
static inline bool holds_buffer(const Checker *c, const Expr *expr)
{
    return on_device(c) && expr->space != SPACE_PRIVATE && type_holds_array(expr->type);
}

// Whether a rule that this is the size of that axis would say nothing.
static inline bool is_own_size(const Expr *size, size_t parameter, size_t axis)
{
    return size->kind == EXPR_PARAMETER_SIZE && size->size.parameter == parameter &&
           size->size.axis == axis;
}

static inline bool ast_is_const(const AstStmt *stmt)
{
    return stmt->kind == AST_BINDING && stmt->binding.kind == BINDING_CONST;
}

static inline bool is_unparsed(const Symbol *symbol)
{
    return symbol && symbol->kind == SYMBOL_UNPARSED;
}

static inline Callable callable_of(const Symbol *function)
{
    return (Callable){.function = function->function, .module = function->module};
}

static inline AstExpr *ast_operand(const AstExpr *node, size_t position)
{
    return node->operands.items[position];
}

// What a chain of fields and indices starts from: the `a` of `a.b[i].c`.
static inline const AstExpr *ast_root(const AstExpr *place)
{
    while (place->kind == AST_INDEX || place->kind == AST_MEMBER)
        place = ast_operand(place, 0);
    return place;
}

// ---- report.c ----------------------------------------------------------------------------------

// Gives the error expression.
Expr *report(Checker *c, DiagCode code, Span span, const char *format, ...) PRINTF_LIKE(4, 5);

// These add to the latest report, and also give the error expression.
Expr *report_fix(Checker *c, const char *format, ...) PRINTF_LIKE(2, 3);
Expr *report_note(Checker *c, Span span, const char *message);

// So do these, which say how to make the fix; see diag_edit. The second encloses an expression, in
// brackets too if it needs them as an operand.
Expr *report_edit(Checker *c, Span span, const char *text);
Expr *report_edit_around(Checker *c, Span operand, const char *before, const char *after);

// The fix "ADVICE: `operand as type`", with its edit.
Expr *report_cast(Checker *c, const char *advice, Span operand, const char *type);

// For a function that gives false after a report.
#define reject(...) (report(__VA_ARGS__), false)
#define reject_fix(...) (report_fix(__VA_ARGS__), false)

typedef VEC(const char *) Spellings;

const char *excerpt(const Checker *c, Span span);

// The same, in brackets unless an operator beside it would leave it whole.
const char *excerpt_as_operand(const Checker *c, Span span);

// ---- unknown.c: names that mean nothing --------------------------------------------------------

// These two add a fix to the latest diagnostic, if they have one.
Expr *report_nearest(Checker *c, AstName word, const Spellings *candidates);
Expr *report_thread_habit(Checker *c, AstName name, const Spellings *members);

Expr *report_unknown_name(Checker *c, AstName name);
Expr *report_unknown_type_name(Checker *c, AstName name);

// `kind` is "field" or "method".
Expr *report_unknown_member(Checker *c, const Type *type, AstName name, const char *kind);

// Also declares the name, so that its uses are no further mistakes.
void report_undeclared_target(Checker *c, AstName name);

// What to write in place of a member that arrays lack; null if nothing comes to mind.
const char *array_member_fix(Checker *c, const char *name);

// ---- node.c: building the tree -----------------------------------------------------------------

Expr *expr_create(Checker *c, ExprKind kind, const Type *type, Span span);
Expr *expr_add(Checker *c, Expr *expr, Expr *operand); // gives `expr`
Expr *expr_wrap(Checker *c, ExprKind kind, const Type *type, Expr *operand);
Expr *expr_builtin(Checker *c, Builtin kind, const Type *type, Span span);
// The same, with one operand.
Expr *expr_builtin_of(Checker *c, Builtin kind, const Type *type, Span span, Expr *operand);
Expr *expr_conditional(Checker *c, Span span, Expr *condition, Expr *then, Expr *otherwise);
Expr *expr_move(Checker *c, const Local *local, Span span);
Expr *expr_variable(Checker *c, const Local *local, Span span);
Expr *expr_field(Checker *c, Expr *record, const Field *field, Span span);
Expr *expr_size(Checker *c, Expr *array, size_t axis, Span span);
Expr *expr_copy(Checker *c, Expr *value, Space space);
Expr *expr_text(Checker *c, const char *bytes, size_t length, Span span);
Expr *expr_zero(Checker *c, const Type *type, Span span);

// Two operands, or one if `second` is null.
Exprs exprs_of(Checker *c, Expr *first, Expr *second);

// The local that a place lies in; null if `expr` is no place.
Local *expr_root(const Expr *expr);

// Whether two places are the same variable or field, or one is a part of the other.
bool places_overlap(const Expr *a, const Expr *b);

// Copies each array among the operands that a later operand might change before it is used.
void expr_protect_operands(Checker *c, Expr *expr);

// Sends statements to `block`, and gives the block that had them.
Block *block_enter(Checker *c, Block *block);

// Adds a statement to the current block.
Stmt *stmt_add(Checker *c, StmtKind kind, Span span);
void stmt_add_evaluate(Checker *c, Expr *value);
void stmt_add_declare(Checker *c, const Local *local, Expr *value);

// ---- module.c ----------------------------------------------------------------------------------

Module *module_create(Checker *c, const AstFile *file, bool is_library);
Module *module_library(Checker *c, const char *path);
Symbol *module_own_symbol(const Module *module, const char *name);
Symbol *module_exported(const Module *module, const char *name);

// The module that `node` names, unless a local hides it. Else null.
Module *module_named(const Checker *c, const AstExpr *node);

// Looks in the module and then in its imports. Null if there is none.
Symbol *module_lookup(Checker *c, Module *module, AstName name);

// What `name` or `module.name` stands for, unless a local hides it. Null if it is neither.
Symbol *symbol_of(Checker *c, const AstExpr *node);

// ---- names.c: see names.h ----------------------------------------------------------------------

void names_note_local(Checker *c, const Local *local);
void names_note_value(Checker *c, const AstExpr *node, const Expr *value);
void names_index(Checker *c, NameIndex *index);

// ---- imports.c ---------------------------------------------------------------------------------

// `path` is as in `a/b`. Null after a report.
Module *import_user_module(Checker *c, const Module *importer, const AstUse *use, const char *path);

// The file's key in Checker.by_path.
const char *import_identity(Checker *c, const SourceFile *source);

// ---- unparsed.c --------------------------------------------------------------------------------

void unparsed_declare(Checker *c, Module *module);
void check_unparsed(Checker *c, const AstUnparsed *unparsed);

// Whether a name that is unknown might not be, but for a syntax error: here, or in that module.
bool unparsed_may_declare(const Checker *c, AstName name);
bool unparsed_may_export(const Module *module, const char *name);

// Likewise for a mistake of this kind here.
bool unparsed_may_excuse(const Checker *c, DiagCode code);

// ---- global.c: constants and structs -----------------------------------------------------------

// Checks a constant or a struct, unless that has been done.
void global_check(Checker *c, Symbol *symbol);
Expr *const_use(Checker *c, Symbol *symbol, Span span);
const Type *struct_type(Checker *c, Symbol *symbol);

// Makes `body` current, with no locals and on the side that `context` says. Gives the one before.
Body *enter_module(Checker *c, Body *body, Module *module, Context context);

// Checks an expression that sees no locals, such as a default value.
Expr *check_in_module(Checker *c, Module *module, const AstExpr *node, const Type *hint);

// ---- scope.c -----------------------------------------------------------------------------------

typedef struct {
    size_t visible;
    size_t serial;
} ScopeMark;

ScopeMark scope_open(Checker *c);
void scope_close(Checker *c, ScopeMark mark);
Local *scope_find(const Checker *c, const char *name);

// A local that no name reaches yet.
Local *local_create(Checker *c, AstName name, LocalKind kind, const Type *type);
void local_reveal(Checker *c, Local *local);

// Reveals it under the rules on shadowing.
void local_admit(Checker *c, Local *local);
Local *local_declare(Checker *c, AstName name, LocalKind kind, const Type *type);

// Evaluates `value` once, here, and gives an expression for the result.
Expr *local_hold(Checker *c, Expr *value);

// Adds the edit that makes it a gpu binding to the latest report. The local may be null.
void report_edit_to_gpu(Checker *c, const Local *local);

Expr *local_use(Checker *c, Local *local, Span span);
// For asking an array's sizes, which device code may do of a host array too.
Expr *local_use_sizes(Checker *c, Local *local, Span span);
Expr *local_move(Checker *c, Local *local, Span span);

// Whether the place may be written, with a report of `code` if not. Records the write.
bool place_write(Checker *c, const Expr *place, DiagCode code);

// Records that the local's own leaves change, as opposed to its array's elements.
void local_assigned(Checker *c, const Local *local);

// ---- free_names.c ------------------------------------------------------------------------------

// A name that the code at hand uses and does not declare.
typedef struct {
    const AstExpr *name;
    const AstExpr *parent;    // null for a whole expression
    const AstStmt *statement; // the innermost
    const AstStmt *forall;    // the outermost whose body holds it; null if none
} FreeName;

typedef VEC(FreeName) FreeNames;

// The local that the name stands for, or null. Only one that holds a function can be called.
Local *free_name_local(const Checker *c, const FreeName *name);

FreeNames free_names_in_body(Arena *arena, const AstStmt *stmt);
FreeNames free_names_in_lambda(Arena *arena, const AstFunction *lambda);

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

// ---- stmt.c, binding.c, loop.c, forall.c, reduction.c, region.c --------------------------------

// Each of these that gives a bool says whether control can go on past the code. With `yields`, a
// last expression is the function's result.
bool check_block(Checker *c, const AstBlock *block, Block *into, bool yields);
bool check_statements(Checker *c, const AstBlock *block, bool yields);
void check_binding(Checker *c, const AstStmt *node);

// Whether the value may be put in a binding in `space`, with a report if not.
bool check_transfer(Checker *c, const Expr *value, Space space);

// For the value of a gpu binding or an argument of a `gpu fn`. Reports a finite constant that
// would be infinite there, and has the implicit conversions tested at run time.
bool check_floats_for_device(Checker *c, Expr *value);

// A variable whose size is known only at run time takes that of the new value. A parameter cannot,
// since its caller has the old one, and nor can a field, whose size may be tied to another's.
bool keeps_its_size(const Expr *target);

// Adds `target = value`; with `compound`, the value is built on `current_value(target)`.
void add_assignment(Checker *c, Expr *target, Expr *value, bool compound, Span span);
Expr *current_value(Checker *c, const Expr *target);

Range check_range(Checker *c, const AstExpr *node, DiagCode code);
Stmt *loop_begin(Checker *c, EnclosingLoop *loop, StmtKind kind, Span span);
// Also declares the counter, unless its name has no text.
Stmt *loop_begin_count(Checker *c, EnclosingLoop *loop, Range range, AstName counter, Span span);
void loop_end(Checker *c, const EnclosingLoop *loop);
bool check_while(Checker *c, const AstStmt *node);
void check_for(Checker *c, const AstStmt *node);
void check_jump(Checker *c, const AstStmt *node);

void check_forall(Checker *c, const AstStmt *node);
bool names_gpu_binding(Checker *c, const AstStmt *forall);

// `frame` is the local of that name in a frame pass, else null.
const DeviceLoop *check_device_forall(Checker *c, const AstStmt *node, Local *frame);
bool check_region(Checker *c, const AstStmt *node);

// The device `forall` between the local's declaration and here; null if there is none.
Forall *device_forall_inside(const Checker *c, const Local *local);

// If the assignment is a reduction of the current `forall`, checks it and says so.
bool check_reduction(Checker *c, const AstStmt *node);
// Whether `node` is one of + - * & | ^ min max of two operands, which it then gives.
bool split_fold_step(Checker *c, const AstExpr *node, ArithOp *op, const AstExpr *operands[2]);
bool has_reduction_form(Checker *c, const AstStmt *node);
// Whether the name starts the target of such a statement, on either side of `t = t + e`.
bool names_reduction_target(Checker *c, const FreeName *use);
// Whether it can be a reduction's target, and whether partial records then have room for it.
bool is_reducible_array(const Type *type);
bool is_small_target(const Type *type);
bool is_reduction_target(const Forall *forall, const Local *local);
void reductions_settle(Checker *c, const Forall *forall);

// In the body of a device `forall`, folds a term into an element of a target that is not small.
void large_target_take(Checker *c, Forall *forall, size_t reduction, const Expr *element,
                       ArithOp op, Expr *term);
// Puts what such targets need around the `forall`, which is the last statement so far.
void large_targets_finish(Checker *c, const Forall *forall);

// ---- frame.c, frame_block.c --------------------------------------------------------------------

typedef struct {
    EnclosingLoop enclosing;
    Block *outer;
    Local *inputs; // which no name reaches yet
} FrameLoop;

// Between these two, statements go to the loop's body.
void frame_loop_begin(Checker *c, FrameLoop *loop, const AstStmt *node, AstName inputs);
void frame_loop_end(Checker *c, const FrameLoop *loop);

// Whether it is `frames(...)`, and the program has no function of that name.
bool is_frames_call(Checker *c, const AstExpr *node);
void check_frame_loop(Checker *c, const AstStmt *node);
void check_frame_block(Checker *c, const AstStmt *node);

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

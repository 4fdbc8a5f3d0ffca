// The checker's state, its reports, and how it builds the tree. The rest of what its files share is
// in lookup.h, values.h, calls.h and statements.h. Nothing outside check/ includes any of these.
//
// A mistake is reported once, and leaves an expression of the error type, which silences whatever
// would follow from it.
#ifndef CHECK_CHECKER_H
#define CHECK_CHECKER_H

#include "base/text.h"
#include "check/names.h"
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
    Map sightings;       // for a NameIndex: Sightings, by the span of a local's name
    Map value_types;     // likewise: Type, by AstExpr
    FrameChoices frames; // likewise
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

#endif

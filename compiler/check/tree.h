// The checked program: what the checker hands to lowering. Names are resolved, every conversion is
// explicit, and each function appears once for every way in which it is called.
#ifndef CHECK_TREE_H
#define CHECK_TREE_H

#include "check/check.h"
#include "check/type.h"
#include "gpuc.h"
#include "ir/intrinsic.h"

typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef struct Instance Instance;

typedef VEC(Expr *) Exprs;
typedef VEC(Stmt *) Block;

// A size of an array parameter that its signature fixes and that only a run can check. `size` is
// made of constants and of EXPR_PARAMETER_SIZE, which stands for a size of another argument. The
// fields of a struct are the parameters of its construction.
typedef struct {
    size_t parameter;
    size_t axis;
    Expr *size;
} SizeRule;

typedef VEC(SizeRule) SizeRules;

typedef struct {
    const char *name;
    Span span;
    const Type *type;
    Space space;       // of the arrays that it holds
    size_t first_leaf; // among those of all its function's variables
    bool is_out;
    bool is_field;        // a parameter of an Export that stands for a field of a struct
    bool is_captured;     // a parameter through which a lambda gets a value from around it
    bool names_size;      // as `N` does in `xs Array<f32, N>`
    bool stands_for_host; // it is the copy of a host array in a `gpu` region
    bool has_carries;     // its first axis gives the words of long integers; see IrArrayType
} Variable;

typedef VEC(const Variable *) Variables;

// What a function captures is a constant to `grad`.
static inline bool is_differentiated(const Variable *parameter)
{
    return !parameter->is_captured && parameter->type->kind != TYPE_FUNCTION;
}

// A literal keeps its full value until it meets a type, and so does arithmetic on literals. So an
// adaptable float is worked out twice: in 64 bits, and in 32 as the device would.
typedef struct {
    Scalar wide;              // used where its type has 64 bits
    Scalar narrow;            // used elsewhere
    bool adaptable;           // it has not met a type yet
    bool literal;             // written as one number, with or without a sign
    bool too_wide;            // an `int` that has no 32-bit value
    bool overflowed;          // its arithmetic wrapped in 64 bits
    bool exceeds_f32;         // it is, or is computed from, a finite literal that no f32 holds
    bool rounded_to_infinity; // by an implicit conversion of a finite float
} Constant;

//                             operands
typedef enum {
    BUILTIN_PRINT,         // text
    BUILTIN_PRINT_ERROR,   // text
    BUILTIN_PANIC,         // text
    BUILTIN_ASSERT,        // condition, text
    BUILTIN_TRACE,         // EXPR_FORMAT
    BUILTIN_STRING_LENGTH, // string
    BUILTIN_BITCAST,       // number
    BUILTIN_FMA,           // a, b, c; by component, a scalar serving all
    BUILTIN_IS_NAN,        // float
    BUILTIN_IS_INFINITE,   // float
    BUILTIN_IS_NEAR,       // actual, expected, absolute and relative tolerance; see assert_near
    BUILTIN_SORT_KEY,      // number: an unsigned integer with the same order, NaN last
    BUILTIN_FROM_SORT_KEY, // key: a number that has it
    BUILTIN_IS_TWIN,       // number: whether its key gives another, as a NaN's or -0.0's may
    BUILTIN_FIT,           // integers: the same values in this type, or a fault
    BUILTIN_COMPONENT_SUM, // vector
    BUILTIN_HIGH_WORD,     // integer: bits 32 to 63 of it, extended by its own sign
    BUILTIN_FLOAT_WORD,    // f32 or f64, whether the high word is wanted; see stdlib/math/floats.mi
    BUILTIN_FROM_WORDS,    // high word, low word
    BUILTIN_SCALE,         // p, k: see IR_SCALE
    BUILTIN_SELECT,        // condition, then, else: all are evaluated, and there is no branch
    BUILTIN_GRAD,          // call of the function that is differentiated
    BUILTIN_SWAP,          // two arrays of the same sizes, or two lists or structs
    BUILTIN_SLICE,         // array, start, end
    BUILTIN_PUSH,          // list place, value
    BUILTIN_POP,           // list place
    BUILTIN_LAUNCH,        // call of a `gpu fn`, grid, block
    BUILTIN_THREAD,        //
    BUILTIN_BARRIER,       //
    BUILTIN_WARP,          // value, [lane or distance]
    BUILTIN_ATOMIC,        // EXPR_ELEMENT, [[expected,] value]
    BUILTIN_FRAME,         //
    BUILTIN_FRAME_BEGIN,   // whether the loop is a `gpu frame` block
    BUILTIN_FRAME_NEXT,    //
    BUILTIN_FRAME_END,     //
    BUILTIN_FRAME_SWAPS,   // the two variables of a pair
    BUILTIN_FRAME_SHOW,    // array
    BUILTIN_COUNTER,       //
    BUILTIN_COUNT_READBACK, // amount
    BUILTIN_RESET_COUNTERS, //
    BUILTIN_WORKS_BY_GROUP, //
    BUILTIN_WORKS_BY_CORE,  //
    BUILTIN_TAKES_A_CORE,   // in the body of a `forall`; see IrKernel.has_tasks
    BUILTIN_GPU_AVAILABLE,  //
    BUILTIN_ARGUMENT_GIVEN, //
    BUILTIN_ARGUMENT,       //
    BUILTIN_OUTPUT,         // array
    BUILTIN_SAVE,           // path, host array
} Builtin;

// The operands of a comparison, MIN, MAX, DIV or REM may also be a signed and an unsigned integer
// of one width. It then goes by their values. A count of bits is an `int`, whatever its operand is.
//
// The operands of a compound's EXPR_RECORD are any values that have its leaves in turn.
// EQ and NE also take compounds, which are equal if all their components are.
//
// A place is an EXPR_VARIABLE under any number of EXPR_ELEMENT and of parts: see expr_is_part.
//
//                          operands                   other fields
typedef enum {
    EXPR_ERROR,
    EXPR_CONSTANT,       //                            constant
    EXPR_FORMAT,         // EXPR_TEXT or EXPR_HOLE...
    EXPR_TEXT,           //                            text
    EXPR_HOLE,           // value                      hole
    EXPR_VARIABLE,       //                            variable
    EXPR_MOVE,           //                            variable, whose array is given away
    EXPR_CURRENT,        //                            what the assignment's target holds
    EXPR_FIELD,          // record                     field
    EXPR_SWIZZLE,        // number or compound         picks
    EXPR_COMPONENT,      // vector or matrix, index that is no constant
    EXPR_ELEMENT,        // array, one index or one for each axis
    EXPR_SIZE,           // array                      size.axis, or WHOLE_LENGTH
    EXPR_PARAMETER_SIZE, //                            size; see SizeRule
    EXPR_ARITH,   // one or two, of one type    op; by component, a scalar serving all; see below
    EXPR_CONVERT, // number or compound
    EXPR_CONDITIONAL, // condition, then, else
    EXPR_RECORD,      // fields...                  size_rules; a closure only refers to its arrays
    EXPR_ARRAY,       // elements...
    EXPR_NEW_ARRAY,   // sizes...
    EXPR_RESHAPE,     // array, [the size that each axis must have]; is_view
    EXPR_COPY,        // value, copied into this expression's space
    EXPR_CALL,        // arguments...               callee; that of a `gpu fn` runs nothing
    EXPR_MAP,         // arguments...               callee, called by component
    EXPR_BUILTIN,     // see Builtin                builtin
    EXPR_LET,         // value, result              variable, which holds the value for the result
    EXPR_FORMULA,     // operands...                step; it never leaves the checker
} ExprKind;

enum {
    WHOLE_LENGTH = MAX_AXES
};

struct Expr {
    ExprKind kind;
    Space space;     // of the arrays that it holds
    bool mutates;    // evaluating it may change a variable
    bool keeps_side; // a variable that it initialises lives in its space, whatever the declaration
    bool reversed;   // an EXPR_ARITH written as `b > a`, so its second operand is evaluated first
    bool is_floored; // an EXPR_ARITH of REM that is `mod`: it has the divisor's sign and type
    const Type *type;
    Span span;
    Exprs operands;
    union {
        Constant constant;
        struct {
            const char *bytes;
            size_t length;
        } text;
        FormatSpec hole;
        struct {
            bool is_cast; // written with `as`
            // The fault if it makes a finite float infinite; null for none.
            const char *if_too_large;
        } conversion;
        bool is_overwritten; // of a new array, which then need not start as zeros
        bool is_view;        // a reshape to the sizes given, which are known to cover the array
        const struct FormulaStep *step;
        const SizeRules *size_rules; // null for none
        const Variable *variable;
        const Field *field;
        const size_t *picks; // for each leaf, the operand's leaf that it is
        struct {
            size_t parameter;
            size_t axis;
        } size;
        ArithOp op;
        const Instance *callee;
        struct {
            Builtin kind;
            union {
                ThreadValue thread;
                WarpOp warp;
                AtomicOp atomic;
                gpuc_counter counter;
                uint32_t argument; // a place among the parameters of `main`
            };
        } builtin;
    };
};

// A host variable, or a field of one, that a device `forall` folds terms into.
typedef struct {
    const Variable *variable;
    size_t first_leaf; // within the variable
    const Type *type;  // a number, a bool, a vector, or an array of numbers or bools
    ArithOp op;        // ADD stands for SUB too
    bool is_large;     // the checker has written it out, and it has no STMT_ACCUMULATE
    Span span;
} Reduction;

typedef struct {
    Expr *start;
    Expr *end;
    bool inclusive;
} Range;

typedef struct {
    size_t axes;
    const Variable *variables[MAX_FORALL_AXES];
    Range ranges[MAX_FORALL_AXES];
    bool promised;
    Widths widths;
    Variables captures; // in the order of first use
    Exprs written;      // the places in their buffers, once for each write
    VEC(Reduction) reductions;
    Block body;
} DeviceLoop;

typedef enum {
    STMT_DECLARE,    // declare
    STMT_SHARED,     // declare, with no value
    STMT_ASSIGN,     // assign
    STMT_ACCUMULATE, // accumulate
    STMT_EVALUATE,   // value
    STMT_IF,         // branch
    STMT_LOOP,       // loop
    STMT_FORALL,     // forall
    STMT_SCOPE,      // scope
    STMT_BREAK,
    STMT_CONTINUE,
    STMT_RETURN, // value, or null
} StmtKind;

struct Stmt {
    StmtKind kind;
    Span span;
    union {
        struct {
            const Variable *variable;
            Expr *value;
        } declare;
        struct {
            Expr *target;
            Expr *value;
            bool compound; // `value` holds an EXPR_CURRENT
        } assign;
        struct {
            size_t reduction;
            ArithOp op;
            Exprs indices;
            Expr *term;
        } accumulate;
        Expr *value;
        struct {
            Expr *condition;
            Block then;
            Block otherwise;
        } branch;
        struct {
            const Variable *counter; // null in a `while`
            Range range;
            Expr *condition;
            bool tests_last;
            bool has_break;
            bool has_return;
            bool is_host_forall;
            Variables assigned; // those from outside the loop, perhaps more than once
            Block body;
        } loop;
        DeviceLoop *forall;
        struct {
            Block body;
            Block on_leaving; // runs however the body is left
        } scope;
    };
};

struct Instance {
    const char *name;
    Span span;
    size_t id; // its place in Program.instances
    Side side;
    Widths widths;
    bool is_kernel;
    bool promised;
    Span library_call; // in a library function, the user's call that it serves; else nowhere
    const char *library_caller; // with that, the name of the user's function that makes the call
    Variables parameters;
    SizeRules size_rules;
    const Type *result;
    Space result_space;
    size_t leaf_count;
    Block body;
};

typedef struct {
    const char *name;
    const Type *type;
    bool is_out;
    const char *type_text;
    const char *default_text;         // null if it has none
    const char *size_names[MAX_AXES]; // of the run-time sizes that are written as one name
    gpuc_range range;
} MainParameter;

typedef struct {
    const char *comment; // above `main`; null in a script
    const MainParameter *parameters;
    size_t count;
} MainSignature;

// A function that a library offers to callers from outside. They pass a struct that holds arrays
// field by field, so `instance` is a copy with a parameter for each, named as in `m.values`.
typedef struct Export {
    AstName name;
    const AstFunction *function; // null for a test
    const char *comment;
    // By parameter as written: the place of the export that gives its default; 0 for none.
    const size_t *fallbacks;
    bool is_fallback;
    const char *heading;      // its first line
    const Instance *instance; // null if no such caller could use it
    const char *obstacle;     // and then why
    const char *const
        *size_names; // by parameter * MAX_AXES + axis: the name that a size binds, or null
} Export;

typedef VEC(Export) Exports;

struct Program {
    bool is_library; // it has no `main` and no statements
    Exports exports;
    MainSignature signature;
    VEC(const Instance *) instances; // the first is the entry
};

// Null if no rule gives that size.
static inline const SizeRule *instance_size_rule(const Instance *instance, size_t parameter,
                                                 size_t axis)
{
    for (size_t i = 0; i < instance->size_rules.count; i++) {
        const SizeRule *rule = &instance->size_rules.items[i];
        if (rule->parameter == parameter && rule->axis == axis)
            return rule;
    }
    return NULL;
}

// Whether it is some of the leaves of its first operand.
static inline bool expr_is_part(const Expr *expr)
{
    return expr->kind == EXPR_FIELD || expr->kind == EXPR_SWIZZLE || expr->kind == EXPR_COMPONENT;
}

static inline Expr *expr_operand(const Expr *expr, size_t position)
{
    return expr->operands.items[position];
}

#endif

// The syntax tree. It holds what was written, less the sugar that the parser removes:
//
//   unless, until, forever     `if` and `while`, with `not` or `true`
//   break if c                 an `if` around the jump
//   if c: x else: y            as an expression, a conditional
//   [T; N] and [T]             as types, Array<T, N> and List<T>
//   (e)                        e
//
// Types are written as expressions, since only the checker knows what a bare name is.
#ifndef SYNTAX_AST_H
#define SYNTAX_AST_H

#include <stdbool.h>

#include "base/map.h"
#include "core/format.h"
#include "diag/source.h"

typedef struct AstExpr AstExpr;
typedef struct AstStmt AstStmt;
typedef struct AstFunction AstFunction;

typedef VEC(AstExpr *) AstExprs;
typedef VEC(AstStmt *) AstBlock;

typedef struct {
    const char *text; // null where the name is optional and absent
    Span span;
} AstName;

typedef VEC(AstName) AstNames;

#define AST_OPERATORS(X) \
    X(NONE, "")          \
    X(ADD, "+")          \
    X(SUB, "-")          \
    X(MUL, "*")          \
    X(DIV, "/")          \
    X(REM, "%")          \
    X(BIT_AND, "&")      \
    X(BIT_OR, "|")       \
    X(BIT_XOR, "^")      \
    X(SHL, "<<")         \
    X(SHR, ">>")         \
    X(EQ, "==")          \
    X(NE, "!=")          \
    X(LT, "<")           \
    X(LE, "<=")          \
    X(GT, ">")           \
    X(GE, ">=")          \
    X(IN, "in")          \
    X(AND, "and")        \
    X(OR, "or")          \
    X(NOT, "not")        \
    X(BIT_NOT, "~")

typedef enum {
#define X(name, text) OP_##name,
    AST_OPERATORS(X)
#undef X
} AstOperator;

static inline const char *ast_operator_text(AstOperator op)
{
#define X(name, text) text,
    static const char *const TEXTS[] = {AST_OPERATORS(X)};
#undef X
    return TEXTS[op];
}

//                      operands                 other fields
typedef enum {
    AST_INTEGER,       //                          integer; -2^63 arrives whole, with no AST_UNARY
    AST_FLOAT,         //                          real
    AST_BOOL,          //                          truth
    AST_STRING,        //                          string, with escapes resolved
    AST_FORMAT,        // AST_STRING or AST_HOLE...
    AST_HOLE,          // value                    hole
    AST_NAME,          //                          name
    AST_GENERIC,       // arguments...             name: name<arguments>
    AST_ARRAY,         // elements...
    AST_UNARY,         // value                    op: ADD, SUB, NOT or BIT_NOT
    AST_BINARY,        // left, right              op
    AST_RANGE,         // start, end               inclusive
    AST_CONDITIONAL,   // condition, then, else
    AST_CAST,          // value, type
    AST_MEMBER,        // value                    name; as a type, `module.Name`
    AST_INDEX,         // array, indices...
    AST_CALL,          // callee, arguments...
    AST_LABELLED,      // value                    name: an argument written `name: value`
    AST_LAMBDA,        //                          lambda
    AST_FUNCTION_TYPE, //                        lambda, with no body; its parameters may lack names
} AstExprKind;

struct AstExpr {
    AstExprKind kind;
    Span span;
    bool is_bracketed;
    uint16_t depth; // of the tree below; never more than MAX_EXPRESSION_DEPTH
    AstExprs operands;
    union {
        int64_t integer;
        double real;
        bool truth;
        struct {
            const char *bytes;
            size_t length;
        } string;
        FormatSpec hole;
        AstName name;
        AstOperator op;
        bool inclusive;
        AstFunction *lambda;
    };
};

typedef enum {
    BINDING_LET,
    BINDING_VAR,
    BINDING_CONST,
    BINDING_SHARED
} AstBindingKind;

typedef struct {
    AstBindingKind kind;
    bool gpu;
    AstName name;
    AstExpr *type;  // null if inferred
    AstExpr *value; // null if absent; a `const` always has one
} AstBinding;

// What stays of a statement that has a syntax error.
typedef struct {
    Span span;
    Map words;         // all that it has, as keys
    AstName variable;  // if it begins as a `let`, a `var` or `shared` memory
    bool is_misplaced; // it may belong to the script, or to the function above
    bool lacks_block;  // so the statements after it may be meant as its body
} AstUnparsed;

// `gpu frame i in a..b` is a frame block around one `forall`.
typedef enum {
    AST_BINDING,    // binding
    AST_ASSIGN,     // assign, value
    AST_EXPRESSION, // value
    AST_IF,         // value, body, otherwise
    AST_WHILE,      // value, body
    AST_DO_WHILE,   // value, body
    AST_FOR,        // loop, body: one variable, over a range or an array
    AST_FORALL,     // loop, body: one to three variables, each over what should be a range
    AST_FRAME,      // body
    AST_REGION,     // body
    AST_BREAK,
    AST_CONTINUE,
    AST_RETURN,   // value, or null
    AST_UNPARSED, // unparsed
} AstStmtKind;

struct AstStmt {
    AstStmtKind kind;
    Span span;      // of a compound statement, the header alone
    AstExpr *value; // of a branch or a loop, the condition
    AstBlock body;
    union {
        AstBinding binding;
        const AstUnparsed *unparsed;
        struct {
            AstExpr *target; // AST_NAME, AST_INDEX or AST_MEMBER
            AstOperator op;  // OP_NONE for plain `=`
        } assign;
        AstBlock otherwise; // `else if` is a block of one `if`
        struct {
            AstNames variables;
            AstExprs ranges;
            bool gpu;
            bool independent;
        } loop;
    };
};

typedef enum {
    PINNED_NOWHERE,
    PINNED_HOST,
    PINNED_GPU
} AstPinning;

// A function's parameter or a struct's field.
typedef struct {
    AstName name;
    AstExpr *type;
    AstExpr *fallback; // the default value, or null
    bool out;
    AstPinning pinning;
    AstExpr *range; // what follows `in`, for a parameter of `main`; else null
} AstParameter;

typedef VEC(AstParameter) AstParameters;

struct AstFunction {
    AstName name; // a lambda has no text, and the span of `fn`
    AstNames type_parameters;
    AstParameters parameters;
    AstExpr *result; // null if it returns nothing
    AstBlock body;   // a lambda's is one AST_EXPRESSION
    Span span;       // of a declaration, with its body
    bool gpu;
    bool independent;
    bool is_test;
    bool is_public;
    bool is_private;
};

typedef struct {
    AstName name;
    AstNames traits;
    AstParameters fields; // never empty
} AstStruct;

// `use a.b`, `use a.b.*`, `use a.b as M` or `use a.b.{x, y}`.
typedef struct {
    Span span;
    AstNames path;
    AstName alias;
    AstNames only; // empty for the whole module
} AstUse;

typedef struct {
    const SourceFile *source;
    VEC(AstUse) uses; // from anywhere in the file
    VEC(AstStruct) structs;
    VEC(AstFunction *) functions;
    AstBlock statements;     // those at top level, `const` included
    Offsets bracketed_types; // where each `[T]` and `[T; N]` begins, for the formatter

    // A statement with a syntax error is an AST_UNPARSED. A function whose heading has one is left
    // out, and so is a struct that has one anywhere.
    bool has_errors;
    VEC(const AstUnparsed *) unparsed;
    AstNames unparsed_names; // of the functions, structs and constants that are left out
    Map doubtful_names; // as keys, those that a line such as `def f(x):` may be meant to declare
    bool may_lack_any_name; // as it may after a wrong `use`
} AstFile;

#endif

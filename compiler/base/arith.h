// The arithmetic operations. The checker, the IR, the VM and every back end read these two tables.
// docs/internals/extending.md shows how to add a function.
#ifndef BASE_ARITH_H
#define BASE_ARITH_H

#include <stdbool.h>

typedef enum {
    ARITH_ON_NUMBERS,
    ARITH_ON_INTEGERS,
    ARITH_ON_WORDS, // the IR has it for u32 alone
    ARITH_ON_BITS,  // of integers and bools
    ARITH_COMPARES,
    // The rest take floats alone.
    ARITH_TO_WHOLE,       // exact, and its derivative is zero
    ARITH_ROUNDED,        // correctly, by IEEE 754
    ARITH_TRANSCENDENTAL, // drivers approximate it, and SPIR-V has no 64-bit form of it
} ArithKind;

// Operands have one type, which is also the result's, except that a comparison gives a bool. A
// shift count is taken modulo the width. MIN and MAX give NaN if an operand is NaN. A zero integer
// divisor gives 0: reporting it is the caller's job. MUL_HIGH gives the upper word of the 64-bit
// product. Zero has as many leading and trailing zeros as its type has bits.
//
// The symbol is the operator in C, WGSL and JavaScript, where they have one.
//
// clang-format off
//    name            text              operands, kind, symbol
#define ARITH_OPERATORS(X)                                    \
    X(ADD,            "add",            2, ON_NUMBERS,  "+")  \
    X(SUB,            "sub",            2, ON_NUMBERS,  "-")  \
    X(MUL,            "mul",            2, ON_NUMBERS,  "*")  \
    X(MUL_HIGH,       "mul_high",       2, ON_WORDS,    NULL) \
    X(DIV,            "div",            2, ON_NUMBERS,  "/")  \
    X(REM,            "rem",            2, ON_NUMBERS,  "%")  \
    X(AND,            "and",            2, ON_BITS,     "&")  \
    X(OR,             "or",             2, ON_BITS,     "|")  \
    X(XOR,            "xor",            2, ON_BITS,     "^")  \
    X(SHL,            "shl",            2, ON_INTEGERS, "<<") \
    X(SHR,            "shr",            2, ON_INTEGERS, ">>") \
    X(MIN,            "min",            2, ON_NUMBERS,  NULL) \
    X(MAX,            "max",            2, ON_NUMBERS,  NULL) \
    X(EQ,             "eq",             2, COMPARES,    "==") \
    X(NE,             "ne",             2, COMPARES,    "!=") \
    X(LT,             "lt",             2, COMPARES,    "<")  \
    X(LE,             "le",             2, COMPARES,    "<=") \
    X(NEG,            "neg",            1, ON_NUMBERS,  "-")  \
    X(NOT,            "not",            1, ON_BITS,     "~")  \
    X(ABS,            "abs",            1, ON_NUMBERS,  NULL) \
    X(POPCOUNT,       "popcount",       1, ON_WORDS,    NULL) \
    X(LEADING_ZEROS,  "leading_zeros",  1, ON_WORDS,    NULL) \
    X(TRAILING_ZEROS, "trailing_zeros", 1, ON_WORDS,    NULL) \
    X(REVERSE_BITS,   "reverse_bits",   1, ON_WORDS,    NULL)

// The functions of system.math that are one operation on floats. The C library's function defines
// the result, and exported C calls it. A JavaScript name without `Math.` is a function of
// runtime/web/numbers.js, and with none a page's host code gets a kernel's code for the function.
// The module of stdlib/math/ has that code, and the derivative. The SPIR-V name, from GLSL.std.450,
// and the WGSL name are the driver's own operation; if there is none to trust, they are Bad and "".
//
//    name    text      operands, kind,    parameters  C          SPIR-V     WGSL     JavaScript    module
#define MATH_FUNCTIONS(X)                                                                                            \
    X(SQRT,   "sqrt",   1, ROUNDED,        "x",        sqrt,      Sqrt,      "sqrt",  "Math.sqrt",  "arithmetic")    \
    X(FLOOR,  "floor",  1, TO_WHOLE,       "x",        floor,     Floor,     "floor", "Math.floor", "arithmetic")    \
    X(CEIL,   "ceil",   1, TO_WHOLE,       "x",        ceil,      Ceil,      "ceil",  "Math.ceil",  "arithmetic")    \
    X(ROUND,  "round",  1, TO_WHOLE,       "x",        nearbyint, RoundEven, "round", "round",      "arithmetic")    \
    X(TRUNC,  "trunc",  1, TO_WHOLE,       "x",        trunc,     Trunc,     "trunc", "Math.trunc", "arithmetic")    \
    X(SIN,    "sin",    1, TRANSCENDENTAL, "x",        sin,       Sin,       "sin",   "Math.sin",   "trigonometric") \
    X(COS,    "cos",    1, TRANSCENDENTAL, "x",        cos,       Cos,       "cos",   "Math.cos",   "trigonometric") \
    X(TAN,    "tan",    1, TRANSCENDENTAL, "x",        tan,       Tan,       "tan",   "Math.tan",   "trigonometric") \
    X(ASIN,   "asin",   1, TRANSCENDENTAL, "x",        asin,      Asin,      "asin",  "Math.asin",  "angle")         \
    X(ACOS,   "acos",   1, TRANSCENDENTAL, "x",        acos,      Acos,      "acos",  "Math.acos",  "angle")         \
    X(ATAN,   "atan",   1, TRANSCENDENTAL, "x",        atan,      Atan,      "atan",  "Math.atan",  "angle")         \
    X(SINH,   "sinh",   1, TRANSCENDENTAL, "x",        sinh,      Bad,       "",      "Math.sinh",  "exponential")   \
    X(COSH,   "cosh",   1, TRANSCENDENTAL, "x",        cosh,      Bad,       "",      "Math.cosh",  "exponential")   \
    X(TANH,   "tanh",   1, TRANSCENDENTAL, "x",        tanh,      Tanh,      "tanh",  "Math.tanh",  "exponential")   \
    X(EXP,    "exp",    1, TRANSCENDENTAL, "x",        exp,       Exp,       "exp",   "Math.exp",   "exponential")   \
    X(EXP2,   "exp2",   1, TRANSCENDENTAL, "x",        exp2,      Exp2,      "exp2",  "exp2",       "exponential")   \
    X(EXPM1,  "expm1",  1, TRANSCENDENTAL, "x",        expm1,     Bad,       "",      "Math.expm1", "exponential")   \
    X(LOG,    "log",    1, TRANSCENDENTAL, "x",        log,       Log,       "log",   "Math.log",   "logarithm")     \
    X(LOG2,   "log2",   1, TRANSCENDENTAL, "x",        log2,      Log2,      "log2",  "Math.log2",  "logarithm")     \
    X(LOG10,  "log10",  1, TRANSCENDENTAL, "x",        log10,     Bad,       "",      "Math.log10", "logarithm")     \
    X(LOG1P,  "log1p",  1, TRANSCENDENTAL, "x",        log1p,     Bad,       "",      "Math.log1p", "logarithm")     \
    X(CBRT,   "cbrt",   1, TRANSCENDENTAL, "x",        cbrt,      Bad,       "",      "Math.cbrt",  "roots")         \
    X(ERF,    "erf",    1, TRANSCENDENTAL, "x",        erf,       Bad,       "",      "",           "error")         \
    X(ERFC,   "erfc",   1, TRANSCENDENTAL, "x",        erfc,      Bad,       "",      "",           "error")         \
    X(LGAMMA, "lgamma", 1, TRANSCENDENTAL, "x",        lgamma,    Bad,       "",      "",           "gamma")         \
    X(HYPOT,  "hypot",  2, TRANSCENDENTAL, "x y",      hypot,     Bad,       "",      "Math.hypot", "roots")         \
    X(POW,    "pow",    2, TRANSCENDENTAL, "base exp", pow,       Pow,       "pow",   "pow",        "power")         \
    X(ATAN2,  "atan2",  2, TRANSCENDENTAL, "y x",      atan2,     Atan2,     "atan2", "Math.atan2", "angle")
// clang-format on

#define ARITH_OPS(X) ARITH_OPERATORS(X) MATH_FUNCTIONS(X)

typedef enum {
#define X(name, ...) ARITH_##name,
    ARITH_OPS(X)
#undef X
} ArithOp;

enum {
#define X(name, ...) +1 // NOLINT(bugprone-macro-parentheses): one term of a sum
    ARITH_OP_COUNT = ARITH_OPS(X)
#undef X
};

// A row of either table. What the other table alone has is null.
typedef struct {
    const char *name;
    unsigned operand_count;
    ArithKind kind;
    const char *symbol;
    const char *parameters; // their names, with a space between
    const char *in_c;
    const char *in_wgsl;
    const char *in_javascript;
    const char *library; // a module's path in stdlib/
} ArithInfo;

extern const ArithInfo ARITH_INFO[ARITH_OP_COUNT];

static inline const char *arith_name(ArithOp op)
{
    return ARITH_INFO[op].name;
}

static inline unsigned arith_operand_count(ArithOp op)
{
    return ARITH_INFO[op].operand_count;
}

static inline bool arith_is_bitwise(ArithOp op)
{
    return ARITH_INFO[op].kind == ARITH_ON_BITS;
}

static inline bool arith_is_comparison(ArithOp op)
{
    return ARITH_INFO[op].kind == ARITH_COMPARES;
}

static inline bool arith_is_transcendental(ArithOp op)
{
    return ARITH_INFO[op].kind == ARITH_TRANSCENDENTAL;
}

// Whether it is among MATH_FUNCTIONS.
static inline bool arith_is_function(ArithOp op)
{
    return ARITH_INFO[op].parameters;
}

#endif

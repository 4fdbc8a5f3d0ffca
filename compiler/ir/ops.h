// The operations of the IR: what each takes and gives, its effect, and the side on which it runs.
// ir.h has the instructions that apply them.
#ifndef IR_OPS_H
#define IR_OPS_H

#include "base/arith.h"
#include "base/scalar.h"
#include "gpuc_host.h"
#include "ir/intrinsic.h"

typedef enum {
    EFFECT_NONE,    // may be removed, merged and moved, unless it has checks
    EFFECT_READ,    // may be removed, unless it has checks
    EFFECT_WRITE,   // must stay, in order
    EFFECT_CONTROL, // has the effects of its regions
} IrEffect;

typedef enum {
    ON_HOST = 1 << SIDE_HOST,
    ON_DEVICE = 1 << SIDE_DEVICE,
    ON_BOTH = ON_HOST | ON_DEVICE
} IrSides;

// The operations beyond ARITH_OPS. `place` stands for a handle, then an index and a size for each
// axis; see IrAccess. Counts, sizes and bounds on the host are i64.
//
// clang-format off
//    name            text              effect      operands -> results
#define IR_COMMON_OPS(X)                                                                           \
    X(CAST,           "cast",           NONE)    /* x -> scalar_cast of it                       */\
    X(BITCAST,        "bitcast",        NONE)    /* x -> scalar_bitcast of it                    */\
    X(SELECT,         "select",         NONE)    /* condition, then, else -> one                 */\
    X(FMA,            "fma",            NONE)    /* a, b, c of f32 or f64 -> scalar_fma of them  */\
    X(IF,             "if",             CONTROL) /* condition -> what the arm yields             */\
    X(LOOP,           "loop",           CONTROL) /* first values -> last; see IrRegion           */\
    X(YIELD,          "yield",          WRITE)   /* values                                       */\
    X(CALL,           "call",           WRITE)   /* arguments -> results                         */\
    X(STORAGE,        "storage",        READ)    /* -> handle; see below                         */\
    X(LOAD,           "load",           READ)    /* place -> fields                              */\
    X(STORE,          "store",          WRITE)   /* place, fields                                */\
    X(COPY,           "copy",           WRITE)   /* to, from: all of it, in one space            */

#define IR_DEVICE_OPS(X)                                                                           \
    X(CLEAR,          "clear",          WRITE)   /* private handle: set to zeros                 */\
    X(CAPTURE,        "capture",        NONE)    /* host value -> the same; see below            */\
    X(MUL_ADD,        "mul_add",        NONE)    /* a, b, c -> a * b + c; see below              */\
    X(LOW_WORD,       "low_word",       NONE)    /* f64 -> u32 of its bits, needing no int64     */\
    X(HIGH_WORD,      "high_word",      NONE)    /* likewise                                     */\
    X(FROM_WORDS,     "from_words",     NONE)    /* low u32, high u32 -> f64                     */\
    X(SCALE,          "scale",          NONE)    /* p, k -> p * 2^k; see below                   */\
    X(INVERSE_ROOT,   "inverse_root",   NONE)    /* f32 x -> 1 / sqrt(x); see below              */\
    X(ACCUMULATE,     "accumulate",     WRITE)   /* place, term; see below                       */\
    X(ATOMIC,         "atomic",         WRITE)   /* place, [[expected,] value] -> old            */\
    X(THREAD,         "thread",         NONE)    /* -> i32                                       */\
    X(BARRIER,        "barrier",        WRITE)   /* orders shared memory and buffers             */\
    X(WARP,           "warp",           WRITE)   /* value, [i32 lane or distance] -> one         */\
    X(EXACT,          "exact",          WRITE)   /* one or two integers -> [i32]; see below      */\
    X(WRAP,           "wrap",           NONE)    /* i32 -> the same; see below                   */\
    X(ASSERT,         "assert",         WRITE)   /* condition                                    */\
    X(TRACE,          "trace",          WRITE)   /* a value for each hole of the format          */

#define IR_FUTURE_OPS(X)                                                                           \
    X(READY,          "ready",          WRITE)   /* number -> future; see below                  */\
    X(AWAIT,          "await",          WRITE)   /* future -> number                             */\
    X(DEFER,          "defer",          WRITE)   /* futures -> future                            */\
    X(DEFER_CHECK,    "defer_check",    WRITE)   /* whether it fails, [what its message shows]   */\
    X(DEFER_TOTAL,    "defer_total",    WRITE)   /* first value -> future of a target            */\
    X(PASS_FUTURE,    "pass_future",    WRITE)   /* future for a parameter                       */

#define IR_HOST_OPS(X)                                                                             \
    IR_FUTURE_OPS(X)                                                                               \
    X(ALLOCATE,       "allocate",       WRITE)   /* handle, count: now that many zeros           */\
    X(RESIZE,         "resize",         WRITE)   /* host handle, count: keeps contents           */\
    X(FREE,           "free",           WRITE)   /* handle: now empty                            */\
    X(SWAP,           "swap",           WRITE)   /* two handles: exchange contents               */\
    X(UPLOAD,         "upload",         WRITE)   /* buffer, host handle: all of it               */\
    X(READBACK,       "readback",       WRITE)   /* host handle, buffer, first, count            */\
    X(TRACK,          "track",          WRITE)   /* marks, buffer, host handle, bits; see below  */\
    X(UNTRACK,        "untrack",        WRITE)   /* marks, buffer: it counts as all written      */\
    X(FIRST_MARK,     "first_mark",     WRITE)   /* marks, buffer, [key] -> i32; see below       */\
    X(RESTORE,        "restore",        WRITE)   /* marks, buffer, host handle                   */\
    X(FORALL,         "forall",         WRITE)   /* start, end for each axis                     */\
    X(LAUNCH,         "launch",         WRITE)   /* see IrKernel                                 */\
    X(ARGUMENT_GIVEN, "argument_given", READ)    /* -> whether the command line has it           */\
    X(ARGUMENT,       "argument",       READ)    /* -> its fields, or its string                 */\
    X(INPUT,          "input",          WRITE)   /* host handle -> a size for each axis          */\
    X(OUTPUT,         "output",         WRITE)   /* host handle, a size for each axis            */\
    X(SAVE,           "save",           WRITE)   /* path, host handle, a size for each axis      */\
    X(APPEND,         "append",         WRITE)   /* as TRACE, but to the pending text            */\
    X(TAKE_TEXT,      "take_text",      WRITE)   /* -> the pending text, now emptied             */\
    X(PRINT,          "print",          WRITE)   /* writes and empties the pending text          */\
    X(FAULT,          "fault",          WRITE)   /* ends the run with the pending text           */\
    X(STRING_LENGTH,  "string_length",  NONE)    /* string -> its characters                     */\
    X(FRAME_BEGIN,    "frame_begin",    WRITE)   /* whether the loop is a `gpu frame` block      */\
    X(FRAME_END,      "frame_end",      WRITE)                                                     \
    X(FRAME_SWAPS,    "frame_swaps",    READ)    /* a pair's handles -> bool; see below          */\
    X(FRAME_NEXT,     "frame_next",     WRITE)   /* -> whether a frame has begun                 */\
    X(FRAME_INPUT,    "frame_input",    READ)    /* -> the field's value                         */\
    X(FRAME_SHOW,     "frame_show",     WRITE)   /* buffer, width, height, channels              */\
    X(COUNTER,        "counter",        READ)    /* -> i64                                       */\
    X(COUNT,          "count",          WRITE)   /* amount to add to the counter                 */\
    X(RESET_COUNTERS, "reset_counters", WRITE)                                                     \
    X(TAKES_FORM,     "takes_form",     READ)    /* -> whether the array methods have this form  */\
    X(GPU_AVAILABLE,  "gpu_available",  READ)    /* -> whether a device opens                    */
// clang-format on
//
// STORAGE names one cell for each activation of its function, however often it runs. A host or
// buffer cell starts empty, and is freed before its function ends. Private and shared storage
// starts undefined: the IR itself writes the zeros. COPY, UPLOAD and READBACK give `to` the length
// that it needs; the last two convert between the two sides' field types.
//
// A `forall` body is device code. It may name buffers and reduction targets of the host code around
// it, but reaches host scalars only through CAPTURE. That rounds an f64 to f32 or narrows an i64
// to i32 where the types differ; the host has already faulted if an integer would change. Likewise
// the bounds of a non-empty range fit: -2^31 <= start < end <= 2^31.
//
// MUL_ADD takes f32 or f64, and rounds once, unless the driver rounds the product too. It appears
// in kernels once they are outlined; see pass_contract. There is no form that subtracts: `s - a *
// b` has a NEG for a factor, so a sum that grows by a product always has itself as operand 2.
//
// SCALE and INVERSE_ROOT are for the CPU device's math alone. SCALE takes two f32 or two f64, and
// rounds once. Unless both are NaN, |p| is from 1/4 to 4, and k is whole and at most 2 * bias - 8
// in size. INVERSE_ROOT is within 2 ulp, and exact where it can be.
//
// ACCUMULATE folds a term into an element of a host array of numbers, as if in the element's type,
// in any order. The term may be narrower, and is extended by its own sign. One array has one
// operation, with ADD and SUB counting as one.
//
// EXACT is an operation on the device's `int`, which must give the host's value or a fault. Until
// its function is inlined it has a result, and WRAP marks the uses that take only the low 32 bits.
// After that there is no WRAP, the arithmetic is ordinary, and an EXACT without a result is the
// check that the operation does not overflow. For a SHR, it checks that the count is below 32.
// pass_waive_checks removes it, or makes it an ASSERT.
//
// TRACK follows the UPLOAD of a region's array. If that has lost digits, the cell of marks keeps
// the original, and gains so many zero bits for each element. Kernels set the bit of each field
// that they store to. After a READBACK, RESTORE gives the other fields their digits again. All this
// belongs to the buffer's contents, and so follows a SWAP. No counter sees the marks.
// FIRST_MARK gives the word where a launch must put them, or -1 if it need not. Its key is of i64s,
// and launches with equal keys store to the same fields.
//
// A frame loop is a LOOP whose header yields FRAME_NEXT, between a FRAME_BEGIN and a FRAME_END.
// These, FRAME_INPUT and FRAME_SHOW are the functions of gpuc_frames.h with the same names. A
// `gpu frame` block SWAPs a pair where FRAME_SWAPS says so, which takes the handles of one variable
// and then those of the other. pass_settle_pairs replaces it with a constant.
//
// ARGUMENT_GIVEN, ARGUMENT, INPUT and OUTPUT serve one parameter of `main` each. Only the first two
// run more than once, for a slider, whose value may then differ. INPUT gives the cell the array
// that was loaded. OUTPUT reads the cell, and its file appears when the run has succeeded. SAVE
// waits for the launches before it, and writes its file at once.
//
// The operations on futures are the functions of gpuc_host.h with the same names. A future has the
// type of a string, since the host reclaims both alike. Directly before a LAUNCH stand a
// DEFER_TOTAL for each element of its targets or for none, and then a PASS_FUTURE for each of its
// kernel's future_parameters or for none.
//
// EQ and NE also compare the text of strings.

typedef enum {
// clang-format off
#define X(name, ...) IR_##name = ARITH_##name,
    ARITH_OPS(X)
#undef X
#define X(name, ...) IR_##name,
    IR_COMMON_OPS(X) IR_DEVICE_OPS(X) IR_HOST_OPS(X)
#undef X
    // clang-format on
} IrOp;

// With one of those lists, as in `IR_HOST_OPS(IR_CASE)`, the labels for all of its operations. A
// switch that treats them alike then needs no `default`.
#define IR_CASE(name, ...) case IR_##name:

// The labels of the operations that are gone from a kernel by the time it is written out.
// clang-format off
#define IR_NOT_IN_SHADERS                                                          \
    case IR_CALL: case IR_COPY: case IR_CLEAR: case IR_CAPTURE: case IR_ACCUMULATE: \
    case IR_EXACT: case IR_WRAP: case IR_ASSERT: case IR_TRACE: IR_HOST_OPS(IR_CASE)
// clang-format on

const char *ir_op_name(IrOp op);
IrEffect ir_op_effect(IrOp op);
IrSides ir_op_sides(IrOp op);

// Whether it is an ArithOp too, with the same number.
static inline bool ir_is_arith(IrOp op)
{
    return (int)op < ARITH_OP_COUNT;
}

static inline bool ir_is_transcendental(IrOp op)
{
    return ir_is_arith(op) && arith_is_transcendental((ArithOp)op);
}

static inline bool ir_has_mul_add(ScalarType type)
{
    return type == SCALAR_F32 || type == SCALAR_F64;
}

static inline IrOp ir_deferred_op(gpuc_future_op op)
{
    static const IrOp OPS[] = {
#define X(name) IR_##name,
        GPUC_FUTURE_OPS(X)
#undef X
    };
    return OPS[op];
}

// Whether it serves a parameter of `main`.
static inline bool ir_is_argument(IrOp op)
{
    return op == IR_ARGUMENT_GIVEN || op == IR_ARGUMENT || op == IR_INPUT || op == IR_OUTPUT;
}

static inline bool ir_is_access(IrOp op)
{
    return op == IR_LOAD || op == IR_STORE || op == IR_ATOMIC || op == IR_ACCUMULATE;
}

#endif

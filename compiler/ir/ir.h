// The intermediate representation: one typed, structured SSA form for host and device.
//
// Values are sized scalars, or handles to array storage. Vectors and structs have been split into
// their scalars, and an array's sizes are ordinary values beside its handle.
//
// Control flow has no jumps. `if`, `loop` and `forall` own regions, and every region runs from its
// first instruction to its final `yield`: the source's `break`, `continue` and `return` have become
// conditions. A value is visible after its definition and in regions nested there; a loop's body
// also sees its header. So a walk in program order meets each definition before its uses.
//
// A handle names one storage cell for good. It never flows through a yield or a select: assigning,
// moving and swapping change what the cell holds. Two handles that a kernel sees are different
// storage whenever either is written.
#ifndef IR_IR_H
#define IR_IR_H

#include "base/limits.h"
#include "base/map.h"
#include "base/scalar.h"
#include "core/format.h"
#include "diag/codes.h"
#include "diag/source.h"
#include "gpuc_host.h"
#include "ir/intrinsic.h"

typedef struct IrInst IrInst;
typedef struct IrRegion IrRegion;
typedef struct IrFunc IrFunc;
typedef struct IrKernel IrKernel;

typedef struct {
    ScalarType type;
    uint32_t offset;
} IrField;

// What a handle points to. Fields have their natural alignment, and three-vectors that of four.
typedef struct {
    Space space;
    const IrField *fields;
    uint32_t field_count;
    uint32_t stride;
    bool atomic;
    bool is_vector;   // its fields have one type, and every access covers them all; see wide.h
    bool holds_marks; // see TRACK. They only gain bits, so a load may overlap an atomic operation
    // If not 0, the buffer is so many planes of words, the least significant first. Together they
    // are long integers that start as zeros, and an ATOMIC's result only gives a carry.
    uint32_t carrying_planes;
    // Elements in private or shared storage, or in a reduction's target. Otherwise 0.
    uint32_t capacity;
    // Null unless it is a *table*: private storage that starts with these fields, element by
    // element, and is never written. See pass_find_tables.
    const Scalar *contents;
    // For people to read: each field's path in the source, such as `place.x`. May be null.
    const char *const *field_names;
    const char *name; // of its type in the source, with the sizes that are constants. May be null
} IrArrayType;

// The fields of all its elements.
static inline size_t ir_field_total(const IrArrayType *type)
{
    return (size_t)type->capacity * type->field_count;
}

typedef struct IrValue {
    uint32_t id;              // unique in the module and below IrModule.value_count
    ScalarType type;          // of a scalar
    const IrArrayType *array; // of a handle; null for a scalar
    bool is_constant;         // constants are interned, and belong to no region
    uint32_t position;        // among the results of `inst`, or the parameters of `region`
    Scalar constant;
    IrInst *inst;              // null unless it is a result
    IrRegion *region;          // null unless it is a parameter
    const char *name;          // from the source; may be null
    struct IrValue *successor; // set when a pass replaces the value; see ir_resolve_operands
    uint32_t scratch;          // belongs to whichever pass is running
} IrValue;

typedef VEC(IrValue *) IrValues;
typedef VEC(IrInst *) IrInsts;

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

// LOAD, STORE, ATOMIC and ACCUMULATE touch the element at ((i0 * n1 + i1) * n2 + i2) ... An index
// is an i64 or u64 on the host, and any integer of 32 or 64 bits on the device. The sizes, i64 and
// i32 respectively, are never negative, and their product is the array's length and fits their
// type.
typedef struct {
    uint32_t axes;
    uint32_t first_field; // a load or store covers consecutive fields from this one
    union {
        AtomicOp atomic;
        ArithOp reduction;
    };
} IrAccess;

// Text, then a value if there is a hole.
typedef struct {
    const char *text;
    size_t length;
    bool has_hole;
    FormatSpec spec;
} IrFormatPiece;

typedef VEC(IrFormatPiece) IrFormat;

// The operation of a DEFER, with the types of the numbers: its result's and its first operand's.
typedef struct {
    gpuc_future_op op;
    ScalarType type;
    ScalarType operand_type;
} IrDeferred;

// An IF has two regions, `then` and `else`, without parameters.
//
// A LOOP has a header and a body. The header's parameters are the carried values, and it yields
// whether to run the body. The body yields whether to go round again, then the next carried values.
// The results are the carried values at the moment when either says no. A source `for` has the same
// form as a `while`: counters are found by analysis.
//
// A FORALL has one region, whose parameters are its i32 variables.
struct IrRegion {
    IrValues parameters;
    IrInst *first;
    IrInst *last;
    IrInst *owner; // null for a function's body
};

enum {
    IR_THEN = 0,
    IR_ELSE = 1,
    IR_HEADER = 0,
    IR_BODY = 1
};

// The operands of FRAME_SHOW.
enum {
    IR_CANVAS_BUFFER,
    IR_CANVAS_WIDTH,
    IR_CANVAS_HEIGHT,
    IR_CANVAS_CHANNELS
};

typedef enum {
    PAIR_SWAPS,
    PAIR_ENDS_WHERE_IT_BEGAN, // the array that is read first is written last, or none is read
    PAIR_IS_UPDATED_IN_PLACE, // the one that is written last builds on its own old contents
} PairVerdict;

// Two variables such as `u_a` and `u_b`, in a `gpu frame` block.
typedef struct {
    Span block;
    const char *names[2];
    PairVerdict verdict;
    size_t last_written; // a place in `names`
} IrFramePair;

// The operands of SAVE.
enum {
    IR_SAVE_PATH,
    IR_SAVE_ARRAY,
    IR_SAVE_SIZES
};

// What takes a part of the array in scan, filter and sort. Each form has its files in
// stdlib/arrays/.
typedef enum {
    METHODS_BY_THREAD, // of a software driver
    METHODS_BY_GROUP,  // of a GPU
    METHODS_BY_CORE,   // of the CPU device
} MethodForm;

// Facts about an instruction, for later stages.
typedef enum {
    FACT_NOT_NEGATIVE = 1 << 0,         // neither operand of a DIV or REM is below zero
    FACT_ROUNDED_AS_WRITTEN = 1 << 1,   // even under --fast-math
    FACT_WRITTEN_AS_FORALL = 1 << 2,    // the outermost LOOP of a `forall` on the host
    FACT_PREDICATED = 1 << 3,           // a finished LOOP may run on, and changes nothing in use
    FACT_HAS_NO_WRITTEN_ORDER = 1 << 4, // of a derivative's arithmetic, which may be fused
    FACT_STOPS_AT_FAULT = 1 << 5,       // a LOOP that a thread must leave once it has faulted
    FACT_CHECKS_OVERFLOW = 1 << 6,      // an ASSERT that --unchecked leaves out
    FACT_LANE_IS_PRESENT = 1 << 7,      // the lane that a shuffle reads takes part in it
    FACT_MAY_NOT_END = 1 << 8,          // of a user's LOOP. Running for ever is an effect
    FACT_MAY_STAY_UNROUNDED = 1 << 9,   // a MUL that is written as a term of a sum, in a kernel
    FACT_ONLY_GUESSES = 1 << 10,        // a LOAD that may race, since an ATOMIC checks its value
    FACT_STAYS_ROLLED = 1 << 11,        // a LOOP that a driver should not unroll
    FACT_IS_UNROLLED = 1 << 12,    // a LOOP that a step of the schedule has given its last form
    FACT_IS_OVERWRITTEN = 1 << 13, // an ALLOCATE of a buffer whose zeros nothing reads
    FACT_IS_SPECULATED = 1 << 14,  // a LOAD that may be out of range, where nothing uses its result
    FACT_KEEPS_ITS_CODE = 1 << 15, // a LOOP out of which nothing cheap is to be hoisted
    FACT_IS_RARE = 1 << 16,        // an IF of the math library, whose longer arm seldom runs
    FACT_IS_IN_LIBRARY = 1 << 17,  // an access of stdlib/, which may be in code for other sizes
} IrFact;

struct IrInst {
    IrOp op;
    // What is checked at run time: bit k for axis k of an access, bit 0 for an integer divisor. On
    // the host a failure ends the run. On the device it is recorded and the invocation goes on,
    // with the write skipped or any value as the result, so a check teaches nothing about later
    // code.
    uint8_t checks;
    // The checks that a back end may leave out. The reference device makes them all the same.
    uint8_t waived;
    uint8_t region_count;
    uint32_t facts;
    uint32_t scratch; // belongs to whichever pass is running
    Span span;
    IrValues operands;
    IrValues results;
    IrRegion *regions[2];
    IrRegion *parent;
    IrInst *previous;
    IrInst *next;
    union {
        IrAccess access;
        Side cast_side;     // CAST
        uint64_t max_trips; // LOOP: a bound on the runs of its body; 0 if none is known
        IrFunc *callee;     // CALL
        IrKernel *kernel;   // FORALL, LAUNCH
        struct {
            ThreadValue value;
            uint32_t axis;
        } thread;
        WarpOp warp;
        IrOp exact;              // EXACT: arithmetic, or CAST
        bool stands_for_host;    // STORAGE: of a host array, in a `gpu` region
        const char *message;     // ASSERT; may be null
        IrFormat *format;        // TRACE, APPEND
        bool to_stderr;          // PRINT
        DiagCode fault;          // FAULT
        const char *field_names; // SAVE: as in gpuc_signature
        gpuc_frame_field frame_field;
        IrFramePair *pair; // FRAME_SWAPS
        struct {
            bool mapped;      // as in gpuc_canvas
            bool has_axes;    // so its size was declared, not guessed
        } canvas;             // FRAME_SHOW
        gpuc_counter counter; // COUNTER, COUNT
        // UPLOAD, READBACK: see pass_share_transfers.
        struct {
            bool may_move;
            bool may_lend;
        } transfer;
        // ALLOCATE: as FACT_IS_OVERWRITTEN, on a device where a fault ends all work and no loop is
        // cut short.
        bool is_overwritten_unless_fault;
        MethodForm form; // TAKES_FORM
        // ARGUMENT_GIVEN to OUTPUT: a place in IrModule.signature. PASS_FUTURE: a place among the
        // scalars that the kernel takes.
        uint32_t argument;
        IrDeferred deferred;             // DEFER
        const gpuc_complaint *complaint; // DEFER_CHECK
    };
};

// The body's parameters are the function's, and it yields the results.
struct IrFunc {
    const char *name;
    Span span;
    Side side;
    uint32_t id; // below IrModule.func_count
    IrRegion *body;
    bool in_library; // its spans are those of one of the user's calls
};

// A use of `grad`, whose function takes the arguments and then an array for the derivatives, from
// element 1 on. Until pass_differentiate, it only calls what is differentiated and yields the
// value.
typedef struct {
    IrFunc *func;
    const int64_t *lengths; // by parameter: of an array of floats, 1 for a scalar, 0 if left out
} IrGradient;

typedef VEC(gpuc_formula) IrSum;
typedef VEC(IrSum) IrSums;

// Launches of a `gpu fn` that are proved free of races: those with these constants, unless all the
// sums of one list are at least zero. The factors are its scalar parameters, then the six sizes.
typedef struct {
    IrValues constants; // for the scalar operands of a LAUNCH; null where any value will do
    VEC(IrSums) unless;
} IrGuarantee;

// A `gpu fn` has a function from the start, and a LAUNCH of it takes the grid, the block (three
// i64 each) and then the function's arguments.
//
// A `forall` gets its function when it is outlined, and becomes a LAUNCH that keeps its bounds and
// adds arguments. The function's first `axes` parameters are the variables; the arguments are for
// the rest. A host array among them is a reduction's target.
struct IrKernel {
    const char *name;     // unique in the module, and safe as a file name
    const char *function; // that it is, or whose loop it is; "forall" for a loop of the script
    Span span;
    uint32_t id;   // its place in IrModule.kernels
    uint32_t axes; // 0 for a `gpu fn`
    IrFunc *func;
    bool promised;   // marked @independent
    bool in_library; // part of a library function, with every span at the user's call
    bool has_tasks;  // a `forall` of the library, each of whose iterations is a core's work
    bool is_marking; // a copy of another that also sets marks; see TRACK
    // What every launch agrees on, or zeros: a `forall`'s iterations or a `gpu fn`'s block size.
    uint32_t extent[MAX_FORALL_AXES];
    // Where a `forall`'s ranges begin in one of its launches, or 0 if that is no constant. It holds
    // for all of them along an axis with an extent, unless `starts_differ`.
    int64_t start[MAX_FORALL_AXES];
    bool starts_differ;
    uint64_t most_threads; // in a launch of a `gpu fn`; 0 unless all their shapes are constants
    VEC(IrGuarantee) race_free;
    Map size_names; // from a parameter's name, such as `grid.size(0)`, to that size's, such as `H`
    // If fusion made it: the loops that it stands for, in order, which may have left the module,
    // and the parameters through which one handed values to another.
    VEC(IrKernel *) fused;
    IrValues forwarded;
    uint32_t future_parameters; // a bit for each of its scalars that a launch passes as a future
};

enum {
    MAX_FUTURE_PARAMETERS = 32
};

// A function of a library, for a caller from outside. Both are null if its source has no instance.
typedef struct {
    const struct Export *source;
    // From the run-time sizes of its arrays that no rule gives: for each array, all of those sizes
    // and then its length. Null if it has no arrays.
    IrFunc *measure;
    // Takes and yields what a call does. For a `gpu fn`, it then takes the grid and the block.
    IrFunc *func;
} IrExport;

// What happens after each step of a pipeline; see ir_finish_step.
typedef struct {
    void (*dump)(void *context, const char *text); // may be null
    void *context;
    bool verify;
} IrWatch;

// What passes/math_library.h has compiled for a program. The modules of its kernels share it.
typedef struct {
    Arena *arena;
    Map functions[SCALAR_TYPE_COUNT]; // by name
} IrLibrary;

typedef struct {
    Arena *arena;
    IrFunc *entry;            // takes and yields nothing
    VEC(IrFunc *) host_funcs; // the entry among them
    VEC(IrKernel *) kernels;
    gpuc_signature signature; // of `main`
    VEC(IrGradient) gradients;
    VEC(IrFramePair *) frame_pairs;
    // Where `gpu` regions upload the arrays for whose sake a loop was refused. The checker may make
    // reductions of these instead.
    Spans raced_uploads;
    bool is_library; // so the entry does nothing
    VEC(IrExport) exports;
    uint32_t func_count;
    uint32_t value_count;
    Map constants;
    Map kernel_names; // see ir_claim_kernel_name
    IrLibrary *library;
    IrWatch watch;
    const char *violation; // the first broken rule that the watch has found
} IrModule;

// ---- Operations --------------------------------------------------------------------------------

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

// ---- Reading instructions ----------------------------------------------------------------------

static inline IrValue *ir_operand(const IrInst *inst, size_t position)
{
    return inst->operands.items[position];
}

static inline IrValue *ir_result(const IrInst *inst)
{
    return inst->results.items[0];
}

static inline IrValue *ir_yielded(const IrRegion *region, size_t position)
{
    return ir_operand(region->last, position);
}

static inline IrValue *ir_access_array(const IrInst *access)
{
    return ir_operand(access, 0);
}

static inline IrValue *ir_access_index(const IrInst *access, size_t axis)
{
    return ir_operand(access, 1 + 2 * axis);
}

static inline IrValue *ir_access_size(const IrInst *access, size_t axis)
{
    return ir_operand(access, 2 + 2 * axis);
}

// The position of the first operand after the place.
static inline size_t ir_access_values(const IrInst *access)
{
    return 1 + 2 * (size_t)access->access.axes;
}

// How many fields of the element it covers, from IrAccess.first_field on.
static inline size_t ir_access_field_count(const IrInst *access)
{
    if (access->op == IR_STORE)
        return access->operands.count - ir_access_values(access);
    return access->op == IR_LOAD ? access->results.count : 1;
}

static inline bool ir_is_atomic_load(const IrInst *inst)
{
    return inst->op == IR_ATOMIC && inst->access.atomic == ATOMIC_LOAD;
}

static inline bool ir_only_reads(const IrInst *access)
{
    return access->op == IR_LOAD || ir_is_atomic_load(access);
}

// Whether the access is to one element of private or shared storage that is known and in range.
bool ir_constant_element(const IrInst *access, uint32_t *element);

static inline bool ir_accesses_buffer(const IrInst *inst)
{
    return ir_is_access(inst->op) && ir_access_array(inst)->array->space == SPACE_BUFFER;
}

// The position of a LAUNCH's first argument.
static inline size_t ir_launch_arguments(const IrInst *launch)
{
    return 2 * (size_t)(launch->kernel->axes > 0 ? launch->kernel->axes : MAX_FORALL_AXES);
}

static inline bool ir_passes_futures(const IrInst *launch)
{
    return launch->previous && launch->previous->op == IR_PASS_FUTURE;
}

static inline bool ir_defers_totals(const IrInst *launch)
{
    const IrInst *inst = launch->previous;
    while (inst && inst->op == IR_PASS_FUTURE)
        inst = inst->previous;
    return inst && inst->op == IR_DEFER_TOTAL;
}

// The loops of the source that one launch of the kernel runs.
static inline size_t ir_loops_as_written(const IrKernel *kernel)
{
    return kernel->fused.count > 0 ? kernel->fused.count : 1;
}

// The checks that a back end must make.
static inline unsigned ir_live_checks(const IrInst *inst)
{
    return inst->checks & ~(unsigned)inst->waived;
}

// Describes an ASSERT, the check of a divisor, or that of one axis of an access. It has no place
// yet.
gpuc_site ir_check_site(const IrInst *inst, uint32_t axis);

// Whether the instruction only computes a value, and so may run where it was not going to.
static inline bool ir_is_pure(const IrInst *inst)
{
    return ir_op_effect(inst->op) == EFFECT_NONE && inst->checks == 0;
}

// The instruction that computes `value`, if it is an `op`; else null.
static inline IrInst *ir_defined_by(const IrValue *value, IrOp op)
{
    return value->inst && value->inst->op == op ? value->inst : NULL;
}

// Whether `value` is this integer or bool constant.
static inline bool ir_is_integer(const IrValue *value, int64_t integer)
{
    return value->is_constant && !scalar_is_float(value->type) && value->constant.i == integer;
}

// ---- Walking -----------------------------------------------------------------------------------

// The instruction after `inst` and its regions in program order, without leaving `root`.
IrInst *ir_next_beyond(const IrRegion *root, const IrInst *inst);

// The same, but it goes into the regions.
static inline IrInst *ir_next(const IrRegion *root, const IrInst *inst)
{
    arena_prefetch(inst, 1);
    if (inst->region_count > 0)
        return inst->regions[0]->first;
    return inst->next ? inst->next : ir_next_beyond(root, inst);
}

#define IR_FOR_EACH(inst, root) for (IrInst *inst = (root)->first; inst; inst = ir_next(root, inst))

// Leaves out the body of each `forall`.
#define IR_FOR_EACH_ON_HOST(inst, root)      \
    for (IrInst *inst = (root)->first; inst; \
         inst = inst->op == IR_FORALL ? ir_next_beyond(root, inst) : ir_next(root, inst))

// The same through all host functions.
#define IR_FOR_EACH_IN_HOST_CODE(inst, module)                                      \
    for (size_t host_func = 0; host_func < (module)->host_funcs.count; host_func++) \
        IR_FOR_EACH_ON_HOST (inst, (module)->host_funcs.items[host_func]->body)

// Whether `inner` is `region` or is nested there.
bool ir_region_holds(const IrRegion *region, const IrRegion *inner);

// Whether `value` is defined in `region` or in one nested there.
bool ir_defined_within(const IrValue *value, const IrRegion *region);

bool ir_values_hold(const IrValues *values, const IrValue *value);

// Whether `region`, nested regions included, holds an `op`.
bool ir_contains(const IrRegion *region, IrOp op);

#endif

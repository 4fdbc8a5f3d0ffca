// The intermediate representation: one typed, structured SSA form for host and device. Its
// operations are in ops.h.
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
#include "ir/ops.h"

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

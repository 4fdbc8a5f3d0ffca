// What the files of pass_differentiate share. Nothing else includes this.
//
// An *input* is one float among a function's arguments; they are numbered in order from zero. A
// value is *active* if it carries a derivative from an input to the result. Its *tangent* is its
// derivative by one input, and its *adjoint* the result's derivative by it. The *shadow* of an
// active array holds one of those for each of its floats.
#ifndef GRAD_GRAD_H
#define GRAD_GRAD_H

#include "diag/diag.h"
#include "ir/shorthand.h"

enum {
    // Private memory that a thread may spend on a tape, or on the shadows of several inputs. A GPU
    // reserves it for every thread that could be resident, and WGSL promises 8 KiB in all.
    GRAD_MEMORY_BYTES = 4096,
    // With more inputs than this, the derivatives alone are past WGSL's promise, and forward mode
    // takes over 64 sweeps. A tape then has so many bytes for each input.
    GRAD_MANY_INPUTS = 1024,
    GRAD_TAPE_BYTES_FOR_INPUT = 16,
};

// The inputs in one parameter: `floats` in each of `length` elements. A scalar is one element.
typedef struct {
    uint32_t first;
    uint32_t floats;
    uint32_t length;
} Inputs;

// One use of `grad`. Every function that is made for it has the signature of its IrGradient.
typedef struct {
    IrModule *module;
    Arena *arena; // for tables, which die with the pass
    Diagnostics *diags;
    const Inputs *inputs; // by parameter
    uint32_t input_count;
    size_t output;                // the position of the parameter that takes the derivatives
    bool is_differentiated_again; // by another use, around this one
} Gradient;

// ---- activity.c --------------------------------------------------------------------------------

// The bits of a value's `scratch`. A new value has none.
typedef enum {
    MARK_VARIED = 1 << 0,     // has a derivative by an input
    MARK_USEFUL = 1 << 1,     // the result has a derivative by it
    MARK_DEPENDENT = 1 << 2,  // changes with an input, if only in steps
    MARK_FROM_BITS = 1 << 3,  // depends on the bits of a varied float
    MARK_UNDER_ROOT = 1 << 4, // feeds a root or power, so its adjoint may be infinite
    MARK_DROPPABLE = 1 << 5,  // the path that a run takes may leave it unused
} Mark;

// Marks the values of `func`, counting only the inputs from `first` to before `end`. Arrays that
// are copied or swapped into one another are active together.
void grad_mark(const Gradient *g, IrFunc *func, uint32_t first, uint32_t end);

static inline bool has_marks(const IrValue *value, unsigned marks)
{
    return !value->is_constant && (value->scratch & marks) == marks;
}

static inline bool is_active(const IrValue *value)
{
    return has_marks(value, MARK_VARIED | MARK_USEFUL);
}

static inline bool any_active(const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++) {
        if (is_active(values->items[i]))
            return true;
    }
    return false;
}

// Whether the instruction reads or changes an active array. A call that is left has no say.
static inline bool is_on_active_array(const IrInst *inst)
{
    return inst->op != IR_CALL && inst->operands.count > 0 && ir_operand(inst, 0)->array &&
           is_active(ir_operand(inst, 0));
}

// ---- check.c -----------------------------------------------------------------------------------

// Reports what cannot be differentiated, and says whether all can. Warns of jumps.
bool grad_check(const Gradient *g, IrFunc *func);

// A copy that neither prints, traces nor asserts, and whose loops matter only for their results.
IrFunc *grad_silent_copy(IrModule *module, const IrFunc *func);

// ---- rules.c -----------------------------------------------------------------------------------

typedef struct Tapes Tapes;

// Where the chain rule is applied.
typedef struct {
    IrBuilder b;
    Tapes *tapes; // null in forward mode, where the function's own values are usable at `b`
    const Gradient *g;
} Chain;

// `seed` times the derivative of a pure instruction by one of its operands, in the type of `seed`.
IrValue *chain_through(Chain *chain, const IrInst *inst, size_t operand, IrValue *seed);

// If `inst` gives one of its last two operands, whether that is the last. Else null.
IrValue *chain_takes_last(Chain *chain, const IrInst *inst);

// ---- products.c --------------------------------------------------------------------------------

// A product that is kept apart, since it may be out of range where a multiple of it is not.
typedef struct {
    IrValue *first;
    IrValue *second; // may be null
} Factors;

static inline bool is_number(const IrValue *value, double constant)
{
    return value->is_constant && value->constant.f == constant;
}

// The second is the factor that is deferred, if one is.
Factors derivative_factors(IrValue *derivative);

// `derivative` times `factor`, which is deferred. It may be null.
IrValue *derivative_defer(IrBuilder *b, IrValue *derivative, IrValue *factor);

// `product`, of `seed` and `slope`. Where it is out of range, the slope's second factor is
// deferred.
IrValue *derivative_defer_if_lost(IrBuilder *b, IrValue *product, IrValue *seed, Factors slope);

IrValue *derivative_cast(IrBuilder *b, ScalarType type, IrValue *adjoint);
IrValue *derivative_times(IrBuilder *b, IrValue *derivative, Factors slope);

// Derivatives that are known to be zero are null.
IrValue *derivative_add(IrBuilder *b, IrValue *left, IrValue *right);
IrValue *derivative_or_zero(const IrBuilder *b, IrValue *derivative, ScalarType type);

// ---- build.c -----------------------------------------------------------------------------------

// A constant of the side's `int`.
IrValue *grad_int(const IrBuilder *b, int64_t value);

// Accesses to one field, at an index that is known to be in range.
IrValue *grad_load(IrBuilder *b, IrValue *array, IrValue *index, IrValue *size, uint32_t field);
void grad_store(IrBuilder *b, IrValue *array, IrValue *index, IrValue *size, uint32_t field,
                IrValue *value);

// New storage of the side's own space, with the elements of `like`.
IrValue *grad_shadow(IrBuilder *b, const IrValue *like, uint32_t capacity);

// How many of the first `fields` fields of an element are floats.
uint32_t grad_count_floats(const IrArrayType *array, uint32_t fields);

// The number of the input in a field of an element.
IrValue *grad_input_number(IrBuilder *b, const Inputs *inputs, const IrValue *array,
                           IrValue *element, uint32_t field);
void grad_give(IrBuilder *b, const Gradient *g, const IrFunc *func, IrValue *input,
               IrValue *derivative);

// ---- tape.c ------------------------------------------------------------------------------------

typedef struct TapeFrame TapeFrame;
typedef struct Tape Tape;

struct Tapes {
    Chain chain; // at the end of the backward sweep so far
    const Gradient *g;
    IrFunc *func;
    IrInst *sweep; // the branch whose first arm is the backward sweep
    TapeFrame *frame;
    VEC(Tape *) tapes;
    IrValues cells;  // on the host, to be freed at the end
    Map recalled;    // by value
    Map last_writes; // by handle
    IrValues wanted;
};

// Starts the backward sweep at the end of `func`.
void tapes_begin(Tapes *t, const Gradient *g, IrFunc *func);

// A builder at the start of the function, for what both sweeps must see.
IrBuilder tapes_prologue(const Tapes *t);

// Storage for one `int`, which starts as `first`.
IrValue *tapes_counter(Tapes *t, int64_t first);
IrValue *counter_get(IrBuilder *b, IrValue *counter);
void counter_set(IrBuilder *b, IrValue *counter, IrValue *value);

// Makes a value of the function itself usable in the backward sweep, if `t` is not null.
IrValue *tapes_recall(Tapes *t, IrValue *value);

// These move the builder into the mirror of a region, and out again.
void tapes_enter(Tapes *t, const IrRegion *region, IrRegion *mirror);
void tapes_leave(Tapes *t);

// Likewise for a loop. The mirror carries its counter alone at first.
IrInst *tapes_enter_loop(Tapes *t, IrInst *loop);
void tapes_leave_loop(Tapes *t);

// Makes the forward sweep record what has been recalled. Fails, and sets `*on_overflow`, as
// grad_reverse does.
bool tapes_finish(Tapes *t, IrRegion **on_overflow);

// ---- forward.c, reverse.c ----------------------------------------------------------------------

// How many inputs one run of `func` can carry tangents for.
uint32_t grad_directions(const Gradient *g, IrFunc *func);

// These give a copy of `func` that also stores the derivatives.
IrFunc *grad_forward(const Gradient *g, IrFunc *func);

// Null if the tape of loops with known bounds would be too large. If a tape may overflow at run
// time, sets `*on_overflow` to the empty region that then runs in place of the backward sweep.
IrFunc *grad_reverse(const Gradient *g, const IrFunc *func, IrRegion **on_overflow);

#endif

// What the parts of mapping a reduction share: reductions.c folds terms into partial results,
// partial.c does their arithmetic, and records.c hands them to the host.
#ifndef SCHEDULE_REDUCER_H
#define SCHEDULE_REDUCER_H

#include "schedule/mapping.h"

typedef struct {
    const gpuc_reduction *reduction;
    ReductionSchedule schedule;
    uint32_t words;        // of one element
    uint32_t record_start; // in words
    IrValue *partials;     // private, or else the group's bins
} Target;

typedef struct {
    const Mapper *mapper;
    Shader *shader;
    IrBuilder *b;
    VEC(Target) targets;
    Target **target_of; // by the position of the function's parameter
    uint32_t record_words;
    uint32_t threads; // in a group
    IrValue *records;
    IrValue *group;  // u32, like every index here
    IrValue *lane;   // the thread's place in its group
    IrValue *thread; // and in the dispatch
    Map addends;     // by ACCUMULATE
} Reducer;

// ---- records.c ----------------------------------------------------------------------------------

// The words of one partial result, `step` apart, or else one element of an array of f64.
typedef struct {
    IrValue *array;
    IrValue *first;
    uint32_t count;
    uint32_t step;
} Slot;

IrWords slot_load(IrBuilder *b, Slot slot);
void slot_store(IrBuilder *b, Slot slot, IrWords words);

// Where Target.partials keeps an element.
Slot slot_of_partial(IrBuilder *b, const Target *target, IrValue *element);

IrValue *reducer_scale_add(IrBuilder *b, IrValue *index, uint32_t scale, IrValue *start);

// A count from zero, or no loop at all for a single iteration.
IrInst *reducer_begin_count(IrBuilder *b, uint32_t trips, IrValue **counter);
void reducer_end_count(IrBuilder *b, IrInst *loop);

// Sets desc.records_per_group.
void reducer_write_records(const Reducer *r);

// ---- partial.c ----------------------------------------------------------------------------------
//
// The arithmetic of a reduction's partial results, much as gpuc_partial_words describes them.
//
// A partial result is one or two u32 words whatever the target's type, so a 64-bit target needs no
// 64-bit feature unless its terms do.

// The partial result of no terms, which leaves the target as it is.
IrWords partial_identity(IrBuilder *b, const gpuc_reduction *reduction);

IrWords partial_of_term(IrBuilder *b, const gpuc_reduction *reduction, IrValue *term, bool negated);

IrOp partial_combining_op(const gpuc_reduction *reduction);
IrWords partial_combine(IrBuilder *b, const gpuc_reduction *reduction, IrWords left, IrWords right);

// The words that go into a record.
IrWords partial_for_host(IrBuilder *b, const gpuc_reduction *reduction, IrWords partial);

static inline bool partial_is_compensated(const gpuc_reduction *reduction)
{
    return reduction->partial_type == GPUC_F32 && reduction->op == GPUC_REDUCE_ADD;
}

// A float term, or a tree of terms that are folded without compensation.
typedef struct Addend {
    IrValue *value;
    const struct Addend *left; // this and the next are null for one term
    const struct Addend *right;
} Addend;

IrWords partial_add(IrBuilder *b, IrWords sum, const Addend *addend, bool negated);

#endif

// What the two halves of lowering reductions share: reductions.c folds terms into partial results,
// and records.c hands those to the host.
#ifndef SCHEDULE_REDUCER_H
#define SCHEDULE_REDUCER_H

#include "schedule/mapping.h"
#include "schedule/partial.h"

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
} Reducer;

// The words of one partial result, `step` apart.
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

#endif

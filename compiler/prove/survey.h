// What the proof needs to know of a `gpu fn` beyond its ranges, whatever the launch.
#ifndef PROVE_SURVEY_H
#define PROVE_SURVEY_H

#include "analysis/uniformity.h"
#include "prove/stretches.h"

typedef struct {
    Arena *arena;
    Uniformity threads; // AMONG_ALL_THREADS
    Uniformity inputs;  // AMONG_INPUTS
    Map stretches;
    Map stores;  // a StoredValue for each
    Map written; // a WrittenArray for each, by id
    Map sizes;   // the values that accesses give as sizes, by id
    // The axes of the block and of the grid that it asks about, as THREAD_AXES and BLOCK_AXES.
    Axes named;
    bool asks_about_warps;
} ThreadSurvey;

// What decides the value of a store, once its element is given.
typedef struct {
    Axes axes;
    bool changes;    // from one trip of a loop around it to another
    bool uses_index; // so it is another value in a store with other indices
} StoredValue;

typedef struct {
    bool holds_data; // something that comes from a buffer is stored in it
    // Of shared memory: once it is zeroed, each thread writes just one element, by this access or
    // by others with the same indices.
    const IrInst *own_write;
    const IrInst *first_write;
    size_t writes;
} WrittenArray;

ThreadSurvey survey_kernel(Arena *arena, const IrKernel *kernel);

const BarrierStretch *survey_stretch(const ThreadSurvey *survey, const IrInst *access);

bool survey_is_size(const ThreadSurvey *survey, const IrValue *value);

// Null unless the kernel writes the array.
const WrittenArray *survey_written(const ThreadSurvey *survey, const IrValue *array);

// Whether two accesses spell their indices alike. No proof rests on that.
bool accesses_share_a_place(const IrInst *a, const IrInst *b);

// The load or atomic call on which the index of a store to a buffer depends, or null. Miri refuses
// such a store, whatever its value.
const IrInst *survey_scatter_source(const ThreadSurvey *survey, const IrInst *access);

// Null unless they are stores that write the same value to an element whenever they agree in all
// that this gives.
const StoredValue *survey_common_value(const ThreadSurvey *survey, const IrInst *a,
                                       const IrInst *b);

#endif

// Rough measures of code: how large it is, how long it takes and how often it loops.
#ifndef ANALYSIS_COST_H
#define ANALYSIS_COST_H

#include "ir/ir.h"

// Every measure stops here, and so does what has no bound.
#define COST_LIMIT ((uint64_t)1 << 40)

static inline uint64_t cost_product(uint64_t a, uint64_t b)
{
    return b != 0 && a > COST_LIMIT / b ? COST_LIMIT : a * b;
}

// A measure that adds up the weights of instructions, and multiplies those of a loop by its trips.
typedef struct {
    uint64_t (*weight)(const IrInst *inst); // without its regions
    uint64_t (*trips)(void *context, const IrInst *loop);
    void *context;
} CostModel;

uint64_t cost_of(const CostModel *model, const IrInst *inst);
uint64_t cost_of_region(const CostModel *model, const IrRegion *region);

// What a driver must compile for the instruction, without its regions. Arithmetic is 1.
uint64_t cost_size(const IrInst *inst);

// The time of one run of the region, in additions, on a GPU and on a software driver alike.
uint64_t cost_time(const IrRegion *region);

// What that takes for an instruction without its regions, and for a loop without a bound.
uint64_t cost_own_time(const IrInst *inst);
enum {
    TYPICAL_TRIPS = 100
};

// A kernel is `light`, in the words of its manifest, if cost_trips gives no more than this.
enum {
    LIGHT_TRIPS = 64
};

// A bound on the iterations of all the region's loops together. Clearing or copying a local array
// counts as a loop.
uint64_t cost_trips(const IrRegion *region);

#endif

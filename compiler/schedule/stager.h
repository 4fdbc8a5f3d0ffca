// What the choices of slabs and of panels share: which loop does the work, and which of its loads
// any thread can make for any iteration.
#ifndef SCHEDULE_STAGER_H
#define SCHEDULE_STAGER_H

#include "analysis/array_uses.h"
#include "analysis/uniformity.h"
#include "schedule/scheduler.h"
#include "schedule/traffic.h"

// What a value is computed from: the bits of Axes, and these.
enum {
    ALONG_X = 1 << 0,
    ALONG_Y = 1 << 1,
    BY_TRIP = 1 << MAX_FORALL_AXES,
    BY_OTHER = BY_TRIP << 1, // so no other thread can work it out
};

enum {
    MAX_STAGED = 8,
    MIN_PRODUCT_SIDE = 16,
    MIN_STREAM_TRIPS = 256, // also presumed where data gives the trips
};

typedef struct {
    const Scheduler *scheduler;
    const ArrayUse *uses;
    Affine affine;
    Uniformity uniformity;
    const IrInst *loop; // null unless one is staged
    const IrInst *nest; // what holds the last window, at the top level
    Staging staging;
    unsigned inputs;                   // of all the staged loads
    uint32_t staged_bytes[MAX_STAGED]; // of one element
} Stager;

Stager stager_begin(const Scheduler *c);

// Whether tests want it to apply at any size.
bool stager_is_forced(const Stager *g);

// BY_OTHER unless it is a load, from a buffer that the kernel only reads.
unsigned stager_inputs_of_access(const Stager *g, const IrInst *access);

// Numbers it, and lists it unless there are too many.
bool stager_add_load(Stager *g, const IrInst *load, StagedLoad staged);

bool stager_runs_along_memory(Stager *g, const IrInst *load, Heading direction);

Heading stager_along_axis(const Stager *g, uint32_t axis);

// Whether each access of the loop is a load that can be staged, or that can go before the loop.
bool stager_list_loads_of_loop(Stager *g);

// For a CostModel, whose context is a Stager.
uint64_t stager_likely_trips(void *context, const IrInst *loop);

// Every thread of a group must make the same trips, and be able to tell how many.
bool stager_is_uniform_count(const Stager *g);

bool stager_can_fault(const Shader *s, const IrRegion *region);

// Looks for a loop that does most of the work, at the top level or under a triangle's guard.
bool stager_find_loop(Stager *g);

// What a tile makes of the region's code, but for the staged loop.
uint64_t stager_jammed_size(const Stager *g, const IrRegion *region, const uint32_t *tile);

#endif

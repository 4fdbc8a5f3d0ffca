// Uniformity analysis: which values may differ between the threads or iterations of a kernel, and
// which regions only some of them run. An array counts as one value.
#ifndef ANALYSIS_UNIFORMITY_H
#define ANALYSIS_UNIFORMITY_H

#include "ir/ir.h"

// A bit for each variable of a `forall`. Where there are none to tell apart, the first stands for
// any difference.
typedef unsigned Axes;

// For AMONG_ALL_THREADS, a bit for each axis of `thread_idx` and then of `block_idx`.
enum {
    THREAD_AXES = (1 << MAX_FORALL_AXES) - 1,
    BLOCK_AXES = THREAD_AXES << MAX_FORALL_AXES,
};

typedef enum {
    // Between the threads of a group. Memory that they share looks the same to all of them.
    AMONG_THREADS,
    // Between the threads of a whole launch, each in the same trip of every loop. It takes for
    // granted that no read races with a write.
    AMONG_ALL_THREADS,
    // AMONG_THREADS as WGSL's own analysis sees it, which trusts no memory that can be written.
    AMONG_THREADS_IN_WGSL,
    // Between iterations of a `forall` that go in step. Each makes its own accesses to an array
    // from outside that is written. A predicated loop goes on for all while any is still in it.
    AMONG_ITERATIONS,
    // Between the lanes of a CPU's vector, in the same trip of every loop. Only THREAD_LANE_ID and
    // atomics tell them apart, and they see memory at the same moment.
    AMONG_LANES,
    // Between two runs that find different contents in their buffers. Only arithmetic passes this
    // on, and no condition.
    AMONG_INPUTS,
} UniformityKind;

// It describes the IR as it was found. A value that is made later counts as uniform.
typedef struct {
    Arena *arena;
    UniformityKind kind;
    Map nodes;
} Uniformity;

// For AMONG_ITERATIONS, the first `variables` parameters of `body` are those of the `forall`.
Uniformity uniformity_find(Arena *arena, const IrRegion *body, UniformityKind kind,
                           uint32_t variables);

// Those along which an IrValue differs, or along which it differs whether an IrRegion runs.
Axes uniformity_axes(const Uniformity *u, const void *value_or_region);

// Those along which the instruction must be run anew, wherever its region runs.
Axes uniformity_of_inst(const Uniformity *u, const IrInst *inst);

// Those along which the loop's trip count differs.
Axes uniformity_of_exit(const Uniformity *u, const IrInst *loop);

// An instruction whose result is to blame for a difference, or null.
const IrInst *uniformity_source(const Uniformity *u, const void *value_or_region);

// The same for any index of an access.
const IrInst *uniformity_index_source(const Uniformity *u, const IrInst *access);

#endif

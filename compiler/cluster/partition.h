// How one launch is shared between ranks: who runs which iterations, what each must hold for that,
// and who has the results. It follows from the launch alone, so every rank works out the same.
#ifndef CLUSTER_PARTITION_H
#define CLUSTER_PARTITION_H

#include "analysis/footprint.h"
#include "cluster/holdings.h"
#include "target/emit.h"

// ---- obstacles.c -------------------------------------------------------------------------------

// What a kernel allows, whatever its launch.
typedef struct {
    const char *obstacle; // to splitting it, as in "it traces"; null if there is none
    bool may_vary;        // two runs of it can give different results, so only one rank may run it
    Transfer *merges;     // for each buffer: the rule for elements that several ranks write
} KernelNature;

KernelNature nature_of(Arena *arena, const IrKernel *kernel);

// ---- partition.c -------------------------------------------------------------------------------

typedef struct {
    Arena *arena;
    LaunchNumbers numbers;
    IterationBox box;
    const KernelNature *nature;
    const gpuc_kernel_desc *desc;
    gpuc_buffer *const *buffers;
    uint32_t rank_count;
    LaunchCuts cuts;
    const EmittedKernel *emitted;
} SharedLaunch;

typedef struct {
    IterationBox box;    // without reductions; may be empty
    uint64_t first_part; // with reductions: this up to the next
    uint64_t end_part;
    double iterations;
    BufferFootprint *footprints; // one for each buffer, and within it
} RankShare;

typedef struct {
    RankShare *shares;  // by rank
    Ownership *written; // by buffer: the lowest rank that may write an element
    Transfers *merges;  // by buffer: to that rank from the others that may, without their `buffer`
    double largest_share; // as a fraction of the iterations
    double later_bytes;   // that one rank receives after the launch, at most
} Partition;

static inline double box_iterations(IterationBox box)
{
    double iterations = 1;
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++)
        iterations *= (double)(box.end[axis] - box.start[axis]);
    return iterations;
}

// All of it on rank 0.
Partition partition_alone(const SharedLaunch *launch);

// The ways to split it: along each axis, from the outermost in memory, or else by its parts.
size_t partition_count_splits(const SharedLaunch *launch);
Partition partition_split(const SharedLaunch *launch, size_t way);

// ---- parts.c -----------------------------------------------------------------------------------

typedef VEC(IterationBox) IterationBoxes;

uint64_t parts_count(const SharedLaunch *launch);

// The iterations of each rank's parts, in a few boxes.
IterationBoxes *parts_locate(const SharedLaunch *launch, const RankShare *shares);

#endif

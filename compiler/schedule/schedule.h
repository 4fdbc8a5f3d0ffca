// A kernel's schedule: which thread runs which iterations, and what is unrolled, privatised and
// merged. It changes how fast the kernel is, and no integer result.
//
// A schedule is data, and points into no IR. It is chosen from the analyses while the kernel is
// still as it was written. The steps at the end of this file then apply it, and decide nothing.
#ifndef SCHEDULE_SCHEDULE_H
#define SCHEDULE_SCHEDULE_H

#include "schedule/estimate.h"

typedef enum {
    UNROLL_NONE,
    UNROLL_FULLY,      // its trip count is the factor, and no loop is left
    UNROLL_CONSTANT,   // its trip count is a constant, and the remainder follows as straight code
    UNROLL_COUNTED,    // a counter alone ends it, and the remainder follows under branches
    UNROLL_PREDICATED, // it runs on past its end, with its results held; see predicate.c
    UNROLL_GUARDED,    // any loop: each copy of the body keeps its test
} UnrollKind;

// A loop with a loop left inside it is unrolled fully or not at all.
typedef struct {
    Span span;
    UnrollKind kind;
    uint32_t factor; // iterations between two tests
    bool is_split;   // between the members of a team; the above is then about one member's share
    bool is_scanned; // split between a gang's lanes, with running totals in place of accumulators
} LoopSchedule;

typedef enum {
    MAPPING_AS_LAUNCHED,  // a `gpu fn`, whose author has mapped it
    MAPPING_TILES,        // a thread takes a box of iterations, unrolled and jammed
    MAPPING_RUNS,         // it loops over a long run of iterations along the first axis
    MAPPING_FLAT_RUNS,    // the same through all axes, the first fastest; for reductions alone
    MAPPING_TEAMS,        // several threads take one iteration, and split its loops
    MAPPING_STAGED_TILES, // tiles, and the group loads for them through shared memory
    MAPPING_GANGS,        // the CPU device: a gang goes through a block of iterations in tiles
} Mapping;

enum {
    NO_AXIS = MAX_FORALL_AXES,
    MAX_VECTOR_COMPONENTS = 4,
};

// What a group keeps of a buffer in shared memory is a *slab*. Its columns are for the group's
// values of one axis, and its rows are for:
typedef enum {
    STAGED_LOOP,      // some trips of a loop
    STAGED_TRANSPOSE, // the group's values of the second axis
    STAGED_WINDOW,    // the same, and both have a margin for the neighbours that loops reach
} StagingKind;

typedef struct {
    uint32_t load;          // among those from buffers, in program order
    uint32_t axis;          // of the columns, or NO_AXIS for one column
    bool is_fetched_across; // neighbouring threads fetch neighbouring rows, and not columns
    uint32_t margin[2];     // the columns and rows that a window adds
    uint32_t lead;          // of those columns, the first so many only serve to align the rows
    uint32_t vector;        // in a loop's slab, so many columns of one thread lie side by side
} StagedLoad;

typedef struct {
    StagingKind kind;
    Span span;
    VEC(StagedLoad) loads;
    // For STAGED_LOOP.
    uint32_t loop;   // among all, in program order
    uint32_t depth;  // the trips of a slab
    uint32_t factor; // the trips between two tests
    // For a product, and otherwise zeros. Along each axis the group's threads take turns, with so
    // many neighbouring iterations each. Over 1, every dispatch is known to start at a multiple of
    // it, and to fill its groups.
    uint32_t neighbours[2];
} Staging;

static inline bool staging_is_product(const Staging *staging)
{
    return staging->neighbours[0] > 0;
}

// A group is one row of threads, and its teams take neighbouring iterations along the first axis.
typedef struct {
    uint32_t members; // a power of two
    // Neighbouring threads are members of one team, and so take neighbouring trips of a loop.
    // Otherwise they are the same member of neighbouring teams.
    bool lies_along_loops;
} Team;

// On the CPU device a *gang* is the lanes of one vector, and a core runs one *block* at a time. For
// a `forall` the gang stands for a group: of one thread, unless its lanes take iterations. Then
// Schedule.tile counts vectors along the first axis. Under `lies_along_loops` each split loop takes
// LoopSchedule.factor vectors at a time.
typedef struct {
    uint32_t lanes; // 1 for scalar code, and 0 on any other device
    bool lies_along_loops;
    bool has_whole_tiles; // there is code without masks for them
    bool aligns_rows; // a part of a vector comes first, so that the whole ones start at a multiple
    bool may_stream;  // where a launch is large, what it only writes goes past the caches
    // As in CpuKernel, but by the axes of the schedule.
    uint32_t block_iterations;
    uint32_t granule[MAX_FORALL_AXES];
    uint32_t order[MAX_FORALL_AXES];
} Gang;

// A small buffer of integers that only one atomic operation touches, in any order. Threads update a
// copy, which is added to the buffer at their end.
typedef struct {
    uint32_t parameter; // of the function
    uint32_t count;
    AtomicOp op;        // ADD stands for SUB too
    bool may_be_longer; // than the copy, so that other elements are updated where they are
} PrivatisedBuffer;

// How the partial results for one of a reduction's targets are kept.
typedef struct {
    gpuc_type partial_type;
    bool is_binned;    // the group updates one copy atomically, and its threads have none
    bool by_subgroups; // shuffles combine a subgroup's results, before the group combines those
} ReductionSchedule;

typedef struct {
    bool is_tuned;           // the kernel is expected to do enough work to repay more code
    VEC(LoopSchedule) loops; // one for each but a staged one, in program order

    Mapping mapping;
    uint32_t group[MAX_FORALL_AXES]; // threads; zeros if each launch says
    uint32_t tile[MAX_FORALL_AXES];  // a thread's iterations; for a run, the most that it may have
    // Along the first axis a thread's iterations lie a group's width apart, so that neighbouring
    // threads take neighbouring ones. Otherwise they are neighbours themselves.
    bool is_interleaved;
    uint32_t run_width; // MAPPING_RUNS: the iterations that are jammed in one pass of the loop
    Staging staging;    // MAPPING_STAGED_TILES
    Team team;          // MAPPING_TEAMS
    Gang gang;          // MAPPING_GANGS, and a `gpu fn` on that device

    // A tile at the edge of a dispatch repeats iterations in place of those that it lacks.
    // Otherwise it takes the ones that it has singly.
    bool pads_edges;
    uint32_t count_divisor[MAX_FORALL_AXES]; // of every dispatch's iterations along the axis
    // Whole tiles test that the first axis starts at `start_phase`, modulo this power of two, and
    // then rely on it for wide accesses.
    uint32_t start_alignment;
    uint32_t start_phase;
    // Along the first axis, a thread takes the iterations so many after its own, round the end.
    uint32_t rotation;

    VEC(PrivatisedBuffer) privatised;
    VEC(ReductionSchedule) reductions; // one for each target
    // Partial results and privatised buffers are gathered for the group, in shared memory.
    // Otherwise each thread has its own to the end, and there is no barrier.
    bool gathers_by_group;
    uint32_t sum_tree; // so many neighbouring float terms are folded in pairs first

    // If it is tuned, neighbouring accesses merge: up to 8 words of 32 bits, perhaps two to a u64.
    uint32_t access_words;
    bool pairs_words;
    bool spills; // large private arrays go to a buffer; see legalize/own_buffers.c
} Schedule;

// Whether no dispatch ends inside a group's tiles, along the axis.
static inline bool schedule_fills_groups(const Schedule *schedule, uint32_t axis)
{
    return schedule->count_divisor[axis] % (schedule->group[axis] * schedule->tile[axis]) == 0;
}

typedef struct {
    const char *tuning; // changes to the table of tuning.h, which it accepts; may be null
    // A launch to tune for; may be null. The schedule is right for every other launch too.
    const gpuc_launch_desc *launch;
    bool is_frequent;       // however small that launch, it comes often enough to be worth tuning
    bool stays_untuned;     // however large it is
    bool keeps_float_order; // a loop folds its floats in the order in which it is written
} ScheduleRequest;

// ---- The steps that make the spellings of a loop alike, for any device --------------------------

// Keeps an element that a loop updates in a register, and stores it once.
void schedule_promote(Shader *s);

// Sets Shader.written_axis.
void schedule_interchange(Shader *s);

// ---- The choice ---------------------------------------------------------------------------------

// Reads the shader, which no later step has changed yet.
// Both results live in Shader.kept.
Schedule schedule_choose(const Shader *s, const ScheduleRequest *request, LaunchEstimate *estimate);

typedef struct {
    uint32_t depth;
    uint32_t width;
    uint32_t pitch; // from one row to the next
} SlabShape;

SlabShape staging_shape(const Schedule *schedule, const Staging *staging, const StagedLoad *load);

// The header's start of an axis, as a value that shows what is known of its low bits.
IrValue *staging_first(const Shader *s, const Staging *staging, IrBuilder *b, uint32_t axis);

// Whether the two give the kernel's floats the same bits. Whatever is added to a Schedule that
// reorders arithmetic must be compared there.
bool schedule_rounds_alike(const gpuc_kernel_desc *kernel, const Schedule *a, const Schedule *b);

// The schedule in words, each line after `margin`.
const char *schedule_describe(const Shader *s, const Schedule *schedule, const char *margin);

// ---- The steps that apply it, in order ----------------------------------------------------------

// Faults are not yet lowered. The body stays the code of one iteration, as each thread runs it.
void schedule_form_teams(Shader *s, const Schedule *schedule);

void schedule_stage_window(Shader *s, const Schedule *schedule);

// Marks the loads that a group will fetch for iterations which a guard keeps from making them.
void schedule_speculate(Shader *s, const Schedule *schedule);

// The rest come after faults are lowered.
void schedule_stage(Shader *s, const Schedule *schedule);

// For the CPU device, in place of that.
void schedule_pack_panels(Shader *s, const Schedule *schedule);

void schedule_rotate(Shader *s, const Schedule *schedule);

void schedule_unroll(Shader *s, const Schedule *schedule);

// In its place, if a gang lies along loops.
void schedule_split_between_lanes(Shader *s, const Schedule *schedule);

// One loop of that step, which LoopSchedule.is_scanned marks.
void schedule_scan_between_lanes(Shader *s, IrInst *loop, uint32_t lanes);

// Turns the code of one iteration into that of one thread.
void schedule_map(Shader *s, const Schedule *schedule);

// Takes IR that has been tidied, so that equal indices are one value.
void schedule_merge_accesses(Shader *s, const Schedule *schedule);

#endif

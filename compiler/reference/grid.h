// The state of a launch on the reference device, shared by the files that simulate it.
//
// An iteration of a `forall` is a group of one thread.
#ifndef REFERENCE_GRID_H
#define REFERENCE_GRID_H

#include "reference/reference.h"

// ---- shadow.c: finds races ---------------------------------------------------------------------

typedef enum {
    USE_READ,
    USE_WRITE,
    USE_ATOMIC,
    USE_ATOMIC_READ,
    USE_COUNT
} MemoryUse;

// Names one instruction as run by one thread in one epoch. Each epoch has a range of marks above
// those of the epochs before it, and each of its threads has a part of that range. Zero is nobody.
typedef uint64_t ShadowMark;

// Where the running thread stands among the marks.
typedef struct {
    ShadowMark group; // the first marks of its group, of its epoch, and of itself
    ShadowMark epoch;
    ShadowMark thread;
    uint64_t marks_per_thread;
    bool interleaved;
    bool allows_equal_writes; // as a `gpu fn` does
} Clock;

// Memory is taken a page at a time, as locations are first used.
typedef struct {
    Arena *arena;
    size_t locations;
    bool is_shared; // each group has the memory to itself
    ShadowMark ***tables[USE_COUNT][2];
    ShadowMark ***overwritten; // the latest write whose value another has replaced
} Shadow;

typedef struct {
    ShadowMark mark; // zero if there is no race
    MemoryUse use;
} Rival;

// Records a use, and gives an earlier one that it races with. A write that `changes_nothing` does
// not race with the writes of that value.
Rival shadow_use(Shadow *shadow, const Clock *clock, size_t location, MemoryUse use,
                 ShadowMark mark, bool changes_nothing);

// ---- The state of a launch ---------------------------------------------------------------------

// What a handle of a kernel points to.
typedef struct {
    Array array;
    Shadow shadow;
    Shadow *words; // if not null, it stands in: a buffer and its views share one, by 32-bit word
    bool is_read_only; // so it needs no watching
    // A reduction's target: its elements so far, with floats as f64.
    Scalar *totals;
    int64_t *exponents; // of float products, kept apart as the devices keep them
    double *magnitudes;
} Memory;

typedef struct {
    VmStep step;     // where it stands
    uint32_t number; // in its group, with x changing fastest
} Thread;

typedef struct {
    int64_t iteration[3];
    Writer out;
} TraceLine;

// The first GPUC_TRACE_LINE_LIMIT lines of a launch in iteration order, whatever order they come
// in.
typedef struct {
    HEAP_LIST(TraceLine) lines; // in order
    uint64_t total;
} Traces;

// Groups are counted in the order in which they run.
typedef struct {
    uint64_t group;
    uint32_t number;
} ThreadId;

typedef struct {
    const char *element; // as the program would write it
    Space space;
    ThreadId thread;
    Span span;
    MemoryUse use;
    Rival rival;
} Race;

typedef struct {
    const Simulation *simulation;
    const IrKernel *kernel;
    const Code *code;
    Diagnostics *diags;
    Arena arena;        // for this launch alone
    gpuc_status status; // why a call has given false: a fault, unless it sets another

    uint64_t group_count;
    uint32_t group_threads;
    uint64_t groups_begun;
    Clock clock;
    VEC(ShadowMark) group_marks; // if there are barriers: the first mark of each group so far
    Traces traces;

    // Only the model device sets these. Its `forall`s have the groups of their schedules.
    VEC(uint64_t) order; // the number of each group so far
    Race *held_race;     // receives the first race, and the launch goes on
} Grid;

// ---- grid.c ------------------------------------------------------------------------------------

// Coordinate `axis` of the cell with this number, in a box whose x changes fastest.
int64_t grid_coordinate(uint64_t number, const int64_t sizes[3], uint32_t axis);

static inline ThreadId grid_id_of(const Grid *grid, const Thread *thread)
{
    return (ThreadId){grid->groups_begun - 1, thread->number};
}

// The `forall` variables, or kernel.global_idx.
void grid_iteration(const Grid *grid, ThreadId id, int64_t iteration[3]);

int64_t grid_thread_value(const Grid *grid, ThreadId id, ThreadValue value, uint32_t axis);

// Moves the clock on to the next group, the next epoch, or one of the epoch's threads.
void grid_begin_group(Grid *grid);
void grid_begin_epoch(Grid *grid);
void grid_switch_to(Grid *grid, const Thread *thread);

ShadowMark grid_mark(const Grid *grid, const Thread *thread);

// Who has made a mark, and where.
ThreadId grid_mark_thread(const Grid *grid, ShadowMark mark);
const IrInst *grid_mark_source(const Grid *grid, ShadowMark mark);

// ---- simulate.c --------------------------------------------------------------------------------

void grid_init_memory(Grid *grid, Memory *memory, const IrArrayType *type, void *data,
                      size_t count);

// The registers that all threads start with, but for the parameters, which the caller then sets.
Register *grid_common_registers(Grid *grid);
Thread *grid_create_threads(Grid *grid, const Register *common, uint32_t count);

// ---- findings.c: each report gives false -------------------------------------------------------

const char *grid_thread_name(Grid *grid, ThreadId id);

// The race that the thread's access has met, and "`a[2]`: A writes it on line 5, and B ...".
Race race_at(Grid *grid, const Thread *thread, const IrValue *handle, size_t index, MemoryUse use,
             Rival rival);
const char *race_describe(Grid *grid, const Race *race);

bool report_failed_check(Grid *grid, const Thread *thread);
bool report_race(Grid *grid, const Race *race);
bool report_divergence(Grid *grid, const Thread *waiting, const Thread *absent);

// ---- traces.c ----------------------------------------------------------------------------------

// False if there is no memory.
bool traces_add(Traces *traces, VmStep trace, const int64_t iteration[3]);

void traces_log(const Traces *traces, gpuc_device *device);
void traces_free(void *traces);

// ---- device_ops.c ------------------------------------------------------------------------------

// Carries out a delegated instruction that concerns one thread alone.
bool device_execute(Grid *grid, const Thread *thread);

// Carries out the WARP instruction `at` for those lanes of one warp that stand there.
void device_execute_warp(const VmInst *at, const Thread *lanes, uint32_t lane_count);

#endif

// Range analysis: one walk over a function that gives each integer value as a polynomial of atoms,
// and keeps the facts that hold at the instruction being visited.
//
// A value is only congruent to its polynomial, since machine arithmetic wraps. Whether the two are
// equal is settled where the value is used, when the most is known.
#ifndef ANALYSIS_RANGES_H
#define ANALYSIS_RANGES_H

#include "analysis/facts.h"

// Whether a value is one number throughout a launch, as the proofs need. That is more than being
// uniform: a loop's counter is the same for iterations in step, but not for any two accesses. Host
// values are KNOWN_TO_HOST.
typedef enum {
    KNOWN_TO_HOST, // which can repeat its computation, bit for bit
    SAME_EVERYWHERE,
    VARYING,
} Invariance;

typedef struct {
    Poly poly;
    Atom *wrapped; // the value itself, once it has been needed where `poly` might not equal it
    Invariance invariance;
    uint32_t host_cost; // the operations that it takes the host to repeat it
} ValueInfo;

// A variable that takes every value from `first` to `last`.
typedef struct {
    const Atom *atom;
    Poly first;
    Poly last;
} Sweep;

// A construct around the point of the walk.
typedef struct Frame {
    IrInst *owner;
    // IF: the facts from `guards` up to `end` hold in this arm, and may say all that its condition
    // does.
    const Fact *guards;
    const Fact *end;
    bool guards_are_complete;
    uint64_t max_trips; // LOOP: as in IrInst
    const Atom *trips;  // LOOP: those before this one
    // A FORALL's variables, or the counter of a LOOP that nothing else ends.
    Sweep sweeps[MAX_FORALL_AXES];
    size_t sweep_count;
    const struct Frame *outer;
} Frame;

enum {
    LAUNCH_GRID = 0,
    LAUNCH_BLOCK = MAX_FORALL_AXES,
    LAUNCH_ARGUMENTS = 2 * MAX_FORALL_AXES,
    MAX_WARP_SIZE = 128, // the most that Vulkan allows
};

// What is known of a launch of a `gpu fn` at compile time. The operands are in a LAUNCH's order.
// Each is a constant, or else a name for what only the running host knows: an argument's is the
// kernel's own parameter.
typedef struct {
    const IrKernel *kernel;
    IrValues operands;
    uint32_t warp_size; // a power of two
} LaunchShape;

typedef struct Ranges Ranges;
typedef struct LaunchBounds LaunchBounds;

// Called before an instruction without regions, and at the end of the body of a LOOP or FORALL.
typedef void RangesVisitor(void *context, Ranges *ranges, IrInst *inst);

struct Ranges {
    Facts facts;
    Arena arena;
    Arena scratch;
    RangesVisitor *visit;
    void *context;
    ValueInfo *values; // by id
    Map divisions;
    Map powers;
    const Frame *frame;
    LaunchBounds **launch_bounds; // by IrKernel.id; null if other hosts may launch the kernels

    // In device code:
    const IrKernel *kernel;
    const Fact *kernel_path;  // the facts' path where the kernel began
    const LaunchShape *shape; // null unless the walk is of one launch
    Map written;              // the arrays that the kernel writes
    unsigned rehearsals;      // walks of a loop that only try its invariants, one inside another
    int64_t rehearsal_fuel;   // the instructions that those may still visit
    // In a launch with a run-time block, `global_idx` is an atom of its own, since as a sum it
    // would make `y * width` a product of three. Nothing here ties it to the other two indices.
    Poly threads[THREAD_LANE_ID + 1][MAX_FORALL_AXES];
};

// Walks every host function, with the `forall` bodies in it, and every `gpu fn`. The visitor may
// add instructions before the one that it is given.
void ranges_walk(const IrModule *module, RangesVisitor *visitor, void *context);

// The same, for a module whose kernels only its own host code launches. A `gpu fn` then knows what
// those launches have in common: bounds on the grid, the block and the integer arguments, and how
// the grid follows from a size.
void ranges_walk_whole_program(const IrModule *module, RangesVisitor *visitor, void *context);

// For walks of single launches. Atoms last until it is closed.
void ranges_open(Ranges *ranges, const IrModule *module);
void ranges_close(Ranges *ranges);

// Walks a `gpu fn` as that launch runs it.
void ranges_walk_launch(Ranges *ranges, const LaunchShape *shape, RangesVisitor *visitor,
                        void *context);

// A polynomial that equals the value here. It lasts until the next instruction.
Poly ranges_exact(Ranges *ranges, IrValue *value);

// The same, or a lost polynomial where that would take a new atom. Such an atom stands for the
// value from then on, and hides from later proofs what it is made of.
Poly ranges_peek(Ranges *ranges, IrValue *value);

// Whether the index on one axis of an access is certainly inside the array. Either way `*index`
// equals it.
bool ranges_index_is_inside(Ranges *ranges, const IrInst *access, size_t axis, Poly *index);

// Whether the kernel being walked stores to the array, or makes an atomic call on it.
bool ranges_kernel_writes(const Ranges *ranges, const IrValue *array);

#endif

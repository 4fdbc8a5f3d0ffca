// The state of the register machine, shared by the files that carry out host code.
#ifndef VM_MACHINE_H
#define VM_MACHINE_H

#include "vm/vm.h"

// The arrays of one activation. Registers point to them, so they never move.
typedef struct {
    gpuc_scope scope;
    gpuc_cell cells[]; // one for each of Code.storage
} Locals;

// One activation of a host function.
typedef struct {
    const Code *code;
    const VmInst *at; // in all but the last frame, a call
    size_t base;      // of its registers
    Locals *locals;   // null if it has no arrays
} Activation;

// One version of a kernel.
typedef struct LoadedKernel {
    KernelSource source; // first, as a handle's context; zeroed until the version is first needed
    EmitOptions options; // without their launch
    EmittedKernel emitted;
    gpuc_kernel *handle;
    uint64_t launches;
    struct LoadedKernel *retuned; // takes the launches that have outgrown this one
    struct LoadedKernel *twin;    // takes those whose futures are not ready
} LoadedKernel;

// What rank 0 tells the others of a frame.
typedef struct {
    bool runs;
    bool takes_picture;
    gpuc_value inputs[GPUC_FRAME_FIELD_COUNT];
} RootFrame;

struct Machine {
    gpuc_host host;
    IrModule *module;
    Diagnostics *diags;
    VmOptions options;
    Bytecode bytecode;
    LoadedKernel *kernels; // by IrKernel.id
    LoadedKernel evaluator;
    Distributor *distributor; // null unless there is a cluster of several ranks
    RootFrame frame;          // with one

    Span span;      // of what is running
    uint8_t pauses; // of loops. The watcher hears of one each time that this wraps
    HEAP_LIST(Activation) stack;
    HEAP_LIST(Register) registers;
    gpuc_scope roots; // the registers, any of which may hold a string

    // The arguments of one launch.
    VEC(gpuc_cell *) cells;
    VEC(gpuc_value) values;
};

// The host never looks into a place, so an instruction serves as one.
static inline const gpuc_place *place_of(const IrInst *inst)
{
    return (const gpuc_place *)inst;
}

// On the host, the Array that a handle points to begins a cell.
static inline gpuc_cell *step_cell(VmStep step, size_t position)
{
    return (gpuc_cell *)step_operand(step, position).array;
}

void machine_announce(Machine *m, const IrInst *inst);        // to VmWatcher.on_step
void machine_hand_over(Machine *m, const IrInst *next_frame); // if there is a LiveState
void machine_launch(Machine *m, VmStep step);
void machine_execute(Machine *m, VmStep step);

// ranks.c
void machine_join_cluster(Machine *m);
void machine_execute_on_cluster(Machine *m, VmStep step);

#endif

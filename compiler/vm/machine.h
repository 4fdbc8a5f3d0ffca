// The state of a running program, shared by the files that carry out its host code.
//
// A function here that gives false has set `outcome` and reported why, and the run is over.
#ifndef VM_MACHINE_H
#define VM_MACHINE_H

#include "core/cell.h"
#include "core/line.h"
#include "target/emit.h"
#include "vm/assemble.h"
#include "vm/vm.h"

// One activation of a host function.
typedef struct {
    const Code *code;
    const Instruction *at; // in all but the last frame, a call
    size_t base;           // of its registers
    gpuc_cell *cells;      // one for each of code->storage
} Frame;

// A kernel, from its first launch on.
typedef struct LoadedKernel {
    EmittedKernel emitted;
    gpuc_kernel *handle;
    uint64_t launches;
    struct LoadedKernel *retuned; // takes the launches that have outgrown this one
    // Room for the arguments of a launch.
    gpuc_buffer **buffers;
    gpuc_value *parameters;
    void **reductions;
} LoadedKernel;

// The VECs are on the heap.
typedef struct {
    IrModule *module;
    const VmOptions *options;
    Diagnostics *diags;
    VmOutcome outcome;
    Span span; // of what is running

    Bytecode bytecode;
    VEC(Frame) frames;
    VEC(Register) registers;
    Strings strings;
    Line pending; // as in IR_APPEND
    Line output;  // not yet written to VM_STDOUT

    gpuc_device *device;
    gpuc_arguments *arguments;
    gpuc_outputs *outputs;
    gpuc_frames *frame_driver;
    LoadedKernel *kernels; // by IrKernel.id
    Span last_launch;
    size_t validation_messages;
} Machine;

// On the host, the Array that a handle points to begins a cell.
static inline gpuc_cell *step_cell(Step step, size_t position)
{
    return (gpuc_cell *)step_operand(step, position).array;
}

// ---- report.c ----------------------------------------------------------------------------------

bool machine_print(Machine *m, VmStream stream, const char *bytes, size_t length);
bool machine_flush(Machine *m);

// Ends the run at m->span, unless an earlier launch turns out to have faulted.
bool machine_fail(Machine *m, DiagCode code, const char *format, ...) PRINTF_LIKE(3, 4);
bool machine_fail_check(Machine *m, Step step);
bool machine_out_of_memory(Machine *m);

// Takes the status of a call to libgpuc.
bool machine_accept(Machine *m, gpuc_status status);

// ---- arguments.c -------------------------------------------------------------------------------

bool machine_bind_arguments(Machine *m);
bool machine_argument(Machine *m, Step step); // IR_ARGUMENT_GIVEN to IR_OUTPUT

// ---- frames.c ----------------------------------------------------------------------------------

bool machine_create_frame_driver(Machine *m);
bool machine_next_frame(Machine *m, Register *runs);
bool machine_show_frame(Machine *m, Step step);

// ---- launch.c ----------------------------------------------------------------------------------

bool machine_create_device(Machine *m);
void machine_announce(const Machine *m, const IrInst *inst); // to VmOptions.on_step
bool machine_launch(Machine *m, Step step);
void machine_destroy_device(Machine *m);

#endif

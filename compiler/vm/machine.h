// The state of a running program, shared by the files that carry out its host code.
//
// A function here that gives false has set `outcome` and reported why, and the run is over.
#ifndef VM_MACHINE_H
#define VM_MACHINE_H

#include "base/text.h"
#include "emit/emit.h"
#include "vm/assemble.h"
#include "vm/strings.h"
#include "vm/vm.h"

// What a handle of the host points to: a host array, or a buffer.
typedef struct {
    Array array;
    size_t capacity;     // of `array`, in elements
    gpuc_buffer *buffer; // null while the cell is empty
    const Storage *storage;
} Cell;

// One activation of a host function.
typedef struct {
    const Code *code;
    const Instruction *at; // in all but the last frame, a call
    size_t base;           // of its registers
    Cell *cells;           // one for each of code->storage
} Frame;

// A kernel, from its first launch on.
typedef struct LoadedKernel {
    EmittedKernel emitted;
    gpuc_kernel *handle;
    struct LoadedKernel *retuned; // takes over once a launch has outgrown this one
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
    Text pending; // as in IR_APPEND
    Text output;  // not yet written to VM_STDOUT

    gpuc_device *device;
    gpuc_arguments *arguments;
    gpuc_outputs *outputs;
    gpuc_frames *frame_driver;
    LoadedKernel *kernels; // by IrKernel.id
    Span last_launch;
    size_t validation_messages;
} Machine;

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

// ---- cells.c -----------------------------------------------------------------------------------

static inline Cell *step_cell(Step step, size_t position)
{
    return (Cell *)step_operand(step, position).array;
}

bool cell_allocate(Machine *m, Cell *cell, size_t count);
bool cell_resize(Machine *m, Cell *cell, size_t count);
bool cell_copy(Machine *m, Cell *to, Cell *from);
void cell_swap(Cell *left, Cell *right);
void cell_free(Cell *cell);
bool cell_upload(Machine *m, Cell *to, const Cell *from);
bool cell_read_back(Machine *m, Cell *to, Cell *from, size_t first, size_t count);

// Gives an empty cell a buffer of no elements.
bool cell_require_buffer(Machine *m, Cell *cell);

void cell_mark_strings(const Cell *cell, Strings *strings);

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

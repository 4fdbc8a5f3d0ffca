// Turns the functions of a module into bytecode, each when it is first needed.
#ifndef VM_ASSEMBLE_H
#define VM_ASSEMBLE_H

#include "diag/diag.h"
#include "vm/bytecode.h"

typedef struct ValueNotes ValueNotes;

typedef struct {
    Arena *arena;
    ValueNotes *values; // by IrValue.id
    Code **code;        // by IrFunc.id
} Bytecode;

// Covers the functions that the module has now.
Bytecode bytecode_create(const IrModule *module);

const Code *bytecode_of(const Bytecode *bytecode, const IrFunc *func);

// The context of each gpuc_kernel that the VM creates: all that it takes to interpret the kernel.
typedef struct {
    const IrKernel *kernel;
    const Bytecode *bytecode;
    Diagnostics *diags; // for what is found
    Span launch;        // the latest
} KernelSource;

#endif

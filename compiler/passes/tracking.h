// The parts of pass_track_writes, of which pass_skip_zeroing shares one.
#ifndef PASSES_TRACKING_H
#define PASSES_TRACKING_H

#include "ir/shorthand.h"

// What a launch passes for a parameter of its kernel, other than a variable.
static inline IrValue *tracking_argument(const IrInst *launch, const IrValue *parameter)
{
    return ir_operand(launch,
                      ir_launch_arguments(launch) + parameter->position - launch->kernel->axes);
}

// ---- marks.c -----------------------------------------------------------------------------------

// The bits that one element of the array has among the marks: one for each field, and padding.
uint32_t marks_per_element(const IrArrayType *array);

const IrArrayType *marks_type(IrModule *module);

// Adds to the module a copy of the kernel that marks its stores to these of its parameters. The
// copy also takes the marks, and then each array's first word there. That is negative for an array
// that needs none, which at least one does not say.
IrKernel *marks_copy_kernel(IrModule *module, const IrKernel *kernel, const IrValues *arrays);

// ---- overwrites.c ------------------------------------------------------------------------------

// Whether the launch is sure to store to every f32 of that parameter of its kernel.
bool launch_overwrites(IrModule *module, const IrInst *launch, const IrValue *array);

// Emits a bool that says so at run time, or gives null if nothing can.
IrValue *launch_test_overwrites(IrBuilder *b, const IrInst *launch, const IrValue *array);

// Whether it stores to every field of every element, unless it faults or even if it does.
bool launch_stores_all(IrModule *module, const IrInst *launch, const IrValue *array);
bool launch_always_stores_all(IrModule *module, const IrInst *launch, const IrValue *array);

// ---- write_set.c -------------------------------------------------------------------------------

// Finds integers among the launch's operands that alone decide which fields of that parameter it
// stores to. False if anything else has a say.
bool launch_find_write_set(IrModule *module, const IrInst *launch, const IrValue *array,
                           IrValues *deciders);

#endif

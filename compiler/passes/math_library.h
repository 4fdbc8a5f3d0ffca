// The functions of stdlib/math/, as IR for a pass to put in place of an operation.
//
// A function is named after its operation and its role, as exp_accurate and pow_slope are. It is
// compiled when it is first asked for, and kept with the program. So a program pays only for the
// functions that it uses, and only in the stage that needs them.
#ifndef PASSES_MATH_LIBRARY_H
#define PASSES_MATH_LIBRARY_H

#include "ir/build.h"

// The function for operands of `type`, with its helpers inlined. Null if the library has none, or
// has a mistake, which then becomes the module's violation.
const IrFunc *math_library_find(IrModule *module, IrOp op, const char *role, ScalarType type);

// The same for the CPU device, where the library's `is_native()` is true.
const IrFunc *math_library_find_native(IrModule *module, IrOp op, const char *role,
                                       ScalarType type);

// Whether the function reads that parameter.
bool math_library_uses(const IrFunc *func, size_t parameter);

// Copies the function to where the builder points, folds it, and gives its results. The copy has
// the builder's span. An argument that it does not read may be null.
IrValues math_library_inline(IrBuilder *b, const IrFunc *func, IrValue *const *arguments);

#endif

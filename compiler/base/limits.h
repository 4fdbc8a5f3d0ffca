// The bounds on a program, far above real use. Past one, the user gets a coded refusal instead of
// a crash or a long wait. docs/limits.md lists them.
#ifndef BASE_LIMITS_H
#define BASE_LIMITS_H

enum {
    MAX_AXES = 4,        // of an array
    MAX_FORALL_AXES = 3, // of a `forall`, and of a grid
    // The length of one axis of a gpu array that has several. It leaves room to add to an index.
    MAX_DEVICE_AXIS = 2147418112,
    MAX_SOURCE_BYTES = 64 * 1024 * 1024,
    MAX_COMPILER_BYTES = 1024 * 1024 * 1024, // for the trees and the IR of one program
    MAX_IMPORTS = 1000,                      // of one file
    MAX_PARAMETERS = 1000,                   // of one function
    MAX_EXPRESSION_DEPTH = 2000,
    MAX_BLOCK_DEPTH = 200,
    MAX_CALL_CHAIN = 1000,     // functions being instantiated inside one another
    MAX_INSTANCES = 100000,    // of functions, in one program
    MAX_RECORD_SCALARS = 1024, // in one struct, nested ones included
    MAX_REGION_DEPTH = 5000,   // in the IR, where each early exit nests the rest of its block
    MAX_KERNEL_DEPTH = 500,    // the same in a kernel: SPIR-V allows 1023 nested constructs
    MAX_KERNEL_INPUTS = 16000, // values and arrays: a struct of SPIR-V may have 16,383 members
    MAX_INLINED_INSTRUCTIONS = 2000000,
    MAX_PRIVATE_ARRAY_BYTES = 64 * 1024,
    MAX_GRAD_INPUTS = 1 << 24,
    MAX_REDUCTION_ELEMENTS = 256,
};

#endif

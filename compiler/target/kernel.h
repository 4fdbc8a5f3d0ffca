// The one pipeline that takes a kernel from portable IR to a back end.
#ifndef TARGET_KERNEL_H
#define TARGET_KERNEL_H

#include "target/emit.h"

// What a back end adds to it.
typedef struct {
    bool is_for_reading;      // as in ScheduleRequest
    void (*adapt)(Shader *s); // a last step of its own; may be null
    // Puts the code into Shader.kept. Gives null, or what bug of ours stood in the way.
    const char *(*write)(Shader *s, void *context);
    void *context;
} KernelBackEnd;

// emit_kernel is this with the back end for SPIR-V.
EmittedKernel kernel_compile(const IrModule *module, const Sources *sources, const IrKernel *kernel,
                             const EmitOptions *options, const KernelBackEnd *back_end);

#endif

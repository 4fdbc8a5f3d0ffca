// Kernels as WGSL, for WebGPU. docs/web.md says how their ABI differs from that of SPIR-V.
#ifndef TARGET_WGSL_WGSL_H
#define TARGET_WGSL_WGSL_H

#include "diag/diag.h"
#include "target/folder.h"

typedef struct {
    EmitOptions options;    // with WebGPU's profile
    EmittedKernel *emitted; // by IrKernel.id, without SPIR-V; null after an error
    const char **texts;     // likewise
    const char *error;      // as in EmittedKernel
} WgslKernels;

// Reports what WebGPU cannot do as an error, and what only some of its devices can as a warning.
WgslKernels wgsl_kernels(IrModule *module, Diagnostics *diags, const EmitOptions *options);

extern const KernelForm WGSL_FORM;

// `--to wgsl`: a .wgsl file for each kernel, then manifest.json.
EmittedFiles wgsl_files(IrModule *module, Diagnostics *diags, const EmitOptions *options);

#endif

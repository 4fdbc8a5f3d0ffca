// Kernels as WGSL, for WebGPU. docs/web.md says how their ABI differs from that of SPIR-V.
#ifndef TARGET_WGSL_WGSL_H
#define TARGET_WGSL_WGSL_H

#include "diag/diag.h"
#include "target/back_end.h"

typedef struct {
    EmitOptions options;     // with WebGPU's profile
    EmittedKernel *emitted;  // by IrKernel.id, without SPIR-V; null after an error
    VEC(const char *) texts; // likewise
    const char *error;       // as in EmittedKernel
} WgslKernels;

// Reports what WebGPU cannot do as an error, and what only some of its devices can as a warning.
WgslKernels wgsl_kernels(IrModule *module, Diagnostics *diags, const EmitOptions *options);

// The options with which that compiles one of the kernels. It must have reported no error.
EmitOptions wgsl_options(const IrModule *module, const Sources *sources, const IrKernel *kernel,
                         const EmitOptions *options);

extern const KernelForm WGSL_FORM;

// `--to wgsl`: a .wgsl file for each kernel, then manifest.json.
EmittedFiles wgsl_files(IrModule *module, Diagnostics *diags, const EmitOptions *options);

// ---- webgpu.c ----------------------------------------------------------------------------------

// WebGPU has one feature for all of these.
enum {
    WGSL_SUBGROUPS = GPUC_FEATURE_SUBGROUP_VOTE | GPUC_FEATURE_SUBGROUP_SHUFFLE |
                     GPUC_FEATURE_SUBGROUP_ARITHMETIC | GPUC_FEATURE_SUBGROUP_BALLOT
};

// What every WebGPU device guarantees.
extern const gpuc_profile WEBGPU_PROFILE;

// How the element lies in a buffer: every field takes one word. `fields` has room for them.
gpuc_element webgpu_element(const gpuc_element *element, gpuc_field *fields);
gpuc_element webgpu_element_of(Arena *arena, const IrArrayType *type);

// Before a kernel is lowered, and once it has been written.
void webgpu_check_types(Diagnostics *diags, const IrKernel *kernel);
void webgpu_check_shader(Diagnostics *diags, const Shader *shader);

// Whether a shader that has been written is within the limits that a schedule could take it past.
bool webgpu_has_room(const Shader *shader);

// The buffers and the blocks whose sizes are constants in host code.
void webgpu_check_host(Diagnostics *diags, const IrModule *module);

// The first branch or loop that has `levels` others around it, or null.
const IrInst *webgpu_find_too_deep(const IrRegion *region, size_t levels);

#endif

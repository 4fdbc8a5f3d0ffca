// What WebGPU can do, and the diagnostics of `--target webgpu`.
#ifndef TARGET_WGSL_WEBGPU_H
#define TARGET_WGSL_WEBGPU_H

#include "diag/diag.h"
#include "legalize/shader.h"

// WebGPU has one feature for all of these.
enum {
    WGSL_SUBGROUPS = GPUC_FEATURE_SUBGROUP_VOTE | GPUC_FEATURE_SUBGROUP_SHUFFLE |
                     GPUC_FEATURE_SUBGROUP_ARITHMETIC | GPUC_FEATURE_SUBGROUP_BALLOT
};

// What every WebGPU device guarantees.
gpuc_profile webgpu_profile(void);

// How the element lies in a buffer: every field takes one word. `fields` has room for them.
gpuc_element webgpu_element(const gpuc_element *element, gpuc_field *fields);
gpuc_element webgpu_element_of(Arena *arena, const IrArrayType *type);

// Before a kernel is lowered, and once it has been written.
void webgpu_check_types(Diagnostics *diags, const IrKernel *kernel);
void webgpu_check_shader(Diagnostics *diags, const Shader *shader);

// The buffers and the blocks whose sizes are constants in host code.
void webgpu_check_host(Diagnostics *diags, const IrModule *module);

// The first branch or loop that has `levels` others around it, or null.
const IrInst *webgpu_find_too_deep(const IrRegion *region, size_t levels);

#endif

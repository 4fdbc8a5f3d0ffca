// `--to glsl`, `hlsl` and `msl`: each kernel's SPIR-V, translated by SPIRV-Cross.
#ifndef TARGET_CROSS_CROSS_H
#define TARGET_CROSS_CROSS_H

#include "diag/diag.h"
#include "target/emit.h"

EmittedFiles export_glsl(IrModule *module, Diagnostics *diags, const EmitOptions *options);
EmittedFiles export_hlsl(IrModule *module, Diagnostics *diags, const EmitOptions *options);
EmittedFiles export_msl(IrModule *module, Diagnostics *diags, const EmitOptions *options);

#endif

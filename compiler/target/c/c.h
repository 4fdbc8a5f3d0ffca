// `--to c`: a header and a source file that hold the host code and the kernels, on top of libgpuc.
#ifndef TARGET_C_C_H
#define TARGET_C_C_H

#include "diag/diag.h"
#include "target/emit.h"

EmittedFiles export_c(IrModule *module, Diagnostics *diags, const EmitOptions *options);

#endif

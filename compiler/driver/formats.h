// What `gpuc emit --to` can write.
#ifndef DRIVER_FORMATS_H
#define DRIVER_FORMATS_H

#include "diag/diag.h"
#include "target/emit.h"

typedef struct {
    const char *name;
    // Whatever in the program the format cannot express is an error in `diags`, and then no file
    // is written.
    EmittedFiles (*write)(IrModule *module, Diagnostics *diags, const EmitOptions *options);
    // The driver may then be one that cuts long loops short, which the kernels must detect.
    bool runs_on_vulkan;
    bool has_host_code; // so the program's loops may be fused
} Format;

// The first is the default. Ends with a null name.
extern const Format FORMATS[];

// Null if there is none.
const Format *format_named(const char *name);

#endif

// The order of the passes. `gpuc check` stops after the first stage.
#ifndef DRIVER_PIPELINE_H
#define DRIVER_PIPELINE_H

#include "diag/diag.h"
#include "ir/ir.h"

typedef struct {
    // Called after each pass with its name, to verify or print the IR. May be null.
    void (*after_pass)(void *context, const IrModule *module, const char *pass);
    void *context;
} PipelineObserver;

// Brings the module to normal form and proves what the language promises. Afterwards every error
// is known. No option reaches this stage, so none can change what is accepted.
void pipeline_prove(IrModule *module, Diagnostics *diags, const PipelineObserver *observer);

// Waives the checks that cannot fail and outlines every `forall`, leaving what the back ends take:
// host functions, and for each kernel a function without calls.
void pipeline_prepare(IrModule *module, const PipelineObserver *observer);

// May follow pipeline_prepare if the back end takes the host code too: a fused kernel leaves out
// the stores that this program does not need.
void pipeline_fuse(IrModule *module, const PipelineObserver *observer);

#endif

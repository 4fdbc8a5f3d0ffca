// The text of `gpuc check --report`.
#ifndef DRIVER_REPORT_H
#define DRIVER_REPORT_H

#include "target/emit.h"

// For each `forall` and `gpu fn` of a module that has been through pipeline_prepare: where it runs,
// its grid, its buffers, the checks that are left and its schedule under `options`. Whole lines, in
// the module's arena.
const char *report_module(const IrModule *module, const Sources *sources,
                          const EmitOptions *options);

#endif

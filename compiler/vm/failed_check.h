// Reports a check that has failed in bytecode, in the words that libgpuc uses for a device's.
#ifndef VM_FAILED_CHECK_H
#define VM_FAILED_CHECK_H

#include "core/fault.h"
#include "diag/diag.h"
#include "vm/bytecode.h"

// Takes a code as core/fault.h spells it.
DiagCode diag_code_named(const char *text);

// `step` is an ASSERT, or where the interpreter has stopped without delegating. `where` gives the
// kernel and the iteration, and is zeroed on the host.
void failed_check_report(Diagnostics *diags, Step step, Fault where);

#endif

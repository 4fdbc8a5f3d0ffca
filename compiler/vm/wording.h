// The text that bytecode gives, on the host and on the reference device alike.
#ifndef VM_WORDING_H
#define VM_WORDING_H

#include "core/fault.h"
#include "diag/diag.h"
#include "host/strings.h"
#include "vm/bytecode.h"

// Appends the format of an APPEND or a TRACE, or gives false if there is no memory. `strings` may
// be null on the device.
bool format_step(Writer *line, VmStep step, const Strings *strings);

typedef struct {
    const char *code;
    const char *message; // in the words that libgpuc uses for a device's checks
} FailedCheck;

// `step` is an ASSERT, or where the interpreter has stopped without delegating. `where` gives the
// kernel and the iteration, and is zeroed on the host.
FailedCheck describe_failed_check(Arena *arena, VmStep step, Fault where);

// Takes a code as the runtime spells it.
DiagCode diag_code_named(const char *text);

#endif

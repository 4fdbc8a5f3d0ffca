// Builds the text of f-strings, on the heap. A call gives false if there is no memory.
#ifndef VM_FORMAT_H
#define VM_FORMAT_H

#include "core/line.h"
#include "vm/bytecode.h"

// Appends the format of an APPEND or a TRACE. `strings` may be null on the device.
bool format_step(Line *line, Step step, const Strings *strings);

#endif

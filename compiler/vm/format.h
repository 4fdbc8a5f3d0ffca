// Builds the text of f-strings, on the heap. A call gives false if there is no memory.
#ifndef VM_FORMAT_H
#define VM_FORMAT_H

#include "base/text.h"
#include "vm/bytecode.h"
#include "vm/strings.h"

bool format_bytes(Text *text, const char *bytes, size_t length);

// Appends the format of an APPEND or a TRACE. `strings` may be null on the device.
bool format_step(Text *text, Step step, const Strings *strings);

#endif

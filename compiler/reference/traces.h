// Keeps the first GPUC_TRACE_LINE_LIMIT lines of a launch in iteration order, whatever order they
// come in.
#ifndef REFERENCE_TRACES_H
#define REFERENCE_TRACES_H

#include "core/line.h"
#include "vm/bytecode.h"

typedef struct {
    int64_t iteration[3];
    Line text;
} TraceLine;

// Ready for use when zeroed.
typedef struct {
    VEC(TraceLine) lines; // on the heap, in order
    uint64_t total;
} Traces;

// False if there is no memory.
bool traces_add(Traces *traces, Step trace, const int64_t iteration[3]);

// Logs the lines and frees them.
void traces_finish(Traces *traces, gpuc_device *device);

#endif

// Keeps the first GPUC_TRACE_LINE_LIMIT lines of a launch in iteration order, whatever order they
// come in.
#ifndef REFERENCE_TRACES_H
#define REFERENCE_TRACES_H

#include "core/heap.h"
#include "core/writer.h"
#include "vm/bytecode.h"

typedef struct {
    int64_t iteration[3];
    Writer out;
} TraceLine;

// Ready for use when zeroed.
typedef struct {
    HEAP_LIST(TraceLine) lines; // in order
    uint64_t total;
} Traces;

// False if there is no memory.
bool traces_add(Traces *traces, VmStep trace, const int64_t iteration[3]);

void traces_log(const Traces *traces, gpuc_device *device);
void traces_free(void *traces);

#endif

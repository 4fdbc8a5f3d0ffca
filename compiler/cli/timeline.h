// `--trace`: the events of a run in Chrome's Trace Event Format.
#ifndef CLI_TIMELINE_H
#define CLI_TIMELINE_H

#include "base/text.h"
#include "ir/ir.h"

enum {
    MAX_TIMELINE_EVENTS = 500000 // about what a viewer can open
};

// Ready for use when all but the first three fields is zero.
typedef struct {
    Arena *arena;
    const Sources *sources;
    double started; // on gpuc_clock
    VEC(gpuc_event) events;
    uint64_t dropped;
} Timeline;

// Its tag is an IrInst.
void timeline_add(Timeline *timeline, const gpuc_event *event);

// `elapsed` is the whole run's time, in nanoseconds.
Text timeline_json(const Timeline *timeline, const char *device, double elapsed);

#endif

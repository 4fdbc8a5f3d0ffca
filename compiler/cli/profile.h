// `--profile`: what each line of the source has cost the device.
#ifndef CLI_PROFILE_H
#define CLI_PROFILE_H

#include "ir/ir.h"

typedef struct ProfileRow ProfileRow;

// Ready for use when all but `arena` and `sources` is zero.
typedef struct {
    Arena *arena;
    const Sources *sources;
    Map by_line;
    VEC(ProfileRow *) rows;
} Profile;

void profile_launch(Profile *profile, const IrInst *launch);

// `span` is that of the instruction that the event is tagged with.
void profile_event(Profile *profile, Span span, const gpuc_event *event);

// `elapsed` is the whole run's time, in nanoseconds.
const char *profile_table(Profile *profile, const char *device, double elapsed);

#endif

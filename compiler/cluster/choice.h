// Whether to split a launch, and along which axis. No choice changes a result, so it can rest on
// rough speeds. It must not rest on a clock, since every rank has to make the same.
#ifndef CLUSTER_CHOICE_H
#define CLUSTER_CHOICE_H

#include "cluster/distributor.h"
#include "cluster/plans.h"

typedef struct {
    double work;    // in cost_time's additions, for one rank in a nanosecond
    double latency; // of one meeting, in nanoseconds
} RankSpeeds;

// `threads` are those of a rank whose device is its processor.
RankSpeeds speeds_of(const gpuc_profile *profile, uint32_t threads);

// For a launch that is about to run. The route is complete.
const Route *choice_make(const ClusterOptions *options, LaunchPlan *plan);

// A rank is about to fetch so many bytes of what that kernel has written.
void choice_charge(const ClusterOptions *options, Account *writer, double bytes);

#endif

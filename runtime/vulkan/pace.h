// Predicts how long a kernel's dispatches take, and sizes the slices of those that take too long.
// This is policy alone: it calls no driver and reads no clock. Times are in nanoseconds.
#ifndef VULKAN_PACE_H
#define VULKAN_PACE_H

#include "gpuc.h"

// What has been learnt of one kernel.
typedef struct {
    double cost;    // of one iteration; 0 until it has been measured
    double largest; // the most iterations in a dispatch that has been measured
    bool timing;    // a measurement is on its way
    // An integer parameter may bound a loop. These are their magnitudes: the largest for which
    // `cost` is known to hold, and those of the dispatch that is being timed.
    uint32_t size_count;
    double *known_sizes;
    double *timed_sizes;
    double timed_iterations;
} Pace;

// One dispatch, before it is sliced.
typedef struct {
    const gpuc_kernel_desc *kernel;
    const gpuc_value *parameters;
    uint64_t groups;
    uint64_t wave; // the groups that the device runs at once: fewer take just as long
    double group_iterations;
    double target; // the time that a submission should take
} PacedDispatch;

// pace_destroy accepts a pace for which this has given false.
bool pace_create(Pace *pace, const gpuc_kernel_desc *kernel);
void pace_destroy(Pace *pace);

// A kernel that has never been measured is taken to need the whole target.
double pace_predict(const Pace *pace, const PacedDispatch *load);

// Whether to time a dispatch that is not sliced.
bool pace_wants_timing(const Pace *pace, const PacedDispatch *load);
void pace_start_timing(Pace *pace, const PacedDispatch *load);
void pace_finish_timing(Pace *pace, double elapsed);

// The groups of the first slice; load->groups if there is no need for slices.
uint64_t pace_first_slice(const Pace *pace, const PacedDispatch *load);

// The groups of the slice after one of `groups` that took `elapsed`, with `left` still to run.
uint64_t pace_next_slice(const Pace *pace, const PacedDispatch *load, uint64_t groups,
                         double elapsed, uint64_t left);

#endif

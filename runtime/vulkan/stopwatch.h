// Times commands of a batch on the device, for the pace of kernels and for the caller's profile.
#ifndef VULKAN_STOPWATCH_H
#define VULKAN_STOPWATCH_H

#include "vulkan/api.h"
#include "vulkan/pace.h"

enum {
    BATCH_COMMANDS = 64
};

typedef struct {
    gpuc_event event;
    Pace *pace; // told how long it took; may be null
} Timing;

typedef struct {
    VkQueryPool pool; // null if the queue has no timestamps
    double submitted; // on the host's clock
    uint32_t count;
    Timing timings[BATCH_COMMANDS];
} Stopwatch;

// The batch destroys the pool with its other objects.
VkResult stopwatch_create(Gpu *gpu, Stopwatch *stopwatch);

// These go around a command of the current batch. It is timed if `needed`, or for a profile.
// stopwatch_stop takes what stopwatch_start gave.
bool stopwatch_start(Gpu *gpu, Timing timing, bool needed);
void stopwatch_stop(Gpu *gpu, bool started);

// Passes on the times of a batch that has run, and empties the stopwatch.
VkResult stopwatch_read(Gpu *gpu, Stopwatch *stopwatch);

#endif

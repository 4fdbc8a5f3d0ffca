// Launches with traces.
#ifndef VULKAN_TRACE_H
#define VULKAN_TRACE_H

#include "vulkan/dispatch.h"

// Calls `run`, as often as it takes to learn the launch's first lines, and logs them. The buffers
// end as after one run, and a fault of the launch stays pending.
gpuc_status trace_launch(Job *job, gpuc_status (*run)(const Job *job));

#endif

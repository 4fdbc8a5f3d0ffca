// What a kernel's launches are likely to be. It guides choices of speed, and nothing rests on it.
#ifndef SCHEDULE_ESTIMATE_H
#define SCHEDULE_ESTIMATE_H

#include "legalize/shader.h"

// The launch that a schedule was chosen for.
typedef struct {
    uint64_t counts[MAX_FORALL_AXES]; // of that launch, or of every launch, or else of a large one
    uint64_t iterations;
    int64_t start;        // of the first axis
    uint64_t *parameters; // the largest magnitude that was foreseen; 0 for one that does not matter
    uint64_t launches;    // after which it is worth scheduling as frequent; 0 for never
} LaunchEstimate;

// `launch` may be null.
LaunchEstimate estimate_launch(const Shader *s, const gpuc_launch_desc *launch);

// The most iterations that the loop is likely to make, or 0 if that depends on data. The estimate
// comes to depend on the parameters that this reads.
uint64_t estimate_trips(LaunchEstimate *estimate, const Shader *s, const gpuc_launch_desc *launch,
                        const IrInst *loop);

// Whether the launch is so much larger that the kernel is worth scheduling again.
bool estimate_is_outgrown(const LaunchEstimate *estimate, const gpuc_kernel_desc *desc,
                          const gpuc_launch_desc *launch);

#endif

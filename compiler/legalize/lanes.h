// Where a thread stands among the warps of its group.
//
// The language promises that warps are runs of consecutive threads, of one size that is a power of
// two, and that only the last is short. Vulkan promises none of that. A driver may run subgroups
// narrower than it reports, leave any of their lanes empty, and put any thread into any lane.
#ifndef LEGALIZE_LANES_H
#define LEGALIZE_LANES_H

#include "legalize/shader.h"

// All are i32. A warp is a subgroup, unless `size` is 1: then it is a thread, whatever its
// subgroup.
typedef struct {
    IrValue *size;
    IrValue *lane;
    IrValue *thread;  // the index in the group that the program sees, in place of the driver's
    IrValue *present; // the lanes of this warp
} Lanes;

// Emits the code that finds them, where all threads of the group are. The group is one row.
Lanes lanes_find(Shader *s, IrBuilder *b);

#endif

// Writes the code of several iterations of a `forall` as one, for a thread that takes them all.
//
// Iterations are independent, so they may be interleaved in any way. Here they go in step, one
// instruction at a time. What does not vary along an axis is done once for all along it: that is
// how a tile shares loads, and how its iterations come to be in one loop.
#ifndef SCHEDULE_JAM_H
#define SCHEDULE_JAM_H

#include "legalize/shader.h"
#include "target/interface.h"

typedef unsigned Axes; // a bit for each

// What decides whether interleaving pays.
typedef struct {
    bool has_loops;
    bool has_own_loop;     // one that each iteration must go through alone
    bool hides_a_loop;     // one that a later step will add
    bool shares_loads;     // a loop loads something that does not vary along every axis
    bool reads_a_window;   // a buffer that is only read is loaded more than once
    bool moves_neighbours; // much of the time goes on what neighbouring iterations can share
    bool can_repeat;       // an iteration that is in a tile twice has the effect of one
} JamTraits;

typedef struct {
    Shader *shader;
    const IrRegion *iteration; // whose parameters are the variables
    uint8_t *varies;           // for each value, a bit for each axis along which it may differ
    const ArrayUse *uses;
    JamTraits traits;
} Jam;

// Takes the function's code, which is one iteration, out of it. The rest serves heavy kernels only.
Jam jam_take_iteration(Shader *s);

Axes jam_axes_of(const Jam *jam, const IrValue *value);

// Those along which iterations may leave the loop in different rounds.
Axes jam_exit_axes(const Jam *jam, const IrInst *loop);

// Those along which the instruction is repeated.
Axes jam_repeats_of(const Jam *jam, const IrInst *inst);

// Whether a tile is within the limits on code and branches. `in_loop` says that it will be a round.
bool jam_fits(const Jam *jam, const uint32_t size[MAX_FORALL_AXES], bool in_loop);

// Writes an iteration for each combination of the `size[k]` values in `variables[k]`.
void jam_write(const Jam *jam, IrBuilder *b, const uint32_t size[MAX_FORALL_AXES],
               IrValue **const variables[MAX_FORALL_AXES]);

#endif

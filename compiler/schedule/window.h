// A load reads a *window* if its place depends on a variable only through the sum of that and a
// *tap*, as in `a[clamp(x + u)]` for `u` in `-4..5`. What one iteration reads at one tap is then
// what its neighbour reads at the next, whatever becomes of the sum.
#ifndef SCHEDULE_WINDOW_H
#define SCHEDULE_WINDOW_H

#include "analysis/affine.h"
#include "legalize/shader.h"

enum {
    WINDOW_AXES = 2 // the first so many of a kernel
};

// The sum is `variable + scale * tap + offset`.
typedef struct {
    AtomId tap;    // none if the window is one element wide along this axis
    int64_t scale; // 0 without a tap
    int64_t offset;
    int64_t least; // this and the next are of the tap, which is a counter or a part of one
    int64_t most;
} Slide;

typedef struct {
    Slide along[WINDOW_AXES];
} SlidingWindow;

// The load's operands are computed from nothing but variables, parameters and carried values.
bool window_find(Affine *affine, const Shader *s, const IrInst *load, SlidingWindow *window);

// The tap at which the sum is least.
static inline int64_t slide_first_tap(const Slide *slide)
{
    return slide->scale < 0 ? slide->most : slide->least;
}

// By how much the sum can be more than that.
static inline uint32_t slide_reach(const Slide *slide)
{
    return (uint32_t)((slide->most - slide->least) *
                      (slide->scale < 0 ? -slide->scale : slide->scale));
}

#endif

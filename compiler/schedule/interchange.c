// Loop interchange: puts a `forall`'s variables in the order of their strides, so that the order in
// which they were written makes no difference to any later step.
#include "schedule/schedule.h"
#include "schedule/traffic.h"

enum {
    MIN_LANES = 8 // an axis with fewer iterations would leave lanes empty
};

typedef struct {
    uint32_t written; // its place in the source
    IrValue *variable;
    IrValue *first;
    IrValue *count;
    uint32_t extent;
    Traffic traffic; // if it lay along the lanes
} Axis;

static bool is_thin(const Axis *axis)
{
    return axis->extent != 0 && axis->extent < MIN_LANES;
}

static bool goes_before(const Axis *a, const Axis *b)
{
    if (is_thin(a) != is_thin(b))
        return is_thin(b);
    if (a->traffic.sectors != b->traffic.sectors)
        return a->traffic.sectors < b->traffic.sectors;
    return a->traffic.distance < b->traffic.distance;
}

static Axis read_axis(const Shader *s, Affine *affine, uint32_t k)
{
    IrValue *variable = s->func->body->parameters.items[k];
    return (Axis){k,
                  variable,
                  s->header.first[k],
                  s->header.count[k],
                  s->kernel->extent[k],
                  traffic_of(affine, s->func->body, (Heading){.variable = variable})};
}

static void place_axis(Shader *s, const Axis *axis, uint32_t k)
{
    s->written_axis[k] = axis->written;
    s->func->body->parameters.items[k] = axis->variable;
    axis->variable->position = k;
    s->header.first[k] = axis->first;
    s->header.count[k] = axis->count;
    s->module->kernels.items[0]->extent[k] = axis->extent;
}

void schedule_interchange(Shader *s)
{
    if (s->kernel->axes < 2)
        return;
    Affine affine = affine_create(s->arena, SIDE_DEVICE);
    Axis sorted[MAX_FORALL_AXES];
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        Axis axis = read_axis(s, &affine, k);
        uint32_t place = k;
        for (; place > 0 && goes_before(&axis, &sorted[place - 1]); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = axis;
    }
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        place_axis(s, &sorted[k], k);
}

// Chooses the groups of a dispatch that run, and scales their counts up to the whole.
//
// Groups first run in order, which computes the start of each result for the kernels that follow.
// If the rest would take too long, a few that are spread over it stand for it. Budgets are in
// instructions and not in time, so a profile is the same on every run.
#include <string.h>

#include "model/dispatch.h"

enum {
    SAMPLE_INSTRUCTIONS = 1 << 24,
    COSTLY_INSTRUCTIONS = 1 << 26,
    // Until a run has sampled, exact results are worth more: this much for one dispatch, while the
    // whole run stays within the next.
    EXACT_INSTRUCTIONS = 1 << 27,
    EXACT_RUN_INSTRUCTIONS = 1 << 29,
    SAMPLES_OF_A_REPEAT = 4,
};

// The counts of some groups.
typedef struct {
    Meter *meters;
    uint64_t groups;
    uint64_t warps;
} Stratum;

typedef struct {
    ModelDispatch *d;
    ModelKernel *kernel;
    size_t meter_count;
    uint64_t budget;       // for each of the two strata
    uint64_t exact_budget; // up to which the dispatch runs whole
    uint64_t group_budget; // after which a group may stop short; 0 for never
    uint64_t next;         // the first group that has not run in order
    Stratum first;
    Stratum spread;
    bool is_unreliable;
    bool has_stopped; // at a fault, or at a misled group
} GroupSampler;

static void add_meters(Meter *to, const Meter *from, size_t count, double scale)
{
    for (size_t k = 0; k < count; k++) {
        to[k].visits += from[k].visits * scale;
        to[k].lanes += from[k].lanes * scale;
        to[k].cost += from[k].cost * scale;
        to[k].least += from[k].least * scale;
    }
}

// A misled group counts only if there is no other.
static void run_group(GroupSampler *s, Stratum *stratum, uint64_t number)
{
    ModelDispatch *d = s->d;
    memset(d->meters, 0, s->meter_count * sizeof *d->meters);
    d->enough_at = s->group_budget > 0 ? d->spent + s->group_budget : UINT64_MAX;
    s->has_stopped = !warps_run_group(d, number) || d->is_misled;
    if (d->is_misled && s->first.groups > 0)
        return;
    s->is_unreliable = d->is_misled;
    add_meters(stratum->meters, d->meters, s->meter_count, 1);
    stratum->groups++;
    stratum->warps += d->warps_run;
}

static bool is_worth_finishing(const GroupSampler *s)
{
    return (double)s->d->spent / (double)s->next * (double)s->d->group_count <=
           (double)s->exact_budget;
}

static void run_in_order(GroupSampler *s)
{
    const ModelDispatch *d = s->d;
    do {
        run_group(s, &s->first, s->next++);
    } while (s->next < d->group_count && !s->has_stopped &&
             (d->spent < s->budget || is_worth_finishing(s)));
}

// Such a kernel would meet uncomputed data elsewhere, or may wait for the groups before its own.
static bool must_keep_order(const GroupSampler *s)
{
    const Dispatcher *dispatcher = &s->d->launch->dispatcher;
    for (uint32_t k = 0; k < dispatcher->kernel->desc->buffer_count; k++) {
        const ModelBuffer *buffer = dispatcher->launch->buffers[k]->state;
        if (s->kernel->steers[k] && (buffer->computed || buffer->written))
            return true;
    }
    return false;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

// Steps of the golden ratio spread any number of groups evenly, and fall in with no row's length.
static void run_spread(GroupSampler *s)
{
    uint64_t rest = s->d->group_count - s->next, until = s->d->spent + s->budget;
    uint64_t step = (uint64_t)((double)rest * 0.6180339887498949) + 1;
    while (common_divisor(rest, step) != 1)
        step++;
    for (uint64_t place = step % rest;
         s->spread.groups < rest && s->d->spent < until && !s->has_stopped;
         place = (place + step) % rest)
        run_group(s, &s->spread, s->next + place);
}

// ---- What stands for the groups that have not run ----------------------------------------------

static bool has_precedent(const GroupSampler *s)
{
    const void *key = s->kernel->precedent.key;
    return key && memcmp(key, s->d->key, s->d->key_size) == 0;
}

static size_t record_bytes(const ModelDispatch *d)
{
    return d->launch->records ? reduce_group_bytes(d->launch->dispatcher.kernel->desc) : 0;
}

static void set_precedent(GroupSampler *s, bool is_costly)
{
    const ModelDispatch *d = s->d;
    Precedent *precedent = &s->kernel->precedent;
    if (!precedent->key) {
        Arena *arena = s->kernel->source->shader->kept;
        *precedent = (Precedent){arena_alloc(arena, d->key_size, 1),
                                 arena_array(arena, Meter, s->meter_count),
                                 .records = arena_alloc(arena, record_bytes(d), 1)};
    }
    memcpy(precedent->key, d->key, d->key_size);
    if (d->launch->records)
        memcpy(precedent->records, d->launch->records, record_bytes(d));
    precedent->is_costly = is_costly;
    precedent->is_unreliable = s->is_unreliable;

    const Stratum *typical = s->spread.warps > 0 ? &s->spread : &s->first;
    double rest = (double)d->group_count * d->warp_count - (double)s->first.warps;
    memcpy(precedent->meters, s->first.meters, s->meter_count * sizeof(Meter));
    add_meters(precedent->meters, typical->meters, s->meter_count, rest / (double)typical->warps);
}

static void follow_precedent(GroupSampler *s)
{
    ModelLaunch *launch = s->d->launch;
    const Precedent *precedent = &s->kernel->precedent;
    add_meters(s->kernel->meters, precedent->meters, s->meter_count, 1);
    size_t bytes = record_bytes(s->d);
    for (uint64_t group = s->next; launch->records && group < s->d->group_count; group++)
        memcpy((char *)launch->records + group * bytes, precedent->records, bytes);
    s->kernel->size.is_unreliable |= precedent->is_unreliable;
    s->kernel->size.is_sampled = launch->is_sampled = launch->model->profile->has_sampled = true;
    s->kernel->samples++;
}

// ---- The dispatch ------------------------------------------------------------------------------

static void set_budgets(GroupSampler *s, const ModelProfile *profile)
{
    const ModelDispatch *d = s->d;
    s->budget = s->exact_budget = UINT64_MAX;
    if (!profile->may_sample)
        return;
    s->budget = SAMPLE_INSTRUCTIONS / (1 + s->kernel->samples);
    bool is_exact = !profile->has_sampled && profile->spent < EXACT_RUN_INSTRUCTIONS;
    s->exact_budget = is_exact ? EXACT_INSTRUCTIONS : 2 * s->budget;
    s->group_budget = d->group_count > 1 ? COSTLY_INSTRUCTIONS : EXACT_INSTRUCTIONS;
}

static void run_and_count(GroupSampler *s)
{
    ModelDispatch *d = s->d;
    d->meters = arena_array(&d->grid.arena, Meter, s->meter_count);
    s->first.meters = arena_array(&d->grid.arena, Meter, s->meter_count);
    s->spread.meters = arena_array(&d->grid.arena, Meter, s->meter_count);
    run_in_order(s);
    bool is_costly = d->spent / s->next >= COSTLY_INSTRUCTIONS / 2;
    bool has_faulted = s->has_stopped && !d->is_misled;
    if (has_faulted || s->first.warps == d->group_count * d->warp_count) {
        add_meters(s->kernel->meters, s->first.meters, s->meter_count, 1);
        s->kernel->size.is_unreliable |= s->is_unreliable;
        return;
    }
    if (s->next < d->group_count && !is_costly && !must_keep_order(s))
        run_spread(s);
    if (!s->is_unreliable || !has_precedent(s))
        set_precedent(s, is_costly);
    follow_precedent(s);
}

void sample_run(ModelDispatch *d)
{
    ModelKernel *kernel = d->launch->kernel;
    ModelProfile *profile = d->launch->model->profile;
    d->enough_at = UINT64_MAX;
    if (!profile || d->launch->is_rerun) {
        for (uint64_t group = 0; group < d->group_count && warps_run_group(d, group); group++)
            device_report_progress(d->launch->dispatcher.kernel->device,
                                   (double)group / (double)d->group_count);
        return;
    }
    GroupSampler s = {d, kernel, .meter_count = kernel->code->instructions.count};
    set_budgets(&s, profile);
    if (has_precedent(&s) &&
        (kernel->precedent.is_costly || kernel->samples >= SAMPLES_OF_A_REPEAT))
        follow_precedent(&s);
    else
        run_and_count(&s);
    kernel->size.groups += d->group_count;
    kernel->size.threads += d->group_count * d->grid.group_threads;
    kernel->size.counted_groups += s.first.groups + s.spread.groups;
    profile->spent += d->spent;
}

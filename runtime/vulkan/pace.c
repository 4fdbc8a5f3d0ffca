#include "vulkan/pace.h"

#include <math.h>
#include <stdlib.h>

#include "core/field.h"

enum {
    GROWTH = 4,            // from one slice to the next, since work may be spread unevenly
    SAMPLING_SLICES = 16,  // at least, in a dispatch larger than any that the kernel has had
    NEGLIGIBLE_SHARE = 64, // one part in this many of the target is not worth measuring
};

bool pace_create(Pace *pace, const gpuc_kernel_desc *kernel)
{
    *pace = (Pace){.size_count = kernel->light ? 0 : kernel->parameter_count};
    pace->known_sizes = calloc(2 * (size_t)pace->size_count + 1, sizeof(double));
    if (pace->known_sizes)
        pace->timed_sizes = pace->known_sizes + pace->size_count;
    return pace->known_sizes;
}

void pace_destroy(Pace *pace)
{
    free(pace->known_sizes);
}

// ---- Predicting --------------------------------------------------------------------------------

static double parameter_size(const PacedDispatch *load, uint32_t place)
{
    gpuc_type type = load->kernel->parameters[place].type;
    gpuc_value value = load->parameters[place];
    if (field_is_float(type))
        return 1;
    return fmax(1, field_is_signed(type) ? fabs((double)value.i) : (double)value.u);
}

static double busy_groups(const PacedDispatch *load, uint64_t groups)
{
    return (double)(groups > load->wave ? groups : load->wave);
}

double pace_predict(const Pace *pace, const PacedDispatch *load)
{
    if (pace->cost == 0)
        return load->target;
    double cost = pace->cost;
    for (uint32_t i = 0; i < pace->size_count; i++)
        cost *= fmax(1, parameter_size(load, i) / pace->known_sizes[i]);
    return cost * load->group_iterations * busy_groups(load, load->groups);
}

// ---- Measuring ---------------------------------------------------------------------------------

bool pace_wants_timing(const Pace *pace, const PacedDispatch *load)
{
    return !pace->timing &&
           (!load->kernel->light || pace_predict(pace, load) > load->target / NEGLIGIBLE_SHARE);
}

void pace_start_timing(Pace *pace, const PacedDispatch *load)
{
    pace->timing = true;
    pace->timed_iterations = load->group_iterations * busy_groups(load, load->groups);
    for (uint32_t i = 0; i < pace->size_count; i++)
        pace->timed_sizes[i] = parameter_size(load, i);
}

// A parameter that has shrunk without making the kernel cheaper, such as an offset or a seed, may
// grow back unsuspected.
void pace_finish_timing(Pace *pace, double elapsed)
{
    double cost = fmax(elapsed, 1) / pace->timed_iterations;
    bool cheaper = cost < pace->cost / 2;
    pace->cost = cheaper ? cost : fmax(cost, pace->cost);
    for (uint32_t i = 0; i < pace->size_count; i++)
        pace->known_sizes[i] = fmax(pace->timed_sizes[i], cheaper ? 1 : pace->known_sizes[i]);
    pace->largest = fmax(pace->largest, pace->timed_iterations);
    pace->timing = false;
}

// ---- Slicing -----------------------------------------------------------------------------------

// Whether the dispatch has iterations about which the earlier ones say little.
static bool needs_sampling(const Pace *pace, const PacedDispatch *load)
{
    return !load->kernel->light &&
           load->group_iterations * (double)load->groups > 2 * pace->largest;
}

// Whole waves, so that no slice leaves the device half idle.
static uint64_t round_slice(const Pace *pace, const PacedDispatch *load, double groups,
                            uint64_t left)
{
    if (needs_sampling(pace, load))
        groups = fmin(groups, (double)load->groups / SAMPLING_SLICES);
    if (groups >= (double)left)
        return left;
    uint64_t rounded = (uint64_t)fmax(1, groups / (double)load->wave) * load->wave;
    return rounded < left ? rounded : left;
}

uint64_t pace_first_slice(const Pace *pace, const PacedDispatch *load)
{
    double affordable =
        pace->cost == 0 ? 0 : (double)load->groups * load->target / pace_predict(pace, load);
    return round_slice(pace, load, affordable, load->groups);
}

uint64_t pace_next_slice(const Pace *pace, const PacedDispatch *load, uint64_t groups,
                         double elapsed, uint64_t left)
{
    double growth = load->target / fmax(elapsed, 1);
    if (!load->kernel->light)
        growth = fmin(growth, GROWTH);
    return round_slice(pace, load, (double)groups * growth, left);
}

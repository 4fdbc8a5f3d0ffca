// One launch does not show what splitting it costs: its results stay scattered, and whoever reads
// them pays. So each kernel has an account, which is credited with the time that splitting saves,
// and charged for the fetching of what it has written. A kernel in debt runs whole.
#include "cluster/choice.h"

#include <limits.h>
#include <math.h>

#define NETWORK_BYTES_IN_A_NANOSECOND 5.0

// A split that takes at most so many times the ideal is taken, with no look at the other axes.
#define GOOD_ENOUGH 1.25

// A debt shrinks by this part of each saving that it forbids, so that a kernel gets another try.
#define FORGIVEN_PART (1.0 / 16)

RankSpeeds speeds_of(const gpuc_profile *profile, uint32_t threads)
{
    const double of_a_gpu = 5000, of_a_core = 100, of_a_core_through_a_driver = 10;
    if (!profile->software)
        return (RankSpeeds){of_a_gpu, .latency = 100e3};
    double of_one = profile->vector_bytes > 0 ? of_a_core : of_a_core_through_a_driver;
    return (RankSpeeds){of_one * threads, .latency = 20e3};
}

static RankSpeeds speeds_in(const ClusterOptions *options)
{
    return speeds_of(&options->cluster->device->info.profile, options->threads);
}

// ---- Times, in nanoseconds ---------------------------------------------------------------------

static double time_to_move(RankSpeeds speeds, double bytes)
{
    return bytes > 0 ? speeds.latency + bytes / NETWORK_BYTES_IN_A_NANOSECOND : 0;
}

static double time_to_fetch(RankSpeeds speeds, const Route *route)
{
    return time_to_move(speeds, route->all_missing_bytes);
}

// The results will be needed some time, which takes a meeting. Merging is as slow as sending.
static double time_to_run(RankSpeeds speeds, const LaunchPlan *plan, const Partition *split)
{
    return plan->work / speeds.work * split->largest_share +
           time_to_move(speeds, 2 * split->later_bytes + 1);
}

// Null if there is none.
static Route *best_split(RankSpeeds speeds, LaunchPlan *plan)
{
    double ideal = plan->work / speeds.work / plan->launch.rank_count + 2 * speeds.latency;
    double least = INFINITY;
    Route *best = NULL;
    for (size_t way = 0; way < partition_count_splits(&plan->launch) && least > GOOD_ENOUGH * ideal;
         way++) {
        Route *route = plan_split_route(plan, way);
        double time = time_to_fetch(speeds, route) + time_to_run(speeds, plan, route->partition);
        bool can_be_gathered =
            plan->launch.desc->reduction_count == 0 || route->partition->later_bytes <= INT_MAX;
        if (time < least && can_be_gathered) {
            best = route;
            least = time;
        }
    }
    return best;
}

// ---- Accounts ----------------------------------------------------------------------------------

void choice_charge(const ClusterOptions *options, Account *writer, double bytes)
{
    writer->debt += time_to_move(speeds_in(options), bytes);
}

static void charge_writers(RankSpeeds speeds, const LaunchPlan *plan, const Route *route)
{
    for (size_t k = 0; k < plan->launch.desc->buffer_count; k++) {
        double bytes = route->missing_bytes[k];
        if (bytes > 0)
            plan->before[k].writer->debt +=
                time_to_fetch(speeds, route) * bytes / route->all_missing_bytes;
    }
}

// To run whole, the kernel would have to gather its operands. Up to that cost, its debt is the
// doing of those that have scattered them since its last launch.
static void pass_debt_on(RankSpeeds speeds, const LaunchPlan *plan, const Route *whole)
{
    Account *own = plan->account;
    for (size_t k = 0; k < plan->launch.desc->buffer_count && own->debt > 0; k++) {
        Account *writer = plan->before[k].writer;
        if (!writer || writer->latest_launch <= own->latest_launch)
            continue;
        double passed = fmin(own->debt, time_to_move(speeds, whole->missing_bytes[k]));
        own->debt -= passed;
        writer->debt += passed;
    }
}

static bool repays_splitting(RankSpeeds speeds, const LaunchPlan *plan, const Route *split,
                             const Route *whole)
{
    double saving = plan->work / speeds.work - time_to_run(speeds, plan, split->partition);
    // What runs on rank 0 alone has to be fetched too, so the account says nothing then.
    double debt = whole->partition ? 0 : fmax(plan->account->debt, 0);
    bool repays = saving + time_to_fetch(speeds, whole) > debt + time_to_fetch(speeds, split);
    plan->account->debt -= repays ? saving : fmin(debt, fmax(saving, 0) * FORGIVEN_PART);
    return repays;
}

// ---- The choice --------------------------------------------------------------------------------

const Route *choice_make(const ClusterOptions *options, LaunchPlan *plan)
{
    RankSpeeds speeds = speeds_in(options);
    const KernelNature *nature = plan->launch.nature;
    Route *route = plan_whole_route(plan, nature->may_vary || options->has_unlike_devices);
    pass_debt_on(speeds, plan, route);
    bool may_repay = options->always_splits ||
                     plan->work / speeds.work + time_to_fetch(speeds, route) > speeds.latency;
    Route *split = may_repay && !nature->obstacle ? best_split(speeds, plan) : NULL;
    if (split && (options->always_splits || repays_splitting(speeds, plan, split, route)))
        route = split;
    charge_writers(speeds, plan, route);
    plan->account->latest_launch = options->cluster->device->launches;
    plan_complete_route(plan, route);
    return route;
}

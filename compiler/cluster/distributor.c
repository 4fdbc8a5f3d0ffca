#include "cluster/distributor.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "cluster/partition.h"
#include "core/dispatcher.h"

enum {
    MAX_PIECES_FOR_A_RANK =
        256 // of one buffer, beyond which it is gathered to keep its books short
};

// What is known of a kernel, and of its latest launch. The next launch is likely to be the same.
typedef struct KernelPlan {
    KernelNature nature;
    Arena arena;
    SharedLaunch launch; // zeroed before the first
    size_t *lengths;     // of its buffers
    double work;         // in nanoseconds
    Partition alone;     // this and the next are worked out when they are first needed
    Partition evenly;
    struct KernelPlan *next;
} KernelPlan;

struct Distributor {
    Arena *arena;
    Arena scratch; // for one launch
    ClusterOptions options;
    Cluster *cluster;
    Map plans; // by gpuc_kernel
    KernelPlan *all_plans;
};

Distributor *distributor_create(Arena *arena, ClusterOptions options)
{
    Distributor *d = arena_new(arena, Distributor);
    *d = (Distributor){arena, {.guard = arena->guard}, options, .cluster = options.cluster};
    return d;
}

void distributor_destroy(Distributor *d)
{
    if (!d)
        return;
    for (KernelPlan *plan = d->all_plans; plan; plan = plan->next)
        arena_destroy(&plan->arena);
    arena_destroy(&d->scratch);
}

static RankSpeeds speeds(const Distributor *d)
{
    return speeds_of(&d->cluster->device->info.profile, d->options.threads);
}

// ---- Plans -------------------------------------------------------------------------------------

static IterationBox box_of(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch)
{
    IterationBox box = {.end = {1, 1, 1}};
    memcpy(box.start, launch->start, desc->axes * sizeof *box.start);
    memcpy(box.end, launch->end, desc->axes * sizeof *box.end);
    return box;
}

static bool is_planned(const KernelPlan *plan, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = plan->launch.desc;
    if (!desc)
        return false;
    const LaunchNumbers *numbers = &plan->launch.numbers;
    for (size_t k = 0; k < desc->parameter_count; k++) {
        if (numbers->is_needed[k] && numbers->scalars[k].u != launch->parameters[k].u)
            return false;
    }
    for (size_t k = 0; k < desc->buffer_count; k++) {
        if (plan->lengths[k] != launch->buffers[k]->count)
            return false;
    }
    IterationBox box = box_of(desc, launch);
    return memcmp(&box, &plan->launch.box, sizeof box) == 0;
}

static void start_plan(const Distributor *d, KernelPlan *plan, const IrKernel *source,
                       const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    Arena *arena = &plan->arena;
    arena_clear(arena);
    plan->launch = (SharedLaunch){
        arena,
        {source, arena_array(arena, gpuc_value, desc->parameter_count),
         arena_array(arena, bool, desc->parameter_count)},
        box_of(desc, launch),
        &plan->nature,
        desc,
        .rank_count = d->cluster->place.size,
    };
    if (desc->axes > 0)
        plan->launch.cuts = kernel->device->backend->find_cuts(kernel, launch);
    plan->lengths = arena_array(arena, size_t, desc->buffer_count);
    for (size_t k = 0; k < desc->buffer_count; k++)
        plan->lengths[k] = launch->buffers[k]->count;
    plan->alone = plan->evenly = (Partition){0};
}

static KernelPlan *plan_for(Distributor *d, const IrKernel *source, const gpuc_kernel *kernel,
                            const gpuc_launch_desc *launch)
{
    KernelPlan *plan =
        map_entry(d->arena, &d->plans, (const void *)&kernel, sizeof(gpuc_kernel *), sizeof *plan);
    if (!plan->nature.merges) {
        *plan = (KernelPlan){
            nature_of(d->arena, source), {.guard = d->arena->guard}, .next = d->all_plans};
        d->all_plans = plan;
    }
    bool is_new = !is_planned(plan, launch);
    if (is_new)
        start_plan(d, plan, source, kernel, launch);
    // A partition that is worked out later may need numbers that nothing has needed so far.
    SharedLaunch *shared = &plan->launch;
    for (size_t k = 0; k < kernel->desc->parameter_count; k++)
        shared->numbers.scalars[k] = launch->parameters[k];
    shared->buffers = launch->buffers;
    if (is_new)
        plan->work = (double)footprint_time(shared->arena, &shared->numbers, shared->box) *
                     box_iterations(shared->box) / speeds(d).work;
    return plan;
}

static const Partition *alone(KernelPlan *plan)
{
    if (!plan->alone.shares)
        plan->alone = partition_alone(&plan->launch);
    return &plan->alone;
}

static const Partition *evenly(KernelPlan *plan)
{
    if (!plan->evenly.shares)
        plan->evenly = partition_evenly(&plan->launch, plan->work);
    return &plan->evenly;
}

// ---- Choosing ----------------------------------------------------------------------------------

static double time_to_move(const Distributor *d, double bytes)
{
    return bytes > 0 ? speeds(d).latency + bytes / NETWORK_BYTES_IN_A_NANOSECOND : 0;
}

static double missing_bytes(const KernelPlan *plan, const Holdings *holdings, uint32_t rank,
                            const RankShare *share)
{
    double bytes = 0;
    for (size_t k = 0; k < plan->launch.desc->buffer_count; k++)
        bytes += holdings_missing_bytes(&holdings[k], rank, share->footprints[k].touched);
    return bytes;
}

// Results that lie on several ranks will have to be brought together some time, so splitting is
// charged one more meeting. The first and the last rank stand for all in the time of a whole
// launch.
static bool repays_splitting(const Distributor *d, KernelPlan *plan, const Holdings *holdings)
{
    uint32_t ranks = plan->launch.rank_count;
    const Partition *p = evenly(plan);
    if (p->later_bytes > INT_MAX)
        return false;
    double fetched = 0;
    for (uint32_t rank = 0; rank < ranks; rank++)
        fetched = fmax(fetched, missing_bytes(plan, holdings, rank, &p->shares[rank]));
    const RankShare *whole = &alone(plan)->shares[0];
    double gathered = fmax(missing_bytes(plan, holdings, 0, whole),
                           missing_bytes(plan, holdings, ranks - 1, whole));
    return d->options.always_splits || plan->work * p->largest_share + time_to_move(d, fetched) +
                                               time_to_move(d, p->later_bytes + 1) <
                                           plan->work + time_to_move(d, gathered);
}

static bool has_scattered_buffer(const SharedLaunch *launch)
{
    for (size_t k = 0; k < launch->desc->buffer_count; k++) {
        if (launch->buffers[k]->holdings)
            return true;
    }
    return false;
}

// Null if every rank is to run all of it.
static const Partition *choose(const Distributor *d, KernelPlan *plan, const Holdings *holdings)
{
    bool may_repay = d->options.always_splits || plan->work > speeds(d).latency ||
                     has_scattered_buffer(&plan->launch);
    if (!plan->nature.obstacle && may_repay && repays_splitting(d, plan, holdings))
        return evenly(plan);
    return plan->nature.may_vary || d->options.has_unlike_devices ? alone(plan) : NULL;
}

// ---- Moving elements ---------------------------------------------------------------------------

static int compare_transfers(const void *left, const void *right)
{
    const Transfer *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return (a->to > b->to) - (a->to < b->to);
}

// Puts those of one buffer, from `start` on, so that the same elements go to their ranks in a row.
static void sort_transfers(Transfers *transfers, size_t start)
{
    if (transfers->count > start)
        qsort(transfers->items + start, transfers->count - start, sizeof(Transfer),
              compare_transfers);
}

// Changes can be told only from originals that are the same on both sides. Elements that nobody has
// written yet need not be, since zeros that nothing reads are left out.
static void level_originals(const Holdings *h, Transfers merges, Transfers *transfers)
{
    for (const Transfer *t = merges.items; t < merges.items + merges.count; t++) {
        IntervalSet elements = intervals_between(h->arena, t->first, (Wide)t->first + t->count - 1);
        elements = intervals_without(h->arena, elements, h->owners.elements);
        for (size_t k = 0; t->rule == MERGE_CHANGES && k < elements.count; k++) {
            Interval x = elements.items[k];
            vec_push(h->arena, transfers,
                     (Transfer){h->buffer, (size_t)x.low, (size_t)(x.high - x.low + 1), t->to,
                                t->from, .rule = MERGE_REPLACE});
        }
    }
}

static gpuc_status fetch(Distributor *d, KernelPlan *plan, const Partition *p, Holdings *holdings)
{
    Transfers transfers = {0};
    for (size_t k = 0; k < plan->launch.desc->buffer_count; k++) {
        size_t start = transfers.count;
        for (uint32_t rank = 0; holdings[k].buffer->holdings && rank < plan->launch.rank_count;
             rank++) {
            const RankShare *share = p ? &p->shares[rank] : &alone(plan)->shares[0];
            holdings_fetch(&holdings[k], rank, share->footprints[k].touched, &transfers);
        }
        if (p)
            level_originals(&holdings[k], p->merges[k], &transfers);
        sort_transfers(&transfers, start);
        if (p)
            holdings_change(&holdings[k], &p->written[k]);
        holdings_write(&holdings[k]);
    }
    return cluster_transfer(d->cluster, transfers.items, transfers.count);
}

static gpuc_status gather(Distributor *d, gpuc_buffer *buffer, IntervalSet wanted, uint32_t ranks)
{
    Holdings holdings = holdings_read(&d->scratch, buffer, d->cluster->place.size);
    Transfers transfers = {0};
    for (uint32_t rank = 0; rank < ranks; rank++)
        holdings_fetch(&holdings, rank, wanted, &transfers);
    sort_transfers(&transfers, 0);
    if (ranks == holdings.rank_count && intervals_size(wanted) == (Wide)buffer->count)
        holdings_forget(buffer);
    else
        holdings_write(&holdings);
    return cluster_transfer(d->cluster, transfers.items, transfers.count);
}

gpuc_status distributor_gather(Distributor *d, gpuc_buffer *buffer, size_t first, size_t count,
                               bool for_root_alone)
{
    gpuc_status status = GPUC_OK;
    arena_clear(&d->scratch);
    if (buffer && buffer->holdings)
        status = gather(d, buffer, intervals_between(&d->scratch, first, (Wide)first + count - 1),
                        for_root_alone ? 1 : d->cluster->place.size);
    return status == GPUC_OK ? cluster_check_faults(d->cluster) : status;
}

// A device of its own copies all, since that is quick and it has no way to copy a part.
gpuc_status distributor_copy(Distributor *d, gpuc_buffer *to, gpuc_buffer *from)
{
    arena_clear(&d->scratch);
    Holdings holdings = holdings_read(&d->scratch, from, d->cluster->place.size);
    gpuc_status status = GPUC_OK;
    if (from->holdings && to->resident && buffer_is_on_host(to)) {
        IntervalSet held = holdings_of(&holdings, d->cluster->place.rank);
        size_t stride = from->layout.stride;
        for (const Interval *x = held.items; x < held.items + held.count; x++)
            memcpy((char *)to->contents + (size_t)x->low * stride,
                   (char *)from->contents + (size_t)x->low * stride,
                   (size_t)(x->high - x->low + 1) * stride);
        to->uploaded |= from->uploaded;
    } else {
        status = gpuc_buffer_copy(to, from);
    }
    holdings.buffer = to;
    holdings_write(&holdings);
    return status;
}

// ---- Running -----------------------------------------------------------------------------------

static gpuc_status run_box(gpuc_kernel *kernel, const gpuc_launch_desc *launch, IterationBox box)
{
    gpuc_launch_desc own = *launch;
    memcpy(own.start, box.start, kernel->desc->axes * sizeof *box.start);
    memcpy(own.end, box.end, kernel->desc->axes * sizeof *box.end);
    return box_iterations(box) > 0 ? kernel->device->backend->launch(kernel, &own) : GPUC_OK;
}

// Every rank folds all the records, in the order in which one device would.
static gpuc_status run_parts(Distributor *d, gpuc_kernel *kernel, const gpuc_launch_desc *launch,
                             const RankShare *shares)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    RankPlace place = d->cluster->place;
    size_t *starts = arena_array(&d->scratch, size_t, place.size + 1);
    for (uint32_t rank = 0; rank < place.size; rank++)
        starts[rank + 1] = shares[rank].end_part * reduce_group_bytes(desc);
    uint32_t *records = arena_alloc(&d->scratch, starts[place.size], 1);
    LaunchShare share = {shares[place.rank].first_part, shares[place.rank].end_part,
                         .records = (char *)records};
    kernel->share = &share;
    gpuc_status status =
        share.first < share.end ? kernel->device->backend->launch(kernel, launch) : GPUC_OK;
    kernel->share = NULL;
    if (status == GPUC_OK)
        status = cluster_gather(d->cluster, share.records, starts);
    if (status != GPUC_OK)
        return status;
    Total *totals = reduce_create_totals(desc);
    if (!totals)
        return device_out_of_memory(kernel->device);
    reduce_load_totals(desc, launch, totals);
    reduce_fold_records(desc, totals, records,
                        shares[place.size - 1].end_part * desc->records_per_group);
    reduce_store_totals(desc, launch, totals);
    free(totals);
    return GPUC_OK;
}

static gpuc_status run_share(Distributor *d, gpuc_kernel *kernel, const gpuc_launch_desc *launch,
                             const Partition *p)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    Transfers merges = {0};
    for (size_t k = 0; k < desc->buffer_count; k++) {
        for (size_t i = 0; i < p->merges[k].count; i++) {
            vec_push(&d->scratch, &merges, p->merges[k].items[i]);
            vec_last(&merges).buffer = launch->buffers[k];
        }
    }
    gpuc_status status = cluster_keep_originals(d->cluster, merges.items, merges.count);
    d->cluster->may_have_faults |= desc->site_count > 0;
    if (status == GPUC_OK)
        status = desc->reduction_count > 0
                     ? run_parts(d, kernel, launch, p->shares)
                     : run_box(kernel, launch, p->shares[d->cluster->place.rank].box);
    return status == GPUC_OK ? cluster_transfer(d->cluster, merges.items, merges.count) : status;
}

static gpuc_status shorten_books(Distributor *d, const Holdings *holdings, size_t count)
{
    gpuc_status status = GPUC_OK;
    for (const Holdings *h = holdings; status == GPUC_OK && h < holdings + count; h++) {
        if (h->owners.ranks.count > (size_t)MAX_PIECES_FOR_A_RANK * h->rank_count)
            status =
                gather(d, h->buffer, intervals_between(h->arena, 0, (Wide)h->buffer->count - 1),
                       h->rank_count);
    }
    return status;
}

gpuc_status distributor_launch(Distributor *d, const IrKernel *source, const uint32_t *axis_order,
                               gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    arena_clear(&d->scratch);
    KernelPlan *plan = plan_for(d, source, kernel, launch);
    plan->launch.axis_order = axis_order;
    Holdings *holdings = arena_array(&d->scratch, Holdings, desc->buffer_count);
    for (size_t k = 0; k < desc->buffer_count; k++)
        holdings[k] = holdings_read(&d->scratch, launch->buffers[k], d->cluster->place.size);

    const Partition *p = choose(d, plan, holdings);
    gpuc_status status = fetch(d, plan, p, holdings);
    // Nothing that comes after a fault may reach the host, or be traced.
    if (status == GPUC_OK && (desc->trace_count > 0 || (!p && desc->reduction_count > 0)))
        status = cluster_check_faults(d->cluster);
    if (status == GPUC_OK)
        status =
            p ? run_share(d, kernel, launch, p) : kernel->device->backend->launch(kernel, launch);
    return status == GPUC_OK ? shorten_books(d, holdings, desc->buffer_count) : status;
}

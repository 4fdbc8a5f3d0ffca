#include "cluster/distributor.h"

#include <math.h>
#include <string.h>

#include "cluster/choice.h"
#include "core/dispatcher.h"

enum {
    MAX_PIECES_FOR_A_RANK = 256 // beyond which a buffer is gathered, to keep its books short
};

struct Distributor {
    Arena scratch; // for one call
    ClusterOptions options;
    Cluster *cluster;
    Planner planner;
};

Distributor *distributor_create(Arena *arena, ClusterOptions options)
{
    Distributor *d = arena_new(arena, Distributor);
    *d = (Distributor){{.guard = arena->guard},
                       options,
                       options.cluster,
                       {arena, .rank_count = options.cluster->place.size}};
    return d;
}

void distributor_destroy(Distributor *d)
{
    if (!d)
        return;
    planner_destroy(&d->planner);
    arena_destroy(&d->scratch);
}

// ---- Moving elements ---------------------------------------------------------------------------

// Makes one list of those for each buffer.
static Transfers bind(Distributor *d, const Transfers *lists, gpuc_buffer *const *buffers,
                      size_t count)
{
    size_t total = 0;
    for (size_t k = 0; k < count; k++)
        total += lists[k].count;
    Transfers all = {arena_array(&d->scratch, Transfer, total), 0, total};
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < lists[k].count; i++) {
            all.items[all.count] = lists[k].items[i];
            all.items[all.count++].buffer = buffers[k];
        }
    }
    return all;
}

static IntervalSet all_elements(Distributor *d, const gpuc_buffer *buffer)
{
    return intervals_between(&d->scratch, 0, (Wide)buffer->count - 1);
}

// For the first so many ranks.
static gpuc_status gather(Distributor *d, gpuc_buffer *buffer, IntervalSet wanted, uint32_t ranks)
{
    Holdings holdings = holdings_read(&d->scratch, buffer, d->cluster->place.size);
    double missing = fmax(holdings_count_missing(&holdings, 0, wanted),
                          holdings_count_missing(&holdings, ranks - 1, wanted));
    choice_charge(&d->options, holdings.writer, missing * buffer->layout.stride);
    Transfers transfers = {0};
    for (uint32_t rank = 0; rank < ranks; rank++)
        holdings_fetch(&holdings, rank, wanted, &transfers);
    transfers_sort(transfers);
    if (ranks == holdings.rank_count && intervals_size(wanted) == (Wide)buffer->count)
        holdings_forget(buffer);
    else
        holdings_write(&holdings, buffer);
    transfers = bind(d, &transfers, &buffer, 1);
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

// Both are in the host's memory. The pages of the other elements stay untouched.
static gpuc_status copy_elements(gpuc_buffer *to, const gpuc_buffer *from, IntervalSet elements)
{
    if (!to->resident || to->is_lent) {
        buffer_adopt(to, (ArrayBytes){0}, false);
        to->is_overwritten = true;
    }
    gpuc_status status = buffer_make_resident(to, from->widened);
    size_t stride = from->layout.stride;
    for (size_t k = 0; status == GPUC_OK && k < elements.count; k++) {
        Interval x = elements.items[k];
        memcpy((char *)to->contents + (size_t)x.low * stride,
               (const char *)from->contents + (size_t)x.low * stride,
               (size_t)(x.high - x.low + 1) * stride);
    }
    to->uploaded |= from->uploaded;
    return status;
}

// A device of its own copies all, since that is quick and it has no way to copy a part.
gpuc_status distributor_copy(Distributor *d, gpuc_buffer *to, gpuc_buffer *from)
{
    arena_clear(&d->scratch);
    Holdings holdings = holdings_read(&d->scratch, from, d->cluster->place.size);
    holdings_write(&holdings, to);
    if (!from->holdings || !buffer_is_on_host(from))
        return gpuc_buffer_copy(to, from);
    return copy_elements(to, from,
                         holdings_of(&holdings, d->cluster->place.rank, all_elements(d, from)));
}

static gpuc_status fetch(Distributor *d, const Route *route, gpuc_buffer *const *buffers,
                         size_t count)
{
    for (size_t k = 0; k < count; k++)
        holdings_write(&route->after[k], buffers[k]);
    Transfers fetches = bind(d, route->fetches, buffers, count);
    return cluster_transfer(d->cluster, fetches.items, fetches.count);
}

static gpuc_status shorten_books(Distributor *d, const Route *route, gpuc_buffer *const *buffers,
                                 size_t count)
{
    uint32_t ranks = d->cluster->place.size;
    gpuc_status status = GPUC_OK;
    for (size_t k = 0; status == GPUC_OK && k < count; k++) {
        if (route->after[k].owners.ranks.count > (size_t)MAX_PIECES_FOR_A_RANK * ranks)
            status = gather(d, buffers[k], all_elements(d, buffers[k]), ranks);
    }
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
    Transfers merges = bind(d, p->merges, launch->buffers, desc->buffer_count);
    gpuc_status status = cluster_keep_originals(d->cluster, merges.items, merges.count);
    d->cluster->may_have_faults |= desc->site_count > 0;
    if (status == GPUC_OK)
        status = desc->reduction_count > 0
                     ? run_parts(d, kernel, launch, p->shares)
                     : run_box(kernel, launch, p->shares[d->cluster->place.rank].box);
    return status == GPUC_OK ? cluster_transfer(d->cluster, merges.items, merges.count) : status;
}

gpuc_status distributor_launch(Distributor *d, const IrKernel *source, const EmittedKernel *emitted,
                               gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    arena_clear(&d->scratch);
    const Route *route =
        choice_make(&d->options, planner_find(&d->planner, source, emitted, kernel, launch));
    const Partition *p = route->partition;
    gpuc_status status = fetch(d, route, launch->buffers, desc->buffer_count);
    // Nothing that comes after a fault may reach the host, or be traced.
    if (status == GPUC_OK && (desc->trace_count > 0 || (!p && desc->reduction_count > 0)))
        status = cluster_check_faults(d->cluster);
    if (status == GPUC_OK)
        status =
            p ? run_share(d, kernel, launch, p) : kernel->device->backend->launch(kernel, launch);
    return status == GPUC_OK ? shorten_books(d, route, launch->buffers, desc->buffer_count)
                             : status;
}

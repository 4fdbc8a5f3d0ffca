// Finishes reductions. Each dispatch covers a tile of the iterations and fills a bounded buffer
// with partial records, which the host folds in order. Tiles and runs depend only on the iteration
// counts, the kernel and the device, so a float result has the same bits every time.
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/dispatcher.h"
#include "core/field.h"
#include "core/product.h"

enum {
    PARTIAL_WORDS = 1 << 20, // in the buffer, unless one group needs more
    // Enough threads to fill a device. More would only write more records.
    HARDWARE_THREADS = 1 << 18,
    SOFTWARE_THREADS = 1 << 12,
    // Short iterations get fewer threads, down to this share, so that each repays its record.
    FEWEST_THREADS_SHARE = 16,
    ITERATIONS_FOR_A_WORD = 64,
    // No slice is shorter than a thread's run, so long iterations get short runs.
    HEAVY_RUN = 32,
};

// ---- Folding -----------------------------------------------------------------------------------

static double fold_floats(gpuc_reduce_op op, double total, double term)
{
    if (op == GPUC_REDUCE_ADD)
        return total + term;
    if (op == GPUC_REDUCE_MUL)
        return total * term;
    bool beyond = op == GPUC_REDUCE_MIN ? term < total : term > total;
    return beyond || isnan(term) ? term : total;
}

// Sums and products wrap at 64 bits, and again at the target's width when they are stored.
static uint64_t fold_integers(gpuc_reduce_op op, bool is_signed, gpuc_value total, gpuc_value term)
{
    bool below = is_signed ? term.i < total.i : term.u < total.u;
    switch (op) {
    case GPUC_REDUCE_ADD:
        return total.u + term.u;
    case GPUC_REDUCE_MUL:
        return total.u * term.u;
    case GPUC_REDUCE_MIN:
        return below ? term.u : total.u;
    case GPUC_REDUCE_MAX:
        return below ? total.u : term.u;
    case GPUC_REDUCE_AND:
        return total.u & term.u;
    case GPUC_REDUCE_OR:
        return total.u | term.u;
    case GPUC_REDUCE_XOR:
        break;
    }
    return total.u ^ term.u;
}

static double sum_of_pair(double first, double second)
{
    return isinf(first) && second != 0 ? ldexp(second, GPUC_LARGE_SUM_EXPONENT) : first - second;
}

static void fold_factor(Total *total, double significand, int64_t exponent)
{
    product_fold(&total->value.f, &total->exponent, significand);
    total->exponent += exponent;
}

static void fold_partial(const gpuc_reduction *reduction, Total *total, const uint32_t *words)
{
    gpuc_value *value = &total->value, term = field_load(reduction->partial_type, words);
    bool paired = reduction->partial_type == GPUC_F32;
    if (!field_is_float(reduction->type))
        value->u = fold_integers(reduction->op, field_is_signed(reduction->type), *value, term);
    else if (paired && reduction->op == GPUC_REDUCE_ADD)
        value->f += sum_of_pair(term.f, field_load(GPUC_F32, words + 1).f);
    else if (paired && reduction->op == GPUC_REDUCE_MUL)
        fold_factor(total, term.f, field_load(GPUC_I32, words + 1).i);
    else
        value->f = fold_floats(reduction->op, value->f, term.f);
}

static void fold_target(const gpuc_reduction *reduction, Total *restrict totals,
                        const uint32_t *restrict words)
{
    uint32_t count = reduction->count, step = gpuc_partial_words(reduction);
    // Counts are the only records that come in bulk.
    if (reduction->op == GPUC_REDUCE_ADD && reduction->partial_type == GPUC_U32) {
        for (uint32_t element = 0; element < count; element++)
            totals[element].value.u += words[element];
        return;
    }
    for (size_t element = 0; element < count; element++)
        fold_partial(reduction, &totals[element], &words[element * step]);
}

void reduce_fold_records(const gpuc_kernel_desc *desc, Total *totals, const uint32_t *words,
                         uint64_t count)
{
    for (; count > 0; count--) {
        Total *total = totals;
        for (uint32_t i = 0; i < desc->reduction_count; i++) {
            const gpuc_reduction *reduction = &desc->reductions[i];
            fold_target(reduction, total, words);
            total += reduction->count;
            words += (size_t)reduction->count * gpuc_partial_words(reduction);
        }
    }
}

static void exchange_totals(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch,
                            Total *total, bool store)
{
    for (uint32_t i = 0; i < desc->reduction_count; i++) {
        gpuc_type type = desc->reductions[i].type;
        for (size_t element = 0; element < desc->reductions[i].count; element++, total++) {
            char *address = (char *)launch->reductions[i] + element * field_size(type);
            if (store)
                field_store(type, address, product_finish(total->value, total->exponent));
            else
                *total = (Total){field_load(type, address), 0};
        }
    }
}

// ---- Planning ----------------------------------------------------------------------------------

typedef struct {
    Tiling tiling;
    uint32_t run;
    uint64_t group_iterations;
    uint64_t group_words; // of partial records
} Plan;

uint64_t reduce_record_words(const gpuc_kernel_desc *desc)
{
    uint64_t words = 0;
    for (uint32_t i = 0; i < desc->reduction_count; i++)
        words += (uint64_t)desc->reductions[i].count * gpuc_partial_words(&desc->reductions[i]);
    return words;
}

static uint64_t group_words(const gpuc_kernel_desc *desc)
{
    return larger(reduce_record_words(desc) * desc->records_per_group, 1);
}

static Plan make_plan(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    const gpuc_profile *profile = &kernel->device->info.profile;
    Plan plan = {.tiling = tiling_start(desc, launch), .group_words = group_words(desc)};
    uint64_t threads = desc->group_size[0];
    uint64_t max_groups =
        smaller(larger(PARTIAL_WORDS / plan.group_words, 1),
                smaller(profile->max_group_count[0], dispatcher_max_groups(kernel, launch)));

    uint64_t iterations = 1;
    for (int axis = 0; axis < 3; axis++)
        iterations = smaller(iterations * plan.tiling.size[axis], MAX_TILE);
    uint64_t wanted = profile->software ? SOFTWARE_THREADS : HARDWARE_THREADS;
    uint64_t worth_a_record = iterations * threads / (ITERATIONS_FOR_A_WORD * plan.group_words);
    if (desc->light)
        wanted = smaller(wanted, larger(worth_a_record, wanted / FEWEST_THREADS_SHARE));
    plan.run = (uint32_t)smaller(divide_up(iterations, smaller(wanted, max_groups * threads)),
                                 desc->max_run);
    if (!desc->light)
        plan.run = (uint32_t)smaller(plan.run,
                                     larger(HEAVY_RUN, plan.group_words / desc->records_per_group));
    plan.group_iterations = threads * plan.run;

    uint64_t room = smaller(max_groups * plan.group_iterations, MAX_TILE);
    for (int axis = 0; axis < 3; axis++) {
        plan.tiling.tile[axis] = smaller(plan.tiling.size[axis], room);
        assert(plan.tiling.tile[axis] > 0);
        room /= plan.tiling.tile[axis];
    }
    return plan;
}

// ---- Running -----------------------------------------------------------------------------------

Total *reduce_create_totals(const gpuc_kernel_desc *desc)
{
    size_t elements = 0;
    for (uint32_t i = 0; i < desc->reduction_count; i++)
        elements += desc->reductions[i].count;
    return calloc(larger(elements, 1), sizeof(Total));
}

size_t reduce_group_bytes(const gpuc_kernel_desc *desc)
{
    return group_words(desc) * sizeof(uint32_t);
}

size_t reduce_buffer_bytes(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    Plan plan = make_plan(kernel, launch);
    const uint64_t *tile = plan.tiling.tile;
    return divide_up(tile[0] * tile[1] * tile[2], plan.group_iterations) *
           reduce_group_bytes(kernel->desc);
}

LaunchCuts reduce_find_cuts(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    Plan plan = make_plan(kernel, launch);
    const uint64_t *tile = plan.tiling.tile;
    return (LaunchCuts){{tile[0], tile[1], tile[2]}, {0, 1, 2}, plan.group_iterations};
}

void reduce_load_totals(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch, Total *totals)
{
    exchange_totals(desc, launch, totals, false);
}

// `*part` is the number of the dispatch's first group, and moves past its last.
static gpuc_status dispatch_share(const Dispatcher *dispatcher, const gpuc_parameter_header *header,
                                  uint64_t groups, const uint32_t *records, uint64_t *part)
{
    LaunchShare *share = dispatcher->kernel->share;
    uint64_t first = larger(share->first, *part), end = smaller(share->end, *part + groups);
    share->skipped_groups = first - *part;
    *part += groups;
    if (first >= end)
        return GPUC_OK;
    gpuc_status status = dispatcher->dispatch(dispatcher->context, header,
                                              (uint32_t[]){(uint32_t)(end - first), 1, 1});
    size_t bytes = reduce_group_bytes(dispatcher->kernel->desc);
    if (status == GPUC_OK)
        memcpy(share->records + first * bytes,
               (const char *)records + share->skipped_groups * bytes, (end - first) * bytes);
    return status;
}

// Without `totals`, it folds nothing.
static gpuc_status run_plan(const Dispatcher *dispatcher, const uint32_t *records, Total *totals)
{
    const gpuc_kernel_desc *desc = dispatcher->kernel->desc;
    Plan plan = make_plan(dispatcher->kernel, dispatcher->launch);
    gpuc_parameter_header header = {.two = 2, .run = plan.run};
    bool is_shared = dispatcher->kernel->share && records;
    for (uint64_t part = 0; tiling_next(&plan.tiling, &header);) {
        uint64_t iterations = (uint64_t)header.count[0] * header.count[1] * header.count[2];
        uint64_t groups = divide_up(iterations, plan.group_iterations);
        gpuc_status status = is_shared ? dispatch_share(dispatcher, &header, groups, records, &part)
                                       : dispatcher->dispatch(dispatcher->context, &header,
                                                              (uint32_t[]){(uint32_t)groups, 1, 1});
        if (status != GPUC_OK)
            return status;
        if (totals && !is_shared)
            reduce_fold_records(desc, totals, records, groups * desc->records_per_group);
    }
    return GPUC_OK;
}

gpuc_status reduce_run(const Dispatcher *dispatcher, const uint32_t *records, Total *totals)
{
    reduce_load_totals(dispatcher->kernel->desc, dispatcher->launch, totals);
    return run_plan(dispatcher, records, totals);
}

void reduce_store_totals(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch,
                         Total *totals)
{
    exchange_totals(desc, launch, totals, true);
}

// ---- Records that are kept for later -----------------------------------------------------------

bool reduce_is_one_dispatch(const gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    for (uint32_t axis = 0; axis < kernel->desc->axes; axis++) {
        if (launch->start[axis] >= launch->end[axis])
            return false;
    }
    Tiling tiling = make_plan(kernel, launch).tiling;
    return memcmp(tiling.tile, tiling.size, sizeof tiling.size) == 0;
}

gpuc_status reduce_run_keeping(const Dispatcher *dispatcher)
{
    return run_plan(dispatcher, NULL, NULL);
}

gpuc_value reduce_fold_one(const gpuc_reduction *target, gpuc_value first, const uint32_t *words,
                           uint64_t step, uint64_t count)
{
    Total total = {.value = first};
    for (uint64_t record = 0; record < count; record++)
        fold_partial(target, &total, &words[record * step]);
    unsigned char stored[sizeof first];
    field_store(target->type, stored, product_finish(total.value, total.exponent));
    return field_load(target->type, stored);
}

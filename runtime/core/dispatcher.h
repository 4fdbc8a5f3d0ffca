// The host's side of docs/kernel-abi.md, for any backend that runs compiled kernels: a launch as
// the dispatches that cover it, and the records of reductions and traces that those leave.
#ifndef CORE_DISPATCHER_H
#define CORE_DISPATCHER_H

#include "core/backend.h"
#include "core/sizes.h"

// One launch, and the backend's way to run a part of it.
typedef struct {
    gpuc_kernel *kernel;
    const gpuc_launch_desc *launch;
    // If the kernel has reductions, its partial records are complete when this returns.
    gpuc_status (*dispatch)(void *context, const gpuc_parameter_header *header,
                            const uint32_t groups[3]);
    void *context;
} Dispatcher;

// ---- dispatcher.c ------------------------------------------------------------------------------

// Walks the tiles of a box: a `forall`'s iterations, or a `gpu fn`'s groups.
typedef struct {
    int64_t start[3];
    uint64_t size[3];
    uint64_t tile[3]; // the caller's to choose; at most MAX_TILE each
    uint64_t done[3];
} Tiling;

enum {
    MAX_TILE = 1 << 30
};

Tiling tiling_start(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch);

// Sets the header's `first` and `count` to the next tile, or returns false.
bool tiling_next(Tiling *tiling, gpuc_parameter_header *header);

// Fills desc->parameter_bytes, but for the addresses of buffers.
void dispatcher_write_parameters(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch,
                                 const gpuc_parameter_header *header, char *block);

// The most groups of one dispatch that spilled words leave room for, and the bytes of those words.
uint64_t dispatcher_max_groups(const gpuc_kernel *kernel, const gpuc_launch_desc *launch);
size_t dispatcher_spilled_bytes(const gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// Runs a launch without reductions.
gpuc_status dispatcher_cover_grid(const Dispatcher *dispatcher);

// As Backend.find_cuts.
LaunchCuts dispatcher_find_cuts(const gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// What a kernel wants of a device, whose driver does not enforce its own limits.
typedef struct {
    uint64_t wanted;
    uint64_t limit;
    const char *unit;
    const char *name; // in the Vulkan specification
} Demand;

gpuc_status dispatcher_check_limits(gpuc_kernel *kernel, const Demand *demands, size_t count);
gpuc_status dispatcher_check_group(gpuc_kernel *kernel, const uint64_t size[3]);

// ---- reduce.c ----------------------------------------------------------------------------------

// An element of a reduction's target, while records are folded into it.
typedef struct {
    gpuc_value value;
    int64_t exponent; // of a product, as in core/product.h
} Total;

// One for each element of every target, in order. From malloc, and null without memory.
Total *reduce_create_totals(const gpuc_kernel_desc *desc);

// The partial records of one group, and the room for those of the launch's largest dispatch.
size_t reduce_group_bytes(const gpuc_kernel_desc *desc);
size_t reduce_buffer_bytes(const gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// A tile is a dispatch, and a part is one of its groups.
LaunchCuts reduce_find_cuts(const gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// The first and second steps of reduce_run, for a backend that cuts its launches itself.
void reduce_load_totals(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch,
                        Total *totals);
void reduce_fold_records(const gpuc_kernel_desc *desc, Total *totals, const uint32_t *words,
                         uint64_t count);

// Runs a launch whose dispatches write to `records`. Leaves in `totals` the targets with every
// term folded in, and the targets themselves as they were.
gpuc_status reduce_run(const Dispatcher *dispatcher, const uint32_t *records, Total *totals);
void reduce_store_totals(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch,
                         Total *totals);

// For kernel_launch_keeping: whether the launch is exactly one dispatch, and that dispatch.
bool reduce_is_one_dispatch(const gpuc_kernel *kernel, const gpuc_launch_desc *launch);
gpuc_status reduce_run_keeping(const Dispatcher *dispatcher);

uint64_t reduce_record_words(const gpuc_kernel_desc *desc);

// The total of one element of a target, which starts as `first`. Its partial results lie `step`
// words apart.
gpuc_value reduce_fold_one(const gpuc_reduction *target, gpuc_value first, const uint32_t *words,
                           uint64_t step, uint64_t count);

// ---- trace.c: each takes the trace buffer, which starts with its header ------------------------

size_t trace_buffer_bytes(const gpuc_kernel_desc *desc);
void trace_start(gpuc_trace_header *header);

// Comes after a run. If it gives false, lines were lost: the header is then ready for another run
// from the same buffers, which records fewer.
bool trace_sort(const gpuc_kernel_desc *desc, gpuc_trace_header *header);

gpuc_status trace_log_lines(const gpuc_kernel *kernel, gpuc_trace_header *header);

#endif

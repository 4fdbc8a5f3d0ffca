// Runs a launch, at once and to its end. A fault is kept until the host waits, as on any device.
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/device.h"

// What the caches are taken to hold. A system reports those of the whole socket, even to a guest.
enum {
    LEAST_CACHE_BYTES = 24 << 20,
    CACHE_BYTES_FOR_A_CORE = 4 << 20,
};

typedef struct {
    Cpu *cpu;
    gpuc_kernel *kernel;
    const gpuc_launch_desc *launch;
    const CpuKernel *code;
    Blocks blocks;
    CpuCall common; // what all blocks share
    size_t record_bytes;
    Total *totals; // null without reductions

    uint64_t round_start; // the first of the blocks that are being shared out
    // The earliest block that has faulted. Later ones need not run, unless they have lines to
    // print.
    _Atomic uint64_t faulty_block;
    double next_report;  // of progress
    uint64_t own_blocks; // that the caller has run
    bool has_reported;
} CpuLaunch;

// ---- One block ---------------------------------------------------------------------------------

static void run_groups(const CpuLaunch *l, CpuCall *call, const gpuc_fault_record *fault)
{
    CpuCall box = *call;
    for (int axis = 0; axis < 3; axis++)
        call->count[axis] = (unsigned)l->blocks.size[axis];
    for (unsigned z = 0; z < box.count[2]; z++) {
        for (unsigned y = 0; y < box.count[1]; y++) {
            for (unsigned x = 0; x < box.count[0] && (!fault->site || call->traces); x++) {
                if (*call->is_interrupted)
                    return;
                call->first[0] = box.first[0] + (int)x;
                call->first[1] = box.first[1] + (int)y;
                call->first[2] = box.first[2] + (int)z;
                l->code->run(call);
            }
        }
    }
}

static void note_fault(CpuLaunch *l, Core *core, uint64_t block, const gpuc_fault_record *fault)
{
    if (block < core->faulty_block) {
        core->faulty_block = block;
        core->fault = *fault;
    }
    uint64_t earliest = l->faulty_block;
    while (block < earliest && !atomic_compare_exchange_weak(&l->faulty_block, &earliest, block))
        continue;
}

// Only the caller's thread may call the observer. It takes the others to be as far on.
static void report_progress(CpuLaunch *l)
{
    gpuc_device *device = l->kernel->device;
    l->own_blocks++;
    if (!device->desc.observer.progress || l->blocks.count == 1 || gpuc_clock() < l->next_report)
        return;
    l->next_report = gpuc_clock() + device->desc.max_dispatch_ms * 1e6;
    uint64_t done = smaller(l->own_blocks * l->cpu->core_count, l->blocks.count - 1);
    device_report_progress(device, (double)done / (double)l->blocks.count);
    l->has_reported = true;
}

static void run_block(void *context, uint32_t thread, uint32_t number)
{
    CpuLaunch *l = context;
    uint64_t block = l->round_start + number;
    if ((block > atomic_load_explicit(&l->faulty_block, memory_order_relaxed) &&
         !l->common.traces) ||
        device_is_interrupted(l->kernel->device))
        return;
    Core *core = &l->cpu->cores[thread];
    gpuc_fault_record fault = {0};
    CpuCall call = l->common;
    call.records = l->totals ? l->cpu->records.data + number * l->record_bytes : NULL;
    call.fault = &fault;
    call.scratch = core->scratch.data;
    blocks_locate(&l->blocks, block, call.first, call.count);
    if (l->kernel->desc->axes > 0)
        l->code->run(&call);
    else
        run_groups(l, &call, &fault);
    if (fault.site)
        note_fault(l, core, block, &fault);
    if (thread == 0)
        report_progress(l);
}

// ---- All blocks --------------------------------------------------------------------------------

static bool is_shared_out(const CpuLaunch *l)
{
    return l->blocks.count > 1 && l->cpu->core_count > 1;
}

static void run_round(CpuLaunch *l, uint32_t count)
{
    if (is_shared_out(l)) {
        pool_run(l->cpu->pool, count, run_block, l);
        return;
    }
    for (uint32_t number = 0; number < count; number++)
        run_block(l, 0, number);
}

static void collect_fault(CpuLaunch *l)
{
    for (Core *core = l->cpu->cores; core < l->cpu->cores + l->cpu->core_count; core++) {
        if (core->faulty_block == l->faulty_block)
            fault_read_record(&l->cpu->fault, l->kernel, core->fault);
        core->faulty_block = UINT64_MAX;
    }
    l->cpu->fault.launch = l->kernel->device->launches;
}

static void run_blocks(CpuLaunch *l)
{
    const gpuc_kernel_desc *desc = l->kernel->desc;
    if (l->totals)
        reduce_load_totals(desc, l->launch, l->totals);
    l->faulty_block = UINT64_MAX;
    const LaunchShare *share = l->kernel->share;
    uint64_t end = share ? share->end : l->blocks.count;
    for (l->round_start = share ? share->first : 0; l->round_start < end;) {
        uint32_t count = (uint32_t)smaller(end - l->round_start, MAX_BLOCKS_AT_ONCE);
        run_round(l, count);
        if ((l->faulty_block != UINT64_MAX && !l->common.traces) ||
            device_is_interrupted(l->kernel->device))
            break;
        if (share)
            memcpy(share->records + l->round_start * l->record_bytes, l->cpu->records.data,
                   count * l->record_bytes);
        else if (l->totals)
            reduce_fold_records(desc, l->totals, (const uint32_t *)l->cpu->records.data, count);
        l->round_start += count;
    }
    if (l->faulty_block != UINT64_MAX)
        collect_fault(l);
}

// ---- Traces ------------------------------------------------------------------------------------

// Saves the written buffers in `copies`, or restores them if they are there.
static bool save_or_restore(const CpuLaunch *l, void **copies)
{
    const gpuc_kernel_desc *desc = l->kernel->desc;
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        size_t bytes = buffer_bytes(l->launch->buffers[k]);
        if (copies[k]) {
            memcpy(l->common.buffers[k], copies[k], bytes);
        } else if (desc->buffers[k].written && bytes > 0) {
            copies[k] = malloc(bytes);
            if (!copies[k])
                return false;
            memcpy(copies[k], l->common.buffers[k], bytes);
        }
    }
    return true;
}

static gpuc_status collect_lines(CpuLaunch *l, void **copies)
{
    trace_start(l->common.traces);
    while (save_or_restore(l, copies)) {
        run_blocks(l);
        if (trace_sort(l->kernel->desc, l->common.traces))
            return trace_log_lines(l->kernel, l->common.traces);
        fault_forget(&l->cpu->fault);
    }
    return device_out_of_memory(l->kernel->device);
}

static gpuc_status run_with_traces(CpuLaunch *l)
{
    const gpuc_kernel_desc *desc = l->kernel->desc;
    void **copies = calloc(desc->buffer_count + 1, sizeof *copies);
    l->common.traces = malloc(trace_buffer_bytes(desc));
    gpuc_status status = copies && l->common.traces ? collect_lines(l, copies)
                                                    : device_out_of_memory(l->kernel->device);
    for (uint32_t k = 0; copies && k < desc->buffer_count; k++)
        free(copies[k]);
    free((void *)copies);
    free(l->common.traces);
    return status;
}

// ---- The launch --------------------------------------------------------------------------------

static bool make_room(ArrayBytes *bytes, size_t size)
{
    if (bytes->data && bytes->size >= size)
        return true;
    free(bytes->data);
    return aligned_create(bytes, size);
}

static bool write_arguments(CpuLaunch *l)
{
    const gpuc_kernel_desc *desc = l->kernel->desc;
    size_t list_bytes = desc->buffer_count * sizeof(void *);
    if (!make_room(&l->cpu->arguments, list_bytes + desc->parameter_bytes))
        return false;
    void **buffers = (void **)l->cpu->arguments.data;
    uint64_t all_bytes = 0;
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        buffers[k] = l->launch->buffers[k]->contents;
        all_bytes += buffer_bytes(l->launch->buffers[k]);
    }
    l->common.streams = all_bytes > larger(LEAST_CACHE_BYTES,
                                           (uint64_t)l->cpu->core_count * CACHE_BYTES_FOR_A_CORE);
    char *parameters = l->cpu->arguments.data + list_bytes;
    dispatcher_write_parameters(desc, l->launch, &(gpuc_parameter_header){0}, parameters);
    l->common.buffers = buffers;
    l->common.is_interrupted = (const volatile bool *)&l->kernel->device->is_interrupted;
    l->common.parameters = parameters;
    return true;
}

// False if there is no memory.
static bool prepare(CpuLaunch *l)
{
    Cpu *cpu = l->cpu;
    const CpuKernel *code = l->code;
    if (is_shared_out(l) && !cpu->pool && !(cpu->pool = pool_create(cpu->core_count)))
        return false;
    for (uint32_t k = 0; k < (is_shared_out(l) ? cpu->core_count : 1); k++) {
        if (!make_room(&cpu->cores[k].scratch,
                       code->block_bytes + code->frames * code->frame_bytes))
            return false;
    }
    if (l->kernel->desc->reduction_count > 0) {
        l->record_bytes = reduce_group_bytes(l->kernel->desc);
        l->totals = reduce_create_totals(l->kernel->desc);
        if (!l->totals || !make_room(&cpu->records, smaller(l->blocks.count, MAX_BLOCKS_AT_ONCE) *
                                                        l->record_bytes))
            return false;
    }
    return write_arguments(l);
}

static gpuc_status run_and_collect(CpuLaunch *l)
{
    gpuc_device *device = l->kernel->device;
    const gpuc_kernel_desc *desc = l->kernel->desc;
    if (!prepare(l))
        return device_out_of_memory(device);
    bool is_timed = device_is_profiled(device) || device->desc.observer.progress;
    double start = is_timed ? gpuc_clock() : 0;
    l->next_report = start + device->desc.max_dispatch_ms * 1e6;
    gpuc_status status = GPUC_OK;
    if (desc->trace_count > 0)
        status = run_with_traces(l);
    else
        run_blocks(l);
    if (l->has_reported)
        device_report_progress(device, 1);
    device_report_since(device, GPUC_EVENT_KERNEL, 0, start);

    if (status == GPUC_OK)
        status = device_check_interrupt(device);
    if (status == GPUC_OK && (l->totals || desc->trace_count > 0))
        status = fault_report(&l->cpu->fault, device);
    if (status == GPUC_OK && l->totals)
        reduce_store_totals(desc, l->launch, l->totals);
    return status;
}

gpuc_status cpu_launch(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    CpuLaunch l = {kernel->device->state, kernel, launch,
                   .code = ((const CpuProgram *)kernel->state)->code};
    uint64_t threads[3];
    for (int axis = 0; axis < 3; axis++) {
        threads[axis] = desc->axes > 0 ? 1 : (uint64_t)launch->block[axis];
        l.common.block_dim[axis] = (int)threads[axis];
    }
    gpuc_status status = desc->axes > 0 ? GPUC_OK : dispatcher_check_group(kernel, threads);
    if (status != GPUC_OK)
        return status;
    // After a fault all results are void, and nothing that depends on them may be shown.
    if (l.cpu->fault.status != GPUC_OK)
        return desc->reduction_count > 0 || desc->trace_count > 0
                   ? fault_report(&l.cpu->fault, kernel->device)
                   : GPUC_OK;
    l.blocks = blocks_plan(kernel, launch);
    status = run_and_collect(&l);
    free(l.totals);
    return status;
}

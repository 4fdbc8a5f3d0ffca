// Runs a group as a GPU does: a warp at a time, each up to the next barrier.
//
// The lanes of a warp run one by one up to their next delegated instruction, and those at the
// earliest one carry it out together. Only the end of a loop leads backwards, so they are exactly
// the lanes that a GPU would have active. That needs lanes to stop at the end of a loop, which they
// do if the device counts, or if the loop has a warp operation or a barrier.
#include <inttypes.h>
#include <string.h>

#include "model/dispatch.h"

enum {
    MISLED_INSTRUCTIONS = 1 << 28,
};

typedef struct {
    Thread *lanes;
    uint32_t count;
} Warp;

// ---- Findings: each gives false ----------------------------------------------------------------

static bool blame_gpuc(ModelDispatch *d, const char *finding)
{
    gpuc_kernel *kernel = d->launch->dispatcher.kernel;
    d->status = device_fail(kernel->device, GPUC_INTERNAL_ERROR,
                            "this is a bug in gpuc, not in the program: in the code for `%s`, %s",
                            kernel->desc->name, finding);
    return false;
}

// For what is among the diagnostics already.
static bool blame_program(ModelDispatch *d)
{
    d->launch->model->fault = (PendingFault){GPUC_FAULT, .message = strdup("a kernel has faulted")};
    return false;
}

static bool has_fault(const ModelDispatch *d)
{
    return d->fault.site != 0 || d->launch->model->fault.status != GPUC_OK;
}

// What follows a fault or uncomputed data is nobody's mistake.
static bool is_void(const ModelDispatch *d)
{
    return d->launch->has_read_uncomputed || has_fault(d);
}

static bool is_written_by_user(const IrKernel *kernel)
{
    return kernel->axes == 0 && !kernel->in_library;
}

static bool report_stray_access(ModelDispatch *d, const Thread *thread)
{
    if (is_void(d))
        return false;
    const IrInst *access = thread->step.at->source;
    const char *name = ir_access_array(access)->name;
    const char *finding =
        arena_printf(&d->grid.arena, "%s reaches outside `%s`, at element %" PRId64,
                     grid_thread_name(&d->grid, grid_id_of(&d->grid, thread)), name ? name : "_",
                     thread->step.registers[thread->step.at->c].i);
    if (!d->launch->kernel->source->shader->options->unchecked)
        return blame_gpuc(d, finding);
    diag_report(d->grid.diags, DIAG_INDEX_OUT_OF_RANGE, access->span, "%s", finding)->fix =
        "run it without `--unchecked` to see the index as it is written";
    return blame_program(d);
}

static bool report_absence(ModelDispatch *d, const Thread *waiting, const Thread *absent)
{
    if (is_void(d))
        return false;
    if (!is_written_by_user(d->grid.kernel))
        return blame_gpuc(d, "only some threads of a group come to a barrier");
    report_divergence(&d->grid, waiting, absent);
    return blame_program(d);
}

// In a `forall`, only a broken promise about a buffer can be the program's doing.
static bool report_held_race(ModelDispatch *d)
{
    const IrKernel *kernel = d->grid.kernel;
    bool breaks_promise = kernel->promised && !kernel->in_library && d->race.space == SPACE_BUFFER;
    if (!is_written_by_user(kernel) && !breaks_promise)
        return blame_gpuc(d, arena_printf(&d->grid.arena, "there is a race on %s",
                                          race_describe(&d->grid, &d->race)));
    report_race(&d->grid, &d->race);
    return blame_program(d);
}

// ---- One lane ----------------------------------------------------------------------------------

// These are the driver's values, which describe one dispatch.
static int64_t thread_value(const ModelDispatch *d, const Thread *thread, const IrInst *inst)
{
    uint32_t axis = inst->thread.axis;
    switch (inst->thread.value) {
    case THREAD_THREAD_IDX:
        if (d->launch->kernel->source->shader->flat_groups)
            return axis == 0 ? thread->number : 0;
        return grid_coordinate(thread->number, d->block, axis);
    case THREAD_BLOCK_IDX:
        return d->group[axis];
    case THREAD_BLOCK_DIM:
        return d->block[axis];
    case THREAD_GRID_DIM:
        return d->groups[axis];
    case THREAD_WARP_SIZE:
        return MODEL_WARP_SIZE;
    case THREAD_WARP_ID:
        return thread->number / MODEL_WARP_SIZE;
    case THREAD_LANE_ID:
        return thread->number % MODEL_WARP_SIZE;
    case THREAD_GLOBAL_IDX:
        break;
    }
    abort();
}

static bool advance(ModelDispatch *d, Thread *thread, const VmInst *from)
{
    atomic_bool never = false;
    for (VmStep *step = &thread->step;; from = step->at + 1) {
        step->at = interpret(from, step->registers, &never);
        if (step->at->opcode != BC_DELEGATE)
            return report_stray_access(d, thread);
        const IrInst *inst = step->at->source;
        if (inst->op != IR_THREAD) // it concerns more than the lane
            return true;
        step_result(*step, 0)->i = thread_value(d, thread, inst);
    }
}

// What an atomic operation leaves is not final, since a group that does not run may add to it.
static void follow_uncomputed(ModelDispatch *d, const Binding *binding, const IrInst *access,
                              size_t offset, size_t size)
{
    ModelLaunch *launch = d->launch;
    if (access->op != IR_STORE && !computed_holds(binding->buffer, offset, size)) {
        launch->has_read_uncomputed = true;
        if (binding->steers && !d->is_misled)
            d->give_up_at = d->spent + MISLED_INSTRUCTIONS;
        d->is_misled |= binding->steers;
    }
    if (access->op != IR_LOAD)
        computed_note_write(binding->buffer, offset, size,
                            access->op == IR_STORE && !launch->has_read_uncomputed);
}

// ---- One warp ----------------------------------------------------------------------------------

static bool access_memory(ModelDispatch *d, Warp warp, const VmInst *at, Meter *meter)
{
    const IrInst *access = at->source;
    Space space = ir_access_array(access)->array->space;
    AccessBytes bytes = meter ? meter_bytes(access) : (AccessBytes){0};
    uint64_t indices[MODEL_WARP_SIZE];
    uint32_t active = 0;
    for (const Thread *lane = warp.lanes; lane < warp.lanes + warp.count; lane++) {
        if (lane->step.at != at)
            continue;
        const Array *array = step_operand(lane->step, 0).array;
        uint64_t index = indices[active++] = lane->step.registers[at->c].u;
        if (index >= array->count)
            return report_stray_access(d, lane);
        if (meter && space == SPACE_BUFFER && ((const Binding *)array)->buffer)
            follow_uncomputed(d, (const Binding *)array, access,
                              index * bytes.stride + bytes.offset, bytes.size);
        grid_switch_to(&d->grid, lane);
        device_execute(&d->grid, lane);
    }
    if (meter && space != SPACE_PRIVATE)
        meter_request(meter, access, indices, active);
    return true;
}

// Null if the device does not count.
static Meter *count_visit(ModelDispatch *d, Warp warp, const VmInst *at)
{
    if (!d->meters)
        return NULL;
    uint64_t active = 0;
    for (uint32_t lane = 0; lane < warp.count; lane++)
        active += warp.lanes[lane].step.at == at;
    size_t place = (size_t)(at - d->grid.code->instructions.items);
    d->meters[place].visits++;
    d->meters[place].lanes += (double)active;
    d->spent += active * d->launch->kernel->weights[place];
    return &d->meters[place];
}

static const Thread *earliest_of(const Thread *threads, uint32_t count)
{
    const Thread *earliest = threads;
    for (uint32_t k = 1; k < count; k++) {
        if (threads[k].step.at < earliest->step.at)
            earliest = &threads[k];
    }
    return earliest;
}

static bool is_the_end(const ModelDispatch *d, const VmInst *at)
{
    return at == &vec_last(&d->grid.code->instructions);
}

// Starts all lanes at `from`, and runs until the earliest of them is at a barrier or has ended.
static bool run_warp(ModelDispatch *d, Warp warp, const VmInst *from)
{
    for (uint32_t lane = 0; lane < warp.count; lane++) {
        if (!advance(d, &warp.lanes[lane], from))
            return false;
    }
    while (d->spent < d->give_up_at) {
        const VmInst *at = earliest_of(warp.lanes, warp.count)->step.at;
        Meter *meter = count_visit(d, warp, at);
        if (at->source->op == IR_BARRIER || is_the_end(d, at))
            return true;
        if (at->source->op == IR_WARP)
            device_execute_warp(at, warp.lanes, warp.count);
        else if (ir_is_access(at->source->op) && !access_memory(d, warp, at, meter))
            return false;
        for (uint32_t lane = 0; lane < warp.count; lane++) {
            if (warp.lanes[lane].step.at == at && !advance(d, &warp.lanes[lane], at + 1))
                return false;
        }
    }
    return false;
}

// ---- One group ---------------------------------------------------------------------------------

static Warp warp_of(const ModelDispatch *d, uint32_t number)
{
    uint32_t first = number * MODEL_WARP_SIZE;
    Warp warp = {d->threads + (d->grid.code->has_barriers ? first : 0),
                 (uint32_t)smaller(MODEL_WARP_SIZE, d->grid.group_threads - first)};
    for (uint32_t lane = 0; lane < warp.count; lane++)
        warp.lanes[lane].number = first + lane;
    return warp;
}

static bool run_unsynchronised(ModelDispatch *d)
{
    do {
        if (!run_warp(d, warp_of(d, d->warps_run++), d->grid.code->instructions.items))
            return false;
    } while (d->warps_run < d->warp_count && d->spent < d->enough_at);
    return true;
}

static bool run_between_barriers(ModelDispatch *d)
{
    uint32_t count = d->grid.group_threads;
    d->warps_run = d->warp_count;
    for (const VmInst *from = d->grid.code->instructions.items;;) {
        for (uint32_t number = 0; number < d->warp_count; number++) {
            if (!run_warp(d, warp_of(d, number), from))
                return false;
        }
        const Thread *earliest = earliest_of(d->threads, count);
        if (is_the_end(d, earliest->step.at))
            return true;
        for (uint32_t k = 0; k < count; k++) {
            if (d->threads[k].step.at != earliest->step.at)
                return report_absence(d, earliest, &d->threads[k]);
        }
        grid_begin_epoch(&d->grid);
        from = earliest->step.at + 1;
    }
}

static void begin_group(ModelDispatch *d, uint64_t number)
{
    Grid *grid = &d->grid;
    const int64_t sizes[] = {d->groups[0], d->groups[1], d->groups[2]};
    uint64_t in_launch = 0;
    for (uint32_t axis = 3; axis-- > 0;) {
        d->group[axis] = grid_coordinate(number, sizes, axis);
        in_launch = in_launch * d->header->count[axis] +
                    (uint64_t)(d->header->first[axis] + d->group[axis]);
    }
    vec_push(&grid->arena, &grid->order, grid->kernel->axes > 0 ? number : in_launch);
    grid_begin_group(grid);
    for (size_t k = 0; k < grid->code->storage.count; k++) {
        const Storage *storage = &grid->code->storage.items[k];
        const IrArrayType *type = storage->handle->array;
        if (type->space == SPACE_SHARED)
            memset(d->threads->step.registers[storage->reg].array->data, UNDEFINED_BYTE,
                   (size_t)type->capacity * type->stride);
    }
    d->warps_run = 0;
    d->is_misled = false;
    d->give_up_at = UINT64_MAX;
}

// A race is held until the group has ended, since a bad read of element 0 is one, and its thread
// reports the fault only then.
bool warps_run_group(ModelDispatch *d, uint64_t number)
{
    begin_group(d, number);
    bool has_ended = d->grid.code->has_barriers ? run_between_barriers(d) : run_unsynchronised(d);
    ModelLaunch *launch = d->launch;
    if (d->status != GPUC_OK)
        return false;
    if (launch->has_read_uncomputed) {
        d->fault.site = 0;
        return true;
    }
    if (d->race.rival.mark && !has_fault(d))
        return report_held_race(d);
    fault_read_record(&launch->model->fault, launch->dispatcher.kernel, d->fault);
    return has_ended && (!has_fault(d) || launch->trace);
}

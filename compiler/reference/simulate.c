// Gives a launch its memory and threads, and schedules them.
//
// A thread runs until it comes to a meeting: a barrier, a warp operation, the end of a loop that
// holds one of those, or its own end. Once the whole group has stopped, the threads at the earliest
// meeting in the code go on. Since only the end of a loop leads backwards, those are exactly the
// threads that have come there together.
#include "core/field.h"
#include "core/product.h"
#include "reference/grid.h"

// ---- Memory and threads ------------------------------------------------------------------------

void grid_init_memory(Grid *grid, Memory *memory, const IrArrayType *type, void *data, size_t count)
{
    memory->array = (Array){data, count};
    memory->shadow = (Shadow){
        .arena = &grid->arena,
        .locations = count * type->field_count,
        .is_shared = type->space == SPACE_SHARED,
    };
}

static Array *new_memory(Grid *grid, const IrArrayType *type, void *data, size_t count)
{
    Memory *memory = arena_new(&grid->arena, Memory);
    grid_init_memory(grid, memory, type, data, count);
    return &memory->array;
}

static Array *new_target(Grid *grid, const IrArrayType *type, size_t position)
{
    const Simulation *simulation = grid->simulation;
    char *data = simulation->launch->reductions[position];
    Memory *target = (Memory *)new_memory(grid, type, data, type->capacity);
    target->magnitudes = simulation->magnitudes ? simulation->magnitudes[position] : NULL;
    target->totals = arena_array(&grid->arena, Scalar, type->capacity);
    target->exponents = arena_array(&grid->arena, int64_t, type->capacity);
    for (size_t k = 0; k < type->capacity; k++)
        target->totals[k] = field_load((gpuc_type)type->fields->type, data + k * type->stride);
    return &target->array;
}

static void store_totals(const Grid *grid, Register *registers)
{
    const IrValues *parameters = &grid->kernel->func->body->parameters;
    for (size_t p = 0; p < parameters->count; p++) {
        const IrArrayType *type = parameters->items[p]->array;
        if (!type || type->space != SPACE_HOST)
            continue;
        const Memory *target = (Memory *)code_parameters(grid->code, registers)[p].array;
        for (size_t k = 0; k < type->capacity; k++)
            field_store((gpuc_type)type->fields->type, target->array.data + k * type->stride,
                        product_finish(target->totals[k], target->exponents[k]));
    }
}

static void bind_arguments(Grid *grid, Register *arguments)
{
    const Simulation *simulation = grid->simulation;
    const IrValues *parameters = &grid->kernel->func->body->parameters;
    size_t buffers = 0, scalars = 0, targets = 0;
    for (size_t p = grid->kernel->axes; p < parameters->count; p++) {
        const IrArrayType *type = parameters->items[p]->array;
        if (!type) {
            arguments[p].scalar = scalar_normalize(parameters->items[p]->type,
                                                   simulation->launch->parameters[scalars++]);
        } else if (type->space == SPACE_HOST) {
            arguments[p].array = new_target(grid, type, targets++);
        } else {
            const gpuc_buffer *buffer = simulation->launch->buffers[buffers];
            void *data = simulation->contents ? simulation->contents[buffers] : buffer->state;
            arguments[p].array = new_memory(grid, type, data, buffer->count);
            buffers++;
        }
    }
}

static void fill_table(char *data, const IrArrayType *type)
{
    const Scalar *next = type->contents;
    for (size_t element = 0; element < type->capacity; element++, data += type->stride) {
        for (size_t k = 0; k < type->field_count; k++)
            field_store((gpuc_type)type->fields[k].type, data + type->fields[k].offset, *next++);
    }
}

// The threads of a group have shared arrays and tables in common.
static void add_storage(Grid *grid, Register *registers, bool is_common)
{
    for (size_t k = 0; k < grid->code->storage.count; k++) {
        const Storage *storage = &grid->code->storage.items[k];
        const IrArrayType *type = storage->handle->array;
        if (is_common != (type->space == SPACE_SHARED || type->contents))
            continue;
        void *data = arena_alloc(&grid->arena, storage_length(type), type->stride);
        if (type->contents)
            fill_table(data, type);
        registers[storage->reg].array = new_memory(grid, type, data, storage_length(type));
    }
}

Register *grid_common_registers(Grid *grid)
{
    const Code *code = grid->code;
    Register *common = arena_array(&grid->arena, Register, code->register_count);
    for (size_t k = 0; k < code->constants.count; k++)
        common[k] = code->constants.items[k];
    add_storage(grid, common, true);
    return common;
}

Thread *grid_create_threads(Grid *grid, const Register *common, uint32_t count)
{
    const Code *code = grid->code;
    Thread *threads = arena_array(&grid->arena, Thread, count);
    for (uint32_t number = 0; number < count; number++) {
        Register *own = arena_copy(&grid->arena, common, code->register_count * sizeof *own);
        add_storage(grid, own, false);
        threads[number] = (Thread){.step.registers = own};
    }
    return threads;
}

// ---- Scheduling --------------------------------------------------------------------------------

static bool is_meeting(const IrInst *inst)
{
    return inst->op == IR_YIELD || inst->op == IR_BARRIER || inst->op == IR_WARP ||
           inst->op == IR_LOOP;
}

static bool run_to_meeting(Grid *grid, Thread *thread, const VmInst *from)
{
    gpuc_device *device = grid->simulation->kernel->device;
    grid_switch_to(grid, thread);
    for (VmStep *step = &thread->step;; from = step->at + 1) {
        step->at = interpret(from, step->registers, &device->is_interrupted);
        if (device_is_interrupted(device)) {
            grid->status = device_check_interrupt(device);
            return false;
        }
        if (step->at->opcode != BC_DELEGATE)
            return report_failed_check(grid, thread);
        if (is_meeting(step->at->source))
            return true;
        if (!device_execute(grid, thread))
            return false;
    }
}

static bool start(Grid *grid, Thread *thread)
{
    if (grid->kernel->axes > 0) {
        int64_t iteration[3];
        grid_iteration(grid, grid_id_of(grid, thread), iteration);
        for (size_t axis = 0; axis < grid->kernel->axes; axis++)
            code_parameters(grid->code, thread->step.registers)[axis].i = iteration[axis];
    }
    return run_to_meeting(grid, thread, grid->code->instructions.items);
}

static uint32_t thread_in_turn(const Grid *grid, uint32_t turn)
{
    return grid->simulation->backwards ? grid->group_threads - 1 - turn : turn;
}

static bool hold_meeting(Grid *grid, Thread *threads, const Thread *earliest)
{
    const VmInst *at = earliest->step.at;
    uint32_t count = grid->group_threads;
    if (at->source->op == IR_BARRIER) {
        for (uint32_t k = 0; k < count; k++) {
            if (threads[k].step.at != at)
                return report_divergence(grid, earliest, &threads[k]);
        }
        grid_begin_epoch(grid);
    } else if (at->source->op == IR_WARP) {
        uint32_t width = grid->simulation->warp_size;
        for (uint32_t first = 0; first < count; first += width)
            device_execute_warp(at, threads + first, count - first < width ? count - first : width);
    }
    for (uint32_t turn = 0; turn < count; turn++) {
        Thread *thread = &threads[thread_in_turn(grid, turn)];
        if (thread->step.at == at && !run_to_meeting(grid, thread, at + 1))
            return false;
    }
    return true;
}

// For a kernel in which threads never meet, one Thread plays them all.
static bool run_group(Grid *grid, Thread *threads, bool threads_meet)
{
    for (uint32_t turn = 0; turn < grid->group_threads; turn++) {
        uint32_t number = thread_in_turn(grid, turn);
        Thread *thread = &threads[threads_meet ? number : 0];
        thread->number = number;
        if (!start(grid, thread))
            return false;
    }
    if (!threads_meet)
        return true;
    for (;;) {
        const Thread *earliest = threads;
        for (uint32_t k = 1; k < grid->group_threads; k++) {
            if (threads[k].step.at < earliest->step.at)
                earliest = &threads[k];
        }
        if (earliest->step.at->source->op == IR_YIELD)
            return true;
        if (!hold_meeting(grid, threads, earliest))
            return false;
    }
}

// ---- The launch --------------------------------------------------------------------------------

// A count beyond 64 bits saturates; such a launch can only end in a fault.
static void measure(Grid *grid)
{
    const gpuc_launch_desc *launch = grid->simulation->launch;
    bool is_forall = grid->kernel->axes > 0;
    grid->group_count = grid->group_threads = 1;
    for (uint32_t axis = 0; axis < (is_forall ? grid->kernel->axes : 3); axis++) {
        int64_t groups = is_forall ? launch->end[axis] - launch->start[axis] : launch->grid[axis];
        if (__builtin_mul_overflow(grid->group_count, groups, &grid->group_count))
            grid->group_count = UINT64_MAX;
        grid->group_threads *= is_forall ? 1 : (uint32_t)launch->block[axis];
    }
}

gpuc_status simulate(const Simulation *simulation)
{
    const KernelSource *source = simulation->kernel->context;
    const Code *code = bytecode_of(source->bytecode, source->kernel->func);
    bool threads_meet = code->has_barriers || code->has_warp_operations;
    Grid grid = {
        .simulation = simulation,
        .kernel = source->kernel,
        .diags = source->diags,
        .code = code,
        .status = GPUC_FAULT,
        .arena = arena_scratch(source->bytecode->arena),
        .clock.marks_per_thread = code->instructions.count,
        .clock.interleaved = threads_meet,
        .clock.allows_equal_writes = source->kernel->axes == 0,
    };
    if (simulation->splits_mul_add)
        grid.code = code_split_mul_adds(&grid.arena, code);
    Cleanup freeing = {traces_free, .object = &grid.traces};
    guard_defer(grid.arena.guard, &freeing);
    measure(&grid);
    Register *common = grid_common_registers(&grid);
    bind_arguments(&grid, code_parameters(code, common));
    Thread *threads = grid_create_threads(&grid, common, threads_meet ? grid.group_threads : 1);
    bool ok = true;
    while (ok && grid.groups_begun < grid.group_count) {
        grid_begin_group(&grid);
        ok = run_group(&grid, threads, threads_meet);
    }
    store_totals(&grid, threads->step.registers);
    traces_log(&grid.traces, simulation->kernel->device);
    guard_release(grid.arena.guard, &freeing);
    arena_destroy(&grid.arena);
    return ok ? GPUC_OK : grid.status;
}

// Runs host code: calls on the machine's own stack, and whatever else the interpreter delegates.
#include <assert.h>
#include <limits.h>
#include <string.h>

#include "core/fault.h"
#include "core/heap.h"
#include "vm/format.h"
#include "vm/machine.h"

// ---- Calls -------------------------------------------------------------------------------------

static Step frame_step(const Machine *m, const Frame *frame)
{
    return (Step){frame->at, m->registers.items + frame->base};
}

static bool reserve_registers(Machine *m, size_t needed)
{
    size_t old_capacity = m->registers.capacity;
    if (needed <= old_capacity)
        return true;
    if (!heap_reserve(&m->registers, needed))
        return false;
    // Marking strings reads registers that may never have been written.
    memset(m->registers.items + old_capacity, 0,
           (m->registers.capacity - old_capacity) * sizeof(Register));
    return true;
}

static bool push_frame(Machine *m, const IrFunc *func)
{
    const Code *code = bytecode_of(&m->bytecode, func);
    Frame frame = {.code = code, .at = code->instructions.items, .base = m->registers.count};
    if (!heap_reserve(&m->frames, m->frames.count + 1) ||
        !reserve_registers(m, frame.base + code->register_count))
        return machine_out_of_memory(m);

    Register *registers = frame_step(m, &frame).registers;
    memcpy(registers, code->constants.items, code->constants.count * sizeof(Register));
    if (code->storage.count > 0) {
        frame.cells = calloc(code->storage.count, sizeof(gpuc_cell));
        if (!frame.cells)
            return machine_out_of_memory(m);
        for (size_t k = 0; k < code->storage.count; k++) {
            const Storage *storage = &code->storage.items[k];
            frame.cells[k].label = storage->handle->name;
            frame.cells[k].element = &storage->element;
            frame.cells[k].on_device = storage->handle->array->space == SPACE_BUFFER;
            registers[storage->reg].array = &frame.cells[k].contents.items;
        }
    }
    m->registers.count += code->register_count;
    m->frames.items[m->frames.count++] = frame;
    return true;
}

static void pop_frame(Machine *m)
{
    Frame frame = vec_pop(&m->frames);
    for (size_t k = 0; k < frame.code->storage.count; k++)
        gpuc_free(&frame.cells[k]);
    free(frame.cells);
    m->registers.count = frame.base;
}

static bool call(Machine *m, const IrInst *inst)
{
    if (m->frames.count > GPUC_MAX_CALL_DEPTH) {
        return machine_fail(m, DIAG_RECURSION_TOO_DEEP, FAULT_TOO_DEEP, inst->callee->name,
                            GPUC_MAX_CALL_DEPTH);
    }
    if (!push_frame(m, inst->callee))
        return false;
    const Frame *callee = &vec_last(&m->frames);
    Step caller = frame_step(m, callee - 1);
    Register *parameters = code_parameters(callee->code, frame_step(m, callee).registers);
    for (size_t k = 0; k < inst->operands.count; k++)
        parameters[k] = step_operand(caller, k);
    return true;
}

static void return_from_call(Machine *m, Step yield)
{
    pop_frame(m);
    if (m->frames.count == 0)
        return;
    Frame *caller = &vec_last(&m->frames);
    for (size_t k = 0; k < yield.at->source->operands.count; k++)
        *step_result(frame_step(m, caller), k) = step_operand(yield, k);
    caller->at++;
}

// ---- Text --------------------------------------------------------------------------------------

static void reclaim_strings(Machine *m)
{
    for (size_t k = 0; k < m->registers.count; k++)
        strings_mark(&m->strings, m->registers.items[k].u);
    for (size_t f = 0; f < m->frames.count; f++) {
        const Frame *frame = &m->frames.items[f];
        for (size_t k = 0; k < frame->code->storage.count; k++)
            cell_mark_strings(&frame->cells[k], &m->strings);
    }
    strings_sweep(&m->strings);
}

// Empties the pending text, whose bytes stay where they are, and gives its length.
static size_t take_pending(Machine *m)
{
    size_t length = m->pending.count;
    m->pending.count = 0;
    return length;
}

static bool take_string(Machine *m, Register *result)
{
    if (strings_want_sweep(&m->strings))
        reclaim_strings(m);
    return strings_add(&m->strings, m->pending.items, take_pending(m), &result->u) ||
           machine_out_of_memory(m);
}

static bool fault(Machine *m, DiagCode code)
{
    int length = m->pending.count < INT_MAX / 2 ? (int)m->pending.count : INT_MAX / 2;
    return machine_fail(m, code, "%.*s", length, length > 0 ? m->pending.items : "");
}

// ---- Running -----------------------------------------------------------------------------------

// The delegated instructions that give a value and cannot fail.
static Register evaluate(Machine *m, Step step)
{
    const IrInst *inst = step.at->source;
    switch (inst->op) {
    case IR_EQ:
    case IR_NE:
        return (Register){.u = strings_equal(&m->strings, step_operand(step, 0).u,
                                             step_operand(step, 1).u) == (inst->op == IR_EQ)};
    case IR_STRING_LENGTH:
        return (Register){.u =
                              string_characters(strings_get(&m->strings, step_operand(step, 0).u))};
    case IR_COUNTER:
        return (Register){.i = gpuc_counter_get(m->device, inst->counter)};
    case IR_GPU_AVAILABLE:
        return (Register){.u = gpuc_device_open(m->device, NULL) == GPUC_OK};
    default:
        assert(inst->op == IR_FRAME_INPUT);
        return (Register){.scalar = gpuc_frames_input(m->frame_driver, inst->frame_field)};
    }
}

static bool execute(Machine *m, Step step)
{
    const IrInst *inst = step.at->source;
    switch (inst->op) {
    case IR_ALLOCATE:
        return machine_accept(
            m, cell_allocate(m->device, step_cell(step, 0), step_operand(step, 1).u));
    case IR_RESIZE:
        return machine_accept(m,
                              cell_resize(m->device, step_cell(step, 0), step_operand(step, 1).u));
    case IR_COPY:
        return machine_accept(m, cell_copy(m->device, step_cell(step, 0), step_cell(step, 1)));
    case IR_SWAP:
        gpuc_swap(step_cell(step, 0), step_cell(step, 1));
        return true;
    case IR_FREE:
        gpuc_free(step_cell(step, 0));
        return true;
    case IR_UPLOAD:
        return machine_accept(m, cell_upload(m->device, step_cell(step, 0), step_cell(step, 1)));
    case IR_READBACK:
        return machine_flush(m) &&
               machine_accept(m, cell_read_back(m->device, step_cell(step, 0), step_cell(step, 1),
                                                step_operand(step, 2).u, step_operand(step, 3).u));
    case IR_LAUNCH:
        return machine_launch(m, step);
    case IR_FRAME_NEXT:
        machine_announce(m, inst);
        return machine_next_frame(m, step_result(step, 0));
    case IR_FRAME_SHOW:
        return machine_show_frame(m, step);
    case IR_ARGUMENT_GIVEN:
    case IR_ARGUMENT:
    case IR_INPUT:
    case IR_OUTPUT:
        return machine_argument(m, step);
    case IR_APPEND:
        return format_step(&m->pending, step, &m->strings) || machine_out_of_memory(m);
    case IR_TAKE_TEXT:
        return take_string(m, step_result(step, 0));
    case IR_PRINT:
        return machine_print(m, inst->to_stderr ? VM_STDERR : VM_STDOUT, m->pending.items,
                             take_pending(m));
    case IR_FAULT:
        return fault(m, inst->fault);
    case IR_COUNT:
        gpuc_counter_add(m->device, inst->counter, step_operand(step, 0).i);
        return true;
    case IR_RESET_COUNTERS:
        gpuc_counters_reset(m->device);
        return true;
    default:
        *step_result(step, 0) = evaluate(m, step);
        return true;
    }
}

// Runs the last frame up to and including its next delegated instruction.
static bool advance(Machine *m)
{
    Frame *frame = &vec_last(&m->frames);
    Step step = frame_step(m, frame);
    frame->at = step.at = interpret(step.at, step.registers);
    const IrInst *inst = step.at->source;
    m->span = inst->span;
    if (step.at->opcode != OP_DELEGATE)
        return machine_fail_check(m, step);
    if (inst->op == IR_CALL)
        return call(m, inst);
    if (inst->op == IR_YIELD) {
        return_from_call(m, step);
        return true;
    }
    frame->at++;
    gpuc_device_tag(m->device, inst);
    return execute(m, step);
}

static void run(Machine *m)
{
    if (!machine_create_device(m) || !machine_bind_arguments(m) ||
        !machine_create_frame_driver(m) || !push_frame(m, m->module->entry))
        return;
    while (m->frames.count > 0) {
        if (!advance(m))
            return;
    }
    m->span = m->last_launch;
    if (!machine_flush(m) || !machine_accept(m, gpuc_device_wait(m->device)) ||
        !machine_accept(m, gpuc_frames_commit(m->frame_driver)))
        return;
    if (m->options->on_success && !m->options->on_success(m->options->observer.context))
        m->outcome = VM_BAD_REQUEST;
    else
        machine_accept(m, gpuc_outputs_commit(m->outputs));
}

VmOutcome vm_run(IrModule *module, const VmOptions *options, Diagnostics *diags)
{
    Machine m = {
        .module = module,
        .options = options,
        .diags = diags,
        .span = module->entry->span,
        .bytecode = bytecode_create(module),
        .kernels = arena_array(module->arena, LoadedKernel, module->kernels.count),
    };
    run(&m);
    machine_flush(&m);
    while (m.frames.count > 0)
        pop_frame(&m);
    gpuc_frames_destroy(m.frame_driver);
    gpuc_arguments_destroy(m.arguments);
    gpuc_outputs_destroy(m.outputs);
    machine_destroy_device(&m);
    // Some messages come only as the device closes. They outrank a fault, which a test may expect.
    if (m.validation_messages > 0) {
        machine_fail(&m, DIAG_MACHINE_FAILURE, "the Vulkan validation layer gave %zu messages",
                     m.validation_messages);
    }
    strings_destroy(&m.strings);
    free(m.frames.items);
    free(m.registers.items);
    free(m.pending.items);
    free(m.output.items);
    return m.outcome;
}

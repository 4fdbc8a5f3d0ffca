// Runs host code: calls on the machine's own stack, and whatever else the interpreter delegates.
#include <assert.h>
#include <string.h>

#include "schedule/tuning.h"
#include "vm/machine.h"

// ---- Calls -------------------------------------------------------------------------------------

static VmStep step_of(const Machine *m, const Activation *activation)
{
    return (VmStep){activation->at, m->registers.items + activation->base};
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

static Locals *enter_locals(Machine *m, const Code *code, Register *registers)
{
    Locals *locals = malloc(sizeof *locals + code->storage.count * sizeof(gpuc_cell));
    if (!locals)
        host_out_of_memory(&m->host);
    locals->scope = (gpuc_scope){locals->cells, .cell_count = code->storage.count};
    for (size_t k = 0; k < code->storage.count; k++) {
        const Storage *storage = &code->storage.items[k];
        locals->cells[k] = (gpuc_cell){.label = storage->handle->name,
                                       .element = &storage->element,
                                       .on_device = storage->handle->array->space == SPACE_BUFFER};
        registers[storage->reg].array = &locals->cells[k].contents.items;
    }
    gpuc_enter(&m->host, &locals->scope);
    return locals;
}

// Gives the registers of the function's parameters.
static Register *enter(Machine *m, const IrFunc *func)
{
    const Code *code = bytecode_of(&m->bytecode, func);
    Activation callee = {.code = code, .at = code->instructions.items, .base = m->registers.count};
    if (!heap_reserve(&m->stack, m->stack.count + 1) ||
        !reserve_registers(m, callee.base + code->register_count))
        host_out_of_memory(&m->host);

    Register *registers = step_of(m, &callee).registers;
    memcpy(registers, code->constants.items, code->constants.count * sizeof(Register));
    if (code->storage.count > 0)
        callee.locals = enter_locals(m, code, registers);
    m->registers.count += code->register_count;
    m->stack.items[m->stack.count++] = callee;
    return code_parameters(code, registers);
}

// The function's registers keep their values until the next call.
static void leave(Machine *m)
{
    Activation callee = vec_pop(&m->stack);
    if (callee.locals) {
        gpuc_leave(&m->host);
        free(callee.locals);
    }
    m->registers.count = callee.base;
}

static void call(Machine *m, const IrInst *inst)
{
    gpuc_deeper(&m->host, place_of(inst), inst->callee->name, (int)m->stack.count);
    Register *parameters = enter(m, inst->callee);
    VmStep caller = step_of(m, &vec_last(&m->stack) - 1);
    for (size_t k = 0; k < inst->operands.count; k++)
        parameters[k] = step_operand(caller, k);
}

static void return_to_caller(Machine *m, VmStep yield)
{
    leave(m);
    Activation *caller = &vec_last(&m->stack);
    for (size_t k = 0; k < yield.at->source->operands.count; k++)
        *step_result(step_of(m, caller), k) = step_operand(yield, k);
    caller->at++;
}

// ---- Operations --------------------------------------------------------------------------------

// For a call that makes a string, and so may reclaim others.
static gpuc_host *with_roots(Machine *m)
{
    m->roots.strings = &m->registers.items->u;
    m->roots.string_count = m->registers.count;
    return &m->host;
}

static void take_argument(Machine *m, VmStep step)
{
    const IrInst *inst = step.at->source;
    if (m->module->signature.arguments[inst->argument].kind == GPUC_ARGUMENT_TEXT) {
        step_result(step, 0)->u = gpuc_main_text(with_roots(m), inst->argument);
        return;
    }
    for (uint32_t k = 0; k < inst->results.count; k++)
        step_result(step, k)->scalar = gpuc_main_value(&m->host, inst->argument, k);
}

static void take_input(gpuc_host *host, VmStep step)
{
    const IrInst *inst = step.at->source;
    int64_t sizes[GPUC_MAX_AXES];
    gpuc_main_input(host, inst->argument, step_cell(step, 0), sizes);
    for (size_t axis = 0; axis < inst->results.count; axis++)
        step_result(step, axis)->i = sizes[axis];
}

static void give_output(gpuc_host *host, VmStep step)
{
    const IrInst *inst = step.at->source;
    int64_t sizes[GPUC_MAX_AXES];
    for (size_t k = 1; k < inst->operands.count; k++)
        sizes[k - 1] = step_operand(step, k).i;
    gpuc_main_output(host, place_of(inst), inst->argument, step_cell(step, 0), sizes);
}

static void save_array(gpuc_host *host, VmStep step)
{
    const IrInst *inst = step.at->source;
    uint32_t axes = (uint32_t)inst->operands.count - IR_SAVE_SIZES;
    int64_t sizes[GPUC_MAX_AXES];
    for (uint32_t axis = 0; axis < axes; axis++)
        sizes[axis] = step_operand(step, IR_SAVE_SIZES + axis).i;
    gpuc_save(host, place_of(inst), step_operand(step, IR_SAVE_PATH).u,
              step_cell(step, IR_SAVE_ARRAY), axes, sizes, inst->field_names);
}

static void show_frame(gpuc_host *host, VmStep step)
{
    gpuc_canvas canvas = {
        .width = step_operand(step, IR_CANVAS_WIDTH).i,
        .height = step_operand(step, IR_CANVAS_HEIGHT).i,
        .channels = step_operand(step, IR_CANVAS_CHANNELS).i,
        .mapped = step.at->source->canvas.mapped,
    };
    gpuc_show_frame(host, place_of(step.at->source), step_cell(step, IR_CANVAS_BUFFER), canvas);
}

static int32_t first_mark(VmStep step)
{
    int64_t key[GPUC_MAX_WRITE_KEY];
    size_t length = step.at->source->operands.count - 2;
    for (size_t k = 0; k < length; k++)
        key[k] = step_operand(step, 2 + k).i;
    return gpuc_first_mark(step_cell(step, 0), step_cell(step, 1), key, length);
}

// Of arithmetic, only the comparison of strings is delegated.
static bool compare_strings(const gpuc_host *host, VmStep step)
{
    return gpuc_string_equals(host, step_operand(step, 0).u, step_operand(step, 1).u) ==
           (step.at->source->op == IR_EQ);
}

static void allocate(gpuc_host *host, const IrInst *inst, gpuc_cell *cell, int64_t count)
{
    if (inst->facts & FACT_IS_OVERWRITTEN)
        gpuc_allocate_overwritten(host, place_of(inst), cell, count);
    else
        gpuc_allocate(host, place_of(inst), cell, count);
    if (inst->is_overwritten_unless_fault)
        cell->contents.buffer->is_overwritten_unless_fault = true;
}

// The reference device copies all the same, so that it can find a mistake in the analysis.
static Sharing sharing_of(const Machine *m, const IrInst *transfer)
{
    return m->options.device_interprets
               ? (Sharing){0}
               : (Sharing){transfer->transfer.may_move, transfer->transfer.may_lend};
}

static MethodForm method_form(Machine *m, const gpuc_place *place)
{
    gpuc_device *device = m->host.device;
    host_accept(&m->host, place, gpuc_device_open(device, NULL));
    return tuning_method_form(&device->info.profile, m->options.kernels.tuning);
}

static gpuc_future future_at(VmStep step, size_t position)
{
    return position < step.at->source->operands.count ? step_operand(step, position).u : 0;
}

static gpuc_future defer(Machine *m, VmStep step)
{
    const IrInst *inst = step.at->source;
    return gpuc_defer(with_roots(m), place_of(inst), inst->deferred.op,
                      (gpuc_type)inst->deferred.type, (gpuc_type)inst->deferred.operand_type,
                      future_at(step, 0), future_at(step, 1), future_at(step, 2));
}

#define FUTURE(position) future_at(step, position)
#define CELL(position) step_cell(step, position)
#define INTEGER(position) step_operand(step, position).i
#define RESULT step_result(step, 0)

// clang-format off
void machine_execute(Machine *m, VmStep step)
{
    gpuc_host *host = &m->host;
    const IrInst *inst = step.at->source;
    const gpuc_place *place = place_of(inst);
    switch (inst->op) {
    case IR_ALLOCATE:       allocate(host, inst, CELL(0), INTEGER(1)); break;
    case IR_RESIZE:         gpuc_resize(host, place, CELL(0), INTEGER(1)); break;
    case IR_COPY:           gpuc_copy(host, place, CELL(0), CELL(1)); break;
    case IR_SWAP:           gpuc_swap(CELL(0), CELL(1)); break;
    case IR_FREE:           host_free(host, CELL(0)); break;
    case IR_UPLOAD:         host_upload(host, place, CELL(0), CELL(1), sharing_of(m, inst)); break;
    case IR_READBACK:       host_readback(host, place, CELL(0), CELL(1), INTEGER(2), INTEGER(3),
                                          sharing_of(m, inst));
                            break;
    case IR_TRACK:          gpuc_track(host, place, CELL(0), CELL(1), CELL(2), INTEGER(3)); break;
    case IR_UNTRACK:        gpuc_untrack(CELL(0), CELL(1)); break;
    case IR_FIRST_MARK:     RESULT->i = first_mark(step); break;
    case IR_RESTORE:        gpuc_restore(host, place, CELL(0), CELL(1), CELL(2)); break;
    case IR_LAUNCH:         machine_launch(m, step); break;

    case IR_READY:          RESULT->u = gpuc_ready(with_roots(m), step_operand(step, 0).scalar);
                            break;
    case IR_AWAIT:          RESULT->scalar = gpuc_await(host, FUTURE(0)); break;
    case IR_DEFER:          RESULT->u = defer(m, step); break;
    case IR_DEFER_CHECK:    gpuc_defer_check(host, place, FUTURE(0), FUTURE(1), *inst->complaint);
                            break;
    case IR_DEFER_TOTAL:    RESULT->u = gpuc_defer_total(with_roots(m), FUTURE(0)); break;
    case IR_PASS_FUTURE:    gpuc_pass_future(host, inst->argument, FUTURE(0)); break;

    case IR_ARGUMENT_GIVEN: RESULT->u = gpuc_main_has(host, inst->argument); break;
    case IR_ARGUMENT:       take_argument(m, step); break;
    case IR_INPUT:          take_input(host, step); break;
    case IR_OUTPUT:         machine_announce(m, inst); give_output(host, step); break;
    case IR_SAVE:           machine_announce(m, inst); save_array(host, step); break;

    case IR_APPEND:         if (!format_step(&host->pending, step, &host->strings))
                                host_out_of_memory(host);
                            break;
    case IR_TAKE_TEXT:      RESULT->u = gpuc_take_text(with_roots(m)); break;
    case IR_PRINT:          (inst->to_stderr ? gpuc_print_error : gpuc_print)(host); break;
    case IR_FAULT:          gpuc_fault(host, place, diag_code_text(inst->fault));
    case IR_STRING_LENGTH:  RESULT->i = gpuc_string_length(host, step_operand(step, 0).u); break;
    ARITH_OPS(IR_CASE)      RESULT->u = compare_strings(host, step); break;

    case IR_FRAME_BEGIN:    gpuc_begin_frames(host, place, INTEGER(0)); break;
    case IR_FRAME_END:      gpuc_end_frames(host); break;
    case IR_FRAME_NEXT:     machine_announce(m, inst);
                            machine_hand_over(m, inst);
                            RESULT->u = gpuc_next_frame(host, place);
                            break;
    case IR_FRAME_INPUT:    RESULT->scalar = gpuc_frame_input(host, inst->frame_field); break;
    case IR_FRAME_SHOW:     show_frame(host, step); break;
    case IR_LOOP:           if (++m->pauses == 0)
                                machine_announce(m, inst);
                            break;

    case IR_COUNTER:        RESULT->i = gpuc_counter_get(host->device, inst->counter); break;
    case IR_COUNT:          gpuc_counter_add(host->device, inst->counter, INTEGER(0)); break;
    case IR_RESET_COUNTERS: gpuc_counters_reset(host->device); break;
    case IR_TAKES_FORM:     RESULT->u = method_form(m, place) == inst->form; break;
    case IR_GPU_AVAILABLE:  RESULT->u = gpuc_device_open(host->device, NULL) == GPUC_OK; break;

    // The interpreter and run_to_end take these, or host code no longer has them.
    case IR_CAST: case IR_BITCAST: case IR_SELECT: case IR_IF: case IR_YIELD:
    case IR_FMA: case IR_CALL: case IR_STORAGE: case IR_LOAD: case IR_STORE: case IR_FORALL:
    case IR_FRAME_SWAPS: IR_DEVICE_OPS(IR_CASE)
        assert(false);
    }
}
// clang-format on

// ---- Running -----------------------------------------------------------------------------------

static _Noreturn void fail_check(Machine *m, VmStep step)
{
    FailedCheck check = describe_failed_check(m->diags->arena, step, (Fault){0});
    device_fail(m->host.device, GPUC_FAULT, "%s", check.message);
    host_fail(&m->host, place_of(step.at->source), check.code);
}

// Runs until the outermost function yields.
static VmStep run_to_end(Machine *m)
{
    for (;;) {
        Activation *current = &vec_last(&m->stack);
        VmStep step = step_of(m, current);
        current->at = step.at = interpret(step.at, step.registers, &m->host.device->is_interrupted);
        const IrInst *inst = step.at->source;
        m->span = inst->span;
        if (device_is_interrupted(m->host.device))
            host_accept(&m->host, place_of(inst), device_check_interrupt(m->host.device));
        if (step.at->opcode != BC_DELEGATE)
            fail_check(m, step);
        if (inst->op == IR_CALL) {
            call(m, inst);
        } else if (inst->op != IR_YIELD) {
            current->at++;
            (m->distributor ? machine_execute_on_cluster : machine_execute)(m, step);
        } else if (m->stack.count > 1) {
            return_to_caller(m, step);
        } else {
            return step;
        }
    }
}

void vm_call(Machine *m, const IrFunc *func, const Register *arguments, Register *results)
{
    Span span = m->span;
    Register *parameters = enter(m, func);
    for (size_t k = 0; k < func->body->parameters.count; k++)
        parameters[k] = arguments[k];
    VmStep yield = run_to_end(m);
    for (size_t k = 0; k < yield.at->source->operands.count; k++)
        results[k] = step_operand(yield, k);
    leave(m);
    m->roots.string_count = 0;
    m->span = span;
}

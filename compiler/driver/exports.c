// Calls a library's functions. A call takes the steps that target/c/library.c
// writes out for exported C, with the same operations of runtime/host.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "check/tree.h"
#include "driver/session.h"

// ---- Passing operands --------------------------------------------------------------------------

typedef struct {
    gpuc_session *session;
    const gpuc_call_desc *desc;
    gpuc_operand *result;
    const IrExport *export;
    gpuc_host *host;
    gpuc_scope scope; // its last cell is that of the result, if that is an array
    VEC(Register) arguments;
    gpuc_buffer **wrappers; // by parameter: around the items that were given for a buffer
} ExportCall;

static void pass(ExportCall *call, Register value)
{
    vec_push(&call->session->scratch, &call->arguments, value);
}

// Calls with what has been passed, and gives the results.
static const Register *invoke(ExportCall *call, const IrFunc *func)
{
    Register *results =
        arena_array(&call->session->scratch, Register, func->body->last->operands.count);
    vm_call(call->session->machine, func, call->arguments.items, results);
    call->arguments.count = 0;
    return results;
}

static int64_t given_size(ExportCall *call, size_t position, size_t axis)
{
    const gpuc_operand_desc *parameter = &call->desc->function->parameters[position];
    const gpuc_operand *operand = &call->desc->operands[position];
    if (parameter->kind == GPUC_OPERAND_BUFFER && !operand->items)
        gpuc_require(call->host, NULL, parameter->name, operand->buffer);
    bool knows_its_size =
        parameter->kind == GPUC_OPERAND_BUFFER && operand->buffer && parameter->axes == 1;
    return knows_its_size ? (int64_t)gpuc_buffer_count(operand->buffer) : operand->sizes[axis];
}

// Gives the results of IrExport.measure.
static const Register *measure(ExportCall *call)
{
    const gpuc_function *function = call->desc->function;
    for (size_t k = 0; k < function->parameter_count; k++) {
        for (size_t axis = 0; axis < function->parameters[k].axes; axis++) {
            if (function->parameters[k].sizes[axis] == GPUC_ANY_SIZE &&
                !instance_size_rule(call->export->source->instance, k, axis))
                pass(call, (Register){.i = given_size(call, k, axis)});
        }
    }
    return invoke(call, call->export->measure);
}

static gpuc_cell *pass_cell(ExportCall *call, const gpuc_operand_desc *desc)
{
    gpuc_cell *cell = &call->scope.cells[call->scope.cell_count++];
    *cell = (gpuc_cell){.label = desc->name,
                        .element = &desc->element,
                        .on_device = desc->kind == GPUC_OPERAND_BUFFER};
    pass(call, (Register){.array = &cell->contents.items});
    return cell;
}

// `measured` begins with the array's own run-time sizes and length. Gives what follows them.
static const Register *pass_array(ExportCall *call, size_t position, const Register *measured)
{
    const gpuc_operand_desc *parameter = &call->desc->function->parameters[position];
    const gpuc_operand *operand = &call->desc->operands[position];
    gpuc_cell *cell = pass_cell(call, parameter);
    for (size_t axis = 0; axis < parameter->axes; axis++) {
        int64_t needed = parameter->sizes[axis], given = given_size(call, position, axis);
        if (needed == GPUC_ANY_SIZE) {
            needed = measured->i;
            pass(call, *measured++);
        }
        if (given != needed)
            host_refuse(call->host, NULL, GPUC_INVALID_ARGUMENT,
                        "axis %zu of `%s` has size %" PRId64 " where %" PRId64 " is needed", axis,
                        parameter->name, given, needed);
    }
    gpuc_buffer *buffer = operand->buffer;
    if (cell->on_device && !buffer)
        buffer = call->wrappers[position] =
            host_wrap_items(call->host, cell, operand->items, measured->i);
    if (cell->on_device)
        gpuc_borrow_buffer(call->host, NULL, cell, buffer, measured->i, parameter->is_out);
    else
        gpuc_borrow_items(call->host, NULL, cell, operand->items, measured->i, parameter->is_out);
    return measured + 1;
}

static void pass_value(ExportCall *call, const gpuc_operand_desc *parameter,
                       const gpuc_value *values)
{
    gpuc_require(call->host, NULL, parameter->name, values);
    for (size_t k = 0; k < parameter->element.field_count; k++) {
        ScalarType type = (ScalarType)parameter->element.fields[k].type;
        Scalar value = scalar_normalize(type, values[k]);
        if (!scalar_is_float(type) && value.u != values[k].u)
            host_refuse(call->host, NULL, GPUC_OUT_OF_RANGE,
                        "`%s` is given %" PRId64 ", which does not fit `%s`", parameter->name,
                        values[k].i, scalar_name(type));
        if (scalar_is_float(type) && isfinite(values[k].f) && !isfinite(value.f))
            host_refuse(call->host, NULL, GPUC_OUT_OF_RANGE,
                        "`%s` is given %g, which does not fit `%s`", parameter->name, values[k].f,
                        scalar_name(type));
        pass(call, (Register){.scalar = value});
    }
}

static void pass_text(ExportCall *call, const char *name, const char *text)
{
    gpuc_require(call->host, NULL, name, text);
    gpuc_string string = gpuc_string_from(call->host, text);
    call->scope.strings[call->scope.string_count++] = string;
    pass(call, (Register){.u = string});
}

static void pass_dim3(ExportCall *call, gpuc_dim3 dim)
{
    pass(call, (Register){.i = dim.x});
    pass(call, (Register){.i = dim.y});
    pass(call, (Register){.i = dim.z});
}

static void pass_operands(ExportCall *call)
{
    const gpuc_function *function = call->desc->function;
    const Register *measured = call->export->measure ? measure(call) : NULL;
    for (size_t k = 0; k < function->parameter_count; k++) {
        const gpuc_operand_desc *parameter = &function->parameters[k];
        if (measured && parameter->axes > 0)
            measured = pass_array(call, k, measured);
        else if (parameter->kind == GPUC_OPERAND_TEXT)
            pass_text(call, parameter->name, call->desc->operands[k].text);
        else
            pass_value(call, parameter, call->desc->operands[k].values);
    }
    if (function->is_kernel) {
        pass_dim3(call, call->desc->grid);
        pass_dim3(call, call->desc->block);
    }
    if (function->result.axes > 0)
        pass_cell(call, &function->result);
}

// ---- Results. Each function gives the results that follow those which it has taken. ------------

static const Register *give_values(gpuc_value *values, const gpuc_operand_desc *desc,
                                   const Register *results)
{
    for (size_t k = 0; k < desc->element.field_count; k++)
        values[k] = results++->scalar;
    return results;
}

static const Register *give_result(ExportCall *call, const Register *results)
{
    Arena *arena = &call->session->scratch;
    const gpuc_operand_desc *desc = &call->desc->function->result;
    gpuc_operand *result = call->result;
    for (size_t axis = 0; axis < desc->axes; axis++)
        result->sizes[axis] = desc->sizes[axis] == GPUC_ANY_SIZE ? results++->i : desc->sizes[axis];
    switch (desc->kind) {
    case GPUC_OPERAND_NONE:
        break;
    case GPUC_OPERAND_VALUE:
        result->values = arena_array(arena, gpuc_value, desc->element.field_count);
        return give_values(result->values, desc, results);
    case GPUC_OPERAND_TEXT: {
        const String *text = strings_get(&call->host->strings, results++->u);
        result->text = arena_copy(arena, text->bytes, text->length);
        result->sizes[0] = (int64_t)text->length;
        break;
    }
    case GPUC_OPERAND_HOST_ARRAY:
        result->items = gpuc_hand_over_items(&call->scope.cells[call->scope.cell_count - 1]);
        break;
    case GPUC_OPERAND_BUFFER:
        result->buffer =
            gpuc_hand_over_buffer(call->host, NULL, &call->scope.cells[call->scope.cell_count - 1]);
        break;
    }
    return results;
}

// ---- Calling -----------------------------------------------------------------------------------

static void run_function(gpuc_host *host, void *context)
{
    ExportCall *call = context;
    const gpuc_function *function = call->desc->function;
    Arena *arena = &call->session->scratch;
    call->host = host;
    call->scope.cells = arena_array(arena, gpuc_cell, function->parameter_count + 1);
    call->scope.strings = arena_array(arena, gpuc_string, function->parameter_count);
    gpuc_enter(host, &call->scope);
    pass_operands(call);
    const Register *results = invoke(call, call->export->func);
    gpuc_give_back(host, NULL);
    (call->desc->may_leave_work ? host_wait_for_faults : host_wait)(host, host->last_launch);
    for (size_t k = 0; k < function->parameter_count; k++) {
        if (call->wrappers[k] && function->parameters[k].is_out)
            host_update_items(host, call->wrappers[k], call->desc->operands[k].items);
    }
    results = give_result(call, results);
    for (size_t k = 0; k < function->parameter_count; k++) {
        const gpuc_operand_desc *parameter = &function->parameters[k];
        if (parameter->is_out && parameter->kind == GPUC_OPERAND_VALUE)
            results = give_values(call->desc->operands[k].values, parameter, results);
    }
}

static void destroy_wrappers(void *context)
{
    const ExportCall *call = context;
    for (size_t k = 0; k < call->desc->operand_count; k++)
        gpuc_buffer_destroy(call->wrappers[k]);
}

static gpuc_status call_function(gpuc_session *session, const void *context)
{
    ExportCall call = *(const ExportCall *)context;
    const gpuc_function *function = call.desc->function;
    gpuc_status status = session_require_machine(session);
    if (status != GPUC_OK)
        return status;
    size_t position = ((uintptr_t)function - (uintptr_t)session->functions) / sizeof *function;
    if (!function || position >= session->compilation.module->exports.count)
        return session_fail(session, GPUC_INVALID_ARGUMENT, "the program has no such function");
    if (function->obstacle)
        return session_fail(session, GPUC_INVALID_ARGUMENT, "`%s` cannot be called: %s",
                            function->name, function->obstacle);
    if (call.desc->operand_count != function->parameter_count)
        return session_fail(session, GPUC_INVALID_ARGUMENT, "`%s` takes %zu operands, not %zu",
                            function->name, function->parameter_count, call.desc->operand_count);
    call.export = &session->compilation.module->exports.items[position];
    call.wrappers = arena_array(&session->scratch, gpuc_buffer *, function->parameter_count);
    Cleanup destroying = {destroy_wrappers, .object = &call};
    guard_defer(session->scratch.guard, &destroying);
    status = vm_perform(session->machine, call.export->source->name.span, run_function, &call);
    guard_release(session->scratch.guard, &destroying);
    return status;
}

gpuc_status gpuc_session_call(gpuc_session *session, const gpuc_call_desc *desc,
                              gpuc_operand *result)
{
    gpuc_operand given = {0};
    gpuc_status status =
        session_operate(session, call_function, &(ExportCall){session, desc, .result = &given});
    if (result) {
        *result = given;
    } else {
        free(given.items);
        gpuc_buffer_destroy(given.buffer);
    }
    return status;
}

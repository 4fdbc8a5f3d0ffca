// gpuc_run: turns named arguments and a number of invocations into a gpuc_launch_desc.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend.h"
#include "core/field.h"
#include "core/writer.h"

gpuc_arg gpuc_arg_buffer(const char *name, gpuc_buffer *buffer)
{
    return (gpuc_arg){GPUC_ARG_BUFFER, name, .buffer = buffer};
}

gpuc_arg gpuc_arg_int(const char *name, int64_t value)
{
    return (gpuc_arg){GPUC_ARG_VALUE, name, .type = GPUC_I64, .value.i = value};
}

gpuc_arg gpuc_arg_uint(const char *name, uint64_t value)
{
    return (gpuc_arg){GPUC_ARG_VALUE, name, .type = GPUC_U64, .value.u = value};
}

gpuc_arg gpuc_arg_float(const char *name, double value)
{
    return (gpuc_arg){GPUC_ARG_VALUE, name, .type = GPUC_F64, .value.f = value};
}

gpuc_arg gpuc_arg_target(const char *name, gpuc_type type, void *target, size_t count)
{
    return (gpuc_arg){GPUC_ARG_TARGET, name, .type = type, .target = target, .count = count};
}

// ---- Arguments ---------------------------------------------------------------------------------

// A launch being put together. Its slots are the buffers, then the parameters, then the targets.
typedef struct {
    gpuc_device *device;
    const gpuc_kernel_desc *desc;
    gpuc_buffer **buffers;
    gpuc_value *parameters;
    void **targets;
    bool *given; // by slot
} NamedLaunch;

typedef struct {
    gpuc_arg_kind kind;
    const char *name;      // null past the last slot
    uint32_t place;        // among those of its kind
    const char *size_name; // may be null
} ArgumentSlot;

static ArgumentSlot slot_at(const gpuc_kernel_desc *desc, uint32_t k)
{
    ArgumentSlot slot = {0};
    uint32_t values = desc->buffer_count, targets = values + desc->parameter_count;
    if (k < values)
        slot = (ArgumentSlot){GPUC_ARG_BUFFER, desc->buffers[k].name, k, NULL};
    else if (k < targets)
        slot = (ArgumentSlot){GPUC_ARG_VALUE, desc->parameters[k - values].name, k - values,
                              desc->size_names ? desc->size_names[k - values] : NULL};
    else if (k - targets < desc->reduction_count)
        slot =
            (ArgumentSlot){GPUC_ARG_TARGET, desc->reductions[k - targets].name, k - targets, NULL};
    else
        return slot;
    slot.name = slot.name ? slot.name : "_";
    return slot;
}

static gpuc_status refuse(const NamedLaunch *call, const char *name, const char *problem)
{
    char names[512];
    Writer list = writer_start(names, sizeof names);
    for (uint32_t k = 0; slot_at(call->desc, k).name; k++) {
        ArgumentSlot slot = slot_at(call->desc, k);
        writer_printf(&list, "%s`%s`", k > 0 ? ", " : "", slot.name);
        if (slot.size_name && strcmp(slot.size_name, slot.name) != 0)
            writer_printf(&list, " or `%s`", slot.size_name);
    }
    return device_fail(call->device, GPUC_INVALID_ARGUMENT,
                       "argument `%s` %s; kernel `%s` takes %s", name, problem, call->desc->name,
                       list.length > 0 ? names : "none");
}

static gpuc_status take_value(NamedLaunch *call, const gpuc_arg *argument, uint32_t place)
{
    gpuc_type type = call->desc->parameters[place].type;
    gpuc_value value = argument->value;
    if (field_is_float(type) && !field_is_float(argument->type))
        value.f = field_is_signed(argument->type) ? (double)value.i : (double)value.u;
    call->parameters[place] = value;
    bool converts = field_is_float(type) || !field_is_float(argument->type);
    if (converts && field_fits(type, argument->type, value))
        return GPUC_OK;
    char text[VALUE_TEXT_SIZE];
    gpuc_format_value(text, sizeof text, (gpuc_format){argument->type, .precision = -1},
                      argument->value);
    return device_fail(call->device, converts ? GPUC_OUT_OF_RANGE : GPUC_INVALID_ARGUMENT,
                       "`%s` of kernel `%s` has the type `%s`, so it cannot be %s", argument->name,
                       call->desc->name, field_type_name(type), text);
}

static gpuc_status take_target(NamedLaunch *call, const gpuc_arg *argument, uint32_t place)
{
    const gpuc_reduction *reduction = &call->desc->reductions[place];
    call->targets[place] = argument->target;
    if (argument->type == reduction->type && argument->count == reduction->count)
        return GPUC_OK;
    return device_fail(call->device, GPUC_INVALID_ARGUMENT,
                       "`%s` of kernel `%s` is %" PRIu32 " of `%s`, but its target is %zu of `%s`",
                       argument->name, call->desc->name, reduction->count,
                       field_type_name(reduction->type), argument->count,
                       field_type_name(argument->type));
}

// One name may stand for the sizes of several arrays.
static gpuc_status take_size(NamedLaunch *call, const gpuc_arg *argument, const char *name)
{
    bool is_known = false;
    gpuc_status status = GPUC_OK;
    for (uint32_t k = 0; status == GPUC_OK && slot_at(call->desc, k).name; k++) {
        ArgumentSlot slot = slot_at(call->desc, k);
        if (!slot.size_name || strcmp(slot.size_name, name) != 0)
            continue;
        if (argument->kind != GPUC_ARG_VALUE || call->given[k])
            return refuse(call, name, call->given[k] ? "is given twice" : "must be a number");
        is_known = call->given[k] = true;
        status = take_value(call, argument, slot.place);
    }
    return is_known ? status : refuse(call, name, "is unknown");
}

static gpuc_status take(NamedLaunch *call, const gpuc_arg *argument)
{
    static const char *const MISMATCHES[] = {
        [GPUC_ARG_BUFFER] = "must be a buffer",
        [GPUC_ARG_VALUE] = "must be a number",
        [GPUC_ARG_TARGET] = "must be a reduction's target",
    };
    if (!reserved_is_clear(argument))
        return reserved_fail(call->device, "gpuc_arg");
    const char *name = argument->name ? argument->name : "";
    const char *problem = NULL;
    // Two variables of a program may share a name. Arguments then fill them in order.
    for (uint32_t k = 0; slot_at(call->desc, k).name; k++) {
        ArgumentSlot slot = slot_at(call->desc, k);
        if (strcmp(slot.name, name) != 0)
            continue;
        problem = slot.kind == argument->kind ? "is given twice" : MISMATCHES[slot.kind];
        if (slot.kind != argument->kind || call->given[k])
            continue;
        call->given[k] = true;
        if (slot.kind == GPUC_ARG_VALUE)
            return take_value(call, argument, slot.place);
        if (slot.kind == GPUC_ARG_TARGET)
            return take_target(call, argument, slot.place);
        call->buffers[slot.place] = argument->buffer;
        return GPUC_OK;
    }
    return problem ? refuse(call, name, problem) : take_size(call, argument, name);
}

// Whether the parameter is exactly the buffer's length: by the contract or, for a size that the
// kernel never looks at, by its name.
static bool is_length_of(const gpuc_kernel_desc *desc, uint32_t parameter, uint32_t buffer)
{
    const gpuc_formula *f = desc->contract ? &desc->contract->lengths[buffer] : NULL;
    if (f && f->known && f->factor_count == 1 && f->factors[0] == parameter && f->scale == 1 &&
        f->offset == 0)
        return true;
    const char *array = desc->buffers[buffer].name, *name = desc->parameters[parameter].name;
    return array && name && strncmp(name, array, strlen(array)) == 0 &&
           strcmp(name + strlen(array), ".length()") == 0;
}

static gpuc_status infer_length(NamedLaunch *call, ArgumentSlot parameter)
{
    const gpuc_kernel_desc *desc = call->desc;
    const char *source = NULL;
    uint64_t *length = &call->parameters[parameter.place].u;
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        if (!call->buffers[k] || !is_length_of(desc, parameter.place, k))
            continue;
        if (source && call->buffers[k]->count != *length)
            return device_fail(
                call->device, GPUC_INVALID_ARGUMENT,
                "kernel `%s` needs `%s` and `%s` equally long, but they have %" PRIu64
                " and %zu elements",
                desc->name, source, desc->buffers[k].name, *length, call->buffers[k]->count);
        source = slot_at(desc, k).name;
        *length = call->buffers[k]->count;
    }
    return source ? GPUC_OK
                  : refuse(call, parameter.size_name ? parameter.size_name : parameter.name,
                           "is missing");
}

static gpuc_status take_all(NamedLaunch *call, const gpuc_arg *arguments, size_t count)
{
    gpuc_status status = GPUC_OK;
    for (size_t k = 0; status == GPUC_OK && k < count; k++)
        status = take(call, &arguments[k]);
    for (uint32_t k = 0; status == GPUC_OK && slot_at(call->desc, k).name; k++) {
        ArgumentSlot slot = slot_at(call->desc, k);
        if (!call->given[k])
            status = slot.kind == GPUC_ARG_VALUE ? infer_length(call, slot)
                                                 : refuse(call, slot.name, "is missing");
    }
    return status;
}

// ---- The grid ----------------------------------------------------------------------------------

// Every Vulkan device runs blocks of these shapes.
static int64_t usual_block(const int64_t n[3], int axis)
{
    static const int64_t BLOCKS[3][3] = {{128, 1, 1}, {16, 8, 1}, {8, 4, 4}};
    return BLOCKS[n[2] > 1 ? 2 : n[1] > 1][axis];
}

static gpuc_status set_shape(const NamedLaunch *call, const int64_t n[3], gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = call->desc;
    for (int axis = 0; axis < 3; axis++) {
        bool is_absent = desc->axes > 0 && (uint32_t)axis >= desc->axes;
        if (n[axis] < 0 || n[axis] > UINT32_MAX || (is_absent && n[axis] != 1))
            return device_fail(call->device, GPUC_INVALID_ARGUMENT,
                               "kernel `%s` cannot run %" PRId64 " invocations along %c",
                               desc->name, n[axis], "xyz"[axis]);
        int64_t start = 0;
        if (desc->contract &&
            !formula_value(&desc->contract->starts[axis], call->parameters, &start))
            start = 0;
        launch->start[axis] = start;
        launch->end[axis] = start > INT64_MAX - n[axis] ? INT64_MAX : start + n[axis];
        launch->block[axis] =
            desc->group_size[axis] ? desc->group_size[axis] : usual_block(n, axis);
        launch->grid[axis] = (n[axis] + launch->block[axis] - 1) / launch->block[axis];
    }
    return GPUC_OK;
}

gpuc_status gpuc_run_3d(gpuc_kernel *kernel, gpuc_dim3 n, const gpuc_arg *arguments, size_t count)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    size_t slots = (size_t)desc->buffer_count + desc->parameter_count + desc->reduction_count + 1;
    NamedLaunch call = {
        kernel->device,
        desc,
        .buffers = calloc(slots, sizeof(gpuc_buffer *)),
        .parameters = calloc(slots, sizeof(gpuc_value)),
        .targets = calloc(slots, sizeof(void *)),
        .given = calloc(slots, sizeof(bool)),
    };
    gpuc_launch_desc launch = {
        .buffers = call.buffers, .parameters = call.parameters, .reductions = call.targets};
    gpuc_status status = call.buffers && call.parameters && call.targets && call.given
                             ? take_all(&call, arguments, count)
                             : device_out_of_memory(call.device);
    if (status == GPUC_OK)
        status = set_shape(&call, (int64_t[]){n.x, n.y, n.z}, &launch);
    if (status == GPUC_OK)
        status = gpuc_launch(kernel, &launch);
    free(call.buffers);
    free(call.parameters);
    free(call.targets);
    free(call.given);
    return status;
}

gpuc_status gpuc_run(gpuc_kernel *kernel, int64_t n, const gpuc_arg *arguments, size_t count)
{
    if (kernel->desc->axes > 1)
        return device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                           "kernel `%s` has %" PRIu32 " axes, so it needs gpuc_run_3d",
                           kernel->desc->name, kernel->desc->axes);
    return gpuc_run_3d(kernel, (gpuc_dim3){n, 1, 1}, arguments, count);
}

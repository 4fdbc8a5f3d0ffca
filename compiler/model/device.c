// The model's table of a backend. As on the reference device, a launch runs at once, and its fault
// comes out where a Vulkan device's would.
#include <string.h>

#include "analysis/steering.h"
#include "model/dispatch.h"

// The features and limits are those of an NVIDIA H100 under Vulkan, but for the size of a buffer.
static gpuc_status open_device(gpuc_device *device)
{
    device->info = (gpuc_device_info){
        .name = "the model device",
        .profile = {.subgroup_size = MODEL_WARP_SIZE,
                    .max_group_invocations = 1024,
                    .max_group_size = {1024, 1024, 64},
                    .max_group_count = {INT32_MAX, UINT16_MAX, UINT16_MAX},
                    .max_shared_bytes = 48 * 1024,
                    .max_buffers = 1024,
                    .max_buffer_bytes = INT64_MAX},
    };
    for (uint32_t feature = 1; gpuc_feature_name(feature); feature <<= 1)
        device->info.profile.features |= feature;
    return GPUC_OK;
}

static gpuc_status list_devices(gpuc_device *device, const gpuc_device_info **list, size_t *count)
{
    *count = 1;
    return gpuc_device_open(device, list);
}

static void close_device(gpuc_device *device)
{
    fault_forget(&((Model *)device->state)->fault);
}

static gpuc_status wait_for_launches(gpuc_device *device)
{
    return fault_report(&((Model *)device->state)->fault, device);
}

// ---- Buffers -----------------------------------------------------------------------------------

// A bad read takes element 0, so even an empty buffer has one.
static gpuc_status create_buffer(gpuc_buffer *buffer)
{
    ModelBuffer *state = calloc(1, sizeof *state + buffer_bytes(buffer) + buffer->layout.stride);
    if (!state)
        return device_fail(buffer->device, GPUC_OUT_OF_MEMORY,
                           "out of memory for `%s`, which takes %zu bytes", buffer->label,
                           buffer_bytes(buffer));
    *state = (ModelBuffer){(char *)(state + 1), .bytes = buffer_bytes(buffer)};
    // A profile would pay for touching all of a large buffer.
    if (buffer->is_overwritten && !((Model *)buffer->device->state)->profile)
        memset(state->data, UNDEFINED_BYTE, state->bytes);
    buffer->state = state;
    return GPUC_OK;
}

static void destroy_buffer(gpuc_buffer *buffer)
{
    ModelBuffer *state = buffer->state;
    free(state->computed);
    free(state->written);
    free(state);
}

// The core writes a buffer whole, if in pieces.
static gpuc_status write_buffer(gpuc_buffer *buffer, size_t offset, size_t size, const void *data)
{
    ModelBuffer *state = buffer->state;
    memcpy(state->data + offset, data, size);
    free(state->computed);
    state->computed = NULL;
    return GPUC_OK;
}

static gpuc_status read_buffer(gpuc_buffer *buffer, size_t offset, size_t size, void *data)
{
    const ModelBuffer *state = buffer->state;
    if (!computed_holds(state, offset, size))
        ((Model *)buffer->device->state)->profile->has_misled_host = true;
    memcpy(data, state->data + offset, size);
    return GPUC_OK;
}

static gpuc_status copy_buffer(gpuc_buffer *to, gpuc_buffer *from)
{
    double start = gpuc_clock();
    ModelBuffer *target = to->state;
    const ModelBuffer *source = from->state;
    if (!computed_copy(target, source))
        return device_out_of_memory(to->device);
    memcpy(target->data, source->data, target->bytes);
    device_report_since(to->device, GPUC_EVENT_COPY, target->bytes, start);
    return GPUC_OK;
}

// ---- Kernels -----------------------------------------------------------------------------------

static const bool *find_steering_buffers(Arena *arena, const IrFunc *func)
{
    const IrValues *parameters = &func->body->parameters;
    bool *steers = steering_find(arena, func);
    for (size_t k = 0, buffers = 0; k < parameters->count; k++) {
        const IrArrayType *type = parameters->items[k]->array;
        if (type && type->space == SPACE_BUFFER)
            steers[buffers++] = steers[k];
    }
    return steers;
}

static gpuc_status create_kernel(gpuc_kernel *kernel)
{
    const KernelSource *source = kernel->context;
    if (!source || !source->shader)
        return device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                           "the model device cannot run SPIR-V, such as `%s`", kernel->desc->name);
    Demand shared = {kernel->desc->shared_bytes, kernel->device->info.profile.max_shared_bytes,
                     "bytes of shared memory", "maxComputeSharedMemorySize"};
    gpuc_status status = dispatcher_check_limits(kernel, &shared, 1);
    if (status != GPUC_OK)
        return status;

    ModelProfile *profile = ((Model *)kernel->device->state)->profile;
    Arena *arena = source->shader->kept;
    Bytecode bytecode = bytecode_create(source->shader->module);
    bytecode.is_legalised = true;
    bytecode.stops_after_regions = profile;
    ModelKernel *state = kernel->state = arena_new(arena, ModelKernel);
    *state = (ModelKernel){source, .code = bytecode_of(&bytecode, source->shader->func)};
    if (profile) {
        state->steers = find_steering_buffers(arena, source->kernel->func);
        state->meters = arena_array(arena, Meter, state->code->instructions.count);
        state->weights = meter_weigh_regions(arena, state->code);
        vec_push(arena, &profile->kernels, state);
    }
    return GPUC_OK;
}

static const Backend BACKEND = {
    .state_size = sizeof(Model),
    .list = list_devices,
    .open = open_device,
    .close = close_device,
    .buffer_create = create_buffer,
    .buffer_destroy = destroy_buffer,
    .buffer_write = write_buffer,
    .buffer_read = read_buffer,
    .buffer_copy = copy_buffer,
    .kernel_create = create_kernel,
    .launch = model_launch,
    .wait = wait_for_launches,
};

gpuc_status model_device_create(const gpuc_device_desc *desc, ModelProfile *profile,
                                gpuc_device **out)
{
    gpuc_status status = device_create(desc, &BACKEND, out);
    if (status == GPUC_OK)
        ((Model *)(*out)->state)->profile = profile;
    return status;
}

bool model_is_device(const gpuc_device *device)
{
    return device->backend == &BACKEND;
}

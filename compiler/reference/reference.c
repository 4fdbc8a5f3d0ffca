// A launch runs at once, but its fault comes out only where a Vulkan device's would, so that a
// program prints the same on both before it stops.
#include "reference/reference.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_GROUP_THREADS = 1024
};

typedef struct {
    bool has_pending_fault;
} Reference;

static gpuc_status open_device(gpuc_device *device)
{
    device->info = (gpuc_device_info){
        .name = "the reference device",
        .profile = {.software = true, .features = UINT32_MAX, .subgroup_size = REFERENCE_WARP_SIZE},
    };
    return GPUC_OK;
}

static gpuc_status list_devices(gpuc_device *device, const gpuc_device_info **list, size_t *count)
{
    *count = 1;
    return gpuc_device_open(device, list);
}

static gpuc_status create_buffer(gpuc_buffer *buffer)
{
    buffer->state = calloc(buffer_bytes(buffer) + 1, 1);
    if (buffer->state)
        return GPUC_OK;
    return device_fail(buffer->device, GPUC_OUT_OF_MEMORY,
                       "out of memory for `%s`, which takes %zu bytes", buffer->label,
                       buffer_bytes(buffer));
}

static void destroy_buffer(gpuc_buffer *buffer)
{
    free(buffer->state);
}

static gpuc_status write_buffer(gpuc_buffer *buffer, size_t offset, size_t size, const void *data)
{
    memcpy((char *)buffer->state + offset, data, size);
    return GPUC_OK;
}

static gpuc_status read_buffer(gpuc_buffer *buffer, size_t offset, size_t size, void *data)
{
    memcpy(data, (char *)buffer->state + offset, size);
    return GPUC_OK;
}

static gpuc_status copy_buffer(gpuc_buffer *to, gpuc_buffer *from)
{
    double start = gpuc_clock();
    memcpy(to->state, from->state, buffer_bytes(to));
    device_report_since(to->device, GPUC_EVENT_COPY, buffer_bytes(to), start);
    return GPUC_OK;
}

static gpuc_status create_kernel(gpuc_kernel *kernel)
{
    return kernel->context ? GPUC_OK
                           : device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                                         "the reference device cannot run SPIR-V, such as `%s`",
                                         kernel->desc->name);
}

static gpuc_status wait_for_launches(gpuc_device *device)
{
    Reference *reference = device->state;
    if (!reference->has_pending_fault)
        return GPUC_OK;
    reference->has_pending_fault = false;
    return device_fail(device, GPUC_FAULT, "a kernel has faulted");
}

static gpuc_status check_block(gpuc_kernel *kernel, const int64_t block[3])
{
    if (kernel->desc->axes > 0 ||
        (double)block[0] * (double)block[1] * (double)block[2] <= MAX_GROUP_THREADS)
        return GPUC_OK;
    return device_fail(kernel->device, GPUC_LIMIT_EXCEEDED,
                       "`%s` is launched with blocks of %" PRId64 " x %" PRId64 " x %" PRId64
                       " threads, and %s allows %d in a block",
                       kernel->desc->name, block[0], block[1], block[2], kernel->device->info.name,
                       MAX_GROUP_THREADS);
}

static bool launch_waits(const gpuc_kernel *kernel)
{
    const KernelSource *source = kernel->context;
    return kernel->desc->reduction_count > 0 || ir_contains(source->kernel->func->body, IR_TRACE);
}

static gpuc_status launch_kernel(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    Reference *reference = kernel->device->state;
    gpuc_status status = check_block(kernel, launch->block);
    double start = gpuc_clock();
    if (status == GPUC_OK && !reference->has_pending_fault)
        status = simulate(&(Simulation){kernel, launch, .warp_size = REFERENCE_WARP_SIZE});
    device_report_since(kernel->device, GPUC_EVENT_KERNEL, 0, start);
    if (status != GPUC_OK && status != GPUC_FAULT)
        return status;
    reference->has_pending_fault |= status == GPUC_FAULT;
    return launch_waits(kernel) ? wait_for_launches(kernel->device) : GPUC_OK;
}

static const Backend BACKEND = {
    .state_size = sizeof(Reference),
    .list = list_devices,
    .open = open_device,
    .buffer_create = create_buffer,
    .buffer_destroy = destroy_buffer,
    .buffer_write = write_buffer,
    .buffer_read = read_buffer,
    .buffer_copy = copy_buffer,
    .kernel_create = create_kernel,
    .launch = launch_kernel,
    .wait = wait_for_launches,
};

gpuc_status reference_device_create(const gpuc_device_desc *desc, gpuc_device **out)
{
    return device_create(desc, &BACKEND, out);
}

bool reference_is_device(const gpuc_device *device)
{
    return device->backend == &BACKEND;
}

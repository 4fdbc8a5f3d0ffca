// The Vulkan backend's table, which gpuc_device_create installs.
#include <string.h>

#include "vulkan/dispatch.h"

static gpuc_status list_devices(gpuc_device *device, const gpuc_device_info **list, size_t *count)
{
    Gpu *gpu = gpu_of(device);
    if (gpu_is_adopted(gpu)) {
        *list = &device->info;
        *count = 1;
        return GPUC_OK;
    }
    gpuc_status status = instance_open(gpu);
    *list = gpu->instance.infos;
    *count = gpu->instance.count;
    return status;
}

static void stop_device(Gpu *gpu)
{
    queue_stop(gpu);
    descriptors_stop(gpu);
    memory_stop(gpu);
    if (!gpu_is_adopted(gpu))
        gpu->vk.DestroyDevice(gpu->device, NULL);
    gpu->device = VK_NULL_HANDLE;
}

gpuc_status gpu_start(Gpu *gpu, VkDevice device, VkQueue queue)
{
    gpu->device = device;
    api_load_device(&gpu->vk, device);
    if (!queue)
        gpu->vk.GetDeviceQueue(device, gpu->adapter->queue_family, 0, &queue);
    memory_start(gpu);
    gpuc_status status = queue_start(gpu, queue);
    if (status != GPUC_OK)
        stop_device(gpu);
    return status;
}

static gpuc_status open_device(gpuc_device *device)
{
    Gpu *gpu = gpu_of(device);
    gpuc_status status = instance_open(gpu);
    if (status == GPUC_OK)
        status = instance_select(gpu);
    if (status != GPUC_OK)
        return status;
    bool is_auto = strcmp(device->desc.selector, "auto") == 0;
    if (is_auto && device->info.profile.software && !device->desc.force_staging &&
        device->turn_to_cpu && device->turn_to_cpu(device, &status)) {
        instance_close(gpu);
        return status;
    }

    VkDevice handle;
    VkResult result = adapter_open(&gpu->vk, gpu->adapter, &handle);
    status = result == VK_SUCCESS ? gpu_start(gpu, handle, VK_NULL_HANDLE)
                                  : api_check(device, result, "open the Vulkan device");
    if (status == GPUC_OK && device->info.profile.software &&
        (is_auto || strcmp(device->desc.selector, "vulkan") == 0))
        device_log_printf(device, GPUC_LOG_NOTICE,
                          "no GPU found: running on the CPU, through the software driver %s",
                          device->info.name);
    // So that tests reach the code that is generated for a GPU, as well as its transfers.
    device->info.profile.software &= !device->desc.force_staging;
    device->info.profile.divides_exactly &= !device->desc.force_staging;
    device->info.profile.splits_mul_add &= !device->desc.force_staging;
    return status;
}

static void close_device(gpuc_device *device)
{
    Gpu *gpu = gpu_of(device);
    if (gpu->device)
        stop_device(gpu);
    instance_close(gpu);
}

static gpuc_status copy_buffer(gpuc_buffer *to, gpuc_buffer *from)
{
    return transfer_copy(gpu_of(to->device), to->state, from->state);
}

static gpuc_status launch_kernel(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    LaunchJob job = {.gpu = gpu_of(kernel->device), .kernel = kernel, .launch = launch};
    gpuc_status status = GPUC_OK;
    for (uint32_t i = 0; status == GPUC_OK && i < kernel->desc->buffer_count; i++)
        status = transfer_check_size(launch->buffers[i], kernel->desc->address_offset != 0);
    if (status == GPUC_OK)
        status = program_pipeline(kernel, launch, &job.pipeline);
    if (status == GPUC_OK && kernel->spilled_words > 0)
        status = queue_allocate(job.gpu, dispatcher_spilled_bytes(kernel, launch), FOR_KERNELS,
                                kernel->desc->name, &job.spilled);
    if (status == GPUC_OK)
        status = collect_launch(&job);
    queue_discard(job.gpu, job.spilled);
    return status;
}

static gpuc_status wait_for_device(gpuc_device *device)
{
    gpuc_status status = queue_drain(gpu_of(device));
    return status == GPUC_OK ? queue_report_fault(gpu_of(device)) : status;
}

static gpuc_status finish_launches(gpuc_device *device, uint64_t *faulted)
{
    Gpu *gpu = gpu_of(device);
    gpuc_status status = queue_drain(gpu);
    if (gpu->queue.fault.status != GPUC_OK)
        *faulted = gpu->queue.fault.launch;
    return status;
}

static const Backend VULKAN_BACKEND = {
    .state_size = sizeof(Gpu),
    .list = list_devices,
    .open = open_device,
    .close = close_device,
    .buffer_create = transfer_create,
    .buffer_destroy = transfer_destroy,
    .buffer_write = transfer_write,
    .buffer_read = transfer_read,
    .buffer_copy = copy_buffer,
    .kernel_create = program_create,
    .kernel_destroy = program_destroy,
    .launch = launch_kernel,
    .wait = wait_for_device,
    .finish = finish_launches,
    .find_cuts = dispatcher_find_cuts,
};

gpuc_status gpuc_device_create(const gpuc_device_desc *desc, gpuc_device **out)
{
    gpuc_status status = device_create(desc, &VULKAN_BACKEND, out);
    if (status == GPUC_OK)
        gpu_of(*out)->owner = *out;
    return status;
}

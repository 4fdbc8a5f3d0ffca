// A caller's own device and buffers.
#include <inttypes.h>
#include <stdlib.h>

#include "core/field.h"
#include "vulkan/gpu.h"

// These need no enabling, so a device has them whatever it was created with.
static const uint32_t PROPERTIES = GPUC_FEATURE_SUBGROUP_VOTE | GPUC_FEATURE_SUBGROUP_SHUFFLE |
                                   GPUC_FEATURE_SUBGROUP_ARITHMETIC | GPUC_FEATURE_SUBGROUP_BALLOT;

static gpuc_status describe(Gpu *gpu, const gpuc_vulkan_desc *desc)
{
    gpuc_device *device = gpu->owner;
    gpu->vk.GetInstanceProcAddr = desc->get_instance_proc_addr;
    if (!desc->get_instance_proc_addr && !api_load(&gpu->vk))
        return device_fail(device, GPUC_NO_DEVICE,
                           "this machine has no Vulkan loader for version 1.1");
    api_load_instance(&gpu->vk, desc->instance);
    VkResult result =
        gpu->vk.GetPhysicalDeviceProperties2
            ? adapter_query(&gpu->vk, desc->physical_device, &gpu->adopted, &device->info)
            : VK_ERROR_INCOMPATIBLE_DRIVER;
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return device_fail(device, GPUC_NO_DEVICE,
                           "an adopted instance and device need Vulkan 1.1 and compute");
    if (result == VK_SUCCESS && !adapter_use_family(&gpu->vk, &gpu->adopted, desc->queue_family))
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "queue family %" PRIu32 " is not one for compute", desc->queue_family);
    device->info.profile.features &= desc->features | PROPERTIES;
    device->info.profile.max_addressed_bytes = 0;
    return api_check(device, result, "describe the adopted device");
}

gpuc_status gpuc_device_adopt(gpuc_device *device, const gpuc_vulkan_desc *desc)
{
    Gpu *gpu = gpu_of(device);
    if (!reserved_is_clear(desc))
        return reserved_fail(device, "gpuc_vulkan_desc");
    if (device->open || gpu->instance.handle)
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "a device that has used Vulkan cannot adopt another");
    if (!desc->instance || !desc->physical_device || !desc->device || !desc->queue)
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "adopting needs an instance, a physical device, a device and a queue");
    gpuc_status status = describe(gpu, desc);
    if (status != GPUC_OK)
        return status;
    gpu->adapter = &gpu->adopted;
    status = gpu_start(gpu, desc->device, desc->queue);
    device->open = status == GPUC_OK;
    return status;
}

static gpuc_status check_wrapping(const gpuc_buffer *buffer, VkDeviceSize offset)
{
    gpuc_device *device = buffer->device;
    VkDeviceSize alignment =
        gpu_of(device)->adapter->properties.limits.minStorageBufferOffsetAlignment;
    if (offset % larger(alignment, sizeof(uint32_t)) != 0)
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "the offset of `%s` must be a multiple of %" PRIu64
                           " (minStorageBufferOffsetAlignment)",
                           buffer->label, larger(alignment, sizeof(uint32_t)));
    for (uint32_t i = 0; i < buffer->element.field_count; i++) {
        uint32_t lacking =
            field_storage_feature(buffer->element.fields[i].type) & ~device->info.profile.features;
        if (lacking)
            return device_fail(device, GPUC_MISSING_FEATURE,
                               "`%s` needs %s, which the device was not adopted with",
                               buffer->label, gpuc_feature_name(lacking));
    }
    return transfer_check_size(buffer, false);
}

// A kernel may read one element of an empty array, so that one gets memory of its own.
static gpuc_status wrap(gpuc_buffer *buffer, VkBuffer handle, VkDeviceSize offset)
{
    buffer->layout = buffer->element;
    gpuc_status status = check_wrapping(buffer, offset);
    if (status != GPUC_OK || buffer->count == 0)
        return status;
    Resource *resource = malloc(sizeof *resource);
    if (!resource)
        return device_out_of_memory(buffer->device);
    *resource = (Resource){handle, align_up(buffer_bytes(buffer), sizeof(uint32_t)),
                           .offset = offset, .wrapped = true};
    buffer->state = resource;
    buffer->resident = buffer->pinned = true;
    return GPUC_OK;
}

gpuc_status gpuc_buffer_wrap(gpuc_device *device, const gpuc_buffer_desc *desc, VkBuffer handle,
                             VkDeviceSize offset, gpuc_buffer **out)
{
    *out = NULL;
    if (!device->open || !gpu_is_adopted(gpu_of(device)) || !handle || desc->data)
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "wrapping needs an adopted device, a buffer of it, and no data");
    gpuc_buffer *buffer;
    gpuc_status status = gpuc_buffer_create(device, desc, &buffer);
    if (status == GPUC_OK)
        status = wrap(buffer, handle, offset);
    if (status == GPUC_OK)
        *out = buffer;
    else
        gpuc_buffer_destroy(buffer);
    return status;
}

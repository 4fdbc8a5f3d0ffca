// Loads Vulkan, and turns its results into statuses.
#include "vulkan/api.h"

#include <string.h>

#include "core/library.h"

bool api_load(VulkanApi *vk)
{
    static const char *const FILES[] = {"libvulkan.so.1", "libvulkan.so", "libvulkan.1.dylib",
                                        "libMoltenVK.dylib", NULL};
    static const char *const NAMES[] = {"vkGetInstanceProcAddr", NULL};
    if (library_load(FILES, NAMES, &vk->GetInstanceProcAddr))
        return false;
#define X(name) vk->name = (PFN_vk##name)vk->GetInstanceProcAddr(NULL, "vk" #name);
    VULKAN_GLOBAL_FUNCTIONS(X)
#undef X
    return vk->EnumerateInstanceVersion != NULL; // which came with 1.1
}

void api_load_instance(VulkanApi *vk, VkInstance instance)
{
#define X(name) vk->name = (PFN_vk##name)vk->GetInstanceProcAddr(instance, "vk" #name);
    VULKAN_INSTANCE_FUNCTIONS(X)
#undef X
}

void api_load_device(VulkanApi *vk, VkDevice device)
{
#define X(name) vk->name = (PFN_vk##name)vk->GetDeviceProcAddr(device, "vk" #name);
    VULKAN_DEVICE_FUNCTIONS(X)
#undef X
}

gpuc_status api_check(gpuc_device *device, VkResult result, const char *action)
{
    switch ((int)result) {
    case VK_SUCCESS:
    case VK_INCOMPLETE:
        return GPUC_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_POOL_MEMORY:
    case VK_ERROR_MEMORY_MAP_FAILED:
        return device_fail(device, GPUC_OUT_OF_MEMORY, "cannot %s: out of memory", action);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return device_fail(device, GPUC_OUT_OF_MEMORY, "cannot %s: out of device memory", action);
    case VK_ERROR_DEVICE_LOST:
        return device_fail(device, GPUC_DEVICE_LOST, "cannot %s: the device was lost", action);
    default:
        return device_fail(device, device->open ? GPUC_DEVICE_LOST : GPUC_NO_DEVICE,
                           "cannot %s: the driver failed with VkResult %d", action, result);
    }
}

VkResult api_created(VkResult result, void *handle)
{
    if (result != VK_SUCCESS)
        memset(handle, 0, sizeof(VkBuffer)); // every such handle has this size
    return result;
}

void api_chain(void *head, void *structure)
{
    // Copied as bytes, since the structures are not really of the base type.
    size_t next = offsetof(VkBaseOutStructure, pNext);
    memcpy((char *)structure + next, (char *)head + next, sizeof(void *));
    memcpy((char *)head + next, &structure, sizeof(void *));
}

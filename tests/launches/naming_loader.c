// Stands in for libvulkan.so.1, and puts each device's number into its name, so that copies of one
// driver look like different models. LOADER_PATH names the real loader.
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <stdio.h>

enum {
    MOST_DEVICES = 8
};

#define WRAPPED(X)       \
    X(GetDeviceProcAddr) \
    X(GetPhysicalDeviceProperties)

// Vulkan's functions take no context, so this is global.
static struct {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define X(name) PFN_vk##name name;
    WRAPPED(X)
#undef X
    VkPhysicalDevice seen[MOST_DEVICES];
} naming;

static VKAPI_ATTR void VKAPI_CALL
wrap_GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties)
{
    naming.GetPhysicalDeviceProperties(device, properties);
    int number = 0;
    while (number + 1 < MOST_DEVICES && naming.seen[number] && naming.seen[number] != device)
        number++;
    naming.seen[number] = device;
    snprintf(properties->deviceName, sizeof properties->deviceName, "model %d", number);
}

#define BEHIND naming
#include "interception.h"

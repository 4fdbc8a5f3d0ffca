// The Vulkan instance, its devices, and the choice among them.
#ifndef VULKAN_INSTANCE_H
#define VULKAN_INSTANCE_H

#include "vulkan/adapter.h"

typedef struct {
    VkInstance handle;
    VkDebugUtilsMessengerEXT messenger;
    Adapter *adapters;       // the usable ones
    gpuc_device_info *infos; // one for each
    size_t count;
} VulkanInstance;

// Does nothing if it has succeeded before. There may be no adapters.
gpuc_status instance_open(Gpu *gpu);
void instance_close(Gpu *gpu);

// Sets gpu->adapter, and the device's `info`, to those that its selector asks for.
gpuc_status instance_select(Gpu *gpu);

#endif

// A physical device: what it can do, and how to open it with all of that enabled.
#ifndef VULKAN_ADAPTER_H
#define VULKAN_ADAPTER_H

#include "vulkan/api.h"

enum {
    MAX_KERNEL_BUFFERS = 1024 // whatever a device allows
};

typedef struct {
    VkPhysicalDevice handle;
    VkPhysicalDeviceProperties properties;
    uint32_t queue_family;
    uint32_t timestamp_bits; // of that family; 0 if it has no timestamps
    uint32_t cores;          // of a GPU: its multiprocessors. An estimate, unless the driver says
    uint32_t extensions;     // a bit for each that it has, of those that adapter.c knows
} Adapter;

// Gives VK_ERROR_INCOMPATIBLE_DRIVER for a device that cannot run kernels.
VkResult adapter_query(const VulkanApi *vk, VkPhysicalDevice handle, Adapter *adapter,
                       gpuc_device_info *info);

// False if the device has no such queue family for compute.
bool adapter_use_family(const VulkanApi *vk, Adapter *adapter, uint32_t family);

// How many groups of this size it takes to keep the whole device busy.
uint64_t adapter_wave(const Adapter *adapter, uint64_t group_threads);

VkResult adapter_open(const VulkanApi *vk, const Adapter *adapter, VkDevice *device);

#endif

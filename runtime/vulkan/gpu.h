// The Vulkan backend's state, shared by its files. From the bottom up: instance.c and adapter.c
// find a device; memory.c, queue.c and descriptors.c own what lives on it; transfer.c, pipeline.c
// and dispatch.c record work; reduce.c and trace.c collect what a launch leaves for the host; and
// backend.c ties them to the core. adopt.c and recording.c serve a caller's own Vulkan objects.
#ifndef VULKAN_GPU_H
#define VULKAN_GPU_H

#include "vulkan/adapter.h"
#include "vulkan/descriptors.h"
#include "vulkan/instance.h"
#include "vulkan/memory.h"
#include "vulkan/queue.h"

// After api.h, which keeps Vulkan's prototypes out.
#include "gpuc_vulkan.h"

struct Gpu {
    gpuc_device *owner;
    VulkanApi vk;
    VulkanInstance instance;
    const Adapter *adapter; // the selected one
    Adapter adopted;        // what that is if the device is a caller's
    VkDevice device;
    Allocator memory;
    Queue queue;
    SetFamily *families;
    gpuc_recording *recording; // the one in progress
};

static inline Gpu *gpu_of(const gpuc_device *device)
{
    return device->state;
}

static inline bool gpu_is_adopted(const Gpu *gpu)
{
    return gpu->adapter == &gpu->adopted;
}

// Prepares all that lives on the device, once gpu->adapter is set. A null queue is its first.
gpuc_status gpu_start(Gpu *gpu, VkDevice device, VkQueue queue);

#endif

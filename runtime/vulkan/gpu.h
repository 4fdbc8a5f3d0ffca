// The Vulkan backend's state, shared by its files. From the bottom up: instance.c and adapter.c
// find a device; memory.c, queue.c and descriptors.c own what lives on it; transfer.c, pipeline.c
// and dispatch.c record work; reduce.c and trace.c collect what a launch leaves for the host; and
// backend.c ties them to the core.
#ifndef VULKAN_GPU_H
#define VULKAN_GPU_H

#include "vulkan/adapter.h"
#include "vulkan/descriptors.h"
#include "vulkan/instance.h"
#include "vulkan/memory.h"
#include "vulkan/queue.h"

struct Gpu {
    gpuc_device *owner;
    VulkanApi vk;
    Instance instance;
    const Adapter *adapter; // the selected one
    VkDevice device;
    Memory memory;
    Queue queue;
    SetFamily *families;
};

static inline Gpu *gpu_of(const gpuc_device *device)
{
    return device->state;
}

#endif

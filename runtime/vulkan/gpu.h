// The Vulkan backend's state, shared by its files. From the bottom up: instance.c and adapter.c
// find a device, memory.c and queue.c own its memory and its commands, transfer.c, pipeline.c and
// dispatch.c record work, reduce.c and trace.c collect what a launch leaves for the host, and
// backend.c ties them to the core.
#ifndef VULKAN_GPU_H
#define VULKAN_GPU_H

#include "vulkan/adapter.h"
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
};

static inline Gpu *gpu_of(const gpuc_device *device)
{
    return device->state;
}

#endif

// The Vulkan backend's state, shared by its files. From the bottom up: instance.c and adapter.c
// find a device; memory.c, queue.c and descriptors.c own what lives on it; transfer.c, pipeline.c
// and dispatch.c record work; collect.c collects what a launch leaves for the host; and
// backend.c ties them to the core. adopt.c and recording.c serve a caller's own Vulkan objects.
#ifndef VULKAN_GPU_H
#define VULKAN_GPU_H

#include "vulkan/queue.h"

// After api.h, which keeps Vulkan's prototypes out.
#include "gpuc_vulkan.h"

// ---- adapter.c: a physical device, and how to open it with all that it can do enabled ----------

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
    uint32_t max_pinned_subgroups; // in a group whose pipeline requires their size
} Adapter;

// Gives VK_ERROR_INCOMPATIBLE_DRIVER for a device that cannot run kernels.
VkResult adapter_query(const VulkanApi *vk, VkPhysicalDevice handle, Adapter *adapter,
                       gpuc_device_info *info);

// False if the device has no such queue family for compute.
bool adapter_use_family(const VulkanApi *vk, Adapter *adapter, uint32_t family);

// How many groups of this size it takes to keep the whole device busy.
uint64_t adapter_wave(const Adapter *adapter, uint64_t group_threads);

VkResult adapter_open(const VulkanApi *vk, const Adapter *adapter, VkDevice *device);

// ---- instance.c: the instance, its devices, and the choice among them --------------------------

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

// ---- descriptors.c: descriptor sets, shared by all kernels whose bindings have one shape -------

typedef struct SetFamily {
    uint32_t storage_count;
    bool has_uniform; // in the binding after the storage buffers
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet sets[PENDING_COMMANDS]; // null until first needed
    struct SetFamily *next;
} SetFamily;

// The family lasts until descriptors_stop.
VkResult descriptors_find(Gpu *gpu, uint32_t storage_count, bool has_uniform, SetFamily **out);
void descriptors_stop(Gpu *gpu);

// For sets of the family that outlast a batch. The caller destroys the pool.
VkResult descriptors_create_pool(Gpu *gpu, const SetFamily *family, uint32_t sets,
                                 VkDescriptorPool *pool);

// Points `*set` at `ranges`, after taking it from the pool if it is null.
VkResult descriptors_write(Gpu *gpu, const SetFamily *family, VkDescriptorPool pool,
                           const VkDescriptorBufferInfo *ranges, VkDescriptorSet *set);

// ---- transfer.c: the backend's buffers, each with a Resource as its state ----------------------

gpuc_status transfer_create(gpuc_buffer *buffer);
void transfer_destroy(gpuc_buffer *buffer);
gpuc_status transfer_write(gpuc_buffer *buffer, size_t offset, size_t size, const void *data);
gpuc_status transfer_read(gpuc_buffer *buffer, size_t offset, size_t size, void *data);

// Whether a kernel can reach all of the buffer: by its address, or else through a descriptor.
gpuc_status transfer_check_size(const gpuc_buffer *buffer, bool addressed);

// Between resources of one size.
gpuc_status transfer_copy(Gpu *gpu, Resource *to, Resource *from);

// ---- pipeline_cache.c: compiled kernels on disk ------------------------------------------------

// vkCreateComputePipelines for one kernel, whose `info` has specialisation constants.
VkResult pipeline_cache_compile(Gpu *gpu, const gpuc_kernel_desc *desc,
                                const VkComputePipelineCreateInfo *info, VkPipeline *pipeline);

// ---- backend.c ---------------------------------------------------------------------------------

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

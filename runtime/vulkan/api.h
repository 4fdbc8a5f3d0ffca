// The Vulkan functions that the runtime calls. They come from dlopen, so that a program links and
// starts on a machine without Vulkan.
#ifndef VULKAN_API_H
#define VULKAN_API_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "core/backend.h"
#include "core/sizes.h"

#define VULKAN_GLOBAL_FUNCTIONS(X) \
    X(CreateInstance)              \
    X(EnumerateInstanceVersion)

#define VULKAN_INSTANCE_FUNCTIONS(X)      \
    X(CreateDebugUtilsMessengerEXT)       \
    X(CreateDevice)                       \
    X(DestroyDebugUtilsMessengerEXT)      \
    X(DestroyInstance)                    \
    X(EnumerateDeviceExtensionProperties) \
    X(EnumeratePhysicalDevices)           \
    X(GetDeviceProcAddr)                  \
    X(GetPhysicalDeviceFeatures2)         \
    X(GetPhysicalDeviceMemoryProperties)  \
    X(GetPhysicalDeviceProperties)        \
    X(GetPhysicalDeviceProperties2)       \
    X(GetPhysicalDeviceQueueFamilyProperties)

#define VULKAN_DEVICE_FUNCTIONS(X)  \
    X(AllocateCommandBuffers)       \
    X(AllocateDescriptorSets)       \
    X(AllocateMemory)               \
    X(BeginCommandBuffer)           \
    X(BindBufferMemory)             \
    X(CmdBindDescriptorSets)        \
    X(CmdBindPipeline)              \
    X(CmdCopyBuffer)                \
    X(CmdDispatch)                  \
    X(CmdDispatchBase)              \
    X(CmdFillBuffer)                \
    X(CmdPipelineBarrier)           \
    X(CmdPushConstants)             \
    X(CmdResetQueryPool)            \
    X(CmdWriteTimestamp)            \
    X(CreateBuffer)                 \
    X(CreateCommandPool)            \
    X(CreateComputePipelines)       \
    X(CreateDescriptorPool)         \
    X(CreateDescriptorSetLayout)    \
    X(CreateFence)                  \
    X(CreatePipelineCache)          \
    X(CreatePipelineLayout)         \
    X(CreateQueryPool)              \
    X(CreateShaderModule)           \
    X(DestroyBuffer)                \
    X(DestroyCommandPool)           \
    X(DestroyDescriptorPool)        \
    X(DestroyDescriptorSetLayout)   \
    X(DestroyDevice)                \
    X(DestroyFence)                 \
    X(DestroyPipeline)              \
    X(DestroyPipelineCache)         \
    X(DestroyPipelineLayout)        \
    X(DestroyQueryPool)             \
    X(DestroyShaderModule)          \
    X(EndCommandBuffer)             \
    X(FlushMappedMemoryRanges)      \
    X(FreeMemory)                   \
    X(GetBufferDeviceAddressKHR)    \
    X(GetBufferMemoryRequirements)  \
    X(GetDeviceQueue)               \
    X(GetPipelineCacheData)         \
    X(GetQueryPoolResults)          \
    X(InvalidateMappedMemoryRanges) \
    X(MapMemory)                    \
    X(QueueSubmit)                  \
    X(QueueWaitIdle)                \
    X(ResetCommandPool)             \
    X(ResetFences)                  \
    X(UpdateDescriptorSets)         \
    X(WaitForFences)

typedef struct {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define X(name) PFN_vk##name name;
    VULKAN_GLOBAL_FUNCTIONS(X)
    VULKAN_INSTANCE_FUNCTIONS(X)
    VULKAN_DEVICE_FUNCTIONS(X)
#undef X
} VulkanApi;

typedef struct Gpu Gpu;

// Returns false if the machine has no loader for Vulkan 1.1.
bool api_load(VulkanApi *vk);
void api_load_instance(VulkanApi *vk, VkInstance instance);
void api_load_device(VulkanApi *vk, VkDevice device);

// Makes a failed `result` the device's error. `action` completes "cannot ...".
gpuc_status api_check(gpuc_device *device, VkResult result, const char *action);

// Gives `result`, of a call that creates a non-dispatchable object. A call that fails leaves its
// output undefined, so this then makes `*handle` null.
VkResult api_created(VkResult result, void *handle);

// Calls vkCreate`Kind` on the device. `*handle` is null if it fails.
#define API_CREATE(gpu, Kind, info, handle) \
    api_created((gpu)->vk.Create##Kind((gpu)->device, info, NULL, handle), handle)

// Puts `structure` into the pNext chain of `head`.
void api_chain(void *head, void *structure);

#endif

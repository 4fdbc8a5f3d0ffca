// Stands in for libvulkan.so.1, and makes one Vulkan function fail. It holds its caller to what the
// specification allows: a failed call leaves rubbish in its output.
//
// LOADER_PATH names the real loader. FAILURE="FUNCTION N RESULT" fails that function from its Nth
// call on. At exit, the file LOADER_LOG gets a line "FUNCTION CALLS" for each function that can
// fail, and "alive COUNT" for the objects that were never destroyed.
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALLOCATOR const VkAllocationCallbacks *
#define DEVICE_OBJECT(X, Name)                                                               \
    X(Create##Name, (VkDevice a, const Vk##Name##CreateInfo *b, ALLOCATOR c, Vk##Name *out), \
      (a, b, c, out))

// clang-format off
#define CREATORS(X)                                                                                \
    DEVICE_OBJECT(X, Buffer) DEVICE_OBJECT(X, CommandPool) DEVICE_OBJECT(X, DescriptorPool)        \
    DEVICE_OBJECT(X, DescriptorSetLayout) DEVICE_OBJECT(X, Fence) DEVICE_OBJECT(X, PipelineLayout) \
    DEVICE_OBJECT(X, QueryPool) DEVICE_OBJECT(X, ShaderModule)                                     \
    X(CreateInstance, (const VkInstanceCreateInfo *a, ALLOCATOR b, VkInstance *out), (a, b, out))  \
    X(CreateDevice, (VkPhysicalDevice a, const VkDeviceCreateInfo *b, ALLOCATOR c, VkDevice *out), \
      (a, b, c, out))                                                                              \
    X(AllocateMemory, (VkDevice a, const VkMemoryAllocateInfo *b, ALLOCATOR c,                     \
      VkDeviceMemory *out), (a, b, c, out))                                                        \
    X(CreateComputePipelines, (VkDevice a, VkPipelineCache b, uint32_t c,                          \
      const VkComputePipelineCreateInfo *d, ALLOCATOR e, VkPipeline *out), (a, b, c, d, e, out))

#define OTHERS(X)                                                                                  \
    X(EnumeratePhysicalDevices, (VkInstance a, uint32_t *b, VkPhysicalDevice *c), (a, b, c))       \
    X(EnumerateDeviceExtensionProperties, (VkPhysicalDevice a, const char *b, uint32_t *c,         \
      VkExtensionProperties *d), (a, b, c, d))                                                     \
    X(AllocateCommandBuffers, (VkDevice a, const VkCommandBufferAllocateInfo *b,                   \
      VkCommandBuffer *c), (a, b, c))                                                              \
    X(AllocateDescriptorSets, (VkDevice a, const VkDescriptorSetAllocateInfo *b,                   \
      VkDescriptorSet *c), (a, b, c))                                                              \
    X(BeginCommandBuffer, (VkCommandBuffer a, const VkCommandBufferBeginInfo *b), (a, b))          \
    X(EndCommandBuffer, (VkCommandBuffer a), (a))                                                  \
    X(BindBufferMemory, (VkDevice a, VkBuffer b, VkDeviceMemory c, VkDeviceSize d), (a, b, c, d))  \
    X(MapMemory, (VkDevice a, VkDeviceMemory b, VkDeviceSize c, VkDeviceSize d,                    \
      VkMemoryMapFlags e, void **f), (a, b, c, d, e, f))                                           \
    X(ResetCommandPool, (VkDevice a, VkCommandPool b, VkCommandPoolResetFlags c), (a, b, c))       \
    X(ResetFences, (VkDevice a, uint32_t b, const VkFence *c), (a, b, c))                          \
    X(QueueSubmit, (VkQueue a, uint32_t b, const VkSubmitInfo *c, VkFence d), (a, b, c, d))        \
    X(GetQueryPoolResults, (VkDevice a, VkQueryPool b, uint32_t c, uint32_t d, size_t e, void *f,  \
      VkDeviceSize g, VkQueryResultFlags h), (a, b, c, d, e, f, g, h))                             \
    X(WaitForFences, (VkDevice a, uint32_t b, const VkFence *c, VkBool32 d, uint64_t e),           \
      (a, b, c, d, e))

#define DEVICE_CHILD(X, name, Type) X(name, (VkDevice a, Type object, ALLOCATOR b), (a, object, b))
#define DESTROYERS(X)                                                                              \
    DEVICE_CHILD(X, DestroyBuffer, VkBuffer) DEVICE_CHILD(X, DestroyCommandPool, VkCommandPool)    \
    DEVICE_CHILD(X, DestroyDescriptorPool, VkDescriptorPool)                                       \
    DEVICE_CHILD(X, DestroyDescriptorSetLayout, VkDescriptorSetLayout)                             \
    DEVICE_CHILD(X, DestroyFence, VkFence) DEVICE_CHILD(X, DestroyPipeline, VkPipeline)            \
    DEVICE_CHILD(X, DestroyPipelineLayout, VkPipelineLayout)                                       \
    DEVICE_CHILD(X, DestroyQueryPool, VkQueryPool) DEVICE_CHILD(X, FreeMemory, VkDeviceMemory)     \
    DEVICE_CHILD(X, DestroyShaderModule, VkShaderModule)                                           \
    X(DestroyDevice, (VkDevice object, ALLOCATOR a), (object, a))                                  \
    X(DestroyInstance, (VkInstance object, ALLOCATOR a), (object, a))

#define FALLIBLE(X) CREATORS(X) OTHERS(X)
#define WRAPPED(X) FALLIBLE(X) DESTROYERS(X) X(GetDeviceProcAddr, , )
// clang-format on

// Vulkan's functions take no context, so this is global.
static struct {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define X(name, parameters, arguments) \
    PFN_vk##name name;                 \
    long name##_calls;
    WRAPPED(X)
#undef X
    long alive;
} state;

static VkResult planned_result(const char *name, long *calls)
{
    ++*calls;
    const char *plan = getenv("FAILURE");
    size_t length = strlen(name);
    if (!plan || strncmp(plan, name, length) != 0 || plan[length] != ' ')
        return VK_SUCCESS;
    char *rest;
    long first = strtol(plan + length, &rest, 10);
    return *calls >= first ? (VkResult)strtol(rest, NULL, 10) : VK_SUCCESS;
}

#define X(name, parameters, arguments)                                \
    static VKAPI_ATTR VkResult VKAPI_CALL wrap_##name parameters      \
    {                                                                 \
        VkResult result = planned_result(#name, &state.name##_calls); \
        if (result != VK_SUCCESS)                                     \
            memset(out, 0x5a, sizeof(void *));                        \
        else if ((result = state.name arguments) == VK_SUCCESS)       \
            state.alive++;                                            \
        return result;                                                \
    }
CREATORS(X)
#undef X

#define X(name, parameters, arguments)                                \
    static VKAPI_ATTR VkResult VKAPI_CALL wrap_##name parameters      \
    {                                                                 \
        VkResult result = planned_result(#name, &state.name##_calls); \
        return result != VK_SUCCESS ? result : state.name arguments;  \
    }
OTHERS(X)
#undef X

#define X(name, parameters, arguments)                       \
    static VKAPI_ATTR void VKAPI_CALL wrap_##name parameters \
    {                                                        \
        state.alive -= object != VK_NULL_HANDLE;             \
        state.name arguments;                                \
    }
DESTROYERS(X)
#undef X

#define BEHIND state
#include "interception.h"

__attribute__((destructor)) static void write_log(void)
{
    const char *path = getenv("LOADER_LOG");
    FILE *log = path ? fopen(path, "w") : NULL;
    if (!log)
        return;
#define X(name, parameters, arguments) fprintf(log, #name " %ld\n", state.name##_calls);
    FALLIBLE(X)
#undef X
    fprintf(log, "alive %ld\n", state.alive);
    fclose(log);
}

// Buffers are device-local and filled through a staging buffer, as on a discrete GPU.
#include "baseline.h"

#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#include "bench.h"

#define MUST(call) must(call, #call)

enum {
    MAX_LISTED = 32 // devices, or queue families
};

typedef struct {
    VkBuffer handle;
    VkDeviceMemory memory;
} Buffer;

struct Baseline {
    BaselineDesc desc;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool command_pool;
    Buffer buffers[MAX_BUFFERS];
    Buffer staging;
    void *staged;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkCommandBuffer dispatch;
};

static void must(VkResult result, const char *call)
{
    if (result < VK_SUCCESS)
        bench_fail("%s gave %d", call, result);
}

static VkPhysicalDevice find_device(VkInstance instance, const char *name)
{
    VkPhysicalDevice devices[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    MUST(vkEnumeratePhysicalDevices(instance, &count, devices));
    for (uint32_t k = 0; k < count; k++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[k], &properties);
        if (strcmp(properties.deviceName, name) == 0)
            return devices[k];
    }
    bench_fail("no Vulkan device is named %s", name);
}

static uint32_t find_compute_family(VkPhysicalDevice physical)
{
    VkQueueFamilyProperties families[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t k = 0; k < count; k++) {
        if (families[k].queueFlags & VK_QUEUE_COMPUTE_BIT)
            return k;
    }
    bench_fail("the device has no compute queue");
}

static void open_device(Baseline *b)
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    MUST(vkCreateInstance(&instance, NULL, &b->instance));
    b->physical = find_device(b->instance, b->desc.device_name);
    uint32_t family = find_compute_family(b->physical);
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue};
    MUST(vkCreateDevice(b->physical, &device, NULL, &b->device));
    vkGetDeviceQueue(b->device, family, 0, &b->queue);
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = family};
    MUST(vkCreateCommandPool(b->device, &pool, NULL, &b->command_pool));
}

static uint32_t find_memory(const Baseline *b, uint32_t allowed, VkMemoryPropertyFlags wanted)
{
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(b->physical, &memory);
    for (uint32_t k = 0; k < memory.memoryTypeCount; k++) {
        if ((allowed >> k & 1) && (memory.memoryTypes[k].propertyFlags & wanted) == wanted)
            return k;
    }
    bench_fail("the device has no suitable memory");
}

static Buffer create_buffer(const Baseline *b, VkMemoryPropertyFlags properties)
{
    Buffer buffer;
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = b->desc.buffer_bytes,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    MUST(vkCreateBuffer(b->device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(b->device, buffer.handle, &needs);
    VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = find_memory(b, needs.memoryTypeBits, properties),
    };
    MUST(vkAllocateMemory(b->device, &allocation, NULL, &buffer.memory));
    MUST(vkBindBufferMemory(b->device, buffer.handle, buffer.memory, 0));
    return buffer;
}

static void destroy_buffer(const Baseline *b, Buffer buffer)
{
    vkDestroyBuffer(b->device, buffer.handle, NULL);
    vkFreeMemory(b->device, buffer.memory, NULL);
}

static VkCommandBuffer begin_commands(const Baseline *b)
{
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = b->command_pool,
                                        .commandBufferCount = 1};
    MUST(vkAllocateCommandBuffers(b->device, &info, &commands));
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    MUST(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

// What the commands wrote is visible to whatever comes next.
static void end_commands(VkCommandBuffer commands)
{
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask =
                                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
    MUST(vkEndCommandBuffer(commands));
}

static void submit(const Baseline *b, VkCommandBuffer commands)
{
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
    MUST(vkQueueSubmit(b->queue, 1, &info, VK_NULL_HANDLE));
    MUST(vkQueueWaitIdle(b->queue));
}

static void copy_buffer(const Baseline *b, Buffer to, Buffer from)
{
    VkCommandBuffer commands = begin_commands(b);
    VkBufferCopy all = {.size = b->desc.buffer_bytes};
    vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &all);
    end_commands(commands);
    submit(b, commands);
}

static void create_buffers(Baseline *b)
{
    b->staging = create_buffer(b, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    MUST(vkMapMemory(b->device, b->staging.memory, 0, VK_WHOLE_SIZE, 0, &b->staged));
    for (uint32_t k = 0; k < b->desc.buffer_count; k++) {
        b->buffers[k] = create_buffer(b, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
        memcpy(b->staged, b->desc.contents[k], b->desc.buffer_bytes);
        copy_buffer(b, b->buffers[k], b->staging);
    }
}

static void create_descriptor_set(Baseline *b)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutBinding bindings[MAX_BUFFERS];
    VkDescriptorBufferInfo buffers[MAX_BUFFERS];
    for (uint32_t k = 0; k < b->desc.buffer_count; k++) {
        bindings[k] = (VkDescriptorSetLayoutBinding){k, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        buffers[k] = (VkDescriptorBufferInfo){b->buffers[k].handle, 0, VK_WHOLE_SIZE};
    }
    VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = b->desc.buffer_count,
        .pBindings = bindings,
    };
    MUST(vkCreateDescriptorSetLayout(b->device, &layout, NULL, &b->set_layout));
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){type, MAX_BUFFERS}};
    MUST(vkCreateDescriptorPool(b->device, &pool, NULL, &b->descriptor_pool));
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = b->descriptor_pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &b->set_layout};
    MUST(vkAllocateDescriptorSets(b->device, &set, &b->set));
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = b->set,
                                  .descriptorCount = b->desc.buffer_count,
                                  .descriptorType = type,
                                  .pBufferInfo = buffers};
    vkUpdateDescriptorSets(b->device, 1, &write, 0, NULL);
}

static void create_pipeline(Baseline *b)
{
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &b->set_layout};
    MUST(vkCreatePipelineLayout(b->device, &layout, NULL, &b->layout));
    VkShaderModule module;
    VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = b->desc.code_bytes,
                                     .pCode = b->desc.code};
    MUST(vkCreateShaderModule(b->device, &code, NULL, &module));
    VkComputePipelineCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main"},
        .layout = b->layout,
    };
    MUST(vkCreateComputePipelines(b->device, VK_NULL_HANDLE, 1, &pipeline, NULL, &b->pipeline));
    vkDestroyShaderModule(b->device, module, NULL);
}

static void record_dispatch(Baseline *b)
{
    const VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
    b->dispatch = begin_commands(b);
    vkCmdBindPipeline(b->dispatch, compute, b->pipeline);
    vkCmdBindDescriptorSets(b->dispatch, compute, b->layout, 0, 1, &b->set, 0, NULL);
    vkCmdDispatch(b->dispatch, b->desc.groups[0], b->desc.groups[1], 1);
    end_commands(b->dispatch);
}

Baseline *baseline_create(const BaselineDesc *desc)
{
    Baseline *b = calloc(1, sizeof *b);
    if (!b)
        bench_fail("out of memory");
    b->desc = *desc;
    open_device(b);
    create_buffers(b);
    create_descriptor_set(b);
    create_pipeline(b);
    record_dispatch(b);
    return b;
}

void baseline_destroy(Baseline *b)
{
    vkDestroyCommandPool(b->device, b->command_pool, NULL);
    vkDestroyPipeline(b->device, b->pipeline, NULL);
    vkDestroyPipelineLayout(b->device, b->layout, NULL);
    vkDestroyDescriptorPool(b->device, b->descriptor_pool, NULL);
    vkDestroyDescriptorSetLayout(b->device, b->set_layout, NULL);
    for (uint32_t k = 0; k < b->desc.buffer_count; k++)
        destroy_buffer(b, b->buffers[k]);
    destroy_buffer(b, b->staging);
    vkDestroyDevice(b->device, NULL);
    vkDestroyInstance(b->instance, NULL);
    free(b);
}

void baseline_run(Baseline *b)
{
    submit(b, b->dispatch);
}

void baseline_read_last_buffer(Baseline *b, float *data)
{
    copy_buffer(b, b->staging, b->buffers[b->desc.buffer_count - 1]);
    memcpy(data, b->staged, b->desc.buffer_bytes);
}

// Buffers are device-local and filled through a staging buffer, as on a discrete GPU.
#include "baseline.h"

#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#include "bench.h"

#define MUST(call) must(call, #call)

enum {
    MAX_LISTED = 32, // devices, or queue families
    STAGING_BYTES = 16 << 20,
};

typedef struct {
    VkBuffer handle;
    VkDeviceMemory memory;
    size_t bytes;
} BaselineBuffer;

struct Baseline {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandPool command_pool;
    uint32_t max_groups; // along x
    BaselineBuffer buffers[MAX_BUFFERS];
    uint32_t buffer_count;
    BaselineBuffer staging;
    char *staged;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
};

struct BaselineShader {
    Baseline *owner;
    VkPipeline pipeline;
    uint32_t groups[2];
    VkCommandBuffer once, repeated;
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

static void open_device(Baseline *b, const gpuc_device_info *info)
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    MUST(vkCreateInstance(&instance, NULL, &b->instance));
    b->physical = find_device(b->instance, info->name);
    b->max_groups = info->profile.max_group_count[0];
    uint32_t family = find_compute_family(b->physical);
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkPhysicalDeviceFeatures features = {.shaderInt64 =
                                             (info->profile.features & GPUC_FEATURE_INT64) != 0};
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
        .shaderBufferFloat32AtomicAdd = true};
    const char *extension = VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME;
    bool has_atomics = info->profile.features & GPUC_FEATURE_ATOMIC_FLOAT_ADD;
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = has_atomics ? &atomics : NULL,
                                 .enabledExtensionCount = has_atomics,
                                 .ppEnabledExtensionNames = &extension,
                                 .pEnabledFeatures = &features,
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

static BaselineBuffer create_buffer(const Baseline *b, size_t bytes,
                                    VkMemoryPropertyFlags properties)
{
    BaselineBuffer buffer = {.bytes = bytes};
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = bytes,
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

static void destroy_buffer(const Baseline *b, BaselineBuffer buffer)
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

// What the commands wrote is visible to the next dispatch, or else to whatever comes next.
static void add_barrier(VkCommandBuffer commands, bool between_dispatches)
{
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask =
                                   VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    VkPipelineStageFlags from = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, to = from;
    if (!between_dispatches) {
        from = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        to = from | VK_PIPELINE_STAGE_HOST_BIT;
    }
    vkCmdPipelineBarrier(commands, from, to, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static void submit(const Baseline *b, VkCommandBuffer commands)
{
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
    MUST(vkQueueSubmit(b->queue, 1, &info, VK_NULL_HANDLE));
    MUST(vkQueueWaitIdle(b->queue));
}

static void copy_buffer(const Baseline *b, BaselineBuffer to, BaselineBuffer from,
                        VkBufferCopy range)
{
    VkCommandBuffer commands = begin_commands(b);
    vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &range);
    add_barrier(commands, false);
    MUST(vkEndCommandBuffer(commands));
    submit(b, commands);
}

static size_t staged_bytes(BaselineBuffer buffer, size_t done)
{
    return buffer.bytes - done < STAGING_BYTES ? buffer.bytes - done : STAGING_BYTES;
}

void baseline_write(Baseline *b, uint32_t buffer, const void *data)
{
    BaselineBuffer to = b->buffers[buffer];
    for (size_t done = 0; done < to.bytes; done += STAGING_BYTES) {
        memcpy(b->staged, (const char *)data + done, staged_bytes(to, done));
        copy_buffer(b, to, b->staging, (VkBufferCopy){0, done, staged_bytes(to, done)});
    }
}

void baseline_read(Baseline *b, uint32_t buffer, void *data)
{
    BaselineBuffer from = b->buffers[buffer];
    for (size_t done = 0; done < from.bytes; done += STAGING_BYTES) {
        copy_buffer(b, b->staging, from, (VkBufferCopy){done, 0, staged_bytes(from, done)});
        memcpy((char *)data + done, b->staged, staged_bytes(from, done));
    }
}

static void create_descriptor_set(Baseline *b)
{
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutBinding bindings[MAX_BUFFERS];
    for (uint32_t k = 0; k < MAX_BUFFERS; k++)
        bindings[k] = (VkDescriptorSetLayoutBinding){k, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = MAX_BUFFERS,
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
    VkPipelineLayoutCreateInfo pipeline = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = 1,
                                           .pSetLayouts = &b->set_layout};
    MUST(vkCreatePipelineLayout(b->device, &pipeline, NULL, &b->layout));
}

Baseline *baseline_create(const gpuc_device_info *info)
{
    Baseline *b = calloc(1, sizeof *b);
    if (!b)
        bench_fail("out of memory");
    open_device(b, info);
    create_descriptor_set(b);
    b->staging =
        create_buffer(b, STAGING_BYTES,
                      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                          VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    MUST(vkMapMemory(b->device, b->staging.memory, 0, VK_WHOLE_SIZE, 0, (void **)&b->staged));
    return b;
}

void baseline_set_buffers(Baseline *b, const size_t *bytes, uint32_t count)
{
    for (uint32_t k = 0; k < b->buffer_count; k++)
        destroy_buffer(b, b->buffers[k]);
    b->buffer_count = count;
    for (uint32_t k = 0; k < count; k++) {
        b->buffers[k] = create_buffer(b, bytes[k], VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
        VkDescriptorBufferInfo whole = {b->buffers[k].handle, 0, VK_WHOLE_SIZE};
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = b->set,
                                      .dstBinding = k,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                      .pBufferInfo = &whole};
        vkUpdateDescriptorSets(b->device, 1, &write, 0, NULL);
    }
}

void baseline_destroy(Baseline *b)
{
    baseline_set_buffers(b, NULL, 0);
    destroy_buffer(b, b->staging);
    vkDestroyCommandPool(b->device, b->command_pool, NULL);
    vkDestroyPipelineLayout(b->device, b->layout, NULL);
    vkDestroyDescriptorPool(b->device, b->descriptor_pool, NULL);
    vkDestroyDescriptorSetLayout(b->device, b->set_layout, NULL);
    vkDestroyDevice(b->device, NULL);
    vkDestroyInstance(b->instance, NULL);
    free(b);
}

// ---- Shaders -----------------------------------------------------------------------------------

static void create_pipeline(BaselineShader *s, const BaselineDesc *desc)
{
    const Baseline *b = s->owner;
    VkShaderModule module;
    VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = desc->code_bytes,
                                     .pCode = desc->code};
    MUST(vkCreateShaderModule(b->device, &code, NULL, &module));
    VkSpecializationMapEntry entries[COUNT_OF(desc->constants)];
    for (uint32_t k = 0; k < COUNT_OF(entries); k++)
        entries[k] = (VkSpecializationMapEntry){k, k * (uint32_t)sizeof k, sizeof k};
    VkSpecializationInfo constants = {COUNT_OF(entries), entries, sizeof desc->constants,
                                      desc->constants};
    VkComputePipelineCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = desc->groups[0] > b->max_groups ? VK_PIPELINE_CREATE_DISPATCH_BASE : 0,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = b->layout,
    };
    MUST(vkCreateComputePipelines(b->device, VK_NULL_HANDLE, 1, &pipeline, NULL, &s->pipeline));
    vkDestroyShaderModule(b->device, module, NULL);
}

static VkCommandBuffer record_dispatches(const BaselineShader *s, uint32_t repeats)
{
    const Baseline *b = s->owner;
    const VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
    VkCommandBuffer commands = begin_commands(b);
    vkCmdBindPipeline(commands, compute, s->pipeline);
    vkCmdBindDescriptorSets(commands, compute, b->layout, 0, 1, &b->set, 0, NULL);
    for (uint32_t k = 1; k <= repeats; k++) {
        for (uint32_t done = 0, groups; done < s->groups[0]; done += groups) {
            groups = s->groups[0] - done < b->max_groups ? s->groups[0] - done : b->max_groups;
            vkCmdDispatchBase(commands, done, 0, 0, groups, s->groups[1], 1);
        }
        add_barrier(commands, k < repeats);
    }
    MUST(vkEndCommandBuffer(commands));
    return commands;
}

BaselineShader *baseline_shader_create(Baseline *b, const BaselineDesc *desc)
{
    BaselineShader *s = malloc(sizeof *s);
    if (!s)
        bench_fail("out of memory");
    *s = (BaselineShader){.owner = b, .groups = {desc->groups[0], desc->groups[1]}};
    create_pipeline(s, desc);
    s->once = record_dispatches(s, 1);
    s->repeated = record_dispatches(s, desc->repeats);
    return s;
}

void baseline_shader_destroy(BaselineShader *s)
{
    vkDestroyPipeline(s->owner->device, s->pipeline, NULL);
    free(s);
}

void baseline_run_once(BaselineShader *s)
{
    submit(s->owner, s->once);
}

void baseline_run_repeats(BaselineShader *s)
{
    submit(s->owner, s->repeated);
}

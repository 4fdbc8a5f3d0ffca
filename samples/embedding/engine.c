#include "engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_QUEUE_FAMILIES = 16
};

void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "failed: %s\n", what);
    exit(EXIT_FAILURE);
}

static void open_device(Engine *e)
{
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = MAX_QUEUE_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(e->physical_device, &count, families);
    while (e->queue_family < count &&
           !(families[e->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        e->queue_family++;
    require(e->queue_family < count, "finding a compute queue");

    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = e->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue};
    VK_REQUIRE(vkCreateDevice(e->physical_device, &device, NULL, &e->device));
    vkGetDeviceQueue(e->device, e->queue_family, 0, &e->queue);
}

Engine engine_create(void)
{
    Engine e = {0};
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    VK_REQUIRE(vkCreateInstance(&instance, NULL, &e.instance));
    uint32_t count = 1;
    require(vkEnumeratePhysicalDevices(e.instance, &count, &e.physical_device) >= 0 && count > 0,
            "finding a device");
    open_device(&e);

    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = e.queue_family};
    VK_REQUIRE(vkCreateCommandPool(e.device, &pool, NULL, &e.pool));
    VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = e.pool,
                                            .commandBufferCount = 1};
    VK_REQUIRE(vkAllocateCommandBuffers(e.device, &commands, &e.commands));
    return e;
}

void engine_destroy(const Engine *engine)
{
    vkDestroyCommandPool(engine->device, engine->pool, NULL);
    vkDestroyDevice(engine->device, NULL);
    vkDestroyInstance(engine->instance, NULL);
}

// Vulkan promises that every buffer can have one.
static uint32_t mappable_type(const Engine *engine, uint32_t allowed)
{
    const VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(engine->physical_device, &memory);
    uint32_t type = 0;
    while (!(allowed >> type & 1) || (memory.memoryTypes[type].propertyFlags & wanted) != wanted)
        type++;
    return type;
}

Buffer engine_buffer(const Engine *engine, VkDeviceSize size)
{
    Buffer buffer;
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = size,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VK_REQUIRE(vkCreateBuffer(engine->device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(engine->device, buffer.handle, &needs);
    VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .allocationSize = needs.size,
                                   .memoryTypeIndex = mappable_type(engine, needs.memoryTypeBits)};
    VK_REQUIRE(vkAllocateMemory(engine->device, &memory, NULL, &buffer.memory));
    VK_REQUIRE(vkBindBufferMemory(engine->device, buffer.handle, buffer.memory, 0));
    VK_REQUIRE(vkMapMemory(engine->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped));
    memset(buffer.mapped, 0, size);
    return buffer;
}

void engine_destroy_buffer(const Engine *engine, Buffer buffer)
{
    vkDestroyBuffer(engine->device, buffer.handle, NULL);
    vkFreeMemory(engine->device, buffer.memory, NULL);
}

void engine_begin(const Engine *engine)
{
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VK_REQUIRE(vkBeginCommandBuffer(engine->commands, &info));
}

// Whatever the commands have written can then be read, by the host and by later commands.
void engine_end(const Engine *engine)
{
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT |
                                                VK_ACCESS_MEMORY_WRITE_BIT |
                                                VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(engine->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
    VK_REQUIRE(vkEndCommandBuffer(engine->commands));
}

void engine_run(const Engine *engine)
{
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &engine->commands};
    VK_REQUIRE(vkQueueSubmit(engine->queue, 1, &submit, VK_NULL_HANDLE));
    VK_REQUIRE(vkQueueWaitIdle(engine->queue));
}

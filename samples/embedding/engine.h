// The least of a Vulkan engine: a device, mapped buffers and one command buffer. It knows nothing
// of gpuc. Any failure ends the process.
#ifndef ENGINE_H
#define ENGINE_H

#include <stdbool.h>
#include <vulkan/vulkan.h>

typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    uint32_t queue_family;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
} Engine;

typedef struct {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *mapped;
} Buffer;

void require(bool condition, const char *what);
#define VK_REQUIRE(call) require((call) == VK_SUCCESS, #call)

// Opens the first device, with no features.
Engine engine_create(void);
void engine_destroy(const Engine *engine);

// Filled with zeros.
Buffer engine_buffer(const Engine *engine, VkDeviceSize size);
void engine_destroy_buffer(const Engine *engine, Buffer buffer);

void engine_begin(const Engine *engine);
void engine_end(const Engine *engine);

// Submits the commands, and waits for them.
void engine_run(const Engine *engine);

#endif

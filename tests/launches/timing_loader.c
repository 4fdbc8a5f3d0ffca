// Stands in for libvulkan.so.1, and makes up the device's timestamps, so that what `gpuc tune`
// decides does not depend on a real clock.
//
// LOADER_PATH names the real loader. A dispatch takes 100 microseconds, and GROUP_NS (0) more for
// each of its groups. One of fewer than DROPS_BELOW groups is dropped, as if the driver had
// compiled it wrongly. At exit, the file LOADER_LOG gets the groups of the last.
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRAPPED(X) X(GetDeviceProcAddr) X(CmdDispatchBase) X(GetQueryPoolResults)

// Vulkan's functions take no context, so this is global.
static struct {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define X(name) PFN_vk##name name;
    WRAPPED(X)
#undef X
    uint64_t groups;  // of the latest dispatch
    uint64_t untimed; // those since timestamps were last read
} timer;

static uint64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

// A slice starts where the one before it has ended.
static VKAPI_ATTR void VKAPI_CALL wrap_CmdDispatchBase(VkCommandBuffer commands, uint32_t base_x,
                                                       uint32_t base_y, uint32_t base_z, uint32_t x,
                                                       uint32_t y, uint32_t z)
{
    timer.groups = ((uint64_t)base_x + x) * (base_y + y) * (base_z + z);
    timer.untimed += (uint64_t)x * y * z;
    if (x * y * z == 1 || timer.groups >= number_in("DROPS_BELOW"))
        timer.CmdDispatchBase(commands, base_x, base_y, base_z, x, y, z);
}

// The last command is the one that dispatches.
static VKAPI_ATTR VkResult VKAPI_CALL wrap_GetQueryPoolResults(VkDevice device, VkQueryPool pool,
                                                               uint32_t first, uint32_t count,
                                                               size_t size, void *data,
                                                               VkDeviceSize stride,
                                                               VkQueryResultFlags flags)
{
    VkResult result =
        timer.GetQueryPoolResults(device, pool, first, count, size, data, stride, flags);
    memset(data, 0, size);
    ((uint64_t *)data)[count - 1] = 100000 + number_in("GROUP_NS") * timer.untimed;
    timer.untimed = 0;
    return result;
}

__attribute__((destructor)) static void write_log(void)
{
    const char *path = getenv("LOADER_LOG");
    FILE *log = path ? fopen(path, "w") : NULL;
    if (log) {
        fprintf(log, "%llu\n", (unsigned long long)timer.groups);
        fclose(log);
    }
}

#define BEHIND timer
#include "interception.h"

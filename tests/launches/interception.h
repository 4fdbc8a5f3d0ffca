// The end of a stand-in for libvulkan.so.1. For each function in its WRAPPED, it has defined a
// `wrap_` function, and a member of the struct BEHIND for the real one. An entry of WRAPPED starts
// with the function's name. LOADER_PATH names the real loader.
#ifndef LAUNCHES_INTERCEPTION_H
#define LAUNCHES_INTERCEPTION_H

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static PFN_vkVoidFunction intercept(const char *function, PFN_vkVoidFunction found);

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL wrap_GetDeviceProcAddr(VkDevice device,
                                                                       const char *function)
{
    return intercept(function, BEHIND.GetDeviceProcAddr(device, function));
}

static PFN_vkVoidFunction intercept(const char *function, PFN_vkVoidFunction found)
{
#define INTERCEPT(name, ...)                          \
    if (found && strcmp(function, "vk" #name) == 0) { \
        BEHIND.name = (PFN_vk##name)found;            \
        return (PFN_vkVoidFunction)wrap_##name;       \
    }
#define X(...) INTERCEPT(__VA_ARGS__, )
    WRAPPED(X)
#undef X
#undef INTERCEPT
    return found;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vkGetInstanceProcAddr(VkInstance instance,
                                                               const char *function);

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vkGetInstanceProcAddr(VkInstance instance,
                                                               const char *function)
{
    if (!BEHIND.GetInstanceProcAddr) {
        void *loader = dlopen(getenv("LOADER_PATH"), RTLD_NOW | RTLD_LOCAL);
        void *entry = loader ? dlsym(loader, "vkGetInstanceProcAddr") : NULL;
        if (!entry)
            abort();
        memcpy(&BEHIND.GetInstanceProcAddr, &entry, sizeof entry);
    }
    return intercept(function, BEHIND.GetInstanceProcAddr(instance, function));
}

#endif

// Creates the instance, with the validation layer if it is asked for, and picks a device.
#include <stdlib.h>
#include <string.h>

#include "core/ascii.h"
#include "core/writer.h"
#include "vulkan/gpu.h"

// Older headers, such as Ubuntu 22.04's, lack this extension. The loader may still have it.
#ifndef VK_KHR_portability_enumeration
#define VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME "VK_KHR_portability_enumeration"
#define VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR 1
#endif

static gpuc_status no_vulkan(Gpu *gpu, const char *missing)
{
    device_fail(gpu->owner, GPUC_NO_DEVICE, "no Vulkan device: this machine has no %s", missing);
    gpu->owner->error.fix = "install your GPU's Vulkan driver, or a software one such as "
                            "mesa-vulkan-drivers; `gpuc run --device cpu` needs neither";
    return GPUC_NO_DEVICE;
}

// ---- The instance ------------------------------------------------------------------------------

static VKAPI_ATTR VkBool32 VKAPI_CALL log_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                  VkDebugUtilsMessageTypeFlagsEXT types,
                                                  const VkDebugUtilsMessengerCallbackDataEXT *data,
                                                  void *device)
{
    (void)severity;
    (void)types;
    device_log(device, GPUC_LOG_VALIDATION, data->pMessage, strlen(data->pMessage));
    return VK_FALSE;
}

static VkDebugUtilsMessengerCreateInfoEXT messenger_info(Gpu *gpu)
{
    return (VkDebugUtilsMessengerCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        // General messages are the loader's remarks on drivers that it could not use.
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = log_message,
        .pUserData = gpu->owner,
    };
}

static VkResult create_instance(Gpu *gpu, bool portability)
{
    const char *extensions[3];
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                 .pEngineName = "gpuc",
                                                 .apiVersion = VK_API_VERSION_1_1},
        .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
        .ppEnabledExtensionNames = extensions,
    };
    if (portability) {
        extensions[info.enabledExtensionCount++] = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
        info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    }
    VkValidationFeaturesEXT checks = {
        .sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
        .enabledValidationFeatureCount = 1,
        .pEnabledValidationFeatures =
            (VkValidationFeatureEnableEXT[]){
                VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT},
    };
    VkDebugUtilsMessengerCreateInfoEXT messenger = messenger_info(gpu);
    if (gpu->owner->desc.validate) {
        info.enabledLayerCount = 1;
        extensions[info.enabledExtensionCount++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
        extensions[info.enabledExtensionCount++] = VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME;
        api_chain(&info, &checks);
        api_chain(&info, &messenger);
    }
    VkInstance handle;
    VkResult result = gpu->vk.CreateInstance(&info, NULL, &handle);
    if (result == VK_SUCCESS)
        gpu->instance.handle = handle;
    return result;
}

static gpuc_status start(Gpu *gpu)
{
    if (!api_load(&gpu->vk))
        return no_vulkan(gpu, "Vulkan loader (libvulkan, version 1.1 or later)");

    // Without this extension the loader hides drivers such as MoltenVK. Asking whether it is there
    // would load every driver a second time.
    VkResult result = create_instance(gpu, true);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT)
        result = create_instance(gpu, false);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return no_vulkan(gpu, "Vulkan driver");
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        return device_fail(gpu->owner, GPUC_NO_DEVICE,
                           "cannot validate: VK_LAYER_KHRONOS_validation is not installed");
    if (result != VK_SUCCESS)
        return api_check(gpu->owner, result, "start Vulkan");

    api_load_instance(&gpu->vk, gpu->instance.handle);
    VkDebugUtilsMessengerCreateInfoEXT messenger = messenger_info(gpu);
    if (gpu->owner->desc.validate)
        result = api_created(gpu->vk.CreateDebugUtilsMessengerEXT(gpu->instance.handle, &messenger,
                                                                  NULL, &gpu->instance.messenger),
                             &gpu->instance.messenger);
    return api_check(gpu->owner, result, "listen to the validation layer");
}

static VkResult find_adapters(Gpu *gpu)
{
    VulkanInstance *instance = &gpu->instance;
    uint32_t count = 0;
    VkResult result = gpu->vk.EnumeratePhysicalDevices(instance->handle, &count, NULL);
    // The loader says this when it has drivers, but none has found its hardware.
    if (result == VK_ERROR_INITIALIZATION_FAILED || (result == VK_SUCCESS && count == 0))
        return VK_SUCCESS;
    if (result != VK_SUCCESS)
        return result;

    VkPhysicalDevice *handles = calloc(count, sizeof *handles);
    instance->adapters = calloc(count, sizeof *instance->adapters);
    instance->infos = calloc(count, sizeof *instance->infos);
    result = handles && instance->adapters && instance->infos
                 ? gpu->vk.EnumeratePhysicalDevices(instance->handle, &count, handles)
                 : VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; result >= VK_SUCCESS && i < count; i++) {
        result = adapter_query(&gpu->vk, handles[i], &instance->adapters[instance->count],
                               &instance->infos[instance->count]);
        if (result == VK_SUCCESS)
            instance->count++;
        else if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
            result = VK_SUCCESS;
    }
    free(handles);
    return result;
}

gpuc_status instance_open(Gpu *gpu)
{
    if (gpu->instance.handle)
        return GPUC_OK;
    gpuc_status status = start(gpu);
    if (status == GPUC_OK)
        status = api_check(gpu->owner, find_adapters(gpu), "list the Vulkan devices");
    if (status != GPUC_OK)
        instance_close(gpu);
    return status;
}

void instance_close(Gpu *gpu)
{
    VulkanInstance *instance = &gpu->instance;
    if (instance->messenger)
        gpu->vk.DestroyDebugUtilsMessengerEXT(instance->handle, instance->messenger, NULL);
    if (instance->handle)
        gpu->vk.DestroyInstance(instance->handle, NULL);
    free(instance->adapters);
    free(instance->infos);
    *instance = (VulkanInstance){0};
}

// ---- Selection ---------------------------------------------------------------------------------

static bool contains_any_case(const char *text, const char *part)
{
    for (size_t length = strlen(part); *text; text++) {
        if (ascii_same_letters(text, part, length))
            return true;
    }
    return false;
}

static bool matches(const VulkanInstance *instance, size_t place, const char *selector)
{
    const gpuc_device_info *info = &instance->infos[place];
    if (strcmp(selector, "auto") == 0 || strcmp(selector, "vulkan") == 0)
        return true;
    if (strcmp(selector, "gpu") == 0)
        return !info->profile.software;
    if (strcmp(selector, "software") == 0)
        return info->profile.software;
    // A longer number is a model's, such as 4090.
    if (strlen(selector) <= 2 && strspn(selector, "0123456789") == strlen(selector))
        return strtoul(selector, NULL, 10) == place;
    return contains_any_case(info->name, selector);
}

static int rank(const Adapter *adapter)
{
    switch ((int)adapter->properties.deviceType) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return 3;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return 2;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return 0;
    default:
        return 1;
    }
}

// Zero if the selector rules it out.
static int merit_of(const Gpu *gpu, size_t place)
{
    const VulkanInstance *instance = &gpu->instance;
    return matches(instance, place, gpu->owner->desc.selector)
               ? 1 + rank(&instance->adapters[place])
               : 0;
}

static gpuc_status no_match(Gpu *gpu)
{
    char names[1024];
    Writer list = writer_start(names, sizeof names);
    for (size_t i = 0; i < gpu->instance.count; i++)
        writer_printf(&list, "%s%zu: %s", i > 0 ? "; " : "", i, gpu->instance.infos[i].name);

    const char *selector = gpu->owner->desc.selector;
    if (strcmp(selector, "gpu") == 0)
        return device_fail(gpu->owner, GPUC_NO_DEVICE,
                           "no Vulkan device is a GPU; there are only software drivers (%s)",
                           names);
    return device_fail(gpu->owner, GPUC_NO_DEVICE, "no Vulkan device matches `%s` (%s)", selector,
                       names);
}

gpuc_status instance_select(Gpu *gpu)
{
    const VulkanInstance *instance = &gpu->instance;
    if (instance->count == 0)
        return no_vulkan(gpu, "device that supports Vulkan 1.1 compute");

    int best = 0;
    uint32_t equals = 0;
    for (size_t i = 0; i < instance->count; i++) {
        int merit = merit_of(gpu, i);
        equals = merit > best ? 1 : equals + (merit == best);
        best = merit > best ? merit : best;
    }
    if (best == 0)
        return no_match(gpu);
    // The ranks of a cluster on one machine take the best devices in turn.
    size_t place = 0;
    for (uint32_t skipped = gpu->owner->on_machine.place % equals;; place++) {
        if (merit_of(gpu, place) == best && skipped-- == 0)
            break;
    }
    gpu->adapter = &instance->adapters[place];
    gpu->owner->info = instance->infos[place];
    return GPUC_OK;
}

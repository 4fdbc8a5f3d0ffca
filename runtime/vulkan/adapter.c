// Reads a device's features and limits into a profile. Only Vulkan 1.1 is assumed; anything later
// comes through its extension, and a structure is chained only if the device lists that extension.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "vulkan/gpu.h"

typedef enum {
    EXTENSION_STORAGE8,
    EXTENSION_FLOAT16_INT8,
    EXTENSION_FLOAT_CONTROLS,
    EXTENSION_ATOMIC_FLOAT,
    EXTENSION_ATOMIC_INT64,
    EXTENSION_DRIVER_PROPERTIES,
    EXTENSION_SUBGROUP_TYPES,
    EXTENSION_SUBGROUP_SIZE,
    EXTENSION_ADDRESSES,
    EXTENSION_PORTABILITY,
    EXTENSION_NVIDIA_CORES,
    EXTENSION_AMD_CORES,
    EXTENSION_COUNT
} Extension;

static const char *const EXTENSION_NAMES[] = {
    [EXTENSION_STORAGE8] = VK_KHR_8BIT_STORAGE_EXTENSION_NAME,
    [EXTENSION_FLOAT16_INT8] = VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME,
    [EXTENSION_FLOAT_CONTROLS] = VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME,
    [EXTENSION_ATOMIC_FLOAT] = VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME,
    [EXTENSION_ATOMIC_INT64] = VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME,
    [EXTENSION_DRIVER_PROPERTIES] = VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME,
    [EXTENSION_SUBGROUP_TYPES] = VK_KHR_SHADER_SUBGROUP_EXTENDED_TYPES_EXTENSION_NAME,
    [EXTENSION_SUBGROUP_SIZE] = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME,
    [EXTENSION_ADDRESSES] = VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME,
    [EXTENSION_PORTABILITY] = "VK_KHR_portability_subset", // must be enabled wherever it is listed
    [EXTENSION_NVIDIA_CORES] = VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME,
    [EXTENSION_AMD_CORES] = VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME,
};

enum {
    MAX_QUEUE_FAMILIES = 64,
    CORE_THREADS = 1024, // enough to keep one multiprocessor of a GPU busy
    TYPICAL_DISCRETE_CORES = 32,
    TYPICAL_INTEGRATED_CORES = 16,
};

typedef struct {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDevice16BitStorageFeatures storage16;
    VkPhysicalDevice8BitStorageFeatures storage8;
    VkPhysicalDeviceShaderFloat16Int8Features narrow;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
    VkPhysicalDeviceShaderAtomicInt64Features atomic_int64;
    VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures subgroup_types;
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroup_size;
    VkPhysicalDeviceBufferDeviceAddressFeatures addresses;
} Features;

typedef struct {
    VkPhysicalDeviceProperties2 core;
    VkPhysicalDeviceSubgroupProperties subgroup;
    VkPhysicalDeviceSubgroupSizeControlPropertiesEXT subgroup_size;
    VkPhysicalDeviceMaintenance3Properties maintenance;
    VkPhysicalDeviceFloatControlsProperties floats;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia;
    VkPhysicalDeviceShaderCorePropertiesAMD amd;
} Properties;

// ---- Asking the driver -------------------------------------------------------------------------

static bool has(const Adapter *adapter, Extension extension)
{
    return adapter->extensions >> extension & 1;
}

static VkResult query_extensions(const VulkanApi *vk, Adapter *adapter)
{
    uint32_t count = 0;
    VkResult result = vk->EnumerateDeviceExtensionProperties(adapter->handle, NULL, &count, NULL);
    if (result != VK_SUCCESS || count == 0)
        return result;
    VkExtensionProperties *list = calloc(count, sizeof *list);
    if (!list)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    result = vk->EnumerateDeviceExtensionProperties(adapter->handle, NULL, &count, list);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++) {
        for (uint32_t known = 0; known < EXTENSION_COUNT; known++) {
            if (strcmp(list[i].extensionName, EXTENSION_NAMES[known]) == 0)
                adapter->extensions |= 1U << known;
        }
    }
    free(list);
    return result;
}

bool adapter_use_family(const VulkanApi *vk, Adapter *adapter, uint32_t family)
{
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = MAX_QUEUE_FAMILIES;
    vk->GetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);
    if (family >= count || !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        return false;
    adapter->queue_family = family;
    adapter->timestamp_bits = families[family].timestampValidBits;
    return true;
}

static void chain_if(const Adapter *adapter, Extension extension, void *head, void *structure)
{
    if (has(adapter, extension))
        api_chain(head, structure);
}

static bool find_compute_queue(const VulkanApi *vk, Adapter *adapter)
{
    for (uint32_t family = 0; family < MAX_QUEUE_FAMILIES; family++) {
        if (adapter_use_family(vk, adapter, family))
            return true;
    }
    return false;
}

static void query_features(const VulkanApi *vk, const Adapter *adapter, Features *f)
{
    *f = (Features){
        .core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
        .storage16.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
        .storage8.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES,
        .narrow.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
        .atomic_float.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
        .atomic_int64.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES,
        .addresses.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
        .subgroup_size.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT,
        .subgroup_types.sType =
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES,
    };
    api_chain(&f->core, &f->storage16);
    chain_if(adapter, EXTENSION_STORAGE8, &f->core, &f->storage8);
    chain_if(adapter, EXTENSION_FLOAT16_INT8, &f->core, &f->narrow);
    chain_if(adapter, EXTENSION_ATOMIC_FLOAT, &f->core, &f->atomic_float);
    chain_if(adapter, EXTENSION_ATOMIC_INT64, &f->core, &f->atomic_int64);
    chain_if(adapter, EXTENSION_SUBGROUP_TYPES, &f->core, &f->subgroup_types);
    chain_if(adapter, EXTENSION_SUBGROUP_SIZE, &f->core, &f->subgroup_size);
    chain_if(adapter, EXTENSION_ADDRESSES, &f->core, &f->addresses);
    vk->GetPhysicalDeviceFeatures2(adapter->handle, &f->core);
}

static void query_properties(const VulkanApi *vk, const Adapter *adapter, Properties *p)
{
    *p = (Properties){
        .core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
        .subgroup.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
        .subgroup_size.sType =
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT,
        .maintenance.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES,
        .floats.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
        .driver.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
        .nvidia.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV,
        .amd.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD,
    };
    api_chain(&p->core, &p->subgroup);
    api_chain(&p->core, &p->maintenance);
    chain_if(adapter, EXTENSION_SUBGROUP_SIZE, &p->core, &p->subgroup_size);
    chain_if(adapter, EXTENSION_FLOAT_CONTROLS, &p->core, &p->floats);
    chain_if(adapter, EXTENSION_DRIVER_PROPERTIES, &p->core, &p->driver);
    chain_if(adapter, EXTENSION_NVIDIA_CORES, &p->core, &p->nvidia);
    chain_if(adapter, EXTENSION_AMD_CORES, &p->core, &p->amd);
    vk->GetPhysicalDeviceProperties2(adapter->handle, &p->core);
}

// ---- The profile -------------------------------------------------------------------------------

// Full subgroups alone are not trusted: a driver that cannot be told their size may not know it.
static bool pins_subgroups(const Features *f, const Properties *p)
{
    const VkPhysicalDeviceSubgroupSizeControlPropertiesEXT *control = &p->subgroup_size;
    return f->subgroup_size.subgroupSizeControl && f->subgroup_size.computeFullSubgroups &&
           (control->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
           p->subgroup.subgroupSize >= larger(control->minSubgroupSize, 1) &&
           p->subgroup.subgroupSize <= control->maxSubgroupSize;
}

static uint32_t feature_bits(const Features *f, const Properties *p)
{
    const VkPhysicalDeviceFeatures *core = &f->core.features;
    bool storage16 = f->storage16.storageBuffer16BitAccess;
    uint32_t subgroup = p->subgroup.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT
                            ? p->subgroup.supportedOperations
                            : 0;
    uint32_t shuffles = VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT;
    // SwiftShader runs spirv-opt, which in that mode takes a value that a loop carries through
    // `sqrt` or `min` to keep its first, constant value.
    bool preserves_nan =
        p->driver.driverID != VK_DRIVER_ID_GOOGLE_SWIFTSHADER &&
        p->floats.shaderSignedZeroInfNanPreserveFloat32 &&
        (p->floats.shaderSignedZeroInfNanPreserveFloat64 || !core->shaderFloat64) &&
        (p->floats.shaderSignedZeroInfNanPreserveFloat16 || !f->narrow.shaderFloat16);
    const struct {
        gpuc_feature feature;
        bool present;
    } table[] = {
        {GPUC_FEATURE_INT64, core->shaderInt64},
        {GPUC_FEATURE_FLOAT64, core->shaderFloat64},
        {GPUC_FEATURE_FLOAT16, f->narrow.shaderFloat16 && storage16},
        {GPUC_FEATURE_STORAGE8, f->narrow.shaderInt8 && f->storage8.storageBuffer8BitAccess},
        {GPUC_FEATURE_STORAGE16, core->shaderInt16 && storage16},
        {GPUC_FEATURE_SUBGROUP_VOTE, subgroup & VK_SUBGROUP_FEATURE_VOTE_BIT},
        {GPUC_FEATURE_SUBGROUP_SHUFFLE, (subgroup & shuffles) == shuffles},
        {GPUC_FEATURE_SUBGROUP_ARITHMETIC, subgroup & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT},
        {GPUC_FEATURE_SUBGROUP_BALLOT, subgroup & VK_SUBGROUP_FEATURE_BALLOT_BIT},
        {GPUC_FEATURE_PRESERVE_NAN, preserves_nan},
        {GPUC_FEATURE_ATOMIC_FLOAT_ADD, f->atomic_float.shaderBufferFloat32AtomicAdd},
        {GPUC_FEATURE_FULL_SUBGROUPS, pins_subgroups(f, p)},
        {GPUC_FEATURE_ATOMIC_INT64, f->atomic_int64.shaderBufferInt64Atomics},
        {GPUC_FEATURE_SHARED_ATOMIC_INT64, f->atomic_int64.shaderSharedInt64Atomics},
    };
    uint32_t bits = 0;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++)
        bits |= table[i].present ? table[i].feature : 0;
    return bits;
}

// Mesa 22.3 caps loops and splits fused multiply-adds, and 26.2 does neither. Assuming both in
// between costs only a rounding, and a check in long kernels, which passes if no loop was cut.
static bool is_old_lavapipe(const Properties *p)
{
    const VkPhysicalDeviceProperties *core = &p->core.properties;
    bool llvmpipe =
        p->driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE || strstr(core->deviceName, "llvmpipe");
    return llvmpipe && core->driverVersion < VK_MAKE_VERSION(26, 2, 0);
}

// Drivers may work out an offset from an address in 32 bits, signed or not.
static uint64_t addressed_bytes(const Features *f, const Properties *p)
{
    uint64_t bytes = smaller(p->maintenance.maxMemoryAllocationSize, 1U << 31);
    bool helps = bytes > p->core.properties.limits.maxStorageBufferRange;
    return f->addresses.bufferDeviceAddress && helps ? bytes - bytes % sizeof(uint32_t) : 0;
}

static gpuc_profile make_profile(const Features *f, const Properties *p)
{
    const VkPhysicalDeviceLimits *limits = &p->core.properties.limits;
    // One resource is kept for a parameter block.
    uint64_t buffers = smaller(smaller(limits->maxPerStageDescriptorStorageBuffers,
                                       limits->maxDescriptorSetStorageBuffers),
                               smaller(limits->maxPerStageResources - 1, MAX_KERNEL_BUFFERS));
    uint64_t bytes = smaller(limits->maxStorageBufferRange, p->maintenance.maxMemoryAllocationSize);
    gpuc_profile profile = {
        .software = p->core.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
        .divides_exactly = p->driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE ||
                           p->driver.driverID == VK_DRIVER_ID_GOOGLE_SWIFTSHADER,
        .splits_mul_add =
            is_old_lavapipe(p) || p->driver.driverID == VK_DRIVER_ID_GOOGLE_SWIFTSHADER,
        .fuses_mul_add = p->driver.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY,
        .features = feature_bits(f, p),
        .subgroup_size = p->subgroup.subgroupSize,
        // A kernel that uses warps declares its group as one row.
        .max_group_invocations = (uint32_t)smaller(limits->maxComputeWorkGroupInvocations,
                                                   limits->maxComputeWorkGroupSize[0]),
        .max_shared_bytes = limits->maxComputeSharedMemorySize,
        .max_buffers = (uint32_t)buffers,
        .max_buffer_bytes = bytes - bytes % sizeof(uint32_t), // sizes are rounded up to words
        .loop_cap = is_old_lavapipe(p) ? GPUC_KNOWN_LOOP_CAP : 0,
        .max_addressed_bytes = addressed_bytes(f, p),
    };
    memcpy(profile.max_group_size, limits->maxComputeWorkGroupSize, sizeof profile.max_group_size);
    memcpy(profile.max_group_count, limits->maxComputeWorkGroupCount,
           sizeof profile.max_group_count);
    return profile;
}

static uint32_t count_cores(const Properties *p)
{
    VkPhysicalDeviceType type = p->core.properties.deviceType;
    if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) {
        long processors = sysconf(_SC_NPROCESSORS_ONLN);
        return processors > 0 ? (uint32_t)processors : 1;
    }
    uint32_t stated = p->nvidia.shaderSMCount + p->amd.shaderEngineCount *
                                                    p->amd.shaderArraysPerEngineCount *
                                                    p->amd.computeUnitsPerShaderArray;
    if (stated > 0)
        return stated;
    return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? TYPICAL_DISCRETE_CORES
                                                        : TYPICAL_INTEGRATED_CORES;
}

uint64_t adapter_wave(const Adapter *adapter, uint64_t group_threads)
{
    bool software = adapter->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    return adapter->cores * (software ? 1 : divide_up(CORE_THREADS, group_threads));
}

VkResult adapter_query(const VulkanApi *vk, VkPhysicalDevice handle, Adapter *adapter,
                       gpuc_device_info *info)
{
    *adapter = (Adapter){.handle = handle};
    vk->GetPhysicalDeviceProperties(handle, &adapter->properties);
    if (adapter->properties.apiVersion < VK_API_VERSION_1_1 || !find_compute_queue(vk, adapter))
        return VK_ERROR_INCOMPATIBLE_DRIVER;
    VkResult result = query_extensions(vk, adapter);
    if (result != VK_SUCCESS)
        return result;

    Features features;
    Properties properties;
    query_features(vk, adapter, &features);
    query_properties(vk, adapter, &properties);
    adapter->cores = count_cores(&properties);
    adapter->max_pinned_subgroups = properties.subgroup_size.maxComputeWorkgroupSubgroups;
    *info = (gpuc_device_info){
        .api_version = adapter->properties.apiVersion,
        .profile = make_profile(&features, &properties),
    };
    snprintf(info->name, sizeof info->name, "%s", adapter->properties.deviceName);
    const VkPhysicalDeviceDriverProperties *driver = &properties.driver;
    snprintf(info->driver, sizeof info->driver, "%s%s%s", driver->driverName,
             *driver->driverInfo ? " " : "", driver->driverInfo);
    return VK_SUCCESS;
}

// ---- Opening -----------------------------------------------------------------------------------

VkResult adapter_open(const VulkanApi *vk, const Adapter *adapter, VkDevice *device)
{
    Features features;
    query_features(vk, adapter, &features);
    features.addresses.bufferDeviceAddressCaptureReplay = VK_FALSE;
    features.addresses.bufferDeviceAddressMultiDevice = VK_FALSE;
    VkPhysicalDeviceFeatures all = features.core.features;
    features.core.features = (VkPhysicalDeviceFeatures){
        .robustBufferAccess = all.robustBufferAccess,
        .shaderFloat64 = all.shaderFloat64,
        .shaderInt64 = all.shaderInt64,
        .shaderInt16 = all.shaderInt16,
    };

    const char *names[EXTENSION_COUNT];
    uint32_t count = 0;
    for (Extension extension = 0; extension < EXTENSION_COUNT; extension++) {
        bool is_only_queried =
            extension == EXTENSION_NVIDIA_CORES || extension == EXTENSION_AMD_CORES;
        if (has(adapter, extension) && !is_only_queried)
            names[count++] = EXTENSION_NAMES[extension];
    }
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features.core,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos =
            &(VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = adapter->queue_family,
                                       .queueCount = 1,
                                       .pQueuePriorities = &(float){1}},
        .enabledExtensionCount = count,
        .ppEnabledExtensionNames = names,
    };
    return vk->CreateDevice(adapter->handle, &info, NULL, device);
}

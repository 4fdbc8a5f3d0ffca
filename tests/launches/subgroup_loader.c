// Stands in for libvulkan.so.1, and gives the real device the subgroups of another vendor's GPU.
//
// LOADER_PATH names the real loader. SUBGROUPS holds any of these words:
//
//   narrow     reports subgroups four times as wide as it runs them, and has no size control
//   scattered  neighbouring lanes hold threads that are far apart, and subgroups count backwards
//   no-ballot  has shuffles but no ballot
//
// The file LOADER_LOG gets a line "SHUFFLES SIZE FULL" for each pipeline: whether its module has
// shuffles, the subgroup size that it requires or 0, and whether it requires full subgroups.
#define VK_NO_PROTOTYPES
#include <spirv/unified1/spirv.h>
#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OVERSTATEMENT = 4,
    HEADER_WORDS = 5,
    ID_BOUND = 3, // its place in the header
    MOST_GROWTH = 16,
};

#define WRAPPED(X)                        \
    X(GetDeviceProcAddr)                  \
    X(GetPhysicalDeviceProperties)        \
    X(GetPhysicalDeviceProperties2)       \
    X(EnumerateDeviceExtensionProperties) \
    X(CreateShaderModule)                 \
    X(CreateComputePipelines)

// Vulkan's functions take no context, so this is global.
static struct {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define X(name) PFN_vk##name name;
    WRAPPED(X)
#undef X
    uint32_t width;    // of the real subgroups
    bool has_shuffles; // the latest module
} driver;

static bool is(const char *trait)
{
    const char *traits = getenv("SUBGROUPS");
    return traits && strstr(traits, trait);
}

// ---- What the device says of itself ------------------------------------------------------------

static VKAPI_ATTR void VKAPI_CALL
wrap_GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties)
{
    driver.GetPhysicalDeviceProperties(device, properties);
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
}

static VKAPI_ATTR void VKAPI_CALL
wrap_GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *properties)
{
    driver.GetPhysicalDeviceProperties2(device, properties);
    properties->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    for (VkBaseOutStructure *part = properties->pNext; part; part = part->pNext) {
        if (part->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)
            continue;
        VkPhysicalDeviceSubgroupProperties *subgroups = (void *)part;
        driver.width = subgroups->subgroupSize;
        if (is("narrow"))
            subgroups->subgroupSize *= OVERSTATEMENT;
        if (is("no-ballot"))
            subgroups->supportedOperations &= ~(uint32_t)VK_SUBGROUP_FEATURE_BALLOT_BIT;
    }
}

static VKAPI_ATTR VkResult VKAPI_CALL wrap_EnumerateDeviceExtensionProperties(
    VkPhysicalDevice device, const char *layer, uint32_t *count, VkExtensionProperties *list)
{
    VkResult result = driver.EnumerateDeviceExtensionProperties(device, layer, count, list);
    for (uint32_t i = 0; list && is("narrow") && i < *count; i++) {
        if (strcmp(list[i].extensionName, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME) == 0)
            list[i] = list[--*count];
    }
    return result;
}

// ---- What a shader sees ------------------------------------------------------------------------

// A module while it is copied. All but the first three are ids, or 0.
typedef struct {
    uint32_t *words;
    size_t count;
    uint32_t fixed_threads; // along x
    uint32_t u32;
    uint32_t group_size, local_id, subgroup_size, subgroup_id; // the built-ins
    uint32_t loaded_local_id;
    uint32_t one, width, overstatement, threads; // constants of the disguise
} Disguise;

static void put(Disguise *d, const uint32_t *words, size_t count)
{
    memcpy(d->words + d->count, words, count * sizeof *words);
    d->count += count;
}

static uint32_t new_id(Disguise *d)
{
    return d->words[ID_BOUND]++;
}

static uint32_t constant(Disguise *d, uint32_t value)
{
    uint32_t id = new_id(d);
    put(d, (uint32_t[]){4 << SpvWordCountShift | SpvOpConstant, d->u32, id, value}, 4);
    return id;
}

static uint32_t compute(Disguise *d, SpvOp op, uint32_t left, uint32_t right)
{
    uint32_t id = new_id(d);
    put(d, (uint32_t[]){5 << SpvWordCountShift | op, d->u32, id, left, right}, 5);
    return id;
}

static uint32_t group_threads(Disguise *d)
{
    return d->group_size ? compute(d, SpvOpCompositeExtract, d->group_size, 0) : d->threads;
}

// The even threads come first, and then the odd ones.
static uint32_t scatter(Disguise *d, uint32_t thread)
{
    uint32_t threads = group_threads(d);
    uint32_t evens =
        compute(d, SpvOpShiftRightLogical, compute(d, SpvOpIAdd, threads, d->one), d->one);
    uint32_t start = compute(d, SpvOpIMul, compute(d, SpvOpBitwiseAnd, thread, d->one), evens);
    return compute(d, SpvOpIAdd, start, compute(d, SpvOpShiftRightLogical, thread, d->one));
}

static uint32_t count_backwards(Disguise *d, uint32_t subgroup)
{
    uint32_t last =
        compute(d, SpvOpUDiv, compute(d, SpvOpISub, group_threads(d), d->one), d->width);
    return compute(d, SpvOpISub, last, subgroup);
}

static uint32_t overstate(Disguise *d, uint32_t size)
{
    return compute(d, SpvOpIMul, size, d->overstatement);
}

static void note(Disguise *d, SpvOp op, const uint32_t *inst)
{
    if (op == SpvOpCapability)
        driver.has_shuffles |= inst[1] == SpvCapabilityGroupNonUniformShuffle;
    if (op == SpvOpExecutionMode && inst[2] == SpvExecutionModeLocalSize)
        d->fixed_threads = inst[3];
    if (op == SpvOpTypeInt && inst[2] == 32 && !inst[3])
        d->u32 = inst[1];
    if (op == SpvOpLoad && inst[3] == d->local_id)
        d->loaded_local_id = inst[2];
    if (op != SpvOpDecorate || inst[2] != SpvDecorationBuiltIn)
        return;
    d->group_size = inst[3] == SpvBuiltInWorkgroupSize ? inst[1] : d->group_size;
    d->local_id = inst[3] == SpvBuiltInLocalInvocationId ? inst[1] : d->local_id;
    d->subgroup_size = inst[3] == SpvBuiltInSubgroupSize ? inst[1] : d->subgroup_size;
    d->subgroup_id = inst[3] == SpvBuiltInSubgroupId ? inst[1] : d->subgroup_id;
}

static void copy_instruction(Disguise *d, const uint32_t *inst)
{
    SpvOp op = inst[0] & SpvOpCodeMask;
    note(d, op, inst);
    if (op == SpvOpFunction && !d->one) {
        d->one = constant(d, 1);
        d->width = constant(d, driver.width);
        d->overstatement = constant(d, OVERSTATEMENT);
        d->threads = constant(d, d->fixed_threads);
    }
    uint32_t (*change)(Disguise *, uint32_t) = NULL;
    if (op == SpvOpLoad && inst[3] == d->subgroup_size && is("narrow"))
        change = overstate;
    if (op == SpvOpLoad && inst[3] == d->subgroup_id && is("scattered"))
        change = count_backwards;
    if (op == SpvOpCompositeExtract && inst[3] == d->loaded_local_id && inst[4] == 0 &&
        is("scattered"))
        change = scatter;

    uint32_t *copy = d->words + d->count;
    put(d, inst, inst[0] >> SpvWordCountShift);
    if (change) {
        copy[2] = new_id(d);
        uint32_t changed = change(d, copy[2]);
        put(d, (uint32_t[]){4 << SpvWordCountShift | SpvOpCopyObject, d->u32, inst[2], changed}, 4);
    }
}

static VKAPI_ATTR VkResult VKAPI_CALL
wrap_CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkShaderModule *module)
{
    Disguise d = {.words = malloc(MOST_GROWTH * info->codeSize)};
    if (!d.words)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const uint32_t *end = info->pCode + info->codeSize / sizeof *end;
    driver.has_shuffles = false;
    put(&d, info->pCode, HEADER_WORDS);
    for (const uint32_t *inst = info->pCode + HEADER_WORDS; inst < end;
         inst += *inst >> SpvWordCountShift)
        copy_instruction(&d, inst);

    VkShaderModuleCreateInfo changed = *info;
    changed.pCode = d.words;
    changed.codeSize = d.count * sizeof *d.words;
    VkResult result = driver.CreateShaderModule(device, &changed, allocator, module);
    free(d.words);
    return result;
}

// ---- What a pipeline asks for ------------------------------------------------------------------

static VKAPI_ATTR VkResult VKAPI_CALL wrap_CreateComputePipelines(
    VkDevice device, VkPipelineCache cache, uint32_t count, const VkComputePipelineCreateInfo *info,
    const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT *required = info->stage.pNext;
    bool full = info->stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
    const char *path = getenv("LOADER_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%d %u %d\n", driver.has_shuffles,
                required ? required->requiredSubgroupSize : 0, full);
        fclose(log);
    }
    return driver.CreateComputePipelines(device, cache, count, info, allocator, pipelines);
}

#define BEHIND driver
#include "interception.h"

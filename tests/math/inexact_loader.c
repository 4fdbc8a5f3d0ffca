// Stands in for libvulkan.so.1, and makes the driver look like AMD's: it divides by a reciprocal
// and a product. The reciprocal and the square root are also as far off as Vulkan allows, which for
// an f64 is as far as for an f32.
//
// LOADER_PATH names the real loader. SKEW is 1 or -1, the sign of the errors.
#define VK_NO_PROTOTYPES
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>
#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_WORDS = 5,
    BOUND_WORD = 3,
    MAX_GROWTH = 8, // words for each word of the original
};

// Vulkan's functions take no context, so this is global.
static struct {
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
    PFN_vkGetPhysicalDeviceProperties2 GetPhysicalDeviceProperties2;
    PFN_vkCreateShaderModule CreateShaderModule;
} real;

// The ids of a type, and of its constants.
typedef struct {
    uint32_t type, one, reciprocal_skew, root_skew;
} SkewedType;

typedef struct {
    uint32_t *words;
    size_t count;
    SkewedType types[2]; // f32 and f64
} Rewriting;

static uint32_t new_id(const Rewriting *r)
{
    return r->words[BOUND_WORD]++;
}

static void put_words(Rewriting *r, const uint32_t *words, size_t count)
{
    memcpy(r->words + r->count, words, count * sizeof *words);
    r->count += count;
}

static uint32_t put_binary(Rewriting *r, SpvOp op, uint32_t type, uint32_t id, uint32_t left,
                           uint32_t right)
{
    put_words(r, (uint32_t[]){5U << SpvWordCountShift | op, type, id, left, right}, 5);
    return id;
}

static uint32_t put_constant(Rewriting *r, uint32_t type, bool is_wide, double value)
{
    uint32_t count = is_wide ? 5 : 4;
    uint32_t words[5] = {count << SpvWordCountShift | SpvOpConstant, type, new_id(r)};
    float narrow = (float)value;
    if (is_wide)
        memcpy(words + 3, &value, sizeof value);
    else
        memcpy(words + 3, &narrow, sizeof narrow);
    put_words(r, words, count);
    return words[2];
}

static void declare_constants(Rewriting *r, uint32_t type, bool is_wide)
{
    const char *skew = getenv("SKEW");
    double error = skew && *skew == '-' ? -0x1p-23 : 0x1p-23;
    SkewedType *ids = &r->types[is_wide];
    ids->type = type;
    ids->one = put_constant(r, type, is_wide, 1);
    ids->reciprocal_skew = put_constant(r, type, is_wide, 1 + error);
    ids->root_skew = put_constant(r, type, is_wide, 1 + 2 * error);
}

static void rewrite_instruction(Rewriting *r, const uint32_t *words, size_t count)
{
    uint32_t op = words[0] & SpvOpCodeMask;
    bool is_root = op == SpvOpExtInst && words[4] == GLSLstd450Sqrt;
    const SkewedType *ids = NULL;
    for (size_t i = 0; i < 2 && (is_root || op == SpvOpFDiv); i++)
        ids = r->types[i].type == words[1] ? &r->types[i] : ids;

    if (!ids) {
        put_words(r, words, count);
        if (op == SpvOpTypeFloat && words[2] >= 32)
            declare_constants(r, words[1], words[2] == 64);
    } else if (is_root) {
        uint32_t root = new_id(r);
        put_words(r, (uint32_t[]){words[0], ids->type, root, words[3], words[4], words[5]}, 6);
        put_binary(r, SpvOpFMul, ids->type, words[2], root, ids->root_skew);
    } else {
        uint32_t exact = put_binary(r, SpvOpFDiv, ids->type, new_id(r), ids->one, words[4]);
        uint32_t off = put_binary(r, SpvOpFMul, ids->type, new_id(r), exact, ids->reciprocal_skew);
        put_binary(r, SpvOpFMul, ids->type, words[2], words[3], off);
    }
}

static VKAPI_ATTR VkResult VKAPI_CALL
wrap_CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkShaderModule *out)
{
    Rewriting r = {.words = malloc(MAX_GROWTH * info->codeSize)};
    if (!r.words)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    put_words(&r, info->pCode, HEADER_WORDS);
    for (size_t at = HEADER_WORDS, count; at < info->codeSize / sizeof(uint32_t); at += count) {
        count = info->pCode[at] >> SpvWordCountShift;
        rewrite_instruction(&r, info->pCode + at, count);
    }
    VkShaderModuleCreateInfo changed = *info;
    changed.pCode = r.words;
    changed.codeSize = r.count * sizeof(uint32_t);
    VkResult result = real.CreateShaderModule(device, &changed, allocator, out);
    free(r.words);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL
wrap_GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *properties)
{
    real.GetPhysicalDeviceProperties2(device, properties);
    for (VkBaseOutStructure *next = properties->pNext; next; next = next->pNext) {
        if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES)
            ((VkPhysicalDeviceDriverProperties *)next)->driverID = VK_DRIVER_ID_MESA_RADV;
    }
}

#define WRAPPED(X) X(GetDeviceProcAddr) X(GetPhysicalDeviceProperties2) X(CreateShaderModule)
#define BEHIND real
#include "../launches/interception.h"

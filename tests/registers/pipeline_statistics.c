// Has the first Vulkan device compile each SPIR-V module on the command line, and prints what its
// compiler counted, as lines of `module<TAB>statistic<TAB>value`. Nothing runs.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

enum {
    NO_DEVICE = 3, // an exit status
    BINDINGS = 16,
    PUSH_CONSTANT_BYTES = 128,
    MAX_STATISTICS = 64,
    MAX_MODULE_WORDS = 1 << 20,
};

// One layout serves every module: a kernel may leave bindings unused.
typedef struct {
    VkInstance instance;
    VkDevice device;
    VkDescriptorSetLayout bindings;
    VkPipelineLayout layout;
} ShaderCompiler;

static void require(VkResult result, const char *what)
{
    if (result >= VK_SUCCESS)
        return;
    fprintf(stderr, "pipeline_statistics: %s: Vulkan error %d\n", what, result);
    exit(EXIT_FAILURE);
}

static VkPhysicalDevice find_device(ShaderCompiler *c)
{
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    VkPhysicalDevice physical = VK_NULL_HANDLE;
    uint32_t count = 1;
    if (vkCreateInstance(&info, NULL, &c->instance) < VK_SUCCESS ||
        vkEnumeratePhysicalDevices(c->instance, &count, &physical) < VK_SUCCESS || count == 0) {
        fputs("the driver offers no device\n", stderr);
        exit(NO_DEVICE);
    }
    return physical;
}

static void open_device(ShaderCompiler *c)
{
    VkPhysicalDevice physical = find_device(c);
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
        .pipelineExecutableInfo = VK_TRUE};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(const float){1}};
    const char *extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = 1,
                               .ppEnabledExtensionNames = &extension};
    require(vkCreateDevice(physical, &info, NULL, &c->device), "opening the device");
}

static void create_layout(ShaderCompiler *c)
{
    VkDescriptorSetLayoutBinding bindings[BINDINGS];
    for (uint32_t k = 0; k < BINDINGS; k++)
        bindings[k] = (VkDescriptorSetLayoutBinding){k, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = BINDINGS, .pBindings = bindings};
    require(vkCreateDescriptorSetLayout(c->device, &set, NULL, &c->bindings), "the bindings");
    VkPushConstantRange constants = {VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_CONSTANT_BYTES};
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = 1, .pSetLayouts = &c->bindings,
                                       .pushConstantRangeCount = 1,
                                       .pPushConstantRanges = &constants};
    require(vkCreatePipelineLayout(c->device, &info, NULL, &c->layout), "the layout");
}

static VkShaderModule load_module(const ShaderCompiler *c, const char *path)
{
    uint32_t *words = malloc(MAX_MODULE_WORDS * sizeof *words);
    FILE *file = words ? fopen(path, "rb") : NULL;
    size_t count = file ? fread(words, sizeof *words, MAX_MODULE_WORDS, file) : 0;
    if (count == 0 || count == MAX_MODULE_WORDS) {
        fprintf(stderr, "pipeline_statistics: cannot read %s\n", path);
        exit(EXIT_FAILURE);
    }
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = count * sizeof *words, .pCode = words};
    VkShaderModule module;
    require(vkCreateShaderModule(c->device, &info, NULL, &module), path);
    fclose(file);
    free(words);
    return module;
}

static void print_statistics(const ShaderCompiler *c, VkPipeline pipeline, const char *path)
{
    PFN_vkGetPipelineExecutableStatisticsKHR get =
        (PFN_vkGetPipelineExecutableStatisticsKHR)vkGetDeviceProcAddr(
            c->device, "vkGetPipelineExecutableStatisticsKHR");
    VkPipelineExecutableStatisticKHR statistics[MAX_STATISTICS];
    uint32_t count = MAX_STATISTICS;
    for (uint32_t k = 0; k < count; k++)
        statistics[k] = (VkPipelineExecutableStatisticKHR){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    VkPipelineExecutableInfoKHR executable = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                              .pipeline = pipeline};
    require(get(c->device, &executable, &count, statistics), path);
    for (uint32_t k = 0; k < count; k++) {
        if (statistics[k].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
            printf("%s\t%s\t%" PRIu64 "\n", path, statistics[k].name, statistics[k].value.u64);
    }
}

static void compile_module(const ShaderCompiler *c, const char *path)
{
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = load_module(c, path),
                  .pName = "main"},
        .layout = c->layout};
    VkPipeline pipeline;
    require(vkCreateComputePipelines(c->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline), path);
    print_statistics(c, pipeline, path);
    vkDestroyPipeline(c->device, pipeline, NULL);
    vkDestroyShaderModule(c->device, info.stage.module, NULL);
}

int main(int count, char **words)
{
    ShaderCompiler c;
    open_device(&c);
    create_layout(&c);
    for (int k = 1; k < count; k++)
        compile_module(&c, words[k]);
    vkDestroyPipelineLayout(c.device, c.layout, NULL);
    vkDestroyDescriptorSetLayout(c.device, c.bindings, NULL);
    vkDestroyDevice(c.device, NULL);
    vkDestroyInstance(c.instance, NULL);
    return EXIT_SUCCESS;
}

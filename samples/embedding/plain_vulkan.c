// Runs emitted kernels with nothing of gpuc: only Vulkan, a JSON parser and docs/kernel-abi.md. It
// takes what vectors.mi needs: one axis, 32-bit parameters in push constants, and a float sum.
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"

enum {
    COUNT = 1000,
    BLOCK = 64, // threads, where the manifest leaves that to the host
    RUN = 4,    // iterations of one thread in a reduction
    MAX_BINDINGS = 8,
    MAX_PUSH_BYTES = 128,
    FAULT_RECORD_BYTES = 32,
};

typedef struct {
    const Engine *engine;
    const char *folder;
    const json_t *manifest;
} Host;

// One dispatch being put together.
typedef struct {
    const json_t *kernel;
    VkDescriptorBufferInfo bindings[MAX_BINDINGS];
    uint32_t binding_count;
    uint32_t block[MAX_PUSH_BYTES / 4];
} KernelLaunch;

// ---- The manifest ------------------------------------------------------------------------------

static uint32_t number(const json_t *object, const char *key)
{
    return (uint32_t)json_integer_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
    const char *value = json_string_value(json_object_get(object, key));
    require(value, key);
    return value;
}

static const json_t *item(const json_t *object, const char *key, size_t place)
{
    return json_array_get(json_object_get(object, key), place);
}

static const json_t *named(const json_t *object, const char *key, const char *name)
{
    for (size_t k = 0; item(object, key, k); k++) {
        if (strcmp(text(item(object, key, k), "name"), name) == 0)
            return item(object, key, k);
    }
    require(false, name);
    return NULL;
}

// ---- Arguments ---------------------------------------------------------------------------------

static void bind(KernelLaunch *launch, const json_t *entry, Buffer buffer)
{
    uint32_t binding = number(entry, "binding");
    require(binding < MAX_BINDINGS, "few enough bindings");
    launch->bindings[binding] = (VkDescriptorBufferInfo){buffer.handle, 0, VK_WHOLE_SIZE};
    launch->binding_count++;
}

static uint32_t *member(KernelLaunch *launch, const json_t *entry)
{
    return &launch->block[number(entry, "offset") / 4];
}

// The buffer's `length` says which parameter, if any, the kernel takes it from.
static void set_buffer(KernelLaunch *launch, const char *name, Buffer buffer, uint32_t count)
{
    const json_t *entry = named(launch->kernel, "buffers", name);
    const json_t *factor = item(json_object_get(entry, "length"), "factors", 0);
    bind(launch, entry, buffer);
    if (factor)
        *member(launch, item(json_object_get(launch->kernel, "parameters"), "members",
                             (size_t)json_integer_value(factor))) = count;
}

static void set_float(KernelLaunch *launch, const char *name, float value)
{
    const json_t *entry = named(json_object_get(launch->kernel, "parameters"), "members", name);
    memcpy(member(launch, entry), &value, sizeof value);
}

static uint32_t *header_field(const Host *host, KernelLaunch *launch, const char *name)
{
    return member(launch,
                  named(json_object_get(host->manifest, "parameter_header"), "members", name));
}

static KernelLaunch begin_launch(const Host *host, const char *name, uint32_t count)
{
    KernelLaunch launch = {.kernel = named(host->manifest, "kernels", name)};
    require(!item(launch.kernel, "features", 0), "a kernel that needs no features");
    require(number(json_object_get(launch.kernel, "parameters"), "bytes") <= MAX_PUSH_BYTES,
            "push constants");
    memcpy(header_field(host, &launch, "count"), (uint32_t[]){count, 1, 1}, 3 * sizeof count);
    *header_field(host, &launch, "two") = 2;
    return launch;
}

// ---- Dispatching -------------------------------------------------------------------------------

static VkShaderModule load_module(const Host *host, const json_t *kernel)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", host->folder, text(kernel, "file"));
    FILE *file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, path);
    size_t size = (size_t)ftell(file);
    uint32_t *code = malloc(size);
    require(code && fseek(file, 0, SEEK_SET) == 0 && fread(code, 1, size, file) == size, path);
    fclose(file);
    VkShaderModuleCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code};
    VkShaderModule module;
    VK_REQUIRE(vkCreateShaderModule(host->engine->device, &info, NULL, &module));
    free(code);
    return module;
}

typedef struct {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline handle;
    VkDescriptorPool pool;
    VkDescriptorSet set;
} Pipeline;

static void create_set(VkDevice device, const KernelLaunch *launch, Pipeline *p)
{
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    for (uint32_t k = 0; k < launch->binding_count; k++)
        bindings[k] = (VkDescriptorSetLayoutBinding){k, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = launch->binding_count,
        .pBindings = bindings};
    VK_REQUIRE(vkCreateDescriptorSetLayout(device, &layout, NULL, &p->set_layout));
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MAX_BINDINGS};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &size};
    VK_REQUIRE(vkCreateDescriptorPool(device, &pool, NULL, &p->pool));
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = p->pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &p->set_layout};
    VK_REQUIRE(vkAllocateDescriptorSets(device, &set, &p->set));
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = p->set,
                                  .descriptorCount = launch->binding_count,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  .pBufferInfo = launch->bindings};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

// A module whose `group_size` is compiled in ignores the specialization constants.
static void create_pipeline(const Host *host, const KernelLaunch *launch, Pipeline *p)
{
    VkDevice device = host->engine->device;
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof launch->block};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &p->set_layout,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &range};
    VK_REQUIRE(vkCreatePipelineLayout(device, &layout, NULL, &p->layout));
    const uint32_t block[] = {BLOCK, 1, 1};
    const VkSpecializationMapEntry constants[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = load_module(host, launch->kernel),
                  .pName = text(launch->kernel, "entry_point"),
                  .pSpecializationInfo =
                      &(VkSpecializationInfo){3, constants, sizeof block, block}},
        .layout = p->layout,
    };
    VK_REQUIRE(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &p->handle));
    vkDestroyShaderModule(device, info.stage.module, NULL);
}

// The words of a fault record are its site, the index in two halves, the length, three of the
// iteration, and a loop that was cut short.
static void report_fault(const json_t *faults, const uint32_t *record)
{
    uint32_t place = record[7] ? record[7] : record[0];
    if (place == 0)
        return;
    const json_t *site = item(faults, "sites", place - 1);
    printf("line %u: %s fault in thread %u: index %d of %u\n", number(site, "line"),
           text(site, "kind"), record[4], (int32_t)record[1], record[3]);
}

static void dispatch(const Host *host, KernelLaunch *launch, uint32_t groups)
{
    const Engine *engine = host->engine;
    const json_t *faults = json_object_get(launch->kernel, "faults");
    Buffer record = engine_buffer(engine, FAULT_RECORD_BYTES);
    if (!json_is_null(faults))
        bind(launch, faults, record);
    Pipeline p;
    create_set(engine->device, launch, &p);
    create_pipeline(host, launch, &p);

    engine_begin(engine);
    vkCmdBindPipeline(engine->commands, VK_PIPELINE_BIND_POINT_COMPUTE, p.handle);
    vkCmdBindDescriptorSets(engine->commands, VK_PIPELINE_BIND_POINT_COMPUTE, p.layout, 0, 1,
                            &p.set, 0, NULL);
    vkCmdPushConstants(engine->commands, p.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       sizeof launch->block, launch->block);
    vkCmdDispatch(engine->commands, groups, 1, 1);
    engine_end(engine);
    engine_run(engine);
    report_fault(faults, record.mapped);

    vkDestroyPipeline(engine->device, p.handle, NULL);
    vkDestroyPipelineLayout(engine->device, p.layout, NULL);
    vkDestroyDescriptorPool(engine->device, p.pool, NULL);
    vkDestroyDescriptorSetLayout(engine->device, p.set_layout, NULL);
    engine_destroy_buffer(engine, record);
}

// ---- The three kinds of kernel -----------------------------------------------------------------

static uint32_t divide_up(uint32_t count, const json_t *object, const char *key, uint32_t times)
{
    uint32_t divisor = (uint32_t)json_integer_value(item(object, key, 0)) * times;
    require(divisor > 0, key);
    return (count + divisor - 1) / divisor;
}

static void saxpy(const Host *host, float a, Buffer x, Buffer y)
{
    KernelLaunch launch = begin_launch(host, "saxpy", COUNT);
    set_float(&launch, "a", a);
    set_buffer(&launch, "x", x, COUNT);
    set_buffer(&launch, "y", y, COUNT);
    dispatch(host, &launch,
             divide_up(COUNT, json_object_get(launch.kernel, "grid"), "group_span", 1));
}

static double dot_product(const Host *host, Buffer x, Buffer y)
{
    KernelLaunch launch = begin_launch(host, "dot_product", COUNT);
    const json_t *reductions = json_object_get(launch.kernel, "reductions");
    uint32_t run = RUN < number(reductions, "max_run") ? RUN : number(reductions, "max_run");
    uint32_t groups = divide_up(COUNT, launch.kernel, "group_size", run);
    size_t records = (size_t)groups * number(reductions, "records_per_group");
    size_t words = number(reductions, "record_words");
    Buffer partials = engine_buffer(host->engine, records * words * sizeof(float));
    *header_field(host, &launch, "run") = run;
    set_buffer(&launch, "x", x, COUNT);
    set_buffer(&launch, "y", y, COUNT);
    bind(&launch, reductions, partials);
    dispatch(host, &launch, groups);

    double total = 0;
    const float *sum =
        (float *)partials.mapped + number(named(reductions, "targets", "total"), "first_word");
    for (size_t k = 0; k < records; k++)
        total += (double)sum[k * words] - (double)sum[k * words + 1];
    engine_destroy_buffer(host->engine, partials);
    return total;
}

// The third place is out of range.
static void gather(const Host *host, Buffer x)
{
    const int32_t wanted[] = {7, 12, COUNT};
    Buffer places = engine_buffer(host->engine, sizeof wanted);
    Buffer picked = engine_buffer(host->engine, sizeof wanted);
    memcpy(places.mapped, wanted, sizeof wanted);
    KernelLaunch launch = begin_launch(host, "gather", 1);
    set_buffer(&launch, "x", x, COUNT);
    set_buffer(&launch, "places", places, 3);
    set_buffer(&launch, "picked", picked, 3);
    dispatch(host, &launch, 1);
    engine_destroy_buffer(host->engine, places);
    engine_destroy_buffer(host->engine, picked);
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: plain_vulkan FOLDER");
    char path[4096];
    snprintf(path, sizeof path, "%s/manifest.json", argv[1]);
    json_t *manifest = json_load_file(path, 0, NULL);
    require(number(manifest, "manifest_version") == 1 && number(manifest, "abi_version") == 1,
            "reading a manifest of version 1");
    Engine engine = engine_create();
    Host host = {&engine, argv[1], manifest};

    Buffer x = engine_buffer(&engine, COUNT * sizeof(float));
    Buffer y = engine_buffer(&engine, COUNT * sizeof(float));
    for (int i = 0; i < COUNT; i++)
        ((float *)x.mapped)[i] = (float)(i % 10);
    saxpy(&host, 3, x, y);
    printf("y[7] = %g, x . y = %g\n", (double)((float *)y.mapped)[7], dot_product(&host, x, y));
    gather(&host, x);

    engine_destroy_buffer(&engine, x);
    engine_destroy_buffer(&engine, y);
    engine_destroy(&engine);
    json_decref(manifest);
    return 0;
}

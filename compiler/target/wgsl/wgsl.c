// Takes kernels through the steps of legalize/shader.h and on to WGSL, and describes them.
#include "target/wgsl/wgsl.h"

#include <string.h>

#include "base/json.h"
#include "passes/passes.h"
#include "target/folder.h"
#include "target/wgsl/webgpu.h"
#include "target/wgsl/writer.h"

// No step here looks for a driver's cap on loops: WebGPU defines none.
static void lower(Shader *s)
{
    shader_choose_group(s);
    legalize_faults(s);
    legalize_traces(s);
    if (s->desc.reduction_count > 0)
        shader_lower_reductions(s);
    else if (s->kernel->axes > 0)
        shader_map_iterations(s);
    legalize_threads(s);
    legalize_memory(s);
    legalize_warps(s);
    legalize_arithmetic(s);
    // A driver would tidy up after the steps too, but people read this.
    pass_simplify(s->module, s->func);
    pass_remove_dead(s->module, s->func);
    wgsl_mark_agreements(s);
    s->desc.sites = s->sites.items;
    s->desc.site_count = (uint32_t)s->sites.count;
}

static void write_kernels(IrModule *module, Diagnostics *diags, WgslKernels *out)
{
    Arena *arena = module->arena;
    size_t count = module->kernels.count;
    Shader *shaders = arena_array(arena, Shader, count);
    for (size_t k = 0; k < count; k++) {
        shaders[k] = shader_create(module, diags->sources, module->kernels.items[k], &out->options);
        lower(&shaders[k]);
    }
    out->emitted = arena_array(arena, EmittedKernel, count);
    out->texts = arena_array(arena, const char *, count);
    WgslWriter writer = wgsl_writer_create(module);
    for (size_t k = 0; k < count && !out->error; k++) {
        out->texts[k] = wgsl_write(&writer, &shaders[k]);
        out->emitted[k].desc = shaders[k].desc;
        webgpu_check_shader(diags, &shaders[k]);
        if (writer.untranslated)
            out->error = arena_printf(arena, "no WGSL for `%s` in kernel `%s`",
                                      ir_op_name(writer.untranslated->op), shaders[k].desc.name);
    }
}

WgslKernels wgsl_kernels(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    WgslKernels out = {.options = *options};
    out.options.profile = webgpu_profile();
    webgpu_check_host(diags, module);
    for (size_t k = 0; k < module->kernels.count; k++)
        webgpu_check_types(diags, module->kernels.items[k]);
    if (diags->error_count == 0)
        write_kernels(module, diags, &out);
    if (diags->error_count > 0 || out.error)
        out.emitted = NULL;
    return out;
}

// ---- The manifest ------------------------------------------------------------------------------

static bool describe_element(Arena *arena, json_t *json, const gpuc_element *element)
{
    gpuc_element stored = webgpu_element(arena, element);
    int failures = json_object_set_new(json, "stride", json_integer(stored.stride));
    for (uint32_t k = 0; k < stored.field_count; k++) {
        json_t *field = json_array_get(json_object_get(json, "fields"), k);
        const char *type = scalar_name((ScalarType)stored.fields[k].type);
        failures |= json_object_set_new(field, "stored_as", json_string(type));
        failures |= json_object_set_new(field, "offset", json_integer(stored.fields[k].offset));
    }
    return failures == 0;
}

// WebGPU has its own names for features, and here an f16 is widened too.
static bool describe_for_webgpu(Arena *arena, json_t *kernel, const gpuc_kernel_desc *desc)
{
    json_t *features = desc->features ? json_pack("[s]", "subgroups") : json_array();
    bool is_whole = json_object_set_new(kernel, "features", features) == 0;
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        json_t *buffer = json_array_get(json_object_get(kernel, "buffers"), k);
        is_whole &=
            describe_element(arena, json_object_get(buffer, "element"), &desc->buffers[k].element);
    }
    return is_whole;
}

json_t *wgsl_manifest(const IrModule *module, const WgslKernels *kernels)
{
    static const KernelForm FORM = {"wgsl", "wgsl", "main", .never_pushes = true};
    json_t *manifest = emit_manifest_json(module, kernels->emitted, &FORM, &kernels->options);
    Guard *guard = module->arena->guard;
    Cleanup cleanup;
    json_defer(guard, &cleanup, manifest);
    for (size_t k = 0; k < module->kernels.count; k++) {
        json_t *kernel = json_array_get(json_object_get(manifest, "kernels"), k);
        if (!describe_for_webgpu(module->arena, kernel, &kernels->emitted[k].desc))
            guard_fail(guard, GUARD_OUT_OF_MEMORY);
    }
    json_incref(manifest);
    guard_release(guard, &cleanup);
    return manifest;
}

EmittedFiles wgsl_files(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    Arena *arena = module->arena;
    WgslKernels kernels = wgsl_kernels(module, diags, options);
    EmittedFiles out = {.error = kernels.error};
    if (!kernels.emitted)
        return out;
    for (size_t k = 0; k < module->kernels.count; k++) {
        const char *name = arena_printf(arena, "%s.wgsl", module->kernels.items[k]->name);
        vec_push(arena, &out.files,
                 (EmittedFile){name, kernels.texts[k], strlen(kernels.texts[k])});
    }
    const char *text = arena_printf(
        arena, "%s\n", json_text(arena, wgsl_manifest(module, &kernels), JSON_INDENT(2)));
    vec_push(arena, &out.files, (EmittedFile){"manifest.json", text, strlen(text)});
    return out;
}

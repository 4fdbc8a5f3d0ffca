// The back end that takes kernels on to WGSL, and the folder that holds them.
#include "target/wgsl/wgsl.h"

#include "target/wgsl/writer.h"

const KernelForm WGSL_FORM = {"wgsl", "wgsl", "main", .is_for_webgpu = true};

typedef struct {
    Diagnostics *diags;
    const char **text;
} WgslRequest;

static const char *write_kernel(Shader *s, void *context)
{
    const WgslRequest *request = context;
    const IrInst *untranslated = wgsl_write(s, request->text);
    webgpu_check_shader(request->diags, s);
    return untranslated ? arena_printf(s->arena, "no WGSL for `%s`", ir_op_name(untranslated->op))
                        : NULL;
}

static void write_kernels(const IrModule *module, Diagnostics *diags, WgslKernels *out)
{
    size_t count = module->kernels.count;
    out->emitted = arena_array(module->arena, EmittedKernel, count);
    out->texts = arena_array(module->arena, const char *, count);
    for (size_t k = 0; k < count && !out->error; k++) {
        WgslRequest request = {diags, &out->texts[k]};
        KernelBackEnd back_end = {
            .is_for_reading = true, wgsl_mark_agreements, write_kernel, &request};
        out->emitted[k] = kernel_compile(module, diags->sources, module->kernels.items[k],
                                         &out->options, &back_end);
        out->error = out->emitted[k].error;
    }
}

WgslKernels wgsl_kernels(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    WgslKernels out = {.options = *options};
    out.options.profile = WEBGPU_PROFILE;
    webgpu_check_host(diags, module);
    for (size_t k = 0; k < module->kernels.count; k++)
        webgpu_check_types(diags, module->kernels.items[k]);
    if (diags->error_count == 0)
        write_kernels(module, diags, &out);
    if (diags->error_count > 0 || out.error)
        out.emitted = NULL;
    return out;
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
        emit_text_file(arena, &out, name, kernels.texts[k]);
    }
    emit_manifest(module, kernels.emitted, &WGSL_FORM, &kernels.options, &out);
    return out;
}

// The back end that takes kernels on to WGSL, and the folder that holds them.
#include "target/wgsl/wgsl.h"

#include "target/wgsl/writer.h"

const KernelForm WGSL_FORM = {"wgsl", "wgsl", "main", .is_for_webgpu = true};

static const char *write_kernel(Shader *s, void *context)
{
    WgslKernels *out = context;
    const IrInst *untranslated;
    vec_push(s->kept, &out->texts, wgsl_write(s, &untranslated));
    webgpu_check_shader(out->diags, s);
    return untranslated ? arena_printf(s->arena, "no WGSL for `%s`", ir_op_name(untranslated->op))
                        : NULL;
}

WgslKernels wgsl_kernels(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    WgslKernels out = {diags, .options = *options};
    out.options.profile = WEBGPU_PROFILE;
    out.options.lacks_warp_ids = true;
    webgpu_check_host(diags, module);
    for (size_t k = 0; k < module->kernels.count; k++) {
        if (!module->kernels.items[k]->is_marking)
            webgpu_check_types(diags, module->kernels.items[k]);
    }
    if (diags->error_count > 0)
        return out;
    KernelBackEnd back_end = {.is_for_reading = true, wgsl_mark_agreements, write_kernel, &out};
    out.emitted = arena_array(module->arena, EmittedKernel, module->kernels.count);
    for (size_t k = 0; k < module->kernels.count && !out.error; k++) {
        out.emitted[k] = kernel_compile(module, diags->sources, module->kernels.items[k],
                                        &out.options, &back_end);
        out.error = out.emitted[k].error;
    }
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
        emit_text_file(arena, &out, name, kernels.texts.items[k]);
    }
    emit_manifest(module, kernels.emitted, &WGSL_FORM, &kernels.options, &out);
    return out;
}

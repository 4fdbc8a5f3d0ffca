// The back end that takes kernels on to WGSL, and the folder that holds them.
#include "target/wgsl/wgsl.h"

#include "target/wgsl/writer.h"

const KernelForm WGSL_FORM = {"wgsl", "wgsl", "main", .is_for_webgpu = true};

// One compilation of a kernel.
typedef struct {
    Diagnostics *diags; // may be null
    EmitOptions options;
    const char *text;
    bool is_too_large;
} WgslAttempt;

static const char *write_kernel(Shader *s, void *context)
{
    WgslAttempt *attempt = context;
    const IrInst *untranslated;
    attempt->text = wgsl_write(s, &untranslated);
    attempt->is_too_large = !attempt->options.stays_untuned && !webgpu_has_room(s);
    if (attempt->diags && !attempt->is_too_large)
        webgpu_check_shader(attempt->diags, s);
    return untranslated ? arena_printf(s->arena, "no WGSL for `%s`", ir_op_name(untranslated->op))
                        : NULL;
}

// A schedule may add levels of nesting and multiply local arrays. It must not be the reason why a
// browser refuses the kernel.
static EmittedKernel compile(const IrModule *module, const Sources *sources, const IrKernel *kernel,
                             WgslAttempt *attempt)
{
    KernelBackEnd back_end = {.is_for_reading = true, wgsl_mark_agreements, write_kernel, attempt};
    EmittedKernel emitted = kernel_compile(module, sources, kernel, &attempt->options, &back_end);
    if (!attempt->is_too_large)
        return emitted;
    attempt->options.stays_untuned = true;
    return kernel_compile(module, sources, kernel, &attempt->options, &back_end);
}

static EmitOptions for_webgpu(EmitOptions options)
{
    options.profile = WEBGPU_PROFILE;
    options.lacks_warp_ids = true;
    options.lacks_aliases = true;
    return options;
}

EmitOptions wgsl_options(const IrModule *module, const Sources *sources, const IrKernel *kernel,
                         const EmitOptions *options)
{
    WgslAttempt attempt = {.options = for_webgpu(*options)};
    compile(module, sources, kernel, &attempt);
    return attempt.options;
}

WgslKernels wgsl_kernels(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    WgslKernels out = {.options = for_webgpu(*options)};
    webgpu_check_host(diags, module);
    for (size_t k = 0; k < module->kernels.count; k++) {
        if (!module->kernels.items[k]->is_marking)
            webgpu_check_types(diags, module->kernels.items[k]);
    }
    if (diags->error_count > 0)
        return out;
    out.emitted = arena_array(module->arena, EmittedKernel, module->kernels.count);
    for (size_t k = 0; k < module->kernels.count && !out.error; k++) {
        WgslAttempt attempt = {diags, .options = out.options};
        out.emitted[k] = compile(module, diags->sources, module->kernels.items[k], &attempt);
        vec_push(module->arena, &out.texts, attempt.text);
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

// SPIRV-Cross is loaded only here, since loading it takes longer than compiling a small program.
#include "target/cross/cross.h"

#include <spirv_cross/spirv_cross_c.h>
#include <string.h>

#include "core/library.h"
#include "target/back_end.h"
#include "target/cross/hlsl.h"
#include "target/spirv/module.h"

#define CROSS_FUNCTIONS(X)                    \
    X(spvc_context_create)                    \
    X(spvc_context_destroy)                   \
    X(spvc_context_get_last_error_string)     \
    X(spvc_context_parse_spirv)               \
    X(spvc_context_create_compiler)           \
    X(spvc_compiler_create_compiler_options)  \
    X(spvc_compiler_options_set_uint)         \
    X(spvc_compiler_install_compiler_options) \
    X(spvc_compiler_msl_add_resource_binding) \
    X(spvc_compiler_compile)

typedef struct {
    CROSS_FUNCTIONS(LIBRARY_POINTER)
    spvc_context context; // of the kernel that is being translated
} Cross;

typedef struct {
    spvc_compiler_option option; // SPVC_COMPILER_OPTION_UNKNOWN ends a list
    unsigned value;
    uint32_t features; // unless 0, the setting is only for a kernel that needs one of these
} Setting;

typedef struct {
    const char *title;
    KernelForm form;
    spvc_backend backend;
    Setting settings[4];
} Language;

enum {
    WIDE_OR_NARROW =
        GPUC_FEATURE_INT64 | GPUC_FEATURE_FLOAT64 | GPUC_FEATURE_FLOAT16 | GPUC_FEATURE_STORAGE16
};

static const Language GLSL = {
    "GLSL",
    {"glsl", "comp", .entry_point = "main"},
    SPVC_BACKEND_GLSL,
    {{SPVC_COMPILER_OPTION_GLSL_VERSION, 450, 0},
     {SPVC_COMPILER_OPTION_GLSL_VULKAN_SEMANTICS, true, 0}},
};

static const Language HLSL = {
    "HLSL",
    {"hlsl", "hlsl", .entry_point = "main"},
    SPVC_BACKEND_HLSL,
    // Model 6.2 changes every access to a form that only DXC reads.
    {{SPVC_COMPILER_OPTION_HLSL_SHADER_MODEL, 60, 0},
     {SPVC_COMPILER_OPTION_HLSL_SHADER_MODEL, 62, WIDE_OR_NARROW},
     {SPVC_COMPILER_OPTION_HLSL_ENABLE_16BIT_TYPES, true, WIDE_OR_NARROW}},
};

static const Language MSL = {
    "MSL",
    {"msl", "metal", .entry_point = "main0"},
    SPVC_BACKEND_MSL,
    {{SPVC_COMPILER_OPTION_MSL_VERSION, SPVC_MAKE_MSL_VERSION(2, 3, 0), 0},
     {SPVC_COMPILER_OPTION_MSL_ENABLE_DECORATION_BINDING, true, 0}},
};

static bool configure(const Cross *cross, spvc_compiler compiler, const Language *language,
                      uint32_t features)
{
    spvc_compiler_options options;
    if (cross->spvc_compiler_create_compiler_options(compiler, &options) != SPVC_SUCCESS)
        return false;
    for (const Setting *s = language->settings; s->option != SPVC_COMPILER_OPTION_UNKNOWN; s++) {
        bool applies = !s->features || (s->features & features);
        if (applies &&
            cross->spvc_compiler_options_set_uint(options, s->option, s->value) != SPVC_SUCCESS)
            return false;
    }
    return cross->spvc_compiler_install_compiler_options(compiler, options) == SPVC_SUCCESS;
}

// Metal has no push constants, so the block takes the place that it would have as a uniform buffer.
static bool place_parameters(const Cross *cross, spvc_compiler compiler,
                             const gpuc_kernel_desc *desc)
{
    spvc_msl_resource_binding block = {
        .stage = SpvExecutionModelGLCompute,
        .desc_set = SPVC_MSL_PUSH_CONSTANT_DESC_SET,
        .binding = SPVC_MSL_PUSH_CONSTANT_BINDING,
        .msl_buffer = emit_parameters_binding(desc),
    };
    return cross->spvc_compiler_msl_add_resource_binding(compiler, &block) == SPVC_SUCCESS;
}

// The text belongs to the context. Null if the kernel is refused.
static const char *translate(const Cross *cross, const Language *language,
                             const gpuc_kernel_desc *desc)
{
    spvc_parsed_ir parsed;
    spvc_compiler compiler;
    const char *text;
    bool ok = cross->spvc_context_parse_spirv(cross->context, desc->code, desc->code_words,
                                              &parsed) == SPVC_SUCCESS &&
              cross->spvc_context_create_compiler(cross->context, language->backend, parsed,
                                                  SPVC_CAPTURE_MODE_TAKE_OWNERSHIP,
                                                  &compiler) == SPVC_SUCCESS &&
              configure(cross, compiler, language, desc->features) &&
              (language != &MSL || place_parameters(cross, compiler, desc)) &&
              cross->spvc_compiler_compile(compiler, &text) == SPVC_SUCCESS;
    return ok ? text : NULL;
}

static void destroy_context(void *object)
{
    const Cross *cross = object;
    cross->spvc_context_destroy(cross->context);
}

static EmittedFile write_kernel(Cross *cross, const Language *language, Diagnostics *diags,
                                const IrKernel *kernel, const gpuc_kernel_desc *desc)
{
    Arena *arena = diags->arena;
    EmittedFile file = {.name = arena_printf(arena, "%s.%s", desc->name, language->form.extension)};
    HlslInput input = language == &HLSL ? hlsl_prepare(arena, desc) : (HlslInput){desc->code, ""};
    gpuc_kernel_desc prepared = *desc;
    prepared.code = input.code;
    spirv_require_room(arena->guard, desc->code_words);
    if (cross->spvc_context_create(&cross->context) != SPVC_SUCCESS)
        guard_fail(arena->guard, GUARD_OUT_OF_MEMORY);
    Cleanup cleanup = {destroy_context, .object = cross};
    guard_defer(arena->guard, &cleanup);
    const char *text = translate(cross, language, &prepared);
    if (text) {
        file.bytes = arena_printf(arena, "%s%s", input.preamble, text);
        file.size = strlen(file.bytes);
    } else {
        diag_report(diags, DIAG_NOT_IN_FORMAT, kernel->span,
                    "SPIRV-Cross cannot write this kernel as %s: %s", language->title,
                    cross->spvc_context_get_last_error_string(cross->context));
    }
    guard_release(arena->guard, &cleanup);
    return file;
}

// What SPIRV-Cross would write wrongly, or refuse in words that do not help.
static bool refuse(const Language *language, Diagnostics *diags, Span span,
                   const EmittedKernel *kernel)
{
    if (language == &MSL && (kernel->desc.features & GPUC_FEATURE_FLOAT64)) {
        diag_report(diags, DIAG_NOT_IN_FORMAT, span, "this kernel uses `f64`, which MSL lacks");
        return true;
    }
    if (kernel->desc.features & (GPUC_FEATURE_ATOMIC_INT64 | GPUC_FEATURE_SHARED_ATOMIC_INT64)) {
        diag_report(diags, DIAG_NOT_IN_FORMAT, span,
                    "this kernel has atomics of 64 bits, which gpuc cannot write in %s",
                    language->title)
            ->fix = "emit SPIR-V, or use an `Atomic` of 32 bits";
        return true;
    }
    if (language == &MSL || !kernel->has_flat_groups || kernel->desc.group_size[0] != 0)
        return false;
    diag_report(diags, DIAG_NOT_IN_FORMAT, span,
                "in %s, a kernel that uses warps needs a constant block size", language->title)
        ->fix = "launch it, and always with the same constant block";
    return true;
}

static EmittedFiles export_as(const Language *language, IrModule *module, Diagnostics *diags,
                              const EmitOptions *options)
{
    static const char *const FILES[] = {"libspirv-cross-c-shared.so.0",
                                        "libspirv-cross-c-shared.0.dylib", NULL};
    static const char *const NAMES[] = {CROSS_FUNCTIONS(LIBRARY_NAME) NULL};
    EmittedFiles out = {0};
    Cross cross;
    if (library_load(FILES, NAMES, &cross)) {
        diag_report(diags, DIAG_MACHINE_FAILURE, (Span){0},
                    "%s needs SPIRV-Cross, which is not installed", language->title)
            ->fix = "install libspirv-cross-c-shared0";
        return out;
    }
    const EmittedKernel *kernels = emit_kernels(module, diags->sources, options, &out.error);
    if (!kernels)
        return out;
    for (size_t k = 0; k < module->kernels.count; k++) {
        const IrKernel *kernel = module->kernels.items[k];
        if (!refuse(language, diags, kernel->span, &kernels[k]))
            vec_push(module->arena, &out.files,
                     write_kernel(&cross, language, diags, kernel, &kernels[k].desc));
    }
    emit_manifest(module, kernels, &language->form, options, &out);
    return out;
}

EmittedFiles export_glsl(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    EmitOptions for_glsl = *options;
    for_glsl.lacks_offsets = true;
    return export_as(&GLSL, module, diags, &for_glsl);
}

EmittedFiles export_hlsl(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    EmitOptions for_hlsl = *options;
    for_hlsl.lacks_warp_ids = true;
    for_hlsl.lacks_aliases = true;
    return export_as(&HLSL, module, diags, &for_hlsl);
}

EmittedFiles export_msl(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    EmitOptions for_msl = *options;
    for_msl.lacks_aliases = true;
    return export_as(&MSL, module, diags, &for_msl);
}

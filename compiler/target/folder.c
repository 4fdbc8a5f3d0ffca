// The folders of `gpuc emit` that hold kernels alone: a file for each, and manifest.json.
#include <string.h>

#include "target/back_end.h"
#include "target/spirv/module.h"

EmittedKernel *emit_kernels(IrModule *module, const Sources *sources, const EmitOptions *options,
                            const char **error)
{
    const gpuc_contract *contracts = contracts_find(module);
    EmittedKernel *kernels = arena_array(module->arena, EmittedKernel, module->kernels.count);
    for (size_t k = 0; k < module->kernels.count; k++) {
        kernels[k] = emit_kernel(module, sources, module->kernels.items[k], options);
        kernels[k].desc.contract = &contracts[k];
        *error = kernels[k].error;
        if (*error)
            return NULL;
    }
    return kernels;
}

void emit_text_file(Arena *arena, EmittedFiles *out, const char *name, const char *text)
{
    vec_push(arena, &out->files, (EmittedFile){name, text, strlen(text)});
}

EmittedFiles emit_files(IrModule *module, const Sources *sources, const EmitOptions *options)
{
    static const KernelForm SPIRV = {"spirv", "spv", .entry_point = "main"};
    Arena *arena = module->arena;
    EmittedFiles out = {0};
    const EmittedKernel *kernels = emit_kernels(module, sources, options, &out.error);
    if (!kernels)
        return out;
    for (size_t k = 0; k < module->kernels.count; k++) {
        const gpuc_kernel_desc *desc = &kernels[k].desc;
        vec_push(arena, &out.files,
                 (EmittedFile){arena_printf(arena, "%s.%s", desc->name, SPIRV.extension),
                               desc->code, desc->code_words * sizeof(uint32_t)});
        if (options->disassemble)
            emit_text_file(arena, &out, arena_printf(arena, "%s.spvasm", desc->name),
                           spirv_disassemble(arena, desc->code, desc->code_words));
    }
    emit_manifest(module, kernels, &SPIRV, options, &out);
    return out;
}

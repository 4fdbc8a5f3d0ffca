// What the back ends share.
#ifndef TARGET_BACK_END_H
#define TARGET_BACK_END_H

#include "target/emit.h"

// ---- kernel.c ----------------------------------------------------------------------------------

// What a back end adds to the pipeline.
typedef struct {
    bool is_for_reading;      // people will read the code, so even an untuned kernel is tidied
    void (*adapt)(Shader *s); // a last step of its own; may be null
    // Puts the code into Shader.kept. Gives null, or what bug of ours stood in the way.
    const char *(*write)(Shader *s, void *context);
    void *context;
} KernelBackEnd;

// emit_kernel is this with the back end for SPIR-V.
EmittedKernel kernel_compile(const IrModule *module, const Sources *sources, const IrKernel *kernel,
                             const EmitOptions *options, const KernelBackEnd *back_end);

// That back end: translates the shader's legal IR for Vulkan 1.1, and sets the code, features and
// shared bytes of its descriptor. Gives null, or why the module is not valid.
const char *spirv_write(Shader *s, void *unused);

// ---- folder.c, manifest.c ----------------------------------------------------------------------

// Every kernel of the module, by IrKernel.id, for a host that the compiler has not seen. Null, with
// `*error` set, as for EmittedKernel.
EmittedKernel *emit_kernels(IrModule *module, const Sources *sources, const EmitOptions *options,
                            const char **error);

// Appends a file that holds the string.
void emit_text_file(Arena *arena, EmittedFiles *out, const char *name, const char *text);

// How the files beside a manifest are written.
typedef struct {
    const char *language;
    const char *extension;
    const char *entry_point;
    bool is_for_webgpu; // which has no push constants or 16-bit storage, and other feature names
} KernelForm;

// The binding that follows all of a kernel's storage buffers.
uint32_t emit_parameters_binding(const gpuc_kernel_desc *desc);

// Appends manifest.json, which names `NAME.EXTENSION` for each of the module's kernels.
void emit_manifest(const IrModule *module, const EmittedKernel *kernels, const KernelForm *form,
                   const EmitOptions *options, EmittedFiles *out);
json_t *emit_manifest_json(const IrModule *module, const EmittedKernel *kernels,
                           const KernelForm *form, const EmitOptions *options);

// ---- contract.c --------------------------------------------------------------------------------

// One for each of the module's kernels, by IrKernel.id.
const gpuc_contract *contracts_find(const IrModule *module);

#endif

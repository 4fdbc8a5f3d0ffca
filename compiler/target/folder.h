// The folders of `gpuc emit` that hold kernels alone: a file for each, and manifest.json.
#ifndef TARGET_FOLDER_H
#define TARGET_FOLDER_H

#include "target/emit.h"

// Every kernel of the module, by IrKernel.id, for a host that the compiler has not seen. Null, with
// `*error` set, as for EmittedKernel.
EmittedKernel *emit_kernels(IrModule *module, const Sources *sources, const EmitOptions *options,
                            const char **error);

// How the files beside a manifest are written.
typedef struct {
    const char *language;
    const char *extension;
    const char *entry_point;
    bool is_for_webgpu; // which has no push constants, no 16-bit storage and its own names for
                        // features
} KernelForm;

// The binding that follows all of a kernel's storage buffers.
uint32_t emit_parameters_binding(const gpuc_kernel_desc *desc);

// Appends manifest.json, which names `NAME.EXTENSION` for each of the module's kernels.
void emit_manifest(const IrModule *module, const EmittedKernel *kernels, const KernelForm *form,
                   const EmitOptions *options, EmittedFiles *out);
json_t *emit_manifest_json(const IrModule *module, const EmittedKernel *kernels,
                           const KernelForm *form, const EmitOptions *options);

#endif

#include "cli/formats.h"

static EmittedFiles write_spirv(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    return emit_files(module, diags->sources, options);
}

const Format FORMATS[] = {
    {"spirv", write_spirv},
    {NULL, NULL},
};

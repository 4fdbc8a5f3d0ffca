#include "cli/formats.h"

#include "export/cross.h"

static EmittedFiles write_spirv(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    return emit_files(module, diags->sources, options);
}

const Format FORMATS[] = {
    {"spirv", write_spirv}, {"glsl", export_glsl}, {"hlsl", export_hlsl},
    {"msl", export_msl},    {NULL, NULL},
};

#include "driver/formats.h"

#include <string.h>

#include "target/c/c.h"
#include "target/cross/cross.h"
#include "target/js/page.h"
#include "target/wgsl/wgsl.h"

static EmittedFiles write_spirv(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    return emit_files(module, diags->sources, options);
}

// clang-format off
const Format FORMATS[] = {
    {"spirv", .write = write_spirv, .runs_on_vulkan = true},
    {"c",     .write = export_c, .runs_on_vulkan = true, .has_host_code = true},
    {"wgsl",  .write = wgsl_files},
    {"web",   .write = web_files, .has_host_code = true},
    {"glsl",  .write = export_glsl},
    {"hlsl",  .write = export_hlsl},
    {"msl",   .write = export_msl},
    {0},
};
// clang-format on

const Format *format_named(const char *name)
{
    for (const Format *format = FORMATS; format->name; format++) {
        if (strcmp(format->name, name) == 0)
            return format;
    }
    return NULL;
}

// The formats, and emitting a session's program in one of them to memory.
#include <string.h>

#include "driver/session.h"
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
    {"glsl",  .write = export_glsl, .runs_on_vulkan = true},
    {"hlsl",  .write = export_hlsl, .runs_on_vulkan = true},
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

static gpuc_status emit_program(gpuc_session *session, const void *context)
{
    const gpuc_emit_desc *desc = context;
    IrModule *module = session->compilation.module;
    Diagnostics *diags = &session->compilation.diags;
    if (!module || !session->is_prepared || !session->format)
        return session_fail(session, GPUC_INVALID_ARGUMENT,
                            "the session has no program that was compiled for a format");
    EmitOptions options = session->kernels;
    options.source_lines = desc->source_lines;
    options.disassemble = desc->disassemble;
    options.profile = gpuc_portable_profile();
    options.profile.features |= desc->features;
    if (session->format->runs_on_vulkan)
        options.profile.loop_cap = GPUC_KNOWN_LOOP_CAP;

    EmittedFiles emitted = session->format->write(module, diags, &options);
    if (diags->error_count > 0) {
        bool lacks_a_tool = vec_last(&diags->list)->code == DIAG_MACHINE_FAILURE;
        return lacks_a_tool ? GPUC_MISSING_FEATURE : GPUC_REJECTED;
    }
    if (emitted.error)
        return session_report_bug(session, emitted.error);
    gpuc_file *files = arena_array(module->arena, gpuc_file, emitted.files.count);
    for (size_t i = 0; i < emitted.files.count; i++) {
        EmittedFile file = emitted.files.items[i];
        files[i] = (gpuc_file){file.name, file.bytes, file.size};
    }
    session->files = files;
    session->file_count = emitted.files.count;
    return GPUC_OK;
}

gpuc_status gpuc_session_emit(gpuc_session *session, const gpuc_emit_desc *desc,
                              const gpuc_file **files, size_t *count)
{
    gpuc_status status = session_operate(session, emit_program, desc ? desc : &(gpuc_emit_desc){0});
    *files = status == GPUC_OK ? session->files : NULL;
    *count = status == GPUC_OK ? session->file_count : 0;
    return status;
}

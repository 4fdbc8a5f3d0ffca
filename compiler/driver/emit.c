// Emits a session's program to memory.
#include "driver/session.h"

typedef struct {
    const gpuc_emit_desc *desc;
    const gpuc_file **files;
    size_t *count;
} EmitRequest;

static gpuc_status emit_program(gpuc_session *session, const void *context)
{
    const EmitRequest *request = context;
    IrModule *module = session->compilation.module;
    Diagnostics *diags = &session->compilation.diags;
    if (!module || !session->is_prepared || !session->format)
        return session_fail(session, GPUC_INVALID_ARGUMENT,
                            "the session has no program that was compiled for a format");
    EmitOptions options = session->kernels;
    options.source_lines = request->desc->source_lines;
    options.disassemble = request->desc->disassemble;
    options.profile = gpuc_portable_profile();
    options.profile.features |= request->desc->features;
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
    *request->files = files;
    *request->count = emitted.files.count;
    return GPUC_OK;
}

gpuc_status gpuc_session_emit(gpuc_session *session, const gpuc_emit_desc *desc,
                              const gpuc_file **files, size_t *count)
{
    *files = NULL;
    *count = 0;
    return session_operate(session, emit_program,
                           &(EmitRequest){desc ? desc : &(gpuc_emit_desc){0}, files, count});
}

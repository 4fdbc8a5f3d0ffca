#include "cli/emit.h"

#include <string.h>

#include "cli/depfile.h"
#include "cli/files.h"

// The file's name without its folder and extension.
static const char *program_name(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    if (strcmp(path, "-") == 0 || dot == name)
        return "program";
    return dot ? arena_copy(arena, name, (size_t)(dot - name)) : name;
}

// The file that takes its name last is the one whose date vouches for all.
static Outcome publish(Session *session, const EmittedFiles *emitted, const Sources *sources)
{
    Arena *arena = &session->arena;
    const Options *options = &session->options;
    const char *problem =
        files_publish(arena, options->output, emitted->files.items, emitted->files.count);
    if (!problem && options->depfile) {
        const char *separator = strchr(options->output, '\0')[-1] == '/' ? "" : "/";
        const char *last = arena_printf(arena, "%s%s%s", options->output, separator,
                                        vec_last(&emitted->files).name);
        problem = depfile_write(arena, options->depfile, last, sources);
    }
    return problem ? session_fail(OUTCOME_BAD_REQUEST, "%s", problem) : OUTCOME_SUCCESS;
}

Outcome emit_program(Session *session, Compilation *compilation)
{
    const Options *options = &session->options;
    EmitOptions target = {
        .profile = gpuc_portable_profile(),
        .fast_math = options->fast_math,
        .unchecked = options->unchecked,
        .tuning = setting_text("GPUC_TUNING"),
        .name = program_name(&session->arena, options->operands.items[0]),
        .source_lines = options->source_lines,
        .disassemble = options->disassemble,
    };
    target.profile.features |= options->features;
    if (options->format->runs_on_vulkan)
        target.profile.loop_cap = GPUC_KNOWN_LOOP_CAP;
    Diagnostics *diags = &compilation->diags;
    EmittedFiles emitted = options->format->write(compilation->module, diags, &target);
    bool lacks_a_tool =
        diags->list.count > 0 && vec_last(&diags->list)->code == DIAG_MACHINE_FAILURE;
    session_show_diagnostics(diags);
    if (diags->error_count > 0)
        return lacks_a_tool ? OUTCOME_MACHINE_FAILURE : OUTCOME_PROGRAM_FAULT;
    if (emitted.error)
        return session_report_bug(emitted.error);
    return publish(session, &emitted, diags->sources);
}

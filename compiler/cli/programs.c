// The commands that take a program: check, run and emit.
#include "cli/commands.h"

#include <string.h>
#include <unistd.h>

#include "cli/emit.h"
#include "cli/files.h"
#include "cli/monitor.h"
#include "diag/render.h"
#include "driver/report.h"
#include "schedule/tuning.h"
#include "target/js/page.h"
#include "vm/vm.h"

// What the files of one command have shown so far, by which its -D options are judged.
typedef struct {
    VEC(const char *) names; // of the top-level constants
    bool incomplete;         // a file could not be read or parsed
} Constants;

static void collect_constants(Session *session, const AstFile *file, Constants *constants)
{
    constants->incomplete |= !file;
    for (size_t i = 0; file && i < file->statements.count; i++) {
        const AstStmt *statement = file->statements.items[i];
        if (statement->kind == AST_BINDING && statement->binding.kind == BINDING_CONST)
            vec_push(&session->arena, &constants->names,
                     arena_printf(&session->arena, "%s", statement->binding.name.text));
    }
}

static bool has_constant(const Constants *constants, const char *name)
{
    for (size_t i = 0; i < constants->names.count; i++) {
        if (strcmp(constants->names.items[i], name) == 0)
            return true;
    }
    return false;
}

static Outcome check_definitions(Session *session, const Constants *constants)
{
    const Definitions *definitions = &session->options.definitions;
    for (size_t i = 0; i < definitions->count && !constants->incomplete; i++) {
        const char *name = definitions->items[i].name;
        if (!has_constant(constants, name))
            return session_fail(OUTCOME_BAD_REQUEST, "-D: there is no top-level `const %s`%s", name,
                                options_suggest(&session->arena, name, constants->names.items,
                                                constants->names.count));
    }
    return OUTCOME_SUCCESS;
}

static const char *chosen_device(const Options *options)
{
    return options->device ? options->device : setting_text("GPUC_DEVICE");
}

// The reference device runs loops as they are written, so that it repeats no mistake of fusion.
static bool wants_fusion(const Options *options)
{
    const char *device = chosen_device(options);
    if (options->no_fuse)
        return false;
    if (options->command == COMMAND_RUN)
        return !device || strcmp(device, VM_REFERENCE_DEVICE) != 0;
    return options->command == COMMAND_CHECK || options->format->has_host_code;
}

// Leaves the diagnostics for the caller to show.
static Outcome compile_file(Session *session, Compilation *compilation, const char *path)
{
    compilation_init(compilation, session->arena.guard);
    const char *problem;
    const SourceFile *source = sources_read(&compilation->sources, path, &problem);
    if (!source)
        return session_fail(OUTCOME_BAD_REQUEST, "cannot read %s: %s", path, problem);

    const Options *options = &session->options;
    const CompileOptions stages = {
        .definitions = options->definitions,
        .prepare = options->command != COMMAND_CHECK || options->report || options->for_webgpu,
        .fuse = wants_fusion(options),
        .verify_ir = setting_switch("GPUC_VERIFY_IR"),
        .ir_dump = options->dump_ir ? stderr : NULL,
    };
    if (compile(compilation, source, &stages))
        return OUTCOME_SUCCESS;
    if (compilation->bug)
        return session_report_bug(compilation->bug);
    return compilation->bad_definition ? OUTCOME_BAD_REQUEST : OUTCOME_PROGRAM_FAULT;
}

// ---- check -------------------------------------------------------------------------------------

// What `emit --to web` would say, which includes all that `--to wgsl` would.
static Outcome check_for_webgpu(Compilation *compilation)
{
    const char *bug = web_files(compilation->module, &compilation->diags, &(EmitOptions){0}).error;
    if (compilation->diags.error_count > 0)
        return OUTCOME_PROGRAM_FAULT;
    return bug ? session_report_bug(bug) : OUTCOME_SUCCESS;
}

// The diagnostics are added to `json`, or shown if that is null.
static Outcome check_file(Session *session, const char *path, Constants *constants, json_t **json)
{
    Compilation compilation;
    Outcome outcome = compile_file(session, &compilation, path);
    collect_constants(session, compilation.file, constants);
    if (session->options.for_webgpu && compilation.module)
        outcome = check_for_webgpu(&compilation);
    if (json)
        *json = diag_render_json(&compilation.diags, *json);
    else
        session_show_diagnostics(&compilation.diags);
    if (session->options.report && compilation.module)
        session_print(session, report_module(compilation.module, &compilation.sources));
    compilation_destroy(&compilation);
    return outcome;
}

Outcome command_check(Session *session)
{
    const Options *options = &session->options;
    Constants constants = {0};
    json_t *json = options->json ? json_array() : NULL;
    Outcome outcome = OUTCOME_SUCCESS;
    for (size_t i = 0; i < options->operands.count; i++) {
        const char *path = options->operands.items[i];
        outcome = outcome_worse(
            outcome, check_file(session, path, &constants, options->json ? &json : NULL));
    }
    if (options->json)
        session_print_json(session, json);
    return outcome_worse(outcome, check_definitions(session, &constants));
}

// ---- run and emit ------------------------------------------------------------------------------

// Compiles the command's one file, and gives it to `use` if it is accepted.
static Outcome with_program(Session *session, Outcome (*use)(Session *, Compilation *))
{
    const char *tuning = setting_text("GPUC_TUNING");
    if (!tuning_choose(&(gpuc_profile){0}, tuning, &(Tuning){0}))
        return session_fail(OUTCOME_BAD_REQUEST,
                            "GPUC_TUNING: `%s` is not a list of choices such as `cpu,stream=8`",
                            tuning);
    Compilation compilation;
    Constants constants = {0};
    Outcome outcome = compile_file(session, &compilation, session->options.operands.items[0]);
    session_show_diagnostics(&compilation.diags);
    collect_constants(session, compilation.file, &constants);
    outcome = outcome_worse(outcome, check_definitions(session, &constants));
    if (outcome == OUTCOME_SUCCESS)
        outcome = use(session, &compilation);
    compilation_destroy(&compilation);
    return outcome;
}

static bool write_program_output(void *context, VmStream stream, const char *bytes, size_t length)
{
    return stream == VM_STDOUT ? session_write(context, bytes, length)
                               : files_write_all(STDERR_FILENO, bytes, length);
}

static Outcome run_program(Session *session, Compilation *compilation)
{
    static const Outcome OUTCOMES[] = {
        [VM_FINISHED] = OUTCOME_SUCCESS,
        [VM_PROGRAM_FAULT] = OUTCOME_PROGRAM_FAULT,
        [VM_BAD_REQUEST] = OUTCOME_BAD_REQUEST,
        [VM_OUTPUT_FAILED] = OUTCOME_BAD_REQUEST,
        [VM_MACHINE_FAILURE] = OUTCOME_MACHINE_FAILURE,
    };
    const Options *options = &session->options;
    VmOptions settings = {
        .words = options->operands.items + 1,
        .word_count = options->operands.count - 1,
        .device = chosen_device(options),
        .verify = options->verify,
        .tolerance = options->tolerance,
        .unchecked = options->unchecked,
        .fast_math = options->fast_math,
        .validate = setting_switch("GPUC_VALIDATE"),
        .force_staging = setting_switch("GPUC_FORCE_STAGING"),
        .tuning = setting_text("GPUC_TUNING"),
        .max_dispatch_ms = options->max_dispatch_ms,
        .frames = options->frames,
        .write = write_program_output,
        .write_context = session,
        .interactive = isatty(STDOUT_FILENO),
    };
    settings.frames.title = options->operands.items[0];
    const char *budget = setting_text("GPUC_MAX_DISPATCH_MS");
    const char *problem = budget && options->max_dispatch_ms == 0
                              ? options_parse_budget(&session->arena, "GPUC_MAX_DISPATCH_MS",
                                                     budget, &settings.max_dispatch_ms)
                              : NULL;
    if (problem)
        return session_fail(OUTCOME_BAD_REQUEST, "%s", problem);
    Monitor monitor;
    Outcome outcome = monitor_start(&monitor, session, &compilation->sources, &settings);
    if (outcome != OUTCOME_SUCCESS)
        return outcome;
    outcome = OUTCOMES[vm_run(compilation->module, &settings, &compilation->diags)];
    monitor_stop(&monitor);
    session_show_diagnostics(&compilation->diags);
    return outcome;
}

static Outcome describe_program(Session *session, Compilation *compilation)
{
    const gpuc_signature *signature = &compilation->module->signature;
    const char *command =
        arena_printf(&session->arena, "gpuc run %s", session->options.operands.items[0]);
    size_t size = gpuc_signature_help(NULL, 0, signature, command) + 1;
    char *text = arena_array(&session->arena, char, size);
    gpuc_signature_help(text, size, signature, command);
    session_print(session, text);
    session_print(session, "`gpuc run --help` lists the options of gpuc itself.\n");
    return OUTCOME_SUCCESS;
}

Outcome command_run(Session *session)
{
    return with_program(session, session->options.help ? describe_program : run_program);
}

Outcome command_emit(Session *session)
{
    return with_program(session, emit_program);
}

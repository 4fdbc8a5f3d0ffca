// The commands that take a program: check, run, tune and emit.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/monitor.h"
#include "diag/render.h"

static ExitStatus worse(ExitStatus a, ExitStatus b)
{
    return a > b ? a : b;
}

static gpuc_session *create_session(Cli *cli, const gpuc_session_desc *desc)
{
    gpuc_session *session;
    if (session_create(desc, &cli->options.tools, &session) != GPUC_OK)
        guard_fail(cli->arena.guard, GUARD_OUT_OF_MEMORY);
    return session;
}

static gpuc_status compile_operand(const Cli *cli, gpuc_session *session, size_t position)
{
    gpuc_compile_desc desc = cli->options.compile;
    desc.path = cli->options.operands.items[position];
    return gpuc_session_compile(session, &desc);
}

static void show_diagnostics(gpuc_session *session)
{
    const char *terminal = environment_text("TERM");
    bool colour = isatty(STDERR_FILENO) && !getenv("NO_COLOR") &&
                  !(terminal && strcmp(terminal, "dumb") == 0);
    const char *text;
    if (gpuc_session_render(session, colour, &text) != GPUC_OK)
        guard_fail(session->tools.guard, GUARD_OUT_OF_MEMORY);
    fputs(text, stderr);
}

static ExitStatus show_error(const Cli *cli, const gpuc_session *session, gpuc_status status)
{
    // `main` reports a failure of standard output, whoever has met it.
    bool is_failed_write = status == GPUC_BAD_REQUEST && cli->output_error;
    if (gpuc_session_error(session) && !is_failed_write)
        cli_fail(EXIT_OK, "%s", gpuc_session_error(session));
    return command_exit_status(status);
}

// Takes the status of the session's latest operation.
static ExitStatus conclude(const Cli *cli, gpuc_session *session, gpuc_status status)
{
    show_diagnostics(session);
    return show_error(cli, session, status);
}

// ---- check -------------------------------------------------------------------------------------

ExitStatus cli_check(Cli *cli)
{
    const Options *options = &cli->options;
    gpuc_session *session = create_session(cli, NULL);
    Compilation *c = &session->compilation;
    ConstantNames constants = {0};
    json_t *json = options->json ? json_array() : NULL;
    ExitStatus status = EXIT_OK;
    for (size_t i = 0; i < options->operands.count; i++) {
        status = worse(status, show_error(cli, session, compile_operand(cli, session, i)));
        constant_names_add(&cli->arena, &constants, c->file);
        if (options->json)
            json = diag_render_json(&c->diags, json);
        else
            show_diagnostics(session);
        if (options->report && c->module)
            cli_print(cli, report_module(c->module, &c->sources,
                                         &(EmitOptions){session_target_profile(session),
                                                        .tuning = options->tools.tuning},
                                         options->tools.for_webgpu && c->diags.error_count == 0));
    }
    gpuc_session_destroy(session);
    if (options->json)
        cli_print_json(cli, json);
    const char *problem =
        constant_names_check(&cli->arena, &constants,
                             (Definitions){options->definitions.items, options->definitions.count});
    return problem ? worse(status, cli_fail(EXIT_BAD_REQUEST, "%s", problem)) : status;
}

// ---- run and emit ------------------------------------------------------------------------------

static ExitStatus describe_program(Cli *cli, const gpuc_session *session)
{
    const gpuc_signature *signature = &session->compilation.module->signature;
    const char *command = arena_printf(&cli->arena, "gpuc run %s", cli->options.operands.items[0]);
    size_t size = gpuc_signature_help(NULL, 0, signature, command) + 1;
    char *text = arena_array(&cli->arena, char, size);
    gpuc_signature_help(text, size, signature, command);
    cli_print(cli, text);
    cli_print(cli, "`gpuc run --help` lists the options of gpuc itself.\n");
    return EXIT_OK;
}

// `problem` is what is wrong with the environment, if anything.
static ExitStatus run_program(Cli *cli, gpuc_session *session, Monitor *monitor,
                              const char *problem)
{
    const Options *options = &cli->options;
    if (!problem && options->trace)
        problem = files_check_target(&cli->arena, options->trace);
    if (!problem && !monitor->counts && (options->profile_json || options->no_sample))
        problem = options->profile_json
                      ? "--profile-json needs `--device model`"
                      : "--no-sample has no effect without `--device model --profile`";
    if (!problem && options->profile_json)
        problem = files_check_target(&cli->arena, options->profile_json);
    if (problem)
        return cli_fail(EXIT_BAD_REQUEST, "%s", problem);
    gpuc_run_desc desc = {options->operands.items + 1, options->operands.count - 1,
                          options->line.frames};
    desc.frames.title = options->operands.items[0];
    monitor_start(monitor, &session->compilation.sources);
    gpuc_status status = gpuc_session_run(session, &desc);
    progress_stop(&monitor->progress);
    // Once the host has been misled, a fault need not be the program's own.
    if (!monitor->model.has_misled_host || command_exit_status(status) >= EXIT_MACHINE_FAILURE)
        return conclude(cli, session, status);
    problem = monitor_finish_misled(monitor);
    return problem ? cli_fail(EXIT_BAD_REQUEST, "%s", problem) : EXIT_OK;
}

// Null for none. The XDG specification has a relative XDG_CACHE_HOME ignored.
static const char *cache_folder(Arena *arena, const char *variable, const char *name)
{
    const char *chosen = environment_text(variable);
    const char *caches = environment_text("XDG_CACHE_HOME");
    const char *home = environment_text("HOME");
    if (chosen)
        return strcmp(chosen, "off") == 0 ? NULL : chosen;
    if (caches && *caches == '/')
        return arena_printf(arena, "%s/gpuc/%s", caches, name);
    return home ? arena_printf(arena, "%s/.cache/gpuc/%s", home, name) : NULL;
}

// Gives null, or why `gpuc tune` cannot do its work.
static const char *prepare_tuner(Cli *cli, const gpuc_device *device)
{
    Tuner *tuner = &cli->options.tools.tuner;
    bool is_interpreted = reference_is_device(device) || model_is_device(device);
    if (!is_interpreted && !cli->options.untuned)
        tuner->folder = cache_folder(&cli->arena, "GPUC_SCHEDULE_CACHE", "schedules");
    if (tuner->folder || !tuner->searches)
        return NULL;
    return is_interpreted
               ? "`tune` needs a real device: the reference and model devices have no times"
               : "`tune` has nowhere to keep schedules: set GPUC_SCHEDULE_CACHE to a folder";
}

static gpuc_device *create_device(const Cli *cli, Monitor *monitor)
{
    const gpuc_device_desc *desc = &cli->options.line.device;
    const char *selector = desc->selector ? desc->selector : "";
    gpuc_device *device;
    gpuc_status status;
    if (strcmp(selector, "model") == 0) {
        monitor->counts = cli->options.profile || cli->options.profile_json;
        status = model_device_create(desc, monitor->counts ? &monitor->model : NULL, &device);
    } else if (strcmp(selector, "reference") == 0) {
        status = gpuc_reference_device_create(desc, &device);
    } else {
        status = gpuc_session_device_create(desc, &device);
    }
    if (status != GPUC_OK)
        guard_fail(cli->arena.guard, GUARD_OUT_OF_MEMORY);
    return device;
}

ExitStatus cli_run(Cli *cli)
{
    const char *problem = command_read_environment(&cli->options.line);
    Monitor *monitor = arena_new(&cli->arena, Monitor);
    gpuc_session_desc desc = monitor_attach(monitor, cli);
    cli->options.line.device.pipeline_cache =
        cache_folder(&cli->arena, "GPUC_PIPELINE_CACHE", "pipelines");
    desc.device = create_device(cli, monitor);
    problem = problem ? problem : prepare_tuner(cli, desc.device);
    gpuc_session *session = create_session(cli, &desc);
    ExitStatus status = conclude(cli, session, compile_operand(cli, session, 0));
    if (status == EXIT_OK)
        status = cli->options.line.help ? describe_program(cli, session)
                                        : run_program(cli, session, monitor, problem);
    if (status == EXIT_OK && cli->options.tools.tuner.searches)
        status = tune_conclude(&monitor->tuning, monitor->device, cli->options.tools.tuner.folder);
    gpuc_session_destroy(session);
    gpuc_device_destroy(desc.device);
    // Some messages come only as the device closes. They outrank a fault, which a test may expect.
    if (monitor->validation_messages == 0)
        return status;
    fprintf(stderr, "error[%s]: the Vulkan validation layer gave %zu messages\n",
            diag_code_text(DIAG_MACHINE_FAILURE), monitor->validation_messages);
    return EXIT_MACHINE_FAILURE;
}

static ExitStatus publish(Cli *cli, const gpuc_file *files, size_t count, const Sources *sources)
{
    EmittedFolder folder = {cli->options.output, files, count, cli->options.depfile, sources};
    const char *problem = emitted_folder_write(&cli->arena, &folder);
    return problem ? cli_fail(EXIT_BAD_REQUEST, "%s", problem) : EXIT_OK;
}

ExitStatus cli_emit(Cli *cli)
{
    gpuc_session *session = create_session(cli, NULL);
    const gpuc_file *files;
    size_t count;
    ExitStatus status = conclude(cli, session, compile_operand(cli, session, 0));
    if (status == EXIT_OK)
        status =
            conclude(cli, session, gpuc_session_emit(session, &cli->options.emit, &files, &count));
    if (status == EXIT_OK)
        status = publish(cli, files, count, &session->compilation.sources);
    gpuc_session_destroy(session);
    return status;
}

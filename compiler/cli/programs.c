// The commands that take a program: check, run, tune and emit.
#include "cli/sessions.h"
#include "diag/render.h"

// ---- check -------------------------------------------------------------------------------------

ExitStatus cli_check(Cli *cli)
{
    const Options *options = &cli->options;
    gpuc_session *session = cli_create_session(cli, NULL);
    Compilation *c = &session->compilation;
    ConstantNames constants = {0};
    json_t *json = options->json ? json_array() : NULL;
    ExitStatus status = EXIT_OK;
    for (size_t i = 0; i < options->operands.count; i++) {
        status = cli_worse(
            status, cli_show_error(cli, session,
                                   cli_compile(cli, session, cli->options.operands.items[i])));
        constant_names_add(&cli->arena, &constants, c->file);
        if (options->json)
            json = diag_render_json(&c->diags, json);
        else
            cli_show_diagnostics(session);
        if (options->report && c->module)
            cli_print(cli, report_module(c->module, &c->sources,
                                         &(EmitOptions){session_target_profile(session),
                                                        .tuning = options->tools.tuning},
                                         options->tools.for_webgpu && c->diags.error_count == 0));
    }
    gpuc_session_destroy(session);
    if (options->json)
        cli_print_json(cli, json);
    return cli_worse(status, cli_check_definitions(cli, &constants));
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

// Such a file runs with success and without a word, which could be taken for a pass.
static bool has_only_tests(const Compilation *compilation)
{
    bool has_tests = false;
    for (size_t i = 0; i < compilation->file->functions.count; i++)
        has_tests |= compilation->file->functions.items[i]->is_test;
    return has_tests && compilation->module->is_library;
}

ExitStatus cli_run_compiled(Cli *cli, const DeviceSession *opened)
{
    gpuc_session *session = opened->session;
    Monitor *monitor = opened->monitor;
    const char *problem = opened->problem;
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
        return cli_refuse(cli, EXIT_BAD_REQUEST, problem);
    if (has_only_tests(&session->compilation) && !cli_is_silent(cli))
        fprintf(stderr, "gpuc: there is nothing to run but tests; for those, use `gpuc test %s`\n",
                options->operands.items[0]);
    gpuc_run_desc desc = {options->operands.items + 1, options->operands.count - 1,
                          options->line.frames};
    desc.frames.title = options->operands.items[0];
    monitor_start(monitor, &session->compilation.sources);
    gpuc_status status = gpuc_session_run(session, &desc);
    progress_stop(&monitor->progress);
    monitor->is_superseded |= options->watch && status == GPUC_INTERRUPTED;
    if (monitor->is_superseded)
        return EXIT_OK;
    // Once the host has been misled, a fault need not be the program's own.
    if (!monitor->model.has_misled_host || command_exit_status(status) >= EXIT_MACHINE_FAILURE)
        return cli_conclude(cli, session, status);
    problem = monitor_finish_misled(monitor);
    return problem ? cli_fail(EXIT_BAD_REQUEST, "%s", problem) : EXIT_OK;
}

ExitStatus cli_run_or_describe(Cli *cli, const DeviceSession *opened)
{
    return cli->options.line.help ? describe_program(cli, opened->session)
                                  : cli_run_compiled(cli, opened);
}

ExitStatus cli_run(Cli *cli)
{
    if (cli->options.cluster)
        return cli_run_on_cluster(cli);
    if (cli->options.watch && !cli->options.line.help)
        return cli_watch(cli);
    DeviceSession opened = cli_open_device(cli);
    gpuc_session *session = opened.session;
    Monitor *monitor = opened.monitor;
    ExitStatus status =
        cli_conclude(cli, session, cli_compile(cli, session, cli->options.operands.items[0]));
    if (status == EXIT_OK)
        status = cli_run_or_describe(cli, &opened);
    if (status == EXIT_OK && cli->options.tools.tuner.searches)
        status = tune_conclude(&monitor->tuning, monitor->device, cli->options.tools.tuner.folder);
    return cli_close_device(&opened, status);
}

static ExitStatus publish(Cli *cli, const gpuc_file *files, size_t count, const Sources *sources)
{
    EmittedFolder folder = {cli->options.output, files, count, cli->options.depfile, sources};
    const char *problem = emitted_folder_write(&cli->arena, &folder);
    return problem ? cli_fail(EXIT_BAD_REQUEST, "%s", problem) : EXIT_OK;
}

ExitStatus cli_emit(Cli *cli)
{
    gpuc_session *session = cli_create_session(cli, NULL);
    const gpuc_file *files;
    size_t count;
    ExitStatus status =
        cli_conclude(cli, session, cli_compile(cli, session, cli->options.operands.items[0]));
    if (status == EXIT_OK)
        status = cli_conclude(cli, session,
                              gpuc_session_emit(session, &cli->options.emit, &files, &count));
    if (status == EXIT_OK)
        status = publish(cli, files, count, &session->compilation.sources);
    gpuc_session_destroy(session);
    return status;
}

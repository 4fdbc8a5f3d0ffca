#include "cli/sessions.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ExitStatus cli_worse(ExitStatus a, ExitStatus b)
{
    return a > b ? a : b;
}

gpuc_session *cli_create_session(Cli *cli, const gpuc_session_desc *desc)
{
    gpuc_session *session;
    if (session_create(desc, &cli->options.tools, &session) != GPUC_OK)
        guard_fail(cli->arena.guard, GUARD_OUT_OF_MEMORY);
    return session;
}

gpuc_status cli_compile(const Cli *cli, gpuc_session *session, const char *path)
{
    gpuc_compile_desc desc = cli->options.compile;
    desc.path = path;
    return gpuc_session_compile(session, &desc);
}

bool cli_shows_colour(void)
{
    const char *terminal = environment_text("TERM");
    return isatty(STDERR_FILENO) && !getenv("NO_COLOR") &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static const char *rendered_diagnostics(gpuc_session *session)
{
    const char *text;
    if (gpuc_session_render(session, cli_shows_colour(), &text) != GPUC_OK)
        guard_fail(session->tools.guard, GUARD_OUT_OF_MEMORY);
    return text;
}

void cli_show_diagnostics(gpuc_session *session)
{
    fputs(rendered_diagnostics(session), stderr);
}

// `main` reports a failure of standard output, whoever has met it.
static const char *error_to_show(const Cli *cli, const gpuc_session *session, gpuc_status status)
{
    return status == GPUC_BAD_REQUEST && cli->output_error ? NULL : gpuc_session_error(session);
}

ExitStatus cli_show_error(const Cli *cli, const gpuc_session *session, gpuc_status status)
{
    const char *error = error_to_show(cli, session, status);
    if (error)
        cli_fail(EXIT_OK, "%s", error);
    return command_exit_status(status);
}

ExitStatus cli_conclude(const Cli *cli, gpuc_session *session, gpuc_status status)
{
    const char *text = rendered_diagnostics(session), *error = error_to_show(cli, session, status);
    if (error)
        text = arena_printf(&session->scratch, "%s" CLI_ERROR_PREFIX "%s\n", text, error);
    return cli_settle(cli, command_exit_status(status), text);
}

ExitStatus cli_refuse(Cli *cli, ExitStatus status, const char *problem)
{
    return cli_settle(cli, status, arena_printf(&cli->arena, CLI_ERROR_PREFIX "%s\n", problem));
}

ExitStatus cli_check_definitions(Cli *cli, const ConstantNames *constants)
{
    Definitions definitions = {cli->options.definitions.items, cli->options.definitions.count};
    const char *problem = constant_names_check(&cli->arena, constants, definitions);
    return problem ? cli_fail(EXIT_BAD_REQUEST, "%s", problem) : EXIT_OK;
}

// ---- With a device -----------------------------------------------------------------------------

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

DeviceSession cli_open_device(Cli *cli)
{
    const char *problem = command_read_environment(&cli->options.line);
    Monitor *monitor = arena_new(&cli->arena, Monitor);
    gpuc_session_desc desc = monitor_attach(monitor, cli);
    cli->options.line.device.pipeline_cache =
        cache_folder(&cli->arena, "GPUC_PIPELINE_CACHE", "pipelines");
    desc.device = create_device(cli, monitor);
    problem = problem ? problem : prepare_tuner(cli, desc.device);
    return (DeviceSession){cli_create_session(cli, &desc), monitor, problem};
}

ExitStatus cli_close_device(const DeviceSession *opened, ExitStatus status)
{
    gpuc_device *device = opened->session->desc.device;
    gpuc_session_destroy(opened->session);
    gpuc_device_destroy(device);
    // Some messages come only as the device closes. They outrank a fault, which a test may expect.
    size_t messages = opened->monitor->validation_messages;
    if (messages == 0)
        return status;
    fprintf(stderr, "error[%s]: the Vulkan validation layer gave %zu messages\n",
            diag_code_text(DIAG_MACHINE_FAILURE), messages);
    return EXIT_MACHINE_FAILURE;
}

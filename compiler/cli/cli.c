#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/files.h"

bool cli_write(Cli *cli, const char *bytes, size_t length)
{
    if (!cli->output_error && !files_write_all(STDOUT_FILENO, bytes, length))
        cli->output_error = errno;
    return !cli->output_error;
}

void cli_print(Cli *cli, const char *text)
{
    cli_write(cli, text, strlen(text));
}

void cli_print_json(Cli *cli, json_t *value)
{
    cli_print(cli, json_text(&cli->arena, value, JSON_INDENT(2)));
    cli_print(cli, "\n");
}

ExitStatus cli_fail(ExitStatus status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("gpuc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

static bool wants_colour(void)
{
    const char *terminal = environment_text("TERM");
    return isatty(STDERR_FILENO) && !getenv("NO_COLOR") &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void cli_show_diagnostics(gpuc_session *session)
{
    const char *text;
    if (gpuc_session_render(session, wants_colour(), &text) != GPUC_OK)
        guard_fail(session->tools.guard, GUARD_OUT_OF_MEMORY);
    fputs(text, stderr);
}

ExitStatus cli_show_error(const Cli *cli, const gpuc_session *session, gpuc_status status)
{
    // `main` reports a failure of standard output, whoever has met it.
    bool is_failed_write = status == GPUC_BAD_REQUEST && cli->output_error;
    if (gpuc_session_error(session) && !is_failed_write)
        cli_fail(EXIT_OK, "%s", gpuc_session_error(session));
    return command_exit_status(status);
}

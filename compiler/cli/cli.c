#include "cli/cli.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool cli_write(Cli *cli, const char *bytes, size_t length)
{
    if (!cli->output_error && !cli_is_silent(cli) && !files_write_all(STDOUT_FILENO, bytes, length))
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
    fputs(CLI_ERROR_PREFIX, stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

static void show_text(void *cli, const char *text, size_t length)
{
    if (!cli_is_silent(cli))
        fwrite(text, 1, length, stderr);
}

ExitStatus cli_settle(const Cli *cli, ExitStatus status, const char *text)
{
    Cluster *cluster = cli->options.tools.cluster.cluster;
    if (cluster)
        return (ExitStatus)cluster_conclude(cluster, (RankOutcome){(int)status, text, strlen(text)},
                                            show_text, (void *)cli);
    fputs(text, stderr);
    return status;
}

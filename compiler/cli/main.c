// The process: it does what the command line asks, and gives the exit status.
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "diag/explain.h"
#include "schedule/tuning.h"

typedef struct {
    Cli cli;
    int argc;
    char **argv;
    ExitStatus status;
} Invocation;

static ExitStatus print(Cli *cli, const char *text)
{
    cli_print(cli, text);
    return EXIT_OK;
}

static ExitStatus explain(Cli *cli)
{
    if (cli->options.operands.count == 0)
        return print(cli, explain_all_codes(&cli->arena));
    const char *spelling = cli->options.operands.items[0];
    DiagCode code;
    if (!explain_find_code(spelling, &code))
        return cli_fail(EXIT_BAD_REQUEST,
                        "`%s` is not a diagnostic code; `gpuc explain` lists them", spelling);
    return print(cli, explain_code(&cli->arena, code));
}

static ExitStatus perform(Cli *cli)
{
    const Options *options = &cli->options;
    if (options->version)
        return print(cli, "gpuc " GPUC_VERSION "\n");
    const char *tuning = options->tools.tuning;
    bool schedules = options_run_a_program(options) || options->command == COMMAND_TEST ||
                     options->command == COMMAND_EMIT || options->command == COMMAND_LSP ||
                     options->report;
    if (schedules && !options->line.help &&
        !tuning_choose(&(gpuc_profile){0}, tuning, &(Tuning){0}))
        return cli_fail(EXIT_BAD_REQUEST,
                        "GPUC_TUNING: `%s` is not a list of choices such as `cpu,stream=8`",
                        tuning);
    bool asks_of_program = options->command == COMMAND_RUN && options->operands.count > 0;
    switch (options->line.help && !asks_of_program ? COMMAND_NONE : options->command) {
    case COMMAND_CHECK:
        return cli_check(cli);
    case COMMAND_RUN:
    case COMMAND_TUNE:
        return cli_run(cli);
    case COMMAND_TEST:
        return cli_test(cli);
    case COMMAND_EMIT:
        return cli_emit(cli);
    case COMMAND_LSP:
        return cli_lsp(cli);
    case COMMAND_FMT:
        return cli_fmt(cli);
    case COMMAND_DEVICES:
        return cli_devices(cli);
    case COMMAND_EXPLAIN:
        return explain(cli);
    case COMMAND_NONE:
        break;
    }
    return print(cli, options_help(&cli->arena, options->command));
}

static void invoke(void *context)
{
    Invocation *call = context;
    Cli *cli = &call->cli;
    const char *problem = options_parse(&cli->arena, call->argc, call->argv, &cli->options);
    call->status = problem
                       ? cli_fail(EXIT_BAD_REQUEST, "%s\nFor usage, see `gpuc --help`.", problem)
                       : perform(cli);
    if (cli->output_error)
        call->status = cli_fail(EXIT_BAD_REQUEST, "cannot write to standard output: %s",
                                strerror(cli->output_error));
}

int main(int argc, char **argv)
{
    command_ignore_write_signals();
    Guard guard = {0};
    Invocation call = {{.arena.guard = &guard}, argc, argv, EXIT_OK};
    if (guard_run(&guard, invoke, &call) != GUARD_OK)
        _Exit((int)cli_fail(EXIT_MACHINE_FAILURE, "out of memory"));
    arena_destroy(&call.cli.arena);
    guard_destroy(&guard);
    return (int)call.status;
}

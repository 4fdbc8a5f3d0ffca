// What every command works with, and how it talks to the user.
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/json.h"
#include "cli/options.h"

typedef struct {
    Arena arena;
    Options options;
    int output_error; // errno of the first write to standard output that failed
} Cli;

// Writes to standard output at once. A failure is kept for the end of the command.
bool cli_write(Cli *cli, const char *bytes, size_t length);
void cli_print(Cli *cli, const char *text);
// Releases the value.
void cli_print_json(Cli *cli, json_t *value);

// Writes one line to standard error, and gives `status` back.
ExitStatus cli_fail(ExitStatus status, const char *format, ...) PRINTF_LIKE(2, 3);

// These write to standard error what the session's latest operation has left. The second takes that
// operation's status.
void cli_show_diagnostics(gpuc_session *session);
ExitStatus cli_show_error(const Cli *cli, const gpuc_session *session, gpuc_status status);

// ---- The commands ------------------------------------------------------------------------------

// programs.c
ExitStatus cli_check(Cli *cli);
ExitStatus cli_run(Cli *cli);
ExitStatus cli_emit(Cli *cli);

// devices.c
ExitStatus cli_devices(Cli *cli);

#endif

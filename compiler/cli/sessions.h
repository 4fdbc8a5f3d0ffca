// What the commands that take programs share: a session, its device, and its messages.
#ifndef CLI_SESSIONS_H
#define CLI_SESSIONS_H

#include "cli/monitor.h"

ExitStatus cli_worse(ExitStatus a, ExitStatus b);

// Whether diagnostics on standard error get colours.
bool cli_shows_colour(void);

gpuc_session *cli_create_session(Cli *cli, const gpuc_session_desc *desc);
gpuc_status cli_compile(const Cli *cli, gpuc_session *session, const char *path);

// These tell of the session's latest operation, whose status they take. The last does both.
void cli_show_diagnostics(gpuc_session *session);
ExitStatus cli_show_error(const Cli *cli, const gpuc_session *session, gpuc_status status);
ExitStatus cli_conclude(const Cli *cli, gpuc_session *session, gpuc_status status);

// cli_fail, as cli_settle has it.
ExitStatus cli_refuse(Cli *cli, ExitStatus status, const char *problem);

// For files that share the options -D: each of those must replace a constant of one of them.
ExitStatus cli_check_definitions(Cli *cli, const ConstantNames *constants);

// A session on the device that the options choose.
typedef struct {
    gpuc_session *session;
    Monitor *monitor;
    const char *problem; // with the environment, if any
} DeviceSession;

DeviceSession cli_open_device(Cli *cli);

// From programs.c: runs the program that the session has compiled, and reports its failure.
ExitStatus cli_run_compiled(Cli *cli, const DeviceSession *opened);
// The same, or it describes the program for --help.
ExitStatus cli_run_or_describe(Cli *cli, const DeviceSession *opened);

// Gives `status`, unless the device has had something worse to say.
ExitStatus cli_close_device(const DeviceSession *opened, ExitStatus status);

#endif

// The commands.
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/session.h"

// Does what the command line asks. `words` leaves out the program's name.
Outcome command_dispatch(Session *session, size_t count, const char *const *words);

// programs.c
Outcome command_check(Session *session);
Outcome command_run(Session *session);
Outcome command_emit(Session *session);

// devices.c
Outcome command_devices(Session *session);

#endif

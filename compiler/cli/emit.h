// The work of `gpuc emit` once its program has been accepted.
#ifndef CLI_EMIT_H
#define CLI_EMIT_H

#include "cli/session.h"

Outcome emit_program(Session *session, Compilation *compilation);

#endif

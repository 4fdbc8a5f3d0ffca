// What every command works with, and how it talks to the user.
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include <jansson.h>

#include "cli/options.h"
#include "core/settings.h"

// From best to worst.
typedef enum {
    OUTCOME_SUCCESS,
    OUTCOME_PROGRAM_FAULT,
    OUTCOME_BAD_REQUEST, // wrong usage, or a file that cannot be read or written
    OUTCOME_MACHINE_FAILURE,
    OUTCOME_BUG,
} Outcome;

typedef struct {
    Arena arena;
    Options options;
    int output_error; // errno of the first write to standard output that failed
} Session;

// Writes to standard output at once. A failure is kept for the end of the session.
bool session_write(Session *session, const char *bytes, size_t length);
void session_print(Session *session, const char *text);
// Releases the value.
void session_print_json(Session *session, json_t *value);

// Writes one line to standard error, and gives `outcome` back.
Outcome session_fail(Outcome outcome, const char *format, ...) PRINTF_LIKE(2, 3);
Outcome session_report_bug(const char *description);

// Writes them to standard error, and empties the list.
void session_show_diagnostics(Diagnostics *diags);

static inline Outcome outcome_worse(Outcome a, Outcome b)
{
    return a > b ? a : b;
}

#endif

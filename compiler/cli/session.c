#include "cli/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/files.h"
#include "diag/render.h"

bool session_write(Session *session, const char *bytes, size_t length)
{
    if (!session->output_error && !files_write_all(STDOUT_FILENO, bytes, length))
        session->output_error = errno;
    return !session->output_error;
}

void session_print(Session *session, const char *text)
{
    session_write(session, text, strlen(text));
}

void session_print_json(Session *session, json_t *value)
{
    session_print(session, json_text(&session->arena, value, JSON_INDENT(2)));
    session_print(session, "\n");
}

Outcome session_fail(Outcome outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("gpuc: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return outcome;
}

Outcome session_report_bug(const char *description)
{
    return session_fail(OUTCOME_BUG, "this is a bug in gpuc, not in the program: %s", description);
}

static bool wants_colour(void)
{
    const char *terminal = setting_text("TERM");
    return isatty(STDERR_FILENO) && !getenv("NO_COLOR") &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void session_show_diagnostics(Diagnostics *diags)
{
    fputs(diag_render_text(diags, wants_colour()), stderr);
    diags->list.count = 0;
}

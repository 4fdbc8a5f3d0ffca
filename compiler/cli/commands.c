#include "cli/commands.h"

#include <string.h>

#include "diag/explain.h"

static Outcome print(Session *session, const char *text)
{
    session_print(session, text);
    return OUTCOME_SUCCESS;
}

static Outcome command_explain(Session *session)
{
    if (session->options.operands.count == 0)
        return print(session, explain_all_codes(&session->arena));
    const char *spelling = session->options.operands.items[0];
    DiagCode code;
    if (!explain_find_code(spelling, &code))
        return session_fail(OUTCOME_BAD_REQUEST,
                            "`%s` is not a diagnostic code; `gpuc explain` lists them", spelling);
    return print(session, explain_code(&session->arena, code));
}

static Outcome perform(Session *session)
{
    const Options *options = &session->options;
    if (options->version)
        return print(session, "gpuc " GPUC_VERSION "\n");
    bool asks_of_program = options->command == COMMAND_RUN && options->operands.count > 0;
    switch (options->help && !asks_of_program ? COMMAND_NONE : options->command) {
    case COMMAND_CHECK:
        return command_check(session);
    case COMMAND_RUN:
        return command_run(session);
    case COMMAND_EMIT:
        return command_emit(session);
    case COMMAND_DEVICES:
        return command_devices(session);
    case COMMAND_EXPLAIN:
        return command_explain(session);
    case COMMAND_NONE:
        break;
    }
    return print(session, options_help(&session->arena, options->command));
}

Outcome command_dispatch(Session *session, size_t count, const char *const *words)
{
    const char *problem = options_parse(&session->arena, count, words, &session->options);
    if (problem)
        return session_fail(OUTCOME_BAD_REQUEST, "%s\nFor usage, see `gpuc --help`.", problem);
    Outcome outcome = perform(session);
    if (session->output_error)
        return session_fail(OUTCOME_BAD_REQUEST, "cannot write to standard output: %s",
                            strerror(session->output_error));
    return outcome;
}

#include "host/command.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/ascii.h"

#define COMPLAIN(line, ...) \
    (snprintf((line)->problem, sizeof(line)->problem, __VA_ARGS__), (line)->problem)

// ---- Words -------------------------------------------------------------------------------------

bool command_next_word(CommandLine *line, const Option *table, CommandWord *word)
{
    if (!line->only_operands && line->next < line->end && strcmp(*line->next, "--") == 0) {
        line->only_operands = true;
        line->next++;
    }
    if (line->next == line->end)
        return false;
    const char *text = *line->next++;
    *word = (CommandWord){.text = text};
    if (line->only_operands || text[0] != '-' || !text[1])
        return true;

    bool is_long = text[1] == '-';
    size_t length = is_long ? strcspn(text, "=") : 2;
    word->name_length = (int)length;
    for (const Option *option = table; option->name && !word->option; option++) {
        if (strncmp(option->name, text, length) == 0 && !option->name[length])
            word->option = option;
    }
    if (text[length])
        word->value = text + length + is_long;
    else if (word->option && word->option->value)
        word->value = line->next < line->end ? *line->next++ : "";
    return true;
}

const char *command_apply(CommandLine *line, const CommandWord *word)
{
    const Option *option = word->option;
    if (option->read)
        return option->read(line, word->value);
    void *field = (char *)line + option->field;
    if (option->value)
        *(const char **)field = word->value;
    else
        *(bool *)field = true;
    return NULL;
}

// ---- The settings of a run ---------------------------------------------------------------------

const char *command_read_frame_count(CommandLine *line, const char *value)
{
    char *end;
    long long count = strtoll(value, &end, 10);
    if (*end || count < 1 || count > INT32_MAX)
        return COMPLAIN(line, "--frames takes a whole number from 1 to %d, not `%s`", INT32_MAX,
                        value);
    line->frames.count = (int32_t)count;
    return NULL;
}

static const char *read_budget(CommandLine *line, const char *origin, const char *value)
{
    char *end;
    double budget = line->device.max_dispatch_ms = ascii_strtod(value, &end);
    if (*end || !isfinite(budget) || budget <= 0)
        return COMPLAIN(line, "%s takes a number of milliseconds above 0, not `%s`", origin, value);
    return NULL;
}

const char *command_read_budget(CommandLine *line, const char *value)
{
    return read_budget(line, "--max-dispatch-ms", value);
}

const char *command_check_inputs(const CommandLine *line)
{
    return line->frames.window && line->frames.input
               ? "--window and --input both give the frames' inputs; give one of them"
               : NULL;
}

const char *environment_text(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

bool environment_switch(const char *variable)
{
    const char *value = environment_text(variable);
    return value && strcmp(value, "0") != 0;
}

const char *command_read_environment(CommandLine *line)
{
    gpuc_device_desc *device = &line->device;
    if (!device->selector)
        device->selector = environment_text("GPUC_DEVICE");
    device->validate = environment_switch("GPUC_VALIDATE");
    device->force_staging = environment_switch("GPUC_FORCE_STAGING");
    const char *budget = environment_text("GPUC_MAX_DISPATCH_MS");
    return budget && device->max_dispatch_ms == 0
               ? read_budget(line, "GPUC_MAX_DISPATCH_MS", budget)
               : NULL;
}

// ---- The process -------------------------------------------------------------------------------

ExitStatus command_exit_status(gpuc_status status)
{
    switch (status) {
    case GPUC_OK:
        return EXIT_OK;
    case GPUC_REJECTED:
    case GPUC_FAULT:
    case GPUC_OUT_OF_RANGE:
    case GPUC_INVALID_ARGUMENT:
        return EXIT_PROGRAM_FAULT;
    case GPUC_BAD_REQUEST:
        return EXIT_BAD_REQUEST;
    case GPUC_INTERNAL_ERROR:
        return EXIT_BUG;
    case GPUC_NO_DEVICE:
    case GPUC_MISSING_FEATURE:
    case GPUC_LIMIT_EXCEEDED:
    case GPUC_LOOP_CUT_SHORT:
    case GPUC_OUT_OF_MEMORY:
    case GPUC_DEVICE_LOST:
    case GPUC_WRONG_VERSION:
    case GPUC_INTERRUPTED:
        break;
    }
    return EXIT_MACHINE_FAILURE;
}

static const struct sigaction IGNORE = {.sa_handler = SIG_IGN};

void command_ignore_write_signals(void)
{
    sigaction(SIGPIPE, &IGNORE, NULL);
    sigaction(SIGXFSZ, &IGNORE, NULL);
}

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

enum {
    STOP_SIGNAL_COUNT = sizeof STOP_SIGNALS / sizeof *STOP_SIGNALS
};

// Blocking the signals would not do: the driver's threads would take them.
static gpuc_status commit_under(const struct sigaction *action, gpuc_outputs *outputs)
{
    struct sigaction before[STOP_SIGNAL_COUNT];
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        sigaction(STOP_SIGNALS[i], action, &before[i]);
    gpuc_status status = gpuc_outputs_commit(outputs);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        sigaction(STOP_SIGNALS[i], &before[i], NULL);
    return status;
}

gpuc_status command_commit(gpuc_outputs *outputs)
{
    return commit_under(&IGNORE, outputs);
}

static void send_again(int number)
{
    kill(getpid(), number);
}

// This thread blocks the signals, and any other that takes one sends it again, so it is still
// pending when the old action is back. A flag would need a global, and could be set too late.
gpuc_status command_commit_early(gpuc_outputs *outputs)
{
    static const struct sigaction POSTPONE = {.sa_handler = send_again, .sa_flags = SA_RESTART};
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        sigaddset(&blocked, STOP_SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    gpuc_status status = commit_under(&POSTPONE, outputs);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

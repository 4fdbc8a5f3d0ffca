#include "host/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/settings.h"

const char COMMAND_LINE_HELP[] =
    "Options:\n"
    "  --device DEVICE       auto, gpu, software, a number or part of a name\n"
    "  --window              Show a `gpu frame` block live, until the window is closed\n"
    "  --frames N            Repeat a `gpu frame` block N times, 1/60 s apart\n"
    "  --input FILE          Take the frames' inputs from a CSV file\n"
    "  --image FILE          Save the last canvas as PNG, or each one if FILE has %d\n"
    "  --max-dispatch-ms N   Slice launches that take longer than this\n"
    "  --help                Show this text\n";

#define COMPLAIN(line, ...) snprintf((line)->problem, sizeof(line)->problem, __VA_ARGS__)

// Whether `word` is the option, alone or with `=` and its value.
static bool is_option(const char *word, const char *name)
{
    size_t length = strlen(name);
    return strncmp(word, name, length) == 0 && (!word[length] || word[length] == '=');
}

static void read_budget(CommandLine *line, const char *origin, const char *text)
{
    if (!setting_budget(text, &line->device.max_dispatch_ms))
        COMPLAIN(line, SETTING_BAD_BUDGET, origin, text);
}

// False if there is no such option.
static bool read_valued(CommandLine *line, const char *word, const char *value)
{
    if (is_option(word, "--device"))
        line->device.selector = value;
    else if (is_option(word, "--input"))
        line->frames.input = value;
    else if (is_option(word, "--image"))
        line->frames.image = value;
    else if (is_option(word, "--max-dispatch-ms"))
        read_budget(line, "--max-dispatch-ms", value);
    else if (!is_option(word, "--frames"))
        return false;
    else if (!setting_frame_count(value, &line->frames.count))
        COMPLAIN(line, SETTING_BAD_FRAME_COUNT, value);
    return true;
}

// Gives the number of further words that it has taken.
static int read_option(CommandLine *line, const char *word, const char *next)
{
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        line->help = true;
        return 0;
    }
    if (strcmp(word, "--window") == 0) {
        line->frames.window = true;
        return 0;
    }
    const char *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : next;
    if (!read_valued(line, word, value))
        COMPLAIN(line, "unknown option `%s`", word);
    else if (!*value)
        COMPLAIN(line, "%.*s needs a value", (int)strcspn(word, "="), word);
    return !equals;
}

void command_line_read(CommandLine *line, int argc, char **argv)
{
    line->device.selector = setting_text("GPUC_DEVICE");
    line->device.validate = setting_switch("GPUC_VALIDATE");
    line->device.force_staging = setting_switch("GPUC_FORCE_STAGING");
    bool only_words = false;
    for (int k = 1; k < argc && !*line->problem; k++) {
        if (!only_words && strcmp(argv[k], "--") == 0)
            only_words = true;
        else if (!only_words && argv[k][0] == '-' && argv[k][1])
            k += read_option(line, argv[k], k + 1 < argc ? argv[k + 1] : "");
        else
            line->words[line->word_count++] = argv[k];
    }
    const char *budget = setting_text("GPUC_MAX_DISPATCH_MS");
    if (budget && line->device.max_dispatch_ms == 0 && !*line->problem)
        read_budget(line, "GPUC_MAX_DISPATCH_MS", budget);
    if (line->frames.window && line->frames.input)
        COMPLAIN(line, SETTING_TWO_INPUTS);
    if (line->device.selector && strcmp(line->device.selector, "reference") == 0)
        COMPLAIN(line, "the reference device is part of the compiler: use `gpuc run`");
}

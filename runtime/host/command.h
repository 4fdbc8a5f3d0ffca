// What the `main` of gpuc and that of an exported program have in common: the options and the
// environment variables of a run, the reader of a command line, and the exit statuses.
#ifndef HOST_COMMAND_H
#define HOST_COMMAND_H

#include "gpuc_frames.h"

enum {
    COMMAND_PROBLEM_SIZE = 512
};

// A command with options of its own puts this first in a larger struct.
typedef struct {
    char *const *next; // the words that are left
    char *const *end;
    bool only_operands; // `--` has been read

    gpuc_device_desc device;
    gpuc_frames_desc frames;
    bool help;
    char problem[COMMAND_PROBLEM_SIZE]; // room for a message
} CommandLine;

static inline CommandLine command_line_of(int argc, char *const *argv)
{
    return (CommandLine){.next = argv + (argc > 0), .end = argv + argc};
}

typedef struct {
    const char *name;  // null ends a table
    unsigned commands; // a set of the subcommands that take it, if there are any
    const char *help;  // null if it is not listed
    const char *value; // what the help calls it; null for a flag
    // Gives null, or what is wrong with the value. Without it, a flag sets the bool at offset
    // `field`, and a value is kept in the string there.
    const char *(*read)(CommandLine *line, const char *value);
    size_t field;
} Option;

// clang-format off
#define OPTION_DEVICE(commands, kinds)                                                     \
    {"--device", commands, kinds ", a number or part of a name", "DEVICE",                 \
     .field = offsetof(CommandLine, device.selector)}
#define OPTIONS_OF_FRAMES(commands)                                                        \
    {"--window", commands, "Show a frame loop live, until the window is closed",           \
     .field = offsetof(CommandLine, frames.window)},                                       \
    {"--frames", commands, "Run a frame loop for N frames, 1/60 s apart", "N",             \
     .read = command_read_frame_count},                                                    \
    {"--input", commands, "Take the frames' inputs from a CSV file", "FILE",               \
     .field = offsetof(CommandLine, frames.input)},                                        \
    {"--image", commands, "Save the last canvas as PNG, or each one if FILE has %d",       \
     "FILE", .field = offsetof(CommandLine, frames.image)},                                \
    {"--video", commands, "Save the frames as a video, through ffmpeg", "FILE",            \
     .field = offsetof(CommandLine, frames.video)}
#define OPTION_BUDGET(commands, remark)                                                    \
    {"--max-dispatch-ms", commands, "Slice launches that take longer than this" remark,    \
     "N", .read = command_read_budget}
#define OPTIONS_OF_HELP(commands)                                                          \
    {"--help", commands, "Show this text", .field = offsetof(CommandLine, help)},          \
    {"-h", commands, .field = offsetof(CommandLine, help)}
// clang-format on

const char *command_read_frame_count(CommandLine *line, const char *value);
const char *command_read_budget(CommandLine *line, const char *value);

// An operand, or an option in one of the forms `--name`, `--name=value`, `-n` and `-nvalue`.
typedef struct {
    const char *text;
    int name_length;      // 0 for an operand
    const Option *option; // null for an operand, and for an option that the table lacks
    const char *value;    // perhaps the next word; "" if it is missing; null for a plain flag
} CommandWord;

// False once no word is left.
bool command_next_word(CommandLine *line, const Option *table, CommandWord *word);

// Each gives null, or what is wrong.
const char *command_apply(CommandLine *line, const CommandWord *word);
const char *command_check_inputs(const CommandLine *line);
const char *command_read_environment(CommandLine *line); // for what no option has given

// Null if the variable is unset or empty.
const char *environment_text(const char *variable);
// True if it has a value other than 0.
bool environment_switch(const char *variable);

// Where several apply, the highest is given.
typedef enum {
    EXIT_OK = 0,
    EXIT_PROGRAM_FAULT = 1,
    EXIT_BAD_REQUEST = 2, // wrong usage, or a file that cannot be read or written
    EXIT_MACHINE_FAILURE = 3,
    EXIT_BUG = 4,
} ExitStatus;

ExitStatus command_exit_status(gpuc_status status);

// These change how the whole process takes signals, so only a `main` may call them.

// Makes a closed pipe, or a file that may not grow, a write that fails.
void command_ignore_write_signals(void);
// gpuc_outputs_commit, which SIGINT, SIGTERM and SIGHUP cannot cut short.
gpuc_status command_commit(gpuc_outputs *outputs);
// The same in the middle of a run, where such a signal takes effect as soon as the commit is over.
gpuc_status command_commit_early(gpuc_outputs *outputs);

#endif

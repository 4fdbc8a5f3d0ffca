// What every command works with, and how it talks to the user.
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/json.h"
#include "driver/session.h"
#include "host/command.h"

// ---- options.c ---------------------------------------------------------------------------------

typedef enum {
    COMMAND_NONE,
    COMMAND_CHECK,
    COMMAND_RUN,
    COMMAND_EMIT,
    COMMAND_DEVICES,
    COMMAND_EXPLAIN,
} Command;

typedef struct {
    CommandLine line; // first, so that an option's reader can find the rest
    Arena *arena;
    Command command;
    VEC(const char *) operands;
    VEC(gpuc_definition) definitions; // one for each name: the last one given
    gpuc_compile_desc compile;        // without a path
    gpuc_emit_desc emit;
    SessionTools tools;
    const char *output;
    const char *trace; // null if not given
    const char *depfile;
    bool has_tolerance;
    bool version;
    bool json;
    bool report;
    bool profile;
    bool dump_ir;
} Options;

// Gives null, or what is wrong. It reads the environment too, but for the settings of a device.
const char *options_parse(Arena *arena, int argc, char *const *argv, Options *options);

// For one command, or for the whole program.
const char *options_help(Arena *arena, Command command);

// ---- cli.c -------------------------------------------------------------------------------------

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

// ---- The commands ------------------------------------------------------------------------------

// programs.c
ExitStatus cli_check(Cli *cli);
ExitStatus cli_run(Cli *cli);
ExitStatus cli_emit(Cli *cli);

// devices.c
ExitStatus cli_devices(Cli *cli);

// ---- files.c: writes output so that a failure leaves nothing half done -------------------------

// False, with errno set, unless every byte was written.
bool files_write_all(int descriptor, const void *bytes, size_t size);

// Creates the folder and its parents. No file takes its name until all have been written in full.
// Gives null, or what went wrong, having removed its temporary files and the folders that it made.
const char *files_publish(Arena *arena, const char *folder, const gpuc_file *files, size_t count);

// Each gives null, or what is wrong. The first finds the common reasons why the second would fail.
const char *files_check_target(Arena *arena, const char *path);
// A regular file is replaced whole or not at all. Anything else, such as a pipe, is written to.
const char *files_replace(Arena *arena, const char *path, const void *bytes, size_t size);

// Tells make or ninja which sources `target` came from. Gives null, or what went wrong.
const char *depfile_write(Arena *arena, const char *path, const char *target,
                          const Sources *sources);

#endif

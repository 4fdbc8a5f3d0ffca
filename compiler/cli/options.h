// The command line. One table describes the commands and one the options, for parsing and for help.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "driver/session.h"
#include "host/command.h"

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

#endif

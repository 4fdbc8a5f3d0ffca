// The command line. One table describes the commands and one the options, for parsing and for help.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "driver/compile.h"
#include "driver/formats.h"

typedef enum {
    COMMAND_NONE,
    COMMAND_CHECK,
    COMMAND_RUN,
    COMMAND_EMIT,
    COMMAND_DEVICES,
    COMMAND_EXPLAIN,
} Command;

typedef struct {
    Command command;
    VEC(const char *) operands;
    Definitions definitions; // one for each name: the last one given
    const char *output;
    const char *trace; // null if not given
    const Format *format;
    const char *depfile;
    const char *device; // null if not given
    uint32_t features;
    double tolerance;
    double max_dispatch_ms; // 0 if not given
    gpuc_frames_desc frames;
    bool help;
    bool version;
    bool json;
    bool report;
    bool for_webgpu; // `check --target webgpu`
    bool verify;
    bool unchecked;
    bool fast_math;
    bool no_fuse;
    bool profile;
    bool source_lines;
    bool disassemble;
    bool dump_ir;
} Options;

// `words` leaves out the program's name. Gives null, or what is wrong with them.
const char *options_parse(Arena *arena, size_t count, const char *const *words, Options *options);

// Reads a value of --max-dispatch-ms that came from `origin`. Gives null, or what is wrong.
const char *options_parse_budget(Arena *arena, const char *origin, const char *text, double *out);

// For one command, or for the whole program.
const char *options_help(Arena *arena, Command command);

// Ends a message with a guess at the word that was meant, if there is one.
const char *options_suggest(Arena *arena, const char *word, const char *const *known, size_t count);

#endif

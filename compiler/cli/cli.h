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
    COMMAND_TEST,
    COMMAND_TUNE,
    COMMAND_EMIT,
    COMMAND_FMT,
    COMMAND_LSP,
    COMMAND_DEVICES,
    COMMAND_EXPLAIN,
} Command;

typedef struct {
    CommandLine line; // first, so that an option's reader can find the rest
    Arena *arena;
    Command command;
    VEC(const char *) operands;
    VEC(gpuc_definition) definitions; // one for each name: the last one given
    VEC(const char *) module_folders; // those of -I, then those of GPUC_PATH
    gpuc_compile_desc compile;        // without a path
    gpuc_emit_desc emit;
    SessionTools tools;
    const char *output;
    const char *trace;        // null if not given
    const char *profile_json; // likewise
    const char *depfile;
    const char *only; // what the name of a test must hold; null for all
    bool checks_format;
    bool names_stdio;
    bool no_sample;
    bool untuned;
    bool watch;
    bool cluster;
    bool has_tolerance;
    bool version;
    bool json;
    bool report;
    bool profile;
    bool dump_ir;
} Options;

static inline bool options_run_a_program(const Options *options)
{
    return options->command == COMMAND_RUN || options->command == COMMAND_TUNE;
}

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

// Whether this is a rank of a cluster other than rank 0, and so writes nothing.
static inline bool cli_is_silent(const Cli *cli)
{
    const Cluster *cluster = cli->options.tools.cluster.cluster;
    return cluster && !cluster_is_root(cluster);
}

// Writes to standard output at once. A failure is kept for the end of the command.
bool cli_write(Cli *cli, const char *bytes, size_t length);
void cli_print(Cli *cli, const char *text);
// Releases the value.
void cli_print_json(Cli *cli, json_t *value);

#define CLI_ERROR_PREFIX "gpuc: error: "

// Writes one line to standard error, and gives `status` back.
ExitStatus cli_fail(ExitStatus status, const char *format, ...) PRINTF_LIKE(2, 3);

// Ends a step of the command, with whole lines for standard error. On a cluster, every rank ends it
// with the earliest failure among them.
ExitStatus cli_settle(const Cli *cli, ExitStatus status, const char *text);

// ---- The commands ------------------------------------------------------------------------------

// programs.c
ExitStatus cli_check(Cli *cli);
ExitStatus cli_run(Cli *cli); // and `tune`
ExitStatus cli_emit(Cli *cli);

// watch.c
ExitStatus cli_watch(Cli *cli);

// cluster.c
ExitStatus cli_run_on_cluster(Cli *cli);

// tests.c
ExitStatus cli_test(Cli *cli);

// formatting.c
ExitStatus cli_fmt(Cli *cli);

// serving.c
ExitStatus cli_lsp(Cli *cli);

// devices.c
ExitStatus cli_devices(Cli *cli);

// ---- files.c: writes output so that a failure leaves nothing half done -------------------------

// False, with errno set, unless every byte was written.
bool files_write_all(int descriptor, const void *bytes, size_t size);

typedef VEC(const char *) FileNames;

const char *files_folder_of(Arena *arena, const char *path);

// Creates its parents too, and adds those that are new to `made`. Gives null, or what went wrong.
const char *files_make_folder(Arena *arena, const char *folder, FileNames *made);
// Removes files and empty folders, the last first.
void files_remove(FileNames *made);

// No file takes its name until all have been written in full. Gives null, or what went wrong,
// having removed its temporary files.
const char *files_publish(Arena *arena, const char *folder, const gpuc_file *files, size_t count);

// Each gives null, or what is wrong. The first finds the common reasons why the second would fail.
const char *files_check_target(Arena *arena, const char *path);
// A regular file is replaced whole or not at all. Anything else, such as a pipe, is written to.
const char *files_replace(Arena *arena, const char *path, const void *bytes, size_t size);
// Replaces a regular file, or the one that a link leads to, and keeps its permissions.
const char *files_rewrite(Arena *arena, const char *path, const void *bytes, size_t size);

// Tells make or ninja which sources `target` came from. Null if one of the names has a newline.
const char *depfile_rule(Arena *arena, const char *target, const Sources *sources);

// ---- source_files.c ----------------------------------------------------------------------------

typedef bool SourceFilter(Arena *arena, const char *path);

// Adds the operands to `files`, and in the place of a folder the `.mi` files below it that the
// filter wants. The filter may be null. A folder that cannot be read is reported.
ExitStatus cli_find_sources(Cli *cli, SourceFilter *is_wanted, FileNames *files);

// ---- authorship.c ------------------------------------------------------------------------------

#define MANIFEST_NAME "manifest.json"

bool authorship_is_emitted(Arena *arena, const char *path);
bool authorship_is_depfile(Arena *arena, const char *path); // an empty file counts

// Of the modules that the folder's manifest lists, and their disassemblies, those that lie directly
// in the folder and are gpuc's.
FileNames authorship_listed_modules(Arena *arena, const char *folder);

// ---- emitted_folder.c --------------------------------------------------------------------------

typedef struct {
    const char *path;
    const gpuc_file *files;
    size_t count;
    const char *depfile; // may be null
    const Sources *sources;
} EmittedFolder;

// Gives null, or what went wrong. It changes nothing if a file is in the way.
const char *emitted_folder_write(Arena *arena, const EmittedFolder *folder);

#endif

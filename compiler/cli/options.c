// The command line. One table describes the commands and one the options, for parsing and for help.
#include "cli/cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define TEXT_OF(macro) QUOTED(macro)
#define QUOTED(tokens) #tokens

#define DEFAULT_TUNING_SECONDS 60

enum {
    IN_CHECK = 1 << COMMAND_CHECK,
    IN_RUN = 1 << COMMAND_RUN,
    IN_TEST = 1 << COMMAND_TEST,
    IN_TUNE = 1 << COMMAND_TUNE,
    IN_EMIT = 1 << COMMAND_EMIT,
    IN_FMT = 1 << COMMAND_FMT,
    IN_LSP = 1 << COMMAND_LSP,
    IN_DEVICES = 1 << COMMAND_DEVICES,
    IN_RUNNERS = IN_RUN | IN_TUNE,
    IN_COMPILERS = IN_CHECK | IN_RUNNERS | IN_TEST | IN_EMIT,
    IN_ALL = IN_COMPILERS | IN_FMT | IN_LSP | IN_DEVICES | 1 << COMMAND_EXPLAIN | 1 << COMMAND_NONE,
    HELP_COLUMN = 29,
};

typedef struct {
    const char *name;
    const char *operands;
    size_t fewest;
    size_t most;
    const char *help;
} CommandSpec;

static const CommandSpec COMMANDS[] = {
    [COMMAND_CHECK] = {"check", "FILE...", 1, SIZE_MAX, "Make every compile-time check"},
    [COMMAND_RUN] = {"run", "FILE [NAME=VALUE...]", 1, SIZE_MAX, "Compile a program and run it"},
    [COMMAND_TEST] = {"test", "FILE|DIR...", 1, SIZE_MAX,
                      "Run the functions that are marked `@test`"},
    [COMMAND_TUNE] = {"tune", "FILE [NAME=VALUE...]", 1, SIZE_MAX,
                      "Run a program once, and keep the fastest schedules for `run`"},
    [COMMAND_EMIT] = {"emit", "FILE -o DIR", 1, 1,
                      "Write a program as SPIR-V, C, a web page or shaders"},
    [COMMAND_FMT] = {"fmt", "[FILE|DIR...]", 0, SIZE_MAX,
                     "Format source files in place, or standard input"},
    [COMMAND_LSP] = {"lsp", "", 0, 0, "Serve an editor, by the Language Server Protocol"},
    [COMMAND_DEVICES] = {"devices", "", 0, 0, "List the Vulkan devices"},
    [COMMAND_EXPLAIN] = {"explain", "[CODE]", 0, 1, "Explain a diagnostic code, or list them all"},
};

// ---- Values that need reading. Each reader gives null, or what is wrong. -----------------------

static const char *read_definition(CommandLine *line, const char *text)
{
    Options *o = (Options *)line;
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1])
        return arena_printf(o->arena, "-D takes NAME=VALUE, not `%s`", text);
    gpuc_definition definition = {arena_copy(o->arena, text, (size_t)(equals - text)), equals + 1};
    for (size_t i = 0; i < o->definitions.count; i++) {
        if (strcmp(o->definitions.items[i].name, definition.name) == 0) {
            o->definitions.items[i] = definition;
            return NULL;
        }
    }
    vec_push(o->arena, &o->definitions, definition);
    return NULL;
}

static const char *read_module_folder(CommandLine *line, const char *text)
{
    Options *o = (Options *)line;
    vec_push(o->arena, &o->module_folders, text);
    return NULL;
}

static const char *read_format(CommandLine *line, const char *text)
{
    Options *o = (Options *)line;
    o->compile.format = text;
    if (format_named(text))
        return NULL;
    Text known = {0};
    for (const Format *format = FORMATS; format->name; format++)
        text_add_item(o->arena, &known, "%s", format->name);
    return arena_printf(o->arena, "`%s` is not a format; --to takes %s", text, text_string(&known));
}

static const char *read_target(CommandLine *line, const char *text)
{
    Options *o = (Options *)line;
    o->tools.for_webgpu = strcmp(text, "webgpu") == 0;
    o->tools.reports_for_cpu = strcmp(text, "cpu") == 0;
    if (o->tools.for_webgpu || o->tools.reports_for_cpu || strcmp(text, "vulkan") == 0)
        return NULL;
    return arena_printf(o->arena, "`%s` is not a target; --target takes vulkan, webgpu or cpu",
                        text);
}

static const char *read_tolerance(CommandLine *line, const char *text)
{
    Options *o = (Options *)line;
    char *end;
    double tolerance = o->tools.tolerance = strtod(text, &end);
    o->has_tolerance = true;
    if (*end || !isfinite(tolerance) || tolerance < 0)
        return arena_printf(o->arena, "--tolerance takes a number from 0 up, not `%s`", text);
    return NULL;
}

static const char *read_seconds(CommandLine *line, const char *text)
{
    Options *o = (Options *)line;
    char *end;
    double seconds = o->tools.tuner.seconds = strtod(text, &end);
    if (*end || !isfinite(seconds) || seconds <= 0)
        return arena_printf(o->arena, "--seconds takes a number above 0, not `%s`", text);
    return NULL;
}

static const char *read_features(CommandLine *line, const char *text)
{
    Options *o = (Options *)line;
    do {
        const char *name = arena_copy(o->arena, text, strcspn(text, ","));
        uint32_t named = 0;
        Text known = {0};
        for (uint32_t bit = 1; gpuc_feature_name(bit); bit <<= 1) {
            if (strcmp(name, "all") == 0 || strcmp(name, gpuc_feature_name(bit)) == 0)
                named |= bit;
            text_add_item(o->arena, &known, "%s", gpuc_feature_name(bit));
        }
        if (!named)
            return arena_printf(o->arena, "`%s` is not a feature; --features takes %s, or all",
                                name, text_string(&known));
        o->emit.features |= named;
        text += strlen(name);
    } while (*text++ == ',');
    return NULL;
}

// ---- The table ---------------------------------------------------------------------------------

#define SETS(member) .field = offsetof(Options, member)

static const Option OPTIONS[] = {
    {"-D", IN_COMPILERS, "Replace the value of a top-level `const`", "NAME=VALUE",
     .read = read_definition},
    {"-I", IN_COMPILERS | IN_LSP, "Look for modules in DIR too, before the folders of GPUC_PATH",
     "DIR", .read = read_module_folder},
    {"--json", IN_CHECK | IN_DEVICES, "Write JSON to standard output", SETS(json)},
    {"--report", IN_CHECK, "Show each loop's grid, buffers and remaining checks", SETS(report)},
    {"--target", IN_CHECK,
     "vulkan (the default), webgpu to check its limits too, or cpu for its schedules", "TARGET",
     .read = read_target},
    OPTION_DEVICE(IN_RUNNERS | IN_TEST, "auto, gpu, cpu, vulkan, software, reference, model"),
    {"--cluster", IN_RUN, "Share the loops between the ranks that mpirun has started",
     SETS(cluster)},
    {"--only", IN_TEST, "Run only the tests whose names hold TEXT", "TEXT", SETS(only)},
    {"--seconds", IN_TUNE,
     "How long to search, beyond the run itself (" TEXT_OF(DEFAULT_TUNING_SECONDS) ")", "N",
     .read = read_seconds},
    {"--untuned", IN_RUN | IN_TEST, "Use no schedule that `gpuc tune` has kept", SETS(untuned)},
    {"--verify", IN_RUN | IN_TEST, "Compare each launch with the reference device",
     SETS(tools.verify)},
    {"--tolerance", IN_RUN | IN_TEST,
     "How far floats may differ under --verify (" TEXT_OF(DEFAULT_TOLERANCE) ")", "NUMBER",
     .read = read_tolerance},
    OPTIONS_OF_FRAMES(IN_RUNNERS),
    {"--watch", IN_RUN, "Compile and run again whenever a source file is saved", SETS(watch)},
    {"--profile", IN_RUN, "Show each line's time and bytes; on the model, its counts",
     SETS(profile)},
    {"--profile-json", IN_RUN, "Write the model device's counts to FILE, as JSON", "FILE",
     SETS(profile_json)},
    {"--no-sample", IN_RUN, "Have the model device count every group of a large launch",
     SETS(no_sample)},
    {"--trace", IN_RUN, "Write a Chrome trace of the run", "FILE", SETS(trace)},
    OPTION_BUDGET(IN_RUNNERS | IN_TEST, " (" TEXT_OF(GPUC_DEFAULT_MAX_DISPATCH_MS) ")"),
    {"-o", IN_EMIT, "The folder to write to, which is created if need be", "DIR", SETS(output)},
    {"--to", IN_EMIT, "spirv (the default), c, wgsl, web, glsl, hlsl or msl", "FORMAT",
     .read = read_format},
    {"--features", IN_EMIT, "Assume these device features, separated by commas, or `all`", "LIST",
     .read = read_features},
    {"-g", IN_EMIT, "Say in each module which source line an instruction comes from",
     SETS(emit.source_lines)},
    {"-S", IN_EMIT, "Write each SPIR-V module as text too", SETS(emit.disassemble)},
    {"--depfile", IN_EMIT, "List the source files in FILE, for make or ninja", "FILE",
     SETS(depfile)},
    {"--stdio", IN_LSP, "Change nothing: some editors always give it", SETS(names_stdio)},
    {"--check", IN_FMT, "Change nothing, list the files that would change, and fail if any would",
     SETS(checks_format)},
    {"--unchecked", IN_RUNNERS | IN_TEST | IN_EMIT,
     "Leave index, division and overflow checks out of kernels", SETS(compile.unchecked)},
    {"--fast-math", IN_RUN | IN_TEST | IN_EMIT,
     "Use the driver's math functions, and let it reassociate", SETS(compile.fast_math)},
    {"--strict-math", IN_COMPILERS, "Keep the written order and roundings of floats in kernels",
     SETS(compile.strict_math)},
    {"--no-fuse", IN_COMPILERS, "Give every loop a kernel of its own", SETS(compile.no_fuse)},
    OPTIONS_OF_HELP(IN_ALL),
    {"--version", IN_ALL, "Show the version", SETS(version)},
    {"--dump-ir", IN_COMPILERS, SETS(dump_ir)},
    {0},
};

static bool applies_to(const Option *option, Command command)
{
    return option->commands & 1U << command;
}

// ---- Parsing -----------------------------------------------------------------------------------

static const char *unknown_option(const Options *o, const CommandWord *word)
{
    bool is_long = word->text[1] == '-';
    const char *name =
        is_long ? arena_copy(o->arena, word->text, (size_t)word->name_length) : word->text;
    const char *known[COUNT_OF(OPTIONS)];
    size_t count = 0;
    for (const Option *option = OPTIONS; option->name; option++) {
        if (applies_to(option, o->command) && option->help)
            known[count++] = option->name;
    }
    const char *hint = suggest_word(o->arena, name, known, count);
    if (!*hint && options_run_a_program(o) && is_long)
        hint =
            arena_printf(o->arena, "; a parameter of the program is given as %s=VALUE", name + 2);
    return arena_printf(o->arena, "unknown option `%s`%s", name, hint);
}

static const char *read_option(Options *o, const CommandWord *word)
{
    const Option *option = word->option;
    if (!option)
        return unknown_option(o, word);
    if (!applies_to(option, o->command) && o->command == COMMAND_NONE)
        return arena_printf(o->arena, "%s must follow a command", option->name);
    if (!applies_to(option, o->command))
        return arena_printf(o->arena, "%s is not an option of `%s`", option->name,
                            COMMANDS[o->command].name);
    if (word->value && !option->value)
        return arena_printf(o->arena, "%s takes no value", option->name);
    if (word->value && !*word->value)
        return arena_printf(o->arena, "%s needs a value: %s %s", option->name, option->name,
                            option->value);
    return command_apply(&o->line, word);
}

static const char *read_command(Options *o, const char *word)
{
    if (strcmp(word, "help") == 0) {
        o->line.help = true;
        return NULL;
    }
    const char *known[COUNT_OF(COMMANDS)];
    size_t count = 0;
    for (Command command = 0; command < COUNT_OF(COMMANDS); command++) {
        if (command == COMMAND_NONE)
            continue;
        known[count++] = COMMANDS[command].name;
        if (strcmp(COMMANDS[command].name, word) == 0) {
            o->command = command;
            return NULL;
        }
    }
    const char *guess = strstr(word, ".mi")
                            ? arena_printf(o->arena, "; did you mean `gpuc run %s`?", word)
                            : suggest_word(o->arena, word, known, count);
    return arena_printf(o->arena, "unknown command `%s`%s", word, guess);
}

static const char *check_whole(const Options *o)
{
    const CommandSpec *spec = &COMMANDS[o->command];
    if (o->command == COMMAND_NONE)
        return "a command is needed: check, run, test, tune, emit, fmt, lsp, devices or explain";
    if (o->operands.count < spec->fewest)
        return arena_printf(o->arena, "`%s` needs a file: gpuc %s %s", spec->name, spec->name,
                            spec->operands);
    if (o->operands.count > spec->most)
        return arena_printf(o->arena, "`%s` is one argument too many for `%s`",
                            o->operands.items[spec->most], spec->name);
    if (o->command == COMMAND_EMIT && !o->output)
        return "`emit` needs a folder to write to: -o DIR";
    if (o->emit.disassemble && strcmp(o->compile.format, "spirv") != 0)
        return "-S has no effect with a format other than spirv";
    if (o->json && o->report)
        return "--json and --report both write to standard output; give one of them";
    if (o->compile.fast_math && o->compile.strict_math)
        return "--fast-math and --strict-math contradict each other; give one of them";
    if (o->cluster && (o->tools.verify || o->watch))
        return "--verify and --watch are for one process; leave out --cluster";
    if (o->has_tolerance && !o->tools.verify)
        return "--tolerance has no effect without --verify";
    if (o->watch && strcmp(o->operands.items[0], "-") == 0)
        return "--watch needs a file, and cannot watch standard input";
    if (o->watch && o->line.frames.window &&
        (o->profile || o->profile_json || o->trace || o->tools.verify))
        return "--watch with --window has no one run to profile, trace or verify";
    return command_check_inputs(&o->line);
}

// An empty entry names nothing. In PATH it is the current folder, which nobody means.
static void add_module_folders(Options *o, const char *list)
{
    while (list && *list) {
        size_t length = strcspn(list, ":");
        if (length > 0)
            vec_push(o->arena, &o->module_folders, arena_copy(o->arena, list, length));
        list += length + (list[length] == ':');
    }
}

// Adds what follows from the command and the environment.
static void complete(Options *o)
{
    o->compile.definitions = o->definitions.items;
    o->compile.definition_count = o->definitions.count;
    add_module_folders(o, environment_text("GPUC_PATH"));
    o->compile.module_folders = o->module_folders.items;
    o->compile.module_folder_count = o->module_folders.count;
    o->compile.check_only = o->command == COMMAND_CHECK && !o->report && !o->tools.for_webgpu;
    if (o->command == COMMAND_EMIT && !o->compile.format)
        o->compile.format = FORMATS->name;
    o->tools.guard = o->arena->guard;
    o->tools.shares_definitions = o->command == COMMAND_CHECK;
    o->tools.tests = o->command == COMMAND_TEST                            ? TESTS_EXPORTED
                     : o->command == COMMAND_CHECK && !o->tools.for_webgpu ? TESTS_KEPT
                                                                           : TESTS_DROPPED;
    o->tools.tuner.searches = o->command == COMMAND_TUNE;
    o->tools.ir_dump = o->dump_ir ? stderr : NULL;
    o->tools.verify_ir = environment_switch("GPUC_VERIFY_IR");
    o->tools.force_addresses = environment_switch("GPUC_FORCE_ADDRESSES");
    o->tools.cluster.always_splits = environment_switch("GPUC_ALWAYS_SPLIT");
    o->tools.tuning = environment_text("GPUC_TUNING");
}

const char *options_parse(Arena *arena, int argc, char *const *argv, Options *o)
{
    *o = (Options){
        command_line_of(argc, argv), arena,
        .tools = {.tolerance = DEFAULT_TOLERANCE, .tuner.seconds = DEFAULT_TUNING_SECONDS}};
    const char *problem = NULL;
    for (CommandWord word; !problem && command_next_word(&o->line, OPTIONS, &word);) {
        if (word.name_length > 0)
            problem = read_option(o, &word);
        else if (o->command == COMMAND_NONE)
            problem = read_command(o, word.text);
        else
            vec_push(arena, &o->operands, word.text);
    }
    complete(o);
    return problem || o->line.help || o->version ? problem : check_whole(o);
}

// ---- Help --------------------------------------------------------------------------------------

static void add_help_row(Arena *arena, Text *text, const char *name, const char *operand,
                         const char *help)
{
    const char *usage = arena_printf(arena, "  %s %s", name, operand ? operand : "");
    text_printf(arena, text, "%-*s%s\n", HELP_COLUMN, usage, help);
}

static void add_option_rows(Arena *arena, Text *text, Command command, unsigned skipped)
{
    for (const Option *option = OPTIONS; option->name; option++) {
        if (option->help && applies_to(option, command) && option->commands != skipped)
            add_help_row(arena, text, option->name, option->value, option->help);
    }
}

static void add_overview(Arena *arena, Text *text)
{
    text_printf(arena, text, "usage: gpuc COMMAND [OPTION...]\n\nCommands:\n");
    for (const CommandSpec *spec = COMMANDS; spec < COMMANDS + COUNT_OF(COMMANDS); spec++) {
        if (spec->name)
            add_help_row(arena, text, spec->name, spec->operands, spec->help);
    }
    for (Command command = 0; command < COUNT_OF(COMMANDS); command++) {
        if (command == COMMAND_NONE || command == COMMAND_EXPLAIN)
            continue;
        text_printf(arena, text, "\nOptions of %s:\n", COMMANDS[command].name);
        add_option_rows(arena, text, command, IN_ALL);
    }
    text_printf(arena, text, "\nAnywhere:\n");
}

const char *options_help(Arena *arena, Command command)
{
    Text text = {0};
    const CommandSpec *spec = &COMMANDS[command];
    if (command == COMMAND_NONE)
        add_overview(arena, &text);
    else
        text_printf(arena, &text, "usage: gpuc %s [OPTION...]%s%s\n\n%s.\n\nOptions:\n", spec->name,
                    *spec->operands ? " " : "", spec->operands, spec->help);
    add_option_rows(arena, &text, command, 0);
    text_printf(arena, &text,
                "\n`-` as FILE is standard input. GPUC_DEVICE is the default for --device.\n"
                "Exit status: 0 success, 1 the program is at fault, 2 wrong usage or a bad file,\n"
                "3 the machine cannot do it, 4 a bug in gpuc.\n");
    return text_string(&text);
}

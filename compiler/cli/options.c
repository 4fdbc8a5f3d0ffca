#include "cli/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "core/settings.h"
#include "vm/vm.h"

#define TEXT_OF(macro) QUOTED(macro)
#define QUOTED(tokens) #tokens

enum {
    IN_CHECK = 1 << COMMAND_CHECK,
    IN_RUN = 1 << COMMAND_RUN,
    IN_EMIT = 1 << COMMAND_EMIT,
    IN_DEVICES = 1 << COMMAND_DEVICES,
    IN_COMPILERS = IN_CHECK | IN_RUN | IN_EMIT,
    IN_ALL = (1 << (COMMAND_EXPLAIN + 1)) - 1,
    HELP_COLUMN = 28,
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
    [COMMAND_EMIT] = {"emit", "FILE -o DIR", 1, 1,
                      "Write a program as SPIR-V, C, a web page or shaders"},
    [COMMAND_DEVICES] = {"devices", "", 0, 0, "List the Vulkan devices"},
    [COMMAND_EXPLAIN] = {"explain", "[CODE]", 0, 1, "Explain a diagnostic code, or list them all"},
};

typedef struct {
    Arena *arena;
    Options *options;
    const char *const *next;
    const char *const *end;
    bool has_tolerance;
} Reader;

// ---- Options that take a value. Each reader gives null, or what is wrong. -----------------------

static const char *read_definition(Reader *r, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1])
        return arena_printf(r->arena, "-D takes NAME=VALUE, not `%s`", text);
    Definition definition = {arena_copy(r->arena, text, (size_t)(equals - text)), equals + 1};
    Definitions *all = &r->options->definitions;
    for (size_t i = 0; i < all->count; i++) {
        if (strcmp(all->items[i].name, definition.name) == 0) {
            all->items[i] = definition;
            return NULL;
        }
    }
    vec_push(r->arena, all, definition);
    return NULL;
}

static const char *read_output(Reader *r, const char *text)
{
    r->options->output = text;
    return NULL;
}

static const char *read_depfile(Reader *r, const char *text)
{
    r->options->depfile = text;
    return NULL;
}

static const char *read_trace(Reader *r, const char *text)
{
    r->options->trace = text;
    return NULL;
}

static const char *read_device(Reader *r, const char *text)
{
    r->options->device = text;
    return NULL;
}

static const char *read_format(Reader *r, const char *text)
{
    Text known = {0};
    for (const Format *format = FORMATS; format->name; format++) {
        if (strcmp(text, format->name) == 0) {
            r->options->format = format;
            return NULL;
        }
        text_printf(r->arena, &known, "%s%s", format == FORMATS ? "" : ", ", format->name);
    }
    return arena_printf(r->arena, "`%s` is not a format; --to takes %s", text, text_string(&known));
}

static const char *read_target(Reader *r, const char *text)
{
    r->options->for_webgpu = strcmp(text, "webgpu") == 0;
    if (r->options->for_webgpu || strcmp(text, "vulkan") == 0)
        return NULL;
    return arena_printf(r->arena, "`%s` is not a target; --target takes vulkan or webgpu", text);
}

static const char *read_tolerance(Reader *r, const char *text)
{
    char *end;
    double tolerance = strtod(text, &end);
    if (*end || !isfinite(tolerance) || tolerance < 0)
        return arena_printf(r->arena, "--tolerance takes a number from 0 up, not `%s`", text);
    r->options->tolerance = tolerance;
    r->has_tolerance = true;
    return NULL;
}

static const char *read_frame_count(Reader *r, const char *text)
{
    bool is_valid = setting_frame_count(text, &r->options->frames.count);
    return is_valid ? NULL : arena_printf(r->arena, SETTING_BAD_FRAME_COUNT, text);
}

static const char *read_frame_input(Reader *r, const char *text)
{
    r->options->frames.input = text;
    return NULL;
}

static const char *read_frame_image(Reader *r, const char *text)
{
    r->options->frames.image = text;
    return NULL;
}

const char *options_parse_budget(Arena *arena, const char *origin, const char *text, double *out)
{
    return setting_budget(text, out) ? NULL : arena_printf(arena, SETTING_BAD_BUDGET, origin, text);
}

static const char *read_budget(Reader *r, const char *text)
{
    return options_parse_budget(r->arena, "--max-dispatch-ms", text, &r->options->max_dispatch_ms);
}

static const char *add_feature(Reader *r, const char *name)
{
    uint32_t named = 0;
    Text known = {0};
    for (uint32_t bit = 1; gpuc_feature_name(bit); bit <<= 1) {
        if (strcmp(name, "all") == 0 || strcmp(name, gpuc_feature_name(bit)) == 0)
            named |= bit;
        text_printf(r->arena, &known, "%s, ", gpuc_feature_name(bit));
    }
    r->options->features |= named;
    if (named)
        return NULL;
    return arena_printf(r->arena, "`%s` is not a feature; --features takes %sor all", name,
                        text_string(&known));
}

static const char *read_features(Reader *r, const char *text)
{
    for (;; text++) {
        size_t length = strcspn(text, ",");
        const char *problem = add_feature(r, arena_copy(r->arena, text, length));
        text += length;
        if (problem || !*text)
            return problem;
    }
}

// ---- The table ---------------------------------------------------------------------------------

typedef struct {
    const char *name;
    unsigned commands;
    const char *help; // null if it is not listed
    size_t flag;      // of an option with no value: the offset of its bool in Options
    const char *value;
    const char *(*read)(Reader *r, const char *text);
} OptionSpec;

#define FLAG(field) .flag = offsetof(Options, field)
#define VALUE(name, reader) .value = name, .read = reader

static const OptionSpec OPTIONS[] = {
    {"-D", IN_COMPILERS, "Replace the value of a top-level `const`",
     VALUE("NAME=VALUE", read_definition)},
    {"--json", IN_CHECK | IN_DEVICES, "Write JSON to standard output", FLAG(json)},
    {"--report", IN_CHECK, "Show each loop's grid, buffers and remaining checks", FLAG(report)},
    {"--target", IN_CHECK, "vulkan (the default), or webgpu to check its limits too",
     VALUE("TARGET", read_target)},
    {"--device", IN_RUN, "auto, gpu, software, reference, a number or part of a name",
     VALUE("DEVICE", read_device)},
    {"--verify", IN_RUN, "Compare each launch with the reference device", FLAG(verify)},
    {"--tolerance", IN_RUN,
     "How far floats may differ under --verify (" TEXT_OF(VM_DEFAULT_TOLERANCE) ")",
     VALUE("NUMBER", read_tolerance)},
    {"--window", IN_RUN, "Show a `gpu frame` block live, until the window is closed",
     FLAG(frames.window)},
    {"--frames", IN_RUN, "Repeat a `gpu frame` block N times, 1/60 s apart",
     VALUE("N", read_frame_count)},
    {"--input", IN_RUN, "Take the frames' inputs from a CSV file", VALUE("FILE", read_frame_input)},
    {"--image", IN_RUN, "Save the last canvas as PNG, or each one if FILE has %d",
     VALUE("FILE", read_frame_image)},
    {"--profile", IN_RUN, "Show each line's launches, device time and bytes moved", FLAG(profile)},
    {"--trace", IN_RUN, "Write a Chrome trace of the run", VALUE("FILE", read_trace)},
    {"--max-dispatch-ms", IN_RUN,
     "Slice launches that take longer than this (" TEXT_OF(GPUC_DEFAULT_MAX_DISPATCH_MS) ")",
     VALUE("N", read_budget)},
    {"-o", IN_EMIT, "The folder to write to, which is created if need be",
     VALUE("DIR", read_output)},
    {"--to", IN_EMIT, "spirv (the default), c, wgsl, web, glsl, hlsl or msl",
     VALUE("FORMAT", read_format)},
    {"--features", IN_EMIT, "Assume these device features, separated by commas, or `all`",
     VALUE("LIST", read_features)},
    {"-g", IN_EMIT, "Say in each module which source line an instruction comes from",
     FLAG(source_lines)},
    {"-S", IN_EMIT, "Write each SPIR-V module as text too", FLAG(disassemble)},
    {"--depfile", IN_EMIT, "List the source files in FILE, for make or ninja",
     VALUE("FILE", read_depfile)},
    {"--unchecked", IN_RUN | IN_EMIT, "Leave the index and division checks out of kernels",
     FLAG(unchecked)},
    {"--fast-math", IN_RUN | IN_EMIT, "Let the driver reassociate float arithmetic",
     FLAG(fast_math)},
    {"--no-fuse", IN_COMPILERS, "Give every loop a kernel of its own", FLAG(no_fuse)},
    {"--help", IN_ALL, "Show this text", FLAG(help)},
    {"--version", IN_ALL, "Show the version", FLAG(version)},
    {"-h", IN_ALL, NULL, FLAG(help)},
    {"--dump-ir", IN_COMPILERS, NULL, FLAG(dump_ir)},
};

static bool applies_to(const OptionSpec *spec, Command command)
{
    return spec->commands & 1U << command;
}

// ---- Parsing -----------------------------------------------------------------------------------

const char *options_suggest(Arena *arena, const char *word, const char *const *known, size_t count)
{
    const char *nearest = gpuc_nearest_name(word, known, count);
    return nearest ? arena_printf(arena, "; did you mean `%s`?", nearest) : "";
}

static const char *unknown_option(const Reader *r, const char *name)
{
    const char *known[COUNT_OF(OPTIONS)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        if (applies_to(&OPTIONS[i], r->options->command) && OPTIONS[i].help)
            known[count++] = OPTIONS[i].name;
    }
    const char *hint = options_suggest(r->arena, name, known, count);
    if (!*hint && r->options->command == COMMAND_RUN && name[1] == '-')
        hint =
            arena_printf(r->arena, "; a parameter of the program is given as %s=VALUE", name + 2);
    return arena_printf(r->arena, "unknown option `%s`%s", name, hint);
}

// `attached` is the value that came in the option's own word, or null.
static const char *apply_option(Reader *r, const OptionSpec *spec, const char *attached)
{
    Command command = r->options->command;
    if (!applies_to(spec, command) && command == COMMAND_NONE)
        return arena_printf(r->arena, "%s must follow a command", spec->name);
    if (!applies_to(spec, command))
        return arena_printf(r->arena, "%s is not an option of `%s`", spec->name,
                            COMMANDS[command].name);
    if (!spec->read) {
        *((bool *)r->options + spec->flag) = true;
        return attached ? arena_printf(r->arena, "%s takes no value", spec->name) : NULL;
    }
    const char *value = attached ? attached : r->next < r->end ? *r->next++ : "";
    if (!*value)
        return arena_printf(r->arena, "%s needs a value: %s %s", spec->name, spec->name,
                            spec->value);
    return spec->read(r, value);
}

// `--name`, `--name=value`, `-n` or `-nvalue`.
static const char *read_option(Reader *r, const char *word)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    const char *name = arena_copy(r->arena, word, length);
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        if (strcmp(OPTIONS[i].name, name) == 0)
            return apply_option(r, &OPTIONS[i], word[length] ? word + length + is_long : NULL);
    }
    return unknown_option(r, is_long ? name : word);
}

static const char *read_command(Reader *r, const char *word)
{
    if (strcmp(word, "help") == 0) {
        r->options->help = true;
        return NULL;
    }
    const char *known[COUNT_OF(COMMANDS) - 1];
    for (Command command = COMMAND_CHECK; command < COUNT_OF(COMMANDS); command++) {
        known[command - 1] = COMMANDS[command].name;
        if (strcmp(COMMANDS[command].name, word) == 0) {
            r->options->command = command;
            return NULL;
        }
    }
    const char *guess = strstr(word, ".mi")
                            ? arena_printf(r->arena, "; did you mean `gpuc run %s`?", word)
                            : options_suggest(r->arena, word, known, COUNT_OF(known));
    return arena_printf(r->arena, "unknown command `%s`%s", word, guess);
}

static const char *check_whole(const Reader *r)
{
    const Options *options = r->options;
    const CommandSpec *spec = &COMMANDS[options->command];
    if (options->command == COMMAND_NONE)
        return "a command is needed: check, run, emit, devices or explain";
    if (options->operands.count < spec->fewest)
        return arena_printf(r->arena, "`%s` needs a file: gpuc %s %s", spec->name, spec->name,
                            spec->operands);
    if (options->operands.count > spec->most)
        return arena_printf(r->arena, "`%s` is one argument too many for `%s`",
                            options->operands.items[spec->most], spec->name);
    if (options->command == COMMAND_EMIT && !options->output)
        return "`emit` needs a folder to write to: -o DIR";
    if (options->disassemble && options->format != FORMATS)
        return "-S has no effect with a format other than spirv";
    if (options->json && options->report)
        return "--json and --report both write to standard output; give one of them";
    if (r->has_tolerance && !options->verify)
        return "--tolerance has no effect without --verify";
    if (options->frames.window && options->frames.input)
        return SETTING_TWO_INPUTS;
    return NULL;
}

const char *options_parse(Arena *arena, size_t count, const char *const *words, Options *options)
{
    *options = (Options){.format = FORMATS, .tolerance = VM_DEFAULT_TOLERANCE};
    Reader reader = {arena, options, words, .end = words + count};
    bool only_operands = false;
    const char *problem = NULL;
    while (reader.next < reader.end && !problem) {
        const char *word = *reader.next++;
        if (!only_operands && strcmp(word, "--") == 0)
            only_operands = true;
        else if (!only_operands && word[0] == '-' && word[1])
            problem = read_option(&reader, word);
        else if (options->command == COMMAND_NONE)
            problem = read_command(&reader, word);
        else
            vec_push(arena, &options->operands, word);
    }
    return problem || options->help || options->version ? problem : check_whole(&reader);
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
    for (const OptionSpec *spec = OPTIONS; spec < OPTIONS + COUNT_OF(OPTIONS); spec++) {
        if (spec->help && applies_to(spec, command) && spec->commands != skipped)
            add_help_row(arena, text, spec->name, spec->value, spec->help);
    }
}

static void add_overview(Arena *arena, Text *text)
{
    text_printf(arena, text, "usage: gpuc COMMAND [OPTION...]\n\nCommands:\n");
    for (Command command = COMMAND_CHECK; command < COUNT_OF(COMMANDS); command++) {
        const CommandSpec *spec = &COMMANDS[command];
        add_help_row(arena, text, spec->name, spec->operands, spec->help);
    }
    for (Command command = COMMAND_CHECK; command <= COMMAND_DEVICES; command++) {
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

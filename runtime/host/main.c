// The process of an exported program: its options, its messages and its exit status.
#include <stdio.h>
#include <string.h>

#include "core/utf8.h"
#include "host/command.h"
#include "host/host.h"

enum {
    HELP_COLUMN = 24
};

// The options of `gpuc run` that need no compiler.
static const Option OPTIONS[] = {
    OPTION_DEVICE(0, "auto, gpu, vulkan, software"),
    OPTIONS_OF_FRAMES(0),
    OPTION_BUDGET(0, ""),
    OPTIONS_OF_HELP(0),
    {0},
};

typedef struct {
    const gpuc_program *program;
    void (*script)(gpuc_host *host);
    const char *command;      // as the user typed it
    gpuc_signature signature; // empty if the program has none
    CommandLine line;
    const char **words; // name=value
    size_t word_count;
    size_t validation_messages;
} Process;

// ---- Messages ----------------------------------------------------------------------------------

static void log_line(void *context, gpuc_log_kind kind, const char *line, size_t length)
{
    Process *p = context;
    p->validation_messages += kind == GPUC_LOG_VALIDATION;
    fflush(stdout);
    fputs(kind == GPUC_LOG_TRACE ? "" : "gpuc: ", stderr);
    fwrite(line, 1, length, stderr);
    fputc('\n', stderr);
}

static void put_visibly(const char *text)
{
    for (size_t length = strlen(text); length > 0;) {
        Utf8Character character = utf8_decode(text, length);
        if (character.code != '\n' && character.code != '\t' && utf8_is_control(character.code))
            fputs(UTF8_REPLACEMENT, stderr);
        else
            fwrite(text, 1, character.size, stderr);
        text += character.size;
        length -= character.size;
    }
}

#define complain(status, ...) \
    (fputs("gpuc: error: ", stderr), fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), status)

static ExitStatus report(const gpuc_host *host)
{
    const gpuc_error *error = gpuc_device_error(host->device);
    const gpuc_place *place = host->failure.place;
    if (error->status == GPUC_BAD_REQUEST)
        return complain(EXIT_BAD_REQUEST, "%s", error->message);
    if (place->file) {
        put_visibly(place->file);
        fprintf(stderr, ":%u:%u: ", place->line, place->column);
    }
    fprintf(stderr, "error[%s]: ", host->failure.code);
    put_visibly(error->message);
    fprintf(stderr, "\n%s", place->file ? place->excerpt : "");
    if (error->fix)
        fprintf(stderr, "  fix: %s\n", error->fix);
    return command_exit_status(error->status);
}

static ExitStatus show_help(const Process *p)
{
    size_t size = gpuc_signature_help(NULL, 0, &p->signature, p->command) + 1;
    char *text = malloc(size);
    if (!text)
        return complain(EXIT_MACHINE_FAILURE, "out of memory");
    gpuc_signature_help(text, size, &p->signature, p->command);
    printf("%sOptions:\n", text);
    free(text);
    for (const Option *option = OPTIONS; option->name; option++) {
        if (!option->help)
            continue;
        int width = printf("  %s %s", option->name, option->value ? option->value : "");
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
    return fflush(stdout) == 0 ? EXIT_OK
                               : complain(EXIT_BAD_REQUEST, "cannot write to standard output");
}

// ---- Running -----------------------------------------------------------------------------------

static ExitStatus read_command_line(Process *p)
{
    CommandLine *line = &p->line;
    const char *problem = NULL;
    for (CommandWord word; !problem && command_next_word(line, OPTIONS, &word);) {
        if (word.name_length == 0)
            p->words[p->word_count++] = word.text;
        else if (!word.option || (word.value && !word.option->value))
            return complain(EXIT_BAD_REQUEST, "unknown option `%s`", word.text);
        else if (word.value && !*word.value)
            return complain(EXIT_BAD_REQUEST, "%s needs a value", word.option->name);
        else
            problem = command_apply(line, &word);
    }
    if (!problem)
        problem = command_read_environment(line);
    if (!problem)
        problem = command_check_inputs(line);
    if (line->device.selector && strcmp(line->device.selector, "reference") == 0)
        problem = "the reference device is part of the compiler: use `gpuc run`";
    if (line->device.selector && strcmp(line->device.selector, "model") == 0)
        problem = "the model device is part of the compiler: use `gpuc run`";
    if (line->device.selector && strcmp(line->device.selector, "cpu") == 0)
        problem = "the CPU device needs the compiler: use `gpuc run`";
    return problem ? complain(EXIT_BAD_REQUEST, "%s", problem) : EXIT_OK;
}

static void run_script(gpuc_host *host, void *context)
{
    const Process *p = context;
    host->tags_device = true;
    host->files.commit_early = command_commit_early;
    host_begin_program(host, &p->signature, p->words, p->word_count, p->line.frames);
    p->script(host);
    host_end_program(host);
    host_accept(host, host->last_launch, command_commit(host->outputs));
}

static ExitStatus run(Process *p)
{
    p->line.device.log = log_line;
    p->line.device.log_context = p;
    p->line.frames.title = p->program->name;
    gpuc_device *device;
    if (gpuc_device_create(&p->line.device, &device) != GPUC_OK)
        return complain(EXIT_MACHINE_FAILURE, "out of memory");
    gpuc_host *host;
    ExitStatus status = EXIT_OK;
    if (gpuc_host_create(device, p->program, &host) != GPUC_OK)
        status = complain(EXIT_MACHINE_FAILURE, "%s", gpuc_device_error(device)->message);
    else if (host_run_exported(host, run_script, p) != GPUC_OK)
        status = report(host);
    gpuc_host_destroy(host);
    gpuc_device_destroy(device);
    if (p->validation_messages > 0)
        return complain(EXIT_MACHINE_FAILURE, "the Vulkan validation layer gave messages");
    return status;
}

int gpuc_host_main(const gpuc_program *program, void (*script)(gpuc_host *host), int argc,
                   char **argv)
{
    command_ignore_write_signals();
    Process p = {program, script, .command = argc > 0 ? argv[0] : program->name};
    p.signature = program->signature ? *program->signature : (gpuc_signature){0};
    p.line = command_line_of(argc, argv);
    p.words = calloc((size_t)argc + 1, sizeof *p.words);
    if (!p.words)
        return complain(EXIT_MACHINE_FAILURE, "out of memory");
    ExitStatus status = read_command_line(&p);
    if (status == EXIT_OK)
        status = p.line.help ? show_help(&p) : run(&p);
    free(p.words);
    return (int)status;
}

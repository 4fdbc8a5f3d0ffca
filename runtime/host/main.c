// The process of an exported program: its options, its messages and its exit status.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/fault.h"
#include "core/utf8.h"
#include "host/command.h"
#include "host/host.h"

enum {
    EXIT_PROGRAM_FAULT = 1,
    EXIT_BAD_REQUEST = 2,
    EXIT_MACHINE_FAILURE = 3,
};

typedef struct {
    const gpuc_program *program;
    void (*script)(gpuc_host *host);
    const char *command; // as the user typed it
    CommandLine line;
    size_t validation_messages;
} Process;

static const gpuc_signature *signature_of(const Process *p)
{
    static const gpuc_signature NONE = {0};
    return p->program->signature ? p->program->signature : &NONE;
}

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

static int complain(int status, const char *message)
{
    fprintf(stderr, "gpuc: error: %s\n", message);
    return status;
}

static int report(const gpuc_host *host)
{
    const gpuc_error *error = gpuc_device_error(host->device);
    const gpuc_place *place = host->place;
    if (error->status == GPUC_BAD_REQUEST)
        return complain(EXIT_BAD_REQUEST, error->message);
    if (place->file) {
        put_visibly(place->file);
        fprintf(stderr, ":%u:%u: ", place->line, place->column);
    }
    fprintf(stderr, "error[%s]: ", host->code);
    put_visibly(error->message);
    fprintf(stderr, "\n%s", place->file ? place->excerpt : "");
    if (error->fix)
        fprintf(stderr, "  fix: %s\n", error->fix);
    return fault_blames_program(error->status) ? EXIT_PROGRAM_FAULT : EXIT_MACHINE_FAILURE;
}

static int show_help(const Process *p)
{
    size_t size = gpuc_signature_help(NULL, 0, signature_of(p), p->command) + 1;
    char *text = malloc(size);
    if (!text)
        return complain(EXIT_MACHINE_FAILURE, "out of memory");
    gpuc_signature_help(text, size, signature_of(p), p->command);
    printf("%s%s", text, COMMAND_LINE_HELP);
    free(text);
    return fflush(stdout) == 0 ? EXIT_SUCCESS
                               : complain(EXIT_BAD_REQUEST, "cannot write to standard output");
}

// ---- Running -----------------------------------------------------------------------------------

static void run_script(gpuc_host *host, void *context)
{
    const Process *p = context;
    gpuc_device *device = host->device;
    const gpuc_place *start = p->program->places;
    host->owns_device = true;
    host_accept(host, start, gpuc_outputs_create(device, &host->outputs));
    host_accept(host, start,
                gpuc_arguments_create(device, signature_of(p), p->line.words, p->line.word_count,
                                      &host->arguments));
    gpuc_frames_desc frames = p->line.frames;
    frames.outputs = host->outputs;
    host_accept(host, start, gpuc_frames_create(device, &frames, &host->frames));
    p->script(host);
    host_flush(host);
    host_accept(host, host->last_launch, gpuc_device_wait(device));
    host_accept(host, host->last_launch, gpuc_frames_commit(host->frames));
    host_accept(host, host->last_launch, gpuc_outputs_commit(host->outputs));
}

static int run(Process *p)
{
    p->line.device.log = log_line;
    p->line.device.log_context = p;
    p->line.frames.title = p->program->name;
    gpuc_device *device;
    if (gpuc_device_create(&p->line.device, &device) != GPUC_OK)
        return complain(EXIT_MACHINE_FAILURE, "out of memory");
    gpuc_host *host;
    int status = EXIT_SUCCESS;
    if (gpuc_host_create(device, p->program, &host) != GPUC_OK)
        status = complain(EXIT_MACHINE_FAILURE, gpuc_device_error(device)->message);
    else if (host_run(host, run_script, p) != GPUC_OK)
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
    // A closed pipe or a file that may not grow is then a write that fails.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    Process p = {program, script, .command = argc > 0 ? argv[0] : program->name};
    p.line.words = calloc((size_t)argc + 1, sizeof *p.line.words);
    if (!p.line.words)
        return complain(EXIT_MACHINE_FAILURE, "out of memory");
    command_line_read(&p.line, argc, argv);
    int status = *p.line.problem ? complain(EXIT_BAD_REQUEST, p.line.problem)
                 : p.line.help   ? show_help(&p)
                                 : run(&p);
    free(p.line.words);
    return status;
}

// `gpuc test`: finds the files that have tests, compiles each once, and runs its tests one by one
// on one device. Verdicts go to standard output, and the reasons for them to standard error.
#include <string.h>

#include "check/tree.h"
#include "cli/sessions.h"

typedef struct {
    Cli *cli;
    gpuc_session *session;
    FileNames files;
    ConstantNames constants;
    size_t passed;
    size_t failed;
    size_t refused; // files, whose tests are in neither count
    ExitStatus status;
} TestRun;

static void note_status(TestRun *run, ExitStatus status)
{
    run->status = cli_worse(run->status, status);
}

// By its text, since a file with a syntax error must not lose its tests in silence, and the
// mistakes of a file without any are not this command's business. One that cannot be read is
// reported later.
static bool may_have_tests(Arena *arena, const char *path)
{
    Arena scratch = arena_scratch(arena);
    ReadFailure failure;
    const SourceFile *file = sources_read(&(Sources){.arena = &scratch}, path, &failure);
    bool may_have = !file || strstr(file->text, "@test");
    arena_destroy(&scratch);
    return may_have;
}

static void run_test(TestRun *run, const IrExport *test)
{
    Cli *cli = run->cli;
    AstName name = test->source->name;
    Position place = sources_position(&run->session->compilation.sources, name.span.start);
    ExitStatus status = cli_conclude(cli, run->session, session_run_test(run->session, test));
    cli_print(cli, arena_printf(&cli->arena, "%-4s %s:%u %s\n", status == EXIT_OK ? "ok" : "FAIL",
                                place.file->path, place.line, name.text));
    (*(status == EXIT_OK ? &run->passed : &run->failed))++;
    note_status(run, status);
}

static void run_file(TestRun *run, const char *path)
{
    Cli *cli = run->cli;
    const Compilation *compilation = &run->session->compilation;
    ExitStatus status = cli_conclude(cli, run->session, cli_compile(cli, run->session, path));
    constant_names_add(&cli->arena, &run->constants, compilation->file);
    note_status(run, status);
    if (status != EXIT_OK) {
        cli_print(cli, arena_printf(&cli->arena, "FAIL %s was not compiled\n", path));
        run->refused++;
        return;
    }
    // The module goes if memory runs out.
    for (size_t k = 0; compilation->module && k < compilation->module->exports.count; k++) {
        const IrExport *test = &compilation->module->exports.items[k];
        bool is_wanted = !cli->options.only || strstr(test->source->name.text, cli->options.only);
        if (is_wanted && !cli->output_error)
            run_test(run, test);
    }
}

static void summarize(TestRun *run)
{
    Cli *cli = run->cli;
    const char *only = cli->options.only;
    if (run->passed + run->failed + run->refused == 0) {
        note_status(
            run,
            only ? cli_fail(EXIT_BAD_REQUEST, "no test has `%s` in its name", only)
                 : cli_fail(
                       EXIT_BAD_REQUEST,
                       "found no tests; a test is a function with `@test` on the line above it"));
        return;
    }
    Text line = {0};
    text_printf(&cli->arena, &line, "%zu passed, %zu failed", run->passed, run->failed);
    if (run->refused > 0)
        text_printf(&cli->arena, &line, ", %zu file%s not compiled", run->refused,
                    run->refused == 1 ? "" : "s");
    cli_print(cli, arena_printf(&cli->arena, "%s\n", text_string(&line)));
}

ExitStatus cli_test(Cli *cli)
{
    TestRun run = {.cli = cli};
    run.status = cli_find_sources(cli, may_have_tests, &run.files);
    cli->options.tools.shares_definitions = run.files.count > 1;
    DeviceSession opened = cli_open_device(cli);
    if (opened.problem)
        return cli_close_device(&opened, cli_fail(EXIT_BAD_REQUEST, "%s", opened.problem));
    run.session = opened.session;
    for (size_t k = 0; k < run.files.count && !cli->output_error; k++)
        run_file(&run, run.files.items[k]);
    summarize(&run);
    if (cli->options.tools.shares_definitions)
        note_status(&run, cli_check_definitions(cli, &run.constants));
    return cli_close_device(&opened, run.status);
}

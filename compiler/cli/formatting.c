// `gpuc fmt`: rewrites files, or standard input to standard output. With --check it writes nothing,
// and lists the files that it would change.
#include <string.h>

#include "cli/sessions.h"
#include "core/utf8.h"
#include "diag/render.h"
#include "fmt/fmt.h"

static bool is_unchanged(const SourceFile *source, const Text *formatted)
{
    size_t mark = source->has_byte_order_mark ? strlen(UTF8_BYTE_ORDER_MARK) : 0;
    return formatted->count == mark + source->length &&
           memcmp(text_string(formatted) + mark, source->text, source->length) == 0;
}

static ExitStatus deliver(Cli *cli, Arena *arena, const SourceFile *source, const Text *formatted)
{
    if (!source->is_on_disk && !cli->options.checks_format) {
        cli_write(cli, text_string(formatted), formatted->count);
        return EXIT_OK;
    }
    if (is_unchanged(source, formatted))
        return EXIT_OK;
    if (cli->options.checks_format) {
        cli_print(cli, arena_printf(arena, "%s\n", source->path));
        return EXIT_PROGRAM_FAULT;
    }
    const char *problem =
        files_rewrite(arena, source->path, text_string(formatted), formatted->count);
    return problem ? cli_fail(EXIT_BAD_REQUEST, "%s", problem) : EXIT_OK;
}

static ExitStatus format_file(Cli *cli, Arena *arena, const char *path)
{
    Sources sources = {.arena = arena};
    Diagnostics diags = {.arena = arena, .sources = &sources};
    ReadFailure failure;
    const SourceFile *source = sources_read(&sources, path, &failure);
    if (!source)
        return cli_fail(EXIT_BAD_REQUEST, "cannot read %s: %s", path, failure.cause);
    Text formatted;
    switch (fmt_source(&diags, source, &formatted)) {
    case FMT_OK:
        return deliver(cli, arena, source, &formatted);
    case FMT_REFUSED:
        fputs(diag_render_text(&diags, cli_shows_colour()), stderr);
        return EXIT_PROGRAM_FAULT;
    case FMT_CHANGED_MEANING:
        break;
    }
    return cli_fail(EXIT_BUG, "formatting would change the meaning of %s, which is a bug in gpuc",
                    source->path);
}

ExitStatus cli_fmt(Cli *cli)
{
    FileNames files = {0};
    ExitStatus status = cli_find_sources(cli, NULL, &files);
    if (cli->options.operands.count == 0)
        vec_push(&cli->arena, &files, "-");
    for (size_t k = 0; k < files.count; k++) {
        Arena scratch = arena_scratch(&cli->arena);
        status = cli_worse(status, format_file(cli, &scratch, files.items[k]));
        arena_destroy(&scratch);
    }
    return status;
}

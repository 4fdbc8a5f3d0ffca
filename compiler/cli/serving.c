// `gpuc lsp`: the language server, on standard input and output.
#include <limits.h>
#include <unistd.h>

#include "cli/cli.h"
#include "lsp/lsp.h"

static bool write_message(void *cli, const char *bytes, size_t length)
{
    return cli_write(cli, bytes, length);
}

// Where `make install` puts the library's text, or else the tree that the program was built in.
static const char *find_library_folder(Arena *arena)
{
    static const char *const PLACES[] = {"../share/doc/gpuc", ".."};
    char program[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", program, sizeof program);
    for (size_t i = 0; length > 0 && i < COUNT_OF(PLACES); i++) {
        const char *beside = files_folder_of(arena, arena_copy(arena, program, (size_t)length));
        if (access(arena_printf(arena, "%s/%s/stdlib", beside, PLACES[i]), R_OK) == 0)
            return arena_printf(arena, "%s/%s", beside, PLACES[i]);
    }
    return NULL;
}

// The protocol asks for status 1 unless `shutdown` came first.
ExitStatus cli_lsp(Cli *cli)
{
    const Options *options = &cli->options;
    LspOptions server = {.guard = cli->arena.guard,
                         .input = STDIN_FILENO,
                         .write = write_message,
                         .context = cli,
                         .module_folders = options->module_folders.items,
                         .module_folder_count = options->module_folders.count,
                         .library_folder = find_library_folder(&cli->arena),
                         .tuning = options->tools.tuning};
    return lsp_serve(&server) ? EXIT_OK : EXIT_PROGRAM_FAULT;
}

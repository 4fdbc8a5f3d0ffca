// `gpuc lsp`: the language server, on standard input and output.
#include <unistd.h>

#include "cli/cli.h"
#include "lsp/lsp.h"

static bool write_message(void *cli, const char *bytes, size_t length)
{
    return cli_write(cli, bytes, length);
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
                         .tuning = options->tools.tuning};
    return lsp_serve(&server) ? EXIT_OK : EXIT_PROGRAM_FAULT;
}

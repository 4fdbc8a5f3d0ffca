// The language server: version 3.17 of the Language Server Protocol, over a session for each open
// file. docs/editors.md says what it does.
#ifndef LSP_LSP_H
#define LSP_LSP_H

#include "base/arena.h"

typedef struct {
    Guard *guard; // of the run in which the server is called
    int input;    // a file descriptor
    bool (*write)(void *context, const char *bytes, size_t length); // false ends the server
    void *context;
    const char *const *module_folders;
    size_t module_folder_count;
    const char *library_folder; // that holds a copy of `stdlib/`, for definitions; may be null
    const char *tuning;         // as in EmitOptions
} LspOptions;

// Serves until `exit`, or the end of the input. True if `shutdown` came before that.
bool lsp_serve(const LspOptions *options);

#endif

#include "core/library.h"

#include <dlfcn.h>
#include <string.h>

const char *library_load(const char *const *files, const LibrarySymbol *symbols, void *table)
{
    void *library = NULL;
    for (const char *const *file = files; *file && !library; file++)
        library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return files[0];
    for (const LibrarySymbol *symbol = symbols; symbol->name; symbol++) {
        void *function = dlsym(library, symbol->name);
        if (!function)
            return symbol->name;
        memcpy((char *)table + symbol->offset, &function, sizeof function);
    }
    return NULL;
}

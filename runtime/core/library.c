#include "core/library.h"

#include <dlfcn.h>
#include <string.h>

const char *library_load(const char *const *files, const char *const *names, void *table)
{
    void *library = NULL;
    for (const char *const *file = files; *file && !library; file++)
        library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return files[0];
    for (size_t k = 0; names[k]; k++) {
        void *function = dlsym(library, names[k]);
        if (!function)
            return names[k];
        memcpy((char *)table + k * sizeof function, &function, sizeof function);
    }
    return NULL;
}

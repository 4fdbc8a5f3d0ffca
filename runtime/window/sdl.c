#include "window/sdl.h"

#include <dlfcn.h>
#include <string.h>

static const char *const LIBRARY_NAMES[] = {"libSDL2-2.0.so.0", "libSDL2.so",
                                            "libSDL2-2.0.0.dylib"};

static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

bool sdl_load(Sdl *sdl)
{
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof LIBRARY_NAMES / sizeof *LIBRARY_NAMES; i++)
        library = dlopen(LIBRARY_NAMES[i], RTLD_NOW | RTLD_LOCAL);
    // This function came in the same release as the wheel's fractions.
    bool complete = library && dlsym(library, "SDL_GetTicks64");
#define X(name) complete = complete && find(library, "SDL_" #name, &sdl->name);
    SDL_FUNCTIONS(X)
#undef X
    return complete;
}

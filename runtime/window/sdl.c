#include "window/sdl.h"

#include "core/library.h"

bool sdl_load(Sdl *sdl)
{
    static const char *const FILES[] = {"libSDL2-2.0.so.0", "libSDL2.so", "libSDL2-2.0.0.dylib",
                                        NULL};
#define X(name) {"SDL_" #name, offsetof(Sdl, name)},
    static const LibrarySymbol SYMBOLS[] = {SDL_FUNCTIONS(X){0}};
#undef X
    return library_load(FILES, SYMBOLS, sdl) == NULL;
}

// SDL2, loaded on first use, so that a program with no window needs neither it nor a display.
#ifndef WINDOW_SDL_H
#define WINDOW_SDL_H

#define SDL_MAIN_HANDLED
#define SDL_DISABLE_IMMINTRIN_H // which alone takes longer to compile than the rest of a file
#include <SDL2/SDL.h>

#include "window/frames.h"

// GetTicks64 is never called: it came in the same release as the wheel's fractions.
#define SDL_FUNCTIONS(X)      \
    X(CreateRenderer)         \
    X(CreateTexture)          \
    X(CreateWindow)           \
    X(DestroyRenderer)        \
    X(DestroyWindow)          \
    X(GetCurrentDisplayMode)  \
    X(GetCurrentVideoDriver)  \
    X(GetDisplayUsableBounds) \
    X(GetError)               \
    X(GetRendererOutputSize)  \
    X(GetTicks64)             \
    X(GetWindowDisplayIndex)  \
    X(GetWindowSize)          \
    X(InitSubSystem)          \
    X(PollEvent)              \
    X(Quit)                   \
    X(QuitSubSystem)          \
    X(RenderClear)            \
    X(RenderCopy)             \
    X(RenderPresent)          \
    X(SetHint)                \
    X(SetTextureScaleMode)    \
    X(UpdateTexture)          \
    X(WasInit)

typedef struct {
#define X(name) __typeof__(&SDL_##name) name;
    SDL_FUNCTIONS(X)
#undef X
} Sdl;

#define SDL_OLDEST_VERSION "2.0.18"

// ---- pointer.c: turns pointer events into a frame's inputs, in the units that a browser has ----

// It starts zeroed.
typedef struct {
    bool placed; // it is in the window or being dragged, at (x, y)
    int x;
    int y;
} Pointer;

// `canvas` is where the window shows it. States are set, and motion and pulses are added.
void pointer_apply(Pointer *pointer, const SDL_Event *event, SDL_Rect canvas, gpuc_value *inputs);

#endif

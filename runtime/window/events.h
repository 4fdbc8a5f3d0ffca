// SDL's events as a frame's inputs, in the units that a browser has.
#ifndef WINDOW_EVENTS_H
#define WINDOW_EVENTS_H

#define SDL_MAIN_HANDLED
#define SDL_DISABLE_IMMINTRIN_H // which alone takes longer to compile than the rest of a file
#include <SDL2/SDL.h>

#include "gpuc_frames.h"

// It starts zeroed.
typedef struct {
    bool placed; // it is in the window or being dragged, at (x, y)
    int x;
    int y;
} Pointer;

// `canvas` is where the window shows it. States are set, and motion and pulses are added.
void event_apply(const SDL_Event *event, Pointer *pointer, SDL_Rect canvas, gpuc_value *inputs);

#endif

// Turns a window's pointer events into a frame's inputs, in the units that a browser has.
#ifndef WINDOW_POINTER_H
#define WINDOW_POINTER_H

#include "gpuc_frames.h"
#include "window/sdl.h"

// It starts zeroed.
typedef struct {
    bool placed; // it is in the window or being dragged, at (x, y)
    int x;
    int y;
} Pointer;

// `canvas` is where the window shows it. States are set, and motion and pulses are added.
void pointer_apply(Pointer *pointer, const SDL_Event *event, SDL_Rect canvas, gpuc_value *inputs);

#endif

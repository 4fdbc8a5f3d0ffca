// The pointer's part of a frame's inputs.
#include <math.h>

#include "window/sdl.h"

// A browser counts a notch towards the user as this much, and SDL as -1.
#define WHEEL_NOTCH (-100.0)

static double across(int position, int start, int size)
{
    return fmin(fmax((double)(position - start) / size, 0), 1);
}

static void move_to(Pointer *pointer, int x, int y, SDL_Rect canvas, gpuc_value *inputs)
{
    int right = pointer->placed ? x - pointer->x : 0;
    int down = pointer->placed ? y - pointer->y : 0;
    *pointer = (Pointer){true, x, y};
    inputs[GPUC_FRAME_MOUSE_X].f = across(x, canvas.x, canvas.w);
    inputs[GPUC_FRAME_MOUSE_Y].f = across(y, canvas.y, canvas.h);
    inputs[GPUC_FRAME_MOVE_X].f += (double)right / canvas.w;
    inputs[GPUC_FRAME_MOVE_Y].f += (double)down / canvas.h;
    inputs[GPUC_FRAME_HOVERING].u = SDL_PointInRect(&(SDL_Point){x, y}, &canvas);
    if (inputs[GPUC_FRAME_MOUSE_DOWN].u) {
        inputs[GPUC_FRAME_DRAG_DX].f += right;
        inputs[GPUC_FRAME_DRAG_DY].f -= down;
    }
}

// A click is a press and a release, both on the canvas.
static void press_or_release(const SDL_MouseButtonEvent *button, gpuc_value *inputs)
{
    bool hovering = inputs[GPUC_FRAME_HOVERING].u;
    if (button->state == SDL_RELEASED && inputs[GPUC_FRAME_MOUSE_DOWN].u && hovering) {
        inputs[GPUC_FRAME_CLICKED].u = true;
        inputs[GPUC_FRAME_DOUBLE_CLICKED].u |= button->clicks == 2;
    }
    inputs[GPUC_FRAME_MOUSE_DOWN].u = button->state == SDL_PRESSED && hovering;
}

void pointer_apply(Pointer *pointer, const SDL_Event *event, SDL_Rect canvas, gpuc_value *inputs)
{
    bool is_button = event->type == SDL_MOUSEBUTTONDOWN || event->type == SDL_MOUSEBUTTONUP;
    if (event->type == SDL_MOUSEMOTION) {
        move_to(pointer, event->motion.x, event->motion.y, canvas, inputs);
    } else if (is_button && event->button.button == SDL_BUTTON_LEFT) {
        move_to(pointer, event->button.x, event->button.y, canvas, inputs);
        press_or_release(&event->button, inputs);
    } else if (event->type == SDL_MOUSEWHEEL) {
        inputs[GPUC_FRAME_WHEEL].f += event->wheel.preciseY * WHEEL_NOTCH;
    } else if (event->type == SDL_WINDOWEVENT && event->window.event == SDL_WINDOWEVENT_LEAVE) {
        inputs[GPUC_FRAME_HOVERING].u = false;
        pointer->placed = inputs[GPUC_FRAME_MOUSE_DOWN].u;
    }
}

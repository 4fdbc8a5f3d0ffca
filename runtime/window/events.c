#include "window/events.h"

#include <math.h>

// ---- The pointer -------------------------------------------------------------------------------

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

typedef struct {
    gpuc_frame_field down;
    gpuc_frame_field clicked;
} ButtonFields;

static const ButtonFields BUTTONS[] = {
    [SDL_BUTTON_LEFT] = {GPUC_FRAME_MOUSE_DOWN, GPUC_FRAME_CLICKED},
    [SDL_BUTTON_MIDDLE] = {GPUC_FRAME_MIDDLE_DOWN, GPUC_FRAME_MIDDLE_CLICKED},
    [SDL_BUTTON_RIGHT] = {GPUC_FRAME_RIGHT_DOWN, GPUC_FRAME_RIGHT_CLICKED},
};

// A click is a press and a release, both on the canvas.
static void press_or_release(const SDL_MouseButtonEvent *button, gpuc_value *inputs)
{
    ButtonFields fields = BUTTONS[button->button];
    bool hovering = inputs[GPUC_FRAME_HOVERING].u;
    if (button->state == SDL_RELEASED && inputs[fields.down].u && hovering) {
        inputs[fields.clicked].u = true;
        inputs[GPUC_FRAME_DOUBLE_CLICKED].u |=
            button->button == SDL_BUTTON_LEFT && button->clicks == 2;
    }
    inputs[fields.down].u = button->state == SDL_PRESSED && hovering;
}

// ---- The keyboard ------------------------------------------------------------------------------

// The keys that SDL has other names for.
#define SDL_SCANCODE_DIGIT_0 SDL_SCANCODE_0
#define SDL_SCANCODE_DIGIT_1 SDL_SCANCODE_1
#define SDL_SCANCODE_DIGIT_2 SDL_SCANCODE_2
#define SDL_SCANCODE_DIGIT_3 SDL_SCANCODE_3
#define SDL_SCANCODE_DIGIT_4 SDL_SCANCODE_4
#define SDL_SCANCODE_DIGIT_5 SDL_SCANCODE_5
#define SDL_SCANCODE_DIGIT_6 SDL_SCANCODE_6
#define SDL_SCANCODE_DIGIT_7 SDL_SCANCODE_7
#define SDL_SCANCODE_DIGIT_8 SDL_SCANCODE_8
#define SDL_SCANCODE_DIGIT_9 SDL_SCANCODE_9
#define SDL_SCANCODE_ENTER SDL_SCANCODE_RETURN
#define SDL_SCANCODE_SHIFT SDL_SCANCODE_LSHIFT
#define SDL_SCANCODE_CTRL SDL_SCANCODE_LCTRL
#define SDL_SCANCODE_ALT SDL_SCANCODE_LALT
#define SDL_SCANCODE_EQUAL SDL_SCANCODE_EQUALS
#define SDL_SCANCODE_PAGE_UP SDL_SCANCODE_PAGEUP
#define SDL_SCANCODE_PAGE_DOWN SDL_SCANCODE_PAGEDOWN

// Zero, which is the clock's field, stands for a key that a frame does not have.
static const gpuc_frame_field HELD_KEYS[SDL_NUM_SCANCODES] = {
    [SDL_SCANCODE_KP_ENTER] = GPUC_FRAME_KEYS_ENTER,
    [SDL_SCANCODE_RSHIFT] = GPUC_FRAME_KEYS_SHIFT,
    [SDL_SCANCODE_RCTRL] = GPUC_FRAME_KEYS_CTRL,
    [SDL_SCANCODE_RALT] = GPUC_FRAME_KEYS_ALT,
#define X(unused, name, text) [SDL_SCANCODE_##name] = GPUC_FRAME_KEYS_##name,
    GPUC_KEYS(X, )
#undef X
};

// SDL releases every key when the window loses the focus.
static void strike_or_lift(const SDL_KeyboardEvent *key, gpuc_value *inputs)
{
    gpuc_frame_field held = HELD_KEYS[key->keysym.scancode];
    if (!held)
        return;
    inputs[held].u = key->state == SDL_PRESSED;
    inputs[held - GPUC_FRAME_KEYS_A + GPUC_FRAME_PRESSED_A].u |= inputs[held].u && !key->repeat;
}

// ---- Any event ---------------------------------------------------------------------------------

void event_apply(const SDL_Event *event, Pointer *pointer, SDL_Rect canvas, gpuc_value *inputs)
{
    bool is_button = event->type == SDL_MOUSEBUTTONDOWN || event->type == SDL_MOUSEBUTTONUP;
    if (event->type == SDL_MOUSEMOTION) {
        move_to(pointer, event->motion.x, event->motion.y, canvas, inputs);
    } else if (is_button && event->button.button >= SDL_BUTTON_LEFT &&
               event->button.button <= SDL_BUTTON_RIGHT) {
        move_to(pointer, event->button.x, event->button.y, canvas, inputs);
        press_or_release(&event->button, inputs);
    } else if (event->type == SDL_MOUSEWHEEL) {
        inputs[GPUC_FRAME_WHEEL].f += event->wheel.preciseY * WHEEL_NOTCH;
    } else if (event->type == SDL_KEYDOWN || event->type == SDL_KEYUP) {
        strike_or_lift(&event->key, inputs);
    } else if (event->type == SDL_WINDOWEVENT && event->window.event == SDL_WINDOWEVENT_LEAVE) {
        inputs[GPUC_FRAME_HOVERING].u = false;
        pointer->placed = inputs[GPUC_FRAME_MOUSE_DOWN].u || inputs[GPUC_FRAME_RIGHT_DOWN].u ||
                          inputs[GPUC_FRAME_MIDDLE_DOWN].u;
    }
}

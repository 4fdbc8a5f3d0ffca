// libgpuc's frame driver: how often a frame loop runs, what its `frame` holds, and where its
// canvas goes. docs/frames.md is the user's view.
//
//     bool runs;
//     while (gpuc_frames_next(frames, &runs) == GPUC_OK && runs) {
//         ... gpuc_frames_input, gpuc_launch ...
//         gpuc_frames_show(frames, &canvas);
//     }
//     gpuc_frames_commit(frames);
//
// Failures are described by gpuc_device_error. Nothing here changes the device's counters.
#ifndef GPUC_FRAMES_H
#define GPUC_FRAMES_H

#include "gpuc.h"

#ifdef __cplusplus
extern "C" {
#endif

// Keys are named for their places on a US keyboard, whatever the layout. `x` is passed on.
// clang-format off
#define GPUC_KEYS(key, x)                                                                         \
    key(x, A, "a") key(x, B, "b") key(x, C, "c") key(x, D, "d") key(x, E, "e") key(x, F, "f")     \
    key(x, G, "g") key(x, H, "h") key(x, I, "i") key(x, J, "j") key(x, K, "k") key(x, L, "l")     \
    key(x, M, "m") key(x, N, "n") key(x, O, "o") key(x, P, "p") key(x, Q, "q") key(x, R, "r")     \
    key(x, S, "s") key(x, T, "t") key(x, U, "u") key(x, V, "v") key(x, W, "w") key(x, X, "x")     \
    key(x, Y, "y") key(x, Z, "z") key(x, DIGIT_0, "digit_0") key(x, DIGIT_1, "digit_1")           \
    key(x, DIGIT_2, "digit_2") key(x, DIGIT_3, "digit_3") key(x, DIGIT_4, "digit_4")              \
    key(x, DIGIT_5, "digit_5") key(x, DIGIT_6, "digit_6") key(x, DIGIT_7, "digit_7")              \
    key(x, DIGIT_8, "digit_8") key(x, DIGIT_9, "digit_9") key(x, LEFT, "left")                    \
    key(x, RIGHT, "right") key(x, UP, "up") key(x, DOWN, "down") key(x, SPACE, "space")           \
    key(x, ENTER, "enter") key(x, BACKSPACE, "backspace") key(x, SHIFT, "shift")                  \
    key(x, CTRL, "ctrl") key(x, ALT, "alt") key(x, MINUS, "minus") key(x, EQUAL, "equal")         \
    key(x, COMMA, "comma") key(x, PERIOD, "period") key(x, PAGE_UP, "page_up")                    \
    key(x, PAGE_DOWN, "page_down")
// clang-format on

//    name, text, type
#define GPUC_FRAME_PLAIN_FIELDS(X)            \
    X(TIME, "time", F32)                      \
    X(DT, "dt", F32)                          \
    X(INDEX, "index", I64)                    \
    X(MOUSE_X, "mouse_x", F32)                \
    X(MOUSE_Y, "mouse_y", F32)                \
    X(MOUSE_DOWN, "mouse_down", BOOL)         \
    X(DRAG_DX, "drag_dx", F32)                \
    X(DRAG_DY, "drag_dy", F32)                \
    X(WHEEL, "wheel", F32)                    \
    X(CLICKED, "clicked", BOOL)               \
    X(DOUBLE_CLICKED, "double_clicked", BOOL) \
    X(MOVE_X, "move_x", F32)                  \
    X(MOVE_Y, "move_y", F32)                  \
    X(HOVERING, "hovering", BOOL)             \
    X(RIGHT_DOWN, "right_down", BOOL)         \
    X(RIGHT_CLICKED, "right_clicked", BOOL)   \
    X(MIDDLE_DOWN, "middle_down", BOOL)       \
    X(MIDDLE_CLICKED, "middle_clicked", BOOL)

#define GPUC_FRAME_HELD_KEY(X, name, text) X(KEYS_##name, "keys." text, BOOL)
#define GPUC_FRAME_PRESSED_KEY(X, name, text) X(PRESSED_##name, "pressed." text, BOOL)

// Each key gives two fields, such as GPUC_FRAME_KEYS_SPACE and GPUC_FRAME_PRESSED_SPACE.
#define GPUC_FRAME_FIELDS(X)   \
    GPUC_FRAME_PLAIN_FIELDS(X) \
    GPUC_KEYS(GPUC_FRAME_HELD_KEY, X) GPUC_KEYS(GPUC_FRAME_PRESSED_KEY, X)

typedef enum {
#define GPUC_FRAME_ENUMERATOR(name, text, type) GPUC_FRAME_##name,
    GPUC_FRAME_FIELDS(GPUC_FRAME_ENUMERATOR)
#undef GPUC_FRAME_ENUMERATOR
    GPUC_FRAME_FIELD_COUNT
} gpuc_frame_field;

// With all of it zero, a block runs once with every input zero. The strings must outlive the
// driver.
typedef struct {
    int32_t count;     // frames of each block; 0 for one, or in a window for no limit
    bool window;       // show each frame, and take the inputs from the pointer and the clock
    const char *title; // of the window
    const char *input; // a CSV file of inputs; not with `window`
    const char *image; // a PNG file for the last canvas, or with `%d` in its name for each one
    // Receives the last canvas, so that it is committed with the run's other files. May be null.
    struct gpuc_outputs *outputs;
    const char *video; // a file for every picture, which ffmpeg encodes. It goes to `outputs` too
    uint64_t reserved[3];
} gpuc_frames_desc;

// A buffer as rows of pixels, from the top left. A pixel is `channels` elements in a row or, where
// an element has several fields, the first `channels` fields of one.
typedef struct {
    gpuc_buffer *buffer;
    int64_t width;
    int64_t height;
    int64_t channels; // grey, grey and alpha, RGB or RGBA
    // One channel goes through a colour map, from the frame's lowest value to its highest. Without
    // this, floats run from 0 to 1, a u16 to 65535 and any other integer to 255.
    bool mapped;
} gpuc_canvas;

typedef struct gpuc_frames gpuc_frames;

// Reads `input`, finds the display and starts ffmpeg, so that none fails in the middle of a run.
gpuc_status gpuc_frames_create(gpuc_device *device, const gpuc_frames_desc *desc,
                               gpuc_frames **out);

// Discards the last canvas, unless it has been committed.
void gpuc_frames_destroy(gpuc_frames *frames);

// These two go around a loop that may be left early, or whose frames may show any number of
// pictures. `shows_each_frame` says that every frame ends in one picture, and that the loop runs
// until gpuc_frames_next ends it; such a loop may do without them. Loops do not nest.
gpuc_status gpuc_frames_begin(gpuc_frames *frames, bool shows_each_frame);
void gpuc_frames_end(gpuc_frames *frames);

// Begins a frame, or sets `*runs` to false if the block is over. The call after that begins another
// block, from index 0.
gpuc_status gpuc_frames_next(gpuc_frames *frames, bool *runs);

// The field's value in the current frame.
gpuc_value gpuc_frames_input(const gpuc_frames *frames, gpuc_frame_field field);

// Shows a picture. Only if a window, an image or a video takes the canvas does it wait for the
// device. A numbered image replaces its file at once, as by gpuc_outputs_commit.
gpuc_status gpuc_frames_show(gpuc_frames *frames, const gpuc_canvas *canvas);

// Replaces the files of the last canvas and the video, or leaves that to the commit of `outputs`.
// Call it once, when the whole run has succeeded.
gpuc_status gpuc_frames_commit(gpuc_frames *frames);

#ifdef __cplusplus
}
#endif

#endif

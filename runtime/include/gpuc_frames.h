// libgpuc's frame driver: how often a `gpu frame` block runs, what its `frame` holds, and where its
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

//    name, text, type
#define GPUC_FRAME_FIELDS(X)                  \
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
    X(HOVERING, "hovering", BOOL)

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
    uint64_t reserved[4];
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

// Reads `input` and finds the display, so that neither fails in the middle of a run.
gpuc_status gpuc_frames_create(gpuc_device *device, const gpuc_frames_desc *desc,
                               gpuc_frames **out);

// Discards the last canvas, unless it has been committed.
void gpuc_frames_destroy(gpuc_frames *frames);

// Begins a frame, or sets `*runs` to false if the block is over. The call after that begins another
// block, from index 0.
gpuc_status gpuc_frames_next(gpuc_frames *frames, bool *runs);

// The field's value in the current frame.
gpuc_value gpuc_frames_input(const gpuc_frames *frames, gpuc_frame_field field);

// Ends a frame. Only if a window or an image takes the canvas does it wait for the device. A
// numbered image replaces its file at once, as by gpuc_outputs_commit.
gpuc_status gpuc_frames_show(gpuc_frames *frames, const gpuc_canvas *canvas);

// Replaces the file of the last canvas, or leaves that to the commit of `outputs`. Call it once,
// when the whole run has succeeded.
gpuc_status gpuc_frames_commit(gpuc_frames *frames);

#ifdef __cplusplus
}
#endif

#endif

// The parts of the frame driver, frames.c.
#ifndef WINDOW_FRAMES_H
#define WINDOW_FRAMES_H

#include "core/backend.h"
#include "gpuc_frames.h"

// ---- frames.c ----------------------------------------------------------------------------------

// How a program's numbered frames take their names. Either function may be null.
typedef struct {
    gpuc_status (*admit)(void *context, const char *path);
    void *context;
    gpuc_status (*commit)(gpuc_outputs *outputs); // in the place of gpuc_outputs_commit
} FrameSaver;

void frames_set_saver(gpuc_frames *frames, FrameSaver saver);

typedef struct FrameWindow FrameWindow;

// The window and the clock, which under `--watch` outlive each program's driver. It starts zeroed.
typedef struct {
    FrameWindow *window;
    bool was_closed; // by the user, in the latest loop
    bool is_running; // a loop has begun a frame, and has not ended
    int64_t begun;   // frames of the current loop
    double start;    // of the first frame, in seconds
    gpuc_value inputs[GPUC_FRAME_FIELD_COUNT];
} FrameStage;

// As gpuc_frames_create. With a stage, the first loop goes on from the frame that the stage has
// reached, and only the user closes the window.
gpuc_status frames_create(gpuc_device *device, const gpuc_frames_desc *desc, FrameStage *stage,
                          gpuc_frames **out);

// The most frames that one loop runs.
int64_t frames_of_a_block(const gpuc_frames_desc *desc);

// Whether anything takes the pictures.
static inline bool frames_are_seen(const gpuc_frames_desc *desc)
{
    return desc->window || desc->image || desc->video;
}

// Whether anything takes those of the current frame.
bool frames_take_picture(const gpuc_frames *frames);

// Whether a frame has begun, and its loop has not ended.
bool frames_are_running(const gpuc_frames *frames);

// ---- script.c: inputs from a table, with a row for each frame in which something happens -------

typedef struct Script Script;

// The script must be destroyed whatever the status.
gpuc_status script_load(gpuc_device *device, const char *path, Script **out);
void script_destroy(Script *script);

// Sets the fields that the table has, if it has a row for this frame.
void script_apply(const Script *script, int64_t index, gpuc_value *inputs);

// ---- picture.c: a canvas, read back and turned into 8-bit pixels -------------------------------

enum {
    PICTURE_PIXEL_BYTES = 4
};

// It starts zeroed, and keeps its memory from one frame to the next.
typedef struct {
    size_t width;
    size_t height;
    size_t channels; // that carry information: grey, grey and alpha, RGB or RGBA
    uint8_t *rgba;
    void *elements; // the buffer's, as they were read
    size_t element_bytes;
} FramePicture;

// Waits for the device, and leaves its counters as they were.
gpuc_status picture_take(FramePicture *picture, const gpuc_canvas *canvas);

// Leaves only `channels` bytes of each pixel in `rgba`, as an image file has them.
void picture_pack(FramePicture *picture);

void picture_free(FramePicture *picture);

// ---- snapshot.c: pictures as image files -------------------------------------------------------

// In a file's name, `%d` or `%04d` stands for the picture's number.
bool snapshot_is_numbered(const char *pattern);

// Finds what can be known against writing the first file, before there is a picture.
gpuc_status snapshot_check(gpuc_device *device, const char *pattern);

// Whether one of the first `count` pictures would be the file at `path`, by any of its names.
bool snapshot_would_write(const char *pattern, int64_t count, const char *path);

// Both leave the picture packed. The second replaces the file at once.
gpuc_status snapshot_add(gpuc_outputs *outputs, const char *path, FramePicture *picture);
gpuc_status snapshot_save(gpuc_device *device, const FrameSaver *saver, const char *pattern,
                          int64_t number, FramePicture *picture);

// ---- video.c: pictures as a video file, at 60 a second -----------------------------------------

typedef struct Video Video;

// Starts ffmpeg, and adds its file to `outputs`. The video must be destroyed whatever the status.
gpuc_status video_create(gpuc_device *device, const char *path, gpuc_outputs *outputs, Video **out);
void video_destroy(Video *video);

gpuc_status video_add(Video *video, const FramePicture *picture);

// After this, the outputs may be committed.
gpuc_status video_finish(Video *video);

// ---- window.c: shows pictures at the display's rate, and gathers the user's events -------------

#define NANOSECONDS 1e9 // in a second

// Finds the display. Nothing appears until the first picture, which gives the window its size.
// The window must be destroyed whatever the status.
gpuc_status window_create(gpuc_device *device, const char *title, FrameWindow **out);
void window_destroy(FrameWindow *window);

// Returns when the next frame is due.
gpuc_status window_show(FrameWindow *window, const FramePicture *picture);

// Applies the events since the last call to the frame's fields. False if the user has closed it.
bool window_poll(FrameWindow *window, gpuc_value *inputs);

// The next picture opens it again.
void window_close(FrameWindow *window);

#endif

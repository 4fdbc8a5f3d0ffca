// A canvas, read back and turned into 8-bit pixels.
#ifndef WINDOW_PICTURE_H
#define WINDOW_PICTURE_H

#include "gpuc_frames.h"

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

#endif

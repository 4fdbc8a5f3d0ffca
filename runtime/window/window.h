// A window that shows pictures at the display's rate, and gathers the pointer's events.
#ifndef WINDOW_WINDOW_H
#define WINDOW_WINDOW_H

#include "window/picture.h"

#define NANOSECONDS 1e9 // in a second

typedef struct FrameWindow FrameWindow;

// Finds the display. Nothing appears until the first picture, which gives the window its size.
// The window must be destroyed whatever the status.
gpuc_status window_create(gpuc_device *device, const char *title, FrameWindow **out);
void window_destroy(FrameWindow *window);

// Returns when the next frame is due. Until window_close, every picture has the same size.
gpuc_status window_show(FrameWindow *window, const FramePicture *picture);

// Applies the events since the last call to the pointer's fields. False if the user has closed it.
bool window_poll(FrameWindow *window, gpuc_value *inputs);

// The next picture opens it again.
void window_close(FrameWindow *window);

#endif

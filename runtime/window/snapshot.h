// Pictures as image files. In a file's name, `%d` or `%04d` stands for the picture's number.
#ifndef WINDOW_SNAPSHOT_H
#define WINDOW_SNAPSHOT_H

#include "gpuc_data.h"
#include "window/picture.h"

bool snapshot_is_numbered(const char *pattern);

// Finds what can be known against writing the first file, before there is a picture.
gpuc_status snapshot_check(gpuc_device *device, const char *pattern);

// Leaves the picture packed.
gpuc_status snapshot_add(gpuc_device *device, gpuc_outputs *outputs, const char *pattern,
                         int64_t number, FramePicture *picture);

#endif

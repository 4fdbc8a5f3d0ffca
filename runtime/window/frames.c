// The frame driver.
#include <stdlib.h>

#include "core/backend.h"
#include "gpuc_frames.h"

enum {
    FRAMES_PER_SECOND = 60 // without a window
};

struct gpuc_frames {
    gpuc_device *device;
    gpuc_frames_desc desc;
    int64_t begun; // frames of the current block
    gpuc_value inputs[GPUC_FRAME_FIELD_COUNT];
};

gpuc_status gpuc_frames_create(gpuc_device *device, const gpuc_frames_desc *desc, gpuc_frames **out)
{
    *out = NULL;
    if (desc->window || desc->input || desc->image)
        return device_fail(device, GPUC_INVALID_ARGUMENT, "only a count of frames is supported");
    *out = calloc(1, sizeof **out);
    if (!*out)
        return device_out_of_memory(device);
    **out = (gpuc_frames){.device = device, .desc = *desc};
    return GPUC_OK;
}

void gpuc_frames_destroy(gpuc_frames *frames)
{
    free(frames);
}

gpuc_status gpuc_frames_next(gpuc_frames *frames, bool *runs)
{
    int64_t index = frames->begun;
    *runs = index == 0 || index < frames->desc.count;
    frames->begun = *runs ? index + 1 : 0;
    frames->inputs[GPUC_FRAME_INDEX].i = index;
    frames->inputs[GPUC_FRAME_TIME].f = (float)((double)index / FRAMES_PER_SECOND);
    frames->inputs[GPUC_FRAME_DT].f = index > 0 ? 1.0F / FRAMES_PER_SECOND : 0;
    return GPUC_OK;
}

gpuc_value gpuc_frames_input(const gpuc_frames *frames, gpuc_frame_field field)
{
    return frames->inputs[field];
}

gpuc_status gpuc_frames_show(gpuc_frames *frames, const gpuc_canvas *canvas)
{
    (void)frames;
    (void)canvas;
    return GPUC_OK;
}

gpuc_status gpuc_frames_commit(gpuc_frames *frames)
{
    (void)frames;
    return GPUC_OK;
}

// The frame driver: counts frames, gathers their inputs and hands on their canvas.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend.h"
#include "window/window.h"

#define HEADLESS_RATE 60.0 // frames a second
#define HOW_TO_SEE_IT \
    "the `gpu frame` block runs once; add --window to see it live, or --frames N --image FILE.png"

struct gpuc_frames {
    gpuc_device *device;
    gpuc_frames_desc desc;
    Window *window;
    Picture picture;
    bool has_run;  // a block has begun
    int64_t begun; // frames of the current block
    double start;  // of the first frame, on the window's clock
    gpuc_value inputs[GPUC_FRAME_FIELD_COUNT];
};

gpuc_status gpuc_frames_create(gpuc_device *device, const gpuc_frames_desc *desc, gpuc_frames **out)
{
    *out = NULL;
    if (desc->input || desc->image)
        return device_fail(device, GPUC_INVALID_ARGUMENT, "files are not supported");
    gpuc_frames *frames = calloc(1, sizeof *frames);
    if (!frames)
        return device_out_of_memory(device);
    *frames = (gpuc_frames){.device = device, .desc = *desc};

    gpuc_status status = GPUC_OK;
    if (desc->window)
        status = window_create(device, desc->title, &frames->window);
    if (status != GPUC_OK) {
        gpuc_frames_destroy(frames);
        return status;
    }
    *out = frames;
    return GPUC_OK;
}

void gpuc_frames_destroy(gpuc_frames *frames)
{
    if (!frames)
        return;
    window_destroy(frames->window);
    picture_free(&frames->picture);
    free(frames);
}

// ---- Inputs ------------------------------------------------------------------------------------

// Whether the field keeps its value until something changes it, rather than telling of one frame.
static bool is_state(gpuc_frame_field field)
{
    return field == GPUC_FRAME_MOUSE_X || field == GPUC_FRAME_MOUSE_Y ||
           field == GPUC_FRAME_MOUSE_DOWN || field == GPUC_FRAME_HOVERING;
}

static void begin_inputs(gpuc_frames *frames)
{
    gpuc_value *inputs = frames->inputs;
    int64_t index = frames->begun;
    double earlier = index > 0 ? inputs[GPUC_FRAME_TIME].f : 0;
    for (gpuc_frame_field field = 0; field < GPUC_FRAME_FIELD_COUNT; field++) {
        if (index == 0 || !is_state(field))
            inputs[field] = (gpuc_value){0};
    }
    double now = frames->window ? window_clock() : (double)index / HEADLESS_RATE;
    if (index == 0)
        frames->start = now;
    inputs[GPUC_FRAME_INDEX].i = index;
    inputs[GPUC_FRAME_TIME].f = now - frames->start;
    inputs[GPUC_FRAME_DT].f =
        frames->window || index == 0 ? now - frames->start - earlier : 1 / HEADLESS_RATE;
}

static int64_t frame_limit(const gpuc_frames *frames)
{
    return frames->desc.count > 0 ? frames->desc.count : frames->window ? INT32_MAX : 1;
}

gpuc_status gpuc_frames_next(gpuc_frames *frames, bool *runs)
{
    const gpuc_frames_desc *desc = &frames->desc;
    if (!frames->has_run && desc->count == 0 && !desc->window && !desc->image)
        device_log(frames->device, GPUC_LOG_NOTICE, HOW_TO_SEE_IT, strlen(HOW_TO_SEE_IT));
    frames->has_run = true;

    begin_inputs(frames);
    *runs = frames->begun < frame_limit(frames);
    if (frames->window && frames->begun > 0)
        *runs &= window_poll(frames->window, frames->inputs);
    if (frames->window && !*runs)
        window_close(frames->window);
    frames->begun = *runs ? frames->begun + 1 : 0;
    return GPUC_OK;
}

gpuc_value gpuc_frames_input(const gpuc_frames *frames, gpuc_frame_field field)
{
#define X(name, text, type) GPUC_##type,
    static const gpuc_type TYPES[] = {GPUC_FRAME_FIELDS(X)};
#undef X
    gpuc_value value = frames->inputs[field];
    return TYPES[field] == GPUC_F32 ? (gpuc_value){.f = (float)value.f} : value;
}

// ---- The canvas --------------------------------------------------------------------------------

gpuc_status gpuc_frames_show(gpuc_frames *frames, const gpuc_canvas *canvas)
{
    if (!frames->window)
        return GPUC_OK;
    gpuc_status status = picture_take(&frames->picture, canvas);
    if (status == GPUC_OK)
        status = window_show(frames->window, &frames->picture);
    return status;
}

gpuc_status gpuc_frames_commit(gpuc_frames *frames)
{
    (void)frames;
    return GPUC_OK;
}

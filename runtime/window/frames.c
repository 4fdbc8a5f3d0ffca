// The frame driver: counts frames, gathers their inputs and hands on their canvas.
#include <stdlib.h>

#include "window/frames.h"

#define HEADLESS_RATE 60.0 // frames a second

struct gpuc_frames {
    gpuc_device *device;
    gpuc_frames_desc desc;
    FrameStage *stage;
    FrameStage own_stage; // unless the caller has given one
    Script *script;
    Video *video;
    gpuc_outputs *own_outputs; // likewise
    FrameSaver saver;
    FramePicture picture;
    int64_t pictures;   // taken so far
    bool has_run;       // a loop has begun
    bool may_end_early; // so any picture of the current loop may be its last
};

static gpuc_status open_sources_and_sinks(gpuc_frames *frames)
{
    gpuc_device *device = frames->device;
    gpuc_frames_desc *desc = &frames->desc;
    gpuc_status status = desc->input ? script_load(device, desc->input, &frames->script) : GPUC_OK;
    if (status == GPUC_OK && desc->image)
        status = snapshot_check(device, desc->image);
    if (status == GPUC_OK && (desc->image || desc->video) && !desc->outputs) {
        status = gpuc_outputs_create(device, &frames->own_outputs);
        desc->outputs = frames->own_outputs;
    }
    if (status == GPUC_OK && desc->video)
        status = video_create(device, desc->video, desc->outputs, &frames->video);
    if (status == GPUC_OK && desc->window && !frames->stage->window)
        status = window_create(device, desc->title, &frames->stage->window);
    return status;
}

gpuc_status frames_create(gpuc_device *device, const gpuc_frames_desc *desc, FrameStage *stage,
                          gpuc_frames **out)
{
    *out = NULL;
    if (!reserved_is_clear(desc))
        return reserved_fail(device, "gpuc_frames_desc");
    if (desc->count < 0 || (desc->window && desc->input))
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "frames take no negative count, and no input file with a window");
    gpuc_frames *frames = calloc(1, sizeof *frames);
    if (!frames)
        return device_out_of_memory(device);
    *frames = (gpuc_frames){device, *desc, .stage = stage ? stage : &frames->own_stage};
    gpuc_status status = open_sources_and_sinks(frames);
    if (status == GPUC_OK)
        *out = frames;
    else
        gpuc_frames_destroy(frames);
    return status;
}

gpuc_status gpuc_frames_create(gpuc_device *device, const gpuc_frames_desc *desc, gpuc_frames **out)
{
    return frames_create(device, desc, NULL, out);
}

void gpuc_frames_destroy(gpuc_frames *frames)
{
    if (!frames)
        return;
    window_destroy(frames->own_stage.window);
    script_destroy(frames->script);
    video_destroy(frames->video);
    gpuc_outputs_destroy(frames->own_outputs);
    picture_free(&frames->picture);
    free(frames);
}

void frames_set_saver(gpuc_frames *frames, FrameSaver saver)
{
    frames->saver = saver;
}

// ---- Inputs ------------------------------------------------------------------------------------

// Whether the field keeps its value until something changes it, rather than telling of one frame.
static bool is_state(gpuc_frame_field field)
{
    return field == GPUC_FRAME_MOUSE_X || field == GPUC_FRAME_MOUSE_Y ||
           field == GPUC_FRAME_MOUSE_DOWN || field == GPUC_FRAME_HOVERING ||
           field == GPUC_FRAME_RIGHT_DOWN || field == GPUC_FRAME_MIDDLE_DOWN ||
           (field >= GPUC_FRAME_KEYS_A && field < GPUC_FRAME_PRESSED_A);
}

static void begin_inputs(FrameStage *stage)
{
    gpuc_value *inputs = stage->inputs;
    int64_t index = stage->begun;
    double earlier = index > 0 ? inputs[GPUC_FRAME_TIME].f : 0;
    for (gpuc_frame_field field = 0; field < GPUC_FRAME_FIELD_COUNT; field++) {
        if (index == 0 || !is_state(field))
            inputs[field] = (gpuc_value){0};
    }
    double now = stage->window ? gpuc_clock() / NANOSECONDS : (double)index / HEADLESS_RATE;
    if (index == 0)
        stage->start = now;
    inputs[GPUC_FRAME_INDEX].i = index;
    inputs[GPUC_FRAME_TIME].f = now - stage->start;
    inputs[GPUC_FRAME_DT].f =
        stage->window || index == 0 ? now - stage->start - earlier : 1 / HEADLESS_RATE;
}

int64_t frames_of_a_block(const gpuc_frames_desc *desc)
{
    return desc->count > 0 ? desc->count : desc->window ? INT32_MAX : 1;
}

bool frames_are_running(const gpuc_frames *frames)
{
    return frames->stage->is_running;
}

gpuc_status gpuc_frames_begin(gpuc_frames *frames, bool shows_each_frame)
{
    if (frames_are_running(frames))
        return device_fail(frames->device, GPUC_INVALID_ARGUMENT,
                           "this frame loop begins while another is running, and they do not nest");
    frames->may_end_early = !shows_each_frame;
    frames->stage->was_closed = false;
    return GPUC_OK;
}

void gpuc_frames_end(gpuc_frames *frames)
{
    FrameStage *stage = frames->stage;
    if (stage->window && (stage == &frames->own_stage || stage->was_closed))
        window_close(stage->window);
    stage->begun = 0;
    stage->is_running = frames->may_end_early = false;
}

gpuc_status gpuc_frames_next(gpuc_frames *frames, bool *runs)
{
    const gpuc_frames_desc *desc = &frames->desc;
    if (!frames->has_run && desc->count == 0 && !frames_are_seen(desc))
        device_log_printf(frames->device, GPUC_LOG_NOTICE,
                          "the frame loop runs once; add --window to see it live, or "
                          "--frames N --image FILE.png");
    frames->has_run = true;

    FrameStage *stage = frames->stage;
    begin_inputs(stage);
    if (frames->script)
        script_apply(frames->script, stage->begun, stage->inputs);
    stage->was_closed =
        stage->window && stage->begun > 0 && !window_poll(stage->window, stage->inputs);
    *runs = stage->is_running = stage->begun < frames_of_a_block(desc) && !stage->was_closed;
    if (*runs)
        stage->begun++;
    else
        gpuc_frames_end(frames);
    return GPUC_OK;
}

gpuc_value gpuc_frames_input(const gpuc_frames *frames, gpuc_frame_field field)
{
#define X(name, text, type) GPUC_##type,
    static const gpuc_type TYPES[] = {GPUC_FRAME_FIELDS(X)};
#undef X
    gpuc_value value = frames->stage->inputs[field];
    return TYPES[field] == GPUC_F32 ? (gpuc_value){.f = (float)value.f} : value;
}

// ---- The canvas --------------------------------------------------------------------------------

bool frames_take_picture(const gpuc_frames *frames)
{
    const char *image = frames->desc.image;
    bool may_be_last =
        frames->may_end_early || frames->stage->begun == frames_of_a_block(&frames->desc);
    return frames->stage->window || frames->video ||
           (image && (may_be_last || snapshot_is_numbered(image)));
}

gpuc_status gpuc_frames_show(gpuc_frames *frames, const gpuc_canvas *canvas)
{
    const char *image = frames->desc.image;
    bool saves_each = image && snapshot_is_numbered(image);
    FrameWindow *window = frames->stage->window;
    if (!frames_take_picture(frames))
        return GPUC_OK;
    gpuc_status status = picture_take(&frames->picture, canvas);
    frames->pictures += status == GPUC_OK;
    if (status == GPUC_OK && window)
        status = window_show(window, &frames->picture);
    if (status == GPUC_OK && frames->video)
        status = video_add(frames->video, &frames->picture);
    if (status != GPUC_OK || !saves_each)
        return status;
    return snapshot_save(frames->device, &frames->saver, image, frames->pictures - 1,
                         &frames->picture);
}

gpuc_status gpuc_frames_commit(gpuc_frames *frames)
{
    const gpuc_frames_desc *desc = &frames->desc;
    if ((desc->image || desc->video) && frames->pictures == 0)
        return device_fail(frames->device, GPUC_BAD_REQUEST,
                           "cannot write %s: the program ran no `gpu frame` block, and no `show`",
                           desc->image ? desc->image : desc->video);
    if (!frames->has_run && (desc->count > 0 || desc->window || desc->input))
        device_log_printf(
            frames->device, GPUC_LOG_NOTICE,
            "the program ran no `gpu frame` block or other frame loop, so there were no frames");
    gpuc_status status = desc->image && !snapshot_is_numbered(desc->image)
                             ? snapshot_add(desc->outputs, desc->image, &frames->picture)
                             : GPUC_OK;
    if (status == GPUC_OK && frames->video)
        status = video_finish(frames->video);
    return status == GPUC_OK && frames->own_outputs ? gpuc_outputs_commit(frames->own_outputs)
                                                    : status;
}

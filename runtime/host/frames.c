// The frame loops of host code.
#include "window/frames.h"
#include "host/host.h"

// A library has no driver until it needs one, and its loops run once.
static gpuc_frames *require_driver(gpuc_host *host, const gpuc_place *place)
{
    if (!host->frames)
        host_accept(host, place,
                    gpuc_frames_create(host->device, &(gpuc_frames_desc){0}, &host->frames));
    return host->frames;
}

void gpuc_begin_frames(gpuc_host *host, const gpuc_place *place, bool shows_each_frame)
{
    host_tag(host, place);
    host_accept(host, place, gpuc_frames_begin(require_driver(host, place), shows_each_frame));
}

void gpuc_end_frames(gpuc_host *host)
{
    gpuc_frames_end(host->frames);
}

bool gpuc_next_frame(gpuc_host *host, const gpuc_place *place)
{
    host_flush(host);
    bool runs = false;
    host_accept(host, place, gpuc_frames_next(require_driver(host, place), &runs));
    return runs;
}

gpuc_value gpuc_frame_input(const gpuc_host *host, gpuc_frame_field field)
{
    return gpuc_frames_input(host->frames, field);
}

void gpuc_show_frame(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, gpuc_canvas canvas)
{
    host_tag(host, place);
    if (!frames_are_running(require_driver(host, place))) {
        device_fail(host->device, GPUC_INVALID_ARGUMENT, "`show` is called outside a frame loop");
        host->device->error.fix = "call it inside `for frame in frames()`";
        host_fail(host, place, NULL);
    }
    // A frame that nobody sees has no need to wait.
    if (frames_are_seen(&host->files.frames))
        futures_settle(host);
    host_tag(host, place);
    canvas.buffer = host_require_buffer(host, place, cell);
    host_accept(host, place, gpuc_frames_show(host->frames, &canvas));
}

// Frame blocks, on libgpuc's driver.
#include "vm/machine.h"

bool machine_create_frame_driver(Machine *m)
{
    gpuc_frames_desc desc = m->options->frames;
    desc.outputs = m->outputs;
    return machine_accept(m, gpuc_frames_create(m->device, &desc, &m->frame_driver));
}

bool machine_next_frame(Machine *m, Register *runs)
{
    bool begun = false;
    bool accepted =
        machine_flush(m) && machine_accept(m, gpuc_frames_next(m->frame_driver, &begun));
    runs->u = begun;
    return accepted;
}

bool machine_show_frame(Machine *m, Step step)
{
    gpuc_cell *cell = step_cell(step, IR_CANVAS_BUFFER);
    if (!machine_accept(m, cell_require_buffer(m->device, cell)))
        return false;
    gpuc_canvas canvas = {
        .buffer = cell->contents.buffer,
        .width = step_operand(step, IR_CANVAS_WIDTH).i,
        .height = step_operand(step, IR_CANVAS_HEIGHT).i,
        .channels = step_operand(step, IR_CANVAS_CHANNELS).i,
        .mapped = step.at->source->canvas.mapped,
    };
    return machine_accept(m, gpuc_frames_show(m->frame_driver, &canvas));
}

// What a program has and a library lacks: the parameters of `main`, and output files.
#include "data/formats.h"
#include "host/host.h"
#include "window/frames.h"

void host_begin_program(gpuc_host *host, const gpuc_signature *signature, const char *const *words,
                        size_t word_count, gpuc_frames_desc frames)
{
    gpuc_device *device = host->device;
    host->signature = signature;
    host_accept(host, NULL, gpuc_outputs_create(device, &host->outputs));
    host_accept(host, NULL,
                arguments_create(device, signature, words, word_count, !host->files.are_anothers,
                                 &host->arguments));
    frames.outputs = host->outputs;
    host->files.frames = frames;
    if (!host->files.are_anothers)
        host_accept(host, NULL, host_admit_files(host));
    FrameStage *stage = host->files.live ? &host->files.live->stage : NULL;
    host_accept(host, NULL, frames_create(device, &frames, stage, &host->frames));
    frames_set_saver(host->frames, (FrameSaver){host_admit_frame, host, host->files.commit_early});
}

void host_end_program(gpuc_host *host)
{
    host_wait(host, host->last_launch);
    host_accept(host, host->last_launch, gpuc_frames_commit(host->frames));
}

bool gpuc_main_has(const gpuc_host *host, uint32_t argument)
{
    return gpuc_argument_text(host->arguments, argument) != NULL;
}

gpuc_value gpuc_main_value(const gpuc_host *host, uint32_t argument, uint32_t field)
{
    return gpuc_argument_values(host->arguments, argument)[field];
}

gpuc_string gpuc_main_text(gpuc_host *host, uint32_t argument)
{
    return gpuc_string_from(host, gpuc_argument_text(host->arguments, argument));
}

void gpuc_main_input(gpuc_host *host, uint32_t argument, gpuc_cell *cell, int64_t *sizes)
{
    gpuc_array input = gpuc_argument_take(host->arguments, argument);
    size_t count = 1;
    for (uint32_t axis = 0; axis < input.axes; axis++) {
        sizes[axis] = input.sizes[axis];
        count *= (size_t)sizes[axis];
    }
    gpuc_free(cell);
    cell->contents = (gpuc_contents){{input.data, count}, .capacity = count};
}

// A fault that is still on its way outranks whatever might be wrong with the file.
void gpuc_main_output(gpuc_host *host, const gpuc_place *place, uint32_t argument,
                      const gpuc_cell *cell, const int64_t *sizes)
{
    const gpuc_argument_desc *desc = &host->signature->arguments[argument];
    gpuc_array output = {desc->element, desc->axes, .data = cell->contents.items.data};
    for (uint32_t axis = 0; axis < desc->axes; axis++)
        output.sizes[axis] = sizes[axis];
    host_wait(host, place);
    host_accept(host, place, gpuc_argument_save(host->arguments, argument, host->outputs, &output));
}

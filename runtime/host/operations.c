// The operations of host code on arrays, kernels and frames. Each passes a status to host_accept.
#include <stdlib.h>

#include "core/field.h"
#include "host/host.h"

// Marks the work that follows as coming from `place`.
static gpuc_device *device_at(gpuc_host *host, const gpuc_place *place)
{
    if (host->owns_device)
        gpuc_device_tag(host->device, place);
    return host->device;
}

void gpuc_allocate(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, int64_t count)
{
    host_accept(host, place, cell_allocate(host->device, cell, (size_t)count));
}

void gpuc_resize(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, int64_t count)
{
    host_accept(host, place, cell_resize(host->device, cell, (size_t)count));
}

void gpuc_copy(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from)
{
    host_accept(host, place, cell_copy(device_at(host, place), to, from));
}

void gpuc_upload(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from)
{
    host_accept(host, place, cell_upload(device_at(host, place), to, from));
}

void gpuc_readback(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from,
                   int64_t first, int64_t count)
{
    host_flush(host);
    host_accept(host, place,
                cell_read_back(device_at(host, place), to, from, (size_t)first, (size_t)count));
}

// ---- Launches ----------------------------------------------------------------------------------

static HostKernel *load_kernel(gpuc_host *host, const gpuc_place *place, uint32_t number)
{
    HostKernel *kernel = &host->kernels[number];
    const gpuc_kernel_desc *desc = host->program->kernels[number].desc;
    if (!kernel->buffers)
        kernel->buffers = calloc(desc->buffer_count + 1, sizeof(gpuc_buffer *));
    if (!kernel->targets)
        kernel->targets = calloc(desc->reduction_count + 1, sizeof(void *));
    if (!kernel->buffers || !kernel->targets)
        host_out_of_memory(host);
    if (!kernel->handle)
        host_accept(host, place, gpuc_kernel_create(host->device, desc, &kernel->handle));
    return kernel;
}

static bool needs_addresses(const HostKernel *kernel)
{
    const gpuc_kernel_desc *desc = kernel->handle->desc;
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        if (gpuc_buffer_needs_address(kernel->buffers[k], desc->widened))
            return true;
    }
    return false;
}

static void gather_arguments(gpuc_host *host, const gpuc_place *place, HostKernel *kernel,
                             gpuc_cell *const *cells)
{
    const gpuc_kernel_desc *desc = kernel->handle->desc;
    for (uint32_t k = 0, buffers = 0; k < desc->buffer_count + desc->reduction_count; k++) {
        if (cells[k]->on_device) {
            host_accept(host, place, cell_require_buffer(host->device, cells[k]));
            kernel->buffers[buffers++] = cells[k]->contents.buffer;
        } else {
            kernel->targets[k - buffers] = cells[k]->contents.items.data;
        }
    }
}

void gpuc_dispatch(gpuc_host *host, const gpuc_place *place, uint32_t kernel, const int64_t *shape,
                   gpuc_cell *const *cells, const gpuc_value *values)
{
    host_flush(host);
    HostKernel *loaded = load_kernel(host, place, kernel);
    gather_arguments(host, place, loaded, cells);
    uint32_t twin = host->program->kernels[kernel].addressed;
    gpuc_kernel *handle =
        (twin && needs_addresses(loaded) ? load_kernel(host, place, twin) : loaded)->handle;
    const gpuc_kernel_desc *desc = handle->desc;
    gpuc_launch_desc launch = {
        .buffers = loaded->buffers, .parameters = values, .reductions = loaded->targets};
    for (size_t axis = 0; axis < desc->axes; axis++) {
        launch.start[axis] = shape[2 * axis];
        launch.end[axis] = shape[2 * axis + 1];
    }
    for (size_t axis = 0; desc->axes == 0 && axis < 3; axis++) {
        launch.grid[axis] = shape[axis];
        launch.block[axis] = shape[3 + axis];
    }
    host->last_launch = place;
    device_at(host, place);
    host_accept(host, place, gpuc_launch(handle, &launch));
}

float gpuc_to_f16(double value)
{
    uint16_t half;
    field_store(GPUC_F16, &half, (gpuc_value){.f = value});
    return (float)field_load(GPUC_F16, &half).f;
}

// ---- Frames ------------------------------------------------------------------------------------

// A library has no driver until it needs one, and its blocks run once.
bool gpuc_next_frame(gpuc_host *host, const gpuc_place *place)
{
    host_flush(host);
    if (!host->frames)
        host_accept(host, place,
                    gpuc_frames_create(host->device, &(gpuc_frames_desc){0}, &host->frames));
    bool runs = false;
    host_accept(host, place, gpuc_frames_next(host->frames, &runs));
    return runs;
}

gpuc_value gpuc_frame_input(const gpuc_host *host, gpuc_frame_field field)
{
    return gpuc_frames_input(host->frames, field);
}

void gpuc_show_frame(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, gpuc_canvas canvas)
{
    host_accept(host, place, cell_require_buffer(device_at(host, place), cell));
    canvas.buffer = cell->contents.buffer;
    host_accept(host, place, gpuc_frames_show(host->frames, &canvas));
}

// ---- The parameters of `main` ------------------------------------------------------------------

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
    cell_adopt(cell, &input);
    for (uint32_t axis = 0; axis < input.axes; axis++)
        sizes[axis] = input.sizes[axis];
}

// A fault that is still on its way outranks whatever might be wrong with the file.
void gpuc_main_output(gpuc_host *host, const gpuc_place *place, uint32_t argument,
                      const gpuc_cell *cell, const int64_t *sizes)
{
    const gpuc_argument_desc *desc = &host->program->signature->arguments[argument];
    gpuc_array output = {desc->element, desc->axes, .data = cell->contents.items.data};
    for (uint32_t axis = 0; axis < desc->axes; axis++)
        output.sizes[axis] = sizes[axis];
    host_flush(host);
    host_accept(host, place, gpuc_device_wait(host->device));
    host_accept(
        host, place,
        gpuc_outputs_add(host->outputs, gpuc_argument_text(host->arguments, argument), &output));
}

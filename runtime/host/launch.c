// Launches.
#include "core/field.h"
#include "host/host.h"

gpuc_launch_desc host_describe_launch(gpuc_host *host, const gpuc_place *place, uint32_t axes,
                                      const int64_t *shape, gpuc_cell *const *cells,
                                      size_t cell_count, const gpuc_value *values)
{
    // Compiling a kernel takes a while, and so does any launch that waits.
    host_flush(host);
    if (!heap_reserve(&host->buffers, cell_count) || !heap_reserve(&host->targets, cell_count))
        host_out_of_memory(host);
    for (size_t k = 0, buffers = 0; k < cell_count; k++) {
        if (cells[k]->on_device)
            host->buffers.items[buffers++] = host_require_buffer(host, place, cells[k]);
        else
            host->targets.items[k - buffers] = cells[k]->contents.items.data;
    }
    gpuc_launch_desc launch = {
        .buffers = host->buffers.items, .parameters = values, .reductions = host->targets.items};
    for (size_t axis = 0; axis < axes; axis++) {
        launch.start[axis] = shape[2 * axis];
        launch.end[axis] = shape[2 * axis + 1];
    }
    for (size_t axis = 0; axes == 0 && axis < 3; axis++) {
        launch.grid[axis] = shape[axis];
        launch.block[axis] = shape[3 + axis];
    }
    return launch;
}

bool host_needs_addresses(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch)
{
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        if (gpuc_buffer_needs_address(launch->buffers[k], desc->widened))
            return true;
    }
    return false;
}

void host_launch(gpuc_host *host, const gpuc_place *place, gpuc_kernel *kernel,
                 const gpuc_launch_desc *launch)
{
    if (kernel->desc->trace_count > 0)
        futures_settle(host);
    host->last_launch = place;
    host_tag(host, place);
    host_accept(host, place, gpuc_launch(kernel, launch));
    // The host goes on to use its totals, which are void if an earlier check has failed.
    if (kernel->desc->reduction_count > 0)
        futures_settle(host);
}

float gpuc_to_f16(double value)
{
    return (float)field_round(GPUC_F16, value);
}

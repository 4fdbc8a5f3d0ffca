// Moves data to and from buffers: directly if the memory is mapped and no pending command uses it,
// and otherwise in chunks through the batches' scratch buffers.
#include <inttypes.h>
#include <string.h>

#include "core/field.h"
#include "vulkan/gpu.h"

// Of a slow device, so that a batch of copies keeps within the time budget.
static double copy_time(VkDeviceSize bytes)
{
    const double bytes_per_nanosecond = 8;
    return (double)bytes / bytes_per_nanosecond;
}

static gpuc_status clear(Gpu *gpu, Resource *resource)
{
    if (resource->mapped && queue_has_run(gpu, resource->batch)) {
        memset(resource->mapped, 0, resource->size);
        return GPUC_OK;
    }
    ResourceUse use = {resource, true};
    gpuc_status status = queue_reserve(gpu, &use, 1, copy_time(resource->size), 0, NULL);
    if (status == GPUC_OK)
        gpu->vk.CmdFillBuffer(queue_batch(gpu)->commands, resource->handle, 0, resource->size, 0);
    return status;
}

// Kernels store fields, so padding keeps what it held, and so does the rest of the last word. After
// a failed check a kernel reads element 0, even of an empty array.
static bool needs_zeros(const gpuc_buffer *buffer, VkDeviceSize size)
{
    size_t field_bytes = 0;
    for (uint32_t i = 0; i < buffer->layout.field_count; i++)
        field_bytes += field_size(buffer->layout.fields[i].type);
    return !buffer->is_overwritten || field_bytes * buffer->count < size;
}

gpuc_status transfer_check_size(const gpuc_buffer *buffer, bool addressed)
{
    gpuc_device *device = buffer->device;
    const gpuc_profile *profile = &device->info.profile;
    addressed &= profile->max_addressed_bytes > 0;
    uint64_t limit = addressed ? profile->max_addressed_bytes : profile->max_buffer_bytes;
    if (buffer_bytes(buffer) <= limit)
        return GPUC_OK;
    const char *name = addressed ? "maxMemoryAllocationSize, and 2 GiB at most"
                       : limit + sizeof(uint32_t) >
                               gpu_of(device)->adapter->properties.limits.maxStorageBufferRange
                           ? "maxStorageBufferRange"
                           : "maxMemoryAllocationSize, below maxStorageBufferRange";
    return device_fail(
        device, GPUC_LIMIT_EXCEEDED,
        "`%s` takes %zu bytes%s, but one buffer of %s holds at most %" PRIu64 " (%s)",
        buffer->label, buffer_bytes(buffer),
        buffer->layout.stride > buffer->element.stride ? " when widened to 32 bits" : "",
        device->info.name, limit, name);
}

gpuc_status transfer_create(gpuc_buffer *buffer)
{
    gpuc_device *device = buffer->device;
    if (transfer_check_size(buffer, true) != GPUC_OK)
        return GPUC_LIMIT_EXCEEDED;

    Gpu *gpu = gpu_of(device);
    VkDeviceSize size =
        align_up(larger(buffer_bytes(buffer), buffer->layout.stride), sizeof(uint32_t));
    bool zeroed = needs_zeros(buffer, size);
    // The host fills mapped memory itself, which it cannot do while commands use it. A recording's
    // commands are not ordered after the queue's.
    bool host_fills = gpu->memory.shared && (zeroed || buffer->contents);
    Placement placement = buffer->is_for_host ? FOR_READBACK : FOR_KERNELS;
    bool may_reclaim = !host_fills && !gpu->recording && placement == FOR_KERNELS;
    Resource *resource = may_reclaim ? queue_reclaim(gpu, size) : NULL;
    gpuc_status status =
        resource ? GPUC_OK : queue_allocate(gpu, size, placement, buffer->label, &resource);
    if (status == GPUC_OK && zeroed)
        status = clear(gpu, resource);
    if (status == GPUC_OK)
        buffer->state = resource;
    else
        queue_discard(gpu, resource);
    return status;
}

void transfer_destroy(gpuc_buffer *buffer)
{
    queue_discard(gpu_of(buffer->device), buffer->state);
}

// Records a copy between part of `resource` and a new piece of scratch.
static gpuc_status stage(Gpu *gpu, ResourceUse use, size_t offset, size_t size, void **staged)
{
    Scratch scratch;
    gpuc_status status = queue_reserve(gpu, &use, 1, copy_time(size), size, &scratch);
    if (status != GPUC_OK)
        return status;
    VkCommandBuffer commands = queue_batch(gpu)->commands;
    offset += use.resource->offset;
    if (use.written)
        gpu->vk.CmdCopyBuffer(commands, scratch.range.buffer, use.resource->handle, 1,
                              &(VkBufferCopy){scratch.range.offset, offset, size});
    else
        gpu->vk.CmdCopyBuffer(commands, use.resource->handle, scratch.range.buffer, 1,
                              &(VkBufferCopy){offset, scratch.range.offset, size});
    *staged = scratch.mapped;
    return GPUC_OK;
}

gpuc_status transfer_write(gpuc_buffer *buffer, size_t offset, size_t size, const void *data)
{
    Gpu *gpu = gpu_of(buffer->device);
    Resource *resource = buffer->state;
    if (resource->mapped && queue_has_run(gpu, resource->batch)) {
        memcpy((char *)resource->mapped + offset, data, size);
        return GPUC_OK;
    }
    for (size_t done = 0; done < size; done += STAGING_BYTES) {
        size_t chunk = smaller(size - done, STAGING_BYTES);
        void *staged;
        gpuc_status status =
            stage(gpu, (ResourceUse){resource, true}, offset + done, chunk, &staged);
        if (status != GPUC_OK)
            return status;
        memcpy(staged, (const char *)data + done, chunk);
    }
    return GPUC_OK;
}

// The host copies one chunk out of its batch's scratch while the device fills the other batch's.
static gpuc_status read_staged(Gpu *gpu, Resource *resource, size_t offset, size_t size, char *data)
{
    void *arrived = NULL;
    for (size_t done = 0, asked = 0; done < size;) {
        size_t chunk = smaller(size - asked, STAGING_BYTES);
        void *staged = NULL;
        gpuc_status status =
            chunk > 0 ? stage(gpu, (ResourceUse){resource, false}, offset + asked, chunk, &staged)
                      : GPUC_OK;
        if (status == GPUC_OK)
            status = queue_flush(gpu, chunk > 0 ? 1 : 0);
        if (status != GPUC_OK)
            return status;
        if (arrived)
            memcpy(data + done, arrived, asked - done);
        done = asked;
        asked += chunk;
        arrived = staged;
    }
    return GPUC_OK;
}

gpuc_status transfer_read(gpuc_buffer *buffer, size_t offset, size_t size, void *data)
{
    Gpu *gpu = gpu_of(buffer->device);
    Resource *resource = buffer->state;
    if (!resource->mapped || !queue_has_run(gpu, resource->batch))
        return read_staged(gpu, resource, offset, size, data);
    VkResult result =
        buffer->is_for_host ? resource_invalidate(gpu, resource, resource->size) : VK_SUCCESS;
    memcpy(data, (char *)resource->mapped + offset, size);
    return api_check(gpu->owner, result, "read a buffer");
}

gpuc_status transfer_copy(Gpu *gpu, Resource *to, Resource *from)
{
    const ResourceUse uses[] = {{to, true}, {from, false}};
    gpuc_status status = queue_reserve(gpu, uses, 2, copy_time(to->size), 0, NULL);
    if (status != GPUC_OK)
        return status;
    bool timed =
        stopwatch_start(gpu, (Timing){.event = {GPUC_EVENT_COPY, .bytes = to->size}}, false);
    gpu->vk.CmdCopyBuffer(queue_batch(gpu)->commands, from->handle, to->handle, 1,
                          &(VkBufferCopy){from->offset, to->offset, to->size});
    stopwatch_stop(gpu, timed);
    return GPUC_OK;
}

// Records into a caller's command buffer, as gpuc_vulkan.h describes. While it lasts, a recording
// is the device's backend. Its commands may run any number of times, so all that they read stays
// with it, and each is followed by a barrier.
//
// A buffer from before the recording gets its first contents at once, as it would have had by then.
// One that was created during it gets them from the commands, anew at each run.
#include <stdlib.h>
#include <string.h>

#include "core/heap.h"
#include "vulkan/dispatch.h"

// What one command keeps alive. Any part may be null.
typedef struct {
    Resource *memory;
    VkDescriptorPool pool;
    const gpuc_kernel *checked; // then `memory` begins with its fault record
} Retained;

struct gpuc_recording {
    Gpu *gpu;
    VkCommandBuffer commands;
    Backend backend;
    const Backend *usual;
    HEAP_LIST(Retained) kept;
};

static gpuc_recording *recording_of(const gpuc_device *device)
{
    return gpu_of(device)->recording;
}

static void record_barrier(const gpuc_recording *r)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask =
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
    };
    r->gpu->vk.CmdPipelineBarrier(r->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                  VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                                  0, 1, &barrier, 0, NULL, 0, NULL);
}

// A new entry with `size` bytes that the host can reach. Null after a failure.
static Retained *keep(gpuc_recording *r, size_t size)
{
    Retained retained = {0};
    if (!heap_reserve(&r->kept, r->kept.count + 1))
        device_out_of_memory(r->gpu->owner);
    else if (queue_allocate(r->gpu, size, FOR_HOST, "a recording", &retained.memory) == GPUC_OK)
        return memcpy(&r->kept.items[r->kept.count++], &retained, sizeof retained);
    return NULL;
}

static gpuc_status refuse(gpuc_device *device, const char *what)
{
    device_fail(device, GPUC_INVALID_ARGUMENT,
                "%s cannot be recorded, since it needs results on the host", what);
    device->error.fix = "do this outside gpuc_recording_begin and gpuc_recording_end";
    return GPUC_INVALID_ARGUMENT;
}

// ---- Buffers -----------------------------------------------------------------------------------

static bool gets_first_contents_now(const gpuc_buffer *buffer)
{
    return !buffer->resident && buffer->birth != buffer->device->era;
}

static gpuc_status create_buffer(gpuc_buffer *buffer)
{
    gpuc_recording *r = recording_of(buffer->device);
    gpuc_status status = r->usual->buffer_create(buffer);
    if (status != GPUC_OK || gets_first_contents_now(buffer))
        return status;
    const Resource *resource = buffer->state;
    r->gpu->vk.CmdFillBuffer(r->commands, resource->handle, 0, resource->size, 0);
    record_barrier(r);
    return GPUC_OK;
}

// With no memory to remember it, it is lost rather than pulled from under the commands.
static void destroy_buffer(gpuc_buffer *buffer)
{
    gpuc_recording *r = recording_of(buffer->device);
    if (heap_reserve(&r->kept, r->kept.count + 1))
        r->kept.items[r->kept.count++] = (Retained){.memory = buffer->state};
}

static void record_copy(const gpuc_recording *r, const Resource *to, const Resource *from,
                        size_t offset, size_t size)
{
    r->gpu->vk.CmdCopyBuffer(r->commands, from->handle, to->handle, 1,
                             &(VkBufferCopy){from->offset, to->offset + offset, size});
    record_barrier(r);
}

static gpuc_status write_buffer(gpuc_buffer *buffer, size_t offset, size_t size, const void *data)
{
    gpuc_recording *r = recording_of(buffer->device);
    if (gets_first_contents_now(buffer))
        return r->usual->buffer_write(buffer, offset, size, data);
    const Retained *staged = keep(r, size);
    if (!staged)
        return buffer->device->error.status;
    memcpy(staged->memory->mapped, data, size);
    record_copy(r, buffer->state, staged->memory, offset, size);
    return GPUC_OK;
}

static gpuc_status copy_buffer(gpuc_buffer *to, gpuc_buffer *from)
{
    record_copy(recording_of(to->device), to->state, from->state, 0, buffer_bytes(to));
    return GPUC_OK;
}

static gpuc_status refuse_to_wait(gpuc_device *device)
{
    return refuse(device, "reading or waiting");
}

// ---- Launches ----------------------------------------------------------------------------------

static gpuc_status launch_kernel(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    if (kernel->desc->reduction_count > 0 || kernel->desc->trace_count > 0)
        return refuse(kernel->device,
                      kernel->desc->trace_count > 0 ? "a kernel with `trace`" : "a reduction");
    return recording_of(kernel->device)->usual->launch(kernel, launch);
}

gpuc_status recording_dispatch(const LaunchJob *job, const gpuc_parameter_header *header,
                               const uint32_t groups[3])
{
    Gpu *gpu = job->gpu;
    gpuc_recording *r = gpu->recording;
    const VulkanProgram *program = job->kernel->state;
    Retained *retained = keep(r, dispatch_memory_bytes(job->kernel->desc));
    if (!retained)
        return gpu->owner->error.status;
    VkResult result = descriptors_create_pool(gpu, program->family, 1, &retained->pool);
    if (result != VK_SUCCESS)
        return api_check(gpu->owner, result, "bind a kernel's buffers");

    retained->checked = job->kernel->desc->site_count > 0 ? job->kernel : NULL;
    Scratch memory = {resource_range(gpu, retained->memory), retained->memory->mapped};
    VkDescriptorSet set = VK_NULL_HANDLE;
    gpuc_status status =
        dispatch_bind(job, header, (DispatchSpace){r->commands, memory, retained->pool, &set});
    if (status != GPUC_OK)
        return status;
    gpu->vk.CmdBindPipeline(r->commands, VK_PIPELINE_BIND_POINT_COMPUTE, job->pipeline->handle);
    gpu->vk.CmdDispatch(r->commands, groups[0], groups[1], groups[2]);
    record_barrier(r);
    return GPUC_OK;
}

// ---- The life of a recording -------------------------------------------------------------------

gpuc_status gpuc_recording_begin(gpuc_device *device, VkCommandBuffer commands,
                                 gpuc_recording **out)
{
    *out = NULL;
    Gpu *gpu = gpu_of(device);
    if (!device->open || !gpu_is_adopted(gpu) || !commands || gpu->recording)
        return device_fail(
            device, GPUC_INVALID_ARGUMENT,
            "recording needs an adopted device that is not recording, and a command buffer");
    gpuc_recording *r = malloc(sizeof *r);
    if (!r)
        return device_out_of_memory(device);
    *r = (gpuc_recording){gpu, commands, *device->backend, .usual = device->backend};
    r->backend.buffer_create = create_buffer;
    r->backend.buffer_destroy = destroy_buffer;
    r->backend.buffer_write = write_buffer;
    r->backend.buffer_copy = copy_buffer;
    r->backend.launch = launch_kernel;
    r->backend.wait = refuse_to_wait;
    r->backend.finish = NULL;
    device->backend = &r->backend;
    device->era++;
    record_barrier(r);
    *out = gpu->recording = r;
    return GPUC_OK;
}

// What libgpuc has queued itself must run before the commands do. A failure sticks to the queue.
void gpuc_recording_end(gpuc_recording *recording)
{
    Gpu *gpu = recording->gpu;
    if (gpu->recording != recording)
        return;
    gpu->recording = NULL;
    gpu->owner->backend = recording->usual;
    queue_drain(gpu);
}

gpuc_status gpuc_recording_check(gpuc_recording *recording)
{
    Gpu *gpu = recording->gpu;
    gpuc_status status = queue_drain(gpu);
    for (size_t k = 0; k < recording->kept.count; k++) {
        const Retained *retained = &recording->kept.items[k];
        if (!retained->checked)
            continue;
        queue_read_fault(gpu, &(FaultSlot){retained->checked, .record = retained->memory->mapped});
        memset(retained->memory->mapped, 0, sizeof(gpuc_fault_record));
    }
    return status == GPUC_OK ? queue_report_fault(gpu) : status;
}

void gpuc_recording_destroy(gpuc_recording *recording)
{
    if (!recording)
        return;
    gpuc_recording_end(recording);
    Gpu *gpu = recording->gpu;
    for (size_t k = 0; k < recording->kept.count; k++) {
        gpu->vk.DestroyDescriptorPool(gpu->device, recording->kept.items[k].pool, NULL);
        queue_discard(gpu, recording->kept.items[k].memory);
    }
    free(recording->kept.items);
    free(recording);
}

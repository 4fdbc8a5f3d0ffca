// Batches commands, and places a barrier only between commands that conflict. Every barrier covers
// all memory, and one ends each batch, so a resource needs to know only whether it was read or
// written since the last. Each dispatch has a fault record of its own, read when its batch has run.
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vulkan/gpu.h"

enum {
    MAX_GARBAGE_BYTES = 32 << 20,
    DEVICE_STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
    HOST_ACCESS = VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT,
    DEVICE_READS = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT,
    DEVICE_WRITES = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
};

static CommandBatch *batch_numbered(Gpu *gpu, uint64_t number)
{
    return &gpu->queue.batches[number % BATCH_COUNT];
}

CommandBatch *queue_batch(Gpu *gpu)
{
    return batch_numbered(gpu, gpu->queue.current);
}

size_t queue_command_place(Gpu *gpu)
{
    return gpu->queue.current % BATCH_COUNT * BATCH_COMMANDS + queue_batch(gpu)->used.commands - 1;
}

bool queue_has_run(const Gpu *gpu, uint64_t batch)
{
    return batch <= gpu->queue.finished;
}

// ---- Faults ------------------------------------------------------------------------------------

void queue_read_fault(Gpu *gpu, const FaultSlot *slot)
{
    PendingFault *fault = &gpu->queue.fault;
    if (fault->status != GPUC_OK)
        return;
    fault_read_record(fault, slot->kernel, *slot->record);
    fault->launch = slot->launch;
}

gpuc_status queue_report_fault(Gpu *gpu)
{
    return fault_report(&gpu->queue.fault, gpu->owner);
}

void queue_forget_fault(Gpu *gpu)
{
    fault_forget(&gpu->queue.fault);
}

// ---- The life of a batch -----------------------------------------------------------------------

void queue_barrier(Gpu *gpu, bool with_host)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = DEVICE_WRITES,
        .dstAccessMask = DEVICE_READS | DEVICE_WRITES | (with_host ? HOST_ACCESS : 0),
    };
    gpu->vk.CmdPipelineBarrier(queue_batch(gpu)->commands, DEVICE_STAGES,
                               DEVICE_STAGES | (with_host ? VK_PIPELINE_STAGE_HOST_BIT : 0), 0, 1,
                               &barrier, 0, NULL, 0, NULL);
}

static VkResult begin(Gpu *gpu)
{
    CommandBatch *batch = queue_batch(gpu);
    VkResult result = gpu->vk.ResetCommandPool(gpu->device, batch->pool, 0);
    if (result == VK_SUCCESS)
        result = gpu->vk.ResetFences(gpu->device, 1, &batch->fence);
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return result == VK_SUCCESS ? gpu->vk.BeginCommandBuffer(batch->commands, &info) : result;
}

static VkResult submit(Gpu *gpu)
{
    CommandBatch *batch = queue_batch(gpu);
    queue_barrier(gpu, true);
    gpu->queue.epoch++;
    VkResult result = gpu->vk.EndCommandBuffer(batch->commands);
    if (result == VK_SUCCESS)
        result = resource_flush(gpu, batch->scratch, batch->used.scratch);
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &batch->commands};
    batch->stopwatch.submitted = gpuc_clock();
    if (result == VK_SUCCESS)
        result = gpu->vk.QueueSubmit(gpu->queue.handle, 1, &info, batch->fence);
    gpu->queue.current++;
    return result;
}

static void destroy_garbage(Gpu *gpu, CommandBatch *batch)
{
    while (batch->garbage) {
        Resource *resource = batch->garbage;
        batch->garbage = resource->next_garbage;
        gpu->queue.garbage_bytes -= resource->size;
        resource_destroy(gpu, resource);
    }
}

static VkResult finish_oldest(Gpu *gpu)
{
    Queue *queue = &gpu->queue;
    CommandBatch *batch = batch_numbered(gpu, queue->finished + 1);
    // A driver may shorten the timeout to the longest that it supports.
    VkResult result = VK_TIMEOUT;
    while (result == VK_TIMEOUT)
        result = gpu->vk.WaitForFences(gpu->device, 1, &batch->fence, VK_TRUE, UINT64_MAX);
    if (result == VK_SUCCESS)
        result = resource_invalidate(gpu, batch->scratch, batch->used.scratch);
    if (result == VK_SUCCESS)
        result = stopwatch_read(gpu, &batch->stopwatch);
    if (result != VK_SUCCESS)
        return result;
    for (uint32_t i = 0; i < batch->used.slots; i++)
        queue_read_fault(gpu, &batch->slots[i]);
    destroy_garbage(gpu, batch);
    memset(&batch->used, 0, sizeof batch->used);
    queue->finished++;
    return VK_SUCCESS;
}

static gpuc_status check_failure(Gpu *gpu, const char *action)
{
    if (gpu->queue.failure != VK_ERROR_DEVICE_LOST)
        return api_check(gpu->owner, gpu->queue.failure, action);
    const CommandBatch *running = batch_numbered(gpu, gpu->queue.finished + 1);
    device_fail(gpu->owner, GPUC_DEVICE_LOST, "the device was lost while it ran this%s",
                running->used.mixed_tags ? ", or shorter work that was submitted with it" : "");
    gpu->owner->error.tag = running->used.longest_tag;
    gpu->owner->error.fix = "a watchdog resets a card that stays busy for seconds: give each "
                            "iteration less work, or lower `--max-dispatch-ms`";
    return GPUC_DEVICE_LOST;
}

gpuc_status queue_flush(Gpu *gpu, uint64_t running)
{
    Queue *queue = &gpu->queue;
    if (queue->failure == VK_SUCCESS && queue_batch(gpu)->used.commands > 0)
        queue->failure = submit(gpu);
    while (queue->failure == VK_SUCCESS && queue->finished + running + 1 < queue->current)
        queue->failure = finish_oldest(gpu);
    return check_failure(gpu, "run the pending launches");
}

gpuc_status queue_drain(Gpu *gpu)
{
    return queue_flush(gpu, 0);
}

// ---- Recording ---------------------------------------------------------------------------------

double queue_target_time(const Gpu *gpu)
{
    return gpu->owner->desc.max_dispatch_ms * 1e6 / 2;
}

static void note_command(CommandBatch *batch, const void *tag, double nanoseconds)
{
    batch->used.mixed_tags |= batch->used.commands > 0 && tag != batch->used.longest_tag;
    if (nanoseconds >= batch->used.longest_time) {
        batch->used.longest_time = nanoseconds;
        batch->used.longest_tag = tag;
    }
    batch->used.time += nanoseconds;
    batch->used.commands++;
}

// Orders the next command after the earlier ones that it conflicts with.
static void synchronize(Gpu *gpu, const ResourceUse *uses, size_t count)
{
    Queue *queue = &gpu->queue;
    for (const ResourceUse *use = uses; use < uses + count; use++) {
        if (use->resource->write_epoch == queue->epoch ||
            (use->written && use->resource->read_epoch == queue->epoch)) {
            queue_barrier(gpu, false);
            queue->epoch++;
        }
    }
    for (const ResourceUse *use = uses; use < uses + count; use++) {
        *(use->written ? &use->resource->write_epoch : &use->resource->read_epoch) = queue->epoch;
        use->resource->batch = queue->current;
    }
}

gpuc_status queue_reserve(Gpu *gpu, const ResourceUse *uses, size_t use_count, double nanoseconds,
                          size_t scratch_bytes, Scratch *scratch)
{
    Queue *queue = &gpu->queue;
    CommandBatch *batch = queue_batch(gpu);
    if (batch->used.commands == BATCH_COMMANDS ||
        batch->used.scratch + scratch_bytes > SCRATCH_BYTES ||
        batch->used.time + nanoseconds > queue_target_time(gpu)) {
        queue_flush(gpu, BATCH_COUNT - 1);
        batch = queue_batch(gpu);
    }
    if (queue->failure == VK_SUCCESS && batch->used.commands == 0)
        queue->failure = begin(gpu);
    if (queue->failure != VK_SUCCESS)
        return check_failure(gpu, "queue a command");

    note_command(batch, gpu->owner->tag, nanoseconds);
    synchronize(gpu, uses, use_count);
    if (scratch)
        *scratch = (Scratch){{batch->scratch->handle, batch->used.scratch, scratch_bytes},
                             (char *)batch->scratch->mapped + batch->used.scratch};
    batch->used.scratch += align_up(scratch_bytes, SCRATCH_ALIGNMENT);
    assert(batch->used.scratch <= SCRATCH_BYTES);
    return GPUC_OK;
}

// ---- Resources ---------------------------------------------------------------------------------

gpuc_status queue_allocate(Gpu *gpu, VkDeviceSize size, Placement placement, const char *label,
                           Resource **out)
{
    *out = NULL;
    if (gpu->queue.garbage_bytes <= MAX_GARBAGE_BYTES &&
        resource_create(gpu, size, placement, out) == VK_SUCCESS)
        return GPUC_OK;
    gpuc_status status = queue_drain(gpu);
    if (status != GPUC_OK)
        return status;

    char action[256];
    snprintf(action, sizeof action, "allocate %" PRIu64 " bytes for `%s`", size, label);
    return api_check(gpu->owner, resource_create(gpu, size, placement, out), action);
}

Resource *queue_reclaim(Gpu *gpu, VkDeviceSize size)
{
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        Resource **link = &gpu->queue.batches[i].garbage;
        for (; *link; link = &(*link)->next_garbage) {
            Resource *resource = *link;
            if (resource->size != size || resource->wrapped || resource->placement != FOR_KERNELS)
                continue;
            *link = resource->next_garbage;
            gpu->queue.garbage_bytes -= size;
            return resource;
        }
    }
    return NULL;
}

void queue_discard(Gpu *gpu, Resource *resource)
{
    if (!resource || queue_has_run(gpu, resource->batch)) {
        resource_destroy(gpu, resource);
        return;
    }
    CommandBatch *batch = batch_numbered(gpu, resource->batch);
    resource->next_garbage = batch->garbage;
    batch->garbage = resource;
    gpu->queue.garbage_bytes += resource->size;
}

// ---- Starting and stopping ---------------------------------------------------------------------

static VkResult create_batch(Gpu *gpu, CommandBatch *batch)
{
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                    .queueFamilyIndex = gpu->adapter->queue_family};
    VkResult result = API_CREATE(gpu, CommandPool, &pool, &batch->pool);
    VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = batch->pool,
                                            .commandBufferCount = 1};
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (result == VK_SUCCESS)
        result = gpu->vk.AllocateCommandBuffers(gpu->device, &commands, &batch->commands);
    if (result == VK_SUCCESS)
        result = API_CREATE(gpu, Fence, &fence, &batch->fence);
    if (result == VK_SUCCESS)
        result = stopwatch_create(gpu, &batch->stopwatch);
    if (result == VK_SUCCESS)
        result = resource_create(gpu, SCRATCH_BYTES, FOR_READBACK, &batch->scratch);
    return result;
}

gpuc_status queue_start(Gpu *gpu, VkQueue handle)
{
    Queue *queue = &gpu->queue;
    *queue = (Queue){.handle = handle, .current = 1, .epoch = 1};
    VkResult result = VK_SUCCESS;
    for (size_t i = 0; result == VK_SUCCESS && i < BATCH_COUNT; i++)
        result = create_batch(gpu, &queue->batches[i]);
    return api_check(gpu->owner, result, "prepare the device's queue");
}

void queue_stop(Gpu *gpu)
{
    gpu->vk.QueueWaitIdle(gpu->queue.handle);
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        CommandBatch *batch = &gpu->queue.batches[i];
        gpu->vk.DestroyCommandPool(gpu->device, batch->pool, NULL);
        gpu->vk.DestroyFence(gpu->device, batch->fence, NULL);
        gpu->vk.DestroyQueryPool(gpu->device, batch->stopwatch.pool, NULL);
        destroy_garbage(gpu, batch);
        resource_destroy(gpu, batch->scratch);
    }
    queue_forget_fault(gpu);
}

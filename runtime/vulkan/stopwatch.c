// A timestamp is written once all earlier commands have ended. The device's clock is laid beside
// the host's by taking a batch to start when it was submitted, or when the one before it ended.
#include <math.h>

#include "vulkan/gpu.h"

VkResult stopwatch_create(Gpu *gpu, Stopwatch *stopwatch)
{
    if (gpu->adapter->timestamp_bits == 0)
        return VK_SUCCESS;
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = 2 * BATCH_COMMANDS};
    return API_CREATE(gpu, QueryPool, &info, &stopwatch->pool);
}

bool stopwatch_start(Gpu *gpu, Timing timing, bool needed)
{
    if (!needed && !device_is_profiled(gpu->owner))
        return false;
    CommandBatch *batch = queue_batch(gpu);
    Stopwatch *stopwatch = &batch->stopwatch;
    uint32_t query = 2 * stopwatch->count;
    timing.event.tag = gpu->owner->tag;
    stopwatch->timings[stopwatch->count++] = timing;
    // Commands that overlapped would be charged with each other's time.
    if (device_is_profiled(gpu->owner))
        queue_barrier(gpu, false);
    if (stopwatch->pool) {
        gpu->vk.CmdResetQueryPool(batch->commands, stopwatch->pool, query, 2);
        gpu->vk.CmdWriteTimestamp(batch->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                  stopwatch->pool, query);
    }
    return true;
}

void stopwatch_stop(Gpu *gpu, bool started)
{
    CommandBatch *batch = queue_batch(gpu);
    if (started && batch->stopwatch.pool)
        gpu->vk.CmdWriteTimestamp(batch->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                  batch->stopwatch.pool, 2 * batch->stopwatch.count - 1);
}

// Fills `offsets` with the time from the first timestamp to each. The counter may wrap.
static VkResult read_timestamps(Gpu *gpu, const Stopwatch *stopwatch, double *offsets)
{
    uint64_t ticks[2 * BATCH_COMMANDS];
    uint32_t count = 2 * stopwatch->count;
    VkResult result = gpu->vk.GetQueryPoolResults(
        gpu->device, stopwatch->pool, 0, count, count * sizeof *ticks, ticks, sizeof *ticks,
        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    uint64_t mask = UINT64_MAX >> (64 - gpu->adapter->timestamp_bits);
    double period = gpu->adapter->properties.limits.timestampPeriod;
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
        offsets[i] = (double)((ticks[i] - ticks[0]) & mask) * period;
    return result;
}

// Without timestamps, the commands share the time until the host saw their batch end.
static void share_time(const Stopwatch *stopwatch, double elapsed, double *offsets)
{
    for (size_t i = 0; i < stopwatch->count; i++) {
        offsets[2 * i] = elapsed * (double)i / stopwatch->count;
        offsets[2 * i + 1] = elapsed * (double)(i + 1) / stopwatch->count;
    }
}

VkResult stopwatch_read(Gpu *gpu, Stopwatch *stopwatch)
{
    if (stopwatch->count == 0)
        return VK_SUCCESS;
    Queue *queue = &gpu->queue;
    double origin = fmax(stopwatch->submitted, queue->busy_until);
    double offsets[2 * BATCH_COMMANDS] = {0};
    VkResult result = VK_SUCCESS;
    if (stopwatch->pool)
        result = read_timestamps(gpu, stopwatch, offsets);
    else
        share_time(stopwatch, gpuc_clock() - origin, offsets);

    for (size_t i = 0; result == VK_SUCCESS && i < stopwatch->count; i++) {
        Timing *timing = &stopwatch->timings[i];
        timing->event.start = origin + offsets[2 * i];
        timing->event.duration = queue->last_timing = offsets[2 * i + 1] - offsets[2 * i];
        queue->busy_until = origin + offsets[2 * i + 1];
        if (timing->pace)
            pace_finish_timing(timing->pace, timing->event.duration);
        device_report(gpu->owner, &timing->event);
    }
    stopwatch->count = 0;
    return result;
}

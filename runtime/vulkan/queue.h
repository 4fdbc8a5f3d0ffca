// Commands on their way to the device, in batches: the host records one while the other runs.
#ifndef VULKAN_QUEUE_H
#define VULKAN_QUEUE_H

#include "core/fault.h"
#include "vulkan/memory.h"
#include "vulkan/pace.h"

enum {
    BATCH_COUNT = 2,
    BATCH_COMMANDS = 64,
    PENDING_COMMANDS = BATCH_COUNT * BATCH_COMMANDS,
    SCRATCH_BYTES = 2 << 20,
    SCRATCH_ALIGNMENT = 256,           // the most that a device may demand of a descriptor's offset
    UNIFORM_UNIT = 16,                 // some drivers check a uniform block's bounds in these
    STAGING_BYTES = SCRATCH_BYTES / 2, // the most data that one command may carry
};

// ---- stopwatch.c: times commands, for the pace of kernels and for the caller's profile ---------

typedef struct {
    gpuc_event event;
    Pace *pace; // told how long it took; may be null
} Timing;

typedef struct {
    VkQueryPool pool; // null if the queue has no timestamps
    double submitted; // on the host's clock
    uint32_t count;
    Timing timings[BATCH_COMMANDS];
} Stopwatch;

// The batch destroys the pool with its other objects.
VkResult stopwatch_create(Gpu *gpu, Stopwatch *stopwatch);

// These go around a command of the current batch. It is timed if `needed`, or for a profile.
// stopwatch_stop takes what stopwatch_start gave.
bool stopwatch_start(Gpu *gpu, Timing timing, bool needed);
void stopwatch_stop(Gpu *gpu, bool started);

// Passes on the times of a batch that has run, and empties the stopwatch.
VkResult stopwatch_read(Gpu *gpu, Stopwatch *stopwatch);

// ---- queue.c -----------------------------------------------------------------------------------

// Where one dispatch reports a failed check.
typedef struct {
    const gpuc_kernel *kernel;
    const gpuc_fault_record *record;
    uint64_t launch; // its number
} FaultSlot;

typedef struct {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
    Resource *scratch; // staged data, parameter blocks and fault records
    Resource *garbage; // to destroy when the batch has run
    struct {
        uint32_t commands;
        uint32_t slots;
        size_t scratch;
        VkPipeline pipeline; // the one that is bound
        double time;         // that the commands are expected to take
        // The longest command takes the blame for a lost device.
        double longest_time;
        const void *longest_tag;
        bool mixed_tags;
    } used;
    FaultSlot slots[BATCH_COMMANDS];
    Stopwatch stopwatch;
} CommandBatch;

typedef struct {
    VkQueue handle;
    CommandBatch batches[BATCH_COUNT];
    uint64_t current;  // the number of the batch being recorded; the first is 1
    uint64_t finished; // the number of the last batch that has run
    uint64_t epoch;    // advances at each barrier that resolves a conflict or ends a batch
    VkDeviceSize garbage_bytes;
    double last_timing; // the duration of the last timed command that has run
    double busy_until;  // its end, on the host's clock
    VkResult failure;   // once it is set, the queue does nothing more
    PendingFault fault;
} Queue;

// Part of the current batch's scratch buffer.
typedef struct {
    VkDescriptorBufferInfo range;
    void *mapped;
} Scratch;

typedef struct {
    Resource *resource;
    bool written;
} ResourceUse;

gpuc_status queue_start(Gpu *gpu, VkQueue handle);
void queue_stop(Gpu *gpu); // accepts a half-started queue

// The nanoseconds that a submission should take, which leaves room for a poor prediction.
double queue_target_time(const Gpu *gpu);

// Makes room for one command, which the caller then records into queue_batch()->commands. It is
// expected to take `nanoseconds`, and comes after the earlier commands that its `uses` conflict
// with. `scratch` may be null if it needs no bytes.
gpuc_status queue_reserve(Gpu *gpu, const ResourceUse *uses, size_t use_count, double nanoseconds,
                          size_t scratch_bytes, Scratch *scratch);
CommandBatch *queue_batch(Gpu *gpu);

// Of the command just reserved: below PENDING_COMMANDS, and no other pending command's.
size_t queue_command_place(Gpu *gpu);

// Orders the next command, and perhaps the host, after all earlier commands.
void queue_barrier(Gpu *gpu, bool with_host);

bool queue_has_run(const Gpu *gpu, uint64_t batch);

// Submits what has been recorded, and waits until at most `running` batches are left.
gpuc_status queue_flush(Gpu *gpu, uint64_t running);

// Runs all that has been recorded. A fault stays pending.
gpuc_status queue_drain(Gpu *gpu);

// Makes the fault in the record pending, if it holds one and none is pending yet.
void queue_read_fault(Gpu *gpu, const FaultSlot *slot);

// Makes a pending fault the device's error.
gpuc_status queue_report_fault(Gpu *gpu);
void queue_forget_fault(Gpu *gpu);

// resource_create, which first waits for discarded memory if there is much or it is needed.
gpuc_status queue_allocate(Gpu *gpu, VkDeviceSize size, Placement placement, const char *label,
                           Resource **out);

// Takes back a discarded resource FOR_KERNELS of this size, or gives null. Pending commands still
// use it, and new ones are ordered after those.
Resource *queue_reclaim(Gpu *gpu, VkDeviceSize size);

// Destroys the resource once the commands that use it have run. It may be null.
void queue_discard(Gpu *gpu, Resource *resource);

#endif

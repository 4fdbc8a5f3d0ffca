// Commands on their way to the device, in batches: the host records one while the other runs.
//
// To record a command: queue_reserve, then queue_synchronize, then the command itself into
// queue_batch()->commands.
#ifndef VULKAN_QUEUE_H
#define VULKAN_QUEUE_H

#include "vulkan/memory.h"
#include "vulkan/stopwatch.h"

enum {
    BATCH_COUNT = 2,
    PENDING_COMMANDS = BATCH_COUNT * BATCH_COMMANDS,
    SCRATCH_BYTES = 2 << 20,
    SCRATCH_ALIGNMENT = 256,           // the most that a device may demand of a descriptor's offset
    UNIFORM_UNIT = 16,                 // some drivers check a uniform block's bounds in these
    STAGING_BYTES = SCRATCH_BYTES / 2, // the most data that one command may carry
};

// Where one dispatch reports a failed check.
typedef struct {
    const gpuc_kernel *kernel;
    const gpuc_fault_record *record;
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

// The earliest fault that has not been reported.
typedef struct {
    gpuc_status status; // GPUC_OK for none
    char *message;
    const gpuc_kernel *kernel;
    const gpuc_site *site;
} PendingFault;

typedef struct {
    VkQueue handle;
    CommandBatch batches[BATCH_COUNT];
    uint64_t current;  // the number of the batch being recorded; the first is 1
    uint64_t finished; // the number of the last batch that has run
    uint64_t epoch;    // advances at each barrier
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

gpuc_status queue_start(Gpu *gpu, VkQueue handle);
void queue_stop(Gpu *gpu); // accepts a half-started queue

// The nanoseconds that a submission should take, which leaves room for a poor prediction.
double queue_target_time(const Gpu *gpu);

// Makes room for one command, which is expected to take `nanoseconds`. It may then take one piece
// of scratch, of `scratch_bytes`.
gpuc_status queue_reserve(Gpu *gpu, size_t scratch_bytes, double nanoseconds);
CommandBatch *queue_batch(Gpu *gpu);

// Of the command just reserved: below PENDING_COMMANDS, and no other pending command's.
size_t queue_command_place(Gpu *gpu);

Scratch queue_scratch(Gpu *gpu, size_t size);

typedef struct {
    Resource *resource;
    bool written;
} ResourceUse;

// Orders the next command after the earlier ones that it conflicts with.
void queue_synchronize(Gpu *gpu, const ResourceUse *uses, size_t count);

// Orders the next command after all earlier ones.
void queue_barrier(Gpu *gpu);

bool queue_has_run(const Gpu *gpu, uint64_t batch);

// Submits what has been recorded, and waits for all that was submitted before it.
gpuc_status queue_advance(Gpu *gpu);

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

// Destroys the resource once the commands that use it have run. It may be null.
void queue_discard(Gpu *gpu, Resource *resource);

#endif

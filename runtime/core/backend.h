// What lies under gpuc.h: the objects themselves, and the table of a backend that runs kernels.
//
// The core validates arguments, converts elements, keeps the counters and holds a buffer's contents
// until a kernel needs them. A backend sees only valid calls, on bytes in the device's layout.
#ifndef CORE_BACKEND_H
#define CORE_BACKEND_H

#include <stdatomic.h>

#include "core/array_memory.h"
#include "core/kernel_memory.h"
#include "gpuc.h"

// Where a `forall` can be cut without changing one bit of its results. Axes are as in the source.
typedef struct {
    // Without reductions, any box whose sides begin at multiples of this, counted from the launch's
    // start, can be a launch of its own. With reductions, the launch is a row of such tiles.
    uint64_t tile[3];
    unsigned tile_order[3]; // the axes along which those follow each other, the fastest first
    // A tile is a row of *parts* with so many iterations, each of which leaves reduce_group_bytes
    // of partial records.
    uint64_t part_iterations;
} LaunchCuts;

// Some parts of a launch with reductions. Only these run, and their records are not folded.
typedef struct {
    uint64_t first;
    uint64_t end;
    char *records;           // has a place for those of every part
    uint64_t skipped_groups; // at the start of the current dispatch; for the backend
} LaunchShare;

// Calls take effect in the order in which they are made. A call that fails says why through
// device_fail. Nothing but `list` and `close` is called until `open` has succeeded.
typedef struct {
    size_t state_size; // of device->state, which starts zeroed
    // Kernels work on buffer->contents, which `buffer_create` provides and a resident buffer keeps.
    // The core then needs none of the other functions for buffers.
    bool works_in_place;

    gpuc_status (*list)(gpuc_device *device, const gpuc_device_info **list, size_t *count);
    gpuc_status (*open)(gpuc_device *device); // fills in device->info
    void (*close)(gpuc_device *device);       // also if it was never opened; may be null

    // Sets buffer->state, and makes buffer_bytes(buffer) bytes of zeros. The size may be zero.
    gpuc_status (*buffer_create)(gpuc_buffer *buffer);
    void (*buffer_destroy)(gpuc_buffer *buffer);
    gpuc_status (*buffer_write)(gpuc_buffer *buffer, size_t offset, size_t size, const void *data);
    // Comes only after a `wait`, with no launch in between.
    gpuc_status (*buffer_read)(gpuc_buffer *buffer, size_t offset, size_t size, void *data);
    gpuc_status (*buffer_copy)(gpuc_buffer *to, gpuc_buffer *from);

    // May set kernel->state. The device has the features that the descriptor asks for.
    gpuc_status (*kernel_create)(gpuc_kernel *kernel);
    void (*kernel_destroy)(gpuc_kernel *kernel); // may be null

    // The buffers are resident, the launch has at least one thread, and every iteration or global
    // index fits 32 bits. Reductions are folded into their targets before it returns. A fault may
    // be returned at once, or by a later call.
    gpuc_status (*launch)(gpuc_kernel *kernel, const gpuc_launch_desc *launch);
    gpuc_status (*wait)(gpuc_device *device);
    // As `wait`, but a fault stays pending, and `*faulted` becomes the number of its launch. Null
    // unless `launch` honours gpuc_kernel.kept_records.
    gpuc_status (*finish)(gpuc_device *device, uint64_t *faulted);
    // For a `forall` that is not empty. Null unless `launch` honours gpuc_kernel.share.
    LaunchCuts (*find_cuts)(const gpuc_kernel *kernel, const gpuc_launch_desc *launch);
} Backend;

#define NO_LAUNCH UINT64_MAX // later than any

// Stands between the core and the backend's `launch`, which it calls itself.
typedef struct {
    gpuc_status (*launch)(void *context, gpuc_kernel *kernel, const gpuc_launch_desc *launch);
    void *context;
} LaunchWrapper;

enum {
    COUNTER_COUNT = GPUC_COUNTER_RELEASES + 1
};

// A process among those of a cluster that could all take the same devices, or the same cores.
typedef struct {
    uint32_t place;
    uint32_t count; // 0 outside a cluster
} Neighbours;

typedef struct InputLooks InputLooks;

struct gpuc_device {
    const Backend *backend;
    void *state;           // the backend's
    LaunchWrapper wrapper; // optional; may be set at any time
    gpuc_device_desc desc; // with its own copy of the selector, which is never null
    bool open;
    atomic_bool is_interrupted; // whatever may run long looks at this, and gives up
    bool may_hold_fault;        // false if no launch since the last wait can have faulted
    // Null unless the device's kernels are compiled for it once it is open. Gives false if there is
    // no C compiler, and otherwise opens the CPU device in the place of this backend.
    bool (*turn_to_cpu)(gpuc_device *device, gpuc_status *status);
    Neighbours on_machine; // this and the next are set before it is opened
    Neighbours on_cores;
    gpuc_device_info info;
    int64_t counters[COUNTER_COUNT];
    gpuc_error error;
    char *message; // what error.message points to
    const void *tag;
    uint64_t launches;        // so far, which is the number of the latest
    uint64_t reported_launch; // the one that has faulted, if `error` is its fault
    uint64_t era;             // a backend may advance it, to tell later buffers from earlier ones
    Spares spares;
    // Of the program's input images, for every image that it writes: see data/look.h.
    InputLooks *input_looks;
    void (*forget_input_looks)(gpuc_device *device); // set with them
};

struct gpuc_buffer {
    gpuc_device *device;
    void *state; // the backend's
    char *label;
    size_t count;
    gpuc_element element; // as declared
    gpuc_element layout;  // on the device; set once `resident`
    uint32_t widened;     // what decided that layout
    bool resident;        // the backend holds the contents
    bool pinned;          // and they are a caller's, so their layout cannot change
    uint64_t birth;       // the device's era when it was created
    bool uploaded;        // as the counters see it
    bool uncounted;       // the program does not know of it, so no counter does
    bool is_overwritten;  // before it is read, so it need not start as zeros on the device
    bool is_overwritten_unless_fault; // the same, on a device where a fault ends all work
    bool is_for_host;    // it is small, and the host reads all that kernels write to it
    void *contents;      // until it is resident: laid out as `element`, or null for zeros
    size_t room;         // the bytes of `contents`
    bool is_lent;        // they are a host array's, which will free them
    bool is_callers;     // nor may they be moved to align them
    bool is_copied;      // they are a copy that no event has reported yet
    void *holdings;      // from malloc: which ranks of a cluster have which elements; may be null
    gpuc_field fields[]; // of `element`, then of `layout`
};

struct gpuc_kernel {
    gpuc_device *device;
    void *state; // the backend's
    const gpuc_kernel_desc *desc;
    void *context;       // the creator's, for its own backend or wrapper
    gpuc_buffer *tables; // may be null
    uint32_t spilled_words;
    gpuc_buffer *kept_records; // during kernel_launch_keeping
    LaunchShare *share;        // during a launch that ranks share
};

// gpuc_device_create on any backend.
gpuc_status device_create(const gpuc_device_desc *desc, const Backend *backend, gpuc_device **out);

// gpuc_kernel_create, with kernel->context set before the backend sees the kernel.
gpuc_status kernel_create(gpuc_device *device, const gpuc_kernel_desc *desc, KernelMemory memory,
                          void *context, gpuc_kernel **out);

// gpuc_launch for one dispatch with reductions, on a backend that has `finish`. It does not wait,
// and leaves the partial records in a buffer of reduce_buffer_bytes in place of folding them.
gpuc_status kernel_launch_keeping(gpuc_kernel *kernel, const gpuc_launch_desc *launch,
                                  gpuc_buffer *records);

// Replaces device->error and returns `status`. The caller may then set error.fix and error.site.
gpuc_status device_fail(gpuc_device *device, gpuc_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// The same, taking over a message from malloc. It may be null.
gpuc_status device_fail_with(gpuc_device *device, gpuc_status status, char *message);

gpuc_status device_out_of_memory(gpuc_device *device);

static inline bool device_is_interrupted(const gpuc_device *device)
{
    return atomic_load_explicit(&device->is_interrupted, memory_order_relaxed);
}

// Fails with GPUC_INTERRUPTED if it is.
gpuc_status device_check_interrupt(gpuc_device *device);

// As gpuc_device_wait, but only if a launch since the last wait could have faulted.
gpuc_status device_wait_for_faults(gpuc_device *device);

// A descriptor ends in `reserved`, which later versions turn into fields. So a caller that has set
// any of it was built for a later libgpuc, and wants something that this one cannot do.
#define reserved_is_clear(desc) \
    reserved_words_are_clear((desc)->reserved, sizeof(desc)->reserved / sizeof(uint64_t))
bool reserved_words_are_clear(const uint64_t *words, size_t count);
gpuc_status reserved_fail(gpuc_device *device, const char *type);

void device_log(gpuc_device *device, gpuc_log_kind kind, const char *line, size_t length);
void device_log_printf(gpuc_device *device, gpuc_log_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bool device_is_profiled(const gpuc_device *device)
{
    return device->desc.observer.event;
}

// These do nothing unless the observer listens.
void device_report(gpuc_device *device, const gpuc_event *event);
void device_report_since(gpuc_device *device, gpuc_event_kind kind, uint64_t bytes, double start);
void device_report_progress(gpuc_device *device, double fraction);

// Hands the contents to the backend, if it does not have them yet in the layout that
// `widened` asks for, as in gpuc_kernel_desc. The device is open.
gpuc_status buffer_make_resident(gpuc_buffer *buffer, uint32_t widened);

// Memory for an array on either side. Its `data` is null if there is none.
ArrayBytes device_take_memory(gpuc_device *device, size_t size, bool is_zeroed);
void device_return_memory(gpuc_device *device, ArrayBytes bytes);

// Replaces buffer->contents, and frees the old ones unless they were lent.
void buffer_set_contents(gpuc_buffer *buffer, ArrayBytes bytes, bool is_lent);

// Whether buffer->contents are current, and so can be replaced or taken.
static inline bool buffer_is_on_host(const gpuc_buffer *buffer)
{
    return !buffer->resident || buffer->device->backend->works_in_place;
}

// As gpuc_buffer_write for a buffer on the host, but with no copy and no count.
void buffer_adopt(gpuc_buffer *buffer, ArrayBytes bytes, bool is_lent);

// Takes the contents of a buffer on the host that owns them. It must be overwritten before it is
// read.
ArrayBytes buffer_surrender(gpuc_buffer *buffer);

// What gpuc_buffer_read does before it copies: it waits, and counts.
gpuc_status buffer_begin_readback(gpuc_buffer *buffer);

void buffer_count_upload(gpuc_buffer *buffer);

// Counts an upload, unless the buffer has had one.
void buffer_count_first_use(gpuc_buffer *buffer);

static inline size_t buffer_bytes(const gpuc_buffer *buffer)
{
    return buffer->count * buffer->layout.stride;
}

// False if the formula is unknown. A value beyond 64 bits saturates.
bool formula_value(const gpuc_formula *formula, const gpuc_value *parameters, int64_t *value);

#endif

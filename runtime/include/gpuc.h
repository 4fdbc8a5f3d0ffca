// libgpuc: runs compiled kernels on a Vulkan device.
//
// Calls take a descriptor in which zero means the default, and return a status. After a failure,
// gpuc_device_error says what happened. There is no global state: a device and everything made
// from it belong to one thread at a time. docs/c-api.md is the guide, and docs/kernel-abi.md
// describes what a kernel sees.
//
// Later versions only add: functions, enumerators at the end, and fields in the place of
// `reserved`, which a caller leaves zero.
#ifndef GPUC_H
#define GPUC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GPUC_ABI_VERSION 1      // of what a kernel sees
#define GPUC_MANIFEST_VERSION 1 // of the form of manifest.json

typedef enum {
    GPUC_OK,
    GPUC_FAULT,            // a kernel's check failed
    GPUC_OUT_OF_RANGE,     // a value does not fit the type that it has on the device
    GPUC_INVALID_ARGUMENT, // the caller broke a rule of this header
    GPUC_NO_DEVICE,        // no Vulkan, or no device matches
    GPUC_MISSING_FEATURE,
    GPUC_LIMIT_EXCEEDED,
    GPUC_LOOP_CUT_SHORT, // the driver ended a loop early, so the results are void
    GPUC_OUT_OF_MEMORY,
    GPUC_DEVICE_LOST,
    GPUC_BAD_REQUEST,   // a mistake on the command line, or a file that cannot be read or written
    GPUC_WRONG_VERSION, // a manifest or a descriptor is for another version of libgpuc
    // Only the compiler gives these.
    GPUC_REJECTED,       // the program has errors
    GPUC_INTERNAL_ERROR, // a bug in gpuc
    GPUC_INTERRUPTED,    // its caller has asked a run to stop
} gpuc_status;

// Such as "invalid argument".
const char *gpuc_status_name(gpuc_status status);

// Of the library that is running, such as "0.1.0".
const char *gpuc_version(void);

// ---- Values ------------------------------------------------------------------------------------

typedef enum {
    GPUC_BOOL,
    GPUC_I8,
    GPUC_I16,
    GPUC_I32,
    GPUC_I64,
    GPUC_U8,
    GPUC_U16,
    GPUC_U32,
    GPUC_U64,
    GPUC_F16,
    GPUC_F32,
    GPUC_F64,
} gpuc_type;

// A signed integer is in `i`, an unsigned one or a bool in `u`, and a float of any width in `f`.
typedef union {
    int64_t i;
    uint64_t u;
    double f;
} gpuc_value;

typedef struct {
    gpuc_type type;
    uint32_t offset; // in bytes
} gpuc_field;

// How one element of an array lies in memory. A number has one field; a vector or struct has one
// for each number in it.
typedef struct {
    const gpuc_field *fields;
    uint32_t field_count;
    uint32_t stride;
} gpuc_element;

// The element of an array of plain numbers.
gpuc_element gpuc_element_of(gpuc_type type);

// Flags that a gpuc_format's members may have beside their counts.
enum {
    GPUC_PAD_WITH_ZEROS = 1 << 30, // in `width`: a finite number gets zeros after its sign
    GPUC_WITH_EXPONENT = 1 << 30,  // in a `precision` from 0 up: a float is written as by "%e"
};

// How a value is printed.
typedef struct {
    gpuc_type type;
    int width;     // padded on the left with spaces to at least this
    int precision; // digits after a float's point; negative for the fewest that read back exactly
} gpuc_format;

// Works as snprintf does. The text never depends on the locale.
size_t gpuc_format_value(char *text, size_t size, gpuc_format format, gpuc_value value);

// ---- Devices -----------------------------------------------------------------------------------

typedef enum {
    GPUC_FEATURE_INT64 = 1 << 0,
    GPUC_FEATURE_FLOAT64 = 1 << 1,
    GPUC_FEATURE_FLOAT16 = 1 << 2,   // arithmetic and storage
    GPUC_FEATURE_STORAGE8 = 1 << 3,  // 8-bit integers in buffers, without widening
    GPUC_FEATURE_STORAGE16 = 1 << 4, // the same for 16 bits
    GPUC_FEATURE_SUBGROUP_VOTE = 1 << 5,
    GPUC_FEATURE_SUBGROUP_SHUFFLE = 1 << 6,
    GPUC_FEATURE_SUBGROUP_ARITHMETIC = 1 << 7,
    GPUC_FEATURE_SUBGROUP_BALLOT = 1 << 8,
    GPUC_FEATURE_PRESERVE_NAN = 1 << 9,         // SignedZeroInfNanPreserve for f32
    GPUC_FEATURE_ATOMIC_FLOAT_ADD = 1 << 10,    // on f32 in buffers
    GPUC_FEATURE_FULL_SUBGROUPS = 1 << 11,      // of the reported size, where that divides a group
    GPUC_FEATURE_ATOMIC_INT64 = 1 << 12,        // in buffers; atomics on f64 are made of these
    GPUC_FEATURE_SHARED_ATOMIC_INT64 = 1 << 13, // the same in shared memory
} gpuc_feature;

#define GPUC_STORAGE_FEATURES ((uint32_t)GPUC_FEATURE_STORAGE8 | GPUC_FEATURE_STORAGE16)

// The short name of one feature, such as "int64"; null if the bit is no feature.
const char *gpuc_feature_name(uint32_t feature);

// All that code generation may know about a device.
typedef struct {
    bool software;        // the driver runs on the CPU
    bool divides_exactly; // its float division and square root are known to round correctly
    bool splits_mul_add;  // it is known to round the product of a fused multiply-add
    bool fuses_mul_add;   // it is known not to
    uint32_t features;
    uint32_t subgroup_size; // 0 if unknown
    uint32_t max_group_invocations;
    uint32_t max_group_size[3];
    uint32_t max_group_count[3];
    uint32_t max_shared_bytes;
    uint32_t max_buffers; // storage buffers in one kernel
    uint64_t max_buffer_bytes;
    uint32_t loop_cap; // iterations after which the driver may silently end loops; 0 for never
    // The limit for kernels that take addresses; 0 unless it is above max_buffer_bytes.
    uint64_t max_addressed_bytes;
    // The size and number of the processor's vector registers. Zeros, except for the CPU device.
    uint32_t vector_bytes;
    uint32_t vector_registers;
    uint64_t reserved[7];
} gpuc_profile;

#define GPUC_KNOWN_LOOP_CAP 65535 // of the one driver that is known to have one

// What every Vulkan 1.1 device guarantees.
gpuc_profile gpuc_portable_profile(void);

// The layout that `element` has on a device with these features: the same one, unless an 8- or
// 16-bit integer must be widened to 32 bits. `fields` receives element->field_count entries.
gpuc_element gpuc_element_on_device(const gpuc_element *element, uint32_t features,
                                    gpuc_field *fields);

typedef struct {
    char name[256];
    char driver[512];
    uint32_t api_version; // as Vulkan encodes it
    gpuc_profile profile;
    uint64_t reserved[8];
} gpuc_device_info;

typedef enum {
    GPUC_LOG_NOTICE,     // a software driver was chosen unasked
    GPUC_LOG_TRACE,      // a line from a kernel's `trace`
    GPUC_LOG_VALIDATION, // a message from the Vulkan validation layer
} gpuc_log_kind;

typedef enum {
    GPUC_EVENT_KERNEL, // a launch, or one slice of it
    GPUC_EVENT_COPY,   // from one buffer to another
    GPUC_EVENT_UPLOAD, // this and the next are timed on the host
    GPUC_EVENT_READBACK,
    GPUC_EVENT_SEND, // between the ranks of `gpuc run --cluster`; the bytes are those of all ranks
} gpuc_event_kind;

// Work that has been done. Times are in nanoseconds, as gpuc_clock gives them.
typedef struct {
    gpuc_event_kind kind;
    const void *tag; // see gpuc_device_tag
    uint64_t bytes;  // 0 for a kernel
    double start;
    double duration;
} gpuc_event;

double gpuc_clock(void);

// Either function may be null. They are called from within calls on the device, and must make none.
typedef struct {
    // Turns profiling on. An event arrives at the latest in the next wait.
    void (*event)(void *context, const gpuc_event *event);
    // How much of a long launch is done, from 0 to 1.
    void (*progress)(void *context, double fraction);
    void *context;
} gpuc_observer;

#define GPUC_DEFAULT_MAX_DISPATCH_MS 200

typedef struct {
    // "auto" (the default) or "vulkan" for the best, "gpu", "software", or a number or part of a
    // name from gpuc_device_list.
    const char *selector;
    // Receives one line at a time, without its newline.
    void (*log)(void *context, gpuc_log_kind kind, const char *line, size_t length);
    void *log_context;
    bool validate;      // load the validation layer, with synchronisation checks; fail without it
    bool force_staging; // treat the device as a discrete GPU: staged transfers, no profile.software
    // The time budget of one submission. A launch that would take longer runs in slices, and
    // gpuc_launch waits for them.
    double max_dispatch_ms;
    gpuc_observer observer;
    // A folder in which to keep what the driver compiles, for later runs. With null, the default,
    // no file is read or written.
    const char *pipeline_cache;
    uint64_t reserved[7];
} gpuc_device_desc;

typedef struct gpuc_device gpuc_device;

// Touches no driver: Vulkan is loaded by gpuc_device_open or by the first kernel.
gpuc_status gpuc_device_create(const gpuc_device_desc *desc, gpuc_device **out);

// Buffers and kernels must have been destroyed.
void gpuc_device_destroy(gpuc_device *device);

// Every usable Vulkan device of the machine, whatever the selector. `device` owns the list.
gpuc_status gpuc_device_list(gpuc_device *device, const gpuc_device_info **list, size_t *count);

// Opens the selected device if it is not open yet. `info` may be null.
gpuc_status gpuc_device_open(gpuc_device *device, const gpuc_device_info **info);

// Waits for all launches so far, and reports the first fault among them.
gpuc_status gpuc_device_wait(gpuc_device *device);

// Labels the work of the calls that follow, in events and in the error for a lost device.
void gpuc_device_tag(gpuc_device *device, const void *tag);

typedef enum {
    GPUC_COUNTER_UPLOADS,
    GPUC_COUNTER_LAUNCHES,
    GPUC_COUNTER_READBACKS,
    GPUC_COUNTER_FENCES,
    GPUC_COUNTER_RELEASES,
} gpuc_counter;

// The counters follow the program as written, not the commands that the driver gets.
int64_t gpuc_counter_get(const gpuc_device *device, gpuc_counter counter);
void gpuc_counter_add(gpuc_device *device, gpuc_counter counter, int64_t amount);
void gpuc_counters_reset(gpuc_device *device);

// ---- Buffers -----------------------------------------------------------------------------------

typedef struct {
    const char *label;
    gpuc_element element;
    size_t count;             // may be zero
    const void *data;         // null for zeros
    gpuc_element data_layout; // as for gpuc_buffer_write; zeroed if it is `element`
    uint64_t reserved[4];
} gpuc_buffer_desc;

typedef struct gpuc_buffer gpuc_buffer;

// The contents stay on the host until a kernel first uses them, which counts as an upload.
gpuc_status gpuc_buffer_create(gpuc_device *device, const gpuc_buffer_desc *desc,
                               gpuc_buffer **out);

// May be called while launches that use the buffer are pending.
void gpuc_buffer_destroy(gpuc_buffer *buffer);

size_t gpuc_buffer_count(const gpuc_buffer *buffer);

// Whether only a kernel with an address_offset can reach it on the open device. `widened` is as in
// gpuc_kernel_desc.
bool gpuc_buffer_needs_address(const gpuc_buffer *buffer, uint32_t widened);

// Replaces the whole contents, after the launches so far. `layout` describes `data`, and null means
// the buffer's own element. Its fields may be wider or narrower than the buffer's: floats round,
// but one that would become infinite, like an integer that does not fit, is GPUC_OUT_OF_RANGE. That
// may leave the buffer half written.
gpuc_status gpuc_buffer_write(gpuc_buffer *buffer, const gpuc_element *layout, const void *data);

// Waits as gpuc_device_wait does, then copies `count` elements out.
gpuc_status gpuc_buffer_read(gpuc_buffer *buffer, size_t first, size_t count,
                             const gpuc_element *layout, void *data);

// Between buffers of one element and count, without passing through the host.
gpuc_status gpuc_buffer_copy(gpuc_buffer *to, gpuc_buffer *from);

// ---- Kernels -----------------------------------------------------------------------------------

typedef enum {
    GPUC_SITE_INDEX,
    GPUC_SITE_DIVISION,
    GPUC_SITE_REMAINDER,
    GPUC_SITE_ASSERT,
    GPUC_SITE_LOOP,     // a loop that the driver may cut short
    GPUC_SITE_OVERFLOW, // of an `int`
} gpuc_site_kind;

// A place in the source where a kernel can fault.
typedef struct {
    gpuc_site_kind kind;
    const char *text;    // the array's name, or the assertion's message; may be null
    int axis;            // the axis that is checked, or -1 for a flat index
    bool index_unsigned; // how to read the recorded index
    const char *file;
    uint32_t line;
    uint32_t column;
} gpuc_site;

// What a kernel writes when a check fails. The first invocation to swap `site` from 0 owns it.
typedef struct {
    uint32_t site; // 1 + the site's place in gpuc_kernel_desc.sites; 0 for no fault
    uint32_t index_low;
    uint32_t index_high;
    uint32_t length;
    int32_t iteration[3]; // the `forall` variables, or kernel.global_idx
    uint32_t cut_loop;    // as `site`, for a loop that was cut short; it outranks `site`
} gpuc_fault_record;

// The start of the parameter block. The runtime fills it in for each dispatch.
typedef struct {
    // A `forall`: this dispatch's first iteration, and its number of iterations, along each axis.
    // A `gpu fn`: this dispatch's first group, and the groups of the whole launch.
    int32_t first[3];
    uint32_t count[3];
    uint32_t two; // always 2: a trip count that the driver cannot see, to detect its loop cap
    uint32_t run; // with reductions: the iterations that one thread folds
} gpuc_parameter_header;

// A larger parameter block is a uniform buffer instead of push constants.
#define GPUC_MAX_PUSH_BYTES 128

typedef struct {
    const char *name;
    gpuc_element element; // before gpuc_element_on_device
    bool read;
    bool written;
} gpuc_binding;

typedef struct {
    const char *name;
    gpuc_type type;  // a bool or a narrow integer takes 32 bits, and an f16 travels as an f32
    uint32_t offset; // in the parameter block
} gpuc_parameter;

typedef enum {
    GPUC_REDUCE_ADD,
    GPUC_REDUCE_MUL,
    GPUC_REDUCE_MIN,
    GPUC_REDUCE_MAX,
    GPUC_REDUCE_AND,
    GPUC_REDUCE_OR,
    GPUC_REDUCE_XOR,
} gpuc_reduce_op;

// An array on the host that a `forall` folds terms into.
typedef struct {
    const char *name;
    gpuc_reduce_op op;
    gpuc_type type;
    uint32_t count;
    gpuc_type partial_type; // of an element's partial result: 32 or 64 bits wide
} gpuc_reduction;

// The 32-bit words in one element's partial result. A 64-bit value has its low word first. An f32
// sum is the first word less the second, and an f32 product is the first word times two to the
// power of the second, an i32.
uint32_t gpuc_partial_words(const gpuc_reduction *reduction);

// If the first word of an f32 sum is infinite and the second is not zero, the sum is finite: the
// second word times two to this power.
#define GPUC_LARGE_SUM_EXPONENT 64

// Text, then a value if there is one.
typedef struct {
    const char *text;
    size_t length;
    bool has_value;
    gpuc_format format;
} gpuc_trace_piece;

// The line that one `trace` prints.
typedef struct {
    const gpuc_trace_piece *pieces;
    uint32_t piece_count;
} gpuc_trace;

// Lines are printed in the order of these fields.
typedef struct {
    int32_t iteration[3]; // as in gpuc_fault_record
    int32_t sequence;     // how many lines the iteration has traced before
} gpuc_trace_key;

// The start of the trace buffer, which records of gpuc_trace_record_words each follow. A record is
// a key, the place of its `trace` in gpuc_kernel_desc.traces, then the values: two words for one
// of 64 bits, else one, as for a parameter.
typedef struct {
    uint32_t capacity;     // in records
    gpuc_trace_key cutoff; // lines with a later key are only counted
    uint32_t claimed;      // records; above `capacity` if some were lost
    uint32_t total_low;    // lines, recorded or not
    uint32_t total_high;
} gpuc_trace_header;

#define GPUC_TRACE_LINE_LIMIT 1000 // lines that one launch prints

uint32_t gpuc_trace_record_words(const gpuc_trace *traces, uint32_t trace_count);

#define GPUC_MAX_FACTORS 4

// A number that follows from a launch's parameters: scale * the product of some of them + offset.
typedef struct {
    bool known;
    uint32_t factor_count;
    uint32_t factors[GPUC_MAX_FACTORS]; // places in gpuc_kernel_desc.parameters
    int64_t scale;
    int64_t offset;
} gpuc_formula;

// What the compiler took for granted when it left checks out. gpuc_launch holds a launch to it.
typedef struct {
    const gpuc_formula *lengths; // the elements that each buffer must have at least
    gpuc_formula starts[3];      // a `forall` may run any part of these ranges
    gpuc_formula ends[3];
} gpuc_contract;

// The module's entry point is "main". Descriptor set 0 holds `buffers` from binding 0, then those
// of these that the kernel has: the trace buffer, the partial records of its reductions, the fault
// record if there are sites, and the parameter block if it is a uniform buffer.
typedef struct {
    const char *name;
    const uint32_t *code; // SPIR-V
    size_t code_words;
    uint32_t features;         // those that the code needs
    uint32_t axes;             // of a `forall`; 0 for a `gpu fn`
    const char *axis_names[3]; // the `forall` variables
    uint32_t group_size[3];    // zeros: the launch chooses, through specialization constants 0-2
    uint32_t group_span[3];    // the iterations that a group takes; zeros: one for each thread
    bool light; // an iteration is short whatever the input, so the runtime need not keep timing it
    uint32_t shared_bytes;
    uint32_t parameter_bytes; // the header included
    // If not 0, the kernel ignores the descriptors of `buffers`: from this offset, its parameter
    // block holds a 64-bit device address for each.
    uint32_t address_offset;
    const gpuc_binding *buffers;
    uint32_t buffer_count;
    const gpuc_parameter *parameters;
    uint32_t parameter_count;
    const gpuc_reduction *reductions;
    uint32_t reduction_count;
    uint32_t max_run;           // with reductions: the most for gpuc_parameter_header.run
    uint32_t records_per_group; // with reductions: 1, or one for each thread
    const gpuc_trace *traces;
    uint32_t trace_count;
    const gpuc_site *sites;
    uint32_t site_count;
    // Those of GPUC_STORAGE_FEATURES that the code was compiled without. Its buffers are laid out
    // as if the device lacked them.
    uint32_t widened;
    const gpuc_contract *contract; // may be null
    // Null, or for each parameter: the name that the source gives it if it is a size, or null.
    const char *const *size_names;
    uint64_t reserved[7];
} gpuc_kernel_desc;

// A dispatch of a `forall` without reductions has ceil(count / this) groups along the axis.
static inline uint32_t gpuc_group_span(const gpuc_kernel_desc *desc, int axis)
{
    return desc->group_span[axis] ? desc->group_span[axis] : desc->group_size[axis];
}

typedef struct gpuc_kernel gpuc_kernel;

// Opens the device. The descriptor, and all that it points to, must outlive the kernel.
gpuc_status gpuc_kernel_create(gpuc_device *device, const gpuc_kernel_desc *desc,
                               gpuc_kernel **out);
void gpuc_kernel_destroy(gpuc_kernel *kernel);

typedef struct {
    // A `forall`: iterations [start, end) along each axis. An empty axis makes the launch a no-op.
    int64_t start[3];
    int64_t end[3];
    // A `gpu fn`: the number of groups, and the threads in each.
    int64_t grid[3];
    int64_t block[3];
    // One for each of the kernel's, in order.
    gpuc_buffer *const *buffers;
    const gpuc_value *parameters;
    void *const *reductions;
    uint64_t reserved[4];
} gpuc_launch_desc;

// Queues the kernel after all earlier launches. It waits only if the kernel has reductions or
// traces, or to keep within max_dispatch_ms.
gpuc_status gpuc_launch(gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// ---- Emitted folders ---------------------------------------------------------------------------

typedef struct gpuc_module gpuc_module;

// Reads what `gpuc emit` wrote to `folder`. Touches no driver.
gpuc_status gpuc_module_load(gpuc_device *device, const char *folder, gpuc_module **out);

// Destroys its kernels too.
void gpuc_module_destroy(gpuc_module *module);

// The descriptor of the kernel at `place` in the manifest, or null past the last one.
const gpuc_kernel_desc *gpuc_module_describe(const gpuc_module *module, size_t place);

// `name` is a kernel's, or that of a function with exactly one `forall`. The module owns the
// kernel.
gpuc_status gpuc_module_kernel(gpuc_module *module, const char *name, gpuc_kernel **out);

typedef enum {
    GPUC_ARG_BUFFER,
    GPUC_ARG_VALUE,
    GPUC_ARG_TARGET,
} gpuc_arg_kind;

// One of a kernel's buffers, parameters or reduction targets. The functions below make one.
typedef struct {
    gpuc_arg_kind kind;
    const char *name;
    gpuc_buffer *buffer;
    gpuc_type type; // of `value` or of `target`
    gpuc_value value;
    void *target;
    size_t count; // in `target`
    uint64_t reserved[2];
} gpuc_arg;

gpuc_arg gpuc_arg_buffer(const char *name, gpuc_buffer *buffer);
gpuc_arg gpuc_arg_int(const char *name, int64_t value); // also for a bool or a float
gpuc_arg gpuc_arg_uint(const char *name, uint64_t value);
gpuc_arg gpuc_arg_float(const char *name, double value);
gpuc_arg gpuc_arg_target(const char *name, gpuc_type type, void *target, size_t count);

// gpuc_launch with arguments by name and the grid inferred. A `forall` runs the first `n`
// iterations of its range, and a `gpu fn` the fewest whole blocks that hold `n` threads. A
// parameter that is a buffer's length may be left out.
gpuc_status gpuc_run(gpuc_kernel *kernel, int64_t n, const gpuc_arg *arguments, size_t count);

typedef struct {
    int64_t x, y, z;
} gpuc_dim3;

// The same along several axes. Those that the kernel lacks must be 1.
gpuc_status gpuc_run_3d(gpuc_kernel *kernel, gpuc_dim3 n, const gpuc_arg *arguments, size_t count);

// ---- Errors ------------------------------------------------------------------------------------

typedef struct {
    gpuc_status status;
    const char *message;
    const char *fix;       // the way out; null if none is known
    const gpuc_site *site; // for GPUC_FAULT and GPUC_LOOP_CUT_SHORT while their kernel exists
    const void *tag;       // for GPUC_DEVICE_LOST: of the work that was running, if that is known
} gpuc_error;

// The latest failure. Valid until the next call on the device.
const gpuc_error *gpuc_device_error(const gpuc_device *device);

#ifdef __cplusplus
}
#endif

#include "gpuc_data.h"

#endif

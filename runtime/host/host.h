// What lies under gpuc_host.h. Exported C and the compiler's VM both run their host code on it.
//
// Only exported.c and main.c look into a place, so the VM passes its own instructions as places. A
// null place means none in particular.
#ifndef HOST_HOST_H
#define HOST_HOST_H

#include <setjmp.h>

#include "core/backend.h"
#include "core/heap.h"
#include "core/writer.h"
#include "host/futures.h"
#include "host/live.h"

// ---- strings.c: the strings of a running program -----------------------------------------------

typedef struct {
    char *bytes; // null in a free slot
    size_t length;
    uint64_t next_free;
    bool marked;
} String;

// Ready for use when zeroed. A handle is 1 + a slot's number, and zero is "".
typedef struct {
    HEAP_LIST(String) slots;
    uint64_t first_free;
    size_t new_bytes;     // since the last sweep
    size_t sweep_cost;    // in bytes: what the last one kept or looked at
    size_t marks_offered; // since the last sweep
} Strings;

// False if there is no memory.
bool strings_add(Strings *strings, const char *bytes, size_t length, uint64_t *handle);

const String *strings_get(const Strings *strings, uint64_t handle);
bool strings_equal(const Strings *strings, uint64_t left, uint64_t right);

// Padded on the left to `width` characters.
void string_write(Writer *out, const String *string, int width);

// Whether enough has been added to pay for marking and sweeping.
bool strings_want_sweep(const Strings *strings);
void strings_mark(Strings *strings, uint64_t possible_handle);
void strings_sweep(Strings *strings);

void strings_destroy(Strings *strings);

// ---- The host ----------------------------------------------------------------------------------

// Where `print` goes. Each function gives false, with errno set, to end the run.
typedef struct {
    bool (*write)(void *context, bool to_stderr, const char *bytes, size_t length);
    bool (*flush)(void *context); // called before whatever may take a while
    void *context;
} HostOutput;

// A caller's array, while a function of a library runs.
typedef struct {
    gpuc_cell *cell;
    gpuc_contents lent;
    bool written;
} Loan;

// Why a run has ended early, beside the device's error.
typedef struct {
    const gpuc_place *place; // for a fault in a kernel, only that of the last launch
    const char *code;        // as docs/diagnostics.md has it
    bool in_kernel;
} HostFailure;

// The files that a run must not replace, beside those of the parameters of `main`.
typedef struct {
    const char *const *sources; // any may be null
    size_t source_count;
    const char *trace;       // that the command writes when the run has succeeded; may be null
    gpuc_frames_desc frames; // set by host_begin_program
    // In the place of gpuc_outputs_commit, for a file that appears while the run goes on. May be
    // null.
    gpuc_status (*commit_early)(gpuc_outputs *outputs);
    LiveState *live;   // null unless the window outlives the program
    bool are_anothers; // another rank of a cluster opens them all
} RunFiles;

// Ready for use when all but `device` and `output` is zero.
struct gpuc_host {
    gpuc_device *device;
    HostOutput output;
    bool tags_device; // with places; otherwise the tags are a caller's
    RunFiles files;
    uint64_t forwardable_launches; // so far, which could have taken futures on the device

    // Of exported code alone.
    const gpuc_program *program;
    gpuc_kernel **kernels; // each from its first launch on
    uintptr_t stack_end;   // where a call is too deep for the stack; 0 if unknown

    // Of a program, as against a library.
    const gpuc_signature *signature;
    gpuc_arguments *arguments;
    gpuc_outputs *outputs;

    gpuc_frames *frames;
    Strings strings;
    Futures futures;
    Writer pending;
    bool has_printed; // since the last flush
    HEAP_LIST(Loan) loans;
    HEAP_LIST(gpuc_buffer *) buffers; // this and the next are the arguments of one launch
    HEAP_LIST(void *) targets;

    // Of the current run.
    jmp_buf exit;
    gpuc_scope *scope;
    const gpuc_place *last_launch;
    HostFailure failure;
};

// ---- host.c ------------------------------------------------------------------------------------

typedef void HostBody(gpuc_host *host, void *arguments);

// Calls `body` on this stack. After a failure, see the device's error and host->failure.
gpuc_status host_run(gpuc_host *host, HostBody *body, void *arguments);

// Frees all that runs have left in the host, which can then run again.
void host_clear(gpuc_host *host);

// Ends the run with the device's error, unless an earlier launch turns out to have faulted. `code`
// is that of a fault in host code, or null.
_Noreturn void host_fail(gpuc_host *host, const gpuc_place *place, const char *code);
_Noreturn void host_out_of_memory(gpuc_host *host);

// The arguments after the place are those of device_fail after the device.
#define host_refuse(host, place, ...) \
    (device_fail((host)->device, __VA_ARGS__), host_fail(host, place, NULL))

// Takes the status of a call to the rest of libgpuc.
static inline void host_accept(gpuc_host *host, const gpuc_place *place, gpuc_status status)
{
    if (status != GPUC_OK)
        host_fail(host, place, NULL);
}

// Marks the device's next work as coming from `place`.
static inline void host_tag(gpuc_host *host, const gpuc_place *place)
{
    if (host->tags_device)
        gpuc_device_tag(host->device, place);
}

// Flushes the output, and waits for the launches and the futures so far.
void host_wait(gpuc_host *host, const gpuc_place *place);

// The same, but kernels that cannot fault may still be running afterwards.
void host_wait_for_faults(gpuc_host *host, const gpuc_place *place);

// A new buffer for `cell` whose contents are a caller's `items`. A device that works in the host's
// memory works in those; host_update_items brings them up to date from any other.
gpuc_buffer *host_wrap_items(gpuc_host *host, const gpuc_cell *cell, void *items, int64_t count);
void host_update_items(gpuc_host *host, gpuc_buffer *buffer, void *items);

// ---- arrays.c ----------------------------------------------------------------------------------

// Gives an empty cell a buffer of no elements.
gpuc_buffer *host_require_buffer(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell);

// Makes ready for new contents of `count` elements.
void host_prepare(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, size_t count);

// gpuc_free, but a later array may get the memory.
void host_free(gpuc_host *host, gpuc_cell *cell);

static inline ArrayBytes host_items_of(const gpuc_cell *cell)
{
    return (ArrayBytes){cell->contents.items.data, cell->contents.capacity * cell->element->stride};
}

// ---- sharing.c ---------------------------------------------------------------------------------

// What a transfer may do in place of a copy; see compiler/passes/transfers.c.
typedef struct {
    bool may_move;
    bool may_lend;
} Sharing;

// gpuc_upload and gpuc_readback.
void host_upload(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from,
                 Sharing sharing);
void host_readback(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from,
                   int64_t first, int64_t count, Sharing sharing);

// ---- launch.c ----------------------------------------------------------------------------------

// The arguments are as for gpuc_dispatch. What comes back is good until the next call.
gpuc_launch_desc host_describe_launch(gpuc_host *host, const gpuc_place *place, uint32_t axes,
                                      const int64_t *shape, gpuc_cell *const *cells,
                                      size_t cell_count, const gpuc_value *values);

// Whether one of the launch's buffers is too large for a kernel that takes no addresses.
bool host_needs_addresses(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch);

void host_launch(gpuc_host *host, const gpuc_place *place, gpuc_kernel *kernel,
                 const gpuc_launch_desc *launch);

// ---- program.c ---------------------------------------------------------------------------------

// These go around a program's entry. The commit of host->outputs is left to the caller.
void host_begin_program(gpuc_host *host, const gpuc_signature *signature, const char *const *words,
                        size_t word_count, gpuc_frames_desc frames);
void host_end_program(gpuc_host *host);

// ---- overwrites.c: each fails if a write would replace a file that must stay -------------------

// For all that the command line names.
gpuc_status host_admit_files(gpuc_host *host);
gpuc_status host_admit_array(gpuc_host *host, const char *path);
// A program's later blocks number their frames on, past those that host_admit_files knows of.
gpuc_status host_admit_frame(void *host, const char *path);

// ---- text.c ------------------------------------------------------------------------------------

void host_flush(gpuc_host *host);

// May first reclaim those that nothing holds.
gpuc_string host_add_string(gpuc_host *host, const char *bytes, size_t length);

// ---- exported.c --------------------------------------------------------------------------------

// host_run on a stack that is large enough. After a failure, host->failure has the exact place.
gpuc_status host_run_exported(gpuc_host *host, HostBody *body, void *arguments);

#endif

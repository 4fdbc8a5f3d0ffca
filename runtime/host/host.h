// What lies under gpuc_host.h.
#ifndef HOST_HOST_H
#define HOST_HOST_H

#include <setjmp.h>

#include "core/backend.h"
#include "core/cell.h"
#include "core/line.h"

// A kernel, from its first launch on.
typedef struct {
    gpuc_kernel *handle;
    // Room for the arguments of a launch.
    gpuc_buffer **buffers;
    void **targets;
} HostKernel;

// A caller's array, while a function of a library runs.
typedef struct {
    gpuc_cell *cell;
    gpuc_contents lent;
    bool written;
} Loan;

struct gpuc_host {
    gpuc_device *device;
    bool owns_device; // so its tags are places
    const gpuc_program *program;
    HostKernel *kernels;
    gpuc_frames *frames;
    gpuc_arguments *arguments; // this and the next only for a program
    gpuc_outputs *outputs;

    Strings strings;
    Line pending;
    bool has_printed; // since the last flush
    struct {
        Loan *items;
        size_t count;
        size_t capacity;
    } loans;

    // Of the current call.
    jmp_buf exit;
    gpuc_scope *scope;
    const char *stack_end; // where a call is too deep for the stack; null if unknown
    const gpuc_place *last_launch;

    // Why it has failed, beside the device's error.
    const gpuc_place *place;
    const char *code;
};

// ---- host.c ------------------------------------------------------------------------------------

// gpuc_host_call, leaving the place out of the device's error.
gpuc_status host_run(gpuc_host *host, void (*body)(gpuc_host *host, void *arguments),
                     void *arguments);

// Ends the call with the device's error, unless an earlier launch turns out to have faulted.
// Without a `code`, it follows from the status.
_Noreturn void host_fail(gpuc_host *host, const gpuc_place *place, const char *code);

_Noreturn void host_out_of_memory(gpuc_host *host);

// Takes the status of a call to the rest of libgpuc.
static inline void host_accept(gpuc_host *host, const gpuc_place *place, gpuc_status status)
{
    if (status != GPUC_OK)
        host_fail(host, place, NULL);
}

// ---- text.c ------------------------------------------------------------------------------------

// Writes out what has been printed, before a wait.
void host_flush(gpuc_host *host);

#endif

// The wording of faults and of a launch's traces, so that the host and every device speak alike.
#ifndef CORE_FAULT_H
#define CORE_FAULT_H

#include "core/writer.h"

enum {
    ITERATION_TEXT_SIZE = 512,
};

typedef struct {
    const gpuc_site *site;
    gpuc_value index; // with `length`, for GPUC_SITE_INDEX
    int64_t length;
    const gpuc_kernel_desc *kernel; // null on the host
    int64_t iteration[3];           // the `forall` variables, or kernel.global_idx
} Fault;

// "index 9 is out of range for `src` of length 4, in iteration i = 2".
void fault_write(Writer *out, const Fault *fault);

// The same text from malloc; null if memory runs out.
char *fault_message(const Fault *fault);

// "iteration x = 1, y = 2", or for a `gpu fn` "thread (5, 0, 0)".
void fault_write_iteration(Writer *out, const gpuc_kernel_desc *kernel, const int64_t at[3]);

// The diagnostic codes, as docs/diagnostics.md has them, of a failed check and of any error.
const char *fault_site_code(gpuc_site_kind kind);
const char *fault_code(const gpuc_error *error);

// The earliest fault that has not been reported.
typedef struct {
    gpuc_status status; // GPUC_OK for none
    char *message;
    const gpuc_kernel *kernel;
    const gpuc_site *site;
    uint64_t launch; // its number, unless the backend only simulates a device
} PendingFault;

// Makes the fault in the record pending, if it holds one and none is pending yet.
void fault_read_record(PendingFault *pending, const gpuc_kernel *kernel, gpuc_fault_record record);

// Makes a pending fault the device's error.
gpuc_status fault_report(PendingFault *pending, gpuc_device *device);
void fault_forget(PendingFault *pending);

// Logs the line that follows a launch's first GPUC_TRACE_LINE_LIMIT, if it had more than those.
void trace_log_rest(gpuc_device *device, uint64_t total_lines);

#endif

// The wording of faults and of a launch's traces, so that the host and every device speak alike.
#ifndef CORE_FAULT_H
#define CORE_FAULT_H

#include "gpuc.h"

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

// "index 9 is out of range for `src` of length 4, in iteration i = 2". Works as snprintf does.
size_t fault_describe(char *text, size_t size, const Fault *fault);

// "iteration x = 1, y = 2", or for a `gpu fn` "thread (5, 0, 0)". Works as snprintf does.
size_t fault_describe_iteration(char *text, size_t size, const gpuc_kernel_desc *kernel,
                                const int64_t iteration[3]);

// The text of fault_describe, from malloc; null if memory runs out.
char *fault_message(const Fault *fault);

// The diagnostic codes, as docs/diagnostics.md has them, of a failed check and of any error.
const char *fault_site_code(gpuc_site_kind kind);
const char *fault_code(const gpuc_error *error);

static inline bool fault_is_in_kernel(gpuc_status status)
{
    return status == GPUC_FAULT || status == GPUC_LOOP_CUT_SHORT;
}

// Logs the line that follows a launch's first GPUC_TRACE_LINE_LIMIT, if it had more than those.
void trace_log_rest(gpuc_device *device, uint64_t total_lines);

#endif

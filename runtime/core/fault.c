// Reads and words faults, and the end of a launch's traces.
#include "core/fault.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend.h"
#include "core/spelling.h"

void fault_write_iteration(Writer *out, const gpuc_kernel_desc *kernel, const int64_t at[3])
{
    if (kernel->axes == 0) {
        writer_printf(out, "thread (%" PRId64 ", %" PRId64 ", %" PRId64 ")", at[0], at[1], at[2]);
        return;
    }
    for (uint32_t axis = 0; axis < kernel->axes && axis < 3; axis++) {
        const char *name = kernel->axis_names[axis];
        writer_printf(out, "%s %s = %" PRId64, axis == 0 ? "iteration" : ",", name ? name : "_",
                      at[axis]);
    }
}

static void write_bad_index(Writer *out, const Fault *fault)
{
    const gpuc_site *site = fault->site;
    writer_printf(out, "index ");
    writer_value(out, (gpuc_format){.type = site->index_unsigned ? GPUC_U64 : GPUC_I64},
                 fault->index);
    writer_printf(out, " is out of range for ");
    if (site->axis >= 0)
        writer_printf(out, "axis %d of ", site->axis);
    if (site->text)
        writer_printf(out, "`%s`", site->text);
    else
        writer_printf(out, "an array");
    writer_printf(out, " of %s %" PRId64, site->axis >= 0 ? "size" : "length", fault->length);
}

void fault_write(Writer *out, const Fault *fault)
{
    switch (fault->site->kind) {
    case GPUC_SITE_INDEX:
        write_bad_index(out, fault);
        break;
    case GPUC_SITE_DIVISION:
        writer_printf(out, "division by zero");
        break;
    case GPUC_SITE_REMAINDER:
        writer_printf(out, "remainder of a division by zero");
        break;
    case GPUC_SITE_ASSERT:
        writer_printf(out, "assertion failed");
        if (fault->site->text)
            writer_printf(out, ": %s", fault->site->text);
        break;
    case GPUC_SITE_OVERFLOW:
        writer_printf(out, "integer overflow: the value does not fit its type on the device, where "
                           "`int` has 32 bits");
        break;
    case GPUC_SITE_LOOP:
        writer_printf(out, "the driver ended this loop early");
        break;
    }
    if (fault->kernel) {
        writer_printf(out, ", in ");
        fault_write_iteration(out, fault->kernel, fault->iteration);
    }
}

char *fault_message(const Fault *fault)
{
    Writer out = {0};
    fault_write(&out, fault);
    return writer_finish(&out);
}

const char *fault_site_code(gpuc_site_kind kind)
{
    static const char *const CODES[] = {
        [GPUC_SITE_INDEX] = "MER_RT_011",     [GPUC_SITE_DIVISION] = "MER_RT_001",
        [GPUC_SITE_REMAINDER] = "MER_RT_002", [GPUC_SITE_ASSERT] = "MER_RT_005",
        [GPUC_SITE_LOOP] = "GPUC_014",        [GPUC_SITE_OVERFLOW] = "MER_RT_003",
    };
    return CODES[kind];
}

const char *fault_code(const gpuc_error *error)
{
    if (error->site)
        return fault_site_code(error->site->kind);
    if (error->status == GPUC_OUT_OF_RANGE)
        return "MER_RT_003";
    return error->status == GPUC_INVALID_ARGUMENT ? "MER_RT_013" : "GPUC_016";
}

static char *cut_loop_message(const gpuc_device_info *info)
{
    Writer out = {0};
    writer_printf(&out,
                  "this loop was cut short: the driver (%s) silently ends a kernel's loops after "
                  "%" PRIu32 " iterations in all, so the results are void",
                  *info->driver ? info->driver : info->name, info->profile.loop_cap);
    return writer_finish(&out);
}

void fault_read_record(PendingFault *pending, const gpuc_kernel *kernel, gpuc_fault_record record)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    uint32_t number = record.cut_loop ? record.cut_loop : record.site;
    if (number == 0 || pending->status != GPUC_OK)
        return;

    *pending = (PendingFault){.status = record.cut_loop ? GPUC_LOOP_CUT_SHORT : GPUC_FAULT,
                              .kernel = kernel};
    if (number > desc->site_count) {
        pending->message = strdup("the kernel reported a fault at a site that it does not have");
        return;
    }
    pending->site = &desc->sites[number - 1];
    Fault fault = {
        .site = pending->site,
        .index.u = (uint64_t)record.index_high << 32 | record.index_low,
        .length = record.length,
        .kernel = desc,
        .iteration = {record.iteration[0], record.iteration[1], record.iteration[2]},
    };
    pending->message =
        record.cut_loop ? cut_loop_message(&kernel->device->info) : fault_message(&fault);
}

gpuc_status fault_report(PendingFault *pending, gpuc_device *device)
{
    PendingFault fault = *pending;
    if (fault.status == GPUC_OK)
        return GPUC_OK;
    *pending = (PendingFault){0};
    device_fail_with(device, fault.status, fault.message);
    device->reported_launch = fault.launch;
    device->error.site = fault.site;
    device->error.fix = fault.site ? abi_site_fix(fault.site->kind) : NULL;
    if (fault.status == GPUC_LOOP_CUT_SHORT)
        device->error.fix = "spread the work over more iterations or launches, or use another "
                            "device: a GPU, Mesa 26.2 or later, or `--device cpu`";
    return fault.status;
}

void fault_forget(PendingFault *pending)
{
    free(pending->message);
    *pending = (PendingFault){0};
}

void trace_log_rest(gpuc_device *device, uint64_t total_lines)
{
    if (total_lines <= GPUC_TRACE_LINE_LIMIT)
        return;
    uint64_t rest = total_lines - GPUC_TRACE_LINE_LIMIT;
    device_log_printf(device, GPUC_LOG_TRACE, "... and %" PRIu64 " more trace line%s", rest,
                      rest == 1 ? "" : "s");
}

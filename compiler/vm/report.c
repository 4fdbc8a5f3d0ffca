// What a run tells its user: the program's output, and why it has ended early.
#include <string.h>

#include "vm/failed_check.h"
#include "vm/machine.h"

enum {
    OUTPUT_BUFFER_BYTES = 64 * 1024
};

static bool write_now(Machine *m, VmStream stream, const char *bytes, size_t length)
{
    if (length == 0 || m->options->write(m->options->write_context, stream, bytes, length))
        return true;
    if (m->outcome == VM_FINISHED)
        m->outcome = VM_OUTPUT_FAILED;
    return false;
}

bool machine_flush(Machine *m)
{
    size_t length = m->output.count;
    m->output.count = 0;
    return write_now(m, VM_STDOUT, m->output.items, length);
}

bool machine_print(Machine *m, VmStream stream, const char *bytes, size_t length)
{
    if (stream == VM_STDOUT && !m->options->interactive &&
        m->output.count + length <= OUTPUT_BUFFER_BYTES &&
        line_add_bytes(&m->output, bytes, length))
        return true;
    return machine_flush(m) && write_now(m, stream, bytes, length);
}

static Span site_span(const Machine *m, const gpuc_site *site)
{
    for (size_t k = 0; k < m->module->kernels.count; k++) {
        for (const LoadedKernel *loaded = &m->kernels[k]; loaded; loaded = loaded->retuned) {
            const EmittedKernel *kernel = &loaded->emitted;
            for (size_t s = 0; s < kernel->desc.site_count; s++) {
                if (site == &kernel->desc.sites[s])
                    return kernel->site_spans[s];
            }
        }
    }
    return m->last_launch;
}

// Whether `status` stands for something that went wrong inside a kernel. If so, ends the run.
static bool stop_for_kernel(Machine *m, gpuc_status status)
{
    if (!fault_is_in_kernel(status))
        return false;
    m->outcome = status == GPUC_FAULT ? VM_PROGRAM_FAULT : VM_MACHINE_FAILURE;
    const gpuc_error *error = gpuc_device_error(m->device);
    // The reference device has no sites, and reports what it finds itself.
    if (!error->site)
        return true;
    Diagnostic *diagnostic = diag_report(m->diags, diag_code_named(fault_code(error)),
                                         site_span(m, error->site), "%s", error->message);
    if (error->fix)
        diag_fix(m->diags, diagnostic, "%s", error->fix);
    return true;
}

static bool stop_for_earlier_launch(Machine *m)
{
    machine_flush(m);
    return m->device && stop_for_kernel(m, gpuc_device_wait(m->device));
}

// Null if an earlier fault has been reported instead.
static Diagnostic *fail_with(Machine *m, DiagCode code, const char *message)
{
    if (stop_for_earlier_launch(m))
        return NULL;
    m->outcome = code == DIAG_MACHINE_FAILURE ? VM_MACHINE_FAILURE : VM_PROGRAM_FAULT;
    return diag_report(m->diags, code, m->span, "%s", message);
}

bool machine_fail(Machine *m, DiagCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail_with(m, code, arena_vprintf(m->diags->arena, format, arguments));
    va_end(arguments);
    return false;
}

bool machine_fail_check(Machine *m, Step step)
{
    if (!stop_for_earlier_launch(m)) {
        failed_check_report(m->diags, step, (Fault){0});
        m->outcome = VM_PROGRAM_FAULT;
    }
    return false;
}

bool machine_out_of_memory(Machine *m)
{
    return machine_fail(m, DIAG_MACHINE_FAILURE, "out of memory");
}

// This is no mistake in the program, so it has no code and no place in the source.
static bool stop_for_request(Machine *m)
{
    const char *line =
        arena_printf(m->diags->arena, "gpuc: error: %s\n", gpuc_device_error(m->device)->message);
    m->outcome = VM_BAD_REQUEST;
    machine_print(m, VM_STDERR, line, strlen(line));
    return false;
}

bool machine_accept(Machine *m, gpuc_status status)
{
    if (status == GPUC_OK)
        return m->outcome == VM_FINISHED; // writing a trace may have failed
    if (stop_for_kernel(m, status))
        return false;
    if (status == GPUC_BAD_REQUEST)
        return stop_for_request(m);

    // Waiting for the device may replace its error.
    const gpuc_error *error = gpuc_device_error(m->device);
    DiagCode code = diag_code_named(fault_code(error));
    if (error->tag)
        m->span = ((const IrInst *)error->tag)->span;
    const char *fix = error->fix ? arena_printf(m->diags->arena, "%s", error->fix) : NULL;
    Diagnostic *diagnostic =
        fail_with(m, code, arena_printf(m->diags->arena, "%s", error->message));
    if (diagnostic)
        diagnostic->fix = fix;
    return false;
}

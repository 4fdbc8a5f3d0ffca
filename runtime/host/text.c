// Strings and printing.
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "core/field.h"
#include "core/format.h"
#include "core/utf8.h"
#include "host/host.h"

// ---- The pending text --------------------------------------------------------------------------

static gpuc_type type_named(const char *name, size_t length)
{
    for (gpuc_type type = GPUC_BOOL; type <= GPUC_F64; type++) {
        const char *known = field_type_name(type);
        if (*known == *name && strncmp(known, name, length) == 0)
            return type;
    }
    return GPUC_STRING;
}

// C has promoted whatever is narrower than an `int` or a `double`.
static gpuc_value next_argument(gpuc_type type, va_list *arguments)
{
    if (type == GPUC_U64 || type == GPUC_STRING)
        return (gpuc_value){.u = va_arg(*arguments, uint64_t)};
    if (field_is_float(type))
        return (gpuc_value){.f = va_arg(*arguments, double)};
    if (type == GPUC_U32)
        return (gpuc_value){.u = va_arg(*arguments, uint32_t)};
    return (gpuc_value){.i = type == GPUC_I64 ? va_arg(*arguments, int64_t)
                                              : va_arg(*arguments, int)};
}

static void fill_hole(gpuc_host *host, const char *hole, va_list *arguments)
{
    if (*hole == '{' || *hole == 'n') {
        writer_bytes(&host->pending, *hole == '{' ? "{" : "", 1);
        return;
    }
    size_t length = strcspn(hole, ":}");
    gpuc_type type = type_named(hole, length);
    FormatSpec spec = format_read(hole + length);
    gpuc_value value = next_argument(type, arguments);
    if (type == GPUC_STRING)
        string_write(&host->pending, strings_get(&host->strings, value.u), spec.width);
    else
        writer_value(&host->pending, format_pack(type, spec), value);
}

void gpuc_append(gpuc_host *host, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        size_t length = strcspn(format, "{");
        writer_bytes(&host->pending, format, length);
        format += length;
        if (*format) {
            fill_hole(host, ++format, &arguments);
            format += strcspn(format, "{}") + 1;
        }
    }
    va_end(arguments);
    if (!writer_is_whole(&host->pending))
        host_out_of_memory(host);
}

// Empties the pending text, whose bytes stay where they are, and gives its length.
static size_t take_pending(gpuc_host *host)
{
    size_t length = host->pending.length;
    host->pending.length = 0;
    return length;
}

void gpuc_fault(gpuc_host *host, const gpuc_place *place, const char *code)
{
    int length = host->pending.length < INT_MAX / 2 ? (int)host->pending.length : INT_MAX / 2;
    device_fail(host->device, GPUC_FAULT, "%.*s", length, length > 0 ? host->pending.text : "");
    host_fail(host, place, code);
}

// ---- Printing ----------------------------------------------------------------------------------

static _Noreturn void fail_to_write(gpuc_host *host, const char *stream)
{
    char cause[128] = "";
    strerror_r(errno, cause, sizeof cause);
    host_refuse(host, NULL, GPUC_BAD_REQUEST, "cannot write to standard %s: %s", stream, cause);
}

void host_flush(gpuc_host *host)
{
    bool has_printed = host->has_printed;
    host->has_printed = false;
    if (has_printed && !host->output.flush(host->output.context))
        fail_to_write(host, "output");
}

static void write_pending(gpuc_host *host, bool to_stderr)
{
    size_t length = take_pending(host);
    if (length > 0 &&
        !host->output.write(host->output.context, to_stderr, host->pending.text, length))
        fail_to_write(host, to_stderr ? "error" : "output");
}

// Nothing may be printed after a check that has failed.
void gpuc_print(gpuc_host *host)
{
    futures_settle(host);
    host->has_printed = true;
    write_pending(host, false);
}

void gpuc_print_error(gpuc_host *host)
{
    futures_settle(host);
    host_flush(host);
    write_pending(host, true);
}

// ---- Strings -----------------------------------------------------------------------------------

static void mark_cell(Strings *strings, const gpuc_cell *cell)
{
    const gpuc_element *element = cell->element;
    const gpuc_items *items = &cell->contents.items;
    for (size_t f = 0; f < element->field_count; f++) {
        if (element->fields[f].type != GPUC_STRING)
            continue;
        for (size_t k = 0; k < items->count; k++) {
            gpuc_string string;
            memcpy(&string, items->data + k * element->stride + element->fields[f].offset,
                   sizeof string);
            strings_mark(strings, string);
        }
    }
}

static void reclaim_strings(gpuc_host *host)
{
    for (const gpuc_scope *scope = host->scope; scope; scope = scope->outer) {
        for (size_t k = 0; k < scope->string_count; k++)
            strings_mark(&host->strings, scope->strings[k]);
        for (size_t k = 0; k < scope->cell_count; k++)
            mark_cell(&host->strings, &scope->cells[k]);
    }
    futures_mark(host);
    strings_sweep(&host->strings);
}

gpuc_string host_add_string(gpuc_host *host, const char *bytes, size_t length)
{
    if (strings_want_sweep(&host->strings))
        reclaim_strings(host);
    gpuc_string string;
    if (!strings_add(&host->strings, bytes, length, &string))
        host_out_of_memory(host);
    return string;
}

gpuc_string gpuc_take_text(gpuc_host *host)
{
    return host_add_string(host, host->pending.text, take_pending(host));
}

gpuc_string gpuc_string_from(gpuc_host *host, const char *text)
{
    return host_add_string(host, text, strlen(text));
}

char *gpuc_string_copy(gpuc_host *host, gpuc_string string)
{
    const String *text = strings_get(&host->strings, string);
    char *copy = calloc(text->length + 1, 1);
    if (!copy)
        host_out_of_memory(host);
    return memcpy(copy, text->bytes, text->length);
}

bool gpuc_string_equals(const gpuc_host *host, gpuc_string a, gpuc_string b)
{
    return strings_equal(&host->strings, a, b);
}

int64_t gpuc_string_length(const gpuc_host *host, gpuc_string string)
{
    const String *text = strings_get(&host->strings, string);
    return (int64_t)utf8_count(text->bytes, text->length);
}

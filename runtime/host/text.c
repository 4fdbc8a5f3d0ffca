// Strings and printing. Output goes through stdio, so it keeps its order with a caller's own.
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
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

// `hole` follows its opening brace.
static gpuc_format read_hole(const char *hole)
{
    size_t length = strcspn(hole, ":}");
    gpuc_format format = {type_named(hole, length), .precision = -1};
    char *rest = NULL;
    if (hole[length] == ':')
        format.width = (int)strtol(hole + length + 1, &rest, 10);
    if (rest && *rest == '.')
        format.precision = (int)strtol(rest + 1, NULL, 10);
    return format;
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

static bool fill_hole(gpuc_host *host, const char *hole, va_list *arguments)
{
    if (*hole == '{' || *hole == 'n')
        return line_add_bytes(&host->pending, *hole == '{' ? "{" : "", 1);
    gpuc_format format = read_hole(hole);
    gpuc_value value = next_argument(format.type, arguments);
    if (format.type == GPUC_STRING)
        return line_add_string(&host->pending, strings_get(&host->strings, value.u), format.width);
    return line_add_number(&host->pending, format, value);
}

void gpuc_append(gpuc_host *host, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool ok = true;
    while (ok && *format) {
        size_t length = strcspn(format, "{");
        ok = line_add_bytes(&host->pending, format, length);
        format += length;
        if (ok && *format) {
            ok = fill_hole(host, ++format, &arguments);
            format += strcspn(format, "{}") + 1;
        }
    }
    va_end(arguments);
    if (!ok)
        host_out_of_memory(host);
}

// Empties the pending text, whose bytes stay where they are, and gives its length.
static size_t take_pending(gpuc_host *host)
{
    size_t length = host->pending.count;
    host->pending.count = 0;
    return length;
}

void gpuc_fault(gpuc_host *host, const gpuc_place *place, const char *code)
{
    int length = host->pending.count < INT_MAX / 2 ? (int)host->pending.count : INT_MAX / 2;
    device_fail(host->device, GPUC_FAULT, "%.*s", length, length > 0 ? host->pending.items : "");
    host_fail(host, place, code);
}

// ---- Printing ----------------------------------------------------------------------------------

static _Noreturn void fail_to_write(gpuc_host *host, const char *stream)
{
    char cause[128] = "";
    strerror_r(errno, cause, sizeof cause);
    device_fail(host->device, GPUC_BAD_REQUEST, "cannot write to standard %s: %s", stream, cause);
    host_fail(host, host->program->places, NULL);
}

void host_flush(gpuc_host *host)
{
    if (host->has_printed && fflush(stdout) != 0)
        fail_to_write(host, "output");
    host->has_printed = false;
}

static bool write_pending(gpuc_host *host, FILE *stream)
{
    size_t length = take_pending(host);
    return length == 0 || fwrite(host->pending.items, 1, length, stream) == length;
}

void gpuc_print(gpuc_host *host)
{
    host->has_printed = true;
    if (!write_pending(host, stdout))
        fail_to_write(host, "output");
}

void gpuc_print_error(gpuc_host *host)
{
    host_flush(host);
    if (!write_pending(host, stderr))
        fail_to_write(host, "error");
}

// ---- Strings -----------------------------------------------------------------------------------

static void reclaim_strings(gpuc_host *host)
{
    for (const gpuc_scope *scope = host->scope; scope; scope = scope->outer) {
        for (size_t k = 0; k < scope->string_count; k++)
            strings_mark(&host->strings, scope->strings[k]);
        for (size_t k = 0; k < scope->cell_count; k++)
            cell_mark_strings(&scope->cells[k], &host->strings);
    }
    strings_sweep(&host->strings);
}

static gpuc_string add_string(gpuc_host *host, const char *bytes, size_t length)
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
    return add_string(host, host->pending.items, take_pending(host));
}

gpuc_string gpuc_string_from(gpuc_host *host, const char *text)
{
    return add_string(host, text, strlen(text));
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
    return (int64_t)string_characters(strings_get(&host->strings, string));
}

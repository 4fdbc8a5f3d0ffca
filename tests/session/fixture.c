#include "fixture.h"

#include <stdio.h>
#include <string.h>

static bool collect(void *context, bool to_stderr, const char *bytes, size_t length)
{
    SessionFixture *f = context;
    char *printed = f->printed[to_stderr];
    size_t used = strlen(printed);
    snprintf(printed + used, sizeof f->printed[0] - used, "%.*s", (int)length, bytes);
    return !f->refuses_output;
}

static bool read_module(void *context, const char *path, const char **text, size_t *length)
{
    (void)context;
    *text = "public fn square(side float) float: side * side\nand this is past its end";
    *length = strcspn(*text, "\n");
    return strcmp(path, "memory/shapes/square.mi") == 0;
}

static void log_line(void *context, gpuc_log_kind kind, const char *line, size_t length)
{
    (void)context;
    cr_expect_neq(kind, GPUC_LOG_VALIDATION, "%.*s", (int)length, line);
}

void fixture_open(SessionFixture *f, DeviceKind kind)
{
    *f = (SessionFixture){0};
    gpuc_device_desc device = {.log = log_line, .validate = kind == VULKAN};
    if (kind == REFERENCE)
        cr_assert_eq(gpuc_reference_device_create(&device, &f->device), GPUC_OK);
    if (kind == CPU)
        cr_assert_eq(gpuc_session_device_create(&(gpuc_device_desc){.selector = "cpu"}, &f->device),
                     GPUC_OK);
    if (kind == VULKAN || kind == BARE_VULKAN) {
        cr_assert_eq(gpuc_device_create(&device, &f->device), GPUC_OK);
        cr_assert_eq(gpuc_device_open(f->device, NULL), GPUC_OK, "%s",
                     gpuc_device_error(f->device)->message);
    }
    gpuc_session_desc desc = {f->device, collect, .read_module = read_module, .context = f};
    cr_assert_eq(gpuc_session_create(&desc, &f->session), GPUC_OK);
}

void fixture_close(SessionFixture *f)
{
    gpuc_session_destroy(f->session);
    gpuc_device_destroy(f->device);
}

gpuc_compile_desc program_of(const char *text)
{
    return (gpuc_compile_desc){"memory/main.mi", text, .length = strlen(text)};
}

gpuc_status fixture_compile(SessionFixture *f, const char *text)
{
    gpuc_compile_desc desc = program_of(text);
    return gpuc_session_compile(f->session, &desc);
}

void fixture_load(SessionFixture *f, DeviceKind kind, const char *text)
{
    fixture_open(f, kind);
    gpuc_status status = fixture_compile(f, text);
    const char *rendered;
    gpuc_session_render(f->session, false, &rendered);
    cr_assert_eq(status, GPUC_OK, "%s", rendered);
}

gpuc_status fixture_call(SessionFixture *f, const char *name, const gpuc_operand *operands,
                         size_t count, gpuc_operand *result)
{
    gpuc_call_desc desc = {gpuc_session_find(f->session, name), operands, .operand_count = count};
    return gpuc_session_call(f->session, &desc, result);
}

const gpuc_diagnostic *only_diagnostic(SessionFixture *f)
{
    const gpuc_diagnostic *list;
    size_t count;
    cr_assert_eq(gpuc_session_diagnostics(f->session, &list, &count), GPUC_OK);
    cr_assert_eq(count, 1);
    return list;
}

gpuc_buffer *buffer_of(SessionFixture *f, gpuc_type type, const void *data, size_t count)
{
    gpuc_buffer_desc desc = {.element = gpuc_element_of(type), .count = count, .data = data};
    gpuc_buffer *buffer;
    cr_assert_eq(gpuc_buffer_create(f->device, &desc, &buffer), GPUC_OK);
    return buffer;
}

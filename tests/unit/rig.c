// The shared parts of the runtime's tests.
#include "rig.h"

#include <string.h>

#include "census_kernel.h"
#include "step_kernel.h"
#include "wide_kernel.h"

#define CODE(words) .code = (words), .code_words = sizeof(words) / sizeof(uint32_t)

enum {
    HEADER_BYTES = sizeof(gpuc_parameter_header)
};

static const gpuc_field I32_FIELD = {GPUC_I32, 0};
const gpuc_element I32_ELEMENT = {&I32_FIELD, 1, 4};

static const gpuc_binding BINDINGS[] = {{"to", {&I32_FIELD, 1, 4}, true, true},
                                        {"from", {&I32_FIELD, 1, 4}, true, false}};
static const gpuc_parameter ONE_PARAMETER = {"value", GPUC_I32, HEADER_BYTES};
static const gpuc_site STEP_SITES[] = {{.kind = GPUC_SITE_INDEX, .text = "src", .axis = -1},
                                       {.kind = GPUC_SITE_LOOP, .axis = -1}};
static const gpuc_kernel_desc STEP = {
    .name = "step",
    CODE(step_code),
    .axes = 1,
    .axis_names = {"i"},
    .group_size = {64, 1, 1},
    .parameter_bytes = HEADER_BYTES + 4,
    .buffers = BINDINGS,
    .buffer_count = 2,
    .parameters = &ONE_PARAMETER,
    .parameter_count = 1,
    .sites = STEP_SITES,
    .site_count = 2,
};

gpuc_kernel_desc step_desc(void)
{
    return STEP;
}

gpuc_kernel_desc census_desc(uint32_t axes)
{
    return (gpuc_kernel_desc){
        .name = "census",
        CODE(census_code),
        .axes = axes,
        .group_size = {axes > 0 ? 2 : 0, axes > 0, axes > 0},
        .parameter_bytes = HEADER_BYTES + 4,
        .buffers = BINDINGS,
        .buffer_count = 1,
        .parameters = &ONE_PARAMETER,
        .parameter_count = 1,
    };
}

gpuc_kernel_desc wide_desc(gpuc_parameter parameters[WIDE_PARAMETERS])
{
    for (uint32_t i = 0; i < WIDE_PARAMETERS; i++)
        parameters[i] = (gpuc_parameter){"value", GPUC_I32, HEADER_BYTES + 4 * i};
    return (gpuc_kernel_desc){
        .name = "wide",
        CODE(wide_code),
        .axes = 1,
        .group_size = {64, 1, 1},
        .parameter_bytes = HEADER_BYTES + 4 * WIDE_PARAMETERS,
        .buffers = BINDINGS,
        .buffer_count = 1,
        .parameters = parameters,
        .parameter_count = WIDE_PARAMETERS,
    };
}

static void count_line(void *context, gpuc_log_kind kind, const char *line, size_t length)
{
    Rig *rig = context;
    rig->notices += kind == GPUC_LOG_NOTICE;
    if (kind == GPUC_LOG_VALIDATION && rig->complaints++ == 0)
        cr_log_error("%.*s", (int)length, line);
}

void rig_open(Rig *rig, gpuc_device_desc desc)
{
    *rig = (Rig){0};
    desc.log = count_line;
    desc.log_context = rig;
    desc.validate = true;
    cr_assert_eq(gpuc_device_create(&desc, &rig->device), GPUC_OK);
}

void rig_close(Rig *rig)
{
    gpuc_kernel_destroy(rig->step);
    gpuc_device_destroy(rig->device);
    cr_assert_eq(rig->complaints, 0);
}

void rig_expect(const Rig *rig, gpuc_status status, gpuc_status expected, int line)
{
    // Criterion reports every assertion to its runner, which would slow the long loops.
    if (status != expected)
        cr_assert_fail("line %d: status %d, not %d: %s", line, status, expected,
                       gpuc_device_error(rig->device)->message);
}

void expect_message(const Rig *rig, const char *part)
{
    const char *message = gpuc_device_error(rig->device)->message;
    cr_assert_not_null(strstr(message, part), "no \"%s\" in \"%s\"", part, message);
}

gpuc_buffer *rig_buffer(Rig *rig, size_t count, const int32_t *data)
{
    gpuc_buffer *buffer;
    gpuc_buffer_desc desc = {
        .label = "cells", .element = I32_ELEMENT, .count = count, .data = data};
    expect_ok(rig, gpuc_buffer_create(rig->device, &desc, &buffer));
    return buffer;
}

int32_t rig_element(Rig *rig, gpuc_buffer *buffer, size_t index)
{
    int32_t value = -1;
    expect_ok(rig, gpuc_buffer_read(buffer, index, 1, NULL, &value));
    return value;
}

gpuc_status rig_step(Rig *rig, gpuc_buffer *to, gpuc_buffer *from, int64_t addend, int64_t end)
{
    if (!rig->step)
        expect_ok(rig, gpuc_kernel_create(rig->device, &STEP, &rig->step));
    return gpuc_launch(rig->step, &(gpuc_launch_desc){.end = {end},
                                                      .buffers = (gpuc_buffer *[]){to, from},
                                                      .parameters = &(gpuc_value){.i = addend}});
}

// Checks for the C and C++ programs beside this file. The first to fail ends the process.
#ifndef TESTS_EXPORT_EXPECT_H
#define TESTS_EXPORT_EXPECT_H

#include <gpuc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void expect_at(int line, bool holds, const char *detail)
{
    if (holds)
        return;
    fprintf(stderr, "line %d fails: %s\n", line, detail);
    exit(EXIT_FAILURE);
}

static inline void expect_status_at(int line, const gpuc_device *device, gpuc_status status,
                                    gpuc_status wanted, const char *part)
{
    const char *message = status == GPUC_OK ? "" : gpuc_device_error(device)->message;
    expect_at(line, status == wanted && strstr(message, part), *message ? message : "it succeeded");
}

#define EXPECT(condition) expect_at(__LINE__, condition, #condition)
// These name `device`.
#define EXPECT_OK(call) expect_status_at(__LINE__, device, call, GPUC_OK, "")
#define EXPECT_FAILURE(call, status, part) expect_status_at(__LINE__, device, call, status, part)

// Of i32.
static inline gpuc_buffer *new_buffer(gpuc_device *device, size_t count, const int32_t *data)
{
    gpuc_buffer_desc desc;
    memset(&desc, 0, sizeof desc);
    desc.element = gpuc_element_of(GPUC_I32);
    desc.count = count;
    desc.data = data;
    gpuc_buffer *buffer;
    EXPECT_OK(gpuc_buffer_create(device, &desc, &buffer));
    return buffer;
}

static inline int32_t element_of(gpuc_device *device, gpuc_buffer *buffer, size_t place)
{
    int32_t value = 0;
    EXPECT_OK(gpuc_buffer_read(buffer, place, 1, NULL, &value));
    return value;
}

#endif

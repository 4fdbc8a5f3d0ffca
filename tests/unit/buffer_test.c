// Buffers: conversion, residency, transfers and the counters.
#include <stdlib.h>

#include "core/backend.h"
#include "rig.h"

static const gpuc_element I64_ELEMENT = {&(gpuc_field){GPUC_I64, 0}, 1, 8};

static void expect_counters(const Rig *rig, const int64_t expected[COUNTER_COUNT])
{
    for (gpuc_counter counter = 0; counter <= GPUC_COUNTER_RELEASES; counter++)
        cr_assert_eq(gpuc_counter_get(rig->device, counter), expected[counter], "counter %d",
                     counter);
}

Test(buffer, needs_no_device_until_a_launch)
{
    Rig rig;
    rig_open(&rig, (gpuc_device_desc){.selector = "no such device"});
    gpuc_buffer *zeros = rig_buffer(&rig, (size_t)1 << 40, NULL);
    gpuc_buffer *a = rig_buffer(&rig, 3, (int32_t[]){1, 2, 3});
    gpuc_buffer *b = rig_buffer(&rig, 3, NULL);
    expect_ok(&rig, gpuc_buffer_copy(b, a));
    expect_ok(&rig, gpuc_buffer_write(a, NULL, (int32_t[]){7, 8, 9}));
    cr_assert_eq(rig_element(&rig, zeros, (size_t)1 << 39), 0);
    cr_assert_eq(rig_element(&rig, a, 2), 9);
    cr_assert_eq(rig_element(&rig, b, 2), 3);
    gpuc_buffer_destroy(zeros);
    gpuc_buffer_destroy(a);
    gpuc_buffer_destroy(b);
    rig_close(&rig);
}

DeviceTest(buffer, counters_follow_the_program)
{
    gpuc_buffer *a = rig_buffer(rig, 2, (int32_t[]){1, 2});
    gpuc_buffer *b = rig_buffer(rig, 2, NULL);
    gpuc_buffer *written = rig_buffer(rig, 2, NULL);
    gpuc_buffer *copy = rig_buffer(rig, 2, NULL);
    rig_element(rig, a, 0);
    gpuc_buffer_destroy(rig_buffer(rig, 2, NULL));
    expect_counters(rig, (int64_t[]){0, 0, 0, 0, 0});

    expect_ok(rig, rig_step(rig, b, a, 0, 0));
    expect_counters(rig, (int64_t[]){2, 1, 0, 0, 0});
    expect_ok(rig, gpuc_buffer_write(written, NULL, (int32_t[]){5, 6}));
    expect_counters(rig, (int64_t[]){3, 1, 0, 0, 0});
    expect_ok(rig, rig_step(rig, b, written, 0, 2));
    expect_ok(rig, gpuc_buffer_copy(copy, b));
    expect_ok(rig, rig_step(rig, a, copy, 1, 2));
    cr_assert_eq(rig_element(rig, a, 1), 55);
    cr_assert_eq(rig_element(rig, copy, 0), 15);
    gpuc_buffer_destroy(a);
    gpuc_buffer_destroy(b);
    gpuc_buffer_destroy(written);
    gpuc_buffer_destroy(copy);
    expect_counters(rig, (int64_t[]){3, 3, 2, 2, 4});
}

DeviceTest(buffer, names_an_integer_that_does_not_fit)
{
    gpuc_buffer *cells = rig_buffer(rig, 3, NULL);
    for (int resident = 0; resident < 2; resident++) {
        expect_ok(rig,
                  gpuc_buffer_write(cells, &I64_ELEMENT, (int64_t[]){INT32_MIN, 0, INT32_MAX}));
        expect_status(rig, gpuc_buffer_write(cells, &I64_ELEMENT, (int64_t[]){0, 0, 1LL << 31}),
                      GPUC_OUT_OF_RANGE);
        expect_message(rig, "element 2 of `cells` is 2147483648");
        expect_ok(rig, gpuc_device_open(rig->device, NULL));
        expect_ok(rig, buffer_make_resident(cells, cells->widened));
    }
    gpuc_buffer_destroy(cells);
}

DeviceTest(buffer, refuses_arguments_that_do_not_match)
{
    gpuc_buffer *three = rig_buffer(rig, 3, NULL);
    gpuc_buffer *four = rig_buffer(rig, 4, NULL);
    gpuc_element floats = {&(gpuc_field){GPUC_F32, 0}, 1, 4};
    gpuc_element cramped = {&(gpuc_field){GPUC_I32, 2}, 1, 4};
    int32_t data[4] = {0};
    expect_status(rig, gpuc_buffer_copy(three, four), GPUC_INVALID_ARGUMENT);
    expect_status(rig, gpuc_buffer_read(three, 2, 2, NULL, data), GPUC_INVALID_ARGUMENT);
    expect_status(rig, gpuc_buffer_read(three, 1, SIZE_MAX, NULL, data), GPUC_INVALID_ARGUMENT);
    expect_status(rig, gpuc_buffer_write(three, &floats, data), GPUC_INVALID_ARGUMENT);
    expect_status(rig, gpuc_buffer_write(three, &cramped, data), GPUC_INVALID_ARGUMENT);
    expect_status(rig, gpuc_buffer_write(three, NULL, NULL), GPUC_INVALID_ARGUMENT);
    expect_ok(rig, gpuc_buffer_read(three, 3, 0, NULL, NULL));
    gpuc_buffer_destroy(three);
    gpuc_buffer_destroy(four);
}

typedef struct {
    int8_t small;
    uint16_t medium;
    double real;
} HostRecord;

Test(buffer, widens_only_what_the_device_cannot_store)
{
    gpuc_element element = {(gpuc_field[]){{GPUC_I8, 0}, {GPUC_U16, 2}, {GPUC_F16, 4}}, 3, 8};
    gpuc_field fields[3];
    uint32_t both = GPUC_FEATURE_STORAGE8 | GPUC_FEATURE_STORAGE16;
    cr_assert_eq(gpuc_element_on_device(&element, both, fields).stride, 8);
    cr_assert_eq(gpuc_element_on_device(&element, 0, fields).stride, 12);
    cr_assert(fields[0].type == GPUC_I32 && fields[1].type == GPUC_U32 &&
              fields[2].type == GPUC_F16);
    cr_assert(fields[1].offset == 4 && fields[2].offset == 8);
}

DeviceTest(buffer, records_convert_field_by_field)
{
    gpuc_buffer_desc desc = {
        .element = {(gpuc_field[]){{GPUC_I8, 0}, {GPUC_U16, 2}, {GPUC_F32, 4}}, 3, 8},
        .count = 2,
        .data = (HostRecord[]){{1, 2, 3}, {-128, 65535, 0.1}},
        .data_layout = {(gpuc_field[]){{GPUC_I8, 0}, {GPUC_U16, 2}, {GPUC_F64, 8}}, 3, 16},
    };
    expect_ok(rig, gpuc_device_open(rig->device, NULL));
    for (int widened = 0; widened < 2; widened++) {
        gpuc_buffer *buffer;
        expect_ok(rig, gpuc_buffer_create(rig->device, &desc, &buffer));
        expect_ok(rig, buffer_make_resident(buffer, buffer->widened));
        HostRecord record;
        expect_ok(rig, gpuc_buffer_read(buffer, 1, 1, &desc.data_layout, &record));
        cr_assert(record.small == -128 && record.medium == 65535 && record.real == 0.1F);
        gpuc_buffer_destroy(buffer);
        rig->device->info.profile.features = 0;
    }
}

DeviceTest(buffer, large_transfers_keep_their_order)
{
    const size_t count = 1500001;
    int64_t *data = malloc(count * sizeof *data);
    for (size_t i = 0; i < count; i++)
        data[i] = (int64_t)i + 1000;
    gpuc_buffer *from = rig_buffer(rig, count, NULL);
    gpuc_buffer *to = rig_buffer(rig, count, NULL);
    expect_ok(rig, rig_step(rig, to, from, 0, 1));
    expect_ok(rig, gpuc_buffer_write(from, &I64_ELEMENT, data));
    expect_ok(rig, rig_step(rig, to, from, 1, (int64_t)count));
    expect_ok(rig, gpuc_buffer_write(from, NULL, data));
    expect_ok(rig, gpuc_buffer_read(to, 1, count - 1, &I64_ELEMENT, data + 1));
    size_t right = 1;
    while (right < count && data[right] == ((int64_t)right + 1000) * 3 + 1)
        right++;
    cr_assert_eq(right, count);
    gpuc_buffer_destroy(from);
    gpuc_buffer_destroy(to);
    free(data);
}

DeviceTest(buffer, reused_memory_is_zero_and_never_shared)
{
    enum {
        LIVE = 40
    };
    gpuc_buffer *buffers[LIVE] = {0};
    int32_t marks[LIVE] = {0};
    gpuc_buffer *zeros = rig_buffer(rig, 1 << 18, NULL);
    uint32_t state = 7;
    for (int32_t iteration = 1; iteration <= 200; iteration++) {
        state = state * 1664525 + 1013904223;
        size_t place = (state >> 8) % LIVE;
        if (buffers[place]) {
            size_t last = gpuc_buffer_count(buffers[place]) - 1;
            cr_assert_eq(rig_element(rig, buffers[place], 0), marks[place]);
            cr_assert_eq(rig_element(rig, buffers[place], last), 0);
            gpuc_buffer_destroy(buffers[place]);
        }
        size_t count = 2 + (state >> (14 + iteration % 16));
        buffers[place] = rig_buffer(rig, count, NULL);
        marks[place] = iteration;
        expect_ok(rig, rig_step(rig, buffers[place], zeros, iteration,
                                count < 5000 ? (int64_t)count - 1 : 5000));
    }
    for (size_t place = 0; place < LIVE; place++)
        gpuc_buffer_destroy(buffers[place]);
    gpuc_buffer_destroy(zeros);
}

DeviceTest(buffer, beyond_the_binding_limit_is_named)
{
    const gpuc_device_info *info;
    expect_ok(rig, gpuc_device_open(rig->device, &info));
    gpuc_buffer *huge = rig_buffer(rig, info->profile.max_buffer_bytes / 4 + 1, NULL);
    gpuc_buffer *empty = rig_buffer(rig, 0, NULL);
    expect_status(rig, rig_step(rig, huge, empty, 0, 1), GPUC_LIMIT_EXCEEDED);
    expect_message(rig, "maxStorageBufferRange");
    gpuc_buffer_destroy(huge);
    gpuc_buffer_destroy(empty);
}

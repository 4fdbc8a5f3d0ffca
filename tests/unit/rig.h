// A device for one test of the runtime, with the kernels of tests/unit/kernels/. It validates, and
// closing it fails the test if the layer has said anything.
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include <criterion/criterion.h>

#include "gpuc.h"

enum {
    BAD_INDEX = 666, // inputs on which the step kernel reports a fault
    CUT_LOOP = 777,
    WIDE_PARAMETERS = 40,
};

typedef struct {
    gpuc_device *device;
    int complaints;
    int notices;
    gpuc_kernel *step; // made by the first rig_step
} Rig;

extern const gpuc_element I32_ELEMENT;

void rig_open(Rig *rig, gpuc_device_desc desc);
void rig_close(Rig *rig);

// Runs the body on a rig with mapped memory, then on one with staging.
#define DeviceTest(suite, name)                                           \
    static void suite##_##name##_on(Rig *rig);                            \
    Test(suite, name)                                                     \
    {                                                                     \
        for (int staging = 0; staging < 2; staging++) {                   \
            Rig rig;                                                      \
            rig_open(&rig, (gpuc_device_desc){.force_staging = staging}); \
            suite##_##name##_on(&rig);                                    \
            rig_close(&rig);                                              \
        }                                                                 \
    }                                                                     \
    static void suite##_##name##_on(Rig *rig)

void rig_expect(const Rig *rig, gpuc_status status, gpuc_status expected, int line);
#define expect_status(rig, call, expected) rig_expect(rig, call, expected, __LINE__)
#define expect_ok(rig, call) expect_status(rig, call, GPUC_OK)

// The latest error's message holds `part`.
void expect_message(const Rig *rig, const char *part);

// Of i32. `data` may be null.
gpuc_buffer *rig_buffer(Rig *rig, size_t count, const int32_t *data);
int32_t rig_element(Rig *rig, gpuc_buffer *buffer, size_t index);

gpuc_kernel_desc step_desc(void);
gpuc_kernel_desc census_desc(uint32_t axes);
gpuc_kernel_desc wide_desc(gpuc_parameter parameters[WIDE_PARAMETERS]);

// to[i] = from[i] * 3 + addend, for i below `end`.
gpuc_status rig_step(Rig *rig, gpuc_buffer *to, gpuc_buffer *from, int64_t addend, int64_t end);

#endif

// What programs that were built against an earlier libgpuc rely on. A new field takes the place of
// part of `reserved`, so only the last number of a row may change, and only upwards.
#include "gpuc_frames.h"
#include "gpuc_vulkan.h"
#include "rig.h"

#define EXPECT_SIZE(Type, size) \
    cr_expect_eq(sizeof(Type), size, #Type " has %zu bytes", sizeof(Type))
#define EXPECT_GROWING(Type, size, fields_end)                                  \
    EXPECT_SIZE(Type, size);                                                    \
    cr_expect_eq(offsetof(Type, reserved), fields_end, #Type " has %zu in use", \
                 offsetof(Type, reserved))

Test(compatibility, structures_keep_their_sizes)
{
    if (sizeof(void *) != sizeof(uint64_t))
        cr_skip_test("these are the sizes for 64-bit pointers");
    EXPECT_GROWING(gpuc_profile, 136, 80);
    EXPECT_GROWING(gpuc_device_info, 976, 912);
    EXPECT_GROWING(gpuc_device_desc, 128, 72);
    EXPECT_GROWING(gpuc_buffer_desc, 88, 56);
    EXPECT_GROWING(gpuc_kernel_desc, 256, 200);
    EXPECT_GROWING(gpuc_launch_desc, 152, 120);
    EXPECT_GROWING(gpuc_arg, 72, 56);
    EXPECT_GROWING(gpuc_frames_desc, 72, 48);
    EXPECT_SIZE(gpuc_signature, 40);
    EXPECT_GROWING(gpuc_vulkan_desc, 80, 48);
    EXPECT_SIZE(gpuc_element, 16);
    EXPECT_SIZE(gpuc_format, 12);
    EXPECT_SIZE(gpuc_site, 40);
    EXPECT_SIZE(gpuc_binding, 32);
    EXPECT_SIZE(gpuc_parameter, 16);
    EXPECT_SIZE(gpuc_reduction, 24);
    EXPECT_SIZE(gpuc_trace_piece, 32);
    EXPECT_SIZE(gpuc_contract, 248);
    EXPECT_SIZE(gpuc_canvas, 40);
    EXPECT_SIZE(gpuc_array, 64);
    EXPECT_SIZE(gpuc_argument_desc, 120);
}

Test(compatibility, enumerators_keep_their_values)
{
    cr_expect(GPUC_FAULT == 1 && GPUC_DEVICE_LOST == 9 && GPUC_WRONG_VERSION == 11);
    cr_expect(GPUC_I32 == 3 && GPUC_F64 == 11 && GPUC_FEATURE_ATOMIC_FLOAT_ADD == 1 << 10);
    cr_expect(GPUC_SITE_LOOP == 4 && GPUC_REDUCE_XOR == 6 && GPUC_COUNTER_RELEASES == 4);
    cr_expect(GPUC_LOG_VALIDATION == 2 && GPUC_EVENT_READBACK == 3 && GPUC_FRAME_HOVERING == 13);
}

Test(compatibility, a_field_of_a_later_version_is_refused)
{
    Rig rig = {0};
    cr_assert_eq(gpuc_device_create(&(gpuc_device_desc){.reserved[6] = 1}, &rig.device),
                 GPUC_WRONG_VERSION);
    cr_assert_eq(gpuc_device_create(NULL, &rig.device), GPUC_OK);
    gpuc_buffer_desc desc = {.element = I32_ELEMENT, .reserved[0] = 1};
    gpuc_buffer *buffer;
    expect_status(&rig, gpuc_buffer_create(rig.device, &desc, &buffer), GPUC_WRONG_VERSION);
    expect_message(&rig, "gpuc_buffer_desc");
    gpuc_device_destroy(rig.device);
}

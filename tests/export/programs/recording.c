// Calls the C functions of shapes.mi on an engine's own device, buffers and command buffer.
#include <gpuc_vulkan.h>

#include "engine.h"
#include "expect.h"
#include "shapes.h"

enum {
    OFFSET = 256 // of the wrapped part of a buffer
};

typedef struct {
    Engine engine;
    gpuc_device *device;
    struct shapes *library;
    Buffer memory;
    int32_t *cells; // four, in `memory`
    gpuc_buffer *wrapped;
} RecordingRig;

static gpuc_recording *begin(const RecordingRig *rig)
{
    gpuc_device *device = rig->device;
    gpuc_recording *recording;
    engine_begin(&rig->engine);
    EXPECT_OK(gpuc_recording_begin(device, rig->engine.commands, &recording));
    return recording;
}

static void end(const RecordingRig *rig, gpuc_recording *recording)
{
    gpuc_recording_end(recording);
    VK_REQUIRE(vkEndCommandBuffer(rig->engine.commands));
}

// Temporaries, uploads, swaps and copies all run again with each submission.
static void test_replay(const RecordingRig *rig)
{
    gpuc_device *device = rig->device;
    gpuc_buffer *own = new_buffer(device, 4, (int32_t[]){1, 1, 1, 1});
    gpuc_recording *recording = begin(rig);
    EXPECT_OK(shapes_add_primes(rig->library, rig->wrapped));
    EXPECT_OK(shapes_double_often(rig->library, rig->wrapped, 1));
    EXPECT_OK(shapes_add_primes(rig->library, own));
    end(rig, recording);
    EXPECT(rig->cells[3] == 0 && element_of(device, own, 3) == 1);

    for (int iteration = 0; iteration < 2; iteration++) {
        engine_run(&rig->engine);
        EXPECT_OK(gpuc_recording_check(recording));
    }
    EXPECT(rig->cells[0] == 12 && rig->cells[3] == 42 && rig->cells[4] == 0 && rig->cells[-1] == 0);
    EXPECT(element_of(device, own, 3) == 15 && element_of(device, rig->wrapped, 3) == 42);
    gpuc_recording_destroy(recording);
    gpuc_buffer_destroy(own);
}

static void test_faults(const RecordingRig *rig)
{
    gpuc_device *device = rig->device;
    gpuc_buffer *from = new_buffer(device, 2, (int32_t[]){10, 20});
    gpuc_buffer *to = new_buffer(device, 4, NULL);
    gpuc_recording *recording = begin(rig);
    EXPECT_OK(shapes_pick(rig->library, from, rig->wrapped, to, (gpuc_dim3){1, 1, 1},
                          (gpuc_dim3){4, 1, 1}));
    EXPECT_FAILURE(shapes_total(rig->library, to, &(int64_t){0}), GPUC_INVALID_ARGUMENT,
                   "recorded");
    EXPECT_FAILURE(gpuc_buffer_read(to, 0, 1, NULL, &(int32_t){0}), GPUC_INVALID_ARGUMENT,
                   "recorded");
    end(rig, recording);

    memcpy(rig->cells, (int32_t[]){0, 1, 9, 1}, 4 * sizeof(int32_t));
    engine_run(&rig->engine);
    EXPECT_FAILURE(gpuc_recording_check(recording), GPUC_FAULT, "index 9");
    rig->cells[2] = 0;
    engine_run(&rig->engine);
    EXPECT_OK(gpuc_recording_check(recording));
    EXPECT(element_of(device, to, 3) == 20);
    gpuc_recording_destroy(recording);
    gpuc_buffer_destroy(from);
    gpuc_buffer_destroy(to);
}

static void test_refusals(const RecordingRig *rig)
{
    gpuc_device *device = rig->device;
    gpuc_buffer *buffer;
    gpuc_buffer_desc desc = {.element = gpuc_element_of(GPUC_I32), .count = 4};
    EXPECT_FAILURE(gpuc_buffer_wrap(device, &desc, rig->memory.handle, 1, &buffer),
                   GPUC_INVALID_ARGUMENT, "multiple of");
    desc.element = gpuc_element_of(GPUC_U8);
    EXPECT_FAILURE(gpuc_buffer_wrap(device, &desc, rig->memory.handle, 0, &buffer),
                   GPUC_MISSING_FEATURE, "storage8");
}

int main(void)
{
    RecordingRig rig = {.engine = engine_create()};
    rig.memory = engine_buffer(&rig.engine, 2 * (VkDeviceSize)OFFSET);
    rig.cells = (int32_t *)rig.memory.mapped + OFFSET / sizeof(int32_t);
    gpuc_vulkan_desc vulkan = {rig.engine.instance, rig.engine.physical_device, rig.engine.device,
                               rig.engine.queue, .queue_family = rig.engine.queue_family};
    gpuc_buffer_desc four = {.element = gpuc_element_of(GPUC_I32), .count = 4};
    for (int staging = 0; staging < 2; staging++) {
        EXPECT(gpuc_device_create(&(gpuc_device_desc){.force_staging = staging}, &rig.device) ==
               GPUC_OK);
        gpuc_device *device = rig.device;
        EXPECT_FAILURE(gpuc_buffer_wrap(device, &four, rig.memory.handle, 0, &rig.wrapped),
                       GPUC_INVALID_ARGUMENT, "adopt");
        EXPECT_OK(gpuc_device_adopt(device, &vulkan));
        EXPECT_OK(gpuc_buffer_wrap(device, &four, rig.memory.handle, OFFSET, &rig.wrapped));
        EXPECT_OK(shapes_create(device, &rig.library));
        memset(rig.cells, 0, 4 * sizeof(int32_t));
        test_replay(&rig);
        test_faults(&rig);
        test_refusals(&rig);
        gpuc_buffer_destroy(rig.wrapped);
        shapes_destroy(rig.library);
        gpuc_device_destroy(device);
    }
    engine_destroy_buffer(&rig.engine, rig.memory);
    engine_destroy(&rig.engine);
    return EXIT_SUCCESS;
}

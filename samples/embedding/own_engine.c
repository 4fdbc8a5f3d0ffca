// Calls an exported function on an engine's own device and buffers, and records it into the
// engine's command buffer, which then runs three times.
#include <gpuc_vulkan.h>
#include <stdio.h>

#include "engine.h"
#include "vectors.h"

#define COUNT 1000

static void check(gpuc_device *device, gpuc_status status)
{
    require(status == GPUC_OK, gpuc_device_error(device)->message);
}

int main(void)
{
    Engine engine = engine_create();
    Buffer own_x = engine_buffer(&engine, COUNT * sizeof(float));
    Buffer own_y = engine_buffer(&engine, COUNT * sizeof(float));
    for (int i = 0; i < COUNT; i++)
        ((float *)own_x.mapped)[i] = (float)(i % 10);

    gpuc_device *device;
    require(gpuc_device_create(NULL, &device) == GPUC_OK, "gpuc_device_create");
    gpuc_vulkan_desc vulkan = {.instance = engine.instance,
                               .physical_device = engine.physical_device,
                               .device = engine.device,
                               .queue = engine.queue,
                               .queue_family = engine.queue_family};
    check(device, gpuc_device_adopt(device, &vulkan));
    gpuc_buffer_desc floats = {.element = gpuc_element_of(GPUC_F32), .count = COUNT};
    gpuc_buffer *x, *y;
    check(device, gpuc_buffer_wrap(device, &floats, own_x.handle, 0, &x));
    check(device, gpuc_buffer_wrap(device, &floats, own_y.handle, 0, &y));
    struct vectors *library;
    check(device, vectors_create(device, &library));

    gpuc_recording *recording;
    engine_begin(&engine);
    check(device, gpuc_recording_begin(device, engine.commands, &recording));
    check(device, vectors_saxpy(library, 1, x, y));
    gpuc_recording_end(recording);
    engine_end(&engine);
    for (int frame = 0; frame < 3; frame++) {
        engine_run(&engine);
        check(device, gpuc_recording_check(recording));
    }

    // This one needs its result on the host, so libgpuc submits it itself.
    double total;
    check(device, vectors_dot_product(library, x, y, &total));
    printf("y[7] = %g, x . y = %g\n", (double)((float *)own_y.mapped)[7], total);

    gpuc_recording_destroy(recording);
    gpuc_buffer_destroy(x);
    gpuc_buffer_destroy(y);
    vectors_destroy(library);
    gpuc_device_destroy(device);
    engine_destroy_buffer(&engine, own_x);
    engine_destroy_buffer(&engine, own_y);
    engine_destroy(&engine);
    return 0;
}

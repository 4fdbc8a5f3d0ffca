// What a device tells its caller about time: the events of a profile, and progress.
#include <time.h>

#include "core/backend.h"

void gpuc_device_tag(gpuc_device *device, const void *tag)
{
    device->tag = tag;
}

double gpuc_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

void device_report(gpuc_device *device, const gpuc_event *event)
{
    if (device_is_profiled(device))
        device->desc.observer.event(device->desc.observer.context, event);
}

void device_report_since(gpuc_device *device, gpuc_event_kind kind, uint64_t bytes, double start)
{
    if (device_is_profiled(device))
        device_report(device, &(gpuc_event){kind, device->tag, bytes, start, gpuc_clock() - start});
}

void device_report_progress(gpuc_device *device, double fraction)
{
    if (device->desc.observer.progress)
        device->desc.observer.progress(device->desc.observer.context, fraction);
}

// libgpuc inside a Vulkan program: on that program's device and buffers, and in its command
// buffers.
#ifndef GPUC_VULKAN_H
#define GPUC_VULKAN_H

#include <vulkan/vulkan_core.h>

#include "gpuc.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    VkInstance instance; // created for Vulkan 1.1 or later
    VkPhysicalDevice physical_device;
    VkDevice device;
    // For compute. Any call on the gpuc_device outside a recording may use it, so nothing else may
    // use it at the same time.
    VkQueue queue;
    uint32_t queue_family;
    uint32_t features; // the gpuc_feature bits whose Vulkan features `device` was created with
    PFN_vkGetInstanceProcAddr get_instance_proc_addr; // null for that of the system's loader
    uint64_t reserved[4];
} gpuc_vulkan_desc;

// Opens `device` on the caller's Vulkan objects, which must outlive it.
gpuc_status gpuc_device_adopt(gpuc_device *device, const gpuc_vulkan_desc *desc);

// A buffer whose elements are those of the caller's `handle`, from `offset` on. `handle` has the
// usages STORAGE_BUFFER, TRANSFER_SRC and TRANSFER_DST, and room for the elements rounded up to
// four bytes. `desc` has no data. Buffers that overlap must not be written.
gpuc_status gpuc_buffer_wrap(gpuc_device *device, const gpuc_buffer_desc *desc, VkBuffer handle,
                             VkDeviceSize offset, gpuc_buffer **out);

// Commands that libgpuc has put into a caller's command buffer, and the memory that they use.
typedef struct gpuc_recording gpuc_recording;

// Until gpuc_recording_end, launches, copies and writes on the device go into `commands`, which is
// being recorded outside a render pass. They come with their barriers, also against the commands
// before and after, and change its compute pipeline, descriptor set 0 and push constants. What
// would have to wait for them fails: a read, a reduction or a trace.
gpuc_status gpuc_recording_begin(gpuc_device *device, VkCommandBuffer commands,
                                 gpuc_recording **out);
void gpuc_recording_end(gpuc_recording *recording);

// Once the commands have run: reports the first fault since the last check. They may run again.
gpuc_status gpuc_recording_check(gpuc_recording *recording);

// The commands must not be pending, nor run again. Until then, the kernels and buffers that they
// use must exist, except for buffers that were destroyed during the recording.
void gpuc_recording_destroy(gpuc_recording *recording);

#ifdef __cplusplus
}
#endif

#endif

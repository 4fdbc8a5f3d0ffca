// The backend's buffers. A buffer's state is its Resource.
#ifndef VULKAN_TRANSFER_H
#define VULKAN_TRANSFER_H

#include "vulkan/memory.h"

gpuc_status transfer_create(gpuc_buffer *buffer);
void transfer_destroy(gpuc_buffer *buffer);
gpuc_status transfer_write(gpuc_buffer *buffer, size_t offset, size_t size, const void *data);
gpuc_status transfer_read(gpuc_buffer *buffer, size_t offset, size_t size, void *data);

// Whether a kernel can reach all of the buffer: by its address, or else through a descriptor.
gpuc_status transfer_check_size(const gpuc_buffer *buffer, bool addressed);

// Between resources of one size.
gpuc_status transfer_copy(Gpu *gpu, Resource *to, Resource *from);

#endif

// The CPU device: a backend of libgpuc that compiles kernels with the system's C compiler, and runs
// them on all cores. A kernel's code is the C that compiler/target/cpu writes, and not SPIR-V.
#ifndef CPU_CPU_H
#define CPU_CPU_H

#include "gpuc.h"

// As gpuc_device_create, for a caller that compiles each kernel for the open device's profile. The
// selector may also be "cpu", and "auto" takes the CPU device if Vulkan has only software drivers.
gpuc_status cpu_or_vulkan_device_create(const gpuc_device_desc *desc, gpuc_device **out);

// That of the CPU device on this processor, whether or not it could be opened.
gpuc_profile cpu_best_profile(void);

// The cores on which the process may run: how many, and the number of the first.
uint32_t processor_cores(uint32_t *first);

// Those of them that are the device's, and not other ranks' of a cluster. It is at least 1.
uint32_t cpu_share_of_cores(const gpuc_device *device);

#endif

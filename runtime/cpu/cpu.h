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

#endif

// The back end for the CPU device: C with the vector extensions of GCC and Clang.
#ifndef TARGET_CPU_CPU_H
#define TARGET_CPU_CPU_H

#include "schedule/schedule.h"

// Translates the shader's legal IR. The code of its descriptor becomes the text of a C file, which
// ends in a zero, and exports the CpuKernel of runtime/cpu/abi.h. Gives null, as a KernelBackEnd
// does.
const char *cpu_write(Shader *s, const Schedule *schedule);

#endif

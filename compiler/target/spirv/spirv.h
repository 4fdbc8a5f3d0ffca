// The SPIR-V back end.
#ifndef TARGET_SPIRV_SPIRV_H
#define TARGET_SPIRV_SPIRV_H

#include "legalize/shader.h"

// Translates the shader's legal IR for Vulkan 1.1, and sets the code, features and shared bytes of
// its descriptor. Gives null, or why the module is not valid.
const char *spirv_write(Shader *s, void *unused);

#endif

// Supplies what SPIRV-Cross leaves out of HLSL: the upper word of a product, and an f64's words.
#ifndef TARGET_CROSS_HLSL_H
#define TARGET_CROSS_HLSL_H

#include "base/arena.h"
#include "gpuc.h"

typedef struct {
    const uint32_t *code; // for SPIRV-Cross to translate, and no longer valid SPIR-V
    const char *preamble; // to stand before its text
} HlslInput;

HlslInput hlsl_prepare(Arena *arena, const gpuc_kernel_desc *desc);

#endif

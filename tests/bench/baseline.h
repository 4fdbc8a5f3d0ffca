// A plain Vulkan host for hand-written shaders. It shares no code with libgpuc, and gives a shader
// nothing but its buffers, so a baseline bears none of the costs of gpuc's ABI.
#ifndef BENCH_BASELINE_H
#define BENCH_BASELINE_H

#include "gpuc.h"

enum {
    MAX_BUFFERS = 3
};

// A Vulkan device of its own, with one set of buffers.
typedef struct Baseline Baseline;

Baseline *baseline_create(const gpuc_device_info *info);
void baseline_destroy(Baseline *b);

// Replaces the buffers, which take the bindings from 0. No shader may exist meanwhile.
void baseline_set_buffers(Baseline *b, const size_t *bytes, uint32_t count);

// Each moves a whole buffer.
void baseline_write(Baseline *b, uint32_t buffer, const void *data);
void baseline_read(Baseline *b, uint32_t buffer, void *data);

typedef struct {
    const void *code; // SPIR-V
    size_t code_bytes;
    uint32_t constants[5]; // its specialization constants
    uint32_t groups[2];
    uint32_t repeats;
} BaselineDesc;

typedef struct BaselineShader BaselineShader;

BaselineShader *baseline_shader_create(Baseline *b, const BaselineDesc *desc);
void baseline_shader_destroy(BaselineShader *s);

// Each submits commands that are already recorded, and waits. Repeats have barriers between them.
void baseline_run_once(BaselineShader *s);
void baseline_run_repeats(BaselineShader *s);

#endif

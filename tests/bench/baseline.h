// A plain Vulkan host for hand-written shaders. It shares no code with libgpuc, and gives a shader
// nothing but its buffers, so a baseline bears none of the costs of gpuc's ABI.
#ifndef BENCH_BASELINE_H
#define BENCH_BASELINE_H

#include <stddef.h>
#include <stdint.h>

enum {
    MAX_BUFFERS = 3
};

typedef struct {
    const char *device_name;
    const void *code; // SPIR-V
    size_t code_bytes;
    const float *contents[MAX_BUFFERS];
    uint32_t buffer_count;
    size_t buffer_bytes; // of each
    uint32_t groups[2];
} BaselineDesc;

typedef struct Baseline Baseline;

Baseline *baseline_create(const BaselineDesc *desc);
void baseline_destroy(Baseline *b);

// Submits the dispatch, which is already recorded, and waits for it.
void baseline_run(Baseline *b);

void baseline_read_last_buffer(Baseline *b, float *data);

#endif
